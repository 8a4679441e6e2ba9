import click

from exactstat.cli.options import (
    OutputOptions,
    add_alpha_option,
    add_output_options,
    add_steps_options,
    parse_assignment,
)
from exactstat.cli.progress import show_spinner
lazy from exactstat.api.solve import SolveResult


@click.command("solve")
@click.argument("model")
@click.argument("givens", metavar="NAME=VALUE...", nargs=-1)
@add_alpha_option
@add_steps_options
@add_output_options
def run_command(model: str, givens: tuple[str, ...], alpha: str, output: OutputOptions) -> None:
    """Work out everything that follows from a few quantities, with no raw data.

    \b
    MODEL and its main names:
      one-way     SSTR MSTR k, n_per_group LSD, and lists: means sds sizes
      blocks      SSTR MSTR k, SSBL MSBL b, LSD
      regression  SSR MSR predictors, Sxx Sxy mean_x mean_y r b0 b1 se_b1 t, x
      nested      SSE_full SSE_reduced parameters dropped, and the list sequential
      incomplete-blocks   a b block_size r lambda, sum_Q2 SSTR SSBL LSD
      two-level   effect contrast SS_effect se_effect t
      random      MSTR k n_per_group or sizes, sigma2_treatment icc
      random-crossed, random-nested   MSA MSB MSAB a b n_per_cell
      all         SST SSE MSE F p_value n R2 s df_error df_total

    \b
    Examples:
      exactstat solve one-way SSTR=300 SST=460 k=5 n=35 --steps
      exactstat solve one-way means=62,66,52 n_per_group=5 MSE=85/3
      exactstat solve regression n=51 predictors=4 s=64.8912 var_y=7913.88
    """
    output.reject_overwrite([])
    with show_spinner("Solving"):
        result = SolveResult(model, list(map(parse_assignment, givens)), alpha)
    output.emit_result(result)
