"""Find columns that depend linearly on preceding ones exactly."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.elimination import (
    BlockElimination,
    to_flint_matrix,
    to_object_array,
)


@dataclass(frozen=True)
class Alias:
    """A column as a linear combination of others. If `is_near`, this holds only within rounding error."""

    combination: SparseRow
    is_near: bool = False


def drop_exact_aliases(elimination: BlockElimination) -> tuple[BlockElimination, dict[int, Alias]]:
    """Return `elimination` without the columns that depend on preceding ones, and their aliases."""
    zero_columns = {
        column
        for column, square in zip(elimination.diagonal_columns, elimination.diagonal, strict=True)
        if not square
    }
    aliases = {column: Alias({}) for column in zero_columns}
    elimination = elimination.drop_columns(zero_columns)

    reduced, rank = elimination.dense_complement_matrix.rref()
    if rank == elimination.dense_count:
        return elimination, aliases

    dependencies = elimination.back_substitute(
        _compute_null_space(to_object_array(reduced)[:rank], elimination.dense_count)
    )
    descending_columns = sorted(dependencies, reverse=True)
    rows = np.array([dependencies[column] for column in descending_columns], object).T[::-1]
    # In reduced echelon form from the right, each dependency ends in the column that it makes redundant. They
    # have that form already, unless one ends in a diagonal column.
    last_columns = {descending_columns[np.flatnonzero(row)[0]] for row in rows}
    if not last_columns.isdisjoint(elimination.diagonal_columns):
        rows = to_object_array(to_flint_matrix(rows).rref()[0])
    for weights in rows:
        (aliased_column, _), *others = [
            pair for pair in zip(descending_columns, weights, strict=True) if pair[1]
        ]
        aliases[aliased_column] = Alias({column: -weight for column, weight in reversed(others)})
    return elimination.drop_columns(set(aliases)), aliases


def _compute_null_space(echelon: np.ndarray, size: int) -> np.ndarray:
    pivots = [next(index for index, entry in enumerate(row) if entry) for row in echelon]
    free = sorted(set(range(size)) - set(pivots))
    basis = np.full((size, len(free)), fmpq(0), object)
    basis[pivots] = -echelon[:, free]
    basis[free, range(len(free))] = fmpq(1)
    return basis
