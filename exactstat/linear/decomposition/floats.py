"""Conversions between arrays of exact numbers and arrays of doubles."""

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from exactstat.linear.decomposition.sums import ObjectArray

type FloatArray = NDArray[np.float64]


def convert_rational(number: fmpq) -> float:
    """Return `number` as a double, which is infinite if it is out of range."""
    return float(arb(number))


def convert_rationals(numbers: ObjectArray) -> FloatArray:
    return np.fromiter(map(convert_rational, numbers.flat), np.float64, numbers.size).reshape(numbers.shape)


def round_to_integers(values: FloatArray, shift: int) -> ObjectArray:
    """Return `values` times 2^`shift`, which must be below 2^63, as Python integers."""
    return np.rint(np.ldexp(values, shift)).astype(np.int64).astype(object)


def approximate_square_root(square: fmpq) -> fmpq:
    """Return a power of two near the square root of `square`, or near 1 if `square` is 0."""
    return fmpq(2) ** ((square.p.bit_length() - square.q.bit_length()) // 2)
