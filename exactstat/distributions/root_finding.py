"""Enclose the root of an increasing function of a positive variable."""

from collections.abc import Callable

from flint import arb

INITIAL_LOG_STEP = 1 / 16
MAX_BRACKET_DOUBLINGS = 48
MAX_ITERATIONS = 500


def enclose_positive_root(compute_residual: Callable[[arb], arb], estimate: arb, bits: int) -> arb:
    """Enclose the root of the increasing `compute_residual`, searching outward from `estimate` > 0.

    The Illinois method narrows a bracket in log x. Its ends have residuals of certain sign, so the result is
    rigorous; its relative width is 2^-`bits` unless the residuals are too wide. With no bracket it is NaN.
    """

    def evaluate_at(log_x: arb) -> arb:
        return compute_residual(log_x.exp().mid())

    def find_endpoint(origin: arb, step: arb) -> tuple[arb, arb] | None:
        """Double `step` from `origin` until the residual has its sign. Return the point and the residual."""
        for doubling in range(MAX_BRACKET_DOUBLINGS):
            point = (origin + step * 2**doubling).mid()
            if (residual := evaluate_at(point)) * step > 0:
                return point, residual.mid()
        return None

    left, right = (find_endpoint(estimate.log(), arb(sign * INITIAL_LOG_STEP)) for sign in (-1, 1))
    if left is None or right is None:
        return arb("nan")
    (low, low_residual), (high, high_residual) = left, right

    tolerance, previous_sign = arb(2) ** -bits, 0
    for _ in range(MAX_ITERATIONS):
        if high - low < tolerance:
            break
        point = (low - low_residual * (high - low) / (high_residual - low_residual)).mid()
        residual = evaluate_at(point)
        if residual < 0:
            low, low_residual = point, residual.mid()
            high_residual /= 2 if previous_sign < 0 else 1
            previous_sign = -1
        elif residual > 0:
            high, high_residual = point, residual.mid()
            low_residual /= 2 if previous_sign > 0 else 1
            previous_sign = 1
        else:
            low, _ = find_endpoint(point, -tolerance / 4) or (low, None)
            high, _ = find_endpoint(point, tolerance / 4) or (high, None)
            break
    return low.exp().union(high.exp())
