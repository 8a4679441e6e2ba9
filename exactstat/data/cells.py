"""Classification of cells: numbers, labels, missing values, and content that is none of these."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactstat.arithmetic.parsing import parse_rational, quote_text, to_rational
from exactstat.data.number_format import OTHER_MARK, NumberFormat, find_currency, interpret_number
from exactstat.errors import InputError

MISSING = frozenset({"", ".", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "#N/A", "<NA>"})

# In a text column these are labels: `Na` is sodium. `None` is always a label, since it can be a dose.
MISSING_AMONG_NUMBERS = frozenset({"*", "na", "Na", "N/a", "Nan", "n.a.", "N.A.", "null", "NULL"})

NOT_A_NUMBER = (
    "is not a number. Correct it, write NA if it is missing, or exclude it with --rows or --columns."
)

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\ufeff]")
_GENOTYPE = re.compile(r"(?:([a-z])/?\1 ?)+", re.IGNORECASE)
_BOOLEANS = {"true": fmpq(1), "false": fmpq(0)}
_INFINITE = re.compile(r"[+\-−]?(?:inf|infinity|∞|oo|zoo)", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]{3,}[!?]|#{2,})")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ T]\d.*)?|\d+:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
    r"|0\d/\d+|\d+/0\d|(?:19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}(?:,?[- ]\d{{2,4}})?|{_MONTH}[- ]\d{{1,4}}(?:,? \d{{4}})?",
    re.IGNORECASE,
)
_YEAR = r"(?:1[89]|20)\d\d"
_PERIOD = re.compile(rf"{_YEAR}/(?:\d\d?|{_YEAR})|(?:[1-9]|1[0-2])/{_YEAR}|(?P<start>\d\d)/(?P<end>\d\d)")
_ANNOTATED = re.compile(
    r"(?P<prefix>(?:[<>≤≥~≈=('\"+\-−$€£¥₹ ]|[A-Z]{3} |[A-Z]{1,2}\$)*)"
    r"(?P<digits>[.,]?\d[\d.,' ]*+(?:/\d+)?)"
    r"(?P<suffix>\D{0,12}|[^\W\d][^\d ]{0,10}[23]|[x×*] ?10\S+|[dD][+-]\d+|± ?[\d.,]+)"
)


class CellType(Enum):
    MISSING = auto()
    NUMBER = auto()
    CODED = auto()  # a label with a numeric code: a boolean, or a value label of SPSS or Stata
    TEXT = auto()
    SYMBOLS = auto()
    ANNOTATED = auto()  # a date, or a number with a unit: a label only inside C()
    INVALID = auto()  # a number that is infinite, ambiguous or over a limit
    ERROR = auto()  # a spreadsheet's error value


class Cell(NamedTuple):
    """`error` is the message to raise if the cell is used as a number."""

    type: CellType
    text: str
    value: Any = None
    error: str = ""


UNCOMPUTED_FORMULA = Cell(
    CellType.ERROR,
    "#FORMULA!",
    error="the cell holds a formula that was saved without its result. Open the workbook in a spreadsheet "
    "program and save it again, or exclude the cell with --rows or --columns.",
)


def normalize_text(text: str) -> str:
    """Remove invisible characters from `text`, collapse its whitespace, and compose its accents."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def fold_label(label: str) -> str:
    """Return a key that ignores letter case and a final full stop, except in genotypes such as `AaBb`."""
    if _GENOTYPE.fullmatch(label):
        return label
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def parse_cells(contents: Sequence[object], number_format: NumberFormat) -> list[Cell]:
    """Classify the `contents` of one column together, since each is evidence for the format of the others."""
    contents = [normalize_text(content) if isinstance(content, str) else content for content in contents]
    texts = [content for content in contents if isinstance(content, str)]
    # A workbook holds 850 as a number beside the text 1.050.
    texts += [f"{content:.0f}" for content in contents if type(content) is float and content.is_integer()]
    mark, resolved_marks = number_format.resolve_marks(texts)
    cells = [
        _parse_text(content, mark, resolved_marks) if isinstance(content, str) else _parse_object(content)
        for content in contents
    ]
    if all(cell.type is not CellType.TEXT or cell.text in MISSING_AMONG_NUMBERS for cell in cells) and any(
        cell.type is CellType.NUMBER for cell in cells
    ):
        cells = [Cell(CellType.MISSING, "") if cell.type is CellType.TEXT else cell for cell in cells]
    _mark_periods(cells, contents)
    _mark_units(cells)
    _mark_mixed_currencies(cells)
    return cells


def _make_invalid(cell_type: CellType, text: str, reason: str) -> Cell:
    return Cell(cell_type, text, None, f"{quote_text(text)} {reason}")


def _make_date(text: str) -> Cell:
    reason = "is a date or a time. Convert it to a number, such as a count of days."
    return _make_invalid(CellType.ANNOTATED, text, reason)


