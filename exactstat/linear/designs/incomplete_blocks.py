"""The intrablock analysis of a balanced incomplete block design."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from exactstat.arithmetic.value import Rational, Value, sum_values, to_value
from exactstat.linear import descriptives
from exactstat.linear.fit import Fit
from exactstat.linear.inference.groups import GroupStatistics, compute_group_statistics
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import designs


@dataclass(frozen=True)
class AdjustedTreatment:
    """`block_total` is the sum of the totals of the blocks that hold the treatment."""

    level: str
    total: Value
    block_total: Value
    adjusted_total: Value
    effect: Value
    adjusted_mean: Value


@dataclass(frozen=True)
class IncompleteBlocks:
    """`std_error` is that of a difference of two adjusted means."""

    treatment_factor: str
    block_factor: str
    block_count: int
    block_size: int
    replication: int
    concurrence: int
    efficiency: Value
    treatments: Sequence[AdjustedTreatment]
    adjusted_ss: Value
    std_error: Value
    blocks: Sequence[GroupStatistics] = field(repr=False)


def analyze_incomplete_blocks(fit: Fit, preferred_factor: Factor) -> IncompleteBlocks | None:
    """Return None unless the two additive factors of `fit` form a balanced incomplete block design.

    In a symmetric design either factor can be the treatments, which are then `preferred_factor`.
    """
    factors = sorted(fit.model.factors, key=lambda factor: factor is not preferred_factor)
    for treatment, block in (factors, factors[::-1]):
        if concurrence := _find_concurrence(fit, treatment, block):
            return _compute_adjusted_totals(fit, treatment, block, concurrence)
    return None


def _find_concurrence(fit: Fit, treatment: Factor, block: Factor) -> int | None:
    """Return the number of blocks that each pair of levels of `treatment` shares, if it is constant."""
    treatment_count, block_count = len(treatment.levels), len(block.levels)
    block_size = fit.n // block_count
    # By Fisher's inequality, there are at least as many blocks as treatments.
    if not 1 < block_size < treatment_count <= block_count:
        return None
    has_equal_blocks = (block.level_sizes == block_size).all()
    if not has_equal_blocks or fit.cross_products.get_cells([treatment, block]).count < fit.n:
        return None
    incidence = np.zeros((treatment_count, block_count))
    incidence[treatment.codes, block.codes] = 1
    concurrences = np.unique((incidence @ incidence.T)[np.triu_indices(treatment_count, 1)])
    return int(concurrences[0]) if len(concurrences) == 1 else None


def _compute_adjusted_totals(
    fit: Fit, treatment: Factor, block: Factor, concurrence: int
) -> IncompleteBlocks:
    groups, blocks = compute_group_statistics(fit, treatment), compute_group_statistics(fit, block)
    block_size, treatment_count = to_value(blocks[0].n), Rational(len(groups))
    parameters = block_size, Rational(concurrence), treatment_count
    grand_mean = descriptives.summarize_sample(fit).mean
    block_totals = descriptives.split_by_level(treatment, [blocks[code].total for code in block.codes])

    treatments = []
    for group, block_total in zip(groups, map(sum_values, block_totals), strict=True):
        adjusted_total = designs.compute_adjusted_total(group.total, block_total, block_size)
        effect = designs.compute_intrablock_effect(adjusted_total, *parameters)
        treatments.append(
            AdjustedTreatment(
                group.level, group.total, block_total, adjusted_total, effect, grand_mean + effect
            )
        )
    square_sum = sum_values(row.adjusted_total**2 for row in treatments)
    return IncompleteBlocks(
        treatment_factor=treatment.label,
        block_factor=block.label,
        block_count=len(blocks),
        block_size=blocks[0].n,
        replication=groups[0].n,
        concurrence=concurrence,
        efficiency=designs.compute_efficiency_factor(
            Rational(concurrence), treatment_count, Rational(groups[0].n), block_size
        ),
        treatments=treatments,
        adjusted_ss=designs.compute_adjusted_treatment_ss(square_sum, *parameters),
        std_error=designs.compute_intrablock_standard_error(fit.ms_error, *parameters),
        blocks=blocks,
    )
