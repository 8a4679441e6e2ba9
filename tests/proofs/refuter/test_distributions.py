"""Exact moments: a distribution that holds is not refuted, and a mismatch has the right value."""

import pytest

from exactstat.proofs.core.work import limit_work
from exactstat.proofs.refuter.generator import InstanceGenerator
from tests.proofs.support import list_findings, list_verdicts, parse_displays

NORMAL_GIVENS = r"""
z : random real, normal, mean 0, variance 1
u : random vector(3), normal, mean 0, variance I
assume z \perp u
"""


@pytest.mark.parametrize(
    "step",
    [
        r"\sqrt{z^4} \sim \chi^2_1",
        r"\sqrt{(u'u)^2} \sim \chi^2_3",
        r"\frac{z}{\sqrt{\sqrt{(u'u/3)^2}}} \sim t_3",
        r"\frac{z^2 + u'u}{u'u/3} - 3 \sim F_{1, 3}",
    ],
)
def test_true_distribution_is_not_refuted(step):
    assert list_verdicts(NORMAL_GIVENS, step)[0] in ("proved", "undecided")


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        # The centred statistic is (z² - 1) + 2z for z = v/2. Its cube has mean 8 + 3 × 2 × 4.
        ("v^2 / 4 + v + 2", 32),
        # Only the term 6 (zw)(z)(2w) of the cube has a nonzero mean, for z = v/2.
        ("v w / 2 + v / 2 + 2 w + 3", 12),
    ],
)
def test_quadratic_form_is_refuted_by_its_third_moment(statistic, expected):
    givens = r"""
    v : random real, normal, mean 0, variance 4
    w : random real, normal, mean 0, variance 1
    assume v \perp w
    """
    [finding] = list_findings(givens, rf"{statistic} \sim \chi^2_3")
    mismatch = finding.outcome.failure.mismatch
    assert (mismatch.feature, mismatch.actual[0, 0]) == ("its third central moment", expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"(\sum_i u_i)^2", 30 * 2),
        (r"\sum_i (u_i - \bar u)^2 / 29", 2),
        (r"(u + \mathbf{1})'(3 u + \mathbf{1})", 30 * (3 * 2 + 1)),
        (r"(\sqrt{2} \bar u) (\sqrt{8} \sum_i u_i) - 1", 4 * 2 - 1),
    ],
)
def test_mean_of_product_is_computed_without_expansion(body, expected):
    givens = "u : random vector(30), normal, mean 0, variance 2 I"
    [block] = parse_displays(givens, f"E[{body}] = 0").blocks
    instance = InstanceGenerator(block.givens).typical[0]
    assert len(instance.distribution.base_variables) == 30
    # Expanding the sum of squares takes 30³ units.
    with limit_work(10_000):
        assert instance.evaluate_scalar(block.steps[0].statement.sides[0]) == expected
