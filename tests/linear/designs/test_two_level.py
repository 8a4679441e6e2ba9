"""Compare two-level designs with least squares on columns of signs, and with direct enumeration."""

import random
from itertools import combinations, product
from math import prod

import numpy as np
import pytest
import statsmodels.api as sm
import sympy
from scipy import stats

import exactstat as es
from tests.solutions.worked.calculator import check_document
from tests.solutions.worked.figures import render_figure


def build_design(seed, base_factors, generators=(), replicates=1, block_words=None):
    """Return columns of signs with a random response. `block_words` has a list of words per replicate."""
    rng, rows = random.Random(seed), []
    for replicate, signs in product(range(replicates), product((-1, 1), repeat=len(base_factors))):
        row = dict(zip(base_factors, signs, strict=True))
        for factor, sign, word in generators:
            row[factor] = sign * prod(row[letter] for letter in word)
        if block_words:
            block_signs = [prod(row[letter] for letter in word) for word in block_words[replicate]]
            row["block"] = f"{replicate}" + "".join("p" if sign > 0 else "m" for sign in block_signs)
        rows.append(row | {"y": rng.randint(0, 300) + 200 * row["A"]})
    rng.shuffle(rows)
    return {name: [row[name] for row in rows] for name in rows[0]}


def compute_column(data, word):
    signs = np.prod([data[letter] for letter in word.removeprefix("-").split(":")], axis=0)
    return -signs if word.startswith("-") else signs


def list_words(data):
    factors = sorted(name for name in data if name.isupper())
    return [":".join(word) for size in range(len(factors)) for word in combinations(factors, size + 1)]


