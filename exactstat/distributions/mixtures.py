"""Tail areas of Poisson mixtures of gamma or beta prime distributions, in interval arithmetic.

The component with index s has the first shape a + s and the weight e^-μ μ^s / Γ(s + 1). Its upper tail
increases with s, by a step in closed form. So one component is evaluated directly, and the sum proceeds in
the direction in which the steps are added, never subtracted.
"""

from dataclasses import dataclass
from math import ceil, log, sqrt

from flint import arb

from exactstat.arithmetic.value import Value
from exactstat.distributions.bounds import build_envelope
from exactstat.distributions.distribution import INFINITE_DF, compute_guarded_ball
from exactstat.errors import InputError

TRUNCATION_GUARD_BITS = 16
MAX_TERM_COUNT = 200_000


@dataclass(frozen=True)
class PoissonMixture:
    """The mixture with mean index `mean` whose component 0 has `df1` and `df2` degrees of freedom.

    `df2` is `INFINITE_DF` for gamma components. The indices are `offset`, `offset` + 1, and so on, and
    `offset` is 0 or 1/2.
    """

    df1: Value
    df2: Value
    mean: arb
    offset: Value
    bits: int

    def enclose_tail(self, z: arb, is_upper: bool) -> arb:
        """Enclose the weighted sum of the components' upper or lower tails at `z` > 0."""
        tolerance = arb(2) ** -(self.bits + TRUNCATION_GUARD_BITS)
        # By Chernoff's and Bernstein's bounds, the weights beyond `start` sum to about `tolerance`.
        mean, log_tolerance = float(self.mean), (self.bits + TRUNCATION_GUARD_BITS) * log(2)
        spread = sqrt(2 * mean * log_tolerance) + 2
        start = max(0, int(mean - spread)) if is_upper else ceil(mean + spread + log_tolerance)

        index = compute_guarded_ball(self.offset + start, self.bits)
        first_df = self.df1 + 2 * (self.offset + start)
        shape = compute_guarded_ball(first_df, self.bits) / 2
        weight = (index * self.mean.log() - self.mean - (index + 1).lgamma()).exp()
        tail = build_envelope((first_df, self.df2), self.bits).enclose_tail(z, is_upper)
        step, ratio_offset, ratio_slope = self._compute_step(shape, z)

        # The omitted components before `start` have smaller tails than the one at `start`.
        total = weight * tail + _enclose_up_to(
            tail * self._bound_omitted_weights(index, weight, not is_upper)
        )
        for _ in range(MAX_TERM_COUNT):
            if is_upper:
                tail += step
                step_ratio = (ratio_offset + ratio_slope * shape) / (shape + 1)
                step *= step_ratio
                index, shape = index + 1, shape + 1
                weight *= self.mean / index
            elif index < 1:
                return total
            else:
                weight *= index / self.mean
                index, shape = index - 1, shape - 1
                step *= (shape + 1) / (ratio_offset + ratio_slope * shape)
                tail += step
            term = weight * tail
            total += term
            if not term > total.upper() * tolerance:
                remainder = self._bound_omitted_weights(index, weight, is_upper)
                if is_upper:
                    # A tail is at least the preceding step, and later step ratios are at most this one or 1.
                    term_ratio = self.mean / (index + 1) * (1 + step_ratio.max(arb(1)))
                    remainder = remainder.min(_sum_geometric_tail(term, term_ratio))
                if not remainder > total.upper() * tolerance:
                    return total + _enclose_up_to(remainder)
        raise InputError(
            f"This noncentral tail needs more than {MAX_TERM_COUNT:,} terms of its series, which is the "
            "limit. Give a point nearer the centre of the distribution."
        )

    def _compute_step(self, shape: arb, z: arb) -> tuple[arb, arb, arb]:
        """Return the increase in the upper tail at `z` from `shape` to `shape` + 1, then c and d such that
        the next increase is (c + d `shape`)/(`shape` + 1) times as large.
        """
        log_step = shape * z.log() - (shape + 1).lgamma()
        if self.df2 is INFINITE_DF:
            return (log_step - z).exp(), z, arb(0)
        second_shape, x = compute_guarded_ball(self.df2, self.bits) / 2, 1 / (1 + 1 / z)
        shape_sum = shape + second_shape
        log_step += shape_sum.lgamma() - second_shape.lgamma() - shape_sum * z.log1p()
        return log_step.exp(), x * second_shape, x

    def _bound_omitted_weights(self, index: arb, weight: arb, is_above: bool) -> arb:
        """Bound the sum of the weights above or below `index`, whose own weight is `weight`."""
        if is_above:
            return _sum_geometric_tail(weight, self.mean / (index + 1))
        return arb(0) if index < 1 else _sum_geometric_tail(weight, index / self.mean)


def _sum_geometric_tail(term: arb, ratio: arb) -> arb:
    """Return `term` (`ratio` + `ratio`² + ...). If that diverges, return 1, which bounds any probability."""
    return term * ratio / (1 - ratio) if ratio < 1 else arb(1)


def _enclose_up_to(bound: arb) -> arb:
    return arb(0, bound.abs_upper())
