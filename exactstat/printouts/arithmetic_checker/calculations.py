"""Parse one side of a chain into a calculation, with every interpretation that it allows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

from flint import fmpq

from exactstat.arithmetic.ranges import ONE, Range
from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_tokens
from exactstat.mathtext.tokens import MathError
from exactstat.printouts.arithmetic_checker.chains import Chain, Side
from exactstat.printouts.arithmetic_checker.matrices import MAX_MATRIX_COUNT, translate_matrix
from exactstat.printouts.arithmetic_checker.nodes import format_node, parse_number_node
from exactstat.printouts.arithmetic_checker.translator import (
    INFINITE_DF,
    AreaConvention,
    OperandRole,
    SymbolicExpressionError,
    Translator,
    UnsupportedArithmeticError,
)
from exactstat.printouts.printed_numbers import HALF, PrintedNumber
from exactstat.relations.solver import bounds  # noqa: F401  (it gives the tail areas their meaning on ranges)
from exactstat.relations.solver.expression import Evaluator, Placeholder, TracedExpression, compile_evaluator

MAX_SIDE_TOKENS = 600

_ROWS_OF_EVERY_TABLE = (30, 40, 60, 120, INFINITE_DF)
_ROWS_OF_SOME_TABLES = (35, 45, 50, 70, 80, 90, 100, 200, 1000)

# What a chain's first side says about its integers.
_NAMES_A_COUNT = re.compile(r"(?:df|DF|d\.f\.|nu)\w*|[nNk](?:_\w+)?")
_PLAIN_FRACTION = re.compile(r"\d+/\d\d?")
_NAMES_A_MEAN = re.compile(r"MS.*|bar.*|[Mm]ean|[Vv]ar(?:iance)?|s(?:_\w+)?\^2.*")
_NAMES_A_RATIO = re.compile(r"[FtTz](?:_.*)?")


@dataclass(frozen=True)
class Calculation:
    """A side, or one end of a side that is an interval, with each way of reading it."""

    text: str
    line: int
    numbers: Sequence[PrintedNumber]
    interpretations: Sequence[Evaluator]
    features: frozenset[str]
    printed_number: PrintedNumber | None
    """The number that it is, if it is only a number."""
    ends: Sequence[Calculation] = ()
    """If it is the margin of an interval, that interval's ends."""
    shape: tuple[int, int] | None = None
    """If it is an entry of a matrix, the row count and the column count of that matrix."""
    has_unit: bool = False

    def evaluate_ranges(self, get_range: Callable[[PrintedNumber], Range]) -> Iterator[Range]:
        numbers = [get_range(number) for number in self.numbers]
        return (interpretation(numbers) for interpretation in self.interpretations)


def is_numeric(side: Side) -> bool:
    is_complete = bool(side.tokens) and not side.tokens[0].is_symbol("^")
    return is_complete and all(token.kind in ("number", "symbol") for token in side.tokens)


def _is_integer_arithmetic(side: Side) -> bool:
    has_fractions = any(
        token.is_symbol("/", "frac", "sqrt", "%") or "." in token.text for token in side.tokens
    )
    return side.sign == "=" and not has_fractions


def parse_side(side: Side, chain: Chain) -> list[Calculation]:
    """Return one calculation for a scalar, the ends and the margin of an interval, or a matrix's entries."""
    if not any(token.kind == "number" for token in side.tokens):
        raise SymbolicExpressionError
    if len(side.tokens) > MAX_SIDE_TOKENS:
        raise UnsupportedArithmeticError("it is too long")
    try:
        node = parse_tokens(side.tokens, side.tokens[0].location)
    except MathError:
        raise (
            UnsupportedArithmeticError("it could not be read")
            if is_numeric(side)
            else SymbolicExpressionError
        ) from None
    if any(token.kind == "begin" for token in side.tokens):
        return _parse_matrix_side(side, node)
    node = _sort_interval(node)

    name = "".join(token.text for token in chain[0].tokens)
    is_ratio = _NAMES_A_RATIO.fullmatch(name) and sum(token.kind == "number" for token in side.tokens) == 2
    # In 160/30 = 5.33, with no name to say otherwise, the divisor is a count.
    is_plain_fraction = (
        side is chain[0]
        and all(item.sign != "≈" for item in chain)
        and bool(_PLAIN_FRACTION.fullmatch(format_node(node)))
    )
    first = Translator(
        divides_by_counts=is_plain_fraction or bool(_NAMES_A_MEAN.fullmatch(name)),
        has_exact_small_factors=side.sign != "≈" and not is_ratio,
    )
    is_count = bool(_NAMES_A_COUNT.fullmatch(name))
    use = OperandRole.COUNT if is_count and all(map(_is_integer_arithmetic, chain[1:])) else OperandRole.TERM
    literals = [token.text for token in side.tokens if token.kind == "number"]
    if side.sign != "≈" and len(literals) > 1 and all(len(literal) == 1 for literal in literals):
        use = OperandRole.COUNT  # Single digits throughout are not rounded values: 2 + 2 is never 5.
    first(node, use)
    if side.is_ambiguous:
        raise UnsupportedArithmeticError("it could be read in more than one way")

    areas = list(AreaConvention) if "area" in first.features else [AreaConvention.UPPER]
    if any(HALF < printed_number.value < ONE and not printed_number.step for printed_number in first.numbers):
        areas.sort(key=lambda area: area is not AreaConvention.LOWER)
    rows = [
        None,
        *(_get_neighbouring_dfs(first.last_df) if any(element.sign == "≈" for element in chain) else ()),
    ]
    ends = []
    for end in range(1 + ("interval" in first.features)):
        interpretations = []
        for row, area, tight in product(rows, areas, (False, True)[: 1 + ("binding" in first.features)]):
            translate = replace(
                first,
                table_row=row,
                area=area,
                juxtaposition_binds_first=tight,
                end=end,
                numbers=[],
                features=set(),
            )
            interpretations.append(compile_evaluator(translate(node, use)))
        part = node.items[end] if isinstance(node, tree.Bracketed) and len(node.items) == 2 else node
        text = format_node(part).replace("±", "−+"[end])
        numbers, printed_number = translate.numbers, parse_number_node(part)
        if is_count and printed_number is not None:
            # A sample size is rounded up, and Welch's degrees of freedom down.
            numbers = [replace(number, slack=ONE) if number.step == ONE else number for number in numbers]
        ends.append(
            Calculation(
                text,
                part.location.line,
                numbers,
                interpretations,
                frozenset(first.features),
                printed_number,
                has_unit=side.has_unit,
            )
        )
    if len(ends) == 2 and (margin := _get_margin(node)) is not None:
        translate = replace(
            first, divides_by_counts=isinstance(node, tree.Bracketed), numbers=[], features=set()
        )
        interpretations, printed_number = [compile_evaluator(translate(margin))], parse_number_node(margin)
        if not translate.features & {"area", "binding", "interval"}:
            return [
                *ends,
                Calculation(
                    format_node(node),
                    node.location.line,
                    translate.numbers,
                    interpretations,
                    frozenset(),
                    printed_number,
                    ends,
                ),
            ]
    return ends


