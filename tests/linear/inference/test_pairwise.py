import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests
from sympy import Rational

import exactstat as es
from exactstat.linear.inference.letter_display import assign_letters
from tests.linear import oracle

GROUPS = {"a": [3, 5, 4, 8], "b": [9, 14, 11, 20, 16], "c": [7, 6, 9], "d": [12, 13, 11, 12, 15, 9]}
PAIR_INDICES = tuple(zip(*combinations(range(4), 2), strict=True))
FIT = es.anova(GROUPS, wide=True)


def get_float_column(rows, name):
    return [float(getattr(row, name)) for row in rows]


def compute_pooled_differences():
    """Return the difference and the pooled standard error (14 df) of each pair."""
    mse = sum(np.var(group) * len(group) for group in GROUPS.values()) / 14
    pairs = combinations(GROUPS.values(), 2)
    return np.array([(np.mean(a) - np.mean(b), np.sqrt(mse * (1 / len(a) + 1 / len(b)))) for a, b in pairs]).T


@pytest.mark.parametrize(("method", "equal_var"), [("tukey", True), ("games-howell", False)])
def test_range_methods_match_scipy(method, equal_var):
    actual, reference = FIT.pairs(method), stats.tukey_hsd(*GROUPS.values(), equal_var=equal_var)
    assert np.allclose(get_float_column(actual, "p"), reference.pvalue[PAIR_INDICES], rtol=1e-7)
    assert np.allclose(
        get_float_column(actual, "lower"), reference.confidence_interval().low[PAIR_INDICES], rtol=1e-7
    )


def test_games_howell_multiplier_for_many_groups_matches_scipy():
    rng = np.random.default_rng(0)
    groups = {f"g{index}": rng.integers(100, size=6) for index in range(12)}
    for pair in list(es.anova(groups, wide=True).pairs("games-howell"))[::20]:
        q = float(pair.upper - pair.difference) / float(pair.std_error) * np.sqrt(2)
        assert stats.studentized_range.sf(q, 12, float(pair.df)) == pytest.approx(0.05, rel=1e-8)


def test_games_howell_rejects_too_many_groups():
    with pytest.raises(es.InputError, match="limit for --pairs games-howell is 100"):
        es.anova({"g": [*range(101)] * 2, "y": [*range(202)]}, "y ~ g", pairs="games-howell")


@pytest.mark.parametrize(
    ("method", "adjust", "multiplier"),
    [
        ("lsd", lambda p, t: p, stats.t.isf(0.025, 14)),
        ("bonferroni", lambda p, t: multipletests(p, method="bonferroni")[1], stats.t.isf(0.025 / 6, 14)),
        ("holm", lambda p, t: multipletests(p, method="holm")[1], None),
        ("scheffe", lambda p, t: stats.f.sf(t**2 / 3, 3, 14), np.sqrt(3 * stats.f.isf(0.05, 3, 14))),
    ],
)
def test_t_and_f_methods_match_their_definitions(method, adjust, multiplier):
    difference, std_error = compute_pooled_differences()
    t, actual = difference / std_error, FIT.pairs(method)
    expected = adjust(2 * stats.t.sf(abs(t), 14), t)
    assert np.allclose(get_float_column(actual, "p"), expected, rtol=1e-10, atol=0)
    assert [pair.significant for pair in actual] == list(expected <= 0.05)
    if multiplier is None:
        assert {pair.upper for pair in actual} == {None}
    else:
        assert np.allclose(get_float_column(actual, "upper"), difference + multiplier * std_error)


def test_lsd_requires_significant_omnibus_test():
    groups = {
        name: [shift, shift + 2, shift + 4] for name, shift in zip("abcde", (0, 2, 2, 2, 4), strict=True)
    }
    pairs = es.anova(groups, wide=True).pairs("lsd")
    assert min(get_float_column(pairs, "p")) < 0.05 < stats.f_oneway(*groups.values()).pvalue
    assert not any(pair.significant for pair in pairs)
    assert "does not reject" in str(pairs)


