"""Exact values derived from the givens, each by the path with the least rounding error and then the fewest
steps.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import log2

from exactstat.arithmetic.ranges import ZERO, Range
from exactstat.arithmetic.value import Enclosure, Rational, Undefined, Value
from exactstat.relations.solver.network import Quantity, QuantityKind, SolverRule
from exactstat.relations.solver.propagation import RangeConflict, RangeStore, narrow_to_estimate
from exactstat.relations.solver.simultaneous import EquationSolution, iterate_solutions

# A range with this many bits of relative precision is treated as exact.
EXACT_BITS = 100


@dataclass(frozen=True)
class PathCostModel:
    """The cost of a path is the base-2 logarithm of its range's width, plus these amounts for each step."""

    step: float
    inverse: float
    shortcut: float
    refines_givens: bool
    """Whether a more precise derived value replaces a given with few digits."""
    prefers_equations: bool = False
    """Whether a count is found by trial only after `solve_simultaneous` has failed to find it."""


TEXTBOOK_COSTS = PathCostModel(
    step=0.1, inverse=0.02, shortcut=5, refines_givens=False, prefers_equations=True
)
ACCURACY_COSTS = PathCostModel(step=0.1, inverse=0.02, shortcut=0.4, refines_givens=True)
SIMPLICITY_COSTS = PathCostModel(step=4, inverse=4, shortcut=4, refines_givens=True)


@dataclass(frozen=True, eq=False, slots=True)
class DerivationPath:
    """The derivation of a quantity's value. Without a rule, the value is given, solves an equation, or is
    the only feasible integer.
    """

    quantity: Quantity
    value: Value
    range: Range
    """The range that the rounding of this path's inputs allows."""
    rule: SolverRule | None = None
    inputs: tuple[DerivationPath, ...] = ()
    is_given: bool = False
    unrounded: Value | None = None
    """The rule's result, if it had to be rounded to an integer."""
    equation_solution: EquationSolution | None = None
    """The solved equation, if no single formula gave the value."""
    ancestors: frozenset[DerivationPath] = field(default=frozenset(), repr=False)
    cost: float = 0.0


def create_given_path(quantity: Quantity, value: Value, bounds: Range) -> DerivationPath:
    return DerivationPath(quantity, value, bounds, is_given=True, cost=_compute_width_cost(bounds))


def sort_topologically(goals: Iterable[DerivationPath]) -> Iterator[DerivationPath]:
    """Yield `goals` and their ancestors once each, dependencies first."""
    visited: set[DerivationPath] = set()

    def visit_path(path: DerivationPath) -> Iterator[DerivationPath]:
        if path not in visited:
            visited.add(path)
            for dependency in path.inputs:
                yield from visit_path(dependency)
            yield path

    for goal in goals:
        yield from visit_path(goal)


