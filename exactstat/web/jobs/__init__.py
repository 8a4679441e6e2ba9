"""Request handlers. Each job converts a form to a call of the public API and to the equivalent command.

Request text must never be interpreted as a path: data and documents are passed as an `Upload`, and any other
value that could name a file is restricted to a fixed list.
"""

from collections.abc import Callable
from typing import Any

from exactstat.web.form import RequestForm
from exactstat.web.jobs import analysis, calculations, preview, teaching, theory
from exactstat.web.jobs.output import JobOutput

JOB_HANDLERS: dict[str, Callable[[RequestForm], JobOutput]] = {
    "analyse": analysis.run_analysis,
    "printout": calculations.run_printout,
    "solve": calculations.run_solve,
    "power": calculations.run_power,
    "tail": calculations.run_tail,
    "check": theory.run_check,
    "derive": theory.run_derive,
    "proofs": theory.run_proof,
    "exercises": teaching.run_exercise,
    "assignment": teaching.run_assignment,
}
QUERY_HANDLERS: dict[str, Callable[[RequestForm], dict[str, Any]]] = {
    "preview": preview.build_preview,
    "library": theory.describe_library,
    "decode": theory.decode_document,
}
"""Handlers that return the content of a form control."""
