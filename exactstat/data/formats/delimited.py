"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from exactstat.data.grid import Body, Grid, Row
from exactstat.data.number_format import is_number
from exactstat.data.text import decode_table
from exactstat.errors import InputError
from exactstat.newlines import normalize_newlines
lazy from exactstat.data.formats.large_csv import split_with_polars

# In order of precedence: a column name contains a comma more often than a tab.
SEPARATORS = "\t;|, "
SEPARATOR_SEARCH_BYTES = 1_000_000

# Below this size, `csv` finishes before polars is imported.
MIN_POLARS_BYTES = 400_000

_SEPARATOR_DECLARATION = re.compile(rb'"?sep=([^\w\n"\x80-\xff])"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(content: bytes, name: str, encoding: str | None) -> list[Grid]:
    """Return a grid for each separator that occurs in `content`, in order of precedence."""
    # ASCII is valid UTF-8, so a large file usually needs no decoding.
    if encoding is not None or not content.isascii() or b"\0" in content:
        content = decode_table(content, name, encoding).encode()
    elif b"\r" in content:
        content = normalize_newlines(content.decode()).encode()
    if declaration := _SEPARATOR_DECLARATION.match(content):
        return [TextGrid(name, content[declaration.end() - 1 :], declaration[1].decode())]
    # The tab grid also reads a single column, and the space grid also reads columns aligned with tabs.
    head = content[:SEPARATOR_SEARCH_BYTES]
    separators = {"\t", *(separator for separator in SEPARATORS if separator.encode() in head)}
    if b"\t\t" in head:
        separators.add(" ")
    return [TextGrid(name, content, separator) for separator in SEPARATORS if separator in separators]


@dataclass(eq=False)
class TextGrid(Grid):
    """UTF-8 `content` with line feeds. A space as `separator` means any run of spaces and tabs."""

    name: str
    content: bytes
    separator: str
    row_noun = "line"

    def read_head(self, last_number: int) -> list[Row]:
        text = self.content[: self._find_line_end(last_number)].decode()
        return [row for row in self._split_rows(text, 1, strict=False) if not row.is_blank]

    def read_body(self, first_number: int, last_number: int, width: int) -> Body:
        content = self.content[: self._find_line_end(last_number)]
        start = self._find_line_end(first_number - 1)
        if len(content) - start > MIN_POLARS_BYTES:
            body = split_with_polars(content, start, self.separator, first_number, width, self._split_rows)
            if body is not None:
                return body

        text = content[start:].decode()
        rows = [row for row in self._split_rows(text, first_number) if not (row.is_blank or row.is_comment)]
        if '"' in text:
            self._reject_swallowed_rows(rows, width)
        irregular_rows = {row.number: row for row in rows if len(row.cells) != width}
        cells = (row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in rows)
        columns = list(zip(*cells, strict=True)) or [()] * width
        return Body(columns, np.array([row.number for row in rows], np.intp), irregular_rows)

    def has_row_name_syntax(self, header: Row, first_row: Row) -> bool:
        header_line, line = (
            self.content[self._find_line_end(row.number - 1) : self._find_line_end(row.number)].decode()
            for row in (header, first_row)
        )
        name = first_row.cells[0]
        # With commas, an extra cell after a quoted word is more often a decimal comma.
        quoted_names = (f'"{name}" ', f'"{name}"\t', f'"{name}";', '"1"')
        is_quoted = header_line.startswith('"') and line.startswith(quoted_names)
        return is_quoted or header_line.startswith(" " * (line.find(name) + len(name) + 1))

    def _find_line_end(self, number: int) -> int:
        """Return the byte offset after line `number`."""
        if number >= len(self.content):
            return len(self.content)
        return sum(map(len, islice(io.BytesIO(self.content), number)))

    def _split_rows(self, text: str, first_number: int, strict: bool = True) -> Iterator[Row]:
        """Yield every row of `text`. Invalid quoting raises `InputError` if `strict` is set."""
        if self.separator == " ":
            text = "\n".join(line.strip(" ") for line in text.replace("\t", " ").split("\n"))
        elif '" ' in text:
            text = re.sub(f'" +(?={re.escape(self.separator)}|\n|$)', '"', text)
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=strict)
        number = first_number
        try:
            for cells in reader:
                yield Row(number, cells)
                number = first_number + reader.line_num
        except csv.Error as error:
            if not strict:
                return
            if "limit" in str(error) and '"' not in text:
                raise InputError(
                    f"In {self.name}, line {number} has a cell of over {csv.field_size_limit():,} "
                    "characters, which is the limit. Shorten it."
                ) from None
            raise self._make_quote_error(number) from None

    def _reject_swallowed_rows(self, rows: list[Row], width: int) -> None:
        """Two unmatched quotes, such as ditto marks, would merge the rows between them into one cell."""
        for row in rows:
            for cell in row.cells:
                if "\n" in cell:
                    inner_cells = cell.split("\n")[1].split(self.separator)
                    if len(inner_cells) == width > 1 and any(map(is_number, inner_cells)):
                        raise self._make_quote_error(row.number)

    def _make_quote_error(self, number: int) -> InputError:
        return InputError(
            f"In {self.name}, line {number} has a quote that does not close at the end of its cell. "
            "Close or remove it."
        )
