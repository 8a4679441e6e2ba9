"""Inequalities between sums that follow from their summands: termwise comparison, and Cauchy-Schwarz."""

from collections.abc import Iterator
from itertools import combinations, permutations

from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import (
    create_fresh_renaming,
    open_binder,
    rename_indices,
    sum_over_indices,
)
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import SCALAR, Index
from exactstat.proofs.search.bounds import express_as_sum
lazy from exactstat.proofs.search.search import ProofSearch

MAX_SUMMAND_COUNT = 10


def _collect_candidate_summands(search: ProofSearch, value: Scalar) -> dict[tuple[Index, ...], list[Matrix]]:
    """Group the summands of the statement and of `value` by canonical indices, adding 1 to each group."""
    free_indices = Matrix.from_value(value).indices
    summands_by_indices: dict[tuple[Index, ...], dict[Matrix, None]] = {}
    for indices, summand in [
        *search.hints.generate_summands(),
        *filter(None, map(express_as_sum, value.atoms)),
    ]:
        if summand.indices <= free_indices | set(indices):
            renaming = create_fresh_renaming(indices, free_indices)
            summands_by_indices.setdefault(tuple(renaming.values()), {Matrix.from_value(UNIT): None})[
                rename_indices(summand, renaming)
            ] = None
    return {indices: list(summands)[:MAX_SUMMAND_COUNT] for indices, summands in summands_by_indices.items()}


def group_summands(value: Scalar) -> dict[tuple[Index, ...], list[Matrix]]:
    """Group by indices the summands, times their coefficients, of the sums in which `value` is linear."""
    summands_by_indices: dict[tuple[Index, ...], list[Matrix]] = {}
    for monomial, coefficient in value.numerator.group_terms(lambda atom: atom.kind == "sum").items():
        if len(monomial) == 1:
            indices, body = open_binder(monomial[0], Matrix.from_value(value).indices)
            summands_by_indices.setdefault(tuple(indices), []).append(
                body * Scalar.from_quotient(coefficient, value.denominator)
            )
    return summands_by_indices


def generate_termwise_bounds(search: ProofSearch, value: Scalar) -> Iterator[Lemma]:
    """Yield lemmas Σf ≥ Σg from f ≥ g, for the sums in `value` and where Σf - Σg is a multiple of `value`."""
    builder = search.builder
    for indices, parts in group_summands(value).items():
        if len(parts) > 1 and (sign_lemma := search.signs.prove_nonnegative(Matrix.from_sum(SCALAR, parts))):
            yield builder.normalize_lemma(builder.derive_lemma("total", [sign_lemma], indices, *parts))
    for indices, summands in _collect_candidate_summands(search, value).items():
        totals = {f: search.rewriter.normalize_value(sum_over_indices(indices, f)).scalar for f in summands}
        for f, g in permutations(summands, 2):
            difference = totals[f] - totals[g]
            is_multiple = difference and all(
                atom.kind not in ("sum", "word") for atom in (value / difference).atoms
            )
            if is_multiple and (sign_lemma := search.signs.prove_nonnegative(f - g)):
                yield builder.normalize_lemma(builder.derive_lemma("total", [sign_lemma], indices, f, -g))


def generate_cauchy_schwarz_bounds(search: ProofSearch, value: Scalar) -> Iterator[Lemma]:
    """Yield lemmas Σf Σg ≥ (Σh)² for summands with fg = h², by Lagrange's identity."""
    builder, free_indices = search.builder, Matrix.from_value(value).indices
    for indices, summands in _collect_candidate_summands(search, value).items():
        renaming = create_fresh_renaming(indices, [*free_indices, *indices])
        for f, g in combinations(summands, 2):
            if (h := _find_exact_root(search, (f * g).scalar)) is None:
                continue
            parts = [
                f * rename_indices(g, renaming),
                rename_indices(f, renaming) * g,
                h * rename_indices(h, renaming) * Scalar.from_value(-2),
            ]
            if sign_lemma := search.signs.prove_nonnegative(Matrix.from_sum(f.shape, parts)):
                yield builder.normalize_lemma(
                    builder.derive_lemma("total", [sign_lemma], (*indices, *renaming.values()), *parts)
                )


def _find_exact_root(search: ProofSearch, square: Scalar) -> Matrix | None:
    if not square:
        return None
    factors, number = search.builder.factor_scalar(square), square.numerator.leading_coefficient
    if any(power % 2 for _, power in factors) or number < 0 or not (number.p * number.q).is_square():
        return None
    root = Scalar.from_product(Scalar(factor) ** (power // 2) for factor, power in factors)
    return Matrix.from_value(root * Scalar.from_value(fmpq((number.p * number.q).isqrt(), number.q)))
