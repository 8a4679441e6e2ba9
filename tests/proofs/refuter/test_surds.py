from random import Random

import pytest
import sympy
from flint import fmpq

from exactstat.proofs.core.work import BudgetExceededError, limit_work
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.refuter.joint_distribution import BaseVariable
from exactstat.proofs.refuter.surds import (
    build_variable,
    compute_reciprocal,
    compute_sign,
    compute_square_root,
    get_terms,
)
from tests.proofs.support import parse_displays


def convert_to_sympy(value):
    return sum(sympy.Rational(int(c.p), int(c.q)) * sympy.sqrt(r) for (r, _), c in get_terms(value).items())


@pytest.mark.parametrize("seed", range(10))
def test_sums_of_roots_agree_with_sympy(seed):
    random = Random(seed)
    parts = [(random.randint(-5, 5), random.randint(1, 30), random.randint(1, 4)) for _ in range(3)]
    actual = sum((compute_square_root(fmpq(p, q)) * k for k, p, q in parts), fmpq(1, 7))
    expected = sum(k * sympy.sqrt(sympy.Rational(p, q)) for k, p, q in parts) + sympy.Rational(1, 7)
    assert convert_to_sympy(actual * actual) == sympy.expand(expected**2)
    assert compute_sign(actual) == sympy.sign(expected)
    assert sympy.expand(convert_to_sympy(compute_reciprocal(actual)) * expected) == 1


def test_sign_is_exact_near_zero():
    # The convergents of √2 are alternately less and greater than it.
    p, q = 1, 1
    for iteration in range(120):
        assert compute_sign(compute_square_root(fmpq(2)) - fmpq(p, q)) == (-1) ** iteration
        p, q = p + 2 * q, p + q


def test_matrix_product_propagates_budget_error():
    random_matrix = arrays.build_array(
        [build_variable(r + c) + build_variable(r * c + 50) for c in range(20)] for r in range(20)
    )
    with pytest.raises(BudgetExceededError), limit_work(3_000):
        arrays.multiply_matrices(random_matrix, random_matrix)


def test_base_variable_has_expected_moments():
    assert [BaseVariable(fmpq(2), is_normal=True).compute_moment(k) for k in range(7)] == [
        1,
        0,
        2,
        0,
        12,
        0,
        120,
    ]
    assert [BaseVariable(fmpq(2), is_normal=False).compute_moment(k) for k in range(4)] == [1, 0, 2, -2]


@pytest.mark.parametrize(
    "givens",
    [
        "Q : matrix(n, n), orthogonal",
        "P, Q : matrix(n, n), symmetric, idempotent; assume P Q = 0; assume tr(P) > 0, tr(Q) > 0",
        "Z : matrix(n, k), indicator; assume k > 1",
        r"w : vector(n), positive; assume \sum_i w_i = 1; assume n > 2",
        r"x : vector(n); assume x'x = 1; assume \sum_i x_i = 0",
        "x : vector(n); assume n > 100",
        "a : real; assume a > 50",
        "y_{ij} : real for i = 1..k, j = 1..n_i; assume n_i > 2",
    ],
)
def test_generator_finds_instance_of_givens(givens):
    assert InstanceGenerator(parse_displays(givens, "0 = 0").blocks[0].givens).typical
