"""Which numbers were computed from other rounded numbers, and how far that may have moved them."""

from collections.abc import Mapping, Sequence

from exactstat.arithmetic.ranges import Range
from exactstat.printouts.constraints.constraint_set import Binding, ConstraintSet
from exactstat.printouts.printed_numbers import NumberForm
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.network import ConstraintNetwork, Quantity, QuantityKind, SolverRule


def get_forward_rules(constraints: ConstraintSet) -> list[SolverRule]:
    usual = [relation for choice in constraints.choices for relation in choice.conventions[0].relations]
    return [rule for rule in ConstraintNetwork([*constraints.relations, *usual]).rules if not rule.is_inverse]


def widen_for_carried_rounding(
    constraints: ConstraintSet, strict: Mapping[Binding, Range]
) -> tuple[dict[Binding, Range], dict[Binding, SolverRule]]:
    """Wider ranges: a number that was computed from rounded numbers is as uncertain as they make it."""
    numbers = [binding for binding in strict if binding.printed_number.form is NumberForm.NUMBER]
    lenient, rules = dict(strict), {}
    for binding in numbers:
        if binding.quantity.kind is not QuantityKind.COUNT:
            lenient[binding] |= binding.printed_number.widen_for_padding().range * Range.from_point(
                1 / (binding.scale * binding.printed_number.unit)
            )

    face_values = {quantity: Range.from_point(value) for quantity, value in constraints.constants.items()}
    allowed = dict(face_values)
    for binding in sorted(numbers, key=lambda binding: -binding.printed_number.step):
        face_values[binding.quantity], allowed[binding.quantity] = (
            Range.from_point(binding.value),
            lenient[binding],
        )
    printed = set(face_values)
    forward = sorted(
        get_forward_rules(constraints), key=lambda rule: CATALOGUE[rule.relation.formula].is_shortcut
    )
    for rule in sort_topologically(forward):
        if not all(quantity in face_values for quantity in rule.inputs):
            continue
        at_face, within = rule.bound_target(face_values.__getitem__), rule.bound_target(allowed.__getitem__)
        if rule.target not in printed:
            face_values.setdefault(rule.target, at_face)
            allowed.setdefault(rule.target, within)
        elif rule.target.kind is not QuantityKind.COUNT and at_face.is_finite:
            for binding in numbers:
                if (
                    binding.quantity is rule.target
                    and at_face.overlaps_range(strict[binding])
                    and binding not in rules
                ):
                    lenient[binding] |= within
                    allowed[rule.target], rules[binding] = lenient[binding], rule
    return lenient, rules


def sort_topologically(rules: Sequence[SolverRule]) -> list[SolverRule]:
    """Sort `rules` so that each follows those that give its inputs, as far as cycles allow."""
    rules_by_target: dict[Quantity, list[SolverRule]] = {}
    for rule in rules:
        rules_by_target.setdefault(rule.target, []).append(rule)
    ordered: list[SolverRule] = []

    def visit_quantity(quantity: Quantity) -> None:
        for rule in rules_by_target.pop(quantity, []):
            for needed in rule.inputs:
                visit_quantity(needed)
            ordered.append(rule)

    for rule in rules:
        visit_quantity(rule.target)
    return ordered
