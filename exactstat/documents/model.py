"""The result of `parse_document`: a flat sequence of immutable blocks in reading order."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from exactstat.documents.macros import Macro

type DocumentFormat = Literal["markdown", "latex", "notebook"]


class SourceLocation(NamedTuple):
    """A line and a column, both counted from 1."""

    line: int = 1
    column: int = 1

    def advance_past(self, text: str) -> SourceLocation:
        """Return the location that follows `text`, if `text` starts at this one."""
        if "\n" in text:
            return SourceLocation(self.line + text.count("\n"), len(text) - text.rfind("\n"))
        return SourceLocation(self.line, self.column + len(text))

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}"


@dataclass(frozen=True)
class SourceSpan:
    """A range of the file `path`, with `end` exclusive. `cell` is a notebook's cell number, from 1."""

    path: str
    start: SourceLocation
    end: SourceLocation
    cell: int | None = None


@dataclass(frozen=True)
class SourceText:
    """Text whose first character is at `span.start`.

    `locate_offset` maps an offset in `text` to the raw file. It is None if `text` has the file's layout.
    """

    text: str
    span: SourceSpan
    locate_offset: Callable[[int], SourceLocation] | None = field(
        default=None, kw_only=True, compare=False, repr=False
    )

    def map_location(self, location: SourceLocation) -> SourceLocation:
        """Map `span.start.advance(text[:offset])` to the location of `offset` in the raw file."""
        if self.locate_offset is None:
            return location
        line_index = location.line - self.span.start.line
        line_offset = sum(len(line) + 1 for line in self.text.split("\n", line_index)[:line_index])
        first_column = 1 if line_index else self.span.start.column
        return self.locate_offset(line_offset + location.column - first_column)


@dataclass(frozen=True)
class MathBlock(SourceText):
    """Unexpanded TeX, and the `macros` in scope. With `splits_lines`, each line is a row of the display."""

    is_display: bool
    macros: Mapping[str, Macro] = field(compare=False, repr=False)
    splits_lines: bool = False


@dataclass(frozen=True)
class Sentence:
    """Prose without markup, inline math and displays. Every display is in exactly one sentence."""

    parts: tuple[str | MathBlock, ...]
    span: SourceSpan
    starts_paragraph: bool


@dataclass(frozen=True)
class SourceHeading:
    """A section title. The title of the document has `level` 0."""

    level: int
    parts: tuple[str | MathBlock, ...]
    span: SourceSpan


@dataclass(frozen=True)
class RegionStart:
    """The start of a theorem, example, callout or the like. Each has a matching `RegionEnd`."""

    kind: str
    title: str
    span: SourceSpan


@dataclass(frozen=True)
class RegionEnd:
    span: SourceSpan


@dataclass(frozen=True)
class GivenBlock(SourceText):
    """The content of a `given` fence or of one `%given` line."""

    macros: Mapping[str, Macro] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Directive:
    """A `skip` or `mistake` comment. It applies to the next display, and `skip` also to a given fence."""

    name: Literal["skip", "mistake"]
    span: SourceSpan


@dataclass(frozen=True)
class CodeBlock:
    """Code, or with `is_output` the text output of a notebook cell."""

    text: str
    language: str
    span: SourceSpan
    is_output: bool = False


@dataclass(frozen=True)
class RawBlock:
    """The source of a table. It precedes the sentences of the table's cells."""

    text: str
    format: Literal["html", "latex", "markdown"]
    span: SourceSpan


@dataclass(frozen=True)
class ParseProblem:
    """A part of the document that was not parsed, and the cause."""

    message: str
    span: SourceSpan
    kind: Literal["unclosed", "include", "limit"]


type Block = (
    Sentence
    | SourceHeading
    | RegionStart
    | RegionEnd
    | GivenBlock
    | Directive
    | CodeBlock
    | RawBlock
    | ParseProblem
)


@dataclass(frozen=True)
class SourceDocument:
    """`blocks` has the included files spliced in. `sources` maps the path of each span to its raw text."""

    name: str
    format: DocumentFormat
    blocks: tuple[Block, ...]
    sources: Mapping[str, str] = field(repr=False)

    def iterate_math(self) -> Iterator[MathBlock]:
        """Yield the inline math and the displays of all sentences and headings."""
        for block in self.blocks:
            if isinstance(block, Sentence | SourceHeading):
                yield from (part for part in block.parts if isinstance(part, MathBlock))
