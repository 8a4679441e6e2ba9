from typing import Any

import click

from exactstat.cli.models import add_common_options, run_model_command
from exactstat.cli.options import OutputOptions, add_alternative_option
lazy from exactstat.api.t_tests import ttest


@click.command("ttest")
@click.argument("data", required=False)
@click.argument("formula", required=False)
@click.option("--wide", is_flag=True, help="No formula: each of two columns is a sample.")
@click.option(
    "--summary", is_flag=True, help="No formula: each row is a sample's n, mean, and sd or variance."
)
@click.option("--n", metavar="N[,N]", help="No data: the size of each sample.")
@click.option("--mean", metavar="M[,M]", help="No data: the mean of each sample.")
@click.option("--sd", metavar="S[,S]", help="No data: the standard deviation of each sample.")
@click.option("--variance", metavar="V[,V]", help="No data: the variance of each sample, in place of --sd.")
@click.option("--paired", is_flag=True, help="Test the differences within pairs.")
@click.option("--pooled", is_flag=True, help="Assume that two samples share a variance.")
@click.option("--welch", is_flag=True, help="Welch's test, the default for two samples.")
@click.option(
    "--null", default="0", show_default=True, metavar="VALUE", help="The mean or difference under H0."
)
@add_alternative_option
@add_common_options
def run_command(data: str | None, output: OutputOptions, **arguments: Any) -> None:
    """Give a one-sample, paired or two-sample t test exactly.

    FORMULA is "y ~ 1" for one sample, "y ~ g" for two, and "y ~ g + subject" with --paired. A difference is
    the first group minus the second.

    \b
    Examples:
      exactstat ttest chemtech.csv "units ~ 1" --null 55 --steps
      exactstat ttest before_after.csv --wide --paired --alternative less
      exactstat ttest --n 10,12 --mean 5.2,4.1 --sd 1.1,1.4 --pooled
    """
    if data is None:
        output.reject_overwrite([])
        output.emit_result(ttest(**arguments))
    else:
        run_model_command(ttest, data, output, **arguments)
