"""Predictions at new predictor values, with confidence and prediction intervals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from exactstat.arithmetic.parsing import to_rational
from exactstat.arithmetic.value import Undefined, Value, is_number, to_value
from exactstat.data.numbers import Numbers
from exactstat.data.table import read_table
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.diagnostics.row_estimates import compute_row_estimates
from exactstat.linear.fit import Fit
from exactstat.linear.formula.evaluation import ColumnEvaluator
from exactstat.linear.formula.syntax import FormulaExpression, NameExpression
from exactstat.linear.model import Covariate, Factor, Model, ModelSample, Variable
from exactstat.relations.catalogue import inference, regression

# A name and its value. A comma ends the value only where another name follows.
ASSIGNMENT_PATTERN = re.compile(r"\s*(`[^`]+`|[^=,]+?)\s*=\s*([^=]*?)\s*(?:,(?=\s*(?:`[^`]+`|[^=,]+)\s*=)|$)")

LEVERAGE_TOLERANCE_FACTOR = 1 + 1e-9


@dataclass(frozen=True)
class Prediction:
    at: Mapping[str, str]
    fit: Value
    std_error: Value
    mean_lower: Value
    mean_upper: Value
    lower: Value
    upper: Value
    extrapolation: str | None
    """The reason that the point is an extrapolation; None if it is not."""
    row: SparseRow = field(repr=False)
    leverage: Value = field(repr=False)
    new_std_error: Value = field(repr=False)
    weight: Value | None = field(default=None, repr=False)
    """The weight of the new value, in a weighted fit."""

    @property
    def label(self) -> str:
        return _format_label(self.at)


def compute_prediction(fit: Fit, point: str | Mapping[str, Any]) -> Prediction:
    model = fit.model
    assignments = _parse_assignments(point) if isinstance(point, str) else _format_assignments(point)
    label = _format_label(assignments)
    try:
        _check_predictor_names(model, assignments)
        row, out_of_range = _build_prediction_row(fit, assignments)
        weight = None if model.weights is None else _evaluate_weight(model.weights, assignments)
    except InputError as error:
        raise InputError(f"Cannot predict at {label or 'no values'}. {error}") from None

    mean = fit.estimate_row(label, row)
    leverage = mean.variance_factor
    new_std_error = (
        regression.compute_prediction_standard_error(fit.ms_error, leverage)
        if weight is None
        else regression.compute_weighted_prediction_standard_error(fit.ms_error, weight, leverage)
    )
    margin = (
        inference.compute_margin_of_error(fit.t_multiplier, new_std_error) if fit.df_error else new_std_error
    )
    lower, upper = (
        inference.compute_lower_limit(mean.estimate, margin),
        inference.compute_upper_limit(mean.estimate, margin),
    )
    extrapolation = _describe_extrapolation(fit, out_of_range, leverage)
    return Prediction(
        *(assignments, mean.estimate, mean.std_error, mean.lower, mean.upper, lower, upper),
        *(extrapolation, row, leverage, new_std_error, weight),
    )


def _format_label(assignments: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in assignments.items())


def _evaluate_weight(weights: Covariate, assignments: Mapping[str, str]) -> Value:
    """Evaluate `weights` at `assignments`. It is undefined if they omit one of its columns."""
    names = _get_column_names(weights)
    if missing_names := [name for name in names if name not in assignments]:
        return Undefined(f"the weight of a new value needs {format_list(missing_names)} in --predict")
    table = read_table({name: [to_rational(assignments[name])] for name in names})
    numbers = ColumnEvaluator(ModelSample(table)).evaluate_numbers(_require_expression(weights))
    if (weight := to_value(get_scalar(numbers, 0))) <= 0:
        raise InputError(f"The weight {weights.label} must be positive there.")
    return weight


def _parse_assignments(text: str) -> dict[str, str]:
    assignments: dict[str, str] = {}
    position = 0
    while position < len(text):
        if (match := ASSIGNMENT_PATTERN.match(text, position)) is None:
            raise InputError(f"Cannot read the prediction {text!r}. Write it as x1=3,x2=5.")
        name = match[1].strip("`")
        if name in assignments:
            raise InputError(f"{text!r} gives {name} twice. Ask for each prediction separately.")
        assignments[name] = match[2].strip("'\"`")
        position = match.end()
    return assignments


def _format_assignments(point: Any) -> dict[str, str]:
    if not hasattr(point, "items"):
        raise InputError(
            "A prediction names its predictors, as in {'x1': 3, 'x2': 5}. "
            f"Expected a mapping or text, not {type(point).__name__}."
        )
    if any(np.ndim(value) for _, value in point.items()):
        raise InputError(
            "A prediction takes one value for each predictor. For several, pass predict=[{...}, {...}]."
        )
    return {str(name): str(value) for name, value in point.items()}


def _get_column_names(variable: Variable) -> list[str]:
    return (
        [variable.label]
        if variable.expression is None
        else [name.name for name in variable.expression.iterate_names()]
    )


def _check_predictor_names(model: Model, assignments: Mapping[str, str]) -> None:
    required_names = list(
        dict.fromkeys(name for variable in model.variables for name in _get_column_names(variable))
    )
    weight_names = [] if model.weights is None else _get_column_names(model.weights)
    for name in assignments:
        if name not in required_names + weight_names:
            raise InputError(f"The model has no predictor {name!r}. {suggest_choices(name, required_names)}")
    if missing_names := [name for name in required_names if name not in assignments]:
        raise InputError(f"Give a value for {format_list(missing_names)} too.")


def _build_prediction_row(fit: Fit, assignments: Mapping[str, str]) -> tuple[SparseRow, list[str]]:
    """Return the row of X for `assignments`, and the predictors that are outside their observed range."""
    model, data_evaluator = fit.model, ColumnEvaluator(fit.model.sample)
    expressions = [
        variable.expression
        for variable in model.variables
        if variable.expression and not _is_bare_factor(variable)
    ]
    names = {name.name: name for expression in expressions for name in expression.iterate_names()}

    cells: dict[str, list[object]] = {}
    out_of_range = []
    for text, name in names.items():
        if not model.has_raw_data:
            cells[text] = [to_rational(assignments[text])]
        elif data_evaluator.get_column(name).kind == "numbers":
            value = to_rational(assignments[text])
            signs = (
                data_evaluator.evaluate_numbers(name) - Numbers.from_constant(value, fit.n)
            ).compute_signs()
            out_of_range += [text] if abs(int(signs.sum())) == fit.n else []
            cells[text] = [value]
        else:
            factor = data_evaluator.build_factor(name, text)
            cells[text] = [factor.levels[factor.get_level_index(assignments[text])]]

    point_evaluator = ColumnEvaluator(
        ModelSample(read_table(cells or {"none": [0]})), rejects_unknown_levels=False
    )

    def resolve_level(factor: Factor) -> int:
        if _is_bare_factor(factor):
            return factor.get_level_index(assignments[_get_column_names(factor)[0]])
        return factor.get_level_index(
            point_evaluator.build_factor(_require_expression(factor), factor.label).levels[0]
        )

    values = {
        variable: get_scalar(point_evaluator.evaluate_numbers(_require_expression(variable)), 0)
        for variable in model.covariates
    }
    return fit.design.build_row(
        {factor: resolve_level(factor) for factor in model.factors}, values
    ), out_of_range


def _is_bare_factor(variable: Variable) -> bool:
    return isinstance(variable, Factor) and isinstance(variable.expression, NameExpression | None)


def _require_expression(variable: Variable) -> FormulaExpression:
    assert variable.expression is not None
    return variable.expression


def _describe_extrapolation(fit: Fit, out_of_range: Sequence[str], leverage: Value) -> str | None:
    if out_of_range:
        verb = "lies" if len(out_of_range) == 1 else "lie"
        return f"{format_list(out_of_range)} {verb} outside the range of the data"
    has_multiple_predictors = len({*_get_column_names(variable) for variable in fit.model.variables}) > 1
    if (
        not (has_multiple_predictors and fit.model.covariates and is_number(leverage))
        or fit.model.response.is_symbolic
        or not fit.model.has_raw_data
    ):
        return None
    # The maximum leverage is at least the mean, rank / Σw, so a typical point needs no pass over the rows.
    if (
        leverage * fit.weight_sum > fit.rank
        and float(leverage)
        > compute_row_estimates(fit.decomposition).leverage.max() * LEVERAGE_TOLERANCE_FACTOR
    ):
        return "each value is within its range, but together they are further from the centre than any row"
    return None
