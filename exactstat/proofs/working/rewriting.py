"""Apply a rule or a substitution throughout an expression."""

from collections.abc import Callable, Mapping
from operator import is_

from exactstat.proofs.working.expression import Expression, rebuild_node, rename_indices
from exactstat.proofs.working.latex import SPARE_INDEX_NAMES

type Rule = Callable[[Expression], Expression | None]


def rewrite_nodes(expression: Expression, rule: Rule) -> Expression:
    """Apply `rule` to each node of `expression`, operands first. A result of None keeps the node."""
    if not expression.operands:
        return rule(expression) or expression
    if expression.kind != "mean":
        operands = [rewrite_nodes(operand, rule) for operand in expression.operands]
        if any(new is not old for new, old in zip(operands, expression.operands, strict=True)):
            expression = rebuild_node(expression, operands)
    return rule(expression) or expression


def rename_shadowing_indices(expression: Expression, used_names: frozenset[str]) -> Expression:
    """Give a spare letter to each bound index of `expression` that is named as an outer or a free one is."""
    operands, indices = expression.operands, expression.indices
    if expression.kind == "sum":
        [old] = indices
        name = next(name for name in (old.name, *SPARE_INDEX_NAMES) if name not in used_names)
        indices, used_names = (old._replace(name=name),), used_names | {name}
        operands = (rename_indices(expression.body, {old: indices[0]}),)
    renamed = tuple(rename_shadowing_indices(operand, used_names) for operand in operands)
    if indices == expression.indices and all(map(is_, renamed, expression.operands, strict=True)):
        return expression
    # Built directly, since `rebuild_node` would remove the brackets that a line has inserted.
    return Expression(expression.kind, expression.shape, renamed, expression.data, indices)


def substitute_nodes(expression: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    """Replace the outermost occurrences of the keys of `replacements`."""
    if expression in replacements:
        return replacements[expression]
    if expression.kind == "mean" or not any(node in expression.nodes for node in replacements):
        return expression
    return rebuild_node(expression, [substitute_nodes(item, replacements) for item in expression.operands])
