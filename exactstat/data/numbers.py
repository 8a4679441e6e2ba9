"""An exact column of numbers: wide integers that share one unit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from exactstat.data import limbs as limb_ops
from exactstat.data.limbs import LIMB_BITS, Indices, Limbs
from exactstat.errors import InputError

__all__ = ["LIMB_BITS", "DomainError", "Numbers"]

ZERO, ONE = fmpq(0), fmpq(1)

MAX_POWER = 1000

# What cannot be held exactly is held to about 50 significant digits.
ROUNDED_BITS = 170

# A quotient is exact while its common denominator fits both of these: for one cell, and for the whole column.
EXACT_QUOTIENT_BITS = 8192
EXACT_QUOTIENT_COLUMN_BITS = 1 << 24


class DomainError(InputError):
    """An operation is undefined at index `row` of a column. The caller maps the index to a source line."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(f"At position {row + 1}, {reason}.")
        self.row = row
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Numbers:
    """Cell i is `unit * sum(limbs[j, i] << 20*j)`, to within `error`.

    `rounded_digits` is the number of significant digits to which input data may have been rounded (see
    `decimals.mark_rounded`). It is 0 for data that are exact as typed, and for every computed column.
    """

    limbs: Limbs
    unit: fmpq = ONE
    error: fmpq = ZERO
    rounded_digits: int = 0

    @staticmethod
    def from_rationals(values: Sequence[fmpq | int]) -> Numbers:
        rationals = [fmpq(value) for value in values]
        unit = _compute_common_unit(rationals, len(rationals))
        return Numbers(limb_ops.from_list([int((value / unit).p) for value in rationals]), unit)

    @staticmethod
    def from_constant(value: fmpq | int, length: int) -> Numbers:
        sign = (value > 0) - (value < 0)
        return Numbers(np.full((1, length), sign, np.int32), abs(fmpq(value)) or ONE)

    @staticmethod
    def from_integers(values: NDArray[Any], unit: fmpq | int = 1) -> Numbers:
        """Build the column `values * unit` from an integer or boolean array and a positive `unit`."""
        return Numbers(limb_ops.from_array(values), fmpq(unit))

    @staticmethod
    def concatenate_columns(columns: Iterable[Numbers]) -> Numbers:
        columns = [column for column in columns if len(column)]
        if not columns:
            return Numbers.from_rationals([])
        unit = _compute_common_unit([column.unit for column in columns], sum(map(len, columns)))
        parts = [
            column.limbs
            if column.unit == unit
            else limb_ops.combine_linearly(column._get_weighted_limbs(unit))
            for column in columns
        ]
        error = max(column.error for column in columns)
        return Numbers(
            limb_ops.concatenate_limbs(parts), unit, error, max(column.rounded_digits for column in columns)
        )

    def __len__(self) -> int:
        return int(self.limbs.shape[1])

    def __getitem__(self, row: int) -> fmpq:
        return self.unit * sum(limb << LIMB_BITS * j for j, limb in enumerate(self.limbs[:, row].tolist()))

    def to_integers(self) -> list[int]:
        """Return the cells as multiples of `unit`."""
        return limb_ops.to_list(self.limbs)

    def take_rows(self, rows: Indices | Sequence[int]) -> Numbers:
        limb_ops.check_width(len(self.limbs) * LIMB_BITS, len(rows))
        return replace(
            self, limbs=limb_ops.trim_sign_limbs(limb_ops.normalize_limbs(self.limbs.take(rows, axis=1)))
        )

    def to_floats(self) -> NDArray[np.float64]:
        """Return the cells to within a few ulps; infinite outside the range of a double."""
        numerator, denominator = int(self.unit.p), int(self.unit.q)
        if len(self.limbs) * LIMB_BITS + self.unit.height_bits() > 1000:
            return np.array(
                [_divide_to_float(value * numerator, denominator) for value in self.to_integers()], np.float64
            )
        values = np.zeros(len(self))
        for limb in self.limbs[::-1]:
            values *= 1 << LIMB_BITS
            values += limb
        return values * float(numerator) / float(denominator)

    def compute_signs(self) -> NDArray[np.int8]:
        return limb_ops.compute_signs(self.limbs)

    def find_positive_cells(self) -> NDArray[np.bool_]:
        """Return a mask of the cells that exceed 0 by more than `error`."""
        return (self - Numbers.from_constant(self.error, len(self))).compute_signs() > 0

    def compute_sort_order(self) -> Indices:
        """Return the row indices of a stable ascending sort."""
        return limb_ops.compute_sort_order(self.limbs)

    def find_distinct(self) -> tuple[Numbers, Indices]:
        """Return the distinct values in ascending order, and each cell's index among them."""
        limbs, codes = limb_ops.find_distinct(self.limbs)
        return replace(self, limbs=limbs), codes

    def compute_max_magnitude(self) -> fmpq:
        """Return the greatest absolute value of a cell."""
        return self.unit * limb_ops.compute_max_magnitude(self.limbs)

    def __neg__(self) -> Numbers:
        return Numbers(limb_ops.combine_linearly((-1, self.limbs)), self.unit, self.error)

    def __abs__(self) -> Numbers:
        signs = self.compute_signs().astype(np.int32)[np.newaxis]
        return Numbers(limb_ops.multiply_limbs(self.limbs, signs), self.unit, self.error)

    def __add__(self, other: Numbers) -> Numbers:
        unit = _compute_common_unit([self.unit, other.unit], len(self))
        limbs = limb_ops.combine_linearly(self._get_weighted_limbs(unit), other._get_weighted_limbs(unit))
        return Numbers(limbs, unit, self.error + other.error)

    def __sub__(self, other: Numbers) -> Numbers:
        return self + Numbers(-other.limbs, other.unit, other.error)

    def __mul__(self, other: Numbers) -> Numbers:
        unit = self.unit * other.unit
        limb_ops.check_width(unit.height_bits(), 1)
        error = self.error * other.error
        if self.error:
            error += self.error * other.compute_max_magnitude()
        if other.error:
            error += other.error * self.compute_max_magnitude()
        return Numbers(limb_ops.multiply_limbs(self.limbs, other.limbs), unit, error)._drop_noise_limbs()

    def __truediv__(self, other: Numbers) -> Numbers:
        return self * other._compute_reciprocal()

    def __pow__(self, exponent: int) -> Numbers:
        check_power(exponent)
        if exponent == 0:
            return Numbers.from_constant(1, len(self))
        if exponent < 0:
            return (self**-exponent)._compute_reciprocal()
        if not self.error:
            limb_ops.check_width(
                (limb_ops.compute_max_magnitude(self.limbs).bit_length() - 1) * exponent, len(self)
            )
            limb_ops.check_width((self.unit.height_bits() - 1) * exponent, 1)
        base = result = replace(self, rounded_digits=0)
        for bit in f"{exponent:b}"[1:]:
            result = result * result * base if bit == "1" else result * result
        return result

    def _get_weighted_limbs(self, unit: fmpq) -> tuple[int, Limbs]:
        return int((self.unit / unit).p), self.limbs

    def _drop_noise_limbs(self) -> Numbers:
        """Drop the low limbs that lie far below the error, so that rounded columns do not keep widening."""
        noise_limb_count = min(
            int((self.error / self.unit).floor()).bit_length() // LIMB_BITS - 1, len(self.limbs) - 1
        )
        if noise_limb_count <= 0:
            return self
        unit = self.unit * (1 << noise_limb_count * LIMB_BITS)
        return Numbers(self.limbs[noise_limb_count:], unit, self.error + 2 * unit)

    def _compute_reciprocal(self) -> Numbers:
        if not len(self):
            return Numbers.from_rationals([])
        values, codes = self.find_distinct()
        divisors = values.to_integers()
        smallest = min(divisors, key=abs)
        least = self.unit * abs(smallest)
        if least <= self.error:
            row = int(np.argmax(codes == divisors.index(smallest)))
            raise DomainError(row, f"the divisor {'cannot be told from' if self.error else 'is'} zero")

        rounded_bits = ROUNDED_BITS + limb_ops.compute_max_magnitude(values.limbs).bit_length()
        affordable_bits = min(EXACT_QUOTIENT_BITS, EXACT_QUOTIENT_COLUMN_BITS // len(self))
        multiple = (
            None if self.error else _compute_common_multiple(divisors, max(rounded_bits, affordable_bits))
        )
        numerator = multiple or 1 << rounded_bits
        unit = 1 / (self.unit * numerator)
        error = ZERO if multiple else unit + self.error / (least * (least - self.error))
        return Numbers(
            limb_ops.from_list([numerator // divisor for divisor in divisors]), unit, error
        ).take_rows(codes)


def check_power(exponent: fmpq | int) -> None:
    if abs(exponent) > MAX_POWER:
        raise InputError(f"The power is past ±{MAX_POWER}, which is the limit. Use a smaller one.")


def _compute_common_unit(values: Sequence[fmpq], rows: int) -> fmpq:
    """Return the greatest rational of which all `values` are integer multiples."""
    numerator, denominator = fmpz(0), fmpz(1)
    for value in values:
        numerator = numerator.gcd(value.p)
        if denominator % value.q:
            denominator = denominator.lcm(value.q)
            limb_ops.check_width(denominator.bit_length(), 1)
    unit = fmpq(numerator, denominator) or ONE
    limb_ops.check_width((max(map(abs, values), default=ZERO) / unit).height_bits(), rows)
    return unit


def _compute_common_multiple(values: Sequence[int], max_bits: int) -> int | None:
    """Return the least common multiple of `values`, or None if it exceeds `max_bits`."""
    multiple = 1
    for value in values:
        multiple = math.lcm(multiple, value)
        if multiple.bit_length() > max_bits:
            return None
    return multiple


def _divide_to_float(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
