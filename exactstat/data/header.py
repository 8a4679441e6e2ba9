"""Selection of the grid that holds the table, and detection of its header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from exactstat.data.cells import MISSING, MISSING_AMONG_NUMBERS, normalize_text
from exactstat.data.grid import Grid, Row
from exactstat.data.number_format import is_number
from exactstat.data.options import ReadOptions
from exactstat.errors import InputError, format_list

HEAD_ROW_COUNT = 200
LOOKAHEAD_ROW_COUNT = 20

_UNIT = re.compile(r"[(\[].*[)\]]|[-–%$€£]|°[CF]?|[kcmµ][gmlLs]|[a-zµ]{1,4}/[a-zA-Z]{1,4}[23²³]?")
_CENSORED = re.compile(r"[<>≤≥~] ?[\d.,]+|[\d.,]+[*†]+")


@dataclass(frozen=True)
class Layout:
    """The location of a table in `grid`.

    `header` holds the column names; its number is 0 if they come from `--names` alone. `rows` are the first
    data rows. `ambiguity` is the error to raise if this layout is selected.
    """

    grid: Grid
    header: Row
    rows: list[Row]
    ambiguity: str = ""


def fold_name(name: str) -> str:
    """Return a key that ignores letter case, spacing and the `# ` that numpy writes before a header."""
    return normalize_text(name).casefold().removeprefix("# ")


def locate_table(grids: Sequence[Grid], required_names: Collection[str], options: ReadOptions) -> Layout:
    """Return the best layout among `grids`. Separators are ranked; equally good sheets are an error."""
    layouts = [layout for grid in grids if (layout := _find_layout(grid, required_names, options))]
    if not layouts:
        source = grids[0].name if grids else "the workbook"
        if options.header:
            raise InputError(f"--header {options.header} is empty or past the end of {source}.")
        raise InputError(f"There is no table in {source}: it is empty. Give a header and rows of data.")

    scores = [_score_layout(layout, required_names) for layout in layouts]
    best, *ties = (layout for layout, score in zip(layouts, scores, strict=True) if score == max(scores))
    if ties and best.grid.sheet is not None:
        sheets = format_list(repr(layout.grid.sheet) for layout in (best, *ties))
        raise InputError(f"The workbook has tables on the sheets {sheets}. Choose one with --sheet.")
    if best.ambiguity:
        raise InputError(best.ambiguity)
    return best


def _score_layout(layout: Layout, required_names: Collection[str]) -> tuple[int, ...]:
    """Rank `layout` by the names that it holds, by having several columns, and by the rows that fit it."""
    header, rows = layout.header, layout.rows
    match_count = _count_matches(header, required_names)
    numeric_rows = [row for row in rows if row.has_number]
    if layout.grid.sheet is not None:
        return match_count, header.extent > 1 and bool(numeric_rows)
    if layout.grid.separator == "\t" and all(len(row.cells) == 1 for row in (header, *rows[:3])):
        return match_count, 0, 0
    # A separator must occur both in the header and in the data.
    if len(header.cells) < 2 or (rows and all(len(row.cells) < 2 for row in rows[:3])):
        return 0, -1, 0
    # Prose splits at spaces too, so only rows with numbers are evidence for that separator.
    fitting_count = sum(
        header.extent <= len(row.cells) and row.extent <= len(header.cells)
        for row in (numeric_rows if layout.grid.separator == " " else rows)
    )
    return match_count, 1, fitting_count


def _find_layout(grid: Grid, required_names: Collection[str], options: ReadOptions) -> Layout | None:
    rows = grid.read_head(max(options.header or 0, options.first_row) + HEAD_ROW_COUNT)
    rows = [row for row in rows if row.number <= options.last_row or row.number == options.header]
    if not rows:
        return None

    ambiguity = ""
    if options.header:
        index = next((index for index, row in enumerate(rows) if row.number == options.header), None)
        if index is None:
            return None
    elif options.names:
        rows = [row for row in rows if row.number >= options.first_row and not row.is_comment]
        while len(options.names) > 1 < len(rows) and len(rows[0].filled) == 1 and not rows[0].has_number:
            del rows[0]  # a title
        return Layout(grid, Row(0, list(options.names)), rows)
    else:
        index = _find_header_by_names(rows, required_names, options.first_row)
        if index is None:
            index, ambiguity = _find_header_by_content(grid, rows)

    header = rows[index]
    data_rows = [row for row in rows[index + 1 :] if row.number >= options.first_row and not row.is_comment]
    if data_rows and not options.first_row and _is_unit_row(data_rows[0], data_rows[1:]):
        del data_rows[0]
    if 0 < options.first_row <= header.number and not ambiguity:
        ambiguity = (
            f"--rows starts at {grid.row_noun} {options.first_row}, but the header of {grid.name} is "
            f"{grid.row_noun} {header.number}. Number the {grid.row_noun}s as an editor does, or use --names."
        )
    layout = Layout(grid, header, data_rows, ambiguity)
    if options.names:
        return replace(layout, header=Row(header.number, list(options.names)))
    return replace(layout, header=_align_header(layout))


def _count_matches(row: Row, names: Collection[str]) -> int:
    return len(set(map(fold_name, names)) & set(map(fold_name, row.filled))) if names else 0


def _is_caption(row: Row) -> bool:
    """Return whether `row` is a title, a comment, or metadata such as `Response:, yield`."""
    return len(row.filled) == 1 or row.filled[0].endswith(":") or row.filled[0].startswith("# ")


def _find_header_by_names(rows: Sequence[Row], names: Collection[str], first_row: int) -> int | None:
    """Return the index of the first row that holds the most `names`, or the last such row above `first_row`.

    A row that holds the names does not count if the next one does too, since it is then a title.
    """
    best_score, best_index = (0, True), None
    for index, row in enumerate(rows if names else ()):
        score = _count_matches(row, names), not _is_caption(row)
        may_replace = best_index is not None and (index == best_index + 1 or row.number < first_row)
        if score > best_score or (score == best_score and may_replace):
            best_score, best_index = score, index
        elif best_score == (len(names), True) and row.number >= first_row:
            break
    return best_index


def _find_header_by_content(grid: Grid, rows: Sequence[Row]) -> tuple[int, str]:
    """Return the index of the last row of names above the data, and an error message if it is uncertain."""
    extents = Counter(row.extent for row in rows if row.has_number)
    width = max(extents, key=lambda extent: (extents[extent], extent), default=rows[0].extent)

    def is_title(row: Row) -> bool:
        is_last_name = len(row.filled) == 1 and row.extent == width <= 2  # as in `,mpg`
        return _is_caption(row) and not is_number(row.filled[0]) and not is_last_name

    # A header may lack a cell for row names, and one of unequal groups may be wider than most rows.
    for min_extent in (width, width - 1, 1):
        header_index = None
        for index, row in enumerate(rows):
            if is_title(row):
                continue
            rows_below = rows[index + 1 : index + 1 + LOOKAHEAD_ROW_COUNT]
            if header_index is None:
                if row.extent >= min_extent and _is_row_of_names(row, rows_below):
                    header_index = index
            elif row.has_number or _repeats_label(row, rows_below):
                break
            elif (
                row.extent >= min_extent
                and (len(row.filled) > 1 or len(rows[header_index].filled) == 1)
                and any(other.has_number for other in rows_below)
                and _is_row_of_names(row, rows_below)
                and len(set(row.filled)) == len(row.filled)
                and not _is_unit_row(row, rows_below)
            ):
                header_index = index
            elif not extents:
                break  # without numbers, nothing distinguishes a later row from the first
        if header_index is not None and not any(
            row.has_number and row.extent >= width and not is_title(row) for row in rows[:header_index]
        ):
            return header_index, ""

    index = next((index for index, row in enumerate(rows) if not is_title(row)), 0)
    noun, number = grid.row_noun, rows[index].number
    return index, (
        f"In {grid.name}, {noun} {number} may be data or the header. If there is no header, name the "
        f"columns with --names A,B,C. Otherwise give the header's {noun}, as in --header {number}."
    )


def _repeats_label(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether a cell of `row` recurs in its column, as a label does and a name does not."""
    return any(
        text and text == other.get_text(index) for other in rows_below for index, text in enumerate(row.texts)
    )


