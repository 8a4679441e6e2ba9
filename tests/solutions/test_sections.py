"""Keys by part. The expected values are the textbooks' for the bundled examples."""

from fractions import Fraction

import pytest

import exactstat as es

SALES, CHEMTECH = es.example("sales").path, es.example("chemtech").path
FACTORIAL = {
    "feed type": list("aaaabbbb"),
    "dose": [1, 1, 2, 2, 1, 1, 2, 2],
    "gain": [3, 5, 4, 7, 6, 9, 15, 18],
}


def render_line(document):
    return " ".join(str(document).split())


def test_only_section_has_model_and_required_results():
    fit = es.regress(SALES, "sales ~ population", predict="population=10")
    text = render_line(fit.steps(only="prediction"))
    assert text.index("y = β₀ + β₁x + ε") < text.index("b₀ = 60, b₁ = 5, x̄ = 14, S_xx = 568, MSE = 191.25.")
    assert "(76.1275, 143.873)" in text
    assert "SSR" not in text
    assert "R²" not in text


def test_steps_of_part_equal_its_section():
    part = es.regress(SALES, "sales ~ population").predict(population=10)
    fit = es.regress(SALES, "sales ~ population", predict="population=10")
    assert str(part.steps()) == str(fit.steps(only="prediction"))


@pytest.mark.parametrize(("notation", "expected"), [(None, "SSE = 340"), ("montgomery", "SS_E = 340")])
def test_only_quantity_uses_standard_name_in_any_notation(notation, expected):
    text = render_line(es.anova(CHEMTECH, "units ~ method").steps(notation=notation, only="MSE"))
    assert expected in text
    assert "340/12 = 85/3" in text
    assert "520" not in text


def test_selected_result_is_not_repeated_as_earlier_result():
    text = render_line(es.anova(CHEMTECH, "units ~ method").steps(only=["F", "MSE", "MSTR"]))
    assert "From the earlier working, SSTR = 520, df_method = 2, SSE = 340, df_error = 12." in text
    assert text.index("MSTR = SSTR") < text.index("MSE = SSE") < text.index("F = MSTR/MSE")


def test_unknown_section_lists_available_ones():
    with pytest.raises(es.InputError, match=r"--only prediction: .*'sums-of-squares'"):
        es.anova(CHEMTECH, "units ~ method").steps(only="prediction")


def test_title_and_heading_level():
    steps = es.anova(CHEMTECH, "units ~ method").steps(only="means", title="Part (a)", heading_level=3)
    headings = [line for line in steps.render("markdown").split("\n") if line.startswith("#")]
    assert headings == ["### Part (a)", "#### The group means and variances"]


@pytest.mark.parametrize("level", [0, 5, "2"])
def test_invalid_heading_level_is_rejected(level):
    with pytest.raises(es.InputError, match="--heading-level"):
        es.anova(CHEMTECH, "units ~ method").steps(heading_level=level)


def test_key_uses_data_names_and_tests_interaction_first():
    fit = es.anova(FACTORIAL, "gain ~ `feed type` * C(dose)", compare="gain ~ `feed type` + C(dose)")
    text = render_line(fit.steps())
    assert text.startswith("Analysis of variance: gain by feed type and dose")
    assert "y = μ + τᵢ + βⱼ + (τβ)ᵢⱼ + ε" in text
    assert text.index("does not depend on dose") < text.index("is the same at both levels of feed type")
    for fragment in ("C(", "`", "exactstat"):
        assert fragment not in text


def test_long_fraction_requires_exact():
    data = {"x": [0, 1, 100_003], "y": [1, 0, 7]}
    slope = Fraction(3 * 700_021 - 100_004 * 8, 3 * (1 + 100_003**2) - 100_004**2)
    fit = es.regress(data, "y ~ x")
    assert str(slope) not in render_line(fit.steps())
    assert f"exactly {slope}" in render_line(fit.steps(exact=True))


def test_kutner_notation_names_total():
    assert "SSTO = 15730" in render_line(es.regress(SALES, "sales ~ population").steps(notation="kutner"))


@pytest.mark.parametrize(
    ("only", "expected_count"),
    [("f-test,decision", 1), ("model,decision", 1), ("means", 0), ("F", 0)],
)
def test_one_way_hypotheses_are_stated_once_with_decision(only, expected_count):
    text = render_line(es.anova(CHEMTECH, "units ~ method").steps(only=only))
    assert text.count("H₁:") == expected_count


@pytest.mark.parametrize("only", ["f-test", "t-test", "f-test,t-test"])
def test_slope_hypotheses_are_stated_once_with_tests(only):
    assert render_line(es.regress(SALES, "sales ~ population").steps(only=only)).count("H₁: β₁ ≠ 0") == 1


def test_variance_hypotheses_are_stated_with_test():
    assert "H₀: σ² = 25" in render_line(es.variance(CHEMTECH, "units ~ 1", null=25).steps(only="test"))
