import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import statsmodels.formula.api as smf
import sympy
from sympy import Rational

import exactstat as es
from tests.linear import oracle

SALES = {"x": [2, 6, 8, 8, 12, 16, 20, 20, 22, 26], "y": [58, 105, 88, 118, 117, 137, 157, 169, 149, 202]}


def test_simple_regression_matches_textbook_values():
    fit = es.regress(SALES, "y ~ x")
    assert [row.estimate for row in fit.coefficients.values()] == [60, 5]
    assert fit.coefficients["x"].std_error == sympy.sqrt(Rational(765, 2272))
    assert (fit.r_squared, fit.adjusted_r_squared) == (Rational(14200, 15730), Rational(11207, 12584))
    assert fit.r == sympy.sqrt(Rational(1420, 1573))
    assert es.regress(SALES, "y ~ I(-x)").r == -fit.r


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("terms", ["x z", "a x a:x", "a b x a:b", "x b c z b:c x:z"])
def test_estimates_and_aliases_match_oracle(seed, terms):
    data = oracle.generate_design(seed, empty_cells=seed % 3)
    if seed % 2:
        data["z"] = [Fraction(ord(level), 3) for level in data["b"]]
    y = data["y"]
    columns = [[1] * len(y)]
    columns += [
        c
        for term in terms.split()
        for c in oracle.build_term_columns(data, term, oracle.encode_treatment_contrasts)
    ]
    residuals, independent_indices = oracle.compute_residuals(columns, y)
    mse = oracle.compute_dot_product(residuals, residuals) / (len(y) - len(independent_indices))

    fit = es.regress(data, "y ~ " + terms.replace(" ", " + "))
    assert (fit.rank, fit.table["Error"].ms) == (len(independent_indices), mse)
    assert len(fit.coefficients) == len(columns)
    for index, row in enumerate(fit.coefficients.values()):
        if index in independent_indices:
            estimate, variance_factor = oracle.estimate_coefficient(
                [columns[k] for k in independent_indices], independent_indices.index(index), y
            )
            assert (row.estimate, row.std_error**2) == (estimate, mse * variance_factor)
        else:
            assert isinstance(row.estimate, es.Undefined)


@pytest.mark.parametrize("seed", range(8))
def test_least_squares_identities_hold_exactly(seed):
    rng = random.Random(seed)
    n, size = rng.choice([9, 30]), 10 ** rng.choice([2, 7, 13, 41])
    data = {name: [Fraction(rng.randint(-size, size), 1000) for _ in range(n)] for name in "xzy"}
    fit = es.regress(data, "y ~ x + z", ss=3)
    residuals = sympy.Matrix([row.residual for row in fit.diagnostics()])
    fitted, mean = fit.y - residuals, sum(data["y"]) / n

    assert (fit.X.T * residuals).is_zero_matrix
    assert fit.table["Total"].ss == sum((value - mean) ** 2 for value in fitted) + fit.table["Error"].ss
    assert (
        fit.coefficients["z"].t ** 2 == es.regress(data, "y ~ x + z").compare("y ~ x").f == fit.table["z"].f
    )


def test_sse_matches_oracle_across_row_blocks():
    rng = random.Random(3)
    data = {name: [Fraction(rng.randint(0, 2**41), 100) for _ in range(4100)] for name in "xy"}
    assert (
        es.regress(data, "y ~ x").table["Error"].ss
        == oracle.compute_sse_and_rank([[1] * 4100, data["x"]], data["y"])[0]
    )


def test_p_values_and_intervals_match_statsmodels():
    data = oracle.generate_design(1)
    actual = es.regress(data, "y ~ a + x + z", alpha=0.1).coefficients
    reference = smf.ols("y ~ a + x + z", oracle.to_float_frame(data)).fit()
    actual_values = [[float(row.p), float(row.lower), float(row.upper)] for row in actual.values()]
    assert np.allclose(
        actual_values, np.column_stack([reference.pvalues, reference.conf_int(0.1)]), rtol=1e-9, atol=0
    )


