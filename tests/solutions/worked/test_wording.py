"""The text and figures of worked solutions in edge cases."""

import re

import numpy as np
import pytest
import sympy

import exactstat as es
from exactstat.relations.catalogue import regression
from exactstat.relations.formula import CATALOGUE, FormulaMetadata
from exactstat.render.document import Figure, Table, to_plain_text
from tests.solutions.worked.calculator import check_document
from tests.solutions.worked.problems import PROBLEM_GENERATORS, generate_problem
from tests.solutions.worked.test_textbook import render_text

A = sympy.Symbol("a")
GROUPS = {"g": list("ppppqqqq"), "x": [1, 2, 3, 4] * 2, "y": [1, 3, 5, 7, 10, 9, 8, 7]}
CELLS = {"a": list("ppqqqqrrrr"), "b": list("uuuuvvuuvv"), "y": [1, 2, 4, 3, 8, 9, 2, 5, 7, 7]}
LINE = {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}


@pytest.mark.parametrize(
    ("result", "sentence"),
    [
        (lambda: es.regress(LINE, "y ~ x", predict="x=2", diagnostics=True), "because the fit is perfect"),
        (lambda: es.regress({"x": [1, 2], "y": [3, 6]}, "y ~ x"), "no degrees of freedom left for error"),
        (lambda: es.regress({"x": [1, 2, 4], "y": [3, 3, 3]}, "y ~ x"), "the response does not vary"),
        (
            lambda: es.regress({"x": [2, 2, 2], "y": [3, 4, 6]}, "y ~ x", predict="x=3"),
            "There is no prediction",
        ),
        (lambda: es.regress({"x": [1, 2], "y": [2, 1]}, "y ~ x - 1"), "about 0, not about its mean"),
        (lambda: es.regress(GROUPS, "y ~ x", predict="x=9"), "This is an extrapolation"),
        (lambda: es.regress(GROUPS, "y ~ x + I(2*x)"), "x: this coefficient also stands in for an aliased"),
        (lambda: es.regress(GROUPS, "y ~ x + I(x^2)"), "x: this column cannot change while the others"),
        (lambda: es.regress(GROUPS, "y ~ g * x"), "the estimated mean of y is 2 higher when g is p."),
        (lambda: es.regress(GROUPS, "y ~ g * x"), "where g is q rather than p, the slope of x is 3 lower."),
        (lambda: es.regress(GROUPS, "y ~ g * x"), "the estimated mean of y is 12 higher when x is 0."),
        (lambda: es.regress(GROUPS, "y ~ g / x"), "the estimated mean of y is 1 lower when g is q."),
        (lambda: es.regress(GROUPS, "y ~ g - 1"), "g[q]: the estimated mean of y is 8.5 when g is q."),
        (lambda: es.regress(GROUPS, "y ~ log2(x)"), "(a doubling of x)"),
        (lambda: es.regress(GROUPS, "log(y) ~ x"), "x̄ = (Σx)/n = 20/8 = 2.5"),
        (lambda: es.regress({"x": [1, 2, None, 4], "y": [1, 3, 2, 2]}, "y ~ x"), "has a missing value"),
        (lambda: es.anova(CELLS, "y ~ a * b", ss=1), "levels of a, ignoring b."),
        (lambda: es.anova(CELLS, "y ~ a * b", ss=2), "levels of a, allowing for b."),
        (lambda: es.anova(CELLS, "y ~ a * b", pairs="tukey", factor="a"), "the data cannot determine"),
        (lambda: es.anova(GROUPS, "y ~ g * I(x)", ss=3), "the two levels of g, with x at 0."),
        (lambda: es.anova({"A": [1, 1], "B": [4, 6]}, wide=True, welch=True), "group A does not vary"),
        (lambda: es.anova({"A": [1], "B": [4, 6, 7]}, wide=True), "A group of one adds nothing."),
        (lambda: es.anova({"A": [1, 5], "B": [2, 6]}, wide=True, pairs="lsd"), "no pair will be declared"),
        (lambda: es.anova({"A": [1, 2, A], "B": [4, 5, 6]}, wide=True), "= (a − 12)²/(a² − 3a + 6)"),
        (lambda: es.regress({"x": [1, 2, 3], "y": [1, A, 4]}, "y ~ x", predict="x=2"), "no single p value"),
        (lambda: es.anova({"{y}": [1, 2], "{0}": [3, 5]}, wide=True, pairs="lsd"), "{y} against {0}"),
    ],
)
def test_solution_explains_edge_case(result, sentence):
    document = result().steps()
    assert sentence in render_text(document)
    assert check_document(document)


