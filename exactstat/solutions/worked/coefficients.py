"""Coefficient symbols, the fitted equation, and each coefficient's interpretation and t test."""

import re
from collections.abc import Collection, Mapping, Sequence

from flint import fmpq

from exactstat.arithmetic.value import Value, is_number
from exactstat.linear import model_structure
from exactstat.linear.decomposition.design import DesignBlock
from exactstat.linear.fit import ALIASED, Estimate, Fit
from exactstat.linear.model import CONSTANT_TERM, INTERCEPT_LABEL, Covariate, Factor, ModelTerm, Variable
from exactstat.relations.catalogue import inference
from exactstat.render.document import ChainStep, Emphasis, EquationChain, ItemList, Text
from exactstat.render.math import Math, Sum, UprightText, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_HAT

_LOGARITHM_PATTERN = re.compile(r"log(2|10|)\(([^()]+)\)")
_LOG_INCREMENT_TEMPLATES = {
    "2": "a doubling of {name}",
    "10": "a tenfold rise in {name}",
    "": "{name} multiplied by {e}",
}


def get_subscript(fit: Fit, column: int) -> int:
    """Return the coefficient subscript of `column`. Subscript 0 is reserved for the intercept."""
    return column + (not fit.model.intercept)


def format_parameter(fit: Fit, column: int) -> Math:
    return make_symbol("β", get_subscript(fit, column))


def bind_estimate(builder: SolutionBuilder, column: int) -> BoundSymbol:
    fit = builder.fit
    value = ALIASED if column in fit.decomposition.aliases else fit.decomposition.get_coefficient(column)
    return BoundSymbol(builder.notation.format_coefficient(get_subscript(fit, column)), value)


def format_predictor(fit: Fit, column: int) -> Math | None:
    """Return the symbol of `column`: x₁, x₂, …; x for a single predictor; None for the intercept."""
    if get_subscript(fit, column) == 0:
        return None
    return make_symbol(
        "x", None if fit.design.width - fit.model.intercept == 1 else get_subscript(fit, column)
    )


def describe_coefficient(label: str) -> Text:
    return "the intercept" if label == INTERCEPT_LABEL else ["the coefficient of ", Emphasis(label)]


def build_legend(builder: SolutionBuilder, columns: Sequence[int], *, uses_estimates: bool = False) -> Text:
    """Define the coefficient symbol of each of `columns`: `β₁ is the coefficient of miles`."""
    fit = builder.fit
    entries: list[Text] = []
    for column in columns:
        name = bind_estimate(builder, column).symbol if uses_estimates else format_parameter(fit, column)
        entries.append([name, " is ", describe_coefficient(fit.design.labels[column])])
    return format_text_list(entries)


def add_fitted_equation(builder: SolutionBuilder, *, includes_symbolic_form: bool = True) -> None:
    fit, columns = builder.fit, builder.fit.fitted_columns
    if not 0 < len(columns) <= MAX_TERM_COUNT:
        return
    values = [fit.decomposition.get_coefficient(column) for column in columns]
    sign = "=" if builder.are_displayed_exactly(*values) else "≈"

    def build_right_side(variables: Sequence[Math | None]) -> Math:
        terms = []
        for value, variable in zip(values, variables, strict=True):
            is_negative = value.compute_sign() == -1
            magnitude = builder.format_value(-value if is_negative else value)
            terms.append(
                ("−" if is_negative else "+", magnitude if variable is None else magnitude * variable)
            )
        return Sum(tuple(terms))

    predictors = [format_predictor(fit, column) for column in columns]
    names = [
        predictor and UprightText(fit.design.labels[column])
        for column, predictor in zip(columns, predictors, strict=True)
    ]
    if includes_symbolic_form:
        builder.add_paragraph("The fitted equation, in symbols and in the data's own names, is")
        builder.add_blocks(EquationChain(Y_HAT, [ChainStep(sign, build_right_side(predictors))]))
    else:
        builder.add_paragraph("The fitted equation is")
    builder.add_blocks(
        EquationChain(
            UprightText(f"fitted {fit.model.response.label}"), [ChainStep(sign, build_right_side(names))]
        )
    )


