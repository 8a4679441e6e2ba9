"""Tests between nested models: two formulas, or a model against the pure error of its replicates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.sums import CellPartition
from exactstat.linear.error_term import ERROR_LABEL, ErrorTerm
from exactstat.linear.fit import Fit, compute_f_test
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.model import CONSTANT_TERM, Factor, Model, ModelTerm, Variable
from exactstat.relations.catalogue import anova

LACK_OF_FIT_LABEL, PURE_ERROR_LABEL = "Lack of fit", "Pure error"


@dataclass(frozen=True)
class ModelComparison:
    """The F test of the extra sum of squares against the full model's error."""

    reduced: str
    full: str
    df: int
    ss: Value
    ms: Value
    f: Value
    p: Value
    reduced_fit: Fit = field(repr=False)
    full_fit: Fit = field(repr=False)


@dataclass(frozen=True)
class LackOfFitTest:
    lack_of_fit: AnovaRow
    pure_error: AnovaRow
    error: AnovaRow


def compare_models(fit: Fit, other_model: Model) -> ModelComparison:
    """Test `fit` against `other_model`. Either may be the full model, whose columns must span the other's."""
    other_fit = Fit(other_model, fit.cross_products, fit.alpha)
    reduced, full = sorted([other_fit, fit], key=lambda candidate: candidate.rank)

    def increases_rank(terms: Sequence[ModelTerm]) -> bool:
        combined_terms = dict.fromkeys(
            [*full.model.terms, *(term for term in terms if term != CONSTANT_TERM)]
        )
        return (
            full.decompose_terms(combined_terms, full.model.intercept or CONSTANT_TERM in terms).rank
            > full.rank
        )

    terms = [CONSTANT_TERM] * reduced.model.intercept + list(reduced.model.terms)
    if not set(terms) <= {*full.model.terms, *[CONSTANT_TERM] * full.model.intercept} and increases_rank(
        terms
    ):
        unspanned_labels = format_list(term.label for term in terms if increases_rank([term]))
        raise InputError(
            f"The models are not nested: {reduced.model.formula!r} has {unspanned_labels}, which "
            f"{full.model.formula!r} cannot reproduce. Compare a model with one that only leaves terms out."
        )
    if reduced.rank == full.rank:
        raise InputError(
            f"{fit.model.formula!r} and {other_model.formula!r} fit the same model. Drop a term from one."
        )

    test = full.test_extra_ss(reduced.decomposition, full.decomposition)
    formulas = reduced.model.formula, full.model.formula
    return ModelComparison(*formulas, test.df, test.ss, test.ms, test.f, test.p, reduced, full)


def run_lack_of_fit_test(fit: Fit) -> LackOfFitTest:
    """Test `fit` against pure error: the variation among rows that agree in every predictor."""
    fit.model.require_raw_data("A test of lack of fit")
    if not fit.model.variables:
        raise InputError("A test of lack of fit needs a predictor, and the model has none.")
    cells = CellPartition.from_factors([_convert_to_factor(variable) for variable in fit.model.variables])
    df_pure = fit.n - cells.count
    if not df_pure:
        raise InputError(
            f"A test of lack of fit needs replicates. No two of the {fit.n} rows have the same "
            "predictor values, so there is no pure error."
        )
    if cells.count == fit.rank:
        raise InputError(
            f"{fit.model.formula!r} fits a separate mean to each of the {cells.count} combinations of "
            "predictor values, so it has no lack of fit to test."
        )

    replicate_groups = Factor("setting", cells.codes, [""] * cells.count)
    ss_pure = fit.decompose_terms(
        [ModelTerm.from_variables(replicate_groups)], False
    ).ss_error.attach_zero_reason("the replicates agree exactly")
    pure_error = ErrorTerm(ss_pure, Rational(df_pure), PURE_ERROR_LABEL)
    test = compute_f_test(anova.compute_extra_ss(fit.ss_error, ss_pure), fit.df_error - df_pure, pure_error)
    return LackOfFitTest(
        AnovaRow.from_test(LACK_OF_FIT_LABEL, test),
        AnovaRow(PURE_ERROR_LABEL, df_pure, ss_pure, pure_error.mean_square),
        AnovaRow(ERROR_LABEL, fit.df_error, fit.ss_error, fit.ms_error),
    )


def _convert_to_factor(variable: Variable) -> Factor:
    if isinstance(variable, Factor):
        return variable
    values, codes = variable.numbers.find_distinct()
    return Factor(variable.label, codes, [""] * len(values))
