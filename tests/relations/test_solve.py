import re

import pytest
from sympy import Rational, sqrt

import exactstat as es


def solve_text(problem):
    model, *givens = problem.split()
    return es.solve(model, **dict(given.split("=") for given in givens))


# Strings are compared exactly and floats approximately. Expected values come from each problem's data.
PROBLEMS = {
    "one-way SSTR=300 SST=460 k=5 n=35": {"SSE": "160", "F": "225/16", "p_value": 1.4228401425466e-6},
    "one-way F=156/17 MSE=85/3 df_error=12 df_total=14": {"k": "3", "SST": "860"},
    "one-way MSTR=75 MSE=16/3 SST=460 n=35": {"k": "5", "SSE": "160"},
    "one-way F=225/16 SST=460 k=5 n=35": {"SSTR": "300"},
    "one-way p_value=0.05 k=3 n=15 SSE=120": {"MSTR": 38.8529383465239},
    "one-way means=62,66,52 n_per_group=5 MSE=85/3": {
        "SSTR": "520",
        "LSD": 7.33497697766361,
        "p_1_3": 0.0116915655534395,
        "lower_2_3": 6.66502302233639,
    },
    "one-way sizes=10585,14030,4917 means=212.96,147.06,126.55 sds=135.47,120.67,113.98": {
        "SSE": "4623845294301/10000",
        "grand_mean": "19758719/118128",
        "F": 1148.89890054838,
    },
    "one-way means=16.85,10.95,10.5,11 n_per_group=4 SSE=16.180": {
        "F": "21962/809",
        "upper2": 12.2149942861364,
    },
    "blocks SST=229.2 SSTR=72.8 SSBL=119.7 k=4 b=5": {
        "SSE": "367/10",
        "F": "2912/367",
        "F_blocks": "3591/367",
    },
    "blocks F=2912/367 SSBL=119.7 SST=229.2 k=4 b=5": {"SSTR": "364/5"},
    "regression n=51 predictors=4 s=64.8912 var_y=7913.88": {"F": "2191776036/182763361"},
    "regression n=10 Sxx=568 Sxy=2840 mean_x=14 mean_y=130 SST=15730 x=16": {
        "b0": "60",
        "t": "sqrt(11360/153)",
        "se_b0": "sqrt(12087/142)",
        "lower_b1": 3.66190596156204,
        "fit": "140",
    },
    "regression n=10 sum_x=140 sum_y=1300 sum_xx=2528 sum_xy=21040 sum_yy=184730": {"b1": "5", "SSE": "1530"},
    "regression n=39 predictors=1 b1=-385.108 SSR=33.274 SSE=42.763": {"t": "-sqrt(1231138/42763)"},
    "regression n=30 SSE=4548.9 b0=-33.99 b1=-7.570 se_b1=3.474 b2=14.763 x1=3 x2=5": {
        "t_b1": "-3785/1737",
        "p_b1": 0.038227695098765,
        "fit": "3423/200",
    },
    "regression n=30 predictors=2 SSE=4548.9 fit=17.11 se_fit=3.17": {
        "mean_lower": 10.6056972627575,
        "upper": 44.5253027572664,
    },
    "regression n=10 predictors=1 adjusted_R2=11207/12584": {"F": "11360/153"},
    "nested SSE_full=193700 SSE_reduced=249264 n=51 parameters=5 dropped=2": {"F": "319493/48425"},
    "nested sequential=86854,19159,61408,34573 SSE=193700 n=51 dropped=2": {"F": "2207563/193700"},
    "nested R2_full=0.6 R2_reduced=0.5 n=25 parameters=5 dropped=2": {"F": "5/2"},
    # Aliases and Unicode identifiers
    "one-way k=3 n=30 omega2=0.25": {"F": "6"},
    "one-way SS_treatments=150 SS_error=300 df_treatments=3 df_error=20": {"F": "10/3", "n": "24"},
    "one-way groups=3 n_per_group=8 SSTotal=1250 eta_squared=0.36": {"SSTR": "450", "F": "189/32"},
    "one-way totals=45,60,75 sizes=5,5,5 sum_y2=2350": {"SST": "190", "SSTR": "90", "F": "27/5"},
    "one-way x̄1=24 x̄2=20 n1=6 n2=8 s1=3 s2²=4": {"MSE": "73/12", "t_1_2": "sqrt(4608/511)"},
    "one-way k=2 n=20 t=2.5": {"F": "25/4", "R2": "25/97"},
    "blocks totals=48,60,72 block_totals=39,42,48,51 Σy²=2830": {"SSBL": "30", "F": "54/7", "eta2": "36/65"},
    "regression n=15 Σx=120 Σy=300 Σxy=2600 Σx²=1100 Σy²=6400": {"b1": "10/7", "b0": "60/7", "R2": "5/7"},
    "regression n=15 SSxx=140 SSxy=200 SSyy=400": {"SSE": "800/7"},
    "regression n=20 r=-0.6 sx=2 sy=5 xbar=10 ybar=30 x=12": {"b1": "-3/2", "fit": "27"},
    "regression r2=49% n=30 slope=-2": {"r": "-7/10"},
    "regression n=10 t=-2": {"r": "-sqrt(1/3)"},
    "regression b0=10 b1=2 x=4 y=20": {"residual": "2"},
    "nested SSE(R)=300 SSE(F)=200 df_R=22 df_F=20": {"F": "5", "partial_R2": "1/3"},
    "nested R2_full=0.8 R2_reduced=0.7 n=30 predictors_full=5 predictors_reduced=3": {"F": "6"},
    "nested t=-2 df_error=20 SSE_full=100": {"SSE_reduced": "120"},
}


