"""Compare incomplete blocks and Tukey's test for nonadditivity with statsmodels."""

import random
from itertools import combinations, product

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import exactstat as es
from tests.solutions.worked.calculator import check_document
from tests.solutions.worked.figures import render_figure

FANO_PLANE = [[(start + offset) % 7 for offset in (0, 1, 3)] for start in range(7)]
PLANS = {
    "Fano plane": FANO_PLANE,
    "pairs": list(combinations(range(4), 2)),
    "triples": list(combinations(range(5), 3)),
}


def build_data(seed, plan):
    rng = random.Random(seed)
    rows = [(f"t{t}", f"b{index}", rng.randint(10, 99)) for index, block in enumerate(plan) for t in block]
    rng.shuffle(rows)
    return pd.DataFrame(rows, columns=["t", "b", "y"])


@pytest.mark.parametrize(("formula", "ss"), [("y ~ t + b", 2), ("y ~ b + t", 1), ("y ~ t + b - 1", 3)])
@pytest.mark.parametrize("name", PLANS)
def test_intrablock_analysis_agrees_with_least_squares(name, formula, ss):
    data = build_data(ss, PLANS[name])
    fit = es.anova(data, formula, ss=ss)
    result, expected = fit.incomplete_blocks(), smf.ols("y ~ b + t", data).fit()
    assert result.concurrence == sum({0, 1} <= set(block) for block in PLANS[name])
    assert float(result.adjusted_ss) == pytest.approx(anova_lm(expected).sum_sq["t"])
    assert float(result.std_error) == pytest.approx(expected.bse["t[T.t1]"])
    within_blocks = (data.y - data.groupby("b").y.transform("mean")).groupby(data.t).sum()
    for row in result.treatments:
        assert float(row.adjusted_total) == pytest.approx(within_blocks[row.level])
        assert float(row.adjusted_mean) == pytest.approx(expected.predict(data.assign(t=row.level)).mean())
    assert check_document(fit.steps()) > 20


def test_compared_factor_is_treatment_in_symmetric_design():
    fit = es.anova(build_data(0, FANO_PLANE), "y ~ b + t", pairs="lsd", factor="t")
    assert fit.to_dict()["incomplete_blocks"]["treatment_factor"] == "t"


@pytest.mark.parametrize(
    "plan",
    [
        FANO_PLANE[1:],
        [[0, 1], [1, 2], [2, 3], [3, 0]],
        [[0, 1, 2]] * 3,
        [[0, 0], [1, 1], [2, 2]],
        [*PLANS["pairs"], [0]],
    ],
)
def test_other_block_design_has_no_intrablock_analysis(plan):
    fit = es.anova(build_data(0, plan), "y ~ t + b")
    assert "incomplete_blocks" not in fit.to_dict()
    with pytest.raises(es.InputError, match="not the ANOVA of a balanced incomplete block design"):
        fit.incomplete_blocks()


@pytest.mark.parametrize(("treatment_count", "block_count"), list(product((2, 4), (3, 5))))
def test_nonadditivity_agrees_with_regression_on_squared_fitted_values(treatment_count, block_count):
    data = build_data(block_count, [range(treatment_count)] * block_count)
    test = es.anova(data, "y ~ t + b").nonadditivity()
    data["half_square"] = smf.ols("y ~ t + b", data).fit().fittedvalues ** 2 / 2
    expected = smf.ols("y ~ t + b + half_square", data).fit()
    assert list(map(float, (test.coefficient, test.nonadditivity.p, test.remainder.ss))) == pytest.approx(
        [expected.params["half_square"], expected.pvalues["half_square"], expected.ssr]
    )
    assert check_document(test.steps()) > 8
    assert "Product of the two effects" in render_figure(test.steps(), "The residuals, with")


@pytest.mark.parametrize(
    ("plan", "formula", "message"),
    [
        ([range(3)] * 3, "y ~ t * b", "two factors without interaction"),
        (FANO_PLANE, "y ~ t + b", "only 21 of the 49 cells"),
        ([[0, 1, 2, 2]] * 3, "y ~ t + b", "there are 12 in 9 cells"),
        ([range(2)] * 2, "y ~ t + b", "2 by 2"),
        ([range(3)] * 3, "I(0 * y) ~ t + b", "those of t are all 0"),
    ],
)
def test_nonadditivity_rejects_unsuitable_design(plan, formula, message):
    with pytest.raises(es.InputError, match=message):
        es.anova(build_data(0, plan), formula, nonadditivity=True)


def test_solve_recovers_intrablock_table_from_summaries():
    data = build_data(0, PLANS["triples"])
    expected = anova_lm(model := smf.ols("y ~ b + t", data).fit())
    totals = (data.y - data.groupby("b").y.transform("mean")).groupby(data.t).sum()
    givens = {"sum_Q2": (totals**2).sum(), "SSBL": expected.sum_sq["b"], "SST": model.centered_tss}
    result = es.solve("incomplete-blocks", a=5, b=10, block_size=3, **givens)
    assert (result["concurrence"], result["df_error"]) == (3, int(model.df_resid))
    assert [float(result[name]) for name in ("F", "se_difference")] == pytest.approx(
        [expected.F["t"], model.bse["t[T.t1]"]]
    )
    assert check_document(result.steps()) > 10


def test_solve_rejects_ambiguous_k_and_fractional_concurrence():
    with pytest.raises(es.InputError, match="a or block_size"):
        es.solve("incomplete-blocks", a=4, k=3)
    assert es.solve("incomplete-blocks", a=6, b=6, block_size=3).status == 1
