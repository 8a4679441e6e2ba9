"""Selection criteria, simultaneous intervals, calibration and Fisher's interval for a correlation.

A logarithm is an operand, so that every formula stays algebraic and can be inverted.
"""

from exactstat.relations.catalogue.regression import SIMPLE_REGRESSION_CONDITIONS
from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import chi_square_critical, f_critical, sqrt


@register_formula("Akaike's criterion adds 2 for each parameter to n times the logarithm of SSE/n.")
def compute_relative_aic(n: Operand, log_variance: Operand, parameters: Operand) -> Operand:
    return n * log_variance + 2 * parameters


@register_formula("Schwarz's criterion adds ln n for each parameter to n times the logarithm of SSE/n.")
def compute_relative_bic(n: Operand, log_variance: Operand, parameters: Operand, log_n: Operand) -> Operand:
    return n * log_variance + parameters * log_n


@register_formula("AIC adds 2 for each coefficient, and for σ², to −2 times the log-likelihood.")
def compute_aic(log_likelihood: Operand, parameters: Operand) -> Operand:
    return 2 * (parameters + 1) - 2 * log_likelihood


@register_formula("BIC adds ln n for each coefficient, and for σ², to −2 times the log-likelihood.")
def compute_bic(log_likelihood: Operand, parameters: Operand, log_n: Operand) -> Operand:
    return (parameters + 1) * log_n - 2 * log_likelihood


@register_formula(
    "Mallows's Cp measures a model's error in units of the full model's mean square.",
    lesson="selection-criteria",
)
def compute_mallows_cp(ss_error: Operand, ms_full: Operand, n: Operand, parameters: Operand) -> Operand:
    return ss_error / ms_full - (n - 2 * parameters)


@register_formula(
    "Scheffé's multiplier holds for every linear combination of a set of estimates at once.",
    lesson="working-hotelling",
)
def compute_projection_multiplier(alpha: Operand, df_family: Operand, df_error: Operand) -> Operand:
    return sqrt(df_family * f_critical(alpha, df_family, df_error))


@register_formula(
    "The lower limit for σ² is SSE over the upper critical value of χ².", lesson="chi-square-law"
)
def compute_error_variance_lower(ss_error: Operand, alpha: Operand, df: Operand) -> Operand:
    return ss_error / chi_square_critical(alpha / 2, df)


@register_formula(
    "The upper limit for σ² is SSE over the lower critical value of χ².", lesson="chi-square-law"
)
def compute_error_variance_upper(ss_error: Operand, alpha: Operand, df: Operand) -> Operand:
    return ss_error / chi_square_critical(1 - alpha / 2, df)


@register_formula("A one-sided limit for σ² leaves all of α in one tail of χ².", lesson="chi-square-law")
def compute_error_variance_bound(ss_error: Operand, alpha: Operand, df: Operand) -> Operand:
    return ss_error / chi_square_critical(1 - alpha, df)


@register_formula("Bonferroni's intervals each have an equal share of α.")
def compute_individual_confidence(alpha: Operand, intervals: Operand) -> Operand:
    return 1 - alpha / intervals


@register_formula(
    "Calibration solves the fitted line for x.", conditions=SIMPLE_REGRESSION_CONDITIONS, lesson="calibration"
)
def compute_calibration_estimate(y: Operand, b0: Operand, b1: Operand) -> Operand:
    return (y - b0) / b1


@register_formula(
    "A calibrated x has about the standard error of a new value there, over the size of the slope.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
)
def compute_calibration_standard_error(ms_error: Operand, b1: Operand, leverage: Operand) -> Operand:
    return sqrt(ms_error / b1**2 * (1 + leverage))


@register_formula(
    "Fieller's g is below 1 exactly when the slope is significant.", conditions=SIMPLE_REGRESSION_CONDITIONS
)
def compute_fieller_g(multiplier: Operand, ms_error: Operand, b1: Operand, sxx: Operand) -> Operand:
    return multiplier**2 * ms_error / (b1**2 * sxx)


@register_formula(
    "The exact calibration interval is centred further from the mean of x than the estimate is.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
)
def compute_fieller_centre(mean_x: Operand, distance: Operand, g: Operand) -> Operand:
    return mean_x + distance / (1 - g)


@register_formula(
    "The exact calibration interval holds each x whose prediction interval contains the observed response.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
)
def compute_fieller_margin(g: Operand, distance: Operand, sxx: Operand, n: Operand) -> Operand:
    return sqrt(g * (distance**2 + (1 - g) * sxx * (1 + 1 / n))) / (1 - g)


@register_formula(
    "Fisher's z has a standard error of about 1/√(n − 3).", conditions="The pairs are bivariate normal."
)
def compute_fisher_standard_error(n: Operand) -> Operand:
    return 1 / sqrt(n - 3)
