"""Tail areas and critical values. Evaluation and imports are deferred until a ball is needed."""

from exactstat.distributions.distribution import INFINITE_DF, ContinuousDistribution
from exactstat.distributions.families import ChiSquare, F, Normal, T
lazy from exactstat.distributions.dunnett import Dunnett
lazy from exactstat.distributions.noncentral import NoncentralDistribution, create_noncentral
lazy from exactstat.distributions.parsing import parse_distribution
lazy from exactstat.distributions.studentized import StudentizedRange

__all__ = [
    "INFINITE_DF",
    "ChiSquare",
    "ContinuousDistribution",
    "Dunnett",
    "F",
    "NoncentralDistribution",
    "Normal",
    "StudentizedRange",
    "T",
    "create_noncentral",
    "parse_distribution",
]
