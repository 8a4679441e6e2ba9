"""Worked test and confidence interval for one variance or a ratio of two."""

from collections.abc import Sequence
from os import PathLike

from exactstat.arithmetic.value import Rational, Undefined, is_number
from exactstat.distributions import ChiSquare, F
from exactstat.linear import descriptives
from exactstat.linear.inference.groups import GroupStatistics
from exactstat.linear.inference.variances import VarianceTest
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import Document, ItemList, Paragraph, Text
from exactstat.render.math import UprightText, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.notation import read_notation
from exactstat.solutions.reports.fit import describe_omitted_rows
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions, one_way, plots
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.model_equation import format_model_title
from exactstat.solutions.worked.one_way import GroupSymbols, bind_group_symbols
from exactstat.solutions.worked.phrases import format_count, format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import Y, build_subscripts

CHI_SQUARE = make_symbol("χ", sup=2)
UNIT_RATIO = Rational(1)


def build_variance_solution(
    test: VarianceTest, digits: int, notation: str | PathLike[str] | None
) -> Document:
    builder = SolutionBuilder(test.fit, digits, read_notation(notation))
    is_ratio = len(test.groups) == 2
    if is_ratio:
        group_symbols, subscripts = (
            bind_group_symbols(test.groups),
            build_subscripts([group.level for group in test.groups]),
        )
        parameter = make_symbol("σ", subscripts[0], 2) / make_symbol("σ", subscripts[1], 2)
        first, second = (group.level for group in test.groups)
        subject = builder.format_text(
            "the variance of {response} for {a}, divided by that for {b},", a=first, b=second
        )
    else:
        (group,) = test.groups
        group_symbols = [
            GroupSymbols(
                builder.n,
                BoundSymbol(make_symbol("ȳ"), group.mean),
                BoundSymbol(make_symbol("s", sup=2), group.variance),
            )
        ]
        parameter, subject = make_symbol("σ", sup=2), builder.format_text("the variance of {response}")

    builder.add_section("The question", key="model")
    builder.add_paragraph("There are {n} {observations}.")
    if test.fit.model.sample.omitted:
        builder.add_blocks(Paragraph(describe_omitted_rows(test.fit)))
    statements = None
    if isinstance(test.null, Undefined):
        builder.add_paragraph(
            "We estimate {parameter}, {subject} in the population.", parameter=parameter, subject=subject
        )
    else:
        null = bind_literal(test.null).symbol
        statements = HypothesisStatements([subject, " is ", null], [subject, " differs from ", null])
        if is_ratio and test.null == UNIT_RATIO:
            group_names = format_text_list([group.level for group in test.groups])
            statements = HypothesisStatements(
                builder.format_text("{response} has the same variance for {both}", both=group_names),
                builder.format_text("the variance of {response} differs between {both}", both=group_names),
            )
        with builder.define_hypotheses("test"):
            builder.add_paragraph("At {alpha}, we test")
            decisions.add_hypotheses(
                builder, statements, make_relation(parameter, "=", null), make_relation(parameter, "≠", null)
            )

    builder.add_section("The sample variances" if is_ratio else "The sample variance", key="variances")
    add_sample_variances(builder, test.groups, group_symbols)
    estimate = group_symbols[0].variance
    if is_ratio:
        estimate = builder.add_calculation(
            make_symbol("ratio"),
            inference.compute_variance_ratio,
            estimate,
            group_symbols[1].variance,
            value=test.estimate,
        )
    if not isinstance(test.estimate, Undefined):
        if statements is not None:
            builder.add_section("The test", key="test")
            decisions.add_conclusion(builder, _add_two_tailed_test(builder, test, estimate), statements)
        builder.add_section("The confidence interval", key="interval")
        _add_variance_interval(builder, test, estimate, subject)

    builder.add_section("The conditions", key="conditions")
    normality_text = (
        "The population is normal. Unlike a test of means, this needs it however large the sample."
    )
    independence_text = "The observations are independent" + (
        ", within the groups and between them." if is_ratio else "."
    )
    builder.add_blocks(
        ItemList(
            [
                independence_text,
                normality_text.replace("The population", "Each population") if is_ratio else normality_text,
            ]
        )
    )
    return builder.build_document(
        format_model_title("Two variances" if is_ratio else "One variance", test.fit.model)
    )


def add_sample_variances(
    builder: SolutionBuilder, groups: Sequence[GroupStatistics], group_symbols: list[GroupSymbols]
) -> None:
    fit = builder.fit
    values_by_level = {}
    if builder.is_small and fit.model.factors:
        factor = fit.model.factors[0]
        values_by_level = dict(zip(factor.levels, one_way.list_group_values(fit, factor), strict=True))
    elif builder.is_small:
        values_by_level = {groups[0].level: descriptives.list_observed_values(fit)}

    for group_number, (symbols, group) in enumerate(zip(group_symbols, groups, strict=True), 1):
        if len(group_symbols) > 1:
            builder.add_paragraph(
                "Group {place} is {level}, with {size}.",
                place=str(group_number),
                level=group.level,
                size=symbols.n,
            )
        if values := values_by_level.get(group.level):
            one_way.add_group_mean(builder, symbols, values)
            deviation = Y - symbols.mean.symbol
            rows: list[list[TableEntry]] = [[None, y, y - group.mean, (y - group.mean) ** 2] for y in values]
            builder.add_table(
                ["", Y, deviation, deviation**2], [*rows, ["Total", group.total, 0, group.ss]], totals=1
            )
        else:
            builder.add_calculation(
                symbols.mean.symbol, anova.compute_mean, BoundSymbol(make_sigma(Y), group.total), symbols.n
            )
        one_way.add_group_variance(builder, symbols, group)
        if isinstance(group.variance, Undefined):
            builder.add_value(symbols.variance)


