"""Estimates of many sums and differences of a few rows, from one covariance matrix of those rows."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Value
from exactstat.linear.decomposition.design import SparseRow, combine_rows
from exactstat.linear.decomposition.least_squares import NOT_ESTIMABLE
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import Fit, compute_pair_variance


class RowBasis:
    """`rows` need not be estimable, since every generalized inverse agrees on an estimable combination."""

    def __init__(self, fit: Fit, rows: Sequence[SparseRow]) -> None:
        self._fit, self._rows = fit, rows
        self._estimates = list(map(fit.decomposition.compute_fitted_value, rows))
        self._covariances = fit.decomposition.compute_covariance_values(rows)
        self._select_error = fit.create_error_selector(rows)

    def estimate_pair(self, first: int, second: int, sign: int) -> tuple[Value, Value, ErrorTerm]:
        """Return the estimate, variance factor and error term of row `first` plus `sign` times `second`."""
        decomposition, estimates = self._fit.decomposition, self._estimates
        if decomposition.aliases and not decomposition.is_estimable(
            combine_rows([(1, self._rows[first]), (sign, self._rows[second])])
        ):
            return NOT_ESTIMABLE, NOT_ESTIMABLE, self._fit.error
        return (
            estimates[first] + sign * estimates[second],
            compute_pair_variance(self._covariances, first, second, sign),
            self._select_error(first, second, sign),
        )
