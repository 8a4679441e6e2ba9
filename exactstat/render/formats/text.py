"""Write plain text, optionally with ANSI colours for a terminal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from typing import TextIO
lazy from shutil import get_terminal_size

from exactstat.render.characters import escape_controls, get_display_width, pad_text, split_printable_lines
from exactstat.render.document import (
    Block,
    Code,
    Diagnostic,
    Document,
    Emphasis,
    EquationChain,
    ExactCell,
    Heading,
    ItemList,
    Listing,
    Note,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Text,
    Verbatim,
)
from exactstat.render.layout.chains import CONTINUATION_INDENT, break_chain
from exactstat.render.layout.tables import (
    TableColumn,
    count_visible_rows,
    fit_columns,
    get_columns,
    minimize_part_count,
    split_at_point,
)
from exactstat.render.math import Math, MathRow, Numeral
from exactstat.render.math_writers.text import join_horizontally, write_text_lines

DEFAULT_WIDTH, MIN_WIDTH, MAX_WIDTH = 80, 40, 160
INDENT = "    "

_BOLD, _DIM, _ITALIC, _CYAN = "1", "2", "3", "36"
_TONE_STYLES = {"plain": _BOLD, "good": "1;32", "bad": "1;31", "warning": "1;33"}
# A placeholder for a non-breaking space. It cannot occur in text, where control characters are escaped.
_NO_BREAK_SPACE = "\0"


def write_document(document: Document, width: int = DEFAULT_WIDTH, colour: bool = False) -> str:
    writer = _TextWriter(width, colour, document)
    title = writer.format_heading(document.title, "═") if document.title else []
    return "".join(
        line.rstrip(" ") + "\n" for line in _join_line_groups([title, writer.format_blocks(document.blocks)])
    )


def print_document(document: Document, stream: TextIO) -> None:
    width, colour = DEFAULT_WIDTH, False
    if stream.isatty():
        width = max(MIN_WIDTH, min(MAX_WIDTH, get_terminal_size().columns))
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    text = write_document(document, width, colour)
    try:
        stream.write(text)
    except UnicodeEncodeError:
        # A Windows pipe or the C locale cannot encode ≈ or Σ, so write UTF-8, as for a saved file.
        stream.flush()
        stream.buffer.write(text.encode())
    stream.flush()


@dataclass(frozen=True)
class _TextWriter:
    width: int
    colour: bool
    document: Document

    def apply_style(self, text: str, style: str) -> str:
        """Apply the ANSI `style` to each word of `text` separately, so that no style spans a line break."""
        if not self.colour or not style:
            return text
        return " ".join(word and f"\x1b[{style}m{word}\x1b[0m" for word in text.split(" "))

    def format_inline(self, text: Text, style: str = "") -> str:
        match text:
            case str():
                return self.apply_style(escape_controls(text), style)
            case Math():
                return self.apply_style(_format_inline_math(text), style)
            case Code(code):
                return self.apply_style(escape_controls(code), _CYAN)
            case Emphasis(inner):
                return self.format_inline(inner, f"{style};{_ITALIC}".lstrip(";"))
            case Strong(inner, tone):
                return self.format_inline(inner, _TONE_STYLES[tone])
        return "".join(self.format_inline(element, style) for element in text)

    def format_paragraph(self, text: Text, style: str = "", prefix: str = "") -> list[str]:
        """Wrap `text` with a hanging indent after `prefix`. The width is capped for readability."""
        lines = _wrap_text(
            self.format_inline(text, style), min(self.width, DEFAULT_WIDTH + 20) - get_display_width(prefix)
        )
        return [
            (" " * get_display_width(prefix) if index else prefix) + line for index, line in enumerate(lines)
        ]

    def format_heading(self, text: Text, rule: str) -> list[str]:
        lines = self.format_paragraph(text, _BOLD)
        return [*lines, self.apply_style(rule * max(map(get_display_width, lines)), _DIM)]

    def format_blocks(self, blocks: Sequence[Block]) -> list[str]:
        groups: list[list[str]] = []
        for is_compact, group in groupby(blocks, lambda block: isinstance(block, Diagnostic)):
            rendered = [self.format_block(block) for block in group]
            groups += [[*lines for lines in rendered]] if is_compact else rendered
        return _join_line_groups(groups)

    def format_block(self, block: Block) -> list[str]:
        match block:
            case Heading(text, level):
                return (
                    self.format_heading(text, "─" if level == 1 else "╌")
                    if level < 3
                    else self.format_paragraph(text, _BOLD)
                )
            case TableOfContents(depth):
                headings = self.document.get_headings(depth)
                return [
                    line
                    for entry in headings
                    for line in self.format_paragraph(entry.text, prefix="  " * entry.level)
                ]
            case Paragraph(text):
                return self.format_paragraph(text)
            case ItemList(items, is_numbered):
                digit_count = len(str(len(items)))
                prefixes = (
                    f"  {n:{digit_count}}. " if is_numbered else "  • " for n in range(1, len(items) + 1)
                )
                pairs = zip(prefixes, items, strict=True)
                return [line for prefix, item in pairs for line in self.format_paragraph(item, prefix=prefix)]
            case Table():
                return self.format_table(block)
            case EquationChain():
                return self.format_chain(block)
            case Diagnostic(title, blocks):
                nested_writer = replace(self, width=self.width - len(INDENT))
                details = (INDENT + line for detail in blocks for line in nested_writer.format_block(detail))
                return [self.format_inline(title).replace(_NO_BREAK_SPACE, " "), *details]
            case Listing(text):
                return split_printable_lines(text)
            case Note():
                return self.format_note(block)
            case Verbatim(text):
                return [INDENT + line for line in split_printable_lines(text)]
        return []

    def format_note(self, note: Note) -> list[str]:
        nested_writer, style = replace(self, width=self.width - 2), _TONE_STYLES[note.tone]
        mark = self.apply_style(note.mark, style)
        title = nested_writer.format_paragraph(note.title, style, mark) if note.title or mark else []
        bar = self.apply_style(
            {"plain": "│", "bad": "█"}.get(note.tone, "┃"), _DIM if style == _BOLD else style
        )
        return [f"{bar} {line}" for line in (*title, *nested_writer.format_blocks(note.blocks))]

    def format_chain(self, chain: EquationChain) -> list[str]:
        max_width = self.width - len(INDENT)
        left, lines = break_chain(
            chain, max_width, lambda node: get_display_width(write_text_lines(node)[0]), "text"
        )
        left_box = write_text_lines(left) if left else [""]
        boxes = []
        for index, line in enumerate(lines):
            prefix = (
                left_box
                if index == 0
                else [" " * (get_display_width(left_box[0]) + CONTINUATION_INDENT * line.is_continuation)]
            )
            boxes.append(join_horizontally([prefix, write_text_lines(MathRow(line.nodes))]))

        reasons = [self.format_inline(line.reason, _DIM) for line in lines]
        box_widths = [get_display_width(box[0]) for box in boxes]
        fitting_widths = [
            box_width
            for box_width, reason in zip(box_widths, reasons, strict=True)
            if reason and box_width + 4 + get_display_width(reason) <= max_width
        ]
        reason_column = max(fitting_widths, default=0) + 4
        result: list[str] = []
        for box, reason, box_width in zip(boxes, reasons, box_widths, strict=True):
            if result and len(box) > 1:
                result.append("")
            if reason and box_width + 4 <= reason_column <= max_width - get_display_width(reason):
                box[len(box) // 2] += " " * (reason_column - box_width) + reason.replace(_NO_BREAK_SPACE, " ")
            elif reason:
                indent = " " * min(get_display_width(left_box[0]) + 5, max_width // 3)
                box += [indent + part for part in _wrap_text(reason, max_width - len(indent))]
            result += box
        return [INDENT + line for line in result]

    def format_table(self, table: Table) -> list[str]:
        caption = self.format_paragraph(table.caption, _ITALIC) if table.caption else []
        return _join_line_groups([caption, *minimize_part_count(table, self.format_table_parts)])

    def format_table_parts(self, table: Table) -> list[list[str]]:
        columns = get_columns(table)
        headers = [self.format_inline(column.header, _BOLD) for column in columns]
        bodies = [self.format_cells(column) for column in columns]
        natural_widths = [
            max(map(get_display_width, (head, *body))) for head, body in zip(headers, bodies, strict=True)
        ]
        gap = 3 if sum(natural_widths) + 3 * (len(columns) - 1) <= self.width else 2
        min_widths = natural_widths
        if gap == 2:
            words = (" ".join((head, *body)).split(" ") for head, body in zip(headers, bodies, strict=True))
            min_widths = [max(map(get_display_width, column)) for column in words]

        parts = []
        for widths in fit_columns(natural_widths, min_widths, table.key_column_count, self.width, gap):
            column_specs = [(width, columns[index].align) for index, width in widths.items()]
            rule = self.apply_style(
                "─" * min(self.width, sum(widths.values()) + gap * (len(widths) - 1)), _DIM
            )
            lines = (
                [*_format_row([headers[index] for index in widths], column_specs, gap), rule]
                if table.header
                else []
            )
            row_count = count_visible_rows(table, widths)
            for row_index, cells in enumerate(
                zip(*(bodies[index][:row_count] for index in widths), strict=True)
            ):
                if row_index and row_index == table.first_total_index:
                    lines.append(rule)
                lines += _format_row(cells, column_specs, gap)
            parts.append(lines)
        return parts

    def format_cells(self, column: TableColumn) -> list[str]:
        """Format the cells of `column`, padding numbers to align their decimal points."""
        decimals = [cell.decimal if isinstance(cell, ExactCell) else cell for cell in column.cells]
        split_numbers = [split_at_point(cell) if isinstance(cell, Numeral) else None for cell in decimals]
        prefixes = [
            f"{cell.exact} {cell.sign} " if isinstance(cell, ExactCell) else "" for cell in column.cells
        ]
        integer_width = fraction_width = prefix_width = 0
        if column.align == "d":
            integer_width = max(
                (len(split_number[0]) for split_number in split_numbers if split_number), default=0
            )
            fraction_width = max(
                (len(split_number[1]) for split_number in split_numbers if split_number), default=0
            )
            prefix_width = max(map(get_display_width, prefixes), default=0)

        # An exact value too long for the page goes on a line of its own, above its decimal.
        is_too_wide = prefix_width + integer_width + fraction_width > self.width - 20
        texts = []
        for cell, split_number, prefix in zip(column.cells, split_numbers, prefixes, strict=True):
            if split_number is None:
                texts.append("" if cell is None or isinstance(cell, ExactCell) else self.format_inline(cell))
                continue
            number = (split_number[0].rjust(integer_width) + split_number[1].ljust(fraction_width)).replace(
                " ", _NO_BREAK_SPACE
            )
            if is_too_wide and prefix:
                number = f"{prefix[:-3].replace(' ', _NO_BREAK_SPACE)} {prefix[-2]}{_NO_BREAK_SPACE}{number}"
            elif prefix:
                number = self.apply_style(prefix.replace(" ", _NO_BREAK_SPACE), _CYAN) + number
            texts.append(number)
        return texts


def _join_line_groups(groups: Sequence[list[str]]) -> list[str]:
    """Concatenate the non-empty `groups` of lines, separated by empty lines."""
    return [line for group in groups if group for line in ("", *group)][1:]


def _format_inline_math(node: Math) -> str:
    """Format `node` with non-breaking spaces. Long math may wrap, except within 3 × 10⁻⁹."""
    text = str(node)
    return (
        text.replace(" ", _NO_BREAK_SPACE)
        if len(text) <= MIN_WIDTH - 10
        else text.replace(" × 10", f"{_NO_BREAK_SPACE}×{_NO_BREAK_SPACE}10")
    )


def _wrap_text(text: str, width: int) -> list[str]:
    """Wrap `text` to `width` at spaces. Words and numbers are never split."""
    if get_display_width(text) <= width:
        return [text.replace(_NO_BREAK_SPACE, " ")]
    lines, line_width = [""], 0
    for word in text.split(" "):
        word_width = get_display_width(word)
        if line_width and line_width + 1 + word_width > width:
            lines.append("")
            line_width = 0
        lines[-1] += " " + word if line_width else word
        line_width += word_width + bool(line_width)
    return [line.replace(_NO_BREAK_SPACE, " ") for line in lines]


def _format_row(cells: Sequence[str], column_specs: Sequence[tuple[int, str]], gap: int) -> list[str]:
    cell_lines = [_wrap_text(cell, width) for cell, (width, _) in zip(cells, column_specs, strict=True)]
    return [
        (" " * gap).join(
            pad_text(text, *column_spec) for text, column_spec in zip(line, column_specs, strict=True)
        )
        for line in zip_longest(*cell_lines, fillvalue="")
    ]
