"""Truncate long tables before their values are rounded, and report the omitted rows."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from math import inf

from exactstat.arithmetic.value import Value, is_number
from exactstat.render.document import Block, Paragraph

MAX_ROW_COUNT = 200
TRUNCATED_ROW_COUNT = 20


def select_first_rows[Row](rows: Sequence[Row]) -> Sequence[Row]:
    return rows if len(rows) <= MAX_ROW_COUNT else rows[:TRUNCATED_ROW_COUNT]


def select_largest_rows[Row](rows: Sequence[Row], get_value: Callable[[Row], Value]) -> Sequence[Row]:
    """If `rows` is too long, return those with the largest absolute `get_value`. Non-numeric values rank
    last.
    """

    def get_magnitude(row: Row) -> float:
        return abs(float(value)) if is_number(value := get_value(row)) else -inf

    return rows if len(rows) <= MAX_ROW_COUNT else nlargest(TRUNCATED_ROW_COUNT, rows, key=get_magnitude)


def build_truncation_notice(
    displayed_count: int, total_count: int, plural_noun: str, selection_rule: str
) -> list[Block]:
    """Return a note on the truncation, or nothing if `displayed_count` equals `total_count`."""
    if displayed_count == total_count:
        return []
    message = f"The table shows {displayed_count:,} of the {total_count:,} {plural_noun}: {selection_rule}. "
    return [Paragraph(f"{message}The JSON output has them all.")]
