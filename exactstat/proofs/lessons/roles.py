"""Bind the symbols of a lesson to a user's data.

All lessons share one notation, so a symbol's name and sizes determine its role.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactstat.arithmetic.value import Rational
from exactstat.errors import InputError
from exactstat.proofs.core.language.terms import ONE, Symbol
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.arrays import Array


class Grouping(NamedTuple):
    label: str
    levels: Sequence[str]
    codes: Sequence[int]


@dataclass(frozen=True)
class ModelData:
    """The data of a fitted model. The last `last_term_width` columns of `design` belong to `last_term`."""

    response_label: str
    response: Array
    design: Array
    column_labels: Sequence[str]
    has_intercept: bool
    last_term: str
    last_term_width: int
    groupings: Sequence[Grouping]
    has_covariates: bool
    variance: fmpq | None
    """The MSE, or None if it is undefined or 0."""

    @cached_property
    def coefficients(self) -> Array:
        return _solve_least_squares(self.design, self.response)

    @property
    def predictor(self) -> Array:
        if len(self.column_labels) != 1 + self.has_intercept:
            raise _build_model_error("one predictor", "y ~ x")
        return self.design[:, -1:]

    @property
    def line_coefficients(self) -> Array:
        return _solve_least_squares(
            np.hstack([arrays.build_constant(len(self.design), 1, 1), self.predictor]), self.response
        )

    def drop_last_columns(self, count: int) -> Array:
        if len(self.column_labels) <= count or not count:
            raise _build_model_error("more predictors than this model has", "y ~ x1 + x2")
        return self.design[:, :-count]

    def get_column(self, index: int) -> Array:
        self.drop_last_columns(-index - 1 or 1)
        return self.design[:, [index]]

    def group_responses(self, factor_count: int) -> list[Any]:
        """Return the responses as lists nested `factor_count` deep, in the order of the factors."""
        if self.has_covariates or len(self.groupings) != factor_count:
            raise _build_model_error(
                *(("one factor", "y ~ group"), ("two factors", "y ~ C(a) + C(b)"))[factor_count - 1]
            )

        def group_rows(groupings: Sequence[Grouping], rows: Sequence[int]) -> list[Any]:
            if not groupings:
                return [self.response[row, 0] for row in rows]
            first, *other_groupings = groupings
            levels = range(len(first.levels))
            return [
                group_rows(other_groupings, [row for row in rows if first.codes[row] == level])
                for level in levels
            ]

        return group_rows(self.groupings, range(len(self.response)))

    @property
    def balanced_groups(self) -> list[Any]:
        sizes = [len(group) for group in self.group_responses(1)]
        if min(sizes) != max(sizes):
            raise InputError(
                f"This lesson needs groups of one size, but the groups of {self.groupings[0].label!r} "
                f"have from {min(sizes)} to {max(sizes)} observations."
            )
        return self.group_responses(1)

    @property
    def balanced_cells(self) -> list[Any]:
        if len(self._cell_sizes) > 1:
            raise self._build_cell_size_error("the same number of observations in every cell")
        return self.group_responses(2)

    @property
    def two_way_table(self) -> Array:
        if self._cell_sizes != {1}:
            raise self._build_cell_size_error("exactly one observation of each treatment in each block")
        return arrays.build_array([observation for [observation] in row] for row in self.group_responses(2))

    @property
    def _cell_sizes(self) -> set[int]:
        return {len(cell) for row in self.group_responses(2) for cell in row}

    def _build_cell_size_error(self, requirement: str) -> InputError:
        labels = " by ".join(repr(grouping.label) for grouping in self.groupings)
        smallest, largest = min(self._cell_sizes), max(self._cell_sizes)
        sizes = f"from {smallest} to {largest}" if smallest < largest else f"{smallest} each"
        return InputError(f"This lesson needs {requirement}, but the cells of {labels} have {sizes}.")

    def get_sample(self, index: int) -> Array:
        if len(groups := self.group_responses(1)) != 2:
            raise InputError(
                f"This lesson needs two groups, but {self.groupings[0].label!r} has {len(groups)}."
            )
        return _build_column(groups[index])

    @property
    def group_means(self) -> Array:
        return _build_column([sum(group) / len(group) for group in self.group_responses(1)])

    @property
    def indicators(self) -> Array:
        levels = range(len(self.group_responses(1)))
        return arrays.build_array(
            [int(code == level) for level in levels] for code in self.groupings[0].codes
        )

    @property
    def incidence(self) -> Array:
        return arrays.build_array(map(len, row) for row in self.group_responses(2))

    @property
    def signs(self) -> Array:
        """The last factor, coded as −1 and +1."""
        codes = self.groupings[-1].codes if self.groupings else []
        if set(codes) != {0, 1} or 2 * sum(codes) != len(codes):
            raise _build_model_error("a last factor with two levels of equal size", "y ~ C(a) + C(b)")
        return _build_column([2 * code - 1 for code in codes])

    @cached_property
    def anova_projectors(self) -> list[Array]:
        """The projectors onto the mean, the rest of the model and the residuals."""
        mean, model = (
            arrays.multiply_matrices(
                columns, arrays.compute_generalized_inverse(columns, is_moore_penrose=True)
            )
            for columns in (arrays.build_constant(len(self.design), 1, 1), self.design)
        )
        return [mean, model - mean, arrays.build_identity(len(model)) - model]

    @property
    def minimum_norm_coefficients(self) -> Array:
        """The shortest least squares solution, which exists at any rank."""
        inverse = arrays.compute_generalized_inverse(self.design, is_moore_penrose=True)
        return arrays.multiply_matrices(inverse, self.response)

    @property
    def mean(self) -> fmpq:
        return self.response.sum() / len(self.response)

    def compute_effects(self, axis: int) -> Array:
        return _build_column(
            self.two_way_table.sum(axis=1 - axis) / self.two_way_table.shape[1 - axis] - self.mean
        )

    @property
    def sigma(self) -> Any:
        return Rational(self.variance or 1).sqrt()

    @property
    def design_without_last_row(self) -> Array:
        if len(self.design) < 2:
            raise InputError(f"This lesson needs at least two rows, but the data have {len(self.design)}.")
        return self.design[:-1]


class SymbolRole(NamedTuple):
    """`extract_value` returns a number, matrix or nested list. `{0}` in the template is the data."""

    extract_value: Callable[[ModelData], Any]
    description_template: str = ""


_ONE_WAY_DESCRIPTION = "{0.response_label}, by {0.groupings[0].label}"
_TWO_WAY_DESCRIPTION = _ONE_WAY_DESCRIPTION + " and then by {0.groupings[1].label}"
_ESTIMATE_DESCRIPTION = "its least squares value"

ROLES = {
    "y(n)": SymbolRole(lambda data: data.response, "{0.response_label}"),
    "y(k, n_i)": SymbolRole(lambda data: data.group_responses(1), _ONE_WAY_DESCRIPTION),
    "y(k, m)": SymbolRole(lambda data: data.balanced_groups, _ONE_WAY_DESCRIPTION),
    "y(k, b)": SymbolRole(lambda data: data.two_way_table.tolist(), _TWO_WAY_DESCRIPTION),
    "y(a, b, m)": SymbolRole(lambda data: data.balanced_cells, _TWO_WAY_DESCRIPTION),
    "u(m)": SymbolRole(lambda data: data.get_sample(0), "the group {0.groupings[0].levels[0]}"),
    "v(n)": SymbolRole(lambda data: data.get_sample(1), "the group {0.groupings[0].levels[1]}"),
    "Z(n, k)": SymbolRole(lambda data: data.indicators, "the indicators of {0.groupings[0].label}"),
    "x(n)": SymbolRole(lambda data: data.predictor, "{0.last_term}"),
    "x_0()": SymbolRole(lambda data: data.predictor[-1, 0], "the last row's {0.last_term}"),
    "X(n, p)": SymbolRole(lambda data: data.design, "the model's design matrix"),
    "X_0(n, q)": SymbolRole(
        lambda data: data.drop_last_columns(data.last_term_width), "the design without {0.last_term}"
    ),
    "X_1(n, q)": SymbolRole(lambda data: data.drop_last_columns(1), "the design without its last column"),
    "X_2(n, m)": SymbolRole(lambda data: data.get_column(-1), "the design's last column"),
    "z(n)": SymbolRole(lambda data: data.design[:, -1:], "the design's last column"),
    "W(n, q)": SymbolRole(lambda data: data.drop_last_columns(2), "the design without its last two columns"),
    "u(n)": SymbolRole(lambda data: data.get_column(-2), "the design's last column but one"),
    "X_r(m, p)": SymbolRole(lambda data: data.design_without_last_row, "the design without its last row"),
    "y_r(m)": SymbolRole(lambda data: data.response[:-1], "{0.response_label} without the last row"),
    "x_0(p)": SymbolRole(lambda data: data.design[-1:].T, "the design's last row"),
    "y_0()": SymbolRole(lambda data: data.response[-1, 0], "the last row's {0.response_label}"),
    "b(p)": SymbolRole(lambda data: data.coefficients, _ESTIMATE_DESCRIPTION),
    "b_0()": SymbolRole(lambda data: data.line_coefficients[0, 0], _ESTIMATE_DESCRIPTION),
    "b_1()": SymbolRole(lambda data: data.line_coefficients[1, 0], _ESTIMATE_DESCRIPTION),
    "b_1(q)": SymbolRole(lambda data: data.coefficients[:-1], _ESTIMATE_DESCRIPTION),
    "b_2(m)": SymbolRole(lambda data: data.coefficients[-1:], _ESTIMATE_DESCRIPTION),
    "a(p)": SymbolRole(lambda data: arrays.build_identity(len(data.column_labels))[:, -1:]),
    "c(k)": SymbolRole(lambda data: _build_column([1, -1, *[0] * (len(data.group_responses(1)) - 2)])),
    "s(n)": SymbolRole(lambda data: data.signs, "the last factor, as −1 and +1"),
    "N(k, b)": SymbolRole(
        lambda data: data.incidence, "the counts of {0.groupings[0].label} by {0.groupings[1].label}"
    ),
    "A_1(n, n)": SymbolRole(lambda data: data.anova_projectors[0], "the projection onto the mean"),
    "A_2(n, n)": SymbolRole(lambda data: data.anova_projectors[1], "the projection onto the predictors"),
    "A_3(n, n)": SymbolRole(lambda data: data.anova_projectors[2], "the projection onto the residuals"),
    "q(n)": SymbolRole(lambda data: _build_column([fmpq(1, len(data.design))] * len(data.design))),
    "alpha()": SymbolRole(lambda data: fmpq(1, 20)),
    "sigma()": SymbolRole(lambda data: data.sigma),
    "sigma_u()": SymbolRole(lambda data: data.sigma),
    "sigma_v()": SymbolRole(lambda data: data.sigma),
    "V(n, n)": SymbolRole(lambda data: arrays.build_identity(len(data.design)) * (data.variance or 1)),
}

# The true values of mean parameters are unknown, so a replay substitutes these estimates.
PARAMETER_ESTIMATORS: dict[str, Callable[[ModelData], Any]] = {
    "mu()": lambda data: data.mean,
    "mu_u()": lambda data: data.group_means[0, 0],
    "mu_v()": lambda data: data.group_means[1, 0],
    "mu(k)": lambda data: data.group_means,
    "tau(k)": lambda data: data.compute_effects(0),
    "beta(b)": lambda data: data.compute_effects(1),
    "beta(p)": lambda data: data.minimum_norm_coefficients,
    "beta_0()": lambda data: data.line_coefficients[0, 0],
    "beta_1()": lambda data: data.line_coefficients[1, 0],
    "beta_1(q)": lambda data: data.coefficients[:-1],
    "gamma()": lambda data: data.coefficients[-1, 0],
}


def format_signature(symbol: Symbol) -> str:
    """Return the name and sizes of `symbol` as a key of `ROLES` or `PARAMETER_ESTIMATORS`."""
    sizes = [index.size for index in symbol.indices] or [size for size in symbol.shape if size != ONE]
    name = symbol.name._replace(subscript=()) if symbol.indices else symbol.name
    return f"{name}({', '.join(map(str, sizes))})"


def is_grouped_symbol(symbol: Symbol) -> bool:
    return bool(symbol.indices) or format_signature(symbol) in ("u(m)", "Z(n, k)")


def _build_column(entries: Any) -> Array:
    return arrays.build_array([entry] for entry in entries)


def _solve_least_squares(design: Array, response: Array) -> Array:
    inverse = arrays.invert_matrix(design.T @ design)
    if inverse is None:
        raise InputError(
            f"This lesson needs linearly independent columns, but the design has {design.shape[1]} columns "
            f"and rank {arrays.compute_rank(design)}. Remove the aliased terms from the formula."
        )
    coefficients: Array = inverse @ (design.T @ response)
    return coefficients


def _build_model_error(requirement: str, formula: str) -> InputError:
    return InputError(f'This lesson needs {requirement}. Give a formula such as "{formula}".')
