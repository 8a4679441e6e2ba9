from typing import Literal

import click

from exactstat.cli.options import OutputOptions, add_output_options, add_steps_options
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.printouts import complete


@click.command("complete")
@click.argument("file")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous.")
@add_steps_options
@add_output_options
def run_command(file: str, decimal: Literal[".", ","] | None, output: OutputOptions) -> None:
    """Fill the blanks of a printout, and give the range that rounding allows each.

    FILE holds tables from R, statsmodels, Minitab, Excel, SPSS, SAS or Stata, or typed by hand; - is standard
    input. A blank is ?, ___, (a) or {1?}. The status is 1 if the figures contradict each other, and 3 if a
    blank is not determined.

    \b
    Example:
      exactstat complete table.txt --steps
    """
    output.reject_overwrite([file])
    with show_spinner("Completing", file):
        result = complete(file, decimal=decimal)
    output.emit_result(result)
