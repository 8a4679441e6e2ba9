"""A printout with its blanks filled, and the working that fills them."""

from collections.abc import Iterator, Mapping

from exactstat.arithmetic.ranges import Range, format_range
from exactstat.arithmetic.rounding import round_value
from exactstat.printouts.completion import Completion, FilledBlank
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser.headers import TableKind
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.solver.network import Quantity
from exactstat.render.document import (
    Block,
    Cell,
    Code,
    Document,
    Heading,
    ItemList,
    Paragraph,
    Strong,
    Table,
    Text,
)
from exactstat.render.math import Math, UprightText, make_symbol
from exactstat.solutions.notation import Notation
from exactstat.solutions.reports.audit import build_finding_note, build_remark_list, format_count
from exactstat.solutions.solver_reports.path_renderer import PathRenderer
from exactstat.solutions.value_formatting import TableFormatter

# The rows that every book has its own names for, by their labels in lower case.
_ROW_LETTERS = {
    **dict.fromkeys(("error", "residual", "residuals", "residual error", "within groups"), "E"),
    **dict.fromkeys(("model", "regression"), "R"),
    **dict.fromkeys(("treatment", "treatments", "between groups"), "TR"),
    **dict.fromkeys(("block", "blocks"), "BL"),
    "total": "T",
}
_OUT_OF_RANGE_NOTE = (
    "A value can lie just outside its range: it comes from a few numbers at face value, "
    "and the range from all of them together."
)
_SYMBOLS = {"R²": make_symbol("R", sup=2), "adjusted R²": make_symbol("R", "adj", 2)}


def build_completion_report(
    completion: Completion, name: str, digits: int, working: list[Block] | None = None
) -> Document:
    blanks = completion.blanks
    blocks: list[Block] = [Paragraph(_build_verdict(completion))]
    blocks += [build_finding_note(finding, digits) for finding in completion.findings]
    blocks += working or []
    if any(blank.value is not None or blank.code is not None for blank in blanks):
        blocks += [Heading("Answers"), _build_answer_table(completion, digits)]
        if any(
            blank.value and blank.range and not blank.range.overlaps_range(Range.from_value(blank.value))
            for blank in blanks
        ):
            blocks.append(Paragraph(_OUT_OF_RANGE_NOTE))
        blocks += [Heading("Completed"), *_build_completed_tables(completion, digits)]
    if unfilled_blanks := [blank for blank in blanks if blank.unfilled_reason]:
        blocks += [
            Heading("Left blank"),
            ItemList(
                [
                    _describe_unfilled(blank, completion.get_file_line(blank.printed_number.line))
                    for blank in unfilled_blanks
                ]
            ),
        ]
    if completion.remarks:
        blocks += [Heading("How the tables were read"), build_remark_list(completion.remarks)]
    return Document(f"The blanks of {name}", blocks)


def build_completion_steps(
    completion: Completion, name: str, digits: int, notation: Notation | None
) -> Document:
    working = PathRenderer(lambda quantity: _get_symbol(quantity, notation), digits)
    routes = [blank.route for blank in completion.blanks if blank.route is not None]
    blocks = list(working.render_paths(sorted(routes, key=lambda route: len(route.ancestors))))
    for blank in completion.blanks:
        if blank.route is not None and blank.route.is_given:
            copied = f"The {blank.route.quantity.name} ({blank.printed_number.text}) is printed elsewhere."
            blocks.append(Paragraph(copied))
        elif blank.code is not None and blank.quantity is not None:
            blocks.append(
                Paragraph([f"R marks the {blank.quantity.name} with ", _format_code(blank.code), "."])
            )
    return build_completion_report(completion, name, digits, [Heading("Working"), *blocks] if blocks else [])


def _get_symbol(quantity: Quantity, notation: Notation | None) -> Math:
    """Name `quantity` after the printout's row label, or as `notation` specifies."""
    key = quantity.symbol + _ROW_LETTERS.get(quantity.index.casefold(), "?")
    if notation is not None and key in notation:
        return notation[key]
    index = UprightText(quantity.index) if quantity.index else None
    if notation is not None and quantity.symbol == "b":
        return notation.format_coefficient(index)
    return (
        make_symbol(quantity.symbol, index)
        if index or quantity.symbol not in _SYMBOLS
        else _SYMBOLS[quantity.symbol]
    )


