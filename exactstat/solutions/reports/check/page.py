"""The report of `check` as an HTML page: the notes themselves, with the verdict on each relation sign."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import basename

from exactstat.errors import format_list, insert_separators
from exactstat.proofs.frontend.steps import Verdict
from exactstat.render.document import Block, Document, Note, Paragraph, Strong, Text
from exactstat.solutions.reports.check.records import FileRecord, RunRecord, StepRecord
from exactstat.solutions.reports.check.report import (
    UNREFUTED_MISTAKE_MESSAGE,
    build_file_table,
    build_summary,
    describe_correction,
    describe_errors,
    describe_finding,
)
from exactstat.solutions.reports.check.steps import (
    TONES,
    describe_evidence,
    describe_statement,
    explain_verdict,
)
lazy from exactstat.render.formats.notes import AnnotatedFile, StepComment, write_page

VERDICT_MARKERS: dict[Verdict, str] = {
    "proved": "✓",
    "rounded": "≈",
    "refuted": "✗",
    "conditional": "if",
    "undecided": "?",
    "unread": "…",
    "definition": "def",
    "premise": "given",
}


@dataclass(frozen=True, repr=False)
class NotesReport(Document):
    """Renders as the annotated source for a full HTML page, and as `blocks` for a fragment or another
    format.
    """

    run: RunRecord
    digits: int

    def render(self, format: str = "text", *, fragment: bool = False) -> str:
        if format != "html" or fragment:
            return super().render(format, fragment=fragment)
        files = self.run.files
        legend: list[Text] = [
            [Strong(marker, TONES[verdict]), f"\u00a0{verdict}"]
            for verdict, marker in VERDICT_MARKERS.items()
        ]
        overview: list[Block] = [build_summary(self.run), Paragraph(insert_separators(legend, " · "))]
        overview += [build_file_table(files)] if len(files) > 1 else []
        overview += describe_errors(self.run)
        title = basename(files[0].path) if len(files) == 1 else "Checked notes"
        return write_page(title, overview, [self._annotate_file(file) for file in files])

    def _annotate_file(self, file: FileRecord) -> AnnotatedFile:
        comments: dict[int, StepComment] = {}
        for display in file.displays:
            # Unread steps of one display that have the same cause share a note.
            groups: dict[object, list[StepRecord]] = {}
            for step in display.steps:
                is_shared = step.verdict == "unread" and not step.statement
                groups.setdefault(step.cause if is_shared else step.number, []).append(step)
            for steps in groups.values():
                note = self._build_note(steps, is_mistake=display.is_mistake)
                comments |= {
                    step.number: _build_comment(step, note if step is steps[0] else None) for step in steps
                }
        return AnnotatedFile(file.path, file.notes, comments, list(self._list_line_notes(file)))

    def _build_note(self, steps: Sequence[StepRecord], *, is_mistake: bool) -> Note:
        step = steps[0]
        is_intended = is_mistake and step.verdict == "refuted"
        verdict = "refuted as intended" if is_intended else step.verdict
        location = _format_location(step.path, step.location.line)
        step_numbers = format_list(str(item.number) for item in steps)
        title = f"Step{'s' * (len(steps) > 1)} {step_numbers} ({location}): {verdict}"
        if step.repeats_previous:
            details: list[Block] = [Paragraph("It fails only because of the expression on its left.")]
        elif step.verdict in ("unread", "undecided", "conditional"):
            details = list(explain_verdict(step, self.digits))
        else:
            details = list(describe_evidence(step, self.digits))
        if step.statement:
            details.insert(0, Paragraph(["Read as ", describe_statement(step)]))
        return Note(title, details, "plain" if is_intended else TONES[step.verdict])

    def _list_line_notes(self, file: FileRecord) -> Iterator[tuple[str, int, Note]]:
        for finding in sorted(file.findings, key=lambda item: item.line):
            entry = describe_finding(finding, self.digits)
            location = _format_location(finding.path, finding.line)
            heading: Text = [f"{location}: {finding.verdict}: ", describe_correction(finding, self.digits)]
            yield finding.path, finding.line, Note(heading, entry.blocks, entry.tone)
        for display in file.displays:
            if display.is_mistake and display.verdict == "refuted":
                title = f"{_format_location(display.path, display.start.line)}: {UNREFUTED_MISTAKE_MESSAGE}"
                yield display.path, display.start.line, Note(title, tone="bad")


def _build_comment(step: StepRecord, note: Note | None) -> StepComment:
    tone = TONES[step.verdict]
    return StepComment(
        VERDICT_MARKERS[step.verdict] + f" {step.number}" * (tone in ("bad", "warning")), tone, note
    )


def _format_location(path: str, line: int) -> str:
    return f"{basename(path)}:{line}"
