"""Convert the Markdown of a template to document blocks, with each placeholder filled in."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.tree import SyntaxTreeNode

from exactstat.arithmetic.value import Value
from exactstat.documents.macros import DEFINITION_COMMAND
from exactstat.errors import InputError
from exactstat.exercises.specification import parse_integer_option, split_items
from exactstat.exercises.templates.answer_layout import build_cell_table
from exactstat.exercises.templates.data_layout import build_data_table, build_grouped_table
from exactstat.exercises.templates.model import Passage, TemplateLine
from exactstat.exercises.templates.parser import MAX_DECIMAL_PLACES
from exactstat.exercises.templates.records import describe_choices
from exactstat.exercises.templates.tex import TexContext, parse_display_tex, parse_inline_tex
from exactstat.exercises.templates.variants import TemplateVariant
from exactstat.render.document import (
    MAX_HEADING_LEVEL,
    Block,
    Code,
    Emphasis,
    Figure,
    Heading,
    ItemList,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    Text,
    Verbatim,
)
from exactstat.render.math import Math, Numeral, UprightText
from exactstat.solutions.displayed_values import format_inline
from exactstat.solutions.notation import Notation
from exactstat.solutions.value_formatting import format_to_places

_ROUNDING = re.compile(r"(?P<name>.+?)\s+round\s+(?P<places>\S+)")
_PLOT = re.compile(r"plot(?:\s+(?P<section>\S+))?")
_DATA_LAYOUT = re.compile(r"data(?: long| (?P<response>.+?) by (?P<factors>.+))?")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


class ProseRenderer:
    """Renders the passages of one variant in reading order, since a macro holds from its definition on."""

    def __init__(self, variant: TemplateVariant, digits: int, notation: Notation) -> None:
        self._variant, self._digits, self._notation = variant, digits, notation
        self._tex_context = TexContext(self._format_math_placeholder)
        self._passage: Passage
        self._line: TemplateLine

    def render_passage(self, passage: Passage) -> list[Block]:
        self._passage, self._line = passage, passage.line
        try:
            return list(self._convert_block(passage.node))
        except InputError:
            with self._line.locate_errors():
                raise

    def _convert_block(self, node: SyntaxTreeNode) -> Iterator[Block]:
        match node.type:
            case "paragraph":
                yield from self._convert_paragraph(node.children[0])
            case "heading":
                # The variant's own heading is at level 1.
                level = min(int(node.tag[1]) + 1, MAX_HEADING_LEVEL)
                yield Heading(self._convert_inline(node.children[0]), level)
            case "display_math":
                self._track_line(node)
                yield from parse_display_tex(node.content, self._tex_context)
            case "bullet_list" | "ordered_list":
                yield from self._convert_list(node)
            case "table":
                header, *rows = (
                    [cell.children[0] for cell in row.children]
                    for part in node.children
                    for row in part.children
                )
                yield Table(
                    list(map(self._convert_inline, header)),
                    [list(map(self._convert_cell, row)) for row in rows],
                )
            case "blockquote":
                yield Note("", [*self._convert_block(child) for child in node.children])
            case "fence":
                yield Verbatim(node.content.rstrip("\n"))

    def _convert_paragraph(self, inline: SyntaxTreeNode) -> Iterator[Block]:
        """Split the paragraph at each display, table and hard line break."""
        if inline.content.strip() in (r"\newpage", r"\pagebreak"):
            yield PageBreak()
            return
        if DEFINITION_COMMAND.match(inline.content):
            self._track_line(inline)
            yield from parse_display_tex(inline.content, self._tex_context)
            return
        text: list[Text] = []
        for child in (*inline.children, None):
            content = [] if child is None or child.type == "hardbreak" else self._convert_span(child)
            if isinstance(content, list):
                if any(not isinstance(item, str) or item.strip() for item in text):
                    yield Paragraph(text)
                text = []
                yield from content
            elif text or not isinstance(content, str):
                text.append(content)
            elif content.strip():
                text.append(content.lstrip())

    def _convert_list(self, node: SyntaxTreeNode) -> Iterator[Block]:
        items = [[*self._convert_block(child) for child in item.children] for item in node.children]
        is_numbered, start = node.type == "ordered_list", int(node.attrs.get("start", 1))
        texts = [blocks[0].text for blocks in items if len(blocks) == 1 and isinstance(blocks[0], Paragraph)]
        if len(texts) == len(items) and start == 1:
            yield ItemList(texts, is_numbered)
            return
        for number, blocks in enumerate(items, start):
            yield from prefix_blocks(f"{number}." if is_numbered else "•", blocks)

    def _convert_cell(self, inline: SyntaxTreeNode) -> Text:
        return Numeral(inline.content) if _NUMBER.fullmatch(inline.content) else self._convert_inline(inline)

    def _convert_inline(self, node: SyntaxTreeNode) -> Text:
        spans: list[Text] = []
        for child in node.children:
            if isinstance(content := self._convert_span(child), list):
                raise InputError("A table or a display cannot be inside a heading, a cell or emphasis.")
            spans.append(content)
        return spans[0] if len(spans) == 1 else tuple(spans)

    def _convert_span(
        self, node: SyntaxTreeNode
    ) -> str | Math | Emphasis | Strong | Code | tuple[Text, ...] | list[Block]:
        """Return inline text or, as a list, blocks."""
        self._track_line(node)
        match node.type:
            case "softbreak" | "hardbreak":
                return " "
            case "em":
                return Emphasis(self._convert_inline(node))
            case "strong":
                return Strong(self._convert_inline(node))
            case "code_inline":
                return Code(node.content)
            case "link":
                text, address = self._convert_inline(node), str(node.attrs["href"])
                return address if text == address else (text, f" ({address})")
            case "image":
                raise InputError("A template cannot include an image. Remove it.")
            case "unclosed_display":
                raise InputError("$$ is not closed in its paragraph. Put the display on lines of its own.")
            case "inline_math":
                return parse_inline_tex(node.content, self._tex_context)
            case "display_math":
                return list(parse_display_tex(node.content, self._tex_context))
            case "placeholder":
                return self._evaluate_placeholder(node.content)
        if "{{" in node.content:
            raise InputError("A placeholder is not closed on its line. End it with }}.")
        return node.content

    def _track_line(self, node: SyntaxTreeNode) -> None:
        located = node
        while not located.map and located.parent and not located.parent.is_root:
            located = located.parent
        if located.map:
            offset = node.meta.get("line_offset", 0)
            self._line = TemplateLine(self._line.template_name, located.map[0] + offset + 1)

    def _format_math_placeholder(self, expression: str) -> Math:
        content = self._evaluate_placeholder(expression)
        if isinstance(content, list):
            raise InputError(f"{{{{ {expression} }}}} is a table or a plot, so it cannot be inside math.")
        return UprightText(content) if isinstance(content, str) else content

    def _evaluate_placeholder(self, expression: str) -> str | Math | list[Block]:
        settings, variant = self._passage.settings, self._variant
        dataset = variant.find_dataset(settings)
        if expression == "variant":
            return str(variant.number)
        if plot := _PLOT.fullmatch(expression):
            return self._find_plots(plot["section"] or "")
        if layout := _DATA_LAYOUT.fullmatch(expression):
            if dataset is None:
                raise InputError("There are no data here. Set data or generate.")
            if layout["response"]:
                return [build_grouped_table(dataset, layout["response"], split_items(layout["factors"], ""))]
            has_model = expression == "data" and ("formula" in settings or dataset.generated is not None)
            analysis = variant.get_output(settings, self._line).analysis if has_model else None
            return [build_data_table(dataset, analysis)]
        if dataset and dataset.generated and expression.startswith("story"):
            texts = dataset.generated.texts
            if expression not in texts:
                raise InputError(
                    f"There is no text {expression!r}. {describe_choices(expression, list(texts))}"
                )
            return texts[expression]

        name, places = expression, None
        if rounding := _ROUNDING.fullmatch(expression):
            name, places = (
                rounding["name"],
                parse_integer_option(rounding["places"], "round", 0, MAX_DECIMAL_PLACES),
            )

        def format_value(value: Value | str) -> str | Math:
            if isinstance(value, str):
                return value
            return format_inline(value, self._digits) if places is None else format_to_places(value, places)

        cells = variant.get_output(settings, self._line).find_cells(name, includes_p_values=True)
        if len(cells) == 1:
            return format_value(cells[0].value)
        return [build_cell_table(cells, self._notation, lambda cell: format_value(cell.value))]

    def _find_plots(self, section_key: str) -> list[Block]:
        """Return the figures in the section `section_key` of the worked solution."""
        output = self._variant.get_output(self._passage.settings, self._line)
        figures: dict[str, list[Block]] = {}
        for section in output.build_sections(section_key):
            for block in section.blocks:
                if isinstance(block, Figure):
                    figures.setdefault(section.key, []).append(block)
        if section_key not in figures:
            raise InputError(
                f"There is no plot {section_key!r}. {describe_choices(section_key, list(figures))}"
                if figures
                else "This analysis has no plot."
            )
        return figures[section_key]


def prefix_blocks(marker: Text, blocks: Sequence[Block]) -> list[Block]:
    """Put `marker` at the start of the first paragraph of `blocks`, or on a line of its own before them."""
    if blocks and isinstance(blocks[0], Paragraph):
        return [Paragraph([marker, " ", blocks[0].text]), *blocks[1:]]
    return [Paragraph(marker), *blocks]
