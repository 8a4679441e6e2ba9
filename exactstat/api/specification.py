"""Validate the arguments of `regress`, `anova` and `variance`, load the data and fit the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from exactstat.arithmetic.parsing import to_probability
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.options import DataKeywords
from exactstat.data.table import Table, read_table
from exactstat.errors import InputError
from exactstat.inputs import resolve_input_paths
from exactstat.linear.analysis import Analysis, create_fixed_effects_error
from exactstat.linear.decomposition.cross_products import create_cross_products
from exactstat.linear.fit import Fit
from exactstat.linear.formula import layouts
from exactstat.linear.formula.binding import ModelCommand, bind_formulas
from exactstat.linear.formula.syntax import FormulaExpression
from exactstat.linear.formula.terms import ModelFormula
from exactstat.linear.inference.term_tests import SSType
from exactstat.linear.model import Model
lazy from exactstat.linear.formula.product_matrix import bind_product_matrix
lazy from exactstat.linear.inference.hypotheses import Alternative
lazy from exactstat.linear.mixed.mixed_fit import MixedFit
lazy from exactstat.linear.mixed.structure import declare_random_effects
lazy from exactstat.linear.regression.estimated_weights import estimate_weights
lazy from exactstat.linear.regression.robust import compute_robust_inference

LAYOUT_BUILDERS = {
    "wide": layouts.build_wide_model,
    "blocks": layouts.build_block_model,
    "summary": layouts.build_summary_model,
}


@dataclass(frozen=True)
class ModelSpecification:
    """The inputs of a fit. They are kept because a comparison may refit the model on fewer rows."""

    command: ModelCommand
    table: Table
    model: ModelFormula | str
    """A formula, or the name of a layout."""
    alpha: Value
    ss_type: SSType | None = None
    comparison_formula: ModelFormula | None = None
    input_paths: frozenset[str] = frozenset()
    weights: FormulaExpression | None = None
    random_names: Sequence[str] = ()
    is_restricted: bool = False
    is_product_matrix: bool = False
    """Whether `table` is [X y]'[X y] and not the observations."""
    numbers_are_factors: bool = False
    """Whether a bare column of numbers is always a factor, as the ±1 columns of a two-level design are."""
    robust_method: str | None = None
    excluded: Sequence[int] = ()
    estimates_weights: bool = False

    @classmethod
    def from_arguments(
        cls,
        command: ModelCommand,
        data: Any,
        model: ModelFormula | str,
        *,
        alpha: Any,
        data_keywords: DataKeywords,
        ss_type: SSType | None = None,
        compare: str | None = None,
        weights: FormulaExpression | None = None,
    ) -> ModelSpecification:
        """Validate `alpha` and `compare`, and only then load the columns of `data` that the formulas use."""
        significance_level, comparison_formula = (
            parse_alpha(alpha),
            None if compare is None else ModelFormula.from_text(compare),
        )
        formulas = [model, comparison_formula] if isinstance(model, ModelFormula) else []
        names = [name.name for formula in formulas if formula is not None for name in formula.names]
        names += [] if weights is None else [name.name for name in weights.iterate_names()]
        table = read_table(data, list(dict.fromkeys(names)), ragged=model == "wide", **data_keywords)
        return cls(
            command,
            table,
            model,
            significance_level,
            ss_type,
            comparison_formula,
            resolve_input_paths(data),
            weights=weights,
        )

    def replace_comparison(self, formula: str) -> ModelSpecification:
        return replace(self, comparison_formula=ModelFormula.from_text(formula))

    def run_analysis(self) -> Analysis:
        strata = self.model.strata if isinstance(self.model, ModelFormula) else ()
        if (self.random_names or strata) and self.comparison_formula is not None:
            raise create_fixed_effects_error("--compare")
        model, *comparison_models = self.build_models()
        if self.random_names or strata:
            model = declare_random_effects(model, self.random_names, strata, is_restricted=self.is_restricted)
            return Analysis.from_mixed_fit(
                MixedFit(model, create_cross_products(model), self.alpha, ss_type=self.ss_type or 2)
            )
        estimation = estimate_weights(model, self.alpha) if self.estimates_weights else None
        if estimation is not None:
            model, *comparison_models = (
                replace(unweighted, weights=estimation.weights) for unweighted in (model, *comparison_models)
            )
        fit = Fit(model, create_cross_products(model, *comparison_models), self.alpha)
        analysis = Analysis.from_fit(self.command, fit, self.ss_type, *comparison_models)
        analysis = replace(analysis, weight_estimation=estimation)
        if self.robust_method is None:
            return analysis
        return replace(analysis, robust=compute_robust_inference(fit, self.robust_method))

    def build_models(self) -> list[Model]:
        if self.excluded and (self.is_product_matrix or isinstance(self.model, str)):
            raise InputError("--exclude needs a formula and a row for each observation. Use --rows instead.")
        comparison_formulas = [] if self.comparison_formula is None else [self.comparison_formula]
        if isinstance(self.model, ModelFormula) and self.is_product_matrix:
            return bind_product_matrix(self.table, [self.model, *comparison_formulas])
        if isinstance(self.model, ModelFormula):
            return bind_formulas(
                self.table,
                [self.model, *comparison_formulas],
                self.command,
                self.weights,
                numbers_are_factors=self.numbers_are_factors,
                excluded=self.excluded,
            )
        model = LAYOUT_BUILDERS[self.model](self.table)
        return [model, *(layouts.build_submodel(model, formula) for formula in comparison_formulas)]


