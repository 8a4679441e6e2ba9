"""Evaluate a formula's arithmetic expressions on the columns of a table."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational
from exactstat.data.column import Column
from exactstat.data.functions import FUNCTIONS, raise_to_power
from exactstat.data.numbers import MAX_POWER, DomainError, Numbers
from exactstat.data.threads import map_columns
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.formula.syntax import (
    BinaryExpression,
    CallExpression,
    FormulaExpression,
    NameExpression,
    NumberExpression,
    TextExpression,
)
from exactstat.linear.model import Covariate, Factor, ModelSample

LEVEL_DIGITS = 50

ARITHMETIC_OPERATORS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
COMPARISON_OPERATORS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
LOGICAL_OPERATORS = {"&": np.logical_and, "|": np.logical_or}


@dataclass(frozen=True)
class ColumnEvaluator:
    sample: ModelSample
    rejects_unknown_levels: bool = True
    """Whether comparing a column with text that is not one of its levels raises `InputError`."""
    _column_cache: dict[str, Numbers] = field(default_factory=dict)

    def get_column(self, name: NameExpression) -> Column:
        return self.sample.table.get_column(name.name)

    def load_numbers(self, names: Iterable[NameExpression]) -> None:
        """Convert the numeric columns among `names` in parallel. An error is left for their first use."""

        def load_column(name: NameExpression) -> None:
            with suppress(InputError):
                self._evaluate_node(name)

        numeric_names = [name for name in names if self.get_column(name).kind == "numbers"]
        map_columns(load_column, numeric_names, len(self.sample.table))

    def evaluate_numbers(self, expression: FormulaExpression) -> Numbers:
        try:
            return self._evaluate_node(expression)
        except DomainError as error:
            row_description = self.sample.describe_row(error.row)
            raise expression.span.create_error(
                f"{expression.label} is undefined at {row_description}: {error.reason}."
            ) from None

    def build_covariate(self, expression: FormulaExpression, label: str) -> Covariate:
        numbers = self.evaluate_numbers(expression)
        numeric_names = (name.name for name in expression.iterate_names() if name.name in self._column_cache)
        rounded_columns = {
            name: digits for name in numeric_names if (digits := self._column_cache[name].rounded_digits)
        }
        return Covariate(label, numbers, expression, rounded_columns)

    def build_factor(self, expression: FormulaExpression, label: str) -> Factor:
        if isinstance(expression, NameExpression):
            encoding = self.get_column(expression).to_factor(self.sample.rows)
            return Factor(label, encoding.codes, encoding.levels, expression=expression)

        numbers = self.evaluate_numbers(expression)
        if numbers.error:
            raise expression.span.create_error(
                f"{expression.label} has irrational values, which cannot be factor levels. "
                "Use the untransformed column in C()."
            )
        values, codes = numbers.find_distinct()
        return Factor(
            label, codes, [_format_level(values[row]) for row in range(len(values))], expression=expression
        )

    def _evaluate_node(self, expression: FormulaExpression) -> Numbers:
        match expression:
            case NameExpression(name=name):
                if name not in self._column_cache:
                    self._column_cache[name] = self.get_column(expression).to_numbers(self.sample.rows)
                return self._column_cache[name]
            case NumberExpression(value=value):
                rows = self.sample.rows
                return Numbers.from_constant(value, len(self.sample.table if rows is None else rows))
            case CallExpression(function="I", argument=argument):
                return self.evaluate_numbers(argument)
            case CallExpression(function=function, argument=argument) if function in FUNCTIONS:
                return FUNCTIONS[function](self.evaluate_numbers(argument))
            case CallExpression(function="C"):
                raise expression.span.create_error(
                    f"The factor {expression.label} cannot be used as a number. Remove the C()."
                )
            case CallExpression(function=function):
                choices = suggest_choices({"ln": "log"}.get(function, function), ["I", "C", *FUNCTIONS])
                raise expression.span.create_error(
                    f"There is no function {function!r} in formulas. {choices}"
                )
            case BinaryExpression():
                return self._evaluate_operation(expression)
        raise expression.span.create_error("Text can only be compared with a column, as in I(g == 'a').")

    def _evaluate_operation(self, operation: BinaryExpression) -> Numbers:
        symbol, left, right = operation.operator, operation.left, operation.right
        if symbol in ARITHMETIC_OPERATORS:
            return ARITHMETIC_OPERATORS[symbol](self.evaluate_numbers(left), self.evaluate_numbers(right))
        if symbol == "^":
            exponent = self._evaluate_exponent(right)
            return (
                self.evaluate_numbers(left) ** int(exponent)
                if exponent.q == 1
                else raise_to_power(self.evaluate_numbers(left), exponent)
            )

        if symbol in LOGICAL_OPERATORS:
            mask = LOGICAL_OPERATORS[symbol](
                self._compute_signs(left, self.evaluate_numbers(left)),
                self._compute_signs(right, self.evaluate_numbers(right)),
            )
        elif isinstance(left, TextExpression) or isinstance(right, TextExpression):
            mask = self._compare_with_level(operation)
        else:
            mask = COMPARISON_OPERATORS[symbol](
                self._compute_signs(operation, self.evaluate_numbers(left) - self.evaluate_numbers(right)), 0
            )
        return Numbers.from_integers(mask.astype(np.int64))

    def _evaluate_exponent(self, expression: FormulaExpression) -> fmpq:
        if any(expression.iterate_names()) or (constant := self.evaluate_numbers(expression)).error:
            raise expression.span.create_error(
                f"An exponent must be a rational constant, not {expression.label}. "
                "For a^x, write exp(x * log(a))."
            )
        exponent = constant[0]
        if abs(exponent) > MAX_POWER:
            raise expression.span.create_error(
                f"The exponent {expression.label} exceeds the limit of ±{MAX_POWER}."
            )
        return exponent

    def _compute_signs(self, expression: FormulaExpression, numbers: Numbers) -> np.ndarray:
        if numbers.error and not abs(numbers).find_positive_cells().all():
            raise expression.span.create_error(
                f"In at least one row, {expression.label} cannot be decided within rounding error. "
                "Compare the untransformed values."
            )
        return numbers.compute_signs()

    def _compare_with_level(self, comparison: BinaryExpression) -> np.ndarray:
        name, text = (
            comparison.operands if isinstance(comparison.right, TextExpression) else comparison.operands[::-1]
        )
        if (
            comparison.operator not in ("==", "!=")
            or not isinstance(name, NameExpression)
            or not isinstance(text, TextExpression)
        ):
            raise comparison.span.create_error("Text can only be compared with a column, by == or !=.")
        factor = self.build_factor(name, name.name)
        try:
            level = factor.get_level_index(text.text)
        except InputError as error:
            if self.rejects_unknown_levels:
                raise text.span.create_error(str(error)) from None
            level = -1
        matches: np.ndarray = COMPARISON_OPERATORS[comparison.operator](factor.codes, level)
        return matches


def _format_level(value: fmpq) -> str:
    decimal = round_value(Rational(value), LEVEL_DIGITS)
    return str(decimal if decimal.is_exact else value)
