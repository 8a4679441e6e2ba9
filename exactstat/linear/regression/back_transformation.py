"""Coefficients and predictions of a logged response, on the original scale."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactstat.arithmetic.elementary import compute_exp, compute_log
from exactstat.arithmetic.value import Rational, Value
from exactstat.linear.fit import Estimate
from exactstat.linear.formula.syntax import CallExpression, FormulaExpression
from exactstat.linear.inference.prediction import Prediction

LOGARITHM_BASES = {"log": "e", "log2": "2", "log10": "10"}


@dataclass(frozen=True)
class MedianRatio:
    """The base to the power of a coefficient: the factor on the median for each unit of `term`."""

    term: str
    estimate: Value
    lower: Value
    upper: Value


@dataclass(frozen=True)
class MedianPrediction:
    """`median_lower` and `median_upper` bound the median, and `lower` and `upper` a new observation."""

    at: str
    median: Value
    median_lower: Value
    median_upper: Value
    lower: Value
    upper: Value


@dataclass(frozen=True)
class BackTransformation:
    response: str
    base: str
    coefficients: Sequence[MedianRatio]
    predictions: Sequence[MedianPrediction]


def transform_back(
    response: FormulaExpression, coefficients: Sequence[Estimate], predictions: Sequence[Prediction]
) -> BackTransformation | None:
    """Undo the logarithm in `response`. Return None if it is not a logarithm."""
    if not isinstance(response, CallExpression) or response.function not in LOGARITHM_BASES:
        return None
    base = LOGARITHM_BASES[response.function]
    log_base = Rational(1) if base == "e" else compute_log(Rational(int(base)))

    def exponentiate_values(*values: Value) -> list[Value]:
        return [compute_exp(value * log_base) for value in values]

    return BackTransformation(
        response.argument.label,
        base,
        [
            MedianRatio(row.term, *exponentiate_values(row.estimate, row.lower, row.upper))
            for row in coefficients
        ],
        [
            MedianPrediction(
                row.label, *exponentiate_values(row.fit, row.mean_lower, row.mean_upper, row.lower, row.upper)
            )
            for row in predictions
        ],
    )
