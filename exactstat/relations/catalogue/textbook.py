"""Formulas for calculation by hand. A fit obtains the same values from its cross products."""

from exactstat.relations.catalogue import comparisons, inference
from exactstat.relations.catalogue.anova import compute_partition_total, compute_within_ss
from exactstat.relations.formula import Operand, iterate_pairs, register_formula
from exactstat.relations.functions import (
    chi_square_critical,
    chi_square_tail,
    range_critical,
    t_critical,
    t_tail,
)


@register_formula(
    "A sum of squared deviations is the raw sum of squares less the squared total over n.",
    lesson="shortcut-formulas",
)
def compute_corrected_ss(raw_sum: Operand, total: Operand, n: Operand) -> Operand:
    return raw_sum - total**2 / n


@register_formula("What is left of a whole is the whole less its other parts.")
def compute_remainder(total: Operand, *parts: Operand) -> Operand:
    for part in parts:
        total = total - part
    return total


@register_formula(
    "Each mean adds its squared distance from the grand mean, once for each observation in it.",
    lesson="block-partition",
)
def compute_balanced_between_ss(size: Operand, grand_mean: Operand, *means: Operand) -> Operand:
    return size * compute_partition_total(*((mean - grand_mean) ** 2 for mean in means))


@register_formula("An inner product multiplies two lists term by term, and adds.")
def compute_inner_product(*factors: Operand) -> Operand:
    return compute_partition_total(*(first * second for first, second in iterate_pairs(factors)))


@register_formula("The error is what the fitted values leave of the raw sum of squares.", lesson="pythagoras")
def compute_error_from_normal_equations(raw_sum: Operand, *coefficients_and_products: Operand) -> Operand:
    return raw_sum - compute_inner_product(*coefficients_and_products)


@register_formula("Without an intercept, the slope is Σxy over Σx².", lesson="through-the-origin")
def compute_origin_slope(sum_xy: Operand, sum_xx: Operand) -> Operand:
    return sum_xy / sum_xx


@register_formula("The t ratio counts the standard errors from the hypothesised value to the estimate.")
def compute_t_from_null(estimate: Operand, null_value: Operand, std_error: Operand) -> Operand:
    return (estimate - null_value) / std_error


@register_formula("The area below t is, by symmetry, the area above −t.", lesson="t-law")
def compute_lower_p_value(t: Operand, df: Operand) -> Operand:
    return t_tail(-1 * t, df)


@register_formula("A one-sided test leaves all of α in one tail of the t distribution.")
def compute_one_sided_critical_value(alpha: Operand, df: Operand) -> Operand:
    return t_critical(alpha, df)


@register_formula(
    "A contrast of independent means has each squared weight over its group's size as variance factor.",
    lesson="contrasts",
)
def compute_contrast_variance_factor(*weights_and_sizes: Operand) -> Operand:
    return compute_partition_total(*(weight**2 / size for weight, size in iterate_pairs(weights_and_sizes)))


@register_formula("Every mean is paired once with every other.")
def compute_pair_count(groups: Operand) -> Operand:
    return groups * (groups - 1) / 2


@register_formula("The critical value leaves α in the upper tail of the studentized range.")
def compute_range_critical_value(alpha: Operand, groups: Operand, df: Operand) -> Operand:
    return range_critical(alpha, groups, df)


@register_formula("The critical value leaves the given area in the upper tail of the χ² distribution.")
def compute_chi_square_critical_value(area: Operand, df: Operand) -> Operand:
    return chi_square_critical(area, df)


@register_formula("The upper tail of the χ² distribution.")
def compute_chi_square_upper_area(statistic: Operand, df: Operand) -> Operand:
    return chi_square_tail(statistic, df)


@register_formula("A two-sided p value is twice the smaller tail.")
def compute_doubled_tail(smaller_tail: Operand) -> Operand:
    return 2 * smaller_tail


@register_formula(
    "A variance inflation factor is 1 over the share of a column that the others leave unexplained.",
    lesson="vif",
)
def compute_vif_from_r_squared(r2: Operand) -> Operand:
    return 1 / (1 - r2)


@register_formula("A pooled variance weights each sample's by its degrees of freedom.", lesson="pooled-t")
def compute_pooled_variance(
    n_first: Operand, variance_first: Operand, n_second: Operand, variance_second: Operand
) -> Operand:
    return compute_within_ss(n_first, variance_first, n_second, variance_second) / (n_first + n_second - 2)


# Compositions of catalogue formulas, which the fit and the marker share.


def compute_tukey_p_from_t(t: Operand, groups: Operand, df: Operand) -> Operand:
    return comparisons.compute_tukey_p_value(comparisons.compute_range_statistic(t), groups, df)


def compute_bonferroni_p_from_t(t: Operand, groups: Operand, df: Operand) -> Operand:
    """Return the p value for one of all pairs of `groups`. It is not clamped to 1."""
    unadjusted_p = inference.compute_two_sided_p_value(t, df)
    return comparisons.compute_bonferroni_p_value(unadjusted_p, compute_pair_count(groups))
