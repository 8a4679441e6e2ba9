"""Progress indicators on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from time import monotonic
lazy from shutil import get_terminal_size

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

SPINNER_DELAY_SECONDS = 1.0
REFRESH_INTERVAL_SECONDS = 0.1


@contextmanager
def show_spinner(message: str, source: str | None = None) -> Iterator[None]:
    """Show `message` and the elapsed time after `SPINNER_DELAY_SECONDS`, if standard error is a terminal.

    The name of the input `source` follows `message`. Nothing is shown while the user types that input.
    """
    if source is not None:
        message += " standard input" if source == "-" else f" {source}"
    if not sys.stderr.isatty() or (source == "-" and sys.stdin.isatty()):
        yield
        return
    stop_event = threading.Event()
    spinner_thread = threading.Thread(target=_animate_spinner, args=(message, stop_event), daemon=True)
    spinner_thread.start()
    try:
        yield
    finally:
        stop_event.set()
        spinner_thread.join()


def _animate_spinner(message: str, stop_event: threading.Event) -> None:
    start_time = monotonic()
    if stop_event.wait(SPINNER_DELAY_SECONDS):
        return
    line = ""
    for frame in cycle("|/-\\"):
        # A line that wrapped could not be overwritten.
        line = f"{frame} {message} ({monotonic() - start_time:.0f} s)"[: get_terminal_size().columns - 1]
        print("\r" + line, end="", file=sys.stderr, flush=True)
        if stop_event.wait(REFRESH_INTERVAL_SECONDS):
            break
    print("\r" + " " * len(line) + "\r", end="", file=sys.stderr, flush=True)


@contextmanager
def show_progress_bar(description: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback for the completed count and the total, or None if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    columns = SpinnerColumn(), description, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)
