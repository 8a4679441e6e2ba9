"""Resolve the names that a template asks for, or inserts, in the output of a command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.errors import InputError, format_list
from exactstat.exercises.templates import solve_names
from exactstat.exercises.templates.records import (
    MAX_CELL_COUNT,
    RecordNode,
    describe_choices,
    select_children,
    split_path,
)
from exactstat.linear.analysis import Analysis
from exactstat.relations.catalogue import anova
from exactstat.relations.problems.identifiers import resolve_identifier
from exactstat.relations.solver.network import Quantity, QuantityKind
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.sections import SolutionSection, WorkedSolution

DECISION = "decision"
REJECT, RETAIN = DECISIONS = ("reject", "do not reject")
YES_OR_NO = ("yes", "no")

# `F[dose]` is short for `table[dose].f`.
_TABLE_SHORTHANDS = {
    **{name: name.lower() for name in ("df", "SS", "MS", "F", "p", "F_critical")},
    DECISION: DECISION,
}
_SECTION_PATHS = {"sums-of-squares": "table.ss", "df": "table.df"}
TEST_FIELD_NAMES = ("f", "t", "statistic", "p", "f_critical")
_METADATA_KEYS = frozenset(["formula", "omitted", "approximate", "centred", "ss_type", "notes", "read_as"])


class UnknownQuantityError(InputError):
    pass


@dataclass(frozen=True)
class ResultCell:
    """One answer: a number, or a text such as a decision."""

    name: str
    """Its name in `solve` if it has one, and otherwise its path."""
    value: Value | str
    choices: Sequence[str] = ()
    """The possible values of a text. If there are none, a person must mark it."""
    quantity: Quantity | None = None
    """The quantity of `solve` that it is."""
    node: RecordNode | None = None
    """Its place in the record. `node.parent.item` is its row, such as an `AnovaRow` or an `Estimate`."""
    p_value: Value | None = None
    """For a decision, the p value that it follows from."""
    is_count: bool = False


@dataclass(frozen=True, eq=False)
class CommandOutput:
    """The result of one command, with each number still a `Value`."""

    record: Mapping[str, Any]
    alpha: Value
    analysis: Analysis | None = None
    """The fit, for `anova` and `regress`."""
    solve_model: str | None = None
    """The model, for `solve`."""
    build_steps: Callable[..., Document] | None = field(default=None, repr=False)
    """Takes the digits and the notation, and returns the worked solution."""

    @cached_property
    def _solution(self) -> WorkedSolution | None:
        solution = self.build_steps() if self.build_steps else None
        return solution if isinstance(solution, WorkedSolution) else None

    def build_sections(self, name: str) -> Sequence[SolutionSection]:
        """Return the sections of the worked solution, and the supplement `name` if there is one."""
        return self._solution.build_supplements([name]).sections if self._solution else []

    @property
    def section_names(self) -> list[str]:
        return (
            list(dict.fromkeys([*self._solution.keys, *self._solution.supplements])) if self._solution else []
        )

    @cached_property
    def models(self) -> list[str]:
        """The models of `solve` whose names apply, in order of precedence."""
        if (analysis := self.analysis) is None:
            return [self.solve_model] if self.solve_model else []
        models = ["nested" if analysis.comparison else None, solve_names.classify_model(analysis)]
        return [model for model in models if model]

    @cached_property
    def root(self) -> RecordNode:
        record = {name: item for name, item in self.record.items() if name not in _METADATA_KEYS}
        supplement = solve_names.build_supplement(self.analysis) if self.analysis else {}
        return RecordNode(supplement | record)

    def find_cells(
        self, name: str, related_cells: Sequence[ResultCell] = (), *, includes_p_values: bool = False
    ) -> list[ResultCell]:
        """Return the cell `name`, or the cells of a row, a column or a table.

        A bare `decision` is that of the test whose statistic is among `related_cells`. A bare `table` is
        as one fills it in by hand, without p values unless `includes_p_values` is true.
        """
        if name.casefold() == DECISION:
            return [self._decide_test(self._select_test(related_cells))]
        stem, _, suffix = name.partition(".")
        if suffix == DECISION and "[" not in stem and (statistic := self._find_solve_cell(stem)):
            if (test := self._find_test(statistic)) is None:
                raise InputError(f"{stem} is not the statistic of a test, so it has no decision.")
            return [self._decide_test(test)]
        if "[" not in name and not suffix and (cell := self._find_solve_cell(name)):
            cells = [cell]
        else:
            cells = self._find_path_cells(self._expand_alias(name))
        if name == "table" and not includes_p_values:
            cells = [cell for cell in cells if cell.node and cell.node.label != "p"]
        if not cells:
            raise InputError(f"{name} has no value in this analysis.")
        if isinstance(value := cells[0].value, Undefined):
            raise InputError(f"{name} is undefined, because {value.reason}.")
        return cells

    def get_value(self, name: str) -> Value:
        """Return the one number that `name` denotes."""
        cell, *others = self.find_cells(name)
        if others or isinstance(cell.value, str):
            raise InputError(f"{name} is not a single number.")
        return cell.value

    def list_names(self) -> list[str]:
        names = [name for locations in self._locations.values() for name in locations]
        return list(dict.fromkeys([*names, DECISION, *self.root.children]))

    @cached_property
    def _locations(self) -> dict[str, Mapping[str, solve_names.Location]]:
        """For each model of `solve` that resolves aliases, the quantities by name."""
        if self.analysis is None:
            locations = {name: ("values", name) for name in self.record.get("values", ())}
            return {self.solve_model or "": locations}
        model = solve_names.classify_model(self.analysis)
        models = ["nested", model] if self.analysis.comparison else [model]
        return {model or "one-way": solve_names.locate_quantities(self.analysis, model) for model in models}

    @cached_property
    def _solve_names_by_path(self) -> dict[str, str]:
        names: dict[str, str] = {}
        shadowing_names: set[str] = set()
        for locations in self._locations.values():
            for name, location in locations.items():
                if not callable(location) and name not in shadowing_names:
                    names.setdefault(self._follow_steps(location).path, name)
            shadowing_names.update(locations)
        return names

    def _resolve_solve_name(self, name: str) -> tuple[str, solve_names.Location, Quantity | None] | None:
        for model, locations in self._locations.items():
            quantity = _find_solve_quantity(name, model)
            # Aliases ignore case, so a key of the record that is spelled exactly so takes precedence.
            is_alias = quantity is not None and name not in locations and name not in self.record
            if (key := quantity.name if quantity and is_alias else name) in locations:
                return key, locations[key], quantity if quantity and quantity.name == key else None
        return None

    def _find_solve_cell(self, name: str) -> ResultCell | None:
        if (resolved := self._resolve_solve_name(name)) is None:
            return None
        key, location, quantity = resolved
        node = None if callable(location) else self._follow_steps(location)
        value = location() if callable(location) else self._follow_steps(location).item
        if value is None:
            raise InputError(f"{name} has no value in this analysis.")
        is_count = isinstance(value, int) or (quantity is not None and quantity.kind is QuantityKind.COUNT)
        return ResultCell(
            key, Rational(value) if isinstance(value, int) else value, (), quantity, node, is_count=is_count
        )

    def _follow_steps(self, steps: Sequence[str | int]) -> RecordNode:
        if steps[-1] == "f_critical":
            return self.compute_f_critical(self.root.get_descendant(*steps[:-1]))
        return self.root.get_descendant(*steps)

    def _expand_alias(self, name: str) -> str:
        """Return the path of the numbers that the section `name` works out, or else `name`."""
        if name == "means" and self.analysis and self.analysis.fit.model.factors and name not in self.record:
            if self.analysis.groups:
                return "groups.mean"
            treatments = self.analysis.fit.model.factors[0].label
            return f"factors[{treatments}].mean" if "blocks" in self.models else "cells.mean"
        return _SECTION_PATHS.get(name, name) if self.analysis else name

    def _find_path_cells(self, name: str) -> list[ResultCell]:
        (first_key, _), *steps = split_path(name)
        if first_key in _TABLE_SHORTHANDS and len(steps) == 1 and steps[0][1]:
            first_key, steps = "table", [*steps, (_TABLE_SHORTHANDS[first_key], False)]
        if (start := self.root.children.get(first_key)) is None:
            names = list(dict.fromkeys([*self.list_names(), *([] if steps else self.section_names)]))
            raise UnknownQuantityError(
                f"There is no quantity {first_key!r}. {describe_choices(first_key, names)}"
            )

        nodes = [start]
        last_key = steps.pop()[0] if steps and steps[-1] in ((DECISION, False), ("f_critical", False)) else ""
        for step in steps:
            nodes = select_children(nodes, *step)
        if last_key:
            rows = [*(node.children.values() if node.is_list else [node]) for node in nodes]
            rows = [row for row in rows if _get_p_value(row) is not None]
            if last_key == DECISION:
                return list(map(self._decide_test, rows))
            nodes = list(map(self.compute_f_critical, rows))
        elif len(nodes) == 1 and nodes[0].is_list and all(isinstance(item, str) for item in nodes[0].item):
            return [ResultCell(nodes[0].path, format_list(nodes[0].item) or "none", node=nodes[0])]

        leaves = (*([node] if node.is_scalar else node.iterate_numbers()) for node in nodes)
        selected = [leaf for leaf in islice(leaves, MAX_CELL_COUNT + 1) if leaf.item is not None]
        if len(selected) > MAX_CELL_COUNT:
            raise InputError(f"{name} has more than {MAX_CELL_COUNT} values. Select a row or a column of it.")
        if len(selected) > 1:
            selected = [leaf for leaf in selected if not isinstance(leaf.item, Undefined)]
        return list(map(self.build_cell, selected))

    def build_cell(self, node: RecordNode) -> ResultCell:
        if isinstance(node.item, bool):
            return ResultCell(node.path, YES_OR_NO[not node.item], YES_OR_NO, node=node)
        if (name := self._solve_names_by_path.get(node.path)) and (cell := self._find_solve_cell(name)):
            return cell
        is_count = isinstance(node.item, int)
        return ResultCell(
            node.path, Rational(node.item) if is_count else node.item, node=node, is_count=is_count
        )

    def compute_f_critical(self, row: RecordNode) -> RecordNode:
        if getattr(row.item, "error_df", None) is None:
            raise InputError(f"{row.path} is not a row of an ANOVA table, so it has no f_critical.")

        def compute_value() -> Value:
            degrees = (
                df if isinstance(df, Value) else Rational(df) for df in (row.item.df, row.item.error_df)
            )
            return anova.compute_f_critical_value(self.alpha, *degrees)

        return RecordNode(compute_value, "f_critical", row)

    def _select_test(self, related_cells: Sequence[ResultCell]) -> RecordNode:
        """Return the row of the test that a bare `decision` means, unless that is ambiguous."""
        tests = {test.path: test for cell in related_cells if (test := self._find_test(cell))}
        if len(tests) > 1 and self.models == ["blocks"]:
            tests = {
                path: test for path, test in tests.items() if test is not self._follow_steps(("table", 1))
            }
        if not tests:
            tests = {test.path: test for test in self._list_main_tests()}
        if len(tests) != 1:
            names = [f"{path}.{DECISION}" if path else DECISION for path in tests]
            raise InputError(
                f"{DECISION} could mean several tests. Write {format_list(names, 'or')}."
                if names
                else f"There is no test here to decide. {describe_choices('', self.list_names())}"
            )
        return next(iter(tests.values()))

    def _find_test(self, cell: ResultCell) -> RecordNode | None:
        """Return the row of the test whose statistic, critical value or p value is `cell`."""
        node = cell.node
        if node and node.parent and node.label in TEST_FIELD_NAMES and _get_p_value(node.parent) is not None:
            return node.parent
        if cell.quantity is None:
            return None
        prefix, _, suffix = cell.name.partition("_")
        if cell.quantity.index and prefix in ("t", "p", "LSD", "F"):
            return self._find_test_by_p_name(f"p_{suffix}")
        if cell.name in ("F_blocks", "p_blocks"):
            return self._find_test_by_p_name("p_blocks")
        return (
            self._find_test_by_p_name("p_value") if cell.name in ("F", "F_critical", "t", "p_value") else None
        )

    def _find_test_by_p_name(self, name: str) -> RecordNode | None:
        if (cell := self._find_solve_cell(name)) is None:
            return None
        if cell.node and cell.node.label == "p":
            return cell.node.parent
        return RecordNode({"p": cell.value}, name, self.root)

    def _list_main_tests(self) -> list[RecordNode]:
        """Return the model's own test, or else each term's, and the tests that options added."""
        if _get_p_value(self.root) is not None:
            return [self.root]
        main_test = self._find_test_by_p_name("p_value")
        tests = [main_test] if main_test else []
        for name, node in self.root.children.items():
            is_added = name in self.record and name not in ("coefficients", "table", "correlations")
            if is_added or (name == "table" and main_test is None):
                tests += [row for row in (node, *node.children.values()) if _get_p_value(row) is not None]
        return tests

    def _decide_test(self, test: RecordNode) -> ResultCell:
        p_value = _get_p_value(test)
        if p_value is None or not is_number(p_value):
            raise InputError(f"{test.path or 'The test'} has no decision, because its p value is undefined.")
        decision = REJECT if p_value <= self.alpha else RETAIN
        node = RecordNode(decision, DECISION, test)
        return ResultCell(
            f"{test.path}.{DECISION}".removeprefix("."), decision, DECISIONS, node=node, p_value=p_value
        )


@lru_cache(maxsize=1024)
def _find_solve_quantity(name: str, model: str) -> Quantity | None:
    """Return the quantity of `model` that `name` denotes. Every variant looks up the same names."""
    try:
        definition, index = resolve_identifier(name, model)
    except InputError:
        return None
    return definition.get_quantity(index)


def _get_p_value(row: RecordNode) -> Value | None:
    node = None if row.is_list else row.children.get("p")
    return node.item if node and isinstance(node.item, Value) else None
