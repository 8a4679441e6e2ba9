"""One-way analysis of variance, from observations or from group summaries."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactstat.arithmetic.value import Value, is_number, sum_values
from exactstat.linear import descriptives
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.formula.layouts import RESPONSE_LABEL
from exactstat.linear.inference.anova_table import AnovaTable
from exactstat.linear.inference.groups import GroupStatistics
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import anova
from exactstat.render.document import Text
from exactstat.render.math import Math, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions, plots, shared_steps
from exactstat.solutions.worked.phrases import format_percentage, format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import (
    Y_BAR,
    Y,
    are_valid_subscripts,
    bind_count,
    build_equal_means,
    build_subscripts,
    format_df_symbol,
)
from exactstat.solutions.worked.term_hypotheses import describe_factor_hypotheses, describe_levels

MAX_DETAILED_GROUP_COUNT = 6


@dataclass(frozen=True)
class GroupSymbols:
    """A group's size, mean and variance as formula leaves."""

    n: BoundSymbol
    mean: BoundSymbol
    variance: BoundSymbol

    @classmethod
    def from_group(cls, group: GroupStatistics, subscript: Math) -> GroupSymbols:
        return cls(
            bind_count(make_symbol("n", subscript), group.n),
            BoundSymbol(make_symbol("ȳ", subscript), group.mean),
            BoundSymbol(make_symbol("s", subscript, 2), group.variance),
        )


N_J, MEAN_J, VARIANCE_J = make_symbol("n", "j"), make_symbol("ȳ", "j"), make_symbol("s", "j", 2)
POPULATION_MEAN_J = make_symbol("μ", "j")


def bind_group_symbols(groups: Sequence[GroupStatistics]) -> list[GroupSymbols]:
    return list(
        map(GroupSymbols.from_group, groups, build_subscripts([group.level for group in groups]), strict=True)
    )


def format_row_labels(levels: Sequence[str]) -> list[str]:
    """Return a table label for each of `levels`, prefixed with its subscript if that is a number."""
    return (
        list(levels)
        if are_valid_subscripts(levels)
        else [f"{j}: {level}" for j, level in enumerate(levels, 1)]
    )


def add_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    fit, factor, groups = builder.fit, builder.fit.model.factors[0], analysis.groups
    statements = describe_factor_hypotheses(builder, factor)

    builder.add_section("The model and the hypotheses", key="model")
    with builder.define_model():
        builder.add_paragraph(
            "There are {n} {observations} in {k} groups{which}: {levels}. The model for group {j} is",
            k=bind_count(builder.notation["k"], len(groups)),
            which="" if factor.label == "group" else [", the ", describe_levels(factor)],
            levels=format_text_list(factor.levels),
        )
        builder.add_math(make_relation(Y, "=", POPULATION_MEAN_J + make_symbol("ε")))
        builder.add_paragraph(
            "where {mean} is the group's population mean, and the error {ε} has mean 0 and standard "
            "deviation {σ}.",
            mean=POPULATION_MEAN_J,
        )
    with builder.define_hypotheses("decision"):
        builder.add_paragraph("At {alpha}, we test")
        decisions.add_hypotheses(builder, statements, build_equal_means(build_subscripts(factor.levels)))
    shared_steps.add_data_warnings(builder, analysis)

    builder.add_section("The group means and variances", key="means")
    mean = add_group_statistics(builder, factor, groups)
    if len(groups) <= MAX_ROW_COUNT:
        builder.add_figure(
            "The groups. Each interval uses the pooled variance.", plots.plot_groups, fit, factor
        )

    builder.add_section("The sums of squares", key="sums-of-squares")
    sstr = add_sums_of_squares(builder, groups, mean)

    builder.add_section("The mean squares and {F}", key="f-test")
    f = add_f_ratio(builder, sstr, factor)
    shared_steps.add_anova_table(builder, analysis.table)

    builder.add_section("The decision", key="decision")
    test = fit.overall_test
    is_rejected = decisions.add_f_decision(builder, f, test.df, fit.df_error, test.p, includes_plot=True)
    follow_up = "The test does not say which groups differ: that takes a comparison of pairs."
    decisions.add_conclusion(
        builder, is_rejected, statements, follow_up if is_rejected and len(groups) > 2 else ""
    )

    builder.add_section("The size of the effect", key="effect-size")
    _add_effect_size(builder, analysis.table, sstr, describe_levels(factor))
    subject = (
        ""
        if fit.model.response.label == RESPONSE_LABEL
        else f": {fit.model.response.label} by {factor.label}"
    )
    return f"One-way analysis of variance{subject}"


