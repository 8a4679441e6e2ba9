import os
from typing import Any

import click

from exactstat.cli.kind_options import add_kind_options
from exactstat.cli.options import OutputOptions, add_output_options
from exactstat.cli.progress import show_spinner
from exactstat.errors import InputError
lazy from exactstat.api.mark import mark


@click.command("mark")
@click.argument("template")
@click.argument("answers")
@click.option("--seed", metavar="N", help="The seed that made the sheets, if the template generates data.")
@click.option("--grades", metavar="FILE", help="Also write the grade sheet to FILE: .csv or .xlsx.")
@click.option("--feedback", metavar="DIRECTORY", help="Also write a page for each student into DIRECTORY.")
@click.option(
    "--feedback-format",
    default="html",
    show_default=True,
    metavar="ENDING",
    help="Or txt, md, tex, pdf or docx.",
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous.")
@click.option("--encoding", metavar="NAME", help="The encoding of a CSV file, such as cp1250.")
@add_kind_options
@add_output_options
def run_command(
    grades: str | None, feedback: str | None, feedback_format: str, output: OutputOptions, **arguments: Any
) -> None:
    """Mark a class's answers, with errors carried forward.

    TEMPLATE is an assignment, a built-in kind with the options that `exercise` was given, or the lesson of a
    proof handout. ANSWERS is a spreadsheet with a row for each student, or a directory with a typed script
    for each. The status is 3 if an answer needs your review.

    \b
    Examples:
      exactstat mark assignment.md answers.csv --grades grades.xlsx --feedback feedback
      exactstat mark exam.md scripts --seed 48213
      exactstat mark one-way answers.csv --groups 4 --seed 7
      exactstat mark hat-matrix handouts
    """
    if grades and output.path and os.path.realpath(grades) == os.path.realpath(output.path):
        raise InputError(f"{grades} is named twice. Give the report and the grade sheet a file each.")
    output.reject_overwrite([arguments["template"], arguments["answers"]])
    with show_spinner("Marking"):
        result = mark(**arguments)
        if grades is not None:
            result.save_grades(grades)
        if feedback is not None:
            result.save_feedback(feedback, feedback_format)
    output.emit_result(result)
