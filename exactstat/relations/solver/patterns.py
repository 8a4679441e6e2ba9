"""Recurring groups of relations: ANOVA rows, F tests, intervals and group summaries.

Both `solve` and the printout constraints are built from these.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from exactstat.relations.catalogue import anova, inference
from exactstat.relations.solver.network import Quantity, Relation


@dataclass(frozen=True)
class SourceQuantities:
    """The sum of squares, degrees of freedom and mean square of a source of variation."""

    ss: Quantity
    df: Quantity
    ms: Quantity


@dataclass(frozen=True)
class GroupQuantities:
    size: Quantity
    mean: Quantity
    variance: Quantity


def relate_mean_square(source: SourceQuantities) -> Relation:
    return Relation(source.ms, anova.compute_mean_square, source.ss, source.df)


def relate_partition(total: SourceQuantities, parts: Sequence[SourceQuantities]) -> list[Relation]:
    return [
        Relation(total.ss, anova.compute_partition_total, *(part.ss for part in parts)),
        Relation(total.df, anova.compute_partition_total, *(part.df for part in parts)),
    ]


def relate_f_test(
    effect: SourceQuantities, error: SourceQuantities, f: Quantity, p: Quantity | None
) -> list[Relation]:
    ratio = Relation(f, anova.compute_f_ratio, effect.ms, error.ms)
    return [ratio] if p is None else [ratio, Relation(p, anova.compute_f_p_value, f, effect.df, error.df)]


def relate_r_squared(
    model: SourceQuantities, error: SourceQuantities, total: SourceQuantities, r2: Quantity
) -> list[Relation]:
    return [
        Relation(r2, anova.compute_r_squared, model.ss, total.ss),
        Relation(r2, anova.compute_r_squared_from_error, error.ss, total.ss),
    ]


def relate_adjusted_r_squared(
    error: SourceQuantities, total: SourceQuantities, r2: Quantity, adjusted: Quantity
) -> list[Relation]:
    return [
        Relation(adjusted, anova.compute_adjusted_r_squared, error.ms, total.ss, total.df),
        Relation(adjusted, anova.compute_adjusted_r_squared_from_df, r2, total.df, error.df),
    ]


def relate_interval(estimate: Quantity, margin: Quantity, lower: Quantity, upper: Quantity) -> list[Relation]:
    return [
        Relation(lower, inference.compute_lower_limit, estimate, margin),
        Relation(upper, inference.compute_upper_limit, estimate, margin),
        Relation(estimate, inference.compute_midpoint, lower, upper),
        Relation(margin, inference.compute_half_width, lower, upper),
    ]


def relate_between_groups(
    groups: Sequence[GroupQuantities], n: Quantity, grand_mean: Quantity, ss: Quantity
) -> list[Relation]:
    sizes_and_means = [*(group.size, group.mean) for group in groups]
    return [
        Relation(n, anova.compute_partition_total, *(group.size for group in groups)),
        Relation(grand_mean, anova.compute_grand_mean, n, *sizes_and_means),
        Relation(ss, anova.compute_between_ss, grand_mean, *sizes_and_means),
    ]


def relate_within_groups(groups: Sequence[GroupQuantities], ss_error: Quantity) -> Relation:
    return Relation(
        ss_error,
        anova.compute_within_ss,
        *chain.from_iterable((group.size, group.variance) for group in groups),
    )