def parse_formula_argument(
    formula: str, data: Any, random_names: Sequence[str] | None = None
) -> ModelFormula:
    """Parse `formula`. Raise `InputError` if it is swapped with `data`, as in the argument order of R and
    statsmodels.
    """

    def is_formula(text: Any) -> bool:
        return isinstance(text, str) and "~" in text[1:]

    if is_formula(data) and not is_formula(formula):
        raise InputError(f"The data come first, and then the formula: put {data!r} second.")
    return ModelFormula.from_text(formula, random_names)


def parse_name_list(argument: str | Sequence[str] | None) -> list[str]:
    """Return the names in `argument`: None, a sequence of names, or text that separates them with commas."""
    names = argument.split(",") if isinstance(argument, str) else normalize_to_list(argument)
    return [str(name).strip() for name in names]


def parse_observation_numbers(argument: str | int | Sequence[int] | None) -> list[int]:
    """Return the numbers in `argument`: None, integers, or text that separates them with commas."""
    items = parse_name_list(argument.split(",") if isinstance(argument, str) else normalize_to_list(argument))
    if not all(item.isdecimal() and len(item) < 19 for item in items):
        raise InputError(f"--exclude takes observation numbers, as in 10,29, not {argument!r}.")
    return list(map(int, items))


def parse_alpha(alpha: Any) -> Value:
    try:
        level = Rational(to_probability(alpha))
    except InputError as error:
        raise InputError(f"Cannot read alpha. {error}") from None
    if not 0 < level < 1:
        raise InputError(f"alpha must be a probability between 0 and 1, such as 0.05, not {alpha}.")
    return level


def parse_alternative(alternative: Any) -> Alternative:
    choices: tuple[Alternative, ...] = get_args(Alternative.__value__)
    for choice in choices:
        if choice == str(alternative).replace(".", "-"):
            return choice
    raise InputError(f"alternative must be 'two-sided', 'greater' or 'less', not {alternative!r}.")


def normalize_to_list(argument: object) -> list[Any]:
    """Return `argument`, which is None, one item or a sequence of items, as a list. Mappings are copied."""
    if argument is None:
        return []
    items = (
        [argument] if isinstance(argument, str | Mapping) or not isinstance(argument, Sequence) else argument
    )
    return [dict(item) if isinstance(item, Mapping) else item for item in items]
