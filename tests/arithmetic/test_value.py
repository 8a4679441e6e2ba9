import operator
import random
from fractions import Fraction

import pytest
import sympy
from flint import arb, ctx

from exactstat.arithmetic.rounding import to_sympy
from exactstat.arithmetic.value import (
    Deferred,
    Enclosure,
    Rational,
    Root,
    Undefined,
    from_expression,
    sum_values,
    to_value,
)


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_rational_and_root_arithmetic_matches_sympy(operation):
    rng = random.Random(0)

    def draw_operand():
        numerator, denominator, sign = rng.randint(1, 18), rng.randint(1, 8), rng.choice([1, -1])
        value, sympy_value = Rational(numerator, denominator), sympy.Rational(numerator, denominator)
        return (
            (sign * value.sqrt(), sign * sympy.sqrt(sympy_value))
            if rng.random() < 0.7
            else (sign * value, sign * sympy_value)
        )

    for _ in range(200):
        (a, x), (b, y) = draw_operand(), draw_operand()
        expected = operation(x, y)
        if sympy.expand(expected**2).is_Rational:
            assert to_sympy(operation(a, b)) == expected
        else:
            assert float(operation(a, b)) == pytest.approx(float(expected), rel=1e-15)


def test_sqrt_returns_rational_for_perfect_square():
    assert Rational(9, 4).sqrt() == Fraction(3, 2)
    assert isinstance(Rational(2).sqrt(), Root)
    assert Rational(2).sqrt() ** -4 == Fraction(1, 4)


def test_division_by_zero_reports_attached_reason():
    zero = Rational(0).attach_zero_reason("the fit is perfect")
    assert 1 / (3 * zero / 4).sqrt() + 2 == Undefined("the fit is perfect")
    assert Rational(0) / 0 == Undefined("the formula divides by zero")
    assert isinstance(Rational(-1).sqrt(), Undefined)
    assert isinstance(1 / to_value(arb(0, 1e-50)), Undefined)


def test_deferred_is_evaluated_only_when_balls_are_inconclusive():
    resolve_calls = []
    third = Deferred(lambda _: arb(1) / 3, lambda: resolve_calls.append(True) or Rational(1, 3))
    assert third * 3 < 2 and not resolve_calls
    assert (third * 3 - 1).compute_sign() == 0 and resolve_calls
    assert to_sympy((third * 2).sqrt()) == sympy.sqrt(6) / 3


def test_enclosure_is_refined_until_sign_is_determined():
    assert Enclosure(lambda _: (1 + arb(2) ** -300).log()).compute_sign() == 1


def test_sum_values_avoids_deep_recursion():
    assert float(sum_values(to_value(arb(1)) for _ in range(5000))) == 5000


def test_symbolic_cancellation_returns_rational():
    a = from_expression(sympy.Symbol("a"))
    assert ((a + 1) ** 2 - a * a - 2 * a) == 1
    assert isinstance(a / (a - a), Undefined)


def test_compute_ball_restores_global_precision():
    original_precision = ctx.prec
    (Rational(2).sqrt() + 1).compute_ball(500)
    assert ctx.prec == original_precision