def test_large_inverse_defers_exact_standard_errors():
    rng = np.random.default_rng(4)
    data = {
        name: rng.integers(-(10**15), 10**15, 40).tolist() for name in ["y", *(f"x{i}" for i in range(32))]
    }
    columns = [[1] * 40, *list(data.values())[1:]]
    expected_variance = (
        oracle.compute_sse_and_rank(columns, data["y"])[0]
        / 7
        * oracle.estimate_coefficient(columns, 5, data["y"])[1]
    )

    fit = es.regress(data, "y ~ .")
    serialized = fit.to_dict(50)["coefficients"][5]["std_error"]
    assert serialized["exact"] is None
    assert abs(Fraction(serialized["decimal"]) ** 2 / expected_variance - 1) < Fraction(1, 10**48)
    assert fit.coefficients["x4"].std_error ** 2 == expected_variance


def test_notes_give_relation_of_aliased_column():
    fit = es.regress({**SALES, "w": [2 * x - 3 for x in SALES["x"]]}, "y ~ x + w")
    assert fit.to_dict()["notes"] == ["w is aliased, and left out of the fit: w = −3 + 2 x in every row."]


@pytest.mark.parametrize("formula", ["y ~ a + b + c", "y ~ c + a + b", "y ~ a + c + b"])
@pytest.mark.parametrize("format_number", [repr, "{:.15g}".format])
@pytest.mark.parametrize("decimal_places", [2, 30])
def test_rank_ignores_float_rounding_error(formula, format_number, decimal_places):
    a, b, y = np.random.default_rng(5).uniform(1, 900, (3, 50)).round(decimal_places)
    data = {
        name: [format_number(float(x)) for x in column]
        for name, column in zip("abcy", [a, b, a / 3 - b, y], strict=True)
    }
    fit = es.regress(data, formula)
    assert fit.rank == 3
    assert "within rounding" in fit.to_dict()["notes"][0]


@pytest.mark.parametrize(
    ("x", "formula", "rank"),
    [
        ([1_700_000_000_000_001 + i for i in range(6)], "y ~ x + I(x^2) + z", 4),
        ([f"1700000000.{i}23456" for i in (0, 1, 3, 4, 7, 9)], "y ~ x + I(x^2) + z", 4),
        (["1.000001", 2, 3, 4, 5, 6], "y ~ i + x + z", 4),
        ([f"1000000.{i}" for i in (1, 2, 1, 3, 2, 2)], "y ~ x + z", 3),
    ],
)
def test_rank_counts_nearly_collinear_exact_columns(x, formula, rank):
    z = np.random.default_rng(6).normal(size=6)
    assert es.regress({"x": x, "z": z, "i": range(1, 7), "y": [1, 3, 2, 5, 4, 9]}, formula).rank == rank


@pytest.mark.parametrize("formula", ["y ~ lb + kg", "y ~ kg + lb"])
@pytest.mark.parametrize("convert", [str, float])
@pytest.mark.parametrize("number_format", ["{:.8g}", "{:.10g}", "{:.13g}", "{:.6f}", "{:.18e}"])
def test_rounded_unit_conversion_is_aliased(formula, convert, number_format):
    pounds = [3, 5, 8, 11, 14, 17, 22, 9, 251]
    kilograms = [convert(number_format.format(value / 2.20462)) for value in pounds]
    fit = es.regress({"lb": pounds, "kg": kilograms, "y": [3, 5, 4, 8, 2, 9, 7, 1, 6]}, formula)
    assert fit.rank == 2
    assert "within rounding" in fit.to_dict()["notes"][0]


def test_float32_sum_is_aliased():
    a, b, y = np.random.default_rng(5).uniform(1, 900, (3, 50)).astype(np.float32)
    assert es.regress({"a": a, "b": b, "c": a + b, "y": y}, "y ~ a + b + c").rank == 3


def test_total_is_centred_only_if_constant_is_spanned():
    data = {"y": [1, 3, 4, 8], "g": list("aabb"), "u": [1, 2, 3, 4], "v": [4, 3, 2, 1]}
    for formula in ("y ~ g - 1", "y ~ 0 + u + v"):
        total = es.regress(data, formula).table["Total"]
        assert (total.df, total.ss) == (3, 26)
    total = es.regress(data, "y ~ 0 + u").table["Total"]
    assert (total.df, total.ss) == (4, 90)


