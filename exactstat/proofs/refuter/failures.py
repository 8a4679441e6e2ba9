"""Test a statement on one instance."""

from dataclasses import dataclass

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.distributions import Mismatch, find_mismatch
from exactstat.proofs.refuter.instance import IndexBindings, Instance, UndefinedTermError
from exactstat.proofs.refuter.intervals import enclose_difference
from exactstat.proofs.refuter.surds import compute_sign

INEQUALITY_SIGNS = {">": (1,), ">=": (0, 1), "<": (-1,), "<=": (-1, 0)}
_SIGNS_BY_RELATION = {**INEQUALITY_SIGNS, "=": (0,), "!=": (-1, 1), "injective": (-1, 1)}
MIN_DISPLAY_DIGITS = 6
MAX_DISPLAY_DIGITS = 40


@dataclass(frozen=True)
class Failure:
    """The `instance` and `bindings` at which a statement fails.

    One of three fields gives the cause: the values of the `sides`, an `undefined` subterm, or a `mismatch` of
    distributions or of interval enclosures.
    """

    instance: Instance
    bindings: IndexBindings
    sides: tuple[Array, ...] = ()
    undefined: tuple[Term, str] | None = None
    mismatch: Mismatch | None = None


def find_statement_failure(statement: Statement, instance: Instance) -> Failure | None:
    """Return the first failure of `statement` on `instance`, or None.

    Raises `UnsupportedExpressionError` if the test is inconclusive.
    """
    for bindings in instance.iterate_bindings(statement.free_indices):
        if len({bindings[index] for index in statement.distinct_indices}) == 1:
            continue
        try:
            if statement.is_distributional:
                if mismatch := find_mismatch(statement, instance, bindings):
                    return Failure(instance, bindings, mismatch=mismatch)
                continue
            try:
                sides = tuple(instance.evaluate_term(side, bindings) for side in statement.sides)
            except UnsupportedExpressionError:
                if mismatch := _compare_intervals(statement, instance, bindings):
                    return Failure(instance, bindings, mismatch=mismatch)
                continue
        except UndefinedTermError as error:
            return Failure(instance, bindings, undefined=(error.term, error.reason))
        if not _is_relation_satisfied(statement.relation, *sides):
            return Failure(instance, bindings, sides)
    return None


def is_satisfied(statement: Statement, instance: Instance) -> bool:
    """Return whether `statement` passes on `instance`. An inconclusive test counts as false."""
    try:
        return find_statement_failure(statement, instance) is None
    except UnsupportedExpressionError:
        return False


def _compare_intervals(statement: Statement, instance: Instance, bindings: IndexBindings) -> Mismatch | None:
    """Decide `statement` by an entry with disjoint intervals, or raise `UnsupportedExpressionError`."""
    relation, is_scalar = statement.relation, statement.sides[0].is_scalar
    if relation in _SIGNS_BY_RELATION and (is_scalar or relation in ("=", "!=")):
        for left, right, difference in enclose_difference(instance, statement.sides, bindings):
            if difference.contains(0):
                continue
            if (1 if difference > 0 else -1) in _SIGNS_BY_RELATION[relation]:
                return None
            for digit_count in range(MIN_DISPLAY_DIGITS, MAX_DISPLAY_DIGITS):
                first, second = (side.mid().str(digit_count, radius=False) for side in (left, right))
                if first != second:
                    subject = "The left side" if is_scalar else "In one entry, the left side"
                    return Mismatch(f"{subject} is about {first}, and the right side is about {second}.")
    raise UnsupportedExpressionError("The sides have no exact values, and intervals do not separate them.")


def _is_relation_satisfied(relation: str, first: Array, *others: Array) -> bool:
    match relation:
        case "=" | "!=":
            return arrays.is_zero(first - others[0]) == (relation == "=")
        case "injective":
            return bool(first[0, 0]) if first.size == 1 else arrays.compute_rank(first) == first.shape[1]
        case "definite" | "semidefinite":
            components = arrays.decompose_semidefinite(first)
            return components is not None and (relation == "semidefinite" or len(components) == len(first))
    return compute_sign(first[0, 0] - others[0][0, 0]) in INEQUALITY_SIGNS[relation]
