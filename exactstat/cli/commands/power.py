import click

from exactstat.cli.options import (
    OutputOptions,
    add_alpha_option,
    add_alternative_option,
    add_output_options,
    add_steps_options,
    parse_assignment,
)
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.power import PowerResult


@click.command("power")
@click.argument("model")
@click.argument("givens", metavar="NAME=VALUE...", nargs=-1)
@add_alternative_option
@add_alpha_option
@add_steps_options
@add_output_options
def run_command(
    model: str, givens: tuple[str, ...], alternative: str, alpha: str, output: OutputOptions
) -> None:
    """Find a test's power, the sample size for a power, or the effect that it can detect.

    Give two of the sample size, the effect and power=, and the third is found.

    \b
    MODEL       Sample size   Effect
    one-way     n_per_group   means sd, or k max_difference sd, or k effect_size
    blocks      b             the same
    factorial   n_per_cell    levels term, with means, max_difference or effect_size
    random      n_per_group   k variance_ratio, or k sd_between sd
    regression  n             predictors R2, or predictors dropped R2_full R2_reduced
    slope       n             b1 sd sd_x, or b1 sd Sxx
    one-sample  n             difference sd, or effect_size
    paired      n             the same, with the sd of the differences
    two-sample  n_per_group   the same, or means sd

    \b
    Examples:
      exactstat power one-way means=11,12,15,18 sd=3 n_per_group=4 --steps
      exactstat power factorial levels=3,3 term=A max_difference=40 sd=25 power=0.9
      exactstat power paired difference=2 sd=5 power=0.8 --alternative greater
    """
    output.reject_overwrite([])
    with show_spinner("Solving"):
        result = PowerResult(model, list(map(parse_assignment, givens)), alpha, alternative)
    output.emit_result(result)
