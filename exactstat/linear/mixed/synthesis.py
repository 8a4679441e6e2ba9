"""Hartley's synthesis: the coefficient of a variance component in the expected value of a sum of squares.

If the sum of squares is y'Ay, and Z holds the indicators of a random term's cells, that coefficient is
tr(Z'AZ). It is computed from X'Z and the rational cross products, so no matrix has a row per observation.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from flint import fmpq

from exactstat.arithmetic.value import Rational, Value, to_value
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.elimination import BlockElimination, multiply_matrices, solve_system
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.model import ModelTerm


def compute_projection_trace(decomposition: Decomposition, term: ModelTerm) -> Value:
    """Return tr(Z'HZ) for the hat matrix H of `decomposition` and the indicators Z of `term`."""
    if any(block.term.spans_term(term) for block in decomposition.design.blocks):
        return Rational(decomposition.cross_products.observation_count)
    elimination, cell_rows = decomposition.rational_elimination, sum_rows_by_cell(decomposition, term)
    squares = dict(zip(elimination.diagonal_columns, elimination.diagonal, strict=True))
    diagonal_trace = sum(
        total**2 / squares[column] for row in cell_rows for column, total in row.items() if column in squares
    )
    dense_trace = decomposition.rational_inverse.compute_trace(_sum_dense_products(elimination, cell_rows))
    return dense_trace + to_value(diagonal_trace)


def compute_hypothesis_traces(
    decomposition: Decomposition, rows: Sequence[SparseRow], cell_rows_by_term: Sequence[Sequence[SparseRow]]
) -> list[Value]:
    """Return tr(Z'AZ) for the sum of squares of hypothesis `rows`, and each Z'X in `cell_rows_by_term`."""
    error_part, *term_parts = compute_covariance_parts(decomposition, rows, cell_rows_by_term)
    return [to_value(np.trace(solve_system(error_part, part))) for part in term_parts]


def compute_covariance_parts(
    decomposition: Decomposition, rows: Sequence[SparseRow], cell_rows_by_term: Sequence[Sequence[SparseRow]]
) -> list[ObjectArray]:
    """Return the covariance matrix of the estimates of `rows`, per unit of σ² and of each term's variance."""
    elimination = decomposition.rational_elimination
    weights, dense = zip(*map(elimination.split_row, rows), strict=True)
    offsets = np.full((len(elimination.diagonal), len(rows)), fmpq(0), object)
    for row_index, row_weights in enumerate(weights):
        for index, weight in row_weights.items():
            offsets[index, row_index] = weight / elimination.diagonal[index]
    # (X'X)⁻L', by column of X. An aliased column has no entry, which stands for 0.
    solution = elimination.back_substitute(elimination.solve_dense_system(np.array(dense, object).T), offsets)

    def compute_loadings(row: SparseRow) -> ObjectArray:
        products = (solution[column] * weight for column, weight in row.items() if column in solution)
        return sum(products, np.full(len(rows), fmpq(0), object))

    error_part, *term_loadings = (
        np.array(list(map(compute_loadings, row_group)), object) for row_group in (rows, *cell_rows_by_term)
    )
    return [error_part, *(multiply_matrices(loadings.T, loadings) for loadings in term_loadings)]


def sum_rows_by_cell(decomposition: Decomposition, term: ModelTerm) -> list[SparseRow]:
    """Return Z'X: for each cell of `term`, the sum of its rows of the design matrix."""
    cross_products = decomposition.cross_products
    term_cells = cross_products.get_cells(term.factors)
    cell_rows: list[SparseRow] = [{} for _ in range(term_cells.count)]
    for block, start in decomposition.design.enumerate_blocks():
        cells = cross_products.get_cells(term.factors + block.term.factors)
        cell_indices = np.empty(cells.count, np.intp)
        cell_indices[cells.codes] = term_cells.codes
        offsets = block.find_column_offsets(cells.levels, cells.count)
        totals = cross_products.get_cell_sums(cells.levels, block.term)
        for index, offset, total in zip(cell_indices.tolist(), offsets.tolist(), totals, strict=True):
            if offset >= 0:
                cell_rows[index][start + offset] = total
    return cell_rows


def _sum_dense_products(elimination: BlockElimination, rows: Sequence[SparseRow]) -> ObjectArray:
    """Return Σrr' over `rows`, for the vector r = z - M'd of `BlockElimination.split_row`.

    An interaction has many cells, each in at most one diagonal column. For those, the sparse zz', dz' and dd'
    are summed first, so that the dense M is applied once.
    """
    size = elimination.dense_count
    multipliers = elimination.multipliers[:, :size]
    diagonal_indices, dense_indices = elimination.index_maps
    zz, dz, dd = (
        np.full(shape, fmpq(0), object) for shape in ((size, size), multipliers.shape, len(multipliers))
    )
    vectors = []
    for row in rows:
        z, d = (
            [(indices[column], total) for column, total in row.items() if column in indices]
            for indices in (dense_indices, diagonal_indices)
        )
        if len(d) > 1:
            vectors.append(elimination.split_row(row)[1])
            continue
        for sums, entry_pairs in ((zz, product(z, z)), (dz, product(d, z))):
            for (i, first), (j, second) in entry_pairs:
                sums[i, j] += first * second
        for index, total in d:
            dd[index] += total**2

    reduced = np.array(vectors, object).reshape(len(vectors), size)
    half = multiply_matrices(multipliers.T, multipliers * dd[:, None] / 2 - dz)
    products: ObjectArray = zz + half + half.T + multiply_matrices(reduced.T, reduced)
    return products
