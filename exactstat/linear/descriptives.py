"""Per-row values, cell statistics and raw sums of a fit's data."""

from collections.abc import Mapping, Sequence

import numpy as np

from exactstat.arithmetic.value import Value, to_value
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.decomposition.sums import compute_inner_products
from exactstat.linear.diagnostics.observations import Observations
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import (
    GroupStatistics,
    compute_cell_statistics,
    compute_group_statistics,
)
from exactstat.linear.model import Factor, ModelTerm


def get_cell_levels(factors: Sequence[Factor], level_indices: Sequence[int]) -> list[str]:
    return [factor.levels[level] for factor, level in zip(factors, level_indices, strict=True)]


def list_observed_values(fit: Fit) -> list[Value]:
    return list(map(Observations(fit).get_observed_value, range(fit.n)))


def list_fitted_values(fit: Fit) -> list[Value]:
    return [
        fit.decomposition.compute_fitted_value(row)
        for row in map(Observations(fit).build_design_row, range(fit.n))
    ]


def list_column_values(term: ModelTerm) -> list[Value]:
    assert term.numbers is not None
    return [to_value(get_scalar(term.numbers, row)) for row in range(len(term.numbers))]


def split_by_level(factor: Factor, values: Sequence[Value]) -> list[list[Value]]:
    level_values: list[list[Value]] = [[] for _ in factor.levels]
    for code, value in zip(factor.codes.tolist(), values, strict=True):
        level_values[code].append(value)
    return level_values


def summarize_sample(fit: Fit) -> GroupStatistics:
    return compute_group_statistics(fit, Factor("", np.zeros(fit.n, np.intp), [""]))[0]


def summarize_cells(
    fit: Fit, factors: Sequence[Factor], condition: Mapping[Factor, int] | None = None
) -> dict[tuple[int, ...], GroupStatistics]:
    """Return the statistics of each nonempty cell of `factors`, keyed and sorted by level indices.

    `condition` restricts the cells to one level of some of `factors`.
    """
    cells = fit.cross_products.get_cells(factors)
    is_selected = np.ones(cells.count, bool)
    for factor, level in (condition or {}).items():
        is_selected &= cells.levels[factor] == level
    keys = list(zip(*(cells.levels[factor][is_selected].tolist() for factor in factors), strict=True))
    labels = [", ".join(get_cell_levels(factors, key)) for key in keys]
    return dict(sorted(zip(keys, compute_cell_statistics(fit, factors, labels, is_selected), strict=True)))


def compute_column_sums(fit: Fit, term: ModelTerm) -> tuple[Value, Value]:
    """Return Σx and Σx² of `term`: exact if its column is, even when other columns are approximate."""
    numbers = term.numbers
    assert numbers is not None
    if numbers.error or not fit.cross_products.is_approximate or fit.model.weights is not None:
        return to_value(fit.cross_products.sum_product(term)), to_value(
            fit.cross_products.sum_product(term, term)
        )
    _, (value_sum, square_sum) = compute_inner_products([None, numbers], fit.n)
    return to_value(value_sum * numbers.unit), to_value(square_sum * numbers.unit**2)


def compute_response_sums(fit: Fit) -> tuple[Value, Value]:
    """Return Σy and Σy², weighted if the fit is."""
    if not fit.model.response.is_symbolic:
        return compute_column_sums(fit, fit.cross_products.response_blocks[0].term)
    sample = summarize_sample(fit)
    return sample.total, sample.ss + sample.total * sample.mean
