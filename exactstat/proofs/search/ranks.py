"""Normal forms and bounds for ranks."""

from collections.abc import Iterator

from exactstat.proofs.core.algebra.matrix import Matrix, build_rank, transpose_word
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.search.lemma_builder import PLUS_ONE
lazy from exactstat.proofs.search.search import ProofSearch


def simplify_rank(search: ProofSearch, atom: Atom) -> Lemma | None:
    builder = search.builder
    [value] = atom.parts
    if equation := builder.rewrite_to_zero(value * value - value) if value.is_square else None:
        return builder.derive_lemma("rank_of_idempotent", [equation], value)
    for orientation in (value, value.T):
        if full_rank := search.inverses.prove_injective(orientation):
            return builder.derive_lemma(
                "rank_after_injective", [full_rank], Matrix.from_value(UNIT, orientation.shape[1])
            )
    rewrite = search.rewriter.rewrite_value(value)
    if rewrite.lemma and build_rank(rewrite.value) != Scalar.from_value(atom):
        return builder.derive_lemma("rank_of_equals", [rewrite.lemma], value)
    return (
        _simplify_multiple_rank(search, value)
        or _simplify_word_rank(search, value)
        or _simplify_word_rank(search, value.T)
        or _simplify_projector_rank(search, value)
    )


def _simplify_multiple_rank(search: ProofSearch, value: Matrix) -> Lemma | None:
    """Remove a scalar factor from `value`, if that leaves a single word or an idempotent matrix."""
    word, scale = next(iter(value.terms.items()))
    if len(value.terms) > 1:
        square = (
            search.rewriter.normalize_value(value * value) if value.is_square else Matrix(value.shape, {})
        )
        scale = square.terms[word] / scale if word in square.terms else UNIT
        scale = scale if square == value * scale else UNIT
    nonzero = search.signs.prove_nonzero(scale) if scale != UNIT else None
    return nonzero and search.builder.derive_lemma("rank_after_injective", [nonzero], value * (UNIT / scale))


def _simplify_word_rank(search: ProofSearch, value: Matrix) -> Lemma | None:
    (word, coefficient), *others = value.terms.items()
    if others or coefficient != UNIT:
        return None
    for split_index in range(1, len(word)):
        if outer := search.inverses.prove_injective(Matrix.from_word(word[:split_index])):
            return search.builder.derive_lemma(
                "rank_after_injective", [outer], Matrix.from_word(word[split_index:])
            )
    for split_index in range(len(word) // 2, 0, -1):
        if word[:split_index] == transpose_word(word[-split_index:]):
            inner = Matrix.from_word(word[split_index:-split_index], word[-split_index].shape[0])
            if middle := search.signs.prove_nonnegative(inner, strict=True):
                return search.builder.derive_lemma(
                    "rank_of_gram", [middle], Matrix.from_word(word[-split_index:])
                )
    return None


def _simplify_projector_rank(search: ProofSearch, value: Matrix) -> Lemma | None:
    """Use a rule XKX → X for `value` = X: XK is then idempotent, so the rank of X is the trace of XK."""
    builder = search.builder
    for leading_word, (result, lemma) in list(search.rewriter.word_rules.items()):
        if not (
            lemma
            and len(leading_word) > 2
            and result == Matrix.from_value(leading_word[0]) == Matrix.from_value(leading_word[-1]) == value
        ):
            continue
        projector = Matrix.from_word(leading_word[:-1])
        if equation := builder.rewrite_to_zero(projector * projector - projector):
            upper_bound = builder.derive_lemma(
                "rank_of_product", [], Matrix.from_word(leading_word[1:-1]).T, value.T
            )
            lower_bound = builder.derive_lemma("rank_of_product", [], value.T, projector.T)
            reversed_equation = builder.multiply_equation(
                -PLUS_ONE, builder.derive_lemma("rank_of_equals", [lemma], Matrix.from_word(leading_word))
            )
            rank_equation = builder.derive_lemma(
                "squeeze", [upper_bound, builder.derive_lemma("rewrite", [lower_bound, reversed_equation])]
            )
            trace_equation = builder.derive_lemma("rank_of_idempotent", [equation], projector)
            return builder.combine_equations(
                rank_equation.value.shape,
                [(PLUS_ONE, rank_equation, PLUS_ONE), (PLUS_ONE, trace_equation, PLUS_ONE)],
            )
    return None


def generate_rank_bounds(search: ProofSearch, atom: Atom) -> Iterator[Lemma]:
    """Bound the rank `atom` below by 0, and above by each dimension and the rank of each factor."""
    builder = search.builder
    [value] = atom.parts
    yield builder.derive_lemma("rank_of_product", [], Matrix.from_value(0), value)
    for orientation in (value, value.T):
        yield builder.derive_lemma(
            "rank_of_product", [], orientation, Matrix.from_value(UNIT, orientation.shape[1])
        )
        for word, coefficient in orientation.terms.items() if len(orientation.terms) == 1 else ():
            for split_index in range(1, len(word)):
                left, right = (
                    Matrix.from_word(word[:split_index]) * coefficient,
                    Matrix.from_word(word[split_index:]),
                )
                yield builder.normalize_lemma(builder.derive_lemma("rank_of_product", [], left, right))
