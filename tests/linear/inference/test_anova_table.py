import random
import re
from decimal import Decimal, localcontext
from itertools import product

import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from sympy import Rational

import exactstat as es
from tests.linear import oracle

MODELS = {
    "a + b + c": "a b c",
    "a*b": "a b a:b",
    "a*b*c": "a b c a:b a:c b:c a:b:c",
    "I(x)*a + b": "x a b x:a",
    "a + a:b + I(z)": "a z a:b",
}


def get_effect_ss_and_df(fit):
    return [(row.ss, row.df) for row in list(fit.table.values())[:-2]]


def build_columns(data, terms, encode_factor=oracle.encode_indicators):
    return [
        [1] * len(data["y"]),
        *(c for term in terms for c in oracle.build_term_columns(data, term, encode_factor)),
    ]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("right_side", MODELS)
def test_types_1_and_2_match_oracle(seed, right_side):
    data, terms = oracle.generate_design(seed, empty_cells=seed % 3), MODELS[right_side].split()

    def compute_adjusted_ss(others, term):
        return oracle.compute_extra_ss(build_columns(data, others), build_columns(data, [term]), data["y"])

    def select_type_2_terms(term):
        return [other for other in terms if not set(term.split(":")) <= set(other.split(":"))]

    assert get_effect_ss_and_df(es.anova(data, f"y ~ {right_side}", ss=1)) == [
        compute_adjusted_ss(terms[:i], t) for i, t in enumerate(terms)
    ]
    assert get_effect_ss_and_df(es.anova(data, f"y ~ {right_side}")) == [
        compute_adjusted_ss(select_type_2_terms(term), term) for term in terms
    ]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("right_side", list(MODELS)[:4])
def test_type_3_drops_each_sum_coded_term(seed, right_side):
    data, terms = oracle.generate_design(seed), MODELS[right_side].split()
    if seed == 5:
        data["x"] = [ord(level) for level in data["b"]]
    expected = [
        oracle.compute_extra_ss(
            build_columns(data, [other for other in terms if other != term], oracle.encode_sum_contrasts),
            oracle.build_term_columns(data, term, oracle.encode_sum_contrasts),
            data["y"],
        )
        for term in terms
    ]
    assert get_effect_ss_and_df(es.anova(data, f"y ~ {right_side}", ss="partial")) == expected


@pytest.mark.parametrize("ss", [1, 2, 3])
@pytest.mark.parametrize(
    "right_side", ["a b c", "a b c a:b a:c b:c a:b:c", "a c a:b", "a b a:b a:b:c", "a:b b:c", "b a:b b:c"]
)
def test_balanced_design_gives_sequential_sums_for_every_type(right_side, ss):
    rng, terms = random.Random(right_side), right_side.split()
    data = dict(zip("abc", map(list, zip(*2 * list(product("pq", "uvw", "st")), strict=True)), strict=True))
    data["y"] = [rng.randint(0, 99) for _ in data["a"]]
    expected = [
        oracle.compute_extra_ss(build_columns(data, terms[:i]), build_columns(data, [term]), data["y"])
        for i, term in enumerate(terms)
    ]
    actual = get_effect_ss_and_df(es.anova(data, "y ~ " + " + ".join(terms), ss=ss))
    # These two overlap in b, which is not a term, so their sums depend on the order.
    assert (actual == expected) == (ss == 1 or right_side != "a:b b:c")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ss", [2, 3])
def test_sums_are_invariant_to_coding_reference_and_row_order(seed, ss):
    data = oracle.generate_design(seed)
    expected = get_effect_ss_and_df(es.anova(data, "y ~ a*b + I(x)*b", ss=ss))

    order = random.Random(seed).sample(range(len(data["y"])), len(data["y"]))
    shuffled = {name: [column[row] for row in order] for name, column in data.items()}
    shuffled["a"] = [-ord(level) for level in shuffled["a"]]
    for formula in ("y ~ C(a)*C(b, ref='w') + I(x)*C(b, ref='w')", "y ~ 0 + C(a)*b + I(x)*b"):
        assert get_effect_ss_and_df(es.anova(shuffled, formula, ss=ss)) == expected


@pytest.mark.parametrize("right_side", ["C(a, Sum)*C(b, Sum)", "C(a, Sum)/C(b, Sum)"])
def test_type_3_matches_statsmodels(right_side):
    data = oracle.generate_design(7)
    reference = anova_lm(smf.ols(f"y ~ {right_side}", oracle.to_float_frame(data)).fit(), typ=3).iloc[1:-1]
    actual = list(es.anova(data, "y ~ " + right_side.replace(", Sum", ""), ss=3).table.values())[:-2]
    assert np.allclose([[float(row.ss), float(row.p)] for row in actual], reference[["sum_sq", "PR(>F)"]])


