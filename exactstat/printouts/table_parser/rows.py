"""Read one row of a table: its label, and which number stands under which heading."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, pairwise, takewhile

from exactstat.arithmetic.ranges import NON_NEGATIVE, Range
from exactstat.printouts.printed_numbers import BLANK, NUMBER, NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import SUMS_OF_SQUARES, Header, PrintedColumn, TableKind
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.relations.statistics import EFFECT_SIZES

MAX_LABEL_WORDS = 9

_TESTS = {ColumnType.F, ColumnType.P, ColumnType.CRITICAL_F, ColumnType.OTHER}
_EFFECT_SIZES = {ColumnType(size.label) for size in EFFECT_SIZES}

# The working in front of a number, as in 85/3 ≈ 28.3333, is part of one word with it.
_WORD = re.compile(
    r"(?:[-+*×√\d/().]{1,200}+\s*[=≈](?!=)\s*)?(?P<word>(?:[<>≤≥]\s?(?=[\d.]))?\S+(?:\s%(?!\S))?)"
)
_INTERVAL = re.compile(rf"(?<!\S)[(\[](\s*(?:{NUMBER}|{BLANK}))[,;](\s*(?:{NUMBER}|{BLANK})\s*)[)\]]")
_SEVERAL_NUMBERS = re.compile(r"\.\d+ +[-\d.]*\d|\d +[-\d]*\.\d")
_ANNOTATION = re.compile(r"[-()*+.†]*|n\.?s\.?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[^A-Za-z]*[\d?]|.*\d\.\d")
_NAMED_P = re.compile(r"(?<=[\d*?] )\s{0,40}+[Pp]\s?(?:=|(?=[<>]))")
_CODE = re.compile(r"\*{1,3}|\.")
_BLANK_CELL = re.compile(
    r"[A-Za-z]|[xX]{2}|\(\d{1,2}\)|\.{3,}|…+|(?:\(?\w{1,3}\)\s?)?_{2,}(?:\s?\(\w{1,3}\))?"
)


@dataclass(frozen=True, eq=False, slots=True)
class PrintedRow:
    line: int
    label: str
    role: RowRole
    cells: Sequence[tuple[PrintedColumn, PrintedNumber]]
    model: str = ""
    """SPSS numbers the models of a table that holds several."""
    code: PrintedNumber | None = None
    unassigned: Sequence[PrintedNumber] = ()
    """Numbers that could not be matched to headings, or could not be read."""
    indent: int = 0

    def __getitem__(self, column_type: ColumnType) -> PrintedNumber | None:
        numbers = (number for column, number in self.cells if column.column_type is column_type)
        return next((number for number in numbers if number.form is not NumberForm.ABSENT), None)

    def has_value(self, column_type: ColumnType) -> bool:
        number = self[column_type]
        return number is not None and number.is_stated

    def get_range(self, column_type: ColumnType) -> Range:
        """Return the range that the cell of `column_type` allows by itself."""
        number = self[column_type]
        if number is None or not number.is_stated:
            return NON_NEGATIVE
        return (number.to_exact() if column_type is ColumnType.DF and number.is_integer else number).range

    @property
    def mean_square(self) -> Range:
        """The range of the mean square, from its cell or from SS/df."""
        ss = next(filter(self.has_value, (ColumnType.ADJUSTED_SS, *SUMS_OF_SQUARES)), ColumnType.SS)
        both = (self.get_range(ColumnType.MS), self.get_range(ss) / self.get_range(ColumnType.DF))
        stated = [candidate for candidate in both if candidate.is_finite]
        return stated[0] | stated[-1] if stated else NON_NEGATIVE


@dataclass(frozen=True, slots=True)
class _Word:
    text: str
    start: int
    end: int
    printed_number: PrintedNumber | None


def parse_row(line: PrintedLine, header: Header, *, has_codes: bool) -> PrintedRow | None:
    """None if the line holds no numbers where a row's would be."""
    # JMP puts the heading of its p value in the error row, and the p value itself in the total row.
    line = replace(line, text=line.text.removesuffix("Prob > F").replace(" == 0 ", "      "))
    line = _split_paired_cells(line, header)
    if not header.has_cells:
        line = replace(line, text=_NAMED_P.sub(lambda name: " " * len(name[0]), line.text))
    has_cells = (
        header.has_cells and "\t" in line.text and (line.is_grid or not _SEVERAL_NUMBERS.search(line.text))
    )
    words = list(
        _split_cell_words(line, header) if has_cells else _split_text_words(line.text, line.number, 0)
    )
    if line.is_grid and has_cells:
        return _parse_grid_row(line, header, words)
    if not has_cells:
        words = _mark_blanks(words, header, line.number)
    unparsed = _find_unparsed_numbers(
        dropwhile(lambda word: word.printed_number is None, words[1:]), line.number
    )
    row = _parse_text_row(line, header, words, has_cells=has_cells, has_codes=has_codes)
    indent = len(line.text) - len(line.text.lstrip(" "))
    return row and replace(row, unassigned=[*row.unassigned, *unparsed], indent=indent)


