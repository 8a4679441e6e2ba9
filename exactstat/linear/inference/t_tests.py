"""The one-sample, paired, pooled and Welch t tests, with their confidence limits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from exactstat.arithmetic.value import Rational, Undefined, Value, to_value
from exactstat.data.numbers import Numbers
from exactstat.errors import InputError
from exactstat.linear.decomposition.cross_products import create_cross_products
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import GroupStatistics, compute_group_statistics
from exactstat.linear.inference.hypotheses import Alternative
from exactstat.linear.model import Factor, Indices, Model, Response
from exactstat.relations.catalogue import comparisons, inference, power, textbook

type TTestMethod = Literal["one-sample", "paired", "pooled", "welch"]

NO_VARIATION = "the data do not vary, which leaves no error to measure against"
DIFFERENCE_LABEL = "difference"


@dataclass(frozen=True)
class PairedColumns:
    """The two members of each pair, and the displayed row numbers of observations that have no partner."""

    levels: tuple[str, str]
    first: Numbers
    second: Numbers
    unpaired_rows: Sequence[int]

    def list_pairs(self) -> list[list[Value]]:
        return [
            [to_value(get_scalar(column, row)) for column in (self.first, self.second)]
            for row in range(len(self.first))
        ]


@dataclass(frozen=True)
class TTest:
    """`estimate` is a mean, or the first group's mean minus the second's. A paired test has one group, the
    differences. A one-sided test has one confidence limit, and the other is None.
    """

    method: TTestMethod
    alternative: Alternative
    n: int
    groups: Sequence[GroupStatistics]
    estimate: Value
    null: Value
    std_error: Value
    t: Value
    df: int | Value
    p: Value
    lower: Value | None
    upper: Value | None
    effect_size: Value
    fit: Fit = field(repr=False)
    standardizer: Value = field(repr=False)
    """The variance whose root divides the difference in `effect_size`."""
    pairs: PairedColumns | None = field(repr=False)


def run_t_test(
    model: Model, method: TTestMethod | None, null: Value, alternative: Alternative, alpha: Value
) -> TTest:
    """Test `model`, which has one or two groups. If `method` is None, two groups get Welch's test."""
    model.response.require_numbers("A t test")
    pairs = None
    if method == "paired" and model.terms:
        pairs = _match_pairs(model)
        differences = Response.from_numbers(DIFFERENCE_LABEL, pairs.first - pairs.second)
        model = replace(model, response=differences, terms=(), intercept=True, treatment=None)
    fit = Fit(model, create_cross_products(model), alpha)
    groups = _compute_groups(fit)
    if len(groups) == 1 and method in ("pooled", "welch"):
        raise InputError(
            f"--{method} compares two groups, and there is one. Write 'y ~ g', or omit --{method}."
        )
    method = method or ("one-sample" if len(groups) == 1 else "welch")
    _check_sizes(groups, method)

    estimate, std_error, df, standardizer = _estimate_mean(groups, method, fit)
    if std_error.compute_sign() == 0:
        std_error = Rational(0).attach_zero_reason(NO_VARIATION)
        df = Undefined(NO_VARIATION) if method == "welch" else df
    t = textbook.compute_t_from_null(estimate, null, std_error)
    p_formula, multiplier_formula = {
        "two-sided": (inference.compute_two_sided_p_value, inference.compute_t_multiplier),
        "greater": (inference.compute_upper_p_value, textbook.compute_one_sided_critical_value),
        "less": (textbook.compute_lower_p_value, textbook.compute_one_sided_critical_value),
    }[alternative]
    margin = inference.compute_margin_of_error(multiplier_formula(alpha, df), std_error)
    sd = standardizer.attach_zero_reason(NO_VARIATION).sqrt()
    return TTest(
        method=method,
        alternative=alternative,
        n=fit.n,
        groups=groups,
        estimate=estimate,
        null=null,
        std_error=std_error,
        t=t,
        df=df if method == "welch" else fit.df_error,
        p=p_formula(t, df),
        lower=None if alternative == "less" else inference.compute_lower_limit(estimate, margin),
        upper=None if alternative == "greater" else inference.compute_upper_limit(estimate, margin),
        effect_size=power.compute_standardized_difference(estimate - null, sd),
        fit=fit,
        standardizer=standardizer,
        pairs=pairs,
    )


