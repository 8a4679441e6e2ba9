"""Tables of many terms, against least-squares fits of explicit sum-coded matrices."""

from itertools import combinations, product

import numpy as np
import pytest

import exactstat as es
from exactstat.linear.decomposition import interval_inverse
from exactstat.linear.inference import term_tests

LEVEL_COUNTS = {"a": 2, "b": 3, "c": 2, "d": 2}


def fit_terms(data, terms):
    """Return the error sum of squares and the rank of the model with an intercept and `terms`."""
    codings = {
        name: [1.0 * (data[name] == level) - (data[name] == 0) for level in range(1, count)]
        for name, count in LEVEL_COUNTS.items()
    } | {"x": [data["x"]]}
    columns = [np.prod(parts, axis=0) for term in terms for parts in product(*map(codings.get, term))]
    design = np.column_stack([np.ones(len(data["y"])), *columns])
    estimates, _, rank, _ = np.linalg.lstsq(design, data["y"], rcond=1e-10)
    return np.sum((data["y"] - design @ estimates) ** 2), rank


def generate_data(seed, random_row_count, replicate_count):
    rng = np.random.default_rng(seed)
    cells = np.array(list(product(*map(range, LEVEL_COUNTS.values()))))
    rows = np.vstack([*[cells] * replicate_count, cells[rng.integers(len(cells), size=random_row_count)]])
    return dict(zip(LEVEL_COUNTS, rows.T, strict=True)) | {
        name: rng.integers(100, size=len(rows)) for name in "xy"
    }


def select_other_terms(terms, index, ss):
    term = terms[index]
    return {
        1: terms[:index],
        2: [other for other in terms if not set(term) <= set(other)],
        3: [other for other in terms if other != term],
    }[ss]


@pytest.fixture(params=["exact", "intervals"])
def table_method(request, monkeypatch):
    """Treat a four-factor table as a large one, whose fractions are short or long."""
    monkeypatch.setattr(term_tests, "MAX_EAGER_TERM_COUNT", 0)
    monkeypatch.setattr(interval_inverse, "MAX_CHEAP_INVERSE_SIZE", 0)
    if request.param == "intervals":
        monkeypatch.setattr(term_tests, "MAX_FRACTION_DIGITS", 1)
    else:
        monkeypatch.setattr(
            term_tests, "MAX_FRACTION_DIGITS", 12 if request.node.callspec.params["ss"] == 1 else 999
        )


@pytest.mark.usefixtures("table_method")
@pytest.mark.parametrize(
    ("ss", "random_row_count", "replicate_count", "order", "covariates"),
    [
        *((ss, 30, 1, order, covariates) for ss in (1, 2, 3) for order, covariates in ((4, ""), (2, "x"))),
        *((ss, row_count, 0, order, "") for ss in (1, 2) for row_count, order in ((30, 4), (22, 3))),
        (2, 0, 2, 4, ""),
    ],
)
def test_sums_match_explicit_fits(ss, random_row_count, replicate_count, order, covariates):
    data = generate_data(order, random_row_count, replicate_count)
    factor_terms = [*combinations("abcd", size) for size in range(1, order + 1)]
    terms = [*map(tuple, covariates), *factor_terms]
    formula = f"y ~ {'x + ' * len(covariates)}(C(a) + C(b) + C(c) + C(d))^{order}"

    rows = {row["source"]: row for row in es.regress(data, formula, ss=ss).to_dict()["table"]}
    for index, term in enumerate(terms):
        others = select_other_terms(terms, index, ss)
        (reduced_ss, reduced_rank), (full_ss, full_rank) = (
            fit_terms(data, model) for model in (others, [*others, term])
        )
        row = rows[":".join(term)]
        assert row["df"] == full_rank - reduced_rank
        assert float(row["ss"]["decimal"]) == pytest.approx(reduced_ss - full_ss, abs=1e-6)


@pytest.mark.parametrize(("ss", "random_row_count"), [(1, 40), (2, 40), (3, 40), (2, 0)])
def test_sums_of_logged_response_match_explicit_fits(ss, random_row_count, monkeypatch):
    data = generate_data(0, random_row_count, 1)
    data["y"] = np.abs(data["y"]) + 1
    terms = [*combinations("abcd", size) for size in range(1, 5)]
    formula = "log(y) ~ (C(a) + C(b) + C(c) + C(d))^4"
    monkeypatch.setattr(term_tests, "MAX_EAGER_TERM_COUNT", 0)
    rows = {row["source"]: row for row in es.anova(data, formula, ss=ss).to_dict()["table"]}

    data["y"] = np.log(data["y"])
    for index, term in enumerate(terms):
        others = select_other_terms(terms, index, ss)
        expected = fit_terms(data, others)[0] - fit_terms(data, [*others, term])[0]
        actual = rows[":".join(term)]["ss"]
        assert actual["exact"] is None
        assert float(actual["decimal"]) == pytest.approx(expected, abs=1e-9)