def test_adjusted_means_average_the_fitted_surface():
    data = oracle.generate_design(2)
    frame = oracle.to_float_frame(data)
    reference = smf.ols("y ~ a*b + c + x*b", frame).fit()
    grid = pd.MultiIndex.from_product(
        [sorted(set(data[name])) for name in "abc"], names=list("abc")
    ).to_frame(False)
    expected = reference.predict(grid.assign(x=frame.x.mean())).groupby(grid.b).mean()

    fit = es.anova(data, "y ~ a*b + c + I(x)*b")
    pairs = fit.pairs("tukey", factor="b")
    assert pairs.adjusted and "Adjusted mean" in str(pairs)
    assert np.allclose(get_float_column(pairs.means, "mean"), expected)
    with pytest.raises(es.InputError, match="--factor"):
        fit.pairs("tukey")


def test_balanced_blocks_use_residual_error_and_unadjusted_means():
    blocks = {"plot": list("pqrs"), "A": [4, 6, 5, 9], "B": [10, 12, 9, 13], "C": [7, 8, 8, 13]}
    pairs = es.anova(blocks, blocks=True).pairs("tukey")
    assert (pairs.adjusted, pairs[0].df, pairs[0].std_error) == (False, 6, Rational(2, 3))
    assert float(pairs.means[0].upper) == pytest.approx(6 + stats.t.isf(0.025, 6) * np.sqrt(8 / 9 / 4))


def test_means_average_nested_levels_within_each_parent():
    data = {"a": list("pppqqqqq"), "b": list("eefgghii"), "y": [1, 3, 6, 10, 12, 5, 1, 3]}
    assert [row.mean for row in es.anova(data, "y ~ a/b").pairs("tukey", factor="a").means] == [4, 6]
    assert [row.mean for row in es.anova(data, "y ~ a/b").pairs("tukey", factor="b").means] == [
        2,
        6,
        11,
        5,
        2,
    ]


@pytest.mark.parametrize("seed", range(30))
def test_groups_share_letter_exactly_when_not_significant(seed):
    rng = random.Random(seed)
    pairs = list(combinations(range(7), 2))
    significant_pairs = rng.sample(pairs, rng.randint(0, len(pairs)))
    letters = assign_letters(rng.sample(range(7), 7), significant_pairs)
    assert all(letters)
    assert {(i, j) for i, j in pairs if not set(letters[i]) & set(letters[j])} == set(significant_pairs)


def test_letters_start_from_the_largest_mean():
    assert assign_letters([2, 0, 1], [(1, 2)]) == ["ab", "b", "a"]


@pytest.mark.parametrize(("triple_count", "count"), [(4, 3**4), (60, None)])
def test_letters_fall_back_to_numbers_then_none(triple_count, count):
    # Groups differ only within their triple, so each choice of one group per triple is a maximal clique.
    significant_pairs = [
        pair for triple in range(triple_count) for pair in combinations(range(3 * triple, 3 * triple + 3), 2)
    ]
    letters = assign_letters(range(3 * triple_count), significant_pairs)
    assert (
        letters[0] and len({name for group_letters in letters for name in group_letters.split()})
    ) == count


def test_welch_and_levene_match_scipy():
    welch, levene = FIT.welch(), FIT.levene()
    assert np.allclose([float(welch.f), float(welch.p)], stats.f_oneway(*GROUPS.values(), equal_var=False))
    assert np.allclose([float(levene.f), float(levene.p)], stats.levene(*GROUPS.values(), center="median"))


def test_levene_compares_cells_of_factorial_design():
    data = oracle.generate_design(4)
    cells = [cell.y for _, cell in oracle.to_float_frame(data).groupby(["a", "b"])]
    assert float(es.anova(data, "y ~ a*b").levene().f) == pytest.approx(stats.levene(*cells).statistic)


