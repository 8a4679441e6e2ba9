"""Decimals to exact columns: from their digits and exponents, or from the floats that they print."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from exactstat.arithmetic.parsing import NumberLiteral, scale_by_power_of_ten
from exactstat.data import limbs as limb_ops
from exactstat.data.limbs import LIMB_BITS, LIMB_MASK
from exactstat.data.numbers import Numbers

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.int64]
type Exponents = NDArray[np.signedinteger[Any]]

# Non-integer data with this many significant digits may be the rounded result of a calculation.
MIN_ROUNDED_DIGITS = 8
MAX_ROUNDED_DIGITS = 19  # numpy.savetxt writes a double with 19
# Any decimal with this many digits survives a round trip through a double.
DOUBLE_DIGITS = 15
FLOAT32_DIGITS = 7
# Below `DOUBLE_DIGITS`, the range of a rounded column must be this many times its last digit.
MIN_ROUNDED_RANGE = 10**5

SAMPLE_SIZE = 32
FRACTION_BITS = 56
TIE_TOLERANCE = 2.0**-40


def mark_rounded(column: Numbers) -> Numbers:
    """Set `rounded_digits` to the greatest number of significant digits in a sample of the cells.

    Integers, fractions, short decimals and columns that vary only in their last digits, such as timestamps,
    are exact as typed and are returned unchanged.
    """
    decimal_places = column.unit.q.bit_length()
    scale = column.unit * 10**decimal_places
    if column.unit.q == 1 or scale.q != 1 or not len(column):
        return column
    multiplier = fmpz(str(scale.p).rstrip("0"))
    if len(column.limbs) == 1 and multiplier * 2**LIMB_BITS < 10 ** (MIN_ROUNDED_DIGITS - 1):
        return column

    sample = _sample_cells(column)
    digit_count = max(len(str(multiplier * value).strip("-0")) for value in sample)
    if not MIN_ROUNDED_DIGITS <= digit_count <= MAX_ROUNDED_DIGITS:
        return column
    relative_range = fmpq(max(sample) - min(sample), max(map(abs, sample)))
    if digit_count < DOUBLE_DIGITS and relative_range * 10**digit_count < MIN_ROUNDED_RANGE:
        return column
    return replace(column, rounded_digits=digit_count)


def _sample_cells(column: Numbers) -> list[int]:
    """Return evenly spaced cells as multiples of the unit, some of which use its last decimal place."""
    sample = limb_ops.to_list(column.limbs[:, :: len(column) // SAMPLE_SIZE + 1])
    is_full_precision = any(len(str(fmpz(value)).strip("-0")) >= DOUBLE_DIGITS for value in sample)
    if not is_full_precision and not any(value % 10 for value in sample):
        # Every positive power of 2**20 is 6 modulo 10.
        last_digits = (column.limbs[0] + 6 * column.limbs[1:].sum(axis=0, dtype=np.int64)) % 10
        sample += limb_ops.to_list(column.limbs[:, np.flatnonzero(last_digits)[:SAMPLE_SIZE]])
    return sample


def from_decimals(digits: Integers, exponents: Exponents) -> Numbers:
    """Build the column `digits * 10**exponents`, for `digits` below 10**18. Both arrays are overwritten."""
    magnitude = max(int(digits.max(initial=0)), -int(digits.min(initial=0)))
    if not magnitude:
        return Numbers.from_constant(0, len(digits))
    _normalize_least_exponent(digits, exponents)
    least, greatest = int(exponents.min()), int(exponents.max())

    # A power of ten is held in words of two limbs, whose products with a limb fit in an int64.
    powers = limb_ops.from_list([10**shift for shift in range(greatest - least + 1)])
    words = [limb_ops.to_array(powers[pair]) for pair in limb_ops.iter_chunks(len(powers), 2)]

    def add_into(sums: Integers, chunk: slice) -> None:
        cells, shifts = digits[chunk], np.subtract(exponents[chunk], least, dtype=np.intp)
        cell_limbs = cells & LIMB_MASK, cells >> LIMB_BITS & LIMB_MASK, cells >> 2 * LIMB_BITS
        for index, word in enumerate(words):
            scales = word.take(shifts)
            for limb_sums, limb in zip(sums[2 * index :], cell_limbs, strict=False):
                limb_sums += limb * scales

    limb_count = max(2 * len(words) + 1, limb_ops.count_limbs(0, magnitude * 10 ** (greatest - least)))
    return Numbers(
        limb_ops.accumulate_limbs(limb_count, len(digits), add_into), scale_by_power_of_ten(1, least)
    )


def _normalize_least_exponent(digits: Integers, exponents: Exponents) -> None:
    """Move trailing zeros from `digits` to `exponents`, as far as that raises the least exponent."""
    is_zero = digits == 0
    while True:
        if is_zero.any():
            exponents[is_zero] = exponents[~is_zero].max()
        rows = np.flatnonzero(exponents == exponents.min())
        rows = rows[~is_zero[rows]] if is_zero.any() else rows
        if (digits[rows[:SAMPLE_SIZE]] % 10).any():
            return
        for count in (16, 8, 4, 2, 1):
            multiples = rows[digits[rows] // 10**count * 10**count == digits[rows]]
            digits[multiples] //= 10**count
            exponents[multiples] += count


def from_floats(values: Floats) -> Numbers:
    """Convert finite floats of at most 64 bits, each to the shortest decimal that prints it at its width."""
    column = _from_short_floats(values)
    if column is None:
        digits, exponents = np.empty(len(values), np.int64), np.empty(len(values), np.int16)
        for chunk in limb_ops.iter_chunks(len(values)):
            digits[chunk], exponents[chunk] = _compute_shortest_decimals(values[chunk])
        column = from_decimals(digits, exponents)
    column = mark_rounded(column)
    if column.rounded_digits and values.dtype == np.float32:
        return replace(column, rounded_digits=FLOAT32_DIGITS)
    return column


@cache
def _get_short_decimal_bounds(dtype: np.dtype[Any]) -> tuple[Floats, float]:
    """Return the powers of ten that `dtype` holds exactly, and a bound on the digits of a short decimal."""
    info = np.finfo(dtype)
    powers = [10**decimal_places for decimal_places in range(23) if 5**decimal_places < 2 ** (info.nmant + 1)]
    return np.array(powers, dtype), 10.0 ** min(int(info.precision), DOUBLE_DIGITS - 1)


def _from_short_floats(values: Floats) -> Numbers | None:
    """Convert `values` if all have a few decimal places, as most data do; otherwise return None.

    No two decimals of up to 15 digits round to the same double. So if the correctly rounded quotient
    `digits / 10**decimal_places` equals a cell, it is the cell's shortest decimal.
    """
    powers, bound = _get_short_decimal_bounds(values.dtype)
    sample = values[:: len(values) // SAMPLE_SIZE + 1]
    decimal_places = -1
    with np.errstate(over="ignore"):
        while True:
            scales = powers[decimal_places + 1 :, np.newaxis]
            fits = (np.rint(sample * scales) / scales == sample).all(axis=1)
            if not fits.any():
                return None
            decimal_places += 1 + int(fits.argmax())
            limbs = np.empty((1, len(values)), np.int32)
            for chunk in limb_ops.iter_chunks(len(values)):
                cells = values[chunk]
                digits = cells * powers[decimal_places]
                np.rint(digits, out=digits)
                size = max(float(digits.max()), -float(digits.min()))
                if size >= bound:
                    return None
                if size > LIMB_MASK and limbs.dtype == np.int32:
                    limbs = limbs.astype(np.int64)
                limbs[0, chunk] = digits
                digits /= powers[decimal_places]
                if (mismatches := digits != cells).any():
                    sample = cells[mismatches][:SAMPLE_SIZE]
                    break
            else:
                unit = scale_by_power_of_ten(1, -decimal_places)
                return (
                    Numbers(limbs, unit) if limbs.dtype == np.int32 else Numbers.from_integers(limbs[0], unit)
                )


@cache
def _compute_spacing(binary_exponent: int) -> tuple[int, int, float, float]:
    """Write `2**binary_exponent` as `gap * 10**decimal_exponent`, with `gap` in [0.1, 1).

    Return `decimal_exponent`, the leading bits of `gap` as an integer, the rest of `gap`, and `gap`.
    """
    decimal_exponent = (
        len(str(1 << binary_exponent)) if binary_exponent >= 0 else 1 - len(str(1 << -binary_exponent))
    )
    gap = fmpq(2) ** binary_exponent / fmpq(10) ** decimal_exponent
    leading, rest = divmod(int(gap.p) << FRACTION_BITS, int(gap.q))
    return decimal_exponent, leading, rest / (int(gap.q) << FRACTION_BITS), int(gap.p) / int(gap.q)


@cache
def _tabulate_spacings(low: int, high: int) -> list[NDArray[Any]]:
    return [np.array(column) for column in zip(*map(_compute_spacing, range(low, high + 1)), strict=True)]


def _compute_shortest_decimals(values: Floats) -> tuple[Integers, Integers]:
    """Return the digits and exponents that `repr` would give, possibly with trailing zeros.

    Scale by the power of ten at which adjacent floats are 0.1 to 1 apart (as in Giulietti's Schubfach). The
    interval that rounds to a float then contains at most one integer, which is the result; if it contains
    none, the result is the nearest tenth. Near-ties are delegated to numpy's formatter.

    Arrays are updated in place, which is a third faster.
    """
    info = np.finfo(values.dtype)
    fractions, binary_exponent = np.frexp(values)
    mantissas = np.multiply(fractions, 2.0 ** (info.nmant + 1), dtype=np.float64)
    low, high = int(binary_exponent.min()) // 32 * 32, int(binary_exponent.max()) // 32 * 32 + 31
    index = np.subtract(binary_exponent, low, dtype=np.intp)
    tables = _tabulate_spacings(low - info.nmant - 1, high - info.nmant - 1)
    exponents, wrapped, excess, gap = (table.take(index, mode="clip") for table in tables)

    # The cell is mantissa × gap. Floats estimate it, and wrapping integers give the excess.
    digits = (mantissas * gap).astype(np.int64)
    wrapped *= mantissas.astype(np.int64)
    wrapped -= digits << FRACTION_BITS
    excess *= mantissas
    excess += wrapped * 2.0**-FRACTION_BITS

    nearest_integer = np.rint(excess)
    excess -= nearest_integer
    gap *= 0.5
    margin = np.subtract(np.abs(excess), gap, out=gap)
    excess *= margin > 0
    excess *= 10
    tenths = np.rint(excess)
    excess -= tenths
    nearest_integer *= 10
    tenths += nearest_integer
    digits *= 10
    digits += tenths.astype(np.int64)
    exponents -= 1

    is_uncertain = np.abs(margin, out=margin) < TIE_TOLERANCE
    is_uncertain |= np.abs(excess, out=excess) > 0.5 - TIE_TOLERANCE
    # Below a power of two the floats are twice as dense, and subnormal floats are spaced more widely.
    is_uncertain |= np.abs(fractions, out=fractions) == 0.5
    is_uncertain |= binary_exponent <= info.minexp
    if is_uncertain.any():
        cells, codes = np.unique(values[is_uncertain], return_inverse=True)
        printed = np.array([NumberLiteral.parse_text(np.format_float_scientific(cell)) for cell in cells])
        digits[is_uncertain], exponents[is_uncertain] = printed[codes].T
    return digits, exponents
