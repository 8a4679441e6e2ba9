"""The lecturer's report on a class, and the feedback for one student."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from exactstat.errors import format_list
from exactstat.exercises.marking.model import MarkedAnswer, MarkedScript, format_marks, rank_errors
from exactstat.render.document import (
    Block,
    Cell,
    Document,
    Heading,
    ItemList,
    Note,
    Paragraph,
    Strong,
    Table,
    Tone,
)
from exactstat.render.math import Numeral

MAX_LISTED_ERROR_COUNT = 10
MAX_DISPLAYED_LENGTH = 200

_TONES: dict[str, Tone] = {"correct": "good", "follow-through": "good", "review": "warning"}


def _format_cell(marks: Fraction | None) -> Cell:
    return None if marks is None else Numeral(format_marks(marks))


def _truncate_answer(answer: MarkedAnswer) -> str:
    return answer.text[:MAX_DISPLAYED_LENGTH] + "..." * (len(answer.text) > MAX_DISPLAYED_LENGTH)


def _format_label(answer: MarkedAnswer) -> str:
    name = answer.quantity.removeprefix(f"{answer.part}:")
    return f"({answer.part}) {name}" if answer.part else name


def build_class_report(title: str, scripts: Sequence[MarkedScript], warnings: Sequence[str]) -> Document:
    has_pending = any(script.pending for script in scripts)
    rows: list[list[Cell]] = [
        [
            script.student,
            _format_cell(script.score),
            *([_format_cell(script.pending)] if has_pending else []),
            _format_cell(script.maximum),
            format_list(
                (item.quantity for item in script.answers if item.score == 0 < item.maximum), max_count=6
            ),
        ]
        for script in scripts
    ]
    header = ["Student", "Score", *(["Pending"] if has_pending else []), "Out of", "Marks lost on"]
    blocks = [
        *(Note(warning, tone="warning") for warning in warnings),
        *_list_pending_work(scripts),
        Heading("Scores"),
        Table(header, rows),
        *_list_common_errors(scripts),
    ]
    return Document(f"Marks: {title}", blocks)


def _list_pending_work(scripts: Sequence[MarkedScript]) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for script in scripts:
        answers = [answer for answer in script.answers if answer.score is None]
        reason_counts = Counter(answer.assessment.feedback for answer in answers)
        if list(reason_counts.values()) == [len(script.answers)] and len(answers) > 1:
            rows.append([script.student, "all", None, answers[0].assessment.feedback])
        else:
            rows += (
                [script.student, item.quantity, _truncate_answer(item), item.assessment.feedback]
                for item in answers
            )
    manual_labels = list(dict.fromkeys(f"({label})" for script in scripts for label in script.manual_marks))
    if rows or manual_labels:
        yield Heading("For you to mark")
    if manual_labels:
        yield Paragraph(f"No quantity is asked in {format_list(manual_labels)}, so those marks are pending.")
    if rows:
        yield Table(["Student", "Quantity", "Answer", "Reason"], rows)


def _list_common_errors(scripts: Sequence[MarkedScript]) -> Iterator[Block]:
    if errors := rank_errors(scripts)[:MAX_LISTED_ERROR_COUNT]:
        yield Heading("Commonest errors")
        rows: list[list[Cell]] = [
            [error.quantity, error.mistake or "wrong value", Numeral(str(len(error.students)))]
            for error in errors
        ]
        yield Table(["Quantity", "Mistake", "Students"], rows)


def build_feedback(title: str, script: MarkedScript) -> Document:
    """Return the page of one student, which names no other."""
    summary = f"Score: {format_marks(script.score)} out of {format_marks(script.maximum)}."
    if script.pending:
        summary += f" Still to be marked by the lecturer: {format_marks(script.pending)}."
    rows: list[list[Cell]] = [
        [
            _format_label(answer),
            _truncate_answer(answer),
            Strong(answer.assessment.verdict, _TONES.get(answer.assessment.verdict, "bad")),
            _format_cell(answer.score),
            _format_cell(answer.maximum),
        ]
        for answer in script.answers
    ]
    blocks: list[Block] = [
        Paragraph(summary),
        Table(["Question", "Your answer", "Verdict", "Marks", "Out of"], rows),
    ]
    if commented := [answer for answer in script.answers if answer.assessment.feedback]:
        blocks.append(
            ItemList([[Strong(_format_label(item)), ": ", item.assessment.feedback] for item in commented])
        )
    if any(answer.assessment.verdict == "follow-through" for answer in script.answers):
        blocks.append(
            Paragraph("A follow-through answer is right given your earlier ones, and has full marks.")
        )
    return Document(f"{title}: {script.student}", blocks)
