"""Calibration: the value of the predictor behind one new value of the response."""

from dataclasses import dataclass, field
from typing import Any

from exactstat.arithmetic.parsing import to_rational
from exactstat.arithmetic.value import Rational, Undefined, Value
from exactstat.errors import InputError
from exactstat.linear.fit import Fit
from exactstat.relations.catalogue import inference, regression, regression_methods

UNBOUNDED = Undefined("the slope is not significant, so the values of the predictor that fit are unbounded")


@dataclass(frozen=True)
class Calibration:
    """`lower` and `upper` are Fieller's exact limits. The approximate ones are `estimate` ± t `std_error`."""

    observed: Value
    estimate: Value
    lower: Value
    upper: Value
    std_error: Value
    approximate_lower: Value
    approximate_upper: Value
    g: Value
    extrapolation: str | None
    mean_x: Value = field(repr=False)
    sxx: Value = field(repr=False)


def compute_calibration(fit: Fit, observed_value: Any) -> Calibration:
    model = fit.model
    if not model.is_simple_regression or fit.rank < 2:
        raise InputError(
            "--calibrate needs a line on one numeric predictor that varies, as in 'y ~ x', not "
            f"{model.formula!r}."
        )
    model.require_unweighted("--calibrate")
    model.response.require_numbers("--calibrate")
    try:
        observed = Rational(to_rational(observed_value))
    except InputError as error:
        raise InputError(f"--calibrate takes one value of {model.response.label}. {error}") from None
    (term,), (b0, b1) = model.terms, map(fit.decomposition.get_coefficient, range(2))
    if not b1.compute_sign():
        raise InputError(f"--calibrate cannot solve the line for {term.label}, because its slope is 0.")
    if not fit.df_error:
        raise InputError("--calibrate needs degrees of freedom for error, and the model leaves none.")

    n, mean_x, sxx = Rational(fit.n), fit.compute_mean(term), fit.compute_centred_ss(term)
    estimate = regression_methods.compute_calibration_estimate(observed, b0, b1)
    leverage = regression.compute_line_leverage(n, estimate, mean_x, sxx)
    std_error = regression_methods.compute_calibration_standard_error(fit.ms_error, b1, leverage)
    margin = inference.compute_margin_of_error(fit.t_multiplier, std_error)

    g = regression_methods.compute_fieller_g(fit.t_multiplier, fit.ms_error, b1, sxx)
    centre = regression_methods.compute_fieller_centre(mean_x, estimate - mean_x, g) if g < 1 else UNBOUNDED
    exact_margin = regression_methods.compute_fieller_margin(g, estimate - mean_x, sxx, n)
    return Calibration(
        *(observed, estimate, centre - exact_margin, centre + exact_margin),
        *(std_error, estimate - margin, estimate + margin, g),
        *(_describe_extrapolation(fit, estimate), mean_x, sxx),
    )


def _describe_extrapolation(fit: Fit, estimate: Value) -> str | None:
    (term,) = fit.model.terms
    if term.numbers is None or not fit.model.has_raw_data:
        return None
    values, _ = term.numbers.find_distinct()
    is_inside = Rational(values[0] - values.error) <= estimate <= Rational(values[-1] + values.error)
    return None if is_inside else f"the estimate of {term.label} lies outside the range of the data"
