"""Escape control characters, and measure and pad text in terminal columns."""

import re
import unicodedata
from functools import cache

from exactstat.newlines import normalize_newlines

# Control codes, line separators, bidirectional controls, surrogates and noncharacters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ANSI_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")


def escape_controls(text: str) -> str:
    """Replace line breaks and tabs in `text` with spaces, and other control characters with escapes."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_escape_control_match, text)


def split_printable_lines(text: str) -> list[str]:
    return [escape_controls(line.expandtabs(4)) for line in normalize_newlines(text).strip("\n").split("\n")]


def get_display_width(text: str) -> int:
    """Return the width of `text` in terminal columns, ignoring ANSI colour codes."""
    if "\x1b" in text:
        text = _ANSI_COLOUR_CODE.sub("", text)
    return len(text) if text.isascii() else sum(map(_get_character_width, text))


def pad_text(text: str, width: int, align: str) -> str:
    """Pad `text` to `width` columns. `align` is "l" for left, "c" for centre, and otherwise right."""
    padding = width - get_display_width(text)
    left_padding = 0 if align == "l" else padding // 2 if align == "c" else padding
    return " " * left_padding + text + " " * (padding - left_padding)


def _escape_control_match(match: re.Match[str]) -> str:
    return " " if match[0] in "\t\n\r\u2028\u2029" else ascii(match[0])[1:-1]


@cache
def _get_character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
