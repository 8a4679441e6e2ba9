"""Regression on one predictor, with an intercept or through the origin."""

from dataclasses import dataclass

from exactstat.arithmetic.value import Undefined, Value, is_number, sum_values
from exactstat.linear import descriptives, model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.relations.catalogue import anova, inference, regression, textbook
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Math, make_call, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.fit import build_coefficient_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import coefficients, decisions, plots, shared_steps
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import X_BAR, Y_BAR, Y_HAT, X, Y, bind_count, format_df_symbol


@dataclass(frozen=True)
class RegressionSums:
    """Sums of squares and products: about the means, or about 0 for a line through the origin."""

    xx: BoundSymbol
    xy: BoundSymbol
    mean_x: BoundSymbol
    mean_y: BoundSymbol


def is_applicable(fit: Fit) -> bool:
    model = fit.model
    is_one_column = len(model.terms) == 1 and not model.factors and not fit.decomposition.aliases
    return is_one_column and fit.is_centred == model.intercept and model.weights is None


def bind_centred_sums(builder: SolutionBuilder) -> RegressionSums:
    fit, (term,) = builder.fit, builder.fit.model.terms
    sum_x, sum_xx = descriptives.compute_column_sums(fit, term)
    sxx = textbook.compute_corrected_ss(sum_xx, sum_x, builder.n.value)
    return RegressionSums(
        BoundSymbol(builder.notation["Sxx"], sxx),
        BoundSymbol(builder.notation["Sxy"], fit.decomposition.get_coefficient(1) * sxx),
        BoundSymbol(X_BAR, anova.compute_mean(sum_x, builder.n.value)),
        BoundSymbol(
            Y_BAR, anova.compute_mean(shared_steps.bind_response_sums(fit)[0].value, builder.n.value)
        ),
    )


def add_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    fit, (term,) = builder.fit, builder.fit.model.terms
    name, column = Emphasis(term.label), fit.design.width - 1
    statements = HypothesisStatements(
        builder.format_text("there is no linear relation between {response} and {name}", name=name),
        builder.format_text("there is a linear relation between {response} and {name}", name=name),
    )
    if fit.model.intercept and all(
        model_structure.is_indicator(fit, variable) for variable in term.variables
    ):
        statements = HypothesisStatements(
            builder.format_text("the mean of {response} is the same whether {name} is 0 or 1", name=name),
            builder.format_text("the mean of {response} depends on whether {name} is 0 or 1", name=name),
        )
    elif not fit.model.intercept:
        statements = HypothesisStatements(
            "the line through the origin is flat", "the slope of the line through the origin is not 0"
        )

    builder.add_section("The model and the hypotheses", key="model")
    with builder.define_model():
        shared_steps.add_introduction(builder, {"y": fit.model.response.label, "x": term.label})
        slope = make_symbol("β", 1) * X
        builder.add_math(
            make_relation(
                Y, "=", (make_symbol("β", 0) + slope if fit.model.intercept else slope) + make_symbol("ε")
            )
        )
        builder.add_paragraph("where the error {ε} has mean 0 and standard deviation {σ}.")
    with builder.define_hypotheses("f-test", "t-test"):
        builder.add_paragraph("At {alpha}, we test")
        coefficients.add_zero_hypotheses(builder, column, statements)
    shared_steps.add_data_warnings(builder, analysis)

    builder.add_section("The sums", key="sums")
    sums = _add_centred_sums(builder) if fit.model.intercept else _add_uncentred_sums(builder)

    builder.add_section("The fitted line", key="coefficients")
    b1 = _add_fitted_line(builder, sums)

    builder.add_section("The sums of squares", key="sums-of-squares")
    ssr = _add_sums_of_squares(builder, sums, b1)

    builder.add_section("The {F} test", key="f-test")
    df = bind_count(format_df_symbol(builder.notation.get_row_label("regression").lower()), 1)
    builder.add_paragraph(
        "The slope has one degree of freedom, and each fitted coefficient takes one from the error."
    )
    builder.add_calculation(
        builder.error.df.symbol, anova.compute_error_df, builder.n, bind_literal(fit.rank)
    )
    regression_row = decisions.add_mean_square(builder, builder.notation["MSR"], ssr, df, fit.overall_test.ms)
    decisions.add_error_mean_square(builder)
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, regression_row.ms, builder.error.ms, value=fit.overall_test.f
    )
    shared_steps.add_anova_table(builder, analysis.table)
    is_rejected = decisions.add_f_decision(builder, f, 1, fit.df_error, fit.overall_test.p)

    if not isinstance(f.value, Undefined):
        builder.add_section("The {t} test, and an interval for the slope", key="t-test")
        _add_slope_test(builder, sums, statements)
    decisions.add_conclusion(
        builder, is_rejected, statements, "" if is_rejected is None else _describe_slope_interval(builder)
    )

    builder.add_section("How well the line fits", key="fit")
    shared_steps.add_measures_of_fit(builder, ssr, ["the line on ", name])
    if fit.model.intercept:
        builder.add_paragraph("The correlation has the sign of the slope, and its square is {R2}.")
        builder.add_calculation(
            make_symbol("r"), regression.compute_correlation, sums.xy, sums.xx, builder.sst, value=fit.r
        )
    kind = "Simple linear regression" if fit.model.intercept else "Regression through the origin"
    return f"{kind}: {fit.model.response.label} on {term.label}"


