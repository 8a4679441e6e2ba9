"""Find a minimal set of conflicting givens, and a derivation that shows the conflict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.reasoning import ProblemSolver
from exactstat.relations.solver.derivation_paths import DerivationPath
from exactstat.relations.solver.propagation import RangeConflict

# The limit on subsets tried in the search for a smaller conflict.
MAX_SUBSET_COUNT = 80

# Statistics that have the sign of a slope or of a difference.
_SIGN_LINKED_KEYS = {"r", "t", "Sxy", "covariance", "b#", "t_b#", "difference_#_#", "t_#_#"}


@dataclass(frozen=True)
class GivenContradiction:
    givens: Sequence[GivenValue]
    """A minimal conflicting set, with the counts needed to derive one member from the others."""
    conflict: RangeConflict
    path: DerivationPath | None
    """Derives a different value of `candidate` or, if that is None, a value outside its domain."""
    candidate: GivenValue | None
    is_unique_candidate: bool
    """Whether `candidate` is the only member whose removal makes the givens consistent."""
    is_sign_conflict: bool
    """Whether two givens conflict because their signs differ."""
    possibly_rounded: Sequence[GivenValue]
    """Integers whose rounding would explain the conflict."""


def find_contradiction(solver: ProblemSolver, givens: Sequence[GivenValue]) -> GivenContradiction:
    """Explain why `givens` conflict even when their decimals are treated as rounded."""
    decimals = [given for given in givens if given.is_decimal]
    # Propagation alone detects most conflicts, and is faster than full deduction.
    run_solver = (
        solver.propagate_givens
        if isinstance(solver.propagate_givens(givens, decimals), RangeConflict)
        else solver.deduce_values
    )

    def has_conflict(subset: Sequence[GivenValue]) -> bool:
        return isinstance(run_solver([given for given in givens if given in subset], decimals), RangeConflict)

    # Counts have the highest priority: they are candidates only if they conflict with each other.
    prioritized = sorted(givens, key=lambda given: (given.definition.stage, given.is_decimal))
    counts = [given for given in prioritized if given.is_count]
    non_counts = [given for given in prioritized if not given.is_count]
    core = _find_minimal_subset(
        non_counts, lambda subset: has_conflict([*subset, *counts])
    ) or _find_minimal_subset(counts, has_conflict)
    counts = [given for given in counts if given not in core]

    critical_givens = [
        given for given in core if not has_conflict([other for other in givens if other is not given])
    ]
    candidates = sorted(
        core, key=lambda given: (given in critical_givens, prioritized.index(given)), reverse=True
    )
    is_sign_conflict = _has_opposite_signs(core) and has_conflict(core)
    candidate, path = (None, None) if is_sign_conflict else _find_conflicting_path(solver, candidates, counts)
    is_unique_candidate = len(core) > 1 and critical_givens == [candidate]
    is_unique_candidate = (
        is_unique_candidate
        and solver.reconcile_givens([given for given in givens if given is not candidate]) is not None
    )

    input_quantities = set() if path is None else {step.quantity for step in path.ancestors if step.is_given}
    core += [given for given in counts if solver.get_quantity(given) in input_quantities]
    core += _find_minimal_subset(
        [given for given in counts if given not in core], lambda subset: has_conflict([*subset, *core])
    )
    core = [given for given in givens if given in core]
    conflict = run_solver(core, decimals)
    assert isinstance(conflict, RangeConflict)

    integers = [given for given in core if given.radius and not given.is_decimal]
    if integers and isinstance(solver.deduce_values(givens, [*decimals, *integers]), RangeConflict):
        integers = []
    return GivenContradiction(
        core, conflict, path, candidate, is_unique_candidate, is_sign_conflict, integers
    )


def _find_minimal_subset(
    givens: Sequence[GivenValue], has_conflict: Callable[[Sequence[GivenValue]], bool]
) -> list[GivenValue]:
    """Return a minimal subset of `givens` that satisfies `has_conflict`, preferring earlier items."""
    if has_conflict([]):
        return []
    required = list(givens)
    for given in reversed(givens):
        if has_conflict(reduced := [other for other in required if other is not given]):
            required = reduced
    smaller_subsets = (subset for size in range(1, len(required)) for subset in combinations(givens, size))
    return list(next(filter(has_conflict, islice(smaller_subsets, MAX_SUBSET_COUNT)), required))


def _has_opposite_signs(core: Sequence[GivenValue]) -> bool:
    is_sign_linked_pair = len(core) == 2 and all(given.definition.key in _SIGN_LINKED_KEYS for given in core)
    return is_sign_linked_pair and core[0].value * core[1].value < 0


def _find_conflicting_path(
    solver: ProblemSolver, candidates: Sequence[GivenValue], counts: Sequence[GivenValue]
) -> tuple[GivenValue | None, DerivationPath | None]:
    """Return the first candidate for which the others derive a different value, or else a path to an
    infeasible value.
    """
    for candidate in candidates:
        deduction = solver.reconcile_givens(
            [given for given in (*candidates, *counts) if given is not candidate]
        )
        path = None if deduction is None else deduction.paths.get(solver.get_quantity(candidate))
        if path is not None and path.inputs and not path.range.overlaps_range(candidate.allowed_range):
            return candidate, path

    def get_sort_key(path: DerivationPath) -> tuple[int, int]:
        return solver.model.get_stage(path.quantity), len(path.ancestors)

    return None, min(
        solver.deduce_unchecked([*candidates, *counts]).infeasible_paths, key=get_sort_key, default=None
    )
