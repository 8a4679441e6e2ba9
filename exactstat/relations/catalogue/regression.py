"""The fitted line, correlation and prediction."""

from exactstat.relations.formula import Operand, iterate_pairs, register_formula
from exactstat.relations.functions import sqrt

SIMPLE_REGRESSION_CONDITIONS = "There is one predictor, and an intercept."


@register_formula(
    "The slope is Sxy over Sxx.", conditions=SIMPLE_REGRESSION_CONDITIONS, lesson="line-by-calculus"
)
def compute_slope(sxy: Operand, sxx: Operand) -> Operand:
    return sxy / sxx


@register_formula(
    "The line passes through the point of means.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    lesson="line-through-means",
)
def compute_intercept(mean_y: Operand, b1: Operand, mean_x: Operand) -> Operand:
    return mean_y - b1 * mean_x


@register_formula("The correlation is Sxy over the root of Sxx times Syy.")
def compute_correlation(sxy: Operand, sxx: Operand, syy: Operand) -> Operand:
    return sxy / sqrt(sxx * syy)


@register_formula("The sample covariance is Sxy over n − 1.")
def compute_covariance(sxy: Operand, n: Operand) -> Operand:
    return sxy / (n - 1)


@register_formula(
    "The slope is the covariance over the predictor's variance.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    is_shortcut=True,
)
def compute_slope_from_covariance(covariance: Operand, variance_x: Operand) -> Operand:
    return covariance / variance_x


@register_formula(
    "A correlation is tested by t on n − 2 degrees of freedom.", is_shortcut=True, lesson="t-squared-is-f"
)
def compute_correlation_t(r: Operand, n: Operand) -> Operand:
    return r * sqrt((n - 2) / (1 - r**2))


@register_formula("The correlation follows from the slope's t, and has its sign.", is_shortcut=True)
def compute_correlation_from_t(t: Operand, df_error: Operand) -> Operand:
    return t / sqrt(t**2 + df_error)


@register_formula(
    "A new value varies by its own error as well as by that of the fitted mean.", lesson="prediction-interval"
)
def compute_prediction_standard_error(ms_error: Operand, leverage: Operand) -> Operand:
    return sqrt(ms_error * (1 + leverage))


@register_formula("A new value of weight w has an error of variance σ²/w, beside that of the fitted mean.")
def compute_weighted_prediction_standard_error(
    ms_error: Operand, weight: Operand, leverage: Operand
) -> Operand:
    return sqrt(ms_error * (1 / weight + leverage))


@register_formula("The parameters are the slopes and the intercept.")
def compute_parameter_count(predictors: Operand) -> Operand:
    return predictors + 1


@register_formula(
    "The line explains the slope times Sxy.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    lesson="line-sums-of-squares",
)
def compute_line_ss(b1: Operand, sxy: Operand) -> Operand:
    return b1 * sxy


@register_formula(
    "The line explains the square of the slope times Sxx.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    is_shortcut=True,
    lesson="line-sums-of-squares",
)
def compute_line_ss_from_sxx(b1: Operand, sxx: Operand) -> Operand:
    return b1**2 * sxx


@register_formula(
    "R² is the square of the correlation between the observed and the fitted values.",
    is_shortcut=True,
    lesson="r-squared",
)
def compute_squared_correlation(r: Operand) -> Operand:
    return r**2


@register_formula(
    "The slope is the correlation times the ratio of the standard deviations.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    is_shortcut=True,
    lesson="slope",
)
def compute_slope_from_correlation(r: Operand, sd_y: Operand, sd_x: Operand) -> Operand:
    return r * sd_y / sd_x


@register_formula(
    "The more the predictor is spread, the smaller the slope's standard error.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    lesson="line-variances",
)
def compute_slope_standard_error(ms_error: Operand, sxx: Operand) -> Operand:
    return sqrt(ms_error / sxx)


@register_formula(
    "The intercept is the fitted mean at 0, and has its standard error.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    lesson="line-variances",
)
def compute_intercept_standard_error(ms_error: Operand, n: Operand, mean_x: Operand, sxx: Operand) -> Operand:
    return sqrt(ms_error * (1 / n + mean_x**2 / sxx))


@register_formula(
    "A point's leverage grows with its distance from the predictor's mean.",
    conditions=SIMPLE_REGRESSION_CONDITIONS,
    lesson="mean-interval",
)
def compute_line_leverage(n: Operand, x: Operand, mean_x: Operand, sxx: Operand) -> Operand:
    return 1 / n + (x - mean_x) ** 2 / sxx


@register_formula("A fitted value is the intercept plus each slope times its predictor.")
def compute_fitted_value(b0: Operand, *slopes_and_predictors: Operand) -> Operand:
    return sum((slope * x for slope, x in iterate_pairs(slopes_and_predictors)), b0)
