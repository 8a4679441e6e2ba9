"""Write Word documents with native equations. Pandoc generates the file, and `docx_styles` styles it."""

from collections.abc import Sequence
from typing import Any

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
    Tone,
    Verbatim,
    flatten_text,
    to_plain_text,
)
from exactstat.render.formats.docx_styles import apply_styles
from exactstat.render.formats.pandoc import PandocNode, convert_to_docx, make_node
from exactstat.render.images import drop_undrawable_figures, render_data_url
from exactstat.render.layout.brackets import LayoutOperator, flatten_row, lay_out_math
from exactstat.render.layout.chains import CONTINUATION_INDENT, break_chain
from exactstat.render.layout.typeset import (
    COLUMN_GAP,
    MAX_CHAIN_WIDTH,
    MAX_TABLE_WIDTH,
    NOTE_INSET,
    AlignedNumber,
    TypesetColumn,
    allows_page_break,
    flag_lead_ins,
    get_rows,
    lay_out_table,
    measure_math,
)
from exactstat.render.math import Blank, Math, MathRow, Numeral, Power, UprightText
from exactstat.render.math_writers.latex import TEXT_ESCAPES, write_latex

_NO_ATTRIBUTES: list[Any] = ["", [], []]
_ALIGNMENTS = {"l": "AlignLeft", "c": "AlignCenter", "r": "AlignRight"}
_ESCAPES = str.maketrans(TEXT_ESCAPES)
# Word wraps a number that is wider than its cell, so every column is widened by this factor.
_COLUMN_WIDTH_FACTOR = 1.1
# The smaller size is used only if it splits the table into fewer parts.
_CELL_FONT_SIZES = (10, 9)
# LibreOffice reports an equation as invalid if an operator lacks an operand.
_ZERO_WIDTH_SPACE = UprightText("\u200b")


def write_document(document: Document) -> bytes:
    title = [_make_paragraph("Title", _convert_inline(document.title))] if document.title else []
    blocks = _convert_blocks(drop_undrawable_figures(document.blocks), document, tone=None)
    return apply_styles(convert_to_docx([*title, *blocks]))


def _make_style_attributes(name: str) -> list[Any]:
    return ["", [], [["custom-style", name]]]


def _make_paragraph(name: str, inlines: list[PandocNode], tone: Tone | None = None) -> PandocNode:
    """Return a paragraph in the style `name`. Inside a note, `tone` is appended to the style name."""
    return make_node(
        "Div", [_make_style_attributes(f"{name} {tone}" if tone else name), [make_node("Para", inlines)]]
    )


def _make_spacer() -> PandocNode:
    """Return a spacer paragraph, without which Word merges adjacent tables or notes."""
    return _make_paragraph("Gap", [make_node("Str", "\u00a0")])


def _replace_unsupported_node(node: Math) -> Math:
    """LibreOffice draws no line under a blank, and rejects a bracket whose partner is on another line."""
    match node:
        case Blank():
            return UprightText(str(node))
        case LayoutOperator(sign, is_prefix=True) if sign in "()[]{}|‖":
            return UprightText(sign)
        case Power(base, exponent):
            return Power(_replace_unsupported_node(base), exponent)
    return node


def write_equation(math_node: Math) -> str:
    """Return the LaTeX of `math_node` that pandoc converts to an equation for both Word and LibreOffice."""
    nodes = list(map(_replace_unsupported_node, flatten_row(math_node)))
    if nodes and isinstance(first := nodes[0], LayoutOperator) and not first.is_prefix:
        nodes.insert(0, _ZERO_WIDTH_SPACE)
    return write_latex(
        MathRow(nodes),
        lambda name: rf"\text{{{escape_controls(name).translate(_ESCAPES)}}}",
        explicit_groups=True,
    )


def _convert_math(math_node: Math, math_type: str = "InlineMath") -> PandocNode:
    return make_node("Math", [make_node(math_type), write_equation(math_node)])


def _convert_inline(text: Text) -> list[PandocNode]:
    result = []
    for element in flatten_text(text):
        match element:
            case str() | Numeral() | Blank():
                result.append(make_node("Str", escape_controls(str(element))))
            case Math():
                result.append(_convert_math(lay_out_math(element, "inline")))
            case Code(code):
                result.append(make_node("Code", [_NO_ATTRIBUTES, escape_controls(code)]))
            case Emphasis(inner):
                result.append(make_node("Emph", _convert_inline(inner)))
            case Strong(inner, tone):
                result.append(
                    make_node("Span", [_make_style_attributes(f"Verdict {tone}"), _convert_inline(inner)])
                )
    return result


def _convert_blocks(blocks: Sequence[Block], document: Document, tone: Tone | None) -> list[PandocNode]:
    parts = []
    for block, is_lead_in in flag_lead_ins(blocks):
        if is_lead_in and isinstance(block, Paragraph):
            parts.append(_make_paragraph("Lead", _convert_inline(block.text), tone))
        else:
            parts += _convert_block(block, document, tone)
    return parts


