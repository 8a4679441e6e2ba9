"""Worked F tests of nested models and of lack of fit."""

from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import build_anova_table
from exactstat.linear.inference.nested_models import LackOfFitTest, ModelComparison
from exactstat.relations.catalogue import anova
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Numeral, UprightText, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.fit import build_source_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import coefficients, decisions, shared_steps, terms
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.model_equation import describe_terms
from exactstat.solutions.worked.phrases import format_count, format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import (
    Y,
    bind_count,
    build_equality_chain,
    elide_items,
    format_df_symbol,
)


def add_model_comparison(builder: SolutionBuilder, test: ModelComparison, analysis: Analysis) -> None:
    reduced, full, notation = test.reduced_fit, test.full_fit, builder.notation
    dropped_terms = [term for term in full.model.terms if term not in reduced.model.terms]
    is_term_subset = (
        set(reduced.model.terms) <= set(full.model.terms) and reduced.model.intercept == full.model.intercept
    )
    statements = HypothesisStatements(
        builder.format_text("the reduced model is enough to describe the mean of {response}"),
        builder.format_text("the reduced model is not enough to describe the mean of {response}"),
    )
    if is_term_subset:
        names: list[Text] = [Emphasis(term.label) for term in dropped_terms]
        statements = HypothesisStatements(
            [
                format_text_list(names),
                " adds" if len(names) == 1 else " add",
                " nothing to the reduced model",
            ],
            [
                format_text_list(names, "or"),
                builder.format_text(" helps to predict {response}, beyond what the reduced model holds"),
            ],
        )

    builder.add_section("Comparing two models", key="comparison")
    builder.add_paragraph(
        "The full model has {full}. The reduced model, a special case of it, has {reduced}. "
        "At {alpha}, we test",
        reduced=describe_terms(reduced.model),
        full=describe_terms(full.model),
    )
    parameters = [
        coefficients.format_parameter(full, column)
        for term in dropped_terms
        for column in full.design.get_column_range(term)
    ]
    # With fewer degrees of freedom, the reduced model still spans some of those columns.
    has_coefficient_legend = (
        is_term_subset
        and full is builder.fit
        and analysis.command == "regress"
        and len(parameters) == test.df
    )
    null = build_equality_chain(*elide_items(parameters), Numeral("0")) if has_coefficient_legend else None
    decisions.add_hypotheses(builder, statements, null)

    other_fit = reduced if full is builder.fit else full
    if analysis.command == "anova" and other_fit.model.terms:
        builder.add_paragraph("The other model has a table of its own, which is worked in the same way.")
        shared_steps.add_anova_table(
            builder,
            build_anova_table(other_fit, analysis.table.ss_type),
            "The reduced model" if other_fit is reduced else "The full model",
        )
    rows: list[list[TableEntry]] = [
        [name, fit.rank, fit.df_error, fit.ss_error] for name, fit in (("Reduced", reduced), ("Full", full))
    ]
    builder.add_paragraph("Each model is fitted by least squares, to the same observations.")
    builder.add_table(["Model", "Coefficients", "Error df", notation["SSE"]], rows)

    def bind_error(fit: Fit, name: str) -> tuple[BoundSymbol, BoundSymbol]:
        return BoundSymbol(notation.format_symbol("SSE", name), fit.ss_error), bind_count(
            format_df_symbol(name), fit.df_error
        )

    (ss_reduced, df_reduced), (ss_full, df_full) = bind_error(reduced, "reduced"), bind_error(full, "full")
    name = make_symbol("SS", UprightText("extra"))
    if is_term_subset:
        name = terms.format_extra_ss_symbol(
            builder, dropped_terms, reduced.model.terms, has_coefficient_legend=has_coefficient_legend
        )
    builder.add_paragraph("The fall in the error is set against the error that the full model still leaves.")
    ss = builder.add_calculation(name, anova.compute_extra_ss, ss_reduced, ss_full, value=test.ss)
    df = builder.add_calculation(format_df_symbol("extra"), anova.compute_extra_ss, df_reduced, df_full)
    extra = decisions.add_mean_square(builder, make_symbol("MS", UprightText("extra")), ss, df, test.ms)
    error = decisions.add_mean_square(
        builder, notation.format_symbol("MSE", "full"), ss_full, df_full, full.ms_error
    )
    f = builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, extra.ms, error.ms, value=test.f)
    decisions.add_conclusion(
        builder, decisions.add_f_decision(builder, f, test.df, full.df_error, test.p), statements
    )


def add_lack_of_fit_test(builder: SolutionBuilder, test: LackOfFitTest) -> None:
    lack, pure = test.lack_of_fit, test.pure_error
    assert lack.p is not None
    statements = HypothesisStatements(
        builder.format_text(
            "the model gives the right mean of {response} at every setting of the predictors"
        ),
        builder.format_text("the model misses the mean of {response} at some setting of the predictors"),
    )
    distinct_row_count = builder.fit.n - pure.df
    builder.add_section("Lack of fit", key="lack-of-fit")
    builder.add_paragraph("At {alpha}, we test")
    decisions.add_hypotheses(builder, statements)
    builder.add_paragraph(
        "The data have {settings} of the predictors. Rows with the same setting differ by error alone, under "
        "any model, so their spread about their own {kind}, {mean}, is pure error. The rest of {SSE} is "
        "lack of fit.",
        kind="mean" if builder.fit.model.weights is None else "weighted mean",
        settings=format_count(distinct_row_count, "distinct setting"),
        mean=(mean := make_symbol("ȳ", "j")),
    )
    ss_pure = builder.add_result(
        make_symbol("SSPE"), shared_steps.format_weighted_sum(builder.fit, (Y - mean) ** 2), pure.ss
    )
    ss_lack = builder.add_calculation(
        make_symbol("SSLF"), anova.compute_extra_ss, builder.error.ss, ss_pure, value=lack.ss
    )
    df_pure = builder.add_calculation(
        format_df_symbol("pure"), anova.compute_error_df, builder.n, bind_literal(distinct_row_count)
    )
    df_lack = builder.add_calculation(
        format_df_symbol("lack"), anova.compute_extra_ss, builder.error.df, df_pure
    )
    lack_of_fit_row = decisions.add_mean_square(builder, make_symbol("MSLF"), ss_lack, df_lack, lack.ms)
    pure_error_row = decisions.add_mean_square(builder, make_symbol("MSPE"), ss_pure, df_pure, pure.ms)
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, lack_of_fit_row.ms, pure_error_row.ms, value=lack.f
    )
    builder.add_blocks(
        *build_source_table([lack, pure, test.error], "The error, split in two", builder.formatter)
    )
    is_rejected = decisions.add_f_decision(builder, f, lack.df, pure.df, lack.p)
    warning = "The other tests and intervals assume that it does not, so they are in doubt."
    decisions.add_conclusion(builder, is_rejected, statements, warning if is_rejected else "")
