"""Undo what pasting, or another locale, has done to a printout."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, groupby
from typing import Literal

from exactstat.printouts.table_parser.headers import find_header_end
from exactstat.printouts.table_parser.lines import PrintedLine


def split_pasted_line(line: PrintedLine) -> list[PrintedLine]:
    """Split a spreadsheet that was pasted as one `line` wherever a word follows a number."""
    if len(line.text) < 100 or line.is_grid or line.is_prose:
        return [line]
    text = re.sub(r"(?<=Lower|Upper) (?=\d)", "", " ".join(line.text.split()))
    segments = re.split(r"(?:(?<=[\d?_])|(?<=\?\})) (?=[A-Za-z(])(?!\([a-z]\))", text)
    lines, has_header = [], False
    for segment in segments:
        end = find_header_end(segment[:300])
        has_header |= bool(end) and bool(re.search(r"\s[-\d.]+\s[-\d.]+", segment[end:]))
        lines += [replace(line, text=part) for part in (segment[:end], segment[end:]) if part]
    return lines if has_header and len(segments) > 1 else [line]


_NUMBERED_ERROR = re.compile(r"(?i)^(\s*error) ([1-4])(?= \S+ +\S+ +\S)")


def _join_error_numbers(run: list[PrintedLine]) -> list[PrintedLine]:
    """Where "Error 1" is followed by "Error 2", each number is joined to its label, and so is no df."""
    numbers = "".join(match[2] for line in run if (match := _NUMBERED_ERROR.match(line.text)))
    if numbers not in ("12", "123", "1234"):
        return run
    return [replace(line, text=_NUMBERED_ERROR.sub(r"\1-\2", line.text)) for line in run]


_DECIMAL_COMMA = re.compile(
    r"(?<![\w.,(\[])-?\d*,(?:\d{1,2}|\d{4,})(?![\d,.)\]])|(?<![\w.,])-?(?:0?|\d{4,}|\d{1,3}\.\d{3}),\d{3}(?![\d,.])"
)
_EITHER_COMMA = re.compile(r"(?<![\w.,(\[])\d{1,3},\d{3}(?![\d,])")
_DECIMAL_POINT = re.compile(r"\.\d(?!\d\d(?!\d))|(?<!\d)0?\.\d")
_THOUSANDS_COMMA = re.compile(r"\d\.\d|\d,\d{3},\d{3}")
_EITHER_POINT = re.compile(r"(?<![\w.,])[1-9]\d{0,2}\.\d{3}(?![\d.,])")
_THOUSANDS_POINT = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:\.\d{3}){2,}(?![\d.])")

type DecimalMark = Literal[".", ","]


class DocumentNumberFormat(Enum):
    """The decimal mark of a run of lines. It is ambiguous if each separator precedes three digits."""

    POINT = auto()
    COMMA = auto()
    AMBIGUOUS = auto()


@dataclass(frozen=True)
class NormalizedText:
    """A document's lines under one interpretation of its separators, rewritten with decimal points."""

    lines: list[PrintedLine]
    ambiguous_lines: Mapping[int, str]
    """For each line of an ambiguous run, a number of that run that has two interpretations."""
    matches_document_format: bool
    """Whether the rest of the document formats its numbers this way."""


def normalize_number_formats(
    lines: Sequence[PrintedLine], decimal: DecimalMark | None
) -> list[NormalizedText]:
    """Return the likelier interpretation of the separators, and the other one if `decimal` leaves it open."""
    lines = [*split_pasted_line(line) for line in lines]
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.is_prose or not line.text.strip())]
    runs = [_join_error_numbers(run) for run in runs]
    point_count, comma_count = (
        sum(not line.is_heading and bool(pattern.search(line.text)) for line in lines)
        for pattern in (_DECIMAL_POINT, _DECIMAL_COMMA)
    )
    uses_points = point_count > comma_count
    formats = [_classify_number_format(run, uses_points=uses_points and decimal != ",") for run in runs]
    ambiguous_lines = {
        line.number: example
        for run, (_, example) in zip(runs, formats, strict=True)
        for line in run
        if example
    }

    def normalize_with_mark(mark: DecimalMark, *, matches_document_format: bool) -> NormalizedText:
        normalized_runs = (
            map(_convert_decimal_commas, run)
            if number_format is DocumentNumberFormat.COMMA or (example and mark == ",")
            else run
            for run, (number_format, example) in zip(runs, formats, strict=True)
        )
        return NormalizedText(
            list(chain.from_iterable(normalized_runs)), ambiguous_lines, matches_document_format
        )

    if decimal or not ambiguous_lines:
        return [normalize_with_mark(decimal or ".", matches_document_format=True)]
    # SPSS prints three decimals, and no thousands separators.
    has_spss_commas = any(
        "," in ambiguous_lines.get(line.number, "") and re.search(r"\sSig\.", line.text) for line in lines
    )
    if has_spss_commas or (
        not uses_points and any(item is DocumentNumberFormat.COMMA for item, _ in formats)
    ):
        return [
            normalize_with_mark(",", matches_document_format=True),
            normalize_with_mark(".", matches_document_format=False),
        ]
    return [
        normalize_with_mark(".", matches_document_format=uses_points),
        normalize_with_mark(",", matches_document_format=False),
    ]


def _classify_number_format(
    run: Sequence[PrintedLine], *, uses_points: bool
) -> tuple[DocumentNumberFormat, str]:
    """Return the format of `run` and, if it is ambiguous, one of its ambiguous numbers."""
    text = "\n".join(line.text for line in run if not line.is_prose)
    if not _DECIMAL_POINT.search(text):
        if _DECIMAL_COMMA.search(text) or _THOUSANDS_POINT.search(text):
            return DocumentNumberFormat.COMMA, ""
        match = None if uses_points else _EITHER_POINT.search(text)
        if match and not re.search(r"\d{4}\.\d|\d,\d|\d[eE][-+]\d", text):
            return DocumentNumberFormat.AMBIGUOUS, match[0]
    if (match := _EITHER_COMMA.search(text)) and not _THOUSANDS_COMMA.search(text):
        return DocumentNumberFormat.AMBIGUOUS, match[0]
    return DocumentNumberFormat.POINT, ""


def _convert_decimal_commas(line: PrintedLine) -> PrintedLine:
    text = re.sub(r"(?<=\d)\.(?=\d{3})", "", line.text)
    return replace(line, text=re.sub(r",(?=\d)", ".", text))
