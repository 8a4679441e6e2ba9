"""Format values for display: as a decimal, an exact form, or both."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import MAX_PREC, Context, Decimal
from functools import reduce
from operator import mul
from typing import Any

from exactstat.arithmetic.rounding import get_exact_form, round_value
from exactstat.arithmetic.value import Deferred, Rational, Root, Symbolic, Undefined, Value
from exactstat.render.document import Block, Cell, ExactCell, Paragraph, Table, Text
from exactstat.render.math import Math, Numeral, UprightText, make_fraction, make_symbol

# A fraction with a longer numerator or denominator is unreadable, and is shown as a decimal.
MAX_FRACTION_DIGITS = 12
MAX_INPUT_DIGITS = 30
# The digits from which the position of the leading one is read.
MAGNITUDE_DIGITS = 10

PAGE_WIDTH = 80
COLUMN_GAP = 2

UNDEFINED_TEXT = "undefined"

type TableEntry = Cell | Value | int


def format_decimal(value: Value, digits: int) -> Math:
    """Round `value` to `digits` significant digits. A symbolic value is left unrounded."""
    if isinstance(value, Undefined):
        return UprightText(UNDEFINED_TEXT)
    if isinstance(value, Symbolic):
        return _format_expression(value.expression)
    return Numeral(str(round_value(value, digits)))


def format_to_places(value: Value, places: int) -> Numeral:
    """Round the number `value` to `places` decimal places."""
    unit = Decimal(1).scaleb(-places)
    digits = round_value(value, MAGNITUDE_DIGITS).decimal.adjusted() + places + 1
    if digits > 0:
        rounded = round_value(value, digits).decimal
    else:
        rounded = unit * (value.compute_sign() or 0) if 2 * 10**places * abs(value) >= 1 else Decimal(0)
    return Numeral(f"{rounded.quantize(unit, context=Context(MAX_PREC)):f}")


def format_exact(value: Value, max_digits: int = MAX_FRACTION_DIGITS) -> Math | None:
    """Return `value` as a fraction, root or expression; None if it has no such form within `max_digits`."""
    match get_exact_form(value, max_digits):
        case Rational(fraction=ratio):
            return make_fraction(str(ratio.p), str(ratio.q))
        case Root(signed_square=square):
            root = make_fraction(str(abs(square.p)), str(square.q)).sqrt()
            return root if square > 0 else -root
        case Symbolic(expression=expression):
            return _format_expression(expression)
    return None


def format_input_value(value: Value) -> Math:
    """Format `value` as user input: as a decimal if it terminates, and otherwise in exact form."""
    if isinstance(value, Rational) and (decimal := round_value(value, MAX_INPUT_DIGITS)).is_exact:
        return Numeral(str(decimal))
    return format_exact(value, MAX_INPUT_DIGITS) or format_decimal(value, MAX_INPUT_DIGITS)


def format_confidence_level(alpha: Value) -> str:
    """Format 1 − `alpha` as a percentage, as in 95%."""
    level = 100 * (1 - alpha)
    percent = round_value(level, MAX_INPUT_DIGITS)
    return f"{percent if percent.is_exact else round_value(level, 4)}%"


def format_limit_headers(alpha: Value) -> tuple[str, str]:
    return f"Lower {format_confidence_level(alpha)}", f"Upper {format_confidence_level(alpha)}"


@dataclass
class TableFormatter:
    """Formats cells and tables to `digits`, and records undefined values and omitted fractions for
    footnotes.
    """

    digits: int
    max_fraction_digits: int = MAX_FRACTION_DIGITS
    undefined_reasons: dict[str, None] = field(default_factory=dict)
    has_omitted_fraction: bool = False

    def format_decimal_cell(self, entry: TableEntry) -> Cell:
        if isinstance(entry, int):
            return Numeral(str(entry))
        if isinstance(entry, Undefined):
            self.undefined_reasons[entry.reason] = None
            return UNDEFINED_TEXT
        return format_decimal(entry, self.digits) if isinstance(entry, Value) else entry

    def format_exact_cell(self, entry: TableEntry) -> Cell:
        """Format `entry` as a decimal, preceded by its exact form if the two differ."""
        decimal = self.format_decimal_cell(entry)
        if not isinstance(entry, Rational | Root | Deferred) or not isinstance(decimal, Numeral):
            return decimal
        is_decimal_exact = round_value(entry, self.digits).is_exact
        exact = format_exact(entry, self.max_fraction_digits)
        if exact is None:
            self.has_omitted_fraction |= not is_decimal_exact
            return decimal
        return decimal if exact == decimal else ExactCell(exact, "=" if is_decimal_exact else "≈", decimal)

    def build_table(
        self,
        header: Sequence[Text],
        rows: Sequence[Sequence[TableEntry]],
        caption: Text = "",
        *,
        exact: Sequence[int] = (),
        totals: int = 0,
    ) -> list[Block]:
        """Build a table that shows exact forms beside the decimals in the column indices `exact`.

        If that exceeds PAGE_WIDTH, the exact forms move to a second table.
        """
        decimal_rows = [[self.format_decimal_cell(entry) for entry in row] for row in rows]
        exact_rows = [
            [
                self.format_exact_cell(entry) if column in exact else cells[column]
                for column, entry in enumerate(row)
            ]
            for row, cells in zip(rows, decimal_rows, strict=True)
        ]
        if exact_rows == decimal_rows or _estimate_table_width(header, exact_rows) <= PAGE_WIDTH:
            return [Table(header, exact_rows, caption, total_row_count=totals)]

        exact_columns = [
            0,
            *(column for column in exact if any(isinstance(row[column], ExactCell) for row in exact_rows)),
        ]
        fraction_rows = [[row[column] for column in exact_columns] for row in exact_rows]
        return [
            Table(header, decimal_rows, caption, total_row_count=totals),
            Table(
                [header[column] for column in exact_columns],
                fraction_rows,
                "The same, exactly",
                total_row_count=totals,
            ),
        ]

    def build_footnotes(self) -> list[Block]:
        notes: list[Block] = [
            Paragraph(f"Some values are undefined because {reason}.") for reason in self.undefined_reasons
        ]
        if self.has_omitted_fraction:
            notes.append(
                Paragraph("Long fractions are shown as decimals. JSON with --exact has them in full.")
            )
        return notes


def _estimate_table_width(header: Sequence[Text], rows: Sequence[Sequence[Cell]]) -> int:
    """Estimate the table's width in characters, with decimal points aligned."""
    width = -COLUMN_GAP
    for column, cells in enumerate(zip(*rows, strict=True)):
        exact_width = max(
            (len(str(cell.exact)) + len(" ≈ ") for cell in cells if isinstance(cell, ExactCell)), default=0
        )
        numbers = [cell.decimal if isinstance(cell, ExactCell) else cell for cell in cells]
        partitions = [number.text.partition(".") for number in numbers if isinstance(number, Numeral)]
        decimal_width = sum(
            max((len(partition[index]) for partition in partitions), default=0) for index in range(3)
        )
        text_cells = [
            cell
            for cell in (*header[column : column + 1], *cells)
            if not isinstance(cell, Numeral | ExactCell | None)
        ]
        width += COLUMN_GAP + max([exact_width + decimal_width, *(len(str(text)) for text in text_cells)])
    return width


def _format_expression(expression: Any) -> Math:
    """Convert a sympy `expression` of sums, products, powers and absolute values to Math."""
    if expression.is_Symbol:
        return make_symbol(expression.name)
    if expression.is_Rational:
        return make_fraction(expression.p, expression.q)
    if expression.is_Add:
        first, *remaining_terms = expression.as_ordered_terms()
        result = _format_expression(first)
        for term in remaining_terms:
            is_negative = term.could_extract_minus_sign()
            result = result - _format_expression(-term) if is_negative else result + _format_expression(term)
        return result
    if expression.could_extract_minus_sign():
        return -_format_expression(-expression)

    numerator, denominator = expression.as_numer_denom()
    if denominator != 1:
        return _format_expression(numerator) / _format_expression(denominator)
    if expression.is_Mul:
        return reduce(mul, map(_format_expression, expression.as_ordered_factors()))
    if expression.is_Pow:
        base = _format_expression(expression.base)
        return base.sqrt() if 2 * expression.exp == 1 else base ** _format_expression(expression.exp)
    if expression.func.__name__ == "Abs":
        return abs(_format_expression(expression.args[0]))
    return UprightText(str(expression))
