from fractions import Fraction

import pytest
import sympy

from exactstat.arithmetic.value import Rational, Undefined, from_expression, to_value
from exactstat.relations.catalogue import anova, comparisons, inference
from exactstat.render.math import make_symbol
from exactstat.solutions.calculation import BoundSymbol, build_calculation, build_interval, build_value_chain
from exactstat.solutions.displayed_values import bind_literal, format_equation
from tests.solutions.worked.calculator import check_line, format_chain


def bind_symbol(name, value):
    return BoundSymbol(make_symbol(name), to_value(Fraction(value)))


MSE, DF, ALPHA = bind_symbol("MSE", "85/3"), bind_literal(12), bind_symbol("α", "0.05")


@pytest.mark.parametrize(
    ("formula", "digits", "line"),
    [
        (
            anova.compute_r_squared(bind_symbol("SSR", 14200), bind_symbol("SST", 15730)),
            4,
            "x = SSR/SST = 14200/15730 = 1420/1573 ≈ 0.9027",
        ),
        (
            anova.compute_mean_square(bind_symbol("SSE", 1530), bind_symbol("df", 8)),
            3,
            "x = SSE/df = 1530/8 = 191.25",
        ),
        (
            anova.compute_f_ratio(bind_symbol("MSTR", 260), MSE),
            3,
            "x = MSTR/MSE = 260/(85/3) = 780/85 = 156/17 ≈ 9.18",
        ),
        (
            comparisons.compute_difference_standard_error(MSE, bind_symbol("m", 5), bind_symbol("n", 5)),
            4,
            "x = √(MSE × (1/m + 1/n)) = √((85/3)(1/5 + 1/5)) = √(34/3) ≈ 3.367",
        ),
        (bind_symbol("a", 3) - bind_symbol("b", -4), 6, "x = a − b = 3 − (−4) = 7"),
        (inference.compute_t_multiplier(ALPHA, DF), 4, "x = t_(α/2, 12) = t_(0.025, 12) ≈ 2.179"),
    ],
)
def test_calculation_shows_formula_substitution_and_result(formula, digits, line):
    assert format_chain(build_calculation(make_symbol("x"), formula, digits)[0]) == line


def test_calculation_adds_guard_digits():
    # The lecture notes have 2.179 × 3.366 and reach 7.34; at three digits, 2.18 × 3.37 is 7.35.
    _, t = build_calculation(None, inference.compute_t_multiplier(ALPHA, DF), 3)
    line, _ = build_calculation(
        make_symbol("LSD"), t * BoundSymbol(make_symbol("SE"), Rational(34, 3).sqrt()), 3
    )
    assert format_chain(line) == "LSD = t_(0.025, 12) × SE ≈ 2.1788 × 3.3665 ≈ 7.33"


def test_calculation_adds_guard_digits_for_cancellation():
    line, _ = build_calculation(
        make_symbol("x"),
        bind_symbol("a", Fraction(10**20 + 1, 3 * 10**17))
        - bind_symbol("b", Fraction(10**20, 3 * 10**17 + 1)),
        4,
    )
    assert check_line(line, 4) == 1
    assert len(str(line.steps[1].right)) > 40


def test_calculation_replaces_long_fraction_with_decimal():
    line, result = build_calculation(
        make_symbol("x"), bind_symbol("a", Fraction(10**30, 7**35)) / bind_symbol("b", 3), 4
    )
    assert format_chain(line) == "x = a/b ≈ 2.6398/3 ≈ 0.8799"
    assert result.value == Rational(10**30, 3 * 7**35)


def test_rounded_calculation_annotates_exact_result():
    parts = [
        bind_symbol(name, value)
        for name, value in zip("abc", ["1234/56789", "4321/56789", "1111/56789"], strict=True)
    ]
    line, _ = build_calculation(make_symbol("x"), anova.compute_partition_total(*parts), 3)
    assert [step.sign for step in line.steps] == ["=", "≈", "≈"]
    assert str(line.steps[-1].reason[1]) == "6666/56789"


def test_undefined_calculation_reports_reason():
    line, result = build_calculation(
        make_symbol("F"),
        bind_symbol("a", 1) / BoundSymbol(make_symbol("b"), Rational(0).attach_zero_reason("all fits")),
        6,
    )
    assert (format_chain(line), line.steps[-1].reason) == ("F = a/b", "undefined because all fits")
    assert result.value == Undefined("all fits")
    assert build_value_chain(result, 6).steps[-1].reason == "because all fits"


def test_symbolic_calculation_is_not_rounded():
    line, _ = build_calculation(
        make_symbol("m"),
        BoundSymbol(make_symbol("s"), from_expression(sympy.Symbol("a") + 3)) / bind_symbol("n", 3),
        6,
    )
    assert format_chain(line) == "m = s/n = (a + 3)/3 = a/3 + 1"


def test_interval_steps_reproduce_both_limits():
    _, t = build_calculation(None, inference.compute_t_multiplier(ALPHA, DF), 6)
    line = build_interval(bind_symbol("d", 10), t * BoundSymbol(make_symbol("SE"), Rational(34, 3).sqrt()), 6)
    assert format_chain(line).endswith("≈ (2.66502, 17.3350)")
    assert check_line(line, 6) == 2


def test_sum_of_rounded_operands_that_is_a_tie_needs_no_guard_digit():
    offset = Fraction(1, 3**40)
    a, b = bind_symbol("a", Fraction("8540.946") + offset), bind_symbol("b", Fraction("34529.81") + offset)
    line, _ = build_calculation(None, a + b, 6)
    assert format_chain(line) == "a + b ≈ 8540.95 + 34529.8 ≈ 43070.8"


def test_calculation_rejects_inconsistent_value():
    with pytest.raises(ArithmeticError):
        build_calculation(make_symbol("x"), bind_symbol("a", 1) + bind_symbol("b", 1), 6, value=Rational(3))


@pytest.mark.parametrize(
    ("value", "text"), [("1234567", "x = 1234567"), ("2/3", "x ≈ 0.667"), ("37037036/3", "x ≈ 12345679")]
)
def test_format_equation_marks_rounded_values(value, text):
    assert str(format_equation(bind_symbol("x", value), 3)) == text
