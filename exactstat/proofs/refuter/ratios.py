"""Convert a power of a random term to a ratio of polynomials in the base variables."""

from contextlib import suppress
from functools import reduce
from operator import mul
from typing import NamedTuple

from flint import fmpq

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter.instance import IndexBindings, Instance, UndefinedTermError
from exactstat.proofs.refuter.surds import (
    ExactValue,
    cancel_common_factor,
    compute_degree,
)

MAX_EXPONENT = 4


class RationalFunction(NamedTuple):
    """A quotient of two polynomials in the base variables."""

    numerator: ExactValue
    denominator: ExactValue


def find_rational_power(
    symbolic_instance: Instance, term: Term, bindings: IndexBindings
) -> tuple[int, RationalFunction]:
    """Return the first exponent of 1, 2 and 4 that makes `term` a ratio of polynomials, and the ratio."""
    for exponent in (1, 2):
        with suppress(UnsupportedExpressionError):
            return exponent, convert_to_ratio(symbolic_instance, term, bindings, exponent)
    return MAX_EXPONENT, convert_to_ratio(symbolic_instance, term, bindings, MAX_EXPONENT)


def convert_to_ratio(
    symbolic_instance: Instance, term: Term, bindings: IndexBindings, exponent: int
) -> RationalFunction:
    """Return `term` to the power `exponent` as a ratio.

    Raises `UnsupportedExpressionError` if a root remains.
    """
    try:
        value = symbolic_instance.evaluate_scalar(term, bindings)
    except UnsupportedExpressionError:
        pass
    else:
        return RationalFunction(reduce(mul, [value] * exponent), fmpq(1))
    match term:
        case terms.DefinitionReference(definition=definition, indices=indices):
            formal_bindings = {
                formal: bindings[index] for formal, index in zip(definition.indices, indices, strict=True)
            }
            return convert_to_ratio(symbolic_instance, definition.body, formal_bindings, exponent)
        case terms.FunctionApplication(function="sqrt", body=body) if exponent % 2 == 0:
            return convert_to_ratio(symbolic_instance, body, bindings, exponent // 2)
        case terms.Exponentiation(base=base, exponent=2) if exponent < MAX_EXPONENT:
            return convert_to_ratio(symbolic_instance, base, bindings, exponent * 2)
        case terms.DerivedForm(kind="abs" | "norm" | "same" | "scaled", expansion=expansion):
            return convert_to_ratio(symbolic_instance, expansion, bindings, exponent)
        case terms.Multiplication() | terms.Division() if all(part.is_scalar for part in term.parts):
            first, second = (
                convert_to_ratio(symbolic_instance, part, bindings, exponent) for part in term.parts
            )
            if isinstance(term, terms.Division):
                if not second.numerator:
                    raise UndefinedTermError(term.denominator, "is 0")
                second = RationalFunction(second.denominator, second.numerator)
            return _reduce_ratio(first.numerator * second.numerator, first.denominator * second.denominator)
        case terms.Addition(terms=parts):
            total = RationalFunction(fmpq(0), fmpq(1))
            for part_sign, part in parts:
                numerator, denominator = convert_to_ratio(symbolic_instance, part, bindings, 1)
                total = _reduce_ratio(
                    total.numerator * denominator + numerator * total.denominator * part_sign,
                    total.denominator * denominator,
                )
            return RationalFunction(*(reduce(mul, [polynomial] * exponent) for polynomial in total))
    raise UnsupportedExpressionError("This is not a ratio of polynomials in the noise.")


def _reduce_ratio(numerator: ExactValue, denominator: ExactValue) -> RationalFunction:
    """Cancel common factors, unless the ratio is already one of quadratic forms."""
    if max(compute_degree(numerator), compute_degree(denominator)) <= 2:
        return RationalFunction(numerator, denominator)
    return RationalFunction(*cancel_common_factor(numerator, denominator))
