import numpy as np
import pytest
from flint import ctx, fmpq, fmpq_mat

import exactstat as es
from exactstat.linear.decomposition import inverse
from exactstat.linear.decomposition.interval_inverse import IntervalInverse


def generate_data(seed):
    rng = np.random.default_rng(seed)
    data = {f"x{index}": (rng.normal(5, 1, 80) * 10.0 ** (index % 5)).round(3) for index in range(40)}
    return data | {"g": rng.choice(["a", "b", "c"], 80), "y": rng.normal(0, 30, 80).round(2)}


@pytest.fixture
def defer_solutions(monkeypatch):
    return lambda: monkeypatch.setattr(inverse, "MAX_EXACT_SOLUTION_BITS", 0)


@pytest.mark.parametrize("seed", range(5))
def test_enclosures_contain_exact_solution(seed):
    columns = fmpq_mat(np.random.default_rng(seed).integers(500, 999, (30, 12)).tolist()) / 7
    matrix, vector = columns.transpose() * columns, np.array([fmpq(index - 3, 11) for index in range(12)])
    exact = matrix.solve(fmpq_mat(12, 1, list(vector))).entries()
    balls, form = IntervalInverse(matrix).enclose_solution(vector, 400)
    with ctx.workprec(4000):
        assert all(ball.contains(entry) for ball, entry in zip(balls, exact, strict=True))
        assert form.contains(vector @ exact)
    assert min(ball.rel_accuracy_bits() for ball in balls) > 150


@pytest.mark.parametrize(("digits", "exact"), [(15, False), (400, False), (15, True)])
def test_deferred_fit_equals_exact_fit(digits, exact, defer_solutions):
    data = generate_data(1)
    options = {
        "test": ["x1 = x2, x3 = 1", "x0 > 2"],
        "predict": {name: data[name][0] for name in list(data)[:-1]},
    }
    expected = es.regress(data, "y ~ .", **options).to_dict(digits, exact=exact)
    defer_solutions()
    assert es.regress(data, "y ~ .", **options).to_dict(digits, exact=exact) == expected


def test_decimals_need_no_exact_solution(defer_solutions):
    data = generate_data(2)
    del data["g"]
    defer_solutions()
    fit = es.regress(data, "y ~ .")
    estimates = [float(row["estimate"]["decimal"]) for row in fit.to_dict()["coefficients"]]
    response = data.pop("y")
    design = np.column_stack([np.ones(80), *data.values()])
    assert estimates == pytest.approx(np.linalg.lstsq(design, response)[0], rel=1e-6)
    assert "dense_coefficients" not in vars(fit._fit.decomposition.rational_elimination)


def test_short_fractions_are_not_deferred(defer_solutions):
    data = generate_data(3)
    data["y"] = (data["x0"] / 2 - data["x1"]).round(4)
    defer_solutions()
    record = es.regress(data, "y ~ .").to_dict()
    assert [row["estimate"]["exact"] for row in record["coefficients"][:4]] == ["0", "1/2", "-1", "0"]
    assert record["r_squared"]["exact"] == "1"