def _convert_block(block: Block, document: Document, tone: Tone | None) -> list[PandocNode]:
    match block:
        case Heading(text, level):
            return [make_node("Header", [level, _NO_ATTRIBUTES, _convert_inline(text)])]
        case TableOfContents(depth):
            return [
                _make_paragraph(f"Contents {entry.level}", _convert_inline(entry.text))
                for entry in document.get_headings(depth)
            ]
        case Paragraph(text):
            return [_make_paragraph("Prose", _convert_inline(text), tone)]
        case ItemList(items, is_numbered):
            entries = [[make_node("Plain", _convert_inline(item))] for item in items]
            numbering = [1, make_node("Decimal"), make_node("Period")]
            return [
                make_node("OrderedList", [numbering, entries])
                if is_numbered
                else make_node("BulletList", entries)
            ]
        case Table(caption=caption):
            parts = [_make_paragraph("Table Title", _convert_inline(caption))] if caption else []
            parts_by_font_size = {
                font_size: lay_out_table(
                    block, int(_get_max_table_width(font_size) / _COLUMN_WIDTH_FACTOR) - COLUMN_GAP
                )
                for font_size in _CELL_FONT_SIZES
            }
            font_size = min(parts_by_font_size, key=lambda font_size: len(parts_by_font_size[font_size]))
            for part in parts_by_font_size[font_size]:
                parts += [_convert_table(block, part, font_size), _make_spacer()]
            return parts
        case EquationChain():
            return _convert_chain(block, tone)
        case Note(blocks=blocks, tone=note_tone, heading=heading):
            heading_nodes = [_make_paragraph("Prose", _convert_inline(heading), note_tone)] if heading else []
            return [*heading_nodes, *_convert_blocks(blocks, document, note_tone), _make_spacer()]
        case Verbatim(text):
            return [make_node("CodeBlock", [_NO_ATTRIBUTES, "\n".join(split_printable_lines(text))])]
        case Figure(caption):
            source = render_data_url(block, "png")
            image = make_node(
                "Image", [_NO_ATTRIBUTES, [make_node("Str", to_plain_text(caption))], [source, ""]]
            )
            return [_make_paragraph("Plot", [image]), _make_paragraph("Plot Title", _convert_inline(caption))]
        case PageBreak():
            return [make_node("RawBlock", ["openxml", '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'])]
    raise TypeError(f"Unsupported block type: {type(block).__name__}")


def _convert_chain(chain: EquationChain, tone: Tone | None) -> list[PandocNode]:
    """Return one equation per line, to allow page breaks. Each is indented to the first relation sign."""
    left, lines = break_chain(chain, MAX_CHAIN_WIDTH - 2 * NOTE_INSET, measure_math, "display")
    left_width = round(measure_math(left)) if left else 0
    parts = []
    for index, line in enumerate(lines):
        nodes = [left, *line.nodes] if left and not index else line.nodes
        indent = left_width + CONTINUATION_INDENT * line.is_continuation if index else 0
        parts.append(
            _make_paragraph(f"Equation {indent}", [_convert_math(MathRow(nodes), "DisplayMath")], tone)
        )
        if line.reason:
            parts.append(
                _make_paragraph(
                    f"Reason {left_width + CONTINUATION_INDENT}", _convert_inline(line.reason), tone
                )
            )
    return parts


def _convert_cell(cell: Text | AlignedNumber) -> list[PandocNode]:
    if not isinstance(cell, AlignedNumber):
        # Pandoc gives an empty cell a taller paragraph.
        return _convert_inline(cell or _ZERO_WIDTH_SPACE.text)
    return [make_node("Str", format_number_cell(cell))]


def format_number_cell(cell: AlignedNumber) -> str:
    """Return the text of `cell`, padded to align its decimal point in a right-aligned column."""

    def make_padding(width: float) -> str:
        """Return figure and punctuation spaces of `width` digits. A word joiner keeps them in the cell."""
        return "\u2007" * int(width + 0.2) + "\u2008" * (0.3 < width % 1 < 0.8) + "\u2060" * (width > 0.3)

    prefix = f"{cell.exact.exact} {cell.exact.sign}\u00a0" if cell.exact else ""
    number = str(cell.number).replace(" ", "\u00a0")
    return prefix + make_padding(cell.left_padding) + number + make_padding(cell.right_padding)


def _get_max_table_width(font_size: int) -> float:
    """Return the line width in digits at `font_size` points."""
    return MAX_TABLE_WIDTH * _CELL_FONT_SIZES[0] / font_size


def _convert_table(table: Table, part: list[TypesetColumn], font_size: int) -> PandocNode:
    style = f"Cell {font_size} Long" if allows_page_break(part) else f"Cell {font_size}"

    def convert_row(cells: Sequence[Text | AlignedNumber]) -> list[Any]:
        contents = ([_make_paragraph(style, _convert_cell(cell))] for cell in cells)
        return [
            _NO_ATTRIBUTES,
            [[_NO_ATTRIBUTES, make_node("AlignDefault"), 1, 1, content] for content in contents],
        ]

    widths = [_COLUMN_WIDTH_FACTOR * (column.width + COLUMN_GAP) + 0.5 for column in part]
    page_width = max(_get_max_table_width(font_size), sum(widths))
    column_specs = [
        [make_node(_ALIGNMENTS[column.align]), make_node("ColWidth", width / page_width)]
        for column, width in zip(part, widths, strict=True)
    ]
    rows = [convert_row(cells) for cells in get_rows(part)]
    footer_index = table.first_total_index
    head = [_NO_ATTRIBUTES, [convert_row([column.header for column in part])] if table.header else []]
    body, foot = [_NO_ATTRIBUTES, 0, [], rows[:footer_index]], [_NO_ATTRIBUTES, rows[footer_index:]]
    return make_node("Table", [_NO_ATTRIBUTES, [None, []], column_specs, head, [body], foot])