def add_group_statistics(
    builder: SolutionBuilder, factor: Factor, groups: Sequence[GroupStatistics]
) -> BoundSymbol:
    """Add the mean and variance of each of `groups`, and return the grand mean."""
    fit = builder.fit
    mean = anova.compute_mean(sum_values(group.total for group in groups), builder.n.value)
    if fit.model.summaries is not None:
        builder.add_paragraph(
            "The summaries are taken at face value. If they were rounded, the raw data would differ a little."
        )
    elif builder.is_small and len(groups) <= MAX_DETAILED_GROUP_COUNT:
        _add_group_calculations(builder, factor, groups, mean)

    if len(groups) <= MAX_ROW_COUNT:
        rows: list[list[TableEntry]] = [
            [name, group.n, group.mean, group.variance if group.n > 1 else None]
            for name, group in zip(format_row_labels(factor.levels), groups, strict=True)
        ]
        header: list[Text] = [factor.label, ["Size ", N_J], ["Mean ", MEAN_J], ["Variance ", VARIANCE_J]]
        if fit.model.summaries is not None:
            header.insert(3, ["SD ", make_symbol("s", "j")])
            for row, group in zip(rows, groups, strict=True):
                row.insert(3, group.sd if group.n > 1 else None)
        builder.add_table(header, rows)
    else:
        builder.add_paragraph(
            "There are too many groups to list. Each has a size {size}, a mean {mean} and a variance "
            "{variance}.",
            size=N_J,
            mean=MEAN_J,
            variance=VARIANCE_J,
        )

    builder.add_paragraph("The grand mean weights each group's mean by its size.")
    general_form = make_sigma(N_J * MEAN_J) / builder.n.symbol
    if len(groups) > MAX_TERM_COUNT:
        return builder.add_result(Y_BAR, general_form, mean)
    sizes_and_means = [*(symbols.n, symbols.mean) for symbols in bind_group_symbols(groups)]
    return builder.add_calculation(
        Y_BAR, anova.compute_grand_mean, builder.n, *sizes_and_means, general_form=general_form, value=mean
    )


def add_sums_of_squares(
    builder: SolutionBuilder, groups: Sequence[GroupStatistics], mean: BoundSymbol
) -> BoundSymbol:
    group_symbols = bind_group_symbols(groups) if len(groups) <= MAX_TERM_COUNT else []
    builder.add_paragraph("Between groups: how far each group's mean lies from the grand mean.")
    name, between_formula, value = (
        builder.notation["SSTR"],
        make_sigma(N_J * (MEAN_J - Y_BAR) ** 2),
        builder.fit.overall_test.ss,
    )
    if group_symbols:
        sizes_and_means = [*(symbols.n, symbols.mean) for symbols in group_symbols]
        sstr = builder.add_calculation(
            name, anova.compute_between_ss, mean, *sizes_and_means, general_form=between_formula, value=value
        )
    else:
        sstr = builder.add_result(name, between_formula, value)

    replicated_groups = [symbols for symbols in group_symbols if symbols.n.value > 1]
    singleton_note = " A group of one adds nothing." if any(group.n == 1 for group in groups) else ""
    builder.add_paragraph(
        "Within groups: how far the observations lie from their own group's mean." + singleton_note
    )
    within_formula, sse = make_sigma((N_J - 1) * VARIANCE_J), builder.error.ss
    if replicated_groups:
        sizes_and_variances = [*(symbols.n, symbols.variance) for symbols in replicated_groups]
        builder.add_calculation(
            sse.symbol,
            anova.compute_within_ss,
            *sizes_and_variances,
            general_form=within_formula,
            value=sse.value,
        )
    else:
        builder.add_result(sse.symbol, within_formula, sse.value)

    builder.add_paragraph("Together they make the total, {squares}.", squares=make_sigma((Y - Y_BAR) ** 2))
    builder.add_calculation(
        builder.sst.symbol, anova.compute_partition_total, sstr, sse, value=builder.sst.value
    )
    return sstr


