"""Width estimates and table layout shared by the HTML, LaTeX, PDF and Word writers.

The unit of width is one digit, which is half an em in the fonts of every format.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from exactstat.render.characters import escape_controls, get_display_width
from exactstat.render.document import (
    Block,
    Cell,
    Code,
    Emphasis,
    EquationChain,
    ExactCell,
    ItemList,
    Paragraph,
    Strong,
    Table,
    Text,
)
from exactstat.render.layout.brackets import LayoutOperator, is_tall, lay_out_math
from exactstat.render.layout.tables import (
    TableColumn,
    count_visible_rows,
    fit_columns,
    get_columns,
    minimize_part_count,
    split_at_point,
)
from exactstat.render.math import (
    Blank,
    Brackets,
    Letter,
    Math,
    MathFraction,
    MathMatrix,
    MathRoot,
    MathRow,
    Numeral,
    Power,
    Sigma,
    Subscript,
    Transpose,
    UprightText,
    WideAccent,
)

# A line of 16 cm holds 82 digits at 11 points, and 91 in a table at 10.
MAX_CHAIN_WIDTH, MAX_TABLE_WIDTH, NOTE_INSET = 75, 89, 5
COLUMN_GAP = 2
MAX_UNBROKEN_ROW_COUNT = 15
TONE_COLOURS = {"plain": "5B6470", "good": "1A7F37", "bad": "C5221F", "warning": "9A6700"}

_SCRIPT_SCALE = 0.78
_LETTER_WIDTH = 1.3
_CHARACTER_WIDTHS = dict.fromkeys(".,:;!|'()[]ijlftr ", 0.66) | {
    ".": 0.56,
    "−": 1.56,
    "-": 1.56,
    "m": 1.7,
    "w": 1.5,
}


@lru_cache(maxsize=4096)
def measure_text(text: str) -> float:
    return sum(
        _CHARACTER_WIDTHS.get(char) or (1.5 if char.isupper() else get_display_width(char))
        for char in escape_controls(text)
    )


def measure_math(node: Math) -> float:
    """Estimate the width of the laid-out `node`."""
    if isinstance(node, (Numeral, UprightText)):
        return measure_text(node.text)
    if isinstance(node, Letter):
        return _LETTER_WIDTH
    match node:
        case Blank(label):
            return 8 + measure_text(label)
        case LayoutOperator(sign, is_prefix):
            return 0.9 if sign in " ,()/" else 1.6 if is_prefix else 2.6
        case MathRow(nodes):
            return sum(map(measure_math, nodes))
        case Brackets(content):
            return measure_math(content) + (3.2 if is_tall(content) else 1.6)
        case MathFraction(numerator, denominator):
            return max(measure_math(numerator), measure_math(denominator)) + 0.5
        case Power(base, script) | Subscript(base, script):
            return measure_math(base) + _SCRIPT_SCALE * measure_math(script) + 0.1
        case Transpose(base):
            return measure_math(base) + 0.6
        case WideAccent(base):
            return measure_math(base)
        case MathRoot(radicand):
            return measure_math(radicand) + 2
        case Sigma(body):
            return measure_math(body) + 3.6
        case MathMatrix(rows):
            return sum(max(map(measure_math, column)) + 2 for column in zip(*rows, strict=True)) + 3
    return _LETTER_WIDTH


def split_words(text: Text) -> Iterator[Math]:
    """Yield each word of `text` with its trailing space as `UprightText`, and each formula laid out."""
    match text:
        case str():
            *leading_words, last_word = escape_controls(text).split(" ")
            yield from (
                UprightText(word) for word in (*(word + " " for word in leading_words), last_word) if word
            )
        case Math():
            yield lay_out_math(text, "inline")
        case Code(inner) | Emphasis(inner) | Strong(inner):
            yield from split_words(inner)
        case _:
            for element in text:
                yield from split_words(element)


@dataclass(frozen=True)
class AlignedNumber:
    """A number in a right-aligned column, with the padding that aligns its decimal point."""

    exact: ExactCell | None
    left_padding: float
    number: Numeral
    right_padding: float


@dataclass(frozen=True)
class TypesetColumn:
    header: Text
    cells: Sequence[Text | AlignedNumber]
    align: str
    """l, c or r."""
    width: int
    is_wrapped: bool

    @property
    def is_numeric(self) -> bool:
        return any(isinstance(cell, AlignedNumber) for cell in self.cells)


def flag_lead_ins(blocks: Sequence[Block]) -> Iterator[tuple[Block, bool]]:
    """Yield each block and whether it is a paragraph that must stay on the same page as the next block."""
    for block, next_block in zip_longest(blocks, blocks[1:]):
        yield block, isinstance(block, Paragraph) and isinstance(next_block, EquationChain | ItemList | Table)


def lay_out_table(table: Table, max_width: int) -> list[list[TypesetColumn]]:
    """Split `table` into parts that fit in `max_width`."""
    return minimize_part_count(table, lambda candidate: _split_table(candidate, max_width))


def _split_table(table: Table, max_width: int) -> list[list[TypesetColumn]]:
    columns = get_columns(table)
    cells = [_align_cells(column) for column in columns]
    natural_widths, min_widths = [], []
    for column, entries in zip(columns, cells, strict=True):
        widths = [_measure_cell_words(cell) for cell in (column.header, *entries)]
        natural_widths.append(int(max(map(sum, widths))) + 1)
        min_widths.append(int(max((width for cell in widths for width in cell), default=0)) + 1)
    return [
        [
            TypesetColumn(
                columns[index].header,
                cells[index][: count_visible_rows(table, part)],
                columns[index].align.replace("d", "r"),
                width,
                is_wrapped=width < natural_widths[index],
            )
            for index, width in part.items()
        ]
        for part in fit_columns(natural_widths, min_widths, table.key_column_count, max_width, COLUMN_GAP)
    ]


def measure_part(part: Sequence[TypesetColumn]) -> int:
    return sum(column.width + COLUMN_GAP for column in part) - COLUMN_GAP


def allows_page_break(part: Sequence[TypesetColumn]) -> bool:
    """Return whether the table `part` may continue on the next page."""
    has_prose = any(column.is_wrapped and not column.is_numeric for column in part)
    return has_prose or len(part[0].cells) > MAX_UNBROKEN_ROW_COUNT


def get_rows(part: Sequence[TypesetColumn]) -> list[tuple[Text | AlignedNumber, ...]]:
    return list(zip(*(column.cells for column in part), strict=True))


def lay_out_exact_prefix(exact: ExactCell) -> Math:
    """Lay out the exact value and the sign that precede the decimal of `exact`."""
    return MathRow((lay_out_math(exact.exact, "inline"), LayoutOperator(exact.sign)))


def _align_cells(column: TableColumn) -> list[Text | AlignedNumber]:
    part_widths = {
        index: _measure_number_parts(cell)
        for index, cell in enumerate(column.cells)
        if isinstance(cell, Numeral | ExactCell)
    }
    max_integer_width = max((integer_width for integer_width, _ in part_widths.values()), default=0)
    max_fraction_width = max((fraction_width for _, fraction_width in part_widths.values()), default=0)

    def align_cell(index: int, cell: Cell) -> Text | AlignedNumber:
        if not isinstance(cell, Numeral | ExactCell):
            return "" if cell is None else cell
        integer_width, fraction_width = (
            part_widths[index] if column.align == "d" else (max_integer_width, max_fraction_width)
        )
        if isinstance(cell, Numeral):
            return AlignedNumber(None, 0, cell, max_fraction_width - fraction_width)
        return AlignedNumber(
            cell, max_integer_width - integer_width, cell.decimal, max_fraction_width - fraction_width
        )

    return [align_cell(index, cell) for index, cell in enumerate(column.cells)]


def _measure_number_parts(cell: Numeral | ExactCell) -> tuple[float, float]:
    number = cell.decimal if isinstance(cell, ExactCell) else cell
    integer_width = measure_text(split_at_point(number)[0])
    return integer_width, measure_math(lay_out_math(number, "inline")) - integer_width


def _measure_cell_words(cell: Text | AlignedNumber) -> list[float]:
    """Return the widths of the unbreakable segments of `cell`."""
    if isinstance(cell, AlignedNumber):
        prefix_width = measure_math(lay_out_exact_prefix(cell.exact)) if cell.exact else 0
        return [
            prefix_width
            + cell.left_padding
            + measure_math(lay_out_math(cell.number, "inline"))
            + cell.right_padding
        ]
    return [1.08 * measure_math(word) for word in split_words(cell)]