def _add_critical_values(builder: SolutionBuilder, test: VarianceTest) -> tuple[BoundSymbol, BoundSymbol]:
    """Add and return the lower and upper critical values, each with tail area α/2."""
    formula = (
        anova.compute_f_critical_value if len(test.df) == 2 else textbook.compute_chi_square_critical_value
    )
    half_alpha = builder.alpha.value / 2
    lower, upper = (
        builder.add_calculation(None, formula, bind_literal(area), *map(bind_literal, test.df))
        for area in (1 - half_alpha, half_alpha)
    )
    return lower, upper


def _add_two_tailed_test(builder: SolutionBuilder, test: VarianceTest, estimate: BoundSymbol) -> bool | None:
    dfs, is_ratio = list(map(bind_literal, test.df)), len(test.df) == 2
    if is_ratio:
        name, distribution_text = (
            make_symbol("F"),
            builder.format_text(
                "the {F} distribution on {df} degrees", df=format_text_list(list(map(str, test.df)))
            ),
        )
        formula = (
            estimate
            if test.null == UNIT_RATIO
            else builder.apply_formula(inference.compute_variance_ratio, estimate, bind_literal(test.null))
        )
        statistic = builder.add_expression(name, formula, value=test.statistic)
    else:
        name, distribution_text = (
            CHI_SQUARE,
            ["the ", CHI_SQUARE, f" distribution on {format_count(test.df[0], 'degree')}"],
        )
        df, null = (
            builder.apply_formula(anova.compute_centred_df, builder.n),
            BoundSymbol(make_symbol("σ", 0, 2), test.null),
        )
        builder.add_paragraph("Write {null} for the variance under {H0}.", null=null)
        statistic = builder.add_calculation(
            name, inference.compute_variance_statistic, df, estimate, null, value=test.statistic
        )
    builder.add_paragraph(
        "If {H0} is true, the statistic follows {law} of freedom. Both small and large values count against "
        "{H0}, so half of {α} goes in each tail.",
        law=distribution_text,
    )
    lower, upper = _add_critical_values(builder, test)
    if not is_number(statistic.value):
        builder.add_paragraph(
            "Reject {H0} for just those values of the symbols that put the statistic outside these two "
            "points."
        )
        return None

    observed = BoundSymbol(
        make_symbol("F" if is_ratio else "χ", UprightText("obs"), None if is_ratio else 2), statistic.value
    )
    tail = anova.compute_f_p_value if is_ratio else textbook.compute_chi_square_upper_area
    upper_tail = builder.add_calculation(
        make_symbol("p", UprightText("above")), tail, observed, *dfs, value=test.p_greater
    )
    smaller_tail = upper_tail
    if test.p_less < test.p_greater:
        smaller_tail = builder.add_calculation(
            make_symbol("p", UprightText("below")),
            textbook.compute_remainder,
            bind_literal(1),
            upper_tail,
            value=test.p_less,
        )
    builder.add_paragraph("The two-sided {p} value is twice the smaller tail.")
    p = builder.add_calculation(make_symbol("p"), textbook.compute_doubled_tail, smaller_tail, value=test.p)

    exceeded_limits = (
        [lower] if statistic.value <= lower.value else [upper] if statistic.value >= upper.value else []
    )
    is_rejected = decisions.add_decision(
        builder, decisions.describe_comparison(builder, statistic, *exceeded_limits or (lower, upper)), p
    )
    distribution = F(*test.df) if is_ratio else ChiSquare(*test.df)
    caption = "The distribution of the statistic if {H0} is true, and the region in which {H0} is rejected."
    builder.add_figure(
        caption, plots.plot_rejection_region, distribution, lower.value, upper.value, statistic.value
    )
    return is_rejected


def _add_variance_interval(
    builder: SolutionBuilder, test: VarianceTest, estimate: BoundSymbol, subject: Text
) -> None:
    dfs, half_alpha = list(map(bind_literal, test.df)), builder.alpha.value / 2
    builder.add_paragraph("Each limit divides by a critical value: the lower limit by the larger one.")
    for name, area, value in (("lower", half_alpha, test.lower), ("upper", 1 - half_alpha, test.upper)):
        if len(dfs) == 2:
            builder.add_calculation(
                make_symbol(name),
                inference.compute_variance_ratio_limit,
                estimate,
                bind_literal(area),
                *dfs,
                value=value,
            )
        else:
            builder.add_calculation(
                make_symbol(name),
                inference.compute_variance_limit,
                dfs[0],
                estimate,
                bind_literal(area),
                value=value,
            )
    if is_number(test.lower):
        text = builder.format_text(
            "With {level} confidence, {subject} lies {range}.",
            subject=subject,
            range=builder.format_range(test.lower, test.upper),
        )
        builder.add_conclusion(text)
