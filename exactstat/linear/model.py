"""A model bound to its data: the response, and terms that are products of covariates and factors."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstat.arithmetic.parsing import parse_rational
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.numbers import Numbers
from exactstat.errors import InputError, suggest_choices
lazy from exactstat.data.table import Table
lazy from exactstat.linear.formula.syntax import FormulaExpression

type Indices = NDArray[np.intp]

INTERCEPT_LABEL = "Intercept"


@dataclass(frozen=True, eq=False)
class Covariate:
    label: str
    numbers: Numbers
    expression: FormulaExpression | None = None
    rounded_columns: Mapping[str, int] = field(default_factory=dict)
    """The number of significant digits of each source column that may be rounded, by name."""


@dataclass(frozen=True, eq=False)
class Factor:
    label: str
    codes: Indices
    levels: Sequence[str]
    reference: int = 0
    expression: FormulaExpression | None = None

    @cached_property
    def level_sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.levels))

    def get_level_index(self, name: str) -> int:
        """Return the index of the level `name`. Numeric levels also match by value."""
        if name in self.levels:
            return self.levels.index(name)
        if (number := _try_parse_number(name)) is not None:
            for index, level in enumerate(self.levels):
                if _try_parse_number(level) == number:
                    return index
        raise InputError(f"{self.label} has no level {name!r}. {suggest_choices(name, self.levels)}")


type Variable = Covariate | Factor


@dataclass(frozen=True)
class ModelTerm:
    """A product of variables. The empty product is the intercept."""

    variables: tuple[Variable, ...] = field(compare=False)
    variable_set: frozenset[Variable]
    name: str = field(default="", compare=False)
    """The label, if it is not the product of the variables' labels."""

    @classmethod
    def from_variables(cls, *variables: Variable) -> ModelTerm:
        return cls(variables, frozenset(variables))

    @property
    def label(self) -> str:
        return self.name or ":".join(variable.label for variable in self.variables) or INTERCEPT_LABEL

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(variable for variable in self.variables if isinstance(variable, Factor))

    @cached_property
    def covariates(self) -> frozenset[Covariate]:
        return frozenset(variable for variable in self.variables if isinstance(variable, Covariate))

    @cached_property
    def numbers(self) -> Numbers | None:
        """The product of the covariates, if there are any."""
        columns = [variable.numbers for variable in self.variables if isinstance(variable, Covariate)]
        return reduce(operator.mul, columns) if columns else None

    def contains_term(self, other: ModelTerm) -> bool:
        """Return whether `other` equals this term or is marginal to it."""
        return other.variable_set <= self.variable_set

    def spans_term(self, other: ModelTerm) -> bool:
        """Return whether the columns of `other` are sums of this term's columns."""
        return self.contains_term(other) and self.covariates == other.covariates


CONSTANT_TERM = ModelTerm.from_variables()


@dataclass(frozen=True)
class Response:
    """A weighted sum of columns. A numeric response has one part, and each symbol adds another."""

    label: str
    parts: tuple[Covariate, ...]
    weights: tuple[Value, ...] = (Rational(1),)

    @classmethod
    def from_numbers(cls, label: str, numbers: Numbers) -> Response:
        return cls(label, (Covariate(label, numbers),))

    @property
    def is_symbolic(self) -> bool:
        return len(self.parts) > 1

    def require_numbers(self, operation_name: str) -> Numbers:
        if self.is_symbolic:
            raise InputError(f"{operation_name} needs numbers, and the response holds symbols.")
        return self.parts[0].numbers


@dataclass(frozen=True)
class ModelSample:
    """The rows of a table that a model uses."""

    table: Table
    rows: Indices | None = None
    """The row index of each observation; None when all rows are used in order."""
    omitted: Sequence[int] = ()
    """The displayed numbers of the rows that were omitted for a missing value."""
    is_stacked: bool = False
    """Whether the observations are the cells of several columns, so that a row holds several."""
    excluded: Sequence[int] = ()
    """The numbers of the observations that the user left out."""

    def get_observation_number(self, observation: int) -> int:
        """Number the observation from 1. An omitted row keeps its number, as in the printed data."""
        return 1 + (observation if self.rows is None or self.is_stacked else int(self.rows[observation]))

    def get_row_numbers(self, observations: Indices) -> list[int]:
        rows = observations if self.rows is None else self.rows[observations]
        return [int(number) for number in self.table.get_row_numbers(rows)]

    def describe_row(self, observation: int) -> str:
        return self.table.describe_row(observation if self.rows is None else int(self.rows[observation]))


