import numpy as np
import pytest
from flint import acb, arb, ctx
from scipy import integrate, stats

from exactstat.arithmetic.value import Rational
from exactstat.distributions import Dunnett, T, dunnett_integrals
from exactstat.errors import InputError

HALF = Rational(1, 2)


def integrate_normal_tail(limit, squared_loadings):
    """Return P(max |Z| > `limit`) by Arb's rigorous integration."""

    def compute_integrand(z, _):
        enclosed = acb(1)
        for square in squared_loadings:
            shift, scale = arb(square.fraction).sqrt() * z, (2 * arb(1 - square.fraction)).sqrt()
            enclosed *= 1 - (((limit - shift) / scale).erfc() + ((limit + shift) / scale).erfc()) / 2
        return (1 - enclosed) * ((limit**2 - z * z) / 2).exp()

    with ctx.workprec(200):
        limit = arb(limit)
        integral = acb.integral(compute_integrand, 0, limit + 12, rel_tol=2.0**-60, abs_tol=2.0**-60).real
        return integral * (2 / arb.pi()).sqrt() * (-(limit**2) / 2).exp()


@pytest.mark.parametrize("limit", [1, 3, 9])
@pytest.mark.parametrize("loadings", [[HALF] * 4, [Rational(1, 10), Rational(99, 100), Rational(9, 10)]])
def test_ball_contains_rigorous_integral_for_known_variance(limit, loadings):
    ball = Dunnett(10**25, *loadings).sf(limit).compute_ball(64)
    assert ball.contains(integrate_normal_tail(limit, loadings)) and ball.rel_accuracy_bits() > 40


@pytest.mark.parametrize(("df", "t"), [(1, 3), (4, 2), (30, 4)])
def test_tail_agrees_with_single_integral_for_uncorrelated_statistics(df, t):
    def compute_integrand(s):
        return (1 - (1 - 2 * stats.norm.sf(t * s)) ** 3) * stats.chi.pdf(s, df, scale=df**-0.5)

    expected, _ = integrate.quad(compute_integrand, 0, 12, epsabs=0, epsrel=1e-13)
    assert float(Dunnett(df, 0, 0, 0).sf(t)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("df", "t"), [(2, 1000), (2000, 60), (10**6, 15)])
def test_far_tail_of_one_statistic_is_that_of_t(df, t):
    assert Dunnett(df, HALF).sf(t).compute_ball(64).overlaps((2 * T(df).sf(t)).compute_ball(64))


@pytest.mark.parametrize(("count", "df", "expected"), [(2, 5, 3.03), (3, 16, 2.59), (8, 60, 2.73)])
def test_critical_value_agrees_with_printed_table(count, df, expected):
    assert round(float(Dunnett(df, *[HALF] * count).isf(Rational(1, 20))), 2) == expected


@pytest.mark.parametrize("area", [Rational(1, 10**9), Rational(9, 10)])
def test_critical_value_inverts_tail(area):
    distribution = Dunnett(12, HALF, Rational(1, 3))
    assert float(distribution.sf(distribution.isf(area))) == pytest.approx(float(area), rel=1e-10)


def test_loading_near_one_is_rejected():
    with pytest.raises(InputError, match="9,999 times"):
        Dunnett(10, HALF, Rational(99_999, 100_000))


@pytest.mark.parametrize("variances", [(0.5,) * 2, (0.5,) * 100, (0.02, 0.3, 0.9), (0.99, 0.999)])
def test_interpolation_uses_under_a_third_of_error_bound(variances):
    limits = np.random.default_rng(0).uniform(0, 4.3, 12) ** 2
    interpolated = dunnett_integrals._interpolate_scaled_tails(
        limits, variances, dunnett_integrals.PANEL_WIDTH
    )
    errors = np.abs(interpolated / dunnett_integrals._integrate_scaled_tails(limits, variances) - 1)
    assert (3 * errors < dunnett_integrals._bound_relative_error(limits)).all()
