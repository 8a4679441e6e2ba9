"""Matrices of a literal size with explicit entries."""

from collections.abc import Sequence
from functools import reduce
from operator import mul

from exactstat.proofs.core.algebra.matrix import Matrix, build_basis_vector
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.language.terms import Index, Size
from exactstat.proofs.core.work import charge_budget


def build_from_rows(rows: Sequence[Sequence[Scalar]]) -> Matrix:
    height, width = Size(offset=len(rows)), Size(offset=len(rows[0]))
    terms = (
        build_basis_vector(height, r) * build_basis_vector(width, c).T * entry
        for r, row in enumerate(rows)
        for c, entry in enumerate(row)
    )
    return Matrix.from_sum((height, width), terms)


def build_identity(size: Size) -> Matrix:
    return Matrix.from_sum(
        (size, size),
        (build_basis_vector(size, k) * build_basis_vector(size, k).T for k in range(size.offset)),
    )


def extract_rows(matrix: Matrix) -> list[list[Scalar]] | None:
    """Return the entries of `matrix` by row, or None if they are not explicit."""
    height, width = matrix.shape
    is_explicit = any(matrix.terms) and all(
        matrix_atom.kind == "basis" for word in matrix.terms for matrix_atom in word
    )
    if not is_explicit:
        return None
    charge_budget(height.offset * width.offset)
    rows = [build_basis_vector(height, r).T * matrix for r in range(height.offset)]
    return [[(row * build_basis_vector(width, c)).scalar for c in range(width.offset)] for row in rows]


def evaluate_at_positions(value: Matrix, index: Index) -> list[Matrix] | None:
    """Evaluate `value` at each position of `index`.

    Return None unless the range of `index` is literal and `index` occurs only in unit vectors.
    """
    indexed_atoms = [atom for atom in value.atoms if index in atom.indices]
    matrix_atoms = [
        part for atom in indexed_atoms for part in (atom.parts if atom.kind == "word" else [None])
    ]
    if not index.size.is_literal or any(
        p is None or (index in p.indices and p.kind != "unit") for p in matrix_atoms
    ):
        return None

    def evaluate_atom(atom: Atom, position: int) -> Scalar:
        vector = build_basis_vector(index.size, position)
        factors = (
            Matrix.from_value(part)
            if index not in part.indices
            else vector.T
            if part.is_transposed
            else vector
            for part in atom.parts
        )
        return reduce(mul, factors).scalar

    return [
        value.substitute_atoms({atom: (1, evaluate_atom(atom, k)) for atom in indexed_atoms})
        for k in range(index.size.offset)
    ]


def reduce_rows(rows: list[list[Scalar]], column_count: int) -> tuple[list[list[Scalar]], Scalar, int]:
    """Apply Gauss-Jordan elimination to the first `column_count` columns of `rows`.

    Return the reduced rows, the determinant and the pivot count. A pivot may be 0 at some values, but the
    results are in lowest terms and do not depend on the pivots.
    """
    rows, determinant, pivot_count = rows.copy(), UNIT, 0
    for column in range(column_count):
        pivot_row = next((r for r in range(pivot_count, len(rows)) if rows[r][column]), None)
        if pivot_row is None:
            determinant = ZERO
            continue
        pivot = rows[pivot_row][column]
        determinant *= pivot if pivot_row == pivot_count else -pivot
        rows[pivot_row], rows[pivot_count] = rows[pivot_count], [entry / pivot for entry in rows[pivot_row]]
        for r, row in enumerate(rows):
            if r != pivot_count and row[column]:
                rows[r] = [
                    entry - row[column] * pivot_row_entry
                    for entry, pivot_row_entry in zip(row, rows[pivot_count], strict=True)
                ]
        pivot_count += 1
    return rows, determinant, pivot_count


def compute_determinant_and_inverse(rows: list[list[Scalar]]) -> tuple[Scalar, Matrix]:
    size = len(rows)
    augmented_rows = [[*row, *(UNIT if c == r else ZERO for c in range(size))] for r, row in enumerate(rows)]
    reduced_rows, determinant, _ = reduce_rows(augmented_rows, size)
    return determinant, build_from_rows([row[size:] for row in reduced_rows])
