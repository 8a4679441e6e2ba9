"""A file of a document as its readers see it: lines of text, and the formulas that stand in them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from exactstat.documents.model import (
    Block,
    CodeBlock,
    Directive,
    MathBlock,
    RawBlock,
    Sentence,
    SourceDocument,
    SourceHeading,
    SourceSpan,
)

# Terminal colour codes, also as they look once pasted, and zero-width characters.
_INVISIBLE = re.compile(r"(?:\x1b|␛|\^\[)\[[\d;?]{0,40}[A-Za-z]|[\u00ad\u200b-\u200f\u2060\ufeff]")
_THIN_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[\u2009\u202f](?=\d{3}(?!\d))")
_WIDE_CHARACTER = re.compile("[\u00a0\u2002-\u200a\u202f\u3000\uff01-\uff5e]")
_LATEX_COMMENT = re.compile(
    r"(?s)(\\begin\{([vV]erbatim|lstlisting)\}(?:(?!\\begin\{).)*?\\end\{\2\})|(?<![\\\d])%[^\n]*"
)
_HTML_COMMENT = re.compile(
    r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|<(script|style)\b(?:[^<]++|<(?!/?\1))*+</\1>"
)
_FIRST_WORD = re.compile(r"\s*(%|per cent\b|[a-z]+)")
# Subscripts and superscripts in pandoc's Markdown, as in F~2,27~ and 10^-5^.
_SUBSCRIPT = re.compile(r"~(?<=[^\s~]~)((?:[\w.,()/*]|\\ ){1,30})~")
_SUPERSCRIPT = re.compile(r"\^(?<=[^\s^]\^)([-−]?\d{1,4})\^")


@dataclass(frozen=True)
class SourceFormula:
    """TeX that starts at `line` of its view. It `is_excluded` by a `skip` or `mistake` directive."""

    text: str
    line: int
    is_excluded: bool = False
    next_word: str = ""
    """The word after an inline formula, which may be the unit of its last number."""


@dataclass
class SourceView:
    """Lines are counted from 1. In `prose_lines`, an `@` stands in for each formula."""

    path: str
    lines: list[str] = field(default_factory=list)
    prose_lines: list[str] = field(default_factory=list)
    formulas: list[SourceFormula] = field(default_factory=list)
    file_lines: list[int] = field(default_factory=list)
    """For a notebook, the line of the file that holds each line of the view."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def get_file_line(self, line: int) -> int:
        return self.file_lines[line - 1] if self.file_lines else line

    def relocate_references(self, message: str) -> str:
        """Rewrite each "line N" of `message` as a line of the file."""
        if not self.file_lines:
            return message
        return re.sub(
            r"(?<=\b[Ll]ine )\d+",
            lambda match: str(self.get_file_line(min(int(match[0]), len(self.lines)))),
            message,
        )


def build_views(document: SourceDocument) -> list[SourceView]:
    """Return one view for the main file, and one for each file that it includes."""
    blocks_by_path: dict[str, list[Block]] = {document.name: []}
    for block in document.blocks:
        blocks_by_path.setdefault(block.span.path, []).append(block)
    views = []
    for path, blocks in blocks_by_path.items():
        is_main = path == document.name
        if any(block.span.cell for block in blocks) or (is_main and document.format == "notebook"):
            views.append(_build_notebook_view(path, blocks))
        else:
            is_latex = document.format == "latex" if is_main else path.lower().endswith((".tex", ".rnw"))
            views.append(_build_text_view(path, document.sources.get(path, ""), blocks, is_latex=is_latex))
    return views


def _build_text_view(path: str, source: str, blocks: Sequence[Block], *, is_latex: bool) -> SourceView:
    masked_lines = source.split("\n")
    formulas = []
    for math, formula in _iterate_math(blocks):
        if math.span.path == path:
            _mask_span(masked_lines, math.span)
            text = _strip_comments(math.text, is_latex=is_latex)
            formulas.append(replace(formula, text=_normalize_text(text)))
    lines, prose_lines = (
        _normalize_text(_strip_comments(text, is_latex=is_latex)).split("\n")
        for text in (source, "\n".join(masked_lines))
    )
    return SourceView(path, lines, prose_lines, formulas)


