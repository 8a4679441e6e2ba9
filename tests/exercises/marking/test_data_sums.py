"""Sums over the raw data, redone here with numpy about the student's own means and coefficients."""

import numpy as np
import pytest

import exactstat as es
from tests.exercises.marking.simulator import Assignment
from tests.exercises.marking.support import list_verdicts

Y = np.array([12.0, 15, 11, 19, 23, 20, 14, 18, 17, 29, 25, 31])
X = np.array([1.0, 3, 2, 6, 8, 5, 4, 7, 4, 11, 9, 12])
CELLS = Y.reshape(4, 3)
DATA = {"y": Y, "x": X, "g": np.repeat([*"pqrs"], 3), "A": np.repeat([*"ab"], 6), "B": [*"uuuvvv"] * 2}
ONE_WAY, FACTORIAL = "command: anova\nformula: y ~ g", "command: anova\nformula: y ~ A * B"
LINE = "command: regress\nformula: y ~ x"

# The first of these is wrong: it should be 12.67.
MEANS = np.array([13.7, *CELLS.mean(1)[1:]])
WITHIN_SS = ((CELLS - MEANS[:, None]) ** 2).sum()


def mark_values(directory, header, answers):
    template = Assignment(header, DATA, [], list(answers)).save(directory)
    texts = {name: f"{value:.5g}" for name, value in answers.items()}
    return list_verdicts(es.mark(template, [{"student": "s", **texts}]).students["s"].answers)


@pytest.mark.parametrize(
    ("header", "estimates", "name", "value"),
    [
        (LINE, {"mean_x": 6.5}, "Sxx", ((X - 6.5) ** 2).sum()),
        (LINE, {"mean_x": 6.5}, "Sxx", X @ X - 12 * 6.5**2),
        (LINE, {"mean_x": 7, "mean_y": 21}, "Sxy", (X - 7) @ (Y - 21)),
        (LINE, {"mean_x": 7}, "b1", (X - 7) @ (Y - Y.mean()) / ((X - 7) ** 2).sum()),
        (LINE, {"mean_y": 21}, "SST", ((Y - 21) ** 2).sum()),
        (LINE, {"b1": 2.1, "b0": 8.2}, "SSE", ((Y - 8.2 - 2.1 * X) ** 2).sum()),
        (ONE_WAY, {"grand_mean": 18}, "SST", Y @ Y - 12 * 18**2),
        (ONE_WAY, {"grand_mean": 18}, "SSTR", 3 * ((CELLS.mean(1) - 18) ** 2).sum()),
        (ONE_WAY, {"mean1": 13.7}, "SSE", WITHIN_SS),
        (ONE_WAY, {"mean1": 13.7}, "MSE", WITHIN_SS / 8),
        (ONE_WAY, {"mean1": 13.7}, "sd1", np.sqrt(((CELLS[0] - 13.7) ** 2).sum() / 2)),
        (FACTORIAL, {"cells[1].mean": 13.7}, "SSE", WITHIN_SS),
        (FACTORIAL, {"factors[A][a].mean": 15}, "SS[A]", 6 * ((15 - 19.5) ** 2 + (Y[6:].mean() - 19.5) ** 2)),
        (
            "command: ttest\nformula: y ~ 1",
            {"groups[1].mean": 21},
            "groups[1].variance",
            ((Y - 21) ** 2).sum() / 11,
        ),
    ],
)
def test_sum_follows_from_wrong_estimates(tmp_path, header, estimates, name, value):
    expected = ["incorrect"] * len(estimates)
    assert mark_values(tmp_path, header, estimates | {name: value}) == [*expected, "follow-through"]
    assert mark_values(tmp_path, header, estimates | {name: 1.07 * value}) == [*expected, "incorrect"]


def test_mean_is_assessed_before_its_sum(tmp_path):
    answers = {"Sxx": ((X - 7) ** 2).sum(), "mean_x": 7}
    assert mark_values(tmp_path, LINE, answers) == ["follow-through", "incorrect"]


def test_rounded_mean_excuses_only_its_own_result(tmp_path):
    ss = (CELLS**2).sum() - 3 * (12.7**2 + (CELLS.mean(1)[1:] ** 2).sum())
    assert mark_values(tmp_path, ONE_WAY, {"mean1": 12.7, "SSE": ss}) == ["correct", "correct"]
    assert mark_values(tmp_path, ONE_WAY, {"mean1": 12.7, "SSE": ss + 1.1}) == ["correct", "incorrect"]
