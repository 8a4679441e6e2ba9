import pickle

import openpyxl
import pytest

import exactstat as es
from tests.exercises.marking.support import LINE, ONE_WAY, list_verdicts, write_scripts, write_template

GENERATED = "generate: one-way"


@pytest.fixture
def template(tmp_path):
    return write_template(tmp_path, ONE_WAY, 'ask="SSE,MSE" marks="3"', 'ask="F,p_value,decision"')


@pytest.mark.parametrize(
    "content",
    [
        b"student,SSE,MSE,F,p_value,decision\n007,340,28.30,9.187,0.0038,reject\n",
        "Quiz\r\n\r\nStudent;ID;SSW;mse;F;p;Conclusion\r\n007;Zoë;340;28,30;9,187;0,0038;reject\r\n".encode(
            "cp1252"
        ),
        "student\tSSE\tMSE\tF\tp-value\tdecision\n007\t340\t28.30\t9.187\t< .01\treject\n".encode("utf-16"),
    ],
)
def test_spreadsheet_cells_keep_their_text(template, tmp_path, content):
    (tmp_path / "answers.csv").write_bytes(content)
    student = es.mark(template, tmp_path / "answers.csv").students["007"]
    assert list_verdicts(student.answers) == ["correct", "incorrect", "follow-through", "correct", "correct"]
    assert (student.score, student.maximum) == (4.5, 6)


def test_workbook_is_read(template, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["student", "SSE", "MSE", "F", "p_value", "decision"])
    book.active.append([17, 340, 85 / 3, "=B2/C2", None, "reject"])
    book.save(tmp_path / "answers.xlsx")
    answers = es.mark(template, tmp_path / "answers.xlsx").students["17"].answers
    assert list_verdicts(answers) == ["correct", "correct", "review", "missing", "correct"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,F\na,1\n", "no column 'student'"),
        ("student,F\n", "no student to mark"),
        ("student,G\na,1\n", "no column F"),
        ("student,F,F\na,1,2\n", "More than one column"),
        ("student,F_stat,F_obs\na,1,2\n", "both mean F"),
        ("student,F\na,1\nb,2\na,3\n", "line 4 repeats the student 'a' of line 2"),
        ("student,F\na,1\nb,3\nAverage,2\nMax,3\n", "line 4 .'Average'. is labelled as a summary"),
        ("student,F\n,1\n", "line 2 has no student"),
        ("student,F\na,9,18\n", "line 2 has more cells"),
    ],
)
def test_faulty_spreadsheet_is_refused(tmp_path, text, message):
    (tmp_path / "answers.csv").write_text(text)
    with pytest.raises(es.InputError, match=message):
        es.mark(write_template(tmp_path, ONE_WAY, 'ask="F"'), tmp_path / "answers.csv")


def test_each_student_is_marked_on_their_variant(tmp_path):
    template = write_template(tmp_path, GENERATED, 'ask="SSTR,SSE"')
    keys = [variant["answers"] for variant in es.exercise("one-way", count=3, seed=5).to_dict()["exercises"]]
    records = [
        {"student": variant, "variant": variant, **{name: key[name]["exact"] for name in ("SSTR", "SSE")}}
        for variant, key in zip([1, 2, "two"], keys, strict=True)
    ]
    result = es.mark(template, records, seed=5)
    assert [(student.score, student.pending) for student in result.students.values()] == [
        (2, 0),
        (2, 0),
        (0, 2),
    ]
    assert es.mark(template, records[:2], seed=5).status == 0
    assert "Check the seed" in es.mark(template, records[:2], seed=6).warnings[0]
    with pytest.raises(es.InputError, match="Give --seed"):
        es.mark(template, records)


@pytest.mark.parametrize(
    "text",
    [
        "SS~E~ = 340, MSE = 340/14 = 24.29\nF = MSTR/MSE\nF(2, 14) = 10.70; p < 0.01, so we reject H0.",
        "(a) $SS_{E} = 340$ and $$\\text{MSE} = \\frac{340}{14}\n\\approx 24.29$$\n"
        "- **F:** 10.70\n- p-value: .0021\n\nDecision: reject",
        "| Source | SS | MS | F | p |\n|---|---|---|---|---|\n"
        "| Between | 520 | 260 | 10.70 | 0.0021 |\n| Within groups | 340 | 24.29 | | |\n\nReject H₀",
    ],
)
def test_script_answers_are_extracted(template, tmp_path, text):
    answers = es.mark(template, write_scripts(tmp_path, ada=text)).students["ada"].answers
    assert [name for name, answer in answers.items() if not answer.score] == ["MSE"]
    assert (answers["MSE"].mistake, answers["F"].verdict) == ("wrong degrees of freedom", "follow-through")


