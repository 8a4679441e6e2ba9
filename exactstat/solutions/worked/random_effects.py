"""Worked ANOVA with random effects: expected mean squares, and the F test that they imply for each term."""

from exactstat.linear import descriptives
from exactstat.linear.analysis import Analysis
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.mixed.components import RandomEffectsSummary
from exactstat.linear.mixed.mixed_fit import MixedFit
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import anova, components
from exactstat.render.document import Emphasis, Paragraph, Text
from exactstat.render.math import UprightText, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports import random_effects as report
from exactstat.solutions.reports.fit import SS_TYPE_NAMES
from exactstat.solutions.worked import balanced, decisions, one_way, plots, shared_steps, terms
from exactstat.solutions.worked.error_terms import add_synthesized_error
from exactstat.solutions.worked.model_equation import format_model_title
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, format_df_symbol
from exactstat.solutions.worked.terms import TermQuantities
from exactstat.solutions.worked.variance_components import add_variance_components


def add_analysis(builder: SolutionBuilder, analysis: Analysis, summary: RandomEffectsSummary) -> Text:
    fit = summary.fit
    builder.add_section("The design", key="model")
    terms.add_variable_list(builder)
    builder.add_blocks(Paragraph(" ".join(report.describe_random_terms(fit))))
    builder.add_paragraph(
        "A random term's levels are a sample from a population, so we ask about their variance, not their "
        "means. Write {variance} for the error's variance, and add a subscript for a term's.",
        variance=make_symbol("σ", sup=2),
    )
    shared_steps.add_data_warnings(builder, analysis)
    if not analysis.groups:
        shared_steps.add_data_table(builder)
    _add_level_plot(builder, fit.random_terms[0])

    if analysis.groups:
        quantities = _add_one_way_partition(builder, analysis)
    elif fit.is_orthogonal:
        quantities = balanced.add_partition(builder, analysis.table)
    else:
        quantities = _add_adjusted_partition(builder, analysis, fit)

    builder.add_section("The mean squares and their expectations", key="expected-mean-squares")
    rows = [row for row in analysis.table.effects if row.df]
    mean_squares = [
        decisions.add_mean_square(builder, name, ss, df, row.ms).ms
        for row, (ss, df, name) in zip(rows, quantities.values(), strict=True)
    ]
    if analysis.table.types_agree:
        decisions.add_error_mean_square(builder)
    _add_expected_mean_squares(builder, analysis, summary)

    builder.add_section("The {F} ratios", key="f-test")
    builder.add_paragraph(
        "Strike a term's own part from its expected mean square. Its denominator is the mean square that has "
        "the expectation that is left, so the two estimate the same thing if the term has no effect."
    )
    ratios = [
        _add_f_ratio(builder, row, mean_square) for row, mean_square in zip(rows, mean_squares, strict=True)
    ]
    shared_steps.add_anova_table(builder, analysis.table)

    terms.add_decisions(builder, analysis.table, rows, ratios)
    add_variance_components(builder, summary)
    return format_model_title("Mixed effects" if fit.model.fixed_terms else "Random effects", fit.model)


def _add_level_plot(builder: SolutionBuilder, term: ModelTerm) -> None:
    fit = builder.fit
    if fit.model.summaries is None and fit.cross_products.get_cells(term.factors).count <= MAX_ROW_COUNT:
        caption = "The observations at each level of the first random term, with their means."
        builder.add_figure(
            caption, plots.plot_random_levels, fit, term, descriptives.summarize_cells(fit, term.factors)
        )


def _add_one_way_partition(builder: SolutionBuilder, analysis: Analysis) -> TermQuantities:
    (factor,), (row,) = builder.fit.model.factors, analysis.table.effects
    builder.add_section("The group means and variances", key="means")
    mean = one_way.add_group_statistics(builder, factor, analysis.groups)
    builder.add_section("The sums of squares", key="sums-of-squares")
    ss = one_way.add_sums_of_squares(builder, analysis.groups, mean)
    builder.add_section("The degrees of freedom", key="df")
    k = bind_count(builder.notation["k"], len(factor.levels))
    df = builder.add_calculation(format_df_symbol(row.source), anova.compute_centred_df, k)
    builder.add_calculation(builder.error.df.symbol, anova.compute_error_df, builder.n, k)
    return {row.source: (ss, df, builder.notation["MSTR"])}


def _add_adjusted_partition(builder: SolutionBuilder, analysis: Analysis, fit: MixedFit) -> TermQuantities:
    terms.add_cell_means(builder)
    terms.add_total_and_error(builder)
    builder.add_section("The sum of squares of each term", key="sums-of-squares")
    builder.add_paragraph(
        "The design is not orthogonal, so we use {name} sums of squares, with every term fitted as if it "
        "were fixed. A term's sum of squares is the fall in the error when it joins a smaller model.",
        name=SS_TYPE_NAMES[fit.ss_type],
    )
    return {
        row.source: terms.add_extra_ss(builder, analysis, row, source.adjustment_terms)
        for row, source in zip(analysis.table.effects, fit.sources, strict=True)
        if row.df
    }


def _add_expected_mean_squares(
    builder: SolutionBuilder, analysis: Analysis, summary: RandomEffectsSummary
) -> None:
    fit = summary.fit
    if fit.is_orthogonal:
        builder.add_paragraph(
            "Every mean square has the error's variance in its expectation. Each random term that contains "
            "the row's term adds its variance, times the number of observations in one of its cells.{rule}",
            rule=" In the restricted model, it drops out of a row that lacks one of its fixed factors."
            if fit.effects.is_restricted
            else "",
        )
    elif analysis.groups:
        builder.add_paragraph("The groups are of unequal size, so this takes the place of their common size.")
        k, n = bind_count(builder.notation["k"], len(analysis.groups)), builder.n
        builder.add_calculation(
            make_symbol("n", 0),
            components.compute_effective_group_size,
            n,
            k,
            *(symbols.n for symbols in one_way.bind_group_symbols(analysis.groups)),
            general_form=(n.symbol - make_sigma(one_way.N_J**2) / n.symbol) / (k.symbol - 1),
            value=summary.expected_mean_squares[fit.random_terms[0].label][fit.random_terms[0].label],
        )
    else:
        builder.add_paragraph(
            "The coefficients come from Hartley's synthesis. For a random term's variance in a row, compute "
            "that row's mean square with the indicator of one of the term's cells in place of the response, "
            "and add up over the cells."
        )
    builder.add_blocks(*report.build_expected_mean_square_blocks(summary, builder.digits))


def _add_f_ratio(builder: SolutionBuilder, row: AnovaRow, mean_square: BoundSymbol) -> BoundSymbol:
    assert row.error is not None
    if row.error.combination:
        builder.add_paragraph(
            "The test of {term} is approximate.",
            term=Emphasis(row.source),
        )
        add_synthesized_error(builder, row.error)
    denominator = builder.bind_error(row.error).ms
    name = make_symbol("F", UprightText(row.source))
    return builder.add_calculation(name, anova.compute_f_ratio, mean_square, denominator, value=row.f)
