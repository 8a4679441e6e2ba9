"""Correct rounding of values to decimals, with ties away from zero."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache
from math import ceil, isqrt, log10
from numbers import Integral
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpz
lazy import sympy

from exactstat.arithmetic.value import (
    INITIAL_PRECISION_BITS,
    Deferred,
    Enclosure,
    Rational,
    Root,
    Symbolic,
    Undefined,
    Value,
    to_expression,
)
from exactstat.errors import InputError

MAX_SIGNIFICANT_DIGITS = 1000
GUARD_BITS = 14
DIGITS_PER_BIT = log10(2)

# A fraction with a longer numerator or denominator is printed only on request.
MAX_FRACTION_DIGITS = 200

# Outside these decimal exponents, a number is printed in scientific notation.
MIN_POSITIONAL_EXPONENT = -4
MAX_POSITIONAL_EXPONENT = 15


class RoundedDecimal(NamedTuple):
    """A decimal, and whether it equals the value. An inexact zero such as 0e-40 bounds the magnitude."""

    decimal: Decimal
    is_exact: bool

    def __str__(self) -> str:
        """Format as `14.0625`, `2.50000` or `3.88407e-481`. Only an exact value gains or loses zeros."""
        if not self.is_exact and "E" not in (text := str(self.decimal)) and "0.0000" not in text:
            return text
        decimal = self.decimal.normalize(_EXACT_CONTEXT) if self.is_exact else self.decimal
        exponent = decimal.adjusted()
        is_padded = exponent > 0 and int(decimal.as_tuple().exponent) > 0
        is_positional = exponent >= MIN_POSITIONAL_EXPONENT and (
            not is_padded or (self.is_exact and exponent <= MAX_POSITIONAL_EXPONENT)
        )
        return format(decimal, "f" if is_positional else "e")


def check_digits(digits: int) -> int:
    if not isinstance(digits, Integral) or not 1 <= digits <= MAX_SIGNIFICANT_DIGITS:
        raise InputError(
            f"The number of digits must be a whole number from 1 to {MAX_SIGNIFICANT_DIGITS}, not {digits!r}."
        )
    return int(digits)


def round_value(value: Value, digits: int) -> RoundedDecimal:
    """Round `value` to `digits` significant digits, or to fewer if no more are certain."""
    if isinstance(value, Rational):
        return _round_root(value.fraction, 1, digits)
    if isinstance(value, Root):
        return _round_root(value.signed_square, 2, digits)
    if isinstance(value, Enclosure):
        return _round_enclosure(value, digits)
    raise TypeError(f"{value!r} is not a number")


def get_exact_form(value: Value, max_digits: int | None) -> Rational | Root | Symbolic | None:
    """Return the exact form of `value`, or None if its numerator or denominator exceeds `max_digits`.

    If `max_digits` is None, a deferred value is evaluated. Tail areas and approximate results have no exact
    form.
    """
    exact = value.compute_exact() if max_digits is None and isinstance(value, Deferred) else value
    if isinstance(exact, Rational):
        fraction = exact.fraction
    elif isinstance(exact, Root):
        fraction = exact.signed_square
    else:
        return exact if isinstance(exact, Symbolic) else None
    if max_digits is None or fraction.height_bits() * DIGITS_PER_BIT < max_digits:
        return exact
    return exact if max(abs(fraction.p), fraction.q) < _compute_power_of_ten(max_digits) else None


def to_sympy(value: Value, digits: int = 15) -> Any:
    """Convert `value` to an exact sympy number, else a Float of its certain digits. Keep `Undefined`."""
    if isinstance(value, Undefined):
        return value
    if (exact := get_exact_form(value, None)) is not None:
        return to_expression(exact)
    _, digit_tuple, exponent = (decimal := round_value(value, digits).decimal).as_tuple()
    # Scaling in sympy's floats keeps a far tail from being expanded into an integer of its exponent's length.
    mantissa = sympy.Integer(int(decimal.scaleb(-int(exponent), _get_decimal_context(len(digit_tuple)))))
    return sympy.Float(mantissa * sympy.Float(10, len(digit_tuple) + 25) ** exponent, len(digit_tuple))


@cache
def _get_decimal_context(digits: int) -> Context:
    return Context(prec=digits, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)


_EXACT_CONTEXT = _get_decimal_context(MAX_PREC)


@lru_cache(maxsize=256)
def _compute_power_of_ten(exponent: int) -> int:
    return int(fmpz(10) ** exponent)


def _round_root(power: fmpq, degree: int, digits: int) -> RoundedDecimal:
    """Round ±|`power`|^(1/`degree`). Ties round away from zero, so one truncated extra digit suffices."""
    # For a single division, Python integers are faster than FLINT's.
    signed_numerator, denominator = int(power.p), int(power.q)
    if not signed_numerator:
        return RoundedDecimal(Decimal(0), is_exact=True)
    numerator = abs(signed_numerator)
    magnitude = (numerator.bit_length() - denominator.bit_length()) * DIGITS_PER_BIT / degree
    decimal_places = digits + 2 - int(magnitude)
    if decimal_places > 0:
        numerator *= _compute_power_of_ten(degree * decimal_places)
    else:
        denominator *= _compute_power_of_ten(-degree * decimal_places)

    quotient, remainder = divmod(numerator, denominator)
    truncated = quotient if degree == 1 else isqrt(quotient)
    if signed_numerator < 0:
        truncated = -truncated
    decimal = _get_decimal_context(digits).scaleb(truncated, -decimal_places)
    is_exact = degree == 1 and not remainder and decimal == _EXACT_CONTEXT.scaleb(truncated, -decimal_places)
    return RoundedDecimal(decimal, is_exact)


def _round_enclosure(value: Enclosure, digits: int) -> RoundedDecimal:
    narrowest_ball = None
    for narrowest_ball in value.refine_balls(
        max(INITIAL_PRECISION_BITS, ceil(digits / DIGITS_PER_BIT) + GUARD_BITS)
    ):
        if (decimal := _round_ball(narrowest_ball, digits)) is not None:
            return RoundedDecimal(decimal, is_exact=False)

    if (exact := value.compute_exact()) is not None:
        return round_value(exact, digits)
    if narrowest_ball is None:
        raise ArithmeticError(f"No finite enclosure was found for rounding to {digits} digits.")

    # An unresolved tie is correct with one more digit; an approximate value keeps its certain digits.
    for digit_count in range(digits + 1, 0, -1):
        if (decimal := _round_ball(narrowest_ball, digit_count)) is not None:
            return RoundedDecimal(decimal, is_exact=False)
    midpoint, radius, exponent = narrowest_ball.mid_rad_10exp(1)
    return RoundedDecimal(Decimal(f"0e{len(str(2 * (abs(midpoint) + radius))) + exponent}"), is_exact=False)


def _round_ball(ball: arb, digits: int) -> Decimal | None:
    """Round `ball` to `digits` digits, or return None if its endpoints round differently."""
    if ball.is_zero():
        return Decimal(0)
    midpoint, radius, exponent = map(int, ball.mid_rad_10exp(digits + 5))
    if abs(exponent) > MAX_EMAX // 2:
        raise InputError("A result is too large or too small to print: its exponent has more than 17 digits.")
    # Padding keeps the trailing zeros of an interval that is a single short number.
    padding, context = _compute_power_of_ten(digits), _get_decimal_context(digits)
    low = context.scaleb((midpoint - radius) * padding, exponent - digits)
    high = context.scaleb((midpoint + radius) * padding, exponent - digits)
    return low if low == high else None
