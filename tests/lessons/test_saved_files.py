"""Every handout and key that is saved as Markdown or LaTeX passes `check`."""

import re

import pytest

import exactstat as es
from exactstat.examples import DATA_SETS
from exactstat.exercises.specification import KINDS
from tests.lessons.support import LESSONS

GAP_PATTERN = re.compile(r"\\underline\{\\qquad \((\d+)\) \\qquad\}")
SUFFIXES = [".md", ".tex"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", LESSONS)
def test_filled_handout_and_key_are_proved(tmp_path, name, suffix):
    handout = es.proof(name, blanks=True)
    handout.save(handout_path := tmp_path / f"handout{suffix}")
    handout.key.save(key_path := tmp_path / f"key{suffix}")
    assert es.check(handout_path).verdict == "undecided"
    text = handout_path.read_text(encoding="utf-8")
    filled_text = GAP_PATTERN.sub(lambda gap: handout.key.answers[int(gap[1]) - 1], text)
    for result in (es.check(text=filled_text), es.check(key_path)):
        assert result.verdict == "proved", str(result)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", DATA_SETS)
def test_worked_example_is_not_refuted(tmp_path, name, suffix):
    es.example(name).save(path := tmp_path / f"key{suffix}")
    result = es.check(path)
    assert result.steps and result.verdict != "refuted", str(result)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kind", KINDS)
def test_worked_key_of_an_exercise_is_not_refuted(tmp_path, kind, suffix):
    es.exercise(kind, seed=1).steps().save(path := tmp_path / f"key{suffix}")
    result = es.check(path)
    assert result.steps and result.verdict != "refuted", str(result)
