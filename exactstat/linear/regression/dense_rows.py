"""Dense arrays of a fit, for the methods that its decomposition does not determine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from exactstat.data.numbers import Numbers
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import Design
from exactstat.linear.decomposition.elimination import solve_system
from exactstat.linear.decomposition.scalars import Scalar
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.fit import Fit

MAX_COLUMN_COUNT = 200

type ScalarType = Callable[[Scalar], Scalar]
"""`fmpq` for exact arithmetic, or `arb` for intervals at the current precision."""


class DenseRows(NamedTuple):
    """`design` has the fitted columns over their `list_column_units`. The others are column vectors."""

    design: ObjectArray
    response: ObjectArray
    weights: ObjectArray


def validate_dense_fit(fit: Fit, operation_name: str) -> None:
    fit.model.require_raw_data(operation_name)
    fit.model.response.require_numbers(operation_name)
    if not 0 < fit.rank <= MAX_COLUMN_COUNT:
        raise InputError(
            f"{operation_name} takes 1 to {MAX_COLUMN_COUNT} coefficients, and the model has {fit.rank:,}."
        )
    if not fit.df_error:
        raise InputError(f"{operation_name} needs degrees of freedom for error, and the model leaves none.")


def build_dense_rows(fit: Fit, rows: np.ndarray, scalar_type: ScalarType) -> DenseRows:
    """Return the `rows` of `fit`, by index."""

    def convert_column(numbers: Numbers | None) -> ObjectArray:
        if numbers is None:
            return np.full((len(rows), 1), scalar_type(1), object)
        return convert_numbers(numbers.take_rows(rows), scalar_type)[:, None]

    fitted_columns, blocks = np.array(fit.fitted_columns), []
    for block, start in fit.design.enumerate_blocks():
        levels = {factor: factor.codes[rows] for factor in block.term.factors}
        offsets = fitted_columns[(start <= fitted_columns) & (fitted_columns < start + block.width)] - start
        is_member = block.find_column_offsets(levels, len(rows))[:, None] == offsets
        blocks.append(np.where(is_member, convert_column(_remove_unit(block.term.numbers)), scalar_type(0)))
    model = fit.model
    return DenseRows(
        np.hstack(blocks),
        convert_column(model.response.parts[0].numbers),
        convert_column(None if model.weights is None else model.weights.numbers),
    )


def list_column_units(fit: Fit) -> ObjectArray:
    """Return the unit of each fitted column. Arb multiplies integers much faster than decimal fractions."""
    terms = (fit.design.column_terms[column] for column in fit.fitted_columns)
    return np.array([fmpq(1) if term.numbers is None else term.numbers.unit for term in terms], object)


def convert_numbers(numbers: Numbers, scalar_type: ScalarType) -> ObjectArray:
    scalars: ObjectArray = np.array(numbers.to_integers(), object) * scalar_type(numbers.unit)
    return scalars + arb(0, numbers.error) if numbers.error else scalars


def build_products(fit: Fit) -> ObjectArray:
    """Return [X y]'W[X y] with every column of X, in intervals if some are approximate."""
    cross_products = fit.cross_products
    design = Design((*fit.design.blocks, *cross_products.response_blocks))
    products = cross_products.get_submatrix(design.blocks, design.blocks)
    return cross_products.add_rounding_error(products, design.column_terms, design.column_terms)


def solve_normal_equations(fit: Fit, scalar_type: ScalarType) -> tuple[ObjectArray, ObjectArray]:
    """Return (X'WX)⁻¹ and the column vector of the coefficients, without the aliased columns."""
    columns = fit.fitted_columns
    products = np.frompyfunc(scalar_type, 1, 1)(build_products(fit)[np.ix_(columns, [*columns, -1])])
    identity = np.identity(fit.rank, int).astype(object) * fmpq(1)
    solution = solve_system(products[:, :-1], np.hstack([identity, products[:, -1:]]))
    return solution[:, :-1], solution[:, -1:]


def _remove_unit(numbers: Numbers | None) -> Numbers | None:
    return None if numbers is None else Numbers(numbers.limbs, error=numbers.error / numbers.unit)
