"""The expected values are calculated by hand, and the tail areas with SciPy."""

import pytest
from scipy import stats

import exactstat as es
from tests.exercises.marking import simulator
from tests.exercises.marking.support import LINE, ONE_WAY, list_verdicts, mark_answers, write_template

CORRECT, FOLLOWS, INCORRECT, REVIEW = "correct", "follow-through", "incorrect", "review"


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("MSE", ["28", "28.3", "28,33", "85/3", "2.833e1", "2.83 × 10^1", "340/12 = 28.33", 85 / 3], CORRECT),
        ("MSE", ["28.4", "28.30", "29", "-28.33", "0", "86/3"], INCORRECT),
        (
            "MSE",
            ["28 or 30", "28.3.3", "1/0", "#DIV/0!", "=B2/12*", "< 30", "1e99999", "9" * 400, "3e1"],
            REVIEW,
        ),
        ("MSE", ["", " ", "-", "?", None], "missing"),
        ("MSE", ["about 28", "28.33 units²", "28.3kg^2", "MSE = 28.33 (rounded)"], CORRECT),
        ("MSE", ["0.02833 tonnes", "28.33 is wrong", "28.33 million", "28.33 on 12 df"], REVIEW),
        ("t_critical", ["±2.179", "+/- 2.179", "t = -2.179", "−2.18"], CORRECT),
        ("t_critical", ["±1.782"], INCORRECT),
        (
            "decision",
            ["Reject H0 (p<0.05)", "We reject the null and conclude that they differ", "Conclude Ha"],
            CORRECT,
        ),
        ("decision", ["Do not reject, since p > 0.05", "conclude H0"], INCORRECT),
        (
            "decision",
            ["If p < 0.05, reject", "reject, no", "reject, so accept H0", "reject; cannot really reject"],
            REVIEW,
        ),
        ("F", ["9.176", "9,176", "156/17"], CORRECT),
        ("s", ["sqrt(85/3)", "5.32"], CORRECT),
        ("R2", ["60.5%", "0.6", ".60"], CORRECT),
        ("R2", ["1"], REVIEW),
        ("df_error", ["12", "12.0"], CORRECT),
        ("df_error", ["12.4", "1e1"], INCORRECT),
        ("p_value", ["0.004", "0.00", "p < 0.01", "<.05", "0.001 < p < 0.005"], CORRECT),
        ("p_value", ["< 0.001", "p > 0.05"], INCORRECT),
        ("p_value", ["p < 0.9"], REVIEW),
        (
            "decision",
            ["Reject H₀.", "we reject the null hypothesis", "reject at the 5% level", "ｒｅｊｅｃｔ"],
            CORRECT,
        ),
        ("decision", ["Fail to reject H0", "don’t reject", "retain", "H0 is not rejected"], INCORRECT),
        ("decision", ["reject H1", "(do not) reject", "yes", "reject? no"], REVIEW),
    ],
)
def test_answer_is_compared_at_its_own_precision(tmp_path, name, texts, expected):
    template = write_template(tmp_path, ONE_WAY, f'ask="{name}"')
    result = es.mark(template, [{"student": index, name: text} for index, text in enumerate(texts)])
    assert [student.answers[name].verdict for student in result.students.values()] == [expected] * len(texts)


def test_part_requires_its_decimal_places(tmp_path):
    answers = mark_answers(tmp_path, ONE_WAY, {"MSTR": "260", "MSE": "28.33", "F": "9.2"}, "decimals=2")
    assert list_verdicts(answers) == [CORRECT, CORRECT, REVIEW]


