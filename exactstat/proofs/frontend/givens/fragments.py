"""Cutting a given line into its parts without losing their places."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from exactstat.documents.macros import Macro
from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import MathError

# Inferred declarations are parsed again for each step that needs them.
_parse_cached = lru_cache(maxsize=4096)(parse_math)


@dataclass(frozen=True)
class TokenFragment:
    """Part of a line, which knows where it is."""

    text: str
    location: SourceLocation
    macros: Mapping[str, Macro]

    def slice_text(self, start: int, end: int | None = None) -> TokenFragment:
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return TokenFragment(text.strip(), self.location.advance_past(self.text[:start]), self.macros)

    def split_at(self, pattern: str) -> tuple[TokenFragment, TokenFragment | None]:
        match = re.search(pattern, self.text)
        return (self.slice_text(0, match.start()), self.slice_text(match.end())) if match else (self, None)

    def split_items(self) -> Iterator[TokenFragment]:
        """The parts between commas that are outside all brackets."""
        depth = start = 0
        for position, sign in enumerate(self.text):
            depth += (sign in "([{") - (sign in ")]}")
            if sign == "," and depth == 0 and self.text[position - 1 : position] != "\\":
                yield self.slice_text(start, position)
                start = position + 1
        yield self.slice_text(start)

    def parse_math(self) -> tree.Node:
        return (
            parse_math(self.text, self.location, self.macros)
            if self.macros
            else _parse_cached(self.text, self.location)
        )

    def build_error(self, reason: str) -> MathError:
        return MathError(reason, self.location)
