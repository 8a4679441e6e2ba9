"""Fitted values, residuals and leverages for all rows, as accurate floats.

The exact weights are split into slices short enough for BLAS to multiply by the data's limbs without
rounding. So cancellation loses no accuracy, however ill-conditioned the model is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from exactstat.data.numbers import LIMB_BITS
from exactstat.linear.decomposition.design import Design, DesignBlock
from exactstat.linear.decomposition.elimination import to_object_array
from exactstat.linear.decomposition.floats import (
    FloatArray,
    approximate_square_root,
    convert_rational,
    convert_rationals,
    round_to_integers,
)
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.diagnostics.float_leverages import (
    compute_float_leverages,
    find_row_offsets,
    get_float_values,
)

DOUBLE_BITS = 53

# Products are scaled to be about 1, with error below 2^-64. One below 2^-18 may have under 13 correct digits.
ACCURACY_BITS = 64
MIN_ACCURATE_MAGNITUDE = 2.0**-18

# Floats whiten a matrix to 13 digits if its eigenvalues are within this ratio.
MAX_FINAL_CONDITION_NUMBER = 16
CHUNK_ENTRY_COUNT = 1 << 17


@dataclass(frozen=True)
class RowEstimates:
    fitted: FloatArray
    residual: FloatArray
    leverage: FloatArray
    """x'(X'WX)⁻¹x, which in a weighted fit lacks the factor w."""
    needs_exact: NDArray[np.bool_]
    """A mask of the rows in which a value is too close to 0 for its relative accuracy to be guaranteed."""


def compute_row_estimates(decomposition: Decomposition) -> RowEstimates:
    cross_products, elimination = decomposition.cross_products, decomposition.rational_elimination
    design = Design((*decomposition.design.blocks, *cross_products.response_blocks))
    fitted_scale, residual_scale = (
        approximate_square_root(squares / cross_products.observation_count)
        for squares in (elimination.corner[-1, -1], elimination.residual_products[0, 0])
    )

    with np.errstate(all="ignore"):
        diagonal_leverage = _compute_diagonal_leverage(decomposition)
        float_leverage = compute_float_leverages(decomposition, diagonal_leverage)
    whitener = (
        _compute_whitening_matrix(elimination.dense_complement)
        if float_leverage is None
        else np.empty((elimination.dense_count, 0), object)
    )

    # Each column's weight in the fitted value, in the residual, and in coordinates where X'X is the identity.
    whitening = elimination.back_substitute(whitener)
    weights = {
        column: np.array(
            [coefficient / fitted_scale, -coefficient / residual_scale, *whitening[column]], object
        )
        for column, (coefficient,) in elimination.coefficients.items()
    }
    weights[design.width - 1] = np.array(
        [fmpq(0), 1 / residual_scale, *[fmpq(0)] * whitener.shape[1]], object
    )

    with np.errstate(all="ignore"):
        fitted, residual, leverage = _multiply_by_weights(design, weights, cross_products.observation_count)
        leverage += diagonal_leverage if float_leverage is None else float_leverage
        is_perfect = not elimination.residual_products[0, 0]
        is_accurate = (
            (np.abs(fitted) > MIN_ACCURATE_MAGNITUDE)
            & (is_perfect | (np.abs(residual) > MIN_ACCURATE_MAGNITUDE))
            & (leverage > MIN_ACCURATE_MAGNITUDE**2)
        )
        fitted *= convert_rational(fitted_scale)
        residual *= 0.0 if is_perfect else convert_rational(residual_scale)
        return RowEstimates(
            fitted, residual, leverage, ~(is_accurate & np.isfinite(fitted + residual + leverage))
        )


def _multiply_by_weights(design: Design, weights: Mapping[int, ObjectArray], row_count: int) -> FloatArray:
    """For each row of X times `weights`, return its first two entries and the sum of squares of the rest."""
    output_count = len(next(iter(weights.values())))
    limbs = [_get_limbs(block, row_count) for block in design.blocks]
    tables = _slice_weights(design, weights, [len(part) for part in limbs], output_count)

    numeric_indices = [
        block_index for block_index, block in enumerate(design.blocks) if not block.term.factors
    ]
    numeric_weights = np.hstack(
        [table[:, :1] for block_index in numeric_indices for table in tables[block_index]]
    )
    factor_offsets = [
        (block_index, find_row_offsets(block, row_count))
        for block_index, block in enumerate(design.blocks)
        if block.term.factors
    ]

    results = np.empty((3, row_count))
    chunk_size = max(256, CHUNK_ENTRY_COUNT // len(numeric_weights))
    for start in range(0, row_count, chunk_size):
        rows = slice(start, start + chunk_size)
        sums = numeric_weights @ np.concatenate(
            [limbs[block_index][:, rows] for block_index in numeric_indices], dtype=np.float64
        )
        for block_index, offsets in factor_offsets:
            for table, limb in zip(tables[block_index], limbs[block_index], strict=True):
                sums += table[:, offsets[rows]] * limb[rows]

        # Add slices from most to least significant, so that cancellation occurs before any rounding.
        largest, *smaller = sums.reshape(-1, output_count, sums.shape[1])
        for part in smaller:
            largest += part
        results[:2, rows] = largest[:2]
        results[2, rows] = np.einsum("ij,ij->j", largest[2:], largest[2:])
    return results


def _slice_weights(
    design: Design, weights: Mapping[int, ObjectArray], limb_counts: Sequence[int], output_count: int
) -> list[list[FloatArray]]:
    """Return a weight table for each limb of each block: one row per slice and output, most significant
    first.

    The last column is zero, for the rows that have no column in the block.
    """
    headroom = LIMB_BITS + sum(limb_counts).bit_length()
    slice_bits, fraction_bits = DOUBLE_BITS - headroom, ACCURACY_BITS + headroom
    zero_weights = np.full(output_count, fmpq(0), object)

    integers = []
    for (block, start), limb_count in zip(design.enumerate_blocks(), limb_counts, strict=True):
        unit = fmpq(1) if block.term.numbers is None else block.term.numbers.unit
        exact_weights = np.array(
            [*(weights.get(start + column, zero_weights) for column in range(block.width)), zero_weights]
        ).T
        scales = (unit * (1 << fraction_bits + LIMB_BITS * limb) for limb in range(limb_count))
        integers.append([np.frompyfunc(int, 1, 1)(exact_weights * scale) for scale in scales])

    bit_length = max(int(np.abs(table).max()).bit_length() for block in integers for table in block)
    shifts = range(0, max(bit_length, 1), slice_bits)[::-1]

    def slice_table(table: ObjectArray) -> FloatArray:
        signs, sizes = np.where(table < 0, -1.0, 1.0), np.abs(table)
        slices = (((sizes >> shift) & ((1 << slice_bits) - 1)).astype(np.float64) for shift in shifts)
        return np.vstack(
            [
                np.ldexp(signs * bit_slice, shift - fraction_bits)
                for bit_slice, shift in zip(slices, shifts, strict=True)
            ]
        )

    return [[slice_table(table) for table in block] for block in integers]


def _compute_whitening_matrix(matrix: ObjectArray) -> ObjectArray:
    """Return a rational T such that T'ST is the identity to 13 digits, for `matrix` S.

    Each iteration reduces the condition number by up to 14 orders of magnitude.
    """
    if not matrix.size:
        return matrix
    scales = np.array([1 / approximate_square_root(entry) for entry in matrix.diagonal()], object)
    whitened = matrix * scales * scales[:, None]
    scaled_matrix, whitener = fmpq_mat(whitened.tolist()), None
    while True:
        eigenvalues, eigenvectors = np.linalg.eigh(convert_rationals(whitened))
        floats = eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-14 * eigenvalues.max()))
        shift = DOUBLE_BITS - int(np.frexp(np.abs(floats).max())[1])
        step = fmpq_mat(fmpz_mat(round_to_integers(floats, shift).tolist())) / fmpq(2) ** shift
        whitener = step if whitener is None else whitener * step
        if eigenvalues.max() <= MAX_FINAL_CONDITION_NUMBER * eigenvalues.min():
            whitening: ObjectArray = to_object_array(whitener) * scales[:, None]
            return whitening
        whitened = to_object_array(whitener.transpose() * (scaled_matrix * whitener))


def _compute_diagonal_leverage(decomposition: Decomposition) -> FloatArray:
    block, elimination = decomposition.design.diagonal_block, decomposition.rational_elimination
    row_count = decomposition.cross_products.observation_count
    if block is None:
        return np.zeros(row_count)
    start = decomposition.design.get_column_range(block.term).start
    inverses = np.zeros(block.width + 1)
    inverses[[column - start for column in elimination.diagonal_columns]] = [
        convert_rational(1 / entry) for entry in elimination.diagonal
    ]
    leverage: FloatArray = (
        inverses[find_row_offsets(block, row_count)] * get_float_values(block, row_count) ** 2
    )
    return leverage


def _get_limbs(block: DesignBlock, row_count: int) -> NDArray[np.int32]:
    return (
        np.broadcast_to(np.int32(1), (1, row_count))
        if block.term.numbers is None
        else block.term.numbers.limbs
    )