class Deduction:
    """All values derivable from `givens`. `ranges` must already be propagated."""

    def __init__(
        self, ranges: RangeStore, givens: Iterable[DerivationPath], cost_model: PathCostModel
    ) -> None:
        self.ranges = ranges
        self.cost_model = cost_model
        self.paths: dict[Quantity, DerivationPath] = {}
        self.magnitudes: dict[Quantity, Value] = {}
        """The absolute values of quantities whose sign is undetermined."""
        self.undefined: dict[Quantity, Undefined] = {}
        self.infeasible_paths: list[DerivationPath] = []
        """Paths to values outside their domain, such as a negative sum of squares."""
        for path in sorted(givens, key=lambda path: -path.cost):
            self.paths[path.quantity] = path
        self._given_quantities = set(self.paths)
        self._propagate_rules(ranges.network.rules)
        while not cost_model.prefers_equations and (count_path := self._find_unique_count()) is not None:
            self._add_path(count_path)

    def add_given(self, path: DerivationPath) -> None:
        """Add the given `path` and propagate its value."""
        self._given_quantities.add(path.quantity)
        self._add_path(path)

    def solve_simultaneous(self, targets: Iterable[Quantity]) -> RangeConflict | None:
        """Determine the `targets` that no single rule gives, by solving equations in one unknown."""
        targets = list(targets)
        while any(quantity not in self.paths for quantity in targets):
            outcome = self._solve_next_equation() or self._find_unique_count()
            if not isinstance(outcome, DerivationPath):
                return outcome
            self._add_path(outcome)
        return None

    def _solve_next_equation(self) -> DerivationPath | RangeConflict | None:
        values = {quantity: path.value for quantity, path in self.paths.items()}
        unverified: set[Quantity] = set()
        for solution in sorted(iterate_solutions(self.ranges, values), key=self._compute_equation_cost):
            inputs = tuple(self.paths[quantity] for quantity in solution.inputs)
            # Rounded inputs may be mutually inconsistent, so their solution must be verified on ranges.
            if all(map(self._is_exact, inputs)):
                ranges = self.ranges.assume_range(solution.quantity, Range.from_point(solution.value))
                if isinstance(ranges, RangeConflict):
                    return ranges
            elif solution.quantity in unverified:
                continue
            elif (narrowed := narrow_to_estimate(self.ranges, solution.quantity, solution.value)) is not None:
                ranges = narrowed
            else:
                unverified.add(solution.quantity)
                continue
            self.ranges, bounds = ranges, ranges[solution.quantity]
            path = DerivationPath(
                solution.quantity, Rational(solution.value), bounds, None, inputs, equation_solution=solution
            )
            return replace(path, ancestors=_collect_ancestors(inputs), cost=_compute_width_cost(bounds))
        return None

    def _compute_equation_cost(self, solution: EquationSolution) -> float:
        ancestors = _collect_ancestors(tuple(self.paths[quantity] for quantity in solution.inputs))
        rules = [rule for rule, _ in solution.steps] + [
            path.rule for path in ancestors if path.rule is not None
        ]
        return sum(map(self._compute_rule_cost, rules))

    def _is_exact(self, path: DerivationPath) -> bool:
        if Range.from_value(path.value).contains_range(self.ranges[path.quantity]):
            return True
        return path.rule is not None and all(map(self._is_exact, path.inputs))

    def _add_path(self, path: DerivationPath) -> None:
        self.paths[path.quantity] = path
        self._propagate_rules(self.ranges.network.rules)

    def _find_unique_count(self) -> DerivationPath | None:
        for quantity, bounds in self.ranges.by_quantity.items():
            if quantity.kind is QuantityKind.COUNT and bounds.is_point and quantity not in self.paths:
                return DerivationPath(
                    quantity, Rational(bounds.low), bounds, cost=_compute_width_cost(bounds)
                )
        return None

    def _propagate_rules(self, rules: Iterable[SolverRule]) -> None:
        queues: tuple[deque[SolverRule], ...] = (deque(), deque())
        queued_rules: set[SolverRule] = set()

        def enqueue_rules(new_rules: Iterable[SolverRule]) -> None:
            for rule in new_rules:
                if rule not in queued_rules:
                    queued_rules.add(rule)
                    queues[rule.form.has_tail].append(rule)

        enqueue_rules(rules)
        while queued_rules:
            rule = (queues[0] or queues[1]).popleft()
            queued_rules.remove(rule)
            if self._is_applicable(rule) and (path := self._find_cheaper_path(rule)) is not None:
                self.paths[rule.target] = path
                enqueue_rules(self.ranges.network.rules_by_input[rule.target])

    def _is_applicable(self, rule: SolverRule) -> bool:
        if not all(quantity in self.paths for quantity in rule.inputs):
            return False
        if rule.target in self._given_quantities and (
            not self.cost_model.refines_givens or self.paths[rule.target].range.is_point
        ):
            return False
        if not rule.form.has_tail:
            return True
        if not rule.is_inverse:
            return rule.target not in self._given_quantities
        starts_from_given = self.paths[rule.relation.result].is_given
        return starts_from_given and (rule.target not in self.paths or rule in self.ranges.informative_rules)

    def _find_cheaper_path(self, rule: SolverRule) -> DerivationPath | None:
        target, paths = rule.target, self.paths
        inputs = tuple(paths[quantity] for quantity in rule.inputs)
        best_path = paths.get(target)
        if best_path is not None and any(_has_dependency(path, target) for path in inputs):
            return None

        bounds = rule.bound_target(lambda quantity: paths[quantity].range)
        if not bounds.is_finite:
            if all(path.range.is_point for path in inputs):
                self._record_if_undefined(rule)
            return None
        if rule.form.has_tail and bounds.contains_range(target.kind.domain):
            return None
        ancestors = _collect_ancestors(inputs)
        steps = [path.rule for path in ancestors if path.rule is not None] + [rule]
        cost = _compute_width_cost(bounds) + sum(map(self._compute_rule_cost, steps))
        if best_path is not None and cost >= best_path.cost:
            return None

        value: Value = rule.compute_target(lambda quantity: paths[quantity].value)
        if isinstance(value, Undefined):
            return None
        allowed_range = self.ranges[target]
        if rule.form.is_sign_ambiguous:
            if allowed_range.low < ZERO < allowed_range.high and value.compute_sign():
                self.magnitudes[target] = value
                return None
            if allowed_range.high <= ZERO:
                value, bounds = -value, -bounds

        path = DerivationPath(
            target, value, bounds.limit_precision(), rule, inputs, ancestors=ancestors, cost=cost
        )
        if target.kind is QuantityKind.COUNT and allowed_range.is_point:
            if value == (integer := Rational(allowed_range.low)):
                return replace(path, range=allowed_range)
            return None if best_path else replace(path, value=integer, range=allowed_range, unrounded=value)
        if not _is_in_domain(value, target.kind):
            self.infeasible_paths.append(path)
            return None
        return (
            path
            if target.kind is not QuantityKind.COUNT or allowed_range.overlaps_range(Range.from_value(value))
            else None
        )

    def _compute_rule_cost(self, rule: SolverRule) -> float:
        costs = self.cost_model
        return costs.step + costs.inverse * rule.is_inverse + costs.shortcut * rule.relation.is_shortcut

    def _record_if_undefined(self, rule: SolverRule) -> None:
        if not rule.is_inverse:
            value = rule.compute_target(lambda quantity: self.paths[quantity].value)
            if isinstance(value, Undefined):
                self.undefined[rule.target] = value


