"""Worked polynomial trends in the means of a factor."""

import numpy as np

from exactstat.arithmetic.value import is_number, sum_values
from exactstat.linear.inference.trend import REMAINDER_NAME, Trend, TrendComponent
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import Emphasis, Paragraph
from exactstat.render.figures import GREY, Layer, Panel, Points, Polyline
from exactstat.render.math import make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.comparisons import build_trend_table, build_weight_table, list_trend_notes
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.error_terms import add_comparison_error, format_error_variance
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.plots import CURVE_POINT_COUNT
from exactstat.solutions.worked.solution_builder import SolutionBuilder

MAX_PLOTTED_DEGREE = 3

WEIGHT, SIZE = make_symbol("c"), make_symbol("n")


def add_trend(builder: SolutionBuilder, trend: Trend) -> None:
    means = trend.contrasts.means
    builder.add_section("Polynomial trends in {factor}", key="trend", factor=means.describe_factor())
    builder.add_paragraph(
        "The levels are numbers, so the differences among their means split into a straight line, a "
        "quadratic curve, and so on. Each part is a contrast, {L}, whose weights {c} are the values of an "
        "orthogonal polynomial at the levels{sizes}, scaled to whole numbers. For each, {H0} is that the "
        "contrast of the population means is 0.",
        L=make_symbol("L"),
        c=WEIGHT,
        sizes=", times the group sizes" if len(set(trend.level_weights)) > 1 else "",
    )
    builder.add_blocks(
        *build_weight_table(trend, builder.formatter), *map(Paragraph, list_trend_notes(trend))
    )
    if all(is_number(mean.estimate) for mean in means.compute_estimates()):
        builder.add_figure(
            "The means, and the polynomial of each degree that fits them best.", _plot_trend, trend
        )
    for component in trend.components:
        builder.add_subsection("{name}", name=component.source)
        add_comparison_error(builder, component.test.error)
        with builder.use_error(component.test.error):
            _add_component(builder, trend, component)
    builder.add_subsection("All the trends")
    builder.add_blocks(*build_trend_table(trend, builder.formatter))
    if all(is_number(component.p) for component in trend.components):
        _add_conclusion(builder, trend)


def _add_component(builder: SolutionBuilder, trend: Trend, component: TrendComponent) -> None:
    test, means = component.test, trend.contrasts.means
    if component.weights is None:
        builder.add_paragraph("The remaining degrees are tested together.")
        ss = builder.add_value(BoundSymbol(make_symbol("SS"), component.ss))
        mean_square = decisions.add_mean_square(builder, make_symbol("MS"), ss, bind_literal(component.df)).ms
    else:
        assert test.variance_factor is not None
        weights = list(map(bind_literal, component.weights))
        mean_symbol = make_symbol("μ̂" if trend.contrasts.adjusted else "ȳ")
        estimates = [BoundSymbol(mean_symbol, mean.estimate) for mean in means.compute_estimates()]
        contrast = builder.add_calculation(
            make_symbol("L̂"),
            textbook.compute_inner_product,
            *(*pair for pair in zip(weights, estimates, strict=True)),
            general_form=make_sigma(WEIGHT * mean_symbol),
            value=test.estimate,
        )
        variance_factor = BoundSymbol(make_symbol("v"), test.variance_factor)
        weights_and_sizes = [
            (weight, bind_literal(group.n)) for weight, group in zip(weights, means.groups, strict=True)
        ]
        independent_factor = sum_values(weight.value**2 / size.value for weight, size in weights_and_sizes)
        if (independent_factor - variance_factor.value).compute_sign() == 0:
            builder.add_calculation(
                variance_factor.symbol,
                textbook.compute_contrast_variance_factor,
                *(*pair for pair in weights_and_sizes),
                general_form=make_sigma(WEIGHT**2 / SIZE),
                value=variance_factor.value,
            )
        else:
            builder.add_paragraph(
                "In units of {variance}, the model gives it the variance {v}.",
                variance=format_error_variance(builder),
                v=variance_factor,
            )
        mean_square = builder.add_calculation(
            make_symbol("SS"), inference.compute_single_df_ss, contrast, variance_factor, value=component.ss
        )
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, mean_square, builder.error.ms, value=component.f
    )
    decisions.add_f_decision(builder, f, component.df, test.error.df, component.p, is_concise=True)


def _add_conclusion(builder: SolutionBuilder, trend: Trend) -> None:
    names = [
        "higher-degree" if component.source == REMAINDER_NAME else component.source.lower()
        for component in trend.components
        if builder.fit.is_significant(component.p)
    ]
    finding = "give evidence of {names} trend" if names else "do not give enough evidence of any trend"
    caveat = " A lack of evidence does not show that a trend is absent." * (
        len(names) < len(trend.components)
    )
    builder.add_conclusion(
        builder.format_text(
            "At {alpha} for each test, the data "
            + finding
            + " in the mean of {response} with {factor}."
            + caveat,
            names=format_text_list([f"a {name}" for name in names]),
            factor=Emphasis(trend.contrasts.means.describe_factor()),
        )
    )


def _plot_trend(trend: Trend) -> list[Panel]:
    means = trend.contrasts.means
    scores = list(map(float, trend.scores))
    estimates = [float(mean.estimate) for mean in means.compute_estimates()]
    grid = np.linspace(min(scores), max(scores), CURVE_POINT_COUNT)
    layers: list[Layer] = [Points(scores, estimates, label="Mean", colour=GREY)]
    for index, component in enumerate(trend.components[:MAX_PLOTTED_DEGREE]):
        polynomial = np.polynomial.Polynomial.fit(
            scores, estimates, index + 1, w=np.sqrt(trend.level_weights)
        )
        layers.append(Polyline(grid, polynomial(grid), label=component.source, colour=index))
    return [Panel(layers, means.factor.label, f"Mean of {means.fit.model.response.label}")]
