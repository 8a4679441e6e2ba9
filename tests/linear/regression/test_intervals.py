"""Intervals, calibration, Box-Cox and diagnostic cut-offs, against SciPy and statsmodels."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

import exactstat as es
from exactstat.linear.regression import box_cox_profile
from tests.linear.regression.designs import assert_close, generate_frame

parametrize_seed = pytest.mark.parametrize("seed", range(3))


@parametrize_seed
def test_variance_and_correlation_intervals_match_scipy(seed):
    frame = generate_frame(seed)
    fit, expected = es.regress(frame, "y ~ b", alpha="0.1"), smf.ols("y ~ b", frame).fit()
    assert_close(
        [fit.error_variance.lower, fit.error_variance.upper], expected.ssr / stats.chi2(22).isf([0.05, 0.95])
    )
    assert_close(
        [fit.correlation.lower, fit.correlation.upper],
        stats.pearsonr(frame.b, frame.y).confidence_interval(0.9),
    )
    assert_close(
        [fit.criteria.bic, fit.criteria.relative_aic],
        [expected.bic + np.log(24), 24 * np.log(expected.ssr / 24) + 4],
    )


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("method", ["bonferroni", "working-hotelling", "scheffe"])
def test_prediction_family_matches_oracle(method, count):
    frame = generate_frame(count)
    points = [{"a": 2 + index, "b": 8 - index**2} for index in range(count)]
    expected = smf.ols("y ~ a + b", frame).fit().get_prediction(pd.DataFrame(points))

    def compute_multiplier(dimension):
        if method == "bonferroni":
            return stats.t.isf(0.025 / count, 21)
        return np.sqrt(dimension * stats.f.isf(0.05, dimension, 21))

    rows = es.regress(frame, "y ~ a + b", predict=points, family=method).to_dict()["predictions"]
    mean_margin = compute_multiplier(min(count, 3) if method == "scheffe" else 3) * expected.se_mean
    assert_close([row["mean_upper"]["decimal"] for row in rows], expected.predicted_mean + mean_margin)
    new_margin = compute_multiplier(count) * expected.se_obs
    assert_close([row["lower"]["decimal"] for row in rows], expected.predicted_mean - new_margin)


def test_solve_gives_cp_variance_limits_and_multipliers():
    result = es.solve("regression", n=25, predictors=2, SSE=88, MSE_full=2, alpha="0.1", intervals=4)
    assert result["Cp"] == 44 - 19
    assert_close([result["variance_lower"], result["variance_upper"]], 88 / stats.chi2(22).isf([0.05, 0.95]))
    assert_close(
        [result["bonferroni"], result["working_hotelling"] ** 2, result["scheffe"] ** 2],
        [stats.t.isf(0.1 / 8, 22), 3 * stats.f.isf(0.1, 3, 22), 4 * stats.f.isf(0.1, 4, 22)],
    )
    assert es.solve("regression", n=25, predictors=2, Cp=25, MSE_full=2)["SSE"] == 88


def test_bonferroni_family_of_coefficients_divides_alpha():
    frame = generate_frame(0)
    fit, expected = es.regress(frame, "y ~ a + b"), smf.ols("y ~ a + b", frame).fit()
    assert_close([row.lower for row in fit.family("bonferroni").intervals], expected.conf_int(0.05 / 3)[0])
    slopes = fit.family("bonferroni", test=["a", "b"]).intervals
    assert_close([row.upper for row in slopes], expected.conf_int(0.05 / 2)[1][1:])


@pytest.mark.parametrize("formula", ["y ~ a", "I(-y) ~ a"])
@parametrize_seed
def test_calibration_limits_invert_the_prediction_interval(seed, formula):
    frame, observed = generate_frame(seed), 8 if formula == "y ~ a" else -8
    result, expected = es.regress(frame, formula).calibrate(observed), smf.ols(formula, frame).fit()
    points = [float(value) for value in (result.lower, result.estimate, result.upper)]
    prediction = expected.get_prediction(pd.DataFrame({"a": points}))
    margins = stats.t.isf(0.025, 22) * prediction.se_obs * [1, 0, 1]
    assert points == sorted(points)
    assert_close(np.abs(prediction.predicted_mean - observed), margins)
    assert_close([result.std_error], [prediction.se_obs[1] / abs(expected.params["a"])])


def test_calibration_interval_is_undefined_for_insignificant_slope():
    result = es.regress({"x": [1, 2, 3, 4], "y": [1, 4, 2, 3]}, "y ~ x").calibrate(9)
    assert "not significant" in result.lower.reason and "outside" in result.extrapolation


@pytest.mark.parametrize(
    ("seed", "terms", "weights"), [(0, "a", None), (1, "a + g", None), (2, "a + b", "w")]
)
def test_box_cox_matches_profile_likelihood(seed, terms, weights):
    frame = generate_frame(seed)

    def compute_deviance(power):
        transformed = frame.assign(z=stats.boxcox(frame.y, power))
        fit = smf.wls(f"z ~ {terms}", transformed, weights=frame[weights] if weights else 1).fit()
        return -2 * (fit.llf + (power - 1) * np.log(frame.y).sum())

    optimum = optimize.minimize_scalar(compute_deviance, (-1, 1), tol=1e-7)
    result = es.regress(frame, f"y ~ {terms}", weights=weights).box_cox()
    assert float(result.estimate) == pytest.approx(optimum.x, abs=1e-5)
    assert result.lower < result.estimate < result.upper
    deviances = [compute_deviance(float(limit)) for limit in (result.lower, result.upper)]
    assert_close(deviances, [optimum.fun + stats.chi2.isf(0.05, 1)] * 2)


@pytest.mark.parametrize("chunk_value_count", [2, 2000])
@pytest.mark.parametrize("spread", [0.1, 4])
def test_box_cox_matches_direct_computation_to_30_digits(spread, chunk_value_count, monkeypatch):
    monkeypatch.setattr(box_cox_profile, "CHUNK_VALUE_COUNT", chunk_value_count)
    rng = np.random.default_rng(0)
    x = np.arange(40) % 7
    y = np.ceil(np.exp(16 + spread * (x / 3 + rng.normal(size=40)))).astype(int).tolist()
    context = mpmath.mp.clone()
    context.dps = 100
    design = context.matrix([[1, int(value)] for value in x])
    geometric_mean = context.root(context.fprod(y), 40)

    def compute_ss_error(power):
        z = [geometric_mean * context.powm1(value / geometric_mean, power) / power for value in y]
        return context.qr_solve(design, z)[1] ** 2

    result = es.regress({"x": x, "y": y}, "y ~ x").box_cox().to_dict(30)["box_cox"]
    estimate, step = context.mpf(result["estimate"]["decimal"]), context.mpf("1e-28")
    assert compute_ss_error(estimate - step) > compute_ss_error(estimate) < compute_ss_error(estimate + step)
    for point in result["profile"][0], result["profile"][-1]:
        expected = compute_ss_error(context.mpf(point["power"]["decimal"]))
        assert abs(context.mpf(point["ss_error"]["decimal"]) / expected - 1) < 1e-29


def test_box_cox_does_not_depend_on_the_conditioning_of_the_columns():
    years = np.arange(1980, 2030)
    y = np.exp((years - 1980) / 9 + np.random.default_rng(0).normal(0, 0.2, 50)).round(3)
    formula = "y ~ " + " + ".join(f"I(x^{degree})" for degree in range(1, 9))
    raw, centred = (
        es.regress({"x": x, "y": y}, formula).box_cox().to_dict(25) for x in (years, years - 2005)
    )
    assert raw["box_cox"] == centred["box_cox"]


def test_box_cox_of_log_symmetric_sample_is_zero():
    result = es.regress({"y": [1, 2, 4, 8, 16, 32, 64, 128]}, "y ~ 1").box_cox()
    assert abs(result.estimate) < 1e-30 and result.suggested == 0
    assert_close([result.lower], [-float(result.upper)])


def test_suggested_power_applies_to_the_whole_response():
    data = {"x": [1, 2, 3, 4, 5, 6], "y": [99, 48, 33, 24, 19, 15.7]}
    assert "I(1/(y + 1))" in " ".join(str(es.regress(data, "y + 1 ~ x").box_cox()).split())


@pytest.mark.parametrize(("function", "base"), [("log", np.e), ("log2", 2), ("log10", 10)])
def test_logged_response_is_transformed_back(function, base):
    frame = generate_frame(1)
    expected = smf.ols(f"np.{function}(y) ~ a", frame).fit()
    result = es.regress(frame, f"{function}(y) ~ a", predict="a=5").back_transformed
    (prediction,) = result.predictions
    assert_close([[row.lower, row.upper] for row in result.coefficients], base ** expected.conf_int())
    assert_close(
        [prediction.lower, prediction.upper],
        base ** expected.get_prediction(pd.DataFrame({"a": [5]})).conf_int(obs=True),
    )


@parametrize_seed
def test_cutoffs_mark_the_observations_that_statsmodels_does(seed):
    frame = generate_frame(seed)
    frame.loc[seed, ["a", "y"]] = 14, 60
    fit = smf.ols("y ~ a + b", frame).fit()
    influence = fit.get_influence()
    masks = [
        influence.hat_matrix_diag > 6 / 24,
        np.abs(influence.resid_studentized_internal) > 2,
        fit.outlier_test()["bonf(p)"] < 0.05,
        np.abs(influence.dffits[0]) > influence.dffits[1],
        influence.cooks_distance[0] > 4 / 24,
        influence.cooks_distance[1] < 0.5,
    ]
    checks = es.regress(frame, "y ~ a + b").diagnostics().cutoffs
    assert [check.observations for check in checks] == [list(np.flatnonzero(mask) + 1) for mask in masks]
    assert all(seed + 1 in check.observations for check in checks)


def test_leverage_equal_to_its_cutoff_is_not_marked():
    data = {"g": list("aaabbbbbbbbb"), "y": [1, 2, 4, 3, 5, 4, 6, 2, 7, 5, 4, 3]}
    leverage_check = es.regress(data, "y ~ g").diagnostics().cutoffs[0]
    assert (leverage_check.cutoff * 3, leverage_check.observations) == (1, [])
