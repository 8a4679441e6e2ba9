from typing import Any

import click

from exactstat.cli.models import (
    add_common_options,
    add_inference_options,
    create_single_use_option,
    run_model_command,
)
lazy from exactstat.api.regression import regress


@click.command("regress")
@click.argument("data")
@click.argument("formula")
@click.option(
    "--ss", metavar="1|2|3", help="Give each term a row, by Type I (sequential), II or III (partial)."
)
@click.option(
    "--predict", multiple=True, metavar="X1=3,X2=5", help="Predict at these values. May be repeated."
)
@add_inference_options
@create_single_use_option(
    "--weights", "EXPRESSION", 'Weighted least squares: a column, or an expression such as "1/x".'
)
@click.option("--estimate-weights", is_flag=True, help="Weights from a regression of the absolute residuals.")
@create_single_use_option("--robust", "hc0|hc1|hc2|hc3", "Standard errors that allow unequal variances.")
@create_single_use_option("--select", "METHOD", "Select terms: all, forward, backward or stepwise.")
@create_single_use_option(
    "--criterion", "NAME", "For --select: aic (default), bic, cp, adjusted-r2, press or f."
)
@create_single_use_option("--enter", "ALPHA", "For --criterion f: the level at which a term enters.")
@create_single_use_option("--remove", "ALPHA", "For --criterion f: the level above which a term leaves.")
@create_single_use_option(
    "--family", "METHOD", "Simultaneous intervals: bonferroni, working-hotelling or scheffe."
)
@create_single_use_option("--calibrate", "Y", "Estimate the predictor from one new value of the response.")
@click.option("--box-cox", is_flag=True, help="Estimate the best power of the response.")
@click.option("--aic", is_flag=True, help="Show AIC, BIC and the log-likelihood.")
@click.option("--intervals", is_flag=True, help="Show intervals for the error variance and the correlation.")
@click.option("--matrices", is_flag=True, help="Show the matrices, and work a simple regression by them.")
@click.option("--cross-products", is_flag=True, help="DATA is [X y]'[X y], with a column called Intercept.")
@add_common_options
def run_command(**arguments: Any) -> None:
    """Fit a regression exactly.

    DATA is a text, workbook, Parquet, SPSS, Stata or SAS file, or - for standard input.
    FORMULA is in R's notation.

    \b
    Examples:
      exactstat regress sales.csv "sales ~ population" --steps
      exactstat regress butler.csv "hours ~ miles + deliveries" --diagnostics
    """
    run_model_command(regress, **arguments)