@dataclass(frozen=True)
class GroupSummaries:
    """Group sizes and variances, used instead of raw data. The model's response holds the group means."""

    sizes: Numbers
    variances: Numbers


@dataclass(frozen=True, eq=False)
class ProductMatrix:
    """[X y]'[X y], used instead of raw data. Each covariate of the model holds its column of `entries`."""

    entries: NDArray[Any]
    term_indices: Mapping[ModelTerm, int]
    observation_count: int


@dataclass(frozen=True)
class RandomEffects:
    """The random part of a model. Each of `terms` includes the factors that it is nested in."""

    terms: frozenset[ModelTerm]
    factors: frozenset[Factor]
    is_restricted: bool
    residual_terms: Sequence[ModelTerm]
    """The random terms with one observation in each cell, which the error replaces."""
    implicit_parents: Mapping[str, Sequence[Factor]]
    """The factors that a term is nested in by the data but not by the formula, by its label."""


@dataclass(frozen=True)
class Model:
    response: Response
    terms: tuple[ModelTerm, ...]
    intercept: bool
    sample: ModelSample
    formula: str
    summaries: GroupSummaries | None = None
    treatment: Factor | None = None
    """The default factor for comparisons, if the layout defines one."""
    random_effects: RandomEffects | None = None
    weights: Covariate | None = None
    """Positive weights: the variance of an observation is σ² over its weight."""
    product_matrix: ProductMatrix | None = None

    @cached_property
    def variables(self) -> list[Variable]:
        return collect_variables(self.terms)

    @cached_property
    def fixed_terms(self) -> list[ModelTerm]:
        random_terms = () if self.random_effects is None else self.random_effects.terms
        return [term for term in self.terms if term not in random_terms]

    @property
    def factors(self) -> list[Factor]:
        return [variable for variable in self.variables if isinstance(variable, Factor)]

    @property
    def covariates(self) -> list[Covariate]:
        return [variable for variable in self.variables if isinstance(variable, Covariate)]

    @property
    def is_approximate(self) -> bool:
        """Whether any column holds rounded values of irrational numbers."""
        columns = (*self.response.parts, *self.covariates, self.weights)
        return any(column.numbers.error for column in columns if column is not None)

    @property
    def has_raw_data(self) -> bool:
        return self.summaries is None and self.product_matrix is None

    @property
    def is_one_way(self) -> bool:
        return len(self.variables) == len(self.factors) == 1

    @property
    def is_simple_regression(self) -> bool:
        return self.intercept and len(self.terms) == 1 and not self.factors

    def is_additive_in_factors(self, factor_count: int) -> bool:
        """Return whether the terms are the main effects of `factor_count` fixed factors, and nothing else."""
        return len(self.factors) == len(self.fixed_terms) == factor_count and all(
            len(term.variables) == 1 for term in self.terms
        )

    def get_factor(self, name: str | None, operation_name: str) -> Factor:
        """Return the factor `name` or, if `name` is None, the treatment factor or the only factor."""
        factors_by_label = {factor.label: factor for factor in self.factors}
        if not factors_by_label:
            raise InputError(
                f"{operation_name} needs a factor, and the model has none. Write C(x) to make one."
            )
        if name is None:
            if self.treatment is None and len(factors_by_label) > 1:
                raise InputError(
                    f"{operation_name} needs one factor: name it with --factor (in Python, factor=). "
                    + suggest_choices("", factors_by_label)
                )
            return self.treatment or self.factors[0]
        for candidate in (name, name.removeprefix("C(").removesuffix(")").strip("`"), f"C({name})"):
            if candidate in factors_by_label:
                return factors_by_label[candidate]
        raise InputError(f"The model has no factor {name!r}. {suggest_choices(name, factors_by_label)}")

    def is_random_factor(self, variable: Variable) -> bool:
        return self.random_effects is not None and variable in self.random_effects.factors

    def require_raw_data(self, operation_name: str) -> None:
        if not self.has_raw_data:
            source = "cross products" if self.summaries is None else "group summaries"
            raise InputError(f"{operation_name} needs the observations themselves, not {source}.")

    def require_unweighted(self, operation_name: str) -> None:
        if self.weights is not None:
            raise InputError(
                f"{operation_name} assumes equal variances, so it cannot be used with --weights."
            )


def collect_variables(terms: Iterable[ModelTerm]) -> list[Variable]:
    return list(dict.fromkeys(variable for term in terms for variable in term.variables))


def _try_parse_number(text: str) -> object:
    try:
        return parse_rational(text)
    except InputError:
        return None
