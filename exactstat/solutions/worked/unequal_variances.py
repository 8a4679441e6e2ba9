"""Worked Welch's test of equal means and Levene's test of equal variances."""

from exactstat.arithmetic.value import Undefined, is_number, sum_values, to_value
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.inference.groups import LeveneTest, WelchTest, compute_group_statistics
from exactstat.relations.catalogue import anova, comparisons
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import UprightText, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions, one_way
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.one_way import MEAN_J, N_J, VARIANCE_J, bind_group_symbols, format_row_labels
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count
from exactstat.solutions.worked.term_hypotheses import describe_factor_hypotheses

W_J, W, LAMBDA = make_symbol("w", "j"), make_symbol("W"), make_symbol("Λ")


def add_welch_test(builder: SolutionBuilder, test: WelchTest) -> None:
    factor = builder.fit.model.factors[0]
    statements = describe_factor_hypotheses(builder, factor)
    builder.add_section("Welch's test", key="welch")
    builder.add_paragraph(
        "This tests the same {H0}, that the means are equal, without assuming equal variances. Each mean is "
        "weighted by its precision, {weight}.",
        weight=make_relation(W_J, "=", comparisons.compute_welch_weight(N_J, VARIANCE_J)),
    )
    if isinstance(test.f, Undefined):
        builder.add_paragraph("There is no test, because {reason}.", reason=test.f.reason)
        return

    group_symbols, k = bind_group_symbols(test.groups), bind_count(builder.notation["k"], len(test.groups))
    weights = [BoundSymbol(W_J, weight) for weight in test.weights]
    if len(weights) <= MAX_ROW_COUNT:
        rows: list[list[TableEntry]] = [
            [name, group.n, group.mean, group.variance, weight]
            for name, group, weight in zip(
                format_row_labels(factor.levels), test.groups, test.weights, strict=True
            )
        ]
        builder.add_table([factor.label, N_J, MEAN_J, VARIANCE_J, W_J], rows)
    weight_sum = builder.add_calculation(
        W,
        anova.compute_partition_total,
        *weights,
        general_form=make_sigma(W_J),
        value=sum_values(test.weights),
    )
    weights_and_means = [
        *pair for pair in zip(weights, (symbols.mean for symbols in group_symbols), strict=True)
    ]
    name = make_symbol("ȳ", "w")
    mean = builder.add_calculation(
        name,
        anova.compute_grand_mean,
        weight_sum,
        *weights_and_means,
        general_form=make_sigma(W_J * MEAN_J) / W,
        value=test.weighted_mean,
    )
    general_form = make_sigma(W_J * (MEAN_J - name) ** 2)
    ss = builder.add_calculation(
        make_symbol("SS", "w"),
        anova.compute_between_ss,
        mean,
        *weights_and_means,
        general_form=general_form,
        value=test.weighted_ss,
    )

    builder.add_paragraph(
        "The weights are themselves estimates, and {Lambda} measures how uncertain they are.", Lambda=LAMBDA
    )
    summands = [
        builder.apply_formula(comparisons.compute_welch_lambda_term, w, weight_sum, symbols.n)
        for w, symbols in zip(weights, group_symbols, strict=True)
    ]
    general_form = make_sigma(comparisons.compute_welch_lambda_term(W_J, W, N_J))
    welch_lambda = builder.add_calculation(
        LAMBDA, anova.compute_partition_total, *summands, general_form=general_form, value=test.welch_lambda
    )
    f = builder.add_calculation(
        make_symbol("F"), comparisons.compute_welch_f, ss, k, welch_lambda, value=test.f
    )
    builder.add_calculation(make_symbol("df", 1), anova.compute_centred_df, k)
    builder.add_calculation(
        make_symbol("df", 2), comparisons.compute_welch_df, k, welch_lambda, value=test.df2
    )
    if not is_number(test.df2):
        builder.add_paragraph("These depend on the symbols in the response, so there is no single {p} value.")
    else:
        builder.add_paragraph(
            "If {H0} is true, the statistic approximately follows the {F} distribution on these degrees of "
            "freedom."
        )
        decisions.add_conclusion(
            builder,
            decisions.add_f_decision(builder, f, test.df1, test.df2, test.p, is_concise=True),
            statements,
        )


