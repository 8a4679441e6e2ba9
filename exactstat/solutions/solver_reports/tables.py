"""Arrange the values from `solve` in the standard statistical tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from exactstat.relations.problems.identifiers import parse_index
from exactstat.relations.problems.problem import ProblemSolution
from exactstat.relations.solver.network import Quantity
from exactstat.relations.statistics import Topic
from exactstat.render.document import Block, Text
from exactstat.render.math import make_symbol
from exactstat.solutions.notation import Notation
from exactstat.solutions.value_formatting import TableEntry, TableFormatter, format_limit_headers


def _build_factor_row(name: str) -> tuple[str, ...]:
    return name, f"df_{name}", f"SS{name}", f"MS{name}", f"F_{name}", f"p_{name}"


_TABLE_CAPTIONS = {
    "incomplete-blocks": "The treatments are adjusted for the blocks",
    "random-crossed": "A and B are tested against AB, and AB against the error",
    "random-nested": "A is tested against B, which is nested in it, and B against the error",
}

# Each model's rows: the label or its key in a notation, and the keys of its df, SS, MS, F and p.
_TREATMENT_ROW = ("Treatments", "df_treatment", "SSTR", "MSTR", "F", "p_value")
_ERROR_AND_TOTAL_ROWS = [("error", "df_error", "SSE", "MSE"), ("total", "df_total", "SST")]
_ROWS_BY_MODEL: dict[str, list[tuple[str, ...]]] = {
    "one-way": [_TREATMENT_ROW, *_ERROR_AND_TOTAL_ROWS],
    "blocks": [
        _TREATMENT_ROW,
        ("Blocks", "df_blocks", "SSBL", "MSBL", "F_blocks", "p_blocks"),
        *_ERROR_AND_TOTAL_ROWS,
    ],
    "incomplete-blocks": [("Blocks", "df_blocks", "SSBL", "MSBL"), _TREATMENT_ROW, *_ERROR_AND_TOTAL_ROWS],
    "random": [_TREATMENT_ROW, *_ERROR_AND_TOTAL_ROWS],
    "random-crossed": [*map(_build_factor_row, ("A", "B", "AB")), *_ERROR_AND_TOTAL_ROWS],
    "random-nested": [*map(_build_factor_row, ("A", "B")), *_ERROR_AND_TOTAL_ROWS],
    "regression": [("regression", "predictors", "SSR", "MSR", "F", "p_value"), *_ERROR_AND_TOTAL_ROWS],
    "nested": [
        ("Dropped", "dropped", "SS_extra", "MS_extra", "F", "p_value"),
        ("Error, full", "df_error", "SSE_full", "MSE"),
        ("Error, reduced", "df_reduced", "SSE_reduced"),
    ],
}


@dataclass
class SolverTableBuilder:
    """Builds the table of each topic, and records the quantities that it contains in `tabulated`."""

    solution: ProblemSolution
    notation: Notation
    printer: TableFormatter
    tabulated: set[Quantity] = field(default_factory=set)

    def render_topic(self, topic: Topic) -> Iterator[Block]:
        lower, upper = format_limit_headers(self.solution.paths[self.solution.model("alpha")].value)
        match topic:
            case Topic.TABLE:
                yield from self._build_anova_table()
            case Topic.SEQUENTIAL:
                yield from self._build_indexed_table(
                    "Term", lambda index: make_symbol("x", index), {"SS": "SS_x#", "F": "F_x#", "p": "p_x#"}
                )
            case Topic.COEFFICIENTS:
                test_columns = {"Estimate": "b#", "SE": "se_b#", "t": "t_b#", "p": "p_b#"}
                yield from self._build_indexed_table(
                    "Term",
                    self.notation.format_coefficient,
                    test_columns | {lower: "lower_b#", upper: "upper_b#"},
                )
            case Topic.GROUPS:
                summary_columns = {"n": "n#", "Mean": "mean#", "SD": "sd#", "Pooled SE": "se_mean#"}
                yield from self._build_indexed_table(
                    "Group", str, summary_columns | {lower: "lower#", upper: "upper#"}
                )
            case Topic.PAIRS:
                test_columns = {"Difference": "difference_#_#", "SE": "se_#_#", "t": "t_#_#", "p": "p_#_#"}
                yield from self._build_indexed_table(
                    "Pair", _format_pair, test_columns | {lower: "lower_#_#", upper: "upper_#_#"}
                )

    def _build_anova_table(self) -> list[Block]:
        model, notation = self.solution.model, self.notation
        sources = _ROWS_BY_MODEL.get(model.kind, [])
        if not sources or not all(
            model(name) in self.solution.paths for source in sources for name in source[1:3]
        ):
            return []
        rows: list[Sequence[TableEntry]] = []
        for label, *names in sources:
            entries = [*map(self._get_entry, names), *[None] * (5 - len(names))]
            rows.append([notation.get_row_label(label) if label in notation else label, *entries])
        return self.printer.build_table(
            ["Source", "df", "SS", "MS", "F", "p"],
            rows,
            _TABLE_CAPTIONS.get(model.kind, ""),
            exact=(2, 3, 4),
            totals=1,
        )

    def _build_indexed_table(
        self, heading: str, format_label: Callable[[str], Text], columns: Mapping[str, str]
    ) -> list[Block]:
        """Build a table with a row for each term, group or pair, omitting empty rows and columns."""
        paths = self.solution.paths
        determined_keys = [
            key for key, quantity in self.solution.model.quantities.items() if quantity in paths
        ]
        columns = {
            title: column_key
            for title, column_key in columns.items()
            if any(key[0] == column_key for key in determined_keys)
        }
        indices = {index for pattern, index in determined_keys if pattern in columns.values()}
        if len(columns) < 3:
            return []
        rows: list[Sequence[TableEntry]] = [
            [
                format_label(index),
                *(self._get_entry(column_key, index) for column_key in columns.values()),
            ]
            for index in sorted(indices, key=parse_index)
        ]
        return self.printer.build_table([heading, *columns], rows)

    def _get_entry(self, pattern: str, index: str = "") -> TableEntry:
        quantity = self.solution.model.quantities.get((pattern, index))
        if quantity is None:
            return None
        self.tabulated.add(quantity)
        path = self.solution.paths.get(quantity)
        return self.solution.undefined.get(quantity) if path is None else path.value


def _format_pair(index: str) -> str:
    return index.replace("_", " − ")
