"""Label the cells of a result, and arrange them as a list or a table."""

from collections.abc import Callable, Sequence

from exactstat.exercises.templates.quantities import DECISION, TEST_FIELD_NAMES, ResultCell
from exactstat.exercises.templates.records import RecordNode
from exactstat.linear.error_term import ERROR_LABEL
from exactstat.linear.inference.anova_table import REGRESSION_LABEL, TOTAL_LABEL
from exactstat.render.document import Cell, Table, Text
from exactstat.render.math import UprightText, make_symbol
from exactstat.solutions.notation import Notation
from exactstat.solutions.solver_reports.symbols import build_quantity_symbol

# A field that is not listed is labelled by its own name.
_FIELD_LABELS: dict[str, Text] = {
    **{name: make_symbol(name) for name in ("t", "p", "n", "r")},
    **{name: name.upper() for name in ("ss", "ms", "sd", "aic", "bic", "press")},
    "df": "df",
    "f": make_symbol("F"),
    "f_critical": ["Critical ", make_symbol("F")],
    "std_error": "Standard error",
    "fit": "Fitted value",
    "lower": "Lower limit",
    "upper": "Upper limit",
    "mean_lower": "Lower limit for the mean",
    "mean_upper": "Upper limit for the mean",
    "cooks_distance": "Cook's distance",
    "durbin_watson": "Durbin-Watson statistic",
    "critical": "Critical value",
}
_TABLE_NAMES = {
    "tests": "test",
    "predictions": "prediction",
    "observations": "observation",
    "XtX": "X′X",
    "XtX_inverse": "(X′X)⁻¹",
    "Xty": "X′y",
    "vif": "VIF",
    "welch": "Welch",
    "levene": "Levene",
}
# The rows of these tables need no further description than their own names.
_IMPLICIT_TABLES = ("table", "coefficients", "groups", "factors", "cells", "pairs", "means", "values")
_ROW_LABEL_KEYS = {ERROR_LABEL: "error", TOTAL_LABEL: "total", REGRESSION_LABEL: "regression"}

type CellFormatter = Callable[[ResultCell], Text]


def describe_cell(cell: ResultCell, notation: Notation) -> Text:
    """Return the label of `cell`: its symbol, or its field and its row in words."""
    node, quantity = cell.node, cell.quantity
    if node is None or node.parent is None:
        return build_quantity_symbol(quantity, notation) if quantity else cell.name.replace("_", " ")
    row_name = _describe_row(node.parent)
    if node.label == "mean" and node.parent.labels[:1] in (["groups"], ["factors"], ["cells"]):
        return make_symbol("ȳ", UprightText(node.parent.label))
    if node.label in ("lower", "upper") and node.labels[0] == "predictions":
        return [_describe_field(node), f" for a new observation ({row_name})"]
    if quantity is None or node.label.endswith(("lower", "upper")) or node.label == "df":
        # An estimate and its interval belong to the left side of a hypothesis.
        row_name = row_name if node.label in (*TEST_FIELD_NAMES, DECISION) else row_name.removesuffix(" = 0")
        return [_describe_field(node), f" ({row_name})" if row_name else ""]
    return [
        build_quantity_symbol(quantity, notation),
        f" ({row_name})" if quantity.index and row_name else "",
    ]


def can_tabulate(cells: Sequence[ResultCell]) -> bool:
    """Return whether `cells` span several rows and several columns."""
    nodes = [cell.node for cell in cells if cell.node]
    return len({node.parent for node in nodes}) > 1 and len({node.label for node in nodes}) > 1


def build_cell_table(cells: Sequence[ResultCell], notation: Notation, format_cell: CellFormatter) -> Table:
    """Arrange `cells`, which belong to one table of a record, in that table's order."""
    rows: dict[RecordNode, dict[str, Text]] = {}
    fields: dict[str, RecordNode] = {}
    for cell in cells:
        assert cell.node is not None and cell.node.parent is not None
        rows.setdefault(cell.node.parent, {})[cell.node.label] = format_cell(cell)
        fields.setdefault(cell.node.label, cell.node)
    first_row = next(iter(rows))
    table_name = first_row.labels[0]

    def describe_row(row: RecordNode) -> str:
        if table_name == "table" and row.label in _ROW_LABEL_KEYS:
            return notation.get_row_label(_ROW_LABEL_KEYS[row.label])
        return ", ".join(row.labels[1:]).replace(",", ", ").replace("  ", " ")

    body: list[list[Cell]] = [
        [describe_row(row), *map(contents.get, fields)] for row, contents in rows.items()
    ]
    return Table(
        ["Source" if table_name == "table" else "", *map(_describe_field, fields.values())],
        body,
        ""
        if table_name in _IMPLICIT_TABLES
        else _capitalize_initial(_describe_table(table_name, is_plural=True)),
        align="l" + "r" * len(fields),
        total_row_count=int(table_name == "table" and list(rows)[-1].label == TOTAL_LABEL),
    )


def _describe_field(node: RecordNode) -> Text:
    if (
        node.parent
        and node.parent.path
        and not node.path.endswith(f".{node.label}")
        and node.label != DECISION
    ):
        return node.label
    return _FIELD_LABELS.get(node.label) or _capitalize_initial(node.label.replace("_", " "))


def _describe_table(name: str, *, is_plural: bool = False) -> str:
    label = _TABLE_NAMES.get(name, name.replace("_", " "))
    return name if is_plural and name == f"{label}s" else label


def _describe_row(row: RecordNode) -> str:
    if not row.labels or row.label == "p_value":
        return ""
    table_name, *keys = row.labels
    if hypothesis := getattr(row.item, "hypothesis", None):
        return str(hypothesis)
    if isinstance(point := getattr(row.item, "at", None), dict):
        return ", ".join(f"{name} = {value}" for name, value in point.items())
    key = ", ".join(key.replace(",", " − " if table_name == "pairs" else ",") for key in keys)
    return key if table_name in _IMPLICIT_TABLES else f"{_describe_table(table_name)} {key}".strip()


def _capitalize_initial(text: str) -> str:
    return text[:1].upper() + text[1:]
