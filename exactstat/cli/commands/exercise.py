import os
import sys
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, Literal

import click

from exactstat.api.result import REPORT_DIGITS
from exactstat.cli.kind_options import add_kind_options
from exactstat.cli.options import OutputOptions, add_output_options
from exactstat.cli.progress import show_spinner
from exactstat.errors import InputError
lazy from exactstat.api.exercise import ExerciseSetResult, exercise
lazy from exactstat.exercises.templates.bundled import format_bundled_template


@click.command("exercise")
@click.argument("kind")
@click.option("--count", default="1", show_default=True, metavar="N", help="How many distinct variants.")
@click.option("--seed", metavar="N", help="The same seed gives the same variants.  [default: a random one]")
@add_kind_options
@click.option("--key", metavar="FILE", help="Also write the key to FILE, or with - to standard output.")
@click.option("--scheme", metavar="FILE", help="Also write the marking scheme to FILE.")
@click.option("--moodle", metavar="FILE", help="Also write Moodle XML to FILE. -o quiz.xml writes only that.")
@click.option("--qti", metavar="FILE", help="Also write QTI to FILE. -o quiz.zip writes only that.")
@click.option(
    "--qti-version",
    type=click.Choice(["1.2", "2.1"]),
    default="1.2",
    help="1.2 (the default) for Canvas, or 2.1.",
)
@click.option(
    "--template", "shows_template", is_flag=True, help="Show the template of KIND, to start your own from."
)
@click.option("--steps", is_flag=True, help="Add worked solutions to the key. Without --key, show that key.")
@click.option("--notation", metavar="NAME|FILE", help="Use a book's notation, or your own.")
@partial(add_output_options, extra_formats=["qti"])
def run_command(
    key: str | None,
    scheme: str | None,
    moodle: str | None,
    qti: str | None,
    qti_version: Literal["1.2", "2.1"],
    shows_template: bool,
    output: OutputOptions,
    **arguments: Any,
) -> None:
    """Make a sheet, its key and its marking scheme, in any number of variants.

    KIND is your own template (FILE.md), or a built-in kind whose answers are clean: one-way, blocks,
    regression, factorial, two-level, nested, or table for an incomplete ANOVA table.

    \b
    Examples:
      exactstat exercise one-way --size 4,5,6 --conclusion reject --key -
      exactstat exercise homework.md --count 30 -o sheet.pdf --key key.pdf --scheme scheme.pdf --steps
      exactstat exercise table --count 200 --seed 7 -o quiz.xml
    """
    if shows_template:
        options = {
            name: value
            for name, value in arguments.items()
            if name not in ("kind", "count", "seed") and value
        }
        output.write_content(format_bundled_template(arguments["kind"], options))
        return
    for option, path, extension in (("--moodle", moodle, ".xml"), ("--qti", qti, ".zip")):
        if path is not None and not path.lower().endswith(extension):
            raise InputError(f"{option} {path} does not end in {extension}. Rename it.")
    requests = [("key" if output.steps and key is None else "sheet", output)] + [
        (document_name, _derive_output(output, path))
        for document_name, path in (("key", key), ("scheme", scheme), ("quiz", moodle), ("quiz", qti))
        if path is not None
    ]
    _reject_duplicate_paths([options for _, options in requests])
    with show_spinner("Making exercises"):
        exercises = exercise(**arguments)
    for _, destination in requests:
        destination.reject_overwrite(exercises._input_paths)
        if destination.format == "qti" and destination.path is None and sys.stdout.isatty():
            raise InputError("QTI is a zip archive. Write it to a file with -o quiz.zip.")

    if exercises._is_seed_drawn:
        click.echo(f"The seed is {exercises.seed}. Keep it: --seed makes these variants again.", err=True)
    for document_name, destination in requests:
        _write_exercises(exercises, destination, document_name, qti_version)


def _derive_output(output: OutputOptions, path: str) -> OutputOptions:
    """Return options for a second output at `path`. For `-`, keep the format of `output` unless that is a
    file.
    """
    return replace(output, path=path, format=output.format if path == "-" and not output.path else None)


def _reject_duplicate_paths(outputs: list[OutputOptions]) -> None:
    for first, second in combinations((output.path for output in outputs if output.path), 2):
        if os.path.realpath(os.path.expanduser(first)) == os.path.realpath(os.path.expanduser(second)):
            raise InputError(f"{second} is named twice. Give each output its own file.")


def _write_exercises(
    exercises: ExerciseSetResult,
    output: OutputOptions,
    document_name: str,
    qti_version: Literal["1.2", "2.1"],
) -> None:
    digits = output.digits or REPORT_DIGITS
    if output.format == "json":
        output.emit_result(exercises)
    elif output.format == "xml":
        output.write_content(exercises.to_moodle(digits, output.notation))
    elif output.format == "qti":
        output.write_content(exercises.to_qti(digits, output.notation, version=qti_version))
    elif document_name == "key":
        output.write_document(exercises.key(digits, output.notation, steps=output.steps))
    elif document_name == "scheme":
        output.write_document(exercises.scheme(digits, output.notation))
    else:
        output.write_document(exercises.sheet(output.notation, digits=digits))
