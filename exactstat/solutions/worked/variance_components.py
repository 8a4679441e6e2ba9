"""Worked variance components, their intervals, the intraclass correlation and the overall mean."""

from exactstat.arithmetic.value import is_number
from exactstat.linear.fit import Estimate
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.mixed.components import IntraclassCorrelation, RandomEffectsSummary, VarianceComponent
from exactstat.relations.catalogue import components, inference
from exactstat.render.document import Emphasis, Paragraph
from exactstat.render.math import UprightText, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports import random_effects as report
from exactstat.solutions.worked import decisions, error_terms
from exactstat.solutions.worked.phrases import format_percentage
from exactstat.solutions.worked.solution_builder import SolutionBuilder

LOWER, UPPER = make_symbol("lower"), make_symbol("upper")


def add_variance_components(builder: SolutionBuilder, summary: RandomEffectsSummary) -> None:
    builder.add_section("The variance components", key="variance-components")
    builder.add_paragraph(
        "Set each mean square equal to its expectation, and solve for the variances. A term's estimate is "
        "its mean square less its denominator, over the coefficient of its variance."
    )
    estimates = [_add_estimate(builder, summary, component) for component in summary.components]
    builder.add_blocks(*map(Paragraph, report.list_negative_estimate_notes(summary)))

    for component, estimate in zip(summary.components, estimates, strict=True):
        if component.estimate > 0:
            _add_interval(builder, component, estimate)
    builder.add_subsection("All the components")
    builder.add_blocks(*report.build_component_table(summary, builder.formatter))
    largest = max(summary.components, key=lambda component: component.estimate)
    if is_number(largest.proportion):
        builder.add_conclusion(
            builder.format_text(
                "The largest estimated component is that of {source}, with {share} of the variance of one "
                "observation of {response}.",
                source="the error" if largest is summary.components[-1] else Emphasis(largest.source),
                share=format_percentage(largest.proportion),
            )
        )

    if summary.intraclass_correlation is not None:
        _add_intraclass_correlation(builder, summary, summary.intraclass_correlation, *estimates)
    if summary.overall_mean is not None:
        _add_overall_mean(builder, summary.overall_mean, is_adjusted=not summary.fit.is_orthogonal)


def _add_estimate(
    builder: SolutionBuilder, summary: RandomEffectsSummary, component: VarianceComponent
) -> BoundSymbol:
    name = report.format_variance_symbol(component.source, "σ̂")
    if len(component.combination) == 1:
        return builder.add_expression(name, builder.error.ms, value=component.estimate)
    size = _bind_size(builder, summary, component.source)
    row = _find_row(summary, component.source)
    assert row.error is not None
    denominator = (
        error_terms.build_combination(builder, row.error.combination)
        if row.error.combination
        else builder.bind_error(row.error).ms
    )
    term_error = next(error for _, error in component.combination if error.label == component.source)
    return builder.add_calculation(
        name,
        components.compute_variance_component,
        builder.bind_error(term_error).ms,
        denominator,
        size,
        value=component.estimate,
    )


def _find_row(summary: RandomEffectsSummary, source: str) -> AnovaRow:
    return next(row for row in summary.fit.table.effects if row.source == source)


def _bind_size(builder: SolutionBuilder, summary: RandomEffectsSummary, source: str) -> BoundSymbol:
    """Return the coefficient of the variance of `source` in its own expected mean square."""
    size = summary.expected_mean_squares[source][source]
    if builder.are_displayed_exactly(size):
        return bind_literal(size)
    return BoundSymbol(make_symbol("n", 0 if builder.fit.model.is_one_way else UprightText(source)), size)


def _add_interval(builder: SolutionBuilder, component: VarianceComponent, estimate: BoundSymbol) -> None:
    builder.add_subsection(
        "A {level} interval for {variance}", variance=report.format_variance_symbol(component.source)
    )
    if len(component.combination) == 1:
        df = builder.error.df
    else:
        builder.add_paragraph(
            "The estimate is a sum of mean squares with weights {c}. Satterthwaite's approximation treats it "
            "as a multiple of a {chi} variable.",
            c=make_symbol("c", "j"),
            chi=make_symbol("χ", sup=2),
        )
        df = error_terms.add_satterthwaite_df(
            builder, make_symbol("df"), estimate, component.combination, component.df
        )
    arguments = (df, estimate, builder.alpha)
    builder.add_calculation(LOWER, components.compute_lower_variance_limit, *arguments, value=component.lower)
    if is_number(component.upper):
        builder.add_calculation(
            UPPER, components.compute_upper_variance_limit, *arguments, value=component.upper
        )


def _add_intraclass_correlation(
    builder: SolutionBuilder,
    summary: RandomEffectsSummary,
    correlation: IntraclassCorrelation,
    component: BoundSymbol,
    error_variance: BoundSymbol,
) -> None:
    source = summary.components[0].source
    row = _find_row(summary, source)
    assert row.f is not None
    builder.add_section("The intraclass correlation", key="intraclass-correlation")
    builder.add_paragraph(
        "Two observations at one level of {source} share its effect. Their correlation is its share of "
        "the variance.",
        source=Emphasis(source),
    )
    builder.add_calculation(
        make_symbol("ρ̂"),
        components.compute_intraclass_correlation,
        component,
        error_variance,
        value=correlation.estimate,
    )
    builder.add_paragraph(
        "Its {level} interval comes from the {F} ratio of {source}, and is {accuracy}.",
        source=Emphasis(source),
        accuracy="exact" if summary.fit.is_orthogonal else "approximate, since the design is not orthogonal",
    )
    f = BoundSymbol(make_symbol("F", UprightText(source)), row.f)
    arguments = (
        f,
        _bind_size(builder, summary, source),
        builder.alpha,
        bind_literal(row.df),
        bind_literal(builder.fit.df_error),
    )
    builder.add_calculation(
        LOWER, components.compute_lower_intraclass_limit, *arguments, value=correlation.lower
    )
    builder.add_calculation(
        UPPER, components.compute_upper_intraclass_limit, *arguments, value=correlation.upper
    )
    if is_number(correlation.lower) and correlation.lower < 0:
        builder.add_paragraph(
            "The model allows no negative correlation, so a negative limit is usually reported as 0."
        )


def _add_overall_mean(builder: SolutionBuilder, mean: Estimate, *, is_adjusted: bool) -> None:
    builder.add_section("The overall mean", key="overall-mean")
    builder.add_paragraph(
        "The population mean is estimated by {estimator}. The random effects add to its variance.",
        estimator="the unweighted mean of the fitted cell means" if is_adjusted else "the grand mean",
    )
    estimate = builder.add_value(BoundSymbol(make_symbol("μ̂"), mean.estimate))
    if mean.error.combination:
        error_terms.add_synthesized_error(builder, mean.error)
    if not is_number(mean.lower):
        return
    with builder.use_error(mean.error):
        if is_adjusted:
            factor = BoundSymbol(make_symbol("v"), mean.variance_factor)
            builder.add_paragraph(
                "Without random effects, its variance would be {v} times the error's.", v=factor
            )
            formula = builder.apply_formula(inference.compute_standard_error, builder.error.ms, factor)
        else:
            formula = builder.apply_formula(
                inference.compute_mean_standard_error, builder.error.ms, builder.n
            )
        std_error = builder.add_expression(make_symbol("SE"), formula, value=mean.std_error)
        multiplier = decisions.bind_t_multiplier(builder)
    builder.add_paragraph("Its {level} confidence interval is")
    builder.add_interval(estimate, multiplier, std_error)
