"""Signs of scalars that are quadratic forms in a vector."""

from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, transpose_word
from exactstat.proofs.core.algebra.polynomial import Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.kernel.sign_rules import is_integer
from exactstat.proofs.core.language.terms import ONE
from exactstat.proofs.search.diagonals import express_as_words
from exactstat.proofs.search.lemma_builder import filter_by_strictness, find_first_lemma
from exactstat.proofs.search.order import get_matrix_atom_key, list_equivalent_words
lazy from exactstat.proofs.search.search import ProofSearch

HALF = Scalar.from_value(fmpq(1, 2))


class QuadraticForm(NamedTuple):
    """v'Av + 2a'v + c, with A symmetric."""

    vector: Matrix
    quadratic: Matrix
    linear: Matrix
    constant: Scalar


def generate_quadratic_forms(search: ProofSearch, value: Scalar) -> Iterator[QuadraticForm]:
    """Yield the polynomial `value` as a quadratic form in each vector in which its degree is at most 2."""
    vector_atoms = {
        vector_atom
        for atom in value.atoms
        if atom.kind == "word"
        for vector_atom in (atom.parts[0].T, atom.parts[-1])
    }
    for matrix_atom in sorted(
        vector_atoms,
        key=lambda vector_atom: (vector_atom.kind == "unit", get_matrix_atom_key(vector_atom)),
        reverse=True,
    ):
        if form := _extract_quadratic_form(search, value, matrix_atom):
            yield form


def _extract_quadratic_form(
    search: ProofSearch, value: Scalar, matrix_atom: MatrixAtom
) -> QuadraticForm | None:
    size = matrix_atom.shape[0]
    quadratic, linear, constant = [], [], ZERO
    groups = value.numerator.group_terms(
        lambda atom: atom.kind == "word" and matrix_atom in (atom.parts[0].T, atom.parts[-1])
    )
    for monomial, cofactor in groups.items():
        rows = [
            (atom.parts if atom.parts[-1] == matrix_atom else transpose_word(atom.parts))[:-1]
            for atom in monomial
        ]
        term_degree = len(rows) + sum(row[0] == matrix_atom.T for row in rows)
        if term_degree > 2:
            return None
        if term_degree == 0:
            constant = Scalar(cofactor)
        elif term_degree == 1:
            linear.append(Matrix.from_word(rows[0]).T * Scalar(cofactor) * HALF)
        else:
            middle = (
                Matrix.from_word(transpose_word(rows[0]) + rows[1])
                if rows[1:]
                else Matrix.from_word(rows[0][1:], size)
            )
            quadratic.append((middle + middle.T) * (Scalar(cofactor) * HALF))
    normalize = search.rewriter.normalize_value
    return QuadraticForm(
        Matrix.from_value(matrix_atom),
        normalize(Matrix.from_sum((size, size), quadratic)),
        normalize(Matrix.from_sum((size, ONE), linear)),
        constant,
    )


def prove_by_quadratic_form(search: ProofSearch, value: Scalar, strict: bool) -> Iterator[Lemma | None]:
    builder, goal = search.builder, Matrix.from_value(value)
    for form in generate_quadratic_forms(search, value):
        for middle in _generate_homogeneous_matrices(search, form):
            if fact := _prove_form_sign(search, middle, form.vector, strict):
                yield filter_by_strictness(builder.restate_lemma(fact, goal), strict)
        if form.quadratic and (form.linear or form.constant):
            for shift in _generate_shifts(search, form):
                if fact := _prove_form_sign(search, form.quadratic, form.vector + shift, False):
                    yield search.signs.prove_by_subtraction(goal, UNIT, builder.normalize_lemma(fact), strict)


def prove_weighted_form(search: ProofSearch, value: Matrix, strict: bool) -> Lemma | None:
    """Treat a scalar as a quadratic form before its normal form expands diagonal matrices into sums."""
    words = express_as_words(search, value.scalar)
    has_diagonal = search.rewriter.diagonals or any(
        part.kind == "diagonal" for atom in words.atoms if atom.kind == "word" for part in atom.parts
    )
    if not (
        has_diagonal
        and words.denominator.is_constant
        and search.instance_filter.can_be_nonnegative(value, strict=strict)
    ):
        return None
    lemma = find_first_lemma(prove_by_quadratic_form(search, words, strict))
    return lemma and search.builder.restate_lemma(lemma, value)


def _prove_form_sign(search: ProofSearch, middle: Matrix, vector: Matrix, strict: bool) -> Lemma | None:
    sign_lemma = search.signs.prove_nonnegative(middle, strict=strict) if middle else None
    return sign_lemma and search.signs.apply_congruence(sign_lemma, vector, strict=strict)


