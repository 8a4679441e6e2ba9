"""The normal equations, solved by eliminating their diagonal block first.

With the columns ordered as (diagonal, dense, response), the cross products are

    | D   B |
    | B'  C |

and only the Schur complement C - B'D⁻¹B remains to be solved. S is its part for the dense columns.
The entries are rationals or, for irrational data, intervals; the algebra is the same.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from exactstat.errors import InputError
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.scalars import Scalar, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray

type FlintMatrix = Any
"""A FLINT matrix of rationals, or an Arb matrix of intervals."""


def to_flint_matrix(entries: ObjectArray | FlintMatrix) -> FlintMatrix:
    if not isinstance(entries, np.ndarray):
        return entries
    flat_entries = entries.ravel().tolist()
    matrix_type = arb_mat if arb in set(map(type, flat_entries)) else fmpq_mat
    return matrix_type(*entries.shape, flat_entries)


def to_object_array(matrix: FlintMatrix) -> ObjectArray:
    row_count, column_count = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, row_count * column_count).reshape(row_count, column_count)


def multiply_matrices(left: ObjectArray, right: ObjectArray) -> ObjectArray:
    return to_object_array(to_flint_matrix(left) * to_flint_matrix(right))


def solve_system(left: ObjectArray | FlintMatrix, right: ObjectArray) -> ObjectArray:
    left_matrix, right_matrix = to_flint_matrix(left), to_flint_matrix(right)
    if isinstance(left_matrix, fmpq_mat) and isinstance(right_matrix, fmpq_mat):
        return to_object_array(left_matrix.solve(right_matrix))
    try:
        return to_object_array(arb_mat(left_matrix).solve(arb_mat(right_matrix)))
    except ZeroDivisionError:
        raise InputError(
            "The transformed columns are so nearly collinear that no digit of the fit would hold. "
            "Centre them, or drop one."
        ) from None


@dataclass(frozen=True)
class BlockElimination:
    diagonal_columns: Sequence[int]
    dense_columns: Sequence[int]
    diagonal: ObjectArray
    border: ObjectArray
    """B: a row for each diagonal column; a column for each dense one, then for each part of the response."""
    corner: ObjectArray
    """C: a row and a column for each dense column, then for each part of the response."""

    def drop_columns(self, columns: set[int]) -> BlockElimination:
        if not columns:
            return self
        diagonal_indices = [
            index for index, column in enumerate(self.diagonal_columns) if column not in columns
        ]
        dense_indices = [index for index, column in enumerate(self.dense_columns) if column not in columns]
        corner_indices = [*dense_indices, *range(self.dense_count, len(self.corner))]
        return BlockElimination(
            [self.diagonal_columns[index] for index in diagonal_indices],
            [self.dense_columns[index] for index in dense_indices],
            self.diagonal[diagonal_indices],
            self.border[np.ix_(diagonal_indices, corner_indices)],
            self.corner[np.ix_(corner_indices, corner_indices)],
        )

    @property
    def dense_count(self) -> int:
        return len(self.dense_columns)

    @cached_property
    @use_interval_precision
    def multipliers(self) -> ObjectArray:
        """D⁻¹B: the coefficients of each dense or response column, regressed on the diagonal block."""
        multipliers: ObjectArray = self.border / self.diagonal[:, None]
        return multipliers

    @cached_property
    @use_interval_precision
    def schur_complement(self) -> ObjectArray:
        if not self.diagonal_columns:
            return self.corner
        complement: ObjectArray = self.corner - multiply_matrices(self.border.T, self.multipliers)
        return complement

    @property
    def dense_complement(self) -> ObjectArray:
        """S: the Schur complement, restricted to the dense columns."""
        return self.schur_complement[: self.dense_count, : self.dense_count]

    @cached_property
    @use_interval_precision
    def dense_complement_matrix(self) -> FlintMatrix:
        return to_flint_matrix(self.dense_complement)

    @cached_property
    @use_interval_precision
    def dense_coefficients(self) -> ObjectArray:
        return self.solve_dense_system(self.schur_complement[: self.dense_count, self.dense_count :])

    def solve_dense_system(self, right: ObjectArray) -> ObjectArray:
        """Return S⁻¹ times `right`."""
        return solve_system(self.dense_complement_matrix, right)

    @cached_property
    @use_interval_precision
    def residual_products(self) -> ObjectArray:
        """The error sums of squares and products of the response's parts."""
        explained = multiply_matrices(
            self.schur_complement[self.dense_count :, : self.dense_count], self.dense_coefficients
        )
        products: ObjectArray = self.schur_complement[self.dense_count :, self.dense_count :] - explained
        return products

    @cached_property
    @use_interval_precision
    def coefficients(self) -> dict[int, ObjectArray]:
        """For each column, its coefficient for each part of the response."""
        return self.back_substitute(self.dense_coefficients, self.multipliers[:, self.dense_count :])

    def back_substitute(self, dense: ObjectArray, offset: ObjectArray | int = 0) -> dict[int, ObjectArray]:
        """Extend the coefficients `dense` to the diagonal columns, as `offset` - D⁻¹B `dense`."""
        diagonal = offset - multiply_matrices(self.multipliers[:, : self.dense_count], dense)
        return dict(zip([*self.diagonal_columns, *self.dense_columns], [*diagonal, *dense], strict=True))

    def get_dense_index(self, column: int) -> int | None:
        return self.index_maps[1].get(column)

    @use_interval_precision
    def split_row(self, row: SparseRow) -> tuple[dict[int, Scalar], ObjectArray]:
        """Split `row` l into diagonal weights d and a dense vector r, with l'(X'X)⁻¹l = d'D⁻¹d + r'S⁻¹r."""
        diagonal_indices, dense_indices = self.index_maps
        weights = {diagonal_indices[column]: row[column] for column in row if column in diagonal_indices}
        dense = np.full(self.dense_count, fmpq(0), object)
        for column, weight in row.items():
            if column in dense_indices:
                dense[dense_indices[column]] = weight
        for index, weight in weights.items():
            dense = dense - self.multipliers[index, : self.dense_count] * weight
        return weights, dense

    @use_interval_precision
    def compute_diagonal_product(self, first: dict[int, Scalar], second: dict[int, Scalar]) -> Scalar:
        common_indices = first.keys() & second.keys()
        return sum((first[index] * second[index] / self.diagonal[index] for index in common_indices), fmpq(0))

    @use_interval_precision
    def split_rows(self, rows: Sequence[SparseRow]) -> tuple[ObjectArray, ObjectArray]:
        """Return d'D⁻¹d for each two of `rows`, and each one's r, as in `split_row`."""
        weights, dense = zip(*map(self.split_row, rows), strict=True)
        entries_by_index = defaultdict(list)
        for row_index, row_weights in enumerate(weights):
            for index, weight in row_weights.items():
                entries_by_index[index].append((row_index, weight))
        products = np.full((len(rows), len(rows)), fmpq(0), object)
        for index, entries in entries_by_index.items():
            for (first, first_weight), (second, second_weight) in product(entries, repeat=2):
                products[first, second] += first_weight * second_weight / self.diagonal[index]
        return products, np.array(dense, object).reshape(len(rows), self.dense_count)

    @use_interval_precision
    def compute_covariance_factors(self, rows: Sequence[SparseRow]) -> ObjectArray:
        """Return L(X'X)⁻¹L', where L consists of `rows`."""
        diagonal_products, reduced = self.split_rows(rows)
        factors: ObjectArray = diagonal_products + multiply_matrices(
            reduced, self.solve_dense_system(reduced.T)
        )
        return factors

    @cached_property
    def index_maps(self) -> tuple[dict[int, int], dict[int, int]]:
        """The index of each column among the diagonal columns, and among the dense ones."""
        return (
            {column: index for index, column in enumerate(self.diagonal_columns)},
            {column: index for index, column in enumerate(self.dense_columns)},
        )
