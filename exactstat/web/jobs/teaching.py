"""The jobs for a class: `exercise`, from a built-in kind or a template, and `mark`."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from exactstat.api.exercise import ExerciseSetResult, exercise
from exactstat.api.mark import AnswerSource, mark
from exactstat.api.marks import MarkResult
from exactstat.api.result import JSON_DIGITS
from exactstat.api.templates import load_template
from exactstat.errors import InputError
from exactstat.exercises.generators.exercises import ALL_KINDS
from exactstat.exercises.templates.model import Template, TemplateError
from exactstat.web.commands import build_arguments
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to
from exactstat.web.jobs.output import (
    DownloadFile,
    JobOutput,
    attribute_to_named_option,
    get_alpha_option,
    parse_digits,
    parse_notation,
)

_ARGUMENTS_BY_VIEW = {
    "sheet": [],
    "key": ["-o", "sheet.txt", "--key", "-"],
    "steps": ["--steps"],
    "scheme": ["-o", "sheet.txt", "--scheme", "-"],
}


def run_exercise(form: RequestForm) -> JobOutput:
    kind = form.get_choice("kind", ALL_KINDS)
    options: dict[str, Any] = get_alpha_option(form) | form.get_nonempty(
        *("model", "count", "seed", "conclusion", "groups", "size", "order", "factors", "significant"),
        *("predictors", "slopes", "range", "x_range", "story", "response", "factor", "block"),
    )
    if form.get_text("show") == "marks":
        return _run_marking(form, kind, kind, options)
    try:
        result = exercise(kind, **options)
    except InputError as error:
        raise attribute_to_named_option(error) from None
    return _build_exercise_output(form, result, kind, options, kind)


def run_assignment(form: RequestForm) -> JobOutput:
    upload = form.get_upload("template", "assignment.md", "Type a template, or choose a file.")
    data_uploads = {file.name: file for file in form.get_uploads("data", "data.txt")}
    with attribute_errors_to("template"):
        template = replace(load_template(upload), data_uploads=data_uploads)
    if not data_uploads and any("data" in scope for scope in template.data_scopes):
        raise FieldError("data", "The template names a data file. Paste its cells, or choose the file.")
    title = template.title or "assignment"
    if form.get_text("show") == "marks":
        return _run_marking(form, template, title, {})
    options: dict[str, Any] = form.get_nonempty("count", "seed")
    if template.is_random and template.seed is None:
        options.setdefault("seed", form.get_text("default_seed") or None)
    with _attribute_template_errors("template"):
        result = exercise(template, **options)
    return _build_exercise_output(form, result, upload.name, options, title)


@contextmanager
def _attribute_template_errors(default_field: str) -> Iterator[None]:
    try:
        yield
    except TemplateError as error:
        raise FieldError("template", str(error)) from None
    except InputError as error:
        raise attribute_to_named_option(error, default_field) from None


def _run_marking(
    form: RequestForm, template: Template | str, title: str, kind_options: dict[str, Any]
) -> JobOutput:
    """Mark a spreadsheet or several scripts. `default_seed` is ignored: it may not have made the sheets."""
    uploads = form.get_uploads("answers", "answers.txt")
    answers: AnswerSource
    if len(uploads) > 1:
        stems = [PurePath(file.name).stem for file in uploads]
        answers = {
            file.name if stems.count(stem) > 1 else stem: file
            for stem, file in zip(stems, uploads, strict=True)
        }
    else:
        answers = form.get_upload("answers", "answers.txt", "Paste the answers, or choose files.")
    options = kind_options | form.get_nonempty("seed", "sheet", "decimal", "encoding")
    with _attribute_template_errors("answers"):
        result = mark(template, answers, **options)
    exporters = {
        "csv": lambda: DownloadFile(f"{title}-grades", "csv", result._format_grades(".csv")),
        "xlsx": lambda: DownloadFile(f"{title}-grades", "xlsx", result._format_grades(".xlsx")),
        "feedback": lambda: DownloadFile(f"{title}-feedback", "zip", _archive_feedback(result)),
    }
    answers_name = "scripts" if len(uploads) > 1 else uploads[0].name
    template_name = template if isinstance(template, str) else template.name
    arguments = build_arguments("mark", template_name, answers_name, **options)
    return JobOutput(result, result.report(parse_digits(form)), arguments, f"{title}-marks", exporters)


def _archive_feedback(result: MarkResult) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, file_name in result._assign_feedback_names("html").items():
            archive.writestr(file_name, result.students[student].report().to_bytes("html"))
    return buffer.getvalue()


def _build_exercise_output(
    form: RequestForm, result: ExerciseSetResult, kind: str, options: dict[str, Any], title: str
) -> JobOutput:
    digits, notation = parse_digits(form), parse_notation(form)
    view = form.get_choice("show", _ARGUMENTS_BY_VIEW, "sheet")
    seed_option = {} if result.seed is None else {"seed": str(result.seed)}

    def format_stem(document_name: str) -> str:
        """The seed gives the answers, so the name of the sheet omits it."""
        return "-".join([title, document_name, *([] if document_name == "sheet" else seed_option.values())])

    if view == "sheet":
        document = result.sheet(notation, digits=digits)
    elif view == "scheme":
        document = result.scheme(digits, notation)
    else:
        document = result.key(digits, notation, steps=view == "steps")
    exporters = {
        "json": lambda: DownloadFile(
            format_stem("key"), "json", result.to_json(parse_digits(form, JSON_DIGITS)).encode()
        ),
        "moodle": lambda: DownloadFile(
            format_stem("moodle"), "xml", result.to_moodle(digits, notation).encode()
        ),
        "qti1": lambda: DownloadFile(format_stem("canvas"), "zip", result.to_qti(digits, notation)),
        "qti2": lambda: DownloadFile(
            format_stem("qti"), "zip", result.to_qti(digits, notation, version="2.1")
        ),
    }
    arguments = [*build_arguments("exercise", kind, **options | seed_option), *_ARGUMENTS_BY_VIEW[view]]
    file_stem = format_stem("worked-key" if view == "steps" else view)
    return JobOutput(result, document, arguments, file_stem, exporters)
