"""The public function `derive`, which writes checked working for a closed form or a claim."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

lazy import sympy

from exactstat.api.result import Result
from exactstat.api.sources import load_source
from exactstat.documents.macros import Macro
from exactstat.documents.model import GivenBlock
from exactstat.errors import InputError
from exactstat.inputs import PathName, track_inputs
from exactstat.proofs.working.displays import WorkingDisplay
from exactstat.proofs.working.latex import format_right_side, format_term
from exactstat.proofs.working.question import expand_user_macros, parse_question
from exactstat.proofs.working.verification import CheckedWorking, derive_answer
from exactstat.render.document import Document
from exactstat.solutions.reports import working as pages
lazy from exactstat.data.table import Upload
lazy from exactstat.proofs import symbolic
lazy from exactstat.solutions.reports.check.records import StepRecord, build_step_record
lazy from exactstat.solutions.reports.check.steps import explain_verdict

_GIVEN_LINE = re.compile(r"^\s*(?:assume|use)\s|\s:|:[\s=]", re.MULTILINE)


def derive(
    expression: str,
    *,
    use: str | Iterable[str] = (),
    given: PathName | Iterable[PathName | Upload] = (),
    solve: str | Iterable[str] = (),
) -> DerivationResult:
    """Write the working for `expression`, and check each line of it.

    An `expression` gets its closed form, or its distribution if it ends in `~`. A relation is proved. `use`
    names contexts, and each of `given` is a file or given lines. `solve` names the unknowns of equations, or
    the variables at whose stationary point a function is required.

    >>> derive("Var(b)", use="linear-model").result
    "\\\\sigma^2 (X'X)^{-1}"
    """
    if not isinstance(expression, str):
        raise InputError(f"expression must be a string, not {type(expression).__name__}.")
    given_lines = [f"use {name}" for name in _list_arguments(use)]
    directory, macros = None, dict[str, Macro]()
    with track_inputs() as input_paths:
        for source in _list_arguments(given):
            is_text = (
                isinstance(source, str) and bool(_GIVEN_LINE.search(source)) and not os.path.isfile(source)
            )
            lines, defined = _read_given_lines(None, source) if is_text else _read_given_lines(source, None)
            given_lines += lines
            macros |= defined
            directory = directory if is_text or isinstance(source, Upload) else Path(source).parent
        given_lines = list(dict.fromkeys(given_lines))
        unknowns = [
            expand_user_macros(name, macros).strip()
            for names in _list_arguments(solve)
            for name in re.split(r",(?![^{]*\})", names)
        ]
        question = parse_question(expand_user_macros(expression, macros), given_lines, unknowns, directory)
        working = derive_answer(question, given_lines, directory)
    step = build_step_record(working.refutation) if working.refutation else None
    return DerivationResult(replace(working, refutation=None), step, frozenset(input_paths))


def _list_arguments(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _read_given_lines(
    path: PathName | Upload | None, text: str | None
) -> tuple[list[str], Mapping[str, Macro]]:
    """Return the lines of the given blocks of a document, or else of the whole text, and its macros."""
    source = load_source(path, text, "<given>")
    blocks = [block for block in source.parse_document().blocks if isinstance(block, GivenBlock)]
    parts = [(block.text, block.macros) for block in blocks] or [(source.text or "", {})]
    lines = [expand_user_macros(line, macros).strip() for body, macros in parts for line in body.splitlines()]
    return [*filter(None, lines)], parts[-1][1]


@dataclass(frozen=True)
class DerivationStep:
    """One line: `left`, `relation` and `expression` in LaTeX, the `reason`, and the name of its `lesson`."""

    left: str
    relation: str
    expression: str
    reason: str
    lesson: str | None


def list_derivation_steps(displays: Iterable[WorkingDisplay]) -> list[DerivationStep]:
    return [
        DerivationStep(
            format_term(line.statement.sides[0]),
            *format_right_side(line.statement),
            line.reason,
            line.lesson or None,
        )
        for line in (*display.lines for display in displays)
    ]


class DerivationResult(Result):
    """`result` is the LaTeX of the last line's right side, or None if the working stops short.

    `verdict` is "proved", "refuted" or "undecided", and `explanation` says what stopped it.
    """

    def __init__(
        self, working: CheckedWorking, refutation: StepRecord | None, input_paths: frozenset[str]
    ) -> None:
        self._working, self._refutation, self._input_paths = working, refutation, input_paths
        self.steps = list_derivation_steps(working.displays)
        self.verdict = "refuted" if refutation else "undecided" if working.obstacle else "proved"
        self.result = None if working.obstacle else self.steps[-1].expression
        self.explanation = working.obstacle or None

    @property
    def value(self) -> sympy.Basic | None:
        """`result` as a sympy expression with the definitions written out, or None where there is none."""
        statement = None if self.result is None else self._working.lines[-1].statement
        return (
            symbolic.convert_to_sympy(statement.sides[1]) if statement and statement.relation == "=" else None
        )

    @property
    def status(self) -> int:
        return {"proved": 0, "refuted": 1, "undecided": 3}[self.verdict]

    def handout(self) -> DerivationHandout:
        """Return the working with every other line left blank. `check` accepts a completed copy."""
        if self.explanation:
            raise InputError(f"A handout needs complete working. {self.explanation}")
        return DerivationHandout(self._working, self._input_paths)

    def _build_record(self) -> Mapping[str, Any]:
        return {
            "verdict": self.verdict,
            "result": self.result,
            "steps": self.steps,
            "explanation": self.explanation,
        }

    def _build_report(self, digits: int) -> Document:
        evidence = list(explain_verdict(self._refutation, digits)) if self._refutation else []
        return pages.build_working_page(self._working, evidence)


class DerivationHandout(Result):
    """A handout, displayed and saved without its answers, which are in `key`."""

    def __init__(self, working: CheckedWorking, input_paths: frozenset[str]) -> None:
        self._working, self._input_paths = working, input_paths
        self.key = DerivationKey(working, input_paths)

    def _build_record(self) -> Mapping[str, Any]:
        return {"gaps": len(self.key.answers), "markdown": self.report().render("markdown")}

    def _build_report(self, digits: int) -> Document:
        return pages.build_handout_page(self._working)


class DerivationKey(Result):
    """`answers` has the LaTeX for each gap of the handout, in order."""

    def __init__(self, working: CheckedWorking, input_paths: frozenset[str]) -> None:
        self._working, self._input_paths = working, input_paths
        self.answers = [format_right_side(line.statement)[1] for line in working.select_gaps()]

    def _build_record(self) -> Mapping[str, Any]:
        return {"answers": self.answers}

    def _build_report(self, digits: int) -> Document:
        return pages.build_key_page(self._working)
