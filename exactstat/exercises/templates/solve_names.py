"""Locate the quantities that `solve` names, such as SSE or se_b1, in the analysis of a data set."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import combinations
from typing import Any

from exactstat.arithmetic.value import Rational, Value, to_value
from exactstat.linear import descriptives, matrices
from exactstat.linear.analysis import Analysis, AnalysisRequest
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import compute_group_statistics
from exactstat.linear.inference.pairwise import PairwiseComparisons
from exactstat.relations.catalogue import anova, inference, regression
from exactstat.relations.problems.identifiers import MAX_GROUP_COUNT

type Location = tuple[str | int, ...] | Callable[[], Value | int]
"""The steps to a quantity in the record or, if the record lacks it, a function that computes it."""

type NamedLocations = Iterator[tuple[str, Location]]

_ROW_FIELDS = ("df", "ss", "ms", "f", "p")
_COEFFICIENT_PREFIXES = {
    "": "estimate",
    "se_": "std_error",
    "t_": "t",
    "p_": "p",
    "lower_": "lower",
    "upper_": "upper",
}
_PREDICTION_FIELDS = {
    **{name: name for name in ("fit", "leverage", "mean_lower", "mean_upper", "lower", "upper")},
    "se_fit": "std_error",
    "se_prediction": "new_std_error",
}
_PAIR_FIELDS = {**{name: name for name in ("difference", "t", "p", "lower", "upper")}, "se": "std_error"}


def classify_model(analysis: Analysis) -> str | None:
    """Return the model of `solve` that `analysis` is an instance of, ignoring its comparison, or None."""
    fit = analysis.fit
    if analysis.command == "regress":
        return "regression"
    if analysis.groups:
        return "one-way"
    factors = fit.model.factors
    if len(factors) == len(fit.model.variables) == len(analysis.table.effects) == 2:
        cell_count = len(factors[0].levels) * len(factors[1].levels)
        if fit.n == cell_count == len(descriptives.summarize_cells(fit, factors)):
            return "blocks"
    return None


def build_supplement(analysis: Analysis) -> dict[str, Callable[[], Any]]:
    """Return the tables that a template may ask for although the command's JSON has none."""
    fit, factors = analysis.fit, analysis.fit.model.factors
    supplement: dict[str, Callable[[], Any]] = {
        "coefficients": lambda: analysis.coefficients,
        "XtX": partial(matrices.build_xtx, fit),
        "XtX_inverse": partial(matrices.build_xtx_inverse, fit),
        "Xty": partial(matrices.build_xty, fit),
    }
    if factors:
        supplement |= {
            "factors": lambda: {
                factor.label: partial(compute_group_statistics, fit, factor) for factor in factors
            },
            "cells": lambda: list(descriptives.summarize_cells(fit, factors).values()),
        }
    return supplement


def locate_quantities(analysis: Analysis, model: str | None) -> dict[str, Location]:
    """Return the location of each quantity of the `solve` model `model`. None gives those of any table."""
    if model == "nested":
        return dict(_locate_comparison(analysis))
    locations = dict(_locate_totals(analysis))
    if model == "regression":
        locations.update(_locate_regression(analysis))
    elif model is not None:
        locations.update(_locate_treatments(analysis, has_blocks=model == "blocks"))
    return locations


def _locate_row(names: str, *steps: str | int) -> NamedLocations:
    """Pair the space-separated `names` with the df, SS, MS, F and p of the row at `steps`."""
    for name, field_name in zip(names.split(), _ROW_FIELDS, strict=False):
        yield name, (*steps, field_name)


