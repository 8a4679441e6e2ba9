"""Whether some values, within every number's rounding, satisfy a model's implies under some convention."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational
from exactstat.printouts.constraints.constraint_set import Binding, Choice, ConstraintSet, Convention
from exactstat.printouts.printed_numbers import NumberForm
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.derivation_paths import Deduction, PathCostModel, create_given_path
from exactstat.relations.solver.network import ConstraintNetwork, Quantity, Relation
from exactstat.relations.solver.propagation import RangeConflict, RangePremise, RangeStore, propagate_premises

# The work allowed for one model, in rules narrowed from scratch. No real printout comes near it.
MAX_RULE_EVALUATIONS = 150_000


class SearchLimitError(Exception):
    """The search for conventions and erroneous values has used up its allowance."""


@dataclass(frozen=True)
class ConsistentState:
    """The numbers agree under these conventions, and confine each quantity to these ranges."""

    ranges: RangeStore
    conventions: Mapping[Choice, Convention]
    printed_numbers: Mapping[Binding, Range]

    @property
    def nondefault_count(self) -> int:
        return sum(convention is not choice.conventions[0] for choice, convention in self.conventions.items())


class Checker:
    def __init__(self, constraints: ConstraintSet) -> None:
        self.constraints = constraints
        self.bindings = [binding for binding in constraints.bindings if binding.printed_number.is_stated]
        premises: list[Binding | Choice] = [*self.bindings, *constraints.choices]
        self.bits = {premise: 1 << index for index, premise in enumerate(premises)}
        self.work = 0

    def get_candidates(self, conflict: RangeConflict) -> list[Binding]:
        return [binding for binding in self.bindings if self.bits[binding] & conflict.causes]

    def check(
        self, numbers: Mapping[Binding, Range], miscalculated: Collection[Quantity] = ()
    ) -> ConsistentState | RangeConflict:
        """`miscalculated` quantities are cut loose from their formulas, as if got wrong and then used."""
        return self._search_conventions(
            numbers, miscalculated, {}, self._narrow_ranges(numbers, miscalculated, {})
        )

    def check_under(
        self, numbers: Mapping[Binding, Range], choice: Choice, convention: Convention
    ) -> ConsistentState | RangeConflict:
        chosen = {choice: convention}
        return self._search_conventions(numbers, (), chosen, self._narrow_ranges(numbers, (), chosen))

    def narrow_without_conventions(self, state: ConsistentState) -> RangeStore | RangeConflict:
        """The ranges that the numbers of `state` imply through the unconditional relations alone."""
        constants = self.constraints.constants.items()
        premises = [RangePremise(quantity, Range.from_point(value)) for quantity, value in constants]
        premises += [
            RangePremise(binding.quantity, within) for binding, within in state.printed_numbers.items()
        ]
        return propagate_premises(ConstraintNetwork(self.constraints.relations), premises, {})

    def _search_conventions(
        self,
        numbers: Mapping[Binding, Range],
        miscalculated: Collection[Quantity],
        chosen: dict[Choice, Convention],
        outcome: ConsistentState | RangeConflict,
    ) -> ConsistentState | RangeConflict:
        """Try other conventions, but only where the conflict rests on the one in force."""
        if isinstance(outcome, ConsistentState):
            return outcome
        open_choices = (choice for choice in self.constraints.choices if choice not in chosen)
        choice = next((choice for choice in open_choices if self.bits[choice] & outcome.causes), None)
        if choice is None:
            return outcome

        causes, first = 0, outcome
        for convention in choice.conventions:
            trial = chosen | {choice: convention}
            result = (
                first
                if convention is choice.conventions[0]
                else self._narrow_ranges(numbers, miscalculated, trial)
            )
            result = self._search_conventions(numbers, miscalculated, trial, result)
            if isinstance(result, ConsistentState) or not result.causes & self.bits[choice]:
                return result
            causes |= result.causes
        return RangeConflict(
            causes & ~self.bits[choice], first.quantity, first.current_range, first.derived_range
        )

    def _narrow_ranges(
        self,
        numbers: Mapping[Binding, Range],
        miscalculated: Collection[Quantity],
        chosen: Mapping[Choice, Convention],
    ) -> ConsistentState | RangeConflict:
        conventions = {
            choice: chosen.get(choice, choice.conventions[0]) for choice in self.constraints.choices
        }
        premises = [
            RangePremise(quantity, Range.from_point(value))
            for quantity, value in self.constraints.constants.items()
        ]
        premises += [
            RangePremise(binding.quantity, within, self.bits[binding]) for binding, within in numbers.items()
        ]
        assumed: dict[Relation, int] = {}
        for choice, convention in conventions.items():
            premises += [
                RangePremise(quantity, within, self.bits[choice]) for quantity, within in convention.settings
            ]
            assumed |= dict.fromkeys(convention.relations, self.bits[choice])

        relations = [*self.constraints.relations, *assumed]
        if miscalculated:
            relations = [
                relation
                for relation in relations
                if relation.result not in miscalculated and not CATALOGUE[relation.formula].is_shortcut
            ]
        network = ConstraintNetwork(relations)
        self.work += len(network.rules)
        if self.work > MAX_RULE_EVALUATIONS:
            raise SearchLimitError
        ranges = propagate_premises(network, premises, assumed)
        return ranges if isinstance(ranges, RangeConflict) else ConsistentState(ranges, conventions, numbers)

    def get_exact_quantities(self, state: ConsistentState) -> dict[Quantity, Rational]:
        """Return the constants, and the quantities that the conventions of `state` fix."""
        settings = (setting for convention in state.conventions.values() for setting in convention.settings)
        fixed = {quantity: within.low for quantity, within in settings if within.is_point}
        return {quantity: Rational(value) for quantity, value in (self.constraints.constants | fixed).items()}

    def deduce_values(
        self,
        state: ConsistentState,
        preference: PathCostModel,
        ranges: RangeStore | None = None,
        sources: Collection[Binding] | None = None,
    ) -> Deduction:
        """The face value of everything that `sources` determine, by default all bindings of `state`."""
        givens = [
            create_given_path(quantity, value, Range.from_value(value))
            for quantity, value in self.get_exact_quantities(state).items()
        ]
        givens += [
            create_given_path(binding.quantity, Rational(binding.value), within)
            for binding, within in state.printed_numbers.items()
            if binding.printed_number.form is NumberForm.NUMBER and within.is_finite
            if sources is None or binding in sources
        ]
        return Deduction(ranges or state.ranges, givens, preference)