@pytest.mark.parametrize(("problem", "expected_values"), PROBLEMS.items(), ids=PROBLEMS)
def test_solve_returns_textbook_answers(problem, expected_values):
    result = solve_text(problem)
    values = result.to_dict()["values"]
    assert (result.status, result.clash) == (0, [])
    for name, expected in expected_values.items():
        if isinstance(expected, str):
            assert values[name]["exact"] == expected
        else:
            assert float(result[name]) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_solution_steps_pass_audit(problem):
    audit = es.audit(text=solve_text(problem).steps().render("markdown"))
    assert (audit.status, len(audit.findings)) == (0, 0)


@pytest.mark.parametrize(
    ("problem", "expected_conflict"),
    [
        ("one-way k=5 n=35 SSTR=300 SSE=160 SST=400", ["SSTR", "SSE", "SST"]),
        ("one-way SST=20 k=3 RSS=40", ["SST", "RSS"]),
        ("one-way SSE=160 MSE=7 SST=460", ["SSE", "MSE"]),
        ("one-way SSE=160 RSS=170", ["SSE", "RSS"]),
        ("regression n=10 predictors=1 r=0.5 t=-2", ["r", "t"]),
        ("nested SSE_full=100 SSE_reduced=190 n=20 parameters=3 dropped=4", ["parameters", "dropped"]),
        ("nested SSE_full=100 SSE_reduced=190 n=20 predictors=3 dropped=4", ["predictors", "dropped"]),
        ("nested SSE_full=100 SSE_reduced=190 SST=200 predictors=3 dropped=3", ["SSE_reduced", "SST"]),
        ("regression n=10 predictors=1 SSE=1530 MSE=170", ["n", "predictors", "SSE", "MSE"]),
        ("one-way SSTR=300 SSE=160 SST=461", ["SSTR", "SSE", "SST"]),
        ("one-way k=3 n=15 df_error=11 SSE=4", ["k", "n", "df_error"]),
    ],
)
def test_contradiction_reports_minimal_subset(problem, expected_conflict):
    result = solve_text(problem)
    assert (result.status, result.clash, dict(result)) == (1, expected_conflict, {})
    assert "contradict" in str(result)


def test_propagation_does_not_starve_tail_rules():
    # 2 or 4 treatments fit the sums, but the area beyond 2.999 is 0.1817 for F(1, 3) and 0.1956 for F(3, 3).
    assert solve_text("blocks LSD=37.39 SSBL=577.0 F=2.999 p_value=0.1817 SST=2233 df_total=7")["k"] == 2


@pytest.mark.parametrize("problem", ["one-way SSE=160 MSE=5.33 k=5", "one-way SST=460 SSTR=300 MSE=5.33"])
def test_rounding_conflict_is_nonfatal_and_determines_nothing(problem):
    result = solve_text(problem)
    assert (result.status, result["df_error"]) == (0, 30)
    assert "MSE" in result.clash
    assert "F" in result.open


