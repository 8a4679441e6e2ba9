"""Moodle XML: a category of "embedded answers (Cloze)" questions, each with gaps and general feedback.

The format is that of the MoodleDocs pages "Moodle XML format" and "Embedded Answers (Cloze) question type".
"""

import re
from collections.abc import Sequence
from html import escape
from math import lcm
from xml.dom import minidom

from exactstat.errors import InputError
from exactstat.render.characters import escape_controls
from exactstat.render.document import Block
from exactstat.render.formats import html
from exactstat.render.formats.quiz import ChoiceGap, EssayGap, Gap, NumberGap, QuizQuestion
from exactstat.render.images import drop_undrawable_figures
from exactstat.render.math import Blank, Math, MathRow
from exactstat.render.math_writers.latex import write_latex, write_portable_name

# Shown in place of a written answer, which a Cloze question cannot hold.
ESSAY_NOTICE = "<em>Hand in this answer separately.</em>"


def write_quiz(category: str, questions: Sequence[QuizQuestion]) -> str:
    xml = minidom.Document()

    def make_element(tag: str, *children: minidom.Element, **attributes: str) -> minidom.Element:
        element = xml.createElement(tag)
        for name, value in attributes.items():
            element.setAttribute(name, value)
        for child in children:
            element.appendChild(child)
        return element

    def make_text_element(tag: str, content: str, *, is_html: bool = False) -> minidom.Element:
        text = make_element("text")
        text.appendChild(xml.createCDATASection(content) if is_html else xml.createTextNode(content))
        return make_element(tag, text, format="html") if is_html else make_element(tag, text)

    # A slash separates categories, and is escaped by doubling.
    path = "$course$/" + escape_controls(category).replace("/", "//")
    entries = [
        make_element(
            "question",
            make_text_element("name", escape_controls(question.name)),
            make_text_element("questiontext", _write_cloze(question), is_html=True),
            make_text_element("generalfeedback", _write_html(question.feedback), is_html=True),
            type="cloze",
        )
        for question in questions
    ]
    xml.appendChild(
        make_element(
            "quiz", make_element("question", make_text_element("category", path), type="category"), *entries
        )
    )
    return xml.toprettyxml(indent="  ", encoding="UTF-8").decode()


def _write_cloze(question: QuizQuestion) -> str:
    """Write the question text with its gaps and CSS. The CSS also applies to the feedback below it."""
    marks = [gap.marks for gap in question.gaps.values() if not isinstance(gap, EssayGap)]
    if not any(marks):
        raise InputError("A Moodle question needs a part that has marks and asks for a number or a decision.")
    # The weight of a gap is an integer.
    scale = lcm(*(mark.denominator for mark in marks))
    text = _write_html(question.blocks)
    for label, gap in question.gaps.items():
        prefix, suffix = text.split(_escape_cloze(_format_math(MathRow([Blank(label)]), False)))
        text = f"{prefix}{_format_gap(gap, int(gap.marks * scale))}{suffix}"
    return f"<style>\n{html.load_stylesheet()}</style>\n{text}"


def _format_gap(gap: Gap, weight: int) -> str:
    if isinstance(gap, NumberGap):
        return f"{{{weight}:NUMERICAL:={gap.answer:f}:{gap.tolerance:f}}}"
    if isinstance(gap, ChoiceGap):
        options = (f"={choice}" if choice == gap.answer else choice for choice in gap.choices)
        return f"{{{weight}:MULTICHOICE:{'~'.join(options)}}}"
    return ESSAY_NOTICE


def _write_html(blocks: Sequence[Block]) -> str:
    """Write `blocks` as HTML, escaping braces and @, which Moodle parses as gaps and file links."""
    content = html.HtmlWriter(_format_math, _escape_text).format_blocks(drop_undrawable_figures(blocks))
    return f'<div class="exactstat">\n{_escape_cloze(content)}\n</div>'


def _escape_cloze(content: str) -> str:
    return re.sub("[{}@]", lambda match: f"&#{ord(match[0])};", content)


def _format_math(node: Math, is_display: bool) -> str:
    """Moodle's editor deletes MathML when a question is saved, but its MathJax filter typesets LaTeX."""
    style = r"\displaystyle " if is_display else ""
    return rf"\({style}{escape(write_latex(node, _format_name), quote=False)}\)"


def _format_name(name: str) -> str:
    """Insert a word joiner before each colon, since `\\text{1:SA:=x}` would contain a gap."""
    return write_portable_name(name).replace(":", "\u2060:")


def _escape_text(text: str) -> str:
    """Insert a word joiner into each math delimiter and gap opener, since the editor decodes entities."""
    return escape(re.sub(r"[\\${]", "\\g<0>\u2060", text))
