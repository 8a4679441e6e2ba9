"""Constraint propagation: narrow each quantity's range until a fixed point or an empty intersection.

Each range records the premises that it depends on as a bit mask, so a conflict identifies its causes.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from flint import fmpq

from exactstat.arithmetic.ranges import NEGATIVE_INFINITY, POSITIVE_INFINITY, ZERO, Range
from exactstat.relations.solver.network import ConstraintNetwork, Quantity, QuantityKind, Relation, SolverRule

# A smaller relative change of a range is stored but not propagated.
PROPAGATION_THRESHOLD = fmpq(1, 50)

# Cyclic rules may never converge. Stopping early leaves ranges wider, but still valid.
MAX_PASS_COUNT = 16
TAIL_PASS_INTERVAL = 4

# Limits of the bisection at each end of a count's range.
MAX_PROBE_COUNT = 48
MAX_SEARCHED_COUNT = 2**20

# The relative radii, as negative powers of 2, of the neighbourhoods tried around an estimate.
NEIGHBOURHOOD_BITS = range(2, 26, 2)


@dataclass(frozen=True, slots=True)
class RangePremise:
    """The assumption that `quantity` lies in `range`."""

    quantity: Quantity
    range: Range
    bit: int = 0


@dataclass(frozen=True, slots=True)
class RangeConflict:
    """A contradiction: `quantity` would have to lie in both `current_range` and `derived_range`."""

    causes: int
    quantity: Quantity
    current_range: Range
    derived_range: Range


@dataclass
class RangeStore:
    """The current range of each quantity, and the premises that it depends on."""

    network: ConstraintNetwork
    assumption_bits: Mapping[Relation, int]
    """The premise bit of each relation that is only assumed."""
    by_quantity: dict[Quantity, Range]
    causes: dict[Quantity, int]
    informative_rules: set[SolverRule] = field(default_factory=set)
    """The rules that have narrowed a range."""

    def __getitem__(self, quantity: Quantity) -> Range:
        return self.by_quantity.get(quantity, quantity.kind.domain)

    def find_undefined(self) -> list[Quantity]:
        """Return the quantities whose formula has a divisor of exactly zero, such as F in a perfect fit."""
        forward_rules = (rule for rule in self.network.rules if not rule.is_inverse)
        return [rule.target for rule in forward_rules if rule.has_zero_divisor(self.by_quantity.__getitem__)]

    def assume_range(self, quantity: Quantity, bounds: Range) -> RangeStore | RangeConflict:
        """Return a propagated copy in which `quantity` lies in `bounds`, or the resulting conflict."""
        copy = RangeStore(
            self.network,
            self.assumption_bits,
            dict(self.by_quantity),
            dict(self.causes),
            set(self.informative_rules),
        )
        if isinstance(changed := copy.intersect_range(quantity, bounds, 0), RangeConflict):
            return changed
        return copy.propagate_rules(self.network.rules_by_input.get(quantity, ())) or copy

    def intersect_range(self, quantity: Quantity, derived_range: Range, causes: int) -> bool | RangeConflict:
        """Intersect the range of `quantity` with `derived_range`. Return whether to propagate the change, or
        a conflict.
        """
        current_range = self[quantity]
        new_range = (
            (current_range & derived_range).restrict_to_integers()
            if quantity.kind is QuantityKind.COUNT
            else current_range & derived_range
        )
        previous_causes = self.causes.get(quantity, 0)
        if new_range.is_empty:
            return RangeConflict(causes | previous_causes, quantity, current_range, derived_range)
        is_replaced = derived_range.low >= current_range.low and derived_range.high <= current_range.high
        self.by_quantity[quantity] = new_range.limit_precision()
        self.causes[quantity] = causes if is_replaced else causes | previous_causes
        return _is_significant_change(current_range, new_range)

    def propagate_rules(self, rules: Iterable[SolverRule]) -> RangeConflict | None:
        """Apply `rules`, and every rule whose inputs change. The expensive tail rules run last."""
        queues: tuple[deque[SolverRule], ...] = (deque(), deque(), deque())
        queued_rules: set[SolverRule] = set()

        def enqueue_rules(new_rules: Iterable[SolverRule], excluded_relation: Relation | None = None) -> None:
            for rule in new_rules:
                if rule not in queued_rules and rule.relation is not excluded_relation:
                    queued_rules.add(rule)
                    queues[rule.form.has_tail and 1 + rule.is_inverse].append(rule)

        enqueue_rules(rules)
        rule_count = len(self.network.rules)
        for iteration in range(MAX_PASS_COUNT * rule_count):
            if not queued_rules:
                break
            # Slowly converging arithmetic rules must not starve the tail rules.
            is_tail_pass = iteration // rule_count % TAIL_PASS_INTERVAL == TAIL_PASS_INTERVAL - 1
            rule = ((is_tail_pass and queues[1]) or queues[0] or queues[1] or queues[2]).popleft()
            queued_rules.remove(rule)
            changed = self._apply_rule(rule)
            if isinstance(changed, RangeConflict):
                return changed
            if changed:
                # A relation's own result cannot narrow it further, unless it was rounded to integers.
                is_count = rule.target.kind is QuantityKind.COUNT
                enqueue_rules(self.network.rules_by_input[rule.target], None if is_count else rule.relation)
        return None

    def _apply_rule(self, rule: SolverRule) -> bool | RangeConflict:
        if rule.is_inverse and self.by_quantity[rule.target].is_point:
            return False  # a point cannot narrow, and the forward rule detects any conflict
        if rule.form.has_tail and rule.is_inverse and not self._is_result_informative(rule.relation):
            return False
        current_range, derived_range = self[rule.target], rule.bound_target(self.by_quantity.__getitem__)
        if rule.form.is_sign_ambiguous:
            signed_hull = (current_range & derived_range) | (current_range & -derived_range)
            derived_range = derived_range if signed_hull.is_empty else signed_hull
        if derived_range.contains_range(current_range):
            return False
        causes = self.assumption_bits.get(rule.relation, 0)
        for quantity in rule.inputs:
            causes |= self.causes.get(quantity, 0)
        if rule.form.is_sign_ambiguous:
            causes |= self.causes.get(rule.target, 0)
        changed = self.intersect_range(rule.target, derived_range, causes)
        if changed:
            self.informative_rules.add(rule)
        return changed

    def _is_result_informative(self, relation: Relation) -> bool:
        """Return whether the result of `relation` is narrower than its forward rule implies. Otherwise
        inversion gains nothing.
        """
        implied = relation.rules[0].bound_target(self.by_quantity.__getitem__)
        return _is_significant_change(implied, implied & self[relation.result], PROPAGATION_THRESHOLD * 10)


def propagate_premises(
    network: ConstraintNetwork,
    premises: Iterable[RangePremise],
    assumption_bits: Mapping[Relation, int] | None = None,
) -> RangeStore | RangeConflict:
    ranges = RangeStore(
        network,
        assumption_bits or {},
        {quantity: quantity.kind.domain for quantity in network.rules_by_input},
        {},
    )
    for premise in premises:
        if isinstance(
            conflict := ranges.intersect_range(premise.quantity, premise.range, premise.bit), RangeConflict
        ):
            return conflict
    return ranges.propagate_rules(network.rules) or ranges


def narrow_counts(ranges: RangeStore, counts: Iterable[Quantity]) -> RangeStore | RangeConflict:
    """Narrow `counts` by bisection, discarding each subrange that causes a conflict."""
    for count in counts:
        if ranges[count].is_point:
            continue
        low, high = (_find_feasible_bound(ranges, count, downward) for downward in (True, False))
        narrower = ranges.assume_range(count, Range(low, high))
        if isinstance(narrower, RangeConflict):
            return narrower
        ranges = narrower
    return ranges


def narrow_to_estimate(ranges: RangeStore, quantity: Quantity, estimate: fmpq) -> RangeStore | None:
    """Narrow `quantity` to a neighbourhood of `estimate`, if every value outside it causes a conflict."""
    if estimate not in ranges[quantity] or (quantity.kind is QuantityKind.COUNT and estimate.q != 1):
        return None

    def get_neighbourhood(bits: int) -> Range:
        return Range.from_midpoint(estimate, abs(estimate) / 2**bits)

    def can_lie_outside(bits: int) -> bool:
        outside = (
            Range(NEGATIVE_INFINITY, get_neighbourhood(bits).low),
            Range(get_neighbourhood(bits).high, POSITIVE_INFINITY),
        )
        return not all(isinstance(ranges.assume_range(quantity, side), RangeConflict) for side in outside)

    # Most estimates fail at the widest neighbourhood, so test it before bisecting.
    if can_lie_outside(NEIGHBOURHOOD_BITS[0]):
        return None
    first_too_narrow = bisect_left(NEIGHBOURHOOD_BITS, True, lo=1, key=can_lie_outside)
    narrowed = ranges.assume_range(quantity, get_neighbourhood(NEIGHBOURHOOD_BITS[first_too_narrow - 1]))
    return None if isinstance(narrowed, RangeConflict) else narrowed


def _find_feasible_bound(ranges: RangeStore, count: Quantity, downward: bool) -> fmpq:
    pending = [ranges[count]]
    for _ in range(MAX_PROBE_COUNT):
        subrange = pending[-1]
        if isinstance(ranges.assume_range(count, subrange), RangeConflict):
            if len(pending) == 1:
                break
            pending.pop()
        elif subrange.is_point or subrange.low > MAX_SEARCHED_COUNT:
            break
        else:
            split_point = fmpq(subrange.midpoint.floor()) if subrange.is_finite else subrange.low**2 * 4
            halves = [Range(split_point + 1, subrange.high), Range(subrange.low, split_point)]
            pending[-1:] = halves if downward else reversed(halves)
    return pending[-1].low if downward else pending[-1].high


def _is_significant_change(
    old_range: Range, new_range: Range, threshold: fmpq = PROPAGATION_THRESHOLD
) -> bool:
    if old_range.is_finite:
        return bool(old_range.width - new_range.width > threshold * old_range.width)
    if (old_range.low is NEGATIVE_INFINITY) != (new_range.low is NEGATIVE_INFINITY) or (
        old_range.high is POSITIVE_INFINITY
    ) != (new_range.high is POSITIVE_INFINITY):
        return True
    if old_range.low is NEGATIVE_INFINITY and old_range.high is POSITIVE_INFINITY:
        return False
    old_bound, new_bound = (
        (old_range.high, new_range.high)
        if old_range.low is NEGATIVE_INFINITY
        else (old_range.low, new_range.low)
    )
    return bool(
        new_bound != old_bound
        and (old_bound == ZERO or abs(new_bound - old_bound) > threshold * abs(old_bound))
    )
