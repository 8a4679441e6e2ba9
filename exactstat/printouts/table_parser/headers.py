"""Recognise the heading line of a table by what its headings mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache

from flint import fmpq

from exactstat.arithmetic.parsing import parse_rational
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType
from exactstat.printouts.table_parser.lines import PrintedLine

MAX_HEADING_WORDS = 6
MAX_HEADER_WORDS = 60

SUMS_OF_SQUARES = (ColumnType.SS, ColumnType.SEQUENTIAL_SS, ColumnType.ADJUSTED_SS)
BOTH_DFS = (ColumnType.NUMERATOR_DF, ColumnType.DENOMINATOR_DF)
MEASURES_OF_FIT = (ColumnType.R_SQUARED, ColumnType.ADJUSTED_R_SQUARED)

WITH_DF = re.compile(r"t\s?\((?P<t_df>\d{1,9})\)|F\s?\(\d{1,9},\s?\d{1,9}\)")

_CONFINT_HEADER = re.compile(r"\s*((\d\d?(?:\.\d{1,3})?) ?%)\s+((\d\d(?:\.\d{1,3})?) ?%)\s*")
_NAMES_BETA = re.compile("β|beta", re.IGNORECASE)

# In "DF Adj SS" and "R Square Adjusted R Square", the adjustment belongs to the second heading.
_ENDS_ADJUSTED = re.compile(r" adj(?:usted|\.)?$", re.IGNORECASE)
_MAY_BE_ADJUSTED = re.compile(r" (?:R|SS|MS|Sum|Mean|[Pp])")

# Headings over cells that hold two numbers.
_PAIRED_COLUMNS = {
    ColumnType.INTERVAL: (ColumnType.LOWER, ColumnType.UPPER),
    ColumnType.ESTIMATE_WITH_SE: (ColumnType.ESTIMATE, ColumnType.SE),
    ColumnType.MEAN_WITH_SD: (ColumnType.MEAN, ColumnType.SD),
}


class TableKind(Enum):
    ANOVA = "Analysis of variance"
    TESTS = "F tests"
    NESTED = "Comparison of models"
    SINGLE_TERMS = "Terms added or dropped"
    COEFFICIENTS = "Coefficients"
    CONTRASTS = "Comparisons"
    GROUPS = "Groups"
    SUMMARY = "Summary of fit"
    EQUATION = "Fitted equation"
    INTERVALS = "Intervals"
    MODEL_COLUMN = "One of several models"


@dataclass(frozen=True, eq=False, slots=True)
class PrintedColumn:
    """`start` and `end` count characters in a line of text, and cells in a line that has tabs."""

    column_type: ColumnType
    text: str
    start: int = 0
    end: int = 0
    alpha: fmpq | None = None
    """One less the level of an interval, or the level of a critical value, if the heading gives it."""


@dataclass(frozen=True, slots=True)
class Header:
    kind: TableKind
    label_header: str
    """The heading of the row labels."""
    columns: Sequence[PrintedColumn]
    has_cells: bool
    is_aligned: bool
    """Whether numbers stand under their headings. Pasting often squeezes the spaces out."""


def parse_header(line: PrintedLine, next_line: PrintedLine | None) -> tuple[Header, int] | None:
    """Parse the header that starts at `line`. Return it with its line count, 1 or 2."""
    if header := _parse_confint_header(line):
        return header, 1
    line = _replace_stray_tabs(line)
    label_header, columns = _parse_headings(line)
    if not columns:
        return None
    has_cells = "\t" in line.text.strip(" ")
    lower_label_header, lower = _parse_headings(next_line) if next_line is not None else ("", [])
    if next_line is not None and lower and has_cells == ("\t" in next_line.text.strip(" ")):
        both = f"{line.text} {next_line.text}"
        if not has_cells and (
            header := _build_header(
                *_split_label_header(_merge_wrapped_headings(line, next_line)), has_cells, both
            )
        ):
            return header, 2
        stacked = _stack_cell_headings(columns, lower) if has_cells else _stack_text_headings(columns, lower)
        adds_something = has_cells or len(stacked) > len(lower)
        if adds_something and (
            header := _build_header(label_header or lower_label_header, stacked, has_cells, both)
        ):
            return header, 2
    header = _build_header(label_header, columns, has_cells, line.text)
    return None if header is None else (header, 1)


def _parse_confint_header(line: PrintedLine) -> Header | None:
    """R's `confint` heads its two columns with complementary percentages."""
    match = _CONFINT_HEADER.fullmatch(line.text)
    if (
        match is None
        or parse_rational(match[2]) + parse_rational(match[4]) != 100
        or parse_rational(match[2]) >= 50
    ):
        return None
    alpha, has_cells = parse_rational(match[2]) / 50, "\t" in line.text
    columns = []
    for column_type, group in ((ColumnType.LOWER, 1), (ColumnType.UPPER, 3)):
        cell_index = line.text.count("\t", 0, match.start(group))
        start, end = (cell_index, cell_index + 1) if has_cells else match.span(group)
        columns.append(PrintedColumn(column_type, match[group], start, end, alpha))
    return Header(TableKind.INTERVALS, "", columns, has_cells, is_aligned=True)


