"""Tukey's test for nonadditivity, worked from the row and column effects."""

from exactstat.linear.designs.nonadditivity import NonadditivityTest
from exactstat.relations.catalogue import anova, designs, textbook
from exactstat.render.document import Emphasis
from exactstat.render.math import make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.designs import build_nonadditivity_table
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.designs import plots
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y, format_df_symbol

ROW_EFFECT, COLUMN_EFFECT, GAMMA = make_symbol("u"), make_symbol("v"), make_symbol("γ")


def add_nonadditivity_test(builder: SolutionBuilder, test: NonadditivityTest) -> None:
    rows, columns = builder.fit.model.factors
    names = {"rows": Emphasis(rows.label), "columns": Emphasis(columns.label)}
    builder.add_section("Tukey's test for nonadditivity", key="nonadditivity")
    builder.add_paragraph(
        "With one observation in each cell, a general interaction cannot be told from error. Tukey's test "
        "looks for one of the form {form}, where {u} is the effect of a level of {rows} and {v} that of a "
        "level of {columns}. Each effect is estimated by its level's mean less the grand mean.",
        form=GAMMA * ROW_EFFECT * COLUMN_EFFECT,
        u=ROW_EFFECT,
        v=COLUMN_EFFECT,
        **names,
    )
    statements = decisions.HypothesisStatements(
        builder.format_text("the effects of {rows} and {columns} add", **names),
        builder.format_text("{rows} and {columns} interact", **names),
    )
    decisions.add_hypotheses(builder, statements, make_relation(GAMMA, "=", 0), make_relation(GAMMA, "≠", 0))
    if max(len(rows.levels), len(columns.levels)) <= MAX_ROW_COUNT:
        builder.add_table(
            [columns.label, COLUMN_EFFECT], list(zip(columns.levels, test.column_effects, strict=True))
        )
        builder.add_table(
            [rows.label, ROW_EFFECT, make_sigma(COLUMN_EFFECT * Y)],
            list(zip(rows.levels, test.row_effects, test.weighted_row_sums, strict=True)),
        )
    sums = [
        builder.add_value(BoundSymbol(make_sigma(body), value))
        for body, value in (
            (ROW_EFFECT * COLUMN_EFFECT * Y, test.product_sum),
            (ROW_EFFECT**2, test.row_squares),
            (COLUMN_EFFECT**2, test.column_squares),
        )
    ]
    builder.add_calculation(
        make_symbol("γ̂"), designs.compute_nonadditivity_coefficient, *sums, value=test.coefficient
    )
    builder.add_figure(
        "The residuals, with the fitted nonadditivity.", plots.plot_nonadditivity, builder.fit, test
    )

    builder.add_paragraph(
        "This takes one degree of freedom from the error, and is tested against the remainder."
    )
    row, remainder = test.nonadditivity, test.remainder
    ss = builder.add_calculation(
        make_symbol("SS", "N"), designs.compute_nonadditivity_ss, *sums, value=row.ss
    )
    remainder_ss = builder.add_calculation(
        make_symbol("SS", "remainder"), textbook.compute_remainder, builder.error.ss, ss, value=remainder.ss
    )
    df = builder.add_calculation(
        format_df_symbol("remainder"), textbook.compute_remainder, builder.error.df, bind_literal(1)
    )
    error = decisions.add_mean_square(builder, make_symbol("MS", "remainder"), remainder_ss, df, remainder.ms)
    f = builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, ss, error.ms, value=row.f)
    builder.add_blocks(*build_nonadditivity_table(test, builder.formatter))
    assert row.p is not None
    is_rejected = decisions.add_f_decision(builder, f, 1, remainder.df, row.p)
    hint = "A transformation of the response, such as its logarithm, may make the effects add."
    decisions.add_conclusion(builder, is_rejected, statements, hint if is_rejected else "")
