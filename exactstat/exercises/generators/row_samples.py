"""Draw distinct random subsets of the rows of a data file."""

from collections.abc import Sequence
from math import comb, prod

from exactstat.errors import InputError
from exactstat.exercises.generators.portable_random import PortableRandom


def draw_row_samples(
    strata: Sequence[Sequence[int]], size: int, count: int, seed: int
) -> list[tuple[int, ...]]:
    """Return `count` distinct ascending tuples of row indices, each with `size` from each of `strata`."""
    if (subset_count := prod(comb(len(rows), size) for rows in strata)) < count:
        raise InputError(
            f"--count is {count:,}, but a sample of {size} gives only {subset_count:,} variants."
        )
    rng = PortableRandom(seed)
    samples: dict[tuple[int, ...], None] = {}
    while len(samples) < count:
        selected: list[int] = []
        for stratum in strata:
            rows = list(stratum)
            selected += (rows.pop(rng.draw_integer(0, len(rows) - 1)) for _ in range(size))
        samples[tuple(sorted(selected))] = None
    return list(samples)
