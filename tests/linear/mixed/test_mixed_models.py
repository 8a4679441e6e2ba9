"""Small designs whose results are worked by hand, and the designs that are refused."""

import pickle
from itertools import product

import pytest
from scipy import stats
from sympy import Rational, Symbol

import exactstat as es
from tests.linear.mixed.designs import TEMPLATES, generate_data

# The means are 2, 6 and 10, so MSTR = 32, and each group has variance 2.
GROUPS = {"A": [1, 3], "B": [5, 7], "C": [9, 11]}
SPLIT_PLOT = generate_data(TEMPLATES["split_plot"], 0, is_balanced=True)
UNBALANCED = generate_data(TEMPLATES["split_plot"], 0, is_balanced=False)
REPEATED = {
    "subject": [1, 1, 2, 2, 3, 3, 4, 4, 5, 5],
    "time": [1, 2] * 5,
    "age": [20, 20, 30, 30, 25, 25, 41, 41, 33, 33],
    "y": [3, 5, 8, 11, 4, 4, 9, 14, 7, 8],
}


def test_one_way_components_correlation_and_mean():
    fit = es.anova(GROUPS, wide=True, random="group")
    assert dict(fit.variance_components) == {"group": 15, "Error": 2}
    correlation, ratios = fit.intraclass_correlation, (16 / stats.f(2, 3).ppf([0.975, 0.025]) - 1) / 2
    assert correlation.estimate == fit.variance_intervals["group"].proportion == Rational(15, 17)
    assert [float(correlation.lower), float(correlation.upper)] == pytest.approx(ratios / (1 + ratios))
    assert float(fit.overall_mean.upper) == pytest.approx(6 + stats.t(2).isf(0.025) * (32 / 6) ** 0.5)


def test_summaries_give_the_components_of_their_observations():
    summaries = {"n": [2, 2, 2], "mean": [2, 6, 10], "variance": [2, 2, 2]}
    assert es.anova(summaries, summary=True, random="group").variance_components["group"] == 15


def test_negative_component_is_shown_and_explained():
    fit = es.anova({"A": [1, 5], "B": [2, 6]}, wide=True, random="group")
    row = fit.variance_intervals["group"]
    assert (row.estimate, row.sd, row.proportion) == (Rational(-7, 2), 0, 0)
    assert all(
        "group is negative" in " ".join(str(text).split())
        for text in (fit, fit.steps(), fit.to_dict()["notes"])
    )


def test_two_repeated_measures_give_the_paired_t_test():
    fit = es.anova(REPEATED, "y ~ time + Error(subject/time)")
    assert float(fit.table["time"].p) == pytest.approx(
        stats.ttest_rel(REPEATED["y"][::2], REPEATED["y"][1::2]).pvalue
    )
    assert list(fit.table) == ["subject", "time", "Error", "Total"]


def test_covariate_of_subjects_is_tested_between_subjects():
    fit = es.anova(REPEATED, "y ~ I(age) + time + Error(subject/time)")
    totals = [first + second for first, second in zip(REPEATED["y"][::2], REPEATED["y"][1::2], strict=True)]
    assert float(fit.table["age"].p) == pytest.approx(stats.linregress(REPEATED["age"][::2], totals).pvalue)
    assert fit.table["age"].error_term == "subject" and "aliased" not in str(fit)


def test_interaction_confounded_with_blocks_is_tested_between_blocks():
    rows = [(f"{replicate}{a == b}", a, b) for replicate, a, b in product(range(3), "lh", "lh")]
    y = [3, 8, 5, 13, 7, 6, 9, 10, 2, 12, 11, 6]
    fit = es.anova(
        dict(zip(("block", "a", "b"), zip(*rows, strict=True), strict=True)) | {"y": y},
        "y ~ a*b + Error(block)",
    )
    # The totals of the blocks in which a equals b, and of the others.
    expected = stats.f_oneway([16, 17, 8], [13, 15, 23])
    row = fit.table["a:b"]
    assert (float(row.f), row.error_term, row.error_df) == (pytest.approx(expected.statistic), "block", 4)


def test_fixed_nested_table_names_its_denominators():
    assert "Denominator" in str(es.anova(SPLIT_PLOT, "y ~ a/b"))
    assert "Denominator" not in str(es.anova(SPLIT_PLOT, "y ~ a*b"))


