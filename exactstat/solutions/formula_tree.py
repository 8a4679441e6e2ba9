"""Math trees whose leaves are bound to values, so that one tree gives a formula's display and its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from flint import fmpq

from exactstat.arithmetic.value import Rational, Value, sum_values
from exactstat.relations import functions
from exactstat.render.math import (
    Brackets,
    Math,
    MathFraction,
    MathProduct,
    MathRoot,
    Numeral,
    Power,
    Sum,
    make_call,
    make_list,
    make_relation,
    make_symbol,
)


@dataclass(frozen=True, eq=False)
class BoundSymbol(Math):
    """A formula leaf: the displayed `symbol` and its `value`."""

    symbol: Math
    value: Value


@dataclass(frozen=True)
class DistributionCall(Math):
    """A formula node that calls a tail-area or critical-value `function`."""

    function: functions.DistributionFunction
    arguments: tuple[Math, ...]

    @property
    def is_tail_area(self) -> bool:
        return self.function.name.endswith("_tail")


@functions.apply_function.register
def _build_distribution_call(
    first: Math, function: functions.DistributionFunction, *parameters: Math
) -> Math:
    return DistributionCall(function, (first, *parameters))


def strip_values(formula: Math) -> Math:
    """Return `formula` for display, with each leaf replaced by its symbol."""
    match formula:
        case BoundSymbol():
            return formula.symbol
        case DistributionCall(function, arguments):
            first, *parameters = map(strip_values, arguments)
            distribution_name = function.name.rpartition("_")[0]
            if formula.is_tail_area:
                return make_call(
                    "P", make_relation(_format_distribution_symbol(distribution_name, parameters), ">", first)
                )
            return _format_distribution_symbol(distribution_name, [first, *parameters])
    return map_children(formula, strip_values)


def evaluate_formula(formula: Math) -> Value:
    match formula:
        case BoundSymbol(value=value):
            return value
        case Numeral(text):
            return convert_decimal(Decimal(text))
        case Sum(terms):
            return sum_values(
                -evaluate_formula(term) if sign == "−" else evaluate_formula(term) for sign, term in terms
            )
        case MathProduct(left, right):
            return evaluate_formula(left) * evaluate_formula(right)
        case MathFraction(numerator, denominator):
            return evaluate_formula(numerator) / evaluate_formula(denominator)
        case Power(base, Numeral(exponent)):
            return evaluate_formula(base) ** int(exponent)
        case MathRoot(radicand):
            return evaluate_formula(radicand).sqrt()
        case Brackets(operand, left):
            return abs(evaluate_formula(operand)) if left == "|" else evaluate_formula(operand)
        case DistributionCall(function, arguments):
            return function.evaluate(*map(evaluate_formula, arguments))
    raise TypeError(f"Cannot evaluate {formula!r}: every leaf of `formula` must have a value.")


def convert_decimal(decimal: Decimal) -> Rational:
    return Rational(fmpq(*decimal.as_integer_ratio()))


def _format_distribution_symbol(distribution_name: str, indices: Sequence[Math]) -> Math:
    if distribution_name.startswith("noncentral_"):
        central = _format_distribution_symbol(distribution_name.removeprefix("noncentral_"), indices[:-1])
        return make_call(central, indices[-1])
    index = make_list(*indices) if indices else None
    if distribution_name == "chi_square":
        return make_symbol("χ", index, 2)
    return make_symbol({"f": "F", "t": "t", "normal": "z", "range": "q"}[distribution_name], index)


def list_leaves(formula: Math) -> list[BoundSymbol]:
    leaves: list[BoundSymbol] = []

    def collect_leaf(leaf: BoundSymbol) -> BoundSymbol:
        leaves.append(leaf)
        return leaf

    map_leaves(formula, collect_leaf)
    return leaves


def map_leaves(formula: Math, transform: Callable[[BoundSymbol], Math]) -> Math:
    if isinstance(formula, BoundSymbol):
        return transform(formula)
    return map_children(formula, lambda child: map_leaves(child, transform))


def map_children(formula: Math, transform: Callable[[Math], Math]) -> Math:
    match formula:
        case Sum(terms):
            return Sum(tuple((sign, transform(term)) for sign, term in terms))
        case MathProduct(left, right, style):
            return MathProduct(transform(left), transform(right), style)
        case MathFraction(numerator, denominator):
            return MathFraction(transform(numerator), transform(denominator))
        case Power(base, exponent):
            return Power(transform(base), exponent)
        case MathRoot(radicand):
            return MathRoot(transform(radicand))
        case Brackets(operand):
            return replace(formula, body=transform(operand))
        case DistributionCall(function, arguments):
            return DistributionCall(function, tuple(map(transform, arguments)))
    return formula
