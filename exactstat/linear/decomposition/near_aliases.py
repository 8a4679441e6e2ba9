"""Find columns that depend linearly on preceding ones within the rounding error of the data."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from flint import arb, fmpq

from exactstat.arithmetic.parsing import parse_rational
from exactstat.linear.decomposition.aliasing import Alias
from exactstat.linear.decomposition.design import Design, SparseRow
from exactstat.linear.decomposition.elimination import BlockElimination, solve_system, to_flint_matrix
from exactstat.linear.decomposition.floats import FloatArray, convert_rationals
from exactstat.linear.decomposition.interval_inverse import IntervalInverse
from exactstat.linear.decomposition.scalars import Scalar, use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.model import ModelTerm

# A float is within 2^-53 of its true value, and a short calculation within a few times that.
FLOAT_RELATIVE_ERROR = 2.0**-51

# A column is independent if its residual on the preceding ones exceeds the relative error by this factor.
SCREENING_MARGIN = 1000
# From cross products in floats, a smaller relative residual would be noise.
MIN_SCREENED_RESIDUAL = 1e-5
MIN_FLOAT_SQUARE = 1e-280

# From this many columns, refining a solution in floats is faster than solving exactly.
MIN_REFINED_SIZE = 40
REFINED_BITS = 1024

# A column is part of a near dependency if its weighted norm exceeds the residual norm by this factor.
MIN_CONTRIBUTION_RATIO = 1000
RELATION_DIGITS = 12


@use_interval_precision
def find_near_aliases(elimination: BlockElimination, design: Design, weight_sum: Scalar) -> dict[int, Alias]:
    """Find the dense columns whose residual on the preceding columns is within rounding error."""
    columns = [*elimination.diagonal_columns, *elimination.dense_columns]
    squares = [*elimination.diagonal, *elimination.corner.diagonal()]
    norms = {column: arb(square).sqrt() for column, square in zip(columns, squares, strict=False)}
    screen = _IndependenceScreen(
        elimination, max(_compute_relative_error(block.term) for block in design.blocks)
    )

    aliases: dict[int, Alias] = {}
    independent_indices: list[int] = []
    for index, column in enumerate(elimination.dense_columns):
        if not screen.try_add_column(index):
            weights, residual_norm = _regress_column(elimination.dense_complement, index, independent_indices)
            relation = {
                other: weight
                for other, (weight,) in elimination.back_substitute(weights[:, None]).items()
                if abs(weight) * norms[other] > MIN_CONTRIBUTION_RATIO * residual_norm
            }
            if column in relation and residual_norm <= _bound_relation_error(
                relation, norms, design.column_terms, weight_sum
            ):
                others = sorted(relation.keys() - {column})
                aliases[column] = Alias(
                    {other: _round_weight(relation[other]) for other in others}, is_near=True
                )
                continue
            screen.add_column(index, weights / residual_norm)
        independent_indices.append(index)
    return aliases


def has_rounded_columns(design: Design) -> bool:
    terms = (block.term for block in design.blocks)
    return any(_compute_relative_error(term) or _get_absolute_error(term) for term in terms)


class _IndependenceScreen:
    """Gram-Schmidt in floats, on dense columns scaled to unit norm, so that few need the exact test.

    A number outside the range of floats becomes NaN, which leaves its column to the exact test.
    """

    @np.errstate(all="ignore")
    def __init__(self, elimination: BlockElimination, relative_error: float) -> None:
        squares = convert_rationals(elimination.corner.diagonal()[: elimination.dense_count])
        self._norms = np.sqrt(np.where(squares > MIN_FLOAT_SQUARE, squares, np.nan))
        self._products = convert_rationals(elimination.dense_complement) / self._norms / self._norms[:, None]
        self._tolerance = max(MIN_SCREENED_RESIDUAL, SCREENING_MARGIN * relative_error)
        self._basis: FloatArray = np.zeros_like(self._products)
        """Orthonormal combinations of the columns: a row of weights for each column that was added."""

    @np.errstate(all="ignore")
    def try_add_column(self, index: int) -> bool:
        """Add the column `index` and return True if it is clearly independent of those added before."""
        basis = self._basis[:index, :index]
        coordinates = basis @ self._products[index, :index]
        residual_norm = np.sqrt(self._products[index, index] - coordinates @ coordinates)
        if not residual_norm > self._tolerance * (1 + (np.abs(coordinates) @ np.abs(basis)).sum()):
            return False
        self._basis[index, : index + 1] = np.append(coordinates @ basis, -1) / residual_norm
        return True

    @np.errstate(all="ignore")
    def add_column(self, index: int, weights: ObjectArray) -> None:
        """Add the column `index`, given the `weights` of the unscaled columns in its normalized residual."""
        self._basis[index] = convert_rationals(weights) * self._norms


def _regress_column(products: ObjectArray, index: int, predictors: list[int]) -> tuple[ObjectArray, arb]:
    """Return the weight of each column in the negated residual of `index` on `predictors`, and its norm."""
    matrix, right = to_flint_matrix(products[np.ix_(predictors, predictors)]), products[predictors, index]
    weights = np.full(len(products), fmpq(0), object)
    weights[index] = fmpq(-1)
    is_large = len(predictors) >= MIN_REFINED_SIZE
    if is_large and (enclosures := IntervalInverse(matrix).enclose_solution(right, REFINED_BITS)):
        weights[predictors] = [ball.mid().fmpq() for ball in enclosures[0]]
    else:
        weights[predictors] = solve_system(matrix, right[:, None])[:, 0]
    # An error in the weights adds only its square to this form.
    column = to_flint_matrix(weights[:, None])
    return weights, arb((column.transpose() * to_flint_matrix(products) * column)[0, 0]).sqrt()


def _bound_relation_error(
    relation: SparseRow, norms: dict[int, arb], terms: Sequence[ModelTerm], weight_sum: Scalar
) -> arb:
    """Bound the residual norm that rounding could cause if `relation` held for the unrounded data."""
    # Powers of one column can be nearly collinear, but they are computed exactly and add no rounding error.
    covariates = {covariate for column in relation for covariate in terms[column].covariates}
    counts = Counter(name for covariate in covariates for name in covariate.rounded_columns)

    bound = arb(0)
    for column, weight in relation.items():
        term = terms[column]
        absolute_error = _get_absolute_error(term)
        if 1 in counts.values():
            is_rounded = all(
                counts[name] == 1 for covariate in term.covariates for name in covariate.rounded_columns
            )
            bound += (
                abs(weight)
                * norms[column]
                * max(FLOAT_RELATIVE_ERROR, is_rounded * _compute_relative_error(term))
            )
            # With a fixed number of decimal places, small cells have the same error as large ones.
            if is_rounded and term.numbers is not None and term.numbers.rounded_digits:
                absolute_error += term.numbers.unit / 2
        bound += abs(weight) * arb(weight_sum).sqrt() * absolute_error
    return bound


def _compute_relative_error(term: ModelTerm) -> float:
    """Return the relative error of `term`: half a unit in the last digit of each rounded column."""
    return sum(
        5 * 10.0**-digits for covariate in term.covariates for digits in covariate.rounded_columns.values()
    )


def _get_absolute_error(term: ModelTerm) -> fmpq:
    return fmpq(0) if term.numbers is None else term.numbers.error


def _round_weight(weight: fmpq) -> fmpq:
    return parse_rational(arb(weight).str(RELATION_DIGITS, radius=False))
