"""Reports for `tail` and `critical`: the areas, and a density plot with the upper tail shaded."""

from collections.abc import Sequence
from dataclasses import dataclass

lazy import numpy as np

from exactstat.arithmetic.rounding import get_exact_form, round_value
from exactstat.arithmetic.value import Rational, Root, Value, is_approximate_value
from exactstat.distributions import (
    INFINITE_DF,
    ChiSquare,
    ContinuousDistribution,
    F,
    NoncentralDistribution,
    StudentizedRange,
    T,
)
from exactstat.render.document import (
    Block,
    Cell,
    ChainStep,
    Document,
    EquationChain,
    Figure,
    Paragraph,
    Table,
    Text,
)
from exactstat.render.math import (
    Math,
    Numeral,
    make_call,
    make_fraction,
    make_list,
    make_relation,
    make_symbol,
)
lazy from exactstat.render.figures import RED, Panel, Polyline, ShadedBand, VerticalLine

# An input with at most this many digits is displayed in full.
MAX_INPUT_DIGITS = 30

CURVE_POINT_COUNT = 200
MAX_AXIS_LIMIT = 1e100


@dataclass(frozen=True)
class TailAreas:
    distribution: ContinuousDistribution
    x: Value
    upper: Value
    lower: Value
    two_sided: Value | None


@dataclass(frozen=True)
class CriticalValue:
    distribution: ContinuousDistribution
    alpha: Value
    critical: Value


def build_tail_report(areas: TailAreas, digits: int) -> Document:
    variable, x = _get_variable_symbol(areas.distribution), _format_input(areas.x)
    events = [
        ("Upper tail", make_relation(variable, ">", x), areas.upper),
        ("Lower tail", make_relation(variable, "≤", x), areas.lower),
    ]
    if areas.two_sided is not None:
        events.append(
            ("Both tails", make_relation(abs(variable), ">", _format_input(abs(areas.x))), areas.two_sided)
        )
    rows: list[Sequence[Cell]] = [
        [name, make_call("P", event), Numeral(str(round_value(area, digits)))] for name, event, area in events
    ]
    blocks = [
        Table([], rows, align="lll"),
        *_build_precision_note([areas.upper, areas.lower], digits),
        _build_density_figure(areas.distribution, areas.x),
    ]
    return Document(_build_title(areas.distribution), blocks)


def build_critical_report(result: CriticalValue, digits: int) -> Document:
    alpha, variable = _format_input(result.alpha), _get_variable_symbol(result.distribution)
    central = _get_central(result.distribution)
    subscript = make_list(alpha, *map(_format_input, central.parameters))
    name = (
        make_symbol("χ", subscript, 2)
        if isinstance(central, ChiSquare)
        else make_symbol(str(variable), subscript)
    )
    if isinstance(result.distribution, NoncentralDistribution):
        name = make_call(name, _format_input(result.distribution.ncp))
    decimal = round_value(result.critical, digits)
    blocks = [
        Paragraph(["The critical value, which has an area of ", alpha, " above it:"]),
        EquationChain(name, [ChainStep("≈" if decimal.decimal else "=", Numeral(str(decimal)))]),
        *_build_precision_note([result.critical], digits),
        _build_density_figure(result.distribution, result.critical),
    ]
    return Document(_build_title(result.distribution), blocks)


def _build_title(distribution: ContinuousDistribution) -> Text:
    if isinstance(distribution, NoncentralDistribution):
        return [_build_title(distribution.central), ", and noncentrality ", _format_input(distribution.ncp)]
    if not distribution.parameters:
        return "Standard normal distribution"
    first, last = _format_input(distribution.parameters[0]), _format_input(distribution.parameters[-1])
    is_singular = distribution.parameters[-1] == Rational(1) and not isinstance(distribution, F)
    df_text: Text = [last, " degree of freedom" if is_singular else " degrees of freedom"]
    match distribution:
        case F():
            return ["F distribution with ", first, " and ", df_text]
        case T():
            return ["t distribution with ", df_text]
        case StudentizedRange():
            return ["Studentized range of ", first, " groups with ", df_text]
    return ["Chi-square distribution with ", df_text]


