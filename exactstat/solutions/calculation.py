"""Display a calculation: the formula, the substituted values, the unreduced fraction and the result.

Call a catalogue formula on `BoundSymbol` arguments, and pass the tree to `build_calculation`:

    ssr = BoundSymbol(make_symbol("SSR"), Rational(14200))
    sst = BoundSymbol(make_symbol("SST"), Rational(15730))
    line, r2 = build_calculation(make_symbol("R", sup=2), anova.compute_r_squared(ssr, sst), digits=4)

The line reads R² = SSR/SST = 14200/15730 = 1420/1573 ≈ 0.9027, and `r2` can be used in the next formula.
`=` is exact and `≈` is rounded. Rounded operands carry enough guard digits that evaluating any side
of the line, as displayed, reproduces the displayed result.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import reduce

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.arithmetic.value import Root as Surd
from exactstat.render.document import ChainStep, EquationChain
from exactstat.render.math import (
    Brackets,
    Math,
    MathFraction,
    MathProduct,
    Numeral,
    Sum,
    make_fraction,
    make_list,
    make_symbol,
)
from exactstat.solutions.displayed_values import (
    MAX_FRACTION_DIGITS,
    RoundedRational,
    bind_literal,
    format_short_exact,
    format_terminating_decimal,
    round_for_display,
)
from exactstat.solutions.formula_tree import (
    BoundSymbol,
    DistributionCall,
    evaluate_formula,
    list_leaves,
    map_children,
    map_leaves,
    strip_values,
)
from exactstat.solutions.value_formatting import format_exact

__all__ = [
    "BoundSymbol",
    "RoundedStep",
    "build_calculation",
    "build_interval",
    "build_value_chain",
    "evaluate_formula",
    "strip_values",
]


# If the fractions on one side total more characters than this, decimals are shown instead.
MAX_TOTAL_FRACTION_LENGTH = 24

# Guard digit counts, tried in order. The large ones are needed only after cancellation in a subtraction.
GUARD_DIGIT_COUNTS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 40)


@dataclass(frozen=True)
class RoundedStep(ChainStep):
    """A rounded result whose exact value, `fraction`, is too long to show by default."""

    fraction: Math = field(kw_only=True)

    @property
    def with_fraction(self) -> ChainStep:
        return ChainStep(self.sign, self.right, ["exactly ", self.fraction])


def build_calculation(
    name: Math | None,
    formula: Math,
    digits: int,
    *,
    general_form: Math | None = None,
    value: Value | None = None,
) -> tuple[EquationChain, BoundSymbol]:
    """Return the chain that evaluates `formula` to `digits`, and its result bound to `name`.

    `general_form` replaces the formula's symbolic side, as Σ does for an expanded sum. If `name` is None, the
    chain starts with the formula, and the result's symbol is the substituted formula, as for a critical
    value. Pass `value` if it is already computed: an undefined one keeps its reason.
    """
    formula = map_children(formula, _bind_critical_values)
    result = evaluate_formula(formula) if value is None else value
    symbolic_form = strip_values(formula) if general_form is None else general_form
    if isinstance(result, Undefined):
        line = (
            _build_undefined_chain(symbolic_form, result)
            if name is None
            else EquationChain(name, [ChainStep("=", symbolic_form, repr(result))])
        )
        return line, BoundSymbol(name or symbolic_form, result)

    if isinstance(value, Rational | Surd) and not isinstance(formula, DistributionCall):
        computed_value = evaluate_formula(formula)
        if isinstance(computed_value, Rational | Surd) and computed_value != value:
            raise ArithmeticError(
                f"Formula {symbolic_form} evaluates to {computed_value}, but `value` is {value}."
            )

    steps = _build_steps([formula], [result], digits)
    line = _build_chain(name, symbolic_form, steps)
    return line, BoundSymbol(name or (steps[0].right if steps[0].sign == "=" else symbolic_form), result)


def build_interval(
    estimate: Math, margin: Math, digits: int, *, general_form: Math | None = None
) -> EquationChain:
    """Return the chain for `estimate` ± `margin`: b ± t × SE ≈ 5 ± 1.33809 ≈ (3.66191, 6.33809)."""
    formulas = _expand_plus_minus(estimate.plus_minus(margin))
    symbolic_form = strip_values(formulas[0]) if general_form is None else general_form
    limits = [evaluate_formula(formula) for formula in formulas[1:]]
    if isinstance(limits[0], Undefined):
        return _build_undefined_chain(symbolic_form, limits[0])
    return _build_chain(None, symbolic_form, _build_steps(formulas, limits, digits))


def build_value_chain(quantity: BoundSymbol, digits: int) -> EquationChain:
    """Return the chain for `quantity` without a formula: MSE = 85/3 ≈ 28.3333."""
    if isinstance(quantity.value, Undefined):
        return _build_undefined_chain(quantity.symbol, quantity.value)
    return _build_chain(None, quantity.symbol, _build_result_steps([quantity.value], digits, is_exact=True))


# Steps of a chain


def _build_undefined_chain(left: Math, value: Undefined) -> EquationChain:
    return EquationChain(left, [ChainStep(":", make_symbol("undefined"), f"because {value.reason}")])


def _build_chain(name: Math | None, symbolic_form: Math, steps: Sequence[ChainStep]) -> EquationChain:
    """Build a chain from `steps`, omitting any side that repeats the previous one."""
    sides = (
        [ChainStep("=", symbolic_form), *steps]
        if name is None
        else [ChainStep("=", name), ChainStep("=", symbolic_form), *steps]
    )
    distinct_sides = sides[:1]
    for step in sides[1:]:
        if str(step.right) != str(distinct_sides[-1].right):
            distinct_sides.append(step)
        elif step.reason:
            distinct_sides[-1] = replace(distinct_sides[-1], reason=step.reason)
    return EquationChain(distinct_sides[0].right, distinct_sides[1:])


def _build_steps(formulas: Sequence[Math], results: Sequence[Value], digits: int) -> list[ChainStep]:
    """Build the steps after the symbolic form. `results` has two values for an interval, otherwise one."""
    formula = formulas[0]
    is_exact = all(format_short_exact(result) is not None for result in results)
    if is_exact and (steps := _build_exact_steps(formula, MAX_TOTAL_FRACTION_LENGTH)):
        return [*steps, *_build_result_steps(results, digits, is_exact=True)]

    if all(map(is_number, results)) and all(is_number(leaf.value) for leaf in list_leaves(formula)):
        displayed = [round_for_display(result, digits) for result in results]
        for guard_digits in GUARD_DIGIT_COUNTS:
            substituted, is_unrounded = _round_leaves(formula, digits + guard_digits)
            simplified, is_still_unrounded = _round_leaves(_evaluate_operands(formula), digits + guard_digits)
            sides = [(substituted, is_unrounded), (simplified, is_unrounded and is_still_unrounded)]
            sides = sides[:1] if str(strip_values(substituted)) == str(strip_values(simplified)) else sides
            if all(
                is_side_exact or _can_reproduce_results(side, displayed, digits)
                for side, is_side_exact in sides
            ):
                steps = [
                    ChainStep("=" if is_side_exact else "≈", strip_values(side))
                    for side, is_side_exact in sides
                ]
                return [*steps, *_build_result_steps(results, digits, is_exact=sides[-1][1])]

    # No guard digit count suffices if the result is exactly 0 or a rounding tie.
    return [
        *_build_exact_steps(formula, 3 * MAX_TOTAL_FRACTION_LENGTH),
        *_build_result_steps(results, digits, is_exact=True),
    ]


def _build_exact_steps(formula: Math, max_fraction_length: int) -> list[ChainStep]:
    """Build the substitution and simplification steps that are exact within `max_fraction_length`."""
    steps = []
    for side in (formula, _evaluate_operands(formula)):
        values = [leaf.value for leaf in list_leaves(_evaluate_distribution_arguments(side))]
        if (
            any(format_short_exact(value) is None for value in values)
            or _measure_fractions(values) > max_fraction_length
        ):
            break
        steps.append(
            ChainStep(
                "=",
                strip_values(
                    map_leaves(_evaluate_distribution_arguments(side), lambda leaf: bind_literal(leaf.value))
                ),
            )
        )
    if len(steps) == 2 and (unreduced := _format_unreduced_fraction(formula)) is not None:
        steps.append(ChainStep("=", unreduced))
    return steps


def _measure_fractions(values: Sequence[Value]) -> int:
    """Return the total length of the fractions in `values`; 0 if any is symbolic and so cannot be rounded."""
    if not all(map(is_number, values)):
        return 0
    return sum(
        len(str(format_short_exact(value))) for value in values if format_terminating_decimal(value) is None
    )


def _format_unreduced_fraction(formula: Math) -> Math | None:
    """Format a quotient of fractions as one unreduced fraction: 260/(85/3) becomes 780/85."""
    if not isinstance(formula, MathFraction):
        return None
    dividend, divisor = evaluate_formula(formula.numerator), evaluate_formula(formula.denominator)
    if not (isinstance(dividend, Rational) and isinstance(divisor, Rational)) or (
        format_terminating_decimal(dividend) and format_terminating_decimal(divisor)
    ):
        return None
    common_denominator = dividend.fraction.q.lcm(divisor.fraction.q)
    numerator, denominator = (
        (dividend.fraction * common_denominator).p,
        (divisor.fraction * common_denominator).p,
    )
    if not numerator or max(abs(numerator), abs(denominator)) >= 10**MAX_FRACTION_DIGITS:
        return None
    return make_fraction(str(numerator if denominator > 0 else -numerator), str(abs(denominator)))


def _build_result_steps(values: Sequence[Value], digits: int, *, is_exact: bool) -> list[ChainStep]:
    """Build the exact and decimal steps for `values`. Unless `is_exact`, no step uses `=`."""

    def format_tuple(parts: Sequence[Math]) -> Math:
        return parts[0] if len(parts) == 1 else Brackets(make_list(*parts))

    forms = [form for value in values if (form := format_short_exact(value)) is not None]
    steps = [ChainStep("=", format_tuple(forms))] if is_exact and len(forms) == len(values) else []
    if not all(map(is_number, values)):
        return steps
    displayed = [round_for_display(value, digits) for value in values]
    is_decimal_exact = all(quantity.value is value for quantity, value in zip(displayed, values, strict=True))
    decimal = format_tuple([quantity.symbol for quantity in displayed])
    sign = "=" if is_exact and is_decimal_exact else "≈"
    if not steps and len(values) == 1:
        if forms:
            # Later lines use the exact form, so it is shown even if this line was rounded.
            return [ChainStep(sign, decimal, "exactly" if is_decimal_exact else ["exactly ", forms[0]])]
        if isinstance(values[0], Rational) and (fraction := format_exact(values[0])):
            return [RoundedStep(sign, decimal, fraction=fraction)]
    return [*steps, ChainStep(sign, decimal)]


def _evaluate_operands(formula: Math) -> Math:
    """Evaluate all but the outermost operation of `formula`: 5 × 2² + 5 × 6² becomes 20 + 180."""
    if isinstance(formula, DistributionCall):
        return formula
    if isinstance(formula, MathProduct):
        return reduce(operator.mul, map(_collapse_to_leaf, _list_factors(formula)))
    return map_children(formula, _collapse_to_leaf)


def _bind_critical_values(formula: Math) -> Math:
    """Replace each critical value in `formula` whose arguments are all literals with a leaf."""
    if isinstance(formula, DistributionCall) and all(
        isinstance(strip_values(argument), Numeral) for argument in formula.arguments
    ):
        return (
            formula if formula.is_tail_area else BoundSymbol(strip_values(formula), evaluate_formula(formula))
        )
    return map_children(formula, _bind_critical_values)


def _collapse_to_leaf(formula: Math) -> Math:
    return formula if isinstance(formula, Numeral) else BoundSymbol(formula, evaluate_formula(formula))


def _list_factors(formula: Math) -> list[Math]:
    return [*_list_factors(formula.left), formula.right] if isinstance(formula, MathProduct) else [formula]


def _evaluate_distribution_arguments(formula: Math) -> Math:
    """Collapse each argument of a distribution call in `formula` to one leaf, as for a table lookup."""
    return map_children(
        formula,
        _collapse_to_leaf if isinstance(formula, DistributionCall) else _evaluate_distribution_arguments,
    )


def _round_leaves(formula: Math, digits: int) -> tuple[Math, bool]:
    """Return `formula` with its leaves rounded to `digits`, and whether all of them stayed exact."""
    rounding_flags = []

    def round_node(node: Math) -> Math:
        if isinstance(node, BoundSymbol):
            displayed = round_for_display(node.value, digits)
            rounding_flags.append(displayed.value is not node.value)
            return displayed
        if isinstance(node, DistributionCall) and not node.is_tail_area:
            area, *parameters = node.arguments
            if format_short_exact(evaluate_formula(area)) is not None:
                return DistributionCall(
                    node.function, (bind_literal(evaluate_formula(area)), *map(round_node, parameters))
                )
        return map_children(node, round_node)

    return round_node(_evaluate_distribution_arguments(formula)), not any(rounding_flags)


def _can_reproduce_results(side: Math, displayed: Sequence[BoundSymbol], digits: int) -> bool:
    """Return whether evaluating `side` reproduces every digit of the `displayed` results."""
    for formula, result in zip(_expand_plus_minus(side)[-len(displayed) :], displayed, strict=True):
        assert isinstance(result.symbol, Numeral)
        actual, expected = evaluate_formula(formula), Decimal(result.symbol.text)
        if not is_number(actual):
            return False
        is_result_exact = isinstance(result.value, Rational) and not isinstance(result.value, RoundedRational)
        digit_count = len(expected.as_tuple().digits)
        if (
            round_value(actual, max(digit_count, digits) if is_result_exact else digit_count).decimal
            != expected
        ):
            return False
    return True


def _expand_plus_minus(formula: Math) -> list[Math]:
    """Return `formula`, followed by its − and + variants if its last operator is ±."""
    if not isinstance(formula, Sum) or formula.terms[-1][0] != "±":
        return [formula]
    *leading_terms, (_, margin) = formula.terms
    return [formula, *(Sum((*leading_terms, (sign, margin))) for sign in "−+")]
