import re

import pytest

import exactstat as es
from exactstat.exercises.marking.handouts import HandoutMarker
from exactstat.exercises.marking.scripts import TypedScript
from exactstat.proofs.lessons.book import load_book
from exactstat.proofs.lessons.handout import build_handout
from tests.exercises.marking.support import list_verdicts, write_scripts
from tests.lessons.support import LESSONS


def fill_handout(name, formulas, format="markdown"):
    handout = es.proof(name, blanks=True).report().render(format)
    blank = r"\\underline\{\\qquad \(([0-9]+)\) \\qquad\}"
    return re.sub(blank, lambda match: formulas.get(int(match[1]), match[0]), handout)


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_each_gap_has_its_own_verdict(tmp_path, format):
    formulas = {1: "(X (X'X)^{-1}) (X'y)", 2: "X'X", 3: "{X}", 4: "H X (X'X", 6: "H - H H = 0"}
    scripts = write_scripts(tmp_path, ada=fill_handout("hat-matrix", formulas, format))
    answers = es.mark("hat-matrix", scripts).students["ada"].answers
    assert list_verdicts(answers) == ["correct", "incorrect", "incorrect", "review", "missing", "correct"]
    assert answers["gap 3"].mistake == "copy of a printed line"


def test_changes_outside_gaps_earn_nothing(tmp_path):
    filled = fill_handout("hat-matrix", {1: "y", 5: "I + H"})
    changed = filled.replace("H := X (X'X)^{-1} X'", "H := I").replace("&= I - H &&", "&= I + H &&")
    (tmp_path / "handout.md").write_text(fill_handout("hat-matrix", {}), "utf-8")
    answers = es.mark(tmp_path / "handout.md", write_scripts(tmp_path, ada=changed)).students["ada"].answers
    assert (answers["gap 1"].verdict, answers["gap 5"].verdict) == ("incorrect", "review")


def test_key_of_every_lesson_is_extracted():
    for lesson in map(load_book().find_lesson, LESSONS):
        if formulas := {gap.number: gap.answer for gap in build_handout(lesson).gaps}:
            script = TypedScript("ada", fill_handout(lesson.name, formulas))
            marked_script = HandoutMarker(lesson).mark_script(script)
            assert marked_script.score == len(formulas), lesson.name
