"""The χ² test and interval for one variance, and the F test and interval for the ratio of two."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.distributions import ChiSquare, F
from exactstat.errors import InputError
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import GroupStatistics, compute_group_statistics
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import inference

NO_NULL_VALUE = Undefined("no variance was given to test against (--null)")


@dataclass(frozen=True)
class VarianceTest:
    """`estimate` is the variance, or the first group's divided by the second's. `p` is twice the smaller
    tail.
    """

    n: int
    groups: Sequence[GroupStatistics]
    estimate: Value
    null: Value
    statistic: Value
    df: Sequence[int]
    p: Value
    p_less: Value
    p_greater: Value
    lower: Value
    upper: Value
    fit: Fit = field(repr=False)


def run_variance_test(fit: Fit, null: Value | None) -> VarianceTest:
    if null is not None and null <= 0:
        raise InputError(f"--null is a variance, or a ratio of two, so it must be above 0, not {null}.")
    model = fit.model
    if model.intercept and not model.terms:
        return _test_single_variance(fit, NO_NULL_VALUE if null is None else null)
    if not model.is_one_way:
        raise InputError(f"Write 'y ~ 1' for one variance or 'y ~ g' for two groups, not {model.formula!r}.")

    factor = model.factors[0]
    if len(factor.levels) != 2:
        raise InputError(
            f"The F test compares two variances, and {factor.label} has {len(factor.levels)} levels. "
            "Use anova --levene for more."
        )
    groups = compute_group_statistics(fit, factor)
    return _test_variance_ratio(
        fit, groups[::-1] if factor.reference else groups, Rational(1) if null is None else null
    )


def _test_single_variance(fit: Fit, null: Value) -> VarianceTest:
    (group,) = compute_group_statistics(fit, Factor("", np.zeros(fit.n, np.intp), [""]))
    group = replace(group, level=fit.model.response.label)
    df = Rational(group.n - 1)
    statistic = inference.compute_variance_statistic(df, group.variance, null)
    lower, upper = (
        inference.compute_variance_limit(df, group.variance, area) for area in _get_tail_areas(fit)
    )
    p_values = _compute_p_values(ChiSquare(df), statistic)
    return VarianceTest(
        fit.n, [group], group.variance, null, statistic, [group.n - 1], *p_values, lower, upper, fit
    )


def _test_variance_ratio(fit: Fit, groups: Sequence[GroupStatistics], null: Value) -> VarianceTest:
    first, second = groups
    df1, df2 = Rational(first.n - 1), Rational(second.n - 1)
    ratio = inference.compute_variance_ratio(
        first.variance, second.variance.attach_zero_reason(f"group {second.level} does not vary")
    )
    statistic = inference.compute_variance_ratio(ratio, null)
    lower, upper = (
        inference.compute_variance_ratio_limit(ratio, area, df1, df2) for area in _get_tail_areas(fit)
    )
    p_values = _compute_p_values(F(df1, df2), statistic)
    return VarianceTest(
        fit.n, groups, ratio, null, statistic, [first.n - 1, second.n - 1], *p_values, lower, upper, fit
    )


def _get_tail_areas(fit: Fit) -> tuple[Value, Value]:
    return fit.alpha / 2, 1 - fit.alpha / 2


def _compute_p_values(distribution: ChiSquare | F, statistic: Value) -> tuple[Value, Value, Value]:
    lower_tail, upper_tail = distribution.cdf(statistic), distribution.sf(statistic)
    return 2 * (min(lower_tail, upper_tail) if is_number(upper_tail) else upper_tail), lower_tail, upper_tail
