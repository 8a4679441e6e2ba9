"""Formulas for two-level factorials, balanced incomplete blocks and Tukey's test for nonadditivity."""

from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import sqrt

TWO_LEVEL_CONDITIONS = "Half of the n observations are at each sign."
INCOMPLETE_BLOCK_CONDITIONS = "Every pair of treatments shares the same number of blocks."


@register_formula(
    "An effect is the mean at the plus sign less the mean at the minus sign.",
    conditions=TWO_LEVEL_CONDITIONS,
    lesson="two-level-effects",
)
def compute_factorial_effect(contrast: Operand, n: Operand) -> Operand:
    return contrast / (n / 2)


@register_formula(
    "An effect's sum of squares is its squared contrast over n.",
    conditions=TWO_LEVEL_CONDITIONS,
    lesson="two-level-effects",
)
def compute_factorial_ss(contrast: Operand, n: Operand) -> Operand:
    return contrast**2 / n


@register_formula(
    "An effect is a difference of two means of n/2 observations each.",
    conditions=TWO_LEVEL_CONDITIONS,
    lesson="two-level-effects",
)
def compute_effect_standard_error(ms_error: Operand, n: Operand) -> Operand:
    return sqrt(4 * ms_error / n)


@register_formula(
    "Lenth estimates a standard error by 1.5 times the median size of the effects.",
    conditions="Most of the true effects are 0.",
)
def compute_lenth_scale(median: Operand) -> Operand:
    return 3 * median / 2


@register_formula(
    "A treatment meets k − 1 others in each of its r blocks, and meets each of them equally often.",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
)
def compute_concurrence(replication: Operand, block_size: Operand, groups: Operand) -> Operand:
    return replication * (block_size - 1) / (groups - 1)


@register_formula(
    "The efficiency compares a difference's precision with that in complete blocks of equal replication.",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
)
def compute_efficiency_factor(
    concurrence: Operand, groups: Operand, replication: Operand, block_size: Operand
) -> Operand:
    return concurrence * groups / (replication * block_size)


@register_formula(
    "A difference has the variance 2σ²/b in b complete blocks, and 2kσ²/(λa) in b incomplete ones.",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
)
def compute_equal_blocks_efficiency(
    concurrence: Operand, groups: Operand, blocks: Operand, block_size: Operand
) -> Operand:
    return concurrence * groups / (blocks * block_size)


@register_formula("An adjusted total is a treatment's total less the means of the blocks that hold it.")
def compute_adjusted_total(total: Operand, block_total: Operand, block_size: Operand) -> Operand:
    return total - block_total / block_size


@register_formula(
    "A treatment's effect within blocks is k/(λa) times its adjusted total.",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
    lesson="incomplete-blocks",
)
def compute_intrablock_effect(
    adjusted_total: Operand, block_size: Operand, concurrence: Operand, groups: Operand
) -> Operand:
    return block_size * adjusted_total / (concurrence * groups)


@register_formula(
    "The adjusted sum of squares for treatments is k/(λa) times the sum of the squared adjusted totals.",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
    lesson="incomplete-blocks",
)
def compute_adjusted_treatment_ss(
    square_sum: Operand, block_size: Operand, concurrence: Operand, groups: Operand
) -> Operand:
    return block_size * square_sum / (concurrence * groups)


@register_formula(
    "Every difference of two adjusted means has the variance 2kσ²/(λa).",
    conditions=INCOMPLETE_BLOCK_CONDITIONS,
)
def compute_intrablock_standard_error(
    ms_error: Operand, block_size: Operand, concurrence: Operand, groups: Operand
) -> Operand:
    return sqrt(2 * block_size * ms_error / (concurrence * groups))


@register_formula("A sum of squares between totals of equal size is their squares over it, less G²/n.")
def compute_ss_from_totals(square_sum: Operand, size: Operand, total: Operand, n: Operand) -> Operand:
    return square_sum / size - total**2 / n


@register_formula(
    "Tukey's coefficient is the slope of the response on the product of its row and column effects.",
    lesson="nonadditivity",
)
def compute_nonadditivity_coefficient(
    product_sum: Operand, row_squares: Operand, column_squares: Operand
) -> Operand:
    return product_sum / (row_squares * column_squares)


@register_formula(
    "The sum of squares for nonadditivity is that of the slope on the product of row and column effects.",
    lesson="nonadditivity",
)
def compute_nonadditivity_ss(product_sum: Operand, row_squares: Operand, column_squares: Operand) -> Operand:
    return product_sum**2 / (row_squares * column_squares)
