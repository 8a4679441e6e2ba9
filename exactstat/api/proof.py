"""The public function `proof`, which shows a lesson, replays it on data, drops its hypotheses or makes a
handout.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Unpack

from exactstat.api.result import Result
from exactstat.data.options import DataKeywords
from exactstat.errors import InputError
from exactstat.inputs import resolve_input_paths
from exactstat.proofs.frontend.library import get_library_directory
from exactstat.proofs.lessons import book as library
from exactstat.proofs.lessons.handout import LessonHandout, build_handout
from exactstat.render.document import Document
from exactstat.solutions.lessons import pages
lazy from exactstat.api.check import StepResult
lazy from exactstat.api.replay import ReplayResult, replay_lesson
lazy from exactstat.proofs.lessons.dropping import DropOutcome, drop_hypotheses
lazy from exactstat.solutions.lessons.dropped import build_drop_page
lazy from exactstat.solutions.reports.check.records import build_step_record


def proof(
    name: str | None = None,
    *,
    data: Any = None,
    formula: str | None = None,
    drop: str | Iterable[str] = (),
    blanks: bool = False,
    book: bool = False,
    **data_keywords: Unpack[DataKeywords],
) -> LessonListResult | LessonResult | ReplayResult | DropResult | HandoutResult:
    """Return the lesson whose name or number is `name`. If it is None, list all, in full if `book` is true.

    `data` and `formula` replay the lesson on your numbers, `drop` shows what fails without a hypothesis, and
    `blanks` makes a handout. Each is also a method of the lesson.

    >>> proof("t-squared-is-f").title
    't² = F'
    """
    drop = [drop] if isinstance(drop, str) else list(drop)
    if (data is None) != (formula is None):
        raise InputError(
            'A replay needs both the data and a formula, as in data="sales.csv", formula="y ~ x".'
        )
    mode_count = sum([data is not None, bool(drop), blanks])
    if mode_count > 1:
        raise InputError("--data, --drop and --blanks cannot be combined. Use one at a time.")
    if name is None and mode_count:
        raise InputError("Name the lesson for --data, --drop or --blanks. `exactstat proof` lists the names.")
    if name is None:
        return LessonListResult(has_full_text=book)
    if book:
        raise InputError(f"--book shows every lesson and takes no name. Omit either --book or {name!r}.")

    lesson = LessonResult(library.load_book().find_lesson(str(name)))
    if formula is not None:
        return lesson.on(data, formula, **data_keywords)
    return lesson.without(*drop) if drop else lesson.handout() if blanks else lesson


class LibraryResult(Result):
    """A result whose inputs are the files of the lesson library."""

    def __init__(self) -> None:
        self._input_paths = _list_library_paths()


@cache
def _list_library_paths() -> frozenset[str]:
    return resolve_input_paths(*get_library_directory().rglob("*.md"))


class LessonListResult(LibraryResult):
    """`lessons` and `contexts` map names to results, in the order of the book."""

    def __init__(self, *, has_full_text: bool) -> None:
        super().__init__()
        self._has_full_text = has_full_text
        entries = library.load_book().lessons.values()
        self.lessons = {entry.name: LessonResult(entry) for entry in entries if not entry.is_context}
        self.contexts = {entry.name: LessonResult(entry) for entry in entries if entry.is_context}

    def _build_record(self) -> Mapping[str, Any]:
        build_record = (
            LessonResult._build_record if self._has_full_text else LessonResult._build_summary_record
        )
        return {
            "lessons": list(map(build_record, self.lessons.values())),
            "contexts": list(map(build_record, self.contexts.values())),
        }

    def _build_report(self, digits: int) -> Document:
        return (pages.build_book_document if self._has_full_text else pages.build_contents_page)(
            library.load_book()
        )


class LessonResult(LibraryResult):
    """One lesson. `hypotheses` lists the labels that the lesson suggests for `without`."""

    def __init__(self, lesson: library.Lesson) -> None:
        super().__init__()
        self._lesson = lesson
        self.name, self.number, self.title = lesson.name, lesson.number, lesson.title

    @property
    def hypotheses(self) -> list[str]:
        return list(self._lesson.hypothesis_notes)

    def on(self, data: Any, formula: str, **data_keywords: Unpack[DataKeywords]) -> ReplayResult:
        """Evaluate both sides of every step exactly on `data` and `formula`, which are as for `regress`."""
        return replay_lesson(self._lesson, data, formula, data_keywords)

    def without(self, hypothesis: str, *others: str) -> DropResult:
        """Drop the given hypotheses, and find the first refuted step and its counterexample."""
        return DropResult(drop_hypotheses(self._lesson, [str(label) for label in (hypothesis, *others)]))

    def handout(self) -> HandoutResult:
        """Return the lesson with steps omitted. A completed Markdown or LaTeX copy is valid input for
        `check`.
        """
        return HandoutResult(self._lesson)

    def _build_summary_record(self) -> Mapping[str, Any]:
        lesson = self._lesson
        return {
            "name": self.name,
            "number": self.number,
            "title": self.title,
            "chapter": lesson.chapter,
            "mistake": lesson.is_mistake,
            "hypotheses": self.hypotheses,
        }

    def _build_record(self) -> Mapping[str, Any]:
        return {**self._build_summary_record(), "markdown": self.report().render("markdown")}

    def _build_report(self, digits: int) -> Document:
        return pages.build_lesson_page(self._lesson)


class DropResult(LibraryResult):
    """`failure` is the first refuted step, or None if there is none."""

    def __init__(self, outcome: DropOutcome) -> None:
        super().__init__()
        self._outcome = outcome
        self.verdict = outcome.verdict
        self.failure = StepResult(build_step_record(outcome.failure)) if outcome.failure else None
        self.undecided = [StepResult(build_step_record(finding)) for finding in outcome.undecided]

    @property
    def status(self) -> int:
        return {"proved": 0, "refuted": 1, "undecided": 3}[self.verdict]

    def _build_record(self) -> Mapping[str, Any]:
        return {
            "name": self._outcome.lesson.name,
            "dropped": self._outcome.labels,
            "verdict": self.verdict,
            "failure": self.failure and self.failure._build_record(),
            "undecided": [step._build_record() for step in self.undecided],
        }

    def _build_report(self, digits: int) -> Document:
        return build_drop_page(self._outcome, digits)


class HandoutResult(LibraryResult):
    """A handout, displayed and saved without its answers, which are in `key`."""

    def __init__(self, lesson: library.Lesson) -> None:
        super().__init__()
        self._handout = build_handout(lesson)
        self.key = AnswerKeyResult(self._handout)

    def _build_record(self) -> Mapping[str, Any]:
        lesson = self._handout.lesson
        return {
            "name": lesson.name,
            "gaps": len(self._handout.gaps),
            "markdown": self.report().render("markdown"),
        }

    def _build_report(self, digits: int) -> Document:
        return pages.build_handout_page(self._handout)


class AnswerKeyResult(LibraryResult):
    """`answers` has the LaTeX for each gap of the handout, in order."""

    def __init__(self, handout: LessonHandout) -> None:
        super().__init__()
        self._handout = handout
        self.answers = [gap.answer for gap in handout.gaps]

    def _build_record(self) -> Mapping[str, Any]:
        return {"name": self._handout.lesson.name, "answers": self.answers}

    def _build_report(self, digits: int) -> Document:
        return pages.build_key_page(self._handout)
