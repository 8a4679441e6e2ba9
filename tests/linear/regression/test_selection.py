"""Selection, against a floating-point search that refits every model."""

from itertools import combinations, groupby, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import exactstat as es
from tests.linear.regression.designs import assert_close, generate_frame

TERMS = ["a", "b", "c", "g", "a:g", "b:c"]
FORMULA = "y ~ " + " + ".join(TERMS)


class Oracle:
    def __init__(self, frame):
        subsets = (
            frozenset(subset) for size in range(len(TERMS) + 1) for subset in combinations(TERMS, size)
        )
        self.fits = {
            subset: smf.ols(" + ".join(["y ~ 1", *sorted(subset)]), frame).fit()
            for subset in subsets
            if all(set(term.split(":")) <= subset for term in subset)
        }

    def compute_score(self, subset, criterion):
        fit, full = self.fits[subset], self.fits[frozenset(TERMS)]
        if criterion == "press":
            return fit.get_influence().ess_press
        cp = fit.ssr / full.mse_resid - fit.nobs + 2 * len(fit.params)
        return {"aic": fit.aic, "bic": fit.bic, "cp": cp, "adjusted-r2": -fit.rsquared_adj}[criterion]

    def list_neighbours(self, subset, size_change):
        return [
            other
            for other in self.fits
            if len(other ^ subset) == 1 and len(other) - len(subset) == size_change
        ]

    def compute_p(self, first, second):
        reduced, full = sorted([first, second], key=len)
        return self.fits[full].compare_f_test(self.fits[reduced])[1]

    def search_path(self, method, criterion):
        path = [frozenset(TERMS if method == "backward" else [])]
        while True:
            current = path[-1]
            larger = self.list_neighbours(current, 1) if method != "backward" else []
            smaller = self.list_neighbours(current, -1) if method != "forward" else []
            if criterion == "f":
                p_values = {other: self.compute_p(current, other) for other in larger + smaller}
                drops = sorted((other for other in smaller if p_values[other] > 0.3), key=p_values.get)
                additions = sorted((other for other in larger if p_values[other] <= 0.3), key=p_values.get)
                best = [*drops[::-1], *additions, current][0]
            else:
                best = min(
                    [current, *larger, *smaller], key=lambda other: self.compute_score(other, criterion)
                )
            if best == current:
                return path
            path.append(best)


@pytest.fixture(scope="module", params=range(3))
def problem(request):
    frame = generate_frame(request.param, 20)
    return es.regress(frame, FORMULA, alpha="0.3"), Oracle(frame)


@pytest.mark.parametrize("criterion", ["aic", "bic", "cp", "adjusted-r2", "press"])
def test_all_subsets_match_oracle(problem, criterion):
    fit, oracle = problem
    selection = fit.select("all", criterion)
    assert set(selection.terms) == min(
        oracle.fits, key=lambda subset: oracle.compute_score(subset, criterion)
    )
    subsets = [frozenset(candidate.terms) for candidate in selection.candidates]
    assert set(subsets) == set(oracle.fits)
    assert_close(
        [row.cp for row in selection.candidates], [oracle.compute_score(subset, "cp") for subset in subsets]
    )


@pytest.mark.parametrize("criterion", ["aic", "bic", "adjusted-r2", "f"])
@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
def test_search_path_matches_oracle(problem, method, criterion):
    fit, oracle = problem
    candidates = fit.select(method, criterion).candidates
    assert [set(candidate.terms) for candidate in candidates] == oracle.search_path(method, criterion)


@pytest.mark.parametrize("criterion", ["aic", "f"])
def test_stepwise_drops_a_term_that_later_terms_replace(criterion):
    rng = np.random.default_rng(0)
    a, b, proxy_error, error = rng.normal(size=(4, 40)).round(2)
    frame = pd.DataFrame({"a": a, "b": b, "proxy": a + b + proxy_error / 2, "y": a + b + error / 10}).round(3)
    selection = es.regress(frame, "y ~ .").select("stepwise", criterion)
    assert (selection.candidates[1].terms, selection.terms) == (["proxy"], ["a", "b"])


