"""A diagnosis in words: what each reported number should be, and why."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from exactstat.arithmetic.ranges import ZERO, Range, format_range
from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import format_list
from exactstat.printouts.constraints.constraint_set import Binding
from exactstat.printouts.diagnosis.carried_rounding import get_forward_rules, sort_topologically
from exactstat.printouts.diagnosis.consistency import ConsistentState
from exactstat.printouts.diagnosis.derivation_paths import deduce_targets
from exactstat.printouts.diagnosis.localization import Diagnosis, ErroneousValue
from exactstat.printouts.findings import CARRIED, WRONG, Finding
from exactstat.printouts.printed_numbers import NumberForm, get_significance_codes
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.derivation_paths import ACCURACY_COSTS, SIMPLICITY_COSTS, DerivationPath
from exactstat.relations.solver.network import Quantity, SolverRule

MAX_PREFERRED_STEPS = 8


def list_findings(diagnosis: Diagnosis) -> Iterator[Finding]:
    if diagnosis.state is None:
        return
    if diagnosis.erroneous_values or diagnosis.carried:
        yield from _Explainer(diagnosis, diagnosis.state).list_findings()
    for code, p in diagnosis.checker.constraints.codes:
        allowed = get_significance_codes(diagnosis.state.ranges[p])
        if code.form is NumberForm.CODE and code.text not in allowed and not diagnosis.erroneous_values:
            should_be = f"the code {allowed[0]}" if allowed[0] else "no code"
            within = format_range(diagnosis.state.ranges[p])
            reason = f"The {p.name} is {within}, which R marks with {should_be}."
            yield Finding(code.line, code.text, WRONG, None, reason)


class _Explainer:
    """Says what each reported number should be, from the numbers that are not in doubt."""

    def __init__(self, diagnosis: Diagnosis, state: ConsistentState) -> None:
        self.diagnosis = diagnosis
        checker = diagnosis.checker
        forward = sort_topologically(get_forward_rules(checker.constraints))
        self.dependents = {
            erroneous_value.binding: _find_dependents(erroneous_value, forward, checker.bindings)
            for erroneous_value in diagnosis.erroneous_values
        }
        ambiguous = {
            *diagnosis.carried,
            *self.dependents,
            *(element for some in self.dependents.values() for element in some),
        }
        if not ambiguous.isdisjoint(state.printed_numbers):
            outcome = checker.check(
                {key: within for key, within in state.printed_numbers.items() if key not in ambiguous}
            )
            state = outcome if isinstance(outcome, ConsistentState) else state
        self.state = state
        self.checker = checker
        self.plainest = checker.deduce_values(state, SIMPLICITY_COSTS).paths

    def list_findings(self) -> Iterator[Finding]:
        for erroneous_value in self.diagnosis.erroneous_values:
            binding = erroneous_value.binding
            reason = self._describe_basis(binding)
            if dependents := self.dependents[binding]:
                reason += f" The error is carried into {_format_bindings(dependents)}."
            if erroneous_value.alternatives:
                reason += (
                    f" The error could instead be in {_format_bindings(erroneous_value.alternatives, 'or')}."
                )
            number, alternatives = (
                binding.printed_number,
                [alternative.printed_number.text for alternative in erroneous_value.alternatives],
            )
            yield Finding(number.line, number.text, WRONG, self._get_expected(binding), reason, alternatives)
        for binding, rule in self.diagnosis.carried.items():
            rounded = [
                element
                for element in self.diagnosis.checker.bindings
                if element.quantity in rule.inputs and not element.range.is_point
            ]
            operands = _format_bindings(rounded) or "rounded numbers"
            reason = f"It was computed from {operands}. {self._describe_basis(binding)}"
            yield Finding(
                binding.printed_number.line,
                binding.printed_number.text,
                CARRIED,
                self._get_expected(binding),
                reason,
            )

    def _select_route(self, binding: Binding) -> DerivationPath | None:
        """Return the preferred route or the shortest if it excludes the number, else the most accurate."""
        preferred = self._preferred.get(binding.quantity)
        if (
            preferred is not None
            and not preferred.range.overlaps_range(binding.range)
            and len(preferred.ancestors) <= MAX_PREFERRED_STEPS
        ):
            return preferred
        if (route := self.plainest.get(binding.quantity)) is None:
            return None
        step = abs(binding.printed_number.step / (binding.scale * binding.printed_number.unit))
        tolerated = self.state.ranges[binding.quantity] + Range.from_midpoint(ZERO, step)
        if not route.range.overlaps_range(binding.range) and tolerated.overlaps_range(
            Range.from_value(route.value)
        ):
            return route
        return self._most_accurate.get(binding.quantity)

    @cached_property
    def _preferred(self) -> dict[Quantity, DerivationPath]:
        targets = [binding.quantity for binding in (*self.dependents, *self.diagnosis.carried)]
        return deduce_targets(self.checker, self.state, targets).paths

    @cached_property
    def _most_accurate(self) -> dict[Quantity, DerivationPath]:
        return self.checker.deduce_values(self.state, ACCURACY_COSTS).paths

    def _get_expected(self, binding: Binding) -> Value | None:
        route = self._select_route(binding)
        return None if route is None else route.value * Rational(binding.scale)

    def _describe_basis(self, binding: Binding) -> str:
        quantity, route = binding.quantity, self._select_route(binding)
        within = self.state.ranges[quantity]
        if within == quantity.kind.domain and not within.overlaps_range(binding.range):
            return f"The {quantity.name} must be {quantity.kind.description}."
        if within.overlaps_range(binding.range) and route is None:
            return f"The other numbers agree with each other, but not with this {quantity.name}."
        sources = []
        if route is not None and not route.range.overlaps_range(binding.range):
            within, sources = route.range, self._get_sources(route)
        allowed = format_range(within * Range.from_point(binding.scale))
        if route is not None and route.is_given and sources:
            source = sources[0].printed_number
            return f"Line {source.line} gives the {quantity.name} as {source.text}."
        wording = (
            ""
            if route is None or route.rule is None
            else f"{CATALOGUE[route.rule.relation.formula].wording} "
        )
        operands = _format_bindings(sources) or "the other numbers"
        return f"{wording}From {operands}, the {quantity.name} is {allowed}."

    def _get_sources(self, route: DerivationPath) -> list[Binding]:
        """The numbers that a route starts from, one for each quantity."""
        values = {step.quantity: step.value for step in (route, *route.ancestors) if step.is_given}
        bindings = (
            element
            for element in self.state.printed_numbers
            if values.get(element.quantity) == Rational(element.value)
        )
        return list({binding.quantity: binding for binding in bindings}.values())


def _find_dependents(
    erroneous_value: ErroneousValue, forward: Sequence[SolverRule], bindings: Sequence[Binding]
) -> list[Binding]:
    """Return the `bindings` that were computed from `erroneous_value`."""
    affected = {erroneous_value.binding.quantity}
    for rule in forward if erroneous_value.is_miscalculated else ():
        if not affected.isdisjoint(rule.inputs) and not CATALOGUE[rule.relation.formula].is_shortcut:
            affected.add(rule.target)
    return [
        element
        for element in bindings
        if element.quantity in affected
        and erroneous_value.is_miscalculated
        and element is not erroneous_value.binding
    ]


def _format_bindings(bindings: Sequence[Binding], conjunction: str = "and") -> str:
    names = (f"the {element.quantity.name} ({element.printed_number.text})" for element in bindings)
    return format_list(names, conjunction, max_count=6)
