import numpy as np
import pytest
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

import exactstat as es
from exactstat.linear.decomposition import interval_inverse, perturbed_inverse
from exactstat.linear.decomposition.interval_inverse import IntervalInverse
from exactstat.linear.decomposition.perturbed_inverse import PerturbedInverse

SIZE = 6
RADIUS = fmpq(1, 2**40)


@pytest.mark.parametrize("seed", range(20))
def test_enclosures_hold_at_corners_of_intervals(seed, monkeypatch):
    monkeypatch.setattr(perturbed_inverse, "MIN_SIZE", 0)
    monkeypatch.setattr(perturbed_inverse, "MAX_RELATIVE_PERTURBATION", 0.25)
    rng = np.random.default_rng(seed)
    columns = fmpq_mat((rng.integers(50, 99, (9, SIZE)) * 10 ** rng.integers(0, 4, SIZE)).tolist()) / 1000
    center = columns.transpose() * columns
    signs = np.triu(rng.choice([-1, 1], (SIZE, SIZE)))
    matrix = center + fmpq_mat((signs + np.triu(signs, 1).T).tolist()) * RADIUS
    midpoints = rng.integers(-9, 9, SIZE).astype(object) * fmpq(1)
    vector = fmpq_mat(SIZE, 1, list(midpoints + rng.choice([-1, 1], SIZE).astype(object) * RADIUS))
    exact = matrix.inv()

    with ctx.workprec(512):
        error = arb(0, RADIUS)
        balls = arb_mat(SIZE, SIZE, [entry + error for entry in center.entries()])
        inverse = PerturbedInverse.from_center(balls, IntervalInverse(center))
        form = inverse.enclose_quadratic_form(midpoints + error, 200)
        assert form.contains((vector.transpose() * exact * vector)[0, 0])
        assert form.rel_accuracy_bits() > 10
        assert inverse.enclose_submatrix(range(SIZE), 200).contains(arb_mat(exact))
        assert all(inverse.enclose_diagonal_entry(i, 200).contains(exact[i, i]) for i in range(SIZE))
        solution = inverse.solve_system((midpoints + error)[:, None])
        assert arb_mat(solution.tolist()).contains(arb_mat(exact * vector))


@pytest.mark.parametrize("formula", ["log(y) ~ .", "sqrt(y) ~ . + log(x0) + g:log(x1)"])
@pytest.mark.parametrize("digits", [15, 30])
def test_wide_approximate_fit_equals_fit_by_interval_inverse(formula, digits, monkeypatch):
    monkeypatch.setattr(interval_inverse, "MAX_CHEAP_INVERSE_SIZE", 0)
    rng = np.random.default_rng(0)
    data = {name: rng.normal(50, 9, 90).round(1) for name in ["y", *(f"x{index}" for index in range(42))]}
    data["g"] = rng.choice(["a", "b", "c"], 90)
    options = {
        "test": "x2 = 0, x3 = x4",
        "predict": {name: cells[0] for name, cells in data.items() if name != "y"},
    }
    actual = es.regress(data, formula, **options).to_dict(digits)
    monkeypatch.setattr(perturbed_inverse, "MIN_SIZE", 1000)
    assert actual == es.regress(data, formula, **options).to_dict(digits)
