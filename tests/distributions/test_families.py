import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq
from scipy import stats

from exactstat.arithmetic.parsing import parse_rational
from exactstat.arithmetic.rounding import get_exact_form, round_value
from exactstat.arithmetic.value import (
    SYMBOLIC_OPERAND,
    Deferred,
    Enclosure,
    Rational,
    Undefined,
    from_expression,
    to_value,
)
from exactstat.distributions import INFINITE_DF, ChiSquare, F, Normal, T, parse_distribution
from exactstat.distributions.gamma_beta import BetaPrime, mp
from exactstat.errors import InputError
from tests.distributions.oracles import compute_chi_square_tails, compute_f_tails, integrate_f_density


def parse_value(text):
    return Rational(parse_rational(text))


def assert_encloses(value, expected, bits):
    ball = value.compute_ball(bits)
    assert ball.contains(expected)
    assert ball.rel_accuracy_bits() >= bits - 4


def draw_log_uniform(generator, low, high):
    return fmpq(generator.randint(1000, 9999), 1000) * fmpq(10) ** generator.randint(low, high)


def draw_case(seed):
    generator = random.Random(seed)
    df1, df2 = (
        generator.choice(
            [
                fmpq(generator.randint(1, 12)),
                fmpq(generator.randint(1, 400)),
                draw_log_uniform(generator, -6, 2),
            ]
        )
        for _ in range(2)
    )
    x = generator.choice(
        [
            draw_log_uniform(generator, -2, 1),
            draw_log_uniform(generator, -9, 5),
            1 + draw_log_uniform(generator, -3, -1),
        ]
    )
    return df1, df2, x, generator.choice([64, 64, 200, 500])


@pytest.mark.parametrize("seed", range(150))
def test_tails_enclose_reference_areas(seed):
    df1, df2, x, bits = draw_case(seed)
    for distribution, point, (lower, upper) in [
        (F(df1, df2), x, compute_f_tails(x, df1, df2, bits + 20)),
        (ChiSquare(df1), x * df1, compute_chi_square_tails(x * df1, df1, bits + 20)),
    ]:
        assert_encloses(distribution.cdf(point), lower, bits)
        assert_encloses(distribution.sf(point), upper, bits)


@pytest.mark.parametrize("seed", range(60))
def test_isf_endpoints_bracket_reference_area(seed):
    generator = random.Random(seed)
    df1, df2 = draw_log_uniform(generator, -1, 2), draw_log_uniform(generator, 0, 2)
    area = generator.choice(
        [
            draw_log_uniform(generator, -3, -1),
            draw_log_uniform(generator, -60, -1),
            1 - draw_log_uniform(generator, -8, -1),
        ]
    )
    for distribution, tails in [
        (F(df1, df2), lambda x: compute_f_tails(x, df1, df2, 300)),
        (ChiSquare(df1), lambda x: compute_chi_square_tails(x, df1, 300)),
    ]:
        ball = distribution.isf(area).compute_ball(100)
        assert ball.rel_accuracy_bits() >= 96
        with ctx.workprec(400):
            endpoints = [
                mantissa * fmpq(2) ** int(exponent)
                for mantissa, exponent in map(arb.man_exp, (ball.lower(), ball.upper()))
            ]
            assert tails(endpoints[0])[1] > area > tails(endpoints[1])[1]


@pytest.mark.parametrize("x", ["-1e8", "-40", "-1.96", "-1e-30", "0.5", "5.65", "5.66", "300"])
def test_normal_and_cauchy_tails_match_closed_forms(x):
    with ctx.workprec(4000):
        point = arb(parse_rational(x))
        normal, cauchy = (point / arb(2).sqrt()).erfc() / 2, arb.atan2(arb(1), point) / arb.pi()
    for bits in (64, 3400):
        assert_encloses(T(1).sf(parse_value(x)), cauchy, bits)
        assert_encloses(T(1).cdf(-parse_value(x)), cauchy, bits)
        assert Normal().sf(parse_value(x)).compute_ball(bits).overlaps(normal)
        assert Normal().sf(parse_value(x)).compute_ball(bits).rel_accuracy_bits() >= bits - 4


