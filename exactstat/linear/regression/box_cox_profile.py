"""The error sum of squares of a Box-Cox transformation, as a function of the power λ.

With u the centred logarithm of the response, z = (exp(λu) - 1)/λ is a power series in λ. So X'Wz and z'Wz are
too, and their coefficients are the moments X'Wuᵏ. One pass over the data then serves every λ.
"""

from math import ceil, factorial

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq

from exactstat.data.numbers import Numbers
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import Design, DesignBlock
from exactstat.linear.decomposition.elimination import multiply_matrices, to_flint_matrix
from exactstat.linear.decomposition.scalars import use_interval_precision
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.fit import Fit
from exactstat.linear.model import CONSTANT_TERM, Factor, Indices, ModelTerm
from exactstat.linear.regression.dense_rows import build_products, convert_numbers, solve_normal_equations

MAX_POWER = 5
TRUNCATION_BITS = 200
GUARD_BITS = 50

MAX_RATIO_EXPONENT = 30
MAX_VALUE_COUNT = 200_000
MAX_ENTRY_COUNT = 2_000_000
CHUNK_VALUE_COUNT = 2000


class BoxCoxProfile:
    """Encloses the error sum of squares and its slope, for powers from -`MAX_POWER` to `MAX_POWER`."""

    @use_interval_precision
    def __init__(self, fit: Fit) -> None:
        values, codes = fit.model.response.parts[0].numbers.find_distinct()
        _check_size(fit, values)
        inverse, _ = solve_normal_equations(fit, arb)
        self._inverse = to_flint_matrix(inverse)
        # Collinearity magnifies the error of X'Wz by about the largest variance inflation.
        inflation = (inverse.diagonal() * build_products(fit).diagonal()[fit.fitted_columns]).sum()
        truncation_bits = TRUNCATION_BITS + ceil(float(inflation.abs_upper().log_base(2)))
        # The terms of a series can exceed its sum by the factor exp(2λu).
        self._bits = (
            truncation_bits + GUARD_BITS + ceil(3 * MAX_POWER * float(arb(values[-1] / values[0]).log()))
        )
        with ctx.workprec(self._bits):
            logarithms = np.frompyfunc(arb.log, 1, 1)(convert_numbers(values, arb))
            mean = logarithms @ np.bincount(codes).astype(object) / fit.n
            self.geometric_mean, logarithms = mean.exp(), logarithms - mean
            degree, remainder = _choose_degree(logarithms, truncation_bits)
            sums = _sum_columns_by_value(fit, codes, len(values))
            chunks = np.array_split(np.arange(len(values)), 1 + len(values) // CHUNK_VALUE_COUNT)
            series = np.sum(
                [_expand_exponentials(sums[:, chunk], logarithms[chunk], degree) for chunk in chunks], axis=0
            )
            # The constant term puts the remainder in a value, and the linear term puts it in a derivative.
            errors = [arb_poly([error, error]) for error in np.abs(sums).sum(axis=1) * remainder]
            squares = [(2**k - 2) * coefficient for k, coefficient in enumerate(series[0])]
            self._squares = arb_poly(squares[2:]) + errors[0]
            self._products = [arb_poly(list(series[row, 1:])) + errors[row] for row in range(1, len(sums))]

    def compute_ss_error(self, power: fmpq | arb) -> arb:
        """Return the error sum of squares of the standardized response, which is z times a constant."""
        with ctx.workprec(self._bits):
            ball = arb(power)
            products = arb_mat([[series(ball.mid()) for series in self._products]])
            ss_error = self._squares(ball.mid()) - (products * self._inverse * products.transpose())[0, 0]
            # The mean value form keeps the cancellation between those terms from magnifying the radius.
            if not ball.is_exact():
                ss_error += self.compute_slope(ball) * (ball - ball.mid())
            return ss_error * self.geometric_mean**2

    def compute_slope(self, power: arb) -> arb:
        """Return the derivative of the error sum of squares of z at `power`."""
        with ctx.workprec(self._bits):
            products = arb_mat([[series(power) for series in self._products]])
            slopes = arb_mat([[series.derivative()(power)] for series in self._products])
            return self._squares.derivative()(power) - 2 * (products * self._inverse * slopes)[0, 0]


def _check_size(fit: Fit, values: Numbers) -> None:
    """Refuse the distinct, sorted `values` of the response if their series would take minutes."""
    if len(values) > (max_count := min(MAX_VALUE_COUNT, MAX_ENTRY_COUNT // fit.rank)):
        raise InputError(
            f"--box-cox takes up to {max_count:,} different values of the response for this model, not "
            f"{len(values):,}. Round the response, or estimate λ from a sample of the rows."
        )
    if values[-1] > values[0] * 10**MAX_RATIO_EXPONENT:
        raise InputError(
            f"--box-cox takes a response whose largest value is up to 1e{MAX_RATIO_EXPONENT} times its "
            "smallest."
        )


def _choose_degree(logarithms: ObjectArray, bits: int) -> tuple[int, arb]:
    """Return the last power of u to keep, and a ball for what z, z² or a derivative of either then lacks.

    With r = 2 `MAX_POWER` |u|, the term of uᵏ in each is at most r times rᵏ⁻¹/(k - 1)!. Once that is tiny, it
    at least halves with each k.
    """
    radius = 2 * MAX_POWER * _get_max_magnitude(logarithms)
    degree, term = 3, radius**3 / 6
    tolerance = (term.min(arb(1)) / 2**bits).mid()
    while term.mid() > tolerance:
        degree += 1
        term *= radius / degree
    return degree, arb(0, 2) * radius * term


def _sum_columns_by_value(fit: Fit, codes: Indices, value_count: int) -> ObjectArray:
    """Return the weighted sums of 1 and of each fitted column, over the rows with each of `codes`."""
    design = Design((DesignBlock(CONSTANT_TERM), *fit.design.blocks[fit.model.intercept :]))
    indicators = ModelTerm.from_variables(Factor("", codes, [""] * value_count))
    sums = fit.cross_products.get_submatrix(design.blocks, [DesignBlock(indicators)])
    sums = fit.cross_products.add_rounding_error(sums, design.column_terms, CONSTANT_TERM)
    return sums[[0, *(column + (not fit.model.intercept) for column in fit.fitted_columns)]]


def _expand_exponentials(sums: ObjectArray, logarithms: ObjectArray, degree: int) -> ObjectArray:
    """Return the coefficients of λ⁰ to λ^`degree` in the product of each row of `sums` with exp(λu).

    The `logarithms` u are close together. So about their centre, all but a few moments need only a bound.
    """
    centre = ((logarithms[0] + logarithms[-1]) / 2).mid()
    offsets = logarithms - centre
    moment_count = 1 + min(degree, _choose_degree(offsets, ctx.prec - GUARD_BITS)[0])
    moments = multiply_matrices(sums, np.vander(offsets, moment_count, increasing=True))
    factorials = np.array(list(map(factorial, range(degree + 1))), object)
    centre_powers, max_powers = np.power.outer(
        [centre, _get_max_magnitude(offsets)], np.arange(degree + 1, dtype=object)
    )
    bounds = np.outer(np.abs(sums).sum(axis=1) * arb(0, 1), max_powers[moment_count:])
    shift = arb_poly(list(centre_powers / factorials))
    products = (arb_poly(list(row / factorials)) * shift for row in np.hstack([moments, bounds]))
    return np.array([[product[k] for k in range(degree + 1)] for product in products], object)


def _get_max_magnitude(sorted_balls: ObjectArray) -> arb:
    return max(sorted_balls[0].abs_upper(), sorted_balls[-1].abs_upper())
