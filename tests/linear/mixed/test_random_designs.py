"""Compare seeded designs with the matrix oracle, and re-evaluate their worked solutions."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import exactstat as es
from tests.linear.mixed.designs import TEMPLATES, Oracle, build_indicators, fit_template, generate_data
from tests.solutions.worked.calculator import check_document

CROSSED_KINDS = ("crossed", "mixed", "three_way")

# The design, whether it is balanced, the type of sums of squares, and whether the model is restricted.
CASES = [
    *product(TEMPLATES, (True, False), [2], [False]),
    *product(CROSSED_KINDS, [True], [2], [True]),
    *product(CROSSED_KINDS, [False], (1, 3), [False]),
    ("split_plot", False, 3, False),
]


def get_term_name(template, source):
    """Return the oracle's name for `source`, in which a nested factor is written with its parent."""
    if source == "Error":
        return source
    nested_names = {nest[-1]: nest for nest in template.nests}
    return nested_names.get(source, "".join(sorted(source.split(":"))))


def match_approximately(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "is_balanced", "ss_type", "is_restricted"), CASES)
def test_table_and_components_match_oracle(kind, is_balanced, ss_type, is_restricted, seed):
    template = TEMPLATES[kind]
    data = generate_data(template, seed, is_balanced)
    fit = fit_template(template, data, ss=ss_type, restricted=is_restricted)
    oracle = Oracle(template, data, ss_type, is_restricted)

    assert len(fit.table) == len(oracle.forms) + 1
    for source, row in list(fit.table.items())[:-2]:
        term = get_term_name(template, source)
        assert (row.df, float(row.ms)) == match_approximately((oracle.dfs[term], oracle.mean_squares[term]))
        coefficients = {
            get_term_name(template, name): float(value)
            for name, value in fit.expected_mean_squares[source].items()
        }
        expectation = oracle.compute_expectation(oracle.forms[term])
        assert dict.fromkeys(expectation, 0) | coefficients == match_approximately(expectation)

        denominator, df = oracle.estimate_denominator(term)
        if denominator < 0:
            assert isinstance(row.f, es.Undefined)
        else:
            f = oracle.mean_squares[term] / denominator
            assert list(map(float, (row.f, row.error_df, row.p))) == match_approximately(
                [f, df, stats.f(row.df, df).sf(f)]
            )

    for source, row in fit.variance_intervals.items():
        estimate, df = oracle.estimate_variance({get_term_name(template, source): 1})
        assert float(fit.variance_components[source]) == match_approximately(estimate)
        if estimate > 0 and df >= 1:
            limits = df * estimate / stats.chi2(df).ppf([0.975, 0.025])
            assert [float(row.lower), float(row.upper)] == match_approximately(limits)
        else:
            assert isinstance(row.lower, es.Undefined)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_balanced", [True, False])
@pytest.mark.parametrize(
    ("kind", "factor"),
    [("mixed", "a"), ("nested", "a"), ("split_plot", "b"), ("split_plot", "c"), ("repeated", "a")],
)
def test_pairs_and_means_have_oracle_variance(kind, factor, is_balanced, seed):
    template = TEMPLATES[kind]
    data = generate_data(template, seed, is_balanced)
    oracle, pairs = Oracle(template, data), fit_template(template, data).pairs("lsd", factor=factor)

    # The weights on y of each marginal mean: the equal-weight average of the fitted cell means.
    terms = ["", *template.fixed_terms.split(), *oracle.random_terms]
    design = np.hstack([build_indicators(data, term) for term in terms])
    cells = build_indicators(data, [name for name in data if name != "y"])
    cell_weights = build_indicators(data, factor).T * (cells @ (1 / cells.sum(axis=0)))
    weights = (
        cell_weights / cell_weights.sum(axis=1, keepdims=True) @ design @ np.linalg.pinv(design, rcond=1e-9)
    )

    for vector, row, estimate in (
        (weights[0] - weights[1], pairs[0], pairs[0].difference),
        (weights[1], pairs.means[1], pairs.means[1].mean),
    ):
        variance, df = oracle.estimate_variance(oracle.compute_expectation(np.outer(vector, vector)))
        assert float(estimate) == match_approximately(vector @ oracle.y)
        if variance < 0:
            assert isinstance(row.upper, es.Undefined)
        else:
            assert float(row.upper) == match_approximately(
                vector @ oracle.y + stats.t(df).isf(0.025) * variance**0.5
            )


@pytest.mark.parametrize("is_balanced", [True, False])
@pytest.mark.parametrize("kind", TEMPLATES)
def test_worked_lines_evaluate_to_displayed_results(kind, is_balanced):
    template = TEMPLATES[kind]
    options = {}
    if factor := template.fixed_terms[:1]:
        options = {
            "pairs": "lsd" if is_balanced else "scheffe",
            "contrast": f"{factor}0 - {factor}1",
            "factor": factor,
        }
    fit = fit_template(template, generate_data(template, 1, is_balanced), **options)
    assert check_document(fit.steps(), 6) >= 15


@pytest.mark.parametrize("kind", ["mixed", "three_way", "split_plot"])
def test_deferred_coefficients_match_oracle(deferred_inverse, kind):
    template = TEMPLATES[kind]
    data = generate_data(template, 0, is_balanced=False)
    fit, oracle = fit_template(template, data), Oracle(template, data, 2, False)
    for source, row in fit.to_dict()["expected_mean_squares"].items():
        if source != "Error":
            expectation = oracle.compute_expectation(oracle.forms[get_term_name(template, source)])
            coefficients = {get_term_name(template, name): float(row[name]["decimal"]) for name in row}
            assert dict.fromkeys(expectation, 0) | coefficients == match_approximately(expectation)
    for source, estimate in fit.variance_components.items():
        expected, _ = oracle.estimate_variance({get_term_name(template, source): 1})
        assert estimate.is_Rational and float(estimate) == match_approximately(expected)


def test_balanced_design_has_no_column_limit():
    y = np.random.default_rng(0).integers(99, size=(600, 3, 4))
    data = dict(zip("sab", np.indices(y.shape).reshape(3, -1), strict=True)) | {"y": y.ravel()}
    fit = es.anova(data, "y ~ C(a) * C(b) + Error(s/(a*b))")
    means = y.mean(axis=2)
    effects = means.mean(axis=0) - means.mean()
    interactions = means - means.mean(axis=1, keepdims=True) - effects
    assert float(fit.table["a"].f) == match_approximately(
        600 * 599 * sum(effects**2) / np.sum(interactions**2)
    )


def test_design_matrix_follows_the_formula():
    template = TEMPLATES["crossed"]
    data = generate_data(template, 0, is_balanced=False)
    assert fit_template(template, data).X == es.anova(data, template.formula).X
