"""Integer deviations that sum to zero, with a mean square of at most two decimal places.

A move adds 1 to some entries and subtracts 1 from others, which preserves every zero-sum constraint. Many
random moves give approximately normal deviations, and a few more adjust their sum of squares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import gcd, sqrt
from operator import mul

from exactstat.exercises.generators.portable_random import PortableRandom

# A mean square has at most two decimals.
DECIMAL_SCALE = 100

type Move = tuple[Sequence[int], Sequence[int]]
"""The indices to increment, and the indices to decrement."""


@dataclass(frozen=True)
class ZeroSumSpace:
    """Vectors of `size` entries under zero-sum constraints that leave `df` degrees of freedom."""

    size: int
    df: int
    draw_move: Callable[[PortableRandom], Move]


def build_group_space(sizes: Sequence[int]) -> ZeroSumSpace:
    """Return the space in which each consecutive group, of the given `sizes`, sums to 0."""
    groups = [range(sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]
    # Weighting each group by its degrees of freedom keeps the group variances similar.
    weighted_groups = [group for group in groups for _ in group[1:]]

    def draw_move(rng: PortableRandom) -> Move:
        incremented, decremented = rng.choose_pair(rng.choose_item(weighted_groups))
        return [incremented], [decremented]

    return ZeroSumSpace(sum(sizes), len(weighted_groups), draw_move)


def build_block_space(treatment_count: int, block_count: int) -> ZeroSumSpace:
    """Return the space in which each treatment and each block sums to 0, in treatment-major order."""

    def draw_move(rng: PortableRandom) -> Move:
        first, second = rng.choose_pair(range(0, treatment_count * block_count, block_count))
        left, right = rng.choose_pair(range(block_count))
        return [first + left, second + right], [first + right, second + left]

    return ZeroSumSpace(treatment_count * block_count, (treatment_count - 1) * (block_count - 1), draw_move)


def compute_dot_product(left: Sequence[int], right: Sequence[int]) -> int:
    return int(sum(map(mul, left, right, strict=True)))


def has_terminating_mean_square(ss: int, df: int) -> bool:
    """Return whether `ss`/`df` has at most two decimal places."""
    return ss * DECIMAL_SCALE % df == 0


def draw_deviations(rng: PortableRandom, space: ZeroSumSpace, standard_deviation: float) -> list[int]:
    """Draw a vector of `space` whose mean square is about `standard_deviation` squared."""
    vector = [0] * space.size
    for _ in range(3 * space.df):
        move = space.draw_move(rng)
        _apply_move(vector, move, rng.draw_deviation(standard_deviation / sqrt(6 * len(move[0]))))
    return vector


def draw_with_mean_square(
    rng: PortableRandom, space: ZeroSumSpace, min_mean_square: float, max_mean_square: float, weight: int = 1
) -> list[int] | None:
    """Draw a vector of `space` whose mean square times `weight` is within the bounds and has at most two
    decimals.

    Return None if the search fails.
    """
    min_ss, max_ss = (bound * space.df / weight for bound in (min_mean_square, max_mean_square))
    # Integers that sum to 0 have an even sum of squares.
    step = 2 * space.df // gcd(space.df, 2 * DECIMAL_SCALE * weight)
    min_multiple, max_multiple = -int(-min_ss // step), int(max_ss // step)
    if min_multiple > max_multiple:
        return None

    target_ss = step * rng.draw_integer(min_multiple, max_multiple)
    vector = draw_deviations(rng, space, sqrt(target_ss / space.df))
    ss = compute_dot_product(vector, vector)
    for _ in range(20 + 6 * space.df):
        if min_ss <= ss <= max_ss and ss % step == 0:
            return vector
        incremented, decremented = move = space.draw_move(rng)
        projection = sum(vector[index] for index in incremented) - sum(vector[index] for index in decremented)
        direction = 1 if (projection > 0) == (ss + 2 * len(incremented) < target_ss) else -1
        _apply_move(vector, move, direction)
        ss += 2 * direction * projection + 2 * len(incremented)
    return None


def orthogonalize_vector(
    rng: PortableRandom, vector: Sequence[int], other: Sequence[int]
) -> list[int] | None:
    """Perturb `vector`, preserving its sum, until it is orthogonal to `other`. Return None on failure."""
    adjusted = list(vector)
    index_by_entry = {entry: index for index, entry in enumerate(other)}
    for _ in range(8 * len(adjusted)):
        dot_product = compute_dot_product(adjusted, other)
        if not dot_product:
            return adjusted
        cancelling_pairs = [
            (index_by_entry[entry - dot_product], index)
            for index, entry in enumerate(other)
            if entry - dot_product in index_by_entry
        ]
        incremented, decremented = (
            rng.choose_item(cancelling_pairs) if cancelling_pairs else rng.choose_pair(range(len(adjusted)))
        )
        _apply_move(
            adjusted,
            ([incremented], [decremented]),
            1 if (other[incremented] - other[decremented]) * dot_product < 0 else -1,
        )
    return None


def _apply_move(vector: list[int], move: Move, multiplier: int) -> None:
    for index in move[0]:
        vector[index] += multiplier
    for index in move[1]:
        vector[index] -= multiplier
