"""The symbols of the normal equations, and matrices as steps of a calculation."""

from collections.abc import Sequence
from itertools import chain
from math import lcm

from exactstat.arithmetic.value import Rational, Value
from exactstat.linear import matrices
from exactstat.linear.fit import Fit
from exactstat.render.document import ChainStep
from exactstat.render.math import (
    Math,
    MathMatrix,
    make_fraction,
    make_symbol,
)
from exactstat.solutions.worked.solution_builder import CalculationBuilder

MAX_MATRIX_ROW_COUNT = 16
MAX_MATRIX_COLUMN_COUNT = 8
MAX_DETAILED_COLUMN_COUNT = 5

# Digit limits for the integer matrix that remains after a common denominator is factored out.
MAX_ROW_DIGITS = 36
MAX_ENTRY_DIGITS = 9

X, Y_VECTOR, WEIGHT_MATRIX = (make_symbol(name, bold=True) for name in "XyW")


def format_xtx(fit: Fit) -> Math:
    """Return the symbol X′X or, if `fit` is weighted, X′WX."""
    return _format_weighted_transpose(fit) @ X


def format_xty(fit: Fit) -> Math:
    return _format_weighted_transpose(fit) @ Y_VECTOR


def build_matrix_step(builder: CalculationBuilder, entries: Sequence[Sequence[Value]]) -> ChainStep:
    sign = "=" if builder.are_displayed_exactly(*chain.from_iterable(entries)) else "≈"
    return ChainStep(sign, MathMatrix([[builder.format_value(entry) for entry in row] for row in entries]))


def build_factored_matrix_step(builder: CalculationBuilder, entries: matrices.MatrixEntries) -> ChainStep:
    """Show `entries` as 1/denominator times an integer matrix, if the integers are short."""
    denominator = find_common_denominator(entries)
    step = build_matrix_step(builder, [[entry * denominator for entry in row] for row in entries])
    return step if denominator == 1 else ChainStep("=", make_fraction(1, denominator) @ step.right)


def find_common_denominator(entries: matrices.MatrixEntries) -> int:
    """Return the least common denominator of `entries`; 1 if any is irrational or too long."""
    flat_entries = [*row for row in entries]
    fractions = [entry.fraction for entry in flat_entries if isinstance(entry, Rational)]
    denominator = lcm(*(int(ratio.q) for ratio in fractions))
    max_magnitude = max([denominator, *(abs(ratio) * denominator for ratio in fractions)])
    is_short = max_magnitude < 10 ** min(MAX_ENTRY_DIGITS, MAX_ROW_DIGITS // len(entries) - 1)
    return denominator if len(fractions) == len(flat_entries) and is_short else 1


def _format_weighted_transpose(fit: Fit) -> Math:
    return X.transpose() if fit.model.weights is None else X.transpose() @ WEIGHT_MATRIX
