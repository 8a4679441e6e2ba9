"""The sum of squares of each term of a model with random effects, and its expected mean square."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flint import fmpq

from exactstat.arithmetic.value import Rational, Value, sum_values
from exactstat.errors import InputError
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import reject_empty_cells
from exactstat.linear.inference.term_tests import SSType, build_type_3_rows, select_adjustment_terms
from exactstat.linear.mixed import synthesis
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import anova


@dataclass(frozen=True)
class TermSource:
    """The sum of squares of `term` after `adjustment_terms`."""

    term: ModelTerm
    adjustment_terms: Sequence[ModelTerm]
    ss: Value
    df: int
    coefficients: dict[ModelTerm, Value]
    """The nonzero coefficients of the random terms' variances in the unrestricted expected mean square."""


def build_orthogonal_sources(fit: Fit, random_terms: Sequence[ModelTerm]) -> list[TermSource]:
    """Apply the rule for balanced designs: each random term that contains a term adds its cell size."""
    sources: dict[ModelTerm, TermSource] = {}
    for term in sorted(fit.model.terms, key=lambda term: len(term.factors)):
        marginal_terms = [other for other in fit.model.terms if other != term and term.contains_term(other)]
        # The variation between the cells of a term is its own plus that of its margins.
        cell_means = decompose_span(fit, [term])
        cell_ss = anova.compute_explained_ss(fit.ss_total, cell_means.ss_error)
        ss = cell_ss - sum_values(sources[other].ss for other in marginal_terms)
        df = cell_means.rank - 1 - sum(sources[other].df for other in marginal_terms)
        coefficients: dict[ModelTerm, Value] = {
            other: get_cell_size(fit, other) for other in random_terms if other.contains_term(term)
        }
        sources[term] = TermSource(term, marginal_terms, ss, df, coefficients)
    return [sources[term] for term in fit.model.terms]


def synthesize_sources(fit: Fit, random_terms: Sequence[ModelTerm], ss_type: SSType) -> list[TermSource]:
    """Compute the sums of squares of `ss_type`, and their coefficients by synthesis."""
    if ss_type == 1:
        _check_sequential_order(fit.model.terms, random_terms)
    elif ss_type == 3:
        reject_empty_cells(fit)
    return [_synthesize_source(fit, term, random_terms, ss_type) for term in fit.model.terms]


def decompose_span(fit: Fit, terms: Iterable[ModelTerm]) -> Decomposition:
    """Decompose the span of a constant and `terms`, with few columns outside the diagonal block.

    The term with the most cells gets a column for each, which makes those of its margins redundant.
    """
    terms = list(terms)
    if not (factor_terms := [term for term in terms if not term.covariates]):
        return fit.decompose_submodel(terms)
    widest = max(
        factor_terms, key=lambda term: (fit.cross_products.get_cells(term.factors).count, len(term.factors))
    )
    return fit.decompose_terms([widest, *(term for term in terms if not widest.spans_term(term))], False)


def get_cell_size(fit: Fit, term: ModelTerm) -> Rational:
    """Return the mean number of observations in a cell of `term`."""
    return Rational(fit.n, fit.cross_products.get_cells(term.factors).count)


def _synthesize_source(
    fit: Fit, term: ModelTerm, random_terms: Sequence[ModelTerm], ss_type: SSType
) -> TermSource:
    adjustment_terms = select_adjustment_terms(fit.model.terms, term, ss_type)
    ss: Value
    if ss_type == 3 and any(other.spans_term(term) for other in adjustment_terms):
        full, rows = fit.decompose_submodel(fit.model.terms), build_type_3_rows(fit, term)
        if not rows:
            return TermSource(term, adjustment_terms, Rational(0), 0, {})
        ss, df = full.compute_hypothesis_ss(rows, [fmpq(0)] * len(rows)), len(rows)
        cell_rows = [synthesis.sum_rows_by_cell(full, other) for other in random_terms]
        traces = synthesis.compute_hypothesis_traces(full, rows, cell_rows)
    else:
        adjustment_terms = _drop_confounded_strata(fit, term, adjustment_terms, random_terms)
        reduced, full = _decompose_pair(fit, term, adjustment_terms)
        ss, df = anova.compute_extra_ss(reduced.ss_error, full.ss_error), full.rank - reduced.rank
        traces = [
            synthesis.compute_projection_trace(full, other)
            - synthesis.compute_projection_trace(reduced, other)
            for other in random_terms
        ]
    coefficients = {
        other: trace / df for other, trace in zip(random_terms, traces, strict=True) if trace.compute_sign()
    }
    return TermSource(term, adjustment_terms, ss, df, coefficients)


def _drop_confounded_strata(
    fit: Fit, term: ModelTerm, adjustment_terms: Sequence[ModelTerm], random_terms: Sequence[ModelTerm]
) -> list[ModelTerm]:
    """Remove from `adjustment_terms` each random term that leaves the fixed `term` no degrees of freedom.

    `term` then varies only between the cells of that stratum, and is tested there.
    """

    def has_df(terms: Sequence[ModelTerm]) -> bool:
        reduced, full = _decompose_pair(fit, term, terms)
        return full.rank > reduced.rank

    if term in random_terms or has_df(adjustment_terms):
        return list(adjustment_terms)
    kept_terms = [other for other in adjustment_terms if other not in random_terms]
    for stratum in adjustment_terms:
        if stratum in random_terms and has_df([*kept_terms, stratum]):
            kept_terms.append(stratum)
    return [other for other in adjustment_terms if other in kept_terms]


def _decompose_pair(
    fit: Fit, term: ModelTerm, adjustment_terms: Sequence[ModelTerm]
) -> tuple[Decomposition, Decomposition]:
    """Decompose the model of `adjustment_terms`, without and with `term`."""
    terms = fit.model.terms
    return (
        decompose_span(fit, (other for other in terms if other in adjustment_terms)),
        decompose_span(fit, (other for other in terms if other in adjustment_terms or other == term)),
    )


def _check_sequential_order(terms: Sequence[ModelTerm], random_terms: Sequence[ModelTerm]) -> None:
    first_random_index = min(map(terms.index, random_terms))
    for term in terms[first_random_index:]:
        if term not in random_terms:
            raise InputError(
                f"With unbalanced data, the Type I sum of squares of {terms[first_random_index].label} "
                f"includes the fixed effects of {term.label}, so it estimates no variance. Use --ss 2."
            )
