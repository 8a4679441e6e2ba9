"""Sums of squares of many submodels, read off the inverse of the full model.

Imposing Lb = 0 raises the error sum of squares by (Lb)'(LVL')⁻¹Lb, where b is the estimates and V is (X'X)⁻¹.
In a factorial, L involves few columns, so this is much less work than a fit of the submodel that remains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat

from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.elimination import FlintMatrix, to_flint_matrix, to_object_array
from exactstat.linear.decomposition.interval_inverse import IntervalInverse
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.decomposition.perturbed_inverse import PerturbedInverse
from exactstat.linear.decomposition.scalars import Scalar
from exactstat.linear.decomposition.sums import ObjectArray

GUARD_BITS = 64


@dataclass(frozen=True)
class ColumnRestriction:
    """The estimable hypothesis Lb = 0. L is `weights` on the fitted `columns`, or the identity if None.

    Its last `df` rows are tested, given that the preceding rows hold.
    """

    columns: Sequence[int]
    df: int
    weights: fmpz_mat | None = None


class Downdater:
    """Restricts `full`, which must have a numeric response and only exact aliases."""

    def __init__(self, full: Decomposition) -> None:
        self._full = full
        self._fitted_indices = {column: index for index, column in enumerate(full.fitted_columns)}

    def restrict_columns(self, columns: Sequence[int], removed_columns: Sequence[int]) -> ColumnRestriction:
        """Return the restriction that removes `columns` from the model without `removed_columns`."""
        all_columns = [*removed_columns, *columns]
        if not self._full.aliases:
            return ColumnRestriction(all_columns, len(columns))
        # Only the combinations that are orthogonal to every null vector are estimable. The basis is in
        # echelon form, so those of `removed_columns` alone come first.
        basis, size = fmpq_mat(self._null_vectors[:, all_columns].tolist()).numer_denom()[0].nullspace()
        weights = to_object_array(basis)[:, :size].T
        df = sum(any(row[len(removed_columns) :]) for row in weights)
        return self._build_restriction(all_columns, df, weights)

    def restrict_rows(self, rows: Sequence[SparseRow]) -> ColumnRestriction:
        """Return the restriction that sets the estimable, independent `rows` to 0."""
        columns = sorted({*row for row in rows})
        weights = fmpq_mat([[row.get(column, 0) for column in columns] for row in rows])
        return self._build_restriction(columns, len(rows), to_object_array(weights.numer_denom()[0]))

    def compute_ss(self, restriction: ColumnRestriction) -> fmpq:
        """Return the increase in the error sum of squares under `restriction`, for rational data."""
        if not restriction.df:
            return fmpq(0)
        inverse, denominator = self._exact_inverse
        indices = self._get_indices(restriction)
        covariance = fmpq_mat(inverse[indices][:, indices].tolist())
        return self._compute_quadratic_form(restriction, covariance, fmpq_mat.solve) * denominator

    def enclose_ss(self, restriction: ColumnRestriction, bits: int) -> arb:
        """Enclose the increase in the error sum of squares, without the exact inverse."""
        if not restriction.df:
            return arb(0)
        assert self.interval_inverse is not None
        with ctx.workprec(bits + GUARD_BITS):
            covariance = self.interval_inverse.enclose_submatrix(self._get_indices(restriction), bits)
            return self._compute_quadratic_form(restriction, covariance, partial(arb_mat.solve, nonstop=True))

    def _build_restriction(self, columns: Sequence[int], df: int, weights: ObjectArray) -> ColumnRestriction:
        """Drop the aliased `columns`, whose estimates are 0, and reduce the integer `weights`."""
        if not df:
            return ColumnRestriction([], 0)
        is_fitted = np.array([column in self._fitted_indices for column in columns])
        weights = weights[:, is_fitted]
        return ColumnRestriction(
            np.array(columns)[is_fitted].tolist(),
            df,
            fmpz_mat((weights // np.gcd.reduce(weights, axis=1)[:, None]).tolist()),
        )

    def _get_indices(self, restriction: ColumnRestriction) -> list[int]:
        return [self._fitted_indices[column] for column in restriction.columns]

    def _compute_quadratic_form(
        self, restriction: ColumnRestriction, covariance: FlintMatrix, solve: Callable[..., FlintMatrix]
    ) -> Scalar:
        """Return the sum of squares of `restriction`, given `covariance` V on its columns."""
        matrix_type, df = type(covariance), restriction.df
        estimates = matrix_type(
            [list(self._full.get_part_coefficients(column)) for column in restriction.columns]
        )
        if restriction.weights is not None:
            weights = matrix_type(restriction.weights)
            covariance, estimates = weights * covariance * weights.transpose(), weights * estimates
        if (size := estimates.nrows()) > df:
            # The last rows of (LVL')⁻¹Lb are uncorrelated with the preceding rows of Lb, and their covariance
            # is the corner of (LVL')⁻¹.
            right = np.hstack([to_object_array(estimates), np.eye(size, df, df - size, int)])
            solution = solve(covariance, matrix_type(right.tolist())).tolist()[-df:]
            estimates = matrix_type([row[:1] for row in solution])
            covariance = matrix_type([row[1:] for row in solution])
        return (estimates.transpose() * solve(covariance, estimates))[0, 0]

    @cached_property
    def _null_vectors(self) -> ObjectArray:
        vectors = np.full((len(self._full.aliases), self._full.design.width), fmpq(0), object)
        for vector, (column, alias) in zip(vectors, self._full.aliases.items(), strict=True):
            vector[list(alias.combination)] = list(alias.combination.values())
            vector[column] = fmpq(-1)
        return vectors

    @cached_property
    def _products(self) -> fmpq_mat:
        return to_flint_matrix(self._full.build_normal_equations()[:, :-1])

    @cached_property
    def _exact_inverse(self) -> tuple[ObjectArray, int]:
        """(X'X)⁻¹ for the fitted columns, as integers over one denominator."""
        numerators, denominator = self._products.inv().numer_denom()
        return to_object_array(fmpq_mat(numerators)), denominator

    @cached_property
    def interval_inverse(self) -> IntervalInverse | PerturbedInverse | None:
        """(X'X)⁻¹ for the fitted columns, or None if irrational columns are nearly collinear."""
        inverse = IntervalInverse(self._products)
        if not self._full.cross_products.is_approximate:
            return inverse
        products = to_flint_matrix(self._full.enclose_normal_equations()[:, :-1])
        return PerturbedInverse.from_center(products, inverse)
