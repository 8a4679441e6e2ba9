"""A fit from [X y]'[X y] equals the fit from the observations."""

import numpy as np
import pytest

import exactstat as es

NAMES = ["Intercept", "a", "b", "y"]


def generate_inputs(seed):
    rows = np.column_stack([np.ones(12, int), np.random.default_rng(seed).integers(-9, 30, (12, 3))])
    return dict(zip(NAMES[1:], rows.T[1:], strict=True)), dict(zip(NAMES, rows.T @ rows, strict=True))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ .", {"ss": 1, "compare": "y ~ b", "test": "a = 2*b"}),
        ("y ~ b + a", {"select": "all"}),
        ("y ~ 0 + a + b", {"ss": 3, "family": "bonferroni"}),
        ("a ~ y", {"predict": "y=10"}),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_json_equals_that_of_the_observations(seed, formula, options):
    data, products = generate_inputs(seed)
    expected = es.regress(data, formula, **options).to_dict()
    assert es.regress(products, formula, cross_products=True, **options).to_dict() == expected


@pytest.mark.parametrize(
    "text",
    [
        "const,x,y\n3,6,7\n6,14,17\n7,17,21\n",
        ",Intercept,x,y\nIntercept,3,6,7\nx,,14,17\ny,,,21\n",
        ",INTERCEPT,x,y\nIntercept,3,6,7\nX,,14,17\nY,,,21\n",
        "term,y,x,(Intercept)\ny,21,,\nx,17,14,\n(Intercept),7,6,3\n",
    ],
)
def test_file_layouts_give_the_same_fit(text, tmp_path):
    (path := tmp_path / "products.csv").write_text(text)
    fit = es.regress(path, "y ~ x", cross_products=True)
    assert (fit.n, fit.coefficients["x"].estimate * 2, fit.table["Error"].ss * 6) == (3, 3, 1)


@pytest.mark.parametrize(
    ("changes", "formula", "message"),
    [
        ({"x": [6, 14, 18]}, "y ~ x", "x and y has two different values"),
        ({"y": [7, 17, None]}, "y ~ x", "y and y is missing"),
        ({"y": [7, 17, 20]}, "y ~ x", "negative sum of squares"),
        ({"Intercept": [3.5, 6, 7]}, "y ~ x", "positive integer"),
        ({"Intercept": [2, 0, 0], "x": [0, 14, 17], "y": [0, 17, 21]}, "y ~ x", "rank 3"),
        ({"z": [1, 2, 3]}, "y ~ x", "3 rows and 4 columns"),
        ({}, "y ~ x + I(x^2)", "its own row and column"),
        ({}, "log(y) ~ x", "its own row and column"),
    ],
)
def test_invalid_matrix_is_refused(changes, formula, message):
    products = {"Intercept": [3, 6, 7], "x": [6, 14, 17], "y": [7, 17, 21]} | changes
    with pytest.raises(es.InputError, match=message):
        es.regress(products, formula, cross_products=True)


@pytest.mark.parametrize(
    "options",
    [
        {"diagnostics": True},
        {"lack_of_fit": True},
        {"robust": "hc0"},
        {"box_cox": True},
        {"weights": "a"},
        {"select": "all", "criterion": "press"},
    ],
)
def test_method_that_needs_rows_is_refused(options):
    with pytest.raises(es.InputError, match="the observations themselves"):
        es.regress(generate_inputs(0)[1], "y ~ a", cross_products=True, **options)


def test_matrix_without_rows_does_not_blame_rows_option(tmp_path):
    (path := tmp_path / "products.csv").write_text("Intercept,x,y\n")
    with pytest.raises(es.InputError, match="no rows of data below the header"):
        es.regress(path, "y ~ x", cross_products=True)
