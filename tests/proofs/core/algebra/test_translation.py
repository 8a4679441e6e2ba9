"""Compare the algebra with direct evaluation on random formulas. The two share only the typed tree."""

import os
from random import Random

import pytest

from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.refuter.instance import UndefinedTermError
from exactstat.proofs.search.samples import InstanceEvaluator
from tests.proofs.support import parse_displays

ROUND_COUNT = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))

GIVENS = r"""
a : real
x, w : vector(n)
A : matrix(n, n)
g_{ij} : real for i = 1..n, j = 1..n
y_{ik} : real for i = 1..n, k = 1..m_i
e : random vector(n), normal, mean x, variance A A'
f_{ik} : random real, normal, mean y_{ik}, variance w_i^2 for i = 1..n, k = 1..m_i
h_i : random real, mean a, variance x_i^2 for i = 1..n
assume e \perp f_{ik} \perp h
t_i := \sum_k y_{ik} / m_i
d_{ij} := \sum_l g_{il} A_{lj} x_l
s_j := \sum_k f_{jk}
c_i := x_i^2 w_i
"""

GRAMMAR = {
    "S": [
        *[
            "a",
            "n",
            "2",
            "x_#",
            "w_#",
            "c_#",
            "t_#",
            "m_#",
            "g_{##}",
            "d_{##}",
            "A_{##}",
            "I_{##}",
            "e_#",
            "h_#",
            "s_#",
        ],
        *[
            "(S + S)",
            "(S - S)",
            "(S S)",
            "(S S)",
            "(V'V)",
            "(V)_#",
            "(M)_{##}",
            "tr(M)",
            r"\frac{S}{1 + x_#^2}",
        ],
        *[
            r"(\sum_# S S)",
            r"(\sum_# S S S)",
            r"(\sum_# \frac{S}{m_#})",
            r"(\sum_k y_{ik} S)",
            r"(\sum_k f_{jk} S)",
        ],
        *["E[S S]", "Var(S)", "Cov(S, S)", r"(\sum_# \sum_# S S)"],
    ],
    "V": [
        "x",
        "w",
        "e",
        "h",
        "c",
        "t",
        r"\mathbf{1}_n",
        "(M V)",
        "(V + V)",
        "(S V)",
        r"(\sum_# S V)",
        "E[S V]",
    ],
    "M": ["A", "A'", "I_n", "(V V')", "(M M)", "(M - M)", "(S M)", "Var(V)", "(I + A A')^{-1}"],
}


def generate_formula(kind, random, depth):
    choices = (
        GRAMMAR[kind]
        if depth
        else [production for production in GRAMMAR[kind] if not set(production) & set("SVM")]
    )
    production = random.choice(choices).replace("Var", "var")
    parts = (
        generate_formula(character, random, max(0, depth - random.randint(1, 2)))
        if character in GRAMMAR
        else character
        for character in production
    )
    return "".join(random.choice("ijl") if part == "#" else part for part in parts)


@pytest.mark.parametrize("seed", range(4 * ROUND_COUNT))
def test_translate_term_agrees_with_direct_evaluation(seed):
    random = Random(seed)
    texts = [generate_formula(random.choice("SSSVM"), random, 4) for _ in range(60)]
    derivation = parse_displays(GIVENS, *(f"{text} = 0" for text in texts))
    givens = derivation.blocks[0].givens
    translator = TermTranslator(givens)
    instance = min(InstanceGenerator(givens).typical, key=lambda instance: sum(instance.sizes.values()))
    comparison_count = 0
    for text, step in zip(texts, derivation.steps, strict=True):
        try:
            with limit_work(40_000):
                for term in step.statement.sides[:1] if step.statement else ():
                    value, assignments = (
                        translator.translate_term(term),
                        list(instance.iterate_bindings(term.free_indices)),
                    )
                    for assignment in random.sample(assignments, min(3, len(assignments))):
                        assert arrays.is_zero(
                            InstanceEvaluator(instance).evaluate_matrix(value, assignment)
                            - instance.evaluate_term(term, assignment)
                        ), text
                    comparison_count += 1
        except UnsupportedExpressionError, BudgetExceededError, UndefinedTermError:
            continue
    assert comparison_count >= 30
