"""The models among which selection chooses, and the criteria that rank them."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from exactstat.arithmetic.elementary import compute_log
from exactstat.arithmetic.value import Rational, Undefined, Value, to_value
from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.design import Design
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import Fit
from exactstat.linear.formula.syntax import NameExpression
from exactstat.linear.model import Factor, ModelTerm, Variable
from exactstat.linear.regression.dense_rows import build_products
from exactstat.relations.catalogue import anova, regression_methods

# Every candidate has its own PRESS, and with more rows floats compute it faster.
MAX_EXACT_PRESS_ROW_COUNT = 30


class SelectionCriterion(NamedTuple):
    title: str
    field_name: str
    """The field of `CandidateModel` that ranks models."""
    sign: int = 1
    """1 if a smaller value is better, and -1 if a larger one is."""


SELECTION_CRITERIA = {
    "aic": SelectionCriterion("AIC", "relative_aic"),
    "bic": SelectionCriterion("BIC", "relative_bic"),
    "cp": SelectionCriterion("Cp", "cp"),
    "adjusted-r2": SelectionCriterion("adjusted R²", "adjusted_r_squared", -1),
    "press": SelectionCriterion("PRESS", "press"),
    "f": SelectionCriterion("partial F tests", "ss_error"),
}


@dataclass(frozen=True)
class CandidateModel:
    """`rank` counts the coefficients. `press` is None unless it is the criterion."""

    terms: list[str]
    rank: int
    ss_error: Value
    r_squared: Value
    adjusted_r_squared: Value
    cp: Value
    relative_aic: Value
    relative_bic: Value
    press: Value | None
    error: ErrorTerm = field(repr=False)
    fit: Fit = field(repr=False)
    """Decomposed only on use."""


class CandidateSet:
    """The submodels of `full_fit` that hold the margins of their terms. All share its cross products."""

    def __init__(self, full_fit: Fit, criterion: str) -> None:
        self.full_fit, self.criterion = full_fit, criterion
        terms = full_fit.model.terms
        self.margins = {
            term: [other for other in terms if other != term and term.contains_term(other)] for term in terms
        }
        self._summands = {term: ":".join(map(_format_variable, term.variables)) for term in terms}
        self._cache: dict[frozenset[ModelTerm], CandidateModel] = {}
        self._validate_full_model()

    def get_candidate(self, terms: Collection[ModelTerm]) -> CandidateModel:
        if (key := frozenset(terms)) not in self._cache:
            fit = self._create_fit(key)
            self._cache[key] = self._build_candidate(fit, fit.rank, fit.ss_error)
        return self._cache[key]

    def get_neighbour(self, model: CandidateModel, term: ModelTerm) -> CandidateModel:
        """Return `model` with `term` added or dropped. For a single column, update the SSE without a fit."""
        fit = model.fit
        key = frozenset(fit.model.terms) ^ {term}
        if key in self._cache or not key or len(self.full_fit.design.get_column_range(term)) > 1:
            return self.get_candidate(key)
        if term in key:
            rank, ss_error = fit.rank + 1, fit.ss_error - self._compute_added_ss(fit, term)
        else:
            rank, ss_error = fit.rank - 1, fit.ss_error + _compute_dropped_ss(fit, term)
        self._cache[key] = self._build_candidate(self._create_fit(key), rank, ss_error)
        return self._cache[key]

    def get_score(self, candidate: CandidateModel) -> Value:
        """Return the criterion of `candidate`, signed so that smaller is better."""
        criterion = SELECTION_CRITERIA[self.criterion]
        score: Value = getattr(candidate, criterion.field_name)
        return score * criterion.sign

    def _create_fit(self, term_set: Collection[ModelTerm]) -> Fit:
        full, model = self.full_fit, self.full_fit.model
        terms = tuple(term for term in model.terms if term in term_set)
        summands = [self._summands[term] for term in terms]
        right_side = " + ".join(summands if model.intercept else ["0", *summands]) or "1"
        formula = f"{model.formula.partition('~')[0].strip()} ~ {right_side}"
        return Fit(replace(model, terms=terms, formula=formula), full.cross_products, full.alpha)

    def _build_candidate(self, fit: Fit, rank: int, ss_error: Value) -> CandidateModel:
        full, n, parameter_count = self.full_fit, Rational(fit.n), Rational(rank)
        press = Diagnostics(fit, MAX_EXACT_PRESS_ROW_COUNT).press if self.criterion == "press" else None
        if isinstance(press, Undefined):
            raise InputError(
                f"--criterion press is undefined for {fit.model.formula!r}, because {press.reason}."
            )
        error, log_variance = ErrorTerm(ss_error, n - rank), compute_log(ss_error / n)
        explained_ss = anova.compute_explained_ss(full.ss_total, ss_error) if fit.model.terms else Rational(0)
        return CandidateModel(
            terms=[term.label for term in fit.model.terms],
            rank=rank,
            ss_error=ss_error,
            r_squared=anova.compute_r_squared(explained_ss, full.ss_total),
            adjusted_r_squared=anova.compute_adjusted_r_squared(
                error.mean_square, full.ss_total, Rational(full.df_total)
            ),
            cp=regression_methods.compute_mallows_cp(ss_error, full.ms_error, n, parameter_count),
            relative_aic=regression_methods.compute_relative_aic(n, log_variance, parameter_count),
            relative_bic=regression_methods.compute_relative_bic(
                n, log_variance, parameter_count, compute_log(n)
            ),
            press=press,
            error=error,
            fit=fit,
        )

    def _compute_added_ss(self, fit: Fit, term: ModelTerm) -> Value:
        """Return (x'e)²/(x'x - x'Hx) for the column x of `term`, and the residuals e of `fit`."""
        get_columns = self.full_fit.design.get_column_range
        (column,) = get_columns(term)
        products = self._products[column]
        row = dict(enumerate(products[[*get_columns(block.term) for block in fit.design.blocks]]))
        residual_product = to_value(products[-1]) - fit.decomposition.compute_fitted_value(row)
        unexplained_ss = to_value(products[column]) - fit.decomposition.compute_variance_factor(row)
        return residual_product**2 / unexplained_ss

    @cached_property
    def _products(self) -> ObjectArray:
        return build_products(self.full_fit)

    def _validate_full_model(self) -> None:
        fit, model = self.full_fit, self.full_fit.model
        model.response.require_numbers("--select")
        if not model.terms:
            raise InputError("--select needs terms to choose from, and the formula has none.")
        if fit.ss_error.compute_sign() == 0:
            raise InputError(
                f"--select needs a full model that leaves some error, and {model.formula!r} fits its "
                f"{fit.n:,} observations perfectly. Offer fewer terms."
            )
        if aliases := fit.decomposition.aliases:
            labels = format_list((fit.design.labels[column] for column in sorted(aliases)), max_count=4)
            raise InputError(f"--select needs independent columns. Remove the aliased {labels}.")
        if fit.is_centred != model.intercept:
            raise InputError(
                "--select needs the intercept in the formula, because the columns span a constant."
            )
        for block in fit.design.blocks[model.intercept :]:
            if (
                Design.from_terms([*self.margins[block.term], block.term], model.intercept).blocks[-1]
                != block
            ):
                raise InputError(
                    f"--select needs the lower-order terms of {block.term.label} in the formula. Use * to "
                    "add them."
                )


def _compute_dropped_ss(fit: Fit, term: ModelTerm) -> Value:
    """Return b²/v for the coefficient b of `term` and its variance factor v."""
    (column,), decomposition = fit.design.get_column_range(term), fit.decomposition
    coefficient = decomposition.get_coefficient(column)
    return coefficient**2 / decomposition.compute_coefficient_variance_factor(column)


def _format_variable(variable: Variable) -> str:
    """Return `variable` as it is written in a formula."""
    text = variable.label
    if isinstance(variable.expression, NameExpression) and not text.replace(".", "_").isidentifier():
        text = f"`{variable.expression.name}`"
    return f"C({text})" if isinstance(variable, Factor) else text
