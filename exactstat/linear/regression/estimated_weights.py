"""Weights that are estimated from the absolute residuals of an unweighted fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from flint import arb, ctx, fmpq

from exactstat.arithmetic.value import Rational, Value
from exactstat.data import limbs
from exactstat.data.numbers import Numbers
from exactstat.errors import InputError
from exactstat.linear.decomposition.cross_products import create_cross_products
from exactstat.linear.diagnostics.float_leverages import find_row_offsets
from exactstat.linear.fit import Fit
from exactstat.linear.model import Covariate, Model, Response
from exactstat.linear.regression.dense_rows import convert_numbers

MAX_ROW_COUNT = 200_000
MAX_ENTRY_COUNT = 1_000_000
PRECISION_BITS = 256

ZERO = Rational(0)


@dataclass(frozen=True)
class WeightEstimation:
    """`sd_fit` regresses the absolute residuals of `ordinary_fit` on the same terms."""

    ordinary_fit: Fit
    sd_fit: Fit
    weights: Covariate


def estimate_weights(model: Model, alpha: Value) -> WeightEstimation:
    """Return the weights 1/ŝ², where ŝ is the fitted absolute residual under `model`."""
    model.require_raw_data("--estimate-weights")
    response = model.response.require_numbers("--estimate-weights")
    max_row_count = min(MAX_ROW_COUNT, MAX_ENTRY_COUNT // max(1, len(model.terms)))
    if len(response) > max_row_count:
        raise InputError(
            f"--estimate-weights takes up to {max_row_count:,} rows for this model, not {len(response):,}."
        )
    ordinary_fit = Fit(model, create_cross_products(model), alpha)
    residuals = response - _compute_fitted_values(ordinary_fit)
    sd_model = replace(model, response=Response.from_numbers("|e|", abs(residuals)))
    sd_fit = Fit(sd_model, create_cross_products(sd_model), alpha)
    deviations = _compute_fitted_values(sd_fit)
    if not (is_positive := deviations.find_positive_cells()).all():
        raise InputError(
            "--estimate-weights fits a standard deviation that is not positive at "
            f"{model.sample.describe_row(int(is_positive.argmin()))}. Give the weights with --weights, or "
            "use --robust."
        )
    # Exact weights have unrelated denominators, whose common multiple grows with every row.
    with ctx.workprec(PRECISION_BITS):
        weights = _approximate_numbers(1 / convert_numbers(deviations, arb) ** 2)
    return WeightEstimation(ordinary_fit, sd_fit, Covariate("1/ŝ²", weights))


def _compute_fitted_values(fit: Fit) -> Numbers:
    coefficients = {column: fit.decomposition.get_coefficient(column) for column in fit.fitted_columns}
    fitted = Numbers.from_constant(0, fit.n)
    for block, start in fit.design.enumerate_blocks():
        # The last entry serves the rows that have no column in the block.
        entries = [coefficients.get(column, ZERO) for column in range(start, start + block.width)] + [ZERO]
        effects = _convert_to_numbers(entries).take_rows(find_row_offsets(block, fit.n))
        fitted += effects if block.term.numbers is None else effects * block.term.numbers
    return fitted


def _convert_to_numbers(values: Sequence[Value]) -> Numbers:
    fractions = [value.fraction for value in values if isinstance(value, Rational)]
    if len(fractions) == len(values):
        return Numbers.from_rationals(fractions)
    return _approximate_numbers([value.compute_ball(PRECISION_BITS) for value in values])


def _approximate_numbers(balls: Iterable[arb]) -> Numbers:
    """Return the midpoints of `balls`, with their largest radius as the error."""
    midpoints, radii = zip(*((ball.mid().man_exp(), ball.rad()) for ball in balls), strict=True)
    min_exponent = min(exponent for _, exponent in midpoints)
    integers = [int(mantissa << exponent - min_exponent) for mantissa, exponent in midpoints]
    return Numbers(limbs.from_list(integers), fmpq(2) ** int(min_exponent), max(radii).fmpq())
