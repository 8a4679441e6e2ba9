"""Matrix entries: FLINT rationals or, for irrational data, Arb intervals."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flint import arb, ctx

from exactstat.data.numbers import Numbers

type Scalar = Any

# Far finer than the rounding of an irrational column, so that arithmetic adds nothing to its error.
INTERVAL_PRECISION_BITS = 512


def use_interval_precision[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorate `function` to run at `INTERVAL_PRECISION_BITS` or more. Rationals are not affected."""

    @wraps(function)
    def call_with_precision(*arguments: P.args, **keywords: P.kwargs) -> T:
        previous_precision = ctx.prec
        ctx.prec = max(previous_precision, INTERVAL_PRECISION_BITS)
        try:
            return function(*arguments, **keywords)
        finally:
            ctx.prec = previous_precision

    return call_with_precision


@use_interval_precision
def get_scalar(numbers: Numbers, row: int) -> Scalar:
    return numbers[row] + arb(0, 1) * numbers.error if numbers.error else numbers[row]


def is_exact_zero(scalar: Scalar) -> bool:
    """Return whether `scalar` is exactly zero. An interval around zero is neither == 0 nor != 0."""
    return bool(scalar == 0)
