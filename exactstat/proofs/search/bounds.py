"""Nonnegative expressions that contain a given atom, for subtraction from a polynomial."""

from collections.abc import Iterator

from exactstat.proofs.core.algebra.matrix import Matrix, Word, build_unit_vector, convert_size
from exactstat.proofs.core.algebra.moments import SymbolEntry, compute_degree, differentiate_polynomial
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import create_fresh_index, open_binder, rename_indices
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import ONE, Index
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.diagonals import generate_weighted_squares
from exactstat.proofs.search.lemma_builder import generate_renamings
from exactstat.proofs.search.logarithms import generate_logarithm_bounds, generate_logarithm_comparisons
from exactstat.proofs.search.order import list_equivalent_words
from exactstat.proofs.search.ranks import generate_rank_bounds
lazy from exactstat.proofs.search.search import ProofSearch


def express_as_sum(
    atom: Atom, used_indices: frozenset[Index] = frozenset()
) -> tuple[list[Index], Matrix] | None:
    """Return the indices and the summand of `atom`, if it is a sum, an inner product or a vector total."""
    if atom.kind == "sum":
        return open_binder(atom, used_indices)
    for first, *suffix in list_equivalent_words(atom) if atom.kind == "word" else ():
        if first.kind == "ones" or (len(suffix) == 1 and not atom.indices):
            index = create_fresh_index(first.shape[1], atom.indices | used_indices)
            return [index], (Matrix.from_value(first) * build_unit_vector(index)) * (
                build_unit_vector(index).T * Matrix.from_word(tuple(suffix))
            )
    return None


def generate_basic_bounds(search: ProofSearch, value: Scalar, atom: Atom, strict: bool) -> Iterator[Lemma]:
    """Yield bounds on `atom`, and squares of expressions that are linear in it."""
    builder = search.builder
    yield from _generate_atom_bounds(search, atom, strict)
    if atom.kind == "log":
        yield from generate_logarithm_bounds(search, value, atom)
    if atom.kind == "exp":
        yield from generate_logarithm_comparisons(
            search, value.numerator, "definite" if strict else "semidefinite"
        )
    if atom in search.rewriter.atom_rules:
        # An equation for the square of an atom turns these squares into bounds on the atom.
        yield from (
            builder.normalize_lemma(
                builder.derive_gram_sign(Matrix.from_value(Scalar.from_value(atom) + Scalar.from_value(k)))
            )
            for k in (0, -1, 1)
        )
    powers = value.numerator.group_by_power(atom)
    if max(powers) >= 2:
        max_power = max(powers)
        linear_factor = Scalar(powers[max_power]) * Scalar.from_value(atom) * Scalar.from_value(2) + Scalar(
            powers.get(max_power - 1, Polynomial({}))
        )
        for base in dict.fromkeys([linear_factor, Scalar.from_value(atom)]):
            nonzero = (
                search.signs.prove_nonzero(base)
                if strict and base == Scalar.from_value(atom) != value
                else None
            )
            yield builder.derive_gram_sign(Matrix.from_value(base), *filter(None, [nonzero]))


def _generate_atom_bounds(search: ProofSearch, atom: Atom, strict: bool) -> Iterator[Lemma]:
    builder, prove_nonnegative = search.builder, search.signs.prove_nonnegative
    match atom.kind:
        case "size":
            yield builder.derive_lemma("size", [], atom.parts[0])
        case "pi":
            yield builder.derive_lemma("pi_sign", [])
        case "exp":
            yield builder.derive_lemma("exp_sign", [], atom.parts[0])
        case "det" if sign_lemma := _prove_strongest_sign(search, atom.parts[0]):
            yield builder.derive_lemma("det_sign", [sign_lemma])
        case "rank":
            yield from generate_rank_bounds(search, atom)
        case "root" if radicand := prove_nonnegative(atom.parts[0], strict=strict) or prove_nonnegative(
            atom.parts[0]
        ):
            yield builder.derive_lemma("root_sign", [radicand])
        case "word" | "trace":
            for word in list_equivalent_words(atom):
                for lemma in search.definiteness.generate_congruences(word, strict=strict):
                    yield _reduce_to_scalar(search, lemma)
    if strict and atom.kind == "sum":
        yield from generate_weighted_squares(search, atom)
    if (summation := express_as_sum(atom)) and (atom.kind == "sum" or search.signs.has_indexed_lemmas):
        bound_indices, body = summation
        for summand in [body] if body.symbols else [body - Matrix.from_value(UNIT), body]:
            if lower_bound := prove_nonnegative(summand, strict=strict) or prove_nonnegative(summand):
                yield builder.sum_lemma(lower_bound, bound_indices)


