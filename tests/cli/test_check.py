import json

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat
from tests.api.notes import LECTURE_NOTES, build_notes


def run_check(*arguments, **options):
    return CliRunner().invoke(exactstat, ["check", *map(str, arguments)], catch_exceptions=False, **options)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (build_notes("a : real", "a + a = 2 a"), 0),
        (build_notes("a : real", "a + a = a"), 1),
        (build_notes("a : rael", "a = a"), 2),
        (build_notes("a : real", r"a = \unknown"), 3),
    ],
)
def test_check_exit_status_matches_verdict(text, status):
    assert run_check("-", input=text).exit_code == status
    assert run_check("-", "--allow-undecided", input=text).exit_code == (0 if status == 3 else status)


def test_check_reports_each_file_in_directory(tmp_path):
    (tmp_path / "week").mkdir()
    (tmp_path / "README.md").write_text("$$ 1 = 2 $$")
    (tmp_path / "bad.md").write_text(build_notes("a : rael", "a = a"))
    (tmp_path / "week" / "true.tex").write_text("%given a : real\n\\[ a = a \\]")
    result = run_check(tmp_path, "--strict", "--format", "json")
    record = json.loads(result.stdout)
    assert result.exit_code == 2
    assert [(file["path"], file["verdict"]) for file in record["files"]] == [
        (str(tmp_path / "week" / "true.tex"), "proved")
    ]
    assert record["passed_over"] == [str(tmp_path / "README.md")]
    assert "line 2, column 5" in record["errors"][0]["error"]
    (tmp_path / "false.md").write_text(build_notes("a : real", "a = 1"))
    result = run_check(tmp_path, "--strict", "--brief")
    assert result.exit_code == 1
    assert "Files: 1 refuted, 1 proved and 1 not checked." in " ".join(result.stdout.split())
    assert "a = a" not in result.stdout


def test_empty_directory_is_undecided(tmp_path):
    assert run_check(tmp_path).exit_code == 3


def test_output_does_not_overwrite_file_in_checked_directory(tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text(text := build_notes("a : real", "a = a"))
    assert run_check(tmp_path, "-o", notes).exit_code == 2
    assert notes.read_text() == text


@pytest.mark.parametrize("name", ["chapter.tex", "macros.tex"])
def test_output_does_not_overwrite_included_or_macro_file(tmp_path, name):
    files = {"master.tex": r"\input{chapter}", "chapter.tex": r"\[ 1 = 1 \]", "macros.tex": r"\def\a{1}"}
    for file_name, text in files.items():
        (tmp_path / file_name).write_text(text)
    result = run_check(tmp_path / "master.tex", "--macros", tmp_path / "macros.tex", "-o", tmp_path / name)
    assert result.exit_code == 2 and "overwrite" in result.stderr
    assert (tmp_path / name).read_text() == files[name]


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--verbose", ":4:14: proved: "), ("--show-givens", "\n```given\n"), ("--strict", ":4:14: unread: ")],
)
def test_option_changes_the_report(option, expected):
    assert expected in run_check("-", option, input=LECTURE_NOTES).stdout
    assert expected not in run_check("-", input=LECTURE_NOTES).stdout
