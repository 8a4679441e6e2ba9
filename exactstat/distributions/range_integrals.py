"""Double integrals for the studentized range of three or more groups, in double precision.

With W the range of k standard normals and S² a chi-square over its df, the tails are the expectations of P(W
> qS) and P(W ≤ qS). Every integrand is smooth and decays on both sides, so the trapezoid rule converges
geometrically; the step sizes keep the discretisation error below the rounding error.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

# At least five times the worst error found against 128-bit integrals, from 3 to 10,000 groups.
RELATIVE_ERROR = 1e-14
EPSILON = 2.0**-53

# An integrand is truncated where its logarithm is this far below its maximum.
LOG_CUTOFF = 60

# For a larger range, Bonferroni's bound equals the tail area to double precision.
BONFERRONI_THRESHOLD = 24
PANELS_PER_UNIT = 4
PANEL_NODES = 13
# A multiple range test needs each group count at only a few ranges, so panels are fitted on demand.
PANELS_PER_BLOCK = 8

SQRT_TWO = math.sqrt(2)
SQRT_TWO_PI = math.sqrt(2 * math.pi)


@lru_cache(maxsize=1024)
def compute_scaled_upper_tail(reduced_q: float, group_count: int, df: float) -> float:
    """Return P(Q > q) (1 + q²/2df)^(df/2), given `reduced_q` = q/√(1 + q²/2df).

    The factor exp(-w²/4) of P(W > w) combines with the chi-square density into another of the same shape.
    """
    deviations, weights, _ = build_deviation_quadrature(group_count, df)
    return float((weights * _compute_scaled_range_tail(reduced_q * deviations, group_count)).sum())


@lru_cache(maxsize=64)
def compute_log_scaled_lower_tail(q: float, group_count: int, df: float) -> tuple[float, float]:
    """Return log(P(Q ≤ `q`) / min(`q`, 1)^(k - 1)) and a bound on its error."""
    step = _choose_log_deviation_step(group_count, df + group_count)
    block = np.arange(32.0)
    log_terms, magnitudes = np.empty(0), np.empty(0)
    for nodes, stride in ((block, len(block)), (-1 - block, -len(block))):
        while True:
            log_weight = _compute_log_weight(nodes * step, df)
            log_range_cdf = _compute_log_scaled_range_cdf(q, np.exp(nodes * step), group_count)
            log_terms, magnitudes = (
                np.append(log_terms, log_weight + log_range_cdf),
                np.append(magnitudes, abs(log_weight) + abs(log_range_cdf)),
            )
            if log_terms[-1] < log_terms.max() - LOG_CUTOFF:
                break
            nodes = nodes + stride
    peak_index = log_terms.argmax()
    total = (
        np.exp(log_terms - log_terms[peak_index]).sum()
        * step
        / build_deviation_quadrature(group_count, df)[2]
    )
    # Rounding affects the logarithms and also w; `slope` bounds the sensitivity of the tail to w.
    slope = min(group_count, 16 * (1 + magnitudes[peak_index]))
    error = RELATIVE_ERROR + 4 * EPSILON * (magnitudes[peak_index] + slope)
    return float(log_terms[peak_index] + np.log(total)), float(error)


@lru_cache(maxsize=64)
def build_deviation_quadrature(group_count: int, df: float) -> tuple[Floats, Floats, float]:
    """Return nodes and weights for an expectation over S, uniform in log S, and the normalising constant."""
    step = _choose_log_deviation_step(group_count, df)
    spread = math.sqrt(LOG_CUTOFF / df)
    log_deviations = build_grid(-spread - spread**2, math.log1p(2 * spread), step)
    weights = np.exp(_compute_log_weight(log_deviations, df))
    return np.exp(log_deviations), weights / weights.sum(), float(weights.sum() * step)


def _choose_log_deviation_step(group_count: int, df: float) -> float:
    return 1 / (math.sqrt(5 * df) + 8 + 6 * math.log(group_count))


def _compute_log_weight(log_deviations: Floats, df: float) -> Floats:
    """Return the log density of log S minus its maximum: -(df/2)(e^x - 1 - x) at x = 2 log S."""
    x = 2 * log_deviations
    taylor = x * x * np.polyval([1 / math.factorial(n) for n in range(16, 1, -1)], x)
    return -df / 2 * np.where(abs(x) < 0.5, taylor, np.expm1(x) - x)


def _compute_scaled_range_tail(ranges: Floats, group_count: int) -> Floats:
    """Return exp(w²/4) P(W > w) for each w in `ranges`. It is within a few powers of ten of 1."""
    is_asymptotic = ranges >= BONFERRONI_THRESHOLD
    scaled = np.empty_like(ranges)
    if is_asymptotic.any():
        scaled[is_asymptotic] = (
            group_count * (group_count - 1) / 2 * compute_asymptotic_erfcx(ranges[is_asymptotic] / 2)
        )
    if not is_asymptotic.all():
        panel_offset, panel = np.modf(ranges[~is_asymptotic] * PANELS_PER_UNIT)
        x = 2 * panel_offset - 1
        horner = np.zeros_like(x)
        first_block, last_block = int(panel.min()) // PANELS_PER_BLOCK, int(panel.max()) // PANELS_PER_BLOCK
        table = np.hstack(
            [_fit_panel_polynomials(group_count, block) for block in range(first_block, last_block + 1)]
        )
        for coefficients in table.take(panel.astype(np.intp) - first_block * PANELS_PER_BLOCK, axis=1):
            horner *= x
            horner += coefficients
        scaled[~is_asymptotic] = horner
    return scaled


@lru_cache(maxsize=2048)
def _fit_panel_polynomials(group_count: int, block: int) -> Floats:
    """Interpolate the scaled tail at Chebyshev nodes: a column per panel of `block`, highest power first."""
    x = np.cos(np.pi * (np.arange(PANEL_NODES) + 0.5) / PANEL_NODES)
    panels = block * PANELS_PER_BLOCK + np.arange(PANELS_PER_BLOCK)
    ranges = (panels + (x[:, None] + 1) / 2) / PANELS_PER_UNIT
    tail_values = _integrate_scaled_tail(ranges.ravel(), group_count).reshape(ranges.shape)
    return np.asarray(np.linalg.solve(np.vander(x), tail_values), dtype=np.float64)


def _integrate_scaled_tail(ranges: Floats, group_count: int) -> Floats:
    """Integrate over the maximum, w/2 + t, the probability that the minimum is over w below it."""
    step = choose_normal_step(group_count)
    t = build_grid(-6.5, 10, step)
    half_width = ranges[:, None] / 2
    log_maximum_cdf = _compute_log_normal_cdf(half_width + t)
    erfc_argument = (half_width - t) / SQRT_TWO
    twice_lower_tail = compute_erfc(erfc_argument)
    conditional_probability = np.minimum(twice_lower_tail / 2 / np.exp(log_maximum_cdf), 1 - EPSILON)
    exceedance_probability = -np.expm1((group_count - 1) * np.log1p(-conditional_probability))
    integrand = (
        np.exp((group_count - 2) * log_maximum_cdf - t * t) * exceedance_probability / conditional_probability
    )
    integrand *= twice_lower_tail * _compute_exp_square(erfc_argument)
    return np.asarray(integrand.sum(axis=1) * (group_count * step / (2 * SQRT_TWO_PI)))


def _compute_log_scaled_range_cdf(q: float, deviations: Floats, group_count: int) -> Floats:
    """Return log(P(W ≤ `q` s) / min(`q`, 1)^(k - 1)) for each s in `deviations`."""
    step = min(choose_normal_step(group_count), 0.6 / math.sqrt(group_count))
    upper_limits = build_grid(-7, 10, step)
    log_terms = np.empty((len(deviations), len(upper_limits)))
    for row, deviation in zip(log_terms, deviations, strict=True):
        width = min(q * deviation, BONFERRONI_THRESHOLD)
        if width < 1:
            row[:] = np.log(_compute_mean_normal_density(upper_limits, width) * (deviation * max(q, 1)))
        else:
            row[:] = _compute_log_normal_mass(upper_limits, width) - math.log(min(q, 1))
    log_terms = (group_count - 1) * log_terms - upper_limits * upper_limits / 2
    peaks = log_terms.max(axis=1)
    return np.asarray(
        peaks + np.log(np.exp(log_terms - peaks[:, None]).sum(axis=1) * group_count * step / SQRT_TWO_PI)
    )


def build_grid(first: float, last: float, step: float) -> Floats:
    return np.arange(math.floor(first / step), math.ceil(last / step) + 1, dtype=np.float64) * step


def choose_normal_step(group_count: int) -> float:
    return 0.55 / (1 + math.log(group_count))


def _compute_mean_normal_density(upper_limits: Floats, width: float) -> Floats:
    """Average the normal density over `width` below `upper_limits`, by its Hermite series."""
    midpoint, half_width = upper_limits - width / 2, width / 2
    previous_term, term, correction = (
        np.zeros_like(upper_limits),
        np.ones_like(upper_limits),
        np.zeros_like(upper_limits),
    )
    for n in range(1, 31):
        previous_term, term = term, (midpoint * term - half_width * previous_term) * half_width / n
        if n % 2 == 0:
            correction += term / (n + 1)
    return np.asarray(np.exp(-midpoint * midpoint / 2) * (1 + correction) / SQRT_TWO_PI)


def _compute_log_normal_mass(upper_limits: Floats, width: float) -> Floats:
    """Return log P(`upper_limits` - `width` < Z < `upper_limits`), from the tails at both limits."""
    upper_limit_tail, lower_limit_tail = (
        compute_erfc(abs(upper_limits) / SQRT_TWO) / 2,
        compute_erfc(abs(upper_limits - width) / SQRT_TWO) / 2,
    )
    spans_zero = (upper_limits > 0) & (upper_limits < width)
    return np.log(
        abs(upper_limit_tail - lower_limit_tail),
        where=~spans_zero,
        out=np.log1p(-upper_limit_tail - lower_limit_tail),
    )


def _compute_log_normal_cdf(z: Floats) -> Floats:
    tail_area = compute_erfc(abs(z) / SQRT_TWO) / 2
    return np.where(z < 0, np.log(tail_area), np.log1p(-tail_area))


def compute_erfc(x: Floats) -> Floats:
    return np.fromiter(map(math.erfc, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def _compute_exp_square(x: Floats) -> Floats:
    """Return exp(`x`²). The leading half of `x` squares exactly, so no rounding error is amplified."""
    leading = x.astype(np.float32).astype(np.float64)
    return np.asarray(np.exp(leading * leading) * np.exp((x - leading) * (x + leading)))


def compute_asymptotic_erfcx(x: Floats) -> Floats:
    """Return exp(`x`²) erfc(`x`) for `x` ≥ 12, by its asymptotic series."""
    ratio = 1 / (2 * x * x)
    series = np.ones_like(x)
    for odd in range(25, 0, -2):
        series = 1 - odd * ratio * series
    return np.asarray(series / (x * math.sqrt(math.pi)))
