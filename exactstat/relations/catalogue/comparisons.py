"""Formulas for pairwise comparisons of means and for Welch's tests."""

from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import f_critical, f_tail, range_tail, sqrt, t_critical


@register_formula("The standard error of a difference of two means pools the error.", lesson="contrasts")
def compute_difference_standard_error(ms_error: Operand, n_first: Operand, n_second: Operand) -> Operand:
    return sqrt(ms_error * (1 / n_first + 1 / n_second))


@register_formula("Bonferroni's method multiplies a p value by the number of comparisons.")
def compute_bonferroni_p_value(p: Operand, comparisons: Operand) -> Operand:
    return comparisons * p


@register_formula("Benjamini and Hochberg multiply a p value by the number of comparisons over its rank.")
def compute_benjamini_hochberg_p_value(p: Operand, comparisons: Operand, rank: Operand) -> Operand:
    return comparisons * p / rank


@register_formula("Bonferroni's intervals share α among the comparisons.")
def compute_bonferroni_multiplier(alpha: Operand, comparisons: Operand, df: Operand) -> Operand:
    return t_critical(alpha / (2 * comparisons), df)


@register_formula("The studentized range of two means is √2 times their |t|.", lesson="tukey")
def compute_range_statistic(t: Operand) -> Operand:
    return sqrt(2 * t**2)


@register_formula("Tukey's p value is the area beyond q of the studentized range of all the means.")
def compute_tukey_p_value(q: Operand, groups: Operand, df: Operand) -> Operand:
    return range_tail(q, groups, df)


@register_formula("Scheffé's method refers t²/(k − 1) to the F distribution of the whole factor.")
def compute_scheffe_p_value(t: Operand, groups: Operand, df: Operand) -> Operand:
    return f_tail(t**2 / (groups - 1), groups - 1, df)


@register_formula("Scheffé's intervals hold for every contrast at once.")
def compute_scheffe_multiplier(alpha: Operand, groups: Operand, df: Operand) -> Operand:
    return sqrt((groups - 1) * f_critical(alpha, groups - 1, df))


@register_formula("Without pooling, each mean brings its own group's variance.", lesson="welch")
def compute_unpooled_standard_error(
    variance_first: Operand, n_first: Operand, variance_second: Operand, n_second: Operand
) -> Operand:
    return sqrt(variance_first / n_first + variance_second / n_second)


@register_formula("The Welch-Satterthwaite degrees of freedom of an unpooled difference.", lesson="welch")
def compute_satterthwaite_df(
    variance_first: Operand, n_first: Operand, variance_second: Operand, n_second: Operand
) -> Operand:
    first, second = variance_first / n_first, variance_second / n_second
    return (first + second) ** 2 / (first**2 / (n_first - 1) + second**2 / (n_second - 1))


@register_formula("Welch weights each mean by its precision.")
def compute_welch_weight(n: Operand, variance: Operand) -> Operand:
    return n / variance


@register_formula("Each group adds (1 − w/W)²/(n − 1) to Welch's Λ.")
def compute_welch_lambda_term(weight: Operand, total_weight: Operand, n: Operand) -> Operand:
    return (1 - weight / total_weight) ** 2 / (n - 1)


@register_formula(
    "Welch's F is the weighted mean square between groups, shrunk for the uncertainty of the weights."
)
def compute_welch_f(weighted_ss: Operand, groups: Operand, welch_lambda: Operand) -> Operand:
    return weighted_ss / (groups - 1) / (1 + 2 * (groups - 2) * welch_lambda / (groups**2 - 1))


@register_formula("The denominator degrees of freedom of Welch's F.")
def compute_welch_df(groups: Operand, welch_lambda: Operand) -> Operand:
    return (groups**2 - 1) / (3 * welch_lambda)


@register_formula("A difference is the first mean less the second.")
def compute_difference(first: Operand, second: Operand) -> Operand:
    return first - second


@register_formula(
    "With groups of one size, every difference of two means has the same standard error.", lesson="contrasts"
)
def compute_balanced_standard_error(ms_error: Operand, size: Operand) -> Operand:
    return sqrt(2 * ms_error / size)


@register_formula("Bartlett's correction brings the mean of his statistic close to that of χ².")
def compute_bartlett_correction(groups: Operand, reciprocal_sum: Operand, df_error: Operand) -> Operand:
    return 1 + (reciprocal_sum - 1 / df_error) / (3 * (groups - 1))


@register_formula(
    "Bartlett's statistic compares the logarithm of the pooled variance with those of the groups."
)
def compute_bartlett_statistic(
    df_error: Operand, log_pooled_variance: Operand, log_variance_sum: Operand, correction: Operand
) -> Operand:
    return (df_error * log_pooled_variance - log_variance_sum) / correction