@pytest.mark.parametrize(
    ("empty_cells", "formula", "expected_message"),
    [(1, "y ~ a*b", "a = . and b = . is empty"), (0, "y ~ a + a:b:c", "lower-order terms")],
)
def test_type_3_rejects_empty_cells_and_missing_margins(empty_cells, formula, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.anova(oracle.generate_design(0, empty_cells=empty_cells), formula, ss=3)


def test_report_names_ss_type_only_for_unbalanced_design():
    balanced = {"a": list("ppppqqqq"), "b": list("uuvvuuvv"), "y": [1, 2, 4, 3, 7, 9, 5, 8]}
    assert "Type" not in str(es.anova(balanced, "y ~ a*b"))
    assert "Type II sums" in str(es.anova({k: v[1:] for k, v in balanced.items()}, "y ~ a*b"))


def test_latin_square_has_expected_sums():
    data = {"row": list("111222333"), "column": list("123123123"), "t": list("ABCBCACAB")}
    fit = es.anova(data | {"y": [1, 2, 6, 4, 8, 3, 10, 2, 9]}, "y ~ t + C(row) + C(column)", ss=3)
    assert get_effect_ss_and_df(fit) == [(54, 2), (24, 2), (6, 2)]
    assert fit.table["Error"].ss == 6


def test_nested_factor_accepts_distinct_labels_per_parent():
    data = {"a": list("ppppqqqq"), "b": list("11223344"), "y": [1, 3, 5, 7, 10, 12, 11, 15]}
    assert get_effect_ss_and_df(es.anova(data, "y ~ a/C(b)")) == [(128, 1), (20, 2)]


def test_effect_sizes_match_their_definitions():
    data = {"a": list("ppppqqqq"), "b": list("uuvvuuvv"), "y": [1, 3, 5, 7, 10, 12, 11, 15]}
    sizes = es.anova(data, "y ~ a*b").effect_sizes["b"]
    assert sizes.eta_squared == Rational(18, 162)
    assert sizes.partial_eta_squared == Rational(18, 18 + 14)
    assert sizes.omega_squared == (18 - Rational(7, 2)) / (162 + Rational(7, 2))


@pytest.mark.parametrize("right_side", ["a/b", "a/b/c", "(a/b)*c"])
def test_type_3_is_invariant_to_nested_factor_labels(right_side):
    data = oracle.generate_design(8)
    relabelled = data | {"b": [a + b for a, b in zip(data["a"], data["b"], strict=True)]}
    reference = smf.ols(
        "y ~ " + re.sub("[abc]", r"C(\g<0>, Sum)", right_side), oracle.to_float_frame(data)
    ).fit()
    actual = get_effect_ss_and_df(es.anova(relabelled, f"y ~ {right_side}", ss=3))
    assert actual == get_effect_ss_and_df(es.anova(data, f"y ~ {right_side}", ss=3))
    assert np.allclose(
        sorted(float(ss) for ss, _ in actual), sorted(anova_lm(reference, typ=3).sum_sq.iloc[1:-1])
    )


@pytest.mark.parametrize(("formula", "constant"), [("y ~ .", [[1] * 24]), ("y ~ . - 1", [])])
def test_deferred_sequential_sums_match_oracle(formula, constant, monkeypatch):
    monkeypatch.setattr("exactstat.linear.inference.term_tests.MAX_EAGER_TERM_COUNT", 10)
    rng = random.Random(5)
    data = {f"x{i}": [10**12 + rng.randrange(10**9) for _ in range(24)] for i in range(13)}
    columns, y = list(data.values()), [rng.randrange(10**9) for _ in range(24)]
    expected = [oracle.compute_extra_ss(constant + columns[:i], [x], y)[0] for i, x in enumerate(columns)]

    fit = es.regress(data | {"y": y}, formula, ss=1)
    for digits in (15, 80):
        sums = [row["ss"] for row in fit.to_dict(digits)["table"][:-2]]
        with localcontext(prec=digits):
            assert [Decimal(ss["decimal"]) for ss in sums] == [
                Decimal(ss.numerator) / ss.denominator for ss in expected
            ]
    assert sums[0]["exact"] and not sums[-1]["exact"]
    assert get_effect_ss_and_df(fit) == [(ss, 1) for ss in expected]
