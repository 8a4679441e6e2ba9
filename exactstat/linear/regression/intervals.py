"""Confidence intervals for the error variance σ² and for the correlation ρ."""

from dataclasses import dataclass

from exactstat.arithmetic.elementary import compute_log, compute_tanh
from exactstat.arithmetic.value import Rational, Undefined, Value
from exactstat.linear.fit import PERFECT_FIT, Fit
from exactstat.relations.catalogue import inference, regression_methods

MIN_CORRELATION_COUNT = 4


@dataclass(frozen=True)
class IntervalEstimate:
    estimate: Value
    lower: Value
    upper: Value


def estimate_error_variance(fit: Fit) -> IntervalEstimate:
    if not fit.df_error:
        return IntervalEstimate(fit.ms_error, fit.ms_error, fit.ms_error)
    operands = fit.ss_error, fit.alpha, fit.error.df
    return IntervalEstimate(
        fit.ms_error,
        regression_methods.compute_error_variance_lower(*operands),
        regression_methods.compute_error_variance_upper(*operands),
    )


def estimate_correlation(fit: Fit) -> IntervalEstimate | None:
    """Return r with Fisher's interval, or None unless `fit` is an unweighted simple regression."""
    if not fit.model.is_simple_regression or fit.model.weights is not None:
        return None
    z = compute_fisher_z(fit)
    if isinstance(z, Undefined):
        return IntervalEstimate(fit.r, z, z)
    n: Value = Rational(fit.n)
    margin = inference.compute_margin_of_error(
        inference.compute_normal_multiplier(fit.alpha),
        regression_methods.compute_fisher_standard_error(n),
    )
    return IntervalEstimate(fit.r, compute_tanh(z - margin), compute_tanh(z + margin))


def compute_fisher_z(fit: Fit) -> Value:
    """Return artanh r, or the reason that ρ has no interval."""
    if fit.n < MIN_CORRELATION_COUNT:
        return Undefined(f"an interval for ρ needs at least {MIN_CORRELATION_COUNT} observations")
    if fit.rank < 2:
        return Undefined("the predictor does not vary")
    if fit.ss_error.compute_sign() == 0:
        return Undefined(PERFECT_FIT)
    return compute_log((1 + fit.r) / (1 - fit.r)) / 2
