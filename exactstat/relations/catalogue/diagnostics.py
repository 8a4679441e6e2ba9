"""Formulas for residuals, influence and collinearity."""

from exactstat.relations.formula import Operand, register_formula
from exactstat.relations.functions import sqrt


@register_formula("A residual is the observed value less the fitted one.")
def compute_residual(observed: Operand, fitted: Operand) -> Operand:
    return observed - fitted


@register_formula("A residual times the root of its weight is on the scale of an observation of weight 1.")
def compute_weighted_residual(residual: Operand, weight: Operand) -> Operand:
    return residual * sqrt(weight)


@register_formula(
    "A standardized residual is a residual over its own standard error.", lesson="variance-of-residuals"
)
def compute_standardized_residual(residual: Operand, ms_error: Operand, leverage: Operand) -> Operand:
    return residual / sqrt(ms_error * (1 - leverage))


@register_formula(
    "A row's error of prediction from the other rows is its residual over 1 − h.", lesson="leave-one-out"
)
def compute_deleted_residual(residual: Operand, leverage: Operand) -> Operand:
    return residual / (1 - leverage)


@register_formula(
    "Leaving a row out takes e²/(1 − h) from the error sum of squares, and one degree of freedom.",
    lesson="leave-one-out",
)
def compute_deleted_mean_square(
    ss_error: Operand, df_error: Operand, residual: Operand, leverage: Operand
) -> Operand:
    return (ss_error - residual**2 / (1 - leverage)) / (df_error - 1)


@register_formula(
    "Cook's distance measures how far all the fitted values move when a row is left out.",
    lesson="leave-one-out",
)
def compute_cooks_distance(standardized: Operand, leverage: Operand, rank: Operand) -> Operand:
    return standardized**2 * leverage / (rank * (1 - leverage))


@register_formula("DFFITS counts the standard errors by which a row moves its own fitted value.")
def compute_dffits(studentized: Operand, leverage: Operand) -> Operand:
    return studentized * sqrt(leverage / (1 - leverage))


@register_formula(
    "A variance inflation factor is a coefficient's variance over what it would be with no other predictor.",
    lesson="vif",
)
def compute_variance_inflation(variance_factor: Operand, sxx: Operand) -> Operand:
    return variance_factor * sxx


@register_formula("The Durbin-Watson statistic compares the steps between residuals with their size.")
def compute_durbin_watson(ss_differences: Operand, ss_error: Operand) -> Operand:
    return ss_differences / ss_error


@register_formula("DFBETAS counts the standard errors by which a row moves one coefficient.")
def compute_dfbetas(
    studentized: Operand, leverage: Operand, column_residual: Operand, variance_factor: Operand
) -> Operand:
    return studentized * column_residual * sqrt(variance_factor / (1 - leverage))


@register_formula("Koenker's statistic is n times the R² of the squared residuals on the fitted values.")
def compute_breusch_pagan_statistic(n: Operand, r: Operand) -> Operand:
    return n * r**2