def test_replicated_labels_with_units_are_a_factor_only_in_anova():
    data = {"dose": ["5 mg", "5 mg", "10 mg", "10 mg"], "g": list("abab"), "y": [1, 2, 4, 8]}
    assert es.anova(data, "y ~ dose + g").table["dose"].ss == Rational(81, 4)
    with pytest.raises(es.InputError, match="not a plain number"):
        es.regress(data, "y ~ dose")


def test_result_survives_pickling():
    fit = es.anova(UNBALANCED, "y ~ b*c + Error(a/b)", pairs="lsd", factor="b")
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


@pytest.mark.parametrize(
    ("data", "formula", "options", "message"),
    [
        (SPLIT_PLOT, "y ~ b + Error(b)", {}, "also a fixed term"),
        (SPLIT_PLOT, "y ~ b + a:b + Error(a)", {}, "fixed term b:a contains it"),
        (SPLIT_PLOT, "y ~ b*Error(a)", {}, "takes one Error"),
        (SPLIT_PLOT, "y ~ b - Error(a)", {}, "takes one Error"),
        (SPLIT_PLOT, "y ~ b + Error(a) + Error(c)", {}, "takes one Error"),
        (SPLIT_PLOT, "y ~ b + Error(1)", {}, "names of factors"),
        (SPLIT_PLOT, "y ~ 0 + b + Error(a)", {}, "needs its intercept"),
        (SPLIT_PLOT, "y ~ a*b", {"random": "d"}, "no factor 'd'"),
        (SPLIT_PLOT, "y ~ a*b", {"restricted": True}, "without --random"),
        (SPLIT_PLOT, "y ~ a*b", {"random": "a", "pairs": "lsd", "factor": "a"}, "a is random"),
        (SPLIT_PLOT, "y ~ a*b", {"random": "a", "compare": "y ~ a"}, "--compare assumes"),
        (SPLIT_PLOT, "y ~ a*b", {"random": "a", "test": "b[b1] = 0"}, "--test assumes"),
        (SPLIT_PLOT | {"d": SPLIT_PLOT["a"]}, "y ~ d + Error(a)", {}, "stratum a has no degrees"),
        (SPLIT_PLOT | {"d": SPLIT_PLOT["a"]}, "y ~ a + d", {"random": "a,d"}, "the same groups"),
        (UNBALANCED, "y ~ a*b", {"random": "a", "restricted": True}, "needs a balanced design"),
        (UNBALANCED, "y ~ b*c + Error(a/b)", {"ss": 1}, "includes the fixed effects of b"),
        (REPEATED, "y ~ C(time)*subject", {"random": "subject", "restricted": True}, "must separate"),
        (REPEATED, "y ~ I(time)*subject", {"random": "subject"}, "random slopes"),
        (REPEATED, "y ~ log(age) + Error(subject)", {}, "exact covariates"),
        (REPEATED, "y ~ Error(subject:time)", {}, "has one observation"),
        ({"g": list("aabb"), "y": [1, 2, 3, Symbol("x")]}, "y ~ g", {"random": "g"}, "holds symbols"),
    ],
)
def test_unsuitable_design_is_refused(data, formula, options, message):
    with pytest.raises(es.InputError, match=message):
        es.anova(data, formula, **options)


def test_regress_refuses_strata():
    with pytest.raises(es.InputError, match="only the formula of anova"):
        es.regress(SPLIT_PLOT, "y ~ b + Error(a)")


@pytest.mark.parametrize("attribute", ["coefficients", "effect_sizes"])
def test_fixed_effect_attribute_is_refused(attribute):
    with pytest.raises(es.InputError, match="random"):
        getattr(es.anova(SPLIT_PLOT, "y ~ b + Error(a)"), attribute)


def test_whole_plot_difference_at_one_subplot_level_combines_both_errors():
    fit = es.anova(SPLIT_PLOT, "y ~ b*c + Error(a/b)", by="c", factor="b", pairs="lsd")
    whole_plot, subplot = fit.table["a:b"], fit.table["Error"]
    level_count = len(set(SPLIT_PLOT["c"]))
    parts = whole_plot.ms, (level_count - 1) * subplot.ms
    pair = fit.to_dict()["simple_effects"][0]["pairs"][0]
    assert Rational(pair["df"]["exact"]) == sum(parts) ** 2 / (
        parts[0] ** 2 / whole_plot.df + parts[1] ** 2 / subplot.df
    )
    assert float(pair["std_error"]["decimal"]) ** 2 == pytest.approx(
        float(2 * sum(parts) / SPLIT_PLOT["b"].count("b0"))
    )