def _add_centred_sums(builder: SolutionBuilder) -> RegressionSums:
    fit, sums = builder.fit, bind_centred_sums(builder)
    sum_x, (sum_y, sum_yy) = (
        BoundSymbol(make_sigma(X), sums.mean_x.value * fit.n),
        shared_steps.bind_response_sums(fit),
    )

    def add_means() -> None:
        builder.add_calculation(X_BAR, anova.compute_mean, sum_x, builder.n)
        builder.add_calculation(Y_BAR, anova.compute_mean, sum_y, builder.n)

    # Deviations are practical by hand only if both means are terminating decimals.
    if (
        builder.is_small
        and builder.is_numeric
        and builder.are_displayed_exactly(sums.mean_x.value, sums.mean_y.value)
    ):
        add_means()
        dx, dy = X - X_BAR, Y - Y_BAR
        xs, ys = descriptives.list_column_values(fit.model.terms[0]), descriptives.list_observed_values(fit)
        rows = [
            [x, y, u := x - sums.mean_x.value, v := y - sums.mean_y.value, u * u, u * v, v * v]
            for x, y in zip(xs, ys, strict=True)
        ]
        builder.add_paragraph("Take the deviations from these means, and add up their squares and products.")
        _add_table_with_totals(builder, [X, Y, dx, dy, dx**2, dx * dy, dy**2], rows)
        for quantity, summand in ((sums.xx, dx**2), (sums.xy, dx * dy), (builder.sst, dy**2)):
            builder.add_result(quantity.symbol, make_sigma(summand), quantity.value)
        return sums

    sum_xx = BoundSymbol(make_sigma(X**2), sums.xx.value + sum_x.value * sums.mean_x.value)
    sum_xy = BoundSymbol(make_sigma(X * Y), sums.xy.value + sum_x.value * sums.mean_y.value)
    _add_raw_sums(builder, [sum_x, sum_y, sum_xx, sum_xy, sum_yy])
    add_means()
    builder.add_paragraph("The sums of squares and products about the means follow from these totals.")
    builder.add_calculation(
        sums.xx.symbol, textbook.compute_corrected_ss, sum_xx, sum_x, builder.n, value=sums.xx.value
    )
    builder.add_calculation(
        sums.xy.symbol, anova.compute_centred_sum, sum_xy, sum_x, sum_y, builder.n, value=sums.xy.value
    )
    shared_steps.add_total_ss(builder)
    return sums


def _add_uncentred_sums(builder: SolutionBuilder) -> RegressionSums:
    fit, (term,) = builder.fit, builder.fit.model.terms
    sum_x, sum_xx = map(
        BoundSymbol,
        (make_sigma(X), make_sigma(X**2)),
        descriptives.compute_column_sums(fit, term),
        strict=True,
    )
    sum_xy = BoundSymbol(make_sigma(X * Y), fit.decomposition.get_coefficient(0) * sum_xx.value)
    sum_y, sum_yy = shared_steps.bind_response_sums(fit)
    _add_raw_sums(builder, [sum_x, sum_y, sum_xx, sum_xy, sum_yy])
    shared_steps.add_total_ss(builder)
    return RegressionSums(sum_xx, sum_xy, bind_literal(0), bind_literal(0))


def _add_raw_sums(builder: SolutionBuilder, sums: list[BoundSymbol]) -> None:
    """Add `sums` (Σx, Σy, Σx², Σxy and Σy²), as a table of rows if the data set is small."""
    if not builder.is_small:
        builder.add_paragraph("There are too many rows to list, and only these totals are needed.")
        for quantity in sums:
            builder.add_value(quantity)
        return
    xs, ys = (
        descriptives.list_column_values(builder.fit.model.terms[0]),
        descriptives.list_observed_values(builder.fit),
    )
    builder.add_paragraph("Add up the values, their squares and their products.")
    rows = [[x, y, x * x, x * y, y * y] for x, y in zip(xs, ys, strict=True)]
    _add_table_with_totals(builder, [X, Y, X**2, X * Y, Y**2], rows)


