from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import statsmodels.formula.api as smf
import sympy
from scipy import stats
from statsmodels.stats.stattools import durbin_watson

import exactstat as es
from exactstat.linear.diagnostics.observations import OBSERVATION_STATISTICS
from tests.linear import oracle

DATA = oracle.generate_design(5)


def test_diagnostics_match_leave_one_out_refits():
    y, n = DATA["y"], len(DATA["y"])
    columns = [[1] * n, DATA["x"], *oracle.encode_treatment_contrasts(DATA["b"])]
    residuals, _ = oracle.compute_residuals(columns, y)
    diagnostics = es.regress(DATA, "y ~ x + b").diagnostics()

    press = 0
    for i, row in enumerate(diagnostics):
        # An indicator column for row i is equivalent to deleting that row.
        augmented_columns = [*columns, [int(j == i) for j in range(n)]]
        deleted_residual, variance_factor = oracle.estimate_coefficient(augmented_columns, 4, y)
        assert (row.residual, row.leverage) == (residuals[i], 1 - 1 / variance_factor)
        assert row.studentized * abs(row.studentized) == deleted_residual * abs(deleted_residual) / (
            variance_factor * oracle.compute_sse_and_rank(augmented_columns, y)[0] / (n - 5)
        )
        press += deleted_residual**2
    assert diagnostics.press == press
    assert diagnostics.durbin_watson == sum(
        (b - a) ** 2 for a, b in pairwise(residuals)
    ) / oracle.compute_dot_product(residuals, residuals)


@pytest.mark.parametrize("n", [40, 1500])
def test_diagnostics_match_statsmodels(n):
    rng = np.random.default_rng(n)
    data = {name: rng.normal(size=n).round(2) for name in "xzy"} | {"g": rng.choice(list("abc"), n)}
    reference = smf.ols("y ~ x*g + z", oracle.to_float_frame(data)).fit()
    influence = reference.get_influence()
    actual = es.regress(data, "y ~ x*g + z").diagnostics()

    assert np.allclose(actual.decimals()["leverage"], influence.hat_matrix_diag)
    assert np.allclose(actual.decimals()["standardized"], influence.resid_studentized_internal)
    assert np.allclose(actual.decimals()["cooks_distance"], influence.cooks_distance[0])
    assert float(actual.press) == pytest.approx(influence.ess_press, rel=1e-12)
    assert float(actual.durbin_watson) == pytest.approx(durbin_watson(reference.resid), rel=1e-12)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ " + " + ".join(f"I((x + 1000)^{power})" for power in range(1, 9)),
        "I(y/10^9 + 10^9*x) ~ x + a*b",
        "I(y*10^200) ~ 0 + I(x/10^200):b",
        "log(y + 4) ~ z + I(2*z) + c",
        "I(y + 10^8*(x > 8.5)) ~ I(1/(z + 3.001))",
        "I(2*x) ~ x + a",
        "y ~ a*b*c",
        "y ~ 0",
    ],
)
def test_decimals_have_ten_digits_for_ill_conditioned_models(formula):
    diagnostics = es.regress(DATA, formula).diagnostics()
    for name in OBSERVATION_STATISTICS:
        values = [getattr(row, name) for row in diagnostics]
        exact = [np.nan if isinstance(value, es.Undefined) else float(value.evalf(30)) for value in values]
        np.testing.assert_allclose(diagnostics.decimals()[name], exact, rtol=1e-11, err_msg=name)


def test_influence_is_undefined_at_leverage_one():
    diagnostics = es.regress({"g": list("aaab"), "y": [1, 2, 4, 9]}, "y ~ g").diagnostics()
    assert diagnostics[3].leverage == 1
    assert "leverage 1" in diagnostics[3].cooks_distance.reason
    assert "leverage 1" in diagnostics.press.reason


def test_vif_is_reciprocal_of_tolerance():
    ones, x = [1] * len(DATA["y"]), DATA["x"]
    others = [ones, DATA["z"], *oracle.encode_indicators(DATA["b"])]
    expected = oracle.compute_sse_and_rank([ones], x)[0] / oracle.compute_sse_and_rank(others, x)[0]
    for formula in ("y ~ x + z + b", "y ~ x + z + b - 1"):
        assert es.regress(DATA, formula).diagnostics().vif["x"] == expected
    assert "combination" in es.regress(DATA, "y ~ x + I(2*x)").diagnostics().vif["x"].reason


def test_correlations_match_scipy_and_flag_collinear_predictors():
    data = {
        "x": [1, 2, 3, 4, 5, 6],
        "z": [2, 1, 4, 3, 6, 5],
        "w": [1, 0, 0, 1, 0, 0],
        "y": [2, 4, 5, 9, 9, 13],
    }
    correlations = es.regress(data, "y ~ .").diagnostics().correlations
    for row in correlations:
        assert np.allclose([float(row.r), float(row.p)], stats.pearsonr(data[row.first], data[row.second]))
    assert [(row.first, row.second, row.r) for row in correlations if row.high] == [
        ("x", "z", Fraction(29, 35))
    ]


def test_matrices_match_their_definitions():
    fit = es.regress({"g": list("OGPGPO"), "y": [9, 28, 8, 31, 6, 11]}, "y ~ C(g, ref='O')")
    assert fit.XtX == fit.X.T * fit.X == sympy.Matrix([[6, 2, 2], [2, 2, 0], [2, 0, 2]])
    assert fit.XtX_inverse == sympy.Matrix([[1, -1, -1], [-1, 2, 1], [-1, 1, 2]]) / 2
    assert list(fit.Xty) == [93, 59, 14]
    assert fit.hat == fit.X * fit.XtX.inv() * fit.X.T


def test_matrices_reject_oversized_or_singular_input():
    fit = es.regress({"x": range(2000), "y": range(2000)}, "y ~ x + I(2*x)")
    with pytest.raises(es.InputError, match="2,000 by 2,000"):
        _ = fit.hat
    with pytest.raises(es.InputError, match="aliased"):
        _ = fit.XtX_inverse