def _build_verdict(completion: Completion) -> Text:
    total = len(completion.blanks)
    filled = sum(not blank.unfilled_reason for blank in completion.blanks)
    if not total:
        return [Strong("No blank was found in a table.", "warning"), " Mark one as ?, ___, (a) or {1?}."]
    if completion.is_contradictory:
        return [Strong("The printed numbers contradict each other.", "bad"), " Correct them, and try again."]
    return [
        Strong(
            f"Filled {filled} of {format_count(total, 'blank')}.", "good" if filled == total else "warning"
        ),
        " Each value takes the printed numbers as exact; its range is all that their rounding allows.",
    ]


def _format_code(code: str) -> Text:
    return Code(code) if code else "no code"


def _build_answer_table(completion: Completion, digits: int) -> Block:
    printer = TableFormatter(digits)
    rows: list[list[Cell]] = []
    for blank in completion.blanks:
        if blank.quantity is None or blank.unfilled_reason:
            continue
        location: list[Cell] = [
            str(completion.get_file_line(blank.printed_number.line)),
            blank.printed_number.text,
        ]
        if blank.value is None or blank.range is None:
            rows.append([*location, f"code of {blank.quantity.index}", _format_code(blank.code or ""), None])
        else:
            is_short = len(repr(blank.value)) < 10
            value = (
                printer.format_exact_cell(blank.value)
                if is_short
                else printer.format_decimal_cell(blank.value)
            )
            rows.append(
                [
                    *location,
                    blank.quantity.name,
                    value,
                    "exact" if blank.range.is_point else format_range(blank.range),
                ]
            )
    return Table(["Line", "Blank", "Quantity", "Value", "Range"], rows, align="rllrl", key_column_count=2)


def _describe_unfilled(blank: FilledBlank, line: int) -> str:
    location = f"Line {line}, {blank.printed_number.text}"
    if blank.quantity is None:
        return f"{location}: {blank.unfilled_reason}."
    is_bounded = blank.range is not None and not blank.range.contains_range(blank.quantity.kind.domain)
    bound = f" It is {format_range(blank.range)}." if blank.range is not None and is_bounded else ""
    return f"{location} (the {blank.quantity.name}): {blank.unfilled_reason}.{bound}"


def _build_completed_tables(completion: Completion, digits: int) -> Iterator[Block]:
    """Each table that had a blank, and then the labelled statistics, with the answers in bold."""
    answers: dict[PrintedNumber, Cell] = {}
    for blank in completion.blanks:
        if blank.value is not None:
            answers[blank.printed_number] = Strong(
                str(round_value(blank.value, digits)) + ("%" if abs(blank.printed_number.unit) < 1 else "")
            )
        elif blank.code is not None:
            answers[blank.printed_number] = Strong(blank.code)

    statistics: list[list[Cell]] = []
    for table in completion.tables:
        if answers.keys().isdisjoint((*table.printed_numbers, *(row.code for row in table.rows if row.code))):
            continue
        if table.kind is TableKind.SUMMARY:
            statistics += [
                [column.text, _format_cell(number, answers)] for column, number in table.rows[0].cells
            ]
        else:
            yield _build_table(table, completion.get_file_line(table.line), answers)
    if statistics:
        yield Table([], statistics, TableKind.SUMMARY.value, align="lr")


def _build_table(table: PrintedTable, line: int, answers: Mapping[PrintedNumber, Cell]) -> Block:
    has_codes = any(row.code for row in table.rows if row.code)

    def build_cells(row: PrintedRow) -> list[Cell]:
        numbers = [*map(dict(row.cells).get, table.columns), *[row.code] * has_codes]
        return [row.label, *(_format_cell(number, answers) for number in numbers)]

    header = [
        table.label_header,
        *(column.text.replace("¦", "|") for column in table.columns),
        *[""] * has_codes,
    ]
    align = "l" + "r" * len(table.columns) + "l" * has_codes
    return Table(header, [build_cells(row) for row in table.rows], f"{table.kind.value}, line {line}", align)


def _format_cell(number: PrintedNumber | None, answers: Mapping[PrintedNumber, Cell]) -> Cell:
    return None if number is None or number.form is NumberForm.ABSENT else answers.get(number, number.text)
