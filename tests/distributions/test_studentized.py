import pytest
from flint import arb, ctx, fmpq
from scipy import stats

from exactstat.arithmetic.parsing import parse_rational
from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, to_value
from exactstat.distributions import INFINITE_DF, StudentizedRange
from tests.distributions.oracles import (
    compute_f_tails,
    compute_studentized_range_tails,
    compute_three_group_tails,
)


def assert_tails_enclose(group_count, df, q, expected_tails):
    distribution = StudentizedRange(group_count, df)
    lower, upper = distribution.cdf(q).compute_ball(64), distribution.sf(q).compute_ball(64)
    assert lower.overlaps(expected_tails[0])
    assert upper.contains(expected_tails[1])
    assert all(expected.rel_accuracy_bits() > 60 for expected in expected_tails)
    assert upper.rad() < 2e-14 * upper.mid()
    assert lower.rad() < (1e-13 if lower > 1e-4 else 1e-11) * lower.mid()


@pytest.mark.parametrize("df", ["0.1", "1", "2", "3.7", "12", "5000", "1e12"])
@pytest.mark.parametrize("q", ["1e-6", "0.5", "2", "3.5", "8", "23.9", "24.1", "90"])
def test_three_group_tails_match_hexagon_integral(q, df):
    q, df = parse_rational(q), parse_rational(df)
    assert_tails_enclose(3, df, q, compute_three_group_tails(q, df))


@pytest.mark.parametrize("q", ["1e-6", "0.5", "3.5", "23.9", "24.1", "90"])
def test_three_group_tails_match_reference_for_infinite_df(q):
    assert_tails_enclose(
        3, INFINITE_DF, parse_rational(q), compute_three_group_tails(parse_rational(q), None)
    )


@pytest.mark.parametrize(("group_count", "nodes_per_unit"), [(4, 64), (10, 64), (100, 64), (1000, 96)])
@pytest.mark.parametrize("df", ["1", "2.5", "60"])
def test_tails_match_double_integral(group_count, nodes_per_unit, df):
    for q in map(fmpq, (3, 5, 7, 12, 500)):
        assert_tails_enclose(
            group_count,
            parse_rational(df),
            q,
            compute_studentized_range_tails(q, group_count, parse_rational(df), nodes_per_unit),
        )


def test_extreme_tail_matches_bonferroni_bound():
    two_group_tail = compute_f_tails(fmpq(200**2, 2), fmpq(1), fmpq(10**4), 80)[1]
    tail = StudentizedRange(10, 10**4).sf(200).compute_ball(64)
    with ctx.workprec(100):
        assert tail.contains(45 * two_group_tail)
    assert tail < arb("1e-2000")
    assert tail.rel_accuracy_bits() > 44


def test_two_group_tail_has_arbitrary_precision():
    tail = StudentizedRange(2, 30).sf(40)
    assert not tail.is_approximate
    assert tail.compute_ball(300).contains(compute_f_tails(fmpq(800), fmpq(1), fmpq(30), 320)[1])
    assert tail.compute_ball(300).rel_accuracy_bits() > 295
    assert StudentizedRange(2, 2).sf(Rational(8, 3)).compute_exact() == Rational(1, 5)
    assert StudentizedRange(2, 2).isf(Rational(1, 5)).compute_exact() == Rational(8, 3)


@pytest.mark.parametrize("df", ["1", "2", "7.3", "1e6"])
@pytest.mark.parametrize("area", ["1e-400", "1e-9", "0.05", "0.5", "0.9", "0.999999"])
def test_isf_is_accurate_to_twelve_digits(area, df):
    area, df = parse_rational(area), parse_rational(df)
    critical = StudentizedRange(3, df).isf(area)
    assert len(round_value(critical, 15).decimal.as_tuple().digits) >= 12
    with ctx.workprec(200):
        endpoints = [critical.compute_ball(64).lower().man_exp(), critical.compute_ball(64).upper().man_exp()]
        low, high = (mantissa * fmpq(2) ** int(exponent) for mantissa, exponent in endpoints)
        assert compute_three_group_tails(low, df)[1] > area > compute_three_group_tails(high, df)[1]


@pytest.mark.parametrize(("group_count", "df"), [(5, 20), (20, 120), (200, 40)])
def test_isf_matches_scipy_for_moderate_parameters(group_count, df):
    critical = float(StudentizedRange(group_count, df).isf(Rational(1, 20)))
    assert stats.studentized_range.sf(critical, group_count, df) == pytest.approx(0.05, rel=1e-8)


def test_rounded_tail_has_only_certain_digits():
    tail = StudentizedRange(3, 12).sf(4)
    decimal = round_value(tail, 40).decimal
    digits = len(decimal.as_tuple().digits)
    assert tail.is_approximate
    assert 12 <= digits <= 15
    assert decimal == round_value(to_value(compute_three_group_tails(fmpq(4), fmpq(12))[1]), digits).decimal


@pytest.mark.parametrize("radius", [1e-17, 1e-9, 0.5, 5])
def test_tails_enclose_approximate_arguments(radius):
    shift = Rational(parse_rational(repr(radius)))
    for sign in (-1, 1):
        for tail in (StudentizedRange.sf, StudentizedRange.cdf):
            expected = tail(StudentizedRange(5, 9), 2 + sign * shift).compute_ball(64).mid()
            assert tail(StudentizedRange(5, 9), to_value(arb(2, radius))).compute_ball(64).contains(expected)
            expected = tail(StudentizedRange(5, 9 + sign * shift), 2).compute_ball(64).mid()
            assert tail(StudentizedRange(5, to_value(arb(9, radius))), 2).compute_ball(64).contains(expected)


def test_studentized_range_handles_zero_argument_and_invalid_parameters():
    assert StudentizedRange(4, 9).sf(0).compute_exact() == 1
    assert StudentizedRange(4, 9).sf(0).compute_ball(64) == 1
    assert "two or more" in StudentizedRange(1, 9).sf(2).reason
    assert "no degrees of freedom" in StudentizedRange(3, 0).isf(Rational(1, 20)).reason


def test_density_matches_scipy():
    points = [0.5, 2, 6]
    assert StudentizedRange(4, 9).compute_densities(points) == pytest.approx(
        stats.studentized_range.pdf(points, 4, 9)
    )
