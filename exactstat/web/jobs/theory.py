"""The jobs on derivations: `check`, `derive` and `proof`."""

import re
from dataclasses import replace
from typing import Any

from exactstat.api.check import StepResult, check
from exactstat.api.derive import derive
from exactstat.api.proof import LessonListResult, proof
from exactstat.api.result import Result
from exactstat.api.sources import load_source
from exactstat.errors import InputError
from exactstat.solutions.reports.check.page import VERDICT_MARKERS
from exactstat.solutions.reports.check.steps import TONES
from exactstat.web.commands import build_arguments
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to
from exactstat.web.jobs.analysis import get_data_keywords, get_data_upload, get_formula, infer_error_field
from exactstat.web.jobs.output import JobOutput, build_output

HANDOUT_VIEWS = ("handout", "key")

_CHECK_OPTIONS_BY_VIEW: dict[str, dict[str, Any]] = {
    "notes": {},
    "verbose": {"verbose": True},
    "steps": {"steps": True},
    "givens": {"show_givens": True},
    "handout": {"blanks": True},
    "key": {"blanks": True},
}


def decode_document(form: RequestForm) -> dict[str, Any]:
    """Return the text of an uploaded document, for an editor."""
    return {"text": load_source(form.get_upload("document", "", "Choose a file."), None, "").text}


def describe_library(_: RequestForm) -> dict[str, Any]:
    return proof().to_dict()


def run_check(form: RequestForm) -> JobOutput:
    upload = form.get_upload(
        "derivation", "derivation.txt", "Type your notes, with a chain between $$ and $$."
    )
    view = form.get_choice("show", _CHECK_OPTIONS_BY_VIEW, "notes")
    options: dict[str, Any] = form.get_flags("strict") | form.get_lists("drop")
    view_options = _CHECK_OPTIONS_BY_VIEW[view]
    with attribute_errors_to("derivation"):
        result = check(upload, **options, **view_options)
        arguments = build_arguments("check", upload.name, **options)
        if view in HANDOUT_VIEWS and result.verdict != "refuted":
            output = _build_handout_output(form, result.handout(), arguments, "derivation")
        else:
            output = build_output(
                form, result, build_arguments(*arguments, **view_options), f"derivation-{view}"
            )
    return replace(output, verdicts=list(map(_describe_step, result.steps)))


def _describe_step(step: StepResult) -> dict[str, Any]:
    return {
        "line": step.line,
        "column": step.column,
        "verdict": step.verdict,
        "marker": VERDICT_MARKERS[step.verdict],
        "tone": TONES[step.verdict],
        "statement": step.statement,
    }


def run_derive(form: RequestForm) -> JobOutput:
    expression = form.require_text("expression", "Give one such as Var(b).")
    view = form.get_choice("show", ["working", *HANDOUT_VIEWS], "working")
    options: dict[str, Any] = form.get_nonempty("use", "solve")
    given_uploads = form.get_uploads("given", "given.txt")
    with attribute_errors_to("expression"):
        result = derive(expression, given=given_uploads, **options)
        # A leading space keeps the command from reading a minus sign as an option.
        arguments = build_arguments(
            "derive", re.sub("^-", " -", expression), given=[file.name for file in given_uploads], **options
        )
        if view in HANDOUT_VIEWS and not result.status:
            return _build_handout_output(form, result.handout(), arguments, f"derive-{expression}")
    return build_output(form, result, arguments, f"derive-{expression}")


def run_proof(form: RequestForm) -> JobOutput:
    lessons = LessonListResult(has_full_text=False).lessons
    name = form.get_choice("lesson", lessons)
    view = form.get_choice("show", ["proof", "replay", *HANDOUT_VIEWS], "proof")
    if view == "replay":
        return _run_replay(form, name)
    if view in HANDOUT_VIEWS:
        with attribute_errors_to("lesson"):
            return _build_handout_output(form, lessons[name].handout(), ["proof", name], name)
    options: dict[str, Any] = form.get_lists("drop")
    with attribute_errors_to("drop"):
        result = proof(name, **options)
    file_stem = "-without-".join([name, *options.get("drop", [])])
    return build_output(form, result, build_arguments("proof", name, **options), file_stem)


def _run_replay(form: RequestForm, lesson: str) -> JobOutput:
    data, formula, options = get_data_upload(form), get_formula(form), get_data_keywords(form)
    try:
        result = proof(lesson, data=data, formula=formula, **options)
    except InputError as error:
        raise FieldError(infer_error_field(error), str(error)) from None
    arguments = build_arguments("proof", lesson, "--data", data.name, formula, **options)
    return build_output(form, result, arguments, f"{lesson}-replay")


def _build_handout_output(form: RequestForm, handout: Any, arguments: list[str], file_stem: str) -> JobOutput:
    """Return the output for `handout`, or for its `key` if the field `show` selects that."""
    if form.get_text("show") == "key":
        key: Result = handout.key
        return build_output(
            form, key, [*arguments, "--blanks", "-o", "handout.txt", "--key", "-"], f"{file_stem}-key"
        )
    return build_output(form, handout, [*arguments, "--blanks"], f"{file_stem}-handout")