def _split_paired_cells(line: PrintedLine, header: Header) -> PrintedLine:
    """Under a heading for two numbers, "5.1 (0.3)", "5.1 ± 0.3" and "2, 24" become two words."""
    text = line.text
    for first, second in pairwise(header.columns):
        if first.start == second.start and first.column_type is ColumnType.NUMERATOR_DF:
            text = re.sub(r"(?<=[\d?_]),(?= ?[\d?_])", " ", text, count=1)
        elif first.start == second.start and first.column_type is not ColumnType.LOWER:
            text = re.sub(rf"(?<=[\d?_*\s])\(({NUMBER}|{BLANK})\)", r" \1 ", text).replace("±", " ")
    return replace(line, text=text)


def _parse_text_row(
    line: PrintedLine, header: Header, words: list[_Word], *, has_cells: bool, has_codes: bool
) -> PrintedRow | None:
    """Parse a `line` without cell separators, assigning its numbers by count or by position."""
    code = None
    if has_codes and words and _CODE.fullmatch(words[-1].text) and not _is_blank(words[-1]):
        code = PrintedNumber(words[-1].text, line.number, len(line.text), NumberForm.CODE)
        words.pop()
    while (
        words
        and _ANNOTATION.fullmatch(words[-1].text)
        and (not words[-1].printed_number or words[-1].text == "*")
    ):
        words.pop()
    words = _mark_text_cells(words, header)
    first = len(words)
    while first and words[first - 1].printed_number is not None:
        first -= 1
    names, values = words[:first], words[first:]
    if values and not names and _is_label(values[0], header):
        names, values = values[:1], values[1:]
    if names and values and _is_label_suffix(names, values, header):
        names, values = [*names, values[0]], values[1:]
    if not values or len(names) > MAX_LABEL_WORDS or (names and names[-1].text[-1] in "=≈"):
        return None

    numbers = [word.printed_number for word in values if word.printed_number is not None]
    has_one_more = len(values) == len(header.columns) + 1 + (not names)
    if has_codes and code is None and has_one_more and numbers[-1].form is NumberForm.BLANK:
        code, values = numbers.pop(), values[:-1]
    model, label = _split_model_and_label(names, header)
    if not names and len(values) == 1 and _has_only_tests(header):
        return PrintedRow(line.number, "the error", RowRole.ERROR, [(header.columns[0], numbers[0])])
    is_aligned = header.is_aligned and has_cells == header.has_cells and (has_cells or "  " in line.text)
    assigned = _assign_columns(values, header, _get_role(label, header), bool(names), is_aligned)
    if assigned is None:
        return PrintedRow(line.number, label, _get_role(label, header), (), model, code, numbers)
    if label == "C. Total" and len(assigned) == 3:
        assigned[-1] = PrintedColumn(ColumnType.P, "Prob > F")
    extra = len(values) - len(assigned)
    model, label = _split_model_and_label([*names, *values[:extra]], header)
    cells = list(zip(assigned, numbers[extra:], strict=True))
    return PrintedRow(line.number, label, _get_role(label, header), cells, model, code)


def _is_label_suffix(names: list[_Word], values: list[_Word], header: Header) -> bool:
    """Whether a letter in brackets is a name, as in "Error (a)" and "Blocks (B)", and so no blank."""
    letter = re.fullmatch(r"\(([A-Za-z]|[ivx]+)\)", values[0].text)
    if letter is None or header.has_cells or values[0].start != names[-1].end + 1:
        return False
    label = " ".join(word.text for word in names)
    layouts = [
        header.columns,
        *_get_partial_layouts(list(header.columns), header.kind, _get_role(label, header)),
    ]
    is_spare = len(values) - 1 in map(len, layouts)
    is_initial = letter[1].isupper() and label.startswith(letter[1])
    is_apart = header.is_aligned and len(values) > 1 and values[1].start > values[0].end + 1
    return (
        is_spare or (is_initial and len(values) > 3) or (is_apart and values[0].end < header.columns[0].start)
    )