def _locate_totals(analysis: Analysis) -> NamedLocations:
    fit = analysis.fit
    n = Rational(fit.n)
    compute_mean = partial(fit.compute_mean, fit.cross_products.response_blocks[0].term)
    yield from _locate_row("df_error SSE MSE", "table", -2)
    yield from _locate_row("df_total SST", "table", -1)
    locations: dict[str, Location] = {
        "n": ("n",),
        "alpha": ("alpha",),
        "R2": ("r_squared",),
        "adjusted_R2": ("adjusted_r_squared",),
        "s": ("residual_sd",),
        "t_critical": lambda: fit.t_multiplier,
        "mean_y" if analysis.command == "regress" else "grand_mean": compute_mean,
    }
    if fit.is_centred and not fit.model.weights:
        locations |= {
            "var_y": lambda: anova.compute_sample_variance(fit.ss_total, n),
            "sd_y": lambda: anova.compute_standard_deviation(anova.compute_sample_variance(fit.ss_total, n)),
            "sum_y": lambda: n * compute_mean(),
            "sum_yy": lambda: fit.ss_total + n * compute_mean() ** 2,
        }
    yield from locations.items()


def _compute_f_critical(fit: Fit, df: int) -> Value:
    return anova.compute_f_critical_value(fit.alpha, Rational(df), Rational(fit.df_error))


def _locate_treatments(analysis: Analysis, has_blocks: bool) -> NamedLocations:
    fit, factors = analysis.fit, analysis.fit.model.factors
    level_count = len(factors[0].levels)
    yield from _locate_row("df_treatment SSTR MSTR F p_value", "table", 0)
    yield "F_critical", ("table", 0, "f_critical")
    yield "k", lambda: level_count
    if analysis.random_effects is None:
        yield "eta2", ("effect_sizes", 0, "eta_squared")
        yield "omega2", ("effect_sizes", 0, "omega_squared")
    if has_blocks:
        yield from _locate_row("df_blocks SSBL MSBL F_blocks p_blocks", "table", 1)
        yield "b", lambda: len(factors[1].levels)
        for index in range(min(len(factors[1].levels), MAX_GROUP_COUNT)):
            yield f"block_mean{index + 1}", ("factors", 1, index, "mean")
            yield f"block_sum{index + 1}", ("factors", 1, index, "total")
    if level_count > MAX_GROUP_COUNT:
        return

    @cache
    def compare_means() -> PairwiseComparisons:
        pairs = analysis.apply_request(AnalysisRequest(pairs="lsd", factor=factors[0].label)).pairs
        assert pairs is not None
        return pairs

    def read_mean(index: int, field_name: str) -> Any:
        mean = compare_means().means[index]
        return mean.upper - mean.mean if field_name == "margin" else getattr(mean, field_name)

    groups = ("groups",) if analysis.groups else ("factors", 0)
    for index in range(level_count):
        for prefix, field_name in {
            "mean": "mean",
            "sum": "total",
            "n": "n",
            "sd": "sd",
            "var": "variance",
        }.items():
            yield f"{prefix}{index + 1}", (*groups, index, field_name)
        yield f"se_mean{index + 1}", partial(read_mean, index, "std_error")
        for field_name in ("margin", "lower", "upper"):
            yield f"{field_name}{index + 1}", partial(read_mean, index, field_name)

    # These are Fisher's, as in `solve`. Another method's results are under `pairs`.
    def read_pair(index: int, field_name: str) -> Any:
        return getattr(compare_means().pairs[index], field_name)

    for index, (first, second) in enumerate(combinations(range(1, level_count + 1), 2)):
        for prefix, field_name in (_PAIR_FIELDS | {"LSD": "margin"}).items():
            yield f"{prefix}_{first}_{second}", partial(read_pair, index, field_name)
    if len({group.n for group in analysis.groups}) <= 1:
        yield "n_per_group", lambda: fit.n // level_count
        yield "se_difference", partial(read_pair, 0, "std_error")
        yield "LSD", partial(read_pair, 0, "margin")


