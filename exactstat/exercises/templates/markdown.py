"""The Markdown dialect of templates: CommonMark with tables, TeX math, fenced divs and placeholders."""

import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from exactstat.documents.delimiters import (
    DISPLAY_OPENER,
    find_display_closer,
    find_inline_closer,
    is_escaped_bracket,
)

PLACEHOLDER = re.compile(r"\{\{\s*+(?P<expression>[^{}\n]*?)\s*+\}\}")

_DIV_FENCE = re.compile(r":{3,}+\s*+(?P<attributes>.*)")
_INLINE_OPENER = re.compile(r"\$|\\\(")


def parse_blocks(text: str) -> Sequence[SyntaxTreeNode]:
    """Return the top-level blocks of `text`. Each fence of a div is a leaf of type `div_fence`."""
    return SyntaxTreeNode(_create_parser().parse(text)).children


@cache
def _create_parser() -> MarkdownIt:
    # Without `code`, indented text is prose. Without `lheading`, a line of math such as `=` is no underline.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading"])
    interrupted = {"alt": ["paragraph", "blockquote", "list", "reference"]}
    parser.block.ruler.before("table", "div_fence", _parse_div_fence, interrupted)  # type: ignore[arg-type]
    parser.block.ruler.before("table", "display", _parse_display, interrupted)  # type: ignore[arg-type]
    parser.inline.ruler.before("escape", "math", _parse_math)
    parser.inline.ruler.before("escape", "placeholder", _parse_placeholder)
    return parser


def _parse_div_fence(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    start = state.bMarks[start_line] + state.tShift[start_line]
    if (match := _DIV_FENCE.match(state.src, start, state.eMarks[start_line])) is None:
        return False
    if not silent:
        token = state.push("div_fence", "", 0)
        token.info, token.map = match["attributes"].rstrip(": \t"), [start_line, start_line + 1]
        state.line = start_line + 1
    return True


def _parse_display(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a display on lines of its own, so that a line of it that starts with + is no list item."""
    display = _match_display(state.src, state.bMarks[start_line] + state.tShift[start_line])
    if display is None:
        return False
    tex, end = display
    last_line = next((line for line in range(start_line, end_line) if state.eMarks[line] >= end), None)
    if last_line is None or state.src[end : state.eMarks[last_line]].strip():
        return False
    if not silent:
        token = state.push("display_math", "", 0)
        token.content, token.map = tex, [start_line, last_line + 1]
        state.line = last_line + 1
    return True


def _match_display(text: str, position: int) -> tuple[str, int] | None:
    """Return the TeX and the end offset of the display that starts at `position`."""
    opener = DISPLAY_OPENER.match(text, position)
    if opener is None or is_escaped_bracket(text, position):
        return None
    if (closer := find_display_closer(text, opener[0], opener.end())) is None:
        return None
    is_environment = opener[0].startswith(r"\begin")
    return text[position : closer.end] if is_environment else text[opener.end() : closer.start], closer.end


def _parse_math(state: StateInline, silent: bool) -> bool:
    if display := _match_display(state.src, state.pos):
        return _push_inline(state, silent, "display_math", *display)
    if state.src.startswith("$$", state.pos):
        return _push_inline(state, silent, "unclosed_display", "", state.pos + 2)
    opener = _INLINE_OPENER.match(state.src, state.pos)
    if opener and (closer := find_inline_closer(state.src, opener[0], opener.end(), is_markdown=True)):
        return _push_inline(state, silent, "inline_math", state.src[opener.end() : closer.start], closer.end)
    return False


def _parse_placeholder(state: StateInline, silent: bool) -> bool:
    match = PLACEHOLDER.match(state.src, state.pos)
    return match is not None and _push_inline(state, silent, "placeholder", match["expression"], match.end())


def _push_inline(state: StateInline, silent: bool, token_type: str, content: str, end: int) -> bool:
    if not silent:
        token = state.push(token_type, "", 0)
        token.content, token.meta = content, {"line_offset": state.src.count("\n", 0, state.pos)}
    state.pos = end
    return True
