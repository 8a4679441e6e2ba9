"""Solve a problem without raw data, and list the quantities that remain undetermined."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import DIVISION_BY_ZERO, Rational, Undefined, Value
from exactstat.errors import InputError
from exactstat.relations.problems.contradiction import GivenContradiction, find_contradiction
from exactstat.relations.problems.givens import GivenValue, parse_given, parse_givens
from exactstat.relations.problems.models import ProblemModel, build_model
from exactstat.relations.problems.reasoning import ProblemSolver, list_derived_counts
from exactstat.relations.solver.derivation_paths import Deduction, DerivationPath
from exactstat.relations.solver.network import Quantity, QuantityKind
from exactstat.relations.solver.propagation import RangeStore


@dataclass(frozen=True)
class AdditionalInput:
    """Any one of `choices` would determine all of `determined`."""

    choices: Sequence[Quantity]
    determined: Sequence[Quantity]
    count_range: Range | None = None
    """The range of a count that rounded givens bound but do not determine."""


@dataclass(frozen=True)
class ProblemSolution:
    """The result of `solve_problem`. If `contradiction` is set, the later fields are empty."""

    model: ProblemModel
    givens: Sequence[GivenValue]
    contradiction: GivenContradiction | None = None
    paths: Mapping[Quantity, DerivationPath] = field(default_factory=dict)
    redundant_givens: Mapping[GivenValue, DerivationPath] = field(default_factory=dict)
    """Rounded givens that the other givens determine, with the paths that replace them."""
    magnitudes: Mapping[Quantity, Value] = field(default_factory=dict)
    """The absolute values of quantities whose sign is undetermined."""
    undefined: Mapping[Quantity, Undefined] = field(default_factory=dict)
    undetermined: Sequence[Quantity] = ()
    additional_inputs: Sequence[AdditionalInput] = ()

    @property
    def conflicting_givens(self) -> Sequence[GivenValue]:
        """The givens that cannot all be exact: the contradiction, or the first redundant given and its
        sources.
        """
        if self.contradiction is not None:
            return self.contradiction.givens
        members = [
            given
            for redundant_given in islice(self.redundant_givens, 1)
            for given in (redundant_given, *self.find_source_givens(redundant_given))
        ]
        return [given for given in self.givens if given in members]

    def find_source_givens(self, redundant_given: GivenValue) -> list[GivenValue]:
        """Return the other givens from which `redundant_given` was derived."""
        path = self.redundant_givens[redundant_given]
        input_quantities = {step.quantity for step in (path, *path.ancestors) if step.is_given}
        return [
            given
            for given in self.givens
            if self.model(*given.key) in input_quantities and given is not redundant_given
        ]


def solve_problem(kind: str, inputs: Iterable[tuple[str, Any]], alpha: Any) -> ProblemSolution:
    givens = [given for name, value in inputs for given in parse_givens(kind, name, value)]
    if not givens:
        raise InputError("Nothing was given. Add quantities such as SST=460 n=35.")
    significance_level = parse_given(kind, "alpha", alpha)
    if not 0 < significance_level.value < 1:
        raise InputError(
            f"alpha is {significance_level.text}, but must lie between 0 and 1. Write 5% as 0.05."
        )

    model, count_paths = _build_model_with_counts(kind, givens, significance_level)
    givens = givens + [parse_given(kind, name, count) for name, (count, _) in model.assumed_counts.items()]
    solver = ProblemSolver(model, significance_level, count_paths)
    deduction = solver.reconcile_givens(givens)
    while deduction is not None and model.add_conditional_relations(
        {quantity: path.value for quantity, path in deduction.paths.items()}
    ):
        solver = ProblemSolver(model, significance_level, count_paths)
        deduction = solver.reconcile_givens(givens)
    if deduction is None:
        return ProblemSolution(
            model, givens, find_contradiction(ProblemSolver(model, significance_level), givens)
        )

    paths = deduction.paths
    magnitudes = {
        quantity: magnitude for quantity, magnitude in deduction.magnitudes.items() if quantity not in paths
    }
    undefined = _collect_undefined(deduction)
    determined = {*paths, *magnitudes, *undefined}
    undetermined = [
        quantity for quantity in dict.fromkeys(model.quantities.values()) if quantity not in determined
    ]
    additional_inputs = list(
        _select_additional_inputs(
            deduction.ranges, {*paths, *undefined}, sorted(undetermined, key=model.get_stage)
        )
    )
    redundant_givens = solver.find_redundant_givens(
        sorted(givens, key=lambda given: given.definition.stage), deduction
    )
    return ProblemSolution(
        model, givens, None, paths, redundant_givens, magnitudes, undefined, undetermined, additional_inputs
    )


def _build_model_with_counts(
    kind: str, givens: Sequence[GivenValue], alpha: GivenValue
) -> tuple[ProblemModel, list[DerivationPath]]:
    """Return the model and the paths of its derived counts. Counts are solved first, because they fix the
    terms of each sum.
    """
    initial_deduction = ProblemSolver(build_model(kind, givens, counts=None), alpha).reconcile_givens(givens)
    count_paths = [] if initial_deduction is None else list_derived_counts(initial_deduction)
    given_counts = {given.definition.key: _convert_to_int(given.value) for given in givens if given.is_count}
    counts = given_counts | {path.quantity.name: _convert_to_int(path.value) for path in count_paths}

    # Prefer a count implied by a list (three means give k = 3) to one derived from rounded values.
    derived_counts = {
        path.quantity.name: _convert_to_int(path.value) for path in count_paths if _is_from_counts(path)
    }
    assumed = build_model(kind, givens, given_counts | derived_counts).assumed_counts
    if implied_counts := [name for name, (count, _) in assumed.items() if counts.get(name) == count]:
        return build_model(
            kind, givens, {name: counts[name] for name in counts if name not in implied_counts}
        ), []
    return build_model(kind, givens, counts), count_paths


def _convert_to_int(count: Value) -> int:
    assert isinstance(count, Rational)
    return int(count.fraction.p)


def _is_from_counts(path: DerivationPath) -> bool:
    steps = (path, *path.ancestors)
    return all(step.quantity.kind is QuantityKind.COUNT and (step.is_given or step.inputs) for step in steps)


def _collect_undefined(deduction: Deduction) -> dict[Quantity, Undefined]:
    """Return the quantities that divide by zero, and those derived from them."""
    paths = deduction.paths
    undefined = dict.fromkeys(deduction.ranges.find_undefined(), DIVISION_BY_ZERO) | deduction.undefined
    undefined = {quantity: reason for quantity, reason in undefined.items() if quantity not in paths}
    for rule in deduction.ranges.network.rules:
        causes = [undefined[quantity] for quantity in rule.inputs if quantity in undefined]
        if causes and not rule.is_inverse and rule.target not in paths:
            undefined.setdefault(rule.target, causes[0])
    return undefined


def _select_additional_inputs(
    ranges: RangeStore, determined: set[Quantity], undetermined: Sequence[Quantity]
) -> Iterator[AdditionalInput]:
    """Select inputs greedily, counts first, maximising the number of determined quantities."""
    network = ranges.network
    tails = {rule.target for rule in network.rules if rule.form.has_tail and not rule.is_inverse}
    reached = network.find_reachable(determined, up_to_sign=False)
    # Rounded givens may leave a count undetermined although a rule reaches it.
    unresolved = [quantity for quantity in undetermined if quantity in reached]
    if counts := [
        quantity
        for quantity in unresolved
        if quantity.kind is QuantityKind.COUNT and ranges[quantity].is_finite
    ]:
        yield AdditionalInput(counts[:1], unresolved, ranges[counts[0]])
    while candidates := [quantity for quantity in undetermined if quantity not in reached | tails]:
        candidates = [
            quantity for quantity in candidates if quantity.kind is QuantityKind.COUNT
        ] or candidates
        reachable_sets = {
            quantity: network.find_reachable([*reached, quantity], up_to_sign=False)
            for quantity in candidates
        }
        largest_set = max(reachable_sets.values(), key=len)
        choices = [quantity for quantity in candidates if reachable_sets[quantity] == largest_set]
        yield AdditionalInput(
            choices, [quantity for quantity in undetermined if quantity in largest_set - reached]
        )
        reached = largest_set
