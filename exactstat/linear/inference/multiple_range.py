"""The multiple range tests of Duncan and of Student, Newman and Keuls."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from flint import arb

from exactstat.arithmetic.value import Enclosure, Rational, Value, is_number
from exactstat.errors import InputError
from exactstat.relations.catalogue import comparisons

RANGE_METHODS = ("duncan", "newman-keuls")
MAX_MEAN_COUNT = 100

type IndexPair = tuple[int, int]


def locate_ranges(means: Sequence[Value], index_pairs: Iterable[IndexPair]) -> list[range]:
    """Return the ranks of the `means` from the lower to the higher of each pair, ties included."""
    ordered = sorted(means)
    starts, stops = ([bisect(ordered, mean) for mean in means] for bisect in (bisect_left, bisect_right))
    return [range(min(starts[i], starts[j]), max(stops[i], stops[j])) for i, j in index_pairs]


def compute_range_level(method: str, alpha: Value, span: int) -> Value:
    """Return the level at which `method` tests a range of `span` means."""
    return 1 - (1 - alpha) ** (span - 1) if method == "duncan" else alpha


def compute_range_p_values(
    method: str, means: Sequence[Value], statistics: Mapping[IndexPair, tuple[Value, Value]]
) -> dict[IndexPair, Value]:
    """Return the least α at which each pair differs. `statistics` has its t and df, by increasing indices."""
    if len(means) > MAX_MEAN_COUNT:
        raise InputError(f"--pairs {method} takes up to {MAX_MEAN_COUNT} levels, not {len(means)}.")
    if not all(map(is_number, [*means, *(value for pair in statistics.values() for value in pair)])):
        raise InputError(
            f"--pairs {method} orders the means, so each must be a number with a standard error above 0. "
            "Check for an empty cell, a perfect fit or a symbol in the response."
        )
    ranges = locate_ranges(means, statistics)
    p_values_by_range = defaultdict(list)
    for ranks, (t, df) in zip(ranges, statistics.values(), strict=True):
        p_values_by_range[ranks].append(_compute_range_p_value(method, t, len(ranks), df))

    @cache
    def get_max_p_value(start: int, stop: int) -> Value:
        """A pair differs only if every range that contains it does."""
        wider_p_values = [get_max_p_value(start - 1, stop)] if start else []
        wider_p_values += [get_max_p_value(start, stop + 1)] if stop < len(means) else []
        return max([*p_values_by_range[range(start, stop)], *wider_p_values])

    return {
        indices: get_max_p_value(ranks.start, ranks.stop)
        for indices, ranks in zip(statistics, ranges, strict=True)
    }


def _compute_range_p_value(method: str, t: Value, span: int, df: Value) -> Value:
    """Return the α for which `compute_range_level` is the tail area of the range of `span` means."""
    if not t.compute_sign():
        return Rational(1)
    tail = comparisons.compute_tukey_p_value(comparisons.compute_range_statistic(t), Rational(span), df)
    if method != "duncan" or span == 2:
        return tail

    def compute_ball(bits: int) -> arb:
        ball = tail.compute_ball(bits)
        low, high = (
            -((-end).log1p() / (span - 1)).expm1() if end < 1 else arb(1)
            for end in (ball.lower(), ball.upper())
        )
        return low.union(high)

    return Enclosure(compute_ball, is_approximate=True)
