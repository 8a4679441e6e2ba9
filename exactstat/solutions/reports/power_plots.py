"""The power curves, and the densities of a statistic under both hypotheses."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from exactstat.arithmetic.value import Rational
from exactstat.distributions import F, T, create_noncentral
from exactstat.errors import InputError
from exactstat.linear.power.calculation import PowerCalculation
from exactstat.render.figures import (
    GREY,
    RED,
    HorizontalLine,
    Layer,
    Panel,
    Points,
    Polyline,
    ShadedBand,
    VerticalLine,
)
from exactstat.solutions.reports.tails import compute_axis_limits

CURVE_POINT_COUNT = 30
DENSITY_POINT_COUNT = 150


def plot_power_curves(calculation: PowerCalculation, get_label: Callable[[str], str]) -> list[Panel]:
    """Plot the power against the sample size, if that can vary, and against the effect, if it is nonzero."""

    def build_panel(name: str, x: Sequence[float], powers: Sequence[float]) -> Panel:
        planned_x, planned_power = (float(calculation.values[key]) for key in (name, "power"))
        layers: list[Layer] = [
            HorizontalLine(
                float(calculation.givens.scalars.get("power", calculation.values["power"])),
                dashed=True,
                colour=GREY,
            ),
            Polyline(x, powers),
            Points([planned_x], [planned_power], label="This design", colour=RED),
        ]
        return Panel(layers, get_label(name), "Power", y_starts_at_zero=True)

    panels = []
    if calculation.size is not None and calculation.design.size_name is not None:
        sizes = np.linspace(calculation.design.min_size, 2 * calculation.size, CURVE_POINT_COUNT).astype(int)
        points = calculation.compute_points({*sizes.tolist(), calculation.size})
        powers = [float(point.power) for point in points]
        panels.append(build_panel(calculation.design.size_name, [point.size for point in points], powers))

    name = calculation.effect_name
    planned_effect = Rational(*float(calculation.values[name]).as_integer_ratio())
    effects, powers = [], []
    # A noncentrality past its limit ends the curve.
    with suppress(InputError):
        for step in range(CURVE_POINT_COUNT + 1):
            effect = planned_effect * Rational(2 * step, CURVE_POINT_COUNT)
            powers.append(float(calculation.evaluate_at({name: effect})["power"]))
            effects.append(float(effect))
    is_redundant = bool(panels) and not planned_effect.compute_sign()
    return panels if is_redundant else [*panels, build_panel(name, effects, powers)]


def plot_both_hypotheses(calculation: PowerCalculation) -> list[Panel]:
    """Plot the densities of the statistic under H₀ and under the assumed effect, with the power shaded."""
    values = calculation.values
    null = (
        T(values["df_error"])
        if calculation.model.statistic == "t"
        else F(values["df_effect"], values["df_error"])
    )
    # With random effects, the statistic is a multiple of the central F.
    scale = float(values.get("mean_square_ratio", Rational(1)))
    actual = create_noncentral(null, Rational(*float(values.get("ncp", Rational(0))).as_integer_ratio()))

    signs = {"two-sided": [-1, 1] if null.is_symmetric else [1], "greater": [1], "less": [-1]}[
        calculation.alternative
    ]
    critical = float(values["critical"])
    cutoffs = [sign * critical for sign in signs]
    limits = [*compute_axis_limits(null), *(scale * limit for limit in compute_axis_limits(actual)), *cutoffs]
    # The left end is left out, since a density may be infinite at 0.
    points = np.sort(np.append(np.linspace(min(limits), max(limits), DENSITY_POINT_COUNT)[1:], cutoffs))
    densities = actual.compute_densities(points / scale) / scale
    layers: list[Layer] = [
        Polyline(points, null.compute_densities(points), dashed=True, label="If H₀ is true", colour=GREY),
        Polyline(points, densities, label="With the assumed effect"),
    ]
    for sign, cutoff in zip(signs, cutoffs, strict=True):
        region = sign * points >= critical
        layers += [
            ShadedBand(points[region], 0 * densities[region], densities[region], label="Power"),
            VerticalLine(cutoff, dashed=True, label="Critical value", colour=RED),
        ]
    return [Panel(layers, null.symbol, "Density", y_starts_at_zero=True)]
