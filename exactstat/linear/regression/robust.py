"""Heteroscedasticity-consistent (sandwich) standard errors, HC0 to HC3."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from exactstat.arithmetic.rounding import MAX_FRACTION_DIGITS, get_exact_form
from exactstat.arithmetic.value import Enclosure, Rational, Undefined, Value, to_value
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.elimination import (
    multiply_matrices,
    solve_system,
    to_flint_matrix,
    to_object_array,
)
from exactstat.linear.decomposition.scalars import INTERVAL_PRECISION_BITS, Scalar, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import PERFECT_FIT, Estimate, Fit
from exactstat.linear.inference.hypotheses import NO_SUM_OF_SQUARES, HypothesisTest
from exactstat.linear.regression.dense_rows import (
    ScalarType,
    build_dense_rows,
    list_column_units,
    solve_normal_equations,
    validate_dense_fit,
)
from exactstat.relations.catalogue import anova, inference

ROBUST_METHODS = ("hc0", "hc1", "hc2", "hc3")
LEVERAGE_EXPONENTS = {"hc2": 1, "hc3": 2}

MAX_ENTRY_COUNT = 2_000_000
# With more entries in X, the fractions are too long to be of use, and results are decimals.
MAX_EXACT_ENTRY_COUNT = 200
CHUNK_ENTRY_COUNT = 50_000

SINGULAR_COVARIANCE = Undefined("the robust covariance matrix of the tested coefficients is singular")


class _Sandwich(NamedTuple):
    coefficients: ObjectArray
    residual_products: ObjectArray
    """X'ΩX, the middle matrix."""
    covariance: ObjectArray


class RobustCovariance:
    """The sandwich estimate of the covariance of the coefficients, and the inference that follows from it."""

    def __init__(self, fit: Fit, method: str) -> None:
        self._fit, self._method = fit, method
        validate_dense_fit(fit, "--robust")
        if fit.n * (fit.rank + 1) > MAX_ENTRY_COUNT:
            raise InputError(
                f"--robust takes up to {MAX_ENTRY_COUNT:,} entries of [X y], and the model has "
                f"{fit.rank:,} coefficients and {fit.n:,} rows."
            )
        if fit.ss_error.compute_sign() == 0:
            raise InputError(f"--robust needs residuals, and {PERFECT_FIT}.")
        has_short_fractions = (
            fit.n * fit.rank <= MAX_EXACT_ENTRY_COUNT
            and not fit.cross_products.is_approximate
            and get_exact_form(fit.ss_error, MAX_FRACTION_DIGITS) is not None
        )
        self._initial_bits = None if has_short_fractions else INTERVAL_PRECISION_BITS
        self._sandwiches: dict[int | None, _Sandwich] = {}
        self._get_sandwich(self._initial_bits)

    @property
    def matrix(self) -> list[list[Value]]:
        return self._read_matrix("covariance")

    @property
    def residual_products(self) -> list[list[Value]]:
        return self._read_matrix("residual_products")

    def build_estimate(self, label: str, estimate: Value, row: SparseRow) -> Estimate:
        """Add the robust test and interval to `estimate`, the value of `row`."""
        weights = self._build_weights([row])
        variance = self._read_value(lambda sandwich: _transform_covariance(sandwich, weights)[0, 0])
        # With a mean square of 1, a variance factor is the variance itself.
        unit_error = ErrorTerm(self._fit.error.df, self._fit.error.df)
        return self._fit.build_estimate(
            label, estimate, variance.attach_zero_reason("a robust standard error is 0"), unit_error
        )

    def compute_wald_f(self, rows: Sequence[SparseRow], targets: Sequence[fmpq]) -> Value:
        """Return (Lb - c)'(LVL')⁻¹(Lb - c)/q for the q independent `rows` L and the `targets` c."""
        weights = self._build_weights(rows)

        @use_interval_precision
        def compute_statistic(sandwich: _Sandwich) -> Scalar:
            deviations = (
                multiply_matrices(weights, sandwich.coefficients) - np.array(targets, object)[:, None]
            )
            solution = solve_system(_transform_covariance(sandwich, weights), deviations)
            return multiply_matrices(deviations.T, solution)[0, 0] / len(rows)

        try:
            compute_statistic(self._get_sandwich(self._initial_bits))
        except ZeroDivisionError, InputError:
            return SINGULAR_COVARIANCE
        return self._read_value(compute_statistic)

    def revise_test(self, test: HypothesisTest) -> HypothesisTest:
        """Return the Wald test of the hypothesis of the ordinary `test`."""
        restrictions, df = test.parsed_hypothesis.restrictions, self._fit.error.df
        targets = [next(other.target for other in restrictions if other.weights == row) for row in test.rows]
        f = self.compute_wald_f(test.rows, targets)
        test = replace(test, ss=NO_SUM_OF_SQUARES, f=f, p=anova.compute_f_p_value(f, Rational(test.df), df))
        if test.estimate is None:
            return test
        result = self.build_estimate(test.hypothesis, test.estimate, test.rows[0])
        t = inference.compute_t_ratio(test.estimate - Rational(targets[0]), result.std_error)
        if test.alternative != "two-sided":
            test = replace(
                test, p=inference.compute_upper_p_value(t if test.alternative == "greater" else -t, df)
            )
        return replace(test, std_error=result.std_error, t=t, lower=result.lower, upper=result.upper)

    def _build_weights(self, rows: Sequence[SparseRow]) -> ObjectArray:
        columns = self._fit.fitted_columns
        return np.array([[row.get(column, fmpq(0)) for column in columns] for row in rows], object)

    def _get_sandwich(self, bits: int | None) -> _Sandwich:
        """Return the sandwich in intervals of `bits` bits or, if `bits` is None, exactly."""
        if bits not in self._sandwiches:
            with ctx.workprec(bits or INTERVAL_PRECISION_BITS):
                self._sandwiches[bits] = _compute_sandwich(self._fit, self._method, arb if bits else fmpq)
        return self._sandwiches[bits]

    def _read_value(self, select: Callable[[_Sandwich], Scalar]) -> Value:
        if self._initial_bits is None or self._fit.cross_products.is_approximate:
            return to_value(select(self._get_sandwich(self._initial_bits)))
        return Enclosure(
            lambda bits: select(self._get_sandwich(max(bits, INTERVAL_PRECISION_BITS))),
            lambda: to_value(select(self._get_sandwich(None))),
        )

    def _read_matrix(self, name: str) -> list[list[Value]]:
        def read_entry(row: int, column: int) -> Value:
            return self._read_value(lambda sandwich: getattr(sandwich, name)[row, column])

        return [
            [read_entry(row, column) for column in range(self._fit.rank)] for row in range(self._fit.rank)
        ]


