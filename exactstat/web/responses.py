"""Build the JSON response to a request: a rendered result, a file download or a field error."""

import base64
import json
import re
from typing import Any

from exactstat.api.result import JSON_DIGITS
from exactstat.errors import InputError
from exactstat.render.document import Document
from exactstat.render.formats import html
from exactstat.solutions.reports.check.page import NotesReport
from exactstat.web.commands import build_arguments, format_commands
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to
from exactstat.web.jobs import JOB_HANDLERS, QUERY_HANDLERS
from exactstat.web.jobs.output import DownloadFile, JobOutput, parse_digits

EXTENSION_BY_FORMAT = {
    "pdf": "pdf",
    "docx": "docx",
    "latex": "tex",
    "markdown": "md",
    "html": "html",
    "text": "txt",
}
MAX_FILE_STEM_LENGTH = 80


def build_response(job: str, body: bytes) -> dict[str, Any]:
    try:
        form = _parse_form(body)
        if job in QUERY_HANDLERS:
            return QUERY_HANDLERS[job](form)
        if job not in JOB_HANDLERS:
            raise InputError(f"Unknown job {job[:40]!r}.")
        output = JOB_HANDLERS[job](form)
        return _build_download(output, form) if form.get_text("format") else _build_view(output, form)
    except InputError as error:
        return {"error": str(error), "field": error.field if isinstance(error, FieldError) else ""}
    except MemoryError:
        return {"error": "Out of memory. Use fewer rows or columns.", "field": ""}


def _parse_form(body: bytes) -> RequestForm:
    try:
        fields = json.loads(body)
    except ValueError, RecursionError:
        fields = None
    if not isinstance(fields, dict) or not all(isinstance(value, str) for value in fields.values()):
        raise InputError("The request body must be a JSON object with string values.")
    return RequestForm(fields)


def _build_view(output: JobOutput, form: RequestForm) -> dict[str, Any]:
    arguments = build_arguments(*output.arguments, **form.get_nonempty("digits", "notation"))
    return {
        "html": _write_body(output.document),
        "commands": format_commands(arguments),
        "verdicts": output.verdicts,
    }


def _write_body(document: Document) -> str:
    if isinstance(document, NotesReport):
        # Only the full page of this report has the annotated notes.
        return document.render("html").partition("<body>")[2].rpartition("</body>")[0]
    return html.write_body(document)


def _build_download(output: JobOutput, form: RequestForm) -> dict[str, Any]:
    format = form.get_choice("format", {*EXTENSION_BY_FORMAT, "json", *output.exporters})
    with attribute_errors_to("format"):
        if format in output.exporters:
            file = output.exporters[format]()
        elif format == "json":
            text = output.result.to_json(parse_digits(form, JSON_DIGITS), exact=bool(form.get_text("exact")))
            file = DownloadFile(output.file_stem, "json", text.encode())
        else:
            file = DownloadFile(
                output.file_stem, EXTENSION_BY_FORMAT[format], output.document.to_bytes(format)
            )
    stem = re.sub(r"\W+", "-", file.stem)[-MAX_FILE_STEM_LENGTH:].strip("-")
    return {"name": f"{stem}.{file.extension}", "content": base64.b64encode(file.content).decode()}