DESIGNS = {
    "replicated": ("A*B*C", "ABC", [], 3, None),
    "projected": ("A*C + D", "ABCD", [], 1, None),
    "half fraction": ("A*B*C*D", "ABC", [("D", -1, "ABC")], 2, None),
    "quarter fraction": ("(A+B+C+D+E)^2", "ABC", [("D", 1, "AB"), ("E", -1, "AC")], 2, None),
    "complete blocks": ("A*B + block", "AB", [], 3, [[], [], []]),
    "confounded": ("block + A*B*C*D", "ABCD", [], 2, [["ABC", "BCD"]] * 2),
    "partially confounded": ("A*B*C + block", "ABC", [], 3, [["ABC"], ["AB"], ["AB"]]),
    "blocked fraction": ("block + (A+B+C+D)^2", "ABC", [("D", 1, "ABC")], 2, [["AB"]] * 2),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", DESIGNS)
def test_effects_agree_with_least_squares(name, seed):
    terms, *structure = DESIGNS[name]
    data = build_design(seed, *structure)
    fit = es.anova(data, f"y ~ {terms}", effects=True, block_factor="block" if "block" in data else None)
    effects = fit.effects(block_factor="block" if "block" in data else None)
    estimable = [effect for effect in effects if effect.n]
    blocks = data.get("block", [0] * len(data["y"]))
    indicators = [[block == level for block in blocks] for level in set(blocks)]
    columns = [compute_column(data, effect.term) / 2 for effect in estimable]
    expected = sm.OLS(data["y"], np.array([*columns, *indicators], float).T).fit()

    assert fit.table["Error"].df == expected.df_resid
    assert sum(row.ss for row in list(fit.table.values())[:-1]) == fit.table["Total"].ss
    for index, effect in enumerate(estimable):
        actual = [effect.estimate, effect.std_error, effect.p, effect.lower, fit.table[effect.term].f]
        assert list(map(float, actual)) == pytest.approx(
            [
                *(expected.params[index], expected.bse[index], expected.pvalues[index]),
                *(expected.conf_int()[index, 0], expected.tvalues[index] ** 2),
            ],
            abs=1e-9,
        )
    assert check_document(fit.steps()) > 10


@pytest.mark.parametrize("name", ["half fraction", "quarter fraction", "blocked fraction", "confounded"])
def test_aliases_and_confounding_agree_with_enumeration(name):
    terms, *structure = DESIGNS[name]
    data = build_design(0, *structure)
    block_factor = "block" if "block" in data else None
    fit = es.anova(data, f"y ~ {terms}", effects=True, block_factor=block_factor)
    result = fit.effects(block_factor=block_factor)

    def find_equal_words(column):
        signed_words = (sign + word for word in list_words(data) for sign in ("", "-"))
        return {word for word in signed_words if (compute_column(data, word) == column).all()}

    assert set(result.defining_relation) == find_equal_words(1)
    assert result.resolution == min((word.count(":") + 1 for word in find_equal_words(1)), default=None)
    for effect in result:
        assert {effect.term, *effect.aliases} == find_equal_words(compute_column(data, effect.term))
    blocks = data.get("block", [0] * len(data["y"]))
    assert set(result.confounded) == {
        word
        for word in list_words(data)
        if len(set(column := compute_column(data, word))) == 2
        and len(set(zip(blocks, column, strict=True))) == len(set(blocks))
    }
    assert all(
        isinstance(effect.estimate, es.Undefined) == (effect.term in result.confounded) for effect in result
    )


@pytest.mark.parametrize("seed", range(3))
def test_lenth_test_agrees_with_definition(seed):
    data = build_design(seed, "ABCD")
    result = es.anova(data, "y ~ A*B*C*D", effects=True).effects()
    sizes = {word: abs(compute_column(data, word) @ data["y"]) / 8 for word in list_words(data)}
    cutoff = 2.5 * 1.5 * np.median(list(sizes.values()))
    std_error = 1.5 * np.median([size for size in sizes.values() if size < cutoff])
    margin = stats.t(5).isf(0.025) * std_error
    assert (float(result.lenth.pseudo_std_error), float(result.lenth.margin)) == pytest.approx(
        (std_error, margin)
    )
    assert set(result.lenth.active) == {word for word, size in sizes.items() if size > margin}
    assert check_document(result.steps()) > 10


def test_half_normal_plot_labels_largest_effect():
    solution = es.anova(build_design(0, "ABC"), "y ~ A*B*C", effects=True).steps()
    assert ">A</text>" in render_figure(solution, "The half-normal plot")


@pytest.mark.parametrize(
    ("low", "high", "term"),
    [(0, 1, "A"), ("-", "+", "A"), ("Low", "High", "A"), ("no", "yes", "A"), ("b", "a", "C(A, ref='b')")],
)
def test_high_level_has_plus_sign(low, high, term):
    data = {"A": [high, low, high, low], "y": [7, 1, 9, 3]}
    assert es.anova(data, f"y ~ {term}", effects=True).effects()["A"].estimate == 6


def test_symbolic_and_logged_responses_have_effects():
    a = sympy.Symbol("a")
    data = {"A": [0, 1, 0, 1], "B": [0, 0, 1, 1], "y": [1, 2, 4, a]}
    symbolic = es.anova(data, "y ~ A*B", effects=True)
    assert symbolic.effects()["A"].estimate == a / 2 - sympy.Rational(3, 2) and symbolic.steps().blocks
    logged = es.anova(data | {"y": [1, 2, 4, 9]}, "log(y) ~ A*B", effects=True)
    assert (
        float(logged.effects()["A:B"].estimate) == pytest.approx(np.log(9 / 8) / 2) and logged.steps().blocks
    )


def test_plackett_burman_design_has_main_effects_but_no_correlated_interaction():
    first_row = [1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1]
    data = {name: [*np.roll(first_row, shift), -1] for shift, name in enumerate("ABCD")}
    data["y"] = [square**2 for square in range(12)]
    result = es.anova(data, "y ~ A + B + C + D", effects=True).effects()
    assert result["B"].estimate == sympy.Rational(int(np.dot(data["B"], data["y"])), 6)
    assert result.resolution is None and "not a regular fraction" in str(result)
    with pytest.raises(es.InputError, match="those of C and A:B are correlated"):
        es.anova(data, "y ~ A*B + C", effects=True)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ A*B + block", {}, "block has 4. If it labels blocks, add --block-factor block"),
        ("y ~ A + I(B)", {}, "has the covariate B"),
        ("y ~ A + A:B", {}, "every term that A:B contains"),
        ("y ~ A*B - 1", {}, "needs the intercept"),
        ("y ~ 1", {}, "has none"),
        ("y ~ A*block", {"block_factor": "block"}, "Remove A:block"),
        ("y ~ A + block", {"block_factor": "block"}, "Every effect .* is confounded"),
        ("y ~ A + B + block", {"block_factor": ["block", "B"]}, "needs block/B"),
        ("y ~ C(A)", {"block_factor": "A", "effects": False}, "no effect without --effects"),
    ],
)
def test_unsuitable_model_is_rejected(formula, options, message):
    data = build_design(0, "AB", replicates=2, block_words=[["A"]] * 2)
    with pytest.raises(es.InputError, match=message):
        es.anova(data, formula, **{"effects": True} | options)


def test_missing_observation_is_rejected():
    data = {name: column[1:] for name, column in build_design(0, "AB", replicates=2).items()}
    with pytest.raises(es.InputError, match=r"A has [34] at \+ and [34] at -"):
        es.anova(data, "y ~ A*B", effects=True)


def test_solve_recovers_effect_test_from_summaries():
    data = build_design(0, "A", replicates=6)
    expected = sm.OLS(data["y"], sm.add_constant(compute_column(data, "A") / 2)).fit()
    result = es.solve(
        "two-level", contrast=int(np.dot(data["A"], data["y"])), n=12, SSE=expected.ssr, df_error=10
    )
    assert [float(result[name]) for name in ("effect", "t", "p_value", "upper_effect")] == pytest.approx(
        [expected.params[1], expected.tvalues[1], expected.pvalues[1], expected.conf_int()[1, 1]]
    )
    assert check_document(result.steps()) > 8