def _replace_stray_tabs(line: PrintedLine) -> PrintedLine:
    """Treat the tabs of `line` as spaces if several headings occur between two of them."""
    if line.is_grid or "\t" not in line.text or len(line.text.split()) > MAX_HEADER_WORDS:
        return line
    for cell in line.text.split("\t"):
        column_types = [column.column_type for column in _match_headings(cell)]
        if len(column_types) > 1 and ColumnType.OTHER not in column_types and not _get_column_type(cell):
            return replace(line, text=" ".join(line.text.split()))
    return line


def parse_continuation_header(line: PrintedLine, kind: TableKind) -> Header | None:
    """Further headings for the rows of a table that was too wide for the page."""
    label_header, columns = _parse_headings(line)
    return (
        _build_header(label_header, columns, "\t" in line.text.strip(" "), line.text, kind)
        if columns
        else None
    )


def split_df_column(header: Header, first_row: str) -> Header:
    """The header of a list of F tests, if its one column of df holds pairs such as "2, 24"."""
    has_pair = re.search(r"(?<![\d.,])\d+(?:, \d+|,\d{1,2})(?![\d.,])", first_row)
    column_types = {column.column_type for column in header.columns}
    if (
        not has_pair
        or not column_types.isdisjoint((*SUMS_OF_SQUARES, ColumnType.MS))
        or header.kind is not TableKind.ANOVA
    ):
        return header
    columns = [
        replace(column, column_type=column_type)
        for column in header.columns
        for column_type in (BOTH_DFS if column.column_type is ColumnType.DF else [column.column_type])
    ]
    return replace(header, kind=TableKind.TESTS, columns=columns)


def find_header_end(text: str) -> int:
    """Return the offset at which a header in `text` runs into a row, or 0."""
    columns = list(_match_headings(text))
    while columns and columns[-1].column_type is ColumnType.OTHER:
        columns.pop()
    return columns[-1].end if _classify_header({column.column_type for column in columns}) else 0


def _parse_headings(line: PrintedLine) -> tuple[str, list[PrintedColumn]]:
    text = line.text
    if line.is_heading or len(text.split()) > MAX_HEADER_WORDS or "=" in text or line.is_prose:
        return "", []
    if "\t" in text.strip(" "):
        cells = enumerate(cell.strip() for cell in text.split("\t"))
        columns = [
            PrintedColumn(_get_column_type(cell) or ColumnType.OTHER, cell, index, index + 1)
            for index, cell in cells
            if cell
        ]
    else:
        columns = _merge_unknown_words(list(_match_headings(text)), text)
    if any(
        column.column_type is ColumnType.OTHER and re.fullmatch(r"[-<\d.,e+]+", column.text)
        for column in columns
    ):
        return "", []
    return _split_label_header(columns)


