"""Bind formulas to a table: select the complete rows, and classify variables as factors or covariates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
lazy import sympy

from exactstat.arithmetic.value import from_expression
from exactstat.data.column import Column
from exactstat.data.numbers import Numbers
from exactstat.data.table import Table
from exactstat.errors import InputError, format_list
from exactstat.linear.formula.evaluation import ColumnEvaluator
from exactstat.linear.formula.syntax import CallExpression, FormulaExpression, NameExpression
from exactstat.linear.formula.terms import NO_RESPONSE, ModelFormula
from exactstat.linear.model import (
    Covariate,
    Factor,
    Indices,
    Model,
    ModelSample,
    ModelTerm,
    Response,
    Variable,
)

type ModelCommand = Literal["regress", "anova"]
"""`regress` treats a bare numeric column as a covariate; `anova` as a factor, or as ambiguous."""


def bind_formulas(
    table: Table,
    formulas: Sequence[ModelFormula],
    command: ModelCommand,
    weights: FormulaExpression | None = None,
    *,
    numbers_are_factors: bool = False,
    excluded: Sequence[int] = (),
) -> list[Model]:
    """Return a model for each of `formulas`, on the rows that are complete for them and for `weights`."""
    validate_formulas(table, formulas)
    for name in [] if weights is None else weights.iterate_names():
        _reject_unknown_column(table, name)

    expansions = [formula.expand_terms(table.names) for formula in formulas]
    expressions = [
        formulas[0].response,
        *(variable for terms, _ in expansions for term in terms for variable in term),
        *([] if weights is None else [weights]),
    ]
    names = dict.fromkeys(name.name for expression in expressions for name in expression.iterate_names())
    sample = select_complete_rows(table, table.get_columns(list(names)))
    if excluded:
        sample = _exclude_observations(sample, excluded)

    binder = _VariableBinder(ColumnEvaluator(sample), command, numbers_are_factors)
    if command == "regress" and not numbers_are_factors:
        binder.evaluator.load_numbers(
            name for name in dict.fromkeys(expressions) if isinstance(name, NameExpression)
        )
    response = binder.bind_response(formulas[0].response)
    models = [
        Model(response, binder.bind_terms(terms), intercept, sample, " ".join(formula.text.split()))
        for formula, (terms, intercept) in zip(formulas, expansions, strict=True)
    ]
    if weights is not None:
        response.require_numbers("--weights")
        weight_column = _bind_weights(binder.evaluator, weights)
        models = [replace(model, weights=weight_column) for model in models]
    if response.is_symbolic and any(model.is_approximate for model in models):
        raise InputError(
            f"The response {response.label} holds symbols, which need exact predictors. "
            "Remove log, exp and sqrt from the formula."
        )
    return models


def validate_formulas(table: Table, formulas: Sequence[ModelFormula]) -> None:
    """Raise `InputError` unless `formulas` share a response and name only columns of `table`."""
    for formula in formulas:
        for name in formula.names:
            if name.name not in table.names:
                _reject_unknown_column(table, name)
        if formula.response != formulas[0].response:
            raise formula.response.span.create_error(
                f"Compared models must have the same response: write {formulas[0].response.label}, "
                f"not {formula.response.label}."
            )


def select_complete_rows(table: Table, columns: Sequence[Column]) -> ModelSample:
    if not len(table):
        raise InputError(f"There are no rows of data in {table.name}.")
    missing_masks = {column.name: column.missing for column in columns if column.missing is not None}
    if not missing_masks:
        return ModelSample(table)

    is_incomplete = np.logical_or.reduce(list(missing_masks.values()))
    if is_incomplete.all():
        raise InputError(
            f"Every row of {table.name} lacks a value for {format_list(missing_masks, 'or')}, "
            "so none is left."
        )
    omitted = [int(line) for line in table.get_row_numbers(np.flatnonzero(is_incomplete))]
    return ModelSample(table, np.flatnonzero(~is_incomplete), omitted)


def build_response(label: str, segments: Sequence[tuple[Column, Indices | None]]) -> Response:
    """Concatenate the (column, rows) `segments`. Each symbol in them adds one response part."""
    if all(column.kind != "symbols" for column, _ in segments):
        columns = [column.to_numbers(rows) for column, rows in segments]
        return Response.from_numbers(
            label, columns[0] if len(columns) == 1 else Numbers.concatenate_columns(columns)
        )

    one = sympy.S.One
    segment_parts = [
        column.to_linear_parts(rows) if column.kind == "symbols" else {one: column.to_numbers(rows)}
        for column, rows in segments
    ]
    weights = list(dict.fromkeys([one, *(weight for parts in segment_parts for weight in parts)]))
    stacked_columns = [
        Numbers.concatenate_columns(
            [parts[weight] if weight in parts else parts[one] - parts[one] for parts in segment_parts]
        )
        for weight in weights
    ]
    return Response(
        label,
        tuple(Covariate(label, numbers) for numbers in stacked_columns),
        tuple(map(from_expression, weights)),
    )


def validate_factor(factor: Factor) -> Factor:
    if len(factor.levels) < 2:
        raise InputError(
            f"{factor.label} has only one level, {factor.levels[0]!r}, in the rows used. "
            "A factor needs at least two."
        )
    return factor


def _exclude_observations(sample: ModelSample, numbers: Sequence[int]) -> ModelSample:
    table = sample.table
    for number in numbers:
        if not 1 <= number <= len(table):
            raise InputError(f"--exclude {number}: the observations of {table.name} are 1 to {len(table)}.")
    rows = np.arange(len(table)) if sample.rows is None else sample.rows
    rows = rows[~np.isin(rows + 1, numbers)]
    if not len(rows):
        raise InputError(f"--exclude leaves no observation of {table.name}.")
    return replace(sample, rows=rows, excluded=sorted(set(numbers)))


def _bind_weights(evaluator: ColumnEvaluator, expression: FormulaExpression) -> Covariate:
    if not any(expression.iterate_names()):
        raise expression.span.create_error(f"--weights must use a column, as in 1/x, not {expression.label}.")
    weights = evaluator.build_covariate(expression, expression.label)
    is_invalid = ~weights.numbers.find_positive_cells()
    if is_invalid.any():
        row_description = evaluator.sample.describe_row(int(is_invalid.argmax()))
        raise expression.span.create_error(
            f"Weights must be positive, and {expression.label} is not at {row_description}. "
            "Correct the weight, or remove the row."
        )
    return weights


def _reject_unknown_column(table: Table, name: NameExpression) -> None:
    try:
        table.get_column(name.name)
    except InputError as error:
        raise name.span.create_error(str(error)) from None


class _VariableBinder:
    """Caches variables, so that formulas that share a variable also share its cross products."""

    def __init__(
        self, evaluator: ColumnEvaluator, command: ModelCommand, numbers_are_factors: bool = False
    ) -> None:
        self.numbers_are_factors = numbers_are_factors
        self.evaluator = evaluator
        self.command = command
        self.variables: dict[tuple[FormulaExpression, bool, str | None], Variable] = {}

    def bind_response(self, expression: FormulaExpression) -> Response:
        if expression == NO_RESPONSE:
            sample = self.evaluator.sample
            return Response.from_numbers(
                "", Numbers.from_constant(0, len(sample.table if sample.rows is None else sample.rows))
            )
        if not any(expression.iterate_names()):
            raise expression.span.create_error(
                f"The response, to the left of ~, must name a column, not {expression.label}."
            )
        if isinstance(expression, NameExpression):
            if (column := self.evaluator.get_column(expression)).kind == "symbols":
                return build_response(expression.label, [(column, self.evaluator.sample.rows)])
            return Response.from_numbers(expression.label, self.evaluator.evaluate_numbers(expression))
        numbers = self.evaluator.evaluate_numbers(expression)
        return Response(expression.label, (Covariate(expression.label, numbers, expression),))

    def bind_terms(self, terms: Sequence[Sequence[FormulaExpression]]) -> tuple[ModelTerm, ...]:
        expressions = dict.fromkeys(expression for term in terms for expression in term)
        variables = {expression: self._bind_variable(expression, expressions) for expression in expressions}
        bound_terms = (
            ModelTerm.from_variables(*dict.fromkeys(variables[expression] for expression in term))
            for term in terms
        )
        return tuple(dict.fromkeys(bound_terms))

    def _bind_variable(
        self, expression: FormulaExpression, all_expressions: dict[FormulaExpression, None]
    ) -> Variable:
        is_factor = self._is_factor(expression, is_only_predictor=len(all_expressions) == 1)
        inner_expression = _unwrap_call(expression)
        reference = expression.reference if isinstance(expression, CallExpression) else None
        key = (inner_expression, is_factor, reference)
        if key not in self.variables:
            # C(g) is labelled g, unless the model also uses g with another coding.
            role_count = (
                sum(_unwrap_call(other) == inner_expression for other in all_expressions) if is_factor else 1
            )
            label = inner_expression.label if role_count == 1 else expression.label
            self.variables[key] = (
                self._bind_factor(expression, inner_expression, label, reference)
                if is_factor
                else self.evaluator.build_covariate(inner_expression, label)
            )
        return self.variables[key]

    def _bind_factor(
        self,
        expression: FormulaExpression,
        inner_expression: FormulaExpression,
        label: str,
        reference: str | None,
    ) -> Factor:
        factor = validate_factor(self.evaluator.build_factor(inner_expression, label))
        try:
            return (
                factor if reference is None else replace(factor, reference=factor.get_level_index(reference))
            )
        except InputError as error:
            raise expression.span.create_error(str(error)) from None

    def _is_factor(self, expression: FormulaExpression, is_only_predictor: bool) -> bool:
        if not isinstance(expression, NameExpression):
            return isinstance(expression, CallExpression) and expression.function == "C"

        column, rows = self.evaluator.get_column(expression), self.evaluator.sample.rows
        name = expression.name if expression.name.isidentifier() else f"`{expression.name}`"
        if column.kind == "text":
            return True
        if column.kind == "symbols":
            raise expression.span.create_error(f"{name} holds symbols, which only the response may do.")
        if column.kind == "mixed":
            # Replicated labels such as `10 mg` and `20 mg` are treatments.
            if self.command == "anova" and not column.has_plain_number() and self._bind_groups(expression):
                return True
            try:
                column.to_numbers(rows)
            except InputError as error:
                raise InputError(f"{error} If these are labels, write C({name}).") from None
        if self.command == "regress" or self.numbers_are_factors:
            return self.numbers_are_factors

        if is_only_predictor and self._bind_groups(expression):
            return True
        raise expression.span.create_error(
            f"{name} holds numbers, which could be labels of groups or measurements. "
            f"Write C({name}) for a factor, or I({name}) for a covariate."
        )

    def _bind_groups(self, expression: NameExpression) -> bool:
        """Bind the column `expression` as a factor if each value occurs at least twice; return whether so."""
        factor = self.evaluator.build_factor(expression, expression.label)
        if factor.level_sizes.min() < 2:
            return False
        self.variables.setdefault((expression, True, None), validate_factor(factor))
        return True


def _unwrap_call(expression: FormulaExpression) -> FormulaExpression:
    """Return the argument of C(...) or of I(name); otherwise `expression` itself."""
    match expression:
        case (
            CallExpression(function="C", argument=argument)
            | CallExpression(function="I", argument=NameExpression() as argument)
        ):
            return argument
    return expression
