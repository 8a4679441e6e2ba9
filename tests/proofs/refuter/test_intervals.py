import pytest

from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.language.terms import (
    Division,
    Exponentiation,
    FunctionApplication,
    build_difference,
    build_integer,
)
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter.failures import find_statement_failure
from exactstat.proofs.refuter.instance import Instance
from tests.proofs.support import LINEAR_MODEL_GIVENS, list_verdicts

SQUARE_ROOT = FunctionApplication("sqrt", build_integer(2))
FOURTH_ROOT = FunctionApplication("sqrt", SQUARE_ROOT)
UNSIMPLIFIED_ZERO = build_difference(Exponentiation(FOURTH_ROOT, 2), SQUARE_ROOT)


def find_failure(relation, *sides):
    return find_statement_failure(Statement(relation, sides), Instance(Givens(), {}, {}))


def test_disjoint_intervals_refute_an_equation():
    expected = "The left side is about 1.18921, and the right side is about 1.41421."
    assert find_failure("=", FOURTH_ROOT, SQUARE_ROOT).mismatch.feature == expected


@pytest.mark.parametrize(
    ("relation", "is_true"), [("<", True), ("<=", True), ("!=", True), (">", False), (">=", False)]
)
def test_disjoint_intervals_decide_a_comparison(relation, is_true):
    assert (find_failure(relation, FOURTH_ROOT, SQUARE_ROOT) is None) == is_true


@pytest.mark.parametrize("relation", ["=", "!=", "<", ">="])
@pytest.mark.parametrize(
    "side",
    [
        UNSIMPLIFIED_ZERO,
        Division(build_integer(1), UNSIMPLIFIED_ZERO),
        FunctionApplication("sqrt", UNSIMPLIFIED_ZERO),
    ],
)
def test_interval_containing_zero_is_inconclusive(relation, side):
    with pytest.raises(UnsupportedExpressionError):
        find_failure(relation, side, build_integer(0))


def test_standard_deviation_substituted_for_variance_is_refuted():
    givens = LINEAR_MODEL_GIVENS + "assume m > k; s^2 := r'r / (m - k)"
    assert list_verdicts(givens, r"\sqrt{s + 1} = \sqrt{s^2 + 1}", r"\sqrt{s \cdot s} = s") == [
        "refuted",
        "proved",
    ]


def test_mean_of_a_root_is_enclosed():
    """E|z| = √(2/π) = 0.7978845... for a standard normal z, so E|2z| = 1.595769..."""
    givens = "z : random real, normal, mean 0, variance 4"
    steps = r"E[\sqrt{z^2}] < 1.59576", r"E[\sqrt{z^2}] > 1.59577", r"E[\sqrt{z^2}] > 1.59576"
    assert list_verdicts(givens, *steps) == ["refuted", "refuted", "undecided"]
