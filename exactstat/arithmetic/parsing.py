"""Convert text and Python numbers to exact rationals: `0.1` is 1/10."""

import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from exactstat.errors import InputError

MAX_LITERAL_DIGITS = 1000
MAX_EXPONENT = 1000

# U+2212, and the dashes that word processors substitute for a minus sign.
MINUS_SIGNS = "−–‒‐‑﹣－"
_MINUS_TO_ASCII = str.maketrans(dict.fromkeys(MINUS_SIGNS, "-"))


class NumberLimitError(InputError):
    """A numeric literal exceeds the limit on its digit count or its exponent."""


def quote_text(text: str, max_length: int = 40) -> str:
    """Quote `text` for an error message, truncated to `max_length` characters."""
    return repr(text if len(text) <= max_length else text[:max_length] + "...")


def normalize_minus_signs(text: str) -> str:
    return text if text.isascii() else text.translate(_MINUS_TO_ASCII)


def build_number_pattern(thousands_separator: str = "", *, is_bounded: bool = False) -> str:
    """Return the regular expression of an unsigned decimal literal. It has no capturing group.

    `is_bounded` limits each run of digits, so that a search through arbitrary text takes linear time.
    """
    digits, exponent = ("[0-9]{1,60}+", "[0-9]{1,4}") if is_bounded else ("[0-9]++", "[0-9]+")
    integer = digits
    if thousands_separator:
        integer = rf"(?:[0-9]{{1,3}}(?:{re.escape(thousands_separator)}[0-9]{{3}})++|{digits})"
    return rf"(?:{integer}(?:\.(?:{digits})?+)?|\.{digits})(?:[eE][-+]?{exponent})?"


@cache
def _compile_literal_pattern(thousands_separator: str) -> re.Pattern[str]:
    return re.compile(f"[-+]?{build_number_pattern(thousands_separator)}")


class NumberLiteral(NamedTuple):
    """A decimal with the precision of its text: `-2.50` has `significand` -250 and `exponent` -2."""

    significand: int
    exponent: int

    @classmethod
    def parse_text(
        cls, text: str, thousands_separator: str = "", max_exponent: int = MAX_EXPONENT
    ) -> NumberLiteral | None:
        """Parse all of `text`, or return None if it is not a decimal literal."""
        if not _compile_literal_pattern(thousands_separator).fullmatch(text):
            return None
        mantissa, _, exponent = text.replace(thousands_separator, "").lower().partition("e")
        integer, _, fraction = mantissa.partition(".")
        if len(integer.lstrip("+-")) + len(fraction) > MAX_LITERAL_DIGITS:
            raise NumberLimitError(
                f"{quote_text(text)} has more than {MAX_LITERAL_DIGITS:,} digits, the limit. Round it."
            )
        if len(exponent) > 20 or abs(int(exponent or 0)) > max_exponent:
            raise NumberLimitError(
                f"{quote_text(text)} has an exponent past ±{max_exponent}, which is the limit. Rescale it."
            )
        return cls(int(integer + fraction), int(exponent or 0) - len(fraction))

    @property
    def value(self) -> fmpq:
        return scale_by_power_of_ten(self.significand, self.exponent)

    @property
    def resolution(self) -> fmpq:
        """The value of one unit in the last digit."""
        return scale_by_power_of_ten(1, self.exponent)


def scale_by_power_of_ten(significand: int, exponent: int) -> fmpq:
    """Return `significand` × 10^`exponent`."""
    return fmpq(significand * 10**exponent) if exponent >= 0 else fmpq(significand, 10**-exponent)


def parse_rational(text: str) -> fmpq:
    """Parse `text` as a decimal (`0.1`, `2.5e-3`) or a fraction (`1/3`)."""
    numerator_text, slash, denominator_text = normalize_minus_signs(text).partition("/")
    numerator = NumberLiteral.parse_text(numerator_text.strip())
    denominator = NumberLiteral.parse_text(denominator_text.strip()) if slash else NumberLiteral(1, 0)
    if numerator is None or denominator is None:
        raise InputError(f"{quote_text(text)} is not a number. Write one such as 12, 0.1, 1/3 or 2.5e-3.")
    if denominator.significand == 0:
        raise InputError(f"{quote_text(text)} divides by zero. Correct the denominator.")
    return numerator.value / denominator.value


def split_list(numbers: Any) -> list[Any]:
    """Return the unparsed items of `numbers`: comma-separated text, an iterable, or a single number."""
    if isinstance(numbers, str):
        return numbers.split(",")
    return list(numbers) if isinstance(numbers, Iterable) else [numbers]


def to_probability(number: Any) -> fmpq:
    """Convert `number` as `to_rational` does, also accepting a percentage such as `5%`."""
    is_percentage = isinstance(number, str) and number.rstrip().endswith("%")
    return parse_rational(number.rstrip()[:-1]) / 100 if is_percentage else to_rational(number)


def to_rational(number: Any) -> fmpq:
    """Convert `number` or its text to a rational. A float denotes its shortest round-trip decimal."""
    if isinstance(number, str):
        return parse_rational(number)
    if isinstance(number, fmpq | fmpz):
        return fmpq(number)
    if isinstance(number, numbers.Rational):  # int, Fraction, numpy's integers and sympy's rationals
        return fmpq(int(number.numerator), int(number.denominator))
    if isinstance(number, float):
        return parse_rational(float.__repr__(number))
    if (
        getattr(number, "is_Float", False) and number._prec == 53
    ):  # sympy prints a wrapped double to 15 digits only
        return parse_rational(repr(float(number)) if number == type(number)(float(number)) else str(number))
    if isinstance(number, numbers.Real | Decimal) or getattr(number, "is_Float", False):
        return parse_rational(str(number))  # numpy's floats print the shortest decimal at their own width
    raise InputError(
        f"{quote_text(str(number))} is not a rational number. Give an int, a float, "
        "a Fraction or text such as '1/3'."
    )
