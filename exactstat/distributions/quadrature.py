"""The base class of positive distributions whose tails are integrals in double precision."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, partial

from flint import arb

from exactstat.arithmetic.value import INITIAL_PRECISION_BITS, Enclosure, Value
from exactstat.distributions.distribution import (
    FINITE_DIFFERENCE_STEP,
    ContinuousDistribution,
    select_smaller_tail,
)

MAX_NEWTON_ITERATIONS = 100


class QuadratureDistribution(ContinuousDistribution):
    @abstractmethod
    def _enclose_tail_at_point(self, x: arb, is_upper: bool, bits: int) -> arb:
        """Enclose the tail area at the positive `x`, which is about as narrow as a double's rounding."""

    @abstractmethod
    def _estimate_critical_value(self, area: Value, is_upper: bool) -> Value:
        """Return a starting point for the upper `area`. `is_upper` is whether that is the smaller tail."""

    def _limit_precision(self, compute_ball: Callable[[int], arb], argument: Value) -> Callable[[int], arb]:
        if not self._is_approximate or any(
            isinstance(value, Enclosure) for value in (argument, *self.parameters)
        ):
            return compute_ball
        # With exact arguments, the integral limits the accuracy, and more bits would only repeat it.
        compute_once = cache(partial(compute_ball, INITIAL_PRECISION_BITS))
        return lambda _: compute_once()

    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb:
        if x <= 0:
            return arb(int(is_upper))
        if not x.is_finite():
            return arb(0).union(arb(1))
        if not x.is_exact() and x.rel_accuracy_bits() < INITIAL_PRECISION_BITS - 8:
            return self._enclose_tail(x.lower(), is_upper, bits).union(
                self._enclose_tail(x.upper(), is_upper, bits)
            )
        return self._enclose_tail_at_point(x, is_upper, bits)

    def _enclose_critical_value(self, area: Value, bits: int) -> arb:
        target, is_upper = select_smaller_tail(area, bits)
        if not target > 0:
            return arb("nan")

        def compute_residual(q: arb) -> arb:
            """Return log(tail at `q` / `target`), signed so that it decreases in `q`."""
            ratio = (self._enclose_tail(q, is_upper, bits) / target).log()
            return ratio if is_upper else -ratio

        # Newton's method in log q.
        q = self._estimate_critical_value(area, is_upper).compute_ball(INITIAL_PRECISION_BITS).mid()
        step = arb(1)
        for _ in range(MAX_NEWTON_ITERATIONS):
            residual = compute_residual(q)
            if abs(step) > FINITE_DIFFERENCE_STEP:
                slope = (
                    residual.mid() - compute_residual(q * arb(FINITE_DIFFERENCE_STEP).exp()).mid()
                ) / FINITE_DIFFERENCE_STEP
            if not residual.is_finite() or not slope > 0:
                return arb("nan")
            if abs(residual.mid()) < residual.rad() / 2:
                break
            step = (residual.mid() / slope).mid()
            q = (q * step.exp()).mid()

        # Two points whose residuals have opposite signs bracket the critical value.
        for doubling in range(8):
            factor = (residual.abs_upper() / slope * 1.25 * 2**doubling).exp()
            low, high = (q / factor).mid(), (q * factor).mid()
            if compute_residual(low) > 0 > compute_residual(high):
                return low.union(high)
        return arb("nan")


def compute_relative_radius(ball: arb) -> float:
    return float(ball.rad() / ball.abs_lower())
