"""The `Value` type and its arithmetic.

A value is a `Rational`, a signed `Root` of one, an `Enclosure` that is refined on demand, a `Symbolic`
expression in the user's symbols, or `Undefined` with a reason. Arithmetic returns the most exact type that
can represent the result, and never raises: division by zero gives `Undefined`.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, ctx, fmpq, fmpz
lazy import sympy

type Operand = Value | int
type Operation = Callable[..., Any]

INITIAL_PRECISION_BITS = 64
MAX_REFINEMENTS = 5
# About 300 digits.
PICKLED_ENCLOSURE_BITS = 1024

# sympy.sqrt searches for square factors, which is too slow for a longer radicand.
MAX_FACTORED_BITS = 400

# Python formats a short integer faster than FLINT does, and refuses a very long one.
MAX_PYTHON_FORMATTED_BITS = 1000


class Value:
    __slots__ = ()

    def compute_ball(self, bits: int) -> arb:
        """Return an Arb ball that contains the value, computed at a precision of `bits`."""
        raise TypeError(f"{self!r} is not a number")

    def compute_sign(self) -> int | None:
        """Return -1, 0 or 1, or None if the value is not a number."""
        return None

    def sqrt(self) -> Value:
        raise NotImplementedError

    def compute_exact(self) -> Value | None:
        """Return the value as a rational, root or expression, or None if none is known. May be slow."""
        return self

    def attach_zero_reason(self, reason: str) -> Value:
        """Return the same value. If it is zero, division by it gives `Undefined(reason)`."""
        return self

    def __add__(self, other: Operand) -> Value:
        return _apply_binary_operation(_add_values, self, other)

    def __radd__(self, other: Operand) -> Value:
        return _apply_binary_operation(_add_values, other, self)

    def __sub__(self, other: Operand) -> Value:
        return _apply_binary_operation(_subtract_values, self, other)

    def __rsub__(self, other: Operand) -> Value:
        return _apply_binary_operation(_subtract_values, other, self)

    def __mul__(self, other: Operand) -> Value:
        return _apply_binary_operation(_multiply_values, self, other)

    def __rmul__(self, other: Operand) -> Value:
        return _apply_binary_operation(_multiply_values, other, self)

    def __truediv__(self, other: Operand) -> Value:
        return _apply_binary_operation(_divide_values, self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return _apply_binary_operation(_divide_values, other, self)

    def __neg__(self) -> Value:
        return self * -1

    def __abs__(self) -> Value:
        return (self * self).sqrt()

    def __pow__(self, exponent: int) -> Value:
        if exponent < 0:
            return 1 / self**-exponent
        if exponent < 2:
            return self if exponent else self * 0 + 1
        half_power = self ** (exponent // 2)
        return half_power * half_power * self if exponent % 2 else half_power * half_power

    def __lt__(self, other: Operand) -> bool:
        return _compare_values(self, other) < 0

    def __le__(self, other: Operand) -> bool:
        return _compare_values(self, other) <= 0

    def __gt__(self, other: Operand) -> bool:
        return _compare_values(self, other) > 0

    def __ge__(self, other: Operand) -> bool:
        return _compare_values(self, other) >= 0

    def __float__(self) -> float:
        return float(self.compute_ball(INITIAL_PRECISION_BITS))


class Rational(Value):
    __slots__ = ("fraction",)

    def __init__(self, numerator: int | fmpz | fmpq, denominator: int | fmpz = 1) -> None:
        fraction = numerator if type(numerator) is fmpq else fmpq(numerator)
        self.fraction: fmpq = fraction if denominator == 1 else fraction / denominator

    @property
    def signed_square(self) -> fmpq:
        return self.fraction * abs(self.fraction)

    def compute_ball(self, bits: int) -> arb:
        return _call_at_precision(bits, arb, self.fraction)

    def compute_sign(self) -> int:
        return _get_sign(self.fraction.p)

    def sqrt(self) -> Value:
        return NEGATIVE_ROOT if self.fraction.p < 0 else compute_signed_root(self.fraction)

    def attach_zero_reason(self, reason: str) -> Value:
        return self if self.fraction else AnnotatedZero(reason)

    def __abs__(self) -> Value:
        return -self if self.fraction < 0 else self

    def __eq__(self, other: object) -> bool:
        other = _coerce_number(other)
        return isinstance(other, Rational) and bool(self.fraction == other.fraction)

    def __hash__(self) -> int:
        # FLINT hashes a fraction by way of a slow `Fraction`, with the same result for an integer.
        return hash(self.fraction.p if self.fraction.q == 1 else self.fraction)

    def __repr__(self) -> str:
        return _format_fraction(self.fraction)


class AnnotatedZero(Rational):
    """A zero with the `reason` that division by it reports. Products, quotients and roots preserve it."""

    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        super().__init__(0)
        self.reason = reason

    def sqrt(self) -> Value:
        return self


@dataclass(frozen=True, slots=True, repr=False)
class Root(Value):
    """An irrational ±√r, stored as ±r. Construct it with `compute_signed_root` or `sqrt`."""

    signed_square: fmpq

    def compute_ball(self, bits: int) -> arb:
        return _call_at_precision(bits, _enclose_signed_root, self.signed_square)

    def compute_sign(self) -> int:
        return _get_sign(self.signed_square.p)

    def sqrt(self) -> Value:
        if self.signed_square < 0:
            return NEGATIVE_ROOT
        return Enclosure(lambda bits: self.compute_ball(bits).sqrt())

    def __abs__(self) -> Value:
        return Root(abs(self.signed_square))

    def __repr__(self) -> str:
        text = _format_fraction(self.signed_square)
        return f"-sqrt({text[1:]})" if text[0] == "-" else f"sqrt({text})"


class Enclosure(Value):
    """A real number given by intervals: a tail area, a confidence limit, a result on logged data.

    `enclose(bits)` returns a ball that contains the number. It is called with Arb's precision set to `bits`,
    and should be about that accurate unless `is_approximate`, which means that the data or the method limit
    the accuracy. `resolve` returns the exact value or None, and is called only when no ball decides a
    rounding or a sign.
    """

    __slots__ = ("_ball", "_bits", "_enclose", "_exact_value", "_resolve", "is_approximate")

    def __init__(
        self,
        enclose: Callable[[int], arb],
        resolve: Callable[[], Value | None] | None = None,
        *,
        is_approximate: bool = False,
    ) -> None:
        self.is_approximate = is_approximate
        self._enclose = enclose
        self._resolve = resolve
        self._exact_value: Value | None = None
        self._bits = 0
        self._ball: arb = None

    def compute_ball(self, bits: int) -> arb:
        if bits > self._bits:
            self._ball = _call_at_precision(bits, self._enclose, bits)
            self._bits = bits
        return self._ball

    def refine_balls(self, bits: int = INITIAL_PRECISION_BITS) -> Iterator[arb]:
        """Yield balls at doubling precision from `bits`, until more precision no longer narrows them."""
        previous = None
        for refinement in range(MAX_REFINEMENTS):
            if previous is not None and bits << refinement <= self._bits:
                continue
            ball = self.compute_ball(bits << refinement)
            if not ball.is_finite():
                continue
            yield ball
            if self.is_approximate and previous is not None and 2 * ball.rad() >= previous.rad():
                return
            previous = ball

    def compute_exact(self) -> Value | None:
        if self._resolve is not None:
            resolved = self._resolve()
            self._exact_value = None if resolved is None else resolved.compute_exact()
            self._resolve = None
        return self._exact_value

    def compute_sign(self) -> int | None:
        """Return the sign. A number that is indistinguishable from zero gives 0."""
        for ball in self.refine_balls():
            if not ball.contains(0):
                return _get_sign(ball)
        exact = self.compute_exact()
        return 0 if exact is None else exact.compute_sign()

    def sqrt(self) -> Value:
        if self.compute_sign() == -1:
            return NEGATIVE_ROOT
        return _defer_operation(_compute_ball_sqrt, operator.methodcaller("sqrt"), self)

    def __abs__(self) -> Value:
        return _defer_operation(abs, abs, self)

    def __float__(self) -> float:
        for ball in self.refine_balls():
            if ball.rel_accuracy_bits() >= 53:
                return float(ball)
        exact = self.compute_exact()
        return float(self._ball if exact is None else exact)

    def __repr__(self) -> str:
        return str(self.compute_ball(INITIAL_PRECISION_BITS))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a `Deferred` exactly and any other as one interval, since closures cannot be pickled."""
        if isinstance(self, Deferred) and (exact := self.compute_exact()) is not None:
            return copy, (exact,)
        ball = self.compute_ball(PICKLED_ENCLOSURE_BITS)
        return _restore_enclosure, tuple(tuple(map(int, part.man_exp())) for part in (ball.mid(), ball.rad()))