def _iterate_math(blocks: Sequence[Block]) -> Iterator[tuple[MathBlock, SourceFormula]]:
    has_directive = False
    for block in blocks:
        has_directive |= isinstance(block, Directive)
        parts = block.parts if isinstance(block, Sentence | SourceHeading) else ()
        for part, following in pairwise((*parts, "")):
            if isinstance(part, MathBlock):
                word = (
                    _FIRST_WORD.match(following)
                    if isinstance(following, str) and not part.is_display
                    else None
                )
                is_excluded = has_directive and part.is_display
                yield (
                    part,
                    SourceFormula(part.text, part.span.start.line, is_excluded, word[1] if word else ""),
                )
                has_directive &= not part.is_display


def _mask_span(lines: list[str], span: SourceSpan) -> None:
    """Leave a symbol on each line of `span`, so that the text around it is not parsed as a calculation."""
    for number in range(span.start.line, span.end.line + 1):
        line = lines[number - 1]
        start = span.start.column - 1 if number == span.start.line else 0
        end = span.end.column - 1 if number == span.end.line else len(line)
        lines[number - 1] = line[:start] + "@".ljust(end - start)[: end - start] + line[end:]


def _build_notebook_view(path: str, blocks: Sequence[Block]) -> SourceView:
    view = SourceView(path)
    formulas = {id(math): formula for math, formula in _iterate_math(blocks)}

    def append_text(text: str, span: SourceSpan, prose: str | None = None) -> None:
        lines = [*_normalize_text(text).split("\n"), ""]
        view.lines += lines
        view.prose_lines += lines if prose is None else [*_normalize_text(prose).split("\n"), ""]
        view.file_lines += (min(span.start.line + index, span.end.line) for index in range(len(lines)))

    previous: Block | None = None
    for block in blocks:
        match block:
            case CodeBlock(is_output=True):
                # pandas ends the header of a wrapped frame with a backslash.
                append_text(re.sub(r"(?m)(?<=  )\\$", "", block.text), block.span)
            case CodeBlock():
                # The prompt separates two printouts, and marks the code as no part of either.
                append_text(re.sub(r"(?m)^", ">>> ", block.text), block.span)
            case RawBlock() if not _is_text_output(previous):
                append_text(block.text, block.span)
            case Sentence() | SourceHeading():
                if isinstance(previous, RawBlock) and block.span.start < previous.span.end:
                    continue  # a cell of the table, which is already in the view
                text = prose = "# " if isinstance(block, SourceHeading) else ""
                for part in block.parts:
                    if isinstance(part, MathBlock):
                        line = len(view.lines) + text.count("\n") + 1
                        view.formulas.append(
                            replace(formulas[id(part)], text=_normalize_text(part.text), line=line)
                        )
                        text += f"${part.text}$"
                        prose += "@" + "\n@" * part.text.count("\n")
                    else:
                        text, prose = text + part, prose + part
                append_text(text, block.span, prose)
        previous = block
    return view


def _is_text_output(block: Block | None) -> bool:
    """Whether `block` is the plain-text form of the HTML output after it, and not a one-line placeholder."""
    return isinstance(block, CodeBlock) and block.is_output and "\n" in block.text.strip()


def _strip_comments(text: str, *, is_latex: bool) -> str:
    if is_latex:
        return _LATEX_COMMENT.sub(lambda match: match[1] or "", text)
    return _HTML_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def _normalize_text(text: str) -> str:
    """Remove invisible characters from `text`, and normalise spaces and scripts. Line breaks are kept."""
    if not text.isascii() or "\x1b" in text or "^[" in text:
        text = _THIN_THOUSANDS_SEPARATOR.sub("", _INVISIBLE.sub("", text))
        text = _WIDE_CHARACTER.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _SUBSCRIPT.sub(lambda match: "_{" + match[1].replace("\\ ", " ") + "}", text)
    return _SUPERSCRIPT.sub(r"^{\1}", text)