@pytest.mark.parametrize(
    ("problem", "name", "expected"),
    [
        ("one-way k=3 n=15 SSTR=520 SSE=340 MSE=28.33 F=9.18", "MSTR", "260"),
        ("one-way k=5 n=35 SSTR=300 SST=460 MSE=5.33", "F", "225/16"),
        ("one-way k=3 n=30 SSTR=6952.3 SSE=4609.1 SST=11561.37", "R2", "69523/115614"),
        ("regression n=39 predictors=1 SSR=33.274 SSE=42.763 s=1.07507 SST=76.038", "F", "1231138/42763"),
        ("one-way k=3 n=20 SSTR=955.4 SSE=457.0 SST=1412", "SST", "7062/5"),
        ("regression R2=0.723 adjusted_R2=0.683 predictors=3", "n", "25"),
        ("regression n=51 SSR=201994 SSE=193700 MSE=4211", "predictors", "4"),
        ("regression n=43 sequential=1.5567e9,2.1836e10 SSE=3.9586e9 s=9948", "F", "2339270/19793"),
        ("blocks k=4 b=5 F=2912/367 SSBL=119.7 SST=229.2 p_value=0.0035", "SSTR", "364/5"),
    ],
)
def test_redundant_rounded_given_is_replaced_by_derived_value(problem, name, expected):
    result = solve_text(problem)
    assert (result.status, result[name]) == (0, Rational(expected))
    assert "only as a check" in str(result)


@pytest.mark.parametrize(
    ("problem", "expected_text"),
    [
        (
            "one-way k=3 n=15 SSTR=520 SSE=340 MSE=28.33",
            "340/12 = 85/3 ≈ 28.3333 This rounds to the given 28.33.",
        ),
        (
            "one-way k=5 n=35 SSTR=300 SST=460 MSE=5.33",
            "160/30 = 16/3 ≈ 5.33333 This rounds to the given 5.33.",
        ),
        (
            "blocks SSE=36.7 MSE=3.06 LSD=2.41 SSTR=72.8 MSTR=24.27",
            "≈ 2.40986 This rounds to the given 2.41.",
        ),
        (
            "regression SSR=33.274 SSE=42.763 SST=76.038",
            "a little off, as the rounding of SSR and SSE allows",
        ),
        ("regression n=10 predictors=1 SSE=1530 MSE=170", "1530/8 = 191.25 But MSE is given as 170."),
        ("one-way SST=20 SSE=40", "cannot both hold. SSTR = SST − SSE = 20 − 40 = −20 But the treatment sum"),
        ("one-way SSE=160 MSE=7", "160/7 ≈ 22.8571 But the error degrees of freedom must be a whole number"),
        (
            "one-way k=5 n=35 SSTR=300 SSE=106 SST=460 F=14.06",
            "Check SSE first: without it, the givens agree.",
        ),
        ("one-way SSTR=300 SSE=160 SST=461", "end each with a point: SSTR=300. SSE=160. SST=461."),
        ("blocks n=17 b=4 df_error=9", "But n is given as 17."),
        ("one-way SST=60 MST=20 MSE=4 k=4 n=24", "For the treatments, write SSTR."),
        ("one-way means=62,66,52 n_per_group=5 SSE=340 MSE=28.33", "assumed, because that is the last group"),
        ("one-way k=3 n=5 F=19", "equals α = 0.05. The evidence is just enough"),
        ("regression sequential=5,6 b3=1", "give SS_x3"),
        ("one-way N=18 n=6", "For the size of each group, write n_per_group."),
        ("one-way k=3 n=16 LSD=4", "LSD is for groups of one size."),
        ("regression b1=2 r=-0.5", "They must have the same sign."),
        ("one-way SSE=1600 MSE=5.3", "df_error (rounding leaves it between 300 and 304)"),
        ("one-way means=10,12,17 n=18", "Give the sizes of the groups"),
        ("regression n=12 b1=2.4 se_b1=0.8", "Give predictors"),
    ],
)
def test_report_explains_conflicts_and_missing_inputs(problem, expected_text):
    assert expected_text in " ".join(re.sub("[┃█]", "", str(solve_text(problem))).split())


@pytest.mark.parametrize("problem", PROBLEMS)
def test_steps_contain_no_index_placeholder(problem):
    assert "#" not in str(solve_text(problem).steps())


@pytest.mark.parametrize("problem", ["one-way k=3 n1=9 SSTR=0 SSE=1660 sd2=2", "one-way k=3 n=10 SSTR=0"])
def test_inverse_skips_possibly_zero_divisor(problem):
    result = solve_text(problem)
    assert (result.status, result["R2"]) == (0, 0)
    assert "MSE" in result.open


