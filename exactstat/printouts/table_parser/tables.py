"""Find the tables and the labelled statistics of a document, in order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

from exactstat.printouts.printed_numbers import BLANK, NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import (
    Header,
    PrintedColumn,
    TableKind,
    parse_continuation_header,
    parse_header,
    split_df_column,
)
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.printouts.table_parser.model_columns import parse_model_columns
from exactstat.printouts.table_parser.row_roles import (
    apply_emmeans_rounding,
    apply_r_rounding,
    drop_exponentiated_estimates,
    ignore_nonstandard_columns,
    infer_row_roles,
    refine_table_kind,
    split_by_model,
)
from exactstat.printouts.table_parser.rows import PrintedRow, parse_row
from exactstat.printouts.table_parser.statistics import parse_equation, parse_statistics

# How many lines without numbers may interrupt a table, and how many before it may describe it.
MAX_GAP_LINES = 3
MAX_TITLE_LINES = 8
MAX_FOOTER_LINES = 4
MAX_ROW_COUNT = 1000
MAX_COLUMN_COUNT = 40

_LEGEND = re.compile(r"\s*Signif\w*\.? codes")
_NO_ROW = re.compile(rf"(?<!=)[=≈](?!=)|^{_LEGEND.pattern}")
_OMITTED_COEFFICIENT = re.compile(r"\((?:omitted|base|empty|dropped|constrained|exposure|offset)\)\s*$")
_MAY_BE_A_ROW = re.compile(r"\t|[\s(\[][-<]?\.?\d[\d.,]*+(?![\w^])|[?_□☐]\W*$|\(\w{1,4}\)|XX")
_MAY_HOLD_A_BLANK = re.compile(BLANK)
_PLAIN_BLANK = re.compile(rf"(?<!\S)(?=[?_{{])({BLANK})(?!\S)")
_BLANK_VALUE = re.compile(
    r"(?:[=≈±+×/√·;]\s*-?|\d,\s*|\b(?:is|are|of|to)\s+|[(\[](?=\S+,)|\[1\]\s+|[\d)]\s?[-*]\s?|\d\("
    r"|\\(?:sqrt|pm|[dt]?frac[\d.]*)\s*|:\s*(?=\?)|(?<![\w?])(?=[?_]++\s?[-+×/=≈±]\s?[\d(.]))"
    rf"(?=[?_{{])({BLANK})(?!\w)"
)


@dataclass(frozen=True, eq=False)
class PrintedTable:
    """Labelled statistics count as a table of one row."""

    kind: TableKind
    line: int
    columns: Sequence[PrintedColumn]
    rows: Sequence[PrintedRow]
    label_header: str = ""
    title: str = ""
    """The lines since the last table, and the headings."""
    response: str = ""
    follows_separator: bool = False
    """Prose, a heading or a command parts it from the table before."""

    def has_column(self, *column_types: ColumnType) -> bool:
        return any(column.column_type in column_types for column in self.columns)

    def get_rows(self, *roles: RowRole) -> list[PrintedRow]:
        return [row for row in self.rows if row.role in roles]

    def has_heading(self, pattern: re.Pattern[str]) -> bool:
        return _has_heading(self.columns, pattern)

    @property
    def is_flush_right(self) -> bool:
        """Whether the labels are right-aligned, so that their indents carry no information."""
        return len({row.indent + len(row.label) for row in self.rows}) == 1

    @property
    def model(self) -> str:
        return self.rows[0].model

    @property
    def printed_numbers(self) -> Iterator[PrintedNumber]:
        for row in self.rows:
            yield from (number for _, number in row.cells if number.form is not NumberForm.ABSENT)
            yield from (number for number in row.unassigned if number.form is not NumberForm.ABSENT)

    @property
    def blanks(self) -> list[PrintedNumber]:
        numbers = (*self.printed_numbers, *(row.code for row in self.rows if row.code))
        return [number for number in numbers if number.form is NumberForm.BLANK]


@dataclass
class ParsedTables:
    tables: list[PrintedTable] = field(default_factory=list)
    unrecognised: list[list[PrintedLine]] = field(default_factory=list)
    """Each run of lines of numbers that is no table of a known kind."""
    unassigned_blanks: list[PrintedNumber] = field(default_factory=list)


def find_tables(lines: Sequence[PrintedLine]) -> ParsedTables:
    return _TableParser(lines).read()


class _TableParser:
    def __init__(self, lines: Sequence[PrintedLine]) -> None:
        self.statistics = parse_statistics(lines)
        self.whole_lines = lines
        self.lines = [
            parsed.rest if parsed else line for line, parsed in zip(lines, self.statistics, strict=True)
        ]
        self.contents = ParsedTables()
        self.title: list[str] = []
        self.response = ""
        self.follows_separator = False

    def read(self) -> ParsedTables:
        index, numeric_line_count = 0, 0
        while index < len(self.lines):
            if (end := self._parse_model_columns_at(index)) is not None:
                index, numeric_line_count = end, 0
                continue
            if (end := self._parse_continuation_at(index) or self._parse_table_at(index)) is not None:
                for passed in range(index, end):
                    self._record_statistics(passed)
                index, numeric_line_count = end, 0
                continue
            line = self.lines[index]
            self._record_text(line)
            self._record_statistics(index)
            if rows := parse_equation(line):
                self._add_table(TableKind.EQUATION, line.number, [rows[0].cells[0][0]], rows)
            elif not line.is_rule:
                numeric_line_count = numeric_line_count + 1 if _is_mostly_numbers(line) else 0
                if numeric_line_count:
                    self.contents.unrecognised += [[]] if numeric_line_count == 1 else []
                    self.contents.unrecognised[-1].append(line)
            index += 1
        self._record_unassigned_blanks()
        return self.contents

    def _record_unassigned_blanks(self) -> None:
        """Whatever became of its line, no blank may go unmentioned."""
        tables = self.contents.tables
        parsed = Counter((blank.line, blank.text) for table in tables for blank in table.blanks)
        # In a label such as "Pressure (B)", a letter in brackets is a name.
        parsed.update(
            (row.line, name)
            for table in tables
            for row in table.rows
            for name in re.findall(r"\(\w+\)|\[\w\]|XX+", row.label)
        )
        for line in self.whole_lines:
            for blank in _find_blanks(line):
                # A row of LaTeX may run over several lines.
                key = next(
                    (key for key in product({line.number, *line.cell_lines}, [blank.text]) if parsed[key]),
                    None,
                )
                if key is None:
                    self.contents.unassigned_blanks.append(blank)
                else:
                    parsed[key] -= 1

    def _record_text(self, line: PrintedLine) -> None:
        if line.is_rule or line.text.lstrip().startswith("\\"):
            return
        is_part = header_patterns.PART_TITLE.fullmatch(header_patterns.fold_phrase(line.text[:100]))
        if (
            (line.is_heading and not is_part)
            or header_patterns.NEW_PRINTOUT.match(line.text)
            or line.is_prose
        ):
            self.follows_separator, self.response = True, ""
        if response := header_patterns.RESPONSE.search(line.text):
            self.response = response[1] or response[2]
        self.title.append(line.text)

    def _record_statistics(self, index: int) -> None:
        if (parsed := self.statistics[index]) is not None:
            self.follows_separator |= parsed.is_titled
            self.title.append(self.whole_lines[index].text)
            self._add_table(
                TableKind.SUMMARY, parsed.row.line, [column for column, _ in parsed.row.cells], [parsed.row]
            )

    def _add_table(
        self,
        kind: TableKind,
        line: int,
        columns: Sequence[PrintedColumn],
        rows: list[PrintedRow],
        label_header: str = "",
    ) -> None:
        title = "\n".join(self.title[-MAX_TITLE_LINES:])
        self.contents.tables.append(
            PrintedTable(
                kind, line, columns, rows, label_header, title, self.response, self.follows_separator
            )
        )
        self.title, self.follows_separator = [], False

    def _parse_header_at(self, index: int) -> tuple[Header, int] | None:
        """Return the header that starts at line `index`, and its end index."""
        following = self.lines[index + 1 : index + MAX_GAP_LINES + 4]
        if self.lines[index].is_rule or not any(_MAY_BE_A_ROW.search(line.text) for line in following):
            return None
        next_index = index + 1
        if next_index < len(self.lines) and self.lines[next_index].is_grid and self.lines[next_index].is_rule:
            next_index += 1
        parsed = parse_header(
            self.lines[index], self.lines[next_index] if next_index < len(self.lines) else None
        )
        return None if parsed is None else (parsed[0], index + 1 if parsed[1] == 1 else next_index + 1)

    def _parse_table_at(self, start: int) -> int | None:
        """Read the table that starts here, if one does, and tell where it ends."""
        if (parsed := self._parse_header_at(start)) is None:
            return None
        header, first = parsed
        body = (line.text for line in self.lines[first : first + MAX_GAP_LINES] if not line.is_rule)
        header = split_df_column(header, next(body, ""))
        rows, end = self._parse_rows(header, first)
        footer = (line.text for line in self.lines[end : end + MAX_FOOTER_LINES] if not line.is_prose)
        notes = "\n".join((*self.title[-MAX_TITLE_LINES:], *footer))
        if (restricted := ignore_nonstandard_columns(header, notes)) is not header:
            header, (rows, end) = restricted, self._parse_rows(restricted, first)
        if not any(row.cells for row in rows) or len(rows) > MAX_ROW_COUNT:
            return None

        title = [*self.title, *(line.text for line in self.lines[start:first])]
        for part in split_by_model(rows, header.kind):
            self.title = title
            resolved = infer_row_roles(part) if header.kind is TableKind.ANOVA else part
            self._add_table(
                refine_table_kind(header.kind, part),
                self.lines[start].number,
                header.columns,
                resolved,
                header.label_header,
            )
        return end

    def _parse_model_columns_at(self, start: int) -> int | None:
        if (parsed := parse_model_columns(self.whole_lines, start)) is None:
            return None
        models, end = parsed
        for rows in models:
            self._add_table(
                TableKind.MODEL_COLUMN, rows[0].line, [column for column, _ in rows[0].cells], rows
            )
        self.follows_separator = True
        return end

    def _parse_continuation_at(self, start: int) -> int | None:
        """Read more columns for the rows of the last table, if that is what starts here."""
        tables = self.contents.tables
        if not tables or self.follows_separator or len(self.title) > 1 or self.lines[start].is_rule:
            return None
        last = tables[-1]
        header = (
            parse_continuation_header(self.lines[start], last.kind) if last.kind in _WRAPPABLE_KINDS else None
        )
        if header is None:
            return None
        rows, end = self._parse_rows(header, start + 1)
        if (widened := _append_columns(last, header, rows)) is None:
            return None
        tables[-1], self.title = widened, []
        return end

    def _parse_rows(self, header: Header, first: int) -> tuple[list[PrintedRow], int]:
        has_codes = _has_heading(header.columns, header_patterns.R_HEADINGS)
        rows: list[PrintedRow] = []
        unread: list[PrintedRow] = []
        end, is_after_space = first, False
        for index in range(first, len(self.lines)):
            line = self.lines[index]
            if index - end > MAX_GAP_LINES or line.is_heading or line.is_prose or len(rows) > MAX_ROW_COUNT:
                break
            if line.is_rule:
                is_after_space |= not line.text.strip() and bool(rows)
                continue
            if _LEGEND.match(line.text):
                break
            if header.kind is TableKind.COEFFICIENTS and _OMITTED_COEFFICIENT.search(line.text):
                end = index + 1
                continue
            row = parse_row(line, header, has_codes=has_codes)
            if row is None:
                is_text = not line.is_grid and (len(line.text.split()) > 4 or ":" in line.text)
                if is_after_space or is_text or self._parse_header_at(index):
                    break
                label = line.text.split("\t")[0].strip()
                unread.append(
                    PrintedRow(line.number, label, header_patterns.match_role(label) or RowRole.TERM, ())
                )
                continue
            if not _is_table_row(row, rows, header, is_after_space):
                break
            # A row with nothing to read is still a row, and the others do not add up without it.
            rows += [
                element
                for element in unread
                if element.role is RowRole.TERM and header.kind is TableKind.ANOVA
            ]
            unread = []
            rows.append(row)
            end, is_after_space = index + 1, False
        if any(column.text.endswith((".ratio", ".CL", ".LCL")) for column in header.columns):
            rows = [apply_emmeans_rounding(row) for row in rows]
        if header.kind is TableKind.COEFFICIENTS and any(
            column.text == "statistic" for column in header.columns
        ):
            rows = drop_exponentiated_estimates(rows)
        is_from_r = has_codes or any(column.text in ("Sum Sq", "t value") for column in header.columns)
        return apply_r_rounding(rows) if is_from_r else rows, end


_WRAPPABLE_KINDS = (TableKind.ANOVA, TableKind.COEFFICIENTS)


def _append_columns(table: PrintedTable, header: Header, rows: Sequence[PrintedRow]) -> PrintedTable | None:
    """Return `table` with the columns of `header`, if `rows` match its rows and repeated cells."""
    earlier = {row.label: row for row in table.rows}
    if (
        not rows
        or len(earlier) < len(table.rows)
        or any(not row.cells or row.label not in earlier for row in rows)
    ):
        return None
    old = {(column.column_type, column.alpha) for column in table.columns}
    new = [column for column in header.columns if (column.column_type, column.alpha) not in old]
    for row in rows:
        earlier_row = earlier[row.label]
        stated = {(column.column_type, number.text) for column, number in earlier_row.cells}
        stated |= {
            (column.column_type, number.text)
            for column, number in row.cells
            if _is_blank(earlier_row[column.column_type])
        }
        if any(
            column not in new and (column.column_type, number.text) not in stated
            for column, number in row.cells
        ):
            return None
        more = [cell for cell in row.cells if cell[0] in new]
        earlier[row.label] = replace(
            earlier_row, cells=[*earlier_row.cells, *more], code=earlier_row.code or row.code
        )
    return replace(table, columns=[*table.columns, *new], rows=list(earlier.values()))


def _is_blank(number: PrintedNumber | None) -> bool:
    return number is not None and number.form is NumberForm.BLANK


def _has_heading(columns: Sequence[PrintedColumn], pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(header_patterns.fold_phrase(column.text)) for column in columns)


def _is_table_row(row: PrintedRow, rows: list[PrintedRow], header: Header, is_after_space: bool) -> bool:
    """Whether a line that ends in numbers is a row of the table, or the start of something else."""
    is_closing = row.role in (RowRole.ERROR, RowRole.TOTAL)
    if row.label.endswith(":") and not is_closing and len(row.cells) < len(header.columns):
        return False
    is_factor_level = header.kind is TableKind.COEFFICIENTS and len(row.cells) == len(header.columns)
    has_numeric_label = rows and rows[0].label[:1].isalpha() and re.fullmatch(r"[-\d. ]*", row.label)
    if has_numeric_label and not header.has_cells and not (is_factor_level and row.label):
        return False  # the axis under a text plot
    if not is_after_space:
        return (
            is_closing
            or len(row.cells) + len(row.unassigned) >= min(2, len(header.columns))
            or header.has_cells
        )
    if header.kind is TableKind.SUMMARY:
        return False
    if rows[-1].role is RowRole.TOTAL:
        return row.role is RowRole.TOTAL
    return is_closing or len(row.cells) == len(header.columns)


def _parse_line_numbers(line: PrintedLine) -> list[PrintedNumber]:
    words = islice(re.finditer(r"[^\s,;]\S*?(?=[,;]?(?:\s|$))", line.text), MAX_COLUMN_COUNT)
    numbers = (parse_printed_number(word[0], line.number, word.start()) for word in words)
    return [number for number in numbers if number and number.form is not NumberForm.ABSENT]


def _is_mostly_numbers(line: PrintedLine) -> bool:
    if line.is_prose or _NO_ROW.search(line.text):
        return False
    numbers, words = _parse_line_numbers(line), min(len(line.text.split()), MAX_COLUMN_COUNT)
    if len(numbers) > 1 and any(number.is_stated for number in numbers):
        return (2 if len(numbers) < 4 else 3) * len(numbers) >= words
    # Decimals in wrappings that are not known, as in {[0.25]}, still make a row.
    decimals = len(re.findall(r"\d\.\d+[^\s\d]", line.text))
    return decimals > 1 and not re.search(r"[a-z]{3} [a-z]{3}|^\s*[\\>]", line.text)


def _find_blanks(line: PrintedLine) -> list[PrintedNumber]:
    """In a sentence, (a) numbers a question and ? ends one, so there a blank must stand for a value."""
    if line.is_rule or not _MAY_HOLD_A_BLANK.search(line.text):
        return []
    blanks = [number for number in _parse_line_numbers(line) if number.form is NumberForm.BLANK]
    is_row = not line.is_prose and (line.is_grid or len(blanks) > 1) and ":" not in line.text
    marks = (_PLAIN_BLANK if is_row else _BLANK_VALUE).finditer(line.text)
    parsed = {
        mark.start(1): PrintedNumber(mark[1], line.number, mark.start(1), NumberForm.BLANK) for mark in marks
    }
    if _is_mostly_numbers(line):
        parsed |= {blank.column: blank for blank in blanks if blank.column or "(" not in blank.text}
    return list(parsed.values())
