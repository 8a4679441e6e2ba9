"""Shared command options, and the output of a result according to them."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import click

from exactstat.api.result import JSON_DIGITS, REPORT_DIGITS, Result, WorkedResult
from exactstat.arithmetic.rounding import check_digits
from exactstat.cli.progress import show_spinner
from exactstat.errors import InputError
lazy from exactstat.render.document import Document
lazy from exactstat.render.files import infer_format, write_atomically

type Callback = Callable[..., Any]


@dataclass
class OutputOptions:
    """The destination and format of a result, validated before any computation."""

    format: str | None
    path: str | None
    digits: int | None
    exact: bool
    fragment: bool
    steps: bool = False
    notation: str | None = None
    only: str | None = None
    title: str | None = None
    heading_level: int = 1

    def __post_init__(self) -> None:
        if self.digits is not None:
            check_digits(self.digits)
        if self.path == "-":
            self.path = None
        if self.path is not None:
            self.format = _resolve_format(self.path, self.format)

    @property
    def shows_steps(self) -> bool:
        """Whether `--steps` is given, or an option that implies it."""
        options = (self.notation, self.only, self.title)
        return self.steps or self.heading_level != 1 or any(option is not None for option in options)

    def reject_overwrite(self, input_paths: Iterable[str | os.PathLike[str]]) -> None:
        """Raise `InputError` if `path` is the notation file or one of `input_paths`. `-` is the file that
        standard input is redirected from.
        """
        if self.path is None or not os.path.exists(self.path):
            return
        for source in (*input_paths, self.notation or ""):
            try:
                input_status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
            except OSError:
                continue
            if os.path.samestat(input_status, os.stat(self.path)):
                raise InputError(f"-o {self.path} would overwrite the input. Choose another name.")

    def derive_key_output(self, key: str | None, blanks: bool) -> OutputOptions | None:
        """Return options that write a handout's key to `key`. For `-`, keep `format` unless `path` is set."""
        if key is None:
            return None
        if not blanks:
            raise InputError(f"--key {key} requires --blanks, which makes the handout.")
        if self.path and len({os.path.realpath(os.path.expanduser(path)) for path in (self.path, key)}) == 1:
            raise InputError(f"{key} is named twice. Give the handout and its key a file each.")
        return replace(self, path=key, format=self.format if key == "-" and not self.path else None)

    def emit_result(self, result: Result) -> None:
        """Write `result`, and exit if its status is nonzero."""
        self.write_result(result)
        if result.status:
            sys.stdout.flush()
            raise click.exceptions.Exit(result.status)

    def write_result(self, result: Result) -> None:
        # Most values are lazy, so they are computed here.
        with show_spinner("Computing the result"):
            content = self._build_content(result)
        if isinstance(content, str):
            self.write_content(content, result._input_paths)
        else:
            self.write_document(content)

    def _build_content(self, result: Result) -> str | Document:
        if self.format == "json":
            return result.to_json(self.digits or JSON_DIGITS, exact=self.exact)
        digits = self.digits or REPORT_DIGITS
        if not (self.shows_steps and isinstance(result, WorkedResult)):
            return result.report(digits)
        return result.steps(
            digits,
            self.notation,
            only=self.only,
            title=self.title,
            heading_level=self.heading_level,
            exact=self.exact,
        )

    def emit_handout(self, handout: Result, key: Result, key_output: OutputOptions | None) -> None:
        self.emit_result(handout)
        if key_output:
            key_output.emit_result(key)

    def write_document(self, document: Document) -> None:
        if self.path is not None:
            with show_spinner(f"Writing {self.path}"):
                document.save(self.path, format=self.format, fragment=self.fragment)
        elif self.format in (None, "text"):
            document.print()
        else:
            with show_spinner("Formatting the result"):
                content = document.render(self.format, fragment=self.fragment)
            self.write_content(content)

    def write_content(self, content: str | bytes, input_paths: Iterable[str] = ()) -> None:
        if self.path is None:
            click.echo(content, nl=False)
        else:
            write_atomically(
                self.path, content.encode() if isinstance(content, str) else content, input_paths
            )


