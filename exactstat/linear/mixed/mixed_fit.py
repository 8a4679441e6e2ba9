"""A fit with random effects, which matches each test to the mean squares that have its null expectation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from flint import arb

from exactstat.arithmetic.value import Rational, Undefined, Value, sum_values
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.error_term import ERROR_LABEL, ErrorTerm, MeanSquareCombination, synthesize_error
from exactstat.linear.fit import PERFECT_FIT, Estimate, Fit, compute_f_test, compute_pair_variance
from exactstat.linear.inference.anova_table import TOTAL_LABEL, AnovaRow, AnovaTable
from exactstat.linear.inference.term_tests import SSType
from exactstat.linear.mixed import structure, synthesis
from exactstat.linear.mixed.expected_mean_squares import (
    TermSource,
    build_orthogonal_sources,
    decompose_span,
    synthesize_sources,
)
from exactstat.linear.model import ModelTerm, RandomEffects

type Coefficients = Mapping[ModelTerm, Value]
"""The coefficient of each random term's variance in an expected mean square. The error's is always 1."""

ZERO = Rational(0)
_INEXACT_ROW = Undefined("the variance of a mean at a covariate's mean needs a rational response")
_INEXACT_ERROR = ErrorTerm(_INEXACT_ROW, _INEXACT_ROW)


@dataclass(frozen=True)
class MomentEquations:
    """The equations that set the mean square of each random term, and the error's, to its expectation."""

    terms: Sequence[ModelTerm]
    errors: Sequence[ErrorTerm]
    """The mean square of each of `terms`, and then the residual."""
    coefficients: Mapping[ModelTerm, Coefficients]
    _error_cache: dict[MeanSquareCombination, ErrorTerm] = field(default_factory=dict)

    def find_combination(self, coefficients: Coefficients, error_coefficient: int) -> MeanSquareCombination:
        """Return the combination of mean squares whose expectation has these coefficients."""
        # The equations are triangular: no mean square holds the variance of an earlier term.
        weights: dict[ModelTerm, Value] = {}
        for term in self.terms:
            assert weights.keys().isdisjoint(self.coefficients[term])
            known_part = sum_values(
                weight * self.coefficients[source].get(term, ZERO) for source, weight in weights.items()
            )
            weights[term] = (coefficients.get(term, ZERO) - known_part) / self.coefficients[term][term]
        entries = zip(
            [*weights.values(), error_coefficient - sum_values(weights.values())], self.errors, strict=True
        )
        return tuple(
            sorted((entry for entry in entries if entry[0].compute_sign()), key=lambda entry: entry[0] < 0)
        )

    def find_error(self, coefficients: Coefficients) -> ErrorTerm:
        """Return the error term whose expectation is σ² plus the variances with `coefficients`."""
        combination = self.find_combination(coefficients, 1)
        if combination not in self._error_cache:
            self._error_cache[combination] = synthesize_error(combination)
        return self._error_cache[combination]


