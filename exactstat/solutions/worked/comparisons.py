"""Worked comparisons of a factor's means, overall or as simple effects at each level of another factor."""

from exactstat.arithmetic.value import sum_values
from exactstat.linear.inference.comparisons import MeanComparisons, SimpleEffect, SimpleEffects
from exactstat.relations.catalogue import anova
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.comparisons import (
    build_cell_mean_table,
    build_simple_effect_table,
    describe_family,
)
from exactstat.solutions.worked import decisions, hypotheses, pairs, trend
from exactstat.solutions.worked.error_terms import add_comparison_error
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_BAR, bind_count


def add_mean_comparisons(builder: SolutionBuilder, comparisons: MeanComparisons) -> None:
    if comparisons.contrasts is not None:
        hypotheses.add_contrasts(builder, comparisons.contrasts)
    if comparisons.trend is not None:
        trend.add_trend(builder, comparisons.trend)
    if comparisons.pairs is not None:
        pairs.add_pairwise_comparisons(builder, comparisons.pairs)


def add_simple_effects(builder: SolutionBuilder, result: SimpleEffects) -> None:
    builder.add_section("Simple effects of {factor}", key="simple-effects", factor=result.factor)
    builder.add_paragraph(
        "If {factor} and {by} interact, the effect of {factor} depends on the level of {by}. So we compare "
        "its means at each level separately, using all the data to estimate the error.",
        factor=Emphasis(result.factor),
        by=Emphasis(result.by),
    )
    builder.add_blocks(*build_cell_mean_table(result, builder.fit, builder.formatter))
    findings: list[Text] = []
    detailed_effects = result.simple_effects[:MAX_TERM_COUNT]
    for effect in detailed_effects:
        builder.add_subsection("At {by} = {name}", by=result.by, name=effect.level)
        fields: dict[str, Text] = {
            "factor": Emphasis(result.factor),
            "by": Emphasis(result.by),
            "name": effect.level,
        }
        statements = decisions.HypothesisStatements(
            builder.format_text(
                "at {by} = {name}, the mean of {response} is the same for every level of {factor}", **fields
            ),
            builder.format_text("at {by} = {name}, the mean of {response} depends on {factor}", **fields),
        )
        decisions.add_hypotheses(builder, statements)
        if (is_rejected := _add_simple_effect_test(builder, effect)) is not None:
            findings.append(
                decisions.describe_decision(builder, is_rejected, statements, includes_level=not findings)
            )
    builder.add_subsection("All the simple effects")
    builder.add_blocks(*build_simple_effect_table(result, builder.formatter))
    if findings:
        builder.add_conclusion(*findings, describe_family(result))
    for effect in detailed_effects:
        add_mean_comparisons(builder, effect.comparisons)


def _add_simple_effect_test(builder: SolutionBuilder, effect: SimpleEffect) -> bool | None:
    """Add the F test of `effect`, and return whether it rejects, if that is decided."""
    error = effect.row.error
    assert error is not None and effect.p is not None
    add_comparison_error(builder, error)
    groups, cell_mean = effect.marginal_means.groups, make_symbol("ȳ", "j")
    sizes_and_means = [*(bind_literal(group.n), BoundSymbol(cell_mean, group.mean)) for group in groups]
    mean = sum_values(group.total for group in groups) / sum(group.n for group in groups)
    between_ss = anova.compute_between_ss(mean, *(operand.value for operand in sizes_and_means))
    if (between_ss - effect.ss).compute_sign() == 0:
        builder.add_paragraph(
            "The observations at this level have the mean {mean}.", mean=BoundSymbol(Y_BAR, mean)
        )
        ss = builder.add_calculation(
            make_symbol("SS"),
            anova.compute_between_ss,
            BoundSymbol(Y_BAR, mean),
            *sizes_and_means,
            general_form=make_sigma(make_symbol("n", "j") * (cell_mean - Y_BAR) ** 2),
            value=effect.ss,
        )
    else:
        builder.add_paragraph("The sum of squares is the rise in the error when these means are made equal.")
        ss = builder.add_value(BoundSymbol(make_symbol("SS"), effect.ss))
    row = decisions.add_mean_square(
        builder, make_symbol("MS"), ss, bind_count(make_symbol("df"), effect.df), effect.ms
    )
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, row.ms, builder.bind_error(error).ms, value=effect.f
    )
    return decisions.add_f_decision(builder, f, effect.df, error.df, effect.p, is_concise=True)