def add_f_ratio(builder: SolutionBuilder, sstr: BoundSymbol, factor: Factor) -> BoundSymbol:
    k, test = bind_count(builder.notation["k"], len(factor.levels)), builder.fit.overall_test
    builder.add_paragraph("A mean square is a sum of squares over its degrees of freedom.")
    df = builder.add_calculation(format_df_symbol(factor.label), anova.compute_centred_df, k)
    builder.add_calculation(builder.error.df.symbol, anova.compute_error_df, builder.n, k)
    effect = decisions.add_mean_square(builder, builder.notation["MSTR"], sstr, df, test.ms)
    decisions.add_error_mean_square(builder)
    builder.add_paragraph(
        "{MSE} estimates the variance within groups whether or not {H0} is true. {MSTR} estimates the same "
        "variance if {H0} is true, and tends to be larger if it is not. The statistic is their ratio.",
        MSTR=effect.ms.symbol,
    )
    return builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, effect.ms, builder.error.ms, value=test.f
    )


def list_group_values(fit: Fit, factor: Factor) -> list[list[Value]]:
    """Return the observed responses at each level of `factor`."""
    return descriptives.split_by_level(factor, descriptives.list_observed_values(fit))


def add_group_mean(builder: SolutionBuilder, group_symbols: GroupSymbols, values: Sequence[Value]) -> None:
    value_sum: Math = BoundSymbol(make_sigma(Y), sum_values(values))
    if len(values) <= MAX_TERM_COUNT:
        value_sum = builder.apply_formula(anova.compute_partition_total, *map(bind_literal, values))
    builder.add_calculation(
        group_symbols.mean.symbol,
        anova.compute_mean,
        value_sum,
        group_symbols.n,
        general_form=make_sigma(Y) / group_symbols.n.symbol,
    )


def add_group_variance(builder: SolutionBuilder, group_symbols: GroupSymbols, group: GroupStatistics) -> None:
    if group.n > 1:
        ss = BoundSymbol(make_sigma((Y - group_symbols.mean.symbol) ** 2), group.ss)
        builder.add_calculation(
            group_symbols.variance.symbol,
            anova.compute_sample_variance,
            ss,
            group_symbols.n,
            value=group.variance,
        )


def _add_group_calculations(
    builder: SolutionBuilder, factor: Factor, groups: Sequence[GroupStatistics], mean: Value
) -> None:
    group_symbols, group_values = bind_group_symbols(groups), list_group_values(builder.fit, factor)
    builder.add_paragraph("A group's mean is its total over its size.")
    for symbols, values in zip(group_symbols, group_values, strict=True):
        add_group_mean(builder, symbols, values)

    rows: list[list[TableEntry]] = []
    for name, group, values in zip(format_row_labels(factor.levels), groups, group_values, strict=True):
        for index, value in enumerate(values):
            deviation = value - group.mean
            subtotal = group.ss if index == group.n - 1 else None
            rows.append([None if index else name, value, deviation, deviation**2, subtotal])
    rows.append(["Total", mean * builder.n.value, 0, builder.fit.ss_error, builder.fit.ss_error])
    builder.add_paragraph("Take each observation's deviation from the mean of its own group, and square it.")
    builder.add_table([factor.label, Y, Y - MEAN_J, (Y - MEAN_J) ** 2, "Sum for the group"], rows, totals=1)
    builder.add_paragraph("A group's variance is its sum of squares over one less than its size.")
    for symbols, group in zip(group_symbols, groups, strict=True):
        add_group_variance(builder, symbols, group)
    builder.add_paragraph("These figures are all that the rest of the analysis needs.")


def _add_effect_size(builder: SolutionBuilder, table: AnovaTable, sstr: BoundSymbol, groups: Text) -> None:
    (size,), (effect,) = table.effect_sizes, table.effects
    builder.add_calculation(
        make_symbol("η", sup=2), anova.compute_eta_squared, sstr, builder.sst, value=size.eta_squared
    )
    if is_number(size.eta_squared):
        builder.add_paragraph(
            "In this sample, the differences among the {groups} account for {share} of the variation "
            "in {response}. Chance alone would give them some share, and {omega} allows for that.",
            groups=groups,
            share=format_percentage(size.eta_squared),
            omega=make_symbol("ω", sup=2),
        )
        df = bind_count(format_df_symbol(effect.source), effect.df)
        arguments = (sstr, df, builder.error.ms, builder.sst)
        builder.add_calculation(
            make_symbol("ω", sup=2), anova.compute_omega_squared, *arguments, value=size.omega_squared
        )
