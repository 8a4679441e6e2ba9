"""Formulas for the ANOVA table and the measures of fit derived from it."""

from exactstat.relations.formula import Operand, iterate_pairs, register_formula
from exactstat.relations.functions import f_critical, f_tail, sqrt

NULL_DISTRIBUTION_CONDITIONS = (
    "The errors are independent and normal with one variance, and the null hypothesis holds."
)


@register_formula("What the model explains is the total less the error.", lesson="pythagoras")
def compute_explained_ss(total: Operand, error: Operand) -> Operand:
    return total - error


@register_formula(
    "The extra sum of squares is the fall in the error from the reduced model to the full one.",
    lesson="extra-sum-of-squares",
)
def compute_extra_ss(error_reduced: Operand, error_full: Operand) -> Operand:
    return error_reduced - error_full


@register_formula("With the intercept alone, the error is the whole of the total.")
def compute_intercept_only_sse(total: Operand) -> Operand:
    return total


@register_formula("A mean square is a sum of squares over its degrees of freedom.")
def compute_mean_square(ss: Operand, df: Operand) -> Operand:
    return ss / df


@register_formula("F compares a mean square with the error's.")
def compute_f_ratio(ms_effect: Operand, ms_error: Operand) -> Operand:
    return ms_effect / ms_error


@register_formula(
    "The p value is the area of the F distribution beyond the observed F.",
    conditions=NULL_DISTRIBUTION_CONDITIONS,
    lesson="f-law",
)
def compute_f_p_value(f: Operand, df_effect: Operand, df_error: Operand) -> Operand:
    return f_tail(f, df_effect, df_error)


@register_formula("R² is the share of the total sum of squares that the model explains.")
def compute_r_squared(ss_model: Operand, ss_total: Operand) -> Operand:
    return ss_model / ss_total


@register_formula("Adjusted R² compares mean squares where R² compares sums of squares.")
def compute_adjusted_r_squared(ms_error: Operand, ss_total: Operand, df_total: Operand) -> Operand:
    return 1 - ms_error / compute_mean_square(ss_total, df_total)


@register_formula("A standard deviation is the root of a variance.")
def compute_standard_deviation(variance: Operand) -> Operand:
    return sqrt(variance)


@register_formula("η² is an effect's share of the total sum of squares.")
def compute_eta_squared(ss_effect: Operand, ss_total: Operand) -> Operand:
    return compute_r_squared(ss_effect, ss_total)


@register_formula("Partial R² is the share of the reduced model's error that the added terms explain.")
def compute_partial_r_squared(ss_extra: Operand, ss_error_reduced: Operand) -> Operand:
    return compute_r_squared(ss_extra, ss_error_reduced)


@register_formula("Partial η² is an effect's share of itself and the error together.")
def compute_partial_eta_squared(ss_effect: Operand, ss_error: Operand) -> Operand:
    return ss_effect / (ss_effect + ss_error)


@register_formula("ω² is η² less the share that chance alone would give the effect.")
def compute_omega_squared(
    ss_effect: Operand, df_effect: Operand, ms_error: Operand, ss_total: Operand
) -> Operand:
    return (ss_effect - df_effect * ms_error) / (ss_total + ms_error)


@register_formula(
    "With one factor, F and ω² determine each other.", conditions="The design is one-way.", is_shortcut=True
)
def compute_f_from_omega_squared(omega2: Operand, df_effect: Operand, n: Operand) -> Operand:
    return 1 + n * omega2 / (df_effect * (1 - omega2))


@register_formula("A mean is a sum over a count.")
def compute_mean(total: Operand, n: Operand) -> Operand:
    return total / n


@register_formula(
    "A sum of products of deviations is the raw sum less the product of the totals over n.",
    lesson="shortcut-formulas",
)
def compute_centred_sum(raw_sum: Operand, total_x: Operand, total_y: Operand, n: Operand) -> Operand:
    return raw_sum - total_x * total_y / n


@register_formula("A sample variance is the sum of squared deviations over n − 1.", lesson="why-n-minus-1")
def compute_sample_variance(ss: Operand, n: Operand) -> Operand:
    return ss / (n - 1)


