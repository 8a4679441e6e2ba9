"""The least-squares decomposition of the cross products: estimates, variance factors and sums of squares."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from flint import arb, arb_mat, fmpq

from exactstat.arithmetic.value import Deferred, Rational, Undefined, Value, sum_values, to_value
from exactstat.linear.decomposition import aliasing, near_aliases
from exactstat.linear.decomposition.cross_products import CrossProducts
from exactstat.linear.decomposition.design import Design, SparseRow
from exactstat.linear.decomposition.elimination import BlockElimination, multiply_matrices, solve_system
from exactstat.linear.decomposition.inverse import SchurInverse
from exactstat.linear.decomposition.scalars import Scalar, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray
lazy from exactstat.linear.decomposition.perturbed_inverse import PerturbedElimination

NOT_ESTIMABLE = Undefined("the data cannot determine what involves an aliased column or an empty cell")

# The weights of a near alias are rounded to 12 digits, so an estimable row satisfies it only approximately.
NEAR_ALIAS_TOLERANCE = fmpq(1, 10**6)

MAX_SHORT_ROW_LENGTH = 8


class Decomposition:
    def __init__(self, cross_products: CrossProducts, design: Design) -> None:
        design.check_size(cross_products.observation_count)
        self.cross_products = cross_products
        self.design = design

        elimination, self.aliases = aliasing.drop_exact_aliases(_build_elimination(cross_products, design))
        if near_aliases.has_rounded_columns(design):
            aliases = near_aliases.find_near_aliases(elimination, design, cross_products.weight_sum)
            self.aliases |= aliases
            elimination = elimination.drop_columns(set(aliases))

        self.rank = design.width - len(self.aliases)
        self.rational_elimination = self._elimination = elimination
        """The elimination of the stored columns, without the rounding error of irrational ones."""
        self.rational_inverse = self._inverse = SchurInverse(elimination)
        if cross_products.is_approximate:
            self._elimination = _add_rounding_error(elimination, self._inverse, cross_products, design)
            self._inverse = SchurInverse(self._elimination, self._elimination.inverse)

    @cached_property
    def ss_error(self) -> Value:
        if self.rank == self.cross_products.observation_count:
            return Rational(0)
        if (solution := self._inverse.deferred_solution) is not None:
            return solution.ss_error
        return self.combine_quadratic_parts(self._elimination.residual_products)

    @cached_property
    def fitted_columns(self) -> list[int]:
        """The columns that are not aliased."""
        return [column for column in range(self.design.width) if column not in self.aliases]

    def build_normal_equations(self) -> ObjectArray:
        """Return the rational [X'X X'y] for the fitted columns, in order. The response must be numeric."""
        elimination = self.rational_elimination
        diagonal = np.where(np.identity(len(elimination.diagonal), bool), elimination.diagonal, fmpq(0))
        products = np.block([[diagonal, elimination.border], [elimination.border.T, elimination.corner]])
        order = np.argsort([*elimination.diagonal_columns, *elimination.dense_columns]).tolist()
        return products[np.ix_(order, [*order, len(order)])]

    def enclose_normal_equations(self) -> ObjectArray:
        """Return `build_normal_equations()`, widened by the rounding error of irrational columns."""
        terms = [self.design.column_terms[column] for column in self.fitted_columns]
        all_terms = [*terms, self.cross_products.response_blocks[0].term]
        return self.cross_products.add_rounding_error(self.build_normal_equations(), terms, all_terms)

    def get_coefficient(self, column: int) -> Value:
        """Return the coefficient of `column` in the model without aliased columns."""
        dense_index, solution = self._elimination.get_dense_index(column), self._inverse.deferred_solution
        if dense_index is not None and solution is not None:
            return solution.dense_coefficients[dense_index]
        return self.combine_linear_parts(self.get_part_coefficients(column))

    def get_part_coefficients(self, column: int) -> ObjectArray:
        """Return the coefficient of `column` for each part of the response."""
        return self._elimination.coefficients[column]

    def compute_estimate(self, row: SparseRow) -> Value:
        if not self.is_estimable(row):
            return NOT_ESTIMABLE
        if self._inverse.deferred_solution is None:
            return self.compute_fitted_value(row)
        return sum_values(self.get_coefficient(column) * row[column] for column in row.keys() - self.aliases)

    def compute_fitted_value(self, row: SparseRow) -> Value:
        """Return the estimate for `row`, which must be estimable, as every row of X is."""
        return self.combine_linear_parts(self._compute_part_estimates(row))

    def compute_variance_factor(self, row: SparseRow) -> Value:
        """Return l'(X'X)⁻¹l for `row` l: the variance of its estimate, in units of σ²."""
        weights, dense = self._elimination.split_row(row)
        return to_value(
            self._elimination.compute_diagonal_product(weights, weights)
        ) + self._inverse.compute_quadratic_form(dense)

    def compute_coefficient_variance_factor(self, column: int) -> Value:
        """Return the diagonal entry of (X'X)⁻¹ for `column`."""
        dense_index = self._elimination.get_dense_index(column)
        return (
            self.compute_variance_factor({column: fmpq(1)})
            if dense_index is None
            else self._inverse.get_diagonal_entry(dense_index)
        )

    def compute_covariance_factors(self, rows: Sequence[SparseRow]) -> ObjectArray:
        return self._elimination.compute_covariance_factors(rows)

    def compute_covariance_values(self, rows: Sequence[SparseRow]) -> ObjectArray:
        """Return `compute_covariance_factors(rows)` as values, of which long fractions are deferred."""
        diagonal_products, reduced = self._elimination.split_rows(rows)
        values: ObjectArray = self._inverse.compute_bilinear_forms(reduced) + diagonal_products
        return values

    def compute_hypothesis_ss(self, rows: Sequence[SparseRow], targets: Sequence[fmpq]) -> Value:
        """Return (Lb - c)'[L(X'X)⁻¹L']⁻¹(Lb - c) for estimable, independent `rows` L and `targets` c."""
        if self._inverse.deferred_solution is None:
            return self._solve_for_hypothesis_ss(rows, targets)
        covariances = self.compute_covariance_values(rows)
        deviations = [
            self.compute_estimate(row) - Rational(target) for row, target in zip(rows, targets, strict=True)
        ]

        def enclose_ss(bits: int) -> arb:
            matrix = arb_mat([[value.compute_ball(bits) for value in row] for row in covariances])
            column = arb_mat([[value.compute_ball(bits)] for value in deviations])
            return (column.transpose() * matrix.solve(column, nonstop=True))[0, 0]

        return Deferred(enclose_ss, partial(self._solve_for_hypothesis_ss, rows, targets))

    def is_estimable(self, row: SparseRow) -> bool:
        return not any(self.project_on_null_space(row))

    @use_interval_precision
    def project_on_null_space(self, row: SparseRow) -> list[fmpq]:
        """Return the inner product of `row` with each alias's null vector. All are 0 if it is estimable."""
        components = []
        for column, alias in self.aliases.items():
            terms = [-row[other] * weight for other, weight in alias.combination.items() if other in row]
            terms += [row[column]] if column in row else []
            component = sum(terms, fmpq(0))
            if isinstance(component, arb):
                component = fmpq(0) if component.contains(0) else component.mid().fmpq()
            is_negligible = alias.is_near and abs(component) <= NEAR_ALIAS_TOLERANCE * sum(map(abs, terms))
            components.append(fmpq(0) if is_negligible else component)
        return components

    def combine_linear_parts(self, parts: Sequence[Scalar] | ObjectArray) -> Value:
        """Evaluate a linear function of the response from `parts`, its value on each response part."""
        if not self.cross_products.response.is_symbolic:
            return to_value(parts[0])
        return sum_values(
            to_value(part) * weight
            for part, weight in zip(parts, self.cross_products.response.weights, strict=True)
        )

    def combine_quadratic_parts(self, products: ObjectArray) -> Value:
        """Evaluate a quadratic form in the response from `products`, its value on each pair of parts."""
        if not self.cross_products.response.is_symbolic:
            return to_value(products[0, 0])
        weights = self.cross_products.response.weights
        return sum_values(
            self.combine_linear_parts(row) * weight for row, weight in zip(products, weights, strict=True)
        )

    @use_interval_precision
    def _solve_for_hypothesis_ss(self, rows: Sequence[SparseRow], targets: Sequence[fmpq]) -> Value:
        deviations = np.array([self._compute_part_estimates(row) for row in rows], object)
        deviations[:, 0] -= np.array(targets, object)
        return self.combine_quadratic_parts(
            multiply_matrices(deviations.T, solve_system(self.compute_covariance_factors(rows), deviations))
        )

    @use_interval_precision
    def _compute_part_estimates(self, row: SparseRow) -> ObjectArray:
        coefficients = self._elimination.coefficients
        columns = [column for column in row if column in coefficients]
        if not columns:
            return np.full(len(self.cross_products.response_blocks), fmpq(0), object)
        weights = np.array([[row[column] for column in columns]], object)
        # FLINT adds over one denominator, which repays its conversions only in a long row.
        multiply = multiply_matrices if len(columns) > MAX_SHORT_ROW_LENGTH else np.matmul
        estimates: ObjectArray = multiply(weights, np.array([coefficients[column] for column in columns]))[0]
        return estimates


def _build_elimination(cross_products: CrossProducts, design: Design) -> BlockElimination:
    diagonal_block = design.diagonal_block
    other_blocks = [
        *(block for block in design.blocks if block is not diagonal_block),
        *cross_products.response_blocks,
    ]
    corner = cross_products.get_submatrix(other_blocks, other_blocks)
    if diagonal_block is None:
        return BlockElimination(
            [], range(design.width), np.empty(0, object), np.empty((0, len(corner)), object), corner
        )

    diagonal = design.get_column_range(diagonal_block.term)
    dense = [*range(diagonal.start), *range(diagonal.stop, design.width)]
    return BlockElimination(
        diagonal,
        dense,
        cross_products.compute_diagonal(diagonal_block),
        cross_products.get_submatrix([diagonal_block], other_blocks),
        corner,
    )


def _add_rounding_error(
    elimination: BlockElimination, inverse: SchurInverse, cross_products: CrossProducts, design: Design
) -> PerturbedElimination:
    other_terms = [design.column_terms[column] for column in elimination.dense_columns]
    other_terms += [block.term for block in cross_products.response_blocks]
    diagonal, border = elimination.diagonal, elimination.border
    if design.diagonal_block is not None:
        diagonal_term = design.diagonal_block.term
        diagonal, border = (
            cross_products.add_rounding_error(diagonal, diagonal_term, diagonal_term),
            cross_products.add_rounding_error(border, diagonal_term, other_terms),
        )
    corner = cross_products.add_rounding_error(elimination.corner, other_terms, other_terms)
    return PerturbedElimination(
        elimination.diagonal_columns,
        elimination.dense_columns,
        diagonal,
        border,
        corner,
        inverse.interval_inverse,
    )
