"""The solution of a large system as intervals, when its fractions are certainly too long to display.

For 1,000 columns, the exact solution takes ten times as long, in one call that cannot be interrupted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, ctx, fmpq

from exactstat.arithmetic.value import Deferred, Rational, Value
from exactstat.linear.decomposition.elimination import BlockElimination
from exactstat.linear.decomposition.interval_inverse import IntervalInverse

# Slightly above the length of the longest fraction that JSON output includes by default.
MAX_SHORT_SSE_BITS = 750

# Enough to tell an SSE from every short fraction. The coefficients get half as many bits.
SSE_BITS = 2 * MAX_SHORT_SSE_BITS + 200


@dataclass(frozen=True)
class DeferredSolution:
    ss_error: Value
    dense_coefficients: Sequence[Value]


def defer_solution(elimination: BlockElimination, inverse: IntervalInverse) -> DeferredSolution | None:
    """Return None if the SSE may be a short fraction, or if floats cannot invert the Schur complement.

    `elimination` must be rational, with a numeric response.
    """
    response_products = elimination.schur_complement[-1]
    if (enclosures := inverse.enclose_solution(response_products[:-1], SSE_BITS)) is None:
        return None
    coefficients, explained_ss = enclosures
    with ctx.workprec(2 * SSE_BITS):
        ss_error = response_products[-1] - explained_ss
    if _contains_short_fraction(ss_error):
        return None

    def defer_coefficient(index: int) -> Deferred:
        return _defer_rational(coefficients[index], lambda: elimination.dense_coefficients[index, 0])

    return DeferredSolution(
        _defer_rational(ss_error, lambda: elimination.residual_products[0, 0]),
        list(map(defer_coefficient, range(len(coefficients)))),
    )


def _contains_short_fraction(ball: arb) -> bool:
    parts = ball.mid().fmpq(), ball.rad().fmpq()
    midpoint, radius = (Fraction(int(part.p), int(part.q)) for part in parts)
    return abs(midpoint.limit_denominator(2**MAX_SHORT_SSE_BITS) - midpoint) <= radius


def _defer_rational(ball: arb, compute_fraction: Callable[[], fmpq]) -> Deferred:
    return Deferred(
        lambda bits: ball if bits <= ball.rel_accuracy_bits() else arb(compute_fraction()),
        lambda: Rational(compute_fraction()),
    )
