"""The result of `mark`: the marks of each student, their feedback, and the grade sheet."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from exactstat.api.result import Result
from exactstat.arithmetic.parsing import to_rational
from exactstat.arithmetic.value import Rational
from exactstat.errors import InputError
from exactstat.exercises.marking import grade_sheet, reports
from exactstat.exercises.marking.model import MarkedAnswer, MarkedScript, rank_errors
from exactstat.exercises.specification import validate_choice
from exactstat.inputs import PathName, reject_input_overwrite
from exactstat.render.document import Document
from exactstat.render.files import write_atomically

FEEDBACK_EXTENSIONS = ("html", "txt", "md", "tex", "pdf", "docx")
MAX_FILE_NAME_LENGTH = 60

_GRADE_WRITERS = {".csv": grade_sheet.write_csv, ".xlsx": grade_sheet.write_workbook}


def _convert_marks(marks: Fraction | None) -> Rational | None:
    return None if marks is None else Rational(to_rational(marks))


class AnswerResult:
    """One marked answer. `score` is None while its `verdict` is "review"."""

    def __init__(self, answer: MarkedAnswer) -> None:
        self.part, self.quantity, self.answer = answer.part, answer.quantity, answer.text
        assessment = answer.assessment
        self.verdict, self.feedback, self.mistake = (
            assessment.verdict,
            assessment.feedback,
            assessment.mistake,
        )
        self.score, self.maximum = answer.score, answer.maximum

    def _build_record(self) -> Mapping[str, Any]:
        return vars(self) | {"score": _convert_marks(self.score), "maximum": _convert_marks(self.maximum)}

    def __repr__(self) -> str:
        return f"{self.quantity}: {self.verdict}. {self.feedback}".rstrip()


class StudentResult(Result):
    """The marks of one student. Its report is their feedback. `pending` is left for the lecturer to mark."""

    def __init__(self, title: str, script: MarkedScript, input_paths: frozenset[str]) -> None:
        self._title, self._script, self._input_paths = title, script, input_paths
        self.student, self.variant = script.student, script.variant
        self.score, self.pending, self.maximum = script.score, script.pending, script.maximum
        self.answers = {answer.quantity: AnswerResult(answer) for answer in script.answers}

    def _build_record(self) -> Mapping[str, Any]:
        return {
            "student": self.student,
            "variant": self.variant,
            "score": _convert_marks(self.score),
            "pending": _convert_marks(self.pending),
            "maximum": _convert_marks(self.maximum),
            "answers": [answer._build_record() for answer in self.answers.values()],
        }

    def _build_report(self, digits: int) -> Document:
        return reports.build_feedback(self._title, self._script)


class MarkResult(Result):
    """`students` maps each name or ID to its marks. `errors` lists the mistakes, the most frequent first."""

    def __init__(
        self,
        title: str,
        scripts: Sequence[MarkedScript],
        warnings: Sequence[str],
        input_paths: frozenset[str],
    ) -> None:
        self._title, self._scripts, self._input_paths = title, scripts, input_paths
        self.students = {script.student: StudentResult(title, script, input_paths) for script in scripts}
        self.errors = rank_errors(scripts)
        self.warnings = list(warnings)

    @property
    def status(self) -> int:
        has_review = any(answer.score is None for script in self._scripts for answer in script.answers)
        return 3 if has_review or self.warnings else 0

    def _format_grades(self, suffix: str) -> bytes:
        return _GRADE_WRITERS[suffix](grade_sheet.build_grade_rows(self._scripts))

    def _assign_feedback_names(self, extension: str) -> dict[str, str]:
        return {name: f"{stem}.{extension}" for name, stem in _assign_file_stems(list(self.students)).items()}

    def save_grades(self, path: PathName) -> None:
        """Write the grade sheet to `path`, which ends in .csv or .xlsx."""
        if (suffix := Path(path).suffix.lower()) not in _GRADE_WRITERS:
            raise InputError(
                f"Cannot save the grade sheet as {os.fspath(path)}. End its name in .csv or .xlsx."
            )
        write_atomically(path, self._format_grades(suffix), self._input_paths)

    def save_feedback(self, directory: PathName, extension: str = "html") -> dict[str, Path]:
        """Write a file for each student into `directory`, and return its path by student."""
        extension = validate_choice(extension, FEEDBACK_EXTENSIONS, "--feedback-format")
        output_directory = Path(directory).expanduser()
        paths = {
            name: output_directory / file_name
            for name, file_name in self._assign_feedback_names(extension).items()
        }
        for path in filter(Path.exists, paths.values()):
            reject_input_overwrite(path, self._input_paths)
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot create the directory {os.fspath(directory)}: {error.strerror}."
            ) from None
        for name, path in paths.items():
            # The paths were checked above. Checking again would take quadratic time.
            replace(self.students[name].report(), input_paths=frozenset()).save(path)
        return paths

    def _build_record(self) -> Mapping[str, Any]:
        return {
            "students": [student._build_record() for student in self.students.values()],
            "errors": list(map(asdict, self.errors)),
            "warnings": self.warnings,
        }

    def _build_report(self, digits: int) -> Document:
        return reports.build_class_report(self._title, self._scripts, self.warnings)


def _assign_file_stems(students: Sequence[str]) -> dict[str, str]:
    """Return a file name for each of `students`, with no directory in it, distinct in any letter case."""
    stems, used_stems = {}, set()
    for student in students:
        stem = base = re.sub(r"[^\w@.-]+", "_", student)[:MAX_FILE_NAME_LENGTH].strip("._-") or "student"
        copy_number = 1
        while stem.casefold() in used_stems:
            copy_number += 1
            stem = f"{base}-{copy_number}"
        used_stems.add(stem.casefold())
        stems[student] = stem
    return stems
