import json
import re
from fractions import Fraction
from functools import partial
from html import unescape
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from exactstat.api import exercise as api
from exactstat.cli.main import exactstat
from tests.exercises import oracles

exercise = partial(api.exercise, seed=1)

TABLE_CELLS = ["df_treatment", "SSTR", "MSTR", "F", "df_error", "SSE", "MSE", "df_total", "SST"]
ANSWER_NAMES = {
    "one-way": ["mean1", "mean2", "mean3", "grand_mean", *TABLE_CELLS],
    "blocks": [
        "mean1",
        "mean2",
        "mean3",
        "grand_mean",
        *TABLE_CELLS[:4],
        "df_blocks",
        "SSBL",
        "MSBL",
        "F_blocks",
        *TABLE_CELLS[4:],
    ],
    "regression": ["b0", "b1", "predictors", "SSR", "MSR", *TABLE_CELLS[3:], "R2"],
    "table": TABLE_CELLS,
}
GAP_PATTERN = re.compile(r"\{[0-9]*:([A-Z]+):(.*?)\}")


def run_exercise_command(*arguments):
    return CliRunner().invoke(exactstat, ["exercise", *map(str, arguments)])


def parse_questions(xml):
    assert xml.startswith('<?xml version="1.0"')
    category, *questions = ElementTree.fromstring(xml.encode())
    assert category.get("type") == "category" and category.findtext("category/text").startswith("$course$/")
    assert all(question.get("type") == "cloze" for question in questions)
    return questions


@pytest.mark.parametrize("kind", ANSWER_NAMES)
def test_moodle_tolerance_accepts_only_correct_answers(kind):
    exercises = exercise(kind, count=6)
    questions = parse_questions(exercises.to_moodle())
    assert len({question.findtext("name/text") for question in questions}) == 6
    for variant, question in zip(exercises, questions, strict=True):
        expected = oracles.compute_answers("one-way" if kind == "table" else kind, variant.data)
        *numbers, decision = GAP_PATTERN.findall(question.findtext("questiontext/text"))
        if kind == "blocks":
            expected["F_blocks"] = expected["MSBL"] / expected["MSE"]
        answer_names = [name for name in ANSWER_NAMES[kind] if name not in variant.givens]
        for name, (gap, content) in zip(answer_names, numbers, strict=True):
            answer, tolerance = map(Fraction, content.removeprefix("=").split(":"))
            response = round(expected[name], 3 if name == "R2" else 2)
            assert gap == "NUMERICAL"
            assert abs(response - answer) <= tolerance < abs(response + Fraction(2, 100) - answer)
        expected_choices = (
            "=reject~do not reject" if variant.conclusion == "reject" else "reject~=do not reject"
        )
        assert decision == ("MULTICHOICE", expected_choices)
        feedback = question.findtext("generalfeedback/text")
        assert re.search(rf"\\\([^<]*\b{expected['SSE']}\b[^<]*\\\)", feedback)
        assert not re.search("<math|mathjax_ignore", feedback + question.findtext("questiontext/text"))


def test_moodle_escapes_user_text():
    text = "<b>]]> & {1:NUMERICAL:=5} {#1} @@PLUGINFILE@@ \x07 \\(u\\) $$v$$"
    exercises = exercise("one-way", story=text, response="<i>y{#2}", groups=["SSE", "{1:SA:=x}", "F"])
    (question,) = parse_questions(exercises.to_moodle())
    html = question.findtext("questiontext/text")
    assert len(GAP_PATTERN.findall(html)) == len(ANSWER_NAMES["one-way"]) + 1
    for part in (html, question.findtext("generalfeedback/text")):
        assert not re.search(r"<b>|<i>|\{#|@@|\\\(u|\$\$", part)
    assert len(GAP_PATTERN.findall(unescape(html))) == len(ANSWER_NAMES["one-way"]) + 1


@pytest.mark.parametrize("kind", ANSWER_NAMES)
def test_sheet_has_blank_per_answer_and_key_has_none(kind):
    exercises = exercise(kind, conclusion="retain")
    sheet, key = exercises.sheet().render(), exercises.key().render()
    assert sheet.count("______") == len(ANSWER_NAMES[kind]) - len(exercises[0].givens) + 1
    assert "do not reject" not in sheet and "seed" not in sheet
    assert "______" not in key and "do not reject" in " ".join(key.split())
    expected = oracles.compute_answers("one-way" if kind == "table" else kind, exercises[0].data)
    assert re.search(rf"Error +{expected['df_error']} +{expected['SSE']} ", key)
    assert len(exercises.steps().render()) > len(key)


def test_incomplete_table_omits_data():
    assert exercise("table").sheet().render("html").count("<table") == 1
    assert exercise("one-way").sheet().render("html").count("<table") == 2


def test_custom_variables_replace_default_story():
    sheet = exercise("regression", response="height (cm)", predictors="age (years, rounded)").sheet().render()
    assert "height (cm)" in sheet and "age (years, rounded)" in sheet and "garden" not in sheet


def test_command_writes_sheet_key_and_quiz(tmp_path):
    sheet, key, quiz = (tmp_path / name for name in ("sheet.tex", "key.md", "quiz.xml"))
    result = run_exercise_command(
        "blocks", "--seed", 1, "--count", 2, "-o", sheet, "--key", key, "--moodle", quiz, "--steps"
    )
    assert (result.exit_code, result.stdout) == (0, "")
    exercises = exercise("blocks", count=2)
    assert sheet.read_text(encoding="utf-8") == exercises.sheet().render("latex")
    assert key.read_text(encoding="utf-8") == exercises.steps().render("markdown")
    assert len(parse_questions(quiz.read_text(encoding="utf-8"))) == 2


def test_command_outputs_json():
    (record,) = json.loads(
        run_exercise_command("one-way", "--groups", 4, "--size", 3, "--format", "json").stdout
    )["exercises"]
    assert record["formula"] == "harvest ~ fertiliser"
    assert record["data"]["fertiliser"] == list("AAABBBCCCDDD")
    assert record["answers"]["df_error"] == {"exact": "8", "decimal": "8"}


def test_command_rejects_same_path_for_key_and_sheet(tmp_path):
    result = run_exercise_command("one-way", "-o", tmp_path / "a.md", "--key", tmp_path / "." / "a.md")
    assert result.exit_code == 2 and "named twice" in result.stderr
    assert not list(tmp_path.iterdir())


def test_key_has_requested_decimal_places():
    exercises = exercise("regression")
    expected = oracles.compute_answers("regression", exercises[0].data)
    key = exercises.key(digits=1).render()
    assert f"R² ≈ {float(expected['R2']):.3f}\n" in key
    assert re.search(rf"Regression .* {float(expected['F']):.2f}\n", key)
    assert "F_(0.05, 1, 6)" in key


def test_variant_repr_contains_question():
    variant = exercise("one-way", count=2, story="A lab timed a reaction.", response="time")[1]
    for output in (repr(variant), variant._repr_html_()):
        assert "A lab timed a reaction." in output
        assert all(cell in output for cell in variant.data["time"])
