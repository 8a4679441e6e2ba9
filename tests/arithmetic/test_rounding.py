import random
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest
from flint import arb

from exactstat.arithmetic.rounding import get_exact_form, round_value, to_sympy
from exactstat.arithmetic.value import Enclosure, Rational, to_value


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (Rational(2675, 1000), 3, "2.68"),
        (Rational(-1, 8), 2, "-0.13"),
        (Rational(225, 16), 15, "14.0625"),
        (Rational(9999999, 10**7), 6, "1.00000"),
        (Rational(10**7), 3, "10000000"),
        (Rational(10**7 + 1), 3, "1.00e+7"),
        (Rational(1, 3 * 10**5000), 2, "3.3e-5001"),
        (Rational(25 * 10**40 - 1, 4 * 10**40).sqrt(), 1, "2"),
        (Rational(25 * 10**40 + 1, 4 * 10**40).sqrt(), 1, "3"),
        (Rational(0), 6, "0"),
        (Enclosure(lambda _: arb(3) * arb(10) ** -(10**12)), 3, "3.00e-1000000000000"),
        (to_value(arb("1.23456 +/- 1e-4")), 6, "1.23"),
        (to_value(arb("0 +/- 3e-40")), 6, "0e-39"),
    ],
)
def test_round_value_formats_decimal(value, digits, text):
    assert str(round_value(value, digits)) == text


def test_round_value_matches_decimal_module():
    rng, high_precision_context = random.Random(0), Context(prec=200)
    for _ in range(2000):
        numerator, denominator = (
            rng.randint(1, 10 ** rng.randint(1, 30)),
            rng.choice([8, 1000, 7, 10**20, 3**40]),
        )
        context = Context(prec=rng.randint(1, 40), rounding=ROUND_HALF_UP)
        quotient = high_precision_context.divide(Decimal(numerator), Decimal(denominator))
        assert round_value(Rational(numerator, denominator), context.prec).decimal == context.plus(quotient)
        assert round_value(Rational(numerator, denominator).sqrt(), context.prec).decimal == context.plus(
            high_precision_context.sqrt(quotient)
        )


def test_round_value_resolves_tie_only_from_exact_value():
    def enclose_one_eighth(_):
        return arb(1) / 24 * 3

    assert str(round_value(Enclosure(enclose_one_eighth, lambda: Rational(1, 8)), 2)) == "0.13"
    assert str(round_value(Enclosure(enclose_one_eighth), 2)) == "0.125"


def test_exact_form_prints_fraction_past_int_str_limit():
    long_fraction = Rational(1, 10**5000 + 1)
    assert get_exact_form(long_fraction, 200) is None
    assert len(repr(get_exact_form(long_fraction, None))) == len("1/") + 5001


def test_to_sympy_preserves_exponent_below_double_underflow():
    assert str(to_sympy(Enclosure(lambda _: arb(10) ** -481 / 3))) == "3.33333333333333e-482"
