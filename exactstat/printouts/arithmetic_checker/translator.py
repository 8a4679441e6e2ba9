"""One side of a displayed equation, as an expression in its printed numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from flint import fmpq

from exactstat.arithmetic.ranges import ONE
from exactstat.mathtext import tree
from exactstat.mathtext.tree import Node
from exactstat.printouts.arithmetic_checker.nodes import format_node, parse_number_node
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.relations import functions
from exactstat.relations.functions import DistributionFunction
from exactstat.relations.solver.expression import Placeholder, TracedExpression

# Powers of powers multiply, and so does the length of the answer.
MAX_EXPONENT = 400

# An integer below this is a count when it multiplies or divides: nobody rounds a factor to one digit.
MIN_ROUNDED_FACTOR = 10

# As good as ∞, to more digits than any table has.
INFINITE_DF = 10**9

NORMAL_TABLE_STEP = fmpq(1, 500)
TWO_TABLE_ENTRIES = fmpq(2, 10_000)

# In z_{0.63}, the subscript is more likely an observation than an area.
_UNUSUAL_AREA = re.compile(r"0?\.(?!(?:[125]|25|15|75|85?)0*$)[1-8]\d*")
# The areas that tables are printed for. Any other, such as 0.0167, has been rounded.
_TABLED_AREA = re.compile(r"0?\.(?:0*(?:1|2|5|25|125)|9+(?:5|75)?|8|75)0*|\d+")


class SymbolicExpressionError(Exception):
    """The side has a name in it, so it is a formula and no calculation."""


class UnsupportedArithmeticError(Exception):
    """The side is a calculation that cannot be checked. The argument says why."""


@dataclass(frozen=True)
class DistributionFamily:
    tail: DistributionFunction
    parameters: int
    is_symmetric: bool = False


_F, _CHI_SQUARE = DistributionFamily(functions.f_tail, 2), DistributionFamily(functions.chi_square_tail, 1)
_T, _NORMAL = (
    DistributionFamily(functions.t_tail, 1, True),
    DistributionFamily(functions.normal_tail, 0, True),
)
_DISTRIBUTIONS = {
    "F": _F,
    "t": _T,
    "T": _T,
    "chi": _CHI_SQUARE,
    "z": _NORMAL,
    "Z": _NORMAL,
    "q": DistributionFamily(functions.range_tail, 2),
}
_R_DISTRIBUTIONS = {"f": _F, "t": _T, "chisq": _CHI_SQUARE, "norm": _NORMAL, "tukey": _DISTRIBUTIONS["q"]}


class AreaConvention(Enum):
    """What the area in the name of a critical value is the area of."""

    UPPER = auto()
    LOWER = auto()
    BOTH_TAILS = auto()
    MIDDLE = auto()


class OperandRole(Enum):
    TERM = auto()
    FACTOR = auto()
    DIVISOR = auto()
    COUNT = auto()


@dataclass
class Translator:
    """Turns a tree into an expression, under one reading of whatever is ambiguous in it."""

    area: AreaConvention = AreaConvention.UPPER
    juxtaposition_binds_first: bool = False
    """Whether 1/2(3) is 1/(2 × 3)."""
    end: int = 0
    """Which end of an interval is wanted: 0 or 1."""
    table_row: int | None = None
    """Degrees of freedom to use for a critical value in place of those stated, which a table lacks."""
    last_df: fmpq | None = None
    divides_by_counts: bool = False
    has_exact_small_factors: bool = True
    numbers: list[PrintedNumber] = field(default_factory=list)
    features: set[str] = field(default_factory=set)
    """The ambiguities and features that turned up: area, binding, interval, percent, tail."""

    def __call__(self, node: Node, use: OperandRole = OperandRole.TERM, power: int = 1) -> TracedExpression:
        if (number := parse_number_node(node)) is not None:
            return self._translate_number(number, use)
        match node:
            case tree.Terms(terms=terms):
                return self._translate_sum(terms, use, power)
            case tree.Product(factors=factors):
                return self._translate_product(factors, use, power)
            case tree.Quotient(numerator=numerator, denominator=denominator):
                return self._translate_product((("", numerator), ("/", denominator)), use, power)
            case tree.Radical(body=body):
                return self(body, OperandRole.FACTOR if use is OperandRole.TERM else use, power).sqrt()
            case tree.Percent(body=body):
                self.features.add("percent")
                return self(body, use, power) / 100
            case tree.Bracketed(bracket=bracket, items=(body,)) if bracket != "‖":
                return abs(self(body, use, power)) if bracket == "|" else self(body, use, power)
            case tree.Bracketed(bracket="(" | "[", items=(_, _) as ends):
                self.features.add("interval")
                return self(ends[self.end], use, power)
            case tree.Scripted(base=base, subscript=None, superscripts=(exponent,)) if (
                not _match_distribution(node)
            ):
                return self._translate_power(base, exponent, use, power)
        if (named := _match_distribution(node)) is not None:
            return self._translate_critical_value(*named)
        raise SymbolicExpressionError

    def _translate_number(self, number: PrintedNumber, use: OperandRole) -> TracedExpression:
        self.features.update(["percent"] if number.unit != ONE else [])
        size = abs(number.value)
        is_factor = (
            use is not OperandRole.TERM
            and self.has_exact_small_factors
            and (size < MIN_ROUNDED_FACTOR or size == 100)
        )
        is_count = (
            use is OperandRole.COUNT or is_factor or (use is OperandRole.DIVISOR and self.divides_by_counts)
        )
        self.numbers.append(number.to_exact() if number.step == ONE and is_count else number)
        return Placeholder(len(self.numbers) - 1)

    def _translate_sum(
        self, terms: Sequence[tuple[str, Node]], use: OperandRole, power: int
    ) -> TracedExpression:
        numbers = [parse_number_node(term) for _, term in terms]
        integers = [number.value if number and number.step == ONE else None for number in numbers]
        if len({number.unit for number in numbers if number}) > 1 and not any(
            integer == 1 for integer in integers
        ):
            raise UnsupportedArithmeticError("a percentage is added to a plain number")
        # As a factor, n − 1 is a count, and as a divisor so is n − k.
        limit = {OperandRole.FACTOR: 2, OperandRole.DIVISOR: MIN_ROUNDED_FACTOR}.get(use, 0)
        subtracts_small_integer = (
            len(terms) == 2 and terms[1][0] == "-" and integers[1] is not None and 0 <= integers[1] < limit
        )
        is_count = use is OperandRole.COUNT or (subtracts_small_integer and integers[0] is not None)
        # So is a small divisor such as 22 − 21, which would otherwise excuse any result at all.
        match integers:
            case [fmpq() as first, fmpq() as second] if use is OperandRole.DIVISOR and terms[1][0] == "-":
                is_count |= bool(0 < first - second < limit)
        total: TracedExpression | None = None
        for (sign, node), integer in zip(terms, integers, strict=True):
            is_complement = integer == 1 and len(terms) == 2 and None in integers
            term = self(
                node,
                OperandRole.COUNT
                if is_count or is_complement
                else use
                if len(terms) == 1
                else OperandRole.TERM,
                power,
            )
            self.features.update(["interval"] if sign == "±" else [])
            is_minus = sign == "-" or (sign == "±" and not self.end)
            total = (
                (-term if is_minus else term) if total is None else total - term if is_minus else total + term
            )
        assert total is not None
        return total

    def _translate_product(
        self, factors: Sequence[tuple[str, Node]], use: OperandRole, power: int
    ) -> TracedExpression:
        pending = list(factors)
        if [sign for sign, _ in pending[1:]] == ["/"] * 3:
            raise UnsupportedArithmeticError("nothing shows which division comes first")
        is_unit_fraction = len(pending) == 2 and pending[1][0] == "/" and format_node(pending[0][1]) == "1"
        product: TracedExpression | None = None
        previous, is_dividing = None, False
        while pending:
            sign, node = pending.pop(0)
            if (
                not sign
                and isinstance(previous, tree.Number)
                and isinstance(
                    node.base if isinstance(node, tree.Scripted) else node, tree.Number | tree.Quotient
                )
            ):
                raise UnsupportedArithmeticError("two numbers stand side by side")
            if not sign and all(
                isinstance(item, tree.Bracketed) and item.bracket == "{" for item in (previous, node)
            ):
                raise UnsupportedArithmeticError("two groups stand side by side, as if \\frac were missing")
            if not sign and is_dividing:
                self.features.add("binding")
            is_dividing = sign == "/" or (is_dividing and not sign and self.juxtaposition_binds_first)
            is_numerator = product is None and pending[0][0] == "/"
            own_use = (
                OperandRole.DIVISOR
                if is_dividing
                else OperandRole.TERM
                if is_numerator
                else OperandRole.FACTOR
            )
            own_use = OperandRole.COUNT if use is OperandRole.COUNT or is_unit_fraction else own_use

            lookahead = pending[0] if pending else ("+", node)
            if lookahead[0] == "*" and (
                number := parse_number_node(tree.Product(node.location, (("", node), lookahead)))
            ):
                factor, previous = self._translate_number(number, own_use), pending.pop(0)[1]
            elif not lookahead[0] and (called := self._translate_call(node, lookahead[1])) is not None:
                factor, previous = called, pending.pop(0)[1]
            else:
                factor, previous = self(node, own_use, power), node
            product = factor if product is None else product / factor if is_dividing else product * factor
        assert product is not None
        return product

    def _translate_power(
        self, base: Node, exponent: tree.Script, use: OperandRole, power: int
    ) -> TracedExpression:
        text = exponent.text.strip("()")
        if text in ("1/2", "0.5", "frac12"):
            return self(base, OperandRole.TERM, power).sqrt()
        is_integer = re.fullmatch(r"[-+]?\d{1,4}", text) and power * abs(int(text)) <= MAX_EXPONENT
        base_expression = self(
            base,
            use if use is OperandRole.COUNT else OperandRole.TERM,
            power * (abs(int(text)) or 1) if is_integer else power,
        )
        if not is_integer:
            raise (
                SymbolicExpressionError
                if re.search("[A-Za-z'*]", text)
                else UnsupportedArithmeticError("only square roots and small integer powers are evaluated")
            )
        return base_expression ** int(text)

    def _translate_call(self, head: Node, brackets: Node) -> TracedExpression | None:
        if not isinstance(brackets, tree.Bracketed) or brackets.bracket in "{|‖":
            return None
        name = head.text if isinstance(head, tree.Name) else ""
        if (
            name in ("P", "Pr", "Prob", "p")
            and len(brackets.items) == 1
            and isinstance(brackets.items[0], tree.Chain)
        ):
            return self._translate_probability(brackets.items[0])
        if name[:1] in ("p", "q") and name[1:] in _R_DISTRIBUTIONS:
            return self._translate_r_function(name[0], _R_DISTRIBUTIONS[name[1:]], brackets.items)
        if name in ("log", "ln", "exp"):
            self(brackets)
            raise UnsupportedArithmeticError("logarithms and exponentials are not evaluated")
        named = _match_distribution(head)
        if named is not None and len(named[1]) <= named[0].parameters:
            return self._translate_critical_value(named[0], (*named[1], *brackets.items))
        return None

    def _translate_parameters(
        self, distribution: DistributionFamily, nodes: Sequence[Node]
    ) -> list[TracedExpression]:
        parameters = [
            self._translate_number(
                PrintedNumber("∞", *node.location, NumberForm.NUMBER, fmpq(INFINITE_DF)), OperandRole.COUNT
            )
            if format_node(node) in ("inf", "Inf")
            else self(node, OperandRole.COUNT)
            for node in nodes
        ]
        if len(parameters) != distribution.parameters:
            raise UnsupportedArithmeticError("its degrees of freedom are not stated")
        self.features.add("tail")
        return parameters

    def _translate_probability(self, event: tree.Chain) -> TracedExpression:
        sides, is_above = list(event.sides), event.relations[0].startswith(">")
        if len(sides) > 3 or any(
            sign[0] != event.relations[0][0] or sign[0] not in "<>" for sign in event.relations
        ):
            raise SymbolicExpressionError
        if len(sides) == 3:
            low, high = (sides[2], sides[0]) if is_above else (sides[0], sides[2])
            between = self._translate_upper_tail(sides[1], low) - self._translate_upper_tail(sides[1], high)
            return self._add_table_rounding(between, sides[1])
        upper = self._translate_upper_tail(*sides)
        return upper if is_above else 1 - upper

    def _add_table_rounding(self, area: TracedExpression, variable: Node) -> TracedExpression:
        """Two rounded entries of a normal table give 0.6826 for 0.68269."""
        if format_node(variable) not in ("z", "Z"):
            return area
        return area + self._translate_number(
            PrintedNumber("0", *variable.location, NumberForm.NUMBER, step=TWO_TABLE_ENTRIES),
            OperandRole.TERM,
        )

    def _translate_upper_tail(self, variable: Node, point: Node) -> TracedExpression:
        if isinstance(variable, tree.Bracketed) and variable.bracket == "|":
            return self._add_table_rounding(
                2 * self._translate_upper_tail(variable.items[0], point), variable.items[0]
            )
        named = _match_distribution(variable)
        match variable:
            case tree.Product(factors=((_, head), ("", tree.Bracketed(items=items)))) if (
                called := _match_distribution(head)
            ):
                named = called[0], (*called[1], *items)
        if named is None:
            raise SymbolicExpressionError
        return named[0].tail(self(point, OperandRole.FACTOR), *self._translate_parameters(*named))

    def _translate_critical_value(
        self, distribution: DistributionFamily, indices: Sequence[Node]
    ) -> TracedExpression:
        areas = [index for index in indices if _is_area(index)]
        if len(areas) != 1 or _UNUSUAL_AREA.fullmatch(format_node(areas[0])):
            raise SymbolicExpressionError
        parameters = self._translate_parameters(
            distribution, [index for index in indices if index is not areas[0]]
        )
        area = self._translate_area(areas[0])
        self.features.add("area")
        interpretation = (
            self.area
            if distribution.is_symmetric or self.area is AreaConvention.LOWER
            else AreaConvention.UPPER
        )
        upper = {
            AreaConvention.UPPER: area,
            AreaConvention.LOWER: 1 - area,
            AreaConvention.BOTH_TAILS: area / 2,
            AreaConvention.MIDDLE: (1 - area) / 2,
        }
        if distribution is _NORMAL:
            # A table of the normal curve is read backwards, which gives 2.575 for 2.5758 and 1.65 for 1.6449.
            rounding_error = PrintedNumber("0", *areas[0].location, NumberForm.NUMBER, step=NORMAL_TABLE_STEP)
            return distribution.tail.inverse(upper[interpretation]) + self._translate_number(
                rounding_error, OperandRole.TERM
            )
        df = parse_number_node([index for index in indices if index is not areas[0]][-1])
        self.last_df = None if df is None else df.value
        if self.table_row is not None:
            parameters[-1] = parameters[-1] * 0 + self.table_row
        return distribution.tail.inverse(upper[interpretation], *parameters)

    def _translate_area(self, node: Node) -> TracedExpression:
        first = len(self.numbers)
        area = self(node, OperandRole.COUNT)
        self.numbers[first:] = [
            number.to_exact() if _TABLED_AREA.fullmatch(number.text.rstrip("%")) else number
            for number in self.numbers[first:]
        ]
        return area

    def _translate_r_function(
        self, kind: str, distribution: DistributionFamily, arguments: Sequence[Node]
    ) -> TracedExpression:
        is_upper = format_node(arguments[-1]) == "upper"
        values = [
            node.sides[-1]
            if isinstance(node, tree.Chain) and format_node(node.sides[0]).startswith("df")
            else node
            for node in arguments
        ]
        parameters = self._translate_parameters(distribution, values[1 : len(values) - is_upper])
        if kind == "p":
            upper = distribution.tail(self(values[0]), *parameters)
            return upper if is_upper else 1 - upper
        area = self._translate_area(values[0])
        return distribution.tail.inverse(area if is_upper else 1 - area, *parameters)


def _match_distribution(node: Node) -> tuple[DistributionFamily, tuple[Node, ...]] | None:
    """The distribution that a symbol names, and its indices."""
    indices: tuple[Node, ...] = ()
    if isinstance(node, tree.Scripted):
        marks = [script.text for script in node.superscripts]
        if marks not in ([["2"]] if format_node(node.base) == "chi" else [[], ["*"]]):
            return None
        if node.subscript is not None:
            if (index := node.subscript.formula) is None:
                return None
            indices = index.items if isinstance(index, tree.Bracketed) else (index,)
        node = node.base
    return (
        (_DISTRIBUTIONS[node.text], indices)
        if isinstance(node, tree.Name) and node.text in _DISTRIBUTIONS
        else None
    )


def _is_area(node: Node) -> bool:
    return re.search(r"(?<![\d,])0?\.\d|%", format_node(node)) is not None
