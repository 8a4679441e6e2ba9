"""Interval enclosures of the sequential sums of squares of many columns, computed together.

Each exact sum needs a separate fit, which is unnecessary once the fractions are too long to display.
"""

from collections import defaultdict

import numpy as np
from flint import arb, arb_mat, ctx

from exactstat.linear.decomposition.elimination import to_flint_matrix, to_object_array
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.model import ModelTerm

GUARD_BITS = 96


class SequentialSums:
    """The sums of `full`, which must have a numeric response and only exact aliases."""

    def __init__(self, full: Decomposition) -> None:
        self._full = full
        self._bits = 0
        self._sums: dict[ModelTerm, arb] = {}

    def get_df(self, term: ModelTerm) -> int:
        return sum(column not in self._full.aliases for column in self._full.design.get_column_range(term))

    def compute_ball(self, term: ModelTerm, bits: int) -> arb:
        if bits > self._bits:
            full, sums = self._full, defaultdict[ModelTerm, arb](arb)
            with ctx.workprec(bits + GUARD_BITS):
                column_sums = _compute_sequential_sums(full.enclose_normal_equations())
                for column, column_sum in zip(full.fitted_columns, column_sums, strict=True):
                    sums[full.design.column_terms[column]] += column_sum
            self._bits, self._sums = bits, sums
        return self._sums[term]


def _compute_sequential_sums(products: ObjectArray) -> list[arb]:
    """Compute the sums from `products` = [X'X X'y], recursing on the first half and its Schur complement."""
    if len(products) == 1:
        square, response_product = map(arb, products[0])
        return [response_product * response_product / square]

    midpoint = len(products) // 2
    top_rows, bottom_rows = products[:midpoint], products[midpoint:]
    weights = _convert_to_intervals(top_rows[:, :midpoint]).solve(
        _convert_to_intervals(top_rows[:, midpoint:]), nonstop=True
    )
    schur_complement = (
        _convert_to_intervals(bottom_rows[:, midpoint:])
        - _convert_to_intervals(bottom_rows[:, :midpoint]) * weights
    )
    leading_products = np.hstack([top_rows[:, :midpoint], top_rows[:, -1:]])
    return _compute_sequential_sums(leading_products) + _compute_sequential_sums(
        to_object_array(schur_complement)
    )


def _convert_to_intervals(entries: ObjectArray) -> arb_mat:
    return arb_mat(to_flint_matrix(entries))