@pytest.mark.parametrize(
    "problem",
    [
        "regression r=1 n=10",
        "one-way R2=1 omega2=1 n=34 k=2",
        "one-way R2=1 k=3 n=10",
        "blocks SSE=0 k=3 b=4",
        "one-way SSE=0 k=3 n1=36 n2=36 n3=5",
    ],
)
def test_perfect_fit_leaves_sst_undetermined(problem):
    result = solve_text(problem)
    assert result["MSE"] == 0
    assert "SST" in result.open


def test_solve_does_not_cancel_common_root():
    assert solve_text("one-way R2=1 SSTR=10 omega2=1").status == 0


def test_solve_reports_undetermined_sign():
    result = solve_text("regression R2=0.64 n=27 predictors=1")
    assert {"r", "t"} <= set(result.open)
    assert "r is ±0.8" in str(result)


def test_perfect_fit_has_undefined_f():
    result = solve_text("one-way SSE=0 SSTR=5 k=2 n=6")
    assert result["R2"] == 1
    assert isinstance(result["F"], es.Undefined)


def test_solve_accepts_python_numbers_and_aliases():
    result = es.solve("one-way", SSG=Rational(520), s=sqrt(Rational(85, 3)), k=3, N=15.0)
    assert result["MST"] == 260
    assert result["F"] == Rational(156, 17)
    assert "given as SSG" in str(result)


def test_alpha_sets_critical_value():
    result = es.solve("one-way", k=5, n=35, alpha=0.01)
    assert float(result["F_critical"]) == pytest.approx(4.01787683658752)


def test_notation_changes_step_symbols():
    assert "SS_res = SS_tot − SS_trt" in str(solve_text("one-way SSTR=300 SST=460").steps(notation="ssreg"))


@pytest.mark.parametrize(
    ("problem", "expected_text"),
    [
        ("oneway SST=1", "Did you mean 'one-way'"),
        ("regression p=3", "predictors or parameters"),
        ("regression k=3", "predictors or parameters"),
        ("regression ESS=3", "SSR or SSE"),
        ("regression R2=85", "write 85%"),
        ("one-way SST=1,250", "no commas"),
        ("nested t=2 dropped=2", "t tests one coefficient"),
        ("one-way SSTT=3", "Did you mean"),
        ("one-way n=2.5", "whole number"),
        ("one-way SSE=-1", "0 or more"),
        ("one-way SSE=abc", "SSE: 'abc' is not a number"),
        ("one-way k=2 mean3=1", "k is 2"),
        ("regression predictors=3 Sxx=2", "one predictor"),
        ("one-way mean51=1", "from 1 to 50"),
        ("one-way", "Nothing was given"),
    ],
)
def test_invalid_input_raises_error_with_hint(problem, expected_text):
    with pytest.raises(es.InputError, match=expected_text):
        solve_text(problem)


@pytest.mark.parametrize(
    ("givens", "expected_count"),
    [
        # Two treatments in three blocks have LSD = 4.3027 × √(2 × 3.335/3) = 6.416.
        ({"LSD": "6.42", "MSE": "3.335", "SSBL": "9.68", "means": "18.44,20.47"}, 3),
        # Three treatments in six blocks have MSE = 9.252/1.09, and LSD = 2.2281 × √(2 MSE/6) = 3.748.
        ({"F_blocks": "1.09", "SSBL": "46.26", "LSD": "3.75"}, 6),
    ],
)
def test_count_search_allows_for_rounded_givens(givens, expected_count):
    result = es.solve("blocks", **givens)
    assert "b" in result.open or result["b"] == expected_count


@pytest.mark.parametrize(("name", "choices"), [("s_xy", "Sxy or covariance"), ("sxx", "Sxx or var_x")])
def test_lowercase_second_moment_is_ambiguous(name, choices):
    with pytest.raises(es.InputError, match=choices):
        solve_text(f"regression {name}=11 n=10")
    assert solve_text("regression S_xy=18 n=10")["covariance"] == 2


@pytest.mark.parametrize(
    "problem",
    [
        "one-way MSE=89.70 grand_mean=17.15 var1=16.67 mean2=14.50 R2=0.1186 F=0.67",
        "one-way mean1=4 mean2=5 mean5=9 MSE=3",
        "blocks block_mean3=5 SSBL=12",
        "regression SS_x2=5 SSR=40 MSE=2",
        "regression x2=5 b2=3",
    ],
)
def test_incomplete_index_list_implies_no_count(problem):
    record = solve_text(problem).to_dict()
    assert not record["assumed"] and not record["contradictory"]


def test_solve_derives_predictor_from_fitted_value():
    assert solve_text("regression b0=10 b1=5 fit=500")["x1"] == 98
