"""Interpretations that hold for simple models must change or be omitted for other models."""

import pytest

import exactstat as es
from exactstat.render.document import Figure
from tests.solutions.worked.calculator import check_document
from tests.solutions.worked.test_textbook import render_text

# a and b are crossed with equal cells, and interact. Each level of `inner` lies in one level of a.
DATA = {
    "a": list("ppppqqqqrrrr"),
    "b": list("uuvv" * 3),
    "inner": list("ccddeeffgghh"),
    "x": [1, 3, 2, 5, 2, 4, 1, 6, 3, 4, 2, 7],
    "z": [2, 1, 4, 4, 3, 7, 5, 1, 9, 2, 6, 3],
    "y": [1, 2, 3, 4, 5, 7, 6, 8, 3, 4, 30, 32],
}
UNEQUAL = {name: column[1:] for name, column in DATA.items()}
SQUARE = {
    "t": list("ABCBCACAB"),
    "row": [1, 1, 1, 2, 2, 2, 3, 3, 3],
    "col": [1, 2, 3] * 3,
    "y": [3, 5, 9, 6, 8, 2, 9, 4, 4],
}
CURVE = {"x": [1, 1, 2, 2, 3, 3], "y": [1, 2, 9, 10, 2, 3]}


def defer_anova(formula, data=DATA, **options):
    return lambda: es.anova(data, formula, **options)


def defer_regress(formula, data=DATA, **options):
    return lambda: es.regress(data, formula, **options)


CASES = {
    "a Type III test at zero is no average": (
        defer_anova("y ~ a * I(x)", ss=3),
        "with x at 0.",
        "an average",
    ),
    "Type II assumes the interaction away": (
        defer_anova("y ~ a * b", UNEQUAL),
        "take it that one does",
        None,
    ),
    "equal cells need not": (
        defer_anova("y ~ a * b"),
        "no one effect of a or b holds throughout.",
        "Type II",
    ),
    "a slope within groups is ignored": (
        defer_anova("y ~ a / I(x)"),
        "levels of a, ignoring x.",
        "for granted",
    ),
    "two levels are all": (defer_anova("y ~ a + b"), "between the two levels of b", "least two levels of b"),
    "pairs under an interaction": (defer_anova("y ~ a * b", pairs="lsd", factor="a"), "vary with b,", None),
    "a contrast under unequal slopes": (defer_anova("y ~ a * I(x)", contrast="p - q"), "vary with x,", None),
    "pairs without one": (
        defer_anova("y ~ a + b", pairs="lsd", factor="a"),
        "of the k = 3 levels",
        "vary with",
    ),
    "pairs of nests": (defer_anova("y ~ a / b", pairs="lsd", factor="a"), "averaged over b", "vary with"),
    "own labels": (defer_anova("y ~ a / inner", pairs="holm", factor="inner"), "k = 6 levels", "vary with"),
    "an adjusted contrast": (defer_anova("y ~ a + I(x)", contrast="p - q"), "L̂ = μ̂_p − μ̂_q", "sample means"),
    "nested levels are fixed": (defer_anova("y ~ a / inner"), "The levels of inner are fixed", "are empty"),
    "nested rows add up": (
        defer_anova("y ~ a / inner", UNEQUAL),
        "levels of a, ignoring inner.",
        "not add up",
    ),
    "nests have no two-way table": (defer_anova("y ~ a / b"), "The levels of b are fixed", "means, by a"),
    "rows are not columns": (
        defer_anova("y ~ t + C(row) + C(col)", SQUARE),
        "μ_(row, 1) = μ_(row, 2)",
        "μ_1",
    ),
    "each factor has its own means": (defer_anova("y ~ a + b"), "SS_b = m_b Σ(ȳ_b − ȳ)²", "ȳⱼ"),
    "a product is an interaction": (
        defer_regress("y ~ x + z + I(x*z)"),
        "form of the model's",
        "no interaction",
    ),
    "a parabola is not a line": (defer_regress("y ~ x + I(x^2)"), "does not depend on x.", "is linear in"),
    "a power has no slope": (
        defer_regress("y ~ x + I(x^2)", ss=2),
        "the coefficient of x is 0",
        "slope of y on",
    ),
    "zeros that never meet": (defer_regress("y ~ I(x-2) + I((x-3)^2)"), "never all 0 at once", None),
    "an indicator has no units": (defer_regress("y ~ I(x > 3)"), "whether I(x > 3) is 0 or 1", "extra unit"),
    "an aliased column is left out": (
        defer_regress("y ~ x + z + I(x+z)"),
        "without the aliased",
        "other predictors",
    ),
    "leverage from the origin": (
        defer_regress("y ~ x - 1", predict="x=2"),
        "from the origin",
        "centre of the",
    ),
    "equal is not zero": (
        defer_regress("y ~ a + b - 1", compare="y ~ b - 1"),
        "H₀: a adds nothing",
        "β₂ = β₃ = 0",
    ),
    "a lower tail": (defer_regress("y ~ x", test="x < 0"), "P(t₁₀ > −t_obs)", "−1t"),
    "the intercept": (defer_regress("y ~ x", test="Intercept = 1"), "the intercept is 1", "of Intercept"),
    "a coefficient is no mean": (
        defer_anova("y ~ a", test="a[q] = 0"),
        "a[q]: where a is q rather than p",
        None,
    ),
    "the mean alone": (defer_regress("y ~ 1"), "evidence that the intercept is not 0", "of Intercept"),
    "cells are the groups": (defer_anova("y ~ a + b", levene=True), "each combination of a and b", None),
    "lack of fit spoils the rest": (
        defer_regress("y ~ x", CURVE, lack_of_fit=True),
        "they are in doubt",
        None,
    ),
    "r is only a correlation": (defer_regress("y ~ x + z", diagnostics=True), "e_std = e/", "r = e/"),
}


@pytest.mark.parametrize(("result", "expected_text", "forbidden_text"), CASES.values(), ids=CASES)
def test_interpretation_matches_model_structure(result, expected_text, forbidden_text):
    document = result().steps()
    assert expected_text in render_text(document)
    assert forbidden_text is None or forbidden_text not in render_text(document)
    assert check_document(document)


@pytest.mark.parametrize(("formula", "is_drawn"), [("y ~ a * b", True), ("y ~ a / b", False)])
def test_interaction_plot_requires_crossed_factors(formula, is_drawn):
    figures = [block for block in es.anova(DATA, formula).steps().blocks if isinstance(block, Figure)]
    assert any("parallel" in str(figure.caption) for figure in figures) == is_drawn


def test_report_includes_interaction_warnings():
    report = " ".join(str(es.anova(DATA, "y ~ a * I(x)", ss=3, pairs="tukey")).split())
    assert "is tested where that covariate is 0." in report
    assert "The model lets these differences vary with x," in report