def add_interpretations(builder: SolutionBuilder, selected_columns: Collection[int] | None = None) -> None:
    """Interpret each coefficient in `selected_columns` (default: all) as an association, never as a cause."""
    fit = builder.fit
    if not builder.is_numeric or fit.design.width > 2 * MAX_TERM_COUNT:
        return
    items: list[Text] = []
    for block, start in fit.design.enumerate_blocks():
        for column, cell in enumerate(block.iterate_cells(), start):
            if column not in fit.decomposition.aliases and (
                selected_columns is None or column in selected_columns
            ):
                items.append(
                    [
                        Emphasis(fit.design.labels[column]),
                        ": ",
                        _interpret_coefficient(builder, block, cell, column),
                    ]
                )
    if items:
        builder.add_blocks(ItemList(items))


def add_t_test(
    builder: SolutionBuilder,
    column: int,
    std_error: BoundSymbol,
    statements: HypothesisStatements,
    *,
    is_concise: bool = False,
    row: Estimate | None = None,
) -> bool | None:
    """Add the t test against 0 and the confidence interval for the coefficient of `column`.

    `row` replaces the fit's own test, as with a robust `std_error`.
    """
    row, b = row or builder.fit.coefficients[column], bind_estimate(builder, column)
    t = builder.add_calculation(make_symbol("t"), inference.compute_t_ratio, b, std_error, value=row.t)
    is_rejected = decisions.add_t_decision(
        builder, t, row.p, is_concise=is_concise, includes_plot=not is_concise
    )
    if is_rejected is not None and is_concise:
        builder.add_paragraph(
            "{finding} The {level} confidence interval is",
            finding=decisions.describe_decision(builder, is_rejected, statements),
        )
    elif is_number(row.t):
        builder.add_paragraph(
            "The {level} confidence interval for {beta} is", beta=format_parameter(builder.fit, column)
        )
    if is_number(row.t):
        builder.add_interval(b, decisions.bind_t_multiplier(builder, adds_calculation=False), std_error)
    return is_rejected


def add_zero_hypotheses(builder: SolutionBuilder, column: int, statements: HypothesisStatements) -> None:
    beta = format_parameter(builder.fit, column)
    decisions.add_hypotheses(builder, statements, make_relation(beta, "=", 0), make_relation(beta, "≠", 0))


def describe_increment(builder: SolutionBuilder, variable: Variable, cell: Mapping[Factor, int]) -> Text:
    """Describe the change in `variable` that a coefficient measures."""
    name = Emphasis(variable.label)
    if isinstance(variable, Factor):
        level, reference = variable.levels[cell[variable]], variable.levels[variable.reference]
        return ["where ", name, f" is {level} rather than {reference}"]
    if model_structure.is_indicator(builder.fit, variable):
        return ["where ", name, " is 1 rather than 0"]
    if logarithm := _LOGARITHM_PATTERN.fullmatch(variable.label):
        increment = builder.format_text(
            _LOG_INCREMENT_TEMPLATES[logarithm[1]], name=Emphasis(logarithm[2]), e=make_symbol("e")
        )
        return ["for each extra unit of ", name, " (", increment, ")"]
    return ["for each extra unit of ", name]


