"""Formulas for the power of F and t tests."""

from exactstat.relations.catalogue.anova import compute_partition_total
from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import f_tail, noncentral_f_tail, noncentral_t_tail, sqrt

NORMAL_ERROR_CONDITIONS = "The errors are independent and normal with one variance."


@register_formula("A variance is the square of a standard deviation.")
def compute_variance_from_sd(sd: Operand) -> Operand:
    return sd**2


@register_formula("The effects are squared and added.")
def compute_effect_ss(*effects: Operand) -> Operand:
    return compute_partition_total(*(effect**2 for effect in effects))


@register_formula("Effects of which two differ by D have a sum of squares of at least D²/2.")
def compute_least_favourable_ss(max_difference: Operand) -> Operand:
    return max_difference**2 / 2


@register_formula(
    "The noncentrality of F is the sum of the squared effects, over all observations, in units of σ².",
    conditions="Every effect has the same number of observations.",
)
def compute_balanced_noncentrality(size: Operand, effect_ss: Operand, variance: Operand) -> Operand:
    return size * effect_ss / variance


@register_formula(
    "The noncentrality of F is the sum of squares of the true means, in units of σ².", lesson="power"
)
def compute_noncentrality(between_ss: Operand, variance: Operand) -> Operand:
    return between_ss / variance


@register_formula(
    "The noncentrality of F is the number of observations times the square of Cohen's f.", lesson="power"
)
def compute_noncentrality_from_f(n: Operand, effect_size: Operand) -> Operand:
    return n * effect_size**2


@register_formula("The noncentrality of F is the number of observations times Cohen's f².")
def compute_noncentrality_from_f_squared(n: Operand, f_squared: Operand) -> Operand:
    return n * f_squared


@register_formula("Cohen's f² is the explained share of the variance over the unexplained share.")
def compute_f_squared(r2: Operand) -> Operand:
    return r2 / (1 - r2)


@register_formula("Cohen's f² for added predictors is the gain in R² over the share still unexplained.")
def compute_partial_f_squared(r2_full: Operand, r2_reduced: Operand) -> Operand:
    return (r2_full - r2_reduced) / (1 - r2_full)


@register_formula("Printed power charts are indexed by φ, the root of λ over one more than the numerator df.")
def compute_chart_parameter(ncp: Operand, df_effect: Operand) -> Operand:
    return sqrt(ncp / (df_effect + 1))


@register_formula("A regression with an intercept spends one degree of freedom on it, and one on each slope.")
def compute_regression_error_df(n: Operand, predictors: Operand) -> Operand:
    return n - predictors - 1


@register_formula("The noncentrality of t counts the standard errors of a mean in the true difference.")
def compute_one_sample_noncentrality(effect_size: Operand, n: Operand) -> Operand:
    return effect_size * sqrt(n)


@register_formula("The noncentrality of t counts the standard errors of a difference in its true value.")
def compute_two_sample_noncentrality(effect_size: Operand, n_first: Operand, n_second: Operand) -> Operand:
    return effect_size / sqrt(1 / n_first + 1 / n_second)


@register_formula("Cohen's d is a difference in standard deviations.")
def compute_standardized_difference(difference: Operand, sd: Operand) -> Operand:
    return difference / sd


@register_formula("The standard error of a slope is σ over the root of Sxx.", lesson="line-variances")
def compute_true_slope_error(sd: Operand, sxx: Operand) -> Operand:
    return sd / sqrt(sxx)


@register_formula("A sum of squared deviations is n − 1 times the sample variance.")
def compute_ss_from_sd(n: Operand, sd: Operand) -> Operand:
    return (n - 1) * sd**2


@register_formula(
    "With random effects, the expected mean square between groups is σ² times 1 + nσ_τ²/σ².",
    lesson="random-effects",
)
def compute_mean_square_ratio(size: Operand, variance_ratio: Operand) -> Operand:
    return 1 + size * variance_ratio


@register_formula(
    "The power is the area of the noncentral F beyond the critical value.",
    conditions=NORMAL_ERROR_CONDITIONS,
    lesson="power",
)
def compute_f_power(critical: Operand, df_effect: Operand, df_error: Operand, ncp: Operand) -> Operand:
    return noncentral_f_tail(critical, df_effect, df_error, ncp)


@register_formula(
    "With random effects, F is a multiple of a central F, so the critical value is divided by that multiple.",
    conditions="The effects and errors are independent and normal, and the groups have one size.",
    lesson="random-effects",
)
def compute_random_power(critical: Operand, ratio: Operand, df_effect: Operand, df_error: Operand) -> Operand:
    return f_tail(critical / ratio, df_effect, df_error)


@register_formula(
    "The power is the area of the noncentral t above the critical value.",
    conditions=NORMAL_ERROR_CONDITIONS,
    lesson="noncentral-laws",
)
def compute_upper_t_power(critical: Operand, df: Operand, ncp: Operand) -> Operand:
    return noncentral_t_tail(critical, df, ncp)


@register_formula(
    "The area of t below minus the critical value is the area above it with the noncentrality reversed.",
    conditions=NORMAL_ERROR_CONDITIONS,
    lesson="noncentral-laws",
)
def compute_lower_t_power(critical: Operand, df: Operand, ncp: Operand) -> Operand:
    return noncentral_t_tail(critical, df, -1 * ncp)


@register_formula(
    "Both tails of t are one tail of t², which is an F with the noncentrality δ².",
    conditions=NORMAL_ERROR_CONDITIONS,
)
def compute_two_sided_t_power(
    critical: Operand, df_effect: Operand, df_error: Operand, ncp: Operand
) -> Operand:
    return noncentral_f_tail(critical**2, df_effect, df_error, ncp**2)


@register_formula("The probability of a Type II error is 1 less the power.")
def compute_type_two_error(power: Operand) -> Operand:
    return 1 - power