def _has_only_tests(header: Header) -> bool:
    """As Levene's test is printed in R, with the error's df alone on a line that has no label."""
    return [column.column_type for column in header.columns] == [ColumnType.DF, ColumnType.F, ColumnType.P]


def _mark_blanks(words: list[_Word], header: Header, line: int) -> list[_Word]:
    """In an analysis of variance, a letter, dots or stars are a blank if they stand in a number's place."""
    if header.kind is not TableKind.ANOVA:
        return words
    resolved = words[:1]
    for index, word in enumerate(words[1:], 1):
        is_apart = header.is_aligned and not header.has_cells and word.start > resolved[-1].end + 1
        under = _assign_by_position([word], _get_known_columns(header)) if is_apart else None
        is_between = resolved[-1].printed_number and any(later.printed_number for later in words[index + 1 :])
        if re.fullmatch(r"\*{2,}", word.text):
            is_blank = bool(
                under and under[0].column_type is not ColumnType.P
            )  # there, they mark significance
        else:
            is_under_heading = under or (is_between and word.text not in "xX")
            is_blank = bool(is_under_heading and _BLANK_CELL.fullmatch(word.text))
        resolved.append(
            replace(word, printed_number=PrintedNumber(word.text, line, word.start, NumberForm.BLANK))
            if is_blank and not word.printed_number
            else word
        )
    return resolved


def _is_blank(word: _Word) -> bool:
    return word.printed_number is not None and word.printed_number.form is NumberForm.BLANK


def _get_known_columns(header: Header) -> list[PrintedColumn]:
    return [column for column in header.columns if column.column_type is not ColumnType.OTHER]


def _find_unparsed_numbers(words: Iterable[_Word], line: int) -> list[PrintedNumber]:
    """Return the `words` that look numeric but do not parse as numbers."""
    return [
        PrintedNumber(
            word.text, line, word.start, NumberForm.BLANK if "?" in word.text else NumberForm.UNPARSED
        )
        for word in words
        if word.printed_number is None and _NUMBER_LIKE.match(word.text)
    ]


def _is_label(first: _Word, header: Header) -> bool:
    """Whether the first word of a row that is all numbers is its label: a level's number, or a bullet."""
    is_bullet = header.kind is not TableKind.SUMMARY and re.fullmatch(r"\(\w+\)|[-*.]", first.text)
    return bool(is_bullet or (header.label_header and first.text.isdigit()))


def _mark_text_cells(words: list[_Word], header: Header) -> list[_Word]:
    """A few words among a row's numbers, such as "not significant", stand in a column but are not read."""
    resolved: list[_Word] = []
    for is_number, group in groupby(words, key=lambda word: word.printed_number is not None):
        run = list(group)
        is_among_numbers = len(resolved) > 2 and all(word.printed_number for word in resolved[-3:])
        if not is_number and is_among_numbers and len(run) < 4 and "=" not in run[-1].text:
            run = [
                replace(run[0], end=run[-1].end, printed_number=PrintedNumber("", 0, 0, NumberForm.ABSENT))
            ]
        resolved += run
    if resolved and resolved[-1].printed_number is not None and not resolved[-1].printed_number.text:
        numbers = len(list(takewhile(lambda word: word.printed_number, reversed(resolved))))
        is_for_words = header.columns[-1].column_type is ColumnType.OTHER
        return resolved if is_for_words and numbers >= len(header.columns) else resolved[:-1]
    return resolved


def _split_text_words(text: str, line: int, offset: int) -> Iterator[_Word]:
    text = _INTERVAL.sub(lambda ends: f" {ends[1]} {ends[2]} ", text)
    for match in _WORD.finditer(text):
        word, start = match["word"], match.start("word")
        number = parse_printed_number(word.replace(" ", ""), line, offset + start)
        yield _Word(word, start, match.end(), number)


