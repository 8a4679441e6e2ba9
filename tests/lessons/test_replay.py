"""Lessons replayed on data. The expected values come from textbooks or from independent calculation."""

import pytest
import sympy
from sympy import Rational

from exactstat.api.proof import proof
from exactstat.errors import InputError
from exactstat.examples import DATA_SETS
from tests.lessons.support import (
    FACTORIAL_DATA,
    LESSONS_AND_CONTEXTS,
    MODELS,
    ONE_PREDICTOR_DATA,
    THREE_GROUP_DATA,
    TWO_PREDICTOR_DATA,
)

SALES = DATA_SETS["sales"].path, "sales ~ population"


def replay_on_compatible_data(name):
    for data, formula in MODELS:
        try:
            return proof(name).on(data, formula)
        except InputError:
            continue
    pytest.fail("No data suit this lesson.")


def get_step_sides(result, prefix):
    step = next(step for step in result.steps if step.statement.startswith(prefix))
    return step.left, step.right


@pytest.mark.parametrize("name", LESSONS_AND_CONTEXTS)
def test_replay_holds_on_data_satisfying_hypotheses(name):
    result = replay_on_compatible_data(name)
    assert result.unmet == [] and result.status == 0
    assert all(
        step.holds or "~" in step.statement or "⊥" in step.statement or step.mistake for step in result.steps
    )
    assert "On your data" in str(result) and result.to_dict()["name"] == name


def test_replay_lists_summands_of_cross_term():
    result = proof("line-sums-of-squares").on(*SALES)
    assert [step.left for step in result.steps] == [0] * 3 + [15730] * 3 + [14200] * 3
    assert "720 − 600 + 360 − 540 + 30 − 30 − 90 + 270 − 840 + 720" in str(result)
    assert "14200 + 2 × 0 + 1530" in str(result)


def test_replay_pivot_equals_test_statistic():
    assert (
        get_step_sides(proof("slope-interval").on(*SALES), "T =") == (sympy.sqrt(Rational(11360, 153)),) * 2
    )


def test_replay_variance_equals_squared_standard_error():
    assert get_step_sides(proof("line-variances").on(*SALES), "Var(b₁)") == (Rational(1530, 8 * 568),) * 2


def test_replay_supports_groups_blocks_and_numeric_labels():
    chemtech = proof("one-way-partition").on(DATA_SETS["chemtech"].path, "units ~ method")
    assert get_step_sides(chemtech, "SST =") == (860, 860)
    numeric_label_result = proof("one-way-partition").on({"g": [1, 1, 2, 2], "y": [0, 2, 4, 6]}, "y ~ g")
    assert get_step_sides(numeric_label_result, "SST =") == (20, 20)
    assert "SSTR = 364/5" in str(
        proof("block-partition").on(DATA_SETS["routes"].path, "minutes ~ route + driver")
    )


def test_replay_reports_violated_hypothesis_and_failing_step():
    result = proof("pythagoras").on({"x": [1, 3], "y": [4, 2]}, "y ~ x - 1")
    assert result.unmet == ["X has an intercept"] and result.status == 1
    failed_step = next(step for step in result.steps if step.holds is False)
    assert (failed_step.left, failed_step.right) == (2, 14)
    assert "do not meet" in str(result) and "the step fails" in str(result)


def test_replay_reports_values_at_failing_index():
    result = proof("leverages").on({"x": [1, 2, 0], "y": [1, 3, 2]}, "y ~ x - 1")
    last = result.steps[-2]
    assert last.holds is False and last.left == Rational(1, 5) - Rational(1, 3)


def test_replay_reports_undefined_t_for_perfect_fit():
    result = proof("t-squared-is-f").on({"x": [1, 2, 3], "y": [2, 4, 6]}, "y ~ x")
    assert result.status == 1 and not any(step.holds for step in result.steps)
    assert "undefined" in str(result)


def test_replay_status_ignores_marked_mistake():
    result = proof("root-of-f").on({"x": [-1, 0, 1], "y": [1, 1, -2]}, "y ~ x")
    assert get_step_sides(result, "t =") == (-sympy.sqrt(3), sympy.sqrt(3))
    assert result.steps[0].holds is False and result.status == 0


def test_replay_is_exact_for_roots_of_long_decimals():
    data = {
        "x": [f"{k}.{k**9 % 99991}7" for k in range(1, 13)],
        "y": [f"0.{k**11 % 999983}1" for k in range(1, 13)],
    }
    assert all(step.holds for step in proof("t-squared-is-f").on(data, "y ~ x").steps)


def test_replay_omits_and_reports_incomplete_rows():
    result = proof("deviations").on({"y": [1, None, 2, 6]}, "y ~ 1")
    assert (
        get_step_sides(result, "Σᵢ₌₁ⁿ yᵢ − Σ") == (0, 0)
        and "n = 3" in str(result)
        and "left out" in str(result)
    )


@pytest.mark.parametrize(
    ("name", "data", "formula", "message"),
    [
        ("slope", TWO_PREDICTOR_DATA, "y ~ x + w", "one predictor"),
        ("slope", ONE_PREDICTOR_DATA, "y ~ 1", "one predictor"),
        ("one-way-partition", TWO_PREDICTOR_DATA, "y ~ I(x)", "one factor"),
        ("block-partition", THREE_GROUP_DATA, "y ~ g", "two factors"),
        (
            "block-partition",
            FACTORIAL_DATA,
            "y ~ t + half",
            "exactly one observation.*'t' by 'half' have 2 each",
        ),
        ("pooled-t", THREE_GROUP_DATA, "y ~ g", "two groups, but 'g' has 3"),
        (
            "mstr-is-variance-of-means",
            THREE_GROUP_DATA,
            "y ~ g",
            "one size, but the groups of 'g' have from 2 to 4",
        ),
        ("extra-sum-of-squares", ONE_PREDICTOR_DATA, "y ~ 1", "more predictors"),
        ("normal-equations", ONE_PREDICTOR_DATA, "y ~ x + I(2*x)", "3 columns and rank 2.*aliased"),
        ("hat-matrix", ONE_PREDICTOR_DATA, "y ~ 0", "a coefficient"),
        ("slope", ONE_PREDICTOR_DATA, "log(y) ~ x", "rational"),
        ("slope", {"x": [1, 2, 3], "y": ["a", "b", "c"]}, "y ~ x", "not a number"),
        ("slope", {"x": range(101), "y": range(101)}, "y ~ x", "at most 100 rows"),
    ],
)
def test_replay_rejects_incompatible_data(name, data, formula, message):
    with pytest.raises(InputError, match=message):
        proof(name).on(data, formula)


def test_replay_skips_and_reports_step_over_budget(monkeypatch):
    monkeypatch.setattr("exactstat.proofs.lessons.replay.STEP_BUDGET", 20_000)
    data = {"x": range(30), "y": [k * k % 17 for k in range(30)]}
    result = proof("chi-square-law").on(data, "y ~ x")
    assert result.status == 3 and result.steps[-1].holds is None and "Not worked out" in str(result)


def test_replay_rejects_no_intercept_formula_for_intercept_lesson():
    data = {"x": [1, 2, 3], "y": [2, 3, 7]}
    with pytest.raises(InputError, match="through-the-origin"):
        proof("line-sums-of-squares").on(data, "y ~ x - 1")
    assert proof("through-the-origin").on(data, "y ~ x - 1").status == 0
