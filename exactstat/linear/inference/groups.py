"""Per-group statistics, Welch's test of equal means, and Levene's and Bartlett's tests of equal variances."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from exactstat.arithmetic.elementary import compute_log
from exactstat.arithmetic.value import Rational, Undefined, Value, sum_values, to_value
from exactstat.data.numbers import Numbers
from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.cross_products import create_cross_products
from exactstat.linear.fit import Fit
from exactstat.linear.model import CONSTANT_TERM, Factor, ModelTerm, Response
from exactstat.relations.catalogue import anova, comparisons, textbook

SINGLE_OBSERVATION = Undefined("a group of one has no variance")


@dataclass(frozen=True)
class GroupStatistics:
    level: str
    n: int
    mean: Value
    variance: Value
    sd: Value
    total: Value = field(repr=False)
    ss: Value = field(repr=False)
    """The sum of squared deviations from the group's mean."""


@dataclass(frozen=True)
class WelchTest:
    f: Value
    df1: Value
    df2: Value
    p: Value
    groups: Sequence[GroupStatistics] = field(repr=False)
    weights: Sequence[Value] = field(repr=False)
    weighted_mean: Value = field(repr=False)
    weighted_ss: Value = field(repr=False)
    welch_lambda: Value = field(repr=False)


@dataclass(frozen=True)
class LeveneTest:
    """A one-way ANOVA of the absolute deviations from the group medians."""

    f: Value
    df1: int
    df2: int
    p: Value
    medians: Numbers = field(repr=False)
    deviation_fit: Fit = field(repr=False)


@dataclass(frozen=True)
class BartlettTest:
    statistic: Value
    df: int
    p: Value
    groups: Sequence[GroupStatistics] = field(repr=False)
    log_variance_sum: Value = field(repr=False)
    """Σ(n − 1) ln s² over the groups."""
    reciprocal_sum: Value = field(repr=False)
    """Σ1/(n − 1) over the groups."""


def compute_group_statistics(fit: Fit, factor: Factor) -> list[GroupStatistics]:
    return compute_cell_statistics(fit, [factor], factor.levels, slice(None))


def compute_cell_statistics(
    fit: Fit, factors: Sequence[Factor], labels: Sequence[str], selection: np.ndarray | slice
) -> list[GroupStatistics]:
    """Return the statistics of the cells of `factors` at the indices `selection`, which have `labels`."""
    fit.model.require_unweighted("A summary of groups")
    cross_products, decomposition = fit.cross_products, fit.decompose_submodel([])
    parts = [block.term for block in cross_products.response_blocks]

    def sum_by_level(first: ModelTerm, second: ModelTerm = CONSTANT_TERM) -> np.ndarray:
        return cross_products.add_rounding_error(
            cross_products.get_cell_sums(factors, first, second)[selection], first, second
        )

    totals = np.array([sum_by_level(part) for part in parts]).T
    squares = np.array([[sum_by_level(first, second) for second in parts] for first in parts]).T
    return [
        _build_group_statistics(
            level,
            int(size.p),
            decomposition.combine_linear_parts(group_totals),
            decomposition.combine_quadratic_parts(group_squares),
        )
        for level, size, group_totals, group_squares in zip(
            labels, cross_products.get_cell_sums(factors)[selection], totals, squares, strict=True
        )
    ]


def compute_one_way_groups(fit: Fit, operation_name: str) -> list[GroupStatistics]:
    if not fit.model.is_one_way:
        raise InputError(
            f"{operation_name} is for one factor and nothing else, as in 'y ~ g', not {fit.model.formula!r}."
        )
    return compute_group_statistics(fit, fit.model.factors[0])


def run_welch_test(fit: Fit) -> WelchTest:
    groups = compute_one_way_groups(fit, "Welch's test")
    k = Rational(len(groups))
    weights = [_compute_welch_weight(group) for group in groups]
    weighted_groups = list(zip(weights, groups, strict=True))

    total_weight = sum_values(weights)
    mean = anova.compute_mean(
        sum_values(weight * group.mean for weight, group in weighted_groups), total_weight
    )
    ss = sum_values(weight * (group.mean - mean) ** 2 for weight, group in weighted_groups)
    welch_lambda = sum_values(
        comparisons.compute_welch_lambda_term(weight, total_weight, Rational(group.n))
        for weight, group in weighted_groups
    )
    f, df2 = comparisons.compute_welch_f(ss, k, welch_lambda), comparisons.compute_welch_df(k, welch_lambda)
    return WelchTest(
        f, k - 1, df2, anova.compute_f_p_value(f, k - 1, df2), groups, weights, mean, ss, welch_lambda
    )


