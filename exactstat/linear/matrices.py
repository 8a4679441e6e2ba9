"""Explicit matrices (X, y, X'X, the hat matrix) for display. The fit itself never forms them."""

from collections.abc import Sequence
from operator import mul

from flint import fmpq

from exactstat.arithmetic.value import Value, to_value
from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.diagnostics.observations import Observations
from exactstat.linear.fit import Fit

MAX_ENTRY_COUNT = 1_000_000

type MatrixEntries = list[list[Value]]


def build_design_matrix(fit: Fit) -> MatrixEntries:
    _check_size("X", fit.n, fit.design.width)
    columns = range(fit.design.width)
    return [[to_value(row.get(column, 0)) for column in columns] for row in _build_design_rows(fit)]


def build_response_vector(fit: Fit) -> MatrixEntries:
    _check_size("y", fit.n, 1)
    return [[observed] for observed in map(Observations(fit).get_observed_value, range(fit.n))]


def build_xtx(fit: Fit) -> MatrixEntries:
    design = fit.design
    _check_size("X'X", design.width, design.width)
    products = fit.cross_products.get_submatrix(design.blocks, design.blocks)
    return _convert_to_values(
        fit.cross_products.add_rounding_error(products, design.column_terms, design.column_terms)
    )


def build_xty(fit: Fit) -> MatrixEntries:
    cross_products, design = fit.cross_products, fit.design
    products = cross_products.get_submatrix(design.blocks, cross_products.response_blocks)
    entries = cross_products.add_rounding_error(
        products, design.column_terms, [block.term for block in cross_products.response_blocks]
    )
    return [[fit.decomposition.combine_linear_parts(parts)] for parts in entries]


def build_xtx_inverse(fit: Fit) -> MatrixEntries:
    design = fit.design
    _check_size("The inverse of X'X", design.width, design.width)
    if aliased_labels := [design.labels[column] for column in sorted(fit.decomposition.aliases)]:
        raise InputError(
            f"X'X has no inverse, because of the aliased {format_list(aliased_labels)}. "
            "Remove the aliased terms."
        )
    return build_reduced_inverse(fit)


def build_reduced_inverse(fit: Fit) -> MatrixEntries:
    """Return the inverse of X'X without the aliased columns."""
    return _compute_covariance_factors(fit, [{column: fmpq(1)} for column in fit.fitted_columns])


def build_hat_matrix(fit: Fit) -> MatrixEntries:
    _check_size("The hat matrix", fit.n, fit.n)
    factors = _compute_covariance_factors(fit, _build_design_rows(fit))
    weights = list(map(Observations(fit).get_weight, range(fit.n)))
    return [list(map(mul, row, weights, strict=True)) for row in factors]


def _build_design_rows(fit: Fit) -> list[SparseRow]:
    return list(map(Observations(fit).build_design_row, range(fit.n)))


def _compute_covariance_factors(fit: Fit, rows: Sequence[SparseRow]) -> MatrixEntries:
    return _convert_to_values(fit.decomposition.compute_covariance_factors(rows)) if rows else []


def _convert_to_values(entries: ObjectArray) -> MatrixEntries:
    return [[to_value(entry) for entry in row] for row in entries]


def _check_size(name: str, row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_ENTRY_COUNT:
        raise InputError(
            f"{name} would be {row_count:,} by {column_count:,}; the limit is {MAX_ENTRY_COUNT:,} entries. "
            "Use fewer rows, or read the leverages and fitted values from the diagnostics."
        )