@dataclass(frozen=True, eq=False)
class MixedFit(Fit):
    ss_type: SSType = 2

    @property
    def effects(self) -> RandomEffects:
        assert self.model.random_effects is not None
        return self.model.random_effects

    @cached_property
    def random_terms(self) -> list[ModelTerm]:
        return [term for term in self.model.terms if term in self.effects.terms]

    @cached_property
    def decomposition(self) -> Decomposition:
        """Without covariates no coefficient is reported, so the columns are those that solve fastest."""
        terms = self.model.terms
        return self.decompose_submodel(terms) if self.model.covariates else decompose_span(self, terms)

    @cached_property
    def is_orthogonal(self) -> bool:
        return structure.is_orthogonal(self)

    @cached_property
    def fixed_fit(self) -> Fit:
        return Fit(self.model, self.cross_products, self.alpha)

    @cached_property
    def rank(self) -> int:
        if not self.is_orthogonal:
            return self.decomposition.rank
        return 1 + sum(source.df for source in self._orthogonal_sources)

    @cached_property
    def ss_error(self) -> Value:
        if not self.is_orthogonal:
            return self.decomposition.ss_error.attach_zero_reason(PERFECT_FIT)
        explained_ss = sum_values(source.ss for source in self._orthogonal_sources)
        return (self.ss_total - explained_ss).attach_zero_reason(PERFECT_FIT)

    @cached_property
    def sources(self) -> list[TermSource]:
        if not self.df_error:
            raise InputError(
                f"{self.model.formula!r} leaves no degrees of freedom for error, so no variance can be "
                "estimated. Remove its highest interaction."
            )
        if self.is_orthogonal:
            sources = self._orthogonal_sources
        elif self.effects.is_restricted and len(self.model.terms) > 1:
            raise InputError("--restricted needs a balanced design without covariates. Drop --restricted.")
        else:
            sources = synthesize_sources(self, self.random_terms, self.ss_type)
        for source in sources:
            if not source.df and source.term in self.effects.terms:
                raise InputError(
                    f"The stratum {source.term.label} has no degrees of freedom: the other terms account for "
                    "every difference between its levels. Its levels must be replicates of the treatments."
                )
        return sources

    @cached_property
    def equations(self) -> MomentEquations:
        """The equations of the requested model, restricted or not."""
        return self._build_equations(is_restricted=self.effects.is_restricted)

    @cached_property
    def table(self) -> AnovaTable:
        rows = []
        for source in self.sources:
            null_coefficients = dict(self.equations.coefficients[source.term])
            null_coefficients.pop(source.term, None)
            test = compute_f_test(source.ss, source.df, self.equations.find_error(null_coefficients))
            rows.append(AnovaRow.from_test(source.term.label, test, source.term))
        error = AnovaRow(ERROR_LABEL, self.df_error, self.ss_error, self.ms_error)
        total = AnovaRow(TOTAL_LABEL, self.df_total, self.ss_total)
        return AnovaTable(
            rows, error, total, self.ss_type, self.is_orthogonal or len(rows) == 1, len(rows) > 1
        )

    @property
    def coefficients(self) -> list[Estimate]:
        raise InputError("A model with random effects has no table of coefficients. Use pairs or contrast.")

    def select_error(self, rows: Sequence[SparseRow]) -> ErrorTerm:
        if any(map(_has_intervals, rows)):
            return _INEXACT_ERROR
        traces = synthesis.compute_hypothesis_traces(self.decomposition, rows, self._cell_rows)
        return self._find_error([trace / len(rows) for trace in traces])

    def create_error_selector(self, rows: Sequence[SparseRow]) -> Callable[[int, int, int], ErrorTerm]:
        is_inexact = list(map(_has_intervals, rows))
        exact_rows = [{} if _has_intervals(row) else row for row in rows]
        parts = synthesis.compute_covariance_parts(self.decomposition, exact_rows, self._cell_rows)

        def select_pair_error(first: int, second: int, sign: int) -> ErrorTerm:
            if is_inexact[first] or is_inexact[second]:
                return _INEXACT_ERROR
            error_part, *term_parts = (compute_pair_variance(part, first, second, sign) for part in parts)
            return self._find_error([Rational(part / error_part) for part in term_parts])

        return select_pair_error

    def _find_error(self, term_coefficients: Sequence[Value]) -> ErrorTerm:
        coefficients = dict(zip(self.random_terms, term_coefficients, strict=True))
        # The restricted model only redefines the components, so both give an estimate the same variance.
        return self._unrestricted_equations.find_error(coefficients)

    @cached_property
    def _orthogonal_sources(self) -> list[TermSource]:
        return build_orthogonal_sources(self, self.random_terms)

    @cached_property
    def _unrestricted_equations(self) -> MomentEquations:
        return self._build_equations(is_restricted=False) if self.effects.is_restricted else self.equations

    @cached_property
    def _cell_rows(self) -> list[list[SparseRow]]:
        return [synthesis.sum_rows_by_cell(self.decomposition, term) for term in self.random_terms]

    @cached_property
    def _stratum_errors(self) -> list[ErrorTerm]:
        def build_error(term: ModelTerm, ss: Value, df: int) -> ErrorTerm:
            reason = f"the mean square of {term.label} is 0"
            return ErrorTerm(ss.attach_zero_reason(reason), Rational(df), term.label)

        random_sources = (source for source in self.sources if source.term in self.effects.terms)
        return [*(build_error(source.term, source.ss, source.df) for source in random_sources), self.error]

    def _build_equations(self, *, is_restricted: bool) -> MomentEquations:
        def is_cancelled(component: ModelTerm, term: ModelTerm) -> bool:
            factors = structure.list_restricted_factors(self.model, self.effects, component)
            return is_restricted and not term.variable_set.issuperset(factors)

        coefficients = {
            source.term: {
                component: coefficient
                for component, coefficient in source.coefficients.items()
                if not is_cancelled(component, source.term)
            }
            for source in self.sources
        }
        return MomentEquations(self.random_terms, self._stratum_errors, coefficients)


def _has_intervals(row: SparseRow) -> bool:
    return any(isinstance(weight, arb) for weight in row.values())
