"""Display one value in a worked solution: exactly if its form is short, and otherwise rounded."""

from functools import lru_cache

from exactstat.arithmetic.rounding import RoundedDecimal, round_value
from exactstat.arithmetic.value import Rational, Value, is_number
from exactstat.arithmetic.value import Root as Surd
from exactstat.render.math import (
    Math,
    Numeral,
    make_relation,
)
from exactstat.solutions.formula_tree import (
    BoundSymbol,
    convert_decimal,
)
from exactstat.solutions.value_formatting import format_exact

# Limits for showing a value exactly: digits of a terminating decimal, and of a numerator or denominator.
MAX_DECIMAL_DIGITS = 15
MAX_FRACTION_DIGITS = 7

# A decimal with a larger exponent is not re-evaluated, because converting it to a fraction is slow.
MAX_EXPONENT = 100_000


def format_equation(quantity: BoundSymbol, digits: int) -> Math:
    """Format `quantity`, which must be defined, for inline text: `n = 15` or `p ≈ 0.00381841`."""
    displayed = round_for_display(quantity.value, digits)
    return make_relation(quantity.symbol, "=" if displayed.value is quantity.value else "≈", displayed.symbol)


def format_inline(value: Value, digits: int) -> Math:
    """Format a defined `value` as a decimal: in full if it terminates early, else rounded to `digits`."""
    return round_for_display(value, digits).symbol


def get_displayed_value(value: Value, digits: int) -> Value:
    """Return the number that `format_inline` displays for `value`."""
    return round_for_display(value, digits).value


def is_displayed_exactly(value: Value, digits: int) -> bool:
    """Return whether `format_inline` displays `value` without rounding."""
    return round_for_display(value, digits).value is value


def format_short_exact(value: Value) -> Math | None:
    """Format `value` as a short decimal, fraction, root or symbolic expression; None if it has none."""
    if (decimal := format_terminating_decimal(value)) is not None:
        return decimal
    if isinstance(value, Surd) and (square := format_terminating_decimal(value * value)) is not None:
        is_short = len(square.text) <= MAX_FRACTION_DIGITS + 1
        return (square.sqrt() if value > 0 else -square.sqrt()) if is_short else None
    return format_exact(value, MAX_FRACTION_DIGITS)


def bind_literal(value: Value | int) -> BoundSymbol:
    """Return a formula leaf whose symbol is `value` itself."""
    value = Rational(value) if isinstance(value, int) else value
    return BoundSymbol(format_short_exact(value) or format_inline(value, MAX_DECIMAL_DIGITS), value)


class RoundedRational(Rational):
    """A rational that results from rounding a value for display."""

    __slots__ = ()


def format_terminating_decimal(value: Value) -> Numeral | None:
    """Return `value` as a decimal if it terminates within MAX_DECIMAL_DIGITS, otherwise None."""
    if not isinstance(value, Rational):
        return None
    return _format_terminating_ratio(int(value.fraction.p), int(value.fraction.q))


def round_for_display(value: Value, digits: int) -> BoundSymbol:
    """Return the displayed form of `value`, bound to `value` itself if exact, else to the rounded number."""
    if (
        exact_form := format_terminating_decimal(value) if is_number(value) else format_short_exact(value)
    ) is not None:
        return BoundSymbol(exact_form, value)
    decimal = round_value(value, digits)
    if decimal.is_exact:
        return BoundSymbol(Numeral(str(decimal)), value)
    if not decimal.decimal:
        return BoundSymbol(Numeral("0"), RoundedRational(0))
    # Keep all integer digits of a number that is displayed without an exponent.
    if digits <= (exponent := decimal.decimal.adjusted()) < MAX_DECIMAL_DIGITS:
        decimal = RoundedDecimal(round_value(value, exponent + 1).decimal, is_exact=False)
    is_exponent_in_range = abs(decimal.decimal.adjusted()) < MAX_EXPONENT
    return BoundSymbol(
        Numeral(str(decimal)),
        RoundedRational(convert_decimal(decimal.decimal).fraction if is_exponent_in_range else 0),
    )


@lru_cache(maxsize=1024)
def _format_terminating_ratio(numerator: int, denominator: int) -> Numeral | None:
    if denominator == 1 and abs(numerator) < 10**MAX_DECIMAL_DIGITS:
        return Numeral(str(numerator))
    if pow(10, denominator.bit_length(), denominator):
        return None
    value = Rational(numerator, denominator)
    decimal = round_value(value, MAX_DECIMAL_DIGITS)
    return Numeral(str(decimal)) if decimal.is_exact else None