def _is_in_domain(value: Value, kind: QuantityKind) -> bool:
    if kind is QuantityKind.COUNT:
        return isinstance(value, Rational) and value.fraction.q == 1 and value.fraction in kind.domain
    return isinstance(value, Enclosure) or kind.domain.overlaps_range(Range.from_value(value))


def _collect_ancestors(inputs: tuple[DerivationPath, ...]) -> frozenset[DerivationPath]:
    return frozenset(inputs).union(*(path.ancestors for path in inputs))


def _has_dependency(path: DerivationPath, quantity: Quantity) -> bool:
    """Return whether `path` depends on the value of `quantity`. An exact count ends the dependency."""
    if path.quantity is quantity:
        return True
    if (
        path.quantity.kind is QuantityKind.COUNT
        and path.range.is_point
        and quantity.kind is not QuantityKind.COUNT
    ):
        return False
    return any(ancestor.quantity is quantity for ancestor in path.ancestors) and (
        quantity.kind is QuantityKind.COUNT
        or any(_has_dependency(dependency, quantity) for dependency in path.inputs)
    )


def _compute_width_cost(bounds: Range) -> float:
    magnitude, width = max(abs(bounds.low), abs(bounds.high)), bounds.width
    if magnitude == ZERO:
        return -10.0 * EXACT_BITS
    min_cost = log2(int(magnitude.p)) - log2(int(magnitude.q)) - EXACT_BITS
    return min_cost if width == ZERO else max(min_cost, log2(int(width.p)) - log2(int(width.q)))
