"""The report on a lesson without one of its hypotheses."""

from collections.abc import Iterator

from exactstat.errors import format_list
from exactstat.proofs.lessons.dropping import DropOutcome
from exactstat.proofs.verdicts import StepFinding
from exactstat.render.document import Block, Document, EquationChain, Note, Paragraph, Tone
from exactstat.render.math import Math
from exactstat.solutions.lessons.pages import convert_part, parse_inline_markdown
from exactstat.solutions.reports.check.records import build_step_record
from exactstat.solutions.reports.check.steps import explain_verdict
from exactstat.solutions.reports.check.typesetting import describe_typed_statement

STILL_PROVED_MESSAGE = (
    "Every step is still proved. Either the lesson does not use this hypothesis, or the others imply it."
)


def build_drop_page(outcome: DropOutcome, digits: int) -> Document:
    """Return the lesson up to its first refuted step, followed by the counterexample."""
    lesson, failure = outcome.lesson, outcome.failure
    qualifier = f"without {format_list(map(repr, outcome.labels))}"
    blocks: list[Block] = []
    if failure:
        blocks.append(Paragraph(f"Here is the lesson as far as the first step that is false {qualifier}."))
        for part in lesson.parts:
            if part.location.line <= failure.step.location.line:
                blocks += convert_part(part, dropped_labels=outcome.labels)
    for finding in outcome.undecided:
        blocks.append(_build_note(f"No longer proved {qualifier}", finding, digits, "warning"))
    if failure:
        blocks.append(_build_note(f"False {qualifier}", failure, digits, "bad"))
    elif not outcome.undecided:
        blocks.append(Note("Nothing fails", [Paragraph(STILL_PROVED_MESSAGE)], "good"))
    blocks += [
        Paragraph(parse_inline_markdown(lesson.hypothesis_notes[label]))
        for label in outcome.labels
        if label in lesson.hypothesis_notes
    ]
    return Document(lesson.title, blocks)


def _build_note(title: str, finding: StepFinding, digits: int, tone: Tone) -> Note:
    return Note(f"{title}: step {finding.step.number}", list(_describe_evidence(finding, digits)), tone)


def _describe_evidence(finding: StepFinding, digits: int) -> Iterator[Block]:
    if finding.step.statement:
        statement = describe_typed_statement(finding.step.statement)
        yield EquationChain(statement) if isinstance(statement, Math) else Paragraph(statement)
    yield from explain_verdict(build_step_record(finding), digits)
