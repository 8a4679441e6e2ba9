"""The results of `check` as immutable data that holds no prover state, so that it can be pickled."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from exactstat.documents.model import SourceLocation
from exactstat.printouts import findings as printouts
from exactstat.proofs.core.kernel.distribution_rules import THEOREMS
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import Symbol
from exactstat.proofs.counterexample import CounterexampleRecord, build_counterexample
from exactstat.proofs.files import resolve_real_path
from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.steps import Verdict
from exactstat.proofs.verdicts import (
    NON_CLAIM_VERDICTS,
    CheckedBlock,
    CheckedFile,
    OverallVerdict,
    StepFinding,
    combine_verdicts,
)
from exactstat.render.document import Text
from exactstat.render.notes import NotesBlock
from exactstat.solutions.reports.check.typesetting import describe_new_givens
lazy from exactstat.proofs.working.blanks import BlankedNotes
lazy from exactstat.proofs.working.completion import StepCompleter, StepCompletion

# The most severe first.
VERDICTS: tuple[Verdict, ...] = (
    "refuted",
    "conditional",
    "undecided",
    "unread",
    "proved",
    "rounded",
    "definition",
    "premise",
)


@dataclass(frozen=True)
class StepRecord:
    """A picklable `StepFinding`. `cause` is why it is not proved, and `interpretation_note` describes a
    non-default interpretation.

    `hypotheses`, `theorems` and the distributions of `random_symbols` are the dependencies of the proof.
    `excerpt` is the source line and column of a notation error. `completion` is set only on request.
    """

    number: int
    path: str
    location: SourceLocation
    cell: int | None
    source: str
    verdict: Verdict
    statement: Statement | None
    cause: str
    repair: str
    interpretation_note: str
    counterexample: CounterexampleRecord | None
    converse: Statement | None
    unproved_condition: Statement | None
    agreement_count: int
    hypotheses: tuple[Hypothesis, ...]
    random_symbols: tuple[Symbol, ...]
    theorems: tuple[str, ...]
    declarations: tuple[Declaration, ...]
    repeats_previous: bool
    excerpt: tuple[str, int] | None = None
    completion: StepCompletion | None = None


@dataclass(frozen=True)
class DisplayRecord:
    """`new_givens` are those of the given lines that no earlier display lists."""

    path: str
    start: SourceLocation
    end: SourceLocation
    is_mistake: bool
    verdict: OverallVerdict
    steps: tuple[StepRecord, ...]
    new_givens: tuple[Text, ...]

    @property
    def has_claim(self) -> bool:
        return any(step.verdict not in NON_CLAIM_VERDICTS for step in self.steps)


@dataclass(frozen=True)
class GivenSuggestion:
    """`text` is a given block for the section `heading`, to paste after `line` of `path`."""

    path: str
    line: int
    heading: str
    text: str


@dataclass(frozen=True)
class FileRecord:
    """`findings` are those of the audit. `suggestions` and `handout` are None unless they were requested."""

    path: str
    is_explicit: bool
    displays: tuple[DisplayRecord, ...]
    findings: tuple[printouts.Finding, ...]
    skipped_count: int
    non_claim_count: int
    notes: tuple[NotesBlock, ...]
    suggestions: tuple[GivenSuggestion, ...] | None
    handout: BlankedNotes | None = None

    @property
    def steps(self) -> list[StepRecord]:
        return [*display.steps for display in self.displays]

    @property
    def verdict(self) -> OverallVerdict:
        if any(finding.verdict == printouts.WRONG for finding in self.findings):
            return "refuted"
        return combine_verdicts([display.verdict for display in self.displays if display.has_claim])


@dataclass(frozen=True)
class FileError:
    path: str
    error: str


@dataclass(frozen=True)
class RunRecord:
    """`skipped_paths` are the files found in a directory that have nothing to check."""

    files: tuple[FileRecord, ...]
    errors: tuple[FileError, ...] = ()
    skipped_paths: tuple[str, ...] = ()

    @property
    def verdict(self) -> OverallVerdict:
        # A file without claims affects the verdict only if it was named explicitly.
        verdicts: list[Verdict] = [
            file.verdict
            for file in self.files
            if file.is_explicit
            or file.verdict == "refuted"
            or any(display.has_claim for display in file.displays)
        ]
        return combine_verdicts([*verdicts, "undecided"] if self.errors else verdicts)


def build_step_record(finding: StepFinding) -> StepRecord:
    step, outcome, interpretation = finding.step, finding.outcome, finding.interpretation
    # A definition is type checked as `body = body`, which is not what it states.
    statement = None if step.role == "definition" else step.statement
    tested_statement = finding.converse or statement
    is_accepted = finding.verdict in ("proved", "rounded", *NON_CLAIM_VERDICTS)
    error = step.error.reason if step.error and not is_accepted else ""
    random_symbols: tuple[Symbol, ...] = ()
    if (
        outcome.proof
        and interpretation
        and statement
        and (statement.is_distributional or statement.has_moment)
    ):
        random_symbols = tuple(
            item for item in interpretation.givens.distributions if item in statement.symbols
        )
    return StepRecord(
        number=step.number,
        path=step.path,
        location=step.location,
        cell=step.cell,
        source=step.source,
        verdict=finding.verdict,
        statement=statement,
        cause=" ".join(filter(None, (error, finding.explanation, outcome.inconclusive_reason))),
        repair=finding.repair,
        interpretation_note=interpretation.description
        if interpretation and finding.verdict == "proved"
        else "",
        counterexample=build_counterexample(tested_statement, outcome.failure)
        if tested_statement and outcome.failure and finding.verdict == "refuted"
        else None,
        converse=finding.converse,
        unproved_condition=outcome.unproved_condition,
        agreement_count=outcome.agreement_count,
        hypotheses=outcome.proof.hypotheses if outcome.proof else (),
        random_symbols=random_symbols,
        theorems=tuple(THEOREMS[name] for name in outcome.proof.theorem_names) if outcome.proof else (),
        declarations=interpretation.declarations if interpretation else (),
        repeats_previous=finding.repeats_previous,
    )


def build_display_records(file: CheckedFile, *, completes_steps: bool = False) -> Iterator[DisplayRecord]:
    completer = StepCompleter() if completes_steps else None
    lines = {path: text.split("\n") for path, text in file.sources.items()}
    listed_givens: set[object] = set()
    previous_givens: Givens | None = None
    for checked_block in file.blocks:
        span, givens = checked_block.block.math.span, checked_block.block.givens
        steps = tuple(
            replace(
                build_step_record(finding),
                excerpt=_find_excerpt(finding, checked_block, lines),
                completion=completer.complete_step(finding) if completer else None,
            )
            for finding in checked_block.findings
        )
        new_givens = () if givens is previous_givens else tuple(describe_new_givens(givens, listed_givens))
        previous_givens = givens
        yield DisplayRecord(
            span.path,
            span.start,
            span.end,
            checked_block.block.is_mistake,
            checked_block.verdict,
            steps,
            new_givens,
        )


def _find_excerpt(
    finding: StepFinding, checked_block: CheckedBlock, lines: Mapping[str, Sequence[str]]
) -> tuple[str, int] | None:
    error, math = finding.step.error, checked_block.block.math
    # The left side of a continued chain is in the display before.
    if error is None or error.location < math.span.start or finding.verdict not in ("unread", "refuted"):
        return None
    line, column = math.map_location(error.location)
    return next(((text, column) for text in lines[math.span.path][line - 1 : line]), None)


def merge_findings(
    displays: Sequence[DisplayRecord], findings: Iterable[printouts.Finding]
) -> tuple[tuple[DisplayRecord, ...], tuple[printouts.Finding, ...]]:
    """Return `displays`, and the `findings` of an audit that are not about the numbers of a refuted step."""
    remaining, causes = [], {}
    for finding in findings:
        steps = [
            step
            for display in displays
            if display.path == finding.path and display.start.line <= finding.line <= display.end.line
            for step in display.steps
            if step.verdict == "refuted" and _extract_digits(finding.printed) <= _extract_digits(step.source)
        ]
        if not steps:
            remaining.append(finding)
        elif len(steps) == 1 and finding.expected is None and not (steps[0].statement or steps[0].excerpt):
            # The audit's reason is more informative here, as when a matrix lacks a scalar factor.
            causes[steps[0].number] = finding.reason
    merged = (
        replace(item, steps=tuple(replace(s, cause=causes.get(s.number, s.cause)) for s in item.steps))
        for item in displays
    )
    return tuple(merged), tuple(remaining)


def _extract_digits(text: str) -> set[str]:
    return set(re.findall(r"\d+", re.sub(r"(?<=\d)(?:\{,\}|\\,|,)(?=\d{3})", "", text)))


def remove_duplicates(files: Sequence[FileRecord]) -> Iterator[FileRecord]:
    """Keep one copy of each display and finding of a file that is included twice: the most severe."""
    resolve_path = cache(resolve_real_path)
    displays: dict[object, DisplayRecord] = {}
    findings: dict[object, printouts.Finding] = {}
    for display in sorted((*file.displays for file in files), key=lambda item: VERDICTS.index(item.verdict)):
        sources = tuple(step.source for step in display.steps)
        displays.setdefault((resolve_path(display.path), display.start, sources), display)
    for finding in (*file.findings for file in files):
        findings.setdefault((resolve_path(finding.path), finding.line, finding.printed), finding)
    kept_ids = set(map(id, (*displays.values(), *findings.values())))
    for file in files:
        yield replace(
            file,
            displays=tuple(item for item in file.displays if id(item) in kept_ids),
            findings=tuple(item for item in file.findings if id(item) in kept_ids),
        )
