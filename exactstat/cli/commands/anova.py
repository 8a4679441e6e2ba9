from typing import Any

import click

from exactstat.cli.models import (
    add_common_options,
    add_inference_options,
    create_single_use_option,
    run_model_command,
)
lazy from exactstat.api.anova import anova


@click.command("anova")
@click.argument("data")
@click.argument("formula", required=False)
@click.option("--wide", is_flag=True, help="No formula: each column is a group.")
@click.option(
    "--blocks", is_flag=True, help="No formula: columns are treatments, after one that labels the blocks."
)
@click.option(
    "--summary", is_flag=True, help="No formula: each row is a group's n, mean, and sd or variance."
)
@click.option(
    "--ss", default="2", show_default=True, metavar="1|2|3", help="Type I (sequential), II or III (partial)."
)
@create_single_use_option(
    "--random", metavar="A,B", help="The random factors. Or write Error(block/plot) in FORMULA."
)
@click.option("--restricted", is_flag=True, help="With --random: the restricted mixed model.")
@create_single_use_option(
    "--pairs",
    metavar="METHOD",
    help="lsd, tukey, bonferroni, holm, benjamini-hochberg, scheffe, games-howell, dunnett, duncan or "
    "newman-keuls.",
)
@create_single_use_option("--control", metavar="LEVEL", help="The control for --pairs dunnett.")
@click.option("--trend", is_flag=True, help="Linear, quadratic and higher trends, if the levels are numbers.")
@click.option("--contrast", multiple=True, metavar="CONTRAST", help='Test "A - (B + C)/2". May be repeated.')
@click.option("--factor", metavar="NAME", help="Whose means to compare, if there are several factors.")
@create_single_use_option(
    "--by", metavar="FACTOR", help="Cell means, and simple effects at each level of FACTOR."
)
@click.option("--effects", is_flag=True, help="Effects, aliases and confounding in a two-level design.")
@click.option(
    "--block-factor", multiple=True, metavar="NAME", help="A factor that labels the blocks, for --effects."
)
@click.option("--nonadditivity", is_flag=True, help="Tukey's test, for one observation in each cell.")
@click.option("--welch", is_flag=True, help="Welch's test, which does not assume equal variances.")
@click.option("--levene", is_flag=True, help="Levene's test of equal variances, about the medians.")
@click.option("--bartlett", is_flag=True, help="Bartlett's test of equal variances, for normal errors.")
@add_inference_options
@add_common_options
def run_command(**arguments: Any) -> None:
    """Give an analysis of variance exactly.

    DATA is a text, workbook, Parquet, SPSS, Stata or SAS file, or - for standard input.
    In FORMULA, C(x) makes a factor of a column of numbers, and I(x) a covariate.

    \b
    Examples:
      exactstat anova chemtech.csv "units ~ method" --pairs lsd --steps
      exactstat anova routes.csv "minutes ~ route + driver"
      exactstat anova groups.xlsx --wide
    """
    run_model_command(anova, **arguments)