def _split_label_header(columns: list[PrintedColumn]) -> tuple[str, list[PrintedColumn]]:
    """Split `columns` into the heading of the row labels and the other headings."""
    recognized_indices = [index for index, column in enumerate(columns) if _get_column_type(column.text)]
    if not recognized_indices:
        return "", []
    # A first heading such as "Coefficient" may stand over the names, with the estimates beside it.
    first = recognized_indices[0] + (
        len(recognized_indices) > 1
        and recognized_indices[0] == 0
        and columns[0].column_type is columns[1].column_type is ColumnType.ESTIMATE
    )
    return " ".join(column.text for column in columns[:first]), columns[first:]


@lru_cache(maxsize=8192)
def _get_column_type(phrase: str) -> ColumnType | None:
    """Return the column type of `phrase`, ignoring a redundant gloss as in "Sum of squares (SS)"."""
    if with_df := WITH_DF.fullmatch(phrase):
        return ColumnType.T if with_df["t_df"] else ColumnType.F
    if (column_type := header_patterns.match_heading(phrase)) is not None:
        # Without their brackets, "B SE" and "SE β" are two headings.
        is_compound = column_type in (ColumnType.ESTIMATE_WITH_SE, ColumnType.MEAN_WITH_SD) or (
            column_type is ColumnType.SE and _NAMES_BETA.search(phrase)
        )
        return None if is_compound and not re.search(r"[(±_]| of ", phrase) else column_type
    if glossed := re.fullmatch(r"([^(]+)\((.+)\)", phrase):
        column_type = header_patterns.match_heading(glossed[1])
        return column_type if column_type is header_patterns.match_heading(glossed[2]) else None
    return None


def _match_headings(text: str) -> Iterator[PrintedColumn]:
    """Split `text` by longest match into recognised headings and unrecognised words."""
    words = [word for word in re.finditer(r"\S+", text) if word[0].strip("-+")]
    index = 0
    while index < len(words):
        start, column_type, length = words[index].start(), None, 1
        for count in range(min(MAX_HEADING_WORDS, len(words) - index), 0, -1):
            phrase = text[start : words[index + count - 1].end()]
            is_cut_short = _ENDS_ADJUSTED.search(phrase) and _MAY_BE_ADJUSTED.match(text, start + len(phrase))
            if (
                "  " not in phrase
                and not is_cut_short
                and (column_type := _get_column_type(phrase)) is not None
            ):
                length = count
                break
        end = words[index + length - 1].end()
        yield PrintedColumn(column_type or ColumnType.OTHER, text[start:end], start, end)
        index += length


def _merge_unknown_words(columns: list[PrintedColumn], text: str) -> list[PrintedColumn]:
    """Merge each unrecognised word into the adjacent heading, if wide gaps separate the headings."""
    has_gaps = len(re.findall(r"\S  +(?=\S)", text)) > 1
    joined: list[PrintedColumn] = []
    has_begun = False
    for column in columns:
        last = joined[-1] if joined else None
        is_known = _get_column_type(column.text) is not None
        touches = (
            last is not None
            and column.start == last.end + 1
            and not (is_known and _get_column_type(last.text))
        )
        if (
            last
            and touches
            and has_begun
            and (has_gaps or column.column_type is ColumnType.MEAN or column.text[0] == "(")
        ):
            column_type = ColumnType.MEAN if column.column_type is ColumnType.MEAN else ColumnType.OTHER
            joined[-1] = PrintedColumn(column_type, text[last.start : column.end], last.start, column.end)
        else:
            joined.append(column)
        has_begun |= is_known
    return joined


def _merge_wrapped_headings(line: PrintedLine, next_line: PrintedLine) -> list[PrintedColumn]:
    """Merge headings that wrap from `line` to `next_line`, such as "SE of" and "Difference"."""
    upper, lower = (list(re.finditer(r"\S+(?: \S+)*", element.text)) for element in (line, next_line))
    columns: list[PrintedColumn] = []
    for cell in lower:
        upper_words = [top for top in upper if top.start() < cell.end() and cell.start() < top.end()]
        text = " ".join(part[0] for part in (*upper_words, cell))
        if columns and _get_column_type(text) is None:
            return []
        upper = [top for top in upper if top not in upper_words]
        columns.append(PrintedColumn(_get_column_type(text) or ColumnType.OTHER, text, *cell.span()))
    return [] if upper else columns


