"""Proofs that a value is 0, where rewriting alone is insufficient."""

from collections.abc import Iterator
from contextlib import suppress

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.algebra.sums import create_fresh_index
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import ONE, SCALAR
from exactstat.proofs.core.work import BudgetExceededError, limit_work
from exactstat.proofs.search.lemma_builder import PLUS_ONE
from exactstat.proofs.search.logarithms import generate_logarithm_comparisons
from exactstat.proofs.search.summands import group_summands
lazy from exactstat.proofs.search.search import ProofSearch

ANTISYMMETRY_BUDGET = 30_000


def prove_zero(search: ProofSearch, value: Matrix, remaining_depth: int = 2) -> Lemma | None:
    """Prove `value` = 0, reducing it to another goal at most `remaining_depth` times."""
    builder = search.builder
    if lemma := builder.rewrite_to_zero(value):
        return lemma
    rewrite = search.rewriter.rewrite_value(value)
    lemma = (
        next(filter(None, _generate_attempts(search, rewrite.value, remaining_depth)), None)
        if remaining_depth >= 0
        else None
    )
    return lemma and builder.revert_rewrite(lemma, rewrite, value)


def _generate_attempts(search: ProofSearch, value: Matrix, remaining_depth: int) -> Iterator[Lemma | None]:
    builder = search.builder
    for deferred_equation in map(builder.normalize_lemma, search.completer.deferred_equations):
        word = next(iter(value.terms))
        if deferred_equation.value.shape == value.shape and word in deferred_equation.value.terms:
            multiple = value.terms[word] / deferred_equation.value.terms[word]
            if deferred_equation.value * multiple == value and search.signs.prove_nonzero(
                Scalar(multiple.denominator)
            ):
                yield builder.multiply_equation(Matrix.from_value(multiple), deferred_equation)
    if value.is_scalar:
        yield from _prove_by_merging_sums(search, value.scalar)
        if any(atom.kind == "exp" for atom in value.atoms):
            for factor, _ in builder.factor_polynomial(value.scalar.numerator):
                for equation in generate_logarithm_comparisons(search, factor, "zero"):
                    cofactor = Matrix.from_value(value.scalar / equation.value.scalar)
                    yield builder.multiply_equation(cofactor, equation)
    else:
        yield from _prove_by_invertible_factor(search, value, remaining_depth)
        if any(atom.kind == "diagonal" for atom in value.atoms) or search.rewriter.atom_rules:
            yield _prove_by_rows(search, value, remaining_depth)
    if remaining_depth == 2:
        zero_norm = builder.rewrite_to_zero(Matrix.from_value((value.T * value).trace))
        yield zero_norm and builder.derive_lemma("real", [zero_norm], value)
        if value.is_scalar:
            yield _prove_by_antisymmetry(search, value)


def _prove_by_antisymmetry(search: ProofSearch, value: Matrix) -> Lemma | None:
    """Prove both inequalities. This rarely succeeds, so it has a small budget of its own."""
    with suppress(BudgetExceededError), limit_work(ANTISYMMETRY_BUDGET):
        if (nonnegative := search.signs.prove_nonnegative(value)) and (
            nonpositive := search.signs.prove_nonnegative(-value)
        ):
            return search.builder.derive_lemma("squeeze", [nonnegative, nonpositive])
    return None


def _prove_by_invertible_factor(
    search: ProofSearch, value: Matrix, remaining_depth: int
) -> Iterator[Lemma | None]:
    """Prove `value` = G = 0 from MG = 0 or GM = 0, for each M whose inverse starts or ends a word of G."""
    builder = search.builder
    for full_rank in reversed(list(search.inverses.inverse_atoms.values())) if remaining_depth else ():
        for variant in builder.generate_variants(full_rank, value.indices):
            operand = variant.value
            inverse = Matrix.from_value(algebra.build_inverse_atom(operand))
            [(inverse_atom,)] = inverse.terms
            if any(word[:1] == (inverse_atom,) for word in value.terms) and (
                product := prove_zero(search, operand * value, remaining_depth - 1)
            ):
                relation = builder.derive_lemma("inverse", [variant], True)
                yield builder.combine_equations(
                    value.shape, [(inverse, product, PLUS_ONE), (-PLUS_ONE, relation, value)]
                )
            if any(word[-1:] == (inverse_atom,) for word in value.terms) and (
                product := prove_zero(search, value * operand, remaining_depth - 1)
            ):
                relation = builder.derive_lemma("inverse", [variant], False)
                yield builder.combine_equations(
                    value.shape, [(PLUS_ONE, product, inverse), (-value, relation, PLUS_ONE)]
                )


def _prove_by_rows(search: ProofSearch, value: Matrix, remaining_depth: int) -> Lemma | None:
    """Prove `value` = G = 0 from a generic row, since G = Σ u_i u_i' G."""
    builder = search.builder
    if value.shape[0] == ONE:
        column = _prove_by_rows(search, value.T, remaining_depth)
        return column and builder.derive_lemma("transpose", [column])
    index = create_fresh_index(value.shape[0], value.indices)
    unit = algebra.build_unit_vector(index)
    row = prove_zero(search, unit.T * value, min(remaining_depth, 1))
    term = row and builder.multiply_equation(unit, row)
    sum_lemma = term and builder.sum_lemma(term, [index])
    return sum_lemma and builder.restate_lemma(sum_lemma, value)


def _prove_by_merging_sums(search: ProofSearch, value: Scalar) -> Iterator[Lemma | None]:
    """Merge the sums in `value` that share a range, so that summands with different denominators cancel."""
    builder = search.builder
    for indices, parts in group_summands(value).items():
        merged_summand = Matrix.from_sum(SCALAR, parts)
        difference = builder.derive_lemma(
            "total", [builder.combine_equations(SCALAR, [])], indices, *parts, -merged_summand
        )
        if remainder := builder.rewrite_to_zero(Matrix.from_value(value) - difference.value):
            yield builder.combine_equations(
                SCALAR, [(PLUS_ONE, difference, PLUS_ONE), (PLUS_ONE, remainder, PLUS_ONE)]
            )
