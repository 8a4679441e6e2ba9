"""The log-likelihood and the information criteria of a fit."""

from dataclasses import dataclass

import numpy as np
from flint import arb

from exactstat.arithmetic.elementary import PI, compute_log
from exactstat.arithmetic.value import Enclosure, Rational, Value
from exactstat.data.numbers import Numbers
from exactstat.linear.decomposition.scalars import get_scalar
from exactstat.linear.fit import Fit
from exactstat.relations.catalogue import regression_methods


@dataclass(frozen=True)
class InformationCriteria:
    """`aic` and `bic` are those of R's AIC(). The relative ones omit a constant, as R's step() does."""

    log_likelihood: Value
    aic: Value
    bic: Value
    relative_aic: Value
    relative_bic: Value


def compute_criteria(fit: Fit) -> InformationCriteria:
    n, parameter_count = Rational(fit.n), Rational(fit.rank)
    log_variance, log_n = compute_log_variance(fit), compute_log(n)
    log_likelihood = -n / 2 * (compute_log(2 * PI) + log_variance + 1)
    if fit.model.weights is not None:
        log_likelihood += _sum_logarithms(fit.model.weights.numbers) / 2
    return InformationCriteria(
        log_likelihood,
        regression_methods.compute_aic(log_likelihood, parameter_count),
        regression_methods.compute_bic(log_likelihood, parameter_count, log_n),
        regression_methods.compute_relative_aic(n, log_variance, parameter_count),
        regression_methods.compute_relative_bic(n, log_variance, parameter_count, log_n),
    )


def compute_log_variance(fit: Fit) -> Value:
    """Return ln(SSE/n), the logarithm of the maximum-likelihood estimate of σ²."""
    return compute_log(fit.ss_error / fit.n)


def _sum_logarithms(numbers: Numbers) -> Value:
    def compute_ball(_: int) -> arb:
        values, codes = numbers.find_distinct()
        counts = np.bincount(codes).tolist()
        return sum((count * arb(get_scalar(values, row)).log() for row, count in enumerate(counts)), arb(0))

    return Enclosure(compute_ball, is_approximate=bool(numbers.error))
