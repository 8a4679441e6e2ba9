"""Compare Dunnett, Benjamini-Hochberg, trends and simple effects with SciPy and statsmodels."""

import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

import exactstat as es
from tests.solutions.worked.calculator import check_document
from tests.solutions.worked.figures import render_figure


def build_data(seed, doses=(0, 5, 10, 40), sites="p", sizes=(2, 6)):
    rng = random.Random(seed)
    rows = [
        (dose, site, rng.randint(1, 9), rng.randint(0, 30) + 5 * index)
        for index, dose in enumerate(doses)
        for site in sites
        for _ in range(rng.randint(*sizes))
    ]
    return pd.DataFrame(rows, columns=["dose", "site", "x", "y"])


@pytest.mark.parametrize("seed", range(3))
def test_dunnett_agrees_with_scipy(seed):
    data = build_data(seed)
    result = es.anova(data, "y ~ dose").pairs("dunnett", control=5)
    samples = [data.y[data.dose == dose] for dose in (0, 10, 40)]
    expected = stats.dunnett(*samples, control=data.y[data.dose == 5], rng=seed)
    assert [(pair.first, pair.second) for pair in result] == [("5", "0"), ("5", "10"), ("5", "40")]
    assert [-float(pair.t) for pair in result] == pytest.approx(expected.statistic)
    assert [float(pair.p) for pair in result] == pytest.approx(expected.pvalue, abs=1e-3)
    assert all(pair.significant == bool(pair.lower * pair.upper > 0) for pair in result)
    assert check_document(result.steps()) > 8


@pytest.mark.parametrize("doses", [(0, 1), (0, 1, 2), (0, 1, 2, 3)])
def test_dunnett_uses_correlations_of_adjusted_means(doses):
    data = build_data(1, doses)
    pair = es.anova(data, "y ~ C(dose) + I(x)").pairs("dunnett", control=0)[0]
    model = smf.ols("y ~ C(dose) + x", data).fit()
    covariances = model.cov_params().to_numpy()[1:-1, 1:-1]
    limits = np.sqrt(np.diag(covariances)) * abs(model.tvalues.iloc[1])
    deviates = stats.multivariate_t(shape=covariances, df=model.df_resid).rvs(400_000, random_state=0)
    exceeds_limit = (abs(deviates.reshape(-1, len(limits))) > limits).any(axis=1)
    assert float(pair.p) == pytest.approx(exceeds_limit.mean(), abs=3e-3)


@pytest.mark.parametrize("seed", range(4))
def test_benjamini_hochberg_agrees_with_scipy(seed):
    fit = es.anova(build_data(seed, range(5)), "y ~ dose")
    result = fit.pairs("benjamini-hochberg")
    expected = stats.false_discovery_control([float(pair.p) for pair in fit.pairs("lsd")])
    assert [float(pair.p) for pair in result] == pytest.approx(expected)
    assert "Stepping up" in str(result.steps())


@pytest.mark.parametrize("doses", [(1, 2), (0, 5, 10, 40), (-2, 0, 0.5, 1, 3, 4, 7)])
def test_trend_agrees_with_sequential_polynomial_regression(doses):
    data = build_data(2, doses)
    trend = es.anova(data, "y ~ dose").trend()
    terms = ["dose", "I(dose**2)", "I(dose**3)", "I(dose**4)", "C(dose)"][: len(doses) - 1]
    models = [smf.ols(" + ".join(["y ~ 1", *terms[:count]]), data).fit() for count in range(len(terms))]
    models.append(smf.ols("y ~ C(dose)", data).fit())
    expected = anova_lm(*models)[1:]
    assert [row.df for row in trend] == list(expected.df_diff)
    assert [float(row.ss) for row in trend] == pytest.approx(list(expected.ss_diff))
    assert [float(row.f) for row in trend] == pytest.approx(list(expected.F))
    assert check_document(trend.steps()) > 5
    assert "Linear</text>" in render_figure(trend.steps(), "The means, and")


def test_trend_has_tabulated_weights_and_reads_units():
    data = build_data(0, ["5mg", "10mg", "15mg", "20mg"], sites="pq", sizes=(2, 2))
    trend = es.anova(data, "y ~ C(dose) * site").trend(factor="dose")
    # As text, the levels sort as 10mg, 15mg, 20mg, 5mg.
    assert [row.weights for row in trend] == [[-1, 1, 3, -3], [-1, -1, 1, 1], [3, -3, 1, -1]]