def try_parse_side(side: Side, chain: Chain) -> list[Calculation]:
    """As `parse_side`, but return no calculation for a side that is symbolic or unsupported."""
    try:
        return parse_side(side, chain)
    except SymbolicExpressionError, UnsupportedArithmeticError:
        return []


def are_comparable(left: Sequence[Calculation], right: Sequence[Calculation]) -> bool:
    """Whether two sides are both scalars, both intervals, or matrices of one shape."""
    return bool(left and right) and left[0].shape == right[0].shape and (len(left) > 1) == (len(right) > 1)


def _parse_matrix_side(side: Side, node: tree.Node) -> list[Calculation]:
    if sum(token.kind == "begin" for token in side.tokens) > MAX_MATRIX_COUNT:
        raise UnsupportedArithmeticError("it has too many matrices")
    translator = Translator()
    matrix = translate_matrix(node, translator, OperandRole.TERM)
    if isinstance(matrix, TracedExpression) or translator.features or side.is_ambiguous:
        raise UnsupportedArithmeticError("it could be read in more than one way")
    shape = (len(matrix), len(matrix[0]))
    calculations = []
    for row, column in product(*map(range, shape)):
        entry = matrix[row][column]
        number = translator.numbers[entry.position] if isinstance(entry, Placeholder) else None
        text = number.text if number else f"entry ({row + 1}, {column + 1}) of the matrix expression"
        line = number.line if number else node.location.line
        numbers, expression = ([number], Placeholder(0)) if number else (translator.numbers, entry)
        calculations.append(
            Calculation(
                text,
                line,
                numbers,
                [compile_evaluator(expression)],
                frozenset(),
                number,
                shape=shape if shape != (1, 1) else None,
            )
        )
    return calculations


def _sort_interval(node: tree.Node) -> tree.Node:
    """Order the limits of `node`: authors who write the plus of ± first list the upper limit first."""
    if isinstance(node, tree.Bracketed) and len(node.items) == 2:
        first, second = map(parse_number_node, node.items)
        if first and second and first.value > second.value:
            return replace(node, items=node.items[::-1])
    return node


def _get_margin(interval: tree.Node) -> tree.Node | None:
    """However its centre was rounded, an interval's two ends share it."""
    match interval:
        case tree.Terms(terms=(*_, ("±", margin))):
            return margin
        case tree.Bracketed(location=location, items=(low, high)):
            width = tree.Terms(location, (("+", high), ("-", low)))
            return tree.Quotient(location, width, tree.Number(location, "2", Fraction(2)))
    return None


def _get_neighbouring_dfs(df: fmpq | None) -> list[int]:
    """Return the tabulated df next to `df`, which an author may have used in its place."""
    if df is None or df <= _ROWS_OF_EVERY_TABLE[0] or df in _ROWS_OF_EVERY_TABLE:
        return []
    lower_df = max(row for row in _ROWS_OF_EVERY_TABLE if row < df)
    upper_df = min((row for row in _ROWS_OF_EVERY_TABLE if row > df), default=lower_df)
    return [row for row in (*_ROWS_OF_EVERY_TABLE, *_ROWS_OF_SOME_TABLES) if lower_df <= row <= upper_df]


def get_printed_range(number: PrintedNumber) -> Range:
    return number.widen_for_padding().range


def get_range_with_exact_integers(number: PrintedNumber) -> Range:
    return Range.from_point(number.value) if number.step == ONE else number.range
