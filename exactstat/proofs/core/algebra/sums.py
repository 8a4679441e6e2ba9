"""Summation over indices, and renaming of indices.

A summand that contains the unit vector u_i at most twice is contracted into words, by Σ u_i u_i' = I and Σ
u_i = 1. Any other becomes a `sum` atom or a `diagonal` matrix atom, with canonical names for its bound
indices.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby, permutations, product
from math import factorial, prod

from exactstat.proofs.core.algebra import functions
from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.cache import memoize
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word, transpose_word
from exactstat.proofs.core.algebra.polynomial import Atom, Monomial, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.language.terms import ONE, Index, Size, include_parent_indices, sort_parents_first
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget

BOUND_INDEX_NAME = "#"


def create_fresh_renaming(
    indices: Iterable[Index], used_indices: Iterable[Index], renaming: Mapping[Index, Index] = {}
) -> dict[Index, Index]:
    """Extend `renaming` to map `indices`, listed parents first, to indices outside `used_indices`."""
    used_depths = {
        index.depth for index in include_parent_indices(used_indices) if index.name == BOUND_INDEX_NAME
    }
    depths = (depth for depth in count() if depth not in used_depths)
    extended_renaming = dict(renaming)
    for index in indices:
        extended_renaming[index] = Index(
            BOUND_INDEX_NAME, index.size.rename_indices(extended_renaming), next(depths)
        )
    return extended_renaming


def create_fresh_index(size: Size, used_indices: Iterable[Index]) -> Index:
    [index] = create_fresh_renaming([Index("", size)], used_indices).values()
    return index


def open_binder(
    atom: Atom, used_indices: Iterable[Index] = (), renaming: Mapping[Index, Index] = {}
) -> tuple[list[Index], Matrix]:
    """Return the bound indices and the body of a sum or diagonal `atom`, renamed to avoid `used_indices`."""
    *bound_indices, body = atom.parts
    free_renaming = {index: index.rename_indices(renaming) for index in atom.indices}
    fresh_renaming = create_fresh_renaming(
        bound_indices, [*used_indices, *free_renaming.values()], free_renaming
    )
    return [fresh_renaming[index] for index in bound_indices], rename_indices(body, fresh_renaming)


def rename_indices(value: Matrix, renaming: Mapping[Index, Index]) -> Matrix:
    return _rename_in_matrix(value, frozendict(renaming)) if value.indices else value


@memoize
def _rename_in_matrix(value: Matrix, renaming: frozendict[Index, Index]) -> Matrix:
    changed_indices = frozenset(index for index in value.indices if index.rename_indices(renaming) != index)
    if not changed_indices:
        return value
    atoms = [
        atom for atom in value.atoms if atom.indices & changed_indices and not isinstance(atom, MatrixAtom)
    ]
    value = value.substitute_atoms({atom: (1, _rename_in_atom(atom, renaming)) for atom in atoms})
    words = (
        (tuple(_rename_in_matrix_atom(matrix_atom, renaming) for matrix_atom in word), c)
        for word, c in value.terms.items()
    )
    return Matrix.from_terms(value.shape, words)


@memoize
def _rename_in_atom(atom: Atom, renaming: frozendict[Index, Index]) -> Scalar:
    match atom.kind, atom.parts:
        case "size", (size,):
            return algebra.convert_size(size.rename_indices(renaming))
        case "symbol", (symbol, *indices):
            return algebra.build_variable(
                symbol, tuple(index.rename_indices(renaming) for index in indices)
            ).scalar
        case "delta", (first, second):
            return algebra.build_delta(first.rename_indices(renaming), second.rename_indices(renaming))
        case "word" | "trace", matrix_atoms:
            return Matrix.from_word(
                tuple(_rename_in_matrix_atom(matrix_atom, renaming) for matrix_atom in matrix_atoms)
            ).trace
        case "root", (radicand,):
            return algebra.build_square_root(rename_indices(radicand, renaming).scalar)
        case "rank", (body,):
            return algebra.build_rank(rename_indices(body, renaming))
        case "det", (body,):
            return functions.build_determinant(rename_indices(body, renaming))
        case "log", (body,):
            return functions.build_logarithm(rename_indices(body, renaming).scalar)
        case "exp", (body,):
            return functions.build_exponential(rename_indices(body, renaming).scalar)
    return sum_over_indices(*open_binder(atom, renaming=renaming)).scalar


def _rename_in_matrix_atom(matrix_atom: MatrixAtom, renaming: Mapping[Index, Index]) -> MatrixAtom:
    if all(index.rename_indices(renaming) == index for index in matrix_atom.indices):
        return matrix_atom
    if matrix_atom.kind == "unit":
        [(untransposed,)] = algebra.build_unit_vector(matrix_atom.parts[0].rename_indices(renaming)).terms
    elif matrix_atom.kind == "inverse":
        untransposed = algebra.build_inverse_atom(rename_indices(matrix_atom.parts[0], renaming))
    elif matrix_atom.kind in functions.GENERALIZED_INVERSE_KINDS:
        operand = rename_indices(matrix_atom.parts[0], renaming)
        untransposed = functions.build_generalized_inverse(matrix_atom.kind, operand)
    else:
        [index], weight = open_binder(matrix_atom, renaming=renaming)
        untransposed = build_diagonal_atom(index, weight.scalar)
    return untransposed.T if matrix_atom.is_transposed else untransposed


def build_diagonal_atom(index: Index, weight: Scalar) -> MatrixAtom:
    """Return the diagonal matrix whose entry at `index` is `weight`."""
    body = Matrix.from_value(weight)
    canonical_index = create_fresh_index(index.size, body.indices - {index})
    body = rename_indices(body, {index: canonical_index})
    return algebra.create_matrix_atom(
        "diagonal", (index.size, index.size), canonical_index, body, symmetric=True
    )


def sum_over_indices(indices: Iterable[Index], value: Matrix) -> Matrix:
    """Sum `value` over the full ranges of `indices`."""
    bound_indices = frozenset(indices)
    return _sum_matrix(bound_indices, value) if bound_indices else value


@memoize
def _sum_matrix(bound_indices: frozenset[Index], value: Matrix) -> Matrix:
    if bound_indices & include_parent_indices(
        (value.indices | include_parent_indices(bound_indices)) - bound_indices
    ):
        raise UnsupportedExpressionError("The range of a free index depends on a summation index.")
    parts = []
    for word, coefficient in value.terms.items():
        dependent_factors = [
            (f, power)
            for f, power in coefficient.denominator.factors
            if _collect_indices(f.atoms) & bound_indices
        ]
        dependent_denominator = Scalar.from_product(
            Scalar(factor) ** power for factor, power in dependent_factors
        )
        constant_denominator = (Scalar(coefficient.denominator) / dependent_denominator).numerator
        for monomial, cofactor in coefficient.numerator.group_terms(
            lambda atom: atom.indices & bound_indices
        ).items():
            summand = Scalar(Polynomial.from_atoms(monomial)) / dependent_denominator
            parts.append(
                _sum_term(bound_indices, Matrix(value.shape, {word: summand}))
                * Scalar.from_quotient(cofactor, constant_denominator)
            )
    return Matrix.from_sum(value.shape, parts)


def _collect_indices(atoms: Iterable[Atom]) -> frozenset[Index]:
    return frozenset().union(*(atom.indices for atom in atoms))


@memoize
def _sum_term(bound_indices: frozenset[Index], term: Matrix) -> Matrix:
    """Sum `term`, which is one word times one monomial over a denominator.

    Each atom of the monomial and each factor of the denominator depends on one of `bound_indices`.
    """
    charge_budget(20)
    [(word, summand)] = term.terms.items()
    [monomial] = summand.numerator.terms
    for atom in monomial:
        if atom.kind == "sum":
            inner_indices, body = open_binder(atom, bound_indices | term.indices)
            return sum_over_indices(
                bound_indices | set(inner_indices), term * (body.scalar / Scalar.from_value(atom))
            )
    for atom in monomial:
        if atom.kind == "delta" and atom.parts[0].size == atom.parts[1].size:
            eliminated, retained = atom.parts if atom.parts[0] in bound_indices else atom.parts[::-1]
            if eliminated in bound_indices:
                # Rename each index whose range depends on `eliminated`, or it could collide with another.
                children = [
                    i
                    for i in sort_parents_first(bound_indices - {eliminated})
                    if eliminated in include_parent_indices([i])
                ]
                renaming = create_fresh_renaming(
                    children, bound_indices | term.indices, {eliminated: retained}
                )
                return sum_over_indices(
                    (i.rename_indices(renaming) for i in bound_indices - {eliminated}),
                    rename_indices(term, renaming),
                )
    for index in sorted(bound_indices - _collect_parents(bound_indices)):
        if (
            index not in _collect_indices(summand.denominator.atoms)
            and (contraction := _contract_index(index, term)) is not None
        ):
            return sum_over_indices(bound_indices - {index}, contraction)
    word_indices = bound_indices & _collect_indices(word)
    if not word_indices:
        return Matrix(
            term.shape,
            {word: Scalar.from_product(_generate_sum_atoms(bound_indices, monomial, summand.denominator))},
        )
    index = min(word_indices)
    split = _split_at_unit_vectors(word, index)
    if len(word_indices) > 1 or split is None:
        raise UnsupportedExpressionError("A sum of matrices cannot be written as a product without indices.")
    weight = sum_over_indices(bound_indices - {index}, Matrix.from_value(summand)).scalar
    column, row, outer_factor = split
    diagonal_product = column * Matrix.from_value(build_diagonal_atom(index, weight)) * row
    return (
        diagonal_product * outer_factor if outer_factor.shape[0] == ONE else outer_factor * diagonal_product
    )


def _collect_parents(indices: Iterable[Index]) -> frozenset[Index]:
    return include_parent_indices(parent for index in indices for parent in index.size.parents)


def _split_at_unit_vectors(word: Word, index: Index) -> tuple[Matrix, Matrix, Matrix] | None:
    """Split `word` into A, B and C, where it is the product of A u_i u_i' B and a vector or scalar C.

    A missing u_i is supplied by 1'u_i = 1.
    """
    if any(index in matrix_atom.indices and matrix_atom.kind != "unit" for matrix_atom in word):
        return None
    positions = [k for k, matrix_atom in enumerate(word) if index in matrix_atom.indices]
    size, ones_vector = index.size, algebra.build_ones(index.size)
    first, last = positions[0], positions[-1]
    prefix, suffix = word[:first], word[last + 1 :]
    if len(positions) == 2:
        return Matrix.from_word(prefix, size), Matrix.from_word(suffix, size), Matrix.from_value(UNIT)
    if word[first].is_transposed:
        return ones_vector.T, Matrix.from_word(suffix, size), Matrix.from_word(prefix)
    return Matrix.from_word(prefix, size), ones_vector, Matrix.from_word(suffix)


def _contract_index(index: Index, term: Matrix) -> Matrix | None:
    """Sum `term` over `index` without creating a sum atom, or return None if that is impossible."""
    [(word, summand)] = term.terms.items()
    [monomial] = summand.numerator.terms
    dependent_atoms = [atom for atom in monomial if index in atom.indices]
    matrix_atoms = [
        matrix_atom for atom in dependent_atoms if atom.kind == "word" for matrix_atom in atom.parts
    ]
    occurrences = [matrix_atom for matrix_atom in (*word, *matrix_atoms) if index in matrix_atom.indices]
    if (
        len(occurrences) > 2
        or any(atom.kind != "word" for atom in dependent_atoms)
        or any(occurrence.kind != "unit" for occurrence in occurrences)
    ):
        return None
    if not occurrences:
        return term * algebra.convert_size(index.size)
    cofactor = summand / Scalar(Polynomial.from_atoms(dependent_atoms))
    size = index.size
    # Transpose each scalar word as needed so that it ends in u_i, and remove that factor.
    rows = [
        (atom.parts if index in atom.parts[-1].indices else transpose_word(atom.parts))[:-1]
        for atom in dependent_atoms
    ]
    if rows and index in rows[0][0].indices:
        return Matrix(term.shape, {word: cofactor}) * Matrix.from_word(rows[0][1:], size).trace
    vectors = [Matrix.from_word(row).T for row in rows] + [algebra.build_ones(size)]
    if index not in _collect_indices(word):
        return Matrix(term.shape, {word: cofactor}) * (vectors[0].T * vectors[1])
    position = next(k for k, matrix_atom in enumerate(word) if index in matrix_atom.indices)
    prefix, suffix = word[:position], word[position + 1 :]
    if len(occurrences) == 2 and not dependent_atoms:
        return Matrix.from_word(prefix + suffix[1:], size) * cofactor
    if word[position].is_transposed:
        return Matrix.from_word(prefix) * (vectors[0].T * Matrix.from_word(suffix, size)) * cofactor
    return Matrix.from_word(prefix, size) * vectors[0] * Matrix.from_word(suffix) * cofactor


def _generate_sum_atoms(
    bound_indices: frozenset[Index], monomial: Monomial, denominator: Polynomial
) -> Iterator[Scalar]:
    """Yield one sum atom for each set of `bound_indices` that shared factors connect."""
    factors = [(Scalar.from_value(atom), atom.indices) for atom in monomial]
    factors += [
        (Scalar(factor) ** -power, _collect_indices(factor.atoms)) for factor, power in denominator.factors
    ]
    factors += [(UNIT, include_parent_indices([index])) for index in sorted(bound_indices)]
    groups: list[tuple[Scalar, frozenset[Index]]] = []
    for factor, indices in factors:
        connected_groups = [group for group in groups if group[1] & indices]
        groups = [group for group in groups if not group[1] & indices]
        body = Scalar.from_product([factor, *(group[0] for group in connected_groups)])
        groups.append((body, (indices & bound_indices).union(*(group[1] for group in connected_groups))))
    for body, indices in groups:
        yield _build_sum_atom(indices, Matrix.from_value(body))


def _build_sum_atom(bound_indices: frozenset[Index], body: Matrix) -> Scalar:
    def get_range_key(index: Index) -> tuple[int, Size]:
        return len(include_parent_indices([index])), index.size._replace(parents=())

    free_indices = (body.indices | include_parent_indices(bound_indices)) - bound_indices
    interchangeable_groups = [
        list(group)
        for _, group in groupby(sorted(sorted(bound_indices), key=get_range_key), key=get_range_key)
    ]
    charge_budget(prod(factorial(len(group)) for group in interchangeable_groups))
    candidates = []
    for orders in product(*map(permutations, interchangeable_groups)):
        order: Sequence[Index] = [*group for group in orders]
        renaming = create_fresh_renaming(order, free_indices)
        canonical_indices = [renaming[index] for index in order]
        summand = rename_indices(body, renaming).scalar
        # Renaming may negate a divisor, and the atom's summand must have coefficient 1.
        scale = Scalar.from_value(summand.numerator.leading_coefficient)
        candidates.append(
            (algebra.create_scalar_atom("sum", *canonical_indices, Matrix.from_value(summand / scale)), scale)
        )
    canonical_atom, scale = min(candidates, key=lambda candidate: candidate[0])
    return Scalar.from_value(canonical_atom) * scale
