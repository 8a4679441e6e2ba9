"""Worked Bartlett's test of equal variances."""

from exactstat.arithmetic.elementary import compute_log
from exactstat.linear.inference.groups import BartlettTest
from exactstat.relations.catalogue import comparisons, textbook
from exactstat.render.math import make_call, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.one_way import N_J, VARIANCE_J, format_row_labels
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count


def add_bartlett_test(builder: SolutionBuilder, test: BartlettTest) -> None:
    factor, error, log_variance = builder.fit.model.factors[0], builder.error, make_call("ln", VARIANCE_J)
    statements = HypothesisStatements(
        builder.format_text("the variance of {response} is the same in every group"),
        builder.format_text("the variance of {response} differs between at least two groups"),
    )
    builder.add_section("Bartlett's test of equal variances", key="bartlett")
    builder.add_paragraph("At {alpha}, we test")
    decisions.add_hypotheses(builder, statements)
    if len(test.groups) <= MAX_ROW_COUNT:
        rows: list[list[TableEntry]] = [
            [label, group.n, group.variance, compute_log(group.variance)]
            for label, group in zip(format_row_labels(factor.levels), test.groups, strict=True)
        ]
        builder.add_table([factor.label, N_J, VARIANCE_J, log_variance], rows)
    builder.add_paragraph(
        "The statistic compares the logarithm of the pooled variance, {pooled}, with those of the groups.",
        pooled=error.ms,
    )
    correction = builder.add_calculation(
        make_symbol("C"),
        comparisons.compute_bartlett_correction,
        bind_count(builder.notation["k"], len(test.groups)),
        BoundSymbol(make_sigma(1 / (N_J - 1)), test.reciprocal_sum),
        error.df,
    )
    statistic = BoundSymbol(make_symbol("B"), test.statistic)
    if test.statistic.compute_sign():
        builder.add_calculation(
            statistic.symbol,
            comparisons.compute_bartlett_statistic,
            error.df,
            BoundSymbol(make_call("ln", error.ms.symbol), compute_log(error.ms.value)),
            BoundSymbol(make_sigma((N_J - 1) * log_variance), test.log_variance_sum),
            correction,
            value=test.statistic,
        )
    else:
        builder.add_value(statistic)
    builder.add_paragraph(
        "If {H0} is true and the errors are normal, it is about {chi_square} on {df} degrees of freedom. "
        "Unlike Levene's test, this one is unreliable if they are not normal.",
        chi_square=make_symbol("χ", sup=2),
        df=str(test.df),
    )
    df = bind_literal(test.df)
    critical = builder.add_calculation(
        None, textbook.compute_chi_square_critical_value, bind_literal(builder.alpha.value), df
    )
    p = builder.add_calculation(
        make_symbol("p"), textbook.compute_chi_square_upper_area, statistic, df, value=test.p
    )
    comparison = decisions.describe_comparison(builder, statistic, critical)
    decisions.add_conclusion(builder, decisions.add_decision(builder, comparison, p), statements)
