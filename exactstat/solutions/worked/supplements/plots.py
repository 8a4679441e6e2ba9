"""Figures of the supplements."""

from collections.abc import Sequence

import numpy as np

from exactstat.linear.decomposition.floats import FloatArray
from exactstat.linear.diagnostics.coefficient_influence import CoefficientInfluence
from exactstat.linear.diagnostics.observations import Observations
from exactstat.linear.diagnostics.residual_tests import compute_normal_scores
from exactstat.linear.fit import Fit
from exactstat.linear.model import Factor, Variable
from exactstat.render.figures import (
    GREY,
    RED,
    HorizontalLine,
    Layer,
    Panel,
    PointLabels,
    Points,
    Polyline,
    Segments,
)

RESIDUAL_LABEL = "Studentized residual"
ZERO_LINE = HorizontalLine(0, dashed=True, colour=GREY)
MAX_LABEL_COUNT = 3
BOX_HALF_WIDTH = 0.25


def plot_residual_overview(observations: Observations) -> list[Panel]:
    return [
        *plot_residual_sequence(observations),
        *plot_residual_spread(observations),
        *plot_residual_distribution(observations),
    ]


def plot_residual_sequence(observations: Observations) -> list[Panel]:
    return [plot_by_observation(observations.fit, observations.decimals["studentized"], RESIDUAL_LABEL)]


def plot_residual_spread(observations: Observations) -> list[Panel]:
    points = Points(observations.decimals["fitted"], observations.decimals["studentized"])
    return [Panel([ZERO_LINE, points], "Fitted", RESIDUAL_LABEL)]


def plot_residual_distribution(observations: Observations) -> list[Panel]:
    residuals = observations.decimals["studentized"]
    residuals = np.sort(residuals[np.isfinite(residuals)])
    counts, edges = np.histogram(residuals, "sturges")
    outline = [
        point
        for left, right, count in zip(edges, edges[1:], counts, strict=False)
        for point in ((left, 0), (left, count), (right, count), (right, 0))
    ]
    bars = Polyline(*np.array(outline).T)
    scores = compute_normal_scores(len(residuals))
    identity = Polyline(scores, scores, dashed=True, colour=GREY)
    return [
        Panel([bars], RESIDUAL_LABEL, "Count", y_starts_at_zero=True),
        Panel([identity, Points(scores, residuals)], "Normal quantile", RESIDUAL_LABEL),
    ]


def plot_residuals_by_variable(observations: Observations, variables: Sequence[Variable]) -> list[Panel]:
    residuals = observations.decimals["studentized"]
    return [
        Panel(
            [ZERO_LINE, Points(variable.codes, residuals)],
            variable.label,
            RESIDUAL_LABEL,
            "",
            variable.levels,
        )
        if isinstance(variable, Factor)
        else Panel(
            [ZERO_LINE, Points(variable.numbers.to_floats(), residuals)], variable.label, RESIDUAL_LABEL
        )
        for variable in variables
    ]


def plot_by_observation(fit: Fit, values: FloatArray, label: str, cutoff: float | None = None) -> Panel:
    """Plot `values` against the observation numbers. With `cutoff`, draw it and label the largest values."""
    numbers = np.array(list(map(fit.model.sample.get_observation_number, range(fit.n))))
    layers: list[Layer] = [ZERO_LINE, Points(numbers, values)]
    if cutoff is not None:
        signs = (-1, 1) if (values < 0).any() else (1,)
        largest = np.argsort(-np.abs(values), kind="stable")[:MAX_LABEL_COUNT]
        layers += [HorizontalLine(sign * cutoff, dashed=True, colour=RED) for sign in signs]
        layers.append(PointLabels(numbers[largest], values[largest], list(map(str, numbers[largest]))))
    return Panel(layers, "Observation", label)


def plot_added_variables(influence: CoefficientInfluence, columns: Sequence[int]) -> list[Panel]:
    fit, panels = influence.fit, []
    for column in columns:
        x = np.array(list(map(float, influence.compute_column_residuals(column))))
        line = float(fit.coefficients[column].estimate) * x
        ends = [int(x.argmin()), int(x.argmax())]
        points = Points(x, line + influence.observations.decimals["residual"], colour=GREY)
        panels.append(
            Panel(
                [ZERO_LINE, points, Polyline(x[ends], line[ends])],
                f"{fit.design.labels[column]} | others",
                f"{fit.model.response.label} | others",
            )
        )
    return panels


def plot_boxes(fit: Fit, factors: Sequence[Factor]) -> list[Panel]:
    """Draw a box plot for each of `factors`: the quartiles, whiskers to the extremes, and the data."""
    y, panels = fit.model.response.require_numbers("A plot").to_floats(), []
    for factor in factors:
        layers: list[Layer] = [Points(factor.codes, y, colour=GREY)]
        for level in range(len(factor.levels)):
            low, first, median, third, high = np.quantile(y[factor.codes == level], np.linspace(0, 1, 5))
            left, right = level - BOX_HALF_WIDTH, level + BOX_HALF_WIDTH
            layers += [
                Polyline([left, right, right, left, left], [first, first, third, third, first]),
                Segments(
                    [level, level, left], [low, third, median], [level, level, right], [first, high, median]
                ),
            ]
        panels.append(Panel(layers, factor.label, fit.model.response.label, categories=factor.levels))
    return panels
