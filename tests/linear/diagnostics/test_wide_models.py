"""Diagnostics of models too wide for an exact inverse, against numpy's hat matrix."""

import re
from itertools import combinations

import numpy as np
import pytest

import exactstat as es
from exactstat.linear.diagnostics import correlations, float_leverages, observations


@pytest.fixture
def data(deferred_inverse):
    rng = np.random.default_rng(0)
    columns = {
        name: rng.integers(count, size=150) for name, count in {"a": 40, "b": 30, "x": 9, "y": 99}.items()
    }
    columns["b"][0] = 30
    return columns


@pytest.mark.parametrize("max_relative_error", [float_leverages.MAX_RELATIVE_ERROR, 0])
def test_leverages_match_hat_matrix(data, max_relative_error, monkeypatch):
    monkeypatch.setattr(float_leverages, "MAX_RELATIVE_ERROR", max_relative_error)
    design = np.column_stack([data["x"], *(data[name][:, None] == np.unique(data[name]) for name in "ab")])
    expected = np.diag(design @ np.linalg.pinv(design, rcond=1e-10))

    diagnostics = es.regress(data, "y ~ C(a) + C(b) + x").diagnostics()
    rows = diagnostics.to_dict()["observations"]
    assert diagnostics.decimals()["leverage"] == pytest.approx(expected, rel=1e-11)
    assert [float(row["leverage"]["decimal"]) for row in rows] == pytest.approx(expected, rel=1e-11)
    assert rows[0]["leverage"]["exact"] == "1"


def test_json_is_refused_past_row_limit(data, monkeypatch):
    monkeypatch.setattr(observations, "MAX_SERIALIZED_ENTRY_COUNT", 200)
    with pytest.raises(es.InputError, match="limit for this model is 100 rows, not 150"):
        es.regress(data, "y ~ x", diagnostics=True).to_dict()


def generate_covariates(count):
    columns = np.random.default_rng(1).integers(1000, size=(count + 1, 80))
    return {"y": columns[0]} | {f"x{index}": column for index, column in enumerate(columns[1:])}


def test_report_lists_the_strongest_correlations():
    data = generate_covariates(24)
    names, matrix = list(data), np.corrcoef(list(data.values()))
    pairs = sorted(combinations(range(25), 2), key=lambda pair: -abs(matrix[pair]))
    report = str(es.regress(data | {"constant": np.ones(80)}, "y ~ .").diagnostics())
    expected = [(names[first], names[second]) for first, second in pairs[:20]]
    assert re.findall(r"^ *(y|x\d+), (\w+)  ", report, re.MULTILINE) == expected


def test_long_press_is_exact_on_request():
    data = generate_covariates(40)
    design = np.column_stack([np.ones(80), *list(data.values())[1:]])
    residual_maker = np.identity(80) - design @ np.linalg.pinv(design)
    press = es.regress(data, "y ~ .").diagnostics().press
    assert press.is_Rational
    assert float(press) == pytest.approx(sum((residual_maker @ data["y"] / residual_maker.diagonal()) ** 2))


def test_json_is_refused_past_predictor_limit(monkeypatch):
    monkeypatch.setattr(correlations, "MAX_SERIALIZED_PREDICTOR_COUNT", 2)
    with pytest.raises(es.InputError, match="limit is 2 numeric predictors, not 3"):
        es.regress(generate_covariates(3), "y ~ .", diagnostics=True).to_dict()
