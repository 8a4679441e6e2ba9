import operator
import random
from fractions import Fraction

import pytest
from flint import fmpq

from exactstat.arithmetic.ranges import (
    ALL_REALS,
    NEGATIVE_INFINITY,
    POSITIVE_INFINITY,
    Range,
    format_range,
    round_outward,
)
from exactstat.arithmetic.value import Rational
from exactstat.distributions import F


def make_range(low, high):
    endpoints = (
        fmpq(*Fraction(endpoint).as_integer_ratio()) if isinstance(endpoint, str | int) else endpoint
        for endpoint in (low, high)
    )
    return Range(*endpoints)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (make_range("459.5", "460.5") - make_range("299.5", "300.5"), make_range(159, 161)),
        (make_range(-2, 3) * make_range(-5, 4), make_range(-15, 12)),
        (make_range(-2, 3) ** 2, make_range(0, 9)),
        (make_range(-2, 3) ** 3, make_range(-8, 27)),
        (1 / make_range(0, 4), make_range("1/4", POSITIVE_INFINITY)),
        (1 / make_range(-4, 0), make_range(NEGATIVE_INFINITY, "-1/4")),
        (1 / make_range(-1, 1), ALL_REALS),
        (make_range(0, 0) / make_range(0, 1), ALL_REALS),
        (make_range(0, 2) * make_range(3, POSITIVE_INFINITY), make_range(0, POSITIVE_INFINITY)),
        (make_range(-1, "9/4").sqrt(), make_range(0, "3/2")),
        (make_range("29.9", "31.2").restrict_to_integers(), make_range(30, 31)),
    ],
)
def test_range_operations_give_exact_endpoints(actual, expected):
    assert actual == expected


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_range_operation_contains_result_of_members(operation):
    rng = random.Random(1)
    for _ in range(500):
        members = [Fraction(rng.choice([-1, 1]) * rng.randint(1, 30), 7) for _ in range(2)]
        ranges = [
            make_range(
                rng.choice(
                    [
                        NEGATIVE_INFINITY,
                        str(member),
                        str(member - rng.randint(0, 5)),
                        min(0, member.__floor__()),
                    ]
                ),
                rng.choice(
                    [
                        POSITIVE_INFINITY,
                        str(member),
                        str(member + rng.randint(0, 5)),
                        max(0, member.__ceil__()),
                    ]
                ),
            )
            for member in members
        ]
        assert fmpq(*operation(*members).as_integer_ratio()) in operation(*ranges)


@pytest.mark.parametrize("number", [fmpq(2), fmpq(1, 3), fmpq(10) ** 301, fmpq(7, 10**500)])
def test_range_sqrt_brackets_root_tightly(number):
    root = Range.from_point(number).sqrt()
    assert root.low**2 < number < root.high**2
    assert root.width < root.low / 10**40


@pytest.mark.parametrize(
    "number", [fmpq(3**900, 7**500), fmpq(-(3**900), 7**500), fmpq(1, 3**30000), fmpq(3**30000)]
)
def test_limit_precision_contains_original_range(number):
    assert number in Range.from_point(number).limit_precision()


def test_from_value_keeps_precision_below_double_underflow():
    # With 2 numerator df, the tail is (1 + 2F/df)^(-df/2).
    interval = Range.from_value(F(2, 1000).sf(Rational(4500)))
    assert fmpq(1, 10**500) in interval
    assert interval.low > fmpq(99, 10**502)


def test_format_range_rounds_endpoints_outward():
    assert round_outward(make_range("1.2399", "1.2401"), 3) == (Rational(123, 100), Rational(125, 100))
    assert format_range(make_range(159, 161)) == "159 to 161"
    assert format_range(make_range(4, POSITIVE_INFINITY)) == "at least 4"
