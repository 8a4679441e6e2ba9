import csv
import json

import openpyxl
import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat
from tests.exercises.marking.support import ONE_WAY, write_template

ROWS = [
    ["student", "MSE", "F"],
    ["007", "24.29", "10.70"],
    ["=1+1", "@SUM(A1)", "-2+3"],
    ["../<b>x", "24.29", "156/17"],
    ["../<B>x", "x;=y", ""],
]


@pytest.fixture
def run_mark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_template(tmp_path, ONE_WAY, 'ask="MSE,F"')
    with open("answers.csv", "w", newline="") as file:
        csv.writer(file).writerows(ROWS)
    return lambda *options: CliRunner().invoke(exactstat, ["mark", "assignment.md", "answers.csv", *options])


def test_unreadable_answer_has_no_score_and_sets_status(run_mark):
    run = run_mark("--format", "json")
    record = json.loads(run.stdout)
    assert run.exit_code == 3
    assert [answer["score"] for answer in record["students"][1]["answers"]] == [None, None]
    assert record["errors"] == [
        {"quantity": "MSE", "mistake": "wrong degrees of freedom", "students": ["007", "../<b>x"]}
    ]


def test_csv_grade_sheet_has_no_formula(run_mark):
    run_mark("--grades", "grades.csv")
    with open("grades.csv", encoding="utf-8-sig") as file:
        rows = [
            [row[name] for name in ("student", "score", "MSE answer", "F answer")]
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ["007", "1", "24.29", "10.70"],
        ["'=1+1", "0", "'@SUM(A1)", "'-2+3"],
        ["../<b>x", "1", "24.29", "'156/17"],
        ["../<B>x", "0", "x;'=y", ""],
    ]


def test_workbook_grade_sheet_keeps_text_unchanged(run_mark):
    run_mark("--grades", "grades.xlsx")
    rows = list(openpyxl.load_workbook("grades.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type, row[5].value) for row in rows] == [
        (row[0], "s", row[1]) for row in ROWS[1:]
    ]
    assert [(row[2].value, row[3].value) for row in rows] == [(1, 0), (0, 2), (1, 0), (0, 1)]


def test_feedback_has_one_escaped_file_per_student(run_mark, tmp_path):
    run_mark("--feedback", "feedback")
    assert {path.name for path in (tmp_path / "feedback").iterdir()} == {
        "007.html",
        "1_1.html",
        "b_x.html",
        "B_x-2.html",
    }
    page = (tmp_path / "feedback/b_x.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page
    assert "14 degrees of freedom in place of 12" in page
    assert "10.70" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--grades", "answers.csv"], "would overwrite an input"),
        (["--grades", "chemtech.csv"], "would overwrite an input"),
        (["--grades", "grades.pdf"], ".csv or .xlsx"),
        (["--feedback", "answers.csv"], "Cannot create the directory"),
    ],
)
def test_faulty_output_path_is_refused(run_mark, options, message):
    run = run_mark(*options)
    assert (run.exit_code, message in run.stderr) == (2, True)
