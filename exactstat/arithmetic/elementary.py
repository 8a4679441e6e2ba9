"""Logarithms, exponentials and hyperbolic functions of a `Value`."""

from collections.abc import Callable

from flint import arb

from exactstat.arithmetic.value import (
    SYMBOLIC_OPERAND,
    Enclosure,
    Rational,
    Symbolic,
    Undefined,
    Value,
    is_approximate_value,
    is_zero,
)

MAX_EXPONENT = 100_000

PI = Enclosure(lambda _: arb.pi())


def compute_log(value: Value) -> Value:
    """Return the natural logarithm of `value`. A zero with a reason gives `Undefined` with that reason."""
    if (sign := value.compute_sign()) is not None and sign <= 0:
        return Undefined("a negative number has no logarithm") if sign else 1 / value
    return Rational(0) if value == Rational(1) else _apply_function(arb.log, value)


def compute_exp(value: Value) -> Value:
    if value.compute_sign() and abs(value) > MAX_EXPONENT:
        return Undefined(f"an exponent is beyond ±{MAX_EXPONENT:,}")
    return Rational(1) if is_zero(value) else _apply_function(arb.exp, value)


def compute_tanh(value: Value) -> Value:
    return _apply_function(arb.tanh, value)


def _apply_function(function: Callable[[arb], arb], value: Value) -> Value:
    if isinstance(value, Symbolic | Undefined):
        return value if isinstance(value, Undefined) else SYMBOLIC_OPERAND
    return Enclosure(
        lambda bits: function(value.compute_ball(bits)), is_approximate=is_approximate_value(value)
    )
