"""The inverse of a large matrix of narrow intervals, from that of a rational matrix inside them.

Arb's interval inverse takes minutes for 1,000 columns. Instead, scale the true matrix S and the rational one
C to a diagonal near 1. If η ≥ ‖C⁻¹‖‖S - C‖, then (1 - η)C ≤ S ≤ (1 + η)C, so each quadratic form in S⁻¹ is
within a factor 1/(1 ± η) of that in C⁻¹.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from flint import arb, arb_mat

from exactstat.linear.decomposition.elimination import BlockElimination, to_flint_matrix, to_object_array
from exactstat.linear.decomposition.interval_inverse import IntervalInverse
from exactstat.linear.decomposition.scalars import INTERVAL_PRECISION_BITS, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray

# A smaller matrix is inverted by Arb, which is then as fast and keeps a few more digits.
MIN_SIZE = 40
MAX_RELATIVE_PERTURBATION = 2.0**-110

# Refining one solution costs as much as this many columns of Arb's inverse.
COLUMNS_PER_SOLUTION = 8

UNIT_BALL = arb(0, 1)


@dataclass(frozen=True)
class PerturbedInverse:
    matrix: arb_mat
    center: IntervalInverse
    scales: ObjectArray
    norm_bound: arb
    """A bound on the norm of the inverse of every scaled matrix within `matrix`."""
    relative_error: arb
    """A ball around 0 that contains η/(1 - η)."""

    @classmethod
    @use_interval_precision
    def from_center(cls, matrix: arb_mat, center: IntervalInverse) -> Self | None:
        """Return None unless `matrix`, which must contain that of `center`, is well conditioned."""
        size = matrix.nrows()
        scales = np.array([matrix[index, index].mid().rsqrt().mid() for index in range(size)])
        # The trace of a positive definite matrix bounds its norm.
        trace = sum(center.enclose_diagonal_entry(index, 32) / scales[index] ** 2 for index in range(size))
        # The radius of this form is at least the sum of the scaled radii, and so half of any ‖S - C‖.
        column = to_flint_matrix(scales[:, None])
        perturbation = 2 * (column.transpose() * matrix * column)[0, 0].rad() * trace
        if not perturbation < MAX_RELATIVE_PERTURBATION:
            return None
        return cls(matrix, center, scales, 2 * trace, 2 * perturbation * UNIT_BALL)

    def enclose_diagonal_entry(self, index: int, bits: int) -> arb:
        return self.center.enclose_diagonal_entry(index, bits) * (1 + self.relative_error)

    def enclose_quadratic_form(self, vector: ObjectArray, bits: int) -> arb:
        midpoints = _get_midpoints(vector)
        form = self.center.enclose_quadratic_form(midpoints, bits) * (1 + self.relative_error)
        # The root of the form is a norm, so it obeys the triangle inequality.
        distance = self.norm_bound.sqrt() * self._bound_norm(vector - midpoints)
        return form + UNIT_BALL * distance * (2 * form.abs_upper().sqrt() + distance)

    def enclose_submatrix(self, indices: Sequence[int], bits: int) -> arb_mat:
        submatrix = self.center.enclose_submatrix(indices, bits)
        roots = arb_mat([[submatrix[index, index].abs_upper().sqrt() for index in range(len(indices))]])
        return submatrix + roots.transpose() * roots * self.relative_error

    def solve_system(self, right: ObjectArray) -> ObjectArray:
        """Enclose the inverse times `right`. `center` must have a float inverse."""
        return np.array([self._solve_column(column) for column in right.T]).T

    def _solve_column(self, column: ObjectArray) -> ObjectArray:
        enclosures = self.center.enclose_solution(_get_midpoints(column), INTERVAL_PRECISION_BITS)
        assert enclosures is not None
        estimate = np.array([ball.mid() for ball in enclosures[0]])
        residual = column - to_object_array(self.matrix * to_flint_matrix(estimate[:, None]))[:, 0]
        solution: ObjectArray = estimate + self.scales * (
            UNIT_BALL * self.norm_bound * self._bound_norm(residual)
        )
        return solution

    def _bound_norm(self, vector: ObjectArray) -> arb:
        """Bound the norm of `vector`, scaled as the rows of the matrix are."""
        return sum((entry.abs_upper() ** 2 for entry in vector * self.scales), arb(0)).abs_upper().sqrt()


@dataclass(frozen=True)
class PerturbedElimination(BlockElimination):
    """An elimination of intervals around a rational one, for which `center` is S⁻¹."""

    center: IntervalInverse

    @cached_property
    def inverse(self) -> PerturbedInverse | None:
        if self.dense_count < MIN_SIZE or not self.center.has_float_inverse:
            return None
        return PerturbedInverse.from_center(self.dense_complement_matrix, self.center)

    @use_interval_precision
    def solve_dense_system(self, right: ObjectArray) -> ObjectArray:
        if self.inverse is None or right.shape[1] * COLUMNS_PER_SOLUTION > len(right):
            return super().solve_dense_system(right)
        return self.inverse.solve_system(right)


def _get_midpoints(vector: ObjectArray) -> ObjectArray:
    return np.array([entry.mid().fmpq() if isinstance(entry, arb) else entry for entry in vector], object)