def add_levene_test(builder: SolutionBuilder, test: LeveneTest) -> None:
    distance_fit, (factor,) = test.deviation_fit, test.deviation_fit.model.factors
    statements = HypothesisStatements(
        builder.format_text("the spread of {response} is the same in every group"),
        builder.format_text("the spread of {response} differs between at least two groups"),
    )
    z, z_j, z_bar = make_symbol("z"), make_symbol("z̄", "j"), make_symbol("z̄")
    builder.add_section("Levene's test of equal variances", key="levene")
    if len(factors := builder.fit.model.factors) > 1:
        names = format_text_list([Emphasis(model_factor.label) for model_factor in factors])
        builder.add_paragraph("Here each combination of {names} is a group.", names=names)
    builder.add_paragraph("At {alpha}, we test")
    decisions.add_hypotheses(builder, statements)
    builder.add_paragraph(
        "Let {z} be each observation's distance from the median of its group. The test is a one-way "
        "analysis of variance of these distances (the Brown-Forsythe form).",
        z=z,
    )
    if isinstance(test.f, Undefined):
        builder.add_paragraph("There is no test, because {reason}.", reason=test.f.reason)
        return

    groups, names = compute_group_statistics(distance_fit, factor), format_row_labels(factor.levels)
    if len(groups) <= MAX_ROW_COUNT:
        rows: list[list[TableEntry]] = [
            [name, group.n, to_value(get_scalar(test.medians, level)), group.mean, group.ss]
            for level, (name, group) in enumerate(zip(names, groups, strict=True))
        ]
        header: list[Text] = [factor.label, N_J, "Median", z_j, make_sigma((z - z_j) ** 2)]
        if builder.is_small and max(group.n for group in groups) <= MAX_TERM_COUNT:
            header.insert(3, ["Distances ", z])
            for row, distances in zip(rows, one_way.list_group_values(distance_fit, factor), strict=True):
                row.insert(3, builder.format_values(distances))
        builder.add_table(header, rows)

    mean = builder.add_calculation(
        z_bar,
        anova.compute_mean,
        BoundSymbol(make_sigma(z), sum_values(group.total for group in groups)),
        builder.n,
    )
    sizes_and_means = [*(bind_literal(group.n), BoundSymbol(z_j, group.mean)) for group in groups]
    name, general_form = make_symbol("SS", UprightText("between")), make_sigma(N_J * (z_j - z_bar) ** 2)
    ss_between = builder.add_calculation(
        name,
        anova.compute_between_ss,
        mean,
        *sizes_and_means,
        general_form=general_form,
        value=distance_fit.overall_test.ss,
    )
    name, general_form = make_symbol("SS", UprightText("within")), make_sigma((z - z_j) ** 2)
    summands = (BoundSymbol(general_form, group.ss) for group in groups)
    ss_within = builder.add_calculation(
        name, anova.compute_partition_total, *summands, general_form=general_form, value=distance_fit.ss_error
    )
    ms_between = builder.add_calculation(
        make_symbol("MS", UprightText("between")),
        anova.compute_mean_square,
        ss_between,
        bind_literal(test.df1),
    )
    ms_within = builder.add_calculation(
        make_symbol("MS", UprightText("within")), anova.compute_mean_square, ss_within, bind_literal(test.df2)
    )
    f = builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, ms_between, ms_within, value=test.f)
    builder.add_paragraph("If {H0} is true, the statistic approximately follows the {F} distribution.")
    decisions.add_conclusion(
        builder, decisions.add_f_decision(builder, f, test.df1, test.df2, test.p, is_concise=True), statements
    )
