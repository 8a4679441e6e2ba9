"""Figures for two-level designs and two-way tables."""

from statistics import NormalDist

import numpy as np

from exactstat.linear.designs.effects import FactorialEffects
from exactstat.linear.designs.nonadditivity import NonadditivityTest
from exactstat.linear.diagnostics.row_estimates import compute_row_estimates
from exactstat.linear.fit import Fit
from exactstat.render.figures import GREY, RED, HorizontalLine, Layer, Panel, PointLabels, Points, Polyline
from exactstat.solutions.reports.designs import abbreviate_word

MIN_LABEL_COUNT, MAX_LABEL_COUNT = 3, 12


def plot_half_normal(result: FactorialEffects) -> list[Panel]:
    """Plot the size of each effect against its half-normal quantile, and label the largest."""
    effects = sorted(result.estimable_effects, key=lambda effect: abs(float(effect.estimate)))
    sizes = [abs(float(effect.estimate)) for effect in effects]
    quantiles = [NormalDist().inv_cdf((1 + (rank + 0.5) / len(sizes)) / 2) for rank in range(len(sizes))]
    first_labelled = -min(
        max(len(result.lenth.active) if result.lenth else 0, MIN_LABEL_COUNT), MAX_LABEL_COUNT
    )
    labels = [abbreviate_word(result.design, effect.term) for effect in effects[first_labelled:]]
    layers: list[Layer] = [
        Points(quantiles, sizes),
        PointLabels(quantiles[first_labelled:], sizes[first_labelled:], labels),
    ]
    if result.lenth is not None:
        line_end = quantiles[-1] * float(result.lenth.pseudo_std_error)
        layers += [
            Polyline([0, quantiles[-1]], [0, line_end], label="Expected of error alone", colour=GREY),
            HorizontalLine(float(result.lenth.margin), dashed=True, label="Margin of error", colour=RED),
        ]
    return [Panel(layers, "Half-normal quantile", "Size of effect", y_starts_at_zero=True)]


def plot_nonadditivity(fit: Fit, test: NonadditivityTest) -> list[Panel]:
    """Plot each residual against the product of its row and column effects."""
    rows, columns = fit.model.factors
    row_effects, column_effects = (
        np.array(list(map(float, effects))) for effects in (test.row_effects, test.column_effects)
    )
    products = row_effects[rows.codes] * column_effects[columns.codes]
    ends = np.array([products.min(), products.max()])
    layers = [
        HorizontalLine(0, dashed=True, colour=GREY),
        Polyline(ends, float(test.coefficient) * ends, colour=RED),
        Points(products, compute_row_estimates(fit.decomposition).residual),
    ]
    return [Panel(layers, "Product of the two effects", "Residual")]
