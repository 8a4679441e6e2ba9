"""Linear algebra on arrays of exact numbers."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from exactstat.proofs.core.work import charge_budget
from exactstat.proofs.refuter.surds import ExactValue, compute_reciprocal, compute_sign

# A two-dimensional numpy array of `Exact` objects.
type Array = Any


def build_array(rows: Iterable[Iterable[ExactValue]]) -> Array:
    return np.array(
        [[fmpq(cell) if isinstance(cell, int) else cell for cell in row] for row in rows], dtype=object
    )


def build_scalar(value: ExactValue) -> Array:
    result = np.empty((1, 1), dtype=object)
    result[0, 0] = fmpq(value) if isinstance(value, int) else value
    return result


def build_constant(row_count: int, column_count: int, value: int) -> Array:
    charge_budget(1 + row_count * column_count // 8)
    return np.full((row_count, column_count), fmpq(value), dtype=object)


def build_identity(size: int) -> Array:
    result = build_constant(size, size, 0)
    np.fill_diagonal(result, fmpq(1))
    return result


def _is_rational(matrix: Array) -> bool:
    return {*map(type, matrix.flat)} <= {fmpq, int}


def multiply_matrices(left: Array, right: Array) -> Array:
    charge_budget(1 + left.size * right.shape[1] // 4)
    if not (_is_rational(left) and _is_rational(right)):
        # Multiplying these entries can exceed the budget, and numpy's matmul crashes if an entry raises.
        return reduce(np.add, (left[:, [k]] * right[[k]] for k in range(len(right))))
    return left @ right


def is_zero(value: Array) -> bool:
    return not any(value.flat)


def compute_rref(matrix: Array) -> tuple[Array, list[int]]:
    """Return the reduced row echelon form of `matrix` and its pivot columns."""
    charge_budget(1 + matrix.size * min(matrix.shape) // 8)
    if _is_rational(matrix):
        echelon, rank = fmpq_mat(matrix.tolist()).rref()
        rows = echelon.tolist()
        return np.array(rows, dtype=object), [
            next(k for k, cell in enumerate(row) if cell) for row in rows[:rank]
        ]
    matrix = matrix.copy()
    pivots: list[int] = []
    for column in range(matrix.shape[1]):
        pivot_count = len(pivots)
        if nonzero_rows := [r for r in range(pivot_count, len(matrix)) if matrix[r, column]]:
            pivot_row = matrix[nonzero_rows[0]] * compute_reciprocal(matrix[nonzero_rows[0], column])
            matrix[nonzero_rows[0]] = matrix[pivot_count]
            matrix -= np.outer(matrix[:, column], pivot_row)
            matrix[pivot_count] = pivot_row
            pivots.append(column)
    return matrix, pivots


def compute_rank(matrix: Array) -> int:
    if _is_rational(matrix):
        charge_budget(1 + matrix.size * min(matrix.shape) // 8)
        return int(fmpq_mat(matrix.tolist()).rank())
    return len(compute_rref(matrix)[1])


def invert_matrix(matrix: Array) -> Array | None:
    size = len(matrix)
    if size == 1:
        return build_scalar(compute_reciprocal(matrix[0, 0])) if matrix[0, 0] else None
    echelon, pivots = compute_rref(np.hstack([matrix, build_identity(size)]))
    return echelon[:, size:] if pivots[-1] < size else None


def compute_generalized_inverse(matrix: Array, *, is_moore_penrose: bool) -> Array:
    """Return the Moore-Penrose inverse of `matrix`, or else a generic generalized inverse."""
    echelon, pivots = compute_rref(matrix)
    inverse = build_constant(matrix.shape[1], len(matrix), 0)
    if pivots:
        columns, rows = matrix[:, pivots].T, echelon[: len(pivots)].T
        core = invert_matrix(reduce(multiply_matrices, [columns, matrix, rows]))
        inverse = reduce(multiply_matrices, [rows, core, columns])
    if is_moore_penrose:
        return inverse
    # Every generalized inverse is A⁺ + Z - A⁺AZAA⁺ for some Z.
    shift = build_array(
        [(r + 1) * (r + 2 * c + 1) % 5 for c in range(len(matrix))] for r in range(len(inverse))
    )
    return inverse + shift - reduce(multiply_matrices, [inverse, matrix, shift, matrix, inverse])


def compute_determinant(matrix: Array) -> ExactValue:
    """Return the determinant of the square `matrix`, by elimination on its first column."""
    determinant: ExactValue = fmpq(1)
    while len(matrix):
        row = next((r for r in range(len(matrix)) if matrix[r, 0]), None)
        if row is None:
            return fmpq(0)
        determinant = determinant * matrix[row, 0] * (-1) ** row
        pivot_row = matrix[[row], 1:] * compute_reciprocal(matrix[row, 0])
        others = np.delete(matrix, row, axis=0)
        charge_budget(1 + others.size // 4)
        matrix = others[:, 1:] - others[:, :1] * pivot_row
    return determinant


def decompose_semidefinite(matrix: Array) -> list[tuple[ExactValue, Array]] | None:
    """Return pairs (d, v), d > 0, with `matrix` = Σ d v v', or None unless it is symmetric positive
    semidefinite.
    """
    if not is_zero(matrix - matrix.T):
        return None
    components = []
    for k in range(len(matrix)):
        pivot = matrix[k, k]
        if compute_sign(pivot) > 0:
            column = matrix[:, k : k + 1] * compute_reciprocal(pivot)
            components.append((pivot, column))
            matrix = matrix - multiply_matrices(column, column.T) * pivot
    return components if is_zero(matrix) else None
