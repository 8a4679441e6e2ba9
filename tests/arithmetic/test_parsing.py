from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq

from exactstat.arithmetic.parsing import NumberLiteral, parse_rational, to_rational
from exactstat.errors import InputError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", fmpq(1, 10)),
        (".11", fmpq(11, 100)),
        ("5.", 5),
        (" +7 ", 7),
        ("1/3", fmpq(1, 3)),
        ("-1.5 / 4", fmpq(-3, 8)),
        ("2.5e-3", fmpq(1, 400)),
        ("1E+3", 1000),
        ("−2.5e−1", fmpq(-1, 4)),
        ("1" + "0" * 39 + "1", 10**40 + 1),
    ],
)
def test_parse_rational_returns_exact_value(text, value):
    assert parse_rational(text) == value


@pytest.mark.parametrize(
    "text", ["", ".", "4O", "1,5", "1_000", "inf", "nan", "1/", "1/2/3", "e5", "--1", "1/0"]
)
def test_parse_rational_quotes_invalid_text_in_error(text):
    with pytest.raises(InputError) as error_info:
        parse_rational(text)
    assert repr(text) in str(error_info.value)


@pytest.mark.parametrize("text", ["1e999999999", "1e-1001", "9" * 1001, "1e" + "9" * 5000])
def test_parse_rational_rejects_literal_past_limits(text):
    with pytest.raises(InputError, match="limit"):
        parse_rational(text)


@pytest.mark.parametrize(
    "tenth",
    [
        0.1,
        "0.1",
        Fraction(1, 10),
        Decimal("0.10"),
        fmpq(1, 10),
        sympy.Rational(1, 10),
        sympy.Float(0.1),
        sympy.Float("0.1", 30),
        np.float64(0.1),
        np.float32(0.1),
        np.float16(0.1),
    ],
)
def test_to_rational_converts_each_numeric_type(tenth):
    assert to_rational(tenth) == fmpq(1, 10)


@pytest.mark.parametrize(
    ("text", "separator", "expected"),
    [
        ("-2.50", "", (-250, -2)),
        ("1.20E+5", "", (120, 3)),
        ("12,345.60", ",", (1234560, -2)),
        ("12'345", "'", (12345, 0)),
        ("12,345", "", None),
        ("12,34", ",", None),
        ("1234,567", ",", None),
    ],
)
def test_number_literal_keeps_precision_and_validates_grouping(text, separator, expected):
    assert NumberLiteral.parse_text(text, separator) == expected


def test_to_rational_preserves_uint64_and_17_digit_floats():
    assert to_rational(np.uint64(2**64 - 1)) == 2**64 - 1
    assert to_rational(sympy.Float(0.1 + 0.2)) == to_rational(0.1 + 0.2) == fmpq(30000000000000004, 10**17)


@pytest.mark.parametrize("x", [float("inf"), float("nan"), None, 1j, sympy.sqrt(2), sympy.Symbol("a"), [1]])
def test_to_rational_rejects_non_rational_input(x):
    with pytest.raises(InputError):
        to_rational(x)
