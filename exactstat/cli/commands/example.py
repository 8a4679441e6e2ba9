from pathlib import Path

import click

from exactstat.cli.options import OutputOptions, add_output_options, add_steps_options
from exactstat.errors import InputError
lazy from exactstat.api.examples import example
lazy from exactstat.data.text import read_bytes
lazy from exactstat.render.files import write_atomically


@click.command("example")
@click.argument("name", required=False)
@click.option("--csv", "prints_data", is_flag=True, help="Print the example's data instead.")
@click.option("--save", "saves_data", is_flag=True, help="Write its data to NAME.csv in this directory.")
@add_steps_options
@add_output_options
def run_command(name: str | None, prints_data: bool, saves_data: bool, output: OutputOptions) -> None:
    """List the bundled examples, or work one.

    \b
    Examples:
      exactstat example sales
      exactstat example chemtech -o chemtech.html
      exactstat example sales --csv | exactstat regress - "sales ~ population"
    """
    if not (prints_data or saves_data):
        output.emit_result(example(name))
    elif name is None:
        raise InputError("Name the example for --csv or --save, as in: exactstat example sales --save")
    elif output.path is not None or output.format is not None:
        raise InputError("-o and --format are for the solution. For the data, use --save or --csv alone.")
    elif saves_data:
        _save_data_file(example(name).path)
    else:
        output.write_content(example(name).path.read_text(encoding="utf-8"))


def _save_data_file(source: Path) -> None:
    content, target = source.read_bytes(), source.name
    if not Path(target).exists():
        write_atomically(target, content)
    elif read_bytes(target) != content:
        raise InputError(
            f"{target} already exists with other content. Move it, or use --csv to print the data."
        )
    click.echo(f"The data are in {target}.", err=True)
