"""Tests and intervals for one estimate, and for variances."""

from exactstat.relations.catalogue.anova import NULL_DISTRIBUTION_CONDITIONS
from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import (
    chi_square_critical,
    compute_absolute_value,
    f_critical,
    normal_critical,
    normal_tail,
    sqrt,
    t_critical,
    t_tail,
)


@register_formula(
    "A standard error is the root of the error mean square times the estimate's variance factor.",
    lesson="variance-of-estimates",
)
def compute_standard_error(ms_error: Operand, variance_factor: Operand) -> Operand:
    return sqrt(ms_error * variance_factor)


@register_formula("The t ratio counts the standard errors from 0 to the estimate.")
def compute_t_ratio(estimate: Operand, std_error: Operand) -> Operand:
    return estimate / std_error


@register_formula("The column gives the size of t, without its sign.")
def compute_absolute_t(t: Operand) -> Operand:
    return compute_absolute_value(t)


@register_formula(
    "The two-sided p value is the area of both tails beyond |t|.",
    conditions=NULL_DISTRIBUTION_CONDITIONS,
    lesson="t-law",
)
def compute_two_sided_p_value(t: Operand, df: Operand) -> Operand:
    return 2 * t_tail(compute_absolute_value(t), df)


@register_formula(
    "The one-sided p value is the area above t.", conditions=NULL_DISTRIBUTION_CONDITIONS, lesson="t-law"
)
def compute_upper_p_value(t: Operand, df: Operand) -> Operand:
    return t_tail(t, df)


@register_formula("A two-sided interval leaves α/2 in each tail of the t distribution.", lesson="t-law")
def compute_t_multiplier(alpha: Operand, df: Operand) -> Operand:
    return t_critical(alpha / 2, df)


@register_formula("The margin of error is a critical value times the standard error.")
def compute_margin_of_error(multiplier: Operand, std_error: Operand) -> Operand:
    return multiplier * std_error


@register_formula("An interval starts one margin below the estimate.")
def compute_lower_limit(estimate: Operand, margin: Operand) -> Operand:
    return estimate - margin


@register_formula("An interval ends one margin above the estimate.")
def compute_upper_limit(estimate: Operand, margin: Operand) -> Operand:
    return estimate + margin


@register_formula(
    "The sum of squares for one estimate is its square over its variance factor.", lesson="added-column"
)
def compute_single_df_ss(estimate: Operand, variance_factor: Operand) -> Operand:
    return estimate**2 / variance_factor


@register_formula(
    "The statistic for one variance is (n − 1) s² over the hypothesised variance.", lesson="one-sample"
)
def compute_variance_statistic(df: Operand, variance: Operand, null_variance: Operand) -> Operand:
    return df * variance / null_variance


@register_formula("Two variances are compared by their ratio.")
def compute_variance_ratio(first_variance: Operand, second_variance: Operand) -> Operand:
    return first_variance / second_variance


@register_formula(
    "A limit for a variance is (n − 1) s² over a χ² critical value.",
    conditions="The data are normal.",
    lesson="one-sample",
)
def compute_variance_limit(df: Operand, variance: Operand, area: Operand) -> Operand:
    return df * variance / chi_square_critical(area, df)


@register_formula(
    "A limit for a ratio of variances is the observed ratio over an F critical value.",
    conditions="The two samples are independent and normal.",
    lesson="two-variances",
)
def compute_variance_ratio_limit(ratio: Operand, area: Operand, df1: Operand, df2: Operand) -> Operand:
    return ratio / f_critical(area, df1, df2)


@register_formula(
    "The standard error of a mean is the root of the variance over the count.", lesson="why-n-minus-1"
)
def compute_mean_standard_error(variance: Operand, n: Operand) -> Operand:
    return sqrt(variance / n)


@register_formula(
    "With one degree of freedom, F is the square of t.", is_shortcut=True, lesson="t-squared-is-f"
)
def compute_f_from_t(t: Operand) -> Operand:
    return t**2


@register_formula(
    "The one-sided p value, on the side where t fell, is the area beyond |t|.",
    conditions=NULL_DISTRIBUTION_CONDITIONS,
    lesson="t-law",
)
def compute_one_sided_p_value(t: Operand, df: Operand) -> Operand:
    return t_tail(compute_absolute_value(t), df)


@register_formula("The two-sided p value of z is the area of both normal tails beyond |z|.")
def compute_normal_p_value(z: Operand) -> Operand:
    return 2 * normal_tail(compute_absolute_value(z))


@register_formula("A large-sample interval leaves α/2 in each tail of the normal distribution.")
def compute_normal_multiplier(alpha: Operand) -> Operand:
    return normal_critical(alpha / 2)


@register_formula("An estimate lies midway between the ends of its interval.", is_shortcut=True)
def compute_midpoint(lower: Operand, upper: Operand) -> Operand:
    return (lower + upper) / 2


@register_formula("The margin of error is half the width of the interval.", is_shortcut=True)
def compute_half_width(lower: Operand, upper: Operand) -> Operand:
    return (upper - lower) / 2


@register_formula(
    "The p value of an F with one degree of freedom is that of its root as a t.",
    conditions=NULL_DISTRIBUTION_CONDITIONS,
)
def compute_single_df_p_value(f: Operand, df: Operand) -> Operand:
    return 2 * t_tail(sqrt(f), df)
