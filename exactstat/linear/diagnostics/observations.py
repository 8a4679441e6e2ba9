"""Per-observation diagnostics: exact for one row at a time, or as floats for all rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from exactstat.arithmetic.value import Deferred, Rational, Undefined, Value, is_number, to_value
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.floats import FloatArray
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.diagnostics.lazy_sequence import LazySequence
from exactstat.linear.diagnostics.row_estimates import compute_row_estimates
from exactstat.linear.fit import Fit
from exactstat.relations.catalogue import diagnostics

LEVERAGE_OF_ONE = Undefined("a row has leverage 1, so the fit passes through it whatever its value")
NO_DELETED_DF = Undefined("leaving a row out leaves no degrees of freedom for error")
PERFECT_DELETED_FIT = "the other rows fit perfectly once one is left out"

OBSERVATION_STATISTICS = (
    "fitted",
    "residual",
    "leverage",
    "standardized",
    "studentized",
    "cooks_distance",
    "dffits",
)

# A row is recomputed exactly if a subtraction leaves less than this proportion of its operand.
CANCELLATION_THRESHOLD = 0.1

# Each exact row takes about 0.2 ms, and more for each column outside the largest factor.
MAX_SERIALIZED_ROW_COUNT = 100_000
MAX_SERIALIZED_ENTRY_COUNT = 1_000_000


@dataclass(frozen=True)
class Observation:
    """`observation` is the 1-based index in the data. `row` is the line of the file, or the row of the
    worksheet or frame.
    """

    observation: int
    row: int
    observed: Value
    fitted: Value
    residual: Value
    leverage: Value
    standardized: Value
    studentized: Value
    cooks_distance: Value
    dffits: Value
    deleted_residual: Value = field(repr=False)
    weighted_residual: Value = field(repr=False)
    """The residual times the root of its weight. `deleted_residual` is weighted likewise."""


class Observations(LazySequence[Observation]):
    def __init__(self, fit: Fit) -> None:
        fit.model.require_raw_data("A per-observation result")
        self.fit = fit
        super().__init__(fit.n)

    def check_serializable_size(self) -> None:
        """Raise `InputError` if the exact values of all rows would take minutes."""
        column_count = max(1, self.fit.decomposition.rational_elimination.dense_count)
        max_row_count = min(MAX_SERIALIZED_ROW_COUNT, MAX_SERIALIZED_ENTRY_COUNT // column_count)
        if len(self) > max_row_count:
            raise InputError(
                f"Diagnostics in JSON are exact for every row, and the limit for this model is "
                f"{max_row_count:,} rows, not {len(self):,}. "
                "Use another format, or diagnostics().decimals() in Python."
            )

    def build_design_row(self, index: int) -> SparseRow:
        model = self.fit.model
        levels = {factor: int(factor.codes[index]) for factor in model.factors}
        return self.fit.design.build_row(
            levels, {covariate: get_scalar(covariate.numbers, index) for covariate in model.covariates}
        )

    def get_observed_value(self, index: int) -> Value:
        return self.fit.decomposition.combine_linear_parts(
            [get_scalar(part.numbers, index) for part in self.fit.model.response.parts]
        )

    def get_weight(self, index: int) -> Value:
        weights = self.fit.model.weights
        return Rational(1) if weights is None else to_value(get_scalar(weights.numbers, index))

    def scale_residuals(self, residuals: FloatArray) -> FloatArray:
        """Return `residuals` in units of the estimated standard deviation of each row's error."""
        scaled: FloatArray = residuals * np.sqrt(self._float_weights) / float(self.fit.residual_sd)
        return scaled

    @cached_property
    def _float_weights(self) -> FloatArray | float:
        weights = self.fit.model.weights
        return 1.0 if weights is None else weights.numbers.to_floats()

    @cached_property
    def decimals(self) -> dict[str, FloatArray]:
        """Each statistic as floats, accurate to at least 10 significant digits. NaN means undefined."""
        fit = self.fit
        fit.model.response.require_numbers("A column of decimals")
        estimates = compute_row_estimates(fit.decomposition)
        fitted, residual, leverage = (
            estimates.fitted,
            estimates.residual,
            estimates.leverage * self._float_weights,
        )

        if fit.ss_error.compute_sign() == 0:
            residual = np.zeros(fit.n)
            scaled_statistics = [np.full(fit.n, np.nan) for _ in range(4)]
            needs_exact = estimates.needs_exact
        else:
            with np.errstate(all="ignore"):
                scaled_statistics, is_accurate = self._compute_scaled_statistics(
                    self.scale_residuals(residual), leverage
                )
            needs_exact = estimates.needs_exact | ~is_accurate

        columns = dict(
            zip(OBSERVATION_STATISTICS, [fitted, residual, leverage, *scaled_statistics], strict=True)
        )
        for index in np.flatnonzero(needs_exact).tolist():
            exact = self._compute_item(index)
            for name, column in columns.items():
                column[index] = float(value) if is_number(value := getattr(exact, name)) else np.nan
        return columns

    @cached_property
    def _is_alone_in_cell(self) -> np.ndarray:
        """A mask of the rows that are the only one in a cell of some term without covariates."""
        is_alone = np.zeros(self.fit.n, bool)
        for term in self.fit.model.terms:
            if not term.covariates:
                codes = self.fit.cross_products.get_cells(term.factors).codes
                is_alone |= np.bincount(codes)[codes] == 1
        return is_alone

    def _compute_scaled_statistics(self, residual: Any, leverage: Any) -> tuple[list[FloatArray], np.ndarray]:
        """Return the standardized and studentized residuals, Cook's distances and DFFITS, and a mask of
        accurate rows.

        `residual` is in units of the residual standard deviation.
        """
        constants: Any = np.array([1, self.fit.df_error, self.fit.rank], np.float64)
        one, df, rank = constants
        standardized = diagnostics.compute_standardized_residual(residual, one, leverage)
        deleted_mean_square = diagnostics.compute_deleted_mean_square(df, df, residual, leverage)
        studentized = diagnostics.compute_standardized_residual(residual, deleted_mean_square, leverage)
        cooks_distance = diagnostics.compute_cooks_distance(standardized, leverage, rank)
        is_accurate = (
            (1 - leverage > CANCELLATION_THRESHOLD)
            & (deleted_mean_square > CANCELLATION_THRESHOLD)
            & (df > 1)
            & np.isfinite(cooks_distance)
        )
        dffits = diagnostics.compute_dffits(studentized, leverage)
        return [standardized, studentized, cooks_distance, dffits], is_accurate

    def _compute_item(self, index: int) -> Observation:
        fit, row = self.fit, self.build_design_row(index)
        observed, fitted = self.get_observed_value(index), fit.decomposition.compute_fitted_value(row)
        residual, leverage = (
            diagnostics.compute_residual(observed, fitted),
            fit.decomposition.compute_variance_factor(row),
        )
        if fit.model.weights is not None:
            leverage *= self.get_weight(index)
        # No interval can show that a leverage is 1, and its exact value would take a solve for each row.
        if isinstance(leverage, Deferred) and self._is_alone_in_cell[index]:
            leverage = Rational(1)
        sample = fit.model.sample
        numbers = sample.get_observation_number(index), sample.get_row_numbers(np.array([index]))[0]
        common_fields = (*numbers, observed, fitted, residual, leverage)
        if fit.model.weights is not None:
            residual = diagnostics.compute_weighted_residual(residual, self.get_weight(index))
        if leverage >= 1:
            undefined = LEVERAGE_OF_ONE
            return Observation(
                *common_fields, undefined, undefined, undefined, undefined, undefined, residual
            )

        standardized = diagnostics.compute_standardized_residual(residual, fit.ms_error, leverage)
        studentized: Value = NO_DELETED_DF
        if fit.df_error > 1:
            deleted_mean_square = diagnostics.compute_deleted_mean_square(
                fit.ss_error, Rational(fit.df_error), residual, leverage
            )
            studentized = diagnostics.compute_standardized_residual(
                residual, deleted_mean_square.attach_zero_reason(PERFECT_DELETED_FIT), leverage
            )
        cooks_distance = diagnostics.compute_cooks_distance(standardized, leverage, Rational(fit.rank))
        return Observation(
            *common_fields,
            standardized,
            studentized,
            cooks_distance,
            diagnostics.compute_dffits(studentized, leverage),
            diagnostics.compute_deleted_residual(residual, leverage),
            residual,
        )
