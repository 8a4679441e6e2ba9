from fractions import Fraction

import mpmath
import pytest
from flint import fmpq

from exactstat.data.functions import FUNCTIONS, raise_to_power
from exactstat.data.numbers import DomainError
from exactstat.errors import InputError
from tests.data.conversions import make_numbers, to_fraction, to_fractions

mp = mpmath.mp.clone()
mp.dps = 200

ORACLES = {"log": mp.log, "log2": lambda x: mp.log(x, 2), "log10": mp.log10, "exp": mp.exp, "sqrt": mp.sqrt}


def to_mpf(value):
    value = Fraction(value)
    return mp.mpf(value.numerator) / value.denominator


def assert_accurate(result, expected, digits):
    error = to_mpf(to_fraction(result.error))
    assert all(
        abs(to_mpf(cell) - truth) <= error for cell, truth in zip(to_fractions(result), expected, strict=True)
    )
    assert 0 < error < min(abs(truth) for truth in expected if truth) * mp.mpf(10) ** -digits


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize(
    "values", [["0.5", "1", "7", "100", "7"], ["1e-30", "3e-29"], ["1.0000000000000000000001", "1"], ["2/3"]]
)
def test_fifty_digits_within_the_stated_error(name, values):
    assert_accurate(
        FUNCTIONS[name](make_numbers(values)), [ORACLES[name](to_mpf(value)) for value in values], 49
    )


@pytest.mark.parametrize("name", ORACLES)
def test_function_propagates_column_error(name):
    values = [2, 3, 50]
    result = FUNCTIONS[name](FUNCTIONS["sqrt"](make_numbers(values)))
    assert_accurate(result, [ORACLES[name](mp.sqrt(value)) for value in values], 45)


def test_sqrt_of_approximate_zero():
    assert_accurate(FUNCTIONS["sqrt"](FUNCTIONS["log"](make_numbers([1, 5]))), [0, mp.sqrt(mp.log(5))], 24)


@pytest.mark.parametrize("exponent", ["1/3", "-5/2", "0.123456789123456789123"])
def test_irrational_powers(exponent):
    result = raise_to_power(make_numbers([1, 2, 90]), fmpq(*Fraction(exponent).as_integer_ratio()))
    assert_accurate(result, [mp.mpf(value) ** to_mpf(exponent) for value in (1, 2, 90)], 49)


@pytest.mark.parametrize(
    ("function", "values", "results"),
    [
        (FUNCTIONS["sqrt"], [9, 0, "0.25", "4/9"], [3, 0, "0.5", "2/3"]),
        (FUNCTIONS["log10"], [f"1e{k}" for k in range(-40, 41)], range(-40, 41)),
        (FUNCTIONS["log2"], [8, 1, 2, "0.25"], [3, 0, 1, -2]),
        (FUNCTIONS["log"], [1, 1], [0, 0]),
        (FUNCTIONS["exp"], [0], [1]),
        (lambda column: raise_to_power(column, fmpq(-2, 3)), [8, 1, "1/27"], ["1/4", 1, 9]),
        (lambda column: raise_to_power(column, fmpq(3)), [-2], [-8]),
    ],
)
def test_rational_results_are_exact(function, values, results):
    result = function(make_numbers(values))
    assert (to_fractions(result), result.error) == (list(map(Fraction, results)), 0)


@pytest.mark.parametrize(
    ("function", "row", "reason"),
    [
        (FUNCTIONS["log"], 1, "logarithm of zero"),
        (FUNCTIONS["sqrt"], 2, "square root of a negative number"),
        (lambda column: raise_to_power(column, fmpq(-1, 2)), 1, "power -1/2 of zero"),
        (lambda column: FUNCTIONS["log"](FUNCTIONS["sqrt"](abs(column))), 1, "cannot be told from zero"),
    ],
)
def test_domain_error_names_first_row(function, row, reason):
    with pytest.raises(DomainError, match=reason) as caught:
        function(make_numbers([2, 0, -1, -5]))
    assert caught.value.row == row


@pytest.mark.parametrize("values", [[1, 10**9], [-(10**9), 1], [10**900]])
def test_oversized_exponential_is_rejected(values):
    with pytest.raises(InputError, match="limit"):
        FUNCTIONS["exp"](make_numbers(values))
