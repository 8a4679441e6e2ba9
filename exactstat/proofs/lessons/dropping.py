"""Check a lesson with some of its hypotheses removed."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactstat.documents.parser import parse_document
from exactstat.errors import InputError, suggest_choices
from exactstat.proofs.checker import check_document
from exactstat.proofs.frontend.derivation import parse_derivation
from exactstat.proofs.lessons.book import Lesson
from exactstat.proofs.verdicts import OverallVerdict, StepFinding


@dataclass(frozen=True)
class DropOutcome:
    """`findings` end at the first refuted step, and exclude blocks that are marked as mistakes."""

    lesson: Lesson
    labels: Sequence[str]
    findings: Sequence[StepFinding]

    @property
    def failure(self) -> StepFinding | None:
        return next((finding for finding in self.findings if finding.verdict == "refuted"), None)

    @property
    def undecided(self) -> list[StepFinding]:
        return [
            finding for finding in self.findings if finding.verdict in ("undecided", "unread", "conditional")
        ]

    @property
    def verdict(self) -> OverallVerdict:
        return "refuted" if self.failure else "undecided" if self.undecided else "proved"


def drop_hypotheses(lesson: Lesson, hypotheses: Sequence[str]) -> DropOutcome:
    valid_labels = sorted(parse_derivation(lesson.text, lesson.name).labels)
    labels = [_resolve_label(lesson, hypothesis, valid_labels) for hypothesis in hypotheses]
    # A definition such as (X'X)⁻¹ would otherwise assume a dropped hypothesis again.
    checked_file = check_document(
        parse_document(lesson.text, lesson.name),
        is_strict=True,
        dropped_labels=labels,
        assumes_definedness=False,
    )
    findings: list[StepFinding] = []
    for finding in (*block.findings for block in checked_file.blocks if not block.block.is_mistake):
        findings.append(finding)
        if finding.verdict == "refuted":
            break
    return DropOutcome(lesson, labels, findings)


def _resolve_label(lesson: Lesson, text: str, valid_labels: list[str]) -> str:
    label = " ".join(text.casefold().replace("-", " ").split())
    if label not in valid_labels:
        hint = suggest_choices(label, valid_labels) or "It has none that can be dropped."
        raise InputError(f"The lesson {lesson.name} has no hypothesis called {text!r}. {hint}")
    return label
