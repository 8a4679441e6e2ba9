import math

import mpmath
import pytest
import sympy

import exactstat as es


@pytest.mark.parametrize("df", [math.inf, "inf", "∞", sympy.oo, mpmath.inf])
def test_t_on_infinite_df_is_normal(df):
    assert mpmath.nstr(es.t(df).isf(0.025), 15) == "1.95996398454005"


def test_tail_report_shows_infinite_df():
    assert "3 and ∞ degrees of freedom" in str(es.F(3, math.inf).tail(2))


@pytest.mark.parametrize(
    ("x", "expected_message"), [(10**6000, "1e5000"), ("1e400", "17 digits")], ids=["int", "text"]
)
def test_sf_rejects_argument_out_of_range(x, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.q(4, math.inf).sf(x)
