"""The question sheet, the key and the marking scheme of a template's variants."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, Value
from exactstat.exercises.templates.answer_layout import (
    build_cell_table,
    can_tabulate,
    describe_cell,
)
from exactstat.exercises.templates.model import Passage, QuestionStart, Template
from exactstat.exercises.templates.prose import ProseRenderer, prefix_blocks
from exactstat.exercises.templates.quantities import REJECT, CommandOutput, ResultCell
from exactstat.exercises.templates.tolerances import (
    GUARD_PLACES,
    choose_decimal_places,
    compute_accepted_range,
)
from exactstat.exercises.templates.variants import AskedQuantity, TemplateVariant, VariantPart
from exactstat.exercises.templates.working import NotationSource, WorkingBuilder
from exactstat.render.document import (
    Block,
    Cell,
    Code,
    Document,
    Emphasis,
    Heading,
    ItemList,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    Text,
)
from exactstat.render.math import Blank, Numeral, make_list, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import format_equation, format_inline, is_displayed_exactly
from exactstat.solutions.notation import read_notation
from exactstat.solutions.value_formatting import format_input_value

SCHEME_NOTE = (
    "Also accept a number that is right to fewer digits, unless its part sets the decimals, "
    "and one that follows from the student's earlier answers."
)

type AnswerFormatter = Callable[[VariantPart, AskedQuantity], Text]
"""Returns the content of an answer's field: a blank, a value or the gap of a quiz."""


@dataclass(frozen=True)
class RenderedItem:
    """The blocks of one passage, question heading or part. Only the key may show `solution`."""

    blocks: Sequence[Block]
    solution: Sequence[Block] = ()
    part: VariantPart | None = None


