"""Exercises, assignments and marking, in Chromium."""

import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import exactstat as es


def read_scores(tab):
    marks = json.loads(tab.download_file("JSON")[1])
    return {student["student"]: student["score"]["exact"] for student in marks["students"]}


def test_exercise_job_generates_sheet_key_and_quizzes(tab):
    tab.open_job("exercises")
    tab.submit_form(kind="blocks", conclusion="retain", count="3", groups="low, high", size="6", seed="41")
    assert tab.get_text().count("Complete the table") == 3 and "Do not reject" not in tab.get_text()
    tab.submit_form(show="key")
    assert tab.get_row("Error")[0] == "5" and "do not reject" in tab.get_text().lower()
    name, content = tab.download_file("Moodle XML")
    assert name == "blocks-moodle-41.xml"
    assert len(ElementTree.fromstring(content).findall("question[@type='cloze']")) == 3
    assert "imsmanifest.xml" in zipfile.ZipFile(io.BytesIO(tab.download_file("Canvas")[1])).namelist()
    tab.submit_form(kind="factorial", factors="2x3", size="2", conclusion="", significant="none", count="1")
    assert tab.get_row("Error")[0] == "6"
    script = b"Variant 1\n\n(b) df_error = %d\n"
    tab.fill_fields(show="marks")
    tab.drop_files("answers", {"Ada.md": script % 6, "Ben.md": script % 77})
    tab.wait_for_text(".command code", "exactstat mark factorial scripts --seed 41")
    assert list(read_scores(tab)) == ["Ada", "Ben"]


def test_download_uses_current_seed_and_view(tab):
    tab.open_job("exercises")
    tab.submit_form(seed="1", show="key")
    tab.fill_fields(seed="2")
    name, content = tab.download_file("Markdown")
    assert name == "one-way-key-2.md"
    assert content == es.exercise("one-way", count=2, seed=2).key().to_bytes("markdown")
    tab.wait_for_text(".command code", "--seed 2")
    tab.fill_fields(show="sheet")
    name, content = tab.download_file("Markdown")
    assert name == "one-way-sheet.md"
    assert content == es.exercise("one-way", count=2, seed=2).sheet().to_bytes("markdown")


def test_assignment_job_makes_key_and_marks_spreadsheet(tab):
    tab.open_job("assignment")
    assert "6.75" not in tab.get_text()
    tab.submit_form(show="key")
    assert "6.75" in tab.get_text()  # (54/2) / (24/6)
    tab.submit_form(show="marks")
    assert tab.get_command() == "exactstat mark assignment.md answers.txt"
    # Ben and Chen each carry one error forward.
    assert read_scores(tab) == {"Ada": "4", "Ben": "3", "Chen": "3"}
    name, content = tab.download_file("Grades in CSV")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert name == "Homework-1-grades.csv" and [row[0] for row in rows[1:]] == ["Ada", "Ben", "Chen"]
    archive = zipfile.ZipFile(io.BytesIO(tab.download_file("Feedback pages")[1]))
    assert archive.namelist() == ["Ada.html", "Ben.html", "Chen.html"]


def test_assignment_job_marks_scripts_against_uploaded_data(tab):
    tab.open_job("assignment")
    template = (
        '---\ndata: data/line.csv\ncommand: regress\nformula: y ~ x\n---\n::: {.part ask="SSE"}\nFit.\n:::'
    )
    tab.submit_form(template=template)
    assert "data names 'data/line.csv', but the data are data.txt" in tab.get_field_error("template")
    tab.drop_files("data", {"line.csv": b"x,y\n1,1\n2,3\n3,2\n4,6\n"})
    tab.fill_fields(show="marks")
    tab.drop_files("answers", {"Ada.md": b"(a) $SSE = 4.2$\n", "Ben.md": b"(a) $SSE = 77$\n"})
    tab.wait_for_text(".file-names", "Ada.md, Ben.md")
    assert read_scores(tab) == {"Ada": "1", "Ben": "0"}