def _stack_cell_headings(upper: list[PrintedColumn], lower: list[PrintedColumn]) -> list[PrintedColumn]:
    return sorted(
        {column.start: column for column in (*upper, *lower)}.values(), key=lambda column: column.start
    )


def _stack_text_headings(upper: list[PrintedColumn], lower: list[PrintedColumn]) -> list[PrintedColumn]:
    """SPSS puts t and Sig. a line above the headings that they follow."""
    column_types = [column.column_type for column in lower]
    if column_types[0] is ColumnType.R_SQUARED_CHANGE:
        return [*(column for column in upper if column.column_type is not ColumnType.OTHER), *lower]
    tests = [
        column for column in upper if column.column_type in {ColumnType.T, ColumnType.P} - set(column_types)
    ]
    after = sum(
        column_type in (ColumnType.ESTIMATE, ColumnType.SE, ColumnType.BETA) for column_type in column_types
    )
    return [*lower[:after], *tests, *lower[after:]]


def _build_header(
    label_header: str, columns: list[PrintedColumn], has_cells: bool, text: str, kind: TableKind | None = None
) -> Header | None:
    columns = [
        replace(column, column_type=column_type)
        for column in columns
        for column_type in _PAIRED_COLUMNS.get(column.column_type, [column.column_type])
    ]
    column_types = {column.column_type for column in columns}
    kind = kind or _classify_header(column_types)
    unknown_count = sum(
        column.column_type is ColumnType.OTHER and not _get_column_type(column.text) for column in columns
    )
    if kind is None or (not has_cells and 2 * unknown_count > len(columns)):
        return None
    if kind is TableKind.COEFFICIENTS and re.search(
        r"contrast|compar|pair|hypothes", label_header, re.IGNORECASE
    ):
        kind = TableKind.CONTRASTS

    overrides = _get_contextual_types(kind, column_types)
    if any(column.column_type is ColumnType.SE and _NAMES_BETA.search(column.text) for column in columns):
        overrides = overrides | (
            {} if ColumnType.ESTIMATE in column_types else {ColumnType.BETA: ColumnType.ESTIMATE}
        )
    resolved: list[PrintedColumn] = []
    for column in columns:
        column_type = overrides.get(column.column_type, column.column_type)
        if column.column_type is ColumnType.T and not column.text.casefold().startswith("stat"):
            column_type = ColumnType.T  # only a bare "statistic" may be an F
        if column_type in (ColumnType.LOWER, ColumnType.UPPER):
            resolved.append(replace(column, alpha=_parse_alpha(column.text) or _parse_alpha(text)))
        elif column_type is ColumnType.CRITICAL_F:
            level = re.search(r"(0?\.\d+)|(\d+)%", column.text)
            alpha = level and (parse_rational(level[1]) if level[1] else fmpq(int(level[2]), 100))
            resolved.append(replace(column, alpha=alpha if alpha and alpha < 1 else None))
        else:
            resolved.append(replace(column, column_type=column_type))

    # Two models side by side repeat their headings, and nothing says which numbers go together.
    once = [column.column_type for column in resolved if column.column_type not in _REPEATABLE]
    return (
        Header(kind, label_header, resolved, has_cells, has_cells or "  " in text)
        if len(once) == len(set(once))
        else None
    )


_REPEATABLE = (
    ColumnType.OTHER,
    ColumnType.LOWER,
    ColumnType.UPPER,
    ColumnType.COLLINEARITY,
    ColumnType.CRITICAL_F,
)

# Headings whose meaning depends on the table.
_IN_CONTEXT = {
    TableKind.COEFFICIENTS: {ColumnType.SD: ColumnType.SE},
    TableKind.CONTRASTS: {ColumnType.DIFFERENCE: ColumnType.ESTIMATE},
    TableKind.GROUPS: {ColumnType.S: ColumnType.SD},
    TableKind.ANOVA: {ColumnType.T: ColumnType.F},
    TableKind.TESTS: {ColumnType.T: ColumnType.F},
}