class VariantRenderer:
    def __init__(self, variant: TemplateVariant, digits: int, notation_source: NotationSource) -> None:
        self.variant, self.digits, self.notation = variant, digits, read_notation(notation_source)
        self._notation_source = notation_source

    def render_items(self) -> list[RenderedItem]:
        """Render the author's text, with the label and the marks of each part but not its answer fields."""
        prose, parts = ProseRenderer(self.variant, self.digits, self.notation), iter(self.variant.parts)

        def render_passages(passages: Sequence[Passage]) -> tuple[list[Block], list[Block]]:
            blocks: tuple[list[Block], list[Block]] = [], []
            for passage in passages:
                blocks[passage.is_solution].extend(prose.render_passage(passage))
            return blocks

        items = []
        for item in self.variant.template.items:
            if isinstance(item, QuestionStart):
                title = f"Question {item.number}" + (f": {item.title}" if item.title else "")
                items.append(RenderedItem([Heading(title, 2)]))
            elif isinstance(item, Passage):
                items.append(RenderedItem(*render_passages([item])))
            else:
                part, (blocks, solution) = next(parts), render_passages(item.passages)
                items.append(RenderedItem(_build_statement(part, blocks), solution, part))
        return items

    def build_fields(
        self, part: VariantPart, format_field: AnswerFormatter, *, is_key: bool = False
    ) -> list[Block]:
        """Return the answer fields of `part`: a table for the cells of a table, and a list for the others."""
        quantities = {quantity.cell.name: quantity for quantity in part.quantities}

        def format_cell(cell: ResultCell) -> Text:
            if cell.name in quantities:
                return format_field(part, quantities[cell.name])
            if isinstance(cell.value, str):
                return cell.value
            # The answers are computed from a given cell, so it needs more places than they do.
            return format_inline(cell.value, self._count_digits(part, cell, GUARD_PLACES))

        def format_line(cell: ResultCell) -> Text:
            sign = ": "
            if isinstance(value := cell.value, Value):
                digits = self._count_digits(part, cell)
                sign = " ≈ " if is_key and not is_displayed_exactly(value, digits) else " = "
            return [describe_cell(cell, self.notation), sign, format_cell(cell)]

        def get_table_name(cell: ResultCell) -> str:
            is_tabular = cell.name not in quantities or quantities[cell.name].is_tabular
            return cell.node.labels[0] if is_tabular and cell.node else ""

        blocks: list[Block] = []
        for table_name, group in groupby(part.cells, get_table_name):
            cells = list(group)
            if table_name and can_tabulate(cells):
                blocks.append(build_cell_table(cells, self.notation, format_cell))
            elif blocks and isinstance(previous := blocks[-1], ItemList):
                blocks[-1] = ItemList([*previous.items, *map(format_line, cells)])
            else:
                blocks.append(ItemList(list(map(format_line, cells))))
        return blocks

    def format_value(self, part: VariantPart, quantity: AskedQuantity) -> Text:
        if isinstance(quantity.value, str):
            return Strong(quantity.value)
        return format_inline(quantity.value, self._count_digits(part, quantity.cell))

    def build_sheet(self) -> Iterator[Block]:
        for item in self.render_items():
            yield from item.blocks
            if item.part and (self.variant.template.has_blanks or item.part.given_cells):
                yield from self.build_fields(item.part, lambda *_: Blank())

    def build_key(self, includes_steps: bool, *, includes_passages: bool = True) -> Iterator[Block]:
        """Yield the answers. Without `includes_passages`, omit the text that is outside the parts."""
        working = WorkingBuilder(self.variant, self.digits, self._notation_source)
        for item in self.render_items():
            if item.part or includes_passages:
                yield from item.blocks
            if part := item.part:
                yield from self.build_fields(part, self.format_value, is_key=True)
                yield from self._explain_decisions(part)
            if item.solution:
                yield Note("", item.solution)
            if part and includes_steps:
                yield from working.build_working(part)
            elif part and part.section_names:  # the answer to a section is its working
                yield from working.build_working(replace(part, quantities=[], cells=[]))

    def build_scheme(self) -> Iterator[Block]:
        rows: list[list[Cell]] = []
        notes: list[Block] = []
        for item in self.render_items():
            if (part := item.part) is None:
                continue
            part_rows = [self._build_scheme_row(part, quantity) for quantity in part.quantities]
            if part.manual_marks or not part_rows:
                part_rows.append(["Written answer", None, None, None, _format_marks(part.manual_marks)])
            rows += [[None if index else f"({part.label})", *row] for index, row in enumerate(part_rows)]
            notes += prefix_blocks(Strong(f"({part.label})"), item.solution) if item.solution else []
        total = sum((part.marks for part in self.variant.parts), Fraction(0))
        rows.append(["Total", None, None, None, None, _format_marks(total)])
        yield Table(
            ["Part", "Quantity", "Column", "Answer", "Accept", "Marks"],
            rows,
            align="lllrlr",
            total_row_count=1,
        )
        yield Paragraph(SCHEME_NOTE)
        yield from notes

    def _count_digits(self, part: VariantPart, cell: ResultCell, extra_places: int = 0) -> int:
        """Return `digits`, raised if necessary to show the number in `cell` to the places of an answer."""
        assert isinstance(cell.value, Value)
        places = choose_decimal_places(cell, part.source.decimal_places) + extra_places
        return max(self.digits, round_value(cell.value, self.digits).decimal.adjusted() + places + 1)

    def _build_scheme_row(self, part: VariantPart, quantity: AskedQuantity) -> list[Cell]:
        accepted: Cell = None
        if isinstance(quantity.value, Value):
            _, tolerance = compute_accepted_range(quantity.cell, part.source.decimal_places)
            accepted = ["± ", Numeral(f"{tolerance:f}")] if tolerance else "exactly"
        label = describe_cell(quantity.cell, self.notation)
        return [
            label,
            Code(quantity.column),
            self.format_value(part, quantity),
            accepted,
            _format_marks(quantity.marks),
        ]

    def _explain_decisions(self, part: VariantPart) -> Iterator[Block]:
        cells = [quantity.cell for quantity in part.quantities if quantity.cell.p_value is not None]
        for cell in cells:
            assert part.output is not None
            row_name = cell.node.parent.label if len(cells) > 1 and cell.node and cell.node.parent else ""
            yield Paragraph(
                [f"{row_name}: " if row_name else "", _explain_decision(cell, part.output, self.digits)]
            )


