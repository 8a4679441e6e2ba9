"""The public distributions, as in `F(4, 30).sf("225/16", digits=50)`."""

import numbers
from collections.abc import Mapping
from typing import Any

lazy import mpmath
lazy from mpmath import libmp

from exactstat import distributions
from exactstat.api.fields import Field, Number
from exactstat.api.result import JSON_DIGITS, Result
from exactstat.arithmetic.parsing import parse_rational, quote_text, to_probability, to_rational
from exactstat.arithmetic.rounding import check_digits, round_value
from exactstat.arithmetic.value import (
    INITIAL_PRECISION_BITS,
    Rational,
    Value,
    compute_signed_root,
    is_approximate_value,
)
from exactstat.distributions.parsing import is_infinity_literal, validate_distribution
from exactstat.errors import InputError
from exactstat.solutions.reports.tails import (
    CriticalValue,
    TailAreas,
    build_critical_report,
    build_tail_report,
)
lazy from exactstat.render.document import Document

# Text has a tighter limit of its own, but Python's integers and fractions have none.
MAX_DECIMAL_EXPONENT = 5000


class PublicDistribution:
    """Tail areas and critical values, to arbitrary precision.

    A number may be an int, a float, a Fraction, a string such as "225/16", an mpf, or an exact result of a
    fit. `sf`, `cdf` and `isf` return an `mpmath.mpf` with `digits` correct digits, 15 by default. mpmath
    prints it at the global precision, which is not modified: use `mpmath.nstr(p, 50)` for more digits.
    """

    def __init__(self, distribution: distributions.ContinuousDistribution) -> None:
        self._distribution = validate_distribution(distribution)

    def sf(self, x: Any, digits: int | None = None) -> mpmath.mpf:
        """Return the upper tail area at `x`."""
        return _convert_to_mpf(self._distribution.sf(_parse_bounded_number(x)), digits)

    def cdf(self, x: Any, digits: int | None = None) -> mpmath.mpf:
        """Return the lower tail area at `x`."""
        return _convert_to_mpf(self._distribution.cdf(_parse_bounded_number(x)), digits)

    def isf(self, alpha: Any, digits: int | None = None) -> mpmath.mpf:
        """Return the critical value whose upper tail area is `alpha`."""
        return _convert_to_mpf(self._distribution.isf(_parse_tail_area(alpha)), digits)

    def tail(self, x: Any) -> TailResult:
        """Return the result of the `tail` command at `x`."""
        return TailResult(self._distribution, _parse_bounded_number(x))

    def critical(self, alpha: Any) -> CriticalValueResult:
        """Return the result of the `critical` command for the upper tail area `alpha`."""
        return CriticalValueResult(self._distribution, _parse_tail_area(alpha))

    def __call__(self) -> PublicDistribution:
        """Return `self`, so that `z()` is valid like `t(12)`."""
        return self

    def __repr__(self) -> str:
        return repr(self._distribution)


class TailResult(Result):
    upper = Field[Number]()
    lower = Field[Number]()
    two_sided = Field[Number | None]()
    """The area of both tails beyond |x| for t and z, and otherwise None."""

    def __init__(self, distribution: distributions.ContinuousDistribution, x: Value) -> None:
        two_sided = 2 * distribution.sf(abs(x)) if distribution.is_symmetric else None
        self._source = TailAreas(distribution, x, distribution.sf(x), distribution.cdf(x), two_sided)

    def _build_record(self) -> Mapping[str, Any]:
        return vars(self._source) | {"distribution": repr(self._source.distribution)}

    def _build_report(self, digits: int) -> Document:
        return build_tail_report(self._source, digits)


class CriticalValueResult(Result):
    critical = Field[Number]()

    def __init__(self, distribution: distributions.ContinuousDistribution, alpha: Value) -> None:
        self._source = CriticalValue(distribution, alpha, distribution.isf(alpha))

    def _build_record(self) -> Mapping[str, Any]:
        return vars(self._source) | {"distribution": repr(self._source.distribution)}

    def _build_report(self, digits: int) -> Document:
        return build_critical_report(self._source, digits)


