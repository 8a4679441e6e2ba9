"""Sums over the rows x_i of a matrix, and diagonal matrices, built directly from terms."""

from functools import reduce

import pytest

from exactstat.proofs.core.kernel.kernel import Kernel
from exactstat.proofs.core.language.statements import (
    Givens,
    Hypothesis,
    Statement,
    SymbolDistribution,
    prepend_conditions,
)
from exactstat.proofs.core.language.terms import (
    ONE,
    ConstantMatrix,
    Division,
    EntryAccess,
    Expectation,
    Exponentiation,
    FunctionApplication,
    Index,
    Inversion,
    Multiplication,
    Size,
    SizeValue,
    Summation,
    Symbol,
    SymbolName,
    SymbolReference,
    Transposition,
    UnitVector,
    build_difference,
    build_integer,
)
from exactstat.proofs.refuter.failures import find_statement_failure
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.search.prover import Prover

N, P = Size(SymbolName("n")), Size(SymbolName("p"))
ROW, OTHER_ROW = Index("i", N), Index("l", N)
X = SymbolReference(Symbol(SymbolName("X"), 0, (N, P)))
V = SymbolReference(Symbol(SymbolName("v"), 1, (N, ONE)))
FREE_COEFFICIENTS = SymbolReference(Symbol(SymbolName("g"), 2, (P, ONE)))
Y = SymbolReference(Symbol(SymbolName("y"), 3, (N, ONE), is_random=True))


def multiply_terms(*factors):
    return reduce(Multiplication, factors)


def sum_rows(*factors):
    return Summation(ROW, multiply_terms(*factors))


def get_entry(vector):
    return EntryAccess(vector, (ROW,))


def build_diagonal(weight):
    return Summation(
        OTHER_ROW,
        multiply_terms(
            weight(EntryAccess(V, (OTHER_ROW,))), UnitVector(OTHER_ROW), Transposition(UnitVector(OTHER_ROW))
        ),
    )


def build_variance(centred):
    return Expectation(Multiplication(centred, Transposition(centred)))


XT = Transposition(X)
X_I, V_I, Y_I = Multiplication(XT, UnitVector(ROW)), get_entry(V), get_entry(Y)
XT_I = Transposition(X_I)
D, W = build_diagonal(lambda v: v), build_diagonal(lambda v: Division(build_integer(1), v))
GRAM_INVERSE, WEIGHTED_INVERSE = Inversion(Multiplication(XT, X)), Inversion(multiply_terms(XT, W, X))
OLS, WLS = multiply_terms(GRAM_INVERSE, XT, Y), multiply_terms(WEIGHTED_INVERSE, XT, W, Y)
RESIDUALS, WEIGHTED_RESIDUALS = (
    build_difference(Y, Multiplication(X, OLS)),
    build_difference(Y, Multiplication(X, WLS)),
)
WEIGHTED_SSE = sum_rows(Division(Exponentiation(get_entry(WEIGHTED_RESIDUALS), 2), V_I))
LEVERAGE = multiply_terms(XT_I, GRAM_INVERSE, X_I)
DELETED_INVERSE = Inversion(build_difference(Multiplication(XT, X), Multiplication(X_I, XT_I)))
DELETED_FIT = Multiplication(
    DELETED_INVERSE, build_difference(Multiplication(XT, Y), Multiplication(X_I, Y_I))
)
ZERO_MEAN, ZERO_VECTOR = ConstantMatrix("zero", (N, ONE)), ConstantMatrix("zero", (P, ONE))
GIVENS = Givens(
    symbols=tuple(variable.symbol for variable in (X, V, FREE_COEFFICIENTS, Y)),
    sizes=(N, P),
    hypotheses=tuple(
        Hypothesis(statement, 1)
        for statement in (
            Statement("injective", (X,)),
            Statement(">", (V_I, build_integer(0))),
            Statement(">", (SizeValue(N), SizeValue(P))),
        )
    ),
    distributions={Y.symbol: SymbolDistribution(ZERO_MEAN, D, True, (ZERO_MEAN, D))},
)
LEVERAGE_BOUND = Statement("<", (LEVERAGE, build_integer(1)))
NORMAL_EQUATIONS = Statement(
    "=",
    (
        sum_rows(X_I, Division(build_difference(Y_I, Multiplication(XT_I, FREE_COEFFICIENTS)), V_I)),
        ZERO_VECTOR,
    ),
)

