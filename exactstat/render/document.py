"""The document model that all formats share. It holds the content, and each writer decides the layout.

    Document("Sales on population", [
        Heading("The slope"),
        Paragraph(["The slope ", make_symbol("b", 1), " is the change in ", Emphasis("sales"), "."]),
        EquationChain(make_symbol("b", 1), [ChainStep("=", sxy / sxx), ChainStep("=", Numeral("5"))]),
        Table(["Source", "MS"], [["Error", ExactCell(make_fraction(85, 3), "≈", Numeral("28.3333"))]]),
    ])

A `str` is plain text: every writer escapes it, and none parses markup in it. Callers round all numbers.
"""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Literal, TextIO

from exactstat.errors import InputError, suggest_choices
from exactstat.render.characters import escape_controls
from exactstat.render.display import Displayable
from exactstat.render.math import Math, Numeral
lazy from exactstat.render.files import has_format_extension, infer_format, write_atomically
lazy from exactstat.render.formats.text import print_document
lazy from exactstat.render.images import LINKED_IMAGE_FORMATS, link_images, save_images

if TYPE_CHECKING:
    from exactstat.render.figures import Panel

type Tone = Literal["plain", "good", "bad", "warning"]

type Text = str | Math | Emphasis | Strong | Code | Sequence[Text]
"""Inline content: one element or a sequence of them. No spaces are inserted between elements."""

type Cell = Text | ExactCell | None

type Block = (
    Heading
    | TableOfContents
    | Paragraph
    | ItemList
    | Table
    | EquationChain
    | Note
    | Verbatim
    | Figure
    | PageBreak
)

TEXT_FORMATS = ("text", "markdown", "latex", "html")
BINARY_FORMATS = ("pdf", "docx")
MAX_HEADING_LEVEL = 3

_TONE_MARKS = {"plain": "", "good": "✓ ", "bad": "✗ ", "warning": "! "}


# Inline elements


@dataclass(frozen=True)
class Emphasis:
    text: Text


@dataclass(frozen=True)
class Strong:
    """Bold text, coloured according to `tone`."""

    text: Text
    tone: Tone = "plain"


@dataclass(frozen=True)
class Code:
    text: str


def flatten_text(text: Text) -> list[str | Math | Emphasis | Strong | Code]:
    """Return the inline elements of `text` as a flat list, omitting empty strings."""
    if isinstance(text, str | Math | Emphasis | Strong | Code):
        return [text] if text else []
    return [*flatten_text(part) for part in text]


def to_plain_text(text: Text) -> str:
    """Return `text` as a single line without styles."""
    return "".join(
        escape_controls(str(element)) if isinstance(element, str | Math) else to_plain_text(element.text)
        for element in flatten_text(text)
    )


# Blocks


@dataclass(frozen=True)
class Heading:
    """A section heading. `level` ranges from 1, directly below the document title, to 3."""

    text: Text
    level: int = 1


@dataclass(frozen=True)
class TableOfContents:
    """A table of the document's headings down to level `depth`."""

    depth: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class ItemList:
    """A bulleted or numbered list."""

    items: Sequence[Text]
    is_numbered: bool = False


@dataclass(frozen=True)
class ExactCell:
    """A table cell with an exact value and its decimal, such as 85/3 ≈ 28.3333. `sign` is = or ≈."""

    exact: Math
    sign: str
    decimal: Numeral


@dataclass(frozen=True)
class Table:
    """A table in which every row has as many cells as `header`, which may be []. None is an empty cell.

    A column that contains a `Numeral` or an `ExactCell` is aligned on the decimal point, and any other is
    left-aligned. `align` overrides this with one letter per column: l, c, r, or d for decimal point. A rule
    is drawn above the last `total_row_count` rows. To fit the page, a table first wraps its text, then
    right-aligns its numbers, and finally is split by columns, with the first `key_column_count` columns
    repeated in each part.
    """

    header: Sequence[Text]
    rows: Sequence[Sequence[Cell]]
    caption: Text = ""
    align: str = ""
    total_row_count: int = 0
    key_column_count: int = 1

    @property
    def first_total_index(self) -> int:
        """The index of the first total row, or `len(rows)` if there is none."""
        return len(self.rows) - self.total_row_count


@dataclass(frozen=True)
class ChainStep:
    """One step of a chain: a relation sign (see `MathRelation`), its right side and an optional reason."""

    sign: str
    right: Math
    reason: Text = ""


@dataclass(frozen=True)
class EquationChain:
    """Displayed math, left = a = b ≈ c, broken into lines to fit the page. `steps` may be empty."""

    left: Math
    steps: Sequence[ChainStep] = ()


