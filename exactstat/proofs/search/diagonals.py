"""Diagonal matrices, and the weighted sums that they represent: a'D(w)c = Σ w_i a_i c_i."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from exactstat.proofs.core.algebra.matrix import (
    Matrix,
    MatrixAtom,
    Word,
    build_ones,
    build_unit_vector,
    transpose_word,
)
from exactstat.proofs.core.algebra.polynomial import ONE_POLYNOMIAL, Atom, Monomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import (
    build_diagonal_atom,
    create_fresh_index,
    open_binder,
    rename_indices,
    sum_over_indices,
)
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import Index
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.lemma_builder import MINUS_ONE, PLUS_ONE
lazy from exactstat.proofs.search.search import ProofSearch


def expand_diagonal(search: ProofSearch, word: Word, position: int) -> Lemma:
    """Derive tr ADB = Σ w_i tr A u_i u_i' B, where D is the diagonal matrix at `position` of `word`."""
    builder, matrix_atom = search.builder, word[position]
    index = create_fresh_index(matrix_atom.shape[0], Matrix.from_word(word).indices)
    column = builder.derive_lemma("diagonal_entry", [], matrix_atom, index)
    prefix, suffix = (
        Matrix.from_word(word[:position]),
        build_unit_vector(index).T * Matrix.from_word(word[position + 1 :]),
    )
    term = builder.derive_lemma("trace", [builder.multiply_equation(prefix, column, suffix)])
    left_side = Matrix.from_value(
        (prefix * Matrix.from_value(matrix_atom) * build_unit_vector(index) * suffix).trace
    )
    return builder.derive_lemma("total", [term], (index,), left_side, term.value - left_side)


def simplify_pair(search: ProofSearch, first: MatrixAtom, second: MatrixAtom) -> Lemma | None:
    """Derive an equation that rewrites the product of two matrix atoms, one of which is diagonal."""
    with suppress(UnsupportedExpressionError):
        match first.kind, second.kind:
            case "diagonal", "diagonal":
                return _multiply_diagonals(search, first, second)
            case "diagonal", "unit":
                return search.builder.derive_lemma("diagonal_entry", [], first, second.parts[0])
            case "diagonal", "ones":
                return _factor_weight(search, first)
            case "unit" | "ones", "diagonal" if lemma := simplify_pair(search, second, first.T):
                return search.builder.derive_lemma("transpose", [lemma])
    return None


def has_factorable_weight(word: Word) -> bool:
    """Whether `word` contains D(w) 1 or its transpose, with several factors in w."""
    for pair in pairwise(word):
        first, second = sorted(pair, key=lambda factor: factor.kind)
        if (first.kind, second.kind) == ("diagonal", "ones"):
            factors = first.parts[1].scalar.factors
            if sum(abs(power) for _, power in factors) > 1:
                return True
    return False


def _multiply_diagonals(search: ProofSearch, first: MatrixAtom, second: MatrixAtom) -> Lemma:
    """Derive D(v) D(w) = D(vw), with vw in normal form."""
    builder = search.builder
    index = create_fresh_index(first.shape[0], first.indices | second.indices)
    column, second_weight = build_unit_vector(index), _get_weight(second, index)
    weight = search.rewriter.rewrite_value(_get_weight(first, index) * second_weight)
    parts = [
        (Matrix.from_value(first), builder.derive_lemma("diagonal_entry", [], second, index), column.T),
        (second_weight, builder.derive_lemma("diagonal_entry", [], first, index), column.T),
        *([(column, weight.lemma, column.T)] if weight.lemma else []),
    ]
    term = builder.combine_equations(first.shape, parts)
    left_side = Matrix.from_word((first, second)) * column * column.T
    return builder.derive_lemma("total", [term], (index,), left_side, term.value - left_side)


def _factor_weight(search: ProofSearch, matrix_atom: MatrixAtom) -> Lemma | None:
    """Derive D(wc) 1 = D(w) c, where D(w) occurs in a rewrite rule."""
    builder = search.builder
    [index], weight = open_binder(matrix_atom)
    for base, (factor, *others) in _generate_factorizations(search, index, weight.scalar):
        vector = None if others else _get_vector(factor, index)
        # A rule can rewrite c back into a diagonal matrix, as it does Z'1 for an indicator matrix Z.
        if vector and not search.rewriter.rewrite_word(vector):
            parts = [
                (PLUS_ONE, builder.derive_lemma("diagonal_entry", [], matrix_atom, index), PLUS_ONE),
                (
                    MINUS_ONE,
                    builder.derive_lemma("diagonal_entry", [], base, index),
                    build_unit_vector(index).T * Matrix.from_word(vector),
                ),
            ]
            return builder.sum_lemma(builder.combine_equations((index.size, weight.shape[1]), parts), [index])
    return None


