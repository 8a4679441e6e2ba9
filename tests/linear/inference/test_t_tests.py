"""t tests against SciPy."""

import math
import random

import pytest
import sympy
from scipy import stats

import exactstat as es
from tests.solutions.worked.calculator import check_document

METHODS = ["one-sample", "paired", "pooled", "welch"]
LONG_DATA = {"y": [1, 2, 7, 4, 3, 2, 9], "g": list("xyyxyxx"), "id": list("aabbccd")}


def draw_problem(method, seed):
    """Return the arguments of `ttest`, the samples, and SciPy's result."""
    rng = random.Random(f"{method}{seed}")
    sizes = [rng.randint(2, 15), rng.randint(2, 15)]
    first, second = (
        [round(rng.gauss(20, sd), 1) for _ in range(size)]
        for size, sd in zip([sizes[0]] * 2 if method == "paired" else sizes, (2, 5), strict=True)
    )
    side, null = ("two-sided", "greater", "less")[seed % 3], rng.choice([0, 1.5, -2])
    keywords = {"alternative": side, "null": null, "alpha": 0.1}
    shifted = [value - null for value in first]
    if method == "one-sample":
        return ({"y": first}, "y ~ 1"), keywords, [first], stats.ttest_1samp(shifted, 0, alternative=side)
    expected = (
        stats.ttest_rel(shifted, second, alternative=side)
        if method == "paired"
        else stats.ttest_ind(shifted, second, equal_var=method == "pooled", alternative=side)
    )
    return ({"B": first, "A": second},), keywords | {"wide": True, method: True}, [first, second], expected


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", METHODS)
def test_result_matches_scipy_and_working_is_correct(method, seed):
    arguments, keywords, _, expected = draw_problem(method, seed)
    result = es.ttest(*arguments, **keywords)
    assert [*map(float, (result.t, result.df, result.p))] == pytest.approx(
        [expected.statistic, expected.df, expected.pvalue]
    )
    for limit, expected_limit in zip(
        (result.lower, result.upper), expected.confidence_interval(0.9), strict=True
    ):
        assert (
            limit is None
            if math.isinf(expected_limit)
            else float(limit) == pytest.approx(expected_limit + keywords["null"])
        )
    assert check_document(result.steps()) >= 10


@pytest.mark.parametrize("method", ["one-sample", "pooled", "welch"])
def test_summary_statistics_give_the_result_of_the_data(method):
    _, keywords, samples, expected = draw_problem(method, 0)
    summaries = [stats.describe(sample) for sample in samples]
    keywords.pop("wide", None)
    result = es.ttest(
        n=[row.nobs for row in summaries],
        mean=[row.mean for row in summaries],
        variance=[row.variance for row in summaries],
        **keywords,
    )
    assert [float(result.t), float(result.p)] == pytest.approx([expected.statistic, expected.pvalue])
    assert check_document(result.steps()) >= 5


def test_pairs_are_matched_by_subject_and_an_unpaired_row_is_reported():
    result = es.ttest(LONG_DATA, "y ~ g + id", paired=True)
    assert result.t == sympy.Rational(-5, 2) and "see row 7" in str(result)


def test_missing_cell_omits_its_whole_pair():
    result = es.ttest({"A": [1, None, 4, 2], "B": [2, 50, 7, 3]}, wide=True, paired=True)
    assert (result.n, result.estimate) == (3, sympy.Rational(-5, 3))


def test_reference_level_is_the_first_group():
    assert es.ttest(LONG_DATA, "y ~ C(g, ref='y')", null=1).groups[0].level == "y"


def test_pooled_test_allows_a_group_of_one():
    result = es.ttest({"A": [5], "B": [1, 2, 3]}, wide=True, pooled=True)
    assert result.t == 3 / sympy.sqrt(sympy.Rational(4, 3)) and check_document(result.steps()) >= 5


@pytest.mark.parametrize("method", ["paired", "pooled", "welch"])
def test_constant_data_have_no_test(method):
    result = es.ttest({"A": [1, 1], "B": [2, 2]}, wide=True, **{method: True})
    assert "do not vary" in result.p.reason and "There is no test" in str(result.steps())


@pytest.mark.parametrize(
    ("arguments", "keywords", "expected_message"),
    [
        ((LONG_DATA, "y ~ g"), {"paired": True}, "never assumes"),
        ((LONG_DATA, "y ~ id"), {}, "4 levels"),
        ((LONG_DATA, "y ~ g + id"), {}, "with --paired"),
        ((LONG_DATA, "y ~ 1"), {"pooled": True}, "there is one"),
        ((LONG_DATA, "y ~ g"), {"pooled": True, "welch": True}, "Choose one"),
        ((LONG_DATA, "y ~ g"), {"alternative": "up"}, "'greater'"),
        ((LONG_DATA | {"id": list("aabaccd")}, "y ~ g + id"), {"paired": True}, "id a has 2 observations"),
        ((LONG_DATA | {"id": list("abcdefg")}, "y ~ g + id"), {"paired": True}, "no pairs"),
        (({"A": [5], "B": [1, 2]},), {"wide": True}, "A has one observation"),
        ((LONG_DATA,), {}, "Give one of"),
        ((LONG_DATA, "y ~ 1"), {"n": 3}, "not both"),
        ((), {"n": "3,4", "mean": "1,2", "sd": "1,1", "rows": "1..1"}, "no data for --rows"),
        ((), {"n": 3, "mean": 1}, "--sd or --variance"),
        ((), {"n": "3,4", "mean": 1, "sd": 1}, "each need two"),
        ((), {"n": "3,3", "mean": "1,2", "sd": "1,1", "paired": True}, "of the differences"),
    ],
)
def test_invalid_problem_is_rejected(arguments, keywords, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.ttest(*arguments, **keywords)