def _is_row_of_names(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether `row` cannot be a data row of the table in `rows_below`."""
    if any(
        text in MISSING or text in MISSING_AMONG_NUMBERS or _CENSORED.fullmatch(text) for text in row.filled
    ):
        return False
    if not row.has_number:
        return True
    # A data row has numbers above numbers and labels above labels, so each exception is evidence of a header.
    name_count = 0
    for index, text in enumerate(row.texts):
        is_numeric = [is_number(below) for other in rows_below if (below := other.get_text(index))]
        is_name = text[:1].isalpha() and all(is_numeric)
        is_empty_corner = index == 0 and not text and not any(is_numeric)
        name_count += bool(is_numeric) and (is_name or is_empty_corner)
    # One exception may be a typing error, unless the numbers ascend as the levels in `Control,10,20` do.
    levels = [text.replace(",", ".") for text in row.filled if is_number(text)]
    try:
        return name_count > 1 or (name_count == 1 and all(a < b for a, b in pairwise(map(float, levels))))
    except ValueError:
        return False


def _is_unit_row(row: Row, rows_below: Sequence[Row]) -> bool:
    """Return whether `row` holds a unit such as `kg`, but no number and no label of the data."""
    if not rows_below or not rows_below[0].has_number or row.has_number:
        return False
    texts = set(row.filled)
    return any(map(_UNIT.fullmatch, texts)) and all(texts.isdisjoint(other.filled) for other in rows_below)


def _align_header(layout: Layout) -> Row:
    """Remove the `#` that numpy writes before a header, or insert the cell that R omits for row names."""
    header, rows = layout.header, layout.rows
    if layout.grid.separator == " " and header.cells[0] == "#" and rows and rows[0].extent < header.extent:
        return Row(header.number, header.cells[1:])
    return Row(header.number, ["", *header.cells]) if _has_row_names(layout) else header


def _has_row_names(layout: Layout) -> bool:
    rows = [row for row in layout.rows if len(row.cells) == len(layout.header.cells) + 1]
    names = [row.get_text(0) for row in rows]
    if 2 * len(rows) <= len(layout.rows) or len(set(names)) < len(names):
        return False
    if any(all(not row.get_text(index) for row in rows) for index in (1, len(layout.header.cells))):
        return False  # a doubled or trailing separator
    if layout.grid.has_row_name_syntax(layout.header, rows[0]):
        return True
    if layout.grid.separator == "," and _may_have_decimal_commas(rows):
        return False
    # Under a single name, nothing shows that this character is a separator at all.
    are_labels = len(layout.header.cells) > 1 and not any(map(is_number, names))
    return are_labels or names == [str(number) for number in range(1, len(rows) + 1)]


def _may_have_decimal_commas(rows: Sequence[Row]) -> bool:
    """Return whether the extra cell of every row may be the fraction of a number that a comma has split."""
    if any("." in text and is_number(text) for row in rows for text in row.filled):
        return False
    return all(
        any(is_number(left) and right.isdigit() for left, right in pairwise(row.texts)) for row in rows
    )
