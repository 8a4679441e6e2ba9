"""The claims that together prove a statement."""

from collections.abc import Iterator
from typing import NamedTuple

from exactstat.proofs.core.algebra.matrix import Matrix, build_delta
from exactstat.proofs.core.algebra.moments import SymbolEntry, collect_random_symbols, compute_degree
from exactstat.proofs.core.algebra.scalar import ZERO
from exactstat.proofs.core.algebra.sums import create_fresh_renaming, rename_indices
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Claim
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import ONE, Term, sort_parents_first
from exactstat.proofs.core.work import UnsupportedExpressionError


class Goal(NamedTuple):
    """A distributional goal may depend on almost-sure claims, but not on a hypothesis about a random outcome.

    For a pointwise goal the reverse holds.
    """

    claim: Claim
    is_distributional: bool
    statement: Statement


def generate_goals(translator: TermTranslator, statement: Statement) -> Iterator[Goal]:
    """Yield the conditions under which the sides are defined, innermost first, and then the relation."""
    is_distributional = statement.is_distributional or (statement.has_moment and not statement.is_random)
    for condition, is_in_expectation in statement.iterate_conditions():
        yield Goal(
            translate_statement(translator, condition), is_distributional or is_in_expectation, condition
        )
    is_independence = statement.relation == "independent"
    for claim in (
        _generate_independence_claims(translator, *statement.sides)
        if is_independence
        else [translate_statement(translator, statement)]
    ):
        if statement.distinct_indices and not claim.parameters:
            substitution = dict.fromkeys(build_delta(*statement.distinct_indices).atoms, (1, ZERO))
            claim = claim._replace(value=claim.value.substitute_atoms(substitution))
        yield Goal(claim, is_distributional, statement)


def translate_statement(translator: TermTranslator, statement: Statement) -> Claim:
    first, *others = map(translator.translate_term, statement.sides)
    if statement.relation in ("<", "<=", ">", ">=", "definite", "semidefinite") and not first.is_square:
        raise UnsupportedExpressionError(
            f"The relation {statement.relation!r} needs a scalar or a square matrix."
        )
    match statement.relation:
        case "=":
            return Claim("zero", first - others[0])
        case "!=":
            difference = first - others[0]
            return Claim(
                "injective",
                difference
                if difference.shape[1] == ONE
                else Matrix.from_value((difference.T * difference).trace),
            )
        case ">" | ">=":
            return Claim("definite" if statement.relation == ">" else "semidefinite", first - others[0])
        case "<" | "<=":
            return Claim("definite" if statement.relation == "<" else "semidefinite", others[0] - first)
        case "independent":
            raise UnsupportedExpressionError(
                "Independence cannot be assumed of a formula, only of declared random variables."
            )
        case kind:
            return Claim(kind, first, tuple(others))


def _generate_independence_claims(translator: TermTranslator, left: Term, right: Term) -> Iterator[Claim]:
    """Each side is a function of linear and quadratic forms, and Γ must be 0 for each pair of them.

    See `distribution_rules` for the definition of Γ.
    """
    random_symbols = left.random_symbols | right.random_symbols
    if not left.random_symbols & right.random_symbols and translator.givens.are_independent(random_symbols):
        return
    if not translator.givens.are_jointly_normal(random_symbols):
        raise UnsupportedExpressionError(
            "Independence is proved only for normal variables, or for variables assumed independent."
        )
    left_forms, right_forms = list(_extract_forms(translator, left)), list(_extract_forms(translator, right))
    if left_forms != [translator.translate_term(left)] or right_forms != [translator.translate_term(right)]:
        # The indices of a subterm may be bound, or local to a definition, so each form gets fresh ones.
        left_forms = [
            rename_indices(first, create_fresh_renaming(sort_parents_first(first.indices), ()))
            for first in left_forms
        ]
        used_indices = [*first.indices for first in left_forms]
        right_forms = [
            rename_indices(second, create_fresh_renaming(sort_parents_first(second.indices), used_indices))
            for second in right_forms
        ]
    for first in left_forms:
        for second in right_forms:
            yield Claim("zero", translator.moments.compute_gradient_product(first, second))
            if compute_degree(first, random_symbols) == compute_degree(second, random_symbols) == 2:
                # Γ = 0 allows a skew-symmetric AVB. Γ = 0 for each partial derivative excludes that.
                for symbol in sorted(collect_random_symbols(first), key=lambda symbol: symbol.serial):
                    entry = Matrix.from_value(
                        SymbolEntry.create_generic(symbol, first.indices | second.indices).value
                    )
                    yield Claim(
                        "zero",
                        translator.moments.compute_gradient_product(
                            translator.moments.compute_gradient_product(first, entry), second
                        ),
                    )


def _extract_forms(translator: TermTranslator, term: Term) -> Iterator[Matrix]:
    if not term.random_symbols:
        return
    try:
        value = translator.translate_term(term)
        is_form = value.shape[1] == ONE and compute_degree(value, collect_random_symbols(value)) <= 2
    except UnsupportedExpressionError:
        is_form = False
    if is_form:
        yield value
        return
    if not term.parts:
        raise UnsupportedExpressionError("Independence is not proved for a random matrix.")
    for part in term.parts:
        yield from _extract_forms(translator, part)