def _estimate_mean(
    groups: Sequence[GroupStatistics], method: TTestMethod, fit: Fit
) -> tuple[Value, Value, Value, Value]:
    """Return the estimate, its standard error, their df, and the variance that standardises the effect."""
    df = Rational(fit.df_error)
    if len(groups) == 1:
        (group,) = groups
        std_error = inference.compute_mean_standard_error(group.variance, Rational(group.n))
        return group.mean, std_error, df, group.variance
    first, second = groups
    difference, sizes = (
        comparisons.compute_difference(first.mean, second.mean),
        (Rational(first.n), Rational(second.n)),
    )
    if method == "pooled":
        return (
            difference,
            comparisons.compute_difference_standard_error(fit.ms_error, *sizes),
            df,
            fit.ms_error,
        )
    operands = (first.variance, sizes[0], second.variance, sizes[1])
    return (
        difference,
        comparisons.compute_unpooled_standard_error(*operands),
        comparisons.compute_satterthwaite_df(*operands),
        inference.compute_midpoint(first.variance, second.variance),
    )


def _compute_groups(fit: Fit) -> list[GroupStatistics]:
    model = fit.model
    if model.intercept and not model.terms:
        codes = np.zeros(len(model.response.parts[0].numbers), np.intp)
        return compute_group_statistics(fit, Factor("", codes, [model.response.label]))
    if not model.is_one_way:
        raise InputError(
            "Write 'y ~ 1' for one sample, 'y ~ g' for two, or 'y ~ g + subject' with --paired; "
            f"not {model.formula!r}."
        )
    groups = compute_group_statistics(fit, model.factors[0])
    return [groups[level] for level in _order_two_levels(model.factors[0])]


def _order_two_levels(factor: Factor) -> tuple[int, int]:
    """Return the indices of the first and the second level of `factor`. The reference level is first."""
    if len(factor.levels) != 2:
        raise InputError(
            f"A t test compares two groups, and {factor.label} has {len(factor.levels)} levels. "
            "Select two with --rows or --columns, or use anova."
        )
    return factor.reference, 1 - factor.reference


def _check_sizes(groups: Sequence[GroupStatistics], method: TTestMethod) -> None:
    single_groups = [group for group in groups if group.n == 1]
    if len(single_groups) == len(groups):
        unit = "pair" if method == "paired" else "observation"
        raise InputError(f"A t test needs more than one {unit} in a sample, to estimate the variance.")
    if single_groups and method == "welch":
        raise InputError(
            f"Welch's test needs each group's variance, and {single_groups[0].level} has one observation. "
            "Use --pooled if the variances are equal."
        )


def _match_pairs(model: Model) -> PairedColumns:
    factor, keys = _get_pair_keys(model)
    levels = _order_two_levels(factor)
    members = [np.flatnonzero(factor.codes == level) for level in levels]
    for level, observations in zip(levels, members, strict=True):
        if (counts := np.bincount(keys[observations])).max() > 1:
            subject, key = model.factors[1], int(counts.argmax())
            raise InputError(
                f"{subject.label} {subject.levels[key]} has {counts.max()} observations with "
                f"{factor.label} {factor.levels[level]}, and a pair has one."
            )
    _, *positions = np.intersect1d(keys[members[0]], keys[members[1]], return_indices=True)
    first, second = (observations[kept] for observations, kept in zip(members, positions, strict=True))
    if not len(first):
        raise InputError(
            f"No observation has a partner at the other level of {factor.label}, so there are no pairs."
        )
    unpaired = np.setdiff1d(np.arange(len(keys)), [first, second])
    numbers = model.response.parts[0].numbers
    return PairedColumns(
        (factor.levels[levels[0]], factor.levels[levels[1]]),
        numbers.take_rows(first),
        numbers.take_rows(second),
        sorted(model.sample.get_row_numbers(unpaired)),
    )


def _get_pair_keys(model: Model) -> tuple[Factor, Indices]:
    """Return the factor whose levels are compared, and the index of each observation's pair."""
    if model.summaries is not None:
        raise InputError("--paired needs the n, mean and sd of the differences, not those of each group.")
    if model.sample.is_stacked and model.sample.rows is not None:
        return model.factors[0], model.sample.rows
    if model.covariates or [len(term.variables) for term in model.terms] != [1, 1]:
        raise InputError(
            "--paired must know which observations belong together, and never assumes it from their order. "
            "Write 'y ~ g + subject' or 'after - before ~ 1', or use --wide."
        )
    return model.factors[0], model.factors[1].codes
