"""Worked diagnostics: one observation in full, the table of all observations, and whole-fit statistics."""

from exactstat.arithmetic.value import Rational, Undefined, is_number
from exactstat.linear.diagnostics.correlations import HIGH_CORRELATION_THRESHOLD
from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
from exactstat.linear.diagnostics.observations import Observation
from exactstat.relations.catalogue import diagnostics, regression, textbook
from exactstat.render.document import Emphasis
from exactstat.render.math import UprightText, make_list, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports.observations import (
    build_correlation_table,
    build_cutoff_table,
    build_observation_table,
    build_vif_table,
)
from exactstat.solutions.worked.matrix_steps import X, format_xtx
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.regression.plots import plot_influence
from exactstat.solutions.worked.shared_steps import format_weighted_sum
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import Y_HAT, Y

RESIDUAL, LEVERAGE, DESIGN_ROW = make_symbol("e"), make_symbol("h"), make_symbol("x", bold=True)
STANDARDIZED, STUDENTIZED = make_symbol("e", UprightText("std")), make_symbol("e", UprightText("stud"))


def add_diagnostics(builder: SolutionBuilder, result: Diagnostics) -> None:
    builder.add_section("Diagnostics", key="diagnostics")
    is_ranked = builder.is_numeric and builder.fit.df_error and builder.fit.ss_error.compute_sign()
    row = result.select_influential_observations(1)[0] if is_ranked else result.observations[0]
    builder.add_paragraph(
        "Take observation {row}{why}. Its leverage, {h}, is the weight of its own value in its "
        "fitted value. It comes from its row, {x}, of the model's matrix, {X}.",
        row=str(row.observation),
        why=", which has the largest Cook's distance" if is_ranked else "",
        h=LEVERAGE,
        x=DESIGN_ROW.transpose(),
        X=X,
    )
    _add_observation(builder, row)
    builder.add_paragraph("Every row is worked in the same way.")
    builder.add_blocks(*build_observation_table(result, builder.formatter))
    if result.cutoffs:
        builder.add_subsection("Which observations stand out")
        builder.add_paragraph(
            "DFFITS is {dffits}. The Bonferroni cut-off is {critical}.",
            dffits=builder.apply_formula(diagnostics.compute_dffits, STUDENTIZED, LEVERAGE),
            critical=make_symbol(
                "t",
                make_list(
                    builder.alpha.symbol / (2 * builder.n.symbol), builder.n.symbol - make_symbol("m") - 1
                ),
            ),
        )
        builder.add_blocks(*build_cutoff_table(result, builder.formatter))
        builder.add_figure("Each observation against the cut-offs.", plot_influence, result)

    builder.add_subsection("The residuals together")
    _add_residual_statistics(builder, result)
    if len(result.vif) > 1:
        builder.add_subsection("Collinearity")
        add_vif(builder, result)
    if result.correlations:
        builder.add_subsection("How the columns move together")
        _add_correlations(builder, result)