def _get_central(distribution: ContinuousDistribution) -> ContinuousDistribution:
    return distribution.central if isinstance(distribution, NoncentralDistribution) else distribution


def _get_variable_symbol(distribution: ContinuousDistribution) -> Math:
    is_chi_square = isinstance(_get_central(distribution), ChiSquare)
    return make_symbol("χ", sup=2) if is_chi_square else make_symbol(distribution.symbol)


def _format_input(value: Value) -> Math:
    """Format the input `value` as a decimal if it terminates, else as a fraction or a root."""
    if value is INFINITE_DF:
        return make_symbol("∞")
    decimal = round_value(value, MAX_INPUT_DIGITS)
    match None if decimal.is_exact else get_exact_form(value, MAX_INPUT_DIGITS):
        case Rational(fraction=ratio):
            return make_fraction(str(ratio.p), str(ratio.q))
        case Root(signed_square=square):
            root = _format_input(Rational(abs(square))).sqrt()
            return root if square > 0 else -root
    return Numeral(str(decimal))


def _build_precision_note(values: Sequence[Value], digits: int) -> list[Block]:
    """Return an explanatory paragraph if any of `values` has fewer than `digits` certain digits."""
    decimals = [round_value(value, digits).decimal for value in values if is_approximate_value(value)]
    if all(not decimal or len(decimal.as_tuple().digits) >= digits for decimal in decimals):
        return []
    return [Paragraph("The studentized range is found by quadrature. Only the digits that hold are shown.")]


def _build_density_figure(distribution: ContinuousDistribution, x: Value) -> Figure:
    return Figure("The density, with the upper tail shaded.", lambda: [_build_density_panel(distribution, x)])


def _build_density_panel(distribution: ContinuousDistribution, x: Value) -> Panel:
    low, high = compute_axis_limits(distribution)
    cutoff, width = float(x), high - low
    # Extend the axis to a nearby cutoff only: a distant one would flatten the curve.
    if low - width < cutoff < high + width:
        high = max(high, cutoff + width / 10)
        low = (
            min(low, cutoff - width / 10)
            if distribution.has_negative_support
            else max(0, min(low, cutoff - width / 10))
        )
    is_cutoff_visible = low < cutoff < high
    # Omit the left endpoint, since a density may be infinite at 0.
    points = np.sort(
        np.append(np.linspace(low, high, CURVE_POINT_COUNT)[1:], [cutoff] if is_cutoff_visible else [])
    )
    densities, in_upper_tail = distribution.compute_densities(points), points >= cutoff
    curve = [
        Polyline(points, densities),
        ShadedBand(points[in_upper_tail], 0 * densities[in_upper_tail], densities[in_upper_tail], colour=RED),
    ]
    markers = [VerticalLine(cutoff, dashed=True, colour=RED)] if is_cutoff_visible else []
    return Panel(
        [*curve, *markers], str(_get_variable_symbol(distribution)), "Density", y_starts_at_zero=True
    )


def compute_axis_limits(distribution: ContinuousDistribution) -> tuple[float, float]:
    """Return x-axis limits that reach a tail area of 1/1000, or less for a heavy-tailed `distribution`."""
    if distribution.has_negative_support and not distribution.is_symmetric:
        upper_quartile, lower_quartile = (float(distribution.isf(Rational(n, 4))) for n in (1, 3))
        margin = min(2 * (upper_quartile - lower_quartile), MAX_AXIS_LIMIT)
        return max(lower_quartile, -MAX_AXIS_LIMIT) - margin, min(upper_quartile, MAX_AXIS_LIMIT) + margin
    quartile, extreme_quantile = (
        min(float(distribution.isf(Rational(1, n))), MAX_AXIS_LIMIT) for n in (4, 1000)
    )
    high = max(min(extreme_quantile, 8 * quartile), 1 / MAX_AXIS_LIMIT)
    return (-high if distribution.is_symmetric else max(0, quartile - 2 * (high - quartile))), high
