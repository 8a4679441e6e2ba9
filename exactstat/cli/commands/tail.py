import click

from exactstat.cli.options import OutputOptions, add_output_options
lazy from exactstat.api.distributions import PublicDistribution
lazy from exactstat.distributions import parse_distribution


# Unknown options are ignored so that X can be negative.
@click.command("tail", context_settings={"ignore_unknown_options": True})
@click.argument("distribution", metavar="DIST")
@click.argument("x")
@add_output_options
def run_command(distribution: str, x: str, output: OutputOptions) -> None:
    """Give the areas above and below X, with every digit right.

    DIST is F(4,30), t(12), chi2(5), z, or q(3,12) for the studentized range of 3 groups. F, t and chi2 are
    noncentral with ncp, as in F(3,16,ncp=10). X is a decimal or a fraction, and may be negative.

    \b
    Examples:
      exactstat tail "F(4,30)" 225/16
      exactstat tail z -1.96 --digits 50
    """
    output.emit_result(PublicDistribution(parse_distribution(distribution)).tail(x))
