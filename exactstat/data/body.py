"""Selection of a table's rows and columns, below its header and above any notes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from exactstat.arithmetic.parsing import quote_text
from exactstat.data.arrays import detect_library, take_values
from exactstat.data.cells import MISSING, normalize_text
from exactstat.data.grid import Body, Row
from exactstat.data.header import Layout, fold_name
from exactstat.data.limbs import Indices
from exactstat.data.number_format import is_number
from exactstat.data.options import ReadOptions, parse_range
from exactstat.errors import InputError, suggest_choices

TAIL_ROW_COUNT = 50

_NOTE_PREFIX = re.compile(r"# |(?:data )?(?:sources?|notes?) ?:", re.IGNORECASE)
_PROSE = re.compile(r"[*†]+ ?[^\W\d]|.*[^\W\d]:(?: |$)|(?:\S+ ){3}")
# The name that pandas writes above an index that it once read as a column.
_PLACEHOLDER = re.compile(r"Unnamed: \d+")


def read_body(
    layout: Layout, required_names: Collection[str], options: ReadOptions, ragged: bool
) -> tuple[dict[int, str], Body]:
    """Return the names of the selected columns by index, and the rows of data. An unnamed column has `""`."""
    grid, header = layout.grid, layout.header
    first_number = layout.rows[0].number if layout.rows else max(header.number + 1, options.first_row)
    body = grid.read_body(first_number, options.last_row, len(header.cells))
    if options.rows:
        body = _take_rows(body, select_rows(body.row_numbers, options.rows))
    if not options.has_explicit_end:
        note_count = _count_notes(body.get_rows(slice(-TAIL_ROW_COUNT, None)), layout)
        body = _take_rows(body, np.arange(len(body.row_numbers) - note_count))
    if not len(body.row_numbers):
        location = "within --rows" if options.rows and not options.selects_all_rows else "below the header"
        raise InputError(f"In {grid.name}, there are no rows of data {location}.")
    for row in body.irregular_rows.values():
        _check_cell_count(row, layout, ragged and grid.separator != " ")

    names = _match_names(header, required_names)
    indices = [index for index, name in enumerate(names) if name or not _is_empty(body.columns[index])]
    if options.columns:
        selected = select_columns(names, options.columns, grid.name)
        selected = [index for index in selected if index in indices]
        if not names[indices[0]] and indices[0] not in selected:
            selected.insert(0, indices[0])  # the row labels
    else:
        selected = _select_block(names, indices, required_names)
    if selected != indices and selected:
        # Rows that are empty in these columns belong to another table.
        is_filled = np.logical_or.reduce([_find_filled(body.columns[index]) for index in selected])
        body = _take_rows(body, np.flatnonzero(is_filled))
    return {index: names[index] for index in selected}, body


def select_rows(row_numbers: Indices, ranges: Sequence[range]) -> Indices:
    """Return the indices of the `row_numbers` that lie in any of `ranges`."""
    masks = [(row_numbers >= rows.start) & (row_numbers < rows.stop) for rows in ranges]
    return np.flatnonzero(np.logical_or.reduce(masks))


def select_columns(names: Sequence[str], selectors: Sequence[str], source_name: str) -> list[int]:
    """Return the indices of `selectors`, each of which is a name or else a range of positions from 1."""
    indices: list[int] = []
    for selector in selectors:
        matches = [index for index, name in enumerate(names) if name == selector] or [
            index for index, name in enumerate(names) if fold_name(name) == fold_name(selector)
        ]
        positions = parse_range(selector) or range(0)
        matches = matches or [index for index in range(len(names)) if index + 1 in positions]
        if not matches:
            choices = suggest_choices(selector, filter(None, names))
            raise InputError(f"--columns: there is no column {selector!r} in {source_name}. {choices}")
        indices += matches
    return list(dict.fromkeys(indices))


def _take_rows(body: Body, indices: Indices) -> Body:
    if len(indices) == len(body.row_numbers):
        return body
    row_numbers = body.row_numbers[indices]
    irregular_numbers = row_numbers[np.isin(row_numbers, list(body.irregular_rows))].tolist()
    return Body(
        [take_values(column, indices) for column in body.columns],
        row_numbers,
        {number: body.irregular_rows[number] for number in irregular_numbers},
    )


def _count_notes(tail: Sequence[Row], layout: Layout) -> int:
    """Count the final rows that are notes. A row with a label and a value in a numeric column is not one."""
    numeric_columns = {
        index for row in layout.rows[:3] for index, text in enumerate(row.texts) if is_number(text)
    }
    if not numeric_columns:
        return 0
    header = layout.header
    label_counts = Counter({row.number: row.filled[0] for row in (*layout.rows, *tail)}.values())
    start = len(tail)
    for index in reversed(range(len(tail))):
        row = tail[index]
        first_text, *other_texts = row.filled
        if row.number <= layout.rows[0].number or is_number(first_text) or first_text in MISSING:
            break
        # Splitting at spaces breaks a sentence into cells.
        is_split = layout.grid.separator == " " and len(row.cells) != len(header.cells)
        text = " ".join(row.filled) if is_split else first_text
        has_values = any(is_number(other) or other[0].isdigit() for other in other_texts)
        is_observation = row.texts.index(first_text) not in numeric_columns and any(
            is_number(row.get_text(column)) for column in numeric_columns
        )
        is_separated = index > 0 and row.number > tail[index - 1].number + 1 and text[0].isalpha()
        if _NOTE_PREFIX.match(text) and (is_split or not is_observation):
            start = index
        elif _NOTE_PREFIX.match(text) and label_counts[first_text] == 1:
            raise InputError(
                f"In {layout.grid.name}, {layout.grid.row_noun} {row.number} ({quote_text(text)}) may be a "
                "note "
                f"or data. Exclude it with --rows ..{row.number - 1}, or include it with --rows all."
            )
        elif has_values and not (is_separated and row.extent > len(header.cells) and _PROSE.match(text)):
            break
        elif _PROSE.match(text) or (is_separated and (" " in text or len(row.filled) == 1 < header.extent)):
            start = index
    return len(tail) - start


def _check_cell_count(row: Row, layout: Layout, may_be_short: bool) -> None:
    """Raise `InputError` unless the missing or extra cells of `row` are empty and lie at its end."""
    header, grid = layout.header, layout.grid
    width, cell_count = len(header.cells), len(row.cells)
    if cell_count > width and row.extent > header.extent:
        hint = "Put quotes around any cell that contains the separator"
        if row.number == layout.rows[0].number:
            options = f"--header {header.number} --names" if header.number else "--names"
            hint += f", or name every column with {options}"
    elif cell_count < header.extent and not may_be_short:
        hint = "Write NA for a value that is missing"
    else:
        return
    source = f"the header on {grid.row_noun} {header.number}" if header.number else "--names"
    raise InputError(
        f"In {grid.name}, {grid.row_noun} {row.number} has {cell_count} cell{'s' * (cell_count != 1)}, "
        f"but {source} has {min(width, max(header.extent, cell_count - 1))}. {hint}. "
        "If it is not data, exclude it with --rows."
    )


def _match_names(header: Row, required_names: Collection[str]) -> list[str]:
    """Return the column names, using each of `required_names` for the names that it matches but for case."""
    names = [
        "" if _PLACEHOLDER.fullmatch(cell) and cell not in required_names else normalize_text(cell)
        for cell in header.cells
    ]
    keys = [fold_name(name) for name in names]
    for required in required_names:
        matches = {name for name, key in zip(names, keys, strict=True) if key == fold_name(required)}
        if len(matches) == 1 and matches.isdisjoint(required_names):
            names = [required if name in matches else name for name in names]
    return names


def _select_block(names: Sequence[str], indices: list[int], required_names: Collection[str]) -> list[int]:
    """Resolve a duplicated name to the one table, between empty columns, that has all `required_names`."""
    if all(names.count(name) < 2 for name in required_names):
        return indices
    runs = groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    blocks = [[index for _, index in run] for _, run in runs]
    matches = [block for block in blocks if {names[index] for index in block}.issuperset(required_names)]
    return matches[0] if len(matches) == 1 else indices


def _find_filled(values: Any) -> Any:
    if detect_library(values) == "polars":
        return (values.str.strip_chars() != "").fill_null(False).to_numpy()
    return np.array([value is not None and bool(str(value).strip()) for value in values], bool)


def _is_empty(values: Any) -> bool:
    return not _find_filled(values).any()
