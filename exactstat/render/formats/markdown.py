"""Write Markdown for both GitHub and pandoc, with pipe tables and dollar-delimited math."""

import re
from collections.abc import Sequence

from exactstat.render.characters import escape_controls, get_display_width, pad_text, split_printable_lines
from exactstat.render.document import (
    Block,
    Cell,
    Code,
    Document,
    Emphasis,
    EquationChain,
    ExactCell,
    Figure,
    Heading,
    ItemList,
    Note,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Text,
    Verbatim,
    flatten_text,
    to_plain_text,
)
from exactstat.render.layout.brackets import lay_out_math
from exactstat.render.layout.tables import get_columns
from exactstat.render.layout.typeset import MAX_CHAIN_WIDTH
from exactstat.render.math import Math, MathFraction, MathRoot, Numeral, Sum
from exactstat.render.math_writers.latex import write_latex, write_portable_name
from exactstat.render.math_writers.latex_alignment import build_alignment_rows, join_alignment_rows

_MARKUP = re.compile(r"[\\`*_\[\]{}<>|#$~^&@]|-(?=-)|:(?=[\w+-]+:|:)")
_BLOCK_MARKER = re.compile(r"^(\(?\w{1,9}(?=[.)](?: |$))|(?=[-+:=%]))")
# GitHub resolves Markdown escapes before it parses math, so math that contains one is written as text.
_BACKSLASH_ESCAPE = re.compile(r"\\[&%#$]")
# Quarto would run `r = 0` or `{python} x` as code, but not after a space, which Markdown then drops.
_CODE_PADDING_PATTERN = re.compile(r"`|^r[ #]|^\{")
ALIGNMENT_MARKERS = {"l": ":-", "c": "::", "r": "-:", "d": "-:"}


def write_document(document: Document) -> str:
    return MarkdownWriter().write_document(document)


