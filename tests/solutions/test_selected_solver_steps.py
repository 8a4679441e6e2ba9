"""`solve --only`, and the advice on what is still open."""

import re
from collections import Counter
from itertools import combinations

import pytest
from scipy import stats
from sympy import Rational

import exactstat as es
from exactstat.render.document import Table


def test_only_works_the_named_quantity_and_its_inputs():
    text = str(es.solve("one-way", SSTR=300, SST=460, k=5, n=35).steps(only="MSE"))
    assert "460 − 300 = 160" in text and "16/3" in text
    assert "MSTR" not in text and "Still open" not in text


def test_only_refuses_undetermined_quantity():
    with pytest.raises(es.InputError, match="do not determine F"):
        es.solve("one-way", SSTR=300, k=5).steps(only="F")


def test_bonferroni_interval_matches_scipy():
    result = es.solve("regression", n=20, predictors=2, fit=30, se_fit=2, intervals=4, alpha="0.1")
    assert result["confidence_each"] == Rational(39, 40)
    limits = [float(result[name]) for name in ("bonferroni_lower", "bonferroni_upper")]
    assert limits == pytest.approx(stats.t.interval(0.975, 17, 30, 2))


@pytest.mark.parametrize(
    ("a", "b", "size", "concurrence"), [(4, 6, 2, 1), (3, 6, 2, 2), (7, 7, 4, 2), (13, 13, 4, 1)]
)
def test_constructed_design_is_balanced(a, b, size, concurrence):
    result = es.solve("incomplete-blocks", a=a, b=b, block_size=size)
    *_, table = (block for block in result.steps(only="design").blocks if isinstance(block, Table))
    pair_counts = Counter(pair for _, cell in table.rows for pair in combinations(cell.split(", "), 2))
    assert len(table.rows) == b
    assert list(pair_counts.values()) == [concurrence] * (a * (a - 1) // 2)
    assert result["efficiency_blocks"] == Rational(2, b) / Rational(2 * size, concurrence * a)


def test_design_of_another_kind_is_refused():
    with pytest.raises(es.InputError, match="another kind may exist"):
        es.solve("incomplete-blocks", a=9, b=12, block_size=3).steps(only="design")


def test_advice_does_not_promise_a_quantity_whose_sign_stays_open():
    givens = {"SS_effect": 100, "n": 16, "df_error": 8}
    text = " ".join(str(es.solve("two-level", **givens)).split())
    name, promised = re.search(r"ive (\w+)(?: \(.*?\))? to settle (.*?)\.", text).groups()
    assert set(re.split(", | and ", promised)) <= es.solve("two-level", **givens, **{name: 2}).keys()
