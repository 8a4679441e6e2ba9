"""Exact ANOVA and regression: fractions for answers, worked solutions, and proofs for every n."""

from exactstat.errors import InputError
lazy from exactstat.api.anova import anova
lazy from exactstat.api.check import check
lazy from exactstat.api.derive import derive
lazy from exactstat.api.distributions import F, chi2, q, t, z
lazy from exactstat.api.estimability import estimable
lazy from exactstat.api.examples import example
lazy from exactstat.api.exercise import exercise
lazy from exactstat.api.mark import mark
lazy from exactstat.api.power import power
lazy from exactstat.api.printouts import audit, complete
lazy from exactstat.api.proof import proof
lazy from exactstat.api.regression import regress
lazy from exactstat.api.solve import solve
lazy from exactstat.api.t_tests import ttest
lazy from exactstat.api.variance import variance
lazy from exactstat.arithmetic.value import Undefined

__all__ = [
    "F",
    "InputError",
    "Undefined",
    "anova",
    "audit",
    "check",
    "chi2",
    "complete",
    "derive",
    "estimable",
    "example",
    "exercise",
    "mark",
    "power",
    "proof",
    "q",
    "regress",
    "solve",
    "t",
    "ttest",
    "variance",
    "z",
]