class MarkdownWriter:
    def write_document(self, document: Document) -> str:
        title = f"# {self._write_inline(document.title)}" if document.title else ""
        return "\n\n".join(filter(None, (title, self._write_blocks(document.blocks, document)))) + "\n"

    def _write_blocks(self, blocks: Sequence[Block], document: Document) -> str:
        return "\n\n".join(filter(None, (self._write_block(block, document) for block in blocks)))

    def _write_block(self, block: Block, document: Document) -> str:
        match block:
            case Heading(text, level):
                return f"{'#' * (level + 1)} {self._write_inline(text)}"
            case TableOfContents(depth):
                headings = document.get_headings(depth)
                top_level = min((entry.level for entry in headings), default=1)
                return "\n".join(
                    f"{'  ' * (entry.level - top_level)}- {self._write_line(entry.text)}"
                    for entry in headings
                )
            case Paragraph(text):
                return self._write_line(text)
            case ItemList(items, is_numbered):
                return "\n".join(
                    f"{f'{n}.' if is_numbered else '-'} {self._write_line(item)}"
                    for n, item in enumerate(items, 1)
                )
            case Table():
                return self._write_table(block)
            case EquationChain():
                return self._write_display(block)
            case Figure(caption, path=path) if path:
                alt_text = _escape_text(to_plain_text(caption))
                return f"![{alt_text}]({path})\\\n{self._write_inline(Emphasis(caption))}"
            case Note(blocks=blocks, heading=heading):
                parts = (self._write_inline(heading), self._write_blocks(blocks, document))
                return "\n".join(
                    f"> {line}".rstrip() for line in "\n\n".join(filter(None, parts)).split("\n")
                )
            case Verbatim(text):
                fence = _make_fence(text, 3)
                return "\n".join((fence, *map(_escape_shortcodes, split_printable_lines(text)), fence))
        return ""

    def _write_display(self, chain: EquationChain) -> str:
        rows = build_alignment_rows(chain, MAX_CHAIN_WIDTH, write_portable_name)
        if len(rows) == 1 and len(rows[0]) == 2:
            source = " ".join(rows[0]).strip()
        else:
            source = "\n".join((r"\begin{aligned}", join_alignment_rows(rows), r"\end{aligned}"))
        source = _replace_thin_spaces(source)
        if _BACKSLASH_ESCAPE.search(source):
            sides = (
                f" {step.sign} {step.right}{f' ({reason})' if (reason := to_plain_text(step.reason)) else ''}"
                for step in chain.steps
            )
            return self._write_line([str(chain.left), *sides])

        # GitHub keeps a matrix's \\ only at a line's end, and a line that starts with a sign opens a list.
        source = re.sub(r"^(?=[-+>])", "{}", source.replace("\\\\ ", "\\\\\n"), flags=re.MULTILINE)
        return f"$$\n{_pad_underscores(source)}\n$$"

    def _write_line(self, text: Text) -> str:
        """Write `text` at the start of a line, escaping a prefix such as `1.` that would open a list."""
        return _BLOCK_MARKER.sub(r"\1\\", self._write_inline(text).strip(), count=1)

    def _write_inline(self, text: Text) -> str:
        elements = flatten_text(text)
        result = ""
        for index, element in enumerate(elements):
            match element:
                case str():
                    result += _escape_text(element)
                case Math():
                    next_element = elements[index + 1] if index + 1 < len(elements) else ""
                    is_delimited = (
                        isinstance(next_element, str)
                        and not next_element[:1].isalnum()
                        and result[-1:] in " ("
                    )
                    result += self._write_math(element, is_delimited)
                case Code(code):
                    fence, padding = _make_fence(code, 1), " " * bool(_CODE_PADDING_PATTERN.search(code))
                    result += (
                        f"{fence}{padding}{_escape_shortcodes(escape_controls(code))}{padding}{fence}"
                        if code
                        else ""
                    )
                case Emphasis(inner) | Strong(inner):
                    # GitHub does not render math inside emphasis.
                    delimiter, content = (
                        ("*", _escape_text(to_plain_text(inner)))
                        if isinstance(element, Emphasis)
                        else ("**", self._write_inline(inner))
                    )
                    result += (
                        content.replace(stripped, f"{delimiter}{stripped}{delimiter}", 1)
                        if (stripped := content.strip())
                        else content
                    )
        return result

    def _write_math(self, node: Math, is_delimited: bool = True) -> str:
        """Write `node` as inline math, or as text if its LaTeX contains Markdown markup or escapes.

        `is_delimited` is false next to a word, where GitHub ignores math delimiters.
        """
        source = _replace_thin_spaces(write_latex(lay_out_math(node, "inline"))).strip()
        if not is_delimited or _is_numeral(node) or not source or re.search(r"\\\W|[|*`]|\{[<>]\}", source):
            return _escape_text(str(node))
        return f"${_pad_underscores(source)}$"

    def _write_cell(self, cell: Cell) -> str:
        if isinstance(cell, ExactCell):
            return f"{self._write_math(cell.exact)} {cell.sign} {cell.decimal}"
        return "" if cell is None else re.sub(r"(?<!\\)\|", r"\\|", self._write_inline(cell))

    def _write_table(self, table: Table) -> str:
        columns = []
        for column in get_columns(table):
            header, *cells = texts = [self._write_cell(cell) for cell in (column.header, *column.cells)]
            width = max(3, *map(get_display_width, texts))
            delimiter_cell = (
                ALIGNMENT_MARKERS[column.align][0] + "-" * (width - 2) + ALIGNMENT_MARKERS[column.align][1]
            )
            columns.append(
                [
                    pad_text(text, width, "l" if column.align == "l" else "r")
                    for text in (header, delimiter_cell, *cells)
                ]
            )
        rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
        return "\n\n".join(filter(None, (self._write_inline(Emphasis(table.caption)), rows)))


def _escape_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", escape_controls(text))


def _replace_thin_spaces(source: str) -> str:
    """GitHub reads `\\,` as an escaped comma, and pandoc up to 3.6 rejects the other thin spaces."""
    return source.replace("\\,", r"\text{ }")


def _escape_shortcodes(code: str) -> str:
    """Quarto expands `{{< ... >}}` even in code, where Markdown has no escapes."""
    return code.replace("{{<", "{{\u2060<")


def _pad_underscores(source: str) -> str:
    """Put spaces around each underscore after a non-word character, so that it cannot open emphasis."""
    return re.sub(r"(?<=\W)_", " _ ", source)


def _is_numeral(node: Math) -> bool:
    match node:
        case MathFraction(Numeral(), Numeral()) | Numeral():
            return True
        case Sum(((_, inner),)) | MathRoot(inner):
            return _is_numeral(inner)
    return False


def _make_fence(text: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])
