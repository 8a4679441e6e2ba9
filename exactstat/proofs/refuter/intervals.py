"""Rigorous enclosures of terms that have no exact representation, such as a root of a root."""

from functools import reduce

import numpy as np
from flint import arb, ctx

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.distributions import match_chi_square
from exactstat.proofs.refuter.instance import (
    IndexBindings,
    Instance,
    UndefinedTermError,
    evaluate_partial_form,
)
from exactstat.proofs.refuter.surds import enclose_constant

PRECISION_BITS = 192


def enclose_difference(
    instance: Instance, sides: tuple[Term, ...], bindings: IndexBindings
) -> list[tuple[arb, arb, arb]]:
    """Return, for each entry, intervals for the left side, the right side and their difference.

    A missing right side is 0. Raises `UnsupportedExpressionError` unless both `sides` are certainly defined.
    """
    with ctx.workprec(PRECISION_BITS):
        left, *others = (_enclose_term(instance, side, bindings) for side in sides)
        right = others[0] if others else left * 0
        return [(a, b, a - b) for a, b in zip(left.flat, right.flat, strict=True)]


def _enclose_term(instance: Instance, term: Term, bindings: IndexBindings) -> Array:
    try:
        return np.frompyfunc(enclose_constant, 1, 1)(instance.evaluate_term(term, bindings))
    except UnsupportedExpressionError:
        charge_budget(5)

    def enclose_part(part: Term) -> Array:
        return _enclose_term(instance, part, bindings)

    match term:
        case terms.DefinitionReference(definition=definition, indices=indices):
            formal_bindings = {
                formal: bindings[index] for formal, index in zip(definition.indices, indices, strict=True)
            }
            return _enclose_term(instance, definition.body, formal_bindings)
        case terms.Addition(terms=parts):
            return reduce(np.add, (enclose_part(part) * sign for sign, part in parts))
        case terms.Multiplication(left=left, right=right) if left.is_scalar or right.is_scalar:
            return enclose_part(left) * enclose_part(right)
        case terms.Multiplication(left=left, right=right):
            return enclose_part(left) @ enclose_part(right)
        case terms.Transposition(body=body):
            return enclose_part(body).T
        case terms.Summation(index=index, body=body):
            all_bindings = instance.iterate_bindings([index], bindings)
            return reduce(
                np.add, (_enclose_term(instance, body, summand_bindings) for summand_bindings in all_bindings)
            )
        case terms.Exponentiation(base=base, exponent=exponent) if exponent:
            return reduce(np.matmul, [enclose_part(base)] * exponent)
        case terms.Division(numerator=numerator, denominator=denominator):
            return enclose_part(numerator) * _invert_interval(enclose_part(denominator))
        case terms.Inversion(body=body) if body.is_scalar:
            return _invert_interval(enclose_part(body))
        case terms.FunctionApplication(function="sqrt", body=body) if (
            radicand := enclose_part(body)[0, 0]
        ) >= 0:
            return np.full((1, 1), radicand.sqrt(), dtype=object)
        case terms.FunctionApplication(function="log", body=body) if (
            operand := enclose_part(body)[0, 0]
        ) > 0:
            return np.full((1, 1), operand.log(), dtype=object)
        case terms.FunctionApplication(function="log", body=body) if enclose_part(body)[0, 0] <= 0:
            raise UndefinedTermError(body, "is not positive")
        case terms.FunctionApplication(function="exp", body=body):
            return np.full((1, 1), enclose_part(body)[0, 0].exp(), dtype=object)
        case terms.PiConstant():
            return np.full((1, 1), arb.pi(), dtype=object)
        case terms.Expectation(body=body) if body.is_scalar:
            return np.full((1, 1), _enclose_root_mean(instance, body, bindings), dtype=object)
        case terms.DerivedForm(kind="derivative" | "power" | "product"):
            return evaluate_partial_form(term, enclose_part)
        case terms.DerivedForm(expansion=expansion):
            return enclose_part(expansion)
    raise UnsupportedExpressionError("A term can be neither evaluated exactly nor enclosed in an interval.")


def _enclose_root_mean(instance: Instance, term: Term, bindings: IndexBindings) -> arb:
    """Enclose E√Q = √(2c) Γ((d + 1)/2) / Γ(d/2), where `term` is √Q and Q is c χ²(d)."""
    match term:
        case terms.DefinitionReference(definition=definition, indices=()):
            return _enclose_root_mean(instance, definition.body, bindings)
        case terms.DerivedForm(kind="abs" | "norm" | "same", expansion=expansion):
            return _enclose_root_mean(instance, expansion, bindings)
        case terms.FunctionApplication(function="sqrt", body=body) if instance.distribution.is_normal(
            body.random_symbols
        ):
            df, scale = match_chi_square(
                instance.distribution, instance.distribution.symbolic_instance.evaluate_scalar(body, bindings)
            )
            if scale > 0:
                return arb(scale * 2).sqrt() * arb((df + 1) / 2).gamma() / arb(df / 2).gamma()
    raise UnsupportedExpressionError("The mean of this quotient or root is not known.")


def _invert_interval(scalar: Array) -> Array:
    if scalar[0, 0].contains(0):
        raise UnsupportedExpressionError("The interval of a divisor contains 0.")
    return 1 / scalar
