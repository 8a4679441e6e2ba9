import operator
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from exactstat.data.limbs import CHUNK_SIZE
from exactstat.data.numbers import DomainError, Numbers
from exactstat.errors import InputError
from tests.data.conversions import make_numbers, to_fraction, to_fractions


def draw_sample(seed, length=30):
    """Values of mixed widths, many of them at the edge of a limb."""
    draw = random.Random(seed)
    bits = draw.choice([1, 19, 20, 21, 40, 41, 60, 61, 63, 64, 80, 200])
    unit = Fraction(draw.randint(1, 12), draw.choice([1, 3, 100, 10**30]))
    edges = [0, 1, 2**bits, 2**bits - 1, 2**20, 2**20 - 1]
    return [
        draw.choice([-1, 1]) * draw.choice([*edges, draw.getrandbits(bits)]) * unit for _ in range(length)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_arithmetic_agrees_with_fractions(seed):
    xs, ys = draw_sample(seed), [y or 1 for y in draw_sample(seed + 1000)]
    x, y = make_numbers(xs), make_numbers(ys)
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
        result = operation(x, y)
        assert to_fractions(result) == list(map(operation, xs, ys, strict=True))
        assert result.error == 0
    assert to_fractions(-x) == [-value for value in xs]
    assert to_fractions(abs(x)) == list(map(abs, xs))
    for exponent in (0, 1, 2, 5, -2):
        assert to_fractions(y**exponent) == [Fraction(value) ** exponent for value in ys]
    assert to_fractions(Numbers.concatenate_columns([x, y])) == xs + ys


@pytest.mark.parametrize("seed", range(40))
def test_views_agree_with_fractions(seed):
    xs = draw_sample(seed)
    standard = make_numbers(xs)
    negated_limbs = Numbers(-make_numbers([-x for x in xs]).limbs, standard.unit)
    for x in (standard, negated_limbs):
        assert [to_fraction(x[row]) for row in range(len(x))] == xs
        assert [value * to_fraction(x.unit) for value in x.to_integers()] == xs
        assert x.to_floats() == pytest.approx([float(value) for value in xs], rel=1e-15, abs=0)
        assert x.compute_signs().tolist() == [(value > 0) - (value < 0) for value in xs]
        assert x.compute_sort_order().tolist() == sorted(range(len(xs)), key=xs.__getitem__)
        assert to_fraction(x.compute_max_magnitude()) == max(map(abs, xs))
        assert to_fractions(x.take_rows([3, 0, 3])) == [xs[3], xs[0], xs[3]]
        values, codes = x.find_distinct()
        assert to_fractions(values) == sorted(set(xs))
        assert to_fractions(values.take_rows(codes)) == xs


def test_column_has_minimal_limb_count():
    assert len(Numbers.from_rationals([2**20 - 1, -(2**20)]).limbs) == 1
    assert len(Numbers.from_rationals([2**20, 1]).limbs) == 2
    wide = Numbers.from_rationals([10**50, 1, -3])
    assert len(wide.take_rows([1, 2]).limbs) == len((wide - wide).limbs) == 1


def test_products_across_chunks():
    values = np.random.default_rng(0).integers(-(2**62), 2**62, CHUNK_SIZE + 3)
    x = Numbers.from_integers(values)
    assert (x * x + x).to_integers() == [value * value + value for value in values.tolist()]


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.uint64])
def test_integer_type_limits_are_exact(dtype):
    values = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    assert to_fractions(Numbers.from_integers(np.array(values, dtype))) == values


def test_constants():
    assert to_fractions(Numbers.from_constant(fmpq(-2, 3), 2)) == [Fraction(-2, 3)] * 2
    assert to_fractions(Numbers.from_constant(fmpq(0), 2)) == [0, 0]


def test_floats_outside_the_range_of_a_double():
    assert make_numbers([10**400, Fraction(1, 3), Fraction(-1, 10**400)]).to_floats().tolist() == [
        np.inf,
        1 / 3,
        0,
    ]


def test_short_quotient_is_exact():
    draw = random.Random(0)
    xs = [Fraction(draw.randint(100, 99999), 100) for _ in range(500)]
    assert to_fractions(make_numbers(xs) ** -1) == [1 / x for x in xs]


def test_long_quotient_stays_within_error_bound():
    draw = random.Random(0)
    xs = [Fraction(draw.randint(10**8, 10**9), 10**8) * draw.choice([-1, 1]) for _ in range(1500)]
    x = make_numbers(xs)
    inverse = x**-1
    cases = [
        (inverse, [1 / v for v in xs]),
        (inverse**7 - x, [v**-7 - v for v in xs]),
        (x * inverse, [1] * len(xs)),
        (x / abs(inverse), [v * abs(v) for v in xs]),
    ]
    for result, truth in cases:
        assert 0 < to_fraction(result.error) < Fraction(1, 10**45)
        assert max(map(abs, map(operator.sub, to_fractions(result), truth, strict=True))) <= to_fraction(
            result.error
        )
        assert len(result.limbs) < 30


def test_division_by_zero_names_the_first_row():
    with pytest.raises(DomainError) as caught:
        make_numbers([1, 1, 1, 1]) / make_numbers([5, -1, 0, 0])
    assert (caught.value.row, caught.value.reason) == (2, "the divisor is zero")


@pytest.mark.parametrize(("values", "exponent"), [([2, 3], 999999999), ([10**500, 3], 900), ([10**500], 900)])
def test_oversized_power_is_rejected(values, exponent):
    with pytest.raises(InputError, match="limit"):
        make_numbers(values) ** exponent
