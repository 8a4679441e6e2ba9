"""The studentized range, for Tukey's comparisons. Accurate to about 13 digits for more than two groups."""

from functools import lru_cache
from math import floor, log, log2

from flint import arb, fmpq
lazy import numpy as np

from exactstat.arithmetic.value import INITIAL_PRECISION_BITS, Operand, Rational, Undefined, Value, to_value
from exactstat.distributions.distribution import (
    HALF,
    INFINITE_DF,
    MAX_DF_EXPONENT,
    check_df,
    compute_guarded_ball,
    get_exact_fraction,
)
from exactstat.distributions.families import F
from exactstat.distributions.quadrature import QuadratureDistribution, compute_relative_radius
from exactstat.errors import InputError
lazy from exactstat.distributions.range_integrals import (
    RELATIVE_ERROR,
    compute_log_scaled_lower_tail,
    compute_scaled_upper_tail,
)

MAX_GROUP_COUNT = 10_000
MIN_DF_EXPONENT = -1

INVALID_GROUP_COUNT = Undefined("a range needs a whole number of groups, two or more")

# Doubles could overflow for a larger range, whose tail on infinite df is too small to print anyway.
MAX_RANGE = 1e100

# Games-Howell needs a critical value for the fractional df of each pair. From this many groups, it is cheaper
# to interpolate the starting points, for which the degree gives about 15 digits between two powers of two.
MIN_INTERPOLATED_GROUP_COUNT = 10
INTERPOLATION_DEGREE = 14


class StudentizedRange(QuadratureDistribution):
    """The range of k normal variables divided by an independent estimate of their standard deviation."""

    symbol = "q"

    def __init__(self, group_count: Operand, df: Operand) -> None:
        super().__init__(group_count, df)

    def _validate_parameters(self) -> Undefined | None:
        group_count, self._df = get_exact_fraction(self.parameters[0]), self.parameters[1]
        if group_count is None or group_count.q != 1 or group_count < 2:
            return INVALID_GROUP_COUNT
        if group_count > MAX_GROUP_COUNT:
            raise InputError(
                f"The studentized range is limited to {MAX_GROUP_COUNT:,} groups, not {group_count}."
            )
        self._group_count = int(group_count)
        return check_df(self._df, min_exponent=MIN_DF_EXPONENT)

    @property
    def _two_group_distribution(self) -> F:
        """The distribution of q²/2 for two groups."""
        return F(1, self._df)

    @property
    def _is_approximate(self) -> bool:
        return self._group_count > 2 or super()._is_approximate

    def _enclose_tail_at_point(self, x: arb, is_upper: bool, bits: int) -> arb:
        # In double precision, the maximum df is indistinguishable from infinity.
        df = arb(10**MAX_DF_EXPONENT) if self._df is INFINITE_DF else compute_guarded_ball(self._df, bits)
        if not df > 0:
            return arb(0).union(arb(1))
        if self._group_count == 2:
            return self._two_group_distribution._enclose_tail(x * x / 2, is_upper, bits)
        upper_area = self._enclose_upper_tail(x, df)
        if is_upper:
            return upper_area
        return 1 - upper_area if 2 * upper_area < 1 else self._enclose_lower_tail(x, df)

    def _enclose_upper_tail(self, q: arb, df: arb) -> arb:
        """Enclose P(Q > `q`). A closed-form factor carries the decay, so doubles suffice for the rest."""
        if self._df is INFINITE_DF:
            reduced_q, decay = q.min(arb(MAX_RANGE)), q * q / 4
        else:
            log_factor = (q * q / (2 * df)).log1p()
            reduced_q, decay = q * (-log_factor / 2).exp(), df * log_factor / 2
        slope = 2 + 4 * log(self._group_count)
        error = RELATIVE_ERROR + slope * (compute_relative_radius(reduced_q) + compute_relative_radius(df))
        return (
            compute_scaled_upper_tail(float(reduced_q), self._group_count, float(df))
            * (arb(0, error) - decay).exp()
        )

    def _enclose_lower_tail(self, q: arb, df: arb) -> arb:
        logarithm, error = compute_log_scaled_lower_tail(float(q), self._group_count, float(df))
        error += self._group_count * (compute_relative_radius(q) + 4 * compute_relative_radius(df))
        return arb(logarithm, error).exp() * q.min(arb(1)) ** (self._group_count - 1)

    def _find_exact_upper_tail(self, x: Value) -> fmpq | None:
        return (
            self._two_group_distribution._find_exact_upper_tail(x * x / 2) if self._group_count == 2 else None
        )

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        if self._group_count == 2:
            return (2 * self._two_group_distribution._enclose_critical_value(area, bits)).sqrt()
        return super()._enclose_critical_value(area, bits)

    def _estimate_critical_value(self, area: Value, is_upper: bool) -> Value:
        if self._group_count >= MIN_INTERPOLATED_GROUP_COUNT and isinstance(self._df, Rational):
            df = self._df.fraction
            if df > 1 and df.q != 1 and isinstance(area, Rational):
                log_df = log2(float(self._df))
                interpolant = _interpolate_log_critical_value(self._group_count, area, floor(log_df))
                return to_value(arb(float(interpolant(log_df))).exp())
        # Bonferroni's bound for an upper tail, and the median for a lower.
        pair_count = self._group_count * (self._group_count - 1) // 2
        return (
            (2 * self._two_group_distribution.isf(area / pair_count)).sqrt() if is_upper else self.isf(HALF)
        )

    def _find_exact_critical_value(self, area: fmpq) -> Value | None:
        half_square = (
            self._two_group_distribution._find_exact_critical_value(area) if self._group_count == 2 else None
        )
        return (2 * half_square).sqrt() if isinstance(half_square, Rational) else None


@lru_cache(maxsize=64)
def _interpolate_log_critical_value(group_count: int, area: Value, exponent: int) -> np.polynomial.Chebyshev:
    """Interpolate log q as a function of log₂ df, from `exponent` to `exponent` + 1."""

    def compute_log_critical_value(log_df: float) -> float:
        # A df that is no `Rational` is not itself interpolated.
        distribution = StudentizedRange(group_count, to_value(arb(2.0**log_df)))
        return float(distribution.isf(area).compute_ball(INITIAL_PRECISION_BITS).log())

    return np.polynomial.Chebyshev.interpolate(
        np.vectorize(compute_log_critical_value, otypes=[float]),
        INTERPOLATION_DEGREE,
        [exponent, exponent + 1],
    )
