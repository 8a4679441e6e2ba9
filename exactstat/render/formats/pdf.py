"""Write PDF by generating and compiling Typst source."""

from collections.abc import Sequence
from importlib.resources import files

from exactstat.errors import InputError
from exactstat.render.characters import split_printable_lines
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
from exactstat.render.images import drop_undrawable_figures, render_image
from exactstat.render.layout.brackets import lay_out_math
from exactstat.render.layout.chains import ChainLine, break_chain
from exactstat.render.layout.typeset import (
    COLUMN_GAP,
    MAX_CHAIN_WIDTH,
    MAX_TABLE_WIDTH,
    NOTE_INSET,
    TONE_COLOURS,
    AlignedNumber,
    TypesetColumn,
    allows_page_break,
    flag_lead_ins,
    get_rows,
    lay_out_exact_prefix,
    lay_out_table,
    measure_math,
    measure_part,
)
from exactstat.render.math import Math, MathRow, UprightText
from exactstat.render.math_writers.typst import quote_string, write_typst

_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}


def write_document(document: Document) -> bytes:
    try:
        import typst
    except ImportError:
        raise InputError("Writing PDF needs typst. Install it with: pip install typst") from None
    return bytes(typst.compile(write_source(document).encode()))


def write_source(document: Document) -> str:
    title = f"#document-title[{_write_inline(document.title)}]\n\n" if document.title else ""
    body = title + _write_blocks(drop_undrawable_figures(document.blocks), inset=0)
    template = files("exactstat.render.formats").joinpath("document.typ").read_text(encoding="utf-8")
    return (
        f"#set document(title: {quote_string(to_plain_text(document.title))}, date: none)\n{template}{body}\n"
    )


def _write_math(node: Math, is_display: bool = False) -> str:
    text = write_typst(node)
    return f"$display({text})$" if is_display and text else f"${text.strip()}$"


def _write_inline(text: Text) -> str:
    result = ""
    for element in flatten_text(text):
        match element:
            case str():
                result += f"#{quote_string(element)};"
            case Math():
                node = lay_out_math(element, "inline")
                result += f"#box({_write_math(node)});" if measure_math(node) < 24 else _write_math(node)
            case Code(code):
                result += f"#raw({quote_string(code)});"
            case Emphasis(inner):
                result += f"#emph[{_write_inline(inner)}];"
            case Strong(inner, tone):
                fill = "" if tone == "plain" else f', fill: rgb("{TONE_COLOURS[tone]}")'
                result += f'#text(weight: "bold"{fill})[{_write_inline(inner)}];'
    return result


def _write_blocks(blocks: Sequence[Block], inset: int) -> str:
    parts = []
    for block, is_lead_in in flag_lead_ins(blocks):
        text = _write_block(block, inset)
        parts.append(f"#block(sticky: true)[{text}]" if is_lead_in else text)
    return "\n\n".join(parts)


def _write_block(block: Block, inset: int) -> str:
    match block:
        case Heading(text, level):
            return f"#heading(level: {level})[{_write_inline(text)}]"
        case TableOfContents(depth):
            return f"#outline(depth: {depth})"
        case Paragraph(text):
            return _write_inline(text)
        case ItemList(items, is_numbered):
            entries = ", ".join(f"[{_write_inline(item)}]" for item in items)
            return f"#{'enum' if is_numbered else 'list'}({entries})"
        case Table():
            parts = enumerate(lay_out_table(block, MAX_TABLE_WIDTH - inset - COLUMN_GAP))
            return "\n".join(_write_table(block, part, not index) for index, part in parts)
        case EquationChain():
            left, lines = break_chain(block, MAX_CHAIN_WIDTH - inset, measure_math, "display")
            rows = (
                f"({_write_chain_line(line)}, {2 * line.is_continuation}em, [{_write_inline(line.reason)}])"
                for line in lines
            )
            return f"#chain({_write_math(left, True) if left else '[]'}, {', '.join(rows)})"
        case Note(_, blocks, tone):
            heading = _write_inline(block.heading)
            body = _write_blocks(blocks, inset + NOTE_INSET)
            return f'#note(rgb("{TONE_COLOURS[tone]}"), {str(tone == "bad").lower()}, [{heading}], [{body}])'
        case Verbatim(text):
            return f"#raw(block: true, {_quote_lines(split_printable_lines(text))})"
        case Figure(caption):
            svg_lines = render_image(block, "svg").decode().splitlines()
            return f"#plot({_quote_lines(svg_lines)}, [{_write_inline(caption)}])"
        case PageBreak():
            return "#pagebreak(weak: true)"
    raise TypeError(f"Unsupported block type: {type(block).__name__}")


def _write_chain_line(line: ChainLine) -> str:
    # Without an empty left operand, the + that starts a continuation line would be spaced as unary.
    return _write_math(
        MathRow([UprightText(""), *line.nodes] if line.is_continuation else line.nodes), is_display=True
    )


def _write_cell(cell: Text | AlignedNumber) -> str:
    if not isinstance(cell, AlignedNumber):
        return f"[{_write_inline(cell)}]"
    exact = (
        f"{_write_math(lay_out_exact_prefix(cell.exact))}#h({cell.left_padding / 2 + 0.28:.2f}em)"
        if cell.exact
        else ""
    )
    return f"box[{exact}{_write_math(lay_out_math(cell.number, 'inline'))}#h({cell.right_padding / 2:.2f}em)]"


def _write_table(table: Table, part: list[TypesetColumn], is_first: bool) -> str:
    widths = "".join(f"{column.width / 2 + 1}em, " if column.is_wrapped else "auto, " for column in part)
    thick_rule, thin_rule = "table.hline(stroke: 0.8pt)", "table.hline(stroke: 0.4pt)"
    rows = [", ".join(map(_write_cell, row)) for row in get_rows(part)]
    if 0 < table.first_total_index < len(rows):
        rows.insert(table.first_total_index, thin_rule)
    header = ", ".join(_write_cell(column.header) for column in part)
    arguments = [
        f"[{_write_inline(table.caption) if is_first else ''}]",
        f"{measure_part(part) / MAX_TABLE_WIDTH:.2f}",
        str(allows_page_break(part)).lower(),
        f"columns: ({widths})",
        f"align: ({''.join(_ALIGNMENTS[column.align] + ', ' for column in part)})",
        f"table.header({thick_rule}, {header}, {thin_rule})" if table.header else thick_rule,
        *rows,
        thick_rule,
    ]
    return "#data(\n" + ",\n".join(arguments) + ")"


def _quote_lines(lines: Sequence[str]) -> str:
    return '"' + "\\n".join(quote_string(line)[1:-1] for line in lines) + '"'
