from fractions import Fraction

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from tests.exercises.templates.builders import (
    EXAMPLES,
    LINE_HEADER,
    MULTIPLE_HEADER,
    ONE_WAY_HEADER,
    instantiate_parts,
)


def compute_answers(directory, header, attributes):
    (part,) = instantiate_parts(directory, header, attributes)
    return [item.value if isinstance(item.value, str) else float(item.value) for item in part.quantities]


def fit_oracle(name, formula, **keywords):
    return smf.ols(formula, pd.read_csv(EXAMPLES / name)).fit(**keywords)


def test_line_quantities_match_statsmodels(tmp_path):
    data, fit = pd.read_csv(EXAMPLES / "sales.csv"), fit_oracle("sales.csv", "sales ~ population")
    interval = fit.get_prediction(pd.DataFrame({"population": [10]})).summary_frame(alpha=0.1).iloc[0]
    expected = {
        "slope": fit.params.iloc[1],
        "se_b0": fit.bse.iloc[0],
        "coefficients[population].lower": fit.conf_int(0.1).iloc[1, 0],
        "mean_upper": interval["mean_ci_upper"],
        "predictions.lower": interval["obs_ci_lower"],
        "margin": interval["obs_ci_upper"] - interval["mean"],
        "sum_xy": (data.sales * data.population).sum(),
        "sum_yy": (data.sales**2).sum(),
        "sd_x": data.population.std(),
        "F_critical": stats.f.isf(0.1, 1, 8),
        "XtX_inverse[2][2]": fit.normalized_cov_params.iloc[1, 1],
        "criteria.aic": fit.aic + 2,
    }
    attributes = f'ask="{",".join(expected)}" predict="population=10" alpha=0.1'
    assert compute_answers(tmp_path, LINE_HEADER, attributes) == pytest.approx(list(expected.values()))


def test_robust_option_reaches_every_coefficient_quantity(tmp_path):
    fit = fit_oracle("sales.csv", "sales ~ population", cov_type="HC3", use_t=True)
    lower, upper = fit.conf_int().iloc[1]
    answers = compute_answers(tmp_path, LINE_HEADER, 'ask="se_b1,margin_b1" robust=hc3')
    assert answers == pytest.approx([fit.bse.iloc[1], (upper - lower) / 2])


def test_compare_option_makes_f_the_partial_test(tmp_path):
    reduced = fit_oracle("butler.csv", "hours ~ miles")
    f, p, _ = fit_oracle("butler.csv", "hours ~ miles + deliveries").compare_f_test(reduced)
    answers = compute_answers(
        tmp_path, MULTIPLE_HEADER, 'ask="F,p_value,SSE_reduced" compare="hours ~ miles"'
    )
    assert answers == pytest.approx([f, p, reduced.ssr])


def test_pair_and_contrast_match_scipy(tmp_path):
    groups = [group.units for _, group in pd.read_csv(EXAMPLES / "chemtech.csv").groupby("method")]
    attributes = 'ask="pairs[A, C].p,pairs[A,B].significant,tests.estimate,LSD" pairs=tukey contrast="A - C"'
    lsd = stats.t.isf(0.025, 12) * (85 / 3 * 2 / 5) ** 0.5
    expected = [stats.tukey_hsd(*groups).pvalue[0, 2], "no", 10, lsd]
    assert compute_answers(tmp_path, ONE_WAY_HEADER, attributes) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('ask="F,decision"', "reject"),
        ('ask="decision" alpha=0.001', "do not reject"),
        ('ask="t_1_2,decision"', "do not reject"),
        ('ask="F,t_1_2.decision"', "do not reject"),
        ('ask="tests.t,decision" contrast="A - B"', "do not reject"),
        ('ask="levene.f,decision" levene', "do not reject"),
        ('ask="F,decision" levene', "reject"),
    ],
)
def test_decision_belongs_to_the_asked_statistic(tmp_path, attributes, expected):
    assert compute_answers(tmp_path, ONE_WAY_HEADER, attributes)[-1] == expected


@pytest.mark.parametrize(
    ("header", "name", "expected"),
    [
        ("command: solve\nmodel: one-way\ngivens: SSTR=300 SST=460 k=5 n=35", "F", 225 / 16),
        ("command: critical\ndistribution: t(12)\nalpha: 0.025", "critical", stats.t.isf(0.025, 12)),
        ("command: ttest\nn: 25\nmean: 12\nsd: 5\nnull: 10", "p", 2 * stats.t.sf(2, 24)),
        (
            "command: power\nmodel: one-way\ngivens: means=1,2,3 sd=2 n_per_group=6",
            "power",
            stats.ncf.sf(stats.f.isf(0.05, 2, 15), 2, 15, 3),
        ),
        ("command: tail\ndistribution: F(4,30)\nx: 2", "upper", stats.f.sf(2, 4, 30)),
        ("data: chemtech.csv\ncommand: variance\nformula: units ~ 1\nnull: 43", "statistic", 860 / 43),
        (f"{ONE_WAY_HEADER}\nrandom: method", "variance_components[method]", (260 - 85 / 3) / 5),
    ],
)
def test_other_commands_supply_quantities(tmp_path, header, name, expected):
    assert compute_answers(tmp_path, header, f'ask="{name}"') == pytest.approx([expected])


def test_marks_are_shared_and_repeated_names_are_qualified(tmp_path):
    first, second, third = instantiate_parts(
        tmp_path,
        ONE_WAY_HEADER,
        'ask="means,F" marks="1,2"',
        'ask="F,SSE" marks=1',
        'ask="conditions" marks=4',
    )
    assert [(item.column, item.marks) for item in (*first.quantities, *second.quantities)] == [
        *((f"mean{number}", Fraction(1, 3)) for number in (1, 2, 3)),
        ("a:F", 2),
        ("b:F", Fraction(1, 2)),
        ("SSE", Fraction(1, 2)),
    ]
    assert (third.section_names, third.manual_marks) == (["conditions"], 4)
