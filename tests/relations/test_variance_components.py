"""Test the random-effects models of `solve`, on mean squares whose components are whole numbers."""

import pytest
from scipy import stats
from sympy import Rational

import exactstat as es


def test_one_factor_gives_component_with_interval():
    result = es.solve("random", MSTR=32, MSE=2, k=3, n_per_group=2)
    df = 30**2 / (32**2 / 2 + 2**2 / 3)
    assert (result["sigma2_treatment"], result["icc"]) == (15, Rational(15, 17))
    assert float(result["lower_treatment"]) == pytest.approx(df * 15 / stats.chi2(df).ppf(0.975))


def test_intraclass_correlation_gives_mean_square():
    assert es.solve("random", icc="15/17", MSE=2, k=3, n=6)["MSTR"] == 32


def test_unequal_sizes_give_effective_size():
    result = es.solve("random", MSTR=64, MSE=2, sizes=[2, 3, 5])
    assert (result["n0"], result["sigma2_treatment"]) == (Rational(31, 10), 20)


def test_negative_component_is_explained_and_has_no_interval():
    result = es.solve("random", MSTR=1, MSE=9, k=3, n_per_group=4)
    assert (result.status, result["sigma2_treatment"]) == (0, -2)
    assert "is negative" in str(result) and "lower_treatment" not in result.to_dict()["values"]


@pytest.mark.parametrize(
    ("model", "mean_squares", "expected"),
    [
        (
            "random-crossed",
            {"MSA": 50, "MSB": 28, "MSAB": 10},
            {"sigma2_A": 5, "sigma2_B": 3, "sigma2_AB": 3, "F_A": 5, "df_AB": 6, "df_error": 12},
        ),
        (
            "random-nested",
            {"MSA": 50, "MSB": 10},
            {"sigma2_A": 5, "sigma2_B": 3, "F_A": 5, "df_B": 9, "SST": 238},
        ),
    ],
)
def test_two_factors_use_their_own_denominators(model, mean_squares, expected):
    result = es.solve(model, **mean_squares, MSE=4, a=3, b=4, n_per_cell=2)
    assert {name: result[name] for name in expected} == expected
    assert "Variance components" in str(result.steps())


def test_common_size_conflicts_with_sizes():
    with pytest.raises(es.InputError, match="of one size"):
        es.solve("random", MSTR=1, n_per_group=4, sizes=[3, 4])


def test_count_that_groups_cannot_share_leaves_component_open():
    result = es.solve("random", MSTR=5, MSE=2, k=3, n=10)
    assert result["F"] == Rational(5, 2) and "sigma2_treatment" not in result.to_dict()["values"]
