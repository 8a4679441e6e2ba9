"""Plots of the residuals, and worked tests of the conditions on the errors."""

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError
from exactstat.linear.diagnostics import residual_tests
from exactstat.linear.diagnostics.observations import Observations
from exactstat.relations.catalogue import diagnostics, textbook
from exactstat.render.math import UprightText, make_call, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.supplements import plots

MAX_VARIABLE_COUNT = 6

P = make_symbol("p")


def require_observations(builder: SolutionBuilder) -> Observations:
    """Return the observations of the fit. Raise `InputError` if they have no studentized residuals."""
    fit = builder.fit
    if fit.df_error < 2:
        raise InputError(
            f"Residual diagnostics need at least 2 degrees of freedom for error, not {fit.df_error}."
        )
    if not fit.ss_error.compute_sign():
        raise InputError("Residual diagnostics need some error, and the fit is perfect.")
    if not builder.can_be_plotted:
        raise InputError("Residual diagnostics need data between 1e-100 and 1e100 in size. Rescale them.")
    return Observations(fit)


def add_residual_plots(builder: SolutionBuilder) -> None:
    observations = require_observations(builder)
    builder.add_section("Plots of the residuals", key="residual-plots")
    builder.add_paragraph(
        "A studentized residual is a residual over its standard error, estimated with its own row left out. "
        "If the model holds, they form an even band about 0, mostly within ±2, and look like a normal sample."
    )
    builder.add_figure(
        "The residuals in order and against the fitted values, their histogram, and their normal plot.",
        plots.plot_residual_overview,
        observations,
    )
    if variables := builder.fit.model.variables[:MAX_VARIABLE_COUNT]:
        builder.add_figure(
            "The residuals against the predictors. A curve or a change in spread counts against the model.",
            plots.plot_residuals_by_variable,
            observations,
            variables,
        )


def add_runs_test(builder: SolutionBuilder) -> None:
    observations = require_observations(builder)
    test = residual_tests.run_runs_test(observations)
    builder.add_section("Are the errors independent?", key="independence")
    builder.add_figure("The residuals in the order of the data.", plots.plot_residual_sequence, observations)
    builder.add_paragraph(
        "Errors that follow their neighbours give few, long runs of one sign. In the order of the data, the "
        "{positives} positive and {negatives} negative residuals form {runs} runs. The runs test takes every "
        "order of those signs as equally likely, which is about true of residuals. It applies only if the "
        "rows are in order of time or place.",
        positives=f"{test.positive_count:,}",
        negatives=f"{test.negative_count:,}",
        runs=f"{test.run_count:,}",
    )
    event = make_relation(UprightText("runs"), "≤", test.run_count)
    builder.add_result(P, make_call("P", event), test.p)
    _add_verdict(builder, test.p, "neighbouring errors are positively correlated")


def add_breusch_pagan_test(builder: SolutionBuilder) -> None:
    observations = require_observations(builder)
    test = residual_tests.run_breusch_pagan_test(observations)
    builder.add_section("Is the variance constant?", key="constant-variance")
    builder.add_figure(
        "The residuals against the fitted values. A constant variance gives a band of even width.",
        plots.plot_residual_spread,
        observations,
    )
    builder.add_paragraph(
        "The Breusch-Pagan test, in Koenker's form, uses the correlation, {r}, of the squared {kind} with "
        "the fitted values. If the variance is constant, its statistic is about {chi_square} on 1 degree of "
        "freedom.",
        r=make_symbol("r"),
        kind="residuals" if builder.fit.model.weights is None else "weighted residuals",
        chi_square=make_symbol("χ", sup=2),
    )
    r = builder.add_value(BoundSymbol(make_symbol("r"), test.r))
    statistic = builder.add_calculation(
        make_symbol("BP"), diagnostics.compute_breusch_pagan_statistic, builder.n, r, value=test.statistic
    )
    builder.add_calculation(
        P, textbook.compute_chi_square_upper_area, statistic, bind_literal(1), value=test.p
    )
    trend = "changes"
    if builder.fit.is_significant(test.p):
        trend = "rises" if test.r > 0 else "falls"
    _add_verdict(builder, test.p, f"the variance of the errors {trend} with the fitted value")


def add_shapiro_wilk_test(builder: SolutionBuilder) -> None:
    observations = require_observations(builder)
    test = residual_tests.run_shapiro_wilk_test(observations)
    builder.add_section("Are the errors normal?", key="normality")
    builder.add_figure(
        "Normal errors give a bell-shaped histogram, and points near the line.",
        plots.plot_residual_distribution,
        observations,
    )
    builder.add_paragraph(
        "The Shapiro-Wilk statistic measures how straight the normal plot of the residuals is. It is near 1 "
        "for normal errors, and small values count against them. The {p} value is Royston's approximation."
    )
    builder.add_value(BoundSymbol(make_symbol("W"), test.statistic))
    builder.add_value(BoundSymbol(P, test.p))
    _add_verdict(builder, test.p, "the errors are not normal")


def _add_verdict(builder: SolutionBuilder, p: Value, alternative: str) -> None:
    builder.add_paragraph(
        "Here {how}.", how=decisions.describe_comparison(builder, BoundSymbol(P, p), builder.alpha)
    )
    decisions.add_conclusion(builder, builder.fit.is_significant(p), HypothesisStatements("", alternative))