def generate_contextual_bounds(search: ProofSearch, value: Scalar, atom: Atom) -> Iterator[Lemma]:
    """Yield bounds on `atom` that depend on the rest of `value`.

    They come from residual forms, traces, Cauchy-Schwarz, single terms of sums and squared gradients.
    """
    builder, indices = search.builder, Matrix.from_value(value).indices
    for word in list_equivalent_words(atom) if atom.kind in ("word", "trace") else ():
        yield from (
            _reduce_to_scalar(search, lemma) for lemma in search.definiteness.generate_residual_forms(word)
        )
        if atom.kind == "trace":
            yield from map(builder.normalize_lemma, _generate_trace_bounds(search, value, word))
    if atom.kind == "word" and len(atom.parts) == 3 and atom.parts[1].kind == "inverse":
        # Cauchy-Schwarz in the metric of K: (v'Kv)(v'K⁻¹v) ≥ (v'v)².
        inverse, vector = Matrix.from_value(atom.parts[1]), Matrix.from_value(atom.parts[2])
        form = vector.T * atom.parts[1].parts[0] * vector
        if sign_lemma := search.signs.prove_nonnegative(inverse * form - vector * vector.T):
            yield builder.normalize_lemma(builder.derive_lemma("congruence", [sign_lemma], vector))
    if summation := express_as_sum(atom, indices):
        bound_indices, body = summation
        for renaming in generate_renamings(frozenset(bound_indices), indices - atom.indices):
            if summand := search.signs.prove_nonnegative(rename_indices(body, renaming)):
                yield builder.derive_lemma("one_term", [summand], *dict.fromkeys(renaming.values()))
    if atom.kind == "sum":
        yield from _generate_squared_gradients(search, value, atom)


def _reduce_to_scalar(search: ProofSearch, lemma: Lemma) -> Lemma:
    return search.builder.normalize_lemma(
        lemma if lemma.value.is_scalar else search.builder.derive_lemma("trace", [lemma])
    )


def _prove_strongest_sign(search: ProofSearch, value: Matrix) -> Lemma | None:
    return search.signs.prove_nonnegative(value, strict=True) or search.signs.prove_nonnegative(value)


def _generate_trace_bounds(search: ProofSearch, value: Scalar, word: Word) -> Iterator[Lemma]:
    """Yield lemmas that the trace of a product of two semidefinite matrices, or of a Gram matrix, is ≥ 0."""
    builder, product, size = search.builder, Matrix.from_word(word), word[0].shape[0]
    pairs = [
        (Matrix.from_word(word[:split_index]), Matrix.from_word(word[split_index:]))
        for split_index in range(1, len(word))
    ]
    for vector in (Matrix.from_value(atom.parts[-1]) for atom in value.atoms if atom.kind == "word"):
        if vector.shape[0] == size:
            pairs.append((product, Matrix.from_value((vector.T * vector).scalar, size) - vector * vector.T))
    for left, right in pairs:
        first = _prove_strongest_sign(search, left) if left.is_square else None
        if first and (second := _prove_strongest_sign(search, right)):
            yield builder.derive_lemma("trace_of_product", [first, second])
    gram_factor = Matrix.from_word(word[len(word) // 2 :])
    if gram_factor.is_square and gram_factor.T * gram_factor == product:
        for other in (
            Matrix.from_value(gram_factor.trace / convert_size(size), size),
            gram_factor.T,
            -gram_factor.T,
        ):
            yield builder.derive_lemma("trace", [builder.derive_gram_sign(gram_factor - other)])


def _generate_squared_gradients(search: ProofSearch, value: Scalar, atom: Atom) -> Iterator[Lemma]:
    """Yield squared gradients of `value`.

    The squared gradient of y'Ay is a multiple of y'Ay if A is a multiple of a projector.
    """
    builder, expression = search.builder, Matrix.from_value(value)
    for symbol in sorted(atom.symbols, key=lambda symbol: -symbol.serial):
        try:
            if symbol.shape[1] != ONE or compute_degree(Matrix.from_value(atom), frozenset([symbol])) != 2:
                continue
            entry = SymbolEntry.create_generic(symbol, expression.indices)
            gradient = search.rewriter.normalize_value(differentiate_polynomial(expression, entry))
            second_derivative = differentiate_polynomial(
                differentiate_polynomial(Matrix.from_value(atom), entry), entry
            ).scalar
        except UnsupportedExpressionError:
            continue
        square = builder.derive_gram_sign(gradient)
        weight = search.signs.prove_nonnegative(
            Matrix.from_value(second_derivative), strict=True
        ) and search.signs.prove_nonnegative(Matrix.from_value(UNIT / second_derivative))
        for summand in [square, *([builder.derive_lemma("scale", [weight, square])] if weight else [])]:
            yield builder.normalize_lemma(builder.sum_lemma(summand, entry.indices))