@register_formula("The parts add up to the whole.")
def compute_partition_total(first: Operand, *remaining: Operand) -> Operand:
    return sum(remaining, first)


@register_formula("Deviations from a mean have one degree of freedom fewer than there are of them.")
def compute_centred_df(count: Operand) -> Operand:
    return count - 1


@register_formula(
    "Each mean or coefficient that is estimated takes one degree of freedom from the error.",
    lesson="hat-trace",
)
def compute_error_df(n: Operand, parameters: Operand) -> Operand:
    return n - parameters


@register_formula(
    "The degrees of freedom of two crossed factors multiply.",
    conditions="No cell is empty.",
    lesson="block-partition",
)
def compute_interaction_df(df_first: Operand, df_second: Operand) -> Operand:
    return df_first * df_second


@register_formula("Groups of one size hold their number times that size.")
def compute_balanced_count(groups: Operand, size: Operand) -> Operand:
    return groups * size


@register_formula(
    "F compares the explained share with the unexplained, each over its degrees of freedom.",
    is_shortcut=True,
    lesson="f-from-r-squared",
)
def compute_f_from_r_squared(r2: Operand, df_model: Operand, df_error: Operand) -> Operand:
    return (r2 / df_model) / ((1 - r2) / df_error)


@register_formula(
    "A partial F compares the gain in R² with the share that is still unexplained.",
    is_shortcut=True,
    lesson="f-from-r-squared",
)
def compute_f_from_r_squared_change(
    r2_full: Operand, r2_reduced: Operand, dropped: Operand, df_error: Operand
) -> Operand:
    return ((r2_full - r2_reduced) / dropped) / ((1 - r2_full) / df_error)


@register_formula(
    "Adjusted R² scales the unexplained share by the total degrees of freedom over the error's.",
    is_shortcut=True,
    lesson="adjusted-r-squared",
)
def compute_adjusted_r_squared_from_df(r2: Operand, df_total: Operand, df_error: Operand) -> Operand:
    return 1 - (1 - r2) * df_total / df_error


@register_formula("Adjusted R² charges R² for each coefficient that was estimated.", is_shortcut=True)
def compute_adjusted_r_squared_from_counts(r2: Operand, n: Operand, parameters: Operand) -> Operand:
    return 1 - (1 - r2) * (n - 1) / (n - parameters)


@register_formula("The critical value leaves α in the upper tail of the F distribution.")
def compute_f_critical_value(alpha: Operand, df_effect: Operand, df_error: Operand) -> Operand:
    return f_critical(alpha, df_effect, df_error)


@register_formula("The coefficient of variation is the standard deviation as a percentage of the mean.")
def compute_coefficient_of_variation(sd: Operand, mean: Operand) -> Operand:
    return 100 * sd / mean


@register_formula("The grand mean weights each group's mean by its size.", lesson="one-way-from-summaries")
def compute_grand_mean(n: Operand, *sizes_and_means: Operand) -> Operand:
    return compute_partition_total(*(size * mean for size, mean in iterate_pairs(sizes_and_means))) / n


@register_formula(
    "Each group adds its size times its mean's squared distance from the grand mean.",
    lesson="one-way-partition",
)
def compute_between_ss(grand_mean: Operand, *sizes_and_means: Operand) -> Operand:
    return compute_partition_total(
        *(size * (mean - grand_mean) ** 2 for size, mean in iterate_pairs(sizes_and_means))
    )


@register_formula(
    "Each group adds its variance times its degrees of freedom to the error.", lesson="one-way-from-summaries"
)
def compute_within_ss(*sizes_and_variances: Operand) -> Operand:
    return compute_partition_total(
        *((size - 1) * variance for size, variance in iterate_pairs(sizes_and_variances))
    )


@register_formula(
    "R² is what is left of 1 after the error's share of the total.", is_shortcut=True, lesson="pythagoras"
)
def compute_r_squared_from_error(ss_error: Operand, ss_total: Operand) -> Operand:
    return 1 - ss_error / ss_total


@register_formula("Both stand for the same quantity.")
def compute_identity(quantity: Operand) -> Operand:
    return quantity
