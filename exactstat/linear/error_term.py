"""The error term of a test or an estimate: the denominator of its F, and the scale of its standard error."""

from dataclasses import dataclass
from functools import cached_property

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, Undefined, Value, sum_values
from exactstat.relations.catalogue import anova, components

ERROR_LABEL = "Error"

# The significant digits of a weight in the label of a synthesized term.
WEIGHT_DIGITS = 4

NO_ERROR_DF = "there are no degrees of freedom left for error"
NONPOSITIVE_DENOMINATOR = Undefined("a synthesized mean square is not positive")

type MeanSquareCombination = tuple[tuple[Value, ErrorTerm], ...]
"""Mean squares with their nonzero weights."""


@dataclass(frozen=True, eq=False)
class ErrorTerm:
    """A sum of squares on `df` degrees of freedom, whose mean square estimates a variance."""

    sum_of_squares: Value
    df: Value
    label: str = ERROR_LABEL
    combination: MeanSquareCombination = ()
    """The mean squares of a synthesized term, whose `df` is Satterthwaite's."""

    @cached_property
    def mean_square(self) -> Value:
        return anova.compute_mean_square(self.sum_of_squares, self.df.attach_zero_reason(NO_ERROR_DF))

    @property
    def reported_df(self) -> int | Value:
        """`df` as an `int` if it is an integer, as results report it."""
        return int(self.df.fraction) if isinstance(self.df, Rational) and self.df.fraction.q == 1 else self.df


def evaluate_combination(combination: MeanSquareCombination) -> tuple[Value, Value]:
    """Return the value of `combination` and its Satterthwaite degrees of freedom."""
    parts = [(weight * error.mean_square, error.df) for weight, error in combination]
    total = sum_values(part for part, _ in parts)
    return total, parts[0][1] if len(parts) == 1 else components.compute_combination_df(
        total, *[*part for part in parts]
    )


def synthesize_error(combination: MeanSquareCombination) -> ErrorTerm:
    """Return the error term of `combination`, whose weights add up to 1."""
    if len(combination) == 1:
        return combination[0][1]
    label = " ".join(_format_part(weight, error.label) for weight, error in combination).removeprefix("+ ")
    mean_square, df = evaluate_combination(combination)
    if mean_square <= 0:
        mean_square = df = NONPOSITIVE_DENOMINATOR
    return ErrorTerm(mean_square * df, df, label, combination)


def _format_part(weight: Value, label: str) -> str:
    magnitude = "" if abs(weight) == Rational(1) else f"{round_value(abs(weight), WEIGHT_DIGITS)} "
    return f"{'+' if weight > 0 else '−'} {magnitude}{label}"
