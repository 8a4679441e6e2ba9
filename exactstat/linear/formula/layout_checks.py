"""Checks that each row and column of a `--wide`, `--blocks` or `--summary` table is a group or a block."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from exactstat.data.column import Column
from exactstat.data.numbers import Numbers
from exactstat.data.summary_rows import Floats, convert_to_floats, count_decimal_places, find_summary_label
from exactstat.data.table import Table
from exactstat.errors import InputError

# Fewer consecutive integers may be measurements, unless the other columns are of another magnitude.
MIN_INDEX_LENGTH = 5
MIN_ROWS_FOR_ROW_STATISTICS = 4

_INDEX_NAME = re.compile(
    r"(?:#|i|n|n[or]|num(?:ber)?|id|index|obs(?:ervation)?|row|run|rep(?:licat(?:e|ion))?|trial|case|subject"
    r"|participant|patient|student|sample|unit|plot|block|day|week|year)\.?(?:[ _]?(?:#|id|no\.?|number))?",
    re.IGNORECASE,
)
_COMBINED_LABELS = ("all", "overall", "combined", "pooled")


def reject_non_group_columns(table: Table, columns: Sequence[Column], group_noun: str) -> None:
    """Raise `InputError` for a column that is unnamed, numbers the rows, or summarises the other columns."""
    names = [column.name for column in columns]
    values = [convert_to_floats(column) for column in columns]
    reasons = {name: "has no name" for name in names if name in table.generated_names}
    if (start := _find_summary_label(names)) is not None:
        reasons |= dict.fromkeys(names[start:], "is a summary")
    reasons |= {name: "is a summary" for name in names if name.casefold() == "total"}
    if _has_row_statistics(values):
        reasons[names[-1]] = "holds the sums or means of the other columns"
    for index, name in enumerate(names):
        if _is_index(index, names, values):
            reasons[name] = "numbers the rows"
    if reasons:
        name = min(reasons, key=names.index)
        groups = [other for other in table.names if other not in reasons]
        raise InputError(
            f"In {table.name}, column {name!r} {reasons[name]}, so it may not be a {group_noun}. "
            f"List the columns to use, as in --columns {','.join(groups[:20])!r}."
        )


def reject_summary_label(table: Table, labels: Column | None) -> None:
    """Raise `InputError` if the last of the row `labels` is that of a summary."""
    if labels is None or table.options.has_explicit_end:
        return
    rows = np.arange(len(table)) if labels.missing is None else np.flatnonzero(~labels.missing)
    factor = labels.to_factor(rows)
    texts = [factor.levels[code] for code in factor.codes]
    if (index := _find_summary_label(texts)) is not None:
        raise _create_row_error(table, int(rows[index]), f"({texts[index]!r}) is labelled as a summary")


def reject_combined_group(table: Table, labels: Sequence[str], sizes: Numbers, means: Numbers) -> None:
    """Raise `InputError` for a row whose size and mean are those of all the other groups together."""
    if len(labels) < 3 or table.options.has_explicit_end:
        return
    size_values, mean_values = sizes.to_floats(), means.to_floats()
    row = int(np.argmax(size_values))
    if 2 * size_values[row] == size_values.sum() and np.isfinite(mean_values).all():
        combined_mean = np.average(np.delete(mean_values, row), weights=np.delete(size_values, row))
        # The mean of each group is rounded too.
        if abs(combined_mean - mean_values[row]) <= 10.0 ** -max(map(count_decimal_places, mean_values)):
            raise _create_row_error(table, row, f"({labels[row]!r}) combines the other groups")


def _create_row_error(table: Table, row: int, description: str) -> InputError:
    return InputError(
        f"In {table.name}, {table.describe_row(row)} {description}. "
        "Exclude it with --rows FIRST..LAST, or if it is data use --rows all."
    )


def _find_summary_label(labels: Sequence[str]) -> int | None:
    if (index := find_summary_label(labels)) is not None:
        return index
    return len(labels) - 1 if len(labels) > 2 and labels[-1].casefold() in _COMBINED_LABELS else None


def _has_row_statistics(columns: Sequence[Floats | None]) -> bool:
    """Return whether the last of `columns` holds the sum or the mean of the others in every row."""
    *others, last = columns
    numeric = [column for column in others if column is not None]
    if last is None or len(numeric) < 2 or np.isnan(last).any():
        return False
    counts = np.count_nonzero(~np.isnan(np.array(numeric)), axis=0)
    sums = np.nansum(numeric, axis=0)
    tolerance = 0.501 * 10.0 ** -max(map(count_decimal_places, last[:100].tolist()))
    # A column that lies between two others is often near their mean, so a mean needs more evidence.
    is_mean = len(last) * (len(numeric) - 1) > MIN_ROWS_FOR_ROW_STATISTICS and bool(
        (abs(sums / np.maximum(counts, 1) - last) <= tolerance).all()
    )
    return is_mean or (
        len(last) >= MIN_ROWS_FOR_ROW_STATISTICS and np.allclose(sums, last, rtol=1e-12, atol=0)
    )


def _is_index(index: int, names: Sequence[str], columns: Sequence[Floats | None]) -> bool:
    """Return whether the column at `index` numbers or identifies the rows."""
    column = columns[index]
    if column is None or _are_serial_names(names):
        return False
    values = column[~np.isnan(column)]
    if len(values) < 2 or (values % 1).any():
        return False
    steps = np.diff(values)
    if _INDEX_NAME.fullmatch(names[index]):
        return bool(values[0] == 1 or (steps > 0).all())
    others = [other for other in columns if other is not None and other is not column]
    if len(values) < 3 or (steps != 1).any() or all((np.diff(other) == 1).all() for other in others):
        return False
    return len(values) >= MIN_INDEX_LENGTH or not any((abs(other) < 3 * values[-1]).any() for other in others)


def _are_serial_names(names: Sequence[str]) -> bool:
    """Return whether `names` form a series, such as `A, B, C` or `diet 1, diet 2`."""
    return all(names) and all(
        left[:-1] == right[:-1] and ord(right[-1]) == ord(left[-1]) + 1 for left, right in pairwise(names)
    )
