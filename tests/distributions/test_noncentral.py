"""Noncentral tails against SciPy, and against mpmath sums and integrals of their definitions."""

import random

import mpmath
import pytest
from click.testing import CliRunner
from scipy import stats

import exactstat as es
from exactstat.cli.main import exactstat as command

mp = mpmath.MPContext()
mp.dps = 60


def draw_distributions(seed):
    rng = random.Random(seed)
    df1, df2 = rng.choice([0.5, 1, 2, 7, 40]), rng.choice([1, 2.5, 9, 60, 900])
    ncp = round(10 ** rng.uniform(-2, 3), 2)
    shift = rng.choice([-1, 1]) * round(rng.uniform(0.05, 6), 2)
    return [
        (es.F(df1, df2, ncp=ncp), stats.ncf(df1, df2, ncp)),
        (es.chi2(df1, ncp=ncp), stats.ncx2(df1, ncp)),
        (es.t(df2, ncp=shift), stats.nct(df2, shift)),
    ]


def assert_close(actual, expected, digits):
    assert abs(mp.mpf(actual) / expected - 1) < mp.mpf(10) ** (1 - digits)


@pytest.mark.parametrize("seed", range(12))
def test_tails_and_critical_values_match_scipy(seed):
    area = random.Random(seed).choice([0.001, 0.05, 0.5, 0.8, 0.999])
    for distribution, oracle in draw_distributions(seed):
        x = float(oracle.isf(area))
        assert float(distribution.isf(area)) == pytest.approx(x, rel=1e-7)
        assert float(distribution.sf(x)) == pytest.approx(oracle.sf(x), rel=1e-8)
        assert float(distribution.cdf(x)) == pytest.approx(oracle.cdf(x), rel=1e-8)


@pytest.mark.parametrize(("x", "ncp"), [("1e-6", 3), ("2.5", 3), ("0.01", 90), ("1e9", 40)])
def test_f_tails_match_definition_to_50_digits(x, ncp):
    beta_x, mean = 3 * mp.mpf(x) / (3 * mp.mpf(x) + 17), mp.mpf(ncp) / 2
    terms = [(mp.exp(-mean) * mean**j / mp.factorial(j), mp.mpf(3) / 2 + j) for j in range(220)]
    lower = mp.fsum(weight * mp.betainc(shape, 8.5, 0, beta_x, regularized=True) for weight, shape in terms)
    upper = mp.fsum(
        weight * mp.betainc(8.5, shape, 0, 1 - beta_x, regularized=True) for weight, shape in terms
    )
    assert_close(es.F(3, 17, ncp=ncp).cdf(x, digits=50), lower, 50)
    assert_close(es.F(3, 17, ncp=ncp).sf(x, digits=50), upper, 50)


@pytest.mark.parametrize(("root", "shift"), [(2, 3), (300, 2), (1, 40), (1001, 1000)])
def test_chi_square_with_one_df_is_a_squared_shifted_normal(root, shift):
    distribution = es.chi2(1, ncp=shift**2)
    assert_close(distribution.sf(root**2, digits=50), mp.ncdf(shift - root) + mp.ncdf(-shift - root), 50)
    assert_close(distribution.cdf(root**2, digits=50), mp.ncdf(root - shift) - mp.ncdf(-root - shift), 50)


@pytest.mark.parametrize(("x", "shift"), [("2", 1), ("-1/3", 9), ("30", -20), ("0", 2), ("-3", -5)])
def test_t_tails_match_closed_forms_on_two_and_infinite_df(x, shift):
    with mp.workdps(400):
        point = mp.mpf(x)
        slope = point / mp.sqrt(point**2 + 2)
        lower = mp.ncdf(-shift) + slope * mp.exp(-(shift**2) / (point**2 + 2)) * mp.ncdf(shift * slope)
        upper = 1 - lower
    assert_close(es.t(2, ncp=shift).cdf(x, digits=50), lower, 50)
    assert_close(es.t(2, ncp=shift).sf(x, digits=50), upper, 50)
    assert_close(es.t("inf", ncp=shift).sf(x, digits=50), mp.ncdf(shift - point), 50)


@pytest.mark.parametrize("area", ["1e-40", "0.3", "0.999999"])
def test_critical_value_inverts_tail_to_40_digits(area):
    for distribution in (es.F(3, 16, ncp=10), es.chi2(4, ncp=50), es.t(7, ncp=-2)):
        assert_close(distribution.sf(distribution.isf(area, digits=50), digits=45), mp.mpf(area), 40)


def test_zero_noncentrality_gives_the_central_distribution():
    assert es.F(2, 2, ncp=0).sf(7) == 0.125


def test_densities_match_scipy():
    for distribution, oracle in draw_distributions(3):
        points = oracle.ppf([0.1, 0.5, 0.9])
        assert distribution._distribution.compute_densities(points) == pytest.approx(oracle.pdf(points), 1e-5)


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_text"),
    [
        (["tail", "F(3,16,ncp=3)", "2.5"], 0, "0.335542"),
        (["critical", "chi2(5, ncp = 3)", "0.05"], 0, f"{stats.ncx2.isf(0.05, 5, 3):.4f}"),
        (["tail", "F(3,16,ncp=-1)", "2"], 2, "cannot be negative"),
        (["tail", "F(inf,16,ncp=1)", "2"], 2, "finite numerator"),
        (["tail", "F(3,16,10)", "2"], 2, "ncp=10"),
        (["tail", "q(3,12,ncp=1)", "2"], 2, "Only F, t and chi2"),
        (["tail", "t(5,ncp=1001)", "2"], 2, "1,000"),
        (["tail", "t(0,ncp=1)", "2"], 2, "above 0"),
    ],
)
def test_command_parses_noncentrality(arguments, expected_status, expected_text):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == expected_status and expected_text in result.output