def run_levene_test(fit: Fit) -> LeveneTest:
    model = fit.model
    model.require_raw_data("Levene's test")
    if model.covariates or not model.factors:
        names = format_list(covariate.label for covariate in model.covariates) or "no factor"
        raise InputError(f"Levene's test compares groups, and the model has {names}. Use factors alone.")

    response, cells = model.response.require_numbers("Levene's test"), _build_cell_factor(fit)
    medians = _compute_medians(response, cells)
    deviations = Response.from_numbers(
        f"|{model.response.label} − median|", abs(response - medians.take_rows(cells.codes))
    )
    deviation_model = replace(
        model,
        response=deviations,
        terms=(ModelTerm.from_variables(cells),),
        intercept=True,
        treatment=None,
        random_effects=None,
    )
    deviation_fit = Fit(deviation_model, create_cross_products(deviation_model), fit.alpha)

    f, p = deviation_fit.overall_test.f, deviation_fit.overall_test.p
    if cells.level_sizes.max() <= 2:
        f = p = Undefined("in groups of two or fewer, all are equally far from their median")
    return LeveneTest(f, deviation_fit.overall_test.df, deviation_fit.df_error, p, medians, deviation_fit)


def run_bartlett_test(fit: Fit) -> BartlettTest:
    fit.model.response.require_numbers("Bartlett's test")
    groups = compute_one_way_groups(fit, "Bartlett's test")
    if levels := [group.level for group in groups if not group.ss.compute_sign()]:
        raise InputError(
            "Bartlett's test takes the logarithm of each group's variance, and there is no variation in "
            f"{format_list(levels, max_count=10)}."
        )
    k, df_error = Rational(len(groups)), fit.error.df
    log_variance_sum = sum_values((group.n - 1) * compute_log(group.variance) for group in groups)
    reciprocal_sum = sum_values(Rational(1, group.n - 1) for group in groups)
    correction = comparisons.compute_bartlett_correction(k, reciprocal_sum, df_error)
    # Intervals around the logarithms cannot show that they cancel exactly.
    statistic = (
        comparisons.compute_bartlett_statistic(
            df_error, compute_log(fit.ms_error), log_variance_sum, correction
        )
        if any((group.variance - fit.ms_error).compute_sign() for group in groups)
        else Rational(0)
    )
    p = textbook.compute_chi_square_upper_area(statistic, k - 1)
    return BartlettTest(statistic, len(groups) - 1, p, groups, log_variance_sum, reciprocal_sum)


def _build_group_statistics(level: str, n: int, group_total: Value, sum_of_squares: Value) -> GroupStatistics:
    size = Rational(n)
    ss = anova.compute_centred_sum(sum_of_squares, group_total, group_total, size)
    variance = anova.compute_sample_variance(ss, size) if n > 1 else SINGLE_OBSERVATION
    return GroupStatistics(
        level,
        n,
        anova.compute_mean(group_total, size),
        variance,
        anova.compute_standard_deviation(variance),
        group_total,
        ss,
    )


def _compute_welch_weight(group: GroupStatistics) -> Value:
    if group.variance.compute_sign() == 0:
        return Undefined(
            f"group {group.level} does not vary, and Welch's test divides by each group's variance"
        )
    return comparisons.compute_welch_weight(to_value(group.n), group.variance)


def _build_cell_factor(fit: Fit) -> Factor:
    factors = fit.model.factors
    if len(factors) == 1:
        return factors[0]
    cells, term = fit.cross_products.get_cells(factors), ModelTerm.from_variables(*factors)
    labels = [
        ", ".join(factor.levels[cells.levels[factor][cell]] for factor in factors)
        for cell in range(cells.count)
    ]
    return Factor(term.label, cells.codes, labels)


def _compute_medians(numbers: Numbers, groups: Factor) -> Numbers:
    value_order = numbers.compute_sort_order()
    group_order = value_order[np.argsort(groups.codes[value_order], kind="stable")]
    sizes = groups.level_sizes
    starts = np.cumsum(sizes) - sizes
    low, high = (numbers.take_rows(group_order[starts + middle]) for middle in ((sizes - 1) // 2, sizes // 2))
    return (low + high) / Numbers.from_constant(2, len(sizes))
