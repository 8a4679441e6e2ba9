"""Select the printed numbers from which a blank or a correction is computed."""

from collections.abc import Callable, Collection, Iterator

from flint import fmpq

from exactstat.arithmetic.ranges import Range
from exactstat.printouts.constraints.constraint_set import Binding
from exactstat.printouts.diagnosis.consistency import Checker, ConsistentState
from exactstat.relations.solver.derivation_paths import ACCURACY_COSTS, Deduction, DerivationPath
from exactstat.relations.solver.network import Quantity
from exactstat.relations.solver.propagation import RangeStore

# A path is precise enough to prefer over the inverse of a tail if its range has this relative width.
MAX_RELATIVE_WIDTH = fmpq(1, 20)

# The quantities that a program computes from the data. The others are computed from these, and rounded again.
_PRIMARY_SYMBOLS = frozenset(["SS", "Seq SS", "df", "df1", "df2", "n", "b", "SE", "mean", "sum", "SD"])


def deduce_targets(
    checker: Checker, state: ConsistentState, targets: Collection[Quantity], ranges: RangeStore | None = None
) -> Deduction:
    """Compute `targets` as a student would: from sums of squares and estimates, and from a p value last."""
    bindings = list(state.printed_numbers)

    def deduce_from(sources: Collection[Binding]) -> Deduction:
        deduction = checker.deduce_values(state, ACCURACY_COSTS, ranges, sources)
        if ranges is not None:
            deduction.solve_simultaneous(targets)
        return deduction

    def restrict_sources(
        fallback: Deduction, preferred: list[Binding], is_acceptable: Callable[[DerivationPath], bool]
    ) -> Deduction:
        """Use only `preferred`, and the inputs of `fallback` for each target that they do not serve."""
        deduction = deduce_from(preferred)
        required = {
            quantity
            for target in targets
            if target in fallback.paths
            and not (target in deduction.paths and is_acceptable(deduction.paths[target]))
            for quantity in _list_inputs(fallback.paths[target])
        }
        if required:
            deduction = deduce_from({*preferred, *(item for item in bindings if item.quantity in required)})
        is_complete = all(target in deduction.paths for target in targets if target in fallback.paths)
        return (
            deduction if is_complete and len(deduction.magnitudes) >= len(fallback.magnitudes) else fallback
        )

    def is_in_range(route: DerivationPath) -> bool:
        return unrestricted.ranges[route.quantity].overlaps_range(Range.from_value(route.value))

    def is_precise(route: DerivationPath) -> bool:
        return is_in_range(route) or bool(route.range.width <= MAX_RELATIVE_WIDTH * abs(route.range).low)

    unrestricted = deduce_from(bindings)
    without_p_values = restrict_sources(
        unrestricted, [binding for binding in bindings if binding.quantity.symbol != "p"], is_precise
    )
    primary = [binding for binding in bindings if binding.quantity.symbol in _PRIMARY_SYMBOLS]
    return restrict_sources(without_p_values, primary, is_in_range)


def _list_inputs(route: DerivationPath) -> Iterator[Quantity]:
    return (step.quantity for step in (route, *route.ancestors) if step.is_given)
