"""The public function `mark`, which marks a class's answers to a template or to a proof handout."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from exactstat.api.marks import MarkResult
from exactstat.api.sources import load_source
from exactstat.api.templates import instantiate_template, open_exercise, reject_kind_options, resolve_seed
from exactstat.arithmetic.parsing import quote_text
from exactstat.data.options import ReadOptions
from exactstat.data.table import Upload
from exactstat.data.text import read_bytes, source_name
from exactstat.errors import InputError
from exactstat.exercises.generators.exercises import ALL_KINDS
from exactstat.exercises.marking.columns import ColumnIndex
from exactstat.exercises.marking.marker import VariantMarker
from exactstat.exercises.marking.model import MarkedScript, Submission
from exactstat.exercises.marking.scripts import TypedScript
from exactstat.exercises.marking.spreadsheets import AnswerRow, convert_records, read_answer_file
from exactstat.exercises.specification import MAX_VARIANT_COUNT, parse_integer_option
from exactstat.exercises.templates.model import Template
from exactstat.inputs import PathName, track_inputs
lazy from exactstat.exercises.marking.handouts import HandoutMarker
lazy from exactstat.proofs.lessons.book import Lesson, load_book

# With a wrong seed or wrong variant numbers, only counts and decisions are right.
MIN_CORRECT_PROPORTION = 1 / 3

type AnswerSource = PathName | Iterable[Mapping[str, object]] | Upload | Mapping[str, Upload]
"""An `Upload` is a spreadsheet, and a mapping has the script of each student."""


def mark(
    template: PathName | Template,
    answers: AnswerSource,
    *,
    seed: int | str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **kind_options: Any,
) -> MarkResult:
    """Mark `answers`: a spreadsheet, a directory with a script for each student, or a list of dicts.

    `template` is a template, a built-in kind, or the name of the lesson whose handout the scripts fill in.
    `seed` and `kind_options` are those with which `exercise` made the sheets. `sheet`, `encoding` and
    `decimal` are as for a data file.
    """
    options = ReadOptions.from_keywords(sheet=sheet, encoding=encoding, decimal=decimal)
    warnings = []
    with track_inputs() as input_paths:
        if not isinstance(template, Template) and (lesson := _find_lesson(template)):
            reject_kind_options(kind_options)
            title, scripts = lesson.title, _mark_handouts(lesson, _load_answers(answers, options))
        else:
            with open_exercise(template, kind_options) as assignment:
                entries = _load_answers(answers, options)
                scripts = _mark_entries(assignment, entries, _require_seed(assignment, seed), decimal)
            if assignment.is_random and _is_mostly_wrong(scripts):
                cause = "the options, the seed" if assignment.is_bundled else "the seed"
                warnings.append(f"Most answers are wrong. Check {cause} and the variant numbers.")
            title = assignment.title or Path(assignment.name).stem
    return MarkResult(title, scripts, warnings, frozenset(input_paths))


def _mark_handouts(lesson: Lesson, entries: Sequence[AnswerRow | TypedScript]) -> list[MarkedScript]:
    typed_scripts = [entry for entry in entries if isinstance(entry, TypedScript)]
    if not typed_scripts:
        raise InputError(
            f"{lesson.name} is a lesson, so the answers must be a directory of filled handouts. "
            "For a spreadsheet, give the file of a template."
        )
    return list(map(HandoutMarker(lesson).mark_script, typed_scripts))


def _find_lesson(template: PathName) -> Lesson | None:
    """Return the lesson that `template` names, or whose Markdown handout it is."""
    if isinstance(template, str) and ("\n" in template or template in ("-", *ALL_KINDS)):
        return None
    if not os.path.exists(os.path.expanduser(template)):
        return None if Path(template).suffix[1:].isalpha() else load_book().find_lesson(os.fspath(template))
    text = load_source(template, None, "the template").text or ""
    if not text.startswith("# "):
        return None
    title = text.partition("\n")[0].removeprefix("# ").strip()
    return next((lesson for lesson in load_book().lessons.values() if lesson.title == title), None)


def _load_answers(answers: AnswerSource, options: ReadOptions) -> Sequence[AnswerRow | TypedScript]:
    if not (entries := _read_entries(answers, options)):
        raise InputError("There is no student to mark. Give a row or a script for each.")
    return entries


def _read_entries(answers: AnswerSource, options: ReadOptions) -> Sequence[AnswerRow | TypedScript]:
    if isinstance(answers, Upload):
        return read_answer_file(answers.content, answers.name, options)
    if isinstance(answers, Mapping) and any(isinstance(script, Upload) for script in answers.values()):
        options.reject_inapplicable("scripts", "sheet", "encoding")
        return [_read_script(script, student) for student, script in answers.items()]
    if not isinstance(answers, str | os.PathLike):
        options.reject_inapplicable("Python data", "sheet", "encoding")
        records: Any = answers if isinstance(answers, Iterable) else [answers]
        return convert_records(records)
    if not (directory := Path(answers).expanduser()).is_dir():
        return read_answer_file(read_bytes(answers), source_name(answers), options)
    options.reject_inapplicable("a directory of scripts", "sheet", "encoding")
    # Every entry is a student, so that a PDF or an image is listed for review and not skipped.
    paths = sorted(path for path in directory.iterdir() if not path.name.startswith((".", "~$")))
    stems = [path.stem for path in paths]
    return [_load_script(path, path.name if stems.count(path.stem) > 1 else path.stem) for path in paths]


def _load_script(path: Path, student: str) -> TypedScript:
    if path.is_dir():
        # A learning platform's download has a directory for each student.
        files = [file for file in path.iterdir() if not file.name.startswith(".")]
        if len(files) != 1:
            return TypedScript(path.name, "", f"{path.name} has {len(files)} files, where one is expected.")
        path, student = files[0], path.name
    if not path.is_file():
        return TypedScript(student, "", f"{path.name} is not a regular file.")
    return _read_script(path, student)


def _read_script(source: Path | Upload, student: str) -> TypedScript:
    try:
        return TypedScript(student, load_source(source, None, source.name).text or "")
    except InputError as error:
        return TypedScript(student, "", str(error).replace(str(source), source.name))


def _require_seed(template: Template, seed: int | str | None) -> int:
    if (parsed_seed := resolve_seed(template, seed)) is None and template.is_random:
        raise InputError(
            f"{template.name} generates its data. Give --seed, with the seed that the key shows."
        )
    return parsed_seed or 0


def _parse_variant_number(text: str | None) -> int | None:
    try:
        return parse_integer_option(text, "variant", 1, MAX_VARIANT_COUNT) if text else None
    except InputError:
        return None


def _mark_entries(
    template: Template, entries: Sequence[AnswerRow | TypedScript], seed: int, decimal_mark: str | None
) -> list[MarkedScript]:
    has_variants = template.is_random and any(entry.variant_text is not None for entry in entries)
    numbers = [_parse_variant_number(entry.variant_text) if has_variants else 1 for entry in entries]
    variants = instantiate_template(template, seed, max(number or 1 for number in numbers))

    @cache
    def build_marker(number: int) -> tuple[VariantMarker, ColumnIndex]:
        return VariantMarker(variants[number - 1], decimal_mark), ColumnIndex(variants[number - 1])

    scripts = []
    for entry, number in zip(entries, numbers, strict=True):
        marker, index = build_marker(number or 1)
        submission = entry.extract_submission(index)
        if number is None:
            text = quote_text(entry.variant_text or "")
            reason = f"The variant is {text}, and not a number from 1 to {MAX_VARIANT_COUNT}."
            read_error = entry.get_read_error() if isinstance(entry, TypedScript) else ""
            submission = Submission(
                entry.student, submission.answers, dict.fromkeys(index.part_labels, read_error or reason)
            )
        scripts.append(replace(marker.mark_submission(submission), variant=number))
    return scripts


def _is_mostly_wrong(scripts: Sequence[MarkedScript]) -> bool:
    verdicts = [answer.assessment.verdict for script in scripts for answer in script.answers]
    marked_count = sum(verdict not in ("missing", "review") for verdict in verdicts)
    return verdicts.count("correct") < MIN_CORRECT_PROPORTION * marked_count