def _resolve_format(path: str, requested_format: str | None) -> str:
    """Return the format for the extension of `path`, or `requested_format` if the extension is unknown."""
    try:
        extension_format = infer_format(path)
    except InputError:
        if requested_format is None:
            raise
        return requested_format
    if requested_format not in (None, extension_format):
        raise InputError(
            f"--format {requested_format} conflicts with the extension of {path}. Omit --format."
        )
    return extension_format


def parse_assignment(assignment: str) -> tuple[str, str]:
    name, _, value = assignment.partition("=")
    if not name.strip() or not value.strip():
        raise InputError(f"{assignment[:40]!r} is not NAME=VALUE. Write it with no spaces, as in SST=460.")
    return name.strip(), value


def combine_options(*decorators: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    """Combine `decorators` into one. The help lists their options in this order."""
    return lambda callback: functools.reduce(lambda inner, wrap: wrap(inner), reversed(decorators), callback)


def add_output_options(callback: Callback, extra_formats: Iterable[str] = ()) -> Callback:
    """Add the output options, and pass them to `callback` as `output`, with those of `add_steps_options` if
    present.
    """

    @combine_options(
        click.option(
            "--format",
            type=click.Choice(
                ["text", "markdown", "latex", "html", "json", *extra_formats], case_sensitive=False
            ),
            help="How to write the result.  [default: text]",
        ),
        click.option(
            "-o",
            "--output",
            "path",
            metavar="FILE",
            help="Write to FILE. Its ending picks the format: .txt, .md, .tex, .html, .json, .pdf or .docx.",
        ),
        click.option("--digits", type=int, metavar="N", help="Significant digits.  [default: 6; 15 in JSON]"),
        click.option("--exact", is_flag=True, help="Write out long fractions, in JSON and in --steps."),
        click.option(
            "--fragment", is_flag=True, help="Write Markdown, LaTeX or HTML to include in your own document."
        ),
    )
    @functools.wraps(callback)
    def call_with_output(**arguments: Any) -> Any:
        output = OutputOptions(
            **{
                field.name: arguments.pop(field.name)
                for field in fields(OutputOptions)
                if field.name in arguments
            }
        )
        return callback(output=output, **arguments)

    return call_with_output


add_steps_options = combine_options(
    click.option("--steps", is_flag=True, help="Show the worked solution."),
    click.option("--notation", metavar="NAME|FILE", help="Use a book's notation, or your own."),
    click.option("--only", metavar="SECTION,...", help="Work only these sections or quantities."),
    click.option("--title", metavar="TEXT", help="The title of the worked solution."),
    click.option("--heading-level", type=int, default=1, metavar="N", help="The level of --title, 1 to 4."),
)

add_handout_options = combine_options(
    click.option("--blanks", is_flag=True, help="Make a handout, with steps left out."),
    click.option(
        "--key", metavar="FILE", help="Also write the handout's key to FILE, or with - to standard output."
    ),
)

add_alpha_option = click.option(
    "--alpha", default="0.05", show_default=True, metavar="LEVEL", help="The significance level."
)

add_alternative_option = click.option(
    "--alternative",
    default="two-sided",
    show_default=True,
    metavar="SIDE",
    help="For a t test: two-sided, greater or less.",
)

add_data_options = combine_options(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    click.option("--header", metavar="LINE", help="The line that holds the column names."),
    click.option("--names", metavar="A,B,C", help="The column names, for a file without a header."),
    click.option("--rows", metavar="FIRST..LAST|all", help="The lines that hold data, such as 2..6,8..12."),
    click.option("--columns", metavar="A,B", help="The columns to read, by name or position."),
    click.option("--labels", metavar="A,B", help="Columns in which each distinct text is a level."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."),
    click.option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1250."),
)
