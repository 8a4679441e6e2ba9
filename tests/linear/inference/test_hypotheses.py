from fractions import Fraction

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sympy import Rational

import exactstat as es
from tests.linear import oracle

DATA = oracle.generate_design(3)
ONES = [1] * len(DATA["y"])
GROUPS = {"a": [3, 5, 4, 8], "b": [9, 14, 11, 20, 16], "c": [7, 6, 9]}


def test_hypothesis_ss_matches_restricted_fit():
    x, z, y = DATA["x"], DATA["z"], DATA["y"]
    restricted = oracle.compute_sse_and_rank(
        [ONES, [a + 2 * b for a, b in zip(x, z, strict=True)]], [c + b / 2 for b, c in zip(z, y, strict=True)]
    )
    test = es.regress(DATA, "y ~ x + z").test("2*x - z = 0.5")
    assert test.ss == restricted[0] - oracle.compute_sse_and_rank([ONES, x, z], y)[0]
    assert (test.df, test.null_value, test.t**2) == (1, Rational(1, 2), test.f)


@pytest.mark.parametrize("text", ["b[v] = 0, b[w] = 0", "b[v] = b[w] = 0", "b[v]; b[w]; b[v] + b[w] = 0"])
def test_joint_hypotheses_count_only_independent_equations(text):
    test = es.regress(DATA, "y ~ x + b").test(text)
    assert (test.ss, test.df) == oracle.compute_extra_ss(
        [ONES, DATA["x"]], oracle.encode_indicators(DATA["b"]), DATA["y"]
    )


@pytest.mark.parametrize(
    ("text", "sign"), [("x > 0.1", 1), ("x <= 0.1", 1), ("x < 0.1", -1), ("0.1 > x", -1)]
)
def test_one_sided_p_value_matches_scipy(text, sign):
    reference = smf.ols("y ~ x", oracle.to_float_frame(DATA)).fit()
    expected = stats.t.sf(sign * (reference.params["x"] - 0.1) / reference.bse["x"], reference.df_resid)
    assert float(es.regress(DATA, "y ~ x").test(text).p) == pytest.approx(expected)


def test_hypothesis_resolves_equivalent_coefficient_names():
    fit = es.regress(DATA, "y ~ x*b + I(x^2)")
    for text, name in [("I(x ** 2)", "I(x^2)"), ("b[v]:x", "x:b[v]"), ("(Intercept)", "Intercept")]:
        assert fit.test(text).t == fit.coefficients[name].t


