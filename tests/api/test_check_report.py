"""The text report, the HTML page and the suggested given blocks of `check`."""

import re
from html.parser import HTMLParser

import pytest

import exactstat as es
from exactstat.data.table import Upload
from tests.api.notes import LECTURE_NOTES, build_notes


def render_lines(text, **options):
    return es.check(text=text, **options).report().render().splitlines()


def list_entries(lines):
    return [line for line in lines if re.match(r"\S+:\d+:\d+: ", line)]


def test_faulty_expression_is_reported_once_with_its_inferred_declarations():
    lines = render_lines(LECTURE_NOTES)
    refuted, conditional = list_entries(lines)
    assert refuted == "<text>:7:19: refuted: Var(β̂) = σ²X′X"
    assert conditional.startswith("<text>:9:32: conditional: True if ")
    text = " ".join(" ".join(lines).split())
    assert "The right side is the faulty expression" in text
    assert "By convention: X : matrix(n, p), full column rank" in text


def test_repeated_causes_are_grouped():
    lines = render_lines(build_notes("a : real", *[r"a = \foo"] * 7, r"a = \baz"))
    assert list_entries(lines) == [
        r"<text>:4:6: unread: Notation that is not read: \foo and \baz. (8 times: lines 4, 5, 6, 7, 8, 9, …)"
    ]


def test_groups_are_capped():
    displays = [r"a = \foo", "a = (a", "a = [a", "a = a)", "a = a]", "a = a'"]
    lines = render_lines(build_notes("a : real", *displays))
    assert len(list_entries(lines)) == 4
    assert "Not shown: 2 unread or undecided steps. See every step with --verbose" in " ".join(lines)


def test_summary_counts_skipped_blocks_and_displays_with_no_claim():
    text = build_notes("a : real", "a = a", "a + 1") + "\n<!-- skip -->\n$$ a = 1 $$\n"
    summary = " ".join(render_lines(text))
    assert summary == "Proved. Steps: 1 proved. Not checked: 1 skipped block and 1 display with no claim."


@pytest.mark.parametrize(
    ("display", "verdict", "entry_count"), [("a = 1", "proved", 0), ("a = a", "refuted", 1)]
)
def test_deliberate_mistake_is_reported_only_if_it_is_true(display, verdict, entry_count):
    text = build_notes("a : real") + f"\n<!-- mistake -->\n$$ {display} $$\n"
    assert es.check(text=text).verdict == verdict
    assert len(list_entries(render_lines(text))) == entry_count


def test_verbose_report_prints_every_step_with_its_hypotheses():
    notes = build_notes("a, b : real\nc := a / b\nassume a > 0", "c b = a", "a + 1 > 1", r"a = \foo")
    lines = render_lines(notes, verbose=True)
    start = lines.index("<text>:6:8: proved: cb = a")
    assert lines[start + 1 : start + 4] == [
        "    Assumed, so that it is defined: b ≠ 0.",
        "<text>:7:10: proved: a + 1 > 1",
        "    Uses: a > 0.",
    ]
    assert lines[start + 5 : start + 7] == [r"    $$ a = \foo $$", "           ^"]


def test_step_record_has_its_origin_and_condition():
    *_, step = es.check(text=LECTURE_NOTES).to_dict()["files"][0]["steps"]
    assert (step["path"], step["cell"], step["line"]) == ("<text>", None, 9)
    assert step["verdict"] == "conditional" and step["explanation"] == f"True if {step['true_if']}."
    assert {"text": "n : size", "origin": "convention", "line": None} in step["declarations"]


@pytest.mark.parametrize(
    ("accent", "expected"), [("dot", "ȧ"), ("ddot", "ä"), ("check", "ǎ"), ("breve", "ă")]
)
def test_accents_are_printed(accent, expected):
    result = es.check(build_notes(rf"\{accent} a : real", rf"\{accent} a = 1"))
    assert result.steps[0].statement == f"{expected} = 1"
    assert "<mover" in result.report().render("html", fragment=True)
    assert rf"\{accent}{{a}}" in result.report().render("latex")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_notes("X : matrix(n, p)", r"\sum_{i=1}^n X_i X_i' = X'X"), "Σᵢ₌₁ⁿ XᵢXᵢ′ = X′X"),
        (build_notes("w : vector(n)", r"\text{diag}(w) = \text{diag}(w)"), "diag(wᵢ) = diag(wᵢ)"),
    ],
)
def test_shorthands_are_printed(text, expected):
    assert es.check(text).steps[0].statement == expected