def _generate_homogeneous_matrices(search: ProofSearch, form: QuadraticForm) -> Iterator[Matrix]:
    """Yield matrices A with v'Av = `form`. Lower-order terms are absorbed into A if v'v or 1'v is known."""
    vector, middle, linear, constant = form
    size, ones_vector = vector.shape[0], algebra.build_ones(vector.shape[0])
    normalize = search.rewriter.normalize_value
    if not linear and not constant:
        yield middle
        return
    squared_norm, entry_sum = normalize(vector.T * vector).scalar, normalize(ones_vector.T * vector).scalar
    if entry_sum == UNIT:
        middle, linear = middle + linear * ones_vector.T + ones_vector * linear.T, linear * ZERO
        yield middle + ones_vector * ones_vector.T * constant
    has_known_norm = (
        vector == ones_vector or squared_norm == UNIT or squared_norm != (vector.T * vector).scalar
    )
    if linear or not has_known_norm or not search.signs.prove_nonzero(squared_norm):
        return
    yield middle + Matrix.from_value(constant / squared_norm, size)
    image = normalize(middle * ones_vector)
    if entry_sum == squared_norm == UNIT and set(image.terms) <= set(ones_vector.terms):
        # Split the constant between I and 11' so that 1 is in the null space of the matrix.
        n = algebra.convert_size(size)
        identity_coefficient = (next(iter(image.terms.values()), ZERO) + constant * n) / (n - UNIT)
        if identity_coefficient.denominator.is_constant:
            yield (
                middle
                + Matrix.from_value(identity_coefficient, size)
                + ones_vector * ones_vector.T * (constant - identity_coefficient)
            )


def _generate_shifts(search: ProofSearch, form: QuadraticForm) -> Iterator[Matrix]:
    """Yield a vector s with As = a, so that `form` is (v + s)'A(v + s) plus a term free of v."""
    normalize = search.rewriter.normalize_value
    if not form.linear:
        yield form.linear
        return
    word, coefficient = next(iter(form.linear.terms.items()))
    inverses = (
        matrix_atom
        for matrix_atom in search.inverses.inverse_atoms
        if matrix_atom.shape == form.quadratic.shape
    )
    candidates = [form.linear, *(Matrix.from_value(inverse) * form.linear for inverse in inverses)]
    candidates += (
        hint
        for hint in search.hints.generate_matrices(form.vector.shape)
        if not hint.symbols & form.vector.symbols
    )
    for candidate in candidates:
        image = normalize(form.quadratic * candidate)
        scale = image.terms.get(word, ZERO) / coefficient
        if image == form.linear * scale and search.signs.prove_nonzero(scale):
            yield normalize(candidate * (UNIT / scale))
            return


def prove_by_trace(search: ProofSearch, value: Scalar, strict: bool) -> Lemma | None:
    """Prove the sign of `value`, a linear combination of traces, from that of a matrix with this trace."""
    groups = value.numerator.group_terms(lambda atom: atom.kind == "trace")
    constant = Scalar(groups.pop((), Polynomial({})))
    if not groups or any(len(monomial) > 1 for monomial in groups):
        return None
    for size in sorted({matrix_atom.shape[0] for (atom,) in groups for matrix_atom in atom.parts}):
        words = [
            next((w for w in list_equivalent_words(atom) if w[0].shape[0] == size), None)
            for (atom,) in groups
        ]
        if all(words):
            parts = (
                Matrix.from_word(word or ()) * Scalar(cofactor)
                for word, cofactor in zip(words, groups.values(), strict=True)
            )
            half_matrix = (
                Matrix.from_sum(
                    (size, size), [*parts, Matrix.from_value(constant / algebra.convert_size(size), size)]
                )
                * HALF
            )
            if sign_lemma := search.signs.prove_nonnegative(half_matrix + half_matrix.T, strict=strict):
                return search.builder.derive_lemma("trace", [sign_lemma])
    return None


def generate_df_bounds(search: ProofSearch) -> Iterator[Lemma]:
    """Yield lemmas that each nonzero sum of squares has at least one degree of freedom."""
    builder = search.builder
    for divisor in [Scalar(factor) for factor in builder.nonzero_lemmas if len(factor.terms) > 1]:
        for form in generate_quadratic_forms(search, divisor):
            if form.linear or form.constant:
                continue
            sign_lemma = search.signs.prove_nonnegative(form.quadratic) or search.signs.prove_nonnegative(
                -form.quadratic
            )
            nonzero = sign_lemma and search.signs.prove_nonzero(
                (form.vector.T * sign_lemma.value * form.vector).scalar
            )
            if not (sign_lemma and nonzero):
                continue
            trace = builder.normalize_lemma(
                builder.derive_lemma("positive_trace", [sign_lemma, nonzero], form.vector)
            )
            builder.record_nonzero(trace)
            for factor in (Scalar(factor) for factor, _ in builder.factor_scalar(trace.value.scalar)):
                positive = is_integer(factor) and search.signs.prove_either_sign(factor, strict=True)
                if positive:
                    yield builder.derive_lemma("integer", [positive])
