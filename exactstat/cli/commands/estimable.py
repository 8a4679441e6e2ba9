from typing import Any

import click

from exactstat.cli.models import add_common_options, run_model_command
lazy from exactstat.api.estimability import estimable


@click.command("estimable")
@click.argument("data")
@click.argument("formula")
@click.option("--function", multiple=True, metavar="FUNCTION", help='Judge "g[A] - g[B]". May be repeated.')
@add_common_options
def run_command(**arguments: Any) -> None:
    """Say which functions are estimable and why, with a generalized inverse.

    Every level has a parameter, and there are no constraints. FORMULA needs no response. A column of numbers
    is a covariate unless it is written C(x).

    \b
    Examples:
      exactstat estimable chemtech.csv "units ~ method" --function "method[A] - method[B]" --steps
      exactstat estimable layout.csv "~ row + column" --function "mu + row[a]"
    """
    run_model_command(estimable, **arguments)