@pytest.mark.parametrize(
    ("y", "formula", "reason"),
    [
        ([2, 4, 6], "y ~ x", "perfect"),
        ([5, 5, 5], "y ~ x", "perfect"),
        ([1, 5, 2], "y ~ x + I(x^2)", "no degrees of freedom"),
        ([2, 4, 8], "log(y) ~ x", "cannot be told from zero"),
    ],
)
def test_statistics_are_undefined_without_error_variance(y, formula, reason):
    fit = es.regress({"x": [1, 2, 3], "y": y}, formula)
    assert reason in fit.coefficients["x"].p.reason
    assert reason in fit.table["Regression"].f.reason
    assert reason in " ".join(str(fit).split())
    assert fit.to_dict()["coefficients"][1]["t"] is None


@pytest.mark.parametrize("digits", [6, 30, 200])
def test_irrational_transform_reports_only_correct_digits(digits):
    row = es.regress(SALES, "log(y) ~ sqrt(x)").to_dict(digits)["coefficients"][1]["estimate"]
    with mpmath.workdps(250):
        x, y = [mpmath.sqrt(v) for v in SALES["x"]], [mpmath.log(v) for v in SALES["y"]]
        centred = [value - sum(x) / 10 for value in x]
        slope = oracle.compute_dot_product(centred, y) / oracle.compute_dot_product(centred, x)
        digit_count = len(row["decimal"]) - len("0.")
        assert row == {"exact": None, "decimal": mpmath.nstr(slope, digit_count, strip_zeros=False)}
    assert min(digits, 40) <= digit_count <= digits


@pytest.mark.parametrize(
    "formula", ["y ~ log(x) + log2(x)", "y ~ log(x) + log(x^3)", "y ~ log(x) + log(7*x)"]
)
def test_rank_ignores_logarithm_rounding_error(formula):
    assert es.regress(SALES, formula).rank == 2


def test_symbolic_response_matches_numeric_substitution():
    a, b = sympy.symbols("a b")
    table = es.anova({"A": [1, 2, a], "B": [4, 5, 6]}, wide=True).table
    assert table["group"].ss == sympy.expand((a - 12) ** 2 / 6)
    assert sympy.cancel(table["group"].f - (a - 12) ** 2 / (a**2 - 3 * a + 6)) == 0
    assert "symbols" in table["group"].p.reason

    y = [1, a, 2 * b - a / 3, 7, 4]
    symbolic_fit = es.regress({"x": [1, 2, 3, 5, 8], "y": y}, "y ~ x")
    substitutions = {a: Rational(7, 2), b: -5}
    numeric_fit = es.regress(
        {"x": [1, 2, 3, 5, 8], "y": [sympy.S(v).subs(substitutions) for v in y]}, "y ~ x"
    )
    assert symbolic_fit.r_squared.subs(substitutions) == numeric_fit.r_squared
    assert symbolic_fit.coefficients["x"].t.subs(substitutions) == numeric_fit.coefficients["x"].t
    assert symbolic_fit.test("x = 1").f.subs(substitutions) == numeric_fit.test("x = 1").f
    assert "a²" in str(symbolic_fit)


def test_regress_rejects_symbolic_predictor_and_nonlinear_response():
    a = sympy.Symbol("a")
    for data in ({"x": [1, a, 3], "y": [1, 2, 4]}, {"x": [1, 2, 3], "y": [1, a**2, 4]}):
        with pytest.raises(es.InputError):
            es.regress(data, "y ~ x")


def test_regress_rejects_too_many_dense_columns():
    labels = [f"n{i}" for i in range(1100)]
    with pytest.raises(es.InputError, match="limit is 1,024"):
        es.regress({"y": range(1100), "a": labels, "b": labels[::-1]}, "y ~ a + b")


@pytest.mark.parametrize(
    ("right_side", "rank"),
    [("(a + b + c)*w", 6), ("a + b + I(c/10)", 3), ("I(a + b) + c", 2), ("a*b + ab", 4), ("l + log(a)", 2)],
)
def test_rank_propagates_rounding_error_through_formula(right_side, rank):
    a, b, w, y = np.random.default_rng(7).uniform(1, 9, (4, 20)).round(1)
    data = {"a": a, "b": b, "c": a + b, "ab": a * b, "l": np.log(a), "w": w, "y": y}
    assert es.regress(data, f"y ~ {right_side}").rank == rank


def test_notes_flag_sse_within_rounding_error():
    x = np.array([0.1, 0.2, 0.7, 1.1, 2.3])
    assert "only rounding" in es.regress({"x": x, "y": 3 * x}, "y ~ x").to_dict()["notes"][0]
    assert es.regress({"x": x, "y": np.sqrt(x)}, "y ~ x").to_dict()["notes"] == []
