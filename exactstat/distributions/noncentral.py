"""The noncentral F, chi-square and t distributions."""

from flint import arb, ctx, fmpq

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Operand, Rational, Undefined, Value, to_value
from exactstat.distributions.distribution import (
    EXTRA_BITS,
    HALF,
    INFINITE_DF,
    ContinuousDistribution,
    compute_guarded_ball,
    select_smaller_tail,
)
from exactstat.distributions.families import ChiSquare, F, T
from exactstat.distributions.root_finding import enclose_positive_root
from exactstat.errors import InputError
lazy from exactstat.distributions.mixtures import PoissonMixture

# The number of terms grows as the root of λ for F and chi-square, and as |δ| for t, whose λ is δ².
MAX_NONCENTRALITY = 10**6
# The tail of t on the far side of 0 is a difference of two sums. This allows for |δ| up to about 50.
MAX_CANCELLATION_BITS = 2**12
ROOT_GUARD_BITS = 24

NEGATIVE_NONCENTRALITY = Undefined("the ncp of F or chi-square cannot be negative")
INFINITE_NUMERATOR_DF = Undefined("a noncentral F needs finite numerator degrees of freedom")


class NoncentralDistribution[Central: ContinuousDistribution](ContinuousDistribution):
    """The distribution that generalises `central`. Its last parameter is the nonzero noncentrality."""

    def __init__(self, central: Central, ncp: Value) -> None:
        self.central, self.ncp = central, ncp
        super().__init__(*central.parameters, ncp)

    @property
    def symbol(self) -> str:  # type: ignore[override]
        return self.central.symbol

    def _check_limit(self, limit: int) -> None:
        if abs(self.ncp) > limit:
            raise InputError(
                f"The noncentrality {round_value(self.ncp, 6)} is past the limit for {self.symbol}, "
                f"which is {limit:,} in size."
            )

    def _enclose_quantile(self, area: Value, sign: int, estimate: arb, bits: int) -> arb:
        """Enclose the critical value for `area`, given its `sign` and an `estimate` of its magnitude."""
        target, is_upper = select_smaller_tail(area, bits + ROOT_GUARD_BITS)

        def compute_residual(magnitude: arb) -> arb:
            tail = self._enclose_tail(sign * magnitude, is_upper, bits + ROOT_GUARD_BITS)
            return (-sign if is_upper else sign) * (tail / target).log()

        with ctx.workprec(bits + ROOT_GUARD_BITS + EXTRA_BITS):
            magnitude = enclose_positive_root(compute_residual, estimate, bits)
        if not magnitude.is_finite():
            raise InputError(
                f"The critical value of {self!r} is too far out to locate. Give an area nearer 1/2."
            )
        return sign * magnitude

    def _find_exact_upper_tail(self, x: Value) -> None:
        """Return None: no tail area is known to be rational."""

    def _find_exact_critical_value(self, area: fmpq) -> None:
        """Return None: no rational `area` is known to have a rational critical value."""

    def __repr__(self) -> str:
        return f"{repr(self.central).removesuffix(')')}, ncp={self.ncp!r})"


class _NoncentralScaled(NoncentralDistribution[F | ChiSquare]):
    """F or chi-square, in which the numerator's normal means have the sum of squares λ."""

    def _validate_parameters(self) -> Undefined | None:
        if self.central.parameter_error is not None:
            return self.central.parameter_error
        if self.parameters[0] is INFINITE_DF:
            return INFINITE_NUMERATOR_DF
        self._check_limit(MAX_NONCENTRALITY)
        return NEGATIVE_NONCENTRALITY if self.ncp < 0 else None

    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb:
        if x <= 0:
            return arb(int(is_upper))
        mean = compute_guarded_ball(self.ncp, bits) / 2
        if not (x > 0 and mean > 0):
            return arb(0).union(arb(1))
        df1, df2, *_ = *self.central.parameters, INFINITE_DF
        mixture = PoissonMixture(df1, df2, mean, Rational(0), bits)
        return mixture.enclose_tail(x / self.central._compute_scale(bits), is_upper)

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        df = self.parameters[0]
        numerator_mean = (df + self.ncp) / (df if isinstance(self.central, F) else 1)
        return self._enclose_quantile(area, 1, numerator_mean.compute_ball(bits), bits)


class _NoncentralT(NoncentralDistribution[T]):
    """(Z + δ)/√(χ²/df). Its tails combine two mixtures of the distribution of its square."""

    has_negative_support = True

    def _validate_parameters(self) -> Undefined | None:
        self._check_limit(round(MAX_NONCENTRALITY**0.5))
        return self.central.parameter_error

    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb:
        ncp = compute_guarded_ball(self.ncp, bits)
        if x.is_zero():
            return _compute_normal_cdf(ncp if is_upper else -ncp)
        if not x.is_finite() or ncp.contains(0):
            return arb(0).union(arb(1))

        # By reflection, T(δ) > x exactly when T(−δ) < −x.
        sign = 1 if x > 0 else -1
        is_outer = is_upper == (sign > 0)
        if not x.contains(0) and (sign * ncp > 0 or not is_outer):
            return self._sum_mixtures(abs(x), sign * self.ncp, is_outer, bits)
        if not x.is_exact():
            # Cancellation would magnify the radius of x, and the tail is monotone.
            low, high = (self._enclose_tail(endpoint, is_upper, bits) for endpoint in (x.lower(), x.upper()))
            return low.union(high)

        extra_bits = 64 + int(float(ncp * ncp))
        while extra_bits <= MAX_CANCELLATION_BITS:
            with ctx.workprec(bits + extra_bits + EXTRA_BITS):
                tail = self._sum_mixtures(abs(x), sign * self.ncp, True, bits + extra_bits)
            if tail.rel_accuracy_bits() > bits:
                return tail
            extra_bits *= 2
        # The tail is at most the area beyond 0, and at most the central one.
        return _compute_normal_cdf(-abs(ncp)).min(self.central._enclose_tail(x, is_upper, bits)).union(arb(0))

    def _sum_mixtures(self, x: arb, ncp: Value, is_upper: bool, bits: int) -> arb:
        """Enclose a tail at `x` > 0 for the noncentrality `ncp`."""
        ncp_ball, square = compute_guarded_ball(ncp, bits), F(1, self.parameters[0])
        even, odd = (
            PoissonMixture(Rational(1), self.parameters[0], ncp_ball**2 / 2, offset, bits).enclose_tail(
                x * x / square._compute_scale(bits), is_upper
            )
            for offset in (Rational(0), HALF)
        )
        half_sum = (even + odd if ncp_ball > 0 else even - odd) / 2
        return half_sum if is_upper else half_sum + _compute_normal_cdf(-ncp_ball)

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        sign = (self.sf(0) - area).compute_sign()
        return self._enclose_quantile(area, sign or 1, abs(self.ncp).compute_ball(bits) + 1, bits)


def create_noncentral(central: ContinuousDistribution, ncp: Operand) -> ContinuousDistribution:
    """Return the distribution `central` with the noncentrality `ncp`: λ for F and chi-square, δ for t."""
    if not isinstance(central, F | ChiSquare | T):
        raise InputError(f"Only F, t and chi2 take ncp, not {central.symbol}.")
    ncp = to_value(ncp)
    if ncp.compute_sign() == 0:
        return central
    return _NoncentralT(central, ncp) if isinstance(central, T) else _NoncentralScaled(central, ncp)


def _compute_normal_cdf(z: arb) -> arb:
    return (-z / arb(2).sqrt()).erfc() / 2
