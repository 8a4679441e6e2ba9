"""Write a derivation as a file, and keep only the lines that the kernel proves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from exactstat.documents.parser import parse_document
from exactstat.proofs.checker import check_document
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.evaluation import StatementEvaluator
from exactstat.proofs.verdicts import CheckedFile, StepFinding
from exactstat.proofs.working.answer import write_answer
from exactstat.proofs.working.displays import WorkingDisplay, WorkingLine
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.question import Question
from exactstat.proofs.working.writer import WorkingWriter

UNCHECKED_LINE_MESSAGE = "The kernel did not accept the next line."


@dataclass(frozen=True)
class CheckedWorking:
    """`displays` under `given_lines`, which `check` proves in the LaTeX that `shows_sizes` selects.

    `obstacle` says why they stop short of a result. `refutation` is the finding on a false claim.
    """

    given_lines: tuple[str, ...]
    givens: Givens
    displays: tuple[WorkingDisplay, ...]
    shows_sizes: bool = False
    obstacle: str = ""
    refutation: StepFinding | None = None

    @property
    def lines(self) -> list[WorkingLine]:
        return [*display.lines for display in self.displays]

    def select_gaps(self) -> dict[WorkingLine, int]:
        """Number the lines that a handout leaves blank: every other one, but not the result."""
        lines = [line for display in self.displays for line in display.lines[:-1:2] if line.link != "premise"]
        return {line: number for number, line in enumerate(lines or self.lines[-1:], 1)}

    def format_markdown(self, gaps: Mapping[WorkingLine, int] = frozendict()) -> str:
        """Return the given block and the displays."""
        parts = ["\n".join(["```given", *self.given_lines, "```"])] * bool(self.given_lines)
        for display in self.displays:
            parts += [
                display.introduction,
                f"```math\n{display.format_latex(gaps, shows_sizes=self.shows_sizes)}\n```",
            ]
        return "\n\n".join(filter(None, parts)) + "\n"


def derive_answer(question: Question, given_lines: Sequence[str], directory: Path | None) -> CheckedWorking:
    evaluator = StatementEvaluator()
    working = CheckedWorking(tuple(given_lines), question.givens, ())
    claim = question.statements[0] if question.statements and not question.unknowns else None
    context = evaluator.get_context(question.givens, claim)
    if claim and context.find_failure(claim, context.typical_instances)[0]:
        return _check_claim(working, claim, directory)
    answer = write_answer(question, WorkingWriter(Knowledge(question.givens, context.typical_instances)))
    checked = _keep_proved_lines(
        replace(working, displays=answer.displays, obstacle=answer.obstacle), directory
    )
    return _check_claim(checked, claim, directory) if claim and checked.obstacle else checked


def _check_working(working: CheckedWorking, directory: Path | None) -> CheckedFile:
    return check_document(parse_document(working.format_markdown(), "derivation.md"), directory=directory)


def _keep_proved_lines(working: CheckedWorking, directory: Path | None) -> CheckedWorking:
    """Return `working` up to its first line that is not proved. Sizes are printed only if they are needed."""
    if not working.displays:
        return working
    for shows_sizes in (False, True):
        working = replace(working, shows_sizes=shows_sizes)
        findings = _check_working(working, directory).findings
        verdicts = [finding.verdict for finding in findings]
        if "unread" not in verdicts:
            break
    expected = ["premise" if line.link == "premise" else "proved" for line in working.lines]
    if verdicts == expected:
        return working
    if any(display.is_optional for display in working.displays):
        required = tuple(display for display in working.displays if not display.is_optional)
        return _keep_proved_lines(replace(working, displays=required), directory)
    count = next((k for k, pair in enumerate(zip(verdicts, expected, strict=False)) if pair[0] != pair[1]), 0)
    displays = []
    for display in working.displays:
        if count > 0:
            displays.append(replace(display, lines=display.lines[:count]))
        count -= len(display.lines)
    return replace(working, displays=tuple(displays), obstacle=working.obstacle or UNCHECKED_LINE_MESSAGE)


def _check_claim(working: CheckedWorking, claim: Statement, directory: Path | None) -> CheckedWorking:
    """Return `working` with the verdict on `claim`, for which there is no complete working."""
    display = WorkingDisplay(
        "The kernel proves the claim, but some of its working is missing.", (WorkingLine(claim),)
    )
    [finding] = _check_working(replace(working, displays=(display,), shows_sizes=True), directory).findings
    if finding.verdict == "refuted":
        return replace(working, displays=(), obstacle="The claim is false.", refutation=finding)
    if finding.verdict == "proved":
        return replace(working, displays=(*working.displays, display), shows_sizes=True)
    return replace(working, obstacle=working.obstacle or "The claim was neither proved nor refuted.")
