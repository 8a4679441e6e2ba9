from fractions import Fraction

import numpy as np
import pytest

from exactstat.data import limbs
from exactstat.data.decimals import from_floats
from exactstat.data.limbs import CHUNK_SIZE
from tests.data.conversions import to_fractions


def random():
    return np.random.default_rng(7)


def add_neighbours(values):
    return np.concatenate([np.nextafter(values, 0), values, np.nextafter(values, np.inf)])


FLOATS = {
    "any double": random().integers(2**64, size=1500, dtype=np.uint64).view(np.float64),
    "any single": random().integers(2**32, size=5000, dtype=np.uint32).view(np.float32),
    "every half": np.arange(2**16, dtype=np.uint16).view(np.float16),
    "normal": random().normal(size=10000),
    "two places": random().normal(0, 1e5, 1000).round(2),
    "two places, single": random().normal(0, 100, 1000).round(2).astype(np.float32),
    "widened singles, which have ties": random().normal(size=5000).astype(np.float32).astype(np.float64),
    "large, with ties": random().integers(2**49, 2**58, 5000) / 4,
    "short but spread": np.array([1.5e-30, 2.5e30, 0.0, -0.0, 1e23, 9.5e21]),
    "powers of two": add_neighbours(2.0 ** np.arange(-1074, 1023, 13)),
    "powers of ten": add_neighbours(10.0 ** np.arange(-30, 30)),
    "zeros": np.zeros(3),
    "none": np.zeros(0),
}


@pytest.mark.parametrize("name", FLOATS)
def test_float_converts_to_shortest_decimal(name):
    values = FLOATS[name][np.isfinite(FLOATS[name])]
    assert to_fractions(from_floats(values)) == [Fraction(str(value)) for value in values]


@pytest.mark.parametrize(
    ("values", "decimal_places"),
    [
        ([1e-30, 0, 2.5e-28, 3], 30),
        ([1e-20, 1.25e-19, 0], 21),
        ([0.1 + 0.2, 0, 0.25], 17),
        ([1e30, 0, 3e32], -30),
    ],
)
def test_unit_is_last_decimal_place_in_use(values, decimal_places):
    assert Fraction(str(from_floats(np.array(values)).unit)) == Fraction(10) ** -decimal_places


def test_integer_valued_doubles_convert_to_limbs():
    values = np.array([0, -1, 2**20, -(2**20) - 1, 1e300, -3e200, 2.0**53 + 2])
    assert limbs.to_list(limbs.from_floats(values)) == list(map(int, values))


@pytest.mark.parametrize("late", [0.125, 12345678.25, 0.1 + 0.2, 1e300])
def test_unsampled_cell_sets_decimal_places(late):
    values = np.full(CHUNK_SIZE + 2, 2.5)
    values[-1] = late
    assert to_fractions(from_floats(values).take_rows([0, CHUNK_SIZE, CHUNK_SIZE + 1])) == [
        2.5,
        2.5,
        Fraction(repr(late)),
    ]


@pytest.mark.parametrize(
    ("values", "digits"),
    [
        ([0.1 + 0.2, 1], 17),
        ([1 / 3, 0.5], 16),
        ([0.123456789012345, 100], 15),
        ([0.12345678901234, 1e10], 14),
        ([68.0388487, 73.93554892], 10),
        ([0.001234, 5678.9], 0),
        ([0.5] * 501 + [0.1 + 0.2] + [0.5] * 500, 17),
        ([1234.567, 1], 0),
        ([1700000000.1, 1700000000.5], 0),
        ([1700000000000001.0, 2], 0),
    ],
)
def test_rounded_digits(values, digits):
    column = from_floats(np.array(values))
    assert column.rounded_digits == digits
    assert (column + column).rounded_digits == (column**1).rounded_digits == 0