def build_question_sheet(
    variants: Sequence[TemplateVariant], digits: int, notation: NotationSource
) -> Document:
    return Document("", _join_variants(variants, digits, notation, VariantRenderer.build_sheet))


def build_answer_key(
    variants: Sequence[TemplateVariant],
    seed: int | None,
    digits: int,
    notation: NotationSource,
    includes_steps: bool,
) -> Document:
    pages = _join_variants(variants, digits, notation, lambda renderer: renderer.build_key(includes_steps))
    return Document("Key", [*_state_seed("These are the answers to", seed), *pages])


def build_marking_scheme(
    variants: Sequence[TemplateVariant], seed: int | None, digits: int, notation: NotationSource
) -> Document:
    pages = _join_variants(variants, digits, notation, VariantRenderer.build_scheme)
    return Document("Marking scheme", [*_state_seed("This scheme is for", seed), *pages])


def format_title(template: Template, variant_number: int | None = None) -> str:
    title = template.title or "Assignment"
    return title if variant_number is None else f"{title}, variant {variant_number}"


def _state_seed(opening: str, seed: int | None) -> list[Block]:
    return [] if seed is None else [Paragraph(f"{opening} the sheet with seed {seed}.")]


def _join_variants(
    variants: Sequence[TemplateVariant],
    digits: int,
    notation: NotationSource,
    build_page: Callable[[VariantRenderer], Iterator[Block]],
) -> list[Block]:
    blocks: list[Block] = []
    for variant in variants:
        blocks += [PageBreak()] if blocks else []
        blocks.append(Heading(format_title(variant.template, variant.number if len(variants) > 1 else None)))
        blocks += build_page(VariantRenderer(variant, digits, notation))
    return blocks


def _format_marks(marks: Fraction) -> Text:
    return format_input_value(Rational(marks.numerator, marks.denominator))


def _build_statement(part: VariantPart, blocks: Sequence[Block]) -> list[Block]:
    """Add the label before `blocks`, and the rounding and the marks to their last paragraph."""
    endings: list[Text] = []
    if (places := part.source.decimal_places) is not None:
        precision = {0: "a whole number", 1: "1 decimal"}.get(places, f"{places} decimals")
        endings.append(f" Round to {precision} where necessary.")
    if part.source.marks:
        endings += [" ", Emphasis(f"[{float(part.marks):g} mark{'' if part.marks == 1 else 's'}]")]
    statement = prefix_blocks(Strong(f"({part.label})"), blocks)
    index, last = [(index, block) for index, block in enumerate(statement) if isinstance(block, Paragraph)][
        -1
    ]
    statement[index] = Paragraph([last.text, endings])
    return statement


def _explain_decision(cell: ResultCell, output: CommandOutput, digits: int) -> Text:
    assert cell.p_value is not None and cell.node is not None and cell.node.parent is not None
    row, is_rejected = cell.node.parent, cell.value == REJECT
    p = format_equation(BoundSymbol(make_symbol("p"), cell.p_value), digits)
    alpha, conclusion = format_input_value(output.alpha), f", so {cell.value} the hypothesis."
    if row.labels[:1] != ["table"]:
        comparison = " is at most " if is_rejected else " is above "
        return [p, comparison, make_relation(make_symbol("α"), "=", alpha), conclusion]
    degrees = (df if isinstance(df, Value) else Rational(df) for df in (row.item.df, row.item.error_df))
    critical_symbol = make_symbol("F", make_list(alpha, *(format_inline(df, digits) for df in degrees)))
    f = format_equation(BoundSymbol(make_symbol("F"), row.item.f), digits)
    critical = format_equation(BoundSymbol(critical_symbol, output.compute_f_critical(row).item), digits)
    return [f, " is above " if is_rejected else " is below ", critical, ", and ", p, conclusion]