def test_decision_rejects_when_p_equals_alpha():
    # F is 15/2, and on 2 and 2 degrees of freedom its tail is 1/(1 + F).
    tie = es.anova({"A": [0, 2], "B": [5, 7], "C": [1]}, wide=True, alpha="2/17")
    assert "p ≈ 0.117647 equals α ≈ 0.117647, so reject" in render_text(tie.steps())


def test_comparison_adds_digits_for_close_values():
    text = render_text(es.anova({"A": [0, 2], "B": [5, 7], "C": [1]}, wide=True, alpha="0.1176").steps(2))
    assert "p ≈ 0.12 is above α = 0.1176" in text
    assert "F = 7.5 is below F_(0.1176, 2, 2) ≈ 7.503" in text


@pytest.mark.parametrize("kind", ["one_way", "blocks", "unbalanced", "line", "multiple"])
def test_decision_matches_displayed_comparisons(kind):
    pattern = (
        r"value: [^•]*? is (above|below) (−?)[^•]*?, so (do not )?reject H₀. • [^•]*? is (above|below) α"
    )
    decisions = [
        match
        for seed in range(5)
        for match in re.findall(pattern, render_text(generate_problem(kind, seed).steps()))
    ]
    assert len(decisions) >= 10
    for statistic, is_lower_tail, is_retained, p in decisions:
        assert bool(is_retained) == (p == "above") == (statistic == ("above" if is_lower_tail else "below"))


def test_solution_omits_row_table_for_large_data():
    random = np.random.default_rng(1)
    data = {
        "x": random.integers(0, 99, 5000),
        "g": random.integers(0, 500, 5000),
        "y": random.integers(0, 99, 5000),
    }
    for result in (es.regress(data, "y ~ x"), es.anova(data, "y ~ C(g)"), es.anova(data, "y ~ C(g) + I(x)")):
        document = result.steps()
        assert max(len(block.rows) for block in document.blocks if isinstance(block, Table)) < 10
        assert check_document(document) > 5


@pytest.mark.parametrize("kind", PROBLEM_GENERATORS)
def test_figure_coordinates_are_finite(kind):
    figures = [block for block in generate_problem(kind, 1).steps().blocks if isinstance(block, Figure)]
    layers = [layer for figure in figures for panel in figure.panels() for layer in panel.layers]
    assert layers or kind == "one_variance"
    for layer in layers:
        for field in vars(layer).keys() - {"label"}:
            assert np.isfinite(getattr(layer, field)).all()


def test_plot_bands_equal_prediction_intervals():
    fit = es.regress(GROUPS, "y ~ x")
    figure = next(block for block in fit.steps().blocks if isinstance(block, Figure))
    new, mean, *_ = figure.panels()[0].layers
    prediction = fit.predict({"x": 4})
    expected = [prediction.lower, prediction.upper, prediction.mean_lower, prediction.mean_upper]
    assert [new.low[-1], new.high[-1], mean.low[-1], mean.high[-1]] == pytest.approx(
        list(map(float, expected))
    )


def test_solution_omits_figures_outside_float_range():
    document = es.regress({"x": ["1e400", "2e400", "4e400"], "y": [1, 3, 4]}, "y ~ x").steps()
    assert check_document(document) > 20
    assert not any(isinstance(block, Figure) for block in document.blocks)


def test_solution_cites_lessons_only_for_used_formulas(monkeypatch):
    monkeypatch.setitem(
        CATALOGUE, regression.compute_slope, FormulaMetadata("The slope is so.", lesson="a-lesson")
    )
    assert "The slope is so. a-lesson" in render_text(es.regress(GROUPS, "y ~ x").steps())
    assert "a-lesson" not in render_text(es.anova(GROUPS, "y ~ g").steps())


def test_solution_calculates_adjusted_means():
    # The common slope is (5 + 1)/(2 + 2) = 1.5, and the covariate's means are 2, 4 and, in all, 3.
    data = {"g": list("pppqqq"), "x": [1, 2, 3, 3, 4, 5], "y": [1, 2, 6, 7, 9, 8]}
    document = es.anova(data, "y ~ I(x) + g", pairs="bonferroni").steps()
    text = render_text(document)
    assert "μ̂_p = ȳ_p − b(x̄_p − x̄) = 3 − 1.5(2 − 3)" in text
    assert "d = μ̂_p − μ̂_q = 4.5 − 6.5 = −2" in text
    assert "The lines are parallel: the slope on x is the same at every level of g." in text
    assert check_document(document) > 20


def test_small_factorial_lists_observations_by_cell():
    tables = (block for block in es.anova(CELLS, "y ~ a * b").steps().blocks if isinstance(block, Table))
    assert [list(map(to_plain_text, row)) for row in next(tables).rows[:2]] == [
        ["p", "u", "1, 2", "3"],
        ["q", "u", "4, 3", "7"],
    ]
