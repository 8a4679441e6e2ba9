"""Read a spreadsheet that has one row of answers for each student.

Cells stay text, because the digits that a student typed determine the rounding of the answer.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from exactstat.arithmetic.parsing import quote_text
from exactstat.data.cells import normalize_text
from exactstat.data.formats.delimited import read_delimited
from exactstat.data.formats.workbook import is_workbook, read_workbook
from exactstat.data.grid import Grid, Row
from exactstat.data.options import UNBOUNDED, ReadOptions
from exactstat.data.summary_rows import find_summary_label
from exactstat.errors import InputError, format_list
from exactstat.exercises.marking.columns import ColumnIndex
from exactstat.exercises.marking.model import Submission

STUDENT, VARIANT = "student", "variant"
MAX_HEADER_LINE = 30


@dataclass(frozen=True)
class AnswerRow:
    """`cells` has the text under each header except `student` and `variant`."""

    source_name: str
    student: str
    variant_text: str | None
    cells: Mapping[str, str]

    def extract_submission(self, index: ColumnIndex) -> Submission:
        answers = {column: self.cells[column] for column in index.part_labels if column in self.cells}
        # Aliases apply only to columns that are absent, so an extra column cannot replace an answer.
        headers: dict[str, list[str]] = {column: [] for column in index.part_labels if column not in answers}
        for header in self.cells if headers else ():
            if len(columns := index.find_columns(header)) == 1 and columns[0] in headers:
                headers[columns[0]].append(header)
        if absent_columns := [column for column, matches in headers.items() if not matches]:
            raise InputError(
                f"{self.source_name} has no column {format_list(absent_columns, 'or')}. The template needs "
                f"{format_list([STUDENT, *index.part_labels], max_count=60)}."
            )
        for column, (header, *others) in headers.items():
            if others:
                raise InputError(
                    f"In {self.source_name}, {header} and {others[0]} both mean {column}. Remove one."
                )
            answers[column] = self.cells[header]
        return Submission(self.student, answers)


def read_answer_file(content: bytes, name: str, options: ReadOptions) -> list[AnswerRow]:
    if is_workbook(content):
        options.reject_inapplicable("a workbook", "encoding")
        grids = read_workbook(content, name, options.sheet)
    else:
        options.reject_inapplicable("a text file", "sheet")
        grids = read_delimited(content, name, options.encoding)
    tables = [(grid, header) for grid in grids if (header := _find_header(grid))]
    if not tables:
        raise InputError(f"{name} has no column {STUDENT!r}. Give that name to the column of names or IDs.")
    if len(sheets := [repr(grid.sheet) for grid, _ in tables if grid.sheet]) > 1:
        raise InputError(
            f"In {name}, the sheets {format_list(sheets)} have students. Choose one with --sheet."
        )
    grid, header = tables[0]
    rows = grid.read_body(header.number + 1, UNBOUNDED, header.extent).get_rows(slice(None))
    return _build_rows(grid.name, grid.row_noun, header, rows)


def convert_records(records: Iterable[Mapping[str, object]]) -> list[AnswerRow]:
    """Convert one mapping for each student. A key that a mapping lacks is an empty cell."""
    records = list(records)
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError("The answers must be a path, or a list with one dict for each student.")
    names = list(dict.fromkeys(name for record in records for name in record))
    header = Row.from_values(0, names)
    if not _has_student_column(header):
        raise InputError(f"The answers have no key {STUDENT!r}. Add each student's name or ID under it.")
    rows = [Row.from_values(number, map(record.get, names)) for number, record in enumerate(records, 1)]
    return _build_rows("the answers", "row", header, rows)


def _has_student_column(row: Row) -> bool:
    return STUDENT in map(str.casefold, row.texts)


def _find_header(grid: Grid) -> Row | None:
    return next(filter(_has_student_column, grid.read_head(MAX_HEADER_LINE)), None)


def _build_rows(source_name: str, row_noun: str, header: Row, rows: Sequence[Row]) -> list[AnswerRow]:
    names = [text.casefold() if text.casefold() in (STUDENT, VARIANT) else text for text in header.texts]
    if repeated_name := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"More than one column of {source_name} is called {repeated_name!r}. Remove one.")
    answer_rows: list[AnswerRow] = []
    row_numbers: dict[str, int] = {}
    for row in rows:
        location = f"In {source_name}, {row_noun} {row.number}"
        if row.extent > header.extent:
            raise InputError(f"{location} has more cells than the header. Quote each cell that has a comma.")
        cells = {name: row.get_text(index) for index, name in enumerate(names) if name}
        if not (student := normalize_text(cells.pop(STUDENT))):
            raise InputError(f"{location} has no student. Fill it in, or remove the {row_noun}.")
        if (first_number := row_numbers.setdefault(student, row.number)) != row.number:
            raise InputError(
                f"{location} repeats the student {quote_text(student)} of {row_noun} {first_number}. "
                "Keep one."
            )
        answer_rows.append(AnswerRow(source_name, student, cells.pop(VARIANT, None), cells))
    if (index := find_summary_label(students := list(row_numbers))) is not None:
        raise InputError(
            f"In {source_name}, {row_noun} {rows[index].number} ({quote_text(students[index])}) "
            "is labelled as a summary. Remove it, or if it is a student, write their full name."
        )
    return answer_rows
