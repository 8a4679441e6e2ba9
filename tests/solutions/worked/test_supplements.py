"""Compare the supplements with statsmodels and SciPy, and recompute their displayed arithmetic."""

from itertools import combinations, groupby

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan

import exactstat as es
from exactstat.render.document import Figure
from tests.render.programs import require_dependencies
from tests.solutions.worked.calculator import check_document
lazy from exactstat.render.plotting import draw_panels


def generate_data(n, seed=0):
    generator = np.random.default_rng(seed)
    x, z = generator.integers(1, 200, (2, n))
    return {"x": x, "z": z, "y": np.round(50 + x + z / 2 + generator.normal(size=n) * (5 + x / 10), 1)}


def fit_oracle(data, weights=1.0):
    return sm.WLS(data["y"], sm.add_constant(np.column_stack([data["x"], data["z"]])), weights).fit()


def get_result(document, symbol):
    """Return the last displayed value of `symbol` in `document`."""
    (*_, chain) = (block for block in document.blocks if str(getattr(block, "left", "")) == symbol)
    return float(str(chain.steps[-1].right).replace("−", "-").replace(" × 10", "e").translate(SUPERSCRIPTS))


def render_text(document):
    return " ".join(str(document).replace("│", "").split())


SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
BLOCKS = {"t": list("ABABABAB"), "b": list("ppqqrrss"), "y": [9, 11, 19, 22, 28, 30, 8, 12]}


@pytest.mark.parametrize("n", [5, 6, 11, 12, 60])
def test_shapiro_wilk_matches_scipy(n):
    data = generate_data(n)
    document = es.regress(data, "y ~ x + z").steps(only="normality")
    expected = stats.shapiro(fit_oracle(data).resid)
    assert [get_result(document, name) for name in "Wp"] == pytest.approx(list(expected), rel=1e-4)


