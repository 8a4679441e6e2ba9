"""Tests of the errors' independence, constant variance and normality, from the residuals."""

from dataclasses import dataclass
from math import comb, exp, log, sqrt
from statistics import NormalDist

import numpy as np
from flint import arb
from numpy.polynomial.polynomial import polyval

from exactstat.arithmetic.value import Enclosure, Rational, Value
from exactstat.distributions import Normal
from exactstat.errors import InputError
from exactstat.linear.decomposition.floats import FloatArray
from exactstat.linear.diagnostics.observations import Observations
from exactstat.relations.catalogue import diagnostics, textbook

# The residuals are floats that are right to 10 digits. This bounds the error of a correlation of them.
CORRELATION_ERROR = 1e-9
MIN_RELATIVE_SPREAD = 1e-9

MIN_SHAPIRO_WILK_COUNT, MAX_SHAPIRO_WILK_COUNT = 4, 5000
MAX_RUNS_COUNT = 5000

# Polynomials of Royston's approximation (Applied Statistics algorithm R94), lowest degree first.
_LAST_WEIGHT_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_MAX_SMALL_SAMPLE_COUNT = 11
_SMALL_SAMPLE_BOUND = (-2.273, 0.459)
_SMALL_SAMPLE_MEAN = (0.5440, -0.39978, 0.025054, -0.0006714)
_SMALL_SAMPLE_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
_LARGE_SAMPLE_MEAN = (-1.5861, -0.31082, -0.083751, 0.0038915)
_LARGE_SAMPLE_LOG_SD = (-0.4803, -0.082676, 0.0030302)


@dataclass(frozen=True)
class RunsTest:
    """`p` is the probability of at most `run_count` runs, given the counts of the signs."""

    positive_count: int
    negative_count: int
    run_count: int
    p: Value


@dataclass(frozen=True)
class BreuschPaganTest:
    """`r` is the correlation of the squared residuals with the fitted values."""

    r: Value
    statistic: Value
    p: Value


@dataclass(frozen=True)
class ShapiroWilkTest:
    statistic: Value
    p: Value


def run_runs_test(observations: Observations) -> RunsTest:
    """Count the runs of one sign among the nonzero residuals, in the order of the data."""
    _check_count("The runs test", len(observations), 2, MAX_RUNS_COUNT)
    residuals = observations.decimals["residual"]
    is_positive = residuals[residuals != 0] > 0
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    if not (positives and negatives):
        raise InputError("The runs test needs residuals of both signs.")
    run_count = 1 + int(np.count_nonzero(np.diff(is_positive)))
    # A sequence of r runs splits one sign into ⌈r/2⌉ runs and the other into ⌊r/2⌋.
    arrangement_count = sum(
        comb(first - 1, (runs - 1) // 2) * comb(second - 1, runs // 2 - 1)
        for runs in range(2, run_count + 1)
        for first, second in ((positives, negatives), (negatives, positives))
    )
    return RunsTest(
        positives, negatives, run_count, Rational(arrangement_count, comb(positives + negatives, positives))
    )


def run_breusch_pagan_test(observations: Observations) -> BreuschPaganTest:
    """Run Koenker's form of the test, with the fitted values as the one regressor."""
    fitted = observations.decimals["fitted"]
    squares = observations.scale_residuals(observations.decimals["residual"]) ** 2
    r = _compute_correlation({"fitted values": fitted, "squared residuals": squares})
    statistic = diagnostics.compute_breusch_pagan_statistic(Rational(len(fitted)), r)
    return BreuschPaganTest(r, statistic, textbook.compute_chi_square_upper_area(statistic, Rational(1)))


def run_shapiro_wilk_test(observations: Observations) -> ShapiroWilkTest:
    """Run the test on the residuals, with Royston's approximations to its weights and distribution."""
    n = len(observations)
    _check_count("The Shapiro-Wilk test", n, MIN_SHAPIRO_WILK_COUNT, MAX_SHAPIRO_WILK_COUNT)
    residuals = np.sort(observations.scale_residuals(observations.decimals["residual"]))
    w = _compute_correlation({"weights": _compute_shapiro_wilk_weights(n), "residuals": residuals}) ** 2

    def compute_score(bits: int) -> arb:
        deficit = 1 - w.compute_ball(bits)
        # W may equal 1 to within its error, and every W that near has a p value of 1 to 6 digits.
        transformed = deficit.max(arb(10 * CORRELATION_ERROR)).log()
        if n > _MAX_SMALL_SAMPLE_COUNT:
            mean, log_sd = polyval(log(n), _LARGE_SAMPLE_MEAN), polyval(log(n), _LARGE_SAMPLE_LOG_SD)
        else:
            transformed = -(float(polyval(n, _SMALL_SAMPLE_BOUND)) - transformed).log()
            mean, log_sd = polyval(n, _SMALL_SAMPLE_MEAN), polyval(n, _SMALL_SAMPLE_LOG_SD)
        return (transformed - float(mean)) / exp(log_sd)

    return ShapiroWilkTest(w, Normal().sf(Enclosure(compute_score, is_approximate=True)))


def compute_normal_scores(n: int) -> FloatArray:
    """Return Blom's approximation to the expected order statistics of `n` standard normal values."""
    return np.array([NormalDist().inv_cdf((rank + 0.625) / (n + 0.25)) for rank in range(n)])


def _compute_shapiro_wilk_weights(n: int) -> FloatArray:
    scores = compute_normal_scores(n)
    weights: FloatArray = scores / np.linalg.norm(scores)
    corrections = _LAST_WEIGHT_CORRECTIONS[: 2 if n > 5 else 1]
    for index, correction in enumerate(corrections):
        weights[-1 - index] += polyval(1 / sqrt(n), correction)
        weights[index] = -weights[-1 - index]
    count = len(corrections)
    weights[count:-count] *= sqrt(1 - 2 * np.sum(weights[:count] ** 2)) / np.linalg.norm(
        weights[count:-count]
    )
    return weights


def _compute_correlation(columns: dict[str, FloatArray]) -> Value:
    """Return the correlation of the two `columns`, by name, with a bound on its rounding error."""
    scaled_columns, amplification = [], 1.0
    for name, column in columns.items():
        magnitude = np.abs(column).max()
        if not np.ptp(column) > MIN_RELATIVE_SPREAD * magnitude:
            raise InputError(f"The test is undefined, because the {name} are equal to 9 digits.")
        scaled_columns.append(column / magnitude)
        # Centring cancels the leading digits of a column whose mean is large beside its spread.
        amplification = max(amplification, abs(scaled_columns[-1].mean()) / scaled_columns[-1].std() / 10)
    first, second = scaled_columns
    r = float(np.corrcoef(first, second)[0, 1])
    return Enclosure(lambda _: arb(r, CORRELATION_ERROR * amplification), is_approximate=True)


def _check_count(test_name: str, n: int, min_count: int, max_count: int) -> None:
    if not min_count <= n <= max_count:
        raise InputError(f"{test_name} takes {min_count} to {max_count:,} observations, and there are {n:,}.")
