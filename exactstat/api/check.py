"""The public function `check`, which proves or refutes every step of a derivation."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import sympy

from exactstat.api.check_files import CheckOptions, ProgressCallback, check_sources
from exactstat.api.result import REPORT_DIGITS, Result
from exactstat.api.rows import FileErrorRow, FindingRow, GivenSuggestionRow
from exactstat.api.sources import load_source
from exactstat.arithmetic.rounding import to_sympy
from exactstat.data.text import read_text
from exactstat.errors import InputError
from exactstat.inputs import PathName, track_inputs
from exactstat.proofs.counterexample import ValueRows
from exactstat.proofs.files import DocumentSource, list_sources
from exactstat.render.document import Document, to_plain_text
from exactstat.solutions.reports.check.page import NotesReport
from exactstat.solutions.reports.check.records import FileRecord, RunRecord, StepRecord
from exactstat.solutions.reports.check.report import build_givens_report, build_report, build_verbose_report
from exactstat.solutions.reports.check.steps import explain_verdict
from exactstat.solutions.reports.check.typesetting import (
    describe_hypotheses,
    describe_typed_statement,
    typeset_name,
)
lazy from exactstat.api.derive import DerivationStep, list_derivation_steps
lazy from exactstat.api.handout import NotesHandout
lazy from exactstat.data.table import Upload
lazy from exactstat.proofs import symbolic

# `dataclass` evaluates annotations, which would import sympy. An alias is evaluated only on demand.
type SympyValue = sympy.Basic


def check(
    source: PathName | Upload | Iterable[PathName] | None = None,
    *,
    text: str | None = None,
    macros: PathName | Iterable[PathName] = (),
    strict: bool = False,
    drop: str | Iterable[str] = (),
    verbose: bool = False,
    brief: bool = False,
    show_givens: bool = False,
    steps: bool = False,
    blanks: bool = False,
    on_progress: ProgressCallback | None = None,
) -> CheckResult:
    """Check the notes in a file, a directory or a list of those, or in `text`.

    A `source` that contains a line break or `$$` is also text. `macros` are files of TeX macros. With
    `strict`, nothing is inferred. `drop` omits the hypotheses with these labels, such as "intercept".
    The report is `brief` unless it is `verbose`, and with `show_givens` it has the inferred declarations.
    `steps` adds the working of each jump, and the true right side of each false step. `blanks` prepares
    the result's `handout`.
    `on_progress` is called with the number of files completed and their total.

    >>> check(text="$$ (1 + 2)^2 = 9 $$").verdict
    'proved'
    """
    macro_names = [macros] if isinstance(macros, str | os.PathLike) else macros
    macro_paths = tuple(Path(os.path.expanduser(name)) for name in macro_names)
    for path in macro_paths:
        # An unreadable macro file is one error, not one for each document.
        read_text(path)
    options = CheckOptions(
        (drop,) if isinstance(drop, str) else tuple(drop), macro_paths, strict, show_givens, steps, blanks
    )
    with track_inputs() as input_paths:
        run = check_sources(_collect_sources(source, text), options, on_progress)
    return CheckResult(
        run, frozenset(input_paths), is_verbose=verbose and not brief, shows_givens=show_givens
    )


def _collect_sources(
    source: PathName | Upload | Iterable[PathName] | None, text: str | None
) -> list[DocumentSource]:
    """List files without reading them, so that a read error is reported for that file only."""
    if text is None:
        if isinstance(source, str) and ("\n" in source or "$$" in source):
            source, text = None, source
        elif isinstance(source, str | os.PathLike):
            return list_sources([source])
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            return list_sources(source)
    return [load_source(source, text, "<text>")]


@dataclass(frozen=True)
class StepCounterexample:
    """`values` holds sympy integers, rationals and matrices.

    `left` and `right` are None if a side is undefined.
    """

    values: dict[str, SympyValue]
    left: SympyValue | None
    right: SympyValue | None


class StepResult:
    """One step of a derivation, with its location, its `verdict` and its parsed `statement`."""

    def __init__(self, step: StepRecord) -> None:
        self._step = step
        self.number, self.path, self.cell, self.verdict = step.number, step.path, step.cell, step.verdict
        self.line, self.column = step.location
        self.repair = step.repair or None

    @property
    def statement(self) -> str | None:
        if self._step.statement:
            return to_plain_text(describe_typed_statement(self._step.statement))
        return None if self.verdict == "unread" else self._step.source or None

    @property
    def working(self) -> list[DerivationStep]:
        """The lines that `steps=True` fills in."""
        completion = self._step.completion
        return list_derivation_steps(completion.displays) if completion else []

    @property
    def correction(self) -> str | None:
        """With `steps=True`, the true statement near a refuted step."""
        statement = self._step.completion and self._step.completion.correction
        return to_plain_text(describe_typed_statement(statement)) if statement else None

    @property
    def hypotheses(self) -> list[str]:
        """The hypotheses that the proof used."""
        return list(dict.fromkeys(map(to_plain_text, describe_hypotheses(self._step.hypotheses))))

    @property
    def left(self) -> sympy.Basic | None:
        """The left side as a sympy expression, or None where sympy cannot express it."""
        return self._convert_side(0)

    @property
    def right(self) -> sympy.Basic | None:
        return self._convert_side(1)

    def _convert_side(self, index: int) -> Any:
        statement = self._step.statement
        if statement is None or (
            index and statement.is_distributional and statement.relation != "independent"
        ):
            return None
        return symbolic.convert_to_sympy(statement.sides[index]) if statement.sides[index:] else None

    @property
    def counterexample(self) -> StepCounterexample | None:
        def convert_value(item: Any) -> Any:
            if isinstance(item, list):
                return sympy.ImmutableMatrix([[to_sympy(cell) for cell in row] for row in item])
            return sympy.Integer(item) if isinstance(item, int) else item and to_sympy(item)

        record = self._build_counterexample_record()
        if record is None:
            return None
        values = {
            name: convert_value(value)
            for part in ("sizes", "indices", "values")
            for name, value in record[part].items()
        }
        return StepCounterexample(values, convert_value(record["left"]), convert_value(record["right"]))

    def _build_counterexample_record(self) -> dict[str, Any] | None:
        counterexample = self._step.counterexample
        if counterexample is None:
            return None
        left, right, *_ = *map(_unwrap_scalar, counterexample.sides), None, None
        return {
            "sizes": {str(typeset_name(name)): size for name, size in counterexample.sizes.items()},
            "indices": counterexample.indices,
            "values": {
                str(typeset_name(name)): _unwrap_scalar(rows) for name, rows in counterexample.values.items()
            },
            "left": left,
            "right": right,
        }

    def _build_record(self) -> dict[str, Any]:
        step = self._step
        explanation = Document("", list(explain_verdict(step, REPORT_DIGITS))).render().strip()
        return {
            "number": self.number,
            "path": self.path,
            "cell": self.cell,
            "line": self.line,
            "column": self.column,
            "verdict": self.verdict,
            "source": step.source,
            "statement": self.statement,
            "hypotheses": self.hypotheses,
            "theorems": step.theorems,
            "declarations": [
                {"text": item.text, "origin": item.origin, "line": item.line or None}
                for item in step.declarations
                if item.text
            ],
            "counterexample": self._build_counterexample_record(),
            "true_if": self.repair,
            "explanation": explanation or None,
        } | ({"working": self.working, "correction": self.correction} if step.completion else {})

    def __repr__(self) -> str:
        return f"<step {self.number}, line {self.line}, {self.verdict}: {self.statement or self._step.cause}>"


class FileResult:
    """One checked file. `givens` lists the suggested given blocks, and is None without `show_givens`."""

    def __init__(self, file: FileRecord) -> None:
        self._file = file
        self.path, self.verdict, self.skipped = file.path, file.verdict, file.skipped_count
        self.steps = [StepResult(step) for step in file.steps]
        self.givens = None if file.suggestions is None else GivenSuggestionRow.wrap_all(file.suggestions)

    def _build_record(self) -> dict[str, Any]:
        file = self._file
        return {
            "path": self.path,
            "verdict": self.verdict,
            "skipped": self.skipped,
            "non_claims": file.non_claim_count,
            "steps": [step._build_record() for step in self.steps],
        } | ({} if file.suggestions is None else {"givens": file.suggestions})

    def __repr__(self) -> str:
        return f"<{self.path}: {self.verdict}>"


class CheckResult(Result):
    """`verdict` is "refuted" if any file is refuted, "proved" if all are proved, and otherwise "undecided".

    `findings` are as for `audit`. `errors` lists the files that could not be checked.
    """

    def __init__(
        self, run: RunRecord, input_paths: frozenset[str], *, is_verbose: bool, shows_givens: bool
    ) -> None:
        self._input_paths = input_paths
        self._run, self._is_verbose, self._shows_givens = run, is_verbose, shows_givens
        self._findings = sorted(
            (*file.findings for file in run.files), key=lambda finding: finding.verdict != "wrong"
        )
        self.verdict = run.verdict
        self.files = [FileResult(file) for file in run.files]
        self.steps = [*file.steps for file in self.files]
        self.findings, self.errors = FindingRow.wrap_all(self._findings), FileErrorRow.wrap_all(run.errors)

    def handout(self) -> NotesHandout:
        """Return the one checked file with proved sides left blank. It needs `blanks=True`."""
        notes = self._run.files[0].handout if len(self._run.files) == 1 else None
        if notes is None or notes.format not in ("markdown", "latex"):
            raise InputError("A handout is made from one Markdown or LaTeX file, checked with blanks=True.")
        if not notes.answers:
            raise InputError(f"{self.files[0].path} has no proved equation to leave blank.")
        return NotesHandout(notes, self._input_paths)

    @property
    def status(self) -> int:
        if self._run.errors and self.verdict != "refuted":
            return 2
        return {"proved": 0, "refuted": 1, "undecided": 3}[self.verdict]

    def _build_record(self) -> Mapping[str, Any]:
        return {
            "verdict": self.verdict,
            "files": [file._build_record() for file in self.files],
            "findings": self._findings,
            "errors": self._run.errors,
            "passed_over": self._run.skipped_paths,
        }

    def _build_report(self, digits: int) -> Document:
        if self._shows_givens:
            return Document("", build_givens_report(self._run))
        blocks = (build_verbose_report if self._is_verbose else build_report)(self._run, digits)
        return NotesReport("", blocks, self._run, digits)


def _unwrap_scalar(rows: ValueRows) -> Any:
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else rows
