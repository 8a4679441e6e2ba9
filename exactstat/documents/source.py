"""Map offsets in parsed text back to locations in source files."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from exactstat.documents.model import SourceLocation, SourceSpan
from exactstat.newlines import normalize_newlines


class SourceFile:
    """`name` is the path that spans report. `path` is None for text that did not come from a file."""

    def __init__(self, name: str, text: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self.text = normalize_newlines(text.removeprefix("\ufeff"))
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate_offset(self, offset: int) -> SourceLocation:
        line = bisect_right(self._line_offsets, offset)
        return SourceLocation(line, offset - self._line_offsets[line - 1] + 1)

    def create_fragment(self) -> Fragment:
        return Fragment(self.text, self, range(len(self.text) + 1))


@dataclass(frozen=True, slots=True)
class Fragment:
    """Text taken from `file`: a range of it, a decoded notebook cell or a macro expansion.

    `file_offsets` has the offset in `file` of each character of `text`, and then that of its end.
    """

    text: str
    file: SourceFile
    file_offsets: Sequence[int]
    cell: int | None = None

    @property
    def has_file_layout(self) -> bool:
        return isinstance(self.file_offsets, range)

    def locate_offset(self, offset: int) -> SourceLocation:
        return self.file.locate_offset(self.file_offsets[max(0, min(offset, len(self.text)))])

    def get_span(self, start: int = 0, end: int | None = None) -> SourceSpan:
        end = len(self.text) if end is None else end
        return SourceSpan(self.file.name, self.locate_offset(start), self.locate_offset(end), self.cell)

    def slice_range(self, start: int, end: int) -> Fragment:
        return Fragment(self.text[start:end], self.file, self.file_offsets[start : end + 1], self.cell)

    def replace_text(self, text: str) -> Fragment:
        """Return a fragment with the same offsets. `text` must have the length of `self.text`."""
        return replace(self, text=text)
