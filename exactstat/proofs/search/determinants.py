"""The normal form of a determinant: a product of determinants that no rule splits further."""

from collections.abc import Iterator

from exactstat.proofs.core.algebra.functions import build_determinant
from exactstat.proofs.core.algebra.matrix import Matrix, Word, build_selector
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import SCALAR, sum_sizes
from exactstat.proofs.search.lemma_builder import MINUS_ONE, PLUS_ONE, find_first_lemma
lazy from exactstat.proofs.search.search import ProofSearch


def simplify_determinant(search: ProofSearch, atom: Atom) -> Lemma | None:
    """Return the lemma that the `det` atom equals a simpler scalar, or None."""
    [operand] = atom.parts
    rewrite = search.rewriter.rewrite_value(operand)
    if rewrite.lemma and build_determinant(rewrite.value) != Scalar.from_value(atom):
        return search.builder.derive_lemma("det_of_equals", [rewrite.lemma], operand)
    lemma = find_first_lemma(*_generate_attempts(search, value) for value in (operand, operand.T))
    if lemma:
        search.builder.record_nonzero(lemma)
    return lemma


def derive_squared_determinant(search: ProofSearch, atom: Atom) -> Lemma | None:
    """Return the lemma (det Q)² = 1, if the operand Q of the `det` atom is orthogonal."""
    builder, [operand] = search.builder, atom.parts
    gram = operand.T * operand
    if not (equation := builder.rewrite_to_zero(gram - Matrix.from_value(UNIT, gram.shape[0]))):
        return None
    parts = [
        (PLUS_ONE, builder.derive_lemma("det_of_equals", [equation], gram), PLUS_ONE),
        (MINUS_ONE, builder.derive_lemma("det_of_product", [], operand.T, operand), PLUS_ONE),
    ]
    return builder.combine_equations(SCALAR, parts)


def _generate_attempts(search: ProofSearch, value: Matrix) -> Iterator[Lemma | None]:
    yield from _split_blocks(search, value)
    (word, coefficient), *other_terms = value.terms.items()
    scale = value.terms.get((), UNIT) if other_terms else coefficient
    if scale != UNIT and (positive := search.signs.prove_nonnegative(Matrix.from_value(scale), strict=True)):
        yield search.builder.derive_lemma("det_of_multiple", [positive], value * (UNIT / scale))
    if other_terms:
        yield from _split_update(search, value)
    elif word and coefficient == UNIT:
        yield from _split_word(search, word)


def _split_word(search: ProofSearch, word: Word) -> Iterator[Lemma | None]:
    builder, first = search.builder, word[0]
    for position in range(1, len(word)):
        if word[position].shape[0] == first.shape[0]:
            left, right = Matrix.from_word(word[:position]), Matrix.from_word(word[position:])
            yield builder.derive_lemma("det_of_product", [], left, right)
    if len(word) == 1 and first.kind == "inverse":
        full_rank = search.inverses.prove_injective(first.parts[0])
        yield full_rank and builder.derive_lemma("det_of_inverse", [full_rank])
    if len(word) == 1 and first.kind == "diagonal":
        positive = search.signs.prove_nonnegative(first.parts[1], strict=True)
        yield positive and builder.derive_lemma("det_of_diagonal", [positive], first)


def _split_update(search: ProofSearch, value: Matrix) -> Iterator[Lemma | None]:
    """Split det(A + UV) into det A det(I + VA⁻¹U), if V has one row or the result precedes `value`."""
    builder, identity = search.builder, Matrix.from_value(UNIT, value.shape[0])
    updates = [(inverse, u, v.T) for inverse, u, v in search.inverses.generate_rank_one_updates(value)]
    if len(value.terms) == 2 and value.terms.get(()) == UNIT:
        [(word, coefficient)] = (value - identity).terms.items()
        splits = [
            (Matrix.from_word(word[:k]) * coefficient, Matrix.from_word(word[k:]))
            for k in range(1, len(word))
        ]
        updates += [
            (identity, left, right)
            for left, right in splits
            if str(build_determinant(Matrix.from_value(UNIT, right.shape[0]) + right * left))
            < str(build_determinant(value))
        ]
    for inverse, left, right in updates:
        base = value - left * right
        if len(base.terms) >= len(value.terms):
            continue
        update = builder.derive_lemma("det_of_update", [], base, inverse * left, right)
        if equation := builder.rewrite_to_zero(left * right - base * inverse * left * right):
            equality = builder.derive_lemma("det_of_equals", [equation], value)
            yield builder.combine_equations(
                SCALAR, [(PLUS_ONE, lemma, PLUS_ONE) for lemma in (equality, update)]
            )


def _split_blocks(search: ProofSearch, value: Matrix) -> Iterator[Lemma]:
    """Split the determinant of two rows of blocks by a Schur complement."""
    builder, size = search.builder, value.shape[0]
    partitions = {size.blocks, *(atom.parts[1:] for atom in value.atoms if atom.kind == "selector")}
    for blocks in sorted(blocks for blocks in partitions if len(blocks) == 2 and sum_sizes(blocks) == size):
        for is_reversed in (False, True):
            first, second = (build_selector(blocks, int(position != is_reversed)) for position in (0, 1))
            pivot, corner = first.T * value * first, first.T * value * second
            for inverse in _generate_inverse_candidates(search, search.rewriter.normalize_value(pivot)):
                quotient = inverse * corner
                if equation := builder.rewrite_to_zero(pivot * quotient - corner):
                    yield builder.derive_lemma(
                        "det_of_blocks", [equation], value, blocks, is_reversed, quotient
                    )


def _generate_inverse_candidates(search: ProofSearch, pivot: Matrix) -> Iterator[Matrix]:
    """Yield possible inverses of `pivot`. The first is 0, which suffices for a triangular matrix."""
    yield Matrix(pivot.shape, {})
    if list(pivot.terms) == [()] and search.signs.prove_nonzero(pivot.terms[()]):
        yield Matrix.from_value(UNIT / pivot.terms[()], pivot.shape[0])
    yield from (
        Matrix.from_value(atom) for atom in search.inverses.inverse_atoms if atom.shape == pivot.shape
    )
