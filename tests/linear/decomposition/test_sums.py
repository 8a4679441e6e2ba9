import random

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from exactstat.data import limbs, threads
from exactstat.data.numbers import Numbers
from exactstat.linear.decomposition import sums
from exactstat.linear.model import Factor
from tests.linear.oracle import compute_dot_product


def build_numbers(integers):
    column = Numbers.from_rationals([1, *integers]).take_rows(np.arange(1, len(integers) + 1))
    assert column.unit == 1
    return column


@pytest.mark.parametrize("row_count", [1, 4095, 4096, 4097, 8193])
@pytest.mark.parametrize("bits", [19, 20, 21, 40, 41, 64, 137])
def test_inner_products_are_exact_across_limb_and_block_boundaries(row_count, bits):
    rng = random.Random(row_count * bits)
    bound = 2**bits
    columns = [
        [rng.randint(-bound, bound) for _ in range(row_count)],
        [bound] * row_count,
        [1 - bound] * row_count,
    ]
    actual = sums.compute_inner_products([None, *map(build_numbers, columns)], row_count)
    columns.insert(0, [1] * row_count)
    assert actual.tolist() == [[compute_dot_product(a, b) for b in columns] for a in columns]


def test_inner_products_are_exact_above_int64_range():
    row_count = sums.ROWS_PER_BLOCK * sums.BLOCKS_PER_ACCUMULATOR * 2 + 5
    largest = Numbers(np.full((1, row_count), 2**20, np.int32))
    assert sums.compute_inner_products([largest], row_count)[0, 0] == row_count * 2**40 > 2**63


@pytest.mark.parametrize("level_count", [3, 200])
def test_cell_sums_match_reference_loop(level_count):
    rng = random.Random(level_count)
    codes = [[*range(level_count), *(rng.randrange(level_count) for _ in range(300))] for _ in range(2)]
    values = [rng.randint(-(10**30), 10**30) for _ in codes[0]]
    expected = {}
    for a, b, value in zip(*codes, values, strict=True):
        expected[a, b] = expected.get((a, b), 0) + value

    first, second = (Factor("f", np.array(factor_codes), [""] * level_count) for factor_codes in codes)
    cells = sums.CellPartition.from_factors([first, second])
    keys = zip(cells.levels[first].tolist(), cells.levels[second].tolist(), strict=True)
    assert dict(zip(keys, cells.sum_column(build_numbers(values)), strict=True)) == expected


@pytest.mark.parametrize("magnitude", [100, 2**20 - 1, 2**40])
def test_cell_sums_of_squares_match_python_integers(magnitude):
    values = magnitude - np.random.default_rng(0).integers(100, size=40_000)
    codes = np.arange(len(values)) % 2
    column = Numbers.from_integers(values)
    expected = [sum(value**2 for value in values[codes == cell].tolist()) for cell in range(2)]
    assert sums.CellPartition(codes, 2, {}).sum_product([column, column]).tolist() == expected


@pytest.mark.parametrize("bits", [1, 20, 21, 200])
def test_square_matrix_products_match_python_integers(bits):
    rng = random.Random(bits)
    left, right = (
        np.array([rng.choice([-1, 1]) * (2**bits - rng.randrange(2)) for _ in range(49)], object)
        for _ in range(2)
    )
    left_limbs, right_limbs = limbs.from_list(left.tolist()), limbs.from_list(right.tolist())
    left, right = left.reshape(7, 7), right.reshape(7, 7)
    product = sums.multiply_square_matrices(left_limbs, right_limbs)
    assert limbs.to_list(product) == (left @ right).ravel().tolist()
    inner_products = sums.compute_column_inner_products(left_limbs, right_limbs)
    assert inner_products.tolist() == (left.T @ right).diagonal().tolist()


def test_threaded_inner_products_match_integer_arithmetic_and_restore_blas_threads():
    matrix = np.random.default_rng(0).integers(-(2**19), 2**19, (20, threads.MIN_THREADED_ROW_COUNT))
    pools = threadpool_info()
    products = sums.compute_inner_products(list(map(Numbers.from_integers, matrix)), matrix.shape[1])
    assert products.tolist() == (matrix @ matrix.T).tolist()
    assert threadpool_info() == pools
