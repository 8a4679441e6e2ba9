"""Columns of wide integers, held as rows of 20-bit limbs.

Integer i of a (k, n) array is sum(limbs[j, i] << 20*j). Any limbs of at most 2**20 in size are accepted. What
is returned is in standard form: the top limb carries the sign, the rest lie in [0, 2**20), none is redundant.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstat.errors import InputError

type Limbs = NDArray[np.int32]
type Indices = NDArray[np.intp]

LIMB_BITS = 20
LIMB_MASK = (1 << LIMB_BITS) - 1
LIMBS_IN_INT64 = 3

MAX_BIT_WIDTH = 40_000
MAX_LIMB_COUNT = 200_000_000

# Arrays of this many cells, and the temporaries made from them, stay in the processor's cache.
CHUNK_SIZE = 1 << 15


def iter_chunks(length: int, size: int = CHUNK_SIZE) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def check_width(bits: int, rows: int) -> None:
    """Raise `InputError` if `rows` integers of `bits` bits each would exceed the size limits."""
    max_bits = min(MAX_BIT_WIDTH, MAX_LIMB_COUNT * LIMB_BITS // max(rows, 1))
    if bits > max_bits:
        raise InputError(
            f"The values would need over {max_bits * 3 // 10:,} digits each on a common scale, "
            "which is the limit for this many rows. Rescale or round the data, or use a smaller power."
        )


def count_limbs(low: int, high: int) -> int:
    """Return the number of limbs that hold every integer from `low` to `high`."""
    bits = max(high, ~low, 1).bit_length()
    return -(-bits // LIMB_BITS)


def from_array(values: NDArray[np.integer[Any]]) -> Limbs:
    count = count_limbs(int(values.min(initial=0)), int(values.max(initial=0)))
    limbs = np.empty((count, len(values)), np.int32)
    for j in range(count - 1):
        limbs[j] = values & LIMB_MASK
        values = values >> LIMB_BITS
    limbs[-1] = values
    return limbs


def from_floats(values: NDArray[np.float64]) -> Limbs:
    """Convert doubles that are integers, of any size."""
    count = count_limbs(int(values.min(initial=0)), int(values.max(initial=0)))
    limbs = np.empty((count, len(values)), np.int32)
    for j in range(count - 1):
        quotients = np.floor(values * 2.0**-LIMB_BITS)
        limbs[j] = values - quotients * 2.0**LIMB_BITS
        values = quotients
    limbs[-1] = values
    return limbs


def to_array(limbs: Limbs) -> NDArray[np.int64]:
    """Convert at most three limbs to int64."""
    values: NDArray[np.int64] = limbs[-1].astype(np.int64)
    for limb in limbs[-2::-1]:
        values <<= LIMB_BITS
        values += limb
    return values


def from_list(values: Sequence[int]) -> Limbs:
    count = count_limbs(min(values, default=0), max(values, default=0))
    if count <= LIMBS_IN_INT64:
        return from_array(np.array(values, np.int64))
    check_width(count * LIMB_BITS, len(values))

    # Five bytes are two limbs. The extra limbs on top repeat the sign.
    pairs = count // 2 + 1
    packed = b"".join([value.to_bytes(5 * pairs, "little", signed=True) for value in values])
    padded = np.zeros((pairs, len(values), 8), np.uint8)
    padded[:, :, :5] = np.frombuffer(packed, np.uint8).reshape(-1, pairs, 5).transpose(1, 0, 2)
    words = padded.view("<i8")[:, :, 0]
    limbs = np.empty((2 * pairs, len(values)), np.int32)
    limbs[0::2] = words & LIMB_MASK
    limbs[1::2] = words >> LIMB_BITS
    limbs[count - 1] -= (limbs[count] & 1) << LIMB_BITS
    return limbs[:count]


def to_list(limbs: Limbs) -> list[int]:
    if len(limbs) <= LIMBS_IN_INT64:
        values: list[int] = to_array(limbs).tolist()
        return values
    half = LIMBS_IN_INT64 * max(1, len(limbs) // (2 * LIMBS_IN_INT64))
    shift = half * LIMB_BITS
    pairs = zip(to_list(limbs[:half]), to_list(limbs[half:]), strict=True)
    return [low + (high << shift) for low, high in pairs]


def trim_sign_limbs(limbs: Limbs) -> Limbs:
    """Fold top limbs that hold only a sign into the limb below, in place."""
    while len(limbs) > 1 and limbs[-1].max(initial=0) == 0 and limbs[-1].min(initial=0) >= -1:
        limbs[-2] += limbs[-1] << LIMB_BITS
        limbs = limbs[:-1]
    return limbs


def accumulate_limbs(count: int, length: int, add_into: Callable[[NDArray[np.int64], slice], None]) -> Limbs:
    """Build a result of at most `count` limbs by chunks. `add_into` adds sums without propagating carries."""
    check_width(count * LIMB_BITS, length)
    limbs = np.empty((count, length), np.int32)
    for chunk in iter_chunks(length):
        sums = np.zeros(limbs[:, chunk].shape, np.int64)
        add_into(sums, chunk)
        for j in range(count - 1):
            sums[j + 1] += sums[j] >> LIMB_BITS
        sums[:-1] &= LIMB_MASK
        limbs[:, chunk] = sums
    return trim_sign_limbs(limbs)


def add_product(sums: NDArray[np.int64], left: NDArray[Any], right: NDArray[Any]) -> None:
    """Add the limb-wise product of `left` and `right` to `sums`, without propagating carries."""
    short, long = sorted((left, right), key=len)
    long = long.astype(np.int64, copy=False)
    for j, limb in enumerate(short.astype(np.int64, copy=False)):
        sums[j : j + len(long)] += limb * long


def multiply_limbs(left: Limbs, right: Limbs) -> Limbs:
    def add_into(sums: NDArray[np.int64], chunk: slice) -> None:
        add_product(sums, left[:, chunk], right[:, chunk])

    return accumulate_limbs(len(left) + len(right) + 1, left.shape[1], add_into)


def combine_linearly(*terms: tuple[int, Limbs]) -> Limbs:
    """Return the sum of `weight * limbs` over `terms`."""
    weighted = [(from_list([weight]), limbs) for weight, limbs in terms]

    def add_into(sums: NDArray[np.int64], chunk: slice) -> None:
        for weight, limbs in weighted:
            add_product(sums, weight, limbs[:, chunk])

    count = max(len(weight) + len(limbs) for weight, limbs in weighted) + 1
    return accumulate_limbs(count, terms[0][1].shape[1], add_into)


def normalize_limbs(limbs: Limbs) -> Limbs:
    """Return `limbs` in standard form, in which integers compare limb by limb from the top."""
    lower = limbs[:-1]
    if lower.min(initial=0) >= 0 and lower.max(initial=0) <= LIMB_MASK:
        return limbs
    return combine_linearly((1, limbs))


def concatenate_limbs(columns: Sequence[Limbs]) -> Limbs:
    """Concatenate `columns`, padded to the same limb count."""
    count, length = max(map(len, columns)), sum(column.shape[1] for column in columns)
    check_width(count * LIMB_BITS, length)
    limbs = np.zeros((count, length), np.int32)
    start = 0
    for column in columns:
        limbs[: len(column), start : start + column.shape[1]] = column
        start += column.shape[1]
    return normalize_limbs(limbs)


def compute_signs(limbs: Limbs) -> NDArray[np.int8]:
    limbs = normalize_limbs(limbs)
    return np.where(limbs[-1] < 0, np.int8(-1), limbs.any(axis=0))


def compute_max_magnitude(limbs: Limbs) -> int:
    """Return the greatest absolute value."""
    if not limbs.size:
        return 0
    high = low = normalize_limbs(limbs)
    for j in reversed(range(len(high))):
        high = high[:, high[j] == high[j].max()]
        low = low[:, low[j] == low[j].min()]
    return max(to_list(high[:, :1])[0], -to_list(low[:, :1])[0])


def compute_sort_order(limbs: Limbs) -> Indices:
    """Return the indices of a stable ascending sort."""
    limbs = normalize_limbs(limbs)
    words = [to_array(limbs[chunk]) for chunk in iter_chunks(len(limbs), LIMBS_IN_INT64)]
    return np.lexsort(words)


def find_distinct(limbs: Limbs) -> tuple[Limbs, Indices]:
    """Return the distinct integers in ascending order, and each cell's index among them."""
    if len(limbs) <= LIMBS_IN_INT64:
        values, codes = find_distinct_integers(to_array(limbs))
        return from_array(values), codes
    limbs = normalize_limbs(limbs)
    rows = compute_sort_order(limbs)
    sorted_limbs = limbs[:, rows]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (sorted_limbs[:, 1:] != sorted_limbs[:, :-1]).any(axis=0)
    codes = np.empty(len(rows), np.intp)
    codes[rows] = np.cumsum(is_new) - 1
    return sorted_limbs[:, is_new], codes


def find_distinct_integers(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], Indices]:
    """Compute `np.unique(values, return_inverse=True)`, without sorting if the range is narrow."""
    if not len(values):
        return values, np.empty(0, np.intp)
    low = int(values.min())
    span = int(values.max()) - low + 1
    if span > 4 * len(values):
        return np.unique(values, return_inverse=True)
    offsets = values - low if low else values
    # With few levels, the first rows have them all.
    present = np.bincount(offsets[:CHUNK_SIZE], minlength=span) > 0
    if not present.all():
        present[offsets[CHUNK_SIZE:]] = True
    codes = offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    return np.flatnonzero(present) + low, codes
