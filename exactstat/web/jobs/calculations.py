"""The jobs that need no data: `complete`, `audit`, `solve`, `power`, `tail` and `critical`."""

import re
from pathlib import PurePath
from typing import Any

from exactstat.api.distributions import PublicDistribution
from exactstat.api.power import PowerResult
from exactstat.api.printouts import audit, complete
from exactstat.api.solve import SolveResult
from exactstat.arithmetic.parsing import quote_text
from exactstat.distributions import parse_distribution
from exactstat.linear.power.models import POWER_MODELS
from exactstat.relations.problems.definitions import DEFINITIONS_BY_MODEL
from exactstat.web.commands import build_arguments
from exactstat.web.form import FieldError, RequestForm, attribute_errors_to
from exactstat.web.jobs.output import JobOutput, build_output, get_alpha_option


def run_printout(form: RequestForm) -> JobOutput:
    task = form.get_choice("task", ["complete", "audit"])
    upload = form.get_upload("printout", "printout.txt", "Paste a printout, or choose a file.")
    options: dict[str, Any] = form.get_nonempty("decimal")
    with attribute_errors_to("printout"):
        result = complete(upload, **options) if task == "complete" else audit(upload, **options)
    arguments = build_arguments(task, upload.name, **options)
    return build_output(form, result, arguments, f"{PurePath(upload.name).stem}-{task}")


def run_solve(form: RequestForm) -> JobOutput:
    model, options = form.get_choice("model", DEFINITIONS_BY_MODEL), get_alpha_option(form)
    givens = _parse_givens(form, "SST = 460")
    with attribute_errors_to("givens"):
        result = SolveResult(model, givens, options.get("alpha", "0.05"))
    arguments = build_arguments("solve", model, *map("=".join, givens), **options)
    return build_output(form, result, arguments, f"solve-{model}")


def run_power(form: RequestForm) -> JobOutput:
    model = form.get_choice("model", POWER_MODELS)
    options = get_alpha_option(form) | form.get_nonempty("alternative")
    givens = _parse_givens(form, "power = 0.9")
    with attribute_errors_to("givens"):
        result = PowerResult(
            model, givens, options.get("alpha", "0.05"), options.get("alternative", "two-sided")
        )
    arguments = build_arguments("power", model, *map("=".join, givens), **options)
    return build_output(form, result, arguments, f"power-{model}")


def _parse_givens(form: RequestForm, example: str) -> list[tuple[str, str]]:
    text = form.require_text("givens", f"Give some quantities, such as {example}.")
    leading_text, *tokens = re.split(r"([^\s=,;]+)\s*=", text)
    if leading_text:
        raise FieldError(
            "givens", f"{quote_text(leading_text.strip())} is not NAME = VALUE. Write one such as {example}."
        )
    return [(name, value.strip(" \t\n,;")) for name, value in zip(tokens[::2], tokens[1::2], strict=True)]


def run_tail(form: RequestForm) -> JobOutput:
    command = form.get_choice("command", ["tail", "critical"])
    name = form.require_text("distribution", "Name one such as F(4,30), t(12), chi2(5), z or q(3,12).")
    with attribute_errors_to("distribution"):
        distribution = PublicDistribution(parse_distribution(name))
    field = "x" if command == "tail" else "area"
    number = form.require_text(field, "Give a number, such as 0.05 or 225/16.")
    with attribute_errors_to(field):
        result = distribution.tail(number) if command == "tail" else distribution.critical(number)
    return build_output(form, result, [command, name, number], f"{command}-{name}")
