"""The section that lists the assumptions of the tests and intervals."""

from exactstat.arithmetic.value import is_number
from exactstat.linear import model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.model import Model, ModelTerm
from exactstat.render.document import Emphasis, ItemList, Text
from exactstat.solutions.worked import plots
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder


def add_assumptions(builder: SolutionBuilder, analysis: Analysis) -> None:
    fit, model = builder.fit, builder.fit.model
    builder.add_section("The conditions", key="conditions")
    builder.add_paragraph(
        "The sums of squares need no assumption. The tests and intervals assume the following."
    )
    items: list[Text] = [
        "The errors are independent. That depends on how the data were collected.",
        *_describe_mean_structure(builder),
        *_describe_fixed_levels(builder),
        *_describe_random_effects(model),
        _describe_equal_variance(builder, analysis),
    ]
    if analysis.robust is None:
        items.append(
            "The errors are normal. This matters most in small samples"
            + (", and for the interval for a new value in any sample." if analysis.predictions else ".")
        )
    builder.add_blocks(ItemList(items))
    if model.variables:
        builder.add_paragraph(
            "An association of {response} with {names} need not be cause and effect. That depends on "
            "the design of the study, such as random assignment, and not on the arithmetic.",
            names=format_text_list(list(map(Emphasis, model_structure.list_source_columns(model.variables)))),
        )
    if model.has_raw_data and fit.df_error and fit.ss_error.compute_sign():
        caption = "The residuals should form an even band on the left, and lie near the line on the right."
        builder.add_figure(caption, plots.plot_residuals, fit)


def _describe_mean_structure(builder: SolutionBuilder) -> list[Text]:
    """Return the model's assumptions about the mean of the response."""
    fit, model = builder.fit, builder.fit.model
    items: list[Text] = []
    if not fit.is_centred:
        items.append(builder.format_text("The mean of {response} is 0 where every column of the model is 0."))

    continuous_covariates = [
        covariate for covariate in model.covariates if not model_structure.is_indicator(fit, covariate)
    ]
    if any(
        model_structure.list_interacting_variables(fit, ModelTerm.from_variables(v))
        or model_structure.has_shared_source_column(fit, v)
        for v in continuous_covariates
    ):
        text = "The mean of {response} has the form of the model's equation: no curve or term is left out."
        return [*items, builder.format_text(text)]

    if continuous_covariates:
        names = format_text_list([Emphasis(covariate.label) for covariate in continuous_covariates])
        items.append(builder.format_text("The mean of {response} is linear in {names}.", names=names))
    is_saturated = any(len(term.variable_set) == len(model.variables) for term in model.terms)
    if len(model_structure.list_source_columns(model.variables)) > 1 and not is_saturated:
        items.append(_describe_additivity(model, has_slope=bool(continuous_covariates)))
    return items


def _describe_fixed_levels(builder: SolutionBuilder) -> list[Text]:
    """State that nested levels are fixed: if random, their parent factors need another error term."""
    return [
        builder.format_text(
            "The levels of {inner} are fixed: the conclusions are about just these. If they were a random "
            "sample, {MSE} would be the wrong denominator for testing {outer}.",
            inner=Emphasis(factor.label),
            outer=format_text_list([Emphasis(nest.label) for nest in nests]),
        )
        for factor, nests in model_structure.find_nested_factors(builder.fit).items()
        if ModelTerm.from_variables(factor, *nests) in builder.fit.model.fixed_terms
    ]


def _describe_random_effects(model: Model) -> list[Text]:
    if model.random_effects is None:
        return []
    items: list[Text] = [
        "The effects of each random term are a sample from a normal population with mean 0, independent of "
        "the other terms and of the errors. The intervals for variances depend on that in any sample."
    ]
    if model.fixed_terms:
        items.append(
            "Any two observations that share the same random effects are equally correlated. Measurements "
            "that are repeated over time may not be, and then the p values for time are too small."
        )
    return items


def _describe_additivity(model: Model, *, has_slope: bool) -> Text:
    if any(len(term.variable_set) > 1 for term in model.terms):
        return "There is no interaction beyond those that the model includes."
    if has_slope and len(model.covariates) == len(model.factors) == 1:
        covariate, factor = Emphasis(model.covariates[0].label), Emphasis(model.factors[0].label)
        return [
            "The lines are parallel: the slope on ",
            covariate,
            " is the same at every level of ",
            factor,
            ".",
        ]
    return "The terms of the model add: there is no interaction between them."


def _describe_equal_variance(builder: SolutionBuilder, analysis: Analysis) -> Text:
    if analysis.robust is not None:
        return "The variances of the errors may differ, but the sample must be large."
    if (weights := builder.fit.model.weights) is not None:
        return [
            "The variance of each error is inversely proportional to its weight, ",
            Emphasis(weights.label),
            ".",
        ]
    if not analysis.groups:
        return "The errors have the same variance throughout."
    numeric_groups = [group for group in analysis.groups if is_number(group.variance)]
    if len(numeric_groups) < 2:
        return "Every group has the same population variance."
    min_group, max_group = (select(numeric_groups, key=lambda group: group.variance) for select in (min, max))
    return builder.format_text(
        "Every group has the same population variance{but}. The sample standard deviations run from {least} "
        "to {most}.",
        but=" (which the Welch and Games-Howell methods do not need)" if _is_unpooled(analysis) else "",
        least=min_group.sd,
        most=builder.format_value(max_group.sd),
    )


def _is_unpooled(analysis: Analysis) -> bool:
    return analysis.welch is not None or (
        analysis.pairs is not None and analysis.pairs.method == "games-howell"
    )
