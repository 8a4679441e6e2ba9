"""The subsets of terms with the smallest error sums of squares, by an exact branch-and-bound search.

With V = (X'X)⁻¹ and the estimates b, eliminating a column of

    | V    b   |
    | b'  -SSE |

leaves the same matrix for the model without that column. A depth-first search either keeps the next term or
eliminates it, by Bareiss's fraction-free steps. Dropping a term never lowers the SSE, which bounds a branch.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from exactstat.linear.decomposition.elimination import to_flint_matrix, to_object_array
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.fit import Fit
from exactstat.linear.model import ModelTerm

# Weights such as 1/x² give fractions of thousands of digits. This many bits are ample to rank subsets.
WEIGHTED_PRODUCT_BITS = 400

type TermMargins = Mapping[ModelTerm, Collection[ModelTerm]]
"""The lower-order terms that each term requires, in the order of the model."""

type UpperTriangle = list[list[fmpz]]
"""The rows of a symmetric matrix, each from its diagonal entry."""


def list_subset_masks(margins: TermMargins) -> np.ndarray:
    """Return the bit mask of the dropped terms, for each subset that holds the `margins` of its terms."""
    bits = _assign_bits(margins)
    masks = np.arange(1 << len(margins))
    for term, required_terms in margins.items():
        if required_mask := sum(map(bits.__getitem__, required_terms)):
            masks = masks[(masks & bits[term] != 0) | (masks & required_mask == 0)]
    return masks


def list_kept_terms(margins: TermMargins, dropped_mask: int) -> list[ModelTerm]:
    return list(compress(margins, (not dropped_mask & bit for bit in _assign_bits(margins).values())))


def find_best_subsets(fit: Fit, margins: TermMargins, count: int) -> list[int]:
    """Return the masks of the best `count` subsets of each rank, by rank. No column may be aliased."""
    get_columns, bits = fit.design.get_column_range, _assign_bits(margins)
    matrix, determinant = _build_bordered_inverse(fit)

    def get_search_priority(term: ModelTerm) -> tuple[int, fmpq]:
        """A term precedes its margins. Otherwise the strongest is first, so that bounds cut early."""
        strength = max(fmpq(matrix[column, -1] ** 2, matrix[column, column]) for column in get_columns(term))
        return len(margins[term]), strength

    terms = sorted(margins, key=get_search_priority, reverse=True)
    widths = [len(get_columns(term)) for term in terms]
    dependent_masks = [sum(bits[other] for other in terms if term in margins[other]) for term in terms]
    best_by_rank: dict[int, list[tuple[fmpq, int]]] = defaultdict(list)

    def can_improve(entry: tuple[fmpq, int], ranks: Sequence[int]) -> bool:
        return any(len(best_by_rank[rank]) < count or entry < best_by_rank[rank][-1] for rank in ranks)

    def search_branch(triangle: UpperTriangle, divisor: fmpz, start: int, rank: int, mask: int) -> None:
        """Record the subset `mask`, and search those that also drop terms from index `start` on."""
        entry = (fmpq(-triangle[-1][0], divisor), mask)
        insort(best_by_rank[rank], entry)
        del best_by_rank[rank][count:]
        for index in reversed(range(start, len(terms))):
            remaining_width, width = sum(widths[index:]), widths[index]
            if not can_improve(entry, range(rank - remaining_width, rank - width + 1)):
                continue
            if dependent_masks[index] & ~mask:
                continue
            reduced, pivot = triangle[-1 - remaining_width :], divisor
            for _ in range(width):
                reduced, pivot = _eliminate_column(reduced, pivot), reduced[0][0]
            search_branch(reduced, pivot, index + 1, rank - width, mask | bits[terms[index]])

    columns = [*(column for term in terms for column in get_columns(term)), -1]
    triangle = [matrix[row, columns[index:]].tolist() for index, row in enumerate(columns)]
    search_branch(triangle, determinant, 0, fit.rank, 0)
    return [mask for _, entries in sorted(best_by_rank.items()) for _, mask in entries]


def _assign_bits(margins: TermMargins) -> dict[ModelTerm, int]:
    """The first term has the highest bit, so that of two tied subsets the one with earlier terms is first."""
    return {term: 1 << len(margins) - index for index, term in enumerate(margins, 1)}


def _build_bordered_inverse(fit: Fit) -> tuple[ObjectArray, fmpz]:
    """Return the matrix of V, b and -SSE as integers, and their denominator |X'X|. [X y] is rescaled."""
    blocks = [*fit.design.blocks, *fit.cross_products.response_blocks]
    integers, _ = to_flint_matrix(fit.cross_products.get_submatrix(blocks, blocks)).numer_denom()
    products = to_object_array(integers)
    if fit.model.weights is not None:
        products >>= max(0, min(entry.bit_length() for entry in products.diagonal()) - WEIGHTED_PRODUCT_BITS)
    xtx, xty = fmpz_mat(products[:-1, :-1].tolist()), products[:-1, -1:]
    determinant = xtx.det()
    adjugate = to_object_array((xtx.inv() * determinant).numer_denom()[0])
    estimates = adjugate @ xty
    corner = xty.T @ estimates - products[-1, -1] * determinant
    return np.block([[adjugate, estimates], [estimates.T, corner]]), determinant


def _eliminate_column(triangle: UpperTriangle, previous_pivot: fmpz) -> UpperTriangle:
    (pivot, *pivot_row), *rows = triangle
    return [
        [
            (pivot * entry - pivot_row[index] * pivot_entry) // previous_pivot
            for entry, pivot_entry in zip(row, pivot_row[index:], strict=True)
        ]
        for index, row in enumerate(rows)
    ]