def contract_sum(search: ProofSearch, atom: Atom) -> Lemma | None:
    """Write Σ w_i a_i c_i as a'D(w)c, and return an equation for the sum if a rule rewrites that word."""
    [index, *other_indices], summand = open_binder(atom)
    if other_indices:
        return None
    for base, factors in _generate_factorizations(search, index, summand.scalar):
        for word, position in _generate_contractions(base, factors, index):
            if (rewrite := search.rewriter.rewrite_word(word)) and rewrite.lemma:
                parts = [
                    (PLUS_ONE, search.builder.derive_lemma("trace", [rewrite.lemma]), PLUS_ONE),
                    (MINUS_ONE, expand_diagonal(search, word, position), PLUS_ONE),
                ]
                if atom in (lemma := search.builder.combine_equations(summand.shape, parts)).value.atoms:
                    return lemma
    return None


def express_as_words(search: ProofSearch, value: Scalar) -> Scalar:
    """Replace each weighted sum in `value` by a'D(w)c, where D(w) occurs in a rewrite rule."""
    substitution = {}
    for atom in (atom for atom in value.atoms if atom.kind == "sum" and len(atom.parts) == 2):
        [index], summand = open_binder(atom)
        for base, factors in _generate_factorizations(search, index, summand.scalar):
            for word, _ in _generate_contractions(base, factors, index):
                substitution[atom] = (1, Matrix.from_word(word).trace)
    return value.substitute_atoms(substitution)


def _generate_contractions(base: MatrixAtom, factors: Monomial, index: Index) -> Iterator[tuple[Word, int]]:
    """Yield the words whose trace is the sum of `factors` weighted by `base`, with the position of `base`."""
    vectors = [vector for factor in factors if (vector := _get_vector(factor, index))]
    if len(vectors) == len(factors):
        left, right = [*vectors, *build_ones(index.size).terms][:2]
        yield (*transpose_word(left), base, *right), len(left)
    elif len(factors) == 1 and factors[0].kind == "word":
        first, *middle, last = factors[0].parts
        if (first.T,) == (last,) in build_unit_vector(index).terms and not any(
            index in f.indices for f in middle
        ):
            for start in range(len(middle)):
                yield (*middle[start:], base, *middle[:start]), len(middle) - start


def _generate_factorizations(
    search: ProofSearch, index: Index, weight: Scalar
) -> Iterator[tuple[MatrixAtom, Monomial]]:
    """Yield each D(w) of the rewrite rules for which `weight` / w is a product of one or two atoms."""
    for base in search.rewriter.diagonals:
        if base.shape[0] == index.size and index not in base.indices:
            quotient = weight / _get_weight(base, index).scalar
            [(monomial, coefficient), *others] = quotient.numerator.terms.items()
            if (
                quotient.denominator is ONE_POLYNOMIAL
                and coefficient == 1
                and not others
                and 1 <= len(monomial) <= 2
            ):
                yield base, monomial


def _get_weight(matrix_atom: MatrixAtom, index: Index) -> Matrix:
    bound_index, weight = matrix_atom.parts
    return rename_indices(weight, {bound_index: index})


def _get_vector(atom: Atom, index: Index) -> Word | None:
    """Return the word c if `atom` is the entry u_i'c at `index`, and c does not depend on `index`."""
    for first, *suffix in (atom.parts, transpose_word(atom.parts)) if atom.kind == "word" else ():
        if first.kind == "unit" and first.parts == (index,) and not any(index in f.indices for f in suffix):
            return tuple(suffix)
    return None


def invert_diagonal(search: ProofSearch, matrix_atom: MatrixAtom) -> Matrix | None:
    """Return D(1/w) for D(w), if w is provably nonzero."""
    [index], weight = open_binder(matrix_atom)
    if not search.signs.prove_nonzero(weight.scalar):
        return None
    return Matrix.from_value(build_diagonal_atom(index, UNIT / weight.scalar))


def generate_weighted_squares(search: ProofSearch, atom: Atom) -> Iterator[Lemma]:
    """For the sum Σ w_i c_i² with w > 0, derive its sign and that of Σ w_i (c_i - weighted mean)²."""
    [index, *other_indices], summand = open_binder(atom)
    if other_indices or index.size.parents:
        return
    for factor, power in summand.scalar.numerator.factors:
        if power < 2 or not (word := _get_vector(factor.atoms[0], index)):
            continue
        weight = Matrix.from_value(summand.scalar / Scalar(factor) ** 2)
        if not search.signs.prove_nonnegative(weight, strict=True):
            continue
        metric = search.signs.prove_nonnegative(
            sum_over_indices([index], build_unit_vector(index) * build_unit_vector(index).T * weight),
            strict=True,
        )
        if metric is None:
            continue
        vector, weight_sum = Matrix.from_word(word), sum_over_indices([index], weight).scalar
        yield search.builder.normalize_lemma(search.signs.apply_congruence(metric, vector, strict=True))
        if search.signs.prove_nonzero(weight_sum):
            mean = sum_over_indices([index], weight * Scalar(factor)).scalar / weight_sum
            yield search.builder.normalize_lemma(
                search.signs.apply_congruence(metric, vector - build_ones(index.size) * mean, strict=True)
            )
