"""The conventional cut-offs for per-observation diagnostics, and the observations that exceed them."""

from dataclasses import dataclass

import numpy as np

from exactstat.arithmetic.value import Rational, Value, is_number
from exactstat.linear.diagnostics.observations import Observations
from exactstat.relations.catalogue import anova, comparisons

# Floats are right to 10 digits, so only a statistic this close to its cut-off is compared exactly.
TIE_TOLERANCE = 1e-8

VIF_CUTOFF = Rational(10)


@dataclass(frozen=True)
class CutoffCheck:
    """`observations` are the numbers of those whose `statistic` exceeds `cutoff` in absolute value."""

    statistic: str
    rule: str
    cutoff: Value
    observations: list[int]


def check_cutoffs(observations: Observations) -> list[CutoffCheck]:
    """Apply each cut-off to `observations`. In a rule, m is the number of coefficients."""
    fit = observations.fit
    if not (fit.rank and fit.df_error and fit.ss_error.compute_sign()):
        return []
    n, rank, df = Rational(fit.n), Rational(fit.rank), fit.error.df
    rules: list[tuple[str, str, Value]] = [
        ("leverage", "2m/n", 2 * rank / n),
        ("standardized", "2", Rational(2)),
    ]
    if fit.df_error > 1:
        rules += [
            ("studentized", "Bonferroni t", comparisons.compute_bonferroni_multiplier(fit.alpha, n, df - 1)),
            ("dffits", "2√(m/n)", 2 * (rank / n).sqrt()),
        ]
    rules += [
        ("cooks_distance", "4/n", 4 / n),
        ("cooks_distance", "median of F(m, n − m)", anova.compute_f_critical_value(Rational(1, 2), rank, df)),
    ]
    return [
        CutoffCheck(statistic, rule, cutoff, _find_exceedances(observations, statistic, cutoff))
        for statistic, rule, cutoff in rules
    ]


def _find_exceedances(observations: Observations, statistic: str, cutoff: Value) -> list[int]:
    def is_exactly_above(index: int) -> bool:
        value = getattr(observations[index], statistic)
        return is_number(value) and abs(value) > cutoff

    with np.errstate(all="ignore"):
        ratios = np.abs(observations.decimals[statistic]) / float(cutoff)
    # If the other rows fit perfectly, a row's statistic is undefined because it is infinite.
    ratios[np.isnan(ratios) & np.isfinite(observations.decimals["standardized"])] = np.inf
    return [
        observations.fit.model.sample.get_observation_number(index)
        for index in np.flatnonzero(ratios > 1 - TIE_TOLERANCE).tolist()
        if ratios[index] > 1 + TIE_TOLERANCE or is_exactly_above(index)
    ]
