"""A user's notes as prose, TeX and code blocks, in source order."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class NotesMath:
    """TeX with macros expanded. `format_marker(step_number)` precedes the relation sign of each step."""

    tex: str
    is_display: bool
    step_numbers: tuple[int, ...] = ()


@dataclass(frozen=True)
class NotesBlock:
    """A block that ends on `last_line` of `path`. Only a heading has a `level`."""

    kind: Literal["heading", "paragraph", "code", "region start", "region end"]
    parts: tuple[str | NotesMath, ...]
    path: str
    last_line: int
    level: int = 0


# A private-use character, which is removed from the user's own TeX.
MARKER = "\ue100"


def format_marker(step_number: int) -> str:
    return f"\\text{{{MARKER}{step_number}}}"
