"""The `exactstat` command group: subcommand lookup, and the mapping from exceptions to exit statuses."""

import gc
import importlib
import io
import os
import pkgutil
import sys

import click

from exactstat.cli import commands
from exactstat.errors import InputError, format_list, suggest_choices

STATUS_BAD_INPUT = 2
STATUS_INTERRUPTED = 130
STATUS_BROKEN_PIPE = 141

GC_THRESHOLD = 500_000


class LazyCommandGroup(click.Group):
    """A group that imports each command on first use, to shorten start-up."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        names = self.list_commands(ctx)
        if cmd_name not in names:
            raise click.UsageError(
                f"There is no command {cmd_name!r}. {suggest_choices(cmd_name, names)}", ctx
            )
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").run_command
        # By default, click truncates a summary instead of wrapping it.
        command.short_help = command.get_short_help_str(limit=200)
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except click.NoSuchOption as error:
            raise self._explain_unknown_option(ctx, error) from None
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(STATUS_BAD_INPUT)
        except MemoryError:
            click.echo("Error: This needs more memory than there is. Use fewer rows or columns.", err=True)
            ctx.exit(STATUS_BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(STATUS_INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(STATUS_BROKEN_PIPE)
        except OSError as error:
            click.echo(
                f"Error: {error.filename or 'Cannot write the result'}: {error.strerror or error}.", err=True
            )
            _discard_output()
            ctx.exit(STATUS_BAD_INPUT)

    def _explain_unknown_option(self, ctx: click.Context, error: click.NoSuchOption) -> click.UsageError:
        """Return an error that names the commands that have the option, as for `regress --pairs`, or else
        `error`.
        """
        command_names = [
            name
            for name in self.list_commands(ctx)
            if any(error.option_name in option.opts for option in self.get_command(ctx, name).params)
        ]
        message = (
            f"{error.option_name} is an option of {format_list(command_names)}, "
            f"not of {ctx.invoked_subcommand}."
        )
        return click.UsageError(message, error.ctx) if command_names else error


def _discard_output() -> None:
    """Redirect standard output to the null device, so that the flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="exactstat")
def exactstat() -> None:
    """Exact ANOVA and regression: fractions for answers, and proofs for every n.

    \b
    Examples:
      exactstat example sales
      exactstat regress sales.csv "sales ~ population" --steps
      exactstat anova chemtech.csv "units ~ method" --pairs tukey
    """


def _replace_closed_streams() -> None:
    """Python sets a standard stream to None if its descriptor is closed.

    A closed output is replaced by a read-only descriptor, so that writing a result fails with `OSError`.
    """
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stdout is None:
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def main() -> None:
    _replace_closed_streams()
    # Reports contain characters such as √ and ≈, which a redirected stream on Windows cannot encode.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Loading the libraries creates many objects and little garbage, so collections would only cost time.
    gc.set_threshold(GC_THRESHOLD)
    # By default, BLAS's idle threads spin for a tenth of a second, on the cores that reading a file needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        exactstat()
    finally:
        gc.freeze()
