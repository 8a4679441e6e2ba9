"""Worked calibration, with its approximate and its exact interval."""

from exactstat.arithmetic.value import Undefined
from exactstat.linear.regression.calibration import Calibration
from exactstat.relations.catalogue import regression, regression_methods
from exactstat.render.document import Emphasis, Note, Paragraph
from exactstat.render.math import make_call, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.worked import coefficients, decisions
from exactstat.solutions.worked.regression import plots
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import X_BAR


def add_calibration(builder: SolutionBuilder, result: Calibration) -> None:
    fit, mse = builder.fit, builder.error.ms
    name, observed = Emphasis(fit.model.terms[0].label), BoundSymbol(make_symbol("y", 0), result.observed)
    b0, b1 = (coefficients.bind_estimate(builder, column) for column in range(2))
    mean_x, sxx = BoundSymbol(X_BAR, result.mean_x), BoundSymbol(builder.notation["Sxx"], result.sxx)

    builder.add_section("Calibration", key="calibration")
    builder.add_paragraph(
        "One new observation of {response} is {observed}. Solve the fitted line for its {name}.",
        observed=observed,
        name=name,
    )
    estimate = builder.add_calculation(
        make_symbol("x̂"),
        regression_methods.compute_calibration_estimate,
        observed,
        b0,
        b1,
        value=result.estimate,
    )
    if result.extrapolation:
        builder.add_blocks(
            Note("Caution", [Paragraph(f"This is an extrapolation: {result.extrapolation}.")], "warning")
        )

    builder.add_subsection("The approximate interval")
    leverage = builder.add_calculation(
        make_symbol("h"), regression.compute_line_leverage, builder.n, estimate, mean_x, sxx
    )
    std_error = builder.add_calculation(
        make_call("SE", estimate.symbol),
        regression_methods.compute_calibration_standard_error,
        *(mse, b1, leverage),
        value=result.std_error,
    )
    t = decisions.bind_t_multiplier(builder)
    builder.add_interval(estimate, t, std_error)

    builder.add_subsection("The exact interval")
    builder.add_paragraph(
        "Fieller's interval holds every {x} whose prediction interval contains {observed}. The approximate "
        "interval is close to it if this number is small, say below 0.1.",
        observed=observed.symbol,
    )
    g = builder.add_calculation(make_symbol("g"), regression_methods.compute_fieller_g, t, mse, b1, sxx)
    if isinstance(result.lower, Undefined):
        builder.add_conclusion(f"No interval can be given, because {result.lower.reason}.")
        return
    distance = builder.add_expression(make_symbol("d"), estimate - mean_x)
    centre = builder.add_calculation(
        make_symbol("c"), regression_methods.compute_fieller_centre, mean_x, distance, g
    )
    margin = builder.add_calculation(
        make_symbol("M"), regression_methods.compute_fieller_margin, g, distance, sxx, builder.n
    )
    builder.add_interval(centre, margin)
    if fit.model.has_raw_data:
        builder.add_figure(
            "The interval ends where the new value meets the prediction band.",
            plots.plot_calibration,
            fit,
            result,
        )
    builder.add_conclusion(
        builder.format_text(
            "The estimate of {name} is {estimate}. With {level} confidence, it lies {limits}.",
            name=name,
            estimate=result.estimate,
            limits=builder.format_range(result.lower, result.upper),
        )
    )
