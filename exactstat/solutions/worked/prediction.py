"""Worked prediction at new predictor values, with confidence and prediction intervals."""

from exactstat.arithmetic.value import Undefined, is_number, to_value
from exactstat.linear.inference.prediction import Prediction
from exactstat.relations.catalogue import inference, regression, textbook
from exactstat.render.document import EquationChain, Note, Paragraph, Text
from exactstat.render.math import UprightText, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.worked import coefficients, decisions, simple_regression
from exactstat.solutions.worked.matrix_steps import (
    MAX_MATRIX_COLUMN_COUNT,
    X,
    build_matrix_step,
    format_xtx,
)
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_HAT

LEVERAGE, DESIGN_ROW = make_symbol("h"), make_symbol("x", 0, bold=True)


def add_prediction(builder: SolutionBuilder, prediction: Prediction, *, has_coefficient_legend: bool) -> None:
    """Add `prediction`. Unless `has_coefficient_legend`, also define the coefficient symbols."""
    builder.add_section(
        "Prediction{where}", key="prediction", where=prediction.label and f" at {prediction.label}"
    )
    if isinstance(prediction.fit, Undefined):
        builder.add_paragraph("There is no prediction, because {reason}.", reason=prediction.fit.reason)
        return

    fitted = _add_fitted_value(builder, prediction, has_coefficient_legend)
    if prediction.extrapolation:
        warning = f"This is an extrapolation: {prediction.extrapolation}. The model may not hold there."
        builder.add_blocks(Note("Caution", [Paragraph(warning)], "warning"))
    if not builder.fit.df_error:
        builder.add_paragraph("With no degrees of freedom for error, there are no intervals.")
        return

    if builder.fit.ss_error.compute_sign() == 0:
        builder.add_paragraph("The fit is perfect, so the data show no error from which to make an interval.")
        return

    leverage, mse = _add_leverage(builder, prediction), builder.error.ms
    t = decisions.bind_t_multiplier(builder)
    builder.add_paragraph("The confidence interval is for the mean of {response} at this setting.")
    mean_std_error = builder.add_calculation(
        make_symbol("SE", UprightText("mean")),
        inference.compute_standard_error,
        mse,
        leverage,
        value=prediction.std_error,
    )
    if is_number(mean_std_error.value):
        builder.add_interval(fitted, t, mean_std_error)
    builder.add_paragraph(
        "The prediction interval is for one new observation, which brings its own error as well."
    )
    name, value = make_symbol("SE", UprightText("new")), prediction.new_std_error
    if prediction.weight is None:
        formula = builder.apply_formula(regression.compute_prediction_standard_error, mse, leverage)
    else:
        weight = builder.add_value(BoundSymbol(make_symbol("w"), prediction.weight))
        formula = builder.apply_formula(
            regression.compute_weighted_prediction_standard_error, mse, weight, leverage
        )
    prediction_std_error = builder.add_expression(name, formula, value=value)
    if not is_number(prediction_std_error.value):
        return
    builder.add_interval(fitted, t, prediction_std_error)
    text = builder.format_text(
        "With {level} confidence, the mean of {response} at this setting lies {mean}. The {level} prediction "
        "interval puts one new value {new}.",
        mean=builder.format_range(prediction.mean_lower, prediction.mean_upper),
        new=builder.format_range(prediction.lower, prediction.upper),
    )
    builder.add_conclusion(text)


def _add_fitted_value(
    builder: SolutionBuilder, prediction: Prediction, has_coefficient_legend: bool
) -> BoundSymbol:
    fit = builder.fit
    columns = [column for column in fit.fitted_columns if column in prediction.row]
    if not 0 < len(columns) <= MAX_TERM_COUNT:
        return builder.add_result(
            Y_HAT, DESIGN_ROW.transpose() @ builder.notation.format_coefficient(), prediction.fit
        )

    legend: Text = (
        ""
        if has_coefficient_legend
        else [", in which ", coefficients.build_legend(builder, columns, uses_estimates=True)]
    )
    zero_columns_note = " Columns that are 0 there drop out." if len(columns) < fit.rank else ""
    builder.add_paragraph(
        "Put the setting into the fitted equation{key}.{zeros}", key=legend, zeros=zero_columns_note
    )
    estimates = [coefficients.bind_estimate(builder, column) for column in columns]
    values = [
        BoundSymbol(
            coefficients.format_predictor(fit, column) or bind_literal(1).symbol,
            to_value(prediction.row[column]),
        )
        for column in columns
    ]
    factors = [*pair for pair in zip(estimates, values, strict=True)]
    if fit.model.intercept:
        return builder.add_calculation(
            Y_HAT, regression.compute_fitted_value, estimates[0], *factors[2:], value=prediction.fit
        )
    return builder.add_calculation(Y_HAT, textbook.compute_inner_product, *factors, value=prediction.fit)


def _add_leverage(builder: SolutionBuilder, prediction: Prediction) -> BoundSymbol:
    fit = builder.fit
    centre = "the centre of the data" if fit.is_centred else "the origin"
    builder.add_paragraph(
        "The leverage, {h}, measures how far the setting is from {centre}.", h=LEVERAGE, centre=centre
    )
    if fit.model.intercept and simple_regression.is_applicable(fit):
        sums, x = (
            simple_regression.bind_centred_sums(builder),
            BoundSymbol(make_symbol("x"), to_value(prediction.row[1])),
        )
        return builder.add_calculation(
            LEVERAGE,
            regression.compute_line_leverage,
            builder.n,
            x,
            sums.mean_x,
            sums.xx,
            value=prediction.leverage,
        )
    builder.add_paragraph(
        "Here {row} is the row that it would add to the model's matrix, {X}.", row=DESIGN_ROW.transpose(), X=X
    )
    if 0 < fit.rank <= MAX_MATRIX_COLUMN_COUNT:
        entries = [to_value(prediction.row.get(column, 0)) for column in fit.fitted_columns]
        builder.add_blocks(EquationChain(DESIGN_ROW.transpose(), [build_matrix_step(builder, [entries])]))
    return builder.add_result(
        LEVERAGE, DESIGN_ROW.transpose() @ format_xtx(builder.fit) ** -1 @ DESIGN_ROW, prediction.leverage
    )