def _restore_enclosure(midpoint: tuple[int, int], radius: tuple[int, int]) -> Enclosure:
    return Enclosure(lambda _: arb(midpoint, radius), is_approximate=True)


class Deferred(Enclosure):
    """An exact value that is expensive to evaluate. Rounding uses its balls; `compute_exact` evaluates it."""

    __slots__ = ()

    def compute_ball(self, bits: int) -> arb:
        # A tail area magnifies its argument's error, and a second pass would cost more than a few more bits.
        return super().compute_ball(max(bits, INITIAL_PRECISION_BITS * 3 // 2))


@dataclass(frozen=True, slots=True, repr=False)
class Symbolic(Value):
    """A sympy expression with free symbols. Construct it with `from_expression`."""

    expression: Any

    def sqrt(self) -> Value:
        return from_expression(sympy.sqrt(sympy.factor(self.expression)))

    def __abs__(self) -> Value:
        return from_expression(abs(self.expression))

    def __repr__(self) -> str:
        return str(self.expression)


@dataclass(frozen=True, slots=True, repr=False)
class Undefined(Value):
    """No value. The reason is a clause that can follow "undefined because"."""

    reason: str

    def sqrt(self) -> Value:
        return self

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"undefined because {self.reason}"


DIVISION_BY_ZERO = Undefined("the formula divides by zero")
DIVISION_BY_POSSIBLE_ZERO = Undefined("the formula divides by a number that cannot be told from zero")
NEGATIVE_ROOT = Undefined("a negative number has no root")
SYMBOLIC_OPERAND = Undefined("the response holds symbols where numbers are needed")


def to_value(number: Value | int | fmpz | fmpq | Fraction | arb) -> Value:
    value = _coerce_number(number)
    if value is None:
        raise TypeError(f"{number!r} is not an exact number")
    return value


def compute_signed_root(signed_square: fmpq) -> Rational | Root:
    """Return √|`signed_square`| with the sign of `signed_square`."""
    if (denominator := signed_square.q).is_square() and (numerator := abs(signed_square.p)).is_square():
        return Rational(_get_sign(signed_square) * numerator.isqrt(), denominator.isqrt())
    return Root(signed_square)


def from_expression(expression: Any) -> Value:
    """Convert a sympy `expression` to a value, expanding polynomials and cancelling common factors."""
    if expression.is_polynomial():
        expression = expression.expand()
    elif expression.is_rational_function():
        expression = expression.factor()
    else:
        expression = sympy.factor_terms(expression)
    if expression.free_symbols:
        return Symbolic(expression)
    square = expression * abs(expression)
    return compute_signed_root(fmpq(square.p, square.q)) if square.is_Rational else Symbolic(expression)


def to_expression(value: Value) -> Any:
    """Convert a rational, root or symbolic `value` to a sympy expression."""
    match value:
        case Rational(fraction=fraction):
            return sympy.Rational(int(fraction.p), int(fraction.q))
        case Root(signed_square=square):
            should_factor = square.height_bits() <= MAX_FACTORED_BITS
            root = sympy.Pow(to_expression(Rational(abs(square))), sympy.S.Half, evaluate=should_factor)
            return root if square > 0 else sympy.Mul(-1, root, evaluate=should_factor)
        case Symbolic(expression=expression):
            return expression
    raise TypeError(f"{value!r} has no exact form")


def sum_values(values: Iterable[Value]) -> Value:
    """Sum `values` pairwise, so that fractions stay short and enclosures do not nest deeply."""
    terms = list(values) or [Rational(0)]
    while len(terms) > 1:
        unpaired = terms[-1:] if len(terms) % 2 else []
        terms = [first + second for first, second in zip(terms[::2], terms[1::2], strict=False)] + unpaired
    return terms[0]


def is_number(value: Value) -> bool:
    return not isinstance(value, (Symbolic, Undefined))


def is_approximate_value(value: Value) -> bool:
    return isinstance(value, Enclosure) and value.is_approximate


def is_zero(value: Value) -> bool:
    """Return whether `value` is the rational 0. Unlike `compute_sign`, this evaluates nothing."""
    return isinstance(value, Rational) and not value.fraction


def _format_fraction(fraction: fmpq) -> str:
    if fraction.height_bits() > MAX_PYTHON_FORMATTED_BITS:
        return str(fraction)
    numerator, denominator = int(fraction.p), int(fraction.q)
    return str(numerator) if denominator == 1 else f"{numerator}/{denominator}"


def _call_at_precision[T](bits: int, function: Callable[[T], arb], argument: T) -> arb:
    """Call `function` with Arb's precision set to `bits`, several times faster than `ctx.workprec`."""
    if (previous_bits := ctx.prec) == bits:
        return function(argument)
    ctx.prec = bits
    try:
        return function(argument)
    finally:
        ctx.prec = previous_bits


def _coerce_number(number: object) -> Value | None:
    if isinstance(number, Value):
        return number
    if isinstance(number, (int, fmpq, fmpz)):
        return Rational(number)
    if isinstance(number, Fraction):
        return Rational(number.numerator, number.denominator)
    if isinstance(number, arb):
        return Enclosure(lambda _: number, is_approximate=True)
    return None


def _get_sign(number: fmpz | fmpq | arb) -> int:
    return 1 if number > 0 else -1 if number < 0 else 0


def _compare_values(left: Value, right: Operand) -> int:
    if isinstance(left, Rational) and isinstance(right, Rational):
        return _get_sign(left.fraction - right.fraction)
    sign = (left - right).compute_sign() if is_number(left) else None
    if sign is None:
        raise TypeError(f"cannot compare with {right!r} a value that is {left!r}")
    return sign


def _apply_binary_operation(operation: Callable[[Value, Value], Value], left: Any, right: Any) -> Value:
    # Most operands are plain rationals or integers, which need no coercion.
    first = left.fraction if type(left) is Rational else left
    second = right.fraction if type(right) is Rational else right
    if type(first) in _PLAIN_TYPES and type(second) in _PLAIN_TYPES and second:
        return Rational(_RATIONAL_OPERATORS[operation](first, second))

    first, second = _coerce_number(left), _coerce_number(right)
    # A subclass of `Rational`, or a coerced fraction, must also give a rational.
    if isinstance(first, Rational) and isinstance(second, Rational) and first.fraction and second.fraction:
        return Rational(_RATIONAL_OPERATORS[operation](first.fraction, second.fraction))
    if first is None or second is None:
        return NotImplemented  # type: ignore[no-any-return]
    if isinstance(first, Undefined):
        return first
    if isinstance(second, Undefined):
        return second
    return operation(first, second)


def _add_values(left: Value, right: Value) -> Value:
    if is_zero(right):
        return left
    if is_zero(left):
        return right
    if isinstance(left, Root) and isinstance(right, Root) and isinstance(ratio := left / right, Rational):
        return (ratio + 1) * right
    return _apply_general_operation(operator.add, left, right)


def _subtract_values(left: Value, right: Value) -> Value:
    if isinstance(left, Enclosure) or isinstance(right, Enclosure):
        return left if is_zero(right) else _apply_general_operation(operator.sub, left, right)
    return left + -right


def _multiply_values(left: Value, right: Value) -> Value:
    if isinstance(right, AnnotatedZero):
        return right
    if is_zero(left):
        return left
    if is_zero(right):
        return right
    return _apply_multiplicative_operation(operator.mul, left, right)


def _divide_values(left: Value, right: Value) -> Value:
    if right.compute_sign() == 0:
        if isinstance(right, AnnotatedZero):
            return Undefined(right.reason)
        return DIVISION_BY_POSSIBLE_ZERO if right.compute_exact() is None else DIVISION_BY_ZERO
    return left if is_zero(left) else _apply_multiplicative_operation(operator.truediv, left, right)


_PLAIN_TYPES = frozenset({fmpq, int})
_RATIONAL_OPERATORS: dict[Operation, Operation] = {
    _add_values: operator.add,
    _subtract_values: operator.sub,
    _multiply_values: operator.mul,
    _divide_values: operator.truediv,
}


def _apply_multiplicative_operation(operation: Operation, left: Value, right: Value) -> Value:
    """Apply `operation`, a multiplication or a division. Rationals and roots are closed under both."""
    if isinstance(left, (Rational, Root)) and isinstance(right, (Rational, Root)):
        return compute_signed_root(operation(left.signed_square, right.signed_square))
    return _apply_general_operation(operation, left, right)


def _apply_general_operation(operation: Operation, left: Value, right: Value) -> Value:
    """Apply `operation` where the result is symbolic or an enclosure."""
    if not isinstance(left, Symbolic) and not isinstance(right, Symbolic):
        return _defer_operation(operation, operation, left, right)
    first, second = (value.compute_exact() if _has_exact_form(value) else None for value in (left, right))
    if first is None or second is None:
        return SYMBOLIC_OPERAND
    return from_expression(operation(to_expression(first), to_expression(second)))


def _defer_operation(ball_operation: Operation, exact_operation: Operation, *operands: Value) -> Value:
    enclose = partial(_enclose_operation, ball_operation, operands)
    enclosures = [operand for operand in operands if isinstance(operand, Enclosure)]
    if not enclosures:
        return Enclosure(enclose)
    # There are at most two operands.
    first, last = enclosures[0], enclosures[-1]
    result_class = Deferred if isinstance(first, Deferred) and isinstance(last, Deferred) else Enclosure
    resolve = partial(_resolve_operation, exact_operation, operands)
    return result_class(enclose, resolve, is_approximate=first.is_approximate or last.is_approximate)


def _enclose_operation(operation: Operation, operands: tuple[Value, ...], bits: int) -> arb:
    return operation(*[operand.compute_ball(bits) for operand in operands])


def _resolve_operation(operation: Operation, operands: tuple[Value, ...]) -> Value | None:
    exact_operands = [operand.compute_exact() for operand in operands]
    return None if any(value is None for value in exact_operands) else operation(*exact_operands)


def _has_exact_form(value: Value) -> bool:
    return isinstance(value, Deferred) or not isinstance(value, Enclosure)


def _enclose_signed_root(signed_square: fmpq) -> arb:
    square = arb(signed_square)
    return square.sqrt() if square > 0 else -(-square).sqrt()


def _compute_ball_sqrt(ball: arb) -> arb:
    """Return the square root of a non-negative number whose `ball` may extend below zero."""
    return ball.sqrt() if ball > 0 else ball.abs_upper().sqrt().union(arb(0))