def _interpret_coefficient(
    builder: SolutionBuilder, block: DesignBlock, cell: Mapping[Factor, int], column: int
) -> Text:
    fit, term = builder.fit, block.term
    value = fit.decomposition.get_coefficient(column)
    if not fit.decomposition.is_estimable({column: fmpq(1)}):
        return "this coefficient also stands in for an aliased column, so it has no meaning of its own."
    if term == CONSTANT_TERM:
        condition = _describe_baseline(fit.model.variables)
        return builder.format_text(
            "the estimated mean of {response} is {b}{where}.{caution}",
            where=condition,
            b=value,
            caution=_describe_intercept_extrapolation(fit),
        )
    if any(
        model_structure.has_shared_source_column(fit, variable) for variable in term.covariates
    ) or _has_repeated_source_column(term):
        return builder.format_text(
            "this column cannot change while the others stay fixed, so its coefficient, {b}, is not a slope. "
            "Read it with the others, in the fitted equation.",
            b=value,
        )

    interacting_variables = model_structure.list_interacting_variables(fit, term)
    other_variables = [
        v for v in fit.model.variables if v not in term.variable_set and v not in interacting_variables
    ]
    held_fixed_text = ", with the other predictors held fixed" if other_variables else ""
    varying_variables = [v for v in term.variables if isinstance(v, Covariate) or v in block.contrast_coded]
    level_conditions: list[Text] = [
        [Emphasis(factor.label), " is ", factor.levels[level]]
        for factor, level in cell.items()
        if factor not in block.contrast_coded
    ]
    if not varying_variables:
        condition = _describe_baseline([*interacting_variables, *other_variables], level_conditions)
        return builder.format_text(
            "the estimated mean of {response} is {b}{where}.", where=condition, b=value
        )

    condition = [_describe_baseline(interacting_variables, level_conditions), held_fixed_text]
    if len(varying_variables) == 1:
        return builder.format_text(
            "{change}, the estimated mean of {response} is {shift}{where}.",
            change=describe_increment(builder, varying_variables[0], cell),
            shift=_describe_difference(builder, value),
            where=condition,
        )
    if len(varying_variables) == 2:
        first, second = sorted(varying_variables, key=lambda variable: isinstance(variable, Factor))
        return builder.format_text(
            "{change}, {effect} is {shift}{where}.",
            change=describe_increment(builder, second, cell),
            effect=_describe_effect(first, cell),
            shift=_describe_difference(builder, value),
            where=condition,
        )
    names = [Emphasis(variable.label) for variable in varying_variables]
    return builder.format_text(
        "{change}, the interaction of {rest} is {shift}{where}.",
        change=describe_increment(builder, varying_variables[-1], cell),
        rest=format_text_list(names[:-1]),
        shift=_describe_difference(builder, value),
        where=condition,
    )


def _describe_effect(variable: Variable, cell: Mapping[Factor, int]) -> Text:
    if isinstance(variable, Covariate):
        return ["the slope of ", Emphasis(variable.label)]
    return f"the difference of {variable.levels[cell[variable]]} from {variable.levels[variable.reference]}"


def _describe_difference(builder: SolutionBuilder, value: Value) -> Text:
    if not (sign := value.compute_sign()):
        return "no different"
    return builder.format_text("{size} {way}", size=abs(value), way="higher" if sign > 0 else "lower")


def _describe_baseline(variables: Sequence[Variable], extra_conditions: Sequence[Text] = ()) -> Text:
    conditions: list[Text] = [
        [
            Emphasis(variable.label),
            " is ",
            variable.levels[variable.reference] if isinstance(variable, Factor) else "0",
        ]
        for variable in variables
    ]
    return (
        [" when ", format_text_list([*extra_conditions, *conditions])]
        if conditions or extra_conditions
        else ""
    )


def _describe_intercept_extrapolation(fit: Fit) -> str:
    for covariate in fit.model.covariates:
        if fit.model.has_raw_data and abs(int(covariate.numbers.compute_signs().sum())) == fit.n:
            return " That setting lies outside the data, so the figure only positions the fit."
    if any(model_structure.has_shared_source_column(fit, covariate) for covariate in fit.model.covariates):
        return " If those columns are never all 0 at once, the figure only positions the fit."
    return ""


def _has_repeated_source_column(term: ModelTerm) -> bool:
    """Return whether two variables of `term` are computed from the same data column."""
    names = [name for variable in term.variables for name in model_structure.list_source_columns([variable])]
    return len(names) > len(set(names))
