"""Worked one-sample, paired and two-sample t tests, with their confidence limits."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from exactstat.arithmetic.value import Rational, Undefined, is_zero, to_value
from exactstat.linear import descriptives
from exactstat.linear.inference.t_tests import TTest
from exactstat.relations.catalogue import anova, comparisons, inference, power, textbook
from exactstat.render.document import Document, ItemList, Paragraph, Text
from exactstat.render.math import Math, Numeral, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal, format_equation
from exactstat.solutions.notation import read_notation
from exactstat.solutions.reports.t_tests import ALTERNATIVE_SIGNS, build_title, list_notes
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.one_way import GroupSymbols
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import Y_BAR, build_subscripts
from exactstat.solutions.worked.variances import add_sample_variances

DIFFERENCE = make_symbol("d")
DF = make_symbol("df")

_VERBS = {"two-sided": "differs from", "greater": "is above", "less": "is below"}
_CONDITIONS = {
    "one-sample": ["The observations are independent.", "The population is normal, or the sample is large."],
    "paired": [
        "The pairs are independent of one another. The two members of a pair need not be.",
        "The differences are normal, or there are many pairs.",
    ],
    "pooled": [
        "The observations are independent, within the groups and between them.",
        "Each population is normal, or both samples are large.",
        "The two populations have the same variance.",
    ],
    "welch": [
        "The observations are independent, within the groups and between them.",
        "Each population is normal, or both samples are large.",
        "The variances may differ. The t distribution of the statistic is an approximation.",
    ],
}


def build_t_test_solution(test: TTest, digits: int, notation: str | PathLike[str] | None) -> Document:
    builder = SolutionBuilder(test.fit, digits, read_notation(notation))
    builder.add_section("The question", key="model")
    with builder.define_model():
        subject, statements = _add_hypotheses(builder, test)
    builder.add_blocks(*map(Paragraph, list_notes(test)))

    builder.add_section("The sample statistics", key="statistics")
    group_symbols = _add_statistics(builder, test)

    builder.add_section("The standard error", key="standard-error")
    estimate, std_error, df = _add_standard_error(builder, test, group_symbols)
    builder.error = replace(builder.error, df=df)

    builder.add_section("The test", key="test")
    null = BoundSymbol(make_symbol("Δ" if len(group_symbols) == 2 else "μ", 0), test.null)
    t = builder.add_calculation(
        make_symbol("t"), textbook.compute_t_from_null, estimate, null, std_error, value=test.t
    )
    is_rejected = decisions.add_t_decision(builder, t, test.p, test.alternative, includes_plot=True)
    decisions.add_conclusion(builder, is_rejected, statements)

    if not isinstance(test.t, Undefined):
        _add_limits(builder, test, estimate, std_error, subject)
        _add_effect_size(builder, test, estimate if is_zero(test.null) else estimate - null, group_symbols)
    builder.add_section("The conditions", key="conditions")
    builder.add_blocks(ItemList(_CONDITIONS[test.method]))
    return builder.build_document(build_title(test))


def _add_hypotheses(builder: SolutionBuilder, test: TTest) -> tuple[Text, decisions.HypothesisStatements]:
    """Add the hypotheses. Return a noun phrase for the parameter, and the hypotheses as text."""
    levels, verb = [group.level for group in test.groups], _VERBS[test.alternative]
    null = bind_literal(test.null).symbol
    if test.method == "paired":
        parameter = make_symbol("μ", "d")
        difference = " − ".join(test.pairs.levels) if test.pairs else levels[0]
        has_name = test.fit.model.summaries is None
        subject: Text = f"the mean of {difference}" if has_name else "the mean difference"
        builder.add_paragraph(
            "The observations come in {n} pairs, so we test their differences, {d}{definition}, as one "
            "sample. Let {mean} be the mean difference in the population.",
            d=DIFFERENCE,
            definition=f" = {difference}" * has_name,
            mean=parameter,
        )
    elif len(levels) == 1:
        parameter, subject = make_symbol("μ"), builder.format_text("the mean of {response}")
        builder.add_paragraph("There are {n} {observations}. Let {μ} be the population mean.")
    else:
        first_mean, second_mean = (make_symbol("μ", subscript) for subscript in _build_group_subscripts(test))
        names = {
            key: f"group {level}" if level.isdigit() else level
            for key, level in zip("ab", levels, strict=True)
        }
        parameter = first_mean - second_mean
        subject = builder.format_text("the mean of {response} for {a}, less that for {b},", **names)
        builder.add_paragraph(
            "There are two independent samples of {response}. Let {first} and {second} be the population "
            "means for {a} and {b}.",
            first=first_mean,
            second=second_mean,
            **names,
        )

    statements = decisions.HypothesisStatements([subject, " is ", null], [subject, f" {verb} ", null])
    if len(levels) == 2 and is_zero(test.null):
        template = "the mean of {response} for {a} {verb} that for {b}"
        statements = decisions.HypothesisStatements(
            *(builder.format_text(template, verb=relation, **names) for relation in ("equals", verb))
        )
    builder.add_paragraph("At {alpha}, we test")
    decisions.add_hypotheses(
        builder,
        statements,
        make_relation(parameter, "=", null),
        make_relation(parameter, ALTERNATIVE_SIGNS[test.alternative], null),
    )
    return subject, statements


def _build_group_subscripts(test: TTest) -> list[Math]:
    levels = [group.level for group in test.groups]
    return [Numeral("1"), Numeral("2")] if levels == ["1", "2"] else build_subscripts(levels)


def _add_statistics(builder: SolutionBuilder, test: TTest) -> list[GroupSymbols]:
    group_symbols = list(
        map(GroupSymbols.from_group, test.groups, _build_group_subscripts(test), strict=True)
    )
    if len(test.groups) == 1:
        mean, subscript = (make_symbol("d̄"), "d") if test.method == "paired" else (Y_BAR, None)
        (group,) = test.groups
        group_symbols = [
            GroupSymbols(
                builder.n,
                BoundSymbol(mean, group.mean),
                BoundSymbol(make_symbol("s", subscript, 2), group.variance),
            )
        ]
    if test.fit.model.summaries is not None:
        for symbols, group in zip(group_symbols, test.groups, strict=True):
            givens = [symbols.n, symbols.mean, *[symbols.variance] * (group.n > 1)]
            builder.add_paragraph(
                "We have {givens}{sd}.",
                givens=format_text_list([format_equation(given, builder.digits) for given in givens]),
                sd=[", the square of ", builder.format_value(group.sd)]
                if isinstance(group.sd, Rational)
                else "",
            )
    elif test.method == "paired":
        _add_differences(builder, test, group_symbols[0])
    else:
        add_sample_variances(builder, test.groups, group_symbols)
    return group_symbols


def _add_differences(builder: SolutionBuilder, test: TTest, symbols: GroupSymbols) -> None:
    (group,), deviation = test.groups, DIFFERENCE - symbols.mean.symbol
    if builder.is_small:
        levels = test.pairs.levels if test.pairs else ()
        pairs = test.pairs.list_pairs() if test.pairs else [[]] * test.n
        differences = descriptives.list_observed_values(test.fit)
        rows: list[list[TableEntry]] = [
            [None, *pair, d, d - group.mean, (d - group.mean) ** 2]
            for pair, d in zip(pairs, differences, strict=True)
        ]
        rows.append(["Total", *[None] * len(levels), group.total, 0, group.ss])
        builder.add_table(["", *levels, DIFFERENCE, deviation, deviation**2], rows, totals=1)
    total, ss = (
        BoundSymbol(make_sigma(DIFFERENCE), group.total),
        BoundSymbol(make_sigma(deviation**2), group.ss),
    )
    builder.add_calculation(symbols.mean.symbol, anova.compute_mean, total, symbols.n)
    builder.add_calculation(
        symbols.variance.symbol, anova.compute_sample_variance, ss, symbols.n, value=group.variance
    )


def _add_standard_error(
    builder: SolutionBuilder, test: TTest, group_symbols: Sequence[GroupSymbols]
) -> tuple[BoundSymbol, BoundSymbol, BoundSymbol]:
    """Add and return the estimate, its standard error and the degrees of freedom."""
    name, df_value = make_symbol("SE"), to_value(test.df)
    if len(group_symbols) == 1:
        (sample,) = group_symbols
        std_error = builder.add_calculation(
            name, inference.compute_mean_standard_error, sample.variance, sample.n, value=test.std_error
        )
        return sample.mean, std_error, builder.add_calculation(DF, anova.compute_centred_df, sample.n)

    first, second = group_symbols
    builder.add_paragraph("The estimate is the difference of the sample means.")
    difference = first.mean.symbol - second.mean.symbol
    builder.add_calculation(
        None, comparisons.compute_difference, first.mean, second.mean, value=test.estimate
    )
    if test.method == "pooled":
        builder.add_paragraph(
            "Both samples estimate one variance. Pool them, weighting each by its degrees of freedom."
        )
        # The variance of a single observation is undefined, and has weight 0.
        operands = [
            *(symbols.n, symbols.variance if symbols.n.value > 1 else bind_literal(0))
            for symbols in group_symbols
        ]
        variance = builder.add_calculation(
            make_symbol("s", "p", 2), textbook.compute_pooled_variance, *operands, value=test.standardizer
        )
        std_error = builder.add_calculation(
            name,
            comparisons.compute_difference_standard_error,
            variance,
            first.n,
            second.n,
            value=test.std_error,
        )
        df = builder.add_calculation(DF, anova.compute_error_df, first.n + second.n, bind_literal(2))
    else:
        operands = [first.variance, first.n, second.variance, second.n]
        builder.add_paragraph("The variances are not pooled: each mean brings its own.")
        std_error = builder.add_calculation(
            name, comparisons.compute_unpooled_standard_error, *operands, value=test.std_error
        )
        builder.add_paragraph(
            "The degrees of freedom are Welch and Satterthwaite's. They are used unrounded."
        )
        df = builder.add_calculation(DF, comparisons.compute_satterthwaite_df, *operands, value=df_value)
    return BoundSymbol(difference, test.estimate), std_error, df


def _add_limits(
    builder: SolutionBuilder, test: TTest, estimate: BoundSymbol, std_error: BoundSymbol, subject: Text
) -> None:
    if test.lower is not None and test.upper is not None:
        builder.add_section("The confidence interval", key="interval")
        builder.add_interval(
            estimate, decisions.bind_t_multiplier(builder, adds_calculation=False), std_error
        )
        location = builder.format_range(test.lower, test.upper)
    else:
        builder.add_section("The confidence bound", key="interval")
        builder.add_paragraph(
            "A one-sided test goes with a one-sided bound, which leaves all of {α} in one tail."
        )
        multiplier = builder.apply_formula(
            textbook.compute_one_sided_critical_value,
            bind_literal(builder.alpha.value),
            decisions.bind_error_df(builder),
        )
        side, formula = (
            ("lower", inference.compute_lower_limit)
            if test.upper is None
            else ("upper", inference.compute_upper_limit)
        )
        margin = builder.apply_formula(inference.compute_margin_of_error, multiplier, std_error)
        bound = builder.add_calculation(
            make_symbol(side), formula, estimate, margin, value=test.lower or test.upper
        )
        location = builder.format_text(
            "above {bound}" if side == "lower" else "below {bound}", bound=bound.value
        )
    builder.add_conclusion(
        builder.format_text(
            "With {level} confidence, {subject} lies {location}.", subject=subject, location=location
        )
    )


def _add_effect_size(
    builder: SolutionBuilder, test: TTest, difference: Math, group_symbols: Sequence[GroupSymbols]
) -> None:
    builder.add_section("The size of the effect", key="effect-size")
    variance: Math = group_symbols[0].variance
    if test.method == "pooled":
        variance = BoundSymbol(make_symbol("s", "p", 2), test.standardizer)
    elif test.method == "welch":
        variance = builder.apply_formula(inference.compute_midpoint, variance, group_symbols[1].variance)
    builder.add_paragraph("Cohen's d measures the departure from {H0} in standard deviations.")
    builder.add_calculation(
        make_symbol("Cohen's d"),
        power.compute_standardized_difference,
        difference,
        variance.sqrt(),
        value=test.effect_size,
    )