def F(df1: Any, df2: Any, *, ncp: Any = 0) -> PublicDistribution:
    """Return the F distribution with `df1` numerator and `df2` denominator degrees of freedom, and the
    noncentrality λ = `ncp`.
    """
    return _create_public(distributions.F(_parse_df(df1), _parse_df(df2)), ncp)


def t(df: Any, *, ncp: Any = 0) -> PublicDistribution:
    """Return Student's t distribution with `df` degrees of freedom and the noncentrality δ = `ncp`."""
    return _create_public(distributions.T(_parse_df(df)), ncp)


def chi2(df: Any, *, ncp: Any = 0) -> PublicDistribution:
    """Return the chi-square distribution with `df` degrees of freedom and the noncentrality λ = `ncp`."""
    return _create_public(distributions.ChiSquare(_parse_df(df)), ncp)


def q(groups: Any, df: Any) -> PublicDistribution:
    """Return the studentized range distribution. For more than two `groups`, it is limited to 12 to 14
    correct digits, and a request for more is an error.
    """
    return PublicDistribution(distributions.StudentizedRange(_parse_bounded_number(groups), _parse_df(df)))


z = PublicDistribution(distributions.Normal())


def _create_public(central: distributions.ContinuousDistribution, ncp: Any) -> PublicDistribution:
    return PublicDistribution(distributions.create_noncentral(central, _parse_bounded_number(ncp)))


def _parse_bounded_number(number: Any) -> Value:
    value = _convert_to_value(number)
    if (
        value.compute_sign()
        and not -MAX_DECIMAL_EXPONENT
        <= float(abs(value).compute_ball(INITIAL_PRECISION_BITS).log_base(10))
        <= MAX_DECIMAL_EXPONENT
    ):
        raise InputError(
            f"A nonzero |x|, alpha or df must lie between 1e-{MAX_DECIMAL_EXPONENT} and "
            f"1e{MAX_DECIMAL_EXPONENT}."
        )
    return value


def _convert_to_value(number: Any) -> Value:
    """Convert `number` to a rational, or to a signed square root such as the t statistic of a fit."""
    if getattr(number, "is_irrational", False) and (square := number * abs(number)).is_Rational:
        return compute_signed_root(to_rational(square))
    if hasattr(number, "man_exp") and hasattr(number, "_mpf_"):
        return Rational(parse_rational(_format_shortest_decimal(number)))
    return Rational(to_rational(number))


def _parse_df(df: Any) -> Value:
    is_infinite = not isinstance(df, numbers.Rational) and is_infinity_literal(str(df))
    return distributions.INFINITE_DF if is_infinite else _parse_bounded_number(df)


def _format_shortest_decimal(number: Any) -> str:
    """Return the shortest decimal that round-trips to the mpf `number` at its own precision."""
    bits = max(number.bc, number.context.prec)
    for digits in range(libmp.prec_to_dps(bits) - 2, libmp.repr_dps(bits) + 2):
        text: str = libmp.to_str(number._mpf_, digits)
        if libmp.from_str(text, bits, "n") == number._mpf_:
            break
    return text


def _parse_tail_area(alpha: Any) -> Value:
    area = Rational(to_probability(alpha)) if isinstance(alpha, str) else _parse_bounded_number(alpha)
    if not 0 < area < 1:
        raise InputError(
            f"The upper tail's area must be above 0 and below 1, not {quote_text(str(alpha))}. For 5%, "
            "give 0.05."
        )
    return area


def _convert_to_mpf(value: Value, digits: int | None) -> mpmath.mpf:
    decimal = round_value(value, JSON_DIGITS if digits is None else check_digits(digits)).decimal
    correct_digit_count = len(decimal.as_tuple().digits)
    # An mpf carries no error bound, so returning fewer correct digits than requested would be silent.
    if digits is not None and correct_digit_count < digits and decimal and is_approximate_value(value):
        raise InputError(
            f"digits={digits} is too many: this studentized range value has {correct_digit_count} "
            "correct digits."
        )
    return mpmath.mpf(str(decimal), dps=max(correct_digit_count, JSON_DIGITS), rounding="n")