def _add_fitted_line(builder: SolutionBuilder, sums: RegressionSums) -> BoundSymbol:
    fit = builder.fit
    b1 = coefficients.bind_estimate(builder, fit.design.width - 1)
    builder.add_paragraph(
        "Least squares picks the line that makes the sum of the squared vertical distances smallest."
    )
    slope = regression.compute_slope if fit.model.intercept else textbook.compute_origin_slope
    builder.add_calculation(b1.symbol, slope, sums.xy, sums.xx, value=b1.value)
    if fit.model.intercept:
        b0 = coefficients.bind_estimate(builder, 0)
        builder.add_calculation(
            b0.symbol, regression.compute_intercept, sums.mean_y, b1, sums.mean_x, value=b0.value
        )
    coefficients.add_fitted_equation(builder)
    coefficients.add_interpretations(builder)
    builder.add_figure("The data and the fitted line.", plots.plot_fitted_line, fit)
    return b1


def _add_sums_of_squares(builder: SolutionBuilder, sums: RegressionSums, b1: BoundSymbol) -> BoundSymbol:
    fit, sse = builder.fit, builder.error.ss
    builder.add_paragraph(
        "The total, {total}, splits into what the line explains and what it leaves as error.",
        total=builder.sst,
    )
    ssr = builder.add_calculation(
        builder.notation["SSR"], regression.compute_line_ss, b1, sums.xy, value=fit.overall_test.ss
    )
    builder.add_calculation(sse.symbol, textbook.compute_remainder, builder.sst, ssr, value=sse.value)
    if not (builder.is_small and builder.is_numeric):
        return ssr

    xs, ys = descriptives.list_column_values(fit.model.terms[0]), descriptives.list_observed_values(fit)
    rows = [
        [x, y, fitted, y - fitted, (y - fitted) ** 2]
        for x, y, fitted in zip(xs, ys, descriptives.list_fitted_values(fit), strict=True)
    ]
    builder.add_paragraph("As a check, the squared residuals add up to {SSE}.")
    _add_table_with_totals(builder, [X, Y, Y_HAT, Y - Y_HAT, (Y - Y_HAT) ** 2], rows)
    kinds = ("Total", "Explained", "Error")
    names = [
        f"{kind}: {quantity.symbol}" for kind, quantity in zip(kinds, (builder.sst, ssr, sse), strict=True)
    ]
    builder.add_figure(
        "Each sum of squares adds up the squares of these distances.", plots.plot_ss_decomposition, fit, names
    )
    return ssr


def _add_slope_test(builder: SolutionBuilder, sums: RegressionSums, statements: HypothesisStatements) -> None:
    fit, column, mse = builder.fit, builder.fit.design.width - 1, builder.error.ms
    slope = fit.coefficients[column]
    name = make_call("SE", builder.notation.format_coefficient(1))
    std_error = builder.add_calculation(
        name, regression.compute_slope_standard_error, mse, sums.xx, value=slope.std_error
    )
    coefficients.add_t_test(builder, column, std_error, statements)
    if is_number(slope.t):
        builder.add_paragraph("With one predictor, the {t} test and the {F} test are the same test.")
        builder.add_calculation(
            make_symbol("F"),
            inference.compute_f_from_t,
            BoundSymbol(make_symbol("t"), slope.t),
            value=fit.overall_test.f,
        )
    if fit.model.intercept:
        builder.add_paragraph("The intercept is tested in the same way, from its own standard error.")
        name, value = make_call("SE", builder.notation.format_coefficient(0)), fit.coefficients[0].std_error
        builder.add_calculation(
            name,
            regression.compute_intercept_standard_error,
            mse,
            builder.n,
            sums.mean_x,
            sums.xx,
            value=value,
        )
    builder.add_blocks(*build_coefficient_table(fit, builder.formatter))


def _describe_slope_interval(builder: SolutionBuilder) -> Text:
    slope, (term,) = builder.fit.coefficients[-1], builder.fit.model.terms
    increment_text: Text = ["for each extra unit of ", Emphasis(term.label)]
    if len(term.variables) == 1:
        increment_text = coefficients.describe_increment(builder, term.variables[0], {})
    return builder.format_text(
        "With {level} confidence, the change in the mean of {response} {step} lies {range}.",
        range=builder.format_range(slope.lower, slope.upper),
        step=increment_text,
    )


def _add_table_with_totals(builder: SolutionBuilder, header: list[Math], rows: list[list[Value]]) -> None:
    totals = [sum_values(column) for column in zip(*rows, strict=True)]
    body: list[list[TableEntry]] = [[None, *row] for row in rows]
    builder.add_table(["", *header], [*body, ["Total", *totals]], totals=1)
