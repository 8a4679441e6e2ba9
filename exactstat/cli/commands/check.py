import os
from typing import Any

import click

from exactstat.cli.options import OutputOptions, add_handout_options, add_output_options
from exactstat.cli.progress import show_progress_bar
lazy from exactstat.api.check import check
lazy from exactstat.proofs.files import iterate_documents

UNDECIDED_STATUS = 3


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="FILE_OR_DIRECTORY...")
@click.option("--macros", multiple=True, metavar="FILE", help="Read TeX macros from FILE. May be repeated.")
@click.option("--strict", is_flag=True, help="Infer nothing: use only the given blocks.")
@click.option("--verbose/--brief", help="Print every step as it was read, or only the findings.")
@click.option("--show-givens", is_flag=True, help="Print the inferred declarations as blocks to paste.")
@click.option(
    "--drop", multiple=True, metavar="HYPOTHESIS", help="Leave out a hypothesis, such as intercept."
)
@click.option("--steps", is_flag=True, help="Fill in each jump, and correct each false right side.")
@click.option("--allow-undecided", is_flag=True, help="Exit with 0 instead of 3, for a hook or CI.")
@add_handout_options
@add_output_options
def run_command(
    paths: tuple[str, ...],
    macros: tuple[str, ...],
    key: str | None,
    allow_undecided: bool,
    output: OutputOptions,
    **options: Any,
) -> None:
    """Prove or refute every step of your notes.

    Notes are Markdown, R Markdown, Quarto, LaTeX or notebooks. A step is proved for all sizes, or refuted by
    an exact counterexample. The exit status is 0 if everything is proved, 1 if a step or a number is false,
    2 if a file is faulty, and 3 if something is undecided.

    \b
    Examples:
      exactstat check notes.md
      exactstat check notes.tex -o notes.html
      exactstat check lectures/
    """
    key_output = output.derive_key_output(key, options["blanks"])
    members = (*iterate_documents(path) for path in paths if os.path.isdir(path))
    output.reject_overwrite([*paths, *macros, *members])
    with show_progress_bar("Checking") as on_progress:
        result = check(list(paths), macros=macros, steps=output.steps, on_progress=on_progress, **options)
    if options["blanks"] and result.verdict != "refuted":
        handout = result.handout()
        output.emit_handout(handout, handout.key, key_output)
    elif allow_undecided and result.status == UNDECIDED_STATUS:
        output.write_result(result)
    else:
        output.emit_result(result)
