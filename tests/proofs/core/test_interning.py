"""Equal terms of one document are one object."""

import pickle
from fractions import Fraction

from exactstat.proofs.core.language.interning import intern_terms
from exactstat.proofs.core.language.terms import Exponentiation, build_integer
from tests.proofs.support import parse_displays


def test_equal_terms_are_shared_only_within_a_document():
    first, second = (
        [step.statement.sides for step in parse_displays("a : real", "a^2 = 1", "2 = a^2").steps]
        for _ in range(2)
    )
    assert first[0][0] is first[1][1]
    assert first[0][1] is not first[1][0]
    assert first[0][1] is not second[0][1]


def test_reused_term_keeps_its_derived_fields():
    with intern_terms():
        powers = [Exponentiation(build_integer(2), 3) for _ in range(2)]
    assert [power.degree_bound for power in powers] == [3, 3]


def test_unpickled_terms_stay_distinct():
    content = pickle.dumps([build_integer(1), build_integer(2)])
    with intern_terms():
        assert [term.value for term in pickle.loads(content)] == [Fraction(1), Fraction(2)]


def test_covariance_of_equal_operands_keeps_its_notation():
    [step] = parse_displays("u : random real, mean 0, variance 1", "Cov(u, u) = Var(u)").steps
    assert [side.kind for side in step.statement.sides] == ["Cov", "Var"]