@pytest.mark.parametrize(
    ("df1", "df2", "low", "high"),
    [
        (20_000, 20_000, "0.99", "1.02"),
        (10**9, 10**9 + 1, "0.9999", "1.00001"),
        (10**12, 10**30, "1.000001", "1.000009"),
        (1, 10**30, "3", "40"),
        (7, 999_993, "900", "910"),
        (10**18, 3, "0.01", "0.02"),
    ],
)
def test_f_tail_matches_quadrature_for_large_df(df1, df2, low, high):
    area_between = F(df1, df2).sf(parse_value(low)) - F(df1, df2).sf(parse_value(high))
    expected = integrate_f_density(parse_rational(low), parse_rational(high), df1, df2)
    with ctx.workprec(256):
        assert abs(area_between.compute_ball(256) / expected - 1) < 1e-30


def test_f_tail_is_accurate_below_double_underflow():
    # On 2 numerator df the tail is (1 + 2x/df)^(-df/2).
    with ctx.workprec(400):
        expected = arb(1 + 2 * fmpq(114868, 100) / 29529) ** (arb(-29529) / 2)
    tail = F(2, 29529).sf(parse_value("1148.68"))
    assert_encloses(tail, expected, 200)
    assert str(round_value(tail, 2)) == "3.9e-481"


@pytest.mark.parametrize("area", ["1e-1000", "0.025", "0." + "4" + "9" * 50, "0.6", "0." + "9" * 80])
def test_cauchy_isf_preserves_relative_accuracy(area):
    # Critical values are cached, so another test may already have refined this one to 1,024 bits.
    with ctx.workprec(8000):
        expected = arb(parse_rational(area)).cot_pi()
    assert_encloses(T(1).isf(parse_value(area)), expected, 128)


@pytest.mark.parametrize(
    ("distribution", "x", "upper"),
    [
        (F(2, 2), Rational(7), "1/8"),
        (F(4, 2), Rational(1), "5/9"),
        (F(2, 4), Rational(2), "1/4"),
        (F(2, 3), Rational(9, 2), "1/8"),
        (F(2, Rational(2, 3)), Rational(7, 3), "1/2"),
        (F(10**9 + 1, 10**9 + 1), Rational(1), "1/2"),
        (F(1, 1), Rational(3), "1/3"),
        (F(5, 7), Rational(0), "1"),
        (ChiSquare(3), Rational(-2), "1"),
        (T(7), Rational(0), "1/2"),
        (Normal(), Rational(0), "1/2"),
        (T(1), Rational(-1), "3/4"),
        (T(1), Rational(3).sqrt(), "1/6"),
        (T(2), Rational(1, 2), "1/3"),
        (T(2), Rational(32, 9).sqrt(), "1/10"),
        (T(4), Rational(3, 2), "13/125"),
    ],
)
def test_rational_tail_has_exact_value(distribution, x, upper):
    tail = distribution.sf(x)
    assert tail.compute_exact() == parse_value(upper)
    assert distribution.cdf(x).compute_exact() == 1 - parse_value(upper)
    assert tail.compute_ball(64).overlaps(parse_value(upper).compute_ball(200))
    assert parse_value(upper) <= tail <= parse_value(upper)
    assert get_exact_form(tail, None) is None
    if x > 0 and distribution.parameters[0] < 100:
        assert distribution.isf(parse_value(upper)).compute_exact() == x


@pytest.mark.parametrize(
    "value",
    [T(3).sf(1), T(2).sf(1), F(3, 5).sf(Rational(5, 3)), ChiSquare(2).sf(1), F(2, 30).isf(Rational(1, 20))],
)
def test_irrational_result_has_no_exact_value(value):
    assert value.compute_exact() is None


