"""Find the cells of the tables in a typed script: in Markdown, or aligned with spaces as R prints them."""

import re
from collections.abc import Iterator, Sequence

# The field of a result's row that each header denotes.
_HEADER_PATTERNS = {
    "df": r"d\.?f\.?|degrees of freedom",
    "ss": r"ss|sum sq|sums? of squares",
    "ms": r"ms|mean sq|mean squares?",
    "f": r"f(?:[- ](?:value|ratio|statistic)|[0*])?",
    "t": r"t(?:[- ]value)?",
    "p": r"p(?:[- ]value)?|pr ?\(?> ?\|?[ft]\|?\)?",
    "n": r"n|size",
    "mean": r"mean",
    "variance": r"variance|var",
    "sd": r"sd|std\.? dev\.?|standard deviation",
    "estimate": r"estimate|effect",
    "std_error": r"se|std\.? error|standard error",
}
_HEADER = re.compile(
    "|".join(rf"(?<!\S)(?P<{name}>{pattern})(?!\S)" for name, pattern in _HEADER_PATTERNS.items()),
    re.IGNORECASE,
)
_NUMBER = r"(?:< ?)?[-−]?[0-9.][0-9.,]*+(?:[eE][-+]?[0-9]++)?"
_ROW = re.compile(rf"(?P<label>\S++(?: [^\W\d]++)*+)(?P<cells>(?: {_NUMBER})++)(?: [-–.*]++)*+")
_ERROR_LABEL = re.compile(r"(?:error|residuals?|within)\b.*", re.IGNORECASE)
_MODEL_LABEL = re.compile(r"(?:between|treatments?|regression|model)\b.*", re.IGNORECASE)

type TableRow = tuple[str, dict[str, str]]
"""The label of a row, and the text of its cells by field."""


def parse_table(lines: Sequence[str], start: int) -> tuple[list[TableRow], int]:
    """Return the rows of the table whose header is `lines[start]`, and its number of lines, or 0."""
    if lines[start].startswith("|"):
        return _parse_markdown_table(lines, start)
    header = list(_HEADER.finditer(lines[start]))
    if len(header) < 2 or _HEADER.sub("", lines[start][header[0].start() :]).strip():
        return [], 0
    fields = [str(match.lastgroup) for match in header]
    rows, end = [], start + 1
    while end < len(lines) and (row := _ROW.fullmatch(lines[end])):
        cells = re.findall(_NUMBER, row["cells"])
        # Spaces do not show which cell is blank, so a short row must be one that is short in every table.
        blank_fields = ["ms", "f", "p"] if row["label"].casefold() == "total" else []
        blank_fields = ["f", "p"] if _ERROR_LABEL.fullmatch(row["label"]) else blank_fields
        filled_fields = [name for name in fields if name not in blank_fields]
        rows.append(
            (
                row["label"],
                dict(zip(filled_fields, cells, strict=True)) if len(cells) == len(filled_fields) else {},
            )
        )
        end += 1
    return rows, end - start if rows else 0


def _parse_markdown_table(lines: Sequence[str], start: int) -> tuple[list[TableRow], int]:
    end = next((index for index in range(start, len(lines)) if not lines[index].startswith("|")), len(lines))
    (_, *header), *body = ([cell.strip() for cell in line[1:].split("|")] for line in lines[start:end])
    fields = [str(match.lastgroup) if (match := _HEADER.fullmatch(text)) else text for text in header]
    rows = [
        (label, {name: cell for name, cell in zip(fields, cells, strict=False) if cell.strip("-:")})
        for label, *cells in body
    ]
    return [row for row in rows if row[1]], end - start


def iterate_cells(rows: Sequence[TableRow]) -> Iterator[tuple[list[str], str]]:
    """Yield the possible names and the text of each cell of `rows`."""
    has_one_term = len(rows) > 1 and _ERROR_LABEL.fullmatch(rows[1][0]) is not None
    for index, (label, cells) in enumerate(rows):
        is_model = (has_one_term and index == 0) or _MODEL_LABEL.fullmatch(label) is not None
        for field, text in cells.items():
            model_names = [f"{field}_regression", f"{field}_treatment", field] if is_model else []
            yield [*list_cell_names(field, label), *model_names], text


def list_cell_names(field: str, label: str) -> list[str]:
    """Return the names that `field` may have in the row `label`, such as `table[A:B].ss` for AB."""
    label = "Error" if _ERROR_LABEL.fullmatch(label) else label
    labels = dict.fromkeys([label, ":".join(label)] if re.fullmatch("[A-Z]+", label) else [label])
    tables = ("groups",) if label.isdigit() else ("table", "effects", "coefficients", "groups")
    return [
        *(f"{table}[{key}].{field}" for key in labels for table in tables),
        f"{field}_{label.partition(' ')[0]}",
    ]
