"""Worked solutions: the answer key of an analysis, as a document."""

from exactstat.solutions.worked.outline import build_solution
from exactstat.solutions.worked.variances import build_variance_solution

__all__ = ["build_solution", "build_variance_solution"]