def _add_observation(builder: SolutionBuilder, row: Observation) -> None:
    observed, fitted, error = BoundSymbol(Y, row.observed), BoundSymbol(Y_HAT, row.fitted), builder.error
    e = builder.add_calculation(RESIDUAL, diagnostics.compute_residual, observed, fitted, value=row.residual)
    general_form = DESIGN_ROW.transpose() @ format_xtx(builder.fit) ** -1 @ DESIGN_ROW
    if builder.fit.model.weights is not None:
        weight = make_symbol("w")
        builder.add_paragraph("In a weighted fit, the diagnostics use the weighted residual.")
        weighted_form = diagnostics.compute_weighted_residual(RESIDUAL, weight)
        e = builder.add_result(make_symbol("e", "w"), weighted_form, row.weighted_residual)
        general_form = weight @ general_form
    h = builder.add_result(LEVERAGE, general_form, row.leverage)
    builder.add_paragraph("The standardized residual is the residual over its own standard error.")
    r = builder.add_calculation(
        STANDARDIZED, diagnostics.compute_standardized_residual, e, error.ms, h, value=row.standardized
    )
    if isinstance(r.value, Undefined):
        return

    builder.add_paragraph("The studentized residual estimates that error with the row left out.")
    name = builder.notation.format_symbol("MSE", "without")
    if builder.fit.df_error > 1:
        deleted_mse = builder.add_calculation(
            name, diagnostics.compute_deleted_mean_square, error.ss, error.df, e, h
        )
        builder.add_calculation(
            STUDENTIZED, diagnostics.compute_standardized_residual, e, deleted_mse, h, value=row.studentized
        )
    else:
        builder.add_value(BoundSymbol(STUDENTIZED, row.studentized))
    builder.add_paragraph(
        "Cook's distance measures how far all the fitted values move when the row is left out. The model has "
        "{rank} coefficients.",
        rank=(rank := BoundSymbol(make_symbol("m"), Rational(builder.fit.rank))),
    )
    builder.add_calculation(
        make_symbol("D", UprightText("Cook")),
        diagnostics.compute_cooks_distance,
        r,
        h,
        rank,
        value=row.cooks_distance,
    )


def _add_residual_statistics(builder: SolutionBuilder, result: Diagnostics) -> None:
    builder.add_paragraph("PRESS adds up the squared errors of predicting each row from all the others.")
    builder.add_result(
        make_symbol("PRESS"),
        format_weighted_sum(builder.fit, diagnostics.compute_deleted_residual(RESIDUAL, LEVERAGE) ** 2),
        result.press,
    )
    builder.add_paragraph(
        "The Durbin-Watson statistic has a meaning only if the rows are in order of time or place. It is "
        "near 2 when neighbouring errors are uncorrelated, and lower when they tend to agree."
        + ("" if builder.fit.model.weights is None else " It uses the weighted residuals.")
    )
    current_residual, previous_residual = make_symbol("e", "i"), make_symbol("e", make_symbol("i") - 1)
    difference_ss = BoundSymbol(
        make_sigma((current_residual - previous_residual) ** 2), result.durbin_watson * builder.fit.ss_error
    )
    builder.add_calculation(
        make_symbol("DW"),
        diagnostics.compute_durbin_watson,
        difference_ss,
        builder.error.ss,
        value=result.durbin_watson,
    )


def add_vif(builder: SolutionBuilder, result: Diagnostics) -> None:
    r_squared = make_symbol("R", "j", 2)
    builder.add_paragraph(
        "Regress one column on all the others, and call the share that they explain {share}. The variance "
        "of its coefficient is then VIF times what it would be if the columns were uncorrelated.",
        share=r_squared,
    )
    label, vif = next(iter(result.vif.items()))
    if is_number(vif):
        name = make_symbol("VIF", UprightText(label))
        builder.add_calculation(
            name, textbook.compute_vif_from_r_squared, BoundSymbol(r_squared, 1 - 1 / vif), value=vif
        )
    builder.add_blocks(*build_vif_table(result, builder.formatter))


def _add_correlations(builder: SolutionBuilder, result: Diagnostics) -> None:
    first = result.correlations[0]
    if is_number(first.t) and builder.fit.n > 2:
        builder.add_paragraph(
            "Each correlation is tested against 0 by {t}, on {df} degrees of freedom. For {pair}:",
            df=builder.n.symbol - 2,
            pair=format_text_list([Emphasis(first.first), Emphasis(first.second)]),
        )
        builder.add_calculation(
            make_symbol("t"),
            regression.compute_correlation_t,
            BoundSymbol(make_symbol("r"), first.r),
            builder.n,
            value=first.t,
        )
    builder.add_blocks(*build_correlation_table(result, builder.formatter))
    if result.correlations.has_high_pair():
        builder.add_paragraph(
            "Predictors that are correlated beyond {limit} carry much the same information, so each one's "
            "coefficient is less precise than it would otherwise be.",
            limit=HIGH_CORRELATION_THRESHOLD,
        )
