"""The options and the driver that `regress`, `anova` and `variance` share."""

from collections.abc import Callable
from typing import Any

import click

from exactstat.api.result import Result
from exactstat.cli.options import (
    Callback,
    OutputOptions,
    add_alpha_option,
    add_data_options,
    add_output_options,
    add_steps_options,
    combine_options,
)
from exactstat.cli.progress import show_spinner


def create_single_use_option(name: str, metavar: str, help: str) -> Callable[[Callback], Callback]:
    """Create the option `name`, and reject a repeated use, for which click would silently keep the last
    value.
    """

    def get_single_value(
        _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
    ) -> str | None:
        if len(values) > 1:
            raise click.UsageError(f"{name} can be given only once. Run the command again for another.")
        return values[0] if values else None

    return click.option(name, multiple=True, callback=get_single_value, metavar=metavar, help=help)


add_inference_options = combine_options(
    create_single_use_option("--compare", metavar="FORMULA", help="Test against a smaller or larger model."),
    click.option(
        "--test",
        multiple=True,
        metavar="HYPOTHESIS",
        help='Test "2*x1 - x2 = 0.5"; "x1 = 0, x2 = 0" jointly; or "x1 > 0", one-sided. May be repeated.',
    ),
    create_single_use_option("--exclude", "10,29", "Leave out these observations, counted from 1."),
    click.option("--lack-of-fit", is_flag=True, help="Test the model against the pure error of replicates."),
    click.option(
        "--diagnostics", is_flag=True, help="Residuals, leverages, influence, VIF and correlations."
    ),
)

add_common_options = combine_options(
    add_alpha_option, add_data_options, add_steps_options, add_output_options
)


def run_model_command(
    api_function: Callable[..., Result], data: str, output: OutputOptions, **arguments: Any
) -> None:
    output.reject_overwrite([data])
    with show_spinner("Reading and fitting", data):
        result = api_function(data, **arguments)
    output.emit_result(result)
