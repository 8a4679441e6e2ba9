"""Worked transformations of the response: the Box-Cox power, and a logarithm transformed back."""

from exactstat.arithmetic.value import is_number
from exactstat.linear import model_structure
from exactstat.linear.model import ModelTerm
from exactstat.linear.regression.back_transformation import BackTransformation
from exactstat.linear.regression.box_cox import BoxCox
from exactstat.relations.catalogue import textbook
from exactstat.render.document import Emphasis, ItemList, Text
from exactstat.render.math import Numeral, UprightText, make_call, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports import regression as report
from exactstat.solutions.worked import coefficients
from exactstat.solutions.worked.regression import plots
from exactstat.solutions.worked.regression.measures import format_log
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_HAT, Y


def add_box_cox(builder: SolutionBuilder, result: BoxCox) -> None:
    power, n, notation = make_symbol("λ"), builder.n.symbol, builder.notation
    builder.add_section("The Box-Cox transformation", key="box-cox")
    builder.add_paragraph("Powers of {response} are comparable once they are scaled by its geometric mean.")
    mean = builder.add_result(
        make_symbol("G"), make_call("exp", make_sigma(format_log(Y)) / n), result.geometric_mean
    ).symbol
    builder.add_math(make_relation(make_symbol("z"), "=", (Y**power - 1) / (power * mean ** (power - 1))))
    builder.add_paragraph(
        "At {zero}, this is {limit}. For each {power}, regress {z} on the same predictors. The likelihood is "
        "largest where {SSE} is smallest.",
        zero=make_relation(power, "=", 0),
        limit=mean * format_log(Y),
        power=power,
        z=make_symbol("z"),
    )
    builder.add_blocks(*report.build_profile_table(result, builder.formatter))
    builder.add_paragraph("A numerical search finds the minimum.")
    builder.add_value(BoundSymbol(make_symbol("λ̂"), result.estimate))
    minimum = builder.add_value(BoundSymbol(notation.format_symbol("SSE", "min"), result.min_ss_error))

    builder.add_paragraph(
        "The {level} interval holds each {power} that a likelihood-ratio test does not reject: those with "
        "{SSE} below this limit.",
        power=power,
    )
    critical_value = builder.add_calculation(
        None, textbook.compute_chi_square_critical_value, bind_literal(builder.alpha.value), bind_literal(1)
    )
    general_form = minimum.symbol * make_call("exp", critical_value.symbol / n)
    builder.add_result(notation.format_symbol("SSE", "max"), general_form, result.max_ss_error)
    for name, limit in (("lower", result.lower), ("upper", result.upper)):
        builder.add_value(BoundSymbol(make_symbol("λ", UprightText(name)), limit))
    builder.add_figure(
        "The profile of the log-likelihood, and the interval.", plots.plot_box_cox, builder.fit, result
    )
    builder.add_conclusion(report.describe_suggested_power(result, builder.fit))


def add_back_transformation(
    builder: SolutionBuilder, transformation: BackTransformation, *, is_simultaneous: bool
) -> None:
    fit, name = builder.fit, Emphasis(transformation.response)
    base = make_symbol("e") if transformation.base == "e" else Numeral(transformation.base)
    builder.add_section("On the scale of {name}", key="back-transformation", name=name)
    builder.add_paragraph(
        "The fitted equation is for {response}. Undoing the logarithm turns its sum into a product."
    )
    for column in fit.fitted_columns[:MAX_TERM_COUNT]:
        factor = base ** coefficients.bind_estimate(builder, column).symbol
        builder.add_value(BoundSymbol(factor, transformation.coefficients[column].estimate))
    builder.add_blocks(*report.build_back_transformation_blocks(transformation, fit, builder.formatter))
    _add_factor_interpretations(builder, transformation)
    if is_simultaneous and transformation.predictions:
        builder.add_paragraph("The limits at each setting are the simultaneous ones.")
    for prediction in transformation.predictions:
        if is_number(prediction.lower):
            builder.add_conclusion(
                builder.format_text(
                    "The estimated median of {name}{where} is {median}. Its {level} interval lies {limits}, "
                    "and the prediction interval puts one new value {new_limits}.",
                    name=name,
                    where=prediction.at and f" at {prediction.at}",
                    median=BoundSymbol(base**Y_HAT, prediction.median),
                    limits=builder.format_range(prediction.median_lower, prediction.median_upper),
                    new_limits=builder.format_range(prediction.lower, prediction.upper),
                )
            )
    if plots.find_curve_variable(fit) is not None:
        builder.add_figure("The data and the fitted median.", plots.plot_fitted_curves, fit, transformation)


def _add_factor_interpretations(builder: SolutionBuilder, transformation: BackTransformation) -> None:
    """Interpret the factor of each covariate that can change while the other columns stay fixed."""
    fit = builder.fit
    if fit.decomposition.aliases:
        return
    items: list[Text] = []
    for covariate in fit.model.covariates[:MAX_TERM_COUNT]:
        term = ModelTerm.from_variables(covariate)
        if (
            term not in fit.model.terms
            or model_structure.list_interacting_variables(fit, term)
            or model_structure.has_shared_source_column(fit, covariate)
        ):
            continue
        factor = transformation.coefficients[fit.design.get_column_range(term).start].estimate
        items.append(
            builder.format_text(
                "For each extra unit of {name}{condition}, the estimated median of {original} is multiplied "
                "by {factor}: it {changes} by {size}%.",
                name=Emphasis(covariate.label),
                condition=", with the other predictors held fixed" * (len(fit.model.terms) > 1),
                original=Emphasis(transformation.response),
                factor=factor,
                changes="falls" if factor < 1 else "rises",
                size=100 * abs(factor - 1),
            )
        )
    if items:
        builder.add_blocks(ItemList(items))
