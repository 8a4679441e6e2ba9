"""A column of a table, convertible to numbers, to a factor, or to a linear form in symbols."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
lazy import sympy

from exactstat.arithmetic.parsing import quote_text, to_rational
from exactstat.data.cells import NOT_A_NUMBER, Cell, CellType, fold_label
from exactstat.data.decimals import mark_rounded
from exactstat.data.limbs import Indices, find_distinct_integers
from exactstat.data.number_format import NumberFormat
from exactstat.data.numbers import Numbers
from exactstat.errors import InputError

type ColumnKind = Literal["numbers", "text", "mixed", "symbols"]
type Mask = NDArray[np.bool_]
type Rows = Indices | None


@dataclass(frozen=True, eq=False)
class FactorCodes:
    """Row i is at `levels[codes[i]]`."""

    codes: Indices
    levels: list[str]


@dataclass(frozen=True)
class ColumnSource:
    """The location of a column, for messages, and how to interpret it. `is_labels` is set by `--labels`."""

    table_name: str
    column_name: str
    describe_row: Callable[[int], str]
    number_format: NumberFormat
    is_labels: bool = False

    def make_error(self, row: int | None, message: str) -> InputError:
        location = "" if row is None else f", {self.describe_row(row)}"
        return InputError(f"In {self.table_name}{location}, column {self.column_name!r}: {message}")


class Column(ABC):
    """In each method, `rows` holds the indices of non-missing rows, or is None for all rows."""

    kind: ColumnKind

    def __init__(self, source: ColumnSource, missing: Mask | None) -> None:
        self.source = source
        self.name = source.column_name
        self.missing = missing if missing is not None and missing.any() else None

    @abstractmethod
    def to_numbers(self, rows: Rows = None) -> Numbers: ...

    @abstractmethod
    def to_factor(self, rows: Rows = None) -> FactorCodes:
        """Return the levels in `rows`: numbers by value, then words, unless their type orders them."""

    def has_plain_number(self) -> bool:
        """Return whether any cell is a number without a unit."""
        return True

    def to_linear_parts(self, rows: Rows = None) -> dict[Any, Numbers]:
        """Return the constant part, under the key 1, and the coefficients of each symbol."""
        return {sympy.S.One: self.to_numbers(rows)}

    def _reject_missing(self, rows: Rows) -> None:
        if self.missing is not None and (is_missing := _select_rows(self.missing, rows)).any():
            raise self._make_error(is_missing, rows, "the cell is empty. Fill it in.")

    def _make_error(self, is_invalid: Mask, rows: Rows, message: str) -> InputError:
        index = int(np.argmax(is_invalid))
        return self.source.make_error(index if rows is None else int(rows[index]), message)

    @contextmanager
    def _add_error_location(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.source.make_error(None, str(error)) from None


class NumberColumn(Column):
    """A column of numbers, as `arrays` that `convert` makes exact.

    If it was parsed from text, `parse_text` returns it as cells, in which `3.1` and `3.10` still differ.
    """

    kind: ColumnKind = "numbers"
    parse_text: Callable[[], Column] | None = None

    def __init__(
        self,
        source: ColumnSource,
        missing: Mask | None,
        convert: Callable[..., Numbers],
        *arrays: NDArray[Any],
        infinite: Mask | None = None,
    ) -> None:
        super().__init__(source, missing)
        self._convert = convert
        self._arrays = arrays
        self._infinite = infinite

    def to_numbers(self, rows: Rows = None) -> Numbers:
        self._reject_missing(rows)
        if self._infinite is not None and (is_infinite := _select_rows(self._infinite, rows)).any():
            raise self._make_error(
                is_infinite, rows, "the value is infinite. Correct it, or make it missing."
            )
        with self._add_error_location():
            return self._convert(*(_select_rows(array, rows) for array in self._arrays))

    def to_factor(self, rows: Rows = None) -> FactorCodes:
        if (array := self._arrays[0]).dtype.kind == "i" and self._convert is Numbers.from_integers:
            self._reject_missing(rows)
            integers, codes = find_distinct_integers(_select_rows(array, rows).astype(np.int64))
            return FactorCodes(codes, list(map(str, integers.tolist())))
        distinct, codes = self.to_numbers(rows).find_distinct()
        values = [distinct.unit * value for value in distinct.to_integers()]
        if self.parse_text is not None and any(value.q != 1 for value in values):
            return self.parse_text().to_factor(rows)
        return FactorCodes(codes, list(map(format_level, values)))


class CellColumn(Column):
    """Any column, as its distinct `cells` and an index into them for each row.

    `ordered` is None unless the cells are the levels of a categorical type; then it says if they are ordered.
    """

    def __init__(
        self, source: ColumnSource, cells: list[Cell], codes: Indices, ordered: bool | None = None
    ) -> None:
        is_missing = np.array([cell.type is CellType.MISSING for cell in cells], bool)
        super().__init__(source, is_missing[codes] if is_missing.any() else None)
        self._cells = cells
        self._codes = codes
        self._is_categorical = ordered is not None or source.is_labels
        self._is_ordered = bool(ordered)
        self.kind = "text" if self._is_categorical else self._infer_kind()

    def to_numbers(self, rows: Rows = None) -> Numbers:
        cells, codes = self._get_valid_cells(rows, self._get_number_error)
        with self._add_error_location():
            return mark_rounded(Numbers.from_rationals([cell.value for cell in cells])).take_rows(codes)

    def to_factor(self, rows: Rows = None) -> FactorCodes:
        cells, codes = self._get_valid_cells(rows, self._get_level_error)
        keys = [self._get_level_key(cell) for cell in cells]
        labels: dict[tuple[Any, ...], str] = {}
        for key, cell in zip(keys, cells, strict=True):
            labels.setdefault(key, format_level(cell.value) if self._is_decimal(cell) else cell.text)
        if not self._is_categorical:
            self._reject_similar_labels(cells, codes, rows)
        levels = {key: level for level, key in enumerate(labels if self._is_ordered else sorted(labels))}
        level_codes = np.array([levels[key] for key in keys], np.intp)
        return FactorCodes(level_codes.take(codes), [labels[key] for key in levels])

    def to_linear_parts(self, rows: Rows = None) -> dict[Any, Numbers]:
        def get_error(cell: Cell) -> str:
            if cell.type is not CellType.SYMBOLS:
                return self._get_number_error(cell)
            if _to_linear_form(cell) is None:
                return (
                    f"{quote_text(cell.text)} is not linear in its symbols with rational coefficients. "
                    "Write it in a form such as 2*a + b/3 + 1."
                )
            return ""

        cells, codes = self._get_valid_cells(rows, get_error)
        forms = [_to_linear_form(cell) or {} for cell in cells]
        symbols = sorted({*form for form in forms} - {sympy.S.One}, key=sympy.default_sort_key)
        with self._add_error_location():
            return {
                key: Numbers.from_rationals([form.get(key, 0) for form in forms]).take_rows(codes)
                for key in (sympy.S.One, *symbols)
            }

    def has_plain_number(self) -> bool:
        return any(cell.type in (CellType.NUMBER, CellType.INVALID) for cell in self._cells)

    def _infer_kind(self) -> ColumnKind:
        types = {cell.type for cell in self._cells} - {CellType.MISSING}
        if CellType.SYMBOLS in types:
            return "symbols"
        if types <= {CellType.NUMBER, CellType.INVALID, CellType.ERROR}:
            return "numbers"
        if types <= {CellType.TEXT, CellType.CODED}:
            return "text"
        # Many distinct numbers among one repeated word, such as `n.d.`, are still measurements.
        is_word = np.array([cell.type in (CellType.TEXT, CellType.CODED) for cell in self._cells])
        is_number = ~is_word & np.array([cell.type is not CellType.MISSING for cell in self._cells])
        counts = np.bincount(self._codes, minlength=len(self._cells))
        is_text = counts[is_word].sum() > counts[is_number].sum() and is_word.sum() >= is_number.sum()
        return "text" if is_text else "mixed"

    def _get_valid_cells(self, rows: Rows, get_error: Callable[[Cell], str]) -> tuple[list[Cell], Indices]:
        """Return the distinct cells of `rows` and their codes, or raise the first error from `get_error`."""
        self._reject_missing(rows)
        present, codes = find_distinct_integers(_select_rows(self._codes, rows))
        cells = [self._cells[code] for code in present.tolist()]
        errors = [get_error(cell) for cell in cells]
        if any(errors):
            is_invalid = np.array([bool(error) for error in errors])[codes]
            raise self._make_error(is_invalid, rows, errors[codes[np.argmax(is_invalid)]])
        return cells, codes

    def _get_number_error(self, cell: Cell) -> str:
        # TRUE among numbers is more likely a typing error than a 1.
        if cell.type is CellType.NUMBER or (cell.type is CellType.CODED and self.kind == "text"):
            return ""
        return cell.error or f"{quote_text(cell.text)} {NOT_A_NUMBER}"

    def _get_level_error(self, cell: Cell) -> str:
        is_invalid_number = cell.type is CellType.INVALID and self._is_decimal(cell)
        return cell.error if is_invalid_number or cell.type in (CellType.ERROR, CellType.SYMBOLS) else ""

    def _is_decimal(self, cell: Cell) -> bool:
        """Return whether `cell` is a level by value. Among words, or in the genotype 0/1, its text counts."""
        return self.kind == "numbers" and "/" not in cell.text

    def _get_level_key(self, cell: Cell) -> tuple[Any, ...]:
        if cell.type is CellType.NUMBER:
            return (0, cell.value, "" if self._is_decimal(cell) else cell.text)
        if cell.type is CellType.CODED:
            return (1, cell.value)
        return (2, cell.text.casefold(), cell.text)

    def _reject_similar_labels(self, cells: list[Cell], codes: Indices, rows: Rows) -> None:
        """Reject labels that may be one level or two, such as `Low` and `low`, or `3.1` and `3.10`."""
        first_codes: dict[object, int] = {}
        for code, cell in enumerate(cells):
            if cell.type is CellType.TEXT:
                key, remedy = fold_label(cell.text), "Spell them alike"
            elif self._is_decimal(cell) and cell.value.q != 1 and not self.source.number_format.decimal:
                key, remedy = cell.value, "Specify the mark with --decimal"
            else:
                continue
            other = first_codes.setdefault(key, code)
            if cells[other].text != cell.text:
                rare, common = sorted((code, other), key=lambda value: np.count_nonzero(codes == value))
                message = (
                    f"{quote_text(cells[rare].text)} and {quote_text(cells[common].text)} "
                    "may be one level or two. "
                    f"{remedy} if they are one, or use --labels {self.name!r} if they are two."
                )
                raise self._make_error(codes == rare, rows, message)


def format_level(value: fmpq) -> str:
    """Format `value` as a decimal without trailing zeros, or as a fraction if it has no finite decimal."""
    decimal_places = value.q.bit_length()
    digits = value * 10**decimal_places
    if value.q == 1 or digits.q != 1:
        return str(value)
    return f"{Decimal(f'{digits}e-{decimal_places}'):f}".rstrip("0")


def _select_rows(array: NDArray[Any], rows: Rows) -> NDArray[Any]:
    return array if rows is None else array.take(rows)


def _to_linear_form(cell: Cell) -> dict[Any, fmpq] | None:
    if cell.type is not CellType.SYMBOLS:
        return {sympy.S.One: cell.value}
    if not isinstance(cell.value, sympy.Expr):
        return None
    terms = cell.value.expand().as_coefficients_dict()
    if all((key == 1 or key.is_Symbol) and number.is_finite for key, number in terms.items()):
        return {key: to_rational(number) for key, number in terms.items()}
    return None
