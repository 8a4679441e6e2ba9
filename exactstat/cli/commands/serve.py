from contextlib import suppress
from importlib.util import find_spec
lazy import threading
lazy import webbrowser

import click

from exactstat.errors import InputError
lazy from exactstat.web.app import run_server
lazy from exactstat.web.pool import RequestLimits


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, show_default=True, help="0 takes any free port."
)
@click.option(
    "--time-limit",
    type=click.IntRange(1, 86_400),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Stop a request that takes longer.",
)
@click.option(
    "--memory-limit",
    type=click.IntRange(50, 1_000_000),
    default=2000,
    show_default=True,
    metavar="MB",
    help="Stop a request that takes more.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def run_command(port: int, time_limit: int, memory_limit: int, no_browser: bool) -> None:
    """Open a page that does all this without a terminal.

    It runs on this computer alone, needs no network, and stores nothing. Ctrl+C stops it.

    \b
    Example:
      exactstat serve
    """
    if missing_packages := [name for name in ("psutil", "starlette", "uvicorn") if not find_spec(name)]:
        raise InputError(
            f"serve requires packages that are not installed. Run: pip install {' '.join(missing_packages)}"
        )

    def announce_address(address: str) -> None:
        click.echo(f"The page is at {address} until you press Ctrl+C.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        run_server(port, RequestLimits(time_limit, memory_limit), announce_address)
