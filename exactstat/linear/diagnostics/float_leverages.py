"""Leverages of a wide model from a floating-point inverse, where a bound shows that floats suffice."""

import numpy as np
from numpy.typing import NDArray

from exactstat.linear.decomposition.design import DesignBlock
from exactstat.linear.decomposition.floats import FloatArray, convert_rationals
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.model import Indices

MAX_RELATIVE_ERROR = 2e-12
UNIT_ROUNDOFF = 2.0**-53

# The roundings of a product in the quadratic form, which are mostly those of converting its operands.
OPERAND_ROUNDING_COUNT = 32

CHUNK_ROW_COUNT = 512


def compute_float_leverages(
    decomposition: Decomposition, diagonal_leverages: FloatArray
) -> FloatArray | None:
    """Return `diagonal_leverages` plus r'S⁻¹r for each row, or None if that may be inaccurate.

    r and S are as in `BlockElimination.split_row`.
    """
    design, elimination = decomposition.design, decomposition.rational_elimination
    if (inverse := decomposition.rational_inverse.convert_to_floats()) is None:
        return None
    row_count, size = len(diagonal_leverages), elimination.dense_count

    # The last row or column of each table serves the observations that have no fitted column in a block.
    multipliers = np.vstack([convert_rationals(elimination.multipliers[:, :size]), np.zeros(size)])
    indices = np.full(design.width + 1, -1)
    for columns in (elimination.diagonal_columns, elimination.dense_columns):
        indices[list(columns)] = np.arange(len(columns))
    block_entries = []
    for block, start in design.enumerate_blocks():
        offsets = find_row_offsets(block, row_count)
        block_indices = indices[np.where(offsets < 0, -1, start + offsets)].astype(np.int32)
        block_entries.append((block, block_indices, get_float_values(block, row_count)))

    # No entry of the inverse exceeds the product of two of these.
    scales = np.sqrt(inverse.diagonal())
    leverages = diagonal_leverages.copy()
    for start in range(0, row_count, CHUNK_ROW_COUNT):
        rows = slice(start, start + CHUNK_ROW_COUNT)
        dense = np.zeros((len(leverages[rows]), size + 1))
        explained = np.zeros(size)
        for block, block_indices, values in block_entries:
            if block is design.diagonal_block:
                explained = multipliers[block_indices[rows]] * values[rows, None]
            else:
                dense[np.arange(len(dense)), block_indices[rows]] = values[rows]
        reduced, magnitudes = dense[:, :size] - explained, np.abs(dense[:, :size]) + np.abs(explained)
        leverages[rows] += np.einsum("ij,ij->i", reduced @ inverse, reduced)
        rounding_counts = 2 * np.count_nonzero(magnitudes, axis=1) + OPERAND_ROUNDING_COUNT
        errors = rounding_counts * UNIT_ROUNDOFF * (magnitudes @ scales) ** 2
        if not (errors <= MAX_RELATIVE_ERROR * leverages[rows]).all():
            return None
    return leverages


def find_row_offsets(block: DesignBlock, row_count: int) -> Indices:
    """Return each row's column offset in `block`, or -1 if it has no column."""
    return block.find_column_offsets({factor: factor.codes for factor in block.term.factors}, row_count)


def get_float_values(block: DesignBlock, row_count: int) -> NDArray[np.float64]:
    """Return each row's product of the covariates of `block`."""
    numbers = block.term.numbers
    return np.broadcast_to(1.0, row_count) if numbers is None else numbers.to_floats()
