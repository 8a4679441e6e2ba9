"""Find the fewest numbers to blame for a model's conflicts, and tell an error from a carried rounding."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from flint import fmpq

from exactstat.arithmetic.ranges import Range
from exactstat.printouts.constraints.constraint_set import Binding, ConstraintSet
from exactstat.printouts.diagnosis.carried_rounding import (
    get_forward_rules,
    sort_topologically,
    widen_for_carried_rounding,
)
from exactstat.printouts.diagnosis.consistency import Checker, ConsistentState, SearchLimitError
from exactstat.printouts.printed_numbers import NumberForm, parse_printed_number
from exactstat.printouts.typos import generate_typos
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.network import Quantity, QuantityKind, SolverRule
from exactstat.relations.solver.propagation import RangeConflict

# Past this share of wrong numbers, a table has more likely been misread than mistyped.
MAX_ERROR_PROPORTION = 1 / 3
MIN_ERROR_LIMIT = 3
UNDECIDED_ERROR_COUNT = 1000

type RangeByBinding = Mapping[Binding, Range]


@dataclass(frozen=True)
class ErroneousValue:
    binding: Binding
    is_miscalculated: bool = False
    """It was computed wrongly and then used, so later numbers agree with it."""
    alternatives: Sequence[Binding] = ()
    """Numbers that would explain the conflict as well."""


@dataclass
class Diagnosis:
    """`state` excludes the erroneous values. It is None if no small set of them was found."""

    checker: Checker
    state: ConsistentState | None
    erroneous_values: list[ErroneousValue] = field(default_factory=list)
    carried: dict[Binding, SolverRule] = field(default_factory=dict)

    @property
    def error_count(self) -> int:
        return (
            UNDECIDED_ERROR_COUNT + len(self.checker.bindings)
            if self.state is None
            else len(self.erroneous_values)
        )

    def list_checked_bindings(self) -> list[Binding]:
        """The numbers that the others determine."""
        if self.state is None:
            return []
        network, bindings = self.state.ranges.network, self.checker.bindings
        erroneous = [erroneous_value.binding for erroneous_value in self.erroneous_values]
        sources = [
            element
            for element in bindings
            if element.printed_number.form is NumberForm.NUMBER and element not in erroneous
        ]
        exact = list(self.checker.get_exact_quantities(self.state))
        printed = {*exact, *(binding.quantity for binding in sources)}
        direct = {rule.target for rule in network.rules if printed.issuperset(rule.inputs)}
        direct.update(binding.quantity for binding in erroneous)

        def is_determined(binding: Binding) -> bool:
            others = [*exact, *(other.quantity for other in sources if other is not binding)]
            return binding.quantity in network.find_reachable(others, binding.quantity)

        return [binding for binding in bindings if binding.quantity in direct or is_determined(binding)]


def diagnose_constraints(constraints: ConstraintSet, max_error_count: int | None = None) -> Diagnosis:
    """Locate the errors in `constraints`; stop if more than `max_error_count` would be needed."""
    checker = Checker(constraints)
    strict = {binding: binding.range for binding in checker.bindings}
    error_limit = max(MIN_ERROR_LIMIT, int(MAX_ERROR_PROPORTION * len(strict)))
    try:
        outcome = checker.check(strict)
        if isinstance(outcome, ConsistentState):
            return Diagnosis(checker, outcome)
        lenient, rules = widen_for_carried_rounding(constraints, strict)
        erroneous_values = _ErrorSearch(checker, lenient).erroneous_values(
            error_limit if max_error_count is None else min(max_error_count, error_limit)
        )
        if erroneous_values is None:
            return Diagnosis(checker, None)
        state, widened = _minimize_widening(checker, strict, lenient, erroneous_values)
    except SearchLimitError:
        return Diagnosis(checker, None)
    return Diagnosis(
        checker, state, erroneous_values, {binding: rules[binding] for binding in widened if binding in rules}
    )


def _check_without(
    checker: Checker, numbers: RangeByBinding, erroneous_values: Sequence[ErroneousValue]
) -> ConsistentState | RangeConflict:
    misprinted = {
        erroneous_value.binding
        for erroneous_value in erroneous_values
        if not erroneous_value.is_miscalculated
    }
    miscalculated = [
        erroneous_value.binding.quantity
        for erroneous_value in erroneous_values
        if erroneous_value.is_miscalculated
    ]
    return checker.check(
        {key: within for key, within in numbers.items() if key not in misprinted}, miscalculated
    )


def _minimize_widening(
    checker: Checker,
    strict: RangeByBinding,
    lenient: RangeByBinding,
    erroneous_values: Sequence[ErroneousValue],
) -> tuple[ConsistentState, list[Binding]]:
    def check(widened: Sequence[Binding]) -> ConsistentState | RangeConflict:
        return _check_without(
            checker, {**strict, **{binding: lenient[binding] for binding in widened}}, erroneous_values
        )

    widened: list[Binding] = []
    while isinstance(outcome := check(widened), RangeConflict):
        unused = [
            binding for binding in strict if binding not in widened and lenient[binding] != strict[binding]
        ]
        widened += [binding for binding in checker.get_candidates(outcome) if binding in unused] or unused
        if not unused:
            raise SearchLimitError
    for binding in list(widened):
        fewer = [other for other in widened if other is not binding]
        if isinstance(trial := check(fewer), ConsistentState):
            widened, outcome = fewer, trial
    return outcome, widened


class _ErrorSearch:
    def __init__(self, checker: Checker, numbers: RangeByBinding) -> None:
        self.checker = checker
        self.printed_numbers = numbers
        rules = get_forward_rules(checker.constraints)
        self.forward = [rule for rule in rules if not CATALOGUE[rule.relation.formula].is_shortcut]
        self.depth: dict[Quantity, int] = {}
        for rule in sort_topologically(self.forward):
            self.depth[rule.target] = 1 + max(self.depth.get(needed, 0) for needed in rule.inputs)
        for rule in rules:
            self.depth.setdefault(rule.target, 1)

    def erroneous_values(self, limit: int) -> list[ErroneousValue] | None:
        erroneous_values: list[ErroneousValue] = []
        while isinstance(conflict := self._check_consistency(erroneous_values), RangeConflict):
            if (
                not (candidates := self._get_candidates(conflict, erroneous_values))
                or len(erroneous_values) >= limit
            ):
                return None
            sole = self._find_single_error(candidates, erroneous_values) or self._find_miscalculation(
                candidates, erroneous_values
            )
            if sole is None and len(erroneous_values) + 1 == limit:
                return None
            erroneous_values.append(
                sole
                or self._find_first_of_pair(candidates, erroneous_values)
                or self._select_greedily(candidates, erroneous_values)
            )

        # An early guess was made in the dark. With the others known, it may be needless, or may be bettered.
        for guess in erroneous_values[:-1]:
            erroneous_values = [other for other in erroneous_values if other is not guess]
            if isinstance(conflict := self._check_consistency(erroneous_values), RangeConflict):
                erroneous_values.append(
                    self._find_single_error(
                        self._get_candidates(conflict, erroneous_values), erroneous_values
                    )
                    or guess
                )
        return erroneous_values

    def _check_consistency(
        self, erroneous_values: Sequence[ErroneousValue]
    ) -> ConsistentState | RangeConflict:
        return _check_without(self.checker, self.printed_numbers, erroneous_values)

    def _get_candidates(
        self, conflict: RangeConflict, erroneous_values: Sequence[ErroneousValue]
    ) -> list[Binding]:
        erroneous = [erroneous_value.binding for erroneous_value in erroneous_values]
        return [binding for binding in self.checker.get_candidates(conflict) if binding not in erroneous]

    def _find_single_error(
        self, candidates: Sequence[Binding], others: Sequence[ErroneousValue]
    ) -> ErroneousValue | None:
        """Return the most likely of `candidates` whose removal leaves no conflict."""
        repairs: dict[Binding, ConsistentState] = {}
        cleared: set[Binding] = set()
        for candidate in candidates:
            if candidate not in cleared:
                outcome = self._check_consistency([*others, ErroneousValue(candidate)])
                if isinstance(outcome, ConsistentState):
                    repairs[candidate] = outcome
                else:
                    cleared.update(set(candidates) - set(self.checker.get_candidates(outcome)))
        if not repairs:
            return None

        def compute_cost(candidate: Binding) -> tuple[int, bool]:
            """Count the unusual conventions and carried roundings that `candidate` requires."""
            strict = {binding: binding.range for binding in self.printed_numbers}
            outcome = (
                _check_without(self.checker, strict, [*others, ErroneousValue(candidate)])
                if len(repairs) > 1
                else None
            )
            return repairs[candidate].nondefault_count, isinstance(outcome, RangeConflict)

        costs = {candidate: compute_cost(candidate) for candidate in repairs}
        plain = [candidate for candidate in repairs if costs[candidate] == min(costs.values())]
        best, *alternatives = sorted(
            plain, key=lambda candidate: self._rank_candidate(candidate, repairs[candidate])
        )
        return ErroneousValue(best, alternatives=alternatives)

    def _find_first_of_pair(
        self, candidates: Sequence[Binding], others: Sequence[ErroneousValue]
    ) -> ErroneousValue | None:
        """Return one of two `candidates` whose joint removal leaves no conflict."""
        for candidate in sorted(candidates, key=lambda candidate: -self.depth.get(candidate.quantity, 0)):
            excluded = [*others, ErroneousValue(candidate)]
            if isinstance(
                conflict := self._check_consistency(excluded), RangeConflict
            ) and self._find_single_error(self._get_candidates(conflict, excluded), excluded):
                return excluded[-1]
        return None

    def _find_miscalculation(
        self, candidates: Sequence[Binding], others: Sequence[ErroneousValue]
    ) -> ErroneousValue | None:
        """Return a candidate that violates its formula, and with which all later numbers agree."""
        for trial in self._list_miscalculations(candidates):
            if isinstance(outcome := self._check_consistency([*others, trial]), ConsistentState):
                target_rules = (rule for rule in self.forward if rule.target is trial.binding.quantity)
                if any(
                    not rule.bound_target(outcome.ranges.__getitem__).overlaps_range(trial.binding.range)
                    for rule in target_rules
                ):
                    return trial
        return None

    def _list_miscalculations(self, candidates: Sequence[Binding]) -> list[ErroneousValue]:
        derived = [candidate for candidate in candidates if candidate.quantity in self.depth]
        return [
            ErroneousValue(candidate, is_miscalculated=True)
            for candidate in derived
            if candidate.printed_number.form is NumberForm.NUMBER
        ]

    def _rank_candidate(self, candidate: Binding, state: ConsistentState) -> tuple[float, int]:
        """Rank `candidate` first if a typo explains it, and otherwise by how late it was computed."""
        steps = {binding.printed_number.step for binding in self.checker.bindings}
        chance = _estimate_typo_likelihood(candidate, state.ranges[candidate.quantity], steps)
        return -chance, -self.depth.get(candidate.quantity, 0)

    def _select_greedily(
        self, candidates: Sequence[Binding], others: Sequence[ErroneousValue]
    ) -> ErroneousValue:
        """Return the candidate whose removal leaves the fewest independent conflicts."""

        def count_remaining_conflicts(trial: ErroneousValue) -> tuple[int, bool, int]:
            excluded, count = [*others, trial], 0
            while isinstance(conflict := self._check_consistency(excluded), RangeConflict) and count <= len(
                self.printed_numbers
            ):
                count += 1
                unreported = [
                    binding
                    for binding in self.checker.get_candidates(conflict)
                    if binding.quantity.kind is not QuantityKind.COUNT
                ]
                excluded += map(ErroneousValue, unreported or self.checker.get_candidates(conflict))
            return count, trial.is_miscalculated, -self.depth.get(trial.binding.quantity, 0)

        return min(
            [*map(ErroneousValue, candidates), *self._list_miscalculations(candidates)],
            key=count_remaining_conflicts,
        )


def _estimate_typo_likelihood(binding: Binding, right: Range, steps: Set[fmpq]) -> float:
    """Return the proportion of correct values that are one keystroke from the number of `binding`.

    `steps` has the precisions in use: a digit was not dropped if no other number has that many decimals.
    """
    number = binding.printed_number
    if (
        binding.quantity.kind is QuantityKind.COUNT
        or number.form is not NumberForm.NUMBER
        or not right.is_finite
    ):
        return float(right.is_point)
    variants = (parse_printed_number(text, *number.location) for text in generate_typos(number.text))
    printed = right * Range.from_point(binding.scale * number.unit)
    hits = (
        element
        for element in variants
        if element
        and 0 < element.step <= number.step
        and element.step in steps
        and element.form is NumberForm.NUMBER
        and element.range.overlaps_range(printed)
    )
    return sum(float(element.step / (element.step + printed.width)) for element in hits) / len(number.text)