def _get_contextual_types(kind: TableKind, column_types: set[ColumnType]) -> dict[ColumnType, ColumnType]:
    overrides = _IN_CONTEXT.get(kind, {})
    if ColumnType.ADJUSTED_DF in column_types:
        return overrides | {ColumnType.DF: ColumnType.OTHER, ColumnType.ADJUSTED_DF: ColumnType.DF}
    if kind is not TableKind.SUMMARY or column_types.isdisjoint(
        (ColumnType.R_SQUARED_CHANGE, ColumnType.F_CHANGE)
    ):
        return overrides
    # Beside a change in R², a test is of that change if it says so. Otherwise it may be of either.
    of_change = {
        ColumnType.NUMERATOR_DF: ColumnType.CHANGE_DF,
        ColumnType.DENOMINATOR_DF: ColumnType.CHANGE_ERROR_DF,
        ColumnType.P: ColumnType.P_CHANGE,
    }
    is_plain = ColumnType.F_CHANGE in column_types and ColumnType.F not in column_types
    return of_change if is_plain else dict.fromkeys((*of_change, ColumnType.F), ColumnType.OTHER)


def _classify_header(column_types: set[ColumnType]) -> TableKind | None:
    has_ss = not column_types.isdisjoint(SUMS_OF_SQUARES)
    has_statistic = ColumnType.T in column_types or ColumnType.Z in column_types
    if residuals := column_types & {ColumnType.RESIDUAL_SS, ColumnType.RESIDUAL_DF}:
        is_of_terms = {ColumnType.DF, ColumnType.SS, ColumnType.RESIDUAL_SS} <= column_types
        return TableKind.NESTED if len(residuals) == 2 else TableKind.SINGLE_TERMS if is_of_terms else None
    if (
        not column_types.isdisjoint(MEASURES_OF_FIT)
        and not has_ss
        and ColumnType.ESTIMATE not in column_types
    ):
        return TableKind.SUMMARY if len(column_types - {ColumnType.OTHER}) > 1 else None
    if {ColumnType.DENOMINATOR_DF, ColumnType.P} <= column_types and (
        ColumnType.F in column_types or ColumnType.T in column_types
    ):
        return TableKind.TESTS
    if (
        has_ss + len(column_types & {ColumnType.DF, ColumnType.MS, ColumnType.F}) >= 2
        and ColumnType.ESTIMATE not in column_types
    ):
        return TableKind.ANOVA
    if ColumnType.DIFFERENCE in column_types:
        has_interval = {ColumnType.LOWER, ColumnType.UPPER} <= column_types
        return (
            TableKind.CONTRASTS if has_interval or (ColumnType.SE in column_types and has_statistic) else None
        )
    limits = {ColumnType.LOWER, ColumnType.UPPER}
    if limits | {ColumnType.FITTED} <= column_types:
        return TableKind.INTERVALS
    if ColumnType.ESTIMATE in column_types or ColumnType.BETA in column_types:
        has_error = ColumnType.SE in column_types or (ColumnType.SD in column_types and has_statistic)
        return TableKind.COEFFICIENTS if has_error or has_statistic else None
    return TableKind.GROUPS if {ColumnType.N, ColumnType.MEAN} <= column_types and not has_statistic else None


def _parse_alpha(text: str) -> fmpq | None:
    """From a level such as 95%, or from the tail at one end such as 0.025 or 97.5 %."""
    match = re.search(r"(?<![\d.])(\d{1,2}(?:\.\d{1,3})?)\s?%|(?<![\d.])(0\.\d{2,4})", text)
    if match is None:
        return None
    share = parse_rational(match[1]) / 100 if match[1] else parse_rational(match[2])
    is_tail = not re.search(r"[A-Za-z]", text.removeprefix("CI["))
    alpha = 2 * min(share, 1 - share) if is_tail else 1 - share
    return alpha if 0 < alpha < fmpq(1, 2) else None
