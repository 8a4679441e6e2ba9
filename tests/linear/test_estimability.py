"""Estimability and generalized inverses against numpy's rank and pseudoinverse."""

import random

import numpy as np
import pytest

import exactstat as es

DISCONNECTED_DESIGN = {"a": list("ppqr"), "b": list("uvuw")}


def draw_design(seed):
    """Return data with empty cells, a formula, and the columns of X by label."""
    rng = random.Random(seed)
    data = {
        "a": [*"pq", *rng.choices("pqr", k=5)],
        "b": [*"uv", *rng.choices("uvw", k=5)],
        "x": rng.choices(range(4), k=7),
        "y": rng.sample(range(50), 7),
    }
    columns = {"Intercept": np.ones(7)}
    for name in "ab":
        columns |= {f"{name}[{level}]": np.equal(data[name], level) for level in sorted(set(data[name]))}
    if seed % 2:
        return data, "a + b + x", columns | {"x": data["x"]}
    interactions = {
        f"a[{a}]:b[{b}]": columns[f"a[{a}]"] & columns[f"b[{b}]"]
        for b in sorted(set(data["b"]))
        for a in sorted(set(data["a"]))
    }
    return data, "a * b", columns | interactions


def to_vector(weights, labels):
    return np.array([float(dict(weights).get(label, 0)) for label in labels])


@pytest.mark.parametrize("seed", range(12))
def test_verdicts_certificates_and_estimates_match_numpy(seed):
    data, terms, columns = draw_design(seed)
    labels, x, rng = list(columns), np.array([*columns.values()], float).T, np.random.default_rng(seed)
    candidates = [
        rng.integers(1, 4, 7) @ x,
        x[0] - x[1],
        *np.eye(len(labels)),
        rng.integers(1, 3, len(labels)),
    ]
    functions = [
        " + ".join(f"({int(w)})*{label}" for w, label in zip(c, labels, strict=True)) for c in candidates
    ]
    result = es.estimable(data, f"y ~ {terms}", function=functions)

    rank, xtx, inverse = np.linalg.matrix_rank(x), result.xtx, result.generalized_inverse
    assert (result.parameters, result.rank) == (labels, rank)
    assert np.array_equal(np.array(xtx, float), x.T @ x) and xtx * inverse * xtx == xtx
    basis = [to_vector(row, labels) for row in result.basis]
    assert np.linalg.matrix_rank(basis) == np.linalg.matrix_rank([*basis, *x]) == len(basis) == rank
    assert {verdict.estimable for verdict in result.functions} == {True, False}
    for c, verdict in zip(candidates, result.functions, strict=True):
        assert verdict.estimable == (np.linalg.matrix_rank([*x, c]) == rank)
        if verdict.estimable:
            assert to_vector(verdict.observations, "1234567") @ x == pytest.approx(c)
            assert float(verdict.estimate) == pytest.approx(c @ np.linalg.pinv(x) @ data["y"], abs=1e-9)
            assert float(verdict.variance_factor) == pytest.approx(np.sum((c @ np.linalg.pinv(x)) ** 2))
        else:
            shift = to_vector(verdict.null_vector, labels)
            assert x @ shift == pytest.approx(0) and abs(c @ shift) > 1e-9
    assert str(result.steps()).count("≠") == sum(not verdict.estimable for verdict in result.functions)


def test_design_without_response_has_verdicts_and_no_estimates():
    result = es.estimable(DISCONNECTED_DESIGN, "~ a + b", function=["a[p] = a[q] = a[r]", "mu + a[q] + b[v]"])
    assert [verdict.estimable for verdict in result.functions] == [True, False, True]
    assert result.solution is None and result.functions[0].estimate is None
    assert "E(y₁ − y₃)" in str(result.steps())


@pytest.mark.parametrize(
    ("data", "formula", "expected_rank"), [({"x": [1, 2, 4]}, "~ x", 2), ({"x": [0, 0]}, "~ 0 + x", 0)]
)
def test_full_and_zero_rank_are_reported(data, formula, expected_rank):
    result = es.estimable(data, formula, function="x")
    assert (result.rank, result.functions[0].estimable) == (expected_rank, bool(expected_rank))
    assert all(f"rank {expected_rank}" in str(document) for document in (result, result.steps()))


@pytest.mark.parametrize(
    ("data", "formula", "function", "expected_message"),
    [
        (DISCONNECTED_DESIGN, "~ a", "a[z]", "no parameter"),
        (DISCONNECTED_DESIGN, "~ a", "a[p] + 1", "no constant"),
        (DISCONNECTED_DESIGN, "~ a", "a[p] * a[q]", "not linear"),
        (DISCONNECTED_DESIGN, "~ 0", None, "0 parameters"),
        ({"x": [2, 3, 5]}, "~ log(x)", None, "exact columns"),
        ({"x": range(101)}, "~ C(x)", None, "102 parameters"),
        (
            {"a": [0.1, 0.7, 0.3, 1.1], "c": [0.1 / 3, 0.7 / 3, 0.3 / 3, 1.1 / 3]},
            "~ a + c",
            None,
            "ambiguous",
        ),
    ],
)
def test_invalid_problem_is_rejected(data, formula, function, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.estimable(data, formula, function=function)