@dataclass(frozen=True)
class Note:
    """A callout that contains `blocks`. `tone` selects its colour, and a mark for output without colour."""

    title: Text
    blocks: Sequence[Block] = ()
    tone: Tone = "plain"

    @property
    def mark(self) -> str:
        return _TONE_MARKS[self.tone]

    @property
    def heading(self) -> Text:
        return Strong([self.mark, self.title], self.tone) if self.mark or self.title else ""


@dataclass(frozen=True)
class Diagnostic(Note):
    """A note in compiler style: plain text shows an unwrapped title and no empty lines."""


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Listing(Verbatim):
    """Verbatim text for copying, which the plain text writer does not indent."""


@dataclass(frozen=True)
class LatexSource(Verbatim):
    """LaTeX that the LaTeX writer copies unescaped. It must never contain user input."""


@dataclass(frozen=True)
class Figure:
    """A grid of plots. Some formats omit figures, so no other text may refer to one.

    `panels` is called only when the figure is drawn, so expensive computation belongs inside it.
    """

    caption: Text
    panels: Callable[[], Sequence[Panel]]
    path: str = ""
    """The path of the saved image, for LaTeX and Markdown, which cannot embed images."""


@dataclass(frozen=True)
class PageBreak:
    pass


@dataclass(frozen=True, repr=False)
class Document(Displayable):
    """A title, which may be empty, and blocks. It displays itself in a terminal or a notebook."""

    title: Text
    blocks: Sequence[Block]
    input_paths: frozenset[str] = field(default=frozenset(), kw_only=True, compare=False)
    """The files that `save` refuses to overwrite."""

    def get_headings(self, depth: int) -> list[Heading]:
        return [block for block in self.blocks if isinstance(block, Heading) and block.level <= depth]

    def shift_headings(self, title_level: int) -> Document:
        """Return the document with its title as a heading of `title_level`, for use inside another one.

        Level 1 is that of a title. A heading that would be too deep becomes a bold paragraph.
        """
        if title_level not in range(1, MAX_HEADING_LEVEL + 2):
            raise InputError(
                f"--heading-level must be between 1 and {MAX_HEADING_LEVEL + 1}, not {title_level!r}."
            )
        if title_level == 1:
            return self

        def shift_block(block: Block) -> Block:
            if not isinstance(block, Heading):
                return block
            level = block.level + title_level - 1
            return Heading(block.text, level) if level <= MAX_HEADING_LEVEL else Paragraph(Strong(block.text))

        title = [Heading(self.title, 0)] if self.title else []
        return replace(self, title="", blocks=list(map(shift_block, [*title, *self.blocks])))

    def render(self, format: str = "text", *, fragment: bool = False) -> str:
        """Return the document in `format`: text, markdown, latex or html.

        With `fragment`, return Markdown, LaTeX or HTML for inclusion in another document.
        """
        if format in BINARY_FORMATS:
            raise InputError(f"Format {format!r} is binary. Use save() or to_bytes() instead of render().")
        if format not in TEXT_FORMATS:
            hint = suggest_choices(str(format), TEXT_FORMATS + BINARY_FORMATS)
            raise InputError(f"Unknown format {format!r}. {hint}")
        module_name = "markdown_fragment" if fragment and format == "markdown" else format
        write_document = import_module(f"exactstat.render.formats.{module_name}").write_document
        return str(write_document(self, fragment) if format in ("latex", "html") else write_document(self))

    def to_bytes(self, format: str, *, fragment: bool = False) -> bytes:
        """Return the file content in `format`, which may also be pdf or docx."""
        if format in BINARY_FORMATS:
            return bytes(import_module(f"exactstat.render.formats.{format}").write_document(self))
        return self.render(format, fragment=fragment).encode()

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, fragment: bool = False
    ) -> None:
        """Write the document to `path` atomically. `format` defaults to that of the file extension.

        The plots of a .tex or .md file are saved in a subdirectory next to it.
        """
        format = format or infer_format(path)
        if format not in TEXT_FORMATS + BINARY_FORMATS:
            raise InputError(
                f"Cannot save {os.fspath(path)}: {format!r} is not a document format. "
                "Use the extension .txt, .md, .tex, .html, .pdf or .docx."
            )
        has_links = format in LINKED_IMAGE_FORMATS and has_format_extension(path, format)
        blocks, images = link_images(self.blocks, format) if has_links else (self.blocks, {})
        write_atomically(
            path, replace(self, blocks=blocks).to_bytes(format, fragment=fragment), self.input_paths
        )
        save_images(path, images)

    def print(self, file: TextIO | None = None) -> None:
        """Write to `file`, by default standard output. On a terminal, use colour and the terminal width."""
        print_document(self, file or sys.stdout)

    def _build_display(self) -> Document:
        return self
