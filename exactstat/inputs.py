"""Track the files that a result was computed from, so that saving it cannot overwrite one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from exactstat.errors import InputError

type PathName = str | os.PathLike[str]

_tracked_paths: ContextVar[set[str] | None] = ContextVar("tracked_paths", default=None)


def resolve_input_paths(*sources: object) -> frozenset[str]:
    """Return the real paths of those `sources` that are paths, so that they outlast a change of directory."""
    paths = (source for source in sources if isinstance(source, str | os.PathLike))
    return frozenset(os.path.realpath(os.path.expanduser(path)) for path in paths)


@contextmanager
def track_inputs() -> Iterator[set[str]]:
    """Yield a set that collects the paths passed to `record_inputs` within the `with` block."""
    paths: set[str] = set()
    with _tracked_paths.set(paths):
        yield paths


def record_inputs(*paths: PathName) -> None:
    """Add `paths` to the set of the innermost `track_inputs` block, if there is one."""
    if (tracked_paths := _tracked_paths.get()) is not None:
        tracked_paths |= resolve_input_paths(*paths)


def reject_input_overwrite(target: PathName, input_paths: Iterable[str]) -> None:
    """Raise `InputError` if `target` is one of `input_paths`, under any name or link."""
    for path in input_paths:
        with suppress(OSError):
            if os.path.samefile(target, path):
                raise InputError(f"Saving as {target} would overwrite an input. Choose another name.")
