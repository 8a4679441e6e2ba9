"""Derive the blanks of a table from its given cells.

Variants with the same given names need the same steps, so the solver searches once and the steps are reused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactstat.arithmetic.value import Value
from exactstat.relations.problems.problem import solve_problem
from exactstat.relations.solver.derivation_paths import DerivationPath, sort_topologically

_GOALS_BY_PATTERN: dict[object, Sequence[DerivationPath]] = {}


def derive_answers(
    model: str, givens: Mapping[str, Value], answers: Mapping[str, Value], alpha: Value
) -> Sequence[DerivationPath] | None:
    """Return the derivation of each of `answers` from `givens`, or None if one is open."""
    pattern = (model, tuple(givens), tuple(answers))
    goals = _substitute_givens(_GOALS_BY_PATTERN.get(pattern, ()), {**givens, "alpha": alpha})
    if [goal.value for goal in goals] == list(answers.values()):
        return goals
    solution = solve_problem(model, [(name, repr(value)) for name, value in givens.items()], repr(alpha))
    paths = {quantity.name: path for quantity, path in solution.paths.items()}
    if not answers.keys() <= paths.keys():
        return None
    _GOALS_BY_PATTERN[pattern] = [paths[name] for name in answers]
    return _GOALS_BY_PATTERN[pattern]


def _substitute_givens(goals: Sequence[DerivationPath], givens: Mapping[str, Value]) -> list[DerivationPath]:
    """Recalculate `goals` from `givens`. Return nothing if a step is more than one formula."""
    paths: dict[DerivationPath, DerivationPath] = {}
    for path in sort_topologically(goals):
        inputs = tuple(paths[operand] for operand in path.inputs)
        if path.is_given and path.quantity.name in givens:
            value = givens[path.quantity.name]
        elif path.rule and path.unrounded is None and not path.rule.form.is_sign_ambiguous:
            value = path.rule.compute_target({item.quantity: item.value for item in inputs}.__getitem__)
        else:
            return []
        paths[path] = replace(path, value=value, inputs=inputs)
    return [paths[goal] for goal in goals]