@pytest.mark.parametrize("covariate", ["", " + I(x)"])
@pytest.mark.parametrize("seed", range(2))
def test_simple_effects_agree_with_nested_parametrization(seed, covariate):
    data = build_data(seed, (0, 1, 2), sites="pq")
    fit = es.anova(data, "y ~ C(dose) * site" + covariate)
    result = fit.simple_effects("site", pairs="lsd", contrast="`1` - `0`", trend=True)
    model = smf.ols("y ~ site / C(dose)" + covariate, data).fit()
    for effect in result:
        names = [f"site[{effect.level}]:C(dose)[T.{dose}]" for dose in (1, 2)]
        test = model.f_test(np.array([model.params.index == name for name in names], float))
        assert (float(effect.f), float(effect.p)) == pytest.approx((test.fvalue, test.pvalue))
        assert float(effect.pairs[1].p) == pytest.approx(model.pvalues[names[1]])
        assert float(effect.trend[0].p) == pytest.approx(model.pvalues[names[1]])
        assert float(effect.tests[0].estimate) == pytest.approx(model.params[names[0]])
        cells = model.get_prediction(
            pd.DataFrame({"dose": [0, 1, 2], "site": effect.level, "x": data.x.mean()})
        )
        assert [float(mean.lower) for mean in effect.means] == pytest.approx(cells.conf_int()[:, 0])
        assert [mean.n for mean in effect.means] == list(
            data[data.site == effect.level].groupby("dose").size()
        )
    assert check_document(result.steps()) > 30


def test_split_plot_comparisons_use_their_own_error_terms():
    data = build_data(0, (0, 1, 2), sites="pq", sizes=(4, 4))
    data["block"] = np.resize(list("abcd"), len(data))
    data["y"] += 20 * (data.dose * data.index.to_series().mod(4) % 3)
    table = anova_lm(smf.ols("y ~ C(dose) * (block + site)", data).fit())
    whole_plot, subplot = table.mean_sq["C(dose):block"], table.mean_sq["Residual"]
    fit = es.anova(data, "y ~ C(dose) * site + Error(block/C(dose))")

    linear = fit.trend(factor="dose")["Linear"]
    assert float(linear.ss / linear.f) == pytest.approx(whole_plot)
    pair = fit.pairs("dunnett", factor="dose", control=0)[0]
    assert (float(pair.std_error), pair.df) == (pytest.approx((whole_plot / 4) ** 0.5), 6)
    site_effect, dose_effects = (
        fit.simple_effects("dose")[0],
        fit.simple_effects("site", pairs="dunnett", control=0),
    )
    assert (float(site_effect.ms / site_effect.f), site_effect.error_df) == (pytest.approx(subplot), 9)
    assert float(dose_effects[0].ms / dose_effects[0].f) == pytest.approx((whole_plot + subplot) / 2)
    assert float(dose_effects[0].error_df) == pytest.approx(
        (whole_plot + subplot) ** 2 / (whole_plot**2 / 6 + subplot**2 / 9)
    )
    assert check_document(dose_effects.steps()) > 20


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ dose", {"pairs": "dunnett"}, "name it with --control"),
        ("y ~ dose", {"pairs": "dunnett", "control": 9}, "no level '9'"),
        ("y ~ dose", {"pairs": "tukey", "control": 0}, "not --pairs tukey"),
        ("y ~ dose", {"control": 0}, "without --pairs dunnett"),
        ("y ~ C(dose) + I(x)", {"pairs": "dunnett", "control": 0}, "correlated in a way"),
        ("y ~ C(dose) * site", {"pairs": "dunnett", "control": 0, "factor": "dose"}, "do not determine"),
        ("y ~ site", {"trend": True}, "distinct numbers"),
        ("y ~ C(dose) + site", {"by": "site"}, "crossed with site"),
        ("y ~ site / C(dose)", {"by": "site"}, "crossed with site"),
        ("y ~ C(dose) * site", {"by": "site", "factor": "site"}, "crossed with it: dose"),
        ("y ~ C(dose) * site", {"by": "site"}, "dose at site = q"),
    ],
)
def test_unsuitable_comparison_is_rejected(formula, options, message):
    data = build_data(0, range(5), sites="pq").query("dose > 0 or site == 'p'")
    with pytest.raises(es.InputError, match=message):
        es.anova(data, formula, **options)
