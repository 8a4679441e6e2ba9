import ast
from dataclasses import replace
from pathlib import Path

import pytest
from flint import fmpq

import exactstat.proofs
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.scalar import UNIT
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Claim, InvalidCertificateError, Lemma
from exactstat.proofs.core.kernel.goals import generate_goals, translate_statement
from exactstat.proofs.core.kernel.kernel import Kernel, apply_rule
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import ONE, SCALAR, Size, Symbol, SymbolName, SymbolReference
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.prover import Prover
from tests.proofs.core.kernel.support import SYMBOLS, check_inference, parse_statements
from tests.proofs.support import LINEAR_MODEL_GIVENS

ONE_IS_POSITIVE = Lemma(Claim("definite", Matrix.from_value(1)), "constant", (), (fmpq(1), ONE))


class LemmaSubclass(Lemma):
    pass


class ClaimSubclass(Claim):
    def __eq__(self, other):
        return True

    def implies_claim(self, other):
        return True


def derive_lemma(givens, rule_name, premises, *arguments):
    claim = apply_rule(TermTranslator(givens), rule_name, [premise.claim for premise in premises], arguments)
    return Lemma(claim, rule_name, tuple(premises), arguments)


@pytest.mark.parametrize(("container", "message"), [(tuple, "not proved nonzero"), (list, "have the type")])
def test_division_by_zero_cannot_prove_one_equals_zero(container, message):
    givens, [statement] = parse_statements("a : real; assume a = 0", "1 = 0")
    zero = derive_lemma(givens, "hypothesis", [], *givens.hypotheses)
    multipliers = container([Matrix.from_value(UNIT / zero.value.scalar), Matrix.from_value(1)])
    with pytest.raises(InvalidCertificateError, match=message):
        Kernel(givens).check_certificate(
            statement, [derive_lemma(givens, "combine", [zero], SCALAR, multipliers)]
        )


@pytest.mark.parametrize(
    ("lemma", "message"),
    [
        (LemmaSubclass(ONE_IS_POSITIVE.claim, "constant", (), (fmpq(1), ONE)), "'lemma' does not have"),
        (replace(ONE_IS_POSITIVE, premises=[]), "'premises' does not have"),
        (replace(ONE_IS_POSITIVE, divisors=(None,)), "'divisors' does not have"),
        (replace(ONE_IS_POSITIVE, arguments=(fmpq(2), ONE)), "conclusion differs"),
        (
            Lemma(ClaimSubclass("definite", Matrix.from_value(1)), "constant", (), (fmpq(0), ONE)),
            "does not imply",
        ),
    ],
)
def test_malformed_lemma_is_rejected(lemma, message):
    givens, [statement] = parse_statements("a : real", "1 > 0")
    assert Kernel(givens).check_certificate(statement, [ONE_IS_POSITIVE]).hypotheses == ()
    with pytest.raises(InvalidCertificateError, match=message):
        Kernel(givens).check_certificate(statement, [lemma])


def test_distribution_cannot_be_assumed():
    givens, [statement] = parse_statements(SYMBOLS, r"w \sim N(0, 1)")
    hypothesis = Hypothesis(statement, 1)
    with pytest.raises(InvalidCertificateError, match="cannot be assumed"):
        check_inference(givens.add_hypotheses(hypothesis), "hypothesis", [], (hypothesis,))


def test_contradiction_must_be_zero_differs_from_zero():
    for lemma in (ONE_IS_POSITIVE, Lemma(Claim("zero", Matrix.from_value(0)), "combine", (), (SCALAR,))):
        with pytest.raises(InvalidCertificateError, match="not 0 ≠ 0"):
            Kernel(Givens()).check_contradiction(lemma)


def test_outcome_of_probability_zero_is_no_contradiction():
    givens, [distribution, outcome] = parse_statements(SYMBOLS, r"e^2 \sim \chi^2_1", "e^2 = 0")
    [chi_square] = Prover(givens, []).find_certificate(distribution)
    givens = givens.add_hypotheses(Hypothesis(outcome, 1, "step"))
    positive = derive_lemma(givens, "almost_surely", [chi_square])
    zero = derive_lemma(givens, "hypothesis", [], givens.hypotheses[-1])
    with pytest.raises(InvalidCertificateError, match="probability 1"):
        Kernel(givens).check_contradiction(derive_lemma(givens, "rewrite", [positive, zero]))


def test_distinct_indices_are_assumed_only_where_the_statement_does():
    givens, [statement] = parse_statements(SYMBOLS, r"u_i - u_j \sim N(0, 2), \quad i \ne j")
    certificate = Prover(givens, []).find_certificate(statement)
    assert Kernel(givens).check_certificate(statement, certificate).theorem_names == ("normal",)
    with pytest.raises(InvalidCertificateError, match="its goal does not"):
        Kernel(givens).check_certificate(replace(statement, distinct_indices=()), certificate)


