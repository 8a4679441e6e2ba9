from typing import Any

import click

from exactstat.cli.options import OutputOptions, add_data_options, add_handout_options, add_output_options
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.proof import HandoutResult, proof


@click.command("proof")
@click.argument("name", required=False)
@click.option("--data", nargs=2, metavar="FILE FORMULA", help="Work out every step on your own numbers.")
@click.option(
    "--drop", multiple=True, metavar="HYPOTHESIS", help="Show what fails without it. May be repeated."
)
@add_handout_options
@click.option("--book", is_flag=True, help="Every lesson in full, with contents.")
@add_data_options
@add_output_options
def run_command(
    data: tuple[str, str] | None, key: str | None, output: OutputOptions, **arguments: Any
) -> None:
    """List the lessons, or show one.

    Each lesson proves a fact of regression or ANOVA, and every step has been checked for all n.
    NAME is a lesson's name or its number.

    \b
    Examples:
      exactstat proof t-squared-is-f
      exactstat proof line-sums-of-squares --data sales.csv "sales ~ population"
      exactstat proof pythagoras --drop intercept
      exactstat proof hat-matrix --blanks -o handout.md --key key.md
      exactstat proof --book -o book.pdf
    """
    key_output = output.derive_key_output(key, arguments["blanks"])
    source, formula = data or (None, None)
    output.reject_overwrite([source] if source else [])
    with show_spinner("Replaying the proof on" if source else "Proving", source):
        result = proof(data=source, formula=formula, **arguments)
    output.emit_result(result)
    if key_output and isinstance(result, HandoutResult):
        key_output.emit_result(result.key)
