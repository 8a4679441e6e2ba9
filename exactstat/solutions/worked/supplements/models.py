"""Other views of a fitted model: centred, restricted by a hypothesis, and a bound on its error variance."""

from collections.abc import Sequence

from exactstat.errors import InputError
from exactstat.linear import matrices
from exactstat.linear.inference.hypotheses import HypothesisTest
from exactstat.relations.catalogue import anova, regression_methods, textbook
from exactstat.render.document import Code, EquationChain
from exactstat.render.math import Brackets, UprightText, make_relation, make_sum, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.worked import coefficients, decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.matrix_steps import MAX_MATRIX_COLUMN_COUNT, build_matrix_step
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import Y_BAR, Y, bind_count, build_linear_combination


def add_variance_bound(builder: SolutionBuilder) -> None:
    variance, error = make_symbol("σ", sup=2), builder.error
    if not builder.fit.df_error:
        raise InputError("A confidence limit for σ² needs at least 1 degree of freedom for error, not 0.")
    builder.add_section("An upper confidence limit for {variance}", key="variance-bound", variance=variance)
    builder.add_paragraph(
        "With normal errors, {ratio} follows the {chi_square} distribution on the error's degrees of "
        "freedom. With probability {level}, it is above the point that has {alpha} below it.",
        ratio=error.ss.symbol / variance,
        chi_square=make_symbol("χ", sup=2),
    )
    builder.add_calculation(
        None,
        textbook.compute_chi_square_critical_value,
        bind_literal(1 - builder.alpha.value),
        bind_literal(error.df.value),
    )
    bound = builder.add_calculation(
        make_symbol("σ", UprightText("upper"), 2),
        regression_methods.compute_error_variance_bound,
        error.ss,
        builder.alpha,
        error.df,
    )
    builder.add_conclusion(
        builder.format_text(
            "With {level} confidence, {variance} is at most {bound}, and {σ} is at most {root}.",
            variance=variance,
            bound=bound.value,
            root=bound.value.sqrt(),
        )
    )


def add_restricted_models(builder: SolutionBuilder, tests: Sequence[HypothesisTest]) -> None:
    """Work each of `tests` as the rise in the error when the model is fitted under its equations."""
    error, notation = builder.error, builder.notation
    builder.add_section("The fit under a restriction", key="restricted-model")
    for test in tests:
        builder.add_paragraph(
            "Least squares makes the sum of squared errors smallest, so imposing {hypothesis} cannot lower "
            "it. If the estimates miss the equations by {d}, whose covariance matrix is {covariance}, the "
            "least sum under the restriction is greater by",
            hypothesis=Code(test.hypothesis),
            d=(d := make_symbol("d", bold=True)),
            covariance=make_symbol("σ", sup=2) * (v := make_symbol("V", bold=True)),
        )
        ss = builder.add_result(make_symbol("SS", UprightText("extra")), d.transpose() @ v**-1 @ d, test.ss)
        builder.add_calculation(
            notation.format_symbol("SSE", "restricted"), anova.compute_partition_total, error.ss, ss
        )
        if test.alternative != "two-sided":
            continue
        builder.add_paragraph(
            "Lifting the restriction raises the regression sum of squares by that amount, which tests it."
        )
        extra = decisions.add_mean_square(
            builder, make_symbol("MS", UprightText("extra")), ss, bind_count(make_symbol("df"), test.df)
        )
        f = builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, extra.ms, error.ms, value=test.f)
        decisions.add_conclusion(
            builder,
            decisions.add_f_decision(builder, f, test.df, builder.fit.df_error, test.p),
            HypothesisStatements("", ["the restriction ", Code(test.hypothesis), " is false"]),
        )


def add_centred_model(builder: SolutionBuilder) -> None:
    fit, terms = builder.fit, builder.fit.model.terms
    fit.model.response.require_numbers("The centred model")
    if len(terms) > MAX_MATRIX_COLUMN_COUNT:
        raise InputError(
            f"The centred model is shown for up to {MAX_MATRIX_COLUMN_COUNT} predictors, not {len(terms)}."
        )
    # The inverse of the centred sums is the part of (X′X)⁻¹ that belongs to the slopes.
    inverse = [row[1:] for row in matrices.build_xtx_inverse(fit)[1:]]
    response, columns = fit.cross_products.response_blocks[0].term, range(1, len(terms) + 1)
    means = [
        BoundSymbol(make_symbol("x̄", column if len(terms) > 1 else None), fit.compute_mean(term))
        for column, term in zip(columns, terms, strict=True)
    ]
    intercept = make_symbol("β", "c")
    summands = [
        coefficients.format_parameter(fit, column) * Brackets(x - mean.symbol)
        for column, mean in zip(columns, means, strict=True)
        if (x := coefficients.format_predictor(fit, column)) is not None
    ]
    builder.add_section("The centred model", key="centred")
    builder.add_paragraph(
        "Measure each predictor from its {kind}. The slopes do not change, and the new intercept is the mean "
        "of {response} there.",
        kind="mean" if fit.model.weights is None else "weighted mean",
    )
    builder.add_math(make_relation(Y, "=", make_sum([intercept, *summands, make_symbol("ε")])))
    for mean in means:
        builder.add_value(mean)
    builder.add_paragraph("The centred columns are orthogonal to the column of ones, so")
    centred_intercept = builder.add_result(
        builder.notation.format_coefficient("c"), Y_BAR, fit.compute_mean(response)
    )

    sxx, sxy = make_symbol("S", "xx", bold=True), make_symbol("S", "xy", bold=True)
    products = [fit.compute_centred_ss(term, response) for term in terms]
    builder.add_paragraph(
        "The slopes are {solution}, from the sums of squares and products about the means.",
        solution=sxx**-1 @ sxy,
    )
    for name, entries in (
        (sxx, [[fit.compute_centred_ss(first, second) for second in terms] for first in terms]),
        (sxy, [[product] for product in products]),
        (sxx**-1, inverse),
    ):
        builder.add_blocks(EquationChain(name, [build_matrix_step(builder, entries)]))
    slopes = []
    for column, row in zip(columns, inverse, strict=True):
        slope = coefficients.bind_estimate(builder, column)
        formula = build_linear_combination(list(zip(row, map(bind_literal, products), strict=True)))
        slopes.append(
            builder.add_expression(slope.symbol, formula, general_form=slope.symbol, value=slope.value)
        )
    builder.add_paragraph(
        "Multiplying out gives the intercept of the original model, and the fitted equation."
    )
    original_intercept = coefficients.bind_estimate(builder, 0)
    builder.add_calculation(
        original_intercept.symbol,
        textbook.compute_remainder,
        centred_intercept,
        *(slope * mean for slope, mean in zip(slopes, means, strict=True)),
        value=original_intercept.value,
    )
    coefficients.add_fitted_equation(builder)