def test_ties_round_away_from_zero():
    assert str(round_value(F(2, 2).sf(7), 2)) == "0.13"
    assert str(round_value(F(2, 2).sf(7 + parse_value("1e-900")), 2)) == "0.12"
    assert str(round_value(F(2, 2).isf(Rational(2, 7)), 1)) == "3"


def test_sf_evaluates_deferred_argument_only_for_tie():
    resolve_calls = []
    seven = Deferred(
        lambda _: arb(21) / 3 + arb(0, 2.0**-ctx.prec), lambda: resolve_calls.append(1) or Rational(7)
    )
    tail = F(2, 2).sf(seven)
    assert (str(round_value(tail, 6)), resolve_calls) == ("0.125000", [])
    assert (str(round_value(tail, 2)), resolve_calls) == ("0.13", [1])


@pytest.mark.parametrize("radius", [1e-15, 1e-6, 0.01, 1, 3])
@pytest.mark.parametrize("distribution", [T(9), Normal(), F(40, 90), ChiSquare(3)])
def test_sf_encloses_both_endpoints_of_approximate_argument(distribution, radius):
    tail = distribution.sf(to_value(arb(2, radius)))
    assert tail.is_approximate
    endpoints = [distribution.sf(2 + sign * parse_value(repr(radius))).compute_ball(128) for sign in (-1, 1)]
    assert all(tail.compute_ball(64).contains(endpoint) for endpoint in endpoints)
    assert tail.compute_ball(64).rad() <= 2 * (endpoints[0] - endpoints[1])


def test_sf_and_isf_enclose_approximate_df_and_area():
    df, area = to_value(arb(7, 0.001)), to_value(arb("0.05", "1e-9"))
    for endpoint_df in (parse_value("6.999"), parse_value("7.001")):
        for family in (T, ChiSquare, lambda df: F(df, 3), lambda df: F(3, df)):
            assert family(df).sf(2).compute_ball(64).contains(family(endpoint_df).sf(2).compute_ball(64))
            assert (
                family(df)
                .isf(area)
                .compute_ball(64)
                .contains(family(endpoint_df).isf(Rational(1, 20)).compute_ball(64))
            )
    assert T(df).sf(2).is_approximate
    assert T(7).isf(area).is_approximate
    assert (
        T(7)
        .isf(to_value(arb(0.5, 1e-9)))
        .compute_ball(64)
        .contains(T(7).isf(parse_value("0.500000001")).compute_ball(64))
    )


def test_sf_and_isf_accept_long_rational_df():
    df = fmpq(37 * 10**3000 + 1, 3 * 10**3000 + 7)
    assert round_value(F(2, df).sf(5), 60) == round_value(F(2, Rational(37, 3)).sf(5), 60)
    assert round_value(T(df).isf(Rational(1, 40)), 60) == round_value(
        T(Rational(37, 3)).isf(Rational(1, 40)), 60
    )


@pytest.mark.parametrize("seed", range(40))
def test_f_with_infinite_df_matches_scaled_chi_square(seed):
    df, _, x, bits = draw_case(seed)
    lower, upper = compute_chi_square_tails(x * df, df, bits + 20)
    for tail, point, expected in [
        (F(df, INFINITE_DF).cdf, x, lower),
        (F(df, INFINITE_DF).sf, x, upper),
        (F(INFINITE_DF, df).sf, 1 / x, lower),
        (F(INFINITE_DF, df).cdf, 1 / x, upper),
    ]:
        assert_encloses(tail(point), expected, bits)


@pytest.mark.parametrize(
    ("name", "area", "expected"),
    [
        ("t(inf)", "0.025", "1.960"),
        ("F(3,inf)", "0.05", "2.605"),
        ("F(inf,1)", "0.05", "254.3"),
        ("F(inf,10)", "0.01", "3.909"),
        ("q(2,inf)", "0.05", "2.772"),
        ("q(4,inf)", "0.05", "3.633"),
        ("q(10,inf)", "0.01", "5.157"),
    ],
)
def test_isf_matches_published_tables_for_infinite_df(name, area, expected):
    assert str(round_value(parse_distribution(name).isf(parse_value(area)), 4)) == expected


