"""The double integral for Dunnett's distribution, in double precision.

Each statistic is (λZ + σE)/S, with λ² + σ² = 1, one normal Z for all, and its own normal E. Given Z and S
they are independent. The trapezoid rule integrates over both, as in `range_integrals`.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from exactstat.distributions.range_integrals import (
    EPSILON,
    SQRT_TWO,
    SQRT_TWO_PI,
    Floats,
    build_deviation_quadrature,
    build_grid,
    choose_normal_step,
    compute_asymptotic_erfcx,
    compute_erfc,
)

# At least ten times the worst error found against 30-digit integrals.
RELATIVE_ERROR = 1e-13

# Terms are negligible if their logarithm is this far below that of the sum.
LOG_TOLERANCE = 45
MIN_ASYMPTOTIC_DEVIATE = 12 * SQRT_TWO
MIN_PROBABILITY = 1e-100

# The inner integral is shared by all tails of one design, so it is interpolated on panels of this width.
PANEL_WIDTH = 0.5
MIN_PANEL_WIDTH = 1 / 16
PANEL_DEGREE = 15


@lru_cache(maxsize=1024)
def compute_scaled_dunnett_tail(
    reduced_t: float, variances: tuple[float, ...], df: float
) -> tuple[float, float]:
    """Return P(max |T| > t) (1 + t²/df)^(df/2) and a bound on its relative error.

    `reduced_t` is t/√(1 + t²/df), and `variances` has σ² for each statistic.
    """
    count = len(variances)
    deviations, weights, _ = build_deviation_quadrature(count + 1, df)
    limits = reduced_t * deviations
    # Past this limit two statistics so rarely exceed it together that Bonferroni's bound is the tail.
    threshold = max(MIN_ASYMPTOTIC_DEVIATE, 2 * math.sqrt((LOG_TOLERANCE + math.log(count)) / min(variances)))
    is_asymptotic = limits >= threshold

    tails = np.empty_like(limits)
    tails[is_asymptotic] = count * compute_asymptotic_erfcx(limits[is_asymptotic] / SQRT_TWO)
    tails[~is_asymptotic] = _interpolate_scaled_tails(limits[~is_asymptotic], variances, PANEL_WIDTH)
    errors = _bound_relative_error(np.where(is_asymptotic, 0, limits))
    area = float(weights @ tails)
    return area, float(weights @ (tails * errors)) / area


def _bound_relative_error(limits: Floats) -> Floats:
    """Exponents of the size of the squared limit cancel in the integrand."""
    return RELATIVE_ERROR + 16 * EPSILON * limits**2


def _interpolate_scaled_tails(limits: Floats, variances: tuple[float, ...], width: float) -> Floats:
    """Evaluate the scaled tail at `limits` on panels of `width`, halving any that are inaccurate."""
    if width < MIN_PANEL_WIDTH:
        return _integrate_scaled_tails(limits, variances)
    tails, starts = np.empty_like(limits), limits // width * width
    for start in set(starts.tolist()):
        series, is_in_panel = _fit_panel(variances, start, width), starts == start
        tails[is_in_panel] = (
            _interpolate_scaled_tails(limits[is_in_panel], variances, width / 2)
            if series is None
            else series(limits[is_in_panel])
        )
    return tails


@lru_cache(maxsize=1024)
def _fit_panel(variances: tuple[float, ...], start: float, width: float) -> np.polynomial.Chebyshev | None:
    """Return the interpolant on the panel at `start`, or None unless its last terms are negligible."""
    series = np.polynomial.Chebyshev.interpolate(
        _integrate_scaled_tails, PANEL_DEGREE, [start, start + width], args=(variances,)
    )
    relative_remainder = np.abs(series.coef[-3:]).sum() / series.coef[0]
    return series if 8 * relative_remainder < _bound_relative_error(np.array(start)) else None


def _integrate_scaled_tails(limits: Floats, variances: tuple[float, ...]) -> Floats:
    distinct_variances, counts = np.unique(variances, return_counts=True)
    return np.array([_integrate_scaled_tail(limit, distinct_variances[:, None], counts) for limit in limits])


def _integrate_scaled_tail(limit: float, variances: Floats, counts: NDArray[np.intp]) -> float:
    """Return exp(`limit`²/2) P(max |λZ + σE| > `limit`), with `counts` statistics for each of `variances`."""
    loadings, deviations = np.sqrt(1 - variances), np.sqrt(variances)
    step = choose_normal_step(int(counts.sum())) * float(deviations.min())
    # Given that a statistic is at the limit, Z is near λ times the limit. The integrand is even in Z.
    reach = math.sqrt(2 * LOG_TOLERANCE)
    z = build_grid(max(0, limit * float(loadings.min()) - reach), limit * float(loadings.max()) + reach, step)
    log_tails = np.logaddexp(
        _compute_log_normal_tail((limit - loadings * z) / deviations),
        _compute_log_normal_tail((limit + loadings * z) / deviations),
    )
    tails = np.clip(np.exp(log_tails), MIN_PROBABILITY, 1 - EPSILON)
    union_ratio = -np.expm1(counts @ np.log1p(-tails)) / (counts @ tails)
    integrand = union_ratio * (counts @ np.exp(log_tails + (limit - z) * (limit + z) / 2))
    return float(np.where(z == 0, 1, 2) @ integrand) * step / SQRT_TWO_PI


def _compute_log_normal_tail(z: Floats) -> Floats:
    is_asymptotic = z >= MIN_ASYMPTOTIC_DEVIATE
    log_tails, far_z = np.empty_like(z), z[is_asymptotic]
    log_tails[~is_asymptotic] = np.log(compute_erfc(z[~is_asymptotic] / SQRT_TWO) / 2)
    log_tails[is_asymptotic] = np.log(compute_asymptotic_erfcx(far_z / SQRT_TWO) / 2) - far_z * far_z / 2
    return log_tails
