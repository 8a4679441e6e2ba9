"""Compare the multiple range tests and Bartlett's test with SciPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import exactstat as es
from tests.solutions.worked.calculator import check_document

GROUPS = {"A": [7, 7, 15, 11], "B": [12, 17, 12, 18], "C": [14, 18, 18, 19], "D": [19, 25, 22, 19, 23]}


@pytest.mark.parametrize("method", ["duncan", "newman-keuls"])
def test_range_p_values_match_scipy(method):
    samples = list(GROUPS.values())  # in increasing order of their means
    df = sum(len(sample) - 1 for sample in samples)
    ms_error = sum(np.var(sample) * len(sample) for sample in samples) / df
    p_values = {}
    for low, high in combinations(range(4), 2):
        scale = np.sqrt(ms_error / 2 * (1 / len(samples[low]) + 1 / len(samples[high])))
        q = (np.mean(samples[high]) - np.mean(samples[low])) / scale
        tail = stats.studentized_range.sf(q, high - low + 1, df)
        p_values[low, high] = 1 - (1 - tail) ** (1 / (high - low)) if method == "duncan" else tail
    expected = [max(p for (i, j), p in p_values.items() if i <= low and high <= j) for low, high in p_values]
    pairs = es.anova(GROUPS, wide=True).pairs(method)
    assert [float(pair.p) for pair in pairs] == pytest.approx(expected, rel=1e-5)
    assert check_document(pairs.steps())


def test_pair_inside_retained_range_is_not_declared_different():
    groups = {"A": [-1, 0, 1], "B": [1.1, 2.1, 3.1], "C": [1.2, 2.2, 3.2]}
    fit = es.anova(groups, wide=True)
    assert fit.contrast("A - B").p < 0.05
    assert not any(pair.significant for pair in fit.pairs("newman-keuls"))


def test_duncan_critical_values_match_printed_table():
    # Duncan's significant ranges at 5% on 20 degrees of freedom are 2.950, 3.097 and 3.190.
    groups = {name: [shift + value for value in range(6)] for shift, name in enumerate("ABCD")}
    text = str(es.anova(groups, wide=True).pairs("duncan").steps(digits=4))
    assert all(value in text for value in ("2.950", "3.097", "3.190"))


def test_range_test_refuses_perfect_fit():
    with pytest.raises(es.InputError, match="standard error above 0"):
        es.anova({"A": [1, 1], "B": [2, 2]}, wide=True).pairs("duncan")


def test_bartlett_matches_scipy():
    result = es.anova(GROUPS, wide=True).bartlett()
    expected = stats.bartlett(*(np.array(sample, float) for sample in GROUPS.values()))
    assert [float(result.statistic), float(result.p)] == pytest.approx(list(expected))
    assert check_document(result.steps())


def test_bartlett_is_zero_for_equal_variances():
    result = es.anova({"A": [1, 2, 4], "B": [5, 6, 8]}, wide=True).bartlett()
    assert (result.statistic, float(result.p)) == (0, 1)
    assert "B = 0" in str(result.steps())


@pytest.mark.parametrize("sample", [[3], [3, 3]])
def test_bartlett_refuses_group_without_variation(sample):
    with pytest.raises(es.InputError, match="no variation in B"):
        es.anova({"A": [1, 2, 4], "B": sample}, wide=True).bartlett()
