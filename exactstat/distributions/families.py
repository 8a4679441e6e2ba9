"""F and chi-square as scaled base distributions; t and normal as their signed square roots."""

from abc import abstractmethod
from fractions import Fraction

from flint import arb, ctx, fmpq

from exactstat.arithmetic.value import (
    INITIAL_PRECISION_BITS,
    Operand,
    Rational,
    Undefined,
    Value,
    compute_signed_root,
)
from exactstat.distributions.closed_forms import find_rational_beta
from exactstat.distributions.distribution import (
    EXTRA_BITS,
    INFINITE_DF,
    ContinuousDistribution,
    check_df,
    compute_guarded_ball,
    get_exact_fraction,
    select_smaller_tail,
)
lazy from exactstat.distributions.bounds import DistributionEnvelope, build_envelope

# The cost near the centre grows as the cube root of the smaller df, so that has a tighter limit.
MAX_SMALLER_DF_EXPONENT = 12

CONSTANT_F = Undefined("with both degrees of freedom infinite, F is always 1")
INFINITE_CHI_SQUARE = Undefined("chi-square needs finite degrees of freedom")


class _ScaledDistribution(ContinuousDistribution):
    """A constant multiple of a `BaseDistribution` variable whose shapes are half the degrees of freedom."""

    @abstractmethod
    def _compute_scale(self, bits: int) -> arb: ...

    def _get_envelope(self, bits: int) -> DistributionEnvelope:
        return build_envelope(self.parameters, bits)

    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb:
        return self._get_envelope(bits).enclose_tail(x / self._compute_scale(bits), is_upper)

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        return self._get_envelope(bits).enclose_quantile(
            *select_smaller_tail(area, bits)
        ) * self._compute_scale(bits)

    def _compute_density(self, x: float) -> float:
        return self._compute_log_scale_density(arb(x)) / x

    def _compute_log_scale_density(self, x: arb) -> float:
        with ctx.workprec(INITIAL_PRECISION_BITS + EXTRA_BITS):
            return self._get_envelope(INITIAL_PRECISION_BITS).compute_log_scale_density(
                x / self._compute_scale(INITIAL_PRECISION_BITS)
            )


class F(_ScaledDistribution):
    symbol = "F"

    def __init__(self, df1: Operand, df2: Operand) -> None:
        super().__init__(df1, df2)

    def _validate_parameters(self) -> Undefined | None:
        if self.parameters == (INFINITE_DF, INFINITE_DF):
            return CONSTANT_F
        for df in self.parameters:
            if (error := check_df(df)) is not None:
                return error
        if self.parameters[0] == Rational(1):
            return None
        return check_df(min(self.parameters, key=float), max_exponent=MAX_SMALLER_DF_EXPONENT)

    def _compute_scale(self, bits: int) -> arb:
        # With infinite df, a mean square is 1. The other is twice a gamma variable divided by its df.
        df1, df2 = (arb(2) if df is INFINITE_DF else compute_guarded_ball(df, bits) for df in self.parameters)
        return df2 / df1

    def _find_exact_upper_tail(self, x: Value) -> fmpq | None:
        f, df1, df2 = map(get_exact_fraction, (x, *self.parameters))
        if f is None or df1 is None or df2 is None:
            return None
        return find_rational_beta(df2 / (df2 + df1 * f), df2 / 2, df1 / 2)

    def _find_exact_critical_value(self, area: fmpq) -> Value | None:
        """Return the best rational approximation of the critical value if its tail is exactly `area`."""
        max_bits = 128 + 2 * area.height_bits()
        with ctx.workprec(4 * max_bits):
            mantissa, exponent = map(
                int, self._enclose_critical_value(Rational(area), 4 * max_bits).mid().man_exp()
            )
        if abs(exponent + mantissa.bit_length()) > max_bits:
            return None
        approximation = (mantissa * Fraction(2) ** exponent).limit_denominator(2**max_bits)
        candidate = Rational(approximation.numerator, approximation.denominator)
        return candidate if self._find_exact_upper_tail(candidate) == area else None


class ChiSquare(_ScaledDistribution):
    symbol = "chi2"

    def __init__(self, df: Operand) -> None:
        super().__init__(df)

    def _validate_parameters(self) -> Undefined | None:
        (df,) = self.parameters
        return (
            INFINITE_CHI_SQUARE if df is INFINITE_DF else check_df(df, max_exponent=MAX_SMALLER_DF_EXPONENT)
        )

    def _compute_scale(self, bits: int) -> arb:
        return arb(2)

    def _find_exact_upper_tail(self, x: Value) -> None:
        """Return None: no positive rational `x` is known to have a rational tail area."""

    def _find_exact_critical_value(self, area: fmpq) -> None:
        """Return None: no rational `area` is known to have a rational critical value."""


class _SignedRootDistribution(ContinuousDistribution):
    """A distribution symmetric about 0, defined by the distribution of its `square`."""

    is_symmetric = True
    has_negative_support = True

    def __init__(self, square: _ScaledDistribution, *parameters: Operand) -> None:
        self._square = square
        super().__init__(*parameters)

    def _validate_parameters(self) -> Undefined | None:
        return self._square.parameter_error

    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb:
        if x.contains(0):
            central_area = self._square._enclose_tail(x.abs_upper() ** 2, False, bits)
            return (1 + central_area.union(-central_area)) / 2
        tail_area = self._square._enclose_tail(x * x, True, bits) / 2
        return tail_area if (x > 0) == is_upper else 1 - tail_area

    def _find_exact_upper_tail(self, x: Value) -> fmpq | None:
        two_sided_area = self._square._find_exact_upper_tail(x * x) if x.compute_sign() else fmpq(1)
        if two_sided_area is None:
            return None
        return two_sided_area / 2 if x > 0 else 1 - two_sided_area / 2

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        sign = (1 - 2 * area).compute_sign()
        if not sign:
            return self._enclose_near_median(compute_guarded_ball(1 - 2 * area, bits), bits)
        return sign * self._square._enclose_critical_value(2 * (area if sign > 0 else 1 - area), bits).sqrt()

    def _enclose_near_median(self, central_area: arb, bits: int) -> arb:
        """Enclose the critical value when `central_area` is indistinguishable from 0."""
        if central_area.is_zero():
            return central_area
        square = self._square._get_envelope(bits).enclose_quantile(
            central_area.abs_upper(), False
        ) * self._square._compute_scale(bits)
        return arb(0, square.sqrt().abs_upper())

    def _find_exact_critical_value(self, area: fmpq) -> Value | None:
        square = self._square._find_exact_critical_value(2 * min(area, 1 - area))
        if not isinstance(square, Rational):
            return None
        return compute_signed_root(square.fraction if 2 * area < 1 else -square.fraction)

    def _compute_density(self, x: float) -> float:
        distance = max(abs(x), 1e-100)
        return self._square._compute_log_scale_density(arb(distance) ** 2) / distance


class T(_SignedRootDistribution):
    symbol = "t"

    def __init__(self, df: Operand) -> None:
        super().__init__(F(1, df), df)


class Normal(_SignedRootDistribution):
    symbol = "z"

    def __init__(self) -> None:
        super().__init__(ChiSquare(1))
