"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
lazy import python_calamine as calamine
lazy from python_calamine import CellError, MergedCellsNotSupported

from exactstat.data.cells import UNCOMPUTED_FORMULA, normalize_text
from exactstat.data.grid import Body, Grid, Row
from exactstat.errors import InputError, suggest_choices
lazy from exactstat.data.formats.sheet_xml import SheetScan, format_address, scan_sheet

ZIP_SIGNATURE = b"PK\x03\x04"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

# calamine allocates the whole rectangle from A1 to the last cell, so its area is limited by the file's size.
MAX_FREE_CELL_COUNT = 2_000_000
MAX_CELLS_PER_BYTE = 20


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def read_workbook(content: bytes, name: str, sheet: str | int | None) -> list[Grid]:
    """Return the grid of `sheet`, or of every visible sheet if it is None."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        tabs = [tab for tab in book.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet]
        titles = [tab.name for tab in tabs if tab.visible == calamine.SheetVisibleEnum.Visible]
        if sheet is not None:
            titles = [_find_sheet(str(sheet), [tab.name for tab in tabs], titles, name)]
        return [_load_sheet(book, content, f"{name} (sheet {title!r})", title) for title in titles]
    except calamine.PasswordError:
        raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise InputError(
            f"{name} is damaged, or is not a workbook ({error}). Save it again as xlsx or CSV."
        ) from None


class SheetGrid(Grid):
    row_noun = "row"

    def __init__(self, name: str, sheet: str, values: list[list[Any]]) -> None:
        self.name, self.sheet = name, sheet
        self._values = values

    def read_head(self, last_number: int) -> list[Row]:
        rows = map(self._get_row, range(min(last_number, len(self._values))))
        return [row for row in rows if not row.is_blank]

    def read_body(self, first_number: int, last_number: int, width: int) -> Body:
        indices = [
            index
            for index in range(first_number - 1, min(last_number, len(self._values)))
            if _has_number(self._values[index])
            or not ((row := self._get_row(index)).is_blank or row.is_comment)
        ]
        columns = list(zip(*(self._values[index] for index in indices), strict=True))
        irregular_rows = {
            index + 1: row
            for index in (indices if len(columns) != width else ())
            if (row := self._get_row(index)).extent > width or len(columns) < width
        }
        columns += [(None,) * len(indices)] * (width - len(columns))
        return Body(columns[:width], np.array(indices, np.intp) + 1, irregular_rows)

    def _get_row(self, index: int) -> Row:
        return Row.from_values(index + 1, self._values[index])


def _find_sheet(sheet: str, titles: list[str], visible_titles: list[str], name: str) -> str:
    """Return the title that equals `sheet` in any letter case, or else the one at that position from 1."""
    choices = {str(position): title for position, title in enumerate(visible_titles, 1)}
    choices |= {normalize_text(title).casefold(): title for title in titles}
    if (key := normalize_text(sheet).casefold()) not in choices:
        raise InputError(f"{name} has no sheet {sheet!r}. {suggest_choices(sheet, titles)}")
    return choices[key]


def _load_sheet(book: Any, content: bytes, name: str, title: str) -> SheetGrid:
    scan = scan_sheet(content, name, title) if content.startswith(ZIP_SIGNATURE) else SheetScan()
    _check_area(scan.last_cell, len(content), name)
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged_ranges = book.get_sheet_by_name(title, load_merged_cells=False), scan.merged_ranges
    _check_area(sheet.end or (0, 0), len(content), name)

    values = _convert_cells(sheet, name)
    if scan.uncomputed_formulas:
        # calamine omits these cells, so they may lie outside its rectangle.
        row_count, width = (index + 1 for index in scan.last_cell)
        values += [[] for _ in range(row_count - len(values))]
        for row in values:
            row += [None] * (width - len(row))
        for row_index, column_index in scan.uncomputed_formulas:
            values[row_index][column_index] = UNCOMPUTED_FORMULA.text
    # A label merged over several rows belongs to each of them. A merged header is still one row.
    for (top, left), (bottom, _) in merged_ranges:
        if top < len(values) and left < len(values[top]):
            for row in values[top + 1 : bottom + 1]:
                if _has_number(row):
                    row[left] = values[top][left]
    return SheetGrid(name, title, values)


def _check_area(last_cell: tuple[int, int], byte_count: int, name: str) -> None:
    area = (last_cell[0] + 1) * (last_cell[1] + 1)
    if area > MAX_FREE_CELL_COUNT + MAX_CELLS_PER_BYTE * byte_count:
        raise InputError(
            f"{name} extends to {format_address(*last_cell)}: {area:,} cells, nearly all empty. "
            "Clear the stray cells in its last row and column, or choose another sheet with --sheet."
        )


def _convert_cells(sheet: Any, name: str) -> list[list[Any]]:
    """Return the rows of `sheet` from A1. An error value becomes the text that the spreadsheet shows."""
    try:
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except BaseException as error:
        if not _is_duration_overflow(error):
            raise
        raise InputError(
            f"In {name}, row {_count_convertible_rows(sheet.iter_rows()) + 1} has a duration that is out of "
            "range. Give its cell a number format."
        ) from None
    return [[value.value if type(value) is CellError else value for value in row] for row in rows]


def _is_duration_overflow(error: BaseException) -> bool:
    """A Rust panic is a `BaseException` whose class cannot be imported."""
    return isinstance(error, OverflowError) or type(error).__name__ == "PanicException"


def _count_convertible_rows(rows: Iterable[object]) -> int:
    row_count = 0
    try:
        for _ in rows:
            row_count += 1
    except BaseException as error:
        if not _is_duration_overflow(error):
            raise
    return row_count


def _has_number(values: list[Any]) -> bool:
    """calamine returns an integer as a float from xlsx and ods, but as an int from xls and xlsb."""
    return not {float, int}.isdisjoint(map(type, values))
