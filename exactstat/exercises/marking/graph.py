"""The quantities of a variant, their exact values, and the solver's rules that connect them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational, Value, is_number
from exactstat.errors import InputError
from exactstat.exercises.marking.data_sums import iterate_data_sums
from exactstat.exercises.marking.formulas import SYMMETRIC_FORMULAS, Equation, EquationIndex, Reference
from exactstat.exercises.templates.quantities import CommandOutput, ResultCell
from exactstat.exercises.templates.records import RecordNode
from exactstat.exercises.templates.variants import AskedQuantity, TemplateVariant
from exactstat.relations.catalogue import anova, inference
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.network import FormulaFunction, Quantity, QuantityKind, Relation, SolverRule

_KINDS_BY_FIELD = {
    **dict.fromkeys(("df", "n", "rank"), QuantityKind.COUNT),
    **dict.fromkeys(("p", "r_squared"), QuantityKind.PROPORTION),
    **dict.fromkeys(
        ("ss", "ms", "f", "std_error", "new_std_error", "variance", "sd", "margin", "mean_margin"),
        QuantityKind.NONNEGATIVE,
    ),
}


def classify_cell(cell: ResultCell) -> QuantityKind:
    if cell.quantity is not None:
        return cell.quantity.kind
    kind = _KINDS_BY_FIELD.get(cell.node.label if cell.node else "", QuantityKind.REAL)
    is_integer = isinstance(cell.value, Rational) and cell.value.fraction.q == 1
    return QuantityKind.NONNEGATIVE if kind is QuantityKind.COUNT and not is_integer else kind


def is_p_value(cell: ResultCell) -> bool:
    return cell.name.startswith("p_") or (cell.node is not None and cell.node.label == "p")


def is_natural(rule: SolverRule) -> bool:
    """Return whether `rule` is a formula as books print it, or a subtraction from a total."""
    return not rule.is_inverse or rule.relation.formula in SYMMETRIC_FORMULAS


def is_shortcut(rule: SolverRule) -> bool:
    metadata = CATALOGUE.get(rule.relation.formula)
    return bool(metadata and metadata.is_shortcut)


def is_definition(rule: SolverRule) -> bool:
    """Return whether `rule` is the usual way to calculate its target."""
    return is_natural(rule) and not is_shortcut(rule)


class DataSum(NamedTuple):
    """A formula for a sum over the raw data. It is applied only to answers, and never inverted."""

    formula: FormulaFunction
    operands: list[Quantity]


class QuantityGraph:
    """The asked quantities of `variant`, and those from which they are calculated.

    Parts that analyse the same data share a quantity if it has the same name and value in both.
    """

    def __init__(self, variant: TemplateVariant) -> None:
        self.values: dict[Quantity, Range] = {}
        self.cells: dict[Quantity, ResultCell] = {}
        self.rules_by_target: dict[Quantity, list[SolverRule]] = {}
        self.rules_by_input: dict[Quantity, list[SolverRule]] = {}
        self.data_sums: dict[Quantity, list[DataSum]] = {}
        self.quantities: dict[str, Quantity] = {}
        """The quantity of each numeric column. For a decision, it is the p value of its test."""
        self.given_quantities: list[Quantity] = []
        self._interned: dict[object, Quantity] = {}
        self._relation_keys: set[object] = set()
        self._ancestors: dict[Quantity, dict[Quantity, int]] = {}
        self._selected_rules: dict[tuple[Quantity, Quantity], list[SolverRule]] = {}

        builders: dict[CommandOutput, _GraphBuilder] = {}
        for part in variant.parts:
            if (output := part.output) is None:
                continue
            if output not in builders:
                builders[output] = _GraphBuilder(
                    self, output, variant.find_dataset(part.source.settings) or output
                )
            builder = builders[output]
            self.given_quantities += filter(None, map(builder.add_cell, part.given_cells))
            for asked in part.quantities:
                if quantity := builder.add_cell(_select_numeric_cell(output, asked)):
                    self.quantities[asked.column] = quantity
        for output, builder in builders.items():
            cells = [
                asked.cell for part in variant.parts if part.output is output for asked in part.quantities
            ]
            for equation in iterate_data_sums(output, cells):
                builder.add_data_sum(equation)

    def intern_cell(self, cell: ResultCell, data_source: object) -> Quantity | None:
        if isinstance(cell.value, str) or not is_number(cell.value):
            return None
        value = Range.from_value(cell.value)
        names = [cell.name.removesuffix("_full"), *([cell.node.path] if cell.node else [])]
        keys = [(data_source, name, value) for name in names]
        quantity = next(filter(None, map(self._interned.get, keys)), None)
        if quantity is None:
            quantity = Quantity(cell.name, classify_cell(cell))
            self.values[quantity], self.cells[quantity] = value, cell
        self._interned |= dict.fromkeys(keys, quantity)
        return quantity

    def add_relation(self, relation: Relation) -> bool:
        """Add `relation` unless the exact values contradict it. Return whether they satisfy it."""
        key = (relation.formula, relation.quantities)
        if key in self._relation_keys:
            return True
        if not relation.rules or relation.rules[0].is_inverse:
            return False
        result = relation.rules[0].bound_target(self.values.__getitem__)
        if not (result.is_finite and result.overlaps_range(self.values[relation.result])):
            return False
        self._relation_keys.add(key)
        # Nobody recovers a statistic from its p value, and a constant cannot be miscalculated.
        for rule in relation.rules:
            if rule.target.name and not (rule.is_inverse and relation.rules[0].form.has_tail):
                self.rules_by_target.setdefault(rule.target, []).append(rule)
                for quantity in rule.inputs:
                    self.rules_by_input.setdefault(quantity, []).append(rule)
        return True

    def list_forward_rules(self, target: Quantity) -> list[SolverRule]:
        return [rule for rule in self.rules_by_target.get(target, ()) if not rule.is_inverse]

    def find_ancestors(self, target: Quantity) -> dict[Quantity, int]:
        """Rank `target` and the quantities from which natural rules lead to it, the nearest first."""
        if target not in self._ancestors:
            ancestors = [target]
            for quantity in ancestors:
                for rule in filter(is_natural, self.rules_by_target.get(quantity, ())):
                    ancestors += (item for item in rule.inputs if item not in ancestors)
            self._ancestors[target] = {quantity: rank for rank, quantity in enumerate(ancestors)}
        return self._ancestors[target]

    def select_rules(self, source: Quantity, target: Quantity) -> list[SolverRule]:
        """Return the rules that may carry `source` toward `target`, the most direct first."""
        if (key := (source, target)) not in self._selected_rules:
            ranks = self.find_ancestors(target)
            rules = [
                rule
                for rule in self.rules_by_input.get(source, ())
                # An inverse may lead on to an operand that `target` shares, as F leads through MS to its df.
                if (rule.target in ranks or source is rule.relation.result) and target not in rule.inputs
            ]
            self._selected_rules[key] = sorted(rules, key=lambda rule: ranks.get(rule.target, len(ranks)))
        return self._selected_rules[key]

    @cached_property
    def calculation_order(self) -> dict[Quantity, int]:
        """The position of each quantity: that of the sheet, except that operands precede their result."""
        order: dict[Quantity, int] = {}
        visited: set[Quantity] = set()
        positions = {
            quantity: index for index, quantity in enumerate(dict.fromkeys(self.quantities.values()))
        }

        def visit_quantity(quantity: Quantity) -> None:
            if quantity not in visited:
                visited.add(quantity)
                for rule in filter(is_definition, self.list_forward_rules(quantity)):
                    if rule.relation.formula not in SYMMETRIC_FORMULAS:
                        for operand in rule.inputs:
                            visit_quantity(operand)
                for data_sum in self.data_sums.get(quantity, ()):
                    for operand in data_sum.operands:
                        visit_quantity(operand)
                # Of the terms of a total, the last on the sheet is the one found by subtraction.
                for rule in self.rules_by_target.get(quantity, ()) if quantity in positions else ():
                    if rule.relation.formula in SYMMETRIC_FORMULAS:
                        for term in rule.inputs:
                            if positions.get(term, len(positions)) < positions[quantity]:
                                visit_quantity(term)
                order[quantity] = len(order)

        for quantity in self.quantities.values():
            visit_quantity(quantity)
        return order

    def iterate_thresholds(self, p_value: Quantity) -> Iterator[tuple[Quantity, Quantity]]:
        """Yield each statistic of the test of `p_value`, with the value that its magnitude must reach."""
        for p_rule in self.list_forward_rules(p_value):
            statistic, *dfs = p_rule.relation.quantities[1:]
            formula = p_rule.relation.formula
            if formula is anova.compute_identity:
                yield from self.iterate_thresholds(statistic)
            for rule in self.rules_by_input.get(dfs[-1], ()) if dfs else ():
                is_critical = rule.relation.formula is _CRITICAL_FORMULAS.get(formula)
                if is_critical and not rule.is_inverse and list(rule.relation.quantities[2:]) == dfs:
                    yield statistic, rule.target
            for t_rule in self.list_forward_rules(statistic):
                if t_rule.relation.formula is inference.compute_t_ratio:
                    yield from (
                        (t_rule.inputs[0], margin) for margin in self._list_margins(t_rule.inputs[-1])
                    )

    def _list_margins(self, std_error: Quantity) -> list[Quantity]:
        return [
            rule.target
            for rule in self.rules_by_input[std_error]
            if rule.relation.formula is inference.compute_margin_of_error and not rule.is_inverse
        ]


_CRITICAL_FORMULAS = {
    anova.compute_f_p_value: anova.compute_f_critical_value,
    inference.compute_two_sided_p_value: inference.compute_t_multiplier,
}


def _select_numeric_cell(output: CommandOutput, asked: AskedQuantity) -> ResultCell:
    """Return the p value that decides `asked` if it is a decision, and otherwise its own cell."""
    cell = asked.cell
    if cell.choices and cell.node and (test := cell.node.parent) and "p" in test.children:
        with suppress(InputError):
            if isinstance(test.item, dict) and test.label:  # a p value of `solve` that is in no row
                return output.find_cells(test.label)[0]
            return output.build_cell(test.children["p"])
    return cell


class _GraphBuilder:
    """Adds the cells of `output` to `graph`, each with the equations that lead to it."""

    def __init__(self, graph: QuantityGraph, output: CommandOutput, data_source: object) -> None:
        self._graph, self._output, self._data_source = graph, output, data_source
        self._index = EquationIndex(output)
        self._cells: dict[str, ResultCell | None] = {}
        self._quantities: dict[str, Quantity | None] = {}
        self._expanded_names: set[str] = set()

    def add_cell(self, cell: ResultCell) -> Quantity | None:
        pending = [cell]
        while pending:
            current = pending.pop()
            if current.name not in self._expanded_names and not isinstance(current.value, str):
                self._expanded_names.add(current.name)
                self._cells[current.node.path if current.node else current.name] = current
                for equation in self._index.iterate_equations(current):
                    pending += self._add_equation(equation)
        return self._graph.intern_cell(cell, self._data_source)

    def _add_equation(self, equation: Equation) -> list[ResultCell]:
        """Add `equation` if it holds, and then return its cells."""
        cells, quantities = self._resolve_equation(equation)
        is_added = cells and self._graph.add_relation(Relation(quantities[0], equation[1], *quantities[1:]))
        return cells if is_added else []

    def add_data_sum(self, equation: Equation) -> None:
        """Add `equation` to the data sums if it holds."""
        _, quantities = self._resolve_equation(equation)
        if quantities:
            (result, *operands), formula, values = quantities, equation[1], self._graph.values
            if values[result].overlaps_range(formula(*map(values.__getitem__, operands))):
                self._graph.data_sums.setdefault(result, []).append(DataSum(formula, operands))

    def _resolve_equation(self, equation: Equation) -> tuple[list[ResultCell], list[Quantity]]:
        """Return the cells and the quantities of `equation`, the result first, or none if one is missing."""
        result, _, *operands = equation
        cells, quantities = [], []
        for reference in (result, *operands):
            if (cell := self._resolve_reference(reference)) is None:
                return [], []
            if not cell.name or cell.name not in self._quantities:
                self._quantities[cell.name] = self._graph.intern_cell(cell, self._data_source)
            if (quantity := self._quantities[cell.name]) is None:
                return [], []
            cells.append(cell)
            quantities.append(quantity)
        return cells, quantities

    def _resolve_reference(self, reference: Reference) -> ResultCell | None:
        if reference is None or isinstance(reference, Value):
            return None if reference is None else ResultCell("", reference)
        key = reference.path if isinstance(reference, RecordNode) else reference
        if key not in self._cells:
            self._cells[key] = None
            with suppress(InputError):
                if not isinstance(reference, RecordNode):
                    self._cells[key] = self._output.find_cells(reference)[0]
                elif reference.is_number:
                    self._cells[key] = self._output.build_cell(reference)
        return self._cells[key]