def test_degenerate_groups_give_undefined_with_reason():
    fit = es.anova({"a": [1, 1, 1], "b": [2, 2], "c": [3, 5, 9]}, wide=True)
    assert "group a does not vary" in fit.welch().f.reason
    assert "neither" in fit.pairs("games-howell")[0].p.reason
    assert "groups of two" in es.anova({"a": [1, 2], "b": [2, 7]}, wide=True).levene().p.reason
    with pytest.raises(es.InputError, match="one factor"):
        es.anova(oracle.generate_design(0), "y ~ a + b", pairs="games-howell", factor="a")


def test_single_variance_test_matches_scipy():
    test = es.variance({"y": GROUPS["b"]}, "y ~ 1", null=5)
    assert (test.estimate, test.statistic) == (Rational(37, 2), Rational(74, 5))
    assert float(test.p) == pytest.approx(2 * stats.chi2.sf(14.8, 4))
    assert np.allclose([float(test.lower), float(test.upper)], 74 / stats.chi2.isf([0.025, 0.975], 4))
    assert "--null" in es.variance({"y": GROUPS["b"]}, "y ~ 1").p.reason


def test_variance_ratio_test_matches_scipy():
    test = es.variance({"y": GROUPS["a"] + GROUPS["b"], "g": list("aaaabbbbb")}, "y ~ g")
    ratio = Rational(14, 3) / Rational(37, 2)
    assert (test.statistic, test.df) == (ratio, [3, 4])
    assert float(test.p) == pytest.approx(2 * stats.f.cdf(float(ratio), 3, 4))
    assert float(test.lower) == pytest.approx(float(ratio) / stats.f.isf(0.025, 3, 4))


@pytest.mark.parametrize("options", [{"pairs": "tukey"}, {"contrast": "u - v"}])
def test_comparison_rejects_nested_levels_with_shared_labels(options):
    data = {"a": list("ppppqqqq"), "b": list("uuvvuuvv"), "y": [1, 2, 4, 3, 7, 9, 5, 8]}
    with pytest.raises(es.InputError, match=r"b is nested in a.*share only a label"):
        es.anova(data, "y ~ a/b", factor="b", **options)


def test_pairs_of_a_wide_model_match_statsmodels(deferred_inverse):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {name: rng.integers(count, size=90) for name, count in {"t": 5, "b": 12, "y": 99}.items()}
    )
    expected = smf.ols("y ~ C(t) + C(b)", frame).fit().t_test_pairwise("C(t)").result_frame
    pairs = es.anova(frame, "y ~ C(t) + C(b)").pairs("lsd", factor="t")
    rounded_errors = [float(pair["std_error"]["decimal"]) for pair in pairs.to_dict()["pairs"]]
    assert rounded_errors == pytest.approx(expected["std err"].tolist(), rel=1e-12)
    assert get_float_column(pairs, "std_error") == pytest.approx(rounded_errors, rel=1e-12)


@pytest.mark.parametrize(
    ("level_counts", "pairs", "message"),
    [((51, 50), None, "2,550 cells. The limit for --by is 2,500"), ((120, 3), "lsd", "21,420 pairs")],
)
def test_simple_effects_beyond_their_limit_are_refused(level_counts, pairs, message):
    a, b = np.indices(level_counts).reshape(2, -1)
    with pytest.raises(es.InputError, match=message):
        es.anova({"a": a, "b": b, "y": a * b}, "y ~ C(a) * C(b)", by="b", pairs=pairs)


def test_dunnett_with_too_many_group_sizes_is_refused():
    groups = np.repeat(np.arange(160), np.arange(1, 161))
    with pytest.raises(es.InputError, match="is limited to 1,500, and it is 2,017"):
        es.anova({"g": groups, "y": np.arange(len(groups)) % 7}, "y ~ C(g)", pairs="dunnett", control=0)
