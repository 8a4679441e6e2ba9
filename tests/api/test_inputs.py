import os
import time

import pytest

import exactstat as es

CSV_TEXT = "x,y\n1,1\n2,2\n3,4\n"


def assert_save_is_rejected(result, path):
    content = path.read_bytes()
    with pytest.raises(es.InputError, match="overwrite an input"):
        result.save(path)
    assert path.read_bytes() == content


def test_save_rejects_data_file_after_directory_change(tmp_path, monkeypatch):
    (path := tmp_path / "data.txt").write_text(CSV_TEXT)
    monkeypatch.chdir(tmp_path)
    model, variance = es.regress("data.txt", "y ~ x"), es.variance("data.txt", "y ~ 1", null=1)
    replay = es.proof("slope", data="data.txt", formula="y ~ x")
    monkeypatch.chdir(tmp_path.parent)
    for result in (model.report(), model.predict(x=1), model.compare("y ~ 1").steps(), variance, replay):
        assert_save_is_rejected(result, path)


def test_save_rejects_hard_link_to_data_file(tmp_path):
    (path := tmp_path / "data.csv").write_text(CSV_TEXT)
    os.link(path, link := tmp_path / "result.json")
    assert_save_is_rejected(es.regress(path, "y ~ x"), link)


@pytest.mark.parametrize("function", [es.audit, es.complete, es.check])
def test_save_rejects_source_document(tmp_path, function):
    (path := tmp_path / "notes.md").write_text("$$ 1 + 1 = 2 $$")
    assert_save_is_rejected(function(path), path)


def test_save_rejects_notation_file(tmp_path):
    (path := tmp_path / "notation.txt").write_text("")
    assert_save_is_rejected(es.example("sales").steps(notation=path), path)
    assert_save_is_rejected(es.exercise("one-way").key(notation=path), path)


def test_save_rejects_cached_master_file(tmp_path, monkeypatch):
    (master := tmp_path / "main.tex").write_text(
        "\\documentclass{book}\n\\newcommand{\\two}{2}\n\\begin{document}\n\\input{chapter}\n\\end{document}"
    )
    (chapter := tmp_path / "chapter.tex").write_text(r"\[ 1 + 1 = \two \]")
    # The cache holds only files that are older than the resolution of timestamps.
    future_ns = time.time_ns() + 10**11
    monkeypatch.setattr(time, "time_ns", lambda: future_ns)
    for _ in range(2):
        assert_save_is_rejected(es.check(chapter), master)