def test_wrong_number_in_prose_sets_the_status():
    result = es.check(text="$$ 1 + 1 = 2 $$\n\nThe parts total 6952.3 + 4609.1 = 1151.4.\n")
    assert (result.status, [step.verdict for step in result.steps]) == (1, ["proved"])
    [finding] = result.to_dict()["findings"]
    assert (finding["line"], finding["verdict"], finding["expected"]["exact"]) == (3, "wrong", "57807/5")
    assert "<text>:3:1: wrong: 1151.4 should be 11561.4" in str(result)


def test_refuted_calculation_is_not_repeated_as_a_finding():
    text = "$$ 6952.3 + 4609.1 = 1151.4 $$"
    assert es.audit(text=text).findings
    result = es.check(text=text)
    assert ([step.verdict for step in result.steps], result.findings) == (["refuted"], [])


class PageParser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def list_marks(page):
    """Return the sign and the mark of each step."""
    return re.findall(r'<mover class="mark \w+"><mo>([^<]*)</mo><mtext>([^<]*)</mtext>', page)


def test_saved_page_shows_the_notes_with_a_mark_on_each_sign(tmp_path):
    es.check(text=LECTURE_NOTES).save(tmp_path / "notes.html")
    page = (tmp_path / "notes.html").read_text(encoding="utf-8")
    assert list_marks(page) == [("=", "✓"), ("=", "✓"), ("=", "✗ 3"), ("=", "✗ 4"), ("=", "if 5")]
    text = PageParser(page).text
    assert text.index("and its variance is") < text.index("Then the left side is") < text.index("cancel:")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.tex",
            "\\newcommand{\\two}{(1+1)}\n\\begin{align}\n\\two &= 2 \\label{x}\\\\ &\\le 1\n\\end{align}",
        ),
        ("a.md", "> 1. Item\n>    $$\n>    1 + 1 = 2\n>    \\le 1\n>    $$\n"),
        (
            "a.ipynb",
            r'{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": ["$$1 + 1 = 2\n", "\\le 1$$"]}]}',
        ),
    ],
)
def test_marks_are_on_their_signs_in_every_format(name, text):
    page = es.check(Upload(name, text.encode())).report().render("html")
    assert list_marks(page) == [("=", "✓"), ("≤", "✗ 2")]
    assert "\\" not in PageParser(page).text


def test_text_of_the_notes_stays_text_in_the_page():
    notes = (
        "# `<i>`\n\nSee `<b>` and $\\href{page.html}{x} \\style{color:red}{y}$.\n\n"
        "$$ 1 = \\text{<b> x &#x3C;u&#x3E;} $$\n\n$$ \\left( <b> = 1 $$\n\n```r\nx <- '<b>'\n```\n"
    )
    page = PageParser(es.check(text=notes).report().render("html"))
    assert not page.tags & {"b", "i", "u", "a", "script"}
    assert not any("page.html" in value or "color:red" in value for _, value in page.attributes if value)
    assert "x <- '<b>'" in page.text


def paste_givens(text, suggestions):
    lines = text.split("\n")
    for suggestion in reversed(suggestions):
        lines.insert(suggestion.line, suggestion.text)
    return "\n".join(lines)


LATEX_LECTURE = LECTURE_NOTES.replace("# Least squares", "\\section{Least squares}")


@pytest.mark.parametrize(("text", "prefix"), [(LECTURE_NOTES, ""), (LATEX_LECTURE, "%given ")])
def test_suggested_givens_are_accepted_and_refute_nothing_new(text, prefix):
    text = text.replace(r"\sigma^2 X'X = ", "")
    result = es.check(text=text, show_givens=True)
    [suggestion] = result.files[0].givens
    assert (suggestion.line, suggestion.heading) == (1, "Least squares")
    assert f"\n{prefix}y := X \\beta + \\epsilon  % by convention\n" in str(result)
    assert "intercept" not in suggestion.text
    pasted = es.check(text=paste_givens(text, [suggestion]))
    assert "refuted" not in [step.verdict for step in pasted.steps]


def test_suggested_givens_suffice_for_strict_checking():
    text = LECTURE_NOTES[: LECTURE_NOTES.index("The residuals")]
    pasted = paste_givens(text, es.check(text=text, show_givens=True).files[0].givens)
    verdicts = [step.verdict for step in es.check(text=pasted, strict=True).steps]
    assert verdicts == ["proved", "proved", "refuted", "refuted"]
    assert {step.verdict for step in es.check(text=text, strict=True).steps} == {"unread"}