# Each case is a relation, its sides and any further hypotheses.
TRUE_STATEMENTS = {
    "gram": ("=", [sum_rows(X_I, XT_I), Multiplication(XT, X)]),
    "orthogonality": ("=", [sum_rows(X_I, get_entry(RESIDUALS)), ZERO_VECTOR]),
    "estimator": ("=", [Multiplication(Inversion(sum_rows(X_I, XT_I)), sum_rows(X_I, Y_I)), OLS]),
    "leverage": ("=", [EntryAccess(multiply_terms(X, GRAM_INVERSE, XT), (ROW, ROW)), LEVERAGE]),
    "inverse": ("=", [Inversion(D), W]),
    "trace": ("=", [FunctionApplication("tr", D), sum_rows(V_I)]),
    "sandwich": (
        "=",
        [build_variance(OLS), multiply_terms(GRAM_INVERSE, sum_rows(V_I, X_I, XT_I), GRAM_INVERSE)],
    ),
    "random diagonal": (
        "=",
        [Expectation(sum_rows(Exponentiation(Y_I, 2), X_I, XT_I)), multiply_terms(XT, D, X)],
    ),
    "weighted orthogonality": (
        "=",
        [sum_rows(X_I, Division(get_entry(WEIGHTED_RESIDUALS), V_I)), ZERO_VECTOR],
    ),
    "weighted leverages": (
        "=",
        [sum_rows(Division(multiply_terms(XT_I, WEIGHTED_INVERSE, X_I), V_I)), SizeValue(P)],
    ),
    "weighted residuals": ("chi-square", [WEIGHTED_SSE, build_difference(SizeValue(N), SizeValue(P))]),
    "weighted optimality": ("<=", [WEIGHTED_SSE, sum_rows(Division(Exponentiation(Y_I, 2), V_I))]),
    "Aitken": ("semidefinite", [build_difference(build_variance(OLS), build_variance(WLS))]),
    "weighted squares": (
        ">",
        [sum_rows(V_I, Exponentiation(Y_I, 2)), build_integer(0)],
        Statement("injective", (Multiplication(Transposition(Y), Y),)),
    ),
    "weighted normal equations": ("=", [FREE_COEFFICIENTS, WLS], NORMAL_EQUATIONS),
    "PRESS": (
        "=",
        [
            sum_rows(Exponentiation(build_difference(Y_I, Multiplication(XT_I, DELETED_FIT)), 2)),
            sum_rows(
                Exponentiation(
                    Division(get_entry(RESIDUALS), build_difference(build_integer(1), LEVERAGE)), 2
                )
            ),
        ],
        LEVERAGE_BOUND,
    ),
}


@pytest.mark.parametrize("name", TRUE_STATEMENTS)
def test_statement_is_proved_and_holds_on_instances(name):
    relation, sides, *assumed = TRUE_STATEMENTS[name]
    givens = GIVENS.add_hypotheses(
        *(h for extra in assumed for h in prepend_conditions(Hypothesis(extra, 2)))
    )
    statement, instances = Statement(relation, tuple(sides)), InstanceGenerator(givens).typical
    assert instances
    assert not any(find_statement_failure(statement, instance) for instance in instances)
    assert Kernel(givens).check_certificate(statement, Prover(givens, instances).find_certificate(statement))


def test_unweighted_estimator_does_not_solve_weighted_normal_equations():
    givens = GIVENS.add_hypotheses(Hypothesis(NORMAL_EQUATIONS, 2))
    statement = Statement("=", (FREE_COEFFICIENTS, OLS))
    assert any(find_statement_failure(statement, instance) for instance in InstanceGenerator(givens).typical)