@pytest.mark.parametrize("response", ["y", "log(y)"])
def test_best_three_of_each_size_match_weighted_least_squares(response):
    rng = np.random.default_rng(5)
    names, columns = list("abcdefgh"), rng.integers(1, 99, (30, 10))
    frame = pd.DataFrame(columns, columns=[*names, "w", "y"])
    selection = es.regress(frame, f"{response} ~ . - w", weights="1/w^9").select("all")
    roots, y = frame.w.to_numpy() ** -4.5, frame.y if response == "y" else np.log(frame.y)

    def compute_ss_error(subset):
        design = np.column_stack([np.ones(30), frame[list(subset)]]) * roots[:, None]
        return np.linalg.lstsq(design, y * roots)[1][0]

    expected = [
        list(subset)
        for size in range(9)
        for subset in sorted(combinations(names, size), key=compute_ss_error)[:3]
    ]
    assert [candidate.terms for candidate in selection.candidates] == expected


def test_selected_formula_can_be_fitted():
    frame = generate_frame(0).rename(columns={"a": "dose (mg)"}).assign(g=lambda frame: frame.index % 3)
    selection = es.regress(frame, "log(y) ~ `dose (mg)` * C(g) + I(b^2)").select("all", "adjusted-r2")
    assert list(es.regress(frame, selection.formula, ss=1).table)[:-2] == selection.terms != []


def test_best_subsets_with_factors_and_interactions_match_refits():
    frame = generate_frame(7, 40)
    terms = ["a", "b", "c", "w", "g", "a:b", "a:g"]
    fits = {
        frozenset(subset): smf.ols(" + ".join(["y ~ 1", *subset]), frame).fit()
        for size in range(len(terms) + 1)
        for subset in combinations(terms, size)
        if all(set(term.split(":")) <= set(subset) for term in subset)
    }
    ranked = sorted(fits, key=lambda subset: (fits[subset].df_model, fits[subset].ssr))
    expected = [*list(group)[:3] for _, group in groupby(ranked, lambda subset: fits[subset].df_model)]
    selection = es.regress(frame, "y ~ " + " + ".join(terms)).select("all")
    assert [set(candidate.terms) for candidate in selection.candidates] == expected
    assert f"from {len(fits)} subsets" in str(selection)


def test_tied_subsets_are_listed_in_the_order_of_their_terms():
    signs = np.array(list(product([-1, 1], repeat=6)))
    frame = pd.DataFrame(signs, columns=list("abcdef")).assign(y=signs.sum(axis=1) + signs.prod(axis=1))
    candidates = es.regress(frame, "y ~ .").select("all").candidates
    assert ["".join(candidate.terms) for candidate in candidates[1:7]] == ["a", "b", "c", "ab", "ac", "ad"]


@pytest.mark.parametrize("method", ["backward", "stepwise"])
@pytest.mark.parametrize(
    "formula", ["y ~ a + b + c + g", "np.log(y) ~ a + np.log(b) + c", "y ~ 0 + a + b + c"]
)
def test_updated_errors_match_refits(deferred_inverse, formula, method):
    frame = generate_frame(3)
    left_side = formula.partition("~")[0] + ("~ 0" if "0 +" in formula else "~ 1")
    for step in es.regress(frame, formula.replace("np.", ""), weights="w").select(method).path:
        for move in step.moves:
            terms = [term.replace("log", "np.log") for term in move.model.terms]
            expected = (
                smf.wls(" + ".join([left_side, *terms]), frame, weights=frame.w).fit().ssr
                if terms or "~ 1" in left_side
                else (frame.w * frame.y**2).sum()
            )
            assert_close([move.model.ss_error], [expected])
