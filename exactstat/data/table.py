"""Tables: files, uploads, dicts and frames behind one interface."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from exactstat.data.arrays import SAMPLE_CELL_COUNT, build_column, detect_library, take_values
from exactstat.data.body import read_body, select_columns, select_rows
from exactstat.data.cells import normalize_text
from exactstat.data.column import Column, ColumnSource
from exactstat.data.formats.binary import detect_binary_format, read_binary
from exactstat.data.formats.delimited import read_delimited
from exactstat.data.formats.frames import NamedColumns, extract_columns, extract_row_labels
from exactstat.data.formats.workbook import is_workbook, read_workbook
from exactstat.data.grid import Grid
from exactstat.data.header import locate_table
from exactstat.data.limbs import Indices
from exactstat.data.number_format import NumberFormat, count_decimal_marks
from exactstat.data.options import DataKeywords, ReadOptions
from exactstat.data.summary_rows import reject_summary_rows
from exactstat.data.text import read_bytes, source_name
from exactstat.data.threads import map_columns
from exactstat.errors import InputError, suggest_choices

TABLE_SAMPLE_CELL_COUNT = 2000


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory."""

    name: str
    content: bytes


@dataclass(frozen=True, eq=False)
class RowNumbering:
    """Maps a row index to its line or row in the source. Without `numbers`, rows are numbered from 1."""

    noun: str = "row"
    numbers: Indices | None = None

    def __call__(self, row: int) -> str:
        return f"{self.noun} {row + 1 if self.numbers is None else self.numbers[row]}"


class Table:
    """Named columns of equal length. A column is converted, and can raise an error, only when requested."""

    def __init__(
        self,
        name: str,
        columns: NamedColumns,
        options: ReadOptions,
        number_format: NumberFormat,
        numbering: RowNumbering,
        row_labels: Any = None,
        generated_names: Set[str] = frozenset(),
    ) -> None:
        self.name = name
        self.names = [column_name for column_name, _ in columns]
        self.options = options
        self.row_noun = numbering.noun
        self.generated_names = generated_names
        """The names, such as `column 4`, of columns that have none in the source."""
        self._values = dict(columns)
        self._length = len(columns[0][1]) if columns else 0
        self._number_format = number_format
        self._numbering = numbering
        self._row_labels = row_labels
        self._cache: dict[str, Column] = {}
        for label_name in options.labels:
            self._check_name(label_name)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the converted columns, which hold closures and are rebuilt on demand."""
        return vars(self) | {"_cache": {}}

    def __len__(self) -> int:
        return self._length

    def describe_row(self, row: int) -> str:
        return self._numbering(row)

    def get_row_numbers(self, rows: Indices | Sequence[int]) -> list[int]:
        indices, numbers = np.asarray(rows, np.intp), self._numbering.numbers
        return list((indices + 1 if numbers is None else numbers[indices]).tolist())

    @cached_property
    def row_labels(self) -> Column | None:
        """An unnamed first column, such as R's row names or a pandas index. It is not among `names`."""
        return None if self._row_labels is None else self._convert_column("row names", self._row_labels)

    def get_column(self, name: str) -> Column:
        if name not in self._cache:
            self._check_name(name)
            self._cache[name] = self._convert_column(name, self._values[name])
        return self._cache[name]

    def get_columns(self, names: Iterable[str]) -> list[Column]:
        names = list(names)
        # Only text in a polars series takes long to convert.
        if any(detect_library(self._values.get(name)) == "polars" for name in names):
            return map_columns(self.get_column, names, len(self))
        return list(map(self.get_column, names))

    def _check_name(self, name: str) -> None:
        if name not in self._values:
            raise InputError(
                f"There is no column {name!r} in {self.name}. {suggest_choices(name, self.names)}"
            )
        if len(self._values) < len(self.names) and self.names.count(name) > 1:
            raise InputError(
                f"More than one column of {self.name} is called {name!r}. "
                "Rename all but one, or select columns by position, as in --columns 1..3."
            )

    def _convert_column(self, name: str, values: Any) -> Column:
        source = ColumnSource(
            self.name, name, self._numbering, self._number_format, name in self.options.labels
        )
        return build_column(source, values)


