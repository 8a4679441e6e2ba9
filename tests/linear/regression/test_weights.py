"""Weighted fits and robust standard errors, against statsmodels and exact arithmetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import sympy
from scipy import stats
from statsmodels.stats.stattools import durbin_watson

import exactstat as es
from exactstat.linear.regression import robust
from tests.linear.regression.designs import FORMULAS, assert_close, assert_same_values, generate_frame

WEIGHT_FUNCTIONS = {
    "w": lambda frame: frame.w,
    "1/a^2": lambda frame: frame.a**-2,
    "sqrt(w)": lambda frame: frame.w**0.5,
}


@pytest.mark.parametrize("weights", WEIGHT_FUNCTIONS)
@pytest.mark.parametrize(("seed", "formula"), list(enumerate([*FORMULAS, "np.log(y) ~ a + g"])))
def test_weighted_fit_matches_statsmodels(seed, formula, weights):
    frame = generate_frame(seed)
    expected = smf.wls(formula, frame, weights=WEIGHT_FUNCTIONS[weights](frame)).fit()
    fit = es.regress(frame, formula.removeprefix("np."), weights=weights)

    rows = fit.coefficients.values()
    assert_same_values([row.estimate for row in rows], expected.params)
    assert_same_values([row.std_error for row in rows], expected.bse)
    assert_close(
        [fit.r_squared, fit.adjusted_r_squared, fit.f, fit.criteria.log_likelihood, fit.criteria.aic],
        [expected.rsquared, expected.rsquared_adj, expected.fvalue, expected.llf, expected.aic + 2],
    )
    assert fit.table["Error"].df == expected.df_resid


@pytest.mark.parametrize("row_count", [15, 1100])
def test_weighted_diagnostics_equal_those_of_the_whitened_model(row_count):
    frame = generate_frame(1, row_count)
    model = smf.wls("y ~ a + g", frame, weights=frame.w)
    whitened = sm.OLS(model.wendog, model.wexog).fit()
    influence, result = whitened.get_influence(), es.regress(frame, "y ~ a + g", weights="w").diagnostics()
    expected = {
        "residual": model.fit().resid,
        "leverage": influence.hat_matrix_diag,
        "standardized": influence.resid_studentized_internal,
        "cooks_distance": influence.cooks_distance[0],
    }
    for name, column in expected.items():
        assert_close(result.decimals()[name], column)
        assert_close([getattr(row, name) for row in result[:5]], column[:5])
    assert_close([result.press, result.durbin_watson], [influence.ess_press, durbin_watson(whitened.resid)])


def test_integer_weights_give_the_sums_of_squares_of_repeated_rows():
    frame = generate_frame(2).assign(w=lambda frame: frame.w.astype(int) + 1)
    repeated = es.regress(frame.loc[frame.index.repeat(frame.w)], "y ~ a * g + b", ss=2)
    weighted = es.regress(frame, "y ~ a * g + b", ss=2, weights="w")
    assert [row.ss for row in weighted.table.values()] == [row.ss for row in repeated.table.values()]
    assert dict(weighted.diagnostics().vif) == dict(repeated.diagnostics().vif)
    assert weighted.hat * weighted.y == sympy.Matrix(weighted.fitted)
    assert weighted.n == len(frame)


def test_new_value_needs_its_weight():
    frame = generate_frame(3)
    prediction = (
        smf.wls("y ~ a", frame, weights=frame.w).fit().get_prediction(pd.DataFrame({"a": [4]}), weights=2.5)
    )
    fit = es.regress(frame, "y ~ a", weights="w")
    with_weight, without_weight = fit.predict(a=4, w=2.5), fit.predict(a=4)
    assert_close([with_weight.lower, with_weight.upper], prediction.conf_int(obs=True))
    assert_close([without_weight.mean_lower, without_weight.mean_upper], prediction.conf_int())
    assert "needs w" in without_weight.lower.reason


def test_row_with_missing_weight_is_omitted():
    fit = es.regress({"x": [1, 2, 3, 4], "y": [1, 3, 2, 9], "w": [1, 1, 1, None]}, "y ~ x", weights="w")
    assert (fit.omitted, fit.coefficients["x"].estimate) == ([4], sympy.Rational(1, 2))


@pytest.mark.parametrize("method", ["hc0", "hc1", "hc2", "hc3"])
@pytest.mark.parametrize(("seed", "formula"), list(enumerate([*FORMULAS, "np.log(y) ~ a + b"])))
def test_robust_errors_match_statsmodels(seed, formula, method, monkeypatch):
    monkeypatch.setattr(robust, "CHUNK_ENTRY_COUNT", 100)
    frame = generate_frame(seed, 60 if seed % 2 else 18)
    expected = smf.ols(formula, frame).fit(cov_type=method.upper(), use_t=True)
    fit = es.regress(frame, formula.removeprefix("np."), robust=method)
    assert_same_values([row.std_error for row in fit.coefficients.values()], expected.bse)
    assert_same_values([row.lower for row in fit.coefficients.values()], expected.conf_int()[0])
    if "0 +" not in formula:
        assert_close(
            [fit.robust.f, fit.robust.p], [float(np.squeeze(expected.fvalue)), expected.f_pvalue], 1e-6
        )


def test_weighted_robust_errors_equal_those_of_the_whitened_model():
    frame = generate_frame(4)
    model = smf.wls("y ~ a + b", frame, weights=frame.w)
    fit = es.regress(frame, "y ~ a + b + I(a + b)", weights="w", robust="hc3")
    *rows, aliased = fit.coefficients.values()
    assert_close([row.std_error for row in rows], sm.OLS(model.wendog, model.wexog).fit().HC3_se)
    assert isinstance(aliased.std_error, es.Undefined)


@pytest.mark.parametrize("row_count", [15, 70])
def test_robust_hypothesis_tests_match_statsmodels(row_count):
    frame = generate_frame(5, row_count)
    expected = smf.ols("y ~ a + b + c", frame).fit(cov_type="HC2", use_t=True)
    fit = es.regress(frame, "y ~ a + b + c", robust="hc2")
    joint, expected_joint = fit.test("a = 1, 2*a = 2, b = c"), expected.f_test("a = 1, b = c")
    assert_close([joint.f, joint.p], [expected_joint.fvalue, expected_joint.pvalue])
    single, expected_single = fit.test("a - 2*b > 0.5"), expected.t_test("a - 2*b = 0.5")
    assert_close([single.t, single.std_error], [expected_single.tvalue.item(), expected_single.sd.item()])
    assert_close([single.p], stats.t.sf(expected_single.tvalue, row_count - 4))
    assert_close([single.lower, single.upper], expected_single.conf_int())


def test_hc2_equals_the_unpooled_standard_error_of_two_means():
    fit = es.regress({"g": list("aaabbbb"), "y": [1, 2, 6, 3, 3, 5, 9]}, "y ~ g", robust="hc2")
    assert fit.coefficients["g[b]"].std_error ** 2 == sympy.Rational(7, 3) + sympy.Rational(8, 4)