def _parse_text(text: str, mark: str | None, resolved_marks: dict[str, str]) -> Cell:
    if text in MISSING:
        return Cell(CellType.MISSING, text)
    interpretations = interpret_number(text)
    if not interpretations or "/" in text:
        if _DATE.fullmatch(text):
            return _make_date(text)
        if not interpretations:
            return _parse_word(text)

    if len(set(interpretations.values())) == 2:
        mark = resolved_marks.get("," if "." in interpretations[","] else ".")
        if mark is None:
            reason = (
                f"could be {' or '.join(sorted(interpretations.values(), key=len))}. "
                "Specify the decimal mark, with --decimal . or --decimal ,"
            )
            return _make_invalid(CellType.INVALID, text, reason)
    elif mark and mark not in interpretations:
        reason = (
            f"has {OTHER_MARK[mark]!r} for its decimal mark, but the column is read with {mark!r}. "
            "Use one mark throughout, and specify it with --decimal."
        )
        return _make_invalid(CellType.INVALID, text, reason)
    try:
        return Cell(
            CellType.NUMBER, text, parse_rational(interpretations[mark or next(iter(interpretations))])
        )
    except InputError as error:
        return Cell(CellType.INVALID, text, None, str(error))


def _parse_word(text: str) -> Cell:
    if text.lower() in _BOOLEANS:
        return Cell(CellType.CODED, text, _BOOLEANS[text.lower()])
    if _INFINITE.fullmatch(text):
        return _make_invalid(CellType.INVALID, text, "is infinite. Correct it, or write NA to omit the row.")
    if text == UNCOMPUTED_FORMULA.text:
        return UNCOMPUTED_FORMULA
    if _SPREADSHEET_ERROR.fullmatch(text):
        reason = "is a spreadsheet error. Correct its formula, or clear the cell."
        return _make_invalid(CellType.ERROR, text, reason)
    return Cell(CellType.TEXT, text)


def _parse_object(content: object) -> Cell:
    if isinstance(content, Cell):
        return content
    text = _format_object(content)
    # The missing values of numpy, pandas and sympy are recognised by their text, without importing them.
    if content is None or text in MISSING or text in ("NaT", "--"):
        return Cell(CellType.MISSING, "")
    if isinstance(
        content, datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64
    ):
        return _make_date(text.removesuffix(" 00:00:00"))
    if getattr(content, "free_symbols", None):
        error = f"{quote_text(text)} holds a symbol, which only a bare response may."
        return Cell(CellType.SYMBOLS, text, content, error)
    word = _parse_word(text)
    if word.type is not CellType.TEXT:
        return word
    try:
        return Cell(CellType.NUMBER, text, to_rational(content))
    except InputError as error:
        is_number = isinstance(content, complex | np.complexfloating) or hasattr(content, "is_finite")
        return Cell(CellType.INVALID, text, None, str(error)) if is_number else word


def _format_object(content: object) -> str:
    try:
        return str(content)
    except ValueError:  # `str` rejects an integer of over 4,300 digits
        return str(to_rational(content))


def _is_period(text: str) -> bool:
    match = _PERIOD.fullmatch(text)
    return match is not None and (not match["start"] or int(match["end"]) == int(match["start"]) + 1)


def _mark_periods(cells: list[Cell], contents: Sequence[object]) -> None:
    """Reclassify `2019/20`, `19/20` and `3/2019` as dates, unless the column holds other fractions."""
    fractions = {
        index: cell
        for index, cell in enumerate(cells)
        if cell.type is CellType.NUMBER and "/" in cell.text and isinstance(contents[index], str)
    }
    if all(_is_period(cell.text) for cell in fractions.values()):
        for index, cell in fractions.items():
            fraction = cell.text.replace("/", " / ")
            reason = f"is read as a date. Convert it to a number, or write {fraction} for the fraction."
            cells[index] = _make_invalid(CellType.ANNOTATED, cell.text, reason)


def _mark_units(cells: list[Cell]) -> None:
    """Reclassify measurements such as `12%`, `<0.5` and `3 kg`, but not labels such as `1st` and `18-25`."""
    matches = {
        index: match
        for index, cell in enumerate(cells)
        if cell.type is CellType.TEXT and len(cell.text) < 100 and (match := _ANNOTATED.fullmatch(cell.text))
    }
    units = {match["suffix"].casefold() for match in matches.values()}
    for index, match in matches.items():
        if not match["suffix"].isalpha() or len(units) == 1 or re.search(r"[.,]\d", match["digits"]):
            reason = "is not a plain number. Correct it, and keep any unit in the column's name."
            cells[index] = _make_invalid(CellType.ANNOTATED, match.string, reason)


def _mark_mixed_currencies(cells: list[Cell]) -> None:
    """Invalidate each amount whose currency differs from that of the first."""
    first_currency = ""
    for index, cell in enumerate(cells):
        if cell.type is CellType.NUMBER and (currency := find_currency(cell.text)):
            first_currency = first_currency or currency
            if currency != first_currency:
                reason = f"is in {currency}, but an earlier cell is in {first_currency}. Use one currency."
                cells[index] = _make_invalid(CellType.INVALID, cell.text, reason)