def test_aliased_model_accepts_only_estimable_hypotheses():
    fit = es.regress(DATA, "y ~ x + I(2*x)")
    assert fit.test("x + 2*I(2*x) = 0").f == es.regress(DATA, "y ~ x").table["Regression"].f
    with pytest.raises(es.InputError, match="not estimable"):
        fit.test("x = 0")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("x = 0, x = 1", "contradict"),
        ("x*z = 0", "not linear"),
        ("x/0 = 1", "not linear"),
        ("x = x", "no nonzero weight"),
        ("b = 0", r"b\[v\]"),
        ("x > 0, z > 0", "single"),
        ("", "too soon"),
    ],
)
def test_invalid_hypothesis_is_rejected(text, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.regress(DATA, "y ~ x + z + b").test(text)


def test_contrast_orthogonality_uses_group_sizes():
    fit = es.anova(GROUPS, wide=True)
    assert not fit.contrast("a - (b + c)/2", "b - c").orthogonal

    weighted = fit.contrast("a - (5*b + 3*c)/8", "group[b] - `c`")
    assert weighted.orthogonal
    assert weighted[0].ss + weighted[1].ss == fit.table["group"].ss
    assert weighted[1].estimate == 14 - Rational(22, 3)
    with pytest.raises(es.InputError, match="add up to 1/2"):
        fit.contrast("a - b/2")


def test_compare_detects_nesting_by_column_space_in_either_order():
    total = [a + b for a, b in zip(DATA["x"], DATA["z"], strict=True)]
    expected = oracle.compute_extra_ss([ONES, total], [DATA["x"]], DATA["y"])
    for first, second in [("y ~ x + z", "y ~ I(x + z)"), ("y ~ I(x + z)", "y ~ x + z")]:
        comparison = es.regress(DATA, first).compare(second)
        assert (comparison.ss, comparison.df, comparison.full) == (*expected, "y ~ x + z")


@pytest.mark.parametrize(
    ("other", "expected_message"),
    [("y ~ b", "not nested"), ("y ~ z + x + a", "same model"), ("x ~ z", "response")],
)
def test_compare_rejects_incomparable_models(other, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.regress(DATA, "y ~ x + z + a", compare=other)


def test_compare_uses_rows_complete_for_both_models():
    data = DATA | {"z": [None, *DATA["z"][1:]]}
    complete_data = {name: column[1:] for name, column in DATA.items()}
    expected = oracle.compute_extra_ss(
        [ONES[1:], complete_data["x"]], [complete_data["z"]], complete_data["y"]
    )[0]
    assert es.regress(data, "y ~ x").compare("y ~ x + z").ss == expected


def test_lack_of_fit_matches_oracle_and_requires_replicates():
    data = {"x": [1, 1, 2, 2, 3, 3, 4], "y": [1, 2, 5, 7, 6, 9, 4]}
    test = es.regress(data, "y ~ x").lack_of_fit()
    lack_of_fit_ss, df = oracle.compute_extra_ss(
        [[1] * 7, data["x"]], oracle.encode_indicators(data["x"]), data["y"]
    )
    assert (test.pure_error.ss, test.pure_error.df) == (7, 3)
    assert (test.lack_of_fit.df, test.lack_of_fit.f) == (df, lack_of_fit_ss / 2 / Fraction(7, 3))
    with pytest.raises(es.InputError, match="no pure error"):
        es.regress({"x": [1, 2, 3], "y": [1, 2, 4]}, "y ~ x", lack_of_fit=True)


def test_predictions_match_statsmodels():
    reference = smf.ols("y ~ x*b + I(x**2) + np.exp(z)", oracle.to_float_frame(DATA)).fit()
    frame = reference.get_prediction(
        oracle.to_float_frame({"x": [1.5], "b": ["w"], "z": [2.0]})
    ).summary_frame()
    fit = es.regress(DATA, "y ~ x*b + I(x^2) + exp(z)")
    for prediction in (fit.predict(x=1.5, b="w", z=2), fit.predict("x = 3/2, b='w',z=2")):
        actual = [
            prediction.fit,
            prediction.std_error,
            prediction.mean_lower,
            prediction.mean_upper,
            prediction.lower,
            prediction.upper,
        ]
        assert np.allclose([float(value) for value in actual], frame.iloc[0])


def test_predict_reports_range_and_leverage_extrapolation():
    fit = es.regress({"x": [1, 2, 3, 4, 5, 6], "z": [1, 3, 3, 4, 6, 6], "y": [1, 3, 2, 5, 4, 9]}, "y ~ x + z")
    assert fit.predict(x=6, z=6).extrapolation is None
    assert "x lies outside" in fit.predict(x=7, z=6).extrapolation
    assert "together" in fit.predict(x=1, z=6).extrapolation


def test_nonestimable_prediction_is_undefined():
    fit = es.regress({"x": [1, 2, 3], "w": [2, 4, 6], "y": [1, 2, 4]}, "y ~ x + w")
    assert fit.predict(x=2, w=4).fit == Rational(7, 3)
    assert "cannot determine" in fit.predict(x=2, w=5).upper.reason


@pytest.mark.parametrize(
    ("point", "expected_message"),
    [
        ("x=1", "value for b"),
        ("x=1,b=k", "no level"),
        ("x=1,b=u,q=2", "no predictor"),
        ("x=1,5,b=u", "not a number"),
        ("x", "x1=3"),
    ],
)
def test_predict_rejects_invalid_point(point, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.regress(DATA, "y ~ x + b", predict=point)