def _split_cell_words(line: PrintedLine, header: Header) -> Iterator[_Word]:
    """A cell is one word, unless its heading is for two numbers, such as the ends of an interval."""
    offset = line.offset
    for index, cell in enumerate(line.text.split("\t")):
        number = line.cell_lines[index] if line.cell_lines else line.number
        result = (
            re.split("[=≈]|^[Pp](?=[<>])", cell)[-1].strip()
            if index >= header.columns[0].start
            else cell.strip()
        )
        words = list(_split_text_words(re.sub(r"(?<=\d) (?:to|-) |\s\^?\*+$", " ", result), number, offset))
        is_pair = sum(column.start == index for column in header.columns) == 2
        if words and len(words) == 1 + is_pair and all(word.printed_number for word in words):
            yield from (replace(word, start=index, end=index + 1) for word in words)
        elif result:
            is_for_words = any(
                column.start == index for column in set(header.columns) - set(_get_known_columns(header))
            )
            is_blank = (
                index >= max(1, header.columns[0].start)
                and not is_for_words
                and _BLANK_CELL.fullmatch(result)
            )
            yield _Word(
                cell.strip(),
                index,
                index + 1,
                PrintedNumber(result, number, offset, NumberForm.BLANK) if is_blank else None,
            )
        offset += len(cell) + 1


def _parse_grid_row(line: PrintedLine, header: Header, words: list[_Word]) -> PrintedRow | None:
    first = header.columns[0].start
    names = [word for word in words if word.start < first]
    shift = 0
    if (
        first == 0
        and line.text.count("\t") >= header.columns[-1].end
        and words
        and words[0].printed_number is None
    ):
        names, shift = words[:1], 1  # the header has no corner cell
    free = list(header.columns)
    cells, unassigned, code = [], [], None
    for word in words[len(names) :]:
        column = next((column for column in free if column.start + shift == word.start), None)
        if column is not None and word.printed_number is not None:
            free.remove(column)
            cells.append((column, word.printed_number))
        elif _is_blank(word) and word is words[-1]:
            code = word.printed_number
        elif word.printed_number is not None and word.printed_number.is_stated:
            unassigned.append(word.printed_number)
    if unassigned:
        cells, unassigned = [], [*(number for _, number in cells), *unassigned]
    unassigned += _find_unparsed_numbers(words[len(names) :], line.number)
    model, label = _split_model_and_label(names, header)
    return (
        PrintedRow(line.number, label, _get_role(label, header), cells, model, code, unassigned)
        if cells or unassigned
        else None
    )


def _split_model_and_label(names: Sequence[_Word], header: Header) -> tuple[str, str]:
    texts = [word.text for word in names]
    is_numbered = (
        header_patterns.fold_phrase(header.label_header) == "model" and header.kind is not TableKind.NESTED
    )
    if is_numbered and texts and texts[0].isdigit():
        return texts[0], " ".join(texts[1:])
    # A data frame numbers its rows, in a column of its own before the one that is headed.
    has_index = bool(header.label_header) and len(texts) > 1 and texts[0].isdigit()
    return "", " ".join(texts[has_index:])


def _get_role(label: str, header: Header) -> RowRole:
    role = header_patterns.match_role(label)
    if header.kind is TableKind.ANOVA:
        return role or RowRole.TERM
    if header.kind is TableKind.GROUPS:
        return (
            RowRole.TOTAL
            if role is RowRole.TOTAL or label.casefold() in ("all", "overall", "combined")
            else RowRole.TERM
        )
    if label == "C" and any(column.text == "t-Statistic" for column in header.columns):
        return RowRole.INTERCEPT  # as EViews calls it
    return RowRole.INTERCEPT if role is RowRole.INTERCEPT and label.casefold() != "mean" else RowRole.TERM


