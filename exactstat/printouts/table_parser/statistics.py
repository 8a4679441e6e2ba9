"""Statistics that stand beside their labels, such as "R-Sq = 98.2%", and the fitted equation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from exactstat.printouts.printed_numbers import BLANK, NUMBER, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import MAX_HEADING_WORDS, MEASURES_OF_FIT, PrintedColumn
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.printouts.table_parser.rows import PrintedRow

_VALUE = rf"(?:[<>]\s?)?(?:{NUMBER}|{BLANK})(?:\s?%)?"
_COUNT = rf"(?:[0-9]{{1,12}}|{BLANK})"
_STATISTIC = re.compile(
    rf"""
    (?:\(\s*(?P<first>{_COUNT})\s*,\s*(?P<second>{_COUNT})\s*\)\s*)?
    (?P<sign>(?:[=:≈]\s*|(?<=\s)|(?=<)))
    (?:(?=\S{{0,200}}?[/√\\])(?:[-√\d/()]|\\sqrt){{1,200}}+\s+[=≈]\s+)?
    (?P<value>{_VALUE})\^?\**+(?![\w^/(√]|\\[a-z]|\.\d|[,:]\d)
    (?:
        \s+on\s+(?P<on>{_COUNT})(?:\s+and\s+(?P<and>{_COUNT}))?\s+(?:degrees?\ of\ freedom|DF|df|d\.f\.)
      | \s*\(df\s?=\s?(?P<df>\d+)(?:[;,]\s?(?P<df2>\d+))?\)
    )?
    (?!\s*[-+×*/=≈±·]\s|\s*[×/=≈±·]|\s+{_VALUE}(?!\S)|\s+(?:per|each|in)\b)
    """,
    re.VERBOSE,
)

_RUNNING_TEXT = re.compile(r" [a-z]+ ")

# With no = or : after them, these are more often the labels of rows.
_MIN_BARE_LABEL_LENGTH = 2
_MIN_COLUMN_DISTANCE = 30


@dataclass(frozen=True, slots=True)
class Statistics:
    row: PrintedRow
    rest: PrintedLine
    """The line with the statistics masked, since Stata prints them beside a table."""
    is_titled: bool


def parse_statistics(lines: Sequence[PrintedLine]) -> list[Statistics | None]:
    """Return the labelled statistics of each line, except in a block that has several models side by side."""
    results: list[Statistics | None] = []
    for has_statistics, group in groupby(map(_parse_line, lines), key=bool):
        block = list(group)
        is_ambiguous = has_statistics and _has_parallel_models([item.row for item in block if item])
        results += [None] * len(block) if is_ambiguous else block
    return results


def _has_parallel_models(rows: Sequence[PrintedRow]) -> bool:
    """Whether a statistic occurs twice in one line, or in two columns of text."""
    offsets: dict[ColumnType, list[int]] = {}
    for row in rows:
        cells = [cell for cell in row.cells if cell[0].column_type is not ColumnType.OTHER]
        if len({column.column_type for column, _ in cells}) < len(cells):
            return True
        for column, number in cells:
            offsets.setdefault(column.column_type, []).append(number.column)
    return any(max(values) - min(values) > _MIN_COLUMN_DISTANCE for values in offsets.values())


def _parse_line(line: PrintedLine) -> Statistics | None:
    text = line.text
    if line.is_heading or line.is_prose or text.startswith(">>> ") or not re.search(r"[A-Za-zη]", text):
        return None
    cells: list[tuple[PrintedColumn, PrintedNumber]] = []
    rest, position, is_titled = text, 0, False
    for match in _STATISTIC.finditer(text):
        labelled = _find_label(text, position, match.start())
        position = match.end()
        if labelled is None:
            continue
        column_type, start = labelled
        label = text[start : match.start()].strip(" \t(&")
        is_bare = not match["sign"] and not match["first"] and not match["value"].startswith("<")
        if re.fullmatch(rf"{BLANK}|.*[-+*/×^]|[-+*/×].*", text[start : match.start()].strip()):
            continue
        if (is_bare and len(label) < _MIN_BARE_LABEL_LENGTH) or (
            match["first"] and column_type is not ColumnType.F
        ):
            continue
        if is_bare and _RUNNING_TEXT.match(text, position) and not match["on"]:
            continue  # as in "observations 1 to 18"
        if re.search(r"(?<![-+=])[-+*/×√]\s?$", text[max(start - 3, 0) : start]) and text[:start].strip(
            "-+* "
        ):
            continue  # as in 1 − R² = 0.1
        is_titled |= not cells and re.search(r"\w[:,]\s*$", text[:start]) is not None
        cells += _parse_cells(match, column_type, label, line.number)
        rest = rest[:start] + re.sub(r"[^\t]", " ", text[start:position]) + rest[position:]
    cells = _drop_ambiguous_cells(cells)
    if not cells:
        return None
    return Statistics(
        PrintedRow(line.number, "", RowRole.MODEL, cells), replace(line, text=rest.rstrip()), is_titled
    )


def _drop_ambiguous_cells(
    cells: list[tuple[PrintedColumn, PrintedNumber]],
) -> list[tuple[PrintedColumn, PrintedNumber]]:
    """A lone letter, such as n or F, may be a group's or a term's. Beside R², it is the model's."""
    column_types = {column.column_type for column, _ in cells}
    other_types = (ColumnType.OTHER, ColumnType.LOG_LIKELIHOOD, ColumnType.AIC, ColumnType.BIC)
    if not column_types.isdisjoint(MEASURES_OF_FIT) and column_types.isdisjoint(other_types):
        return cells
    has_apa_p = any(column.column_type is ColumnType.P and "F" not in column.text for column, _ in cells)
    is_f_alone = (
        column_types - {ColumnType.P} == {ColumnType.F, ColumnType.NUMERATOR_DF, ColumnType.DENOMINATOR_DF}
        and not has_apa_p
    )
    has_lone_f = any(column.column_type is ColumnType.F and len(column.text) == 1 for column, _ in cells)
    its_own = (ColumnType.NUMERATOR_DF, ColumnType.DENOMINATOR_DF, ColumnType.P) if has_lone_f else ()
    return (
        cells
        if is_f_alone
        else [cell for cell in cells if len(cell[0].text) > 1 and cell[0].column_type not in its_own]
    )


def _find_label(text: str, earliest: int, end: int) -> tuple[ColumnType, int] | None:
    """Return the longest recognised label of `text` that ends at `end`, with its start."""
    earliest = max(earliest, end - 120)
    before = re.sub(r"(?<=[A-Z]), s$", "", text[earliest:end].rstrip())
    before_gap = max(
        before.rfind("  "), before.rfind("\t"), before.rfind(","), before.rfind(";"), before.rfind("=")
    )
    starts = [word.start() for word in re.finditer(r"(?<!\S)[\w(]\S*", before) if word.start() > before_gap]
    for start in starts[-MAX_HEADING_WORDS:]:
        if (column_type := header_patterns.match_statistic(before[start:])) is not None:
            # "Sample r" or "Coeff of s" is something else that merely ends like a statistic.
            is_tail = start != starts[0] and len(before) - start < 3 and before[:start].rstrip()[-1].isalpha()
            return None if is_tail else (column_type, earliest + start)
    return None


def _parse_cells(
    match: re.Match[str], column_type: ColumnType, label: str, line: int
) -> Iterator[tuple[PrintedColumn, PrintedNumber]]:
    groups = {"value": PrintedColumn(column_type, label)}
    error_df, model_df = (
        PrintedColumn(ColumnType.DENOMINATOR_DF, "error df"),
        PrintedColumn(ColumnType.NUMERATOR_DF, "model df"),
    )
    if column_type is ColumnType.F:
        for first, second in (("first", "second"), ("on", "and"), ("df", "df2")):
            groups |= {first: model_df, second: error_df} if match[second] else {}
    elif column_type is ColumnType.S:
        groups |= dict.fromkeys(("on", "df"), PrintedColumn(ColumnType.RESIDUAL_DF, "error df"))
    for group, column in groups.items():
        if match[group] and (
            number := parse_printed_number(re.sub(r"\s", "", match[group]), line, match.start(group))
        ):
            is_padded = group == "value" and header_patterns.fold_phrase(label) == "residualstandarderror"
            yield column, number.widen_for_padding(4) if is_padded else number


_COEFFICIENT = rf"(?:{NUMBER}|{BLANK})"
_TERM = re.compile(rf"\s([-+])\s*({_COEFFICIENT})\s?[*×·]?\s?([A-Za-z](?:(?!\s[-+]\s).){{0,60}})")
_EQUATION = re.compile(rf"\s*+[^=]{{1,40}}=\s*+(-\s?)?({_COEFFICIENT})(?=\s[-+]\s)")


def parse_equation(line: PrintedLine) -> list[PrintedRow]:
    """The coefficients in a line such as "Heat = 71.6 + 1.45 x1 - 0.237 x4"."""
    text = line.text.rstrip()
    start = _EQUATION.match(text)
    if start is None or text.count("=") > 1:
        return []
    terms = [("-" if start[1] else "+", start[2], "Constant", start.start(2))]
    position = start.end()
    while term := _TERM.match(text, position):
        terms.append((term[1], term[2], term[3].strip(), term.start(2)))
        position = term.end()
    column = PrintedColumn(ColumnType.ESTIMATE, "Coefficient")
    rows: list[PrintedRow] = []
    for sign, number, label, index in terms:
        printed_number = parse_printed_number(number, line.number, index)
        if printed_number is None or position < len(text):
            return []
        if sign == "-":
            printed_number = replace(printed_number, value=-printed_number.value, unit=-printed_number.unit)
        rows.append(
            PrintedRow(
                line.number, label, RowRole.TERM if rows else RowRole.INTERCEPT, [(column, printed_number)]
            )
        )
    return rows
