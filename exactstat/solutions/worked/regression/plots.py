"""Figures of fitted curves, calibration, Box-Cox and selection. Each is drawn only when it is rendered."""

from dataclasses import replace
from math import e

import numpy as np
from flint import fmpq

from exactstat.arithmetic.value import Value
from exactstat.data.table import read_table
from exactstat.errors import InputError
from exactstat.linear import model_structure
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
from exactstat.linear.fit import Fit
from exactstat.linear.formula.evaluation import ColumnEvaluator
from exactstat.linear.formula.syntax import NameExpression
from exactstat.linear.model import ModelSample
from exactstat.render.figures import (
    GREEN,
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
from exactstat.solutions.value_formatting import format_confidence_level
from exactstat.solutions.worked.plots import BAND_POINT_COUNT, plot_fitted_line
lazy from exactstat.linear.regression.back_transformation import BackTransformation
lazy from exactstat.linear.regression.box_cox import BoxCox
lazy from exactstat.linear.regression.box_cox_profile import MAX_POWER
lazy from exactstat.linear.regression.calibration import Calibration
lazy from exactstat.linear.regression.candidates import SELECTION_CRITERIA
lazy from exactstat.linear.regression.selection import ModelSelection

CURVE_POINT_COUNT = 101
MAX_CURVE_COUNT = 8


def find_curve_variable(fit: Fit) -> NameExpression | None:
    """Return the one numeric column of which the fit is a function, at each level of at most one factor."""
    model = fit.model
    expressions = [covariate.expression for covariate in model.covariates]
    if not model.has_raw_data or None in expressions or len(model.factors) > 1:
        return None
    names = {
        name.name: name for expression in expressions if expression for name in expression.iterate_names()
    }
    if len(names) != 1 or any(len(factor.levels) > MAX_CURVE_COUNT for factor in model.factors):
        return None
    (name,) = names.values()
    is_numeric = model.sample.table.get_column(name.name).kind == "numbers"
    return (
        name if is_numeric and name.name not in model_structure.list_source_columns(model.factors) else None
    )


def plot_fitted_curves(fit: Fit, transformation: BackTransformation | None = None) -> list[Panel]:
    """Plot the data and a curve for each level, on the original scale if `transformation` is given."""
    model, name = fit.model, find_curve_variable(fit)
    assert name is not None
    numbers = ColumnEvaluator(model.sample).evaluate_numbers(name)

    def compute_curve(grid: list[fmpq], level: int) -> list[float]:
        evaluator = ColumnEvaluator(ModelSample(read_table({name.name: grid})))
        columns = {
            covariate: evaluator.evaluate_numbers(covariate.expression)
            for covariate in model.covariates
            if covariate.expression
        }
        rows = (
            fit.design.build_row(
                dict.fromkeys(model.factors, level),
                {covariate: get_scalar(column, index) for covariate, column in columns.items()},
            )
            for index in range(len(grid))
        )
        return [
            float(fit.decomposition.compute_fitted_value(row))
            if fit.decomposition.is_estimable(row)
            else np.nan
            for row in rows
        ]

    def rescale_response(values: np.ndarray) -> np.ndarray:
        if transformation is None:
            return values
        return np.asarray((e if transformation.base == "e" else int(transformation.base)) ** values)

    factor = model.factors[0] if model.factors else None
    x, y = numbers.to_floats(), rescale_response(model.response.require_numbers("A plot").to_floats())
    layers: list[Layer] = []
    for level, label in enumerate(["Fitted"] if factor is None else factor.levels):
        rows = np.arange(fit.n) if factor is None else np.flatnonzero(factor.codes == level)
        values, _ = numbers.take_rows(rows).find_distinct()
        grid = [
            values[0] + (values[-1] - values[0]) * fmpq(step, CURVE_POINT_COUNT - 1)
            for step in range(CURVE_POINT_COUNT)
        ]
        try:
            curve = compute_curve(grid, level)
        except InputError:
            # A term such as 1/x can be undefined between two observed values.
            grid = [values[row] for row in range(0, len(values), 1 + len(values) // CURVE_POINT_COUNT)]
            curve = compute_curve(grid, level)
        label = label if factor is None else f"{factor.label} = {label}"
        layers += [
            Points(x[rows], y[rows], colour=GREY if factor is None else level),
            Polyline(list(map(float, grid)), rescale_response(np.array(curve)), label=label, colour=level),
        ]
    return [
        Panel(layers, name.name, model.response.label if transformation is None else transformation.response)
    ]


def plot_simultaneous_band(fit: Fit, multiplier: Value) -> list[Panel]:
    (panel,) = plot_fitted_line(fit)
    *bands, line, points = panel.layers
    assert isinstance(line, Polyline)
    layers = [line, points]
    if bands and isinstance(mean_band := bands[-1], ShadedBand):
        margin = np.subtract(mean_band.high, line.y) * float(multiplier / fit.t_multiplier)
        label = f"{format_confidence_level(fit.alpha)} band for the whole line"
        layers = [
            ShadedBand(line.x, line.y - margin, line.y + margin, label=label, colour=GREEN),
            mean_band,
            *layers,
        ]
    return [replace(panel, layers=layers)]


def plot_calibration(fit: Fit, result: Calibration) -> list[Panel]:
    limits = float(result.lower), float(result.upper)
    (panel,) = plot_fitted_line(fit, included_range=limits)
    layers = [
        *panel.layers,
        HorizontalLine(float(result.observed), label="New value", colour=GREEN),
        VerticalLine(limits[0], dashed=True, label="Limits", colour=RED),
        VerticalLine(limits[1], dashed=True, colour=RED),
    ]
    return [replace(panel, layers=layers)]


def plot_box_cox(fit: Fit, result: BoxCox) -> list[Panel]:
    limits = [float(limit) for limit in (result.lower, result.upper) if limit]
    reach = 2 * max((abs(limit - float(result.estimate)) for limit in limits), default=MAX_POWER)
    low, high = np.clip(np.array([-reach, reach]) + float(result.estimate), -MAX_POWER, MAX_POWER)
    powers = np.linspace(low, high, BAND_POINT_COUNT)

    def compute_log_ratio(ss_error: float) -> float:
        return float(-fit.n / 2 * np.log(ss_error / float(result.min_ss_error)))

    profile = [
        compute_log_ratio(float(result.compute_ss_error(fmpq(*power.as_integer_ratio()))))
        for power in powers.tolist()
    ]
    threshold = compute_log_ratio(float(result.max_ss_error))
    layers = [
        Polyline(powers, profile),
        HorizontalLine(
            threshold, dashed=True, label=f"{format_confidence_level(fit.alpha)} limit", colour=RED
        ),
        VerticalLine(float(result.estimate), label="Estimate", colour=GREEN),
        *(VerticalLine(limit, dashed=True, colour=RED) for limit in limits),
    ]
    return [Panel(layers, "λ", "Log-likelihood, less its maximum")]


def plot_influence(diagnostics: Diagnostics) -> list[Panel]:
    decimals, sample = diagnostics.observations.decimals, diagnostics.fit.model.sample
    cutoffs = {check.statistic: float(check.cutoff) for check in reversed(diagnostics.cutoffs)}
    numbers = [sample.get_observation_number(index) for index in range(diagnostics.fit.n)]
    residual_layers = [
        Points(decimals["leverage"], decimals["standardized"]),
        VerticalLine(cutoffs["leverage"], dashed=True, colour=RED),
        *(HorizontalLine(sign * cutoffs["standardized"], dashed=True, colour=RED) for sign in (-1, 1)),
    ]
    distance_layers = [
        Points(numbers, decimals["cooks_distance"]),
        HorizontalLine(cutoffs["cooks_distance"], dashed=True, colour=RED),
    ]
    return [
        Panel(residual_layers, "Leverage", "Standardized residual"),
        Panel(distance_layers, "Observation", "Cook's distance", y_starts_at_zero=True),
    ]


def plot_selection(selection: ModelSelection) -> list[Panel]:
    criterion, selected = SELECTION_CRITERIA[selection.criterion], selection.selected
    ranks = [candidate.rank for candidate in selection.candidates]
    values = [float(getattr(candidate, criterion.field_name)) for candidate in selection.candidates]
    layers: list[Layer] = [
        Points(ranks, values) if selection.method == "all" else Polyline(ranks, values, has_markers=True),
        VerticalLine(selected.rank, dashed=True, label="Size of the selected model", colour=GREEN),
    ]
    if selection.criterion == "cp":
        layers.append(Polyline(sorted(ranks), sorted(ranks), dashed=True, label="Cp = m", colour=GREY))
    return [Panel(layers, "Coefficients, m", criterion.title)]
