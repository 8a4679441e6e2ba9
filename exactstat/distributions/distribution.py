"""The base class of distributions, whose methods take values and return lazy enclosures or `Undefined`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import ClassVar

from flint import arb, ctx, fmpq
lazy import numpy as np
lazy from numpy.typing import NDArray

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import (
    INITIAL_PRECISION_BITS,
    SYMBOLIC_OPERAND,
    AnnotatedZero,
    Enclosure,
    Operand,
    Rational,
    Symbolic,
    Undefined,
    Value,
    is_approximate_value,
    to_value,
)
from exactstat.errors import InputError

# A far tail magnifies an error in its argument by the size of its logarithm, which is below 2^64.
EXTRA_BITS = 80

# The step in log x for numerical differentiation.
FINITE_DIFFERENCE_STEP = 2.0**-20

# Limits on degrees of freedom, as powers of ten.
MIN_DF_EXPONENT = -6
MAX_DF_EXPONENT = 30

NO_DF = Undefined("there are no degrees of freedom")
INVALID_AREA = Undefined("a tail's area must lie between 0 and 1")
INFINITE_CRITICAL_VALUE = Undefined("the critical value is infinite")

HALF = Rational(1, 2)


class _InfiniteDf(Value):
    """Infinite degrees of freedom. Valid only as a distribution parameter, not in arithmetic."""

    def __float__(self) -> float:
        return float("inf")

    def __repr__(self) -> str:
        return "inf"


INFINITE_DF = _InfiniteDf()


class ContinuousDistribution(ABC):
    symbol: ClassVar[str]
    is_symmetric: ClassVar[bool] = False
    has_negative_support: ClassVar[bool] = False

    def __init__(self, *parameters: Operand) -> None:
        self.parameters = tuple(map(to_value, parameters))
        self.parameter_error = _check_numeric(*self.parameters)
        if self.parameter_error is None:
            self.parameter_error = self._validate_parameters()

    def sf(self, x: Operand) -> Value:
        """Return the upper tail area P(X > `x`)."""
        return self._build_tail(to_value(x), is_upper=True)

    def cdf(self, x: Operand) -> Value:
        """Return the lower tail area P(X ≤ `x`)."""
        return self._build_tail(to_value(x), is_upper=False)

    def isf(self, area: Operand) -> Value:
        """Return the critical value whose upper tail area is `area`."""
        return _build_critical_value(self, to_value(area))

    def compute_densities(self, points: Iterable[float]) -> NDArray[np.float64]:
        """Return the density at each of `points`, to plotting accuracy."""
        return np.array(
            [self._compute_density(float(x)) if x > 0 or self.has_negative_support else 0.0 for x in points]
        )

    @abstractmethod
    def _validate_parameters(self) -> Undefined | None:
        """Return `Undefined` for invalid parameters, else None. Raise `InputError` past a limit."""

    @abstractmethod
    def _enclose_tail(self, x: arb, is_upper: bool, bits: int) -> arb: ...

    @abstractmethod
    def _find_exact_upper_tail(self, x: Value) -> fmpq | None:
        """Return the upper tail area at the rational or root `x`, or None unless it is rational."""

    @abstractmethod
    def _enclose_critical_value(self, area: Value, bits: int) -> arb: ...

    @abstractmethod
    def _find_exact_critical_value(self, area: fmpq) -> Value | None: ...

    def _compute_density(self, x: float) -> float:
        """Return the density at `x` by a central difference of the upper tail."""
        step = FINITE_DIFFERENCE_STEP * (max(abs(x), 1) if self.has_negative_support else x)
        with ctx.workprec(INITIAL_PRECISION_BITS + EXTRA_BITS):
            left_tail, right_tail = (
                self._enclose_tail(arb(point), True, INITIAL_PRECISION_BITS) for point in (x - step, x + step)
            )
            return max(0.0, float(left_tail - right_tail) / (2 * step))

    @property
    def _is_approximate(self) -> bool:
        return any(map(is_approximate_value, self.parameters))

    def _limit_precision(self, compute_ball: Callable[[int], arb], argument: Value) -> Callable[[int], arb]:
        """Return `compute_ball`, or a cheaper equivalent if more bits cannot narrow it at `argument`."""
        return compute_ball

    def _build_tail(self, x: Value, is_upper: bool) -> Value:
        if (error := self._validate_argument(x)) is not None:
            return error

        def compute_ball(bits: int) -> arb:
            with ctx.workprec(bits + EXTRA_BITS):
                return self._enclose_tail(compute_guarded_ball(x, bits), is_upper, bits)

        def resolve_exact() -> Value | None:
            if (point := x.compute_exact()) is None:
                return None
            area = (
                fmpq(1)
                if not self.has_negative_support and point <= 0
                else self._find_exact_upper_tail(point)
            )
            return None if area is None else Rational(area if is_upper else 1 - area)

        return Enclosure(
            self._limit_precision(compute_ball, x),
            resolve_exact,
            is_approximate=self._is_approximate or is_approximate_value(x),
        )

    def _validate_argument(self, argument: Value) -> Undefined | None:
        if isinstance(argument, Undefined):
            return argument
        return _check_numeric(argument) if self.parameter_error is None else self.parameter_error

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash((self.symbol, self.parameters))

    def __repr__(self) -> str:
        return f"{self.symbol}({', '.join(map(repr, self.parameters))})" if self.parameters else self.symbol


@lru_cache(maxsize=256)
def _build_critical_value(distribution: ContinuousDistribution, area: Value) -> Value:
    if (error := distribution._validate_argument(area)) is not None:
        return error
    if area < 0 or area > 1:
        return INVALID_AREA
    if area <= 0 or (area >= 1 and distribution.has_negative_support):
        return INFINITE_CRITICAL_VALUE
    if (area - (HALF if distribution.is_symmetric else 1)).compute_sign() == 0:
        if area.compute_exact() is not None:
            return Enclosure(lambda _: arb(0), lambda: Rational(0))
        if not distribution.is_symmetric:
            return INVALID_AREA

    def compute_ball(bits: int) -> arb:
        with ctx.workprec(bits + EXTRA_BITS):
            return distribution._enclose_critical_value(area, bits)

    def resolve_exact() -> Value | None:
        fraction = get_exact_fraction(area)
        return None if fraction is None else distribution._find_exact_critical_value(fraction)

    return Enclosure(
        distribution._limit_precision(compute_ball, area),
        resolve_exact,
        is_approximate=distribution._is_approximate or is_approximate_value(area),
    )


def check_df(
    df: Value, min_exponent: int = MIN_DF_EXPONENT, max_exponent: int = MAX_DF_EXPONENT
) -> Undefined | None:
    """Return `Undefined` unless `df` is positive. Raise outside 10^`min_exponent` to 10^`max_exponent`."""
    if df is INFINITE_DF:
        return None
    if isinstance(df, Rational) and min_exponent <= 0 and 1 <= df.fraction.floor() < 10**max_exponent:
        return None
    if df.compute_sign() != 1:
        return Undefined(df.reason) if isinstance(df, AnnotatedZero) else NO_DF
    magnitude = df.fraction if isinstance(df, Rational) else df
    if magnitude < fmpq(10) ** min_exponent or magnitude > 10**max_exponent:
        raise InputError(
            f"{round_value(df, 6)} degrees of freedom is outside the supported range. "
            f"Give a number from 1e{min_exponent} to 1e{max_exponent}."
        )
    return None


def compute_guarded_ball(value: Value, bits: int) -> arb:
    """Return a ball for `value`, with guard bits unless it is an enclosure, for which they are expensive."""
    return value.compute_ball(bits if isinstance(value, Enclosure) else bits + EXTRA_BITS)


def select_smaller_tail(upper_area: Value, bits: int) -> tuple[arb, bool]:
    """Return the smaller tail area, which determines a quantile more precisely, and whether it is upper."""
    ball = compute_guarded_ball(upper_area, bits)
    return (compute_guarded_ball(1 - upper_area, bits), False) if 2 * ball > 1 else (ball, True)


def get_exact_fraction(value: Value) -> fmpq | None:
    exact = value.compute_exact()
    return exact.fraction if isinstance(exact, Rational) else None


def _check_numeric(*values: Value) -> Undefined | None:
    for value in values:
        if isinstance(value, Undefined):
            return value
    return SYMBOLIC_OPERAND if any(isinstance(value, Symbolic) for value in values) else None
