"""Table layout shared by all writers: column alignment, column widths and splitting."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from exactstat.render.document import Cell, ExactCell, Table, Text
from exactstat.render.math import Numeral

MIN_WRAP_WIDTH = 16
_INTEGER_PART = re.compile(r"-?\d*")


@dataclass(frozen=True)
class TableColumn:
    header: Text
    cells: Sequence[Cell]
    align: str


def get_columns(table: Table) -> list[TableColumn]:
    column_count = len(table.header) or max(map(len, table.rows), default=0)
    for row_index, row in enumerate(table.rows):
        if len(row) != column_count:
            raise ValueError(f"Table row {row_index} has {len(row)} cells, expected {column_count}")
    columns = []
    for index in range(column_count):
        cells = [row[index] for row in table.rows]
        default_align = "d" if any(isinstance(cell, Numeral | ExactCell) for cell in cells) else "l"
        header = table.header[index] if table.header else ""
        columns.append(TableColumn(header, cells, table.align[index : index + 1] or default_align))
    return columns


def count_visible_rows(table: Table, column_indices: Collection[int]) -> int:
    """Count the rows of the part with `column_indices`. Parts after the first omit trailing empty rows."""
    row_count, non_key_indices = (
        len(table.rows),
        [index for index in column_indices if index >= table.key_column_count],
    )
    while (
        non_key_indices
        and non_key_indices[0] > table.key_column_count
        and row_count > 1
        and all(table.rows[row_count - 1][index] is None for index in non_key_indices)
    ):
        row_count -= 1
    return row_count


def split_at_point(number: Numeral) -> tuple[str, str]:
    """Split `number` after its integer part. An exponent keeps its short form, as in 3.88e−481."""
    match = _INTEGER_PART.match(number.text)
    point_index = match.end() if match else 0
    text = number.text.replace("-", "−")
    return text[:point_index], text[point_index:]


def minimize_part_count[Part](table: Table, split_table: Callable[[Table], list[Part]]) -> list[Part]:
    """Return `split_table(table)`, with right alignment instead of decimal if that yields fewer parts."""
    parts = split_table(table)
    if len(parts) < 2:
        return parts
    right_align = "".join(column.align for column in get_columns(table)).replace("d", "r")
    return min(parts, split_table(replace(table, align=right_align)), key=len)


def fit_columns(
    natural_widths: Sequence[int], min_widths: Sequence[int], key_column_count: int, max_width: int, gap: int
) -> list[dict[int, int]]:
    """Fit columns into `max_width`, shrinking them from `natural_widths` to at least `min_widths`.

    Return the parts into which the table is split, each a mapping from column index to width.
    """
    min_widths = [
        max(min_width, min(natural_width, MIN_WRAP_WIDTH))
        for min_width, natural_width in zip(min_widths, natural_widths, strict=True)
    ]

    def sum_widths(widths: Sequence[int]) -> int:
        return sum(widths) + gap * (len(widths) - 1)

    def split_columns(limit: int) -> list[list[int]]:
        parts = [list(range(min(key_column_count, len(natural_widths))))]
        for index in range(key_column_count, len(natural_widths)):
            if (
                len(parts[-1]) > key_column_count
                and sum_widths([min_widths[column] for column in (*parts[-1], index)]) > limit
            ):
                parts.append(list(range(key_column_count)))
            parts[-1].append(index)
        return parts

    # Balance the widths of the parts, so that the last one is not a single leftover column.
    parts, limit = split_columns(max_width), max_width
    while (
        len(parts) > 1
        and limit > max_width // 2
        and len(narrower_parts := split_columns(limit := limit - 2)) == len(parts)
    ):
        parts = narrower_parts

    part_widths = []
    for part in filter(None, parts):
        widths = {index: natural_widths[index] for index in part}
        excess = sum_widths(list(widths.values())) - max_width
        while excess > 0 and (
            shrinkable_indices := [index for index in part if widths[index] > min_widths[index]]
        ):
            widest_index = max(shrinkable_indices, key=widths.__getitem__)
            reduction = min(excess, max(1, (widths[widest_index] - min_widths[widest_index]) // 8))
            widths[widest_index] -= reduction
            excess -= reduction
        part_widths.append(widths)
    return part_widths
