"""The Box-Cox power of the response, by maximum likelihood, with its likelihood-ratio interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from flint import arb, fmpq

from exactstat.arithmetic.value import Rational, Undefined, Value, to_value
from exactstat.errors import InputError
from exactstat.linear.decomposition.scalars import INTERVAL_PRECISION_BITS, use_interval_precision
from exactstat.linear.fit import Fit
from exactstat.linear.regression.box_cox_profile import MAX_POWER, BoxCoxProfile
from exactstat.linear.regression.dense_rows import validate_dense_fit
from exactstat.relations.catalogue import textbook

SEARCH_POWERS = [fmpq(step, 4) for step in range(-4 * MAX_POWER, 4 * MAX_POWER + 1)]
TABLE_POWERS = [fmpq(step, 2) for step in range(-4, 5)]
CONVENTIONAL_POWERS = [fmpq(step, 2) for step in (-4, -2, -1, 0, 1, 2, 4)]

MAX_ITERATION_COUNT = 100
# The profile is computed at a fixed precision, which leaves this much for a root after cancellation.
MAX_ROOT_BITS = INTERVAL_PRECISION_BITS // 4

LIMIT_OUT_OF_RANGE = Undefined(f"a limit for λ is beyond ±{MAX_POWER}")


@dataclass(frozen=True)
class ProfilePoint:
    """`ss_error` is that of the standardized response (y^power − 1)/(power · geometric mean^(power − 1))."""

    power: Value
    ss_error: Value


@dataclass(frozen=True)
class BoxCox:
    """`suggested` is 1 or the nearest conventional power, if it lies in the interval; otherwise None."""

    estimate: Value
    lower: Value
    upper: Value
    suggested: Value | None
    profile: Sequence[ProfilePoint]
    geometric_mean: Value = field(repr=False)
    min_ss_error: Value = field(repr=False)
    max_ss_error: Value = field(repr=False)
    """The error sum of squares at the limits of the interval."""
    compute_ss_error: Callable[[fmpq], arb] = field(repr=False)


@use_interval_precision
def estimate_box_cox(fit: Fit) -> BoxCox:
    validate_dense_fit(fit, "--box-cox")
    _validate_response(fit)
    profile = BoxCoxProfile(fit)
    compute_ss_error = cache(profile.compute_ss_error)
    index = min(range(len(SEARCH_POWERS)), key=lambda index: compute_ss_error(SEARCH_POWERS[index]).mid())
    low, high = SEARCH_POWERS[max(index - 1, 0)], SEARCH_POWERS[min(index + 1, len(SEARCH_POWERS) - 1)]
    if compute_ss_error(SEARCH_POWERS[index]).contains(0):
        raise InputError(
            f"--box-cox has no likelihood to maximize: at λ = {SEARCH_POWERS[index]}, the fit is perfect."
        )
    if not profile.compute_slope(arb(low)) < 0 < profile.compute_slope(arb(high)):
        raise InputError(
            f"--box-cox found no maximum of the likelihood for λ between −{MAX_POWER} and {MAX_POWER}. "
            "The response varies too little, relative to its size, for a power to matter."
        )

    root = _enclose_root(profile.compute_slope, arb(low), arb(high))
    if (min_ss_error := profile.compute_ss_error(root)).contains(0):
        raise InputError(
            f"--box-cox has no likelihood to maximize: at λ ≈ {float(root):.6g}, the fit is perfect."
        )
    critical_value = textbook.compute_chi_square_critical_value(fit.alpha, Rational(1))
    max_ss_error = min_ss_error * (critical_value.compute_ball(MAX_ROOT_BITS) / fit.n).exp()

    def find_limit(powers: Sequence[fmpq]) -> Value:
        """Return the outermost limit on the side of the estimate where `powers` lie, in outward order."""
        inside_indices = [
            index for index, power in enumerate(powers) if compute_ss_error(power) < max_ss_error
        ]
        outer_index = max(inside_indices, default=-1) + 1
        if outer_index == len(powers):
            return LIMIT_OUT_OF_RANGE
        inner = arb(powers[outer_index - 1]) if outer_index else root.mid()
        return to_value(
            _enclose_root(
                lambda power: profile.compute_ss_error(power) - max_ss_error, inner, arb(powers[outer_index])
            )
        )

    lower = find_limit([power for power in reversed(SEARCH_POWERS) if power < root])
    upper = find_limit([power for power in SEARCH_POWERS if power > root])
    plausible_powers = [power for power in CONVENTIONAL_POWERS if compute_ss_error(power) < max_ss_error]
    suggested = min(plausible_powers, key=lambda power: (power != 1, abs(float(root - power))), default=None)
    return BoxCox(
        *(to_value(root), lower, upper, None if suggested is None else Rational(suggested)),
        [ProfilePoint(Rational(power), to_value(compute_ss_error(power))) for power in TABLE_POWERS],
        *(to_value(profile.geometric_mean), to_value(min_ss_error), to_value(max_ss_error)),
        compute_ss_error,
    )


def _validate_response(fit: Fit) -> None:
    if not fit.is_centred:
        raise InputError("--box-cox needs an intercept, because the transformation shifts the response.")
    response = fit.model.response
    if not (is_positive := response.parts[0].numbers.find_positive_cells()).all():
        raise InputError(
            f"--box-cox needs a positive response, and {response.label} is not positive at "
            f"{fit.model.sample.describe_row(int(is_positive.argmin()))}. Add a constant, as in I(y + 1)."
        )


def _enclose_root(function: Callable[[arb], arb], first: arb, second: arb) -> arb:
    """Return a ball that holds a root of `function`, whose signs at `first` and `second` are opposite.

    The Illinois method finds the root, and a change of sign around it proves the ball.
    """
    first_value, second_value = function(first), function(second)
    for _ in range(MAX_ITERATION_COUNT):
        point = (
            second - second_value.mid() * (second - first) / (second_value.mid() - first_value.mid())
        ).mid()
        value = function(point)
        if value.contains(0) or abs(point - second) < arb(2) ** -MAX_ROOT_BITS:
            break
        if value * second_value < 0:
            first, first_value = second, second_value
        else:
            first_value /= 2
        second, second_value = point, value

    for bits in range(MAX_ROOT_BITS, 0, -16):
        radius = arb(2) ** -bits
        if function((point - radius).mid()) * function((point + radius).mid()) < 0:
            return arb(point, 2 * radius)
    return first.union(second)
