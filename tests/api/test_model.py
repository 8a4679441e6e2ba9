import pytest
from sympy import Rational

import exactstat as es

ANOVA_MODEL = es.anova({1: [1, 2, 3], 2: [4, 5, 9], 10: [7, 7, 10]}, wide=True)
REGRESSION_MODEL = es.regress({"x": [1, 2, 3], "y": [1, 2, 4]}, "y ~ x")


def test_integer_key_selects_numeric_level_or_index():
    assert (
        ANOVA_MODEL.groups[1].mean,
        ANOVA_MODEL.groups[10].mean,
        ANOVA_MODEL.pairs("tukey")[1, 10].difference,
    ) == (2, 8, -6)
    assert ANOVA_MODEL.table[0].ss == ANOVA_MODEL.table["group"].ss == ANOVA_MODEL.table["C(group)"].ss == 56
    with pytest.raises(KeyError, match="'10'"):
        ANOVA_MODEL.groups[0]


def test_row_mapping_renders_table_and_converts_to_data_frame():
    assert repr(ANOVA_MODEL.groups).splitlines()[-1].split() == ["10", "3", "8", "3", "1.73205"]
    assert "<table" in ANOVA_MODEL.table._repr_html_()
    assert REGRESSION_MODEL.coefficients.to_pandas().loc["x", "estimate"] == Rational(3, 2)


def test_sequence_part_converts_to_data_frame():
    assert ANOVA_MODEL.pairs("holm").to_pandas()["difference"].tolist() == [-4, -6, -2]
    assert REGRESSION_MODEL.diagnostics().to_pandas()["studentized"].tolist() == [None] * 3


def test_index_out_of_range_is_missing_key():
    assert (
        1 in REGRESSION_MODEL.coefficients,
        2 in REGRESSION_MODEL.coefficients,
        REGRESSION_MODEL.coefficients.get(-3),
    ) == (True, False, None)


@pytest.mark.parametrize("api_function", [es.regress, es.anova, es.variance])
@pytest.mark.parametrize("data", ["~/data.csv", {"y": [1, 2]}])
def test_swapped_formula_and_data_raise_input_error(api_function, data):
    with pytest.raises(es.InputError, match="data come first"):
        api_function("y ~ 1", data)


def test_predict_requires_predictor_names():
    assert REGRESSION_MODEL.predict({"x": 9}, x=2).fit == Rational(7, 3)
    for call_predict in (
        lambda: REGRESSION_MODEL.predict([3]),
        lambda: es.regress(es.example("sales"), "sales ~ .", predict=3),
    ):
        with pytest.raises(es.InputError, match="names its predictors"):
            call_predict()


def test_model_exposes_fitted_values_residuals_and_f():
    assert REGRESSION_MODEL.fitted == [Rational(5, 6), Rational(7, 3), Rational(23, 6)]
    assert REGRESSION_MODEL.residuals == [Rational(1, 6), Rational(-1, 3), Rational(1, 6)]
    assert REGRESSION_MODEL.f == 27
    assert ANOVA_MODEL.contrast("`1` - `2`").ss == 24


def test_comparison_reports_omitted_rows():
    fit = es.regress({"x": [1, 2, 3, 4, 5], "z": [1, 0, None, 1, 3], "y": [1, 2, 4, 3, 9]}, "y ~ x")
    assert "Row 3 has a missing value" in str(fit.compare("y ~ x + z"))


def test_undefined_value_comparison_raises_type_error():
    with pytest.raises(TypeError, match="perfect"):
        _ = es.regress({"x": [1, 2, 3], "y": [2, 4, 6]}, "y ~ x").p < 0.05


def test_save_rejects_input_and_replaces_saved_result(tmp_path):
    data, key = tmp_path / "data.txt", tmp_path / "key.md"
    data.write_text("x,y\n1,1\n2,2\n3,4\n")
    fit = es.regress(data, "y ~ x")
    for result in (fit, fit.steps()):
        with pytest.raises(es.InputError, match="overwrite an input"):
            result.save(data)
    assert data.read_text().startswith("x,y")

    fit.save(key)
    es.audit(key)
    fit.steps().save(key)
    assert "hypotheses" in key.read_text("utf-8")


def test_anova_error_names_conflicting_arguments():
    with pytest.raises(es.InputError, match="'y ~ g' and --wide cannot be combined"):
        es.anova({"A": [1, 2]}, "y ~ g", wide=True)


def test_alpha_accepts_percentage():
    assert es.anova({"A": [1, 2], "B": [4, 7]}, wide=True, alpha="1%").to_dict()["alpha"]["exact"] == "1/100"
    assert float(es.z.isf("2.5%")) == pytest.approx(1.959963984540054)
    assert es.t(1).tail(1).two_sided == pytest.approx(0.5)
