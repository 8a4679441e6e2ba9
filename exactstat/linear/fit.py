"""A fitted model: its sums of squares, its measures of fit and its coefficients."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import Any

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number, is_zero, to_value
from exactstat.linear.decomposition.cross_products import CrossProducts
from exactstat.linear.decomposition.design import Design, SparseRow
from exactstat.linear.decomposition.least_squares import NOT_ESTIMABLE, Decomposition
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.model import Model, ModelTerm
from exactstat.relations.catalogue import anova, inference, regression

FLOAT_RELATIVE_ERROR = Rational(1, 10**15)

# Enough for every table of a four-factor design. An unbounded cache takes gigabytes with eight factors.
SUBMODEL_CACHE_SIZE = 32

PERFECT_FIT = "the fit is perfect, which leaves no error to measure against"
CONSTANT_RESPONSE = "the response does not vary"
NO_DF = "a source has no degrees of freedom"
ALIASED = Undefined("a column is aliased")


@dataclass(frozen=True)
class Estimate:
    """A linear function of the coefficients, with its two-sided test against 0 and its interval."""

    term: str
    estimate: Value
    std_error: Value
    t: Value
    p: Value
    lower: Value
    upper: Value
    variance_factor: Value = field(repr=False)
    error: ErrorTerm = field(repr=False)


@dataclass(frozen=True)
class FTest:
    """An F test of a sum of squares against an error mean square."""

    df: int
    ss: Value
    ms: Value
    f: Value
    p: Value
    error: ErrorTerm = field(repr=False)


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    cross_products: CrossProducts
    alpha: Value

    def decompose_terms(self, terms: Iterable[ModelTerm], intercept: bool) -> Decomposition:
        return self._decomposition_cache(Design.from_terms(terms, intercept))

    def decompose_submodel(self, terms: Iterable[ModelTerm]) -> Decomposition:
        """Decompose the model with only `terms`, plus a constant if the full model spans one."""
        return self.decompose_terms(terms, self.is_centred)

    @cached_property
    def decomposition(self) -> Decomposition:
        return self.decompose_terms(self.model.terms, self.model.intercept)

    @property
    def fixed_fit(self) -> Fit:
        """The fit with every effect taken as fixed, whose columns follow the formula."""
        return self

    @property
    def design(self) -> Design:
        return self.decomposition.design

    @property
    def fitted_columns(self) -> list[int]:
        return self.decomposition.fitted_columns

    @cached_property
    def is_centred(self) -> bool:
        """Whether the columns span a constant, explicitly or implicitly. If so, totals are about the mean."""
        return self.model.intercept or self.decompose_terms(self.model.terms, True).rank == self.rank

    @property
    def n(self) -> int:
        return self.cross_products.observation_count

    @cached_property
    def weight_sum(self) -> Value:
        return to_value(self.cross_products.weight_sum)

    @property
    def rank(self) -> int:
        return self.decomposition.rank

    @property
    def df_error(self) -> int:
        return self.n - self.rank

    @property
    def df_total(self) -> int:
        return self.n - self.is_centred

    @cached_property
    def ss_error(self) -> Value:
        return self.decomposition.ss_error.attach_zero_reason(PERFECT_FIT)

    @cached_property
    def ss_total(self) -> Value:
        return self.decompose_submodel([]).ss_error.attach_zero_reason(CONSTANT_RESPONSE)

    @cached_property
    def error(self) -> ErrorTerm:
        """The residual error."""
        return ErrorTerm(self.ss_error, Rational(self.df_error))

    @property
    def ms_error(self) -> Value:
        return self.error.mean_square

    def select_error(self, rows: Sequence[SparseRow]) -> ErrorTerm:
        """Return the error term of the estimable `rows`: the residual, unless some effects are random."""
        return self.error

    def create_error_selector(self, rows: Sequence[SparseRow]) -> Callable[[int, int, int], ErrorTerm]:
        """Return `select_error` for a sum or difference of two `rows`, given their indices and the sign."""
        return lambda *_: self.error

    @property
    def is_perfect_within_rounding(self) -> bool:
        """Whether the nonzero SSE is no larger than the rounding error of double-precision data."""
        response = self.model.response
        has_rounded_data = response.parts[0].numbers.rounded_digits or any(
            covariate.rounded_columns for covariate in self.model.covariates
        )
        if response.is_symbolic or not has_rounded_data or not self.ss_error.compute_sign():
            return False
        term = self.cross_products.response_blocks[0].term
        return self.ss_error < FLOAT_RELATIVE_ERROR**2 * to_value(self.cross_products.sum_product(term, term))

    @cached_property
    def overall_test(self) -> FTest:
        """The joint F test of all terms."""
        return self.test_sum_of_squares(
            anova.compute_explained_ss(self.ss_total, self.ss_error), self.df_total - self.df_error
        )

    @cached_property
    def r_squared(self) -> Value:
        return anova.compute_r_squared(self.overall_test.ss, self.ss_total)

    @cached_property
    def adjusted_r_squared(self) -> Value:
        return anova.compute_adjusted_r_squared(self.ms_error, self.ss_total, Rational(self.df_total))

    @cached_property
    def residual_sd(self) -> Value:
        return anova.compute_standard_deviation(self.ms_error)

    @cached_property
    def r(self) -> Value:
        """The signed correlation for one predictor; otherwise the multiple correlation."""
        if not self.model.is_simple_regression or self.rank < 2:
            return self.r_squared.sqrt()
        sxx = self.compute_centred_ss(self.model.terms[0])
        return regression.compute_correlation(self.decomposition.get_coefficient(1) * sxx, sxx, self.ss_total)

    @property
    def t_multiplier(self) -> Value:
        return self.get_t_multiplier(self.error.df)

    @cached_property
    def get_t_multiplier(self) -> Callable[[Value], Value]:
        """The two-sided critical value of t, as a cached function of the degrees of freedom."""
        return cache(partial(inference.compute_t_multiplier, self.alpha))

    @cached_property
    def coefficients(self) -> list[Estimate]:
        return [self._estimate_coefficient(column, label) for column, label in enumerate(self.design.labels)]

    def estimate_row(self, label: str, row: SparseRow) -> Estimate:
        value = self.decomposition.compute_estimate(row)
        if value is NOT_ESTIMABLE:
            return self.build_estimate(label, value, value)
        variance_factor = self.decomposition.compute_variance_factor(row)
        return self.build_estimate(label, value, variance_factor, self.select_error([row]))

    def build_estimate(
        self, label: str, estimate: Value, variance_factor: Value, error: ErrorTerm | None = None
    ) -> Estimate:
        """Add the test and interval to `estimate`, on `error` or, by default, the residual."""
        error = error or self.error
        std_error = (
            variance_factor
            if isinstance(variance_factor, Undefined)
            else inference.compute_standard_error(error.mean_square, variance_factor)
        )
        t = inference.compute_t_ratio(estimate, std_error)
        p = inference.compute_two_sided_p_value(t, error.df)
        margin = (
            std_error
            if is_zero(error.df)
            else inference.compute_margin_of_error(self.get_t_multiplier(error.df), std_error)
        )
        lower, upper = (
            inference.compute_lower_limit(estimate, margin),
            inference.compute_upper_limit(estimate, margin),
        )
        return Estimate(label, estimate, std_error, t, p, lower, upper, variance_factor, error)

    def is_significant(self, p: Value) -> bool | None:
        return p <= self.alpha if is_number(p) else None

    def test_sum_of_squares(self, ss: Value, df: int) -> FTest:
        return compute_f_test(ss, df, self.error)

    def test_extra_ss(self, reduced: Decomposition, full: Decomposition) -> FTest:
        """Test the extra sum of squares of `full` over `reduced` against this fit's error."""
        return self.test_sum_of_squares(
            anova.compute_extra_ss(reduced.ss_error, full.ss_error), full.rank - reduced.rank
        )

    def compute_mean(self, term: ModelTerm) -> Value:
        return anova.compute_mean(to_value(self.cross_products.sum_product(term)), self.weight_sum)

    def compute_centred_ss(self, first: ModelTerm, second: ModelTerm | None = None) -> Value:
        """Return Sxy of `first` and `second`, or Sxx if `second` is None. Neither may have factors."""
        second = second or first
        sums = (
            self.cross_products.sum_product(first, second),
            self.cross_products.sum_product(first),
            self.cross_products.sum_product(second),
        )
        uncentred_sum, total_x, total_y = map(to_value, sums)
        return anova.compute_centred_sum(uncentred_sum, total_x, total_y, self.weight_sum)

    @cached_property
    def _decomposition_cache(self) -> Callable[[Design], Decomposition]:
        return lru_cache(SUBMODEL_CACHE_SIZE)(partial(Decomposition, self.cross_products))

    def _estimate_coefficient(self, column: int, label: str) -> Estimate:
        if column in self.decomposition.aliases:
            return self.build_estimate(label, ALIASED, ALIASED)
        variance_factor = self.decomposition.compute_coefficient_variance_factor(column)
        return self.build_estimate(label, self.decomposition.get_coefficient(column), variance_factor)


def compute_pair_variance(covariances: ObjectArray, first: int, second: int, sign: int) -> Any:
    """Return the variance of variable `first` plus `sign` times variable `second`."""
    return covariances[first, first] + covariances[second, second] + 2 * sign * covariances[first, second]


def compute_f_test(ss: Value, df: int, error: ErrorTerm) -> FTest:
    # With df = 0, a nonzero ss can only be the rounding error of a near alias.
    ss = ss if df else Rational(0)
    ms = anova.compute_mean_square(ss, Rational(df).attach_zero_reason(NO_DF))
    f = anova.compute_f_ratio(ms, error.mean_square)
    return FTest(df, ss, ms, f, anova.compute_f_p_value(f, Rational(df), error.df), error)
