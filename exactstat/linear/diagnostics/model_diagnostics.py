"""Model-level diagnostics: PRESS, Durbin-Watson, variance inflation and correlations."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb, fmpq

from exactstat.arithmetic.rounding import MAX_FRACTION_DIGITS, get_exact_form
from exactstat.arithmetic.value import (
    INITIAL_PRECISION_BITS,
    Deferred,
    Enclosure,
    Rational,
    Undefined,
    Value,
    sum_values,
    to_value,
)
from exactstat.linear.decomposition.design import DesignBlock
from exactstat.linear.diagnostics.correlations import Correlations
from exactstat.linear.diagnostics.observations import (
    CANCELLATION_THRESHOLD,
    LEVERAGE_OF_ONE,
    Observation,
    Observations,
)
from exactstat.linear.fit import Fit
from exactstat.linear.model import CONSTANT_TERM
from exactstat.relations.catalogue import anova, diagnostics
lazy from exactstat.linear.diagnostics.cutoffs import CutoffCheck, check_cutoffs

# A sum over more rows than this has a fraction too long to be of use, and is given as a decimal.
MAX_EXACT_ROW_COUNT = 1000
FLOAT_RELATIVE_ERROR = 1e-10

COLLINEAR = Undefined("a column is an exact combination of the others")


class Diagnostics:
    def __init__(self, fit: Fit, max_exact_row_count: int | None = None) -> None:
        self.fit = fit
        self._max_exact_row_count = max_exact_row_count or MAX_EXACT_ROW_COUNT
        self.observations = Observations(fit)

    @cached_property
    def press(self) -> Value:
        def iterate_squares() -> Iterable[Value]:
            return (row.deleted_residual**2 for row in self.observations)

        if not self._uses_floats:
            return sum_values(iterate_squares())
        residual, leverage = self._scaled_residuals, self.observations.decimals["leverage"]
        if any(self.observations[int(index)].leverage >= 1 for index in np.flatnonzero(leverage > 0.99)):
            return LEVERAGE_OF_ONE

        # 1 - h has lost digits only where h is near 1, and those rows are few.
        capped_leverage: Any = np.minimum(leverage, 1 - CANCELLATION_THRESHOLD)
        deleted_residuals = diagnostics.compute_deleted_residual(residual, capped_leverage)
        for index in np.flatnonzero(leverage > capped_leverage).tolist():
            deleted_residuals[index] = float(self.observations[index].deleted_residual / self.fit.residual_sd)
        approximation = float(np.sum(deleted_residuals**2))
        return self._enclose_sum(arb(approximation, approximation * FLOAT_RELATIVE_ERROR), iterate_squares)

    @cached_property
    def durbin_watson(self) -> Value:
        def iterate_squares() -> Iterable[Value]:
            return (
                (current.weighted_residual - previous.weighted_residual) ** 2
                for previous, current in pairwise(self.observations)
            )

        if self._uses_floats:
            approximation = float(np.sum(np.diff(self._scaled_residuals) ** 2))
            difference_ss = self._enclose_sum(
                arb(approximation, self.fit.n * FLOAT_RELATIVE_ERROR), iterate_squares
            )
        else:
            difference_ss = sum_values(iterate_squares())
        return diagnostics.compute_durbin_watson(difference_ss, self.fit.ss_error)

    @cached_property
    def vif(self) -> dict[str, Value]:
        """The variance inflation factor of each column except the constant, by label."""
        full = self.fit.decompose_submodel(self.fit.model.terms)
        sums_of_squares = [*self._compute_column_ss(block) for block in full.design.blocks]
        inflation_factors: dict[str, Value] = {}
        for column, (label, term) in enumerate(
            zip(full.design.labels, full.design.column_terms, strict=True)
        ):
            row = {column: fmpq(1)}
            if term != CONSTANT_TERM:
                is_estimable = full.is_estimable(row)
                inflation_factors[label] = (
                    diagnostics.compute_variance_inflation(
                        full.compute_coefficient_variance_factor(column), sums_of_squares[column]
                    )
                    if is_estimable
                    else COLLINEAR
                )
        return inflation_factors

    @cached_property
    def correlations(self) -> Correlations:
        return Correlations(self.fit)

    @cached_property
    def cutoffs(self) -> list[CutoffCheck]:
        return check_cutoffs(self.observations)

    def select_influential_observations(self, count: int) -> list[Observation]:
        """Return the `count` observations with the largest Cook's distances, in data order.

        An undefined distance (leverage 1) ranks highest.
        """
        cooks_distances = np.nan_to_num(self.observations.decimals["cooks_distance"], nan=np.inf)
        return [
            self.observations[index]
            for index in sorted(np.argsort(-cooks_distances, kind="stable")[:count].tolist())
        ]

    @property
    def _uses_floats(self) -> bool:
        ss_error = self.fit.ss_error
        is_rational = isinstance(ss_error, Rational | Deferred)
        is_long = is_rational and get_exact_form(ss_error, MAX_FRACTION_DIGITS) is None
        return (is_long or self.fit.n > self._max_exact_row_count) and bool(ss_error.compute_sign())

    @property
    def _scaled_residuals(self) -> Any:
        """The residuals, in units of the standard deviation of their errors."""
        return self.observations.scale_residuals(self.observations.decimals["residual"])

    def _enclose_sum(self, approximation: arb, iterate_terms: Callable[[], Iterable[Value]]) -> Value:
        """Return the lazy sum of `iterate_terms()`. Its first enclosure is `approximation` times the MSE."""

        def compute_ball(bits: int) -> arb:
            if bits < 2 * INITIAL_PRECISION_BITS and approximation.is_finite():
                return approximation * self.fit.ms_error.compute_ball(bits)
            return sum((term.compute_ball(bits) for term in iterate_terms()), arb(0))

        value_type = Enclosure if self.fit.n > self._max_exact_row_count else Deferred
        return value_type(compute_ball, lambda: sum_values(iterate_terms()))

    def _compute_column_ss(self, block: DesignBlock) -> list[Value]:
        """Return the sum of squares of each column of `block`, centred if the model spans a constant."""
        cross_products, term = self.fit.cross_products, block.term
        squares = (
            cross_products.compute_diagonal(block)
            if term.factors
            else cross_products.get_submatrix([block], [block])[0]
        )
        uncentred_sums = map(to_value, cross_products.add_rounding_error(squares, term, term))
        if not self.fit.is_centred:
            return list(uncentred_sums)
        totals = map(
            to_value,
            cross_products.add_rounding_error(
                cross_products.get_submatrix([DesignBlock(CONSTANT_TERM)], [block])[0], CONSTANT_TERM, term
            ),
        )
        return [
            anova.compute_centred_sum(ss, column_total, column_total, self.fit.weight_sum)
            for ss, column_total in zip(uncentred_sums, totals, strict=True)
        ]
