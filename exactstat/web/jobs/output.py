"""The output of a job, and the options that several jobs share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from exactstat.api.result import REPORT_DIGITS, Result, WorkedResult
from exactstat.api.specification import parse_alpha
from exactstat.arithmetic.rounding import check_digits
from exactstat.errors import InputError
from exactstat.render.document import Document
from exactstat.solutions.notation import NOTATIONS
from exactstat.web.commands import build_arguments
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to


@dataclass(frozen=True)
class DownloadFile:
    stem: str
    extension: str
    content: bytes


@dataclass(frozen=True)
class JobOutput:
    """`document` is what the command with `arguments` prints. Its downloads are named after `file_stem`."""

    result: Result
    document: Document
    arguments: Sequence[str]
    file_stem: str
    exporters: Mapping[str, Callable[[], DownloadFile]] = field(default_factory=dict)
    """The job's own download formats, by name."""
    verdicts: Sequence[Mapping[str, Any]] = ()
    """For a derivation: each step's location and verdict."""


def build_output(form: RequestForm, result: Result, arguments: Sequence[str], file_stem: str) -> JobOutput:
    """Return the report of `result`, or its worked solution if `form` has `steps`."""
    digits, notation = parse_digits(form), parse_notation(form)
    if not (form.get_text("steps") and isinstance(result, WorkedResult)):
        return JobOutput(result, result.report(digits), arguments, file_stem)
    options: dict[str, Any] = form.get_nonempty("only", "title") | form.get_flags("exact")
    try:
        document = result.steps(digits, notation, **options)
    except InputError as error:
        raise attribute_to_named_option(error) from None
    return JobOutput(
        result, document, build_arguments(*arguments, steps=True, **options), f"{file_stem}-solution"
    )


def attribute_to_named_option(error: InputError, default_field: str = "") -> FieldError:
    """Attribute `error` to the first option that its message names, or else to `default_field`."""
    option_match = re.search(r"--([a-z][a-z-]*)", str(error))
    return FieldError(option_match[1].replace("-", "_") if option_match else default_field, str(error))


def parse_digits(form: RequestForm, default: int = REPORT_DIGITS) -> int:
    text = form.get_text("digits")
    value: Any = int(text) if re.fullmatch("[0-9]{1,9}", text) else text[:40]
    with attribute_errors_to("digits"):
        return check_digits(value) if text else default


def parse_notation(form: RequestForm) -> str | None:
    return form.get_choice("notation", NOTATIONS, "") or None


def get_alpha_option(form: RequestForm) -> dict[str, str]:
    options = form.get_nonempty("alpha")
    with attribute_errors_to("alpha"):
        for text in options.values():
            parse_alpha(text)
    return options
