"""The inverse of the dense Schur complement S, which standard errors need.

The exact inverse is the one expensive step of a fit: 2 s for 100 columns, against 10 ms for the solution.
When its fractions would be too long to display, decimals come from intervals, and a fraction is computed only
on request.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from exactstat.arithmetic.value import Deferred, Enclosure, Rational, Value, to_value
from exactstat.linear.decomposition.elimination import (
    BlockElimination,
    FlintMatrix,
    solve_system,
    to_flint_matrix,
    to_object_array,
)
from exactstat.linear.decomposition.floats import FloatArray
from exactstat.linear.decomposition.interval_inverse import IntervalInverse, find_sparse_support
from exactstat.linear.decomposition.scalars import Scalar, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray
lazy from exactstat.linear.decomposition.deferred_solution import (
    MAX_SHORT_SSE_BITS,
    DeferredSolution,
    defer_solution,
)
lazy from exactstat.linear.decomposition.perturbed_inverse import PerturbedInverse

# An exact inverse has size² entries, each with about as many bits as all diagonal entries together.
MAX_EXACT_INVERSE_BITS = 500_000
MAX_EXACT_ENTRY_BITS = 1500

# The same measure of size, above which the exact solution takes longer than its intervals.
MAX_EXACT_SOLUTION_BITS = 10**9


class SchurInverse:
    def __init__(self, elimination: BlockElimination, perturbed: PerturbedInverse | None = None) -> None:
        """`perturbed` replaces the explicit inverse of an `elimination` of intervals."""
        self._elimination = elimination
        self._entries = elimination.dense_complement
        self._matrix = elimination.dense_complement_matrix
        self.interval_inverse = IntervalInverse(self._matrix)
        self._perturbed = perturbed
        self._enclosures = self._perturbed or self.interval_inverse

    @use_interval_precision
    def compute_quadratic_form(self, vector: ObjectArray) -> Value:
        """Return v'S⁻¹v for `vector` v."""
        column = to_flint_matrix(vector[:, None])
        if isinstance(column, fmpq_mat) and not vector.any():
            return Rational(0)
        if (inverse := self._explicit_inverse) is not None:
            if isinstance(column, fmpq_mat) and (support := find_sparse_support(vector)) is not None:
                column = to_flint_matrix(vector[support, None])
                entries = [inverse[first, second] for first in support for second in support]
                inverse = type(inverse)(len(support), len(support), entries)
            return to_value((column.transpose() * inverse * column)[0, 0])
        if isinstance(column, arb_mat) and self._perturbed is None:
            return to_value(self._enclosures.enclose_quadratic_form(vector, ctx.prec))
        return self._defer_value(
            partial(self._enclosures.enclose_quadratic_form, vector),
            partial(self._compute_exact_form, column),
        )

    @use_interval_precision
    def compute_bilinear_forms(self, vectors: ObjectArray) -> ObjectArray:
        """Return the values u'S⁻¹v, for all rows u and v of `vectors`."""
        matrix = to_flint_matrix(vectors)
        if (inverse := self._explicit_inverse) is not None:
            return np.asarray(
                np.frompyfunc(to_value, 1, 1)(to_object_array(matrix * inverse * matrix.transpose()))
            )

        @cache
        def enclose_forms(bits: int) -> arb_mat:
            return matrix * self._enclose_inverse(bits) * matrix.transpose()

        @cache
        def compute_exact_column(column: int) -> fmpq_mat:
            return matrix * self._matrix.solve(to_flint_matrix(vectors[column, :, None]))

        def defer_form(row: int, column: int) -> Value:
            return self._defer_value(
                lambda bits: enclose_forms(bits)[row, column],
                lambda: to_value(compute_exact_column(column)[row, 0]),
            )

        return np.asarray(np.frompyfunc(defer_form, 2, 1)(*np.indices((len(vectors),) * 2)))

    def compute_trace(self, matrix: ObjectArray) -> Value:
        """Return tr(S⁻¹G) for the symmetric, rational `matrix` G."""

        def sum_products(inverse: FlintMatrix) -> Scalar:
            return fmpq(0) + (to_object_array(inverse) * matrix).sum()

        if self._explicit_inverse is not None:
            return to_value(sum_products(self._explicit_inverse))
        return self._defer_value(
            lambda bits: sum_products(self._enclose_inverse(bits)),
            lambda: to_value(sum_products(self._matrix.inv())),
        )

    def get_diagonal_entry(self, index: int) -> Value:
        if self._explicit_inverse is not None:
            return to_value(self._explicit_inverse[index, index])

        def compute_exact_entry() -> Value:
            column = fmpq_mat(len(self._entries), 1)
            column[index, 0] = 1
            return self._compute_exact_form(column)

        return self._defer_value(partial(self._enclosures.enclose_diagonal_entry, index), compute_exact_entry)

    def convert_to_floats(self) -> FloatArray | None:
        return self.interval_inverse.convert_to_floats()

    @cached_property
    def deferred_solution(self) -> DeferredSolution | None:
        """The solution as deferred values, if the exact one is slow to compute and too long to display."""
        is_numeric = len(self._elimination.corner) == len(self._entries) + 1
        if isinstance(self._matrix, fmpq_mat) and is_numeric and self._inverse_bits > MAX_EXACT_SOLUTION_BITS:
            return defer_solution(self._elimination, self.interval_inverse)
        return None

    @cached_property
    def _inverse_bits(self) -> int:
        return self._entries.size * sum(int(entry.height_bits()) for entry in self._entries.diagonal())

    def _defer_value(self, enclose: Callable[[int], arb], resolve: Callable[[], Value]) -> Value:
        return (
            Deferred(enclose, resolve) if self._perturbed is None else Enclosure(enclose, is_approximate=True)
        )

    def _enclose_inverse(self, bits: int) -> arb_mat:
        return self._enclosures.enclose_submatrix(range(len(self._entries)), bits)

    def _compute_exact_form(self, column: fmpq_mat) -> Value:
        return to_value((column.transpose() * self._matrix.solve(column))[0, 0])

    @cached_property
    @use_interval_precision
    def _explicit_inverse(self) -> FlintMatrix | None:
        if self._perturbed is None and (isinstance(self._matrix, arb_mat) or self._has_short_fractions()):
            identity = np.identity(len(self._entries), int).astype(object) * fmpq(1)
            return to_flint_matrix(solve_system(self._matrix, identity))
        return None

    def _has_short_fractions(self) -> bool:
        if self._inverse_bits <= min(MAX_EXACT_INVERSE_BITS, self._entries.size * MAX_EXACT_ENTRY_BITS):
            return True
        if self.deferred_solution is not None:
            return False
        # A designed experiment has short fractions at any column count; a short SSE indicates one.
        ss_error = self._elimination.residual_products[0, 0]
        return bool(ss_error) and ss_error.height_bits() <= MAX_SHORT_SSE_BITS