def read_table(
    source: Any,
    required_names: Collection[str] = (),
    *,
    ragged: bool = False,
    **keywords: Unpack[DataKeywords],
) -> Table:
    """Read a path, `-`, an open file, an `Upload`, a dict of columns, a list of records or a frame.

    `required_names` identify the header of a file. With `ragged`, columns may differ in length.
    """
    options = ReadOptions.from_keywords(**keywords)
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        source = Upload(source_name(source), read_bytes(source))
    elif not detect_library(source) and callable(getattr(source, "read", None)):
        content = source.read()
        if isinstance(content, str):
            options.reject_inapplicable("a file that is open as text", "encoding")
            content = content.encode(errors="backslashreplace")
        source = Upload("the data", content)

    if not isinstance(source, Upload):
        options.reject_inapplicable("Python data", "sheet", "header", "encoding")
        return _from_columns("the data", extract_columns(source, ragged), options, extract_row_labels(source))
    if format_name := detect_binary_format(source.content):
        options.reject_inapplicable(f"the {format_name} format", "sheet", "header")
        columns = read_binary(source.content, source.name, format_name, options.encoding)
        return _from_columns(source.name, columns, options)
    if is_workbook(source.content):
        options.reject_inapplicable("a workbook", "encoding")
        grids = read_workbook(source.content, source.name, options.sheet)
    else:
        options.reject_inapplicable("a text file", "sheet")
        grids = read_delimited(source.content, source.name, options.encoding)
    return _from_grids(grids, required_names, options, ragged)


def _from_columns(name: str, columns: NamedColumns, options: ReadOptions, row_labels: Any = None) -> Table:
    """Build a table from a typed source, in which every row is an observation."""
    if options.names:
        if len(options.names) != len(columns):
            raise InputError(
                f"--names has {len(options.names)} names for the {len(columns)} columns of {name}."
            )
        columns = [(new_name, values) for new_name, (_, values) in zip(options.names, columns, strict=True)]
    if options.columns:
        indices = select_columns([column_name for column_name, _ in columns], options.columns, name)
        columns = [columns[index] for index in indices]
    numbering = RowNumbering()
    if options.rows and columns:
        rows = select_rows(np.arange(len(columns[0][1])) + 1, options.rows)
        columns = [(column_name, take_values(values, rows)) for column_name, values in columns]
        row_labels = None if row_labels is None else take_values(row_labels, rows)
        numbering = RowNumbering("row", rows + 1)
    return Table(name, columns, options, NumberFormat(options.decimal), numbering, row_labels)


def _from_grids(
    grids: Sequence[Grid], required_names: Collection[str], options: ReadOptions, ragged: bool
) -> Table:
    layout = locate_table(grids, required_names, options)
    grid = layout.grid
    names, body = read_body(layout, required_names, options, ragged)
    if not any(names.values()):
        raise InputError(f"The columns of {grid.name} have no names. Give them with --names.")
    first_index = next(iter(names))
    row_labels = None
    if not names[first_index]:
        row_labels = body.columns[first_index]
        del names[first_index]
    columns = [(name or f"column {index + 1}", body.columns[index]) for index, name in names.items()]
    generated_names = {name for name, _ in columns} - set(names.values())

    depth = min(SAMPLE_CELL_COUNT, TABLE_SAMPLE_CELL_COUNT // len(columns) + 1)
    sample = {
        normalize_text(cell) for _, values in columns for cell in values[:depth] if isinstance(cell, str)
    }
    number_format = NumberFormat(options.decimal, grid.separator, frozenset(count_decimal_marks(sample)))
    numbering = RowNumbering(grid.row_noun, body.row_numbers)
    table = Table(grid.name, columns, options, number_format, numbering, row_labels, generated_names)

    if not options.has_explicit_end:
        reject_summary_rows(grid, body, _iter_valid_columns(table, required_names), options)
    return table


def _iter_valid_columns(table: Table, required_names: Collection[str]) -> Iterator[Column]:
    """Convert columns on demand, starting with those that the analysis needs anyway."""
    for name in sorted(table.names, key=lambda name: name not in required_names):
        with suppress(InputError):
            yield table.get_column(name)