def test_unreadable_script_is_listed_and_not_scored(template, tmp_path):
    directory = write_scripts(
        tmp_path, prose="The error sum came to 340.", twice="SSE = 340\nSSE = 360", empty=""
    )
    (directory / "scan.pdf").write_bytes(b"%PDF-1.7")
    result = es.mark(template, directory)
    verdicts = {name: student.answers["SSE"].verdict for name, student in result.students.items()}
    assert verdicts == {"prose": "review", "twice": "review", "empty": "missing", "scan": "review"}
    assert result.status == 3
    assert "scan.pdf is a PDF" in result.report().render("markdown")


def test_script_part_labels_separate_repeated_names(tmp_path):
    template = write_template(
        tmp_path, ONE_WAY, 'ask="F_critical"', 'ask="F_critical" alpha="0.01"', 'marks="4"'
    )
    scripts = write_scripts(tmp_path, ada="(b) F_crit = 6.93\n\n## Part a\nF crit = 3.89")
    result = pickle.loads(pickle.dumps(es.mark(template, scripts)))
    student = result.students["ada"]
    assert (student.score, student.pending, student.maximum) == (2, 4, 6)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("one-way", {"groups": 4, "size": 6, "alpha": 0.01}),
        ("blocks", {}),
        ("regression", {"slopes": "negative"}),
        ("table", {}),
        ("factorial", {"factors": "2x3"}),
        ("two-level", {}),
        ("nested", {}),
    ],
)
def test_built_in_kind_is_marked_with_its_options(kind, options):
    variant = es.exercise(kind, count=2, seed=7, **options).to_dict()["exercises"][1]
    key = variant["decisions"] | {name: value["decimal"] for name, value in variant["answers"].items()}
    answers = {column: key[column] for part in variant["parts"] for column in part["columns"]}
    column = next(column for column in answers if column.startswith(("SS", "MS", "table")))
    records = [{"student": "right", **answers}, {"student": "wrong", **answers, column: "98765"}]
    students = es.mark(kind, [record | {"variant": 2} for record in records], seed=7, **options).students
    assert set(list_verdicts(students["right"].answers)) == {"correct"}
    assert students["wrong"].answers[column].verdict == "incorrect"


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("one-way", {}, "^one-way generates its data. Give --seed"),
        ("one-way", {"seed": 1, "grups": 4}, "^--grups does not apply"),
        ("one-way", {"seed": 1, "groups": 1}, "^--groups"),
        ("hat-matrix", {"groups": 4}, "--groups applies to a built-in kind"),
        ("exam.md", {"groups": 4}, "--groups applies to a built-in kind"),
    ],
)
def test_faulty_kind_options_are_refused(kind, options, message):
    with pytest.raises(es.InputError, match=message):
        es.mark(kind, [{"student": "s", "F": "1"}], **options)


def test_script_is_read_by_question_with_tables_and_intervals(tmp_path):
    questions = [
        (ONE_WAY, ['ask="groups.sd"', *['marks="1"'] * 4, 'ask="F,decision"']),
        (LINE, ['ask="b0,b1"', 'ask="SSR,SSE,F"', 'ask="lower_b1,upper_b1"']),
    ]
    text = "---\ntitle: Homework\n---\n"
    for header, parts in questions:
        attributes = " ".join('{}="{}"'.format(*line.split(": ")) for line in header.split("\n"))
        body = "".join(f"::: {{.part {part}}}\nAnswer.\n:::\n" for part in parts)
        text += f"::: {{.question {attributes}}}\n{body}:::\n"
    template = write_template(tmp_path, LINE)
    template.write_text(text)
    script = r"""Problem 1
(a)
method  n  mean  sd
A       5  62    5.244
B       5  66    5.148
C       5  52    5.568
(f) F = 9.18. If F < 3.89, do not reject H0. We reject H0.

Problem 2
a) $\hat\beta_0 = 60$ and slope = 5 dollars per student
b)
            Df Sum Sq Mean Sq F value    Pr(>F)
population   1  14200 14200.0  74.248 2.549e-05 ***
Residuals    8   1530   191.2
c) With t(0.025, 8) = 2.306, the 95% CI is (3.662, 6.338).
"""
    short = "Problem 2\n(b)\nSource df SS MS\nError 1530 191.2\nProblem 1\n(f) If F > 3.89, reject H0."
    students = es.mark(template, write_scripts(tmp_path, ada=script, ben=short)).students
    assert [answer.verdict for answer in students["ada"].answers.values()] == ["correct"] * 12
    assert [answer.verdict for answer in students["ben"].answers.values()] == ["review"] * 12
