"""Simultaneous confidence intervals: the Bonferroni, Working-Hotelling and Scheffé families."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.fit import Fit
from exactstat.linear.inference.hypotheses import HypothesisTest
from exactstat.linear.inference.prediction import Prediction
from exactstat.relations.catalogue import comparisons, inference, regression_methods

FAMILY_TITLES = {"bonferroni": "Bonferroni", "working-hotelling": "Working-Hotelling", "scheffe": "Scheffé"}


@dataclass(frozen=True)
class SimultaneousInterval:
    term: str
    estimate: Value
    std_error: Value
    lower: Value
    upper: Value


@dataclass(frozen=True)
class IntervalFamily:
    """Intervals that hold jointly: `intervals` for means or coefficients, `new_intervals` for new values."""

    method: str
    multiplier: Value
    intervals: Sequence[SimultaneousInterval]
    new_multiplier: Value | None
    new_intervals: Sequence[SimultaneousInterval]
    dimension: int = field(repr=False)
    """The count in `multiplier`: of intervals for Bonferroni, and otherwise of independent estimates."""
    individual_predictions: Sequence[Prediction] = field(repr=False)

    @property
    def predictions(self) -> list[Prediction]:
        """The predictions, with simultaneous limits."""
        return [
            replace(
                prediction, mean_lower=mean.lower, mean_upper=mean.upper, lower=new.lower, upper=new.upper
            )
            for prediction, mean, new in zip(
                self.individual_predictions, self.intervals, self.new_intervals, strict=False
            )
        ]


def compute_family(
    fit: Fit, method_name: str, predictions: Sequence[Prediction], tests: Sequence[HypothesisTest]
) -> IntervalFamily:
    """Return the family of `predictions`, of the estimates of `tests` or, without either, of coefficients."""
    if (method := str(method_name).casefold().replace("é", "e")) not in FAMILY_TITLES:
        raise InputError(f"--family has no method {method_name!r}. {suggest_choices(method, FAMILY_TITLES)}")
    if predictions and tests:
        raise InputError("--family covers either --predict or --test, not both. Run the command for each.")
    if not (fit.df_error and fit.rank):
        raise InputError("--family needs a coefficient, and degrees of freedom for error.")

    def compute_multiplier(count: int) -> Value:
        formula = (
            comparisons.compute_bonferroni_multiplier
            if method == "bonferroni"
            else regression_methods.compute_projection_multiplier
        )
        return formula(fit.alpha, Rational(count), fit.error.df)

    members = _list_members(fit, predictions, tests)
    # The band of Working and Hotelling covers the whole surface, and Scheffé's method covers the span of
    # the members, which has no more dimensions than there are members.
    dimension = {"bonferroni": len(members), "scheffe": min(len(members), fit.rank)}.get(method, fit.rank)
    multiplier = compute_multiplier(dimension)
    intervals = [_build_interval(*member, multiplier) for member in members]
    if not predictions:
        return IntervalFamily(method, multiplier, intervals, None, [], dimension, [])

    new_multiplier = compute_multiplier(len(predictions))
    new_intervals = [
        _build_interval(prediction.label, prediction.fit, prediction.new_std_error, new_multiplier)
        for prediction in predictions
    ]
    return IntervalFamily(
        method, multiplier, intervals, new_multiplier, new_intervals, dimension, predictions
    )


def _list_members(
    fit: Fit, predictions: Sequence[Prediction], tests: Sequence[HypothesisTest]
) -> list[tuple[str, Value, Value]]:
    """Return the label, estimate and standard error of each member of the family."""
    members = [(prediction.label, prediction.fit, prediction.std_error) for prediction in predictions]
    for test in tests:
        if test.estimate is None or test.std_error is None:
            raise InputError(
                f"--family needs one equation in each --test, and {test.hypothesis!r} has {test.df}. "
                "Give each its own --test."
            )
        members.append((test.hypothesis, test.estimate, test.std_error))
    coefficients = (fit.coefficients[column] for column in fit.fitted_columns)
    return members or [(row.term, row.estimate, row.std_error) for row in coefficients]


def _build_interval(label: str, estimate: Value, std_error: Value, multiplier: Value) -> SimultaneousInterval:
    margin = inference.compute_margin_of_error(multiplier, std_error)
    limits = inference.compute_lower_limit(estimate, margin), inference.compute_upper_limit(estimate, margin)
    return SimultaneousInterval(label, estimate, std_error, *limits)