def test_invalid_argument_returns_undefined_with_reason():
    undefined, symbolic_value = Undefined("the fit is perfect"), from_expression(sympy.Symbol("a"))
    assert F(2, 3).sf(undefined) == T(undefined).cdf(1) == T(0).isf(undefined) == undefined
    assert F(2, 3).sf(symbolic_value) == T(symbolic_value).isf(Rational(1, 20)) == SYMBOLIC_OPERAND
    assert "no degrees of freedom" in F(2, 0).sf(1).reason
    assert "no degrees of freedom" in T(-1).isf(Rational(1, 20)).reason
    assert "between 0 and 1" in T(3).isf(2).reason
    assert "infinite" in F(2, 3).isf(0).reason
    assert "infinite" in T(3).isf(1).reason
    assert F(2, 3).isf(1).compute_exact() == T(3).isf(Rational(1, 2)).compute_exact() == 0


def test_sf_defers_evaluation_and_imports():
    def fail_on_evaluation(bits):
        raise AssertionError

    assert isinstance(T(5).sf(Enclosure(fail_on_evaluation)), Enclosure)
    script = "import sys; from exactstat.distributions import *; T(5).sf(2); print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"mpmath", "numpy", "sympy"} & set(process.stdout.split())


def test_isf_caches_critical_value():
    assert T(17).isf(Rational(1, 40)) is T(Rational(17)).isf(Rational(1, 20) / 2)
    assert T(17).isf(Rational(1, 40)) is not ChiSquare(17).isf(Rational(1, 40))


def test_tails_are_independent_of_threads_and_global_precision():
    distribution, z = BetaPrime(fmpq(7, 2), fmpq(61, 2)), mp.mpf(3)
    precisions = [64, 900] * 50
    sequential_results = [distribution.compute_tails(z, bits) for bits in precisions]
    with mpmath.workdps(3), ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda bits: distribution.compute_tails(z, bits), precisions)) == sequential_results
        )


@pytest.mark.parametrize(
    ("distribution", "scipy_distribution"),
    [(F(4, 30), stats.f(4, 30)), (T(3), stats.t(3)), (ChiSquare(5), stats.chi2(5)), (Normal(), stats.norm())],
)
def test_densities_match_scipy(distribution, scipy_distribution):
    points = np.linspace(-2, 8, 21)
    assert distribution.compute_densities(points) == pytest.approx(scipy_distribution.pdf(points), rel=1e-10)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("F(4,30)", "F(4, 30)"),
        (" f ( 4 , 7.5 ) ", "F(4, 15/2)"),
        ("t(37/3)", "t(37/3)"),
        ("χ²(5)", "chi2(5)"),
        ("Z", "z"),
        ("q(3,1e3)", "q(3, 1000)"),
        ("t(Inf)", "t(inf)"),
        ("F(3, ∞)", "F(3, inf)"),
    ],
)
def test_parse_distribution_accepts_valid_text(text, name):
    assert repr(parse_distribution(text)) == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a distribution"),
        ("F(4,30", "not a distribution"),
        ("beta(1,2)", "not a distribution"),
        ("F(4)", "too few"),
        ("t(7,5)", "too many"),
        ("t(n)", "not a number"),
        ("t(0)", "above 0"),
        ("q(2.5,12)", "whole number"),
        ("F(inf,inf)", "always 1"),
        ("chi2(inf)", "finite"),
        ("q(inf,5)", "whole number"),
        ("F(inf,1e13)", "to 1e12"),
        ("t(1e31)", "to 1e30"),
        ("t(1e-7)", "1e-7 degrees of freedom .* from 1e-6"),
        ("F(1e13,1e13)", "to 1e12"),
        ("q(10001,5)", "10,000 groups, not 10001"),
    ],
)
def test_parse_distribution_rejects_invalid_text(text, message):
    with pytest.raises(InputError, match=message):
        parse_distribution(text)
