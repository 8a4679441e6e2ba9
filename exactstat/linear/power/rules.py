"""Catalogue formulas applied to named quantities, and their ordering into a calculation."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from exactstat.arithmetic.value import Value

type PowerValues = Mapping[str, Value]


@dataclass(frozen=True, init=False)
class PowerRule:
    """`target` = `formula`(*`arguments`), where each string names a quantity."""

    target: str
    formula: Callable[..., Any]
    arguments: tuple[str, ...]

    def __init__(self, target: str, formula: Callable[..., Any], *arguments: str) -> None:
        vars(self).update(target=target, formula=formula, arguments=arguments)


def order_rules(
    rules: Sequence[PowerRule], known_names: Collection[str], *targets: str
) -> list[PowerRule] | None:
    """Return the `rules` that compute `targets` from `known_names`, in order, or None if there are none.

    Of several rules for one quantity, the first whose arguments can be computed is used.
    """
    ordered: list[PowerRule] = []
    for target in targets:
        available_names = {*known_names, *(rule.target for rule in ordered)}
        if target in available_names:
            continue
        other_rules = [rule for rule in rules if rule.target != target]
        for rule in (rule for rule in rules if rule.target == target):
            if (prerequisites := order_rules(other_rules, available_names, *rule.arguments)) is not None:
                ordered += [*prerequisites, rule]
                break
        else:
            return None
    return ordered


def apply_rules(rules: Sequence[PowerRule], known_values: PowerValues) -> PowerValues:
    """Return `known_values` and the result of each of `rules` whose target is not among them."""
    values = dict(known_values)
    for rule in rules:
        if rule.target not in values:
            values[rule.target] = rule.formula(*(values[name] for name in rule.arguments))
    return values
