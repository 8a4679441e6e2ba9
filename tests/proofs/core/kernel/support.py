"""Claims and lemmas for tests of the kernel, from formulas."""

from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.kernel.goals import translate_statement
from exactstat.proofs.core.kernel.kernel import Kernel, Theorem
from tests.proofs.support import parse_displays

SYMBOLS = r"""
a, b, c : real
x, z : vector(n)
v := \begin{pmatrix} a \\ b \end{pmatrix}
A, B : matrix(n, n)
Z : matrix(n, k)
y_{ij} : real for i = 1..g, j = 1..m_i
e : random real, normal, mean 0, variance 1
f : random real, normal, mean 0, variance 1
w : random real, mean 0, variance 1
u : random vector(n), normal, mean 0, variance I
assume e \perp f
"""


def parse_statements(given_lines, *formulas):
    """Return the givens, and one statement for each of `formulas`."""
    parsed = parse_displays(given_lines, *formulas, "0 = 0")
    return parsed.blocks[0].givens, [step.statement for step in parsed.steps[:-1]]


def parse_claims(*formulas):
    """Return the givens of `SYMBOLS`, and one claim for each of `formulas`."""
    givens, statements = parse_statements(SYMBOLS, *formulas)
    translator = TermTranslator(givens)
    return givens, [translate_statement(translator, statement) for statement in statements]


def check_inference(givens, rule_name, premises, arguments, claim=None, divisors=()):
    """Return the checked conclusion of one inference, with `premises` and `divisors` as axioms."""
    kernel = Kernel(givens)
    axioms = {Lemma(axiom, "axiom"): Theorem(axiom, frozenset()) for axiom in (*premises, *divisors)}
    kernel._theorems.update(axioms)
    lemmas, premise_count = tuple(axioms), len(premises)
    lemma = Lemma(claim or _AnyClaim(), rule_name, lemmas[:premise_count], arguments, lemmas[premise_count:])
    return kernel._check_lemma(lemma).claim


class _AnyClaim:
    """Equals every conclusion, so that only the rule's own guards can reject an inference."""

    def __eq__(self, other):
        return True