def test_assumption_of_distinct_indices_cannot_be_generalized():
    givens, [statement] = parse_statements(SYMBOLS, r"x_i = x_j, \quad i \ne j")
    first, second = statement.distinct_indices
    assumption = derive_lemma(givens, "distinct", [], first, second)
    for lemma in (
        derive_lemma(givens, "rename", [assumption], (first, second)),
        derive_lemma(givens, "total", [assumption], (first,), assumption.value),
        Lemma(Claim("zero", Matrix.from_value(0)), "combine", (), (SCALAR,), divisors=(assumption,)),
    ):
        with pytest.raises(InvalidCertificateError, match="a premise or a divisor assumes"):
            Kernel(givens).check_certificate(statement, [lemma])
    contradiction = derive_lemma(
        givens, "rewrite", [ONE_IS_POSITIVE, derive_lemma(givens, "distinct", [], first, first)]
    )
    with pytest.raises(InvalidCertificateError, match="The lemma assumes"):
        Kernel(givens).check_contradiction(contradiction)


def test_unsupported_statement_has_no_goals():
    givens, [dependent] = parse_statements(SYMBOLS, r"w \perp e")
    rectangle = SymbolReference(Symbol(SymbolName("R"), 99, (Size(offset=2), Size(offset=3)), is_random=True))
    [normal] = dependent.sides[1].random_symbols
    givens = replace(
        givens, distributions={**givens.distributions, rectangle.symbol: givens.distributions[normal]}
    )
    for statement, message in [
        (dependent, "only for normal"),
        (Statement("independent", (rectangle, rectangle)), "random matrix"),
        (Statement("semidefinite", (rectangle,)), "square matrix"),
    ]:
        with pytest.raises(UnsupportedExpressionError, match=message):
            list(generate_goals(TermTranslator(givens), statement))
    with pytest.raises(UnsupportedExpressionError, match="cannot be assumed"):
        translate_statement(TermTranslator(givens), dependent)


def test_certificate_is_rejected_for_other_hypotheses_or_goal():
    givens, [statement, other] = parse_statements("a, b : real; assume a = b", "a^2 = b^2", "a^3 = b^3")
    certificate = Prover(givens, []).find_certificate(statement)
    assert Kernel(givens).check_certificate(statement, certificate).hypotheses == givens.hypotheses
    with pytest.raises(InvalidCertificateError, match="not among the givens"):
        Kernel(replace(givens, hypotheses=())).check_certificate(statement, certificate)
    with pytest.raises(InvalidCertificateError, match="does not imply its goal"):
        Kernel(givens).check_certificate(other, certificate)


def test_certificate_must_cover_definedness_conditions():
    givens, [statement] = parse_statements("a : real, positive", "a / a = 1")
    with pytest.raises(InvalidCertificateError, match="1 lemmas for 2 goals"):
        Kernel(givens).check_certificate(statement, Prover(givens, []).find_certificate(statement)[-1:])


def test_distribution_is_rejected_without_normality():
    givens, [statement] = parse_statements(LINEAR_MODEL_GIVENS, r"u \sim N(Z \theta, \tau^2 I)")
    certificate = Prover(givens, []).find_certificate(statement)
    noises = {symbol: replace(noise, is_normal=False) for symbol, noise in givens.distributions.items()}
    with pytest.raises(InvalidCertificateError, match="jointly normal"):
        Kernel(replace(givens, distributions=noises)).check_certificate(statement, certificate)


def test_pointwise_claim_cannot_depend_on_almost_sure_claim():
    givens, [distribution, identity] = parse_statements(
        LINEAR_MODEL_GIVENS, r"\epsilon'\epsilon / \tau^2 \sim \chi^2_m", r"\epsilon'\epsilon / \tau^2 > 0"
    )
    *conditions, chi_square = Prover(givens, []).find_certificate(distribution)
    almost_sure = Lemma(Claim("definite", chi_square.value), "almost_surely", (chi_square,))
    with pytest.raises(InvalidCertificateError, match="probability 1"):
        Kernel(givens).check_certificate(identity, [*conditions, almost_sure])


def test_moment_cannot_depend_on_hypothesis_about_outcome():
    givens, [identity, mean] = parse_statements(
        LINEAR_MODEL_GIVENS + "q := 1 / (r'r)", "m > k", r"m + E[\epsilon_i] > k"
    )
    certificate = Prover(givens, []).find_certificate(identity)
    assert Kernel(givens).check_certificate(identity, certificate).hypotheses
    with pytest.raises(InvalidCertificateError, match="random outcome"):
        Kernel(givens).check_certificate(mean, certificate)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("core/kernel", ("search", "refuter")),
        ("core/algebra", ("search", "refuter")),
        ("refuter", ("search", "kernel", "algebra")),
    ],
)
def test_trusted_package_imports_no_untrusted_package(package, forbidden):
    files = sorted((Path(exactstat.proofs.__file__).parent / package).glob("*.py"))
    nodes = [node for path in files for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    imported = [
        f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names
    ]
    assert imported
    assert [name for name in imported if set(name.split(".")) & set(forbidden)] == []
