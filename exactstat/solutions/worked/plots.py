"""Figures of worked solutions. Each function is called only when its figure is rendered."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from flint import fmpq

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Value, is_number
from exactstat.distributions import ChiSquare, ContinuousDistribution
from exactstat.linear.decomposition.floats import FloatArray
from exactstat.linear.diagnostics.row_estimates import compute_row_estimates
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import GroupStatistics
from exactstat.linear.inference.means import build_marginal_means
from exactstat.linear.inference.pairwise import PairwiseComparisons
from exactstat.linear.model import Factor, ModelTerm
from exactstat.relations.catalogue import inference, regression
from exactstat.render.figures import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    ErrorBars,
    HorizontalLine,
    Layer,
    Panel,
    Points,
    Polyline,
    Segments,
    ShadedBand,
    VerticalLine,
)
from exactstat.solutions.reports.tails import compute_axis_limits
from exactstat.solutions.value_formatting import format_confidence_level

CURVE_POINT_COUNT = 200
BAND_POINT_COUNT = 41
MAX_QUANTILE_COUNT = 2000


def plot_fitted_line(fit: Fit, included_range: Sequence[float] = ()) -> list[Panel]:
    """Plot the data, and the line with its bands over the data and `included_range`."""
    x, y = _get_predictor_floats(fit), _get_response_floats(fit)
    grid = np.linspace(min([x.min(), *included_range]), max([x.max(), *included_range]), BAND_POINT_COUNT)
    constant = {0: fmpq(1)} if fit.model.intercept else {}
    means = [
        fit.estimate_row("", constant | {len(constant): fmpq(*x_value.as_integer_ratio())})
        for x_value in grid.tolist()
    ]
    line = _convert_to_floats([mean.estimate for mean in means])

    bands: list[Layer] = []
    if fit.df_error and fit.ss_error.compute_sign():
        level = format_confidence_level(fit.alpha)
        prediction_errors = [
            regression.compute_prediction_standard_error(fit.ms_error, mean.variance_factor) for mean in means
        ]
        for errors, label, colour in (
            (prediction_errors, f"{level} band for a new value", AMBER),
            ([mean.std_error for mean in means], f"{level} band for the mean", BLUE),
        ):
            margin = _convert_to_floats(
                [inference.compute_margin_of_error(fit.t_multiplier, error) for error in errors]
            )
            bands.append(ShadedBand(grid, line - margin, line + margin, label=label, colour=colour))
    layers = [*bands, Polyline(grid, line, label="Fitted line"), Points(x, y, colour=GREY)]
    return [Panel(layers, fit.model.terms[0].label, fit.model.response.label)]


def plot_ss_decomposition(fit: Fit, names: Sequence[str]) -> list[Panel]:
    """Plot the total, explained and residual deviations in three panels titled `names`."""
    x, y = _get_predictor_floats(fit), _get_response_floats(fit)
    fitted, centre = (
        compute_row_estimates(fit.decomposition).fitted,
        np.full(fit.n, y.mean() if fit.is_centred else 0),
    )
    extreme_indices = [int(x.argmin()), int(x.argmax())]
    reference_lines = [
        HorizontalLine(centre[0], dashed=True, colour=GREY),
        Polyline(x[extreme_indices], fitted[extreme_indices], colour=GREY),
    ]
    segment_specs = zip(names, (centre, centre, fitted), (y, fitted, y), (BLUE, GREEN, RED), strict=True)
    return [
        Panel(
            [*reference_lines, Segments(x, start, x, end, colour=colour), Points(x, y, colour=GREY)],
            fit.model.terms[0].label,
            "" if index else fit.model.response.label,
            title=name,
        )
        for index, (name, start, end, colour) in enumerate(segment_specs)
    ]


def plot_groups(fit: Fit, factor: Factor) -> list[Panel]:
    means = build_marginal_means(fit, factor).compute_estimates()
    positions = np.arange(len(means))
    layers: list[Layer] = []
    if fit.model.summaries is None:
        layers.append(
            Points(factor.codes - 0.12, _get_response_floats(fit), label="Observation", colour=GREY)
        )
    centres = _convert_to_floats([mean.estimate for mean in means])
    if fit.df_error:
        low, high = (
            _convert_to_floats([mean.lower for mean in means]),
            _convert_to_floats([mean.upper for mean in means]),
        )
        layers.append(
            ErrorBars(
                positions,
                centres,
                low,
                high,
                label=f"Mean, with {format_confidence_level(fit.alpha)} interval",
            )
        )
    else:
        layers.append(Points(positions, centres, label="Mean"))
    return [Panel(layers, factor.label, fit.model.response.label, categories=factor.levels)]


def plot_random_levels(
    fit: Fit, term: ModelTerm, cells: dict[tuple[int, ...], GroupStatistics]
) -> list[Panel]:
    """Plot the observations in each of the `cells` of `term`, with the cell means and the grand mean."""
    positions = {key: position for position, key in enumerate(cells)}
    keys = zip(*(factor.codes.tolist() for factor in term.factors), strict=True)
    y = _get_response_floats(fit)
    layers = [
        HorizontalLine(y.mean(), dashed=True, colour=GREY),
        Points([positions[key] - 0.12 for key in keys], y, label="Observation", colour=GREY),
        Points(
            np.arange(len(cells)), _convert_to_floats([cell.mean for cell in cells.values()]), label="Mean"
        ),
    ]
    return [
        Panel(
            layers, term.label, fit.model.response.label, categories=[cell.level for cell in cells.values()]
        )
    ]


def plot_compared_means(fit: Fit, pairs: PairwiseComparisons) -> list[Panel]:
    means = pairs.means
    coordinates = (
        _convert_to_floats([getattr(mean, name) for mean in means]) for name in ("mean", "lower", "upper")
    )
    names = [f"{mean.level} ({mean.letters})" if mean.letters else mean.level for mean in means]
    return [
        Panel(
            [ErrorBars(np.arange(len(means)), *coordinates)],
            pairs.factor,
            fit.model.response.label,
            "",
            names,
        )
    ]


def plot_interaction(
    fit: Fit, x_factor: Factor, trace_factor: Factor, cells: dict[tuple[int, int], GroupStatistics]
) -> list[Panel]:
    layers = []
    for trace_index, level in enumerate(trace_factor.levels):
        positions = [position for position in range(len(x_factor.levels)) if (position, trace_index) in cells]
        means = _convert_to_floats([cells[position, trace_index].mean for position in positions])
        layers.append(
            Polyline(
                positions,
                means,
                has_markers=True,
                label=f"{trace_factor.label} = {level}",
                colour=trace_index,
            )
        )
    return [Panel(layers, x_factor.label, f"Mean of {fit.model.response.label}", categories=x_factor.levels)]


def plot_rejection_region(
    distribution: ContinuousDistribution,
    lower_critical: Value | None,
    upper_critical: Value | None,
    observed: Value,
) -> list[Panel]:
    """Plot the density of `distribution`, shaded outside `lower_critical` and `upper_critical`."""
    low, high = compute_axis_limits(distribution)
    critical_values = [
        float(critical_value)
        for critical_value in (lower_critical, upper_critical)
        if critical_value is not None
    ]
    statistic, width = float(observed), high - low
    # Extend the axis to a nearby statistic only: a distant one would compress the curve.
    is_in_range = low - width < statistic < high + width
    for position in [*critical_values, statistic] if is_in_range else critical_values:
        high = max(high, position + width / 10)
        low = (
            min(low, position - width / 10)
            if distribution.is_symmetric
            else max(0, min(low, position - width / 10))
        )

    # The left end is left out, since a density may be infinite at 0.
    points = np.sort(np.append(np.linspace(low, high, CURVE_POINT_COUNT)[1:], critical_values))
    densities = distribution.compute_densities(points)
    tails = [] if lower_critical is None else [points <= float(lower_critical)]
    tails += [] if upper_critical is None else [points >= float(upper_critical)]
    layers: list[Layer] = [Polyline(points, densities)]
    for index, tail in enumerate(tails):
        label = "" if index else "Rejection region"
        layers.append(ShadedBand(points[tail], 0 * densities[tail], densities[tail], label=label, colour=RED))

    for index, critical_value in enumerate(critical_values):
        label = "" if index else f"Critical value{'s' * (len(critical_values) - 1)}"
        layers.append(VerticalLine(critical_value, dashed=True, label=label, colour=RED))

    axis_label = "χ²" if isinstance(distribution, ChiSquare) else distribution.symbol
    label = f"Observed {axis_label} ≈ {round_value(observed, 4)}"
    if is_in_range:
        layers.append(VerticalLine(statistic, label=label, colour=GREEN))
    return [
        Panel(
            layers,
            axis_label,
            "Density",
            "" if is_in_range else f"{label} is off the scale",
            y_starts_at_zero=True,
        )
    ]


def plot_residuals(fit: Fit) -> list[Panel]:
    rows, label = compute_row_estimates(fit.decomposition), "Residual"
    if fit.model.weights is not None:
        weighted_residuals = rows.residual * np.sqrt(fit.model.weights.numbers.to_floats())
        rows, label = replace(rows, residual=weighted_residuals), "Weighted residual"
    # Evenly spaced ranks trace the same curve as all of them would, and keep both extremes.
    ranks = np.unique(np.linspace(0, fit.n - 1, min(fit.n, MAX_QUANTILE_COUNT)).round().astype(int))
    sorted_residuals = np.sort(rows.residual)[ranks]
    scores = np.array([NormalDist().inv_cdf((rank + 0.625) / (fit.n + 0.25)) for rank in ranks.tolist()])
    reference_line = Polyline(
        scores[[0, -1]], rows.residual.mean() + rows.residual.std() * scores[[0, -1]], True, colour=GREY
    )
    return [
        Panel(
            [HorizontalLine(0, dashed=True, colour=GREY), Points(rows.fitted, rows.residual)],
            "Fitted",
            label,
        ),
        Panel([reference_line, Points(scores, sorted_residuals)], "Normal quantile", label),
    ]


def _convert_to_floats(values: Sequence[Value]) -> FloatArray:
    return np.array([float(value) if is_number(value) else np.nan for value in values])


def _get_response_floats(fit: Fit) -> FloatArray:
    return fit.model.response.require_numbers("A plot").to_floats()


def _get_predictor_floats(fit: Fit) -> FloatArray:
    numbers = fit.model.terms[0].numbers
    assert numbers is not None
    return numbers.to_floats()
