"""Worked information criteria, and intervals for σ² and ρ."""

from exactstat.arithmetic.elementary import compute_log
from exactstat.arithmetic.value import Undefined
from exactstat.linear.fit import Fit
from exactstat.linear.regression.criteria import compute_criteria, compute_log_variance
from exactstat.linear.regression.intervals import (
    IntervalEstimate,
    compute_fisher_z,
    estimate_correlation,
    estimate_error_variance,
)
from exactstat.relations.catalogue import inference, regression_methods, textbook
from exactstat.render.math import Math, UprightText, make_call, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count

AIC, BIC, COEFFICIENT_COUNT = make_symbol("AIC"), make_symbol("BIC"), make_symbol("m")


def format_log(argument: Math) -> Math:
    return make_call("ln", argument)


def add_relative_criterion(
    builder: SolutionBuilder, fit: Fit, name: Math, ss_symbol: Math | None = None
) -> None:
    """Add the calculation of `name`, which is `AIC` or `BIC`, for `fit`, whose SSE is `ss_symbol`."""
    log_variance = BoundSymbol(
        format_log((ss_symbol or builder.error.ss.symbol) / builder.n.symbol), compute_log_variance(fit)
    )
    arguments = builder.n, log_variance, bind_count(COEFFICIENT_COUNT, fit.rank)
    if name is AIC:
        builder.add_calculation(name, regression_methods.compute_relative_aic, *arguments)
    else:
        builder.add_calculation(
            name, regression_methods.compute_relative_bic, *arguments, _bind_log_n(builder)
        )


def add_criteria(builder: SolutionBuilder) -> None:
    fit, n, criteria = builder.fit, builder.n.symbol, compute_criteria(builder.fit)
    builder.add_section("Information criteria", key="criteria")
    if isinstance(criteria.aic, Undefined):
        builder.add_paragraph("They are undefined, because {reason}.", reason=criteria.aic.reason)
        return
    count = bind_count(COEFFICIENT_COUNT, fit.rank)
    builder.add_paragraph(
        "Each criterion adds a penalty for the {count} coefficients to a measure of the error. Among models "
        "for the same response and rows, smaller is better.",
        count=count,
    )
    add_relative_criterion(builder, fit, AIC)
    add_relative_criterion(builder, fit, BIC)

    builder.add_paragraph(
        "The definition by the log-likelihood also counts {variance} as a parameter. It differs by a "
        "constant, so it ranks models in the same order.",
        variance=make_symbol("σ", sup=2),
    )
    general_form = -(n / 2) * (format_log(2 * make_symbol("π")) + format_log(builder.error.ss.symbol / n) + 1)
    if fit.model.weights is not None:
        general_form += make_sigma(format_log(make_symbol("w"))) / 2
    log_likelihood = builder.add_result(make_symbol("ℓ"), general_form, criteria.log_likelihood)
    builder.add_calculation(make_symbol("AIC", "ℓ"), regression_methods.compute_aic, log_likelihood, count)
    builder.add_calculation(
        make_symbol("BIC", "ℓ"), regression_methods.compute_bic, log_likelihood, count, _bind_log_n(builder)
    )


def add_intervals(builder: SolutionBuilder) -> None:
    add_variance_interval(builder)
    if (correlation := estimate_correlation(builder.fit)) is not None:
        _add_correlation_interval(builder, correlation)


def _bind_log_n(builder: SolutionBuilder) -> BoundSymbol:
    return BoundSymbol(format_log(builder.n.symbol), compute_log(builder.n.value))


def add_variance_interval(builder: SolutionBuilder) -> None:
    interval = estimate_error_variance(builder.fit)
    variance, error = make_symbol("σ", sup=2), builder.error
    builder.add_section("An interval for {variance}", key="error-variance", variance=variance)
    if isinstance(interval.lower, Undefined):
        builder.add_paragraph("There is none, because {reason}.", reason=interval.lower.reason)
        return
    builder.add_paragraph(
        "With normal errors, {ratio} follows the {chi_square} distribution on the error's degrees of "
        "freedom. So the limits are {SSE} over its two critical values.",
        ratio=error.ss.symbol / variance,
        chi_square=make_symbol("χ", sup=2),
    )
    for name, formula, area in (
        ("lower", regression_methods.compute_error_variance_lower, builder.alpha.value / 2),
        ("upper", regression_methods.compute_error_variance_upper, 1 - builder.alpha.value / 2),
    ):
        builder.add_calculation(
            None, textbook.compute_chi_square_critical_value, bind_literal(area), bind_literal(error.df.value)
        )
        builder.add_calculation(
            make_symbol("σ", UprightText(name), 2), formula, error.ss, builder.alpha, error.df
        )
    builder.add_conclusion(
        builder.format_text(
            "With {level} confidence, {variance} lies {variance_range}, and {σ} lies {sd_range}.",
            variance=variance,
            variance_range=builder.format_range(interval.lower, interval.upper),
            sd_range=builder.format_range(interval.lower.sqrt(), interval.upper.sqrt()),
        )
    )


def _add_correlation_interval(builder: SolutionBuilder, interval: IntervalEstimate) -> None:
    rho, r, z_value = make_symbol("ρ"), make_symbol("r"), compute_fisher_z(builder.fit)
    builder.add_section("An interval for {rho}", key="correlation", rho=rho)
    if isinstance(z_value, Undefined):
        builder.add_paragraph("There is none, because {reason}.", reason=z_value.reason)
        return
    builder.add_paragraph(
        "If the pairs are a sample from a bivariate normal population, Fisher's transformation of {r} is "
        "about normal, whatever {rho} is.",
        r=BoundSymbol(r, interval.estimate),
        rho=rho,
    )
    z = builder.add_result(make_symbol("z", "r"), format_log((1 + r) / (1 - r)) / 2, z_value)
    std_error = builder.add_calculation(
        make_call("SE", z.symbol), regression_methods.compute_fisher_standard_error, builder.n
    )
    multiplier = builder.add_calculation(None, inference.compute_normal_multiplier, builder.alpha)
    builder.add_interval(z, multiplier, std_error)
    builder.add_paragraph("The inverse transformation takes each limit back to the scale of {rho}.", rho=rho)
    for name, value in (("lower", interval.lower), ("upper", interval.upper)):
        subscript = UprightText(name)
        builder.add_result(make_symbol("ρ", subscript), make_call("tanh", make_symbol("z", subscript)), value)
    builder.add_conclusion(
        builder.format_text(
            "With about {level} confidence, {rho} lies {limits}.",
            rho=rho,
            limits=builder.format_range(interval.lower, interval.upper),
        )
    )
