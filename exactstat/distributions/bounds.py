"""Extend point evaluations of a distribution to enclosures over intervals of the argument and the df."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from flint import arb, fmpq
from mpmath.libmp import from_man_exp

from exactstat.arithmetic.value import Rational, Value
from exactstat.distributions.distribution import EXTRA_BITS, INFINITE_DF, compute_guarded_ball
from exactstat.distributions.gamma_beta import BaseDistribution, BetaPrime, Gamma, InverseGamma, Real, mp

ZERO, UNIT_BALL = arb(0), arb(0, 1)


@dataclass(frozen=True)
class DistributionEnvelope:
    """The base distributions between two `extremes`, which coincide when the df are exact."""

    extremes: tuple[BaseDistribution, ...]
    bits: int

    def enclose_tail(self, z: arb, is_upper: bool) -> arb:
        if not self.extremes or not z.is_finite():
            return arb(0).union(arb(1))
        return _compute_hull(
            [self._enclose_base_tail(distribution, z, is_upper) for distribution in self.extremes]
        )

    def enclose_quantile(self, area: arb, is_upper: bool) -> arb:
        if not self.extremes or not 0 < area < 1:
            return arb("nan")
        is_precise = area.rel_accuracy_bits() > self.bits + EXTRA_BITS // 2
        areas = [area] if is_precise else [area.lower(), area.upper()]
        points = [
            distribution.compute_quantile(_get_midpoint(endpoint), is_upper, self.bits + 1)
            for distribution in self.extremes
            for endpoint in areas
        ]
        return _compute_hull([self._to_ball(point) for point in points])

    def compute_log_scale_density(self, z: arb) -> float:
        return float(self.extremes[0].compute_tails(_get_midpoint(z), self.bits).density)

    def _enclose_base_tail(self, distribution: BaseDistribution, z: arb, is_upper: bool) -> arb:
        if z <= ZERO:
            return arb(int(is_upper))
        midpoint = _get_midpoint(z)
        relative_radius = z.rad() / z.mid()
        if z.is_exact() or (
            z > ZERO and float(relative_radius) * (1 + distribution.bound_log_slope(midpoint)) < 0.25
        ):
            # On an interval this narrow, the density is less than twice its value at the midpoint.
            areas = distribution.compute_tails(midpoint, self.bits)
            propagated_error = 2 * relative_radius * self._to_ball(areas.density)
            return self._to_ball(areas.upper if is_upper else areas.lower) + UNIT_BALL * propagated_error
        return _compute_hull(
            [self._enclose_base_tail(distribution, endpoint, is_upper) for endpoint in (z.lower(), z.upper())]
        )

    def _to_ball(self, number: Real) -> arb:
        """Convert the positive `number` to a ball with a relative radius of 2^-`bits`."""
        return arb(number.man_exp) * self._error_factor

    @cached_property
    def _error_factor(self) -> arb:
        return arb(1, (1, -self.bits))


@lru_cache(maxsize=256)
def build_envelope(dfs: tuple[Value, ...], bits: int) -> DistributionEnvelope:
    """Return beta prime extremes for two finite `dfs`, else gamma. z increases in one df and decreases in
    the other.
    """
    shape_bounds = [_compute_shape_bounds(df, bits) for df in dfs if df is not INFINITE_DF]
    if None in shape_bounds:
        return DistributionEnvelope((), bits)
    first, *second = (endpoints for endpoints in shape_bounds if endpoints is not None)
    if second:
        return DistributionEnvelope(
            tuple(BetaPrime(a, b) for a, b in set(zip(first, second[0][::-1], strict=True))), bits
        )
    return DistributionEnvelope(
        tuple(map(InverseGamma if dfs[0] is INFINITE_DF else Gamma, set(first))), bits
    )


def _compute_shape_bounds(df: Value, bits: int) -> tuple[fmpq, fmpq] | None:
    """Return short rational bounds on `df`/2, or None if it is not certainly positive at `bits`."""
    if isinstance(df, Rational) and df.fraction.height_bits() <= bits + EXTRA_BITS:
        return df.fraction / 2, df.fraction / 2
    shape = compute_guarded_ball(df, bits) / 2
    return (shape.lower().fmpq(), shape.upper().fmpq()) if shape > 0 else None


def _get_midpoint(ball: arb) -> Real:
    """Return the midpoint of `ball` without rounding."""
    return mp.make_mpf(from_man_exp(*map(int, ball.mid().man_exp())))


def _compute_hull(balls: list[arb]) -> arb:
    hull, *others = balls
    for other in others:
        hull = hull.union(other)
    return hull