def _assign_columns(
    values: list[_Word], header: Header, role: RowRole, is_named: bool, is_aligned: bool
) -> list[PrintedColumn] | None:
    """Assign the trailing `values` to columns. Any earlier ones belong to the row's label."""
    columns = list(header.columns)
    by_position = _assign_by_position(values, columns) if is_aligned else None
    # A number in the label, as in "Factor 1", can make up for a missing number. Only its position shows that.
    is_glued = is_named and not header.has_cells and values[0].end < columns[0].start
    if is_aligned and is_glued and values[0].text.isdigit() and len(values) > 2:
        rest = _assign_by_position(values[1:], columns)
        if rest and rest[0] is columns[0] and all(map(_is_aligned_with, values[1:], rest, strict=False)):
            return rest

    layouts = [columns, *_get_partial_layouts(columns, header.kind, role)]
    if not is_named and header.kind is TableKind.NESTED and values[0].text.isdigit():
        return next((layout for layout in layouts if len(layout) == len(values) - 1), None)
    if is_named and not is_aligned and header.kind is TableKind.ANOVA and values[0].text.isdigit():
        # With no positions, as in "Error 1 3 12.0 4.0", it is the mean square that shows it.
        shifted = columns[: len(values) - 1]
        if (
            len(values) <= len(columns)
            and _has_consistent_mean_square(values[1:], shifted)
            and not _has_consistent_mean_square(values, columns)
        ):
            return shifted
    if exact := next((layout for layout in layouts if len(layout) == len(values)), None):
        # If symbols fill a model's first cells, its last numbers can match a shorter layout by count alone.
        is_past_layout = is_aligned and len(exact) < len(columns) and values[0].start > exact[-1].end
        return None if header.kind is TableKind.NESTED and is_past_layout else exact
    if by_position:
        return by_position
    extra = values[: len(values) - len(columns)]
    if len(values) > len(columns):
        # A number under the first heading is a cell, so the header has a column that was not recognised.
        is_cell = is_aligned and is_named and _assign_by_position(extra[-1:], columns) == columns[:1]
        return (
            columns if len(extra) < 3 and all(word.text.isdigit() for word in extra) and not is_cell else None
        )
    optional = _TESTS | _EFFECT_SIZES if header.kind is TableKind.ANOVA else {ColumnType.OTHER}
    if header.kind is TableKind.ANOVA and len(values) == 2:
        optional = optional | {ColumnType.MS}  # a subtotal has only its sum of squares and its df
    is_complete = all(column.column_type in optional for column in columns[len(values) :])
    return columns[: len(values)] if is_complete and len(values) > 1 else None


def _has_consistent_mean_square(values: list[_Word], columns: list[PrintedColumn]) -> bool:
    """Whether, placed so, a stated sum of squares over its df is the stated mean square."""
    cells = [
        (column, word.printed_number)
        for column, word in zip(columns, values, strict=False)
        if word.printed_number
    ]
    row = PrintedRow(0, "", RowRole.TERM, cells)
    ss, df, ms = map(row.get_range, (ColumnType.SS, ColumnType.DF, ColumnType.MS))
    return df.is_point and ss.is_finite and ms.is_finite and ms.overlaps_range(ss / df)


def _get_partial_layouts(
    columns: list[PrintedColumn], kind: TableKind, role: RowRole
) -> Iterator[list[PrintedColumn]]:
    """Return the subsets of `columns` that a row of `role` may fill."""
    if kind is TableKind.NESTED:
        yield [
            column
            for column in columns
            if column.column_type in (ColumnType.RESIDUAL_DF, ColumnType.RESIDUAL_SS)
        ]
    elif kind is TableKind.SINGLE_TERMS:
        yield [
            column for column in columns if column.column_type in (ColumnType.RESIDUAL_SS, ColumnType.OTHER)
        ]
    elif kind is TableKind.COEFFICIENTS and role is RowRole.INTERCEPT:
        yield [
            column
            for column in columns
            if column.column_type not in (ColumnType.BETA, ColumnType.COLLINEARITY)
        ]
    elif kind is TableKind.ANOVA and role in (RowRole.ERROR, RowRole.PURE_ERROR, RowRole.TOTAL):
        last = max(
            (
                index
                for index, candidate in enumerate(columns)
                if candidate.column_type not in _TESTS | _EFFECT_SIZES
            ),
            default=0,
        )
        untested = [
            candidate
            for candidate in columns[: last + 1]
            if candidate.column_type not in (_TESTS | _EFFECT_SIZES) - {ColumnType.OTHER}
        ]
        if role is RowRole.TOTAL:
            later_sums = [column for column in columns if column.column_type in SUMS_OF_SQUARES][1:]
            untested = [column for column in untested if column not in later_sums]
            yield [column for column in untested if column.column_type is not ColumnType.MS]
        yield untested


def _is_aligned_with(word: _Word, column: PrintedColumn) -> bool:
    return word.start == column.start or word.end == column.end


def _assign_by_position(values: list[_Word], columns: list[PrintedColumn]) -> list[PrintedColumn] | None:
    """Assign each of `values` to the heading above it, if these are all distinct."""
    assigned: list[PrintedColumn] = []
    for word in values:
        overlaps = {column: min(word.end, column.end) - max(word.start, column.start) for column in columns}
        nearest = max(
            (column for column in columns if column not in assigned), key=overlaps.__getitem__, default=None
        )
        if nearest is None or overlaps[nearest] <= 0 or overlaps[nearest] < max(overlaps.values()):
            return None
        assigned.append(nearest)
    return assigned