@pytest.mark.parametrize(
    ("header", "answers", "expected"),
    [
        (ONE_WAY, {"MSE": "28", "F": "9.286"}, [CORRECT, CORRECT]),
        (ONE_WAY, {"F": "9.178"}, [CORRECT]),
        (ONE_WAY, {"MSE": "28", "F": "9.40"}, [CORRECT, INCORRECT]),
        (ONE_WAY, {"F": "8.667", "MSE": "30"}, [FOLLOWS, INCORRECT]),
        (ONE_WAY, {"SSE": "360", "MSE": "31", "F": "8.387"}, [INCORRECT, INCORRECT, FOLLOWS]),
        (ONE_WAY, {"SST": "880", "SSTR": "520", "SSE": "360"}, [INCORRECT, CORRECT, FOLLOWS]),
        (
            ONE_WAY,
            {"mean1": "65", "mean2": "66", "mean3": "52", "SSTR": "610"},
            [INCORRECT, CORRECT, CORRECT, FOLLOWS],
        ),
        (ONE_WAY, {"MSE": "24.29", "F_critical": f"{stats.f.isf(0.05, 2, 14):.3f}"}, [INCORRECT, FOLLOWS]),
        # Both answers come from an SSE of 400, which is not asked for.
        (ONE_WAY, {"F": "7.800", "R2": "0.5349"}, [INCORRECT, FOLLOWS]),
        # The error df leave none for the treatments, and a p value on 0 df must not match every answer.
        (ONE_WAY, {"df_error": "14", "p_value": "0.4321"}, [INCORRECT, INCORRECT]),
        # 5.525 is r·sd_y/sd_x with the right r, which a student with this Sxx would not have.
        (LINE, {"Sxx": "465.2", "b1": "5.525"}, [INCORRECT, INCORRECT]),
        (ONE_WAY, {"MSE": "thirty", "F": "8.667"}, [REVIEW, REVIEW]),
        (ONE_WAY, {"p_value": "large", "decision": "retain"}, [REVIEW, REVIEW]),
        (ONE_WAY, {"MSE": "big", "p_value": "0.004", "decision": "retain"}, [REVIEW, CORRECT, INCORRECT]),
        # The mean is 14, and 2.262 is the critical value on 9 df.
        (
            "data: sales.csv\ncommand: ttest\nformula: population ~ 1\nnull: 10",
            {
                "groups[1].sd": "3.953",
                "std_error": "1.25",
                "t": "3.2",
                "upper": "16.83",
                "decision": "reject",
            },
            [INCORRECT, FOLLOWS, FOLLOWS, FOLLOWS, FOLLOWS],
        ),
        (ONE_WAY, {"F": "1.5", "decision": "retain"}, [INCORRECT, FOLLOWS]),
        (ONE_WAY, {"F": "1.5", "decision": "reject"}, [INCORRECT, INCORRECT]),
        (ONE_WAY, {"F": "9.18", "F_critical": "19.41", "decision": "retain"}, [CORRECT, INCORRECT, FOLLOWS]),
        (ONE_WAY, {"p_value": "p > 0.05", "decision": "retain"}, [INCORRECT, FOLLOWS]),
        (ONE_WAY, {"p_value": "p < 0.05", "decision": "retain"}, [CORRECT, INCORRECT]),
        (
            ONE_WAY + "\npairs: bonferroni",
            {
                "MSE": "40",
                "pairs[1].t": "-1.000",
                "pairs[2].p": f"{6 * stats.t.sf(2.5, 12):.4f}",
                "pairs[2].significant": "no",
            },
            [INCORRECT, FOLLOWS, FOLLOWS, FOLLOWS],
        ),
        (ONE_WAY + "\nwelch: true", {"var1": "30", "welch.f": "7"}, [INCORRECT, REVIEW]),
        (LINE, {"b1": "4", "b0": "74", "SSE": "4370"}, [INCORRECT, FOLLOWS, FOLLOWS]),
        (LINE, {"se_b1": "0.5", "lower_b1": "3.847", "upper_b1": "6.153"}, [INCORRECT, FOLLOWS, FOLLOWS]),
        (LINE + "\ncompare: sales ~ 1", {"SSE_full": "1600", "F": "70.65"}, [INCORRECT, FOLLOWS]),
        (
            "command: solve\nmodel: one-way\ngivens: SSTR=300 SST=460 k=5 n=35",
            {"SSE": "150", "F": "15"},
            [INCORRECT, FOLLOWS],
        ),
        (
            "data: sales.csv\ncommand: variance\nformula: population ~ 1\nnull: 20",
            {"estimate": "56.8", "statistic": "25.56"},
            [INCORRECT, FOLLOWS],
        ),
    ],
)
def test_each_mistake_loses_marks_once(tmp_path, header, answers, expected):
    assert list_verdicts(mark_answers(tmp_path, header, answers)) == expected


@pytest.mark.parametrize(
    ("header", "answers", "expected"),
    [
        (ONE_WAY, {"MSE": "24.29"}, "wrong degrees of freedom"),
        (ONE_WAY, {"df_error": "14"}, "wrong degrees of freedom"),
        (ONE_WAY, {"LSD": f"{stats.t.isf(0.05, 12) * (34 / 3) ** 0.5:.3f}"}, "one-sided critical value"),
        (ONE_WAY, {"t_critical": "1.96"}, "z for t"),
        (ONE_WAY, {"s": "28.33"}, "variance for standard deviation"),
        (ONE_WAY, {"MSE": "5.323"}, "standard deviation for variance"),
        (ONE_WAY, {"F": "0.109"}, "ratio inverted"),
        (ONE_WAY, {"p_value": "0.0038", "decision": "retain"}, "decision contradicts the p value"),
        (ONE_WAY, {"p_value": "0.38", "decision": "reject"}, "decision contradicts the p value"),
        (LINE, {"se_b1": f"{191.25 / 568**0.5:.3f}"}, "variance for standard deviation"),
        (LINE, {"b0": "-60"}, "wrong sign"),
        (LINE, {"b0": "75"}, None),
        (ONE_WAY, {"var1": "22"}, "n for n − 1"),
        (ONE_WAY, {"sd1": f"{22**0.5:.3f}"}, "n for n − 1"),
    ],
)
def test_last_answer_has_named_mistake(tmp_path, header, answers, expected):
    *_, answer = mark_answers(tmp_path, header, answers).values()
    assert (answer.verdict, answer.mistake) == (INCORRECT, expected)