def _locate_regression(analysis: Analysis) -> NamedLocations:
    fit = analysis.fit
    if analysis.table.ss_type is None:
        yield from _locate_row("predictors SSR MSR F p_value", "table", 0)
    else:
        for name, field_name in zip(("predictors", "SSR", "MSR", "F", "p_value"), _ROW_FIELDS, strict=True):
            yield name, partial(getattr, fit.overall_test, field_name)
    yield "F_critical", lambda: _compute_f_critical(fit, fit.overall_test.df)
    yield "parameters", ("rank",)
    yield "r", ("r",)
    if analysis.table.ss_type == 1:
        for index in range(len(analysis.table.effects)):
            for prefix in ("SS", "F", "p"):
                yield f"{prefix}_x{index + 1}", ("table", index, prefix.lower())

    def compute_margin(index: int) -> Value:
        return inference.compute_half_width(
            analysis.coefficients[index].lower, analysis.coefficients[index].upper
        )

    for index in range(min(len(fit.design.labels), MAX_GROUP_COUNT)):
        name = f"b{index + (not fit.model.intercept)}"
        yield f"margin_{name}", partial(compute_margin, index)
        for prefix, field_name in _COEFFICIENT_PREFIXES.items():
            yield prefix + name, ("coefficients", index, field_name)
    if len(analysis.predictions) == 1:
        point = analysis.predictions[0]
        yield from ((name, ("predictions", 0, field_name)) for name, field_name in _PREDICTION_FIELDS.items())
        yield "mean_margin", lambda: inference.compute_half_width(point.mean_lower, point.mean_upper)
        yield "margin", lambda: inference.compute_half_width(point.lower, point.upper)
    if fit.model.is_simple_regression:
        yield "t", ("coefficients", 1, "t")
        yield from _locate_line(fit)


def _locate_line(fit: Fit) -> NamedLocations:
    x, y, n = fit.model.terms[0], fit.cross_products.response_blocks[0].term, Rational(fit.n)
    sxx, sxy = fit.compute_centred_ss(x), fit.compute_centred_ss(x, y)
    yield from {"mean_x": lambda: fit.compute_mean(x), "Sxx": lambda: sxx, "Sxy": lambda: sxy}.items()
    if fit.model.weights:
        return
    locations: Mapping[str, Location] = {
        "var_x": lambda: anova.compute_sample_variance(sxx, n),
        "sd_x": lambda: anova.compute_standard_deviation(anova.compute_sample_variance(sxx, n)),
        "covariance": lambda: regression.compute_covariance(sxy, n),
        "sum_x": lambda: to_value(fit.cross_products.sum_product(x)),
        "sum_xx": lambda: to_value(fit.cross_products.sum_product(x, x)),
        "sum_xy": lambda: to_value(fit.cross_products.sum_product(x, y)),
    }
    yield from locations.items()


def _locate_comparison(analysis: Analysis) -> NamedLocations:
    comparison = analysis.comparison
    assert comparison is not None
    full, reduced = comparison.full_fit, comparison.reduced_fit
    yield from _locate_row("dropped SS_extra MS_extra F p_value", "comparison")
    locations: Mapping[str, Location] = {
        "F_critical": lambda: _compute_f_critical(full, comparison.df),
        "partial_R2": lambda: anova.compute_partial_r_squared(comparison.ss, reduced.ss_error),
        "df_error": lambda: full.df_error,
        "df_reduced": lambda: reduced.df_error,
        "MSE": lambda: full.ms_error,
        "s": lambda: full.residual_sd,
        "parameters": lambda: full.rank,
        "parameters_reduced": lambda: reduced.rank,
        "predictors": lambda: full.overall_test.df,
        "predictors_reduced": lambda: reduced.overall_test.df,
        "SSE_full": lambda: full.ss_error,
        "SSE_reduced": lambda: reduced.ss_error,
        "SSR_full": lambda: full.overall_test.ss,
        "SSR_reduced": lambda: reduced.overall_test.ss,
        "R2_full": lambda: full.r_squared,
        "R2_reduced": lambda: reduced.r_squared,
    }
    yield from locations.items()
