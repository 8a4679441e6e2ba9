"""ANOVA tables: one row for the full model, or one per term with Type I, II or III sums of squares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from math import prod

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, format_list
from exactstat.linear.error_term import ERROR_LABEL, ErrorTerm
from exactstat.linear.fit import Fit, FTest
from exactstat.linear.inference.term_tests import SSType, run_term_tests
from exactstat.linear.model import ModelTerm
lazy from exactstat.linear.inference.margins import MarginalGrid
lazy from exactstat.relations.statistics import EFFECT_SIZES, EffectOperands

SS_TYPES: dict[str, SSType] = {
    "1": 1,
    "i": 1,
    "sequential": 1,
    "2": 2,
    "ii": 2,
    "3": 3,
    "iii": 3,
    "partial": 3,
}

REGRESSION_LABEL, TOTAL_LABEL = "Regression", "Total"


@dataclass(frozen=True)
class AnovaRow:
    """A row of an ANOVA table. The error row has no `f` or `p`, and the total row also has no `ms`."""

    source: str
    df: int
    ss: Value
    ms: Value | None = None
    f: Value | None = None
    p: Value | None = None
    error_term: str | None = None
    """The label of the denominator of `f`."""
    error_df: int | Value | None = None
    term: ModelTerm | None = field(default=None, repr=False)
    error: ErrorTerm | None = field(default=None, repr=False)

    @classmethod
    def from_test(cls, label: str, test: FTest, term: ModelTerm | None = None) -> AnovaRow:
        error = test.error
        return cls(
            label, test.df, test.ss, test.ms, test.f, test.p, error.label, error.reported_df, term, error
        )


@dataclass(frozen=True)
class EffectSize:
    source: str
    eta_squared: Value
    partial_eta_squared: Value
    omega_squared: Value


@dataclass(frozen=True)
class AnovaTable:
    effects: Sequence[AnovaRow]
    error: AnovaRow
    total: AnovaRow
    ss_type: SSType | None
    """None when the full model has a single row."""
    types_agree: bool
    names_denominators: bool = False
    """Whether the design has nesting or strata, so that a reader cannot assume the denominator of an F."""

    @property
    def rows(self) -> list[AnovaRow]:
        return [*self.effects, self.error, self.total]

    @property
    def effect_sizes(self) -> list[EffectSize]:
        assert self.error.ms is not None
        sizes = []
        for effect in self.effects:
            df = Rational(effect.df)
            operands = EffectOperands(effect.ss, df, self.error.ss, self.error.ms, self.total.ss)
            values = {size.field_name: size.formula(*size.select_operands(operands)) for size in EFFECT_SIZES}
            sizes.append(EffectSize(effect.source, **values))
        return sizes


def parse_ss_type(value: int | str) -> SSType:
    if (ss_type := SS_TYPES.get(str(value).casefold())) is None:
        raise InputError(
            f"--ss, the type of sums of squares, must be 1 (sequential), 2 or 3 (partial), not {value!r}."
        )
    return ss_type


def build_anova_table(fit: Fit, ss_type: SSType | None) -> AnovaTable:
    # Reject a model that is too large before any of its submodels is fitted.
    fit.design.check_size(fit.n)
    types_agree = ss_type is None or is_balanced(fit)
    if ss_type is None:
        effects = [AnovaRow.from_test(REGRESSION_LABEL, fit.overall_test)]
    else:
        if ss_type == 3:
            reject_empty_cells(fit)
        tests = zip(fit.model.terms, run_term_tests(fit, ss_type, types_agree), strict=True)
        effects = [AnovaRow.from_test(term.label, test, term) for term, test in tests]
    return assemble_anova_table(fit, effects, ss_type, types_agree)


def assemble_anova_table(
    fit: Fit, effects: Sequence[AnovaRow], ss_type: SSType | None, types_agree: bool
) -> AnovaTable:
    """Return the table of `effects`, with the error and total of `fit`."""
    error = AnovaRow(ERROR_LABEL, fit.df_error, fit.ss_error, fit.ms_error)
    total = AnovaRow(TOTAL_LABEL, fit.df_total, fit.ss_total)
    has_nesting = ss_type is not None and any(MarginalGrid(fit).parent_factors.values())
    return AnovaTable(effects, error, total, ss_type, types_agree, has_nesting)


def is_balanced(fit: Fit) -> bool:
    """Return whether the design of `fit` guarantees that Types I, II and III agree."""
    terms = fit.model.terms
    if len(terms) < 2:
        return True
    if fit.model.covariates or _has_implicit_shared_margin(terms):
        return False
    all_factors = fit.model.factors
    factor_sets = {a.variable_set | b.variable_set for a, b in combinations_with_replacement(terms, 2)}
    for variables in sorted(factor_sets, key=len):
        factors = [factor for factor in all_factors if factor in variables]
        counts = fit.cross_products.get_cell_sums(factors)
        if len(counts) < prod(len(factor.levels) for factor in factors) or len(set(counts)) > 1:
            return False
    return True


def _has_implicit_shared_margin(terms: Sequence[ModelTerm]) -> bool:
    explicit_terms = {frozenset(), *(term.variable_set for term in terms)}
    return any(
        a.variable_set & b.variable_set not in explicit_terms
        for a, b in combinations_with_replacement(terms, 2)
    )


def reject_empty_cells(fit: Fit) -> None:
    margins = MarginalGrid(fit)
    for factors in (term.factors for term in fit.model.terms if len(term.factors) > 1):
        observed = margins.get_observed_cells(factors)
        for cell, _ in margins.iterate_cells(factors, {}):
            if tuple(cell[factor] for factor in factors) not in observed:
                cell_label = format_list(
                    f"{factor.label} = {factor.levels[cell[factor]]}" for factor in factors
                )
                raise InputError(
                    f"Type III sums of squares need every cell, and the one with {cell_label} is empty. "
                    "Use --ss 2."
                )
