from typing import Any

import click

from exactstat.cli.models import add_common_options, run_model_command
lazy from exactstat.api.variance import variance


@click.command("variance")
@click.argument("data")
@click.argument("formula")
@click.option(
    "--null", metavar="VALUE", help="The variance under H0; or, for two groups, their ratio (1 by default)."
)
@add_common_options
def run_command(**arguments: Any) -> None:
    """Test and estimate one variance, or the ratio of two.

    FORMULA is "y ~ 1" for one variance, or "y ~ g" for the first group's variance over the second's.

    \b
    Examples:
      exactstat variance chemtech.csv "units ~ 1" --null 25
      exactstat variance weights.csv "grams ~ machine"
    """
    run_model_command(variance, **arguments)
