"""Parse tables with one column per model, as stargazer, esttab, texreg and summary_col print them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from exactstat.printouts.printed_numbers import NUMBER, NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import PrintedColumn
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.printouts.table_parser.rows import PrintedRow

# The number of text lines, such as a level heading, that may separate two rows.
MAX_GAP_LINES = 3

_CELL = re.compile(
    rf"(?<!\S)(?:\((?P<std_error>{NUMBER})\)|(?P<value>{NUMBER}))\^?(?:\\sym)?[*+]{{0,4}}"
    r"(?: \(df ?= ?(?P<df1>\d{1,9})(?:; ?(?P<df2>\d{1,9}))?\))?(?!\S)"
)
_STATISTICS = (ColumnType.N, ColumnType.R_SQUARED, ColumnType.ADJUSTED_R_SQUARED, ColumnType.S, ColumnType.F)


@dataclass(frozen=True)
class _Cell:
    """`start` and `end` count cells in a line with tabs, and characters in any other."""

    start: int
    end: int
    match: re.Match[str]
    line: int

    def parse_group(self, group: str) -> PrintedNumber | None:
        text = self.match[group]
        return parse_printed_number(text, self.line, self.start) if text else None

    def overlaps_cell(self, other: _Cell) -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class _ParsedLine:
    number: int
    label: str
    cells: Sequence[_Cell]

    @property
    def has_std_errors(self) -> bool:
        return not self.label and bool(self.cells) and all(cell.match["std_error"] for cell in self.cells)


def parse_model_columns(
    lines: Sequence[PrintedLine], start: int
) -> tuple[list[list[PrintedRow]], int] | None:
    """Return the rows of each model and the end index, if a table's first coefficient is at `start`."""
    if start + 1 == len(lines) or not lines[start + 1].text.lstrip().startswith("("):
        return None
    if not _parse_line(lines[start + 1]).has_std_errors:
        return None
    parsed: list[_ParsedLine] = []
    statistics: dict[ColumnType, _ParsedLine] = {}
    end, gap = start, 0
    for index in range(start, len(lines)):
        if lines[index].is_rule:
            continue
        line = _parse_line(lines[index])
        column_type = header_patterns.match_statistic(line.label)
        is_next_table = column_type in statistics or (line.has_std_errors and ColumnType.N in statistics)
        gap = 0 if line.cells else gap + 1
        if gap > MAX_GAP_LINES or is_next_table or lines[index].is_prose or lines[index].is_heading:
            break
        parsed.append(line)
        if column_type in _STATISTICS and line.cells:
            statistics[column_type], end = line, index + 1
    if ColumnType.N not in statistics:
        return None
    counts = statistics[ColumnType.N]
    return [list(_build_rows(parsed, statistics, count)) for count in counts.cells], end


def _parse_line(line: PrintedLine) -> _ParsedLine:
    if "\t" in line.text:
        label, *texts = line.text.split("\t")
        matches = ((index, _CELL.fullmatch(text.strip())) for index, text in enumerate(texts, 1))
        cells = [
            _Cell(index, index + 1, match, line.cell_lines[index] if line.cell_lines else line.number)
            for index, match in matches
            if match
        ]
        return _ParsedLine(line.number, label.strip(), cells)
    cells = [_Cell(*match.span(), match, line.number) for match in _CELL.finditer(line.text)]
    return _ParsedLine(line.number, line.text[: cells[0].start if cells else None].strip(), cells)


def _build_rows(
    lines: Sequence[_ParsedLine], statistics: dict[ColumnType, _ParsedLine], count: _Cell
) -> Iterator[PrintedRow]:
    """Yield the statistics, and then the coefficients, of the model in the column of `count`."""

    def find_cell(line: _ParsedLine) -> _Cell | None:
        cells = [cell for cell in line.cells if cell.overlaps_cell(count)]
        return cells[0] if len(cells) == 1 else None

    summary: list[tuple[PrintedColumn, PrintedNumber]] = []
    for column_type, line in statistics.items():
        if (cell := find_cell(line)) is None:
            continue
        groups = {"value": column_type}
        if column_type in (ColumnType.S, ColumnType.F):
            groups["df2" if cell.match["df2"] else "df1"] = ColumnType.RESIDUAL_DF
        numbers = ((cell.parse_group(group), group_type) for group, group_type in groups.items())
        summary += [
            (PrintedColumn(group_type, line.label), number) for number, group_type in numbers if number
        ]
    yield PrintedRow(count.line, "", RowRole.MODEL, summary)

    for upper_line, lower_line in pairwise(lines):
        estimate_cell, error_cell = find_cell(upper_line), find_cell(lower_line)
        if not (lower_line.has_std_errors and upper_line.label and estimate_cell and error_cell):
            continue
        estimate, std_error = estimate_cell.parse_group("value"), error_cell.parse_group("std_error")
        if estimate and std_error and std_error.form is NumberForm.NUMBER and std_error.value:
            is_intercept = header_patterns.match_role(upper_line.label) is RowRole.INTERCEPT
            cells = [
                (PrintedColumn(ColumnType.ESTIMATE, ""), estimate),
                (PrintedColumn(ColumnType.SE, ""), std_error),
            ]
            yield PrintedRow(
                upper_line.number,
                upper_line.label,
                RowRole.INTERCEPT if is_intercept else RowRole.TERM,
                cells,
            )
