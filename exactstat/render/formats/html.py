"""Write a self-contained HTML page without scripts, or a fragment for another page."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files

from exactstat.render.characters import escape_controls, split_printable_lines
from exactstat.render.document import (
    Block,
    Code,
    Document,
    Emphasis,
    EquationChain,
    Figure,
    Heading,
    ItemList,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Text,
    Verbatim,
    flatten_text,
    to_plain_text,
)
from exactstat.render.images import drop_undrawable_figures, render_data_url
from exactstat.render.layout.brackets import flatten_row, lay_out_math
from exactstat.render.layout.chains import break_chain, split_terms
from exactstat.render.layout.tables import split_at_point
from exactstat.render.layout.typeset import (
    MAX_CHAIN_WIDTH,
    MAX_TABLE_WIDTH,
    AlignedNumber,
    get_rows,
    lay_out_exact_prefix,
    lay_out_table,
    measure_math,
    measure_text,
)
from exactstat.render.math import Math, MathRow
from exactstat.render.math_writers.mathml import write_mathml

PAGE_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
:root {{ color-scheme: light dark; }}
body {{ max-width: 46rem; margin: 2.5rem auto; padding: 0 1rem; font-size: 1.1rem; }}
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


@cache
def load_stylesheet() -> str:
    """Return the CSS, all of which is scoped to `div.exactstat`."""
    return files("exactstat.render.formats").joinpath("document.css").read_text(encoding="utf-8")


@cache
def _load_font_face() -> str:
    directory = files("exactstat.render") / "fonts"
    data_url = f"data:font/woff2;base64,{b64encode((directory / 'math.woff2').read_bytes()).decode()}"
    return (directory / "math.css").read_text(encoding="utf-8").replace("math.woff2", data_url)


def build_stylesheet(body: str) -> str:
    """Return the CSS for the HTML `body`, with the math font embedded if `body` contains math.

    Without a math font, a browser cannot stretch a radical or a bracket, and √(a/b) reads as √a/b.
    """
    return load_stylesheet() + (_load_font_face() if "<math" in body else "")


def write_document(document: Document, fragment: bool) -> str:
    body = write_body(document)
    if fragment:
        return f"<style>\n{build_stylesheet(body)}</style>\n{body}\n"
    title = escape(to_plain_text(document.title)) or "exactstat"
    return PAGE_TEMPLATE.format(title=title, style=build_stylesheet(body), body=body)


def write_body(document: Document) -> str:
    """Return the HTML of `document` without CSS, for a page that includes `load_stylesheet()`."""
    writer = HtmlWriter(write_mathml, escape)
    title = f"<h1>{writer.format_inline(document.title)}</h1>\n" if document.title else ""
    # Jupyter runs MathJax over a page, and would parse dollar signs in user text as math.
    classes = "exactstat tex2jax_ignore mathjax_ignore"
    content = writer.format_blocks(drop_undrawable_figures(document.blocks))
    return f'<div class="{classes}">\n{title}{content}\n</div>'


@dataclass(frozen=True)
class HtmlWriter:
    """Formats blocks as HTML. `format_math` takes a laid-out node and an `is_display` flag."""

    format_math: Callable[[Math, bool], str]
    escape_text: Callable[[str], str]

    def format_inline(self, text: Text) -> str:
        result = ""
        for element in flatten_text(text):
            match element:
                case str():
                    result += self.escape_text(escape_controls(element))
                case Math():
                    result += self._format_breakable_math(
                        flatten_row(lay_out_math(element, "inline")), is_display=False
                    )
                case Code(code):
                    result += f"<code>{self.escape_text(escape_controls(code))}</code>"
                case Emphasis(inner):
                    result += f"<em>{self.format_inline(inner)}</em>"
                case Strong(inner, tone):
                    result += f'<strong class="{tone}">{self.format_inline(inner)}</strong>'
        return result

    def _format_breakable_math(self, nodes: list[Math], is_display: bool) -> str:
        """Split wide math into one element per term, because browsers never wrap a `math` element."""
        segments = split_terms(nodes) if measure_math(MathRow(nodes)) > 24 else [nodes]
        return "<wbr>".join(self.format_math(MathRow(segment), is_display) for segment in segments)

    def format_blocks(self, blocks: Sequence[Block]) -> str:
        has_contents = any(isinstance(block, TableOfContents) for block in blocks)
        parts = []
        for index, block in enumerate(blocks):
            match block:
                case Heading(text, level):
                    anchor = f' id="section-{index}"' if has_contents else ""
                    parts.append(f"<h{level + 1}{anchor}>{self.format_inline(text)}</h{level + 1}>")
                case TableOfContents(depth):
                    links = "\n".join(
                        f'<li class="level-{entry.level}">'
                        f'<a href="#section-{heading_index}">{self.format_inline(entry.text)}</a></li>'
                        for heading_index, entry in enumerate(blocks)
                        if isinstance(entry, Heading) and entry.level <= depth
                    )
                    parts.append(f'<nav aria-label="Contents"><ul>\n{links}\n</ul></nav>')
                case _:
                    parts.append(self._format_block(block))
        return "\n".join(parts)

    def _format_block(self, block: Block) -> str:
        match block:
            case Paragraph(text):
                return f"<p>{self.format_inline(text)}</p>"
            case ItemList(items, is_numbered):
                tag = "ol" if is_numbered else "ul"
                return f"<{tag}>{''.join(f'<li>{self.format_inline(item)}</li>' for item in items)}</{tag}>"
            case Table():
                return self._format_table(block)
            case EquationChain():
                return self._format_chain(block)
            case Note(_, blocks, tone):
                heading = f"<p>{self.format_inline(block.heading)}</p>\n" if block.heading else ""
                return f'<div class="note {tone}" role="note">\n{heading}{self.format_blocks(blocks)}\n</div>'
            case Verbatim(text):
                return "<pre>" + self.escape_text("\n".join(split_printable_lines(text))) + "</pre>"
            case Figure(caption):
                alt_text = self.escape_text(to_plain_text(caption))
                image = f'<img src="{render_data_url(block, "svg")}" alt="{alt_text}">'
                return f"<figure>{image}<figcaption>{self.format_inline(caption)}</figcaption></figure>"
            case PageBreak():
                return '<div class="page-break"></div>'
        raise TypeError(f"Unsupported block type: {type(block).__name__}")

    def _format_chain(self, chain: EquationChain) -> str:
        """Format `chain` as a table, which aligns the signs even if the host page removes the CSS."""
        left, lines = break_chain(chain, MAX_CHAIN_WIDTH - 4, measure_math, "display")
        rows = []
        for index, line in enumerate(lines):
            left_cell = self.format_math(left, True) if left and not index else ""
            css_class = "run-on" if line.is_continuation else "side"
            right_cell = f'<span class="{css_class}">{self._format_breakable_math(line.nodes, True)}</span>'
            reason = f' <span class="reason">{self.format_inline(line.reason)}</span>' if line.reason else ""
            rows.append(f"<tr><td>{left_cell}</td><td><div>{right_cell}{reason}</div></td></tr>")
        return (
            '<div class="scroll"><table class="chain" role="presentation">\n'
            + "\n".join(rows)
            + "\n</table></div>"
        )

    def _format_cell(self, cell: Text | AlignedNumber) -> str:
        if not isinstance(cell, AlignedNumber):
            return self.format_inline(cell)
        integer_part, fraction_part = map(escape, split_at_point(cell.number))
        decimals, _, exponent = fraction_part.partition("e")
        if exponent or cell.right_padding > 0.1:
            # Equal widths for all fractional parts of a column align the decimal points in any font.
            width = (
                measure_math(lay_out_math(cell.number, "inline"))
                - measure_text(integer_part)
                + cell.right_padding
            )
            scale = f"\u2009×\u200910<sup>{exponent.removeprefix('+')}</sup>" if exponent else ""
            fraction_part = f'<span class="tail" style="min-width:{width:.2f}ch">{decimals}{scale}</span>'
        number = "\u2007" * round(cell.left_padding) + integer_part + fraction_part
        return self.format_math(lay_out_exact_prefix(cell.exact), False) + number if cell.exact else number

    def _format_table(self, table: Table) -> str:
        parts = [f'<p class="caption">{self.format_inline(table.caption)}</p>'] if table.caption else []
        for part in lay_out_table(table, MAX_TABLE_WIDTH):
            header = "".join(
                f'<th scope="col" class="{column.align}">{self.format_inline(column.header)}</th>'
                for column in part
            )
            css_classes = [column.align + " number" * column.is_numeric for column in part]
            rows = []
            for index, row in enumerate(get_rows(part)):
                cells = "".join(
                    f'<td class="{css_class}">{self._format_cell(cell)}</td>'
                    for css_class, cell in zip(css_classes, row, strict=True)
                )
                rows.append(
                    f'<tr class="total">{cells}</tr>'
                    if index == table.first_total_index
                    else f"<tr>{cells}</tr>"
                )
            head = f"<thead><tr>{header}</tr></thead>" if table.header else ""
            parts += [
                '<div class="scroll"><table class="data">',
                head,
                "<tbody>",
                *rows,
                "</tbody></table></div>",
            ]
        return "\n".join(parts)
