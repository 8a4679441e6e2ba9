"""Search the solver's rules for the values that a student could have calculated from their own answers."""

from bisect import insort_left
from collections.abc import Iterator, Sequence
from itertools import islice, product, zip_longest
from operator import attrgetter

from flint import fmpq

from exactstat.arithmetic.ranges import Range
from exactstat.exercises.marking.graph import is_definition, is_natural, is_shortcut
from exactstat.exercises.marking.workings import CandidateValue, StudentWorkings, include_rounding
from exactstat.relations.catalogue import anova
from exactstat.relations.solver.network import Quantity, QuantityKind, SolverRule

MAX_CANDIDATE_COUNT = 5
MAX_COMBINATION_COUNT = 12
MAX_INDIRECT_STEP_COUNT = 2

# A shortcut such as F from R² can be ill-conditioned, and a wide range would excuse any answer.
MAX_INDIRECT_WIDTH = fmpq(1, 20)


class ValueSearch:
    """A search for values of `target`. `is_rounded` is as for `StudentWorkings.get_operand`.

    A quantity that the student stated has their value. Any other has its right value, and those derived.
    """

    def __init__(self, workings: StudentWorkings, target: Quantity, is_rounded: bool) -> None:
        self.workings, self.target, self.is_rounded = workings, target, is_rounded
        self._candidates: dict[Quantity, list[CandidateValue]] = {}
        self._pending: list[CandidateValue] = []

    def iterate_values(self) -> Iterator[CandidateValue]:
        """Yield the values that follow from the answers so far, the most direct first."""
        workings = self.workings
        for quantity in workings.stated:
            answer = workings.get_operand(quantity, self.is_rounded)
            if quantity is self.target:
                yield answer
            elif answer.value != workings.graph.values[quantity]:
                self._pending.append(answer)
        assumptions = [*workings.implied_values, *self._iterate_data_sums()]
        yield from self._propagate_values(
            [item for item in assumptions if item.quantity not in workings.stated]
        )

    def assume_value(self, assumption: CandidateValue) -> Iterator[CandidateValue]:
        """Yield the values that follow from `assumption` and the first direct results of `iterate_values`."""
        branch = ValueSearch(self.workings, self.target, self.is_rounded)
        branch._candidates = {
            quantity: [item for item in items if not item.indirect_step_count][-2:]
            for quantity, items in self._candidates.items()
        }
        return branch._propagate_values([assumption])

    def _iterate_data_sums(self) -> Iterator[CandidateValue]:
        """Yield the sums over the raw data that the student's own means and coefficients give."""
        graph = self.workings.graph
        for quantity in filter(graph.find_ancestors(self.target).__contains__, graph.data_sums):
            for formula, inputs in graph.data_sums[quantity]:
                operands = [self.workings.get_data_operand(item, self.is_rounded) for item in inputs]
                value = formula(*(operand.value for operand in operands))
                if _is_narrow(value) and not value.overlaps_range(graph.values[quantity]):
                    yield CandidateValue(quantity, value.limit_precision(), _collect_wrong_columns(operands))

    def _propagate_values(self, assumptions: Sequence[CandidateValue]) -> Iterator[CandidateValue]:
        for assumption in assumptions:
            if assumption.quantity is self.target:
                yield assumption
            else:
                self._add_candidate(assumption)
        ranks = self.workings.graph.find_ancestors(self.target)
        while self._pending:
            self._pending.sort(
                key=lambda item: (
                    item.indirect_step_count,
                    not item.wrong_columns,
                    ranks.get(item.quantity, len(ranks)),
                )
            )
            source = self._pending.pop(0)
            for rule in self._iterate_rules(source):
                choices = (
                    [source] if item is source.quantity else self._get_candidates(item)
                    for item in rule.inputs
                )
                for operands in islice(product(*choices), MAX_COMBINATION_COUNT):
                    if (result := self._apply_rule(rule, operands)) is None:
                        continue
                    if rule.target is self.target:
                        yield result
                    else:
                        self._add_candidate(result)

    def _iterate_rules(self, source: CandidateValue) -> Iterator[SolverRule]:
        stated = self.workings.stated
        for rule in self.workings.graph.select_rules(source.quantity, self.target):
            # Working backward spreads a mistake. To spread mere rounding would excuse wrong answers.
            is_open = rule.target not in stated and (source.wrong_columns or is_natural(rule))
            if (
                rule.target not in source.used_quantities
                and (is_open or rule.target is self.target or _is_squaring(rule))
                and (is_definition(rule) or self._is_plausible(rule, source))
            ):
                yield rule

    def _is_plausible(self, rule: SolverRule, source: CandidateValue) -> bool:
        """Return whether there is a reason to apply `rule`, a shortcut or an inverse, to `source`.

        Each value that is tried is another chance for a wrong answer to match by coincidence.
        """
        stated = self.workings.stated
        unstated_count = sum(
            item not in stated and item.kind is not QuantityKind.COUNT and item.name != ""
            for item in rule.inputs
        )
        if is_natural(rule):
            return unstated_count <= 1 and (source.quantity in stated or rule.target is self.target)
        # A wrong result may come from a wrong operand that was not asked for.
        if source.quantity is rule.relation.result and not is_shortcut(rule):
            return source.quantity in stated or source.is_inverse
        return source.quantity in stated and unstated_count == 0

    def _get_candidates(self, quantity: Quantity) -> list[CandidateValue]:
        """Return the values of `quantity`: the most direct first, and among those the latest."""
        if quantity not in self._candidates:
            self._candidates[quantity] = [self.workings.get_operand(quantity, self.is_rounded)]
        return self._candidates[quantity]

    def _add_candidate(self, candidate: CandidateValue) -> None:
        candidates = self._get_candidates(candidate.quantity)
        is_known = any(item.value.contains_range(candidate.value) for item in candidates)
        # The limit is for each cause, so that the effects of a mistake cannot crowd out those of rounding.
        similar_count = sum(bool(item.wrong_columns) == bool(candidate.wrong_columns) for item in candidates)
        if not is_known and similar_count < MAX_CANDIDATE_COUNT:
            if self.is_rounded and candidate.quantity.kind is not QuantityKind.COUNT:
                candidate = candidate._replace(value=include_rounding(candidate.value))
            insort_left(candidates, candidate, key=attrgetter("indirect_step_count"))
            self._pending.append(candidate)

    def _apply_rule(self, rule: SolverRule, operands: Sequence[CandidateValue]) -> CandidateValue | None:
        used_quantities = frozenset(rule.inputs).union(*(operand.used_quantities for operand in operands))
        indirect_step_count = sum(operand.indirect_step_count for operand in operands) + (
            not is_definition(rule)
        )
        if rule.target in used_quantities or indirect_step_count > MAX_INDIRECT_STEP_COUNT:
            return None
        value = rule.bound_target({operand.quantity: operand.value for operand in operands}.__getitem__)
        if rule.form.is_sign_ambiguous and self.workings.graph.values[rule.target].high < 0:
            value = -value
        wrong_columns = _collect_wrong_columns(operands)
        if rule.target.kind is QuantityKind.COUNT:
            value = value.restrict_to_integers()
            if not (value.is_point and value.low > 0 and wrong_columns):
                return None
        # A p value or a limit near 0 is rightly wide. A sum of squares from an inferred value is not.
        is_inferred_sum = indirect_step_count and rule.target.kind is QuantityKind.NONNEGATIVE
        if not (value.is_finite if is_definition(rule) and not is_inferred_sum else _is_narrow(value)):
            return None
        return CandidateValue(
            rule.target,
            value.limit_precision(),
            wrong_columns,
            used_quantities,
            indirect_step_count,
            not is_natural(rule),
        )


def _is_narrow(value: Range) -> bool:
    return value.is_finite and value.width <= abs(value).low * MAX_INDIRECT_WIDTH


def _collect_wrong_columns(operands: Sequence[CandidateValue]) -> frozenset[str]:
    return frozenset[str]().union(*(operand.wrong_columns for operand in operands))


def _is_squaring(rule: SolverRule) -> bool:
    """A formula in a variance is also one in its root, so a student may use either of their two answers."""
    return rule.is_inverse and rule.relation.formula is anova.compute_standard_deviation


def start_searches(workings: StudentWorkings, target: Quantity) -> list[ValueSearch]:
    return [ValueSearch(workings, target, is_rounded) for is_rounded in (False, True)]


def interleave_values(searches: Sequence[ValueSearch]) -> Iterator[CandidateValue]:
    """Advance `searches` together, because one that has no match runs until it is exhausted."""
    for candidates in zip_longest(*(search.iterate_values() for search in searches)):
        yield from filter(None, candidates)