@dataclass(frozen=True)
class RobustInference:
    """`f` is Wald's statistic for all slopes. It is None unless the model has an intercept and a slope."""

    method: str
    df: int
    f: Value | None
    p: Value | None
    coefficients: Sequence[Estimate] = field(repr=False)
    covariance: RobustCovariance = field(repr=False)


def compute_robust_inference(fit: Fit, method_name: str) -> RobustInference:
    if (method := str(method_name).casefold()) not in ROBUST_METHODS:
        hint = suggest_choices(method, ROBUST_METHODS)
        raise InputError(f"--robust has no method {method_name!r}. {hint}")
    covariance, coefficients = RobustCovariance(fit, method), list(fit.coefficients)
    rows = {column: {column: fmpq(1)} for column in fit.fitted_columns}
    for column, row in rows.items():
        coefficients[column] = covariance.build_estimate(
            coefficients[column].term, coefficients[column].estimate, row
        )

    slope_rows = list(rows.values())[1:] if fit.model.intercept else []
    f = covariance.compute_wald_f(slope_rows, [fmpq(0)] * len(slope_rows)) if slope_rows else None
    p = None if f is None else anova.compute_f_p_value(f, Rational(len(slope_rows)), fit.error.df)
    return RobustInference(method, len(slope_rows), f, p, coefficients, covariance)


def _compute_sandwich(fit: Fit, method: str, scalar_type: ScalarType) -> _Sandwich:
    inverse, coefficients = solve_normal_equations(fit, scalar_type)
    units = list_column_units(fit)[:, None]
    inverse_matrix = to_flint_matrix(inverse * units * units.T)
    coefficient_matrix = to_flint_matrix(coefficients * units)

    def sum_residual_products(rows: np.ndarray) -> ObjectArray:
        design, response, weights = build_dense_rows(fit, rows, scalar_type)
        design_matrix = to_flint_matrix(design)
        scores = weights * (response - to_object_array(design_matrix * coefficient_matrix))
        variances = scores * scores
        if method in LEVERAGE_EXPONENTS:
            forms = (to_object_array(design_matrix * inverse_matrix) * design).sum(axis=1, keepdims=True)
            complements = 1 - weights * forms
            for row, complement in zip(rows.tolist(), complements.flat, strict=True):
                if not complement > 0:
                    raise InputError(
                        f"--robust {method} divides by 1 − h, and {fit.model.sample.describe_row(row)} has "
                        "leverage 1. Use hc0 or hc1, or remove the row."
                    )
            variances /= complements ** LEVERAGE_EXPONENTS[method]
        return to_object_array(to_flint_matrix((design * variances).T) * design_matrix)

    chunks = np.array_split(np.arange(fit.n), 1 + fit.n * fit.rank // CHUNK_ENTRY_COUNT)
    products = sum(map(sum_residual_products, chunks)) * units * units.T
    if method == "hc1":
        products *= fmpq(fit.n, fit.df_error)
    return _Sandwich(coefficients, products, multiply_matrices(inverse, multiply_matrices(products, inverse)))


@use_interval_precision
def _transform_covariance(sandwich: _Sandwich, weights: ObjectArray) -> ObjectArray:
    """Return LVL' for `weights` L, from only the columns that L uses."""
    columns = np.flatnonzero((weights != 0).any(axis=0))
    weights = weights[:, columns]
    return multiply_matrices(
        weights, multiply_matrices(sandwich.covariance[np.ix_(columns, columns)], weights.T)
    )
