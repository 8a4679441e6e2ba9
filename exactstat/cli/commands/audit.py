from typing import Literal

import click

from exactstat.cli.options import OutputOptions, add_output_options
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.printouts import audit


@click.command("audit")
@click.argument("file")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous.")
@add_output_options
def run_command(file: str, decimal: Literal[".", ","] | None, output: OutputOptions) -> None:
    """Find the numbers in a handout or a printout that cannot be right.

    FILE is Markdown, LaTeX, a notebook, plain text or Word, or - for standard input. Its tables, arithmetic,
    tail areas, critical values and APA results are checked, and whatever rounding explains is accepted. The
    status is 1 if a number is wrong, and 3 if nothing could be checked.

    \b
    Example:
      exactstat audit handout.md
    """
    output.reject_overwrite([file])
    with show_spinner("Auditing", file):
        result = audit(file, decimal=decimal)
    output.emit_result(result)