def test_cancellation_does_not_excuse_wrong_answer(tmp_path):
    # The line is 606.17 - 21.4x, and Sxy = -2.14 is a small difference of totals near 21,000.
    rows = "16.51,252.956\n16.61,250.616\n16.71,248.576\n16.81,246.336\n16.91,244.396\n"
    (tmp_path / "flux.csv").write_text("x,y\n" + rows)
    header = "data: flux.csv\ncommand: regress\nformula: y ~ x\npredict: x=16.5"
    template = write_template(tmp_path, header, 'ask="fit"')
    records = [{"student": text, "fit": text} for text in ("253.07", "253.1", "228.2", "279.7")]
    students = es.mark(template, records).students.values()
    assert [student.answers["fit"].verdict for student in students] == [
        CORRECT,
        CORRECT,
        INCORRECT,
        INCORRECT,
    ]


def test_large_drift_from_rounding_is_reviewed(tmp_path):
    # The slope is 1.2345, and rounding it to 1.23 moves the fit for 2002 from 100 to 91.
    (tmp_path / "trend.csv").write_text("x,y\n2001,98.8655\n2002,99.8\n2003,101.3345\n")
    header = "data: trend.csv\ncommand: regress\nformula: y ~ x\npredict: x=2002"
    assert list_verdicts(mark_answers(tmp_path, header, {"fit": "93.5"})) == [REVIEW]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        # The effects are 6 and 4, their sums of squares 72 and 32, and SST is 114.
        (
            {
                "effects[B].estimate": "4.5",
                "effects[B].ss": "40.5",
                "F[A]": "240",
                "SS[B]": "40.5",
                "SSE": "1.5",
            },
            [INCORRECT, FOLLOWS, FOLLOWS, FOLLOWS, FOLLOWS],
        ),
        ({"F[A]": "72", "SS[B]": "37", "SSE": "5"}, [FOLLOWS, INCORRECT, FOLLOWS]),
        ({"effects[A].estimate": "3", "effects[B].estimate": "2"}, [INCORRECT, FOLLOWS]),
        ({"effects[A].estimate": "7", "effects[B].estimate": "9"}, [INCORRECT, INCORRECT]),
    ],
)
def test_factorial_mistake_loses_marks_once(tmp_path, answers, expected):
    rows = "0,0,9\n0,0,11\n1,0,14\n1,0,18\n0,1,14\n0,1,14\n1,1,20\n1,1,20\n"
    (tmp_path / "runs.csv").write_text("A,B,y\n" + rows)
    header = "data: runs.csv\ncommand: anova\nformula: y ~ A + B\neffects: true"
    assert list_verdicts(mark_answers(tmp_path, header, answers)) == expected


def test_error_is_carried_to_part_with_other_options(tmp_path):
    template = write_template(
        tmp_path,
        LINE,
        'ask="b1,b0"',
        'ask="fit" predict="population=10"',
        'ask="fit" predict="population=20"',
    )
    answers = {"student": "s", "b1": "4", "b0": "74", "b:fit": "114", "c:fit": "150"}
    assert list_verdicts(es.mark(template, [answers]).students["s"].answers) == [
        INCORRECT,
        FOLLOWS,
        FOLLOWS,
        INCORRECT,
    ]


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 1025, 2012, 4002, 4019])
def test_simulated_mistake_loses_marks_only_where_it_first_shows(tmp_path, seed):
    assignment, scripts = simulator.simulate_class(seed, 25)
    records = [{"student": index, **script.answers} for index, script in enumerate(scripts)]
    students = es.mark(assignment.save(tmp_path), records).students.values()
    penalized = [
        [name for name, answer in student.answers.items() if not answer.score] for student in students
    ]
    assert penalized == [script.affected_columns[:1] for script in scripts]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    "simulate_student", [simulator.simulate_two_mistakes, simulator.simulate_random_answers]
)
def test_independent_mistakes_each_lose_marks(tmp_path, simulate_student, seed):
    assignment, scripts = simulator.simulate_class(seed, 10, simulate_student)
    records = [{"student": index, **script.answers} for index, script in enumerate(scripts)]
    students = es.mark(assignment.save(tmp_path), records).students.values()
    penalized = [
        {name for name, answer in student.answers.items() if not answer.score} for student in students
    ]
    assert penalized == [set(script.faulty_columns) for script in scripts]
