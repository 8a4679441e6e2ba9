"""`check` on several files: includes, errors, and worker processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import exactstat as es
from exactstat.api import check_files
from exactstat.api.processes import WorkerExit, map_in_processes
from tests.api.notes import LECTURE_NOTES, build_notes


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")


def list_steps(result):
    return [(Path(step.path).name, step.line, step.verdict) for step in result.steps]


@pytest.fixture
def force_workers(monkeypatch):
    monkeypatch.setattr(check_files, "MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(check_files, "process_cpu_count", lambda: 2)


def test_check_omits_directory_files_without_steps(tmp_path):
    write_files(tmp_path, {"README.md": "Hello", "a.qmd": "$$ 1 + 1 = 2 $$", "b.txt": "$$ 1 = 2 $$"})
    result = es.check(tmp_path)
    assert (result.status, list_steps(result)) == (0, [("a.qmd", 1, "proved")])
    assert "README" not in str(result)
    assert es.check(tmp_path, strict=True).steps == []
    assert es.check([tmp_path / "README.md", tmp_path / "a.qmd"]).status == 3


@pytest.mark.parametrize(
    "masters",
    [
        {"master.tex": "\\input{chapter}"},
        {"master.tex": "%given a : real\n\\input{chapter}"},
        {
            "master.tex": "%given a : real\n\\input{chapter}",
            "slides.tex": "%given b : real\n\\input{chapter}",
        },
    ],
)
def test_step_of_an_included_file_is_reported_once(tmp_path, masters):
    write_files(tmp_path, {"chapter.tex": "\\[ 1 + 1 = 3 \\]", **masters})
    assert list_steps(es.check(tmp_path)) == [("chapter.tex", 1, "refuted")]


def test_included_file_is_checked_under_the_givens_of_its_master(tmp_path):
    master = "%given a : real, positive\n\\input{chapter}"
    write_files(tmp_path, {"chapter.tex": "\\[ a + 1 > 1 \\]", "master.tex": master})
    assert list_steps(es.check(tmp_path)) == [("chapter.tex", 1, "proved")]


def test_check_continues_after_errors_in_named_files(tmp_path):
    files = {"a.md": build_notes("a : rael", "a = a"), "b.tex": "\\input{missing}", "c.md": "$$ 1 = 1 $$"}
    write_files(tmp_path, files)
    result = es.check([tmp_path / name for name in (*files, "absent.md")])
    assert (result.status, list_steps(result)) == (2, [("c.md", 1, "proved")])
    assert [Path(error.path).name for error in result.errors] == ["a.md", "b.tex", "absent.md"]
    assert f"{tmp_path / 'a.md'}:2:5: error: " in str(result)
    with pytest.raises(es.InputError, match="line 2, column 5"):
        es.check(tmp_path / "a.md")


def test_exception_in_one_file_is_an_error_of_that_file(tmp_path, monkeypatch):
    check_document = check_files.check_document

    def fail_on_first_file(document, **options):
        return 1 / 0 if document.name.endswith("a.md") else check_document(document, **options)

    monkeypatch.setattr(check_files, "check_document", fail_on_first_file)
    write_files(tmp_path, {"a.md": "$$ 1 = 1 $$", "b.md": "$$ 1 = 1 $$"})
    result = es.check(tmp_path)
    assert list_steps(result) == [("b.md", 1, "proved")]
    assert "internal error of exactstat (ZeroDivisionError" in result.errors[0].error


def test_check_expands_macros_from_macro_file(tmp_path):
    write_files(tmp_path, {"macros.sty": r"\newcommand{\two}{2}"})
    assert es.check(text=r"$$ 1 + 1 = \two $$").verdict == "undecided"
    assert es.check(text=r"$$ 1 + 1 = \two $$", macros=tmp_path / "macros.sty").verdict == "proved"
    with pytest.raises(es.InputError, match="no file"):
        es.check(tmp_path, macros=tmp_path / "absent.sty")


def test_workers_return_the_same_results(tmp_path, request):
    tail_area = "Then $P(F_{2,46} > 6.598) = 0.0048$."
    write_files(
        tmp_path, {"a.md": LECTURE_NOTES, "b.md": tail_area, "c.md": r"$$ \sqrt2 + \sqrt3 = \sqrt5 $$"}
    )
    expected = es.check(tmp_path)
    request.getfixturevalue("force_workers")
    progress = []
    result = es.check(tmp_path, on_progress=lambda *counts: progress.append(counts))
    assert result.to_dict() == expected.to_dict() and len(result.findings) == 1
    assert result.steps[0].right == expected.steps[0].right is not None
    assert progress == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.usefixtures("force_workers")
def test_file_that_only_a_worker_read_is_not_overwritten(tmp_path):
    write_files(tmp_path, {"a.md": build_notes("use shared", "a = a"), "b.md": "$$ 1 = 1 $$"})
    write_files(tmp_path, {"shared.md": (text := build_notes("a : real"))})
    result = es.check([tmp_path / "a.md", tmp_path / "b.md"])
    with pytest.raises(es.InputError, match="overwrite"):
        result.save(tmp_path / "shared.md")
    assert (tmp_path / "shared.md").read_text() == text


def double_or_exit(number):
    return os._exit(7) if number == 1 else 2 * number


def test_worker_that_exits_is_replaced():
    results = {}
    map_in_processes(double_or_exit, [1, 2, 3], 1, results.__setitem__)
    assert results == {1: WorkerExit(7), 2: 4, 3: 6}


def get_process_id(_):
    return os.getpid()


@pytest.mark.skipif(os.name != "posix", reason="signal 0 tests for a process on POSIX only")
def test_keyboard_interrupt_terminates_workers():
    process_ids = []

    def raise_interrupt(_, process_id):
        process_ids.append(process_id)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        map_in_processes(get_process_id, [1, 2], 1, raise_interrupt)
    with pytest.raises(ProcessLookupError):
        os.kill(process_ids[0], 0)


def test_script_without_a_main_guard_runs_once(tmp_path):
    script = (
        "import exactstat as es, exactstat.api.check_files as files\n"
        "files.MIN_PARALLEL_BYTES, files.process_cpu_count = 0, lambda: 2\n"
        "print('started')\n"
        "print(es.check('.').verdict)\n"
    )
    write_files(tmp_path, {"script.py": script, "a.md": "$$ 1 = 1 $$", "b.md": "$$ 2 = 2 $$"})
    environment = os.environ | {"PYTHONPATH": str(Path(es.__file__).parents[1])}
    process = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert (process.stdout, process.stderr) == ("started\nproved\n", "")
