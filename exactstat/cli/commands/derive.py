from typing import Any

import click

from exactstat.cli.options import OutputOptions, add_handout_options, add_output_options
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.derive import derive


@click.command("derive")
@click.argument("expression")
@click.option(
    "--use", multiple=True, metavar="CONTEXT", help="Assume a standard model, such as linear-model."
)
@click.option("--given", multiple=True, metavar="FILE|LINE", help="Your own given lines. May be repeated.")
@click.option("--solve", multiple=True, metavar="NAME", help="Solve the equations for these unknowns.")
@add_handout_options
@add_output_options
def run_command(blanks: bool, key: str | None, output: OutputOptions, **arguments: Any) -> None:
    """Write the working for a mean, a variance, a distribution or an identity.

    EXPRESSION gets its closed form, or its distribution if it ends in ~. An equation is proved. Every line is
    checked for all n. The exit status is 1 if a claim is false, and 3 if the working is incomplete.

    \b
    Examples:
      exactstat derive "Var(b)" --use linear-model
      exactstat derive "SSE / sigma^2 ~" --use linear-model -o key.pdf
      exactstat derive "SST = SSTR + SSE" --use groups --blanks -o handout.md --key key.md
      exactstat derive "\\partial Q / \\partial c = 0" --solve c --given ridge.md
    """
    key_output = output.derive_key_output(key, blanks)
    with show_spinner("Deriving"):
        result = derive(**arguments)
    if blanks and not result.status:
        handout = result.handout()
        output.emit_handout(handout, handout.key, key_output)
    else:
        output.emit_result(result)
