"""The link checker that `audit` and `check` share."""

import pytest

from exactstat.mathtext.tokens import tokenize_math
from exactstat.printouts.arithmetic_checker.links import check_links


def check_chain(text):
    sides, relations = [[]], []
    for token in tokenize_math(text):
        if token.kind == "relation":
            sides.append([])
            relations.append(token.text)
        else:
            sides[-1].append(token)
    return check_links(sides, relations)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"MSE = \frac{SSE}{n - 2} = \frac{160}{30} = 5.33", [None, None, "rounded"]),
        (r"300/4 = 75", ["exact"]),
        (r"\sqrt{8} = 2\sqrt{2} \approx 2.83", ["exact", "rounded"]),
        (r"160/30 = 6.33", ["wrong"]),
        (r"2 + 2 = 5", ["wrong"]),
        (r"0 = 1", ["wrong"]),
        (r"5.333 = 5.33", ["rounded"]),
        (r"120 + 220 = 430 = 2 \times 170", ["wrong", "rounded"]),
        (r"120 + 220 = 430 = 2 \times 215", ["wrong", "exact"]),
        (r"14.07 > 4.02", ["exact"]),
        (r"3.9 > 4.02", ["wrong"]),
        (r"2 < 2", ["wrong"]),
        (r"2 \le 2", ["exact"]),
        (r"2 \ne 2", ["wrong"]),
        (r"1/0 = 3", [None]),
        (r"10 \pm 2.5 = (7.5, 12.5)", ["exact"]),
        (r"10.0 \pm 2.5 = (7.5, 13.5)", ["wrong"]),
        (r"F_{4,30,0.01} = 4.02", ["rounded"]),
        (
            r"\begin{pmatrix}2&0\\0&3\end{pmatrix}^{-1} = \begin{pmatrix}0.5&0\\0&0.33\end{pmatrix}",
            ["rounded"],
        ),
        (r"2\begin{pmatrix}1\\3\end{pmatrix} = \begin{pmatrix}2\\5\end{pmatrix}", ["wrong"]),
        (r"F_{4,30,0.01} = 7.84", ["wrong"]),
    ],
)
def test_check_links_returns_verdict_per_link(text, expected):
    assert [result and result.verdict for result in check_chain(text)] == expected


def test_explanation_states_the_computed_value():
    assert "70" in check_chain("2 \\times 5 \\times 7 = 75")[0].explanation
