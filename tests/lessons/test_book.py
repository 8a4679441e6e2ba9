"""Every step of the library is proved, and each lesson's claims about its hypotheses are true."""

import re

import pytest

from exactstat.api.check import check
from exactstat.api.proof import proof
from exactstat.documents.parser import parse_document
from exactstat.proofs.checker import check_document
from exactstat.proofs.frontend.derivation import parse_derivation
from exactstat.proofs.frontend.library import get_library_directory
from exactstat.proofs.lessons.book import LINK_PATTERN, load_book
from tests.lessons.support import LESSONS, LESSONS_AND_CONTEXTS

LESSON_PATHS = sorted(get_library_directory().glob("*/*.md"))


@pytest.mark.parametrize("path", LESSON_PATHS, ids=lambda path: path.stem)
def test_library_steps_are_proved_and_mistakes_refuted(path):
    # No definition may assume a condition, or dropping any hypothesis would refute the lesson.
    document = parse_document(path.read_text(encoding="utf-8"), path.name)
    checked = check_document(document, is_strict=True, assumes_definedness=False)
    assert checked.findings and not checked.derivation.skipped_count
    for block in checked.blocks:
        allowed = {"refuted"} if block.block.is_mistake else {"proved", "premise"}
        assert {finding.verdict for finding in block.findings} <= allowed


def test_contents_list_each_file_once_with_its_title():
    links = list(LINK_PATTERN.finditer((get_library_directory() / "README.md").read_text(encoding="utf-8")))
    assert sorted(get_library_directory() / link["target"] for link in links) == LESSON_PATHS
    assert [link["words"] for link in links] == [entry.title for entry in LESSONS_AND_CONTEXTS.values()]


def test_book_has_minimum_lesson_counts():
    mistakes = [lesson for lesson in LESSONS.values() if lesson.is_mistake]
    assert len(mistakes) >= 10 and len(LESSONS) - len(mistakes) >= 40


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_lesson_has_required_headings(lesson):
    headings = {part.text for part in lesson.parts if part.kind == "heading"}
    expected = {"The mistake", "A counterexample", "The repair"} if lesson.is_mistake else {"What it needs"}
    assert expected <= headings


def test_link_targets_exist():
    for path in LESSON_PATHS:
        for link in LINK_PATTERN.finditer(path.read_text(encoding="utf-8")):
            assert (path.parent / link["target"]).is_file(), f"{path.name}: {link[0]}"


def test_split_parts_preserves_text():
    def strip_markup(text):
        return re.sub(r"```\w*|<!-- mistake -->|[\s#]", "", text)

    for entry in LESSONS_AND_CONTEXTS.values():
        assert strip_markup(entry.title + "".join(part.text for part in entry.parts)) == strip_markup(
            entry.text
        )


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_lesson_with_hypotheses_offers_them_for_dropping(lesson):
    derivation = parse_derivation(lesson.text, lesson.name)
    hypotheses = [*block.givens.hypotheses for block in derivation.blocks]
    assert all(hypothesis.labels for hypothesis in hypotheses if hypothesis.origin == "given")
    assert bool(lesson.hypothesis_notes) == bool(derivation.labels)


def test_definition_does_not_restore_dropped_hypothesis():
    assert proof("t-squared-is-f", drop="residual").verdict == "refuted"
    assert proof("t-squared-is-f", drop="variation").verdict != "refuted"
    assert "has no inverse" in str(proof("hat-matrix", drop="full column rank"))


@pytest.mark.parametrize(
    ("name", "label"),
    [(name, label) for name, lesson in LESSONS.items() for label in lesson.hypothesis_notes],
)
def test_dropping_required_hypothesis_gives_counterexample(name, label):
    assert proof(name, drop=label).failure.counterexample.values


@pytest.mark.parametrize(
    "name", [name for name, lesson in LESSONS.items() if re.search(r"ormality\sis\snot\sused", lesson.text)]
)
def test_dropping_unused_normality_keeps_proof(name):
    assert proof(name, drop="normal").verdict == "proved"


@pytest.mark.parametrize(
    ("given", "claim"),
    [
        ("simple-regression", r"Var(b_1) = \sigma^2 / S_{xx}"),
        (r"simple-regression with b as \hat\beta, e as r", r"\sum_i r_i = 0, \quad E[\hat\beta_1] = \beta_1"),
        (r"linear-model with X as Z, H as P, b as \hat\beta", r"P Z = Z, \quad Z \hat\beta = P y"),
        ("least-squares with X as A, y as v", r"A'(v - \hat v) = 0"),
        ("one-way with y as x, SSTR as SSG", r"SST - SSG = \sum_i \sum_j (x_{ij} - \bar x_{i\cdot})^2"),
        ("blocks with k as a", r"E[SSE] = (a - 1)(b - 1) \sigma^2"),
        ("nested-models with X as Z, H as P", r"P P_0 = P_0, \quad P Z_0 = Z_0"),
    ],
)
def test_context_import_declares_all_symbols(given, claim):
    assert check(f"```given\nuse {given}\n```\n$$ {claim} $$\n").verdict == "proved"


def test_context_adds_no_undeclared_hypotheses():
    assert check("```given\nuse linear-model\n```\n$$ \\sum_i e_i = 0 $$\n").verdict == "refuted"
    assert check("```given\nuse one-way\n```\n$$ E[MSTR] = \\sigma^2 $$\n").verdict == "refuted"
    assert load_book().lessons["one-way"].is_context
