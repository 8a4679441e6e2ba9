"""Exact sums over many rows, at the speed of floating point.

A column is held as limbs: integers of at most 2^20. A product of two is at most 2^40, so a double holds the
sum of 4,096 of them exactly, in whatever order BLAS adds them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import isqrt
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactstat.data import threads
from exactstat.data.limbs import Limbs, accumulate_limbs, iter_chunks
from exactstat.data.numbers import LIMB_BITS, Numbers
from exactstat.linear.model import Factor, Indices

type ObjectArray = NDArray[Any]
"""An array of Python or FLINT numbers."""

ROWS_PER_BLOCK = 4096

# Each block adds at most 2^52, so this many fit in an int64.
BLOCKS_PER_ACCUMULATOR = 1024

# For fewer limbs, threads mostly wait for the GIL. For more, BLAS's own threads are efficient.
THREADED_LIMB_COUNTS = range(16, 256)

# An int64 holds the sum of fewer products of two limbs than this.
MAX_PRODUCT_COUNT = 2**23


def compute_inner_products(
    columns: Sequence[Numbers | None], row_count: int, right_columns: Sequence[Numbers] | None = None
) -> ObjectArray:
    """Return the products of `columns` with `right_columns`, or with themselves, as integers in their units.

    None denotes a column of ones.
    """
    ones = np.broadcast_to(np.int32(1), (1, row_count))
    left_limbs = [ones if column is None else column.limbs for column in columns]
    right_limbs = left_limbs if right_columns is None else [column.limbs for column in right_columns]
    limbs = left_limbs if right_columns is None else [*left_limbs, *right_limbs]
    left_count, right_count = (sum(map(len, side)) for side in (left_limbs, right_limbs))

    def sum_blocks(starts: range) -> NDArray[np.int64]:
        accumulator = np.zeros((left_count, right_count), np.int64)
        buffer = np.empty((sum(map(len, limbs)), min(row_count, ROWS_PER_BLOCK)))
        for start in starts:
            block = buffer[:, : min(ROWS_PER_BLOCK, row_count - start)]
            np.concatenate([part[:, start : start + ROWS_PER_BLOCK] for part in limbs], out=block)
            accumulator += (block[:left_count] @ block[-right_count:].T).astype(np.int64)
        return accumulator

    starts = range(0, row_count, ROWS_PER_BLOCK)
    batch_count = len(starts) // BLOCKS_PER_ACCUMULATOR + 1
    if row_count >= threads.MIN_THREADED_ROW_COUNT and sum(map(len, limbs)) in THREADED_LIMB_COUNTS:
        batch_count = max(batch_count, threads.THREAD_COUNT)
        with threads.disable_blas_threads():
            sums = threads.map_in_threads(sum_blocks, _split_range(starts, batch_count))
    else:
        sums = list(map(sum_blocks, _split_range(starts, batch_count)))
    products = np.sum(sums, axis=0, dtype=object)
    return _combine_limb_columns(_combine_limb_columns(products, right_limbs).T, left_limbs).T


def _split_range(indices: range, count: int) -> list[range]:
    return [indices[offset::count] for offset in range(count)]


def multiply_square_matrices(left: Limbs, right: Limbs) -> Limbs:
    """Multiply integer matrices of at most `ROWS_PER_BLOCK` rows. Each, and the result, is listed by rows."""
    size = isqrt(left.shape[1])
    right_matrices = right.astype(np.float64).reshape(-1, size, size)
    sums = np.zeros((len(left) + len(right) + 1, size * size), np.int64)
    for index, limb in enumerate(left):
        products = limb.astype(np.float64).reshape(size, size) @ right_matrices
        sums[index : index + len(right)] += products.reshape(len(right), -1).astype(np.int64)
    return accumulate_limbs(*sums.shape, lambda target, chunk: np.copyto(target, sums[:, chunk]))


def compute_column_inner_products(left: Limbs, right: Limbs) -> ObjectArray:
    """Return the diagonal of `left` transposed times `right`, for square matrices listed by rows."""
    size = isqrt(left.shape[1])
    matrices = (limbs.reshape(-1, size, size).astype(np.int64) for limbs in (left, right))
    products = np.einsum("aij,bij->jab", *matrices).astype(object)
    shifts = LIMB_BITS * np.add.outer(range(len(left)), range(len(right)))
    inner_products: ObjectArray = (products << shifts.astype(object)).sum(axis=(1, 2))
    return inner_products


def _combine_limb_columns(products: ObjectArray, limbs: Sequence[Limbs]) -> ObjectArray:
    """Reduce `products`, which has a column for each limb, to a column for each entry of `limbs`."""
    if products.shape[1] == len(limbs):
        return products
    shifts = np.array([LIMB_BITS * index for part in limbs for index in range(len(part))], object)
    return np.add.reduceat(products << shifts, np.cumsum([0, *map(len, limbs[:-1])]), axis=1)


@dataclass(frozen=True)
class CellPartition:
    """The observed combinations of factor levels. `codes` holds the cell index of each row."""

    codes: Indices
    count: int
    levels: dict[Factor, Indices]

    @classmethod
    def from_factors(cls, factors: Sequence[Factor]) -> CellPartition:
        first, *others = factors
        cells = cls(first.codes, len(first.levels), {first: np.arange(len(first.levels))})
        for factor in others:
            cells = cells._split_by_factor(factor)
        return cells

    @cached_property
    def sizes(self) -> Indices:
        if len(self.levels) == 1:
            return next(iter(self.levels)).level_sizes
        return np.bincount(self.codes, minlength=self.count)

    def sum_column(self, column: Numbers) -> ObjectArray:
        """Return each cell's sum, as an integer in the units of `column`."""
        sums = np.zeros(self.count, object)
        for limb in column.limbs[::-1]:
            sums = (sums << LIMB_BITS) + self._sum_limb_product(limb)
        return sums

    def sum_product(self, columns: Sequence[Numbers]) -> ObjectArray:
        """Return each cell's sum of the product of `columns`, as rationals."""
        if not columns:
            sums, unit = self.sizes.astype(object), fmpq(1)
        elif [len(column.limbs) for column in columns] == [1, 1] and len(self.codes) < MAX_PRODUCT_COUNT:
            first, second = columns
            sums, unit = self._sum_limb_product(*first.limbs, *second.limbs), first.unit * second.unit
        else:
            product = reduce(mul, columns)
            sums, unit = self.sum_column(product), product.unit
        rationals: ObjectArray = sums * unit
        return rationals

    def _sum_limb_product(self, first: Limbs, second: Limbs | None = None) -> ObjectArray:
        sums = np.zeros(self.count, np.int64)
        for chunk in iter_chunks(len(self.codes)):
            terms = first[chunk].astype(np.int64)
            np.add.at(sums, self.codes[chunk], terms if second is None else terms * second[chunk])
        return sums.astype(object)

    def _split_by_factor(self, factor: Factor) -> CellPartition:
        level_count = len(factor.levels)
        combined_codes = self.codes * level_count + factor.codes
        if self.count * level_count <= 4 * len(combined_codes):
            is_observed = np.bincount(combined_codes, minlength=self.count * level_count) > 0
            observed_codes, codes = np.flatnonzero(is_observed), (np.cumsum(is_observed) - 1)[combined_codes]
        else:
            observed_codes, codes = np.unique(combined_codes, return_inverse=True)
        levels = {other: levels[observed_codes // level_count] for other, levels in self.levels.items()}
        return CellPartition(codes, len(observed_codes), {**levels, factor: observed_codes % level_count})
