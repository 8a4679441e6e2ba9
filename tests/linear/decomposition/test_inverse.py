import numpy as np
import pytest
from flint import ctx, fmpq, fmpq_mat, fmpz_mat

from exactstat.linear.decomposition import interval_inverse
from exactstat.linear.decomposition.interval_inverse import FloatInverse, IntervalInverse


def generate_products(rng):
    columns = rng.integers(-99, 99, (30, 12)) + 10 ** int(rng.integers(0, 7))
    x = fmpz_mat((columns.astype(object) * [7 ** int(power) for power in rng.integers(0, 40, 12)]).tolist())
    return fmpq_mat(x.transpose() * x) / 300


@pytest.mark.parametrize("seed", range(20))
def test_float_inverse_encloses_exact_inverse(seed):
    matrix = generate_products(np.random.default_rng(seed))
    exact, inverse = matrix.inv(), FloatInverse.from_matrix(matrix)
    indices = [7, 0, 3, 11]
    submatrix = inverse.enclose_submatrix(indices)
    with ctx.workprec(2000):
        assert all(ball.contains(exact[i, i]) for i, ball in enumerate(inverse.diagonal))
        assert all(submatrix[i, j].contains(exact[indices[i], indices[j]]) for i, j in np.ndindex(4, 4))
    assert min(ball.rel_accuracy_bits() for ball in inverse.diagonal) > 10


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("nonzero_count", [0, 1, 12])
def test_quadratic_form_is_enclosed_to_requested_bits(seed, nonzero_count, monkeypatch):
    monkeypatch.setattr(interval_inverse, "MAX_CHEAP_INVERSE_SIZE", 0)
    rng = np.random.default_rng(seed)
    matrix = generate_products(rng)
    vector = np.array([fmpq(int(rng.integers(1, 99)) * (i < nonzero_count), 7) for i in range(12)])
    column = fmpq_mat(12, 1, list(vector))
    exact = (column.transpose() * matrix.solve(column))[0, 0]

    inverse = IntervalInverse(matrix)
    with ctx.workprec(2000):
        coarse, fine = (inverse.enclose_quadratic_form(vector, bits) for bits in (96, 400))
        assert coarse.contains(exact)
        assert fine.contains(exact)
    assert fine.rel_accuracy_bits() > 350


@pytest.mark.parametrize("matrix", [fmpq_mat.hilbert(20, 20), fmpq_mat([[10**400]])])
def test_float_inverse_is_none_for_ill_conditioned_or_huge_matrix(matrix):
    assert FloatInverse.from_matrix(matrix) is None
