"""Where the library of lessons and contexts lives."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from exactstat.data.text import read_text
from exactstat.documents.model import SourceDocument
from exactstat.documents.parser import parse_document

_PACKAGE = Path(__file__).parents[2]
# Most lessons use one of a few contexts.
_parse_cached = lru_cache(maxsize=32)(parse_document)


def get_library_directory() -> Path:
    """Return the library directory: inside the package in a wheel, and next to it in a checkout."""
    shipped = _PACKAGE / "derivations"
    return shipped if shipped.is_dir() else _PACKAGE.parent / "derivations"


def list_context_directories(beside: Path | None) -> list[Path]:
    """List the directories that `use` searches: `beside` first, then the library."""
    local_directories = [] if beside is None else [beside, beside / "contexts"]
    return [*local_directories, get_library_directory() / "contexts"]


def find_context(name: str, directories: Iterable[Path]) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,100}", name):
        return None
    paths = (directory / f"{name}{ending}" for directory in directories for ending in (".md", ".tex"))
    # A lesson called one-way.md that uses one-way does not mean itself.
    existing_paths = (path for path in paths if path.is_file())
    return next(
        (path for path in existing_paths if path.parent.name == "contexts" or not has_displays(path)), None
    )


def parse_context(path: Path) -> SourceDocument:
    return _parse_cached(read_text(path), path.name)


def has_displays(path: Path) -> bool:
    return any(math.is_display for math in parse_context(path).iterate_math())