@pytest.mark.parametrize("weights", [None, "1/x"])
def test_breusch_pagan_matches_statsmodels(weights):
    data = generate_data(30)
    oracle = fit_oracle(data, 1 / data["x"] if weights else 1.0)
    statistic, p, *_ = het_breuschpagan(oracle.wresid, sm.add_constant(oracle.fittedvalues))
    document = es.regress(data, "y ~ x + z", weights=weights).steps(only="constant-variance")
    assert [get_result(document, name) for name in ("BP", "p")] == pytest.approx([statistic, p], rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_runs_test_matches_enumeration(seed):
    data = generate_data(11, seed)
    signs = list(fit_oracle(data).resid > 0)
    run_counts = [
        len(list(groupby(index in positions for index in range(11))))
        for positions in combinations(range(11), sum(signs))
    ]
    expected = np.mean(np.array(run_counts) <= len(list(groupby(signs))))
    document = es.regress(data, "y ~ x + z").steps(only="independence")
    assert get_result(document, "p") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("weights", [None, "1/x"])
def test_dffits_and_dfbetas_match_statsmodels(weights):
    data = generate_data(15)
    model = fit_oracle(data, 1 / data["x"] if weights else 1.0).model
    expected = sm.OLS(model.wendog, model.wexog).fit().get_influence()
    diagnostics = es.regress(data, "y ~ x + z", weights=weights).diagnostics()
    assert [float(row.dffits) for row in diagnostics] == pytest.approx(expected.dffits[0])
    assert diagnostics.decimals()["dffits"] == pytest.approx(expected.dffits[0])
    dfbetas = [list(map(float, diagnostics.dfbetas()[term])) for term in ("Intercept", "x", "z")]
    assert pytest.approx(expected.dfbetas) == np.array(dfbetas).T


def test_added_variable_plot_and_curvature_match_refits():
    data = generate_data(15)
    document = es.regress(data, "y ~ x + z").steps(only="added-variable")
    (figure,) = (block for block in document.blocks if isinstance(block, Figure))
    points = figure.panels()[0].layers[1]
    assert points.x == pytest.approx(sm.OLS(data["x"], sm.add_constant(data["z"])).fit().resid)
    assert points.y == pytest.approx(sm.OLS(data["y"], sm.add_constant(data["z"])).fit().resid)
    quadratic = sm.OLS(data["y"], np.column_stack([fit_oracle(data).model.exog, data["x"] ** 2])).fit()
    assert f"{quadratic.tvalues[-1] ** 2:#.6g} {quadratic.pvalues[-1]:#.6g}" in render_text(document)


def test_ranking_keeps_observation_numbers_after_exclusion():
    data = generate_data(15)
    remaining = {name: column[2:] for name, column in data.items()}
    influence = sm.OLS(remaining["y"], fit_oracle(remaining).model.exog).fit().get_influence()
    text = render_text(es.regress(data, "y ~ x + z", exclude="1,2").steps(only="cooks-distance"))
    assert f"those of observations {influence.cooks_distance[0].argmax() + 3} (" in text
    assert "Observations 1 and 2 are excluded" in text


def test_restricted_model_and_variance_bound_match_refits():
    data = generate_data(15)
    document = es.regress(data, "y ~ x + z", test="x = z").steps(only="restricted-model,variance-bound")
    restricted = sm.OLS(data["y"], sm.add_constant(data["x"] + data["z"])).fit()
    assert get_result(document, "SSE_restricted") == pytest.approx(restricted.ssr, rel=1e-5)
    expected = fit_oracle(data).ssr / stats.chi2.ppf(0.05, 12)
    assert get_result(document, "σ²_upper") == pytest.approx(expected, rel=1e-5)


def test_blocking_matches_one_way_anova():
    document = es.anova(BLOCKS, "y ~ t + b").steps(only="blocking")
    expected = stats.f_oneway(BLOCKS["y"][::2], BLOCKS["y"][1::2])
    assert [get_result(document, name) for name in ("F_unblocked", "p")] == pytest.approx(
        list(expected), rel=1e-5
    )
    assert "hides the effect" in render_text(document)


def test_treatment_effects_are_deviations_from_weighted_mean():
    document = es.anova({"A": [1, 2, 3], "B": [6, 8]}, wide=True).steps(only="estimates")
    assert [get_result(document, name) for name in ("μ̂", "τ̂_A", "τ̂_B")] == [4, -2, 3]


@pytest.mark.parametrize(
    "fit_model",
    [
        lambda: es.regress(generate_data(12), "y ~ x + z", test="x = z"),
        lambda: es.regress(generate_data(45), "log(y) ~ x", weights="1/x"),
        lambda: es.regress(generate_data(45), "y ~ x + z", estimate_weights=True),
        lambda: es.anova(BLOCKS, "y ~ t + b"),
        lambda: es.anova(BLOCKS, "y ~ t + b", random="b"),
        lambda: es.anova({"A": [1, 2, 4], "B": [6, 9, 5], "C": [3]}, wide=True),
    ],
)
def test_every_supplement_is_deferred_consistent_and_plotted(fit_model):
    solution = fit_model().steps()
    assert solution.supplements.keys().isdisjoint(solution.keys)
    document = solution.select_parts(solution.supplements)
    assert check_document(document)
    for figure in (block for block in document.blocks if isinstance(block, Figure)):
        assert figure.panels()
    require_dependencies("matplotlib")
    assert draw_panels(figure.panels(), "svg")


@pytest.mark.parametrize(
    ("y", "formula", "name", "message"),
    [
        ([1, 2, 3, 4], "y ~ x", "normality", "the fit is perfect"),
        ([1, 2, 3, 5], "y ~ x + I(x^2)", "outliers", "at least 2 degrees of freedom"),
        ([1, 2, 3, 5], "y ~ 1", "constant-variance", "fitted values are equal"),
        ([1, 2, 3, 5], "y ~ x + I(2*x)", "dfbetas", "aliased"),
        ([1, 2, 3, 5], "y ~ x", "blocking", "no such section"),
    ],
)
def test_inapplicable_supplement_is_refused(y, formula, name, message):
    with pytest.raises(es.InputError, match=message):
        es.regress({"x": [1, 2, 3, 4], "y": y}, formula).steps(only=name)


def test_estimated_weights_match_statsmodels():
    data = generate_data(45)
    ordinary = fit_oracle(data)
    deviations = sm.OLS(np.abs(ordinary.resid), ordinary.model.exog).fit().fittedvalues
    expected = fit_oracle(data, deviations**-2)
    fit = es.regress(data, "y ~ x + z", estimate_weights=True, predict="x=5,z=5")
    rows = [fit.coefficients[term] for term in ("Intercept", "x", "z")]
    assert [float(row.estimate) for row in rows] == pytest.approx(expected.params, rel=1e-9)
    assert [float(row.std_error) for row in rows] == pytest.approx(expected.bse, rel=1e-9)
    assert fit.to_dict()["predictions"][0]["upper"] is None
    assert check_document(fit.steps())


def test_estimated_weights_refuse_zero_deviation():
    with pytest.raises(es.InputError, match="not positive"):
        es.regress({"g": list("aabb"), "y": [1, 1, 2, 5]}, "y ~ g", estimate_weights=True)


@pytest.mark.parametrize(
    ("exclude", "message"), [(0, "are 1 to 3"), ("x", "observation numbers"), ([1, 2, 3], "no observation")]
)
def test_invalid_exclusion_is_refused(exclude, message):
    with pytest.raises(es.InputError, match=message):
        es.regress({"x": [1, 2, 3], "y": [1, 2, 4]}, "y ~ x", exclude=exclude)


def test_only_row_off_a_perfect_line_is_an_outlier():
    fit = es.regress({"x": [1, 2, 3, 4, 5, 6], "y": [1, 2, 3, 4, 5, 9]}, "y ~ x")
    assert "(Bonferroni t): observation 6." in render_text(fit.steps(only="outliers"))
    assert "6" in render_text(fit.steps(only="dfbetas")).partition("cut-off for x:")[2]


def test_treatment_effects_from_summaries():
    summaries = {"g": ["A", "B"], "n": [3, 2], "mean": [2, 7], "sd": [1, 2]}
    assert get_result(es.anova(summaries, summary=True).steps(only="estimates"), "τ̂_B") == 3
