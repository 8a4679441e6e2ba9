import click

from exactstat.cli.options import OutputOptions, add_output_options
lazy from exactstat.api.distributions import PublicDistribution
lazy from exactstat.distributions import parse_distribution


# With unknown options ignored, a negative ALPHA gets the range error and not a usage error.
@click.command("critical", context_settings={"ignore_unknown_options": True})
@click.argument("distribution", metavar="DIST")
@click.argument("alpha")
@add_output_options
def run_command(distribution: str, alpha: str, output: OutputOptions) -> None:
    """Give the point with an area of ALPHA above it.

    DIST is F(4,30), t(12), chi2(5), z, or q(3,12) for the studentized range of 3 groups. F, t and chi2 are
    noncentral with ncp, as in F(3,16,ncp=10). For a two-sided test, give half the significance level.

    \b
    Examples:
      exactstat critical "t(12)" 0.025
      exactstat critical "q(3,12)" 0.05 --digits 12
    """
    output.emit_result(PublicDistribution(parse_distribution(distribution)).critical(alpha))
