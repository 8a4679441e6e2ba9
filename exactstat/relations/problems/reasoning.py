"""Deduce values from givens that may have been rounded."""

from collections.abc import Collection, Iterable, Sequence

from exactstat.arithmetic.ranges import Range
from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.models import ProblemModel
from exactstat.relations.solver.derivation_paths import (
    TEXTBOOK_COSTS,
    Deduction,
    DerivationPath,
    create_given_path,
)
from exactstat.relations.solver.network import ConstraintNetwork, Quantity, QuantityKind
from exactstat.relations.solver.propagation import (
    RangeConflict,
    RangePremise,
    RangeStore,
    narrow_counts,
    propagate_premises,
)


class ProblemSolver:
    """Solves `model` for a set of givens. `count_paths` were derived before the model was complete, so they
    cannot be circular.
    """

    def __init__(
        self, model: ProblemModel, alpha: GivenValue, count_paths: Sequence[DerivationPath] = ()
    ) -> None:
        self.model = model
        self.network = ConstraintNetwork(model.relations)
        self._alpha = alpha
        self._count_paths = count_paths

    def get_quantity(self, given_value: GivenValue) -> Quantity:
        return self.model(*given_value.key)

    def reconcile_givens(self, givens: Sequence[GivenValue]) -> Deduction | None:
        """Deduce from `givens` as exact values, allowing rounding only as needed. Return None if they are
        contradictory.
        """
        outcome = self.deduce_values(givens)
        decimals = [given_value for given_value in givens if given_value.is_decimal]
        # Treating a rounded given as exact can make the search exclude the true count.
        if decimals and (isinstance(outcome, RangeConflict) or _has_count_from_search(outcome)):
            outcome = self.deduce_values(givens, decimals)
        if isinstance(outcome, RangeConflict) and isinstance(
            relaxed := self.deduce_values(givens, givens), Deduction
        ):
            # 300 + 160 is not 461, but 955.4 + 457.0 may be 1412: only a redundant integer may be rounded.
            outcome = self.deduce_values(givens, [*decimals, *self.find_redundant_givens(givens, relaxed)])
        return None if isinstance(outcome, RangeConflict) else outcome

    def find_redundant_givens(
        self, givens: Iterable[GivenValue], deduction: Deduction
    ) -> dict[GivenValue, DerivationPath]:
        """Return the `givens` for which `deduction` derives a different value from the others."""
        paths = {given_value: deduction.paths[self.get_quantity(given_value)] for given_value in givens}
        return {given_value: path for given_value, path in paths.items() if path.value != given_value.value}

    def propagate_givens(
        self, givens: Sequence[GivenValue], rounded: Collection[GivenValue] = ()
    ) -> RangeStore | RangeConflict:
        """Propagate `givens`, using the rounding range of those in `rounded` and the exact value of the
        rest.
        """
        premises = (
            RangePremise(
                self.get_quantity(given_value),
                given_value.rounding_range if given_value in rounded else Range.from_value(given_value.value),
            )
            for given_value in (*givens, self._alpha)
        )
        return propagate_premises(self.network, premises)

    def deduce_values(
        self, givens: Sequence[GivenValue], rounded: Collection[GivenValue] = ()
    ) -> Deduction | RangeConflict:
        ranges = self.propagate_givens(givens, rounded)
        if isinstance(ranges, RangeConflict):
            return ranges
        ranges = _narrow_bounded_counts(ranges)
        if isinstance(ranges, RangeConflict):
            return ranges

        rounded = [given_value for given_value in givens if given_value.radius and given_value in rounded]
        initial_paths = [
            self._create_path(given_value)
            for given_value in (*givens, self._alpha)
            if given_value not in rounded
        ]
        initial_paths += [path for path in self._count_paths if ranges[path.quantity] == path.range]
        deduction = self._deduce_by_priority(ranges, initial_paths, rounded)
        if isinstance(deduction, RangeConflict):
            return deduction
        if not rounded:
            return self._find_violated_relation(deduction) or deduction
        # A derived count is exact, so the givens that determined it may now be redundant.
        return self._deduce_by_priority(ranges, initial_paths + list_derived_counts(deduction), rounded)

    def deduce_unchecked(self, givens: Sequence[GivenValue]) -> Deduction:
        """Deduce from `givens` without checking their consistency."""
        ranges = self.propagate_givens([])
        assert isinstance(ranges, RangeStore)
        return Deduction(ranges, map(self._create_path, (*givens, self._alpha)), TEXTBOOK_COSTS)

    def _deduce_by_priority(
        self, ranges: RangeStore, exact: Sequence[DerivationPath], rounded: Sequence[GivenValue]
    ) -> Deduction | RangeConflict:
        """Deduce from the `exact` paths, then add each `rounded` given that is not yet determined."""
        deduction = Deduction(ranges, exact, TEXTBOOK_COSTS)
        for given_value in sorted(
            rounded, key=lambda given_value: (given_value.definition.stage, given_value.radius)
        ):
            if self.get_quantity(given_value) not in deduction.paths:
                deduction.add_given(self._create_path(given_value))
        return deduction.solve_simultaneous(self.network.rules_by_input) or deduction

    def _create_path(self, given_value: GivenValue) -> DerivationPath:
        return create_given_path(
            self.get_quantity(given_value), given_value.value, Range.from_value(given_value.value)
        )

    def _find_violated_relation(self, deduction: Deduction) -> RangeConflict | None:
        """Substitute the derived values into every formula, because propagation can stop before it finds a
        conflict.
        """
        ranges = {quantity: path.range for quantity, path in deduction.paths.items()}
        for rule in self.network.rules:
            if not rule.is_inverse and all(quantity in ranges for quantity in rule.relation.quantities):
                derived_range = rule.bound_target(ranges.__getitem__)
                if not derived_range.overlaps_range(ranges[rule.target]):
                    return RangeConflict(0, rule.target, ranges[rule.target], derived_range)
        return None


def _narrow_bounded_counts(ranges: RangeStore) -> RangeStore | RangeConflict:
    """Narrow each count with a finite range, including those that become finite in the process."""
    visited: set[Quantity] = set()
    while counts := [
        quantity
        for quantity, bounds in ranges.by_quantity.items()
        if quantity.kind is QuantityKind.COUNT and bounds.is_finite and quantity not in visited
    ]:
        visited.update(counts)
        if isinstance(narrowed := narrow_counts(ranges, counts), RangeConflict):
            return narrowed
        ranges = narrowed
    return ranges


def _has_count_from_search(deduction: Deduction) -> bool:
    return any(
        path.rule is None and path.equation_solution is None for path in list_derived_counts(deduction)
    )


def list_derived_counts(deduction: Deduction) -> list[DerivationPath]:
    return [
        path
        for path in deduction.paths.values()
        if path.quantity.kind is QuantityKind.COUNT and not path.is_given
    ]
