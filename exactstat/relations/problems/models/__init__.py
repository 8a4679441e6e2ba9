"""Build the relations for each kind of problem that `solve` accepts.

An optional topic, such as group summaries or prediction, is built only if one of its statistics is given.
"""

from collections.abc import Mapping, Sequence

from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.models.designs import add_incomplete_blocks, add_two_level_effect
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.problems.models.predictors import add_nested_comparison, add_regression
from exactstat.relations.problems.models.random_effects import (
    add_random_crossed,
    add_random_nested,
    add_random_one_way,
)
from exactstat.relations.problems.models.treatments import add_blocks, add_one_way

__all__ = ["ProblemModel", "build_model"]

_BUILDERS = {
    "one-way": add_one_way,
    "blocks": add_blocks,
    "incomplete-blocks": add_incomplete_blocks,
    "two-level": add_two_level_effect,
    "regression": add_regression,
    "nested": add_nested_comparison,
    "random": add_random_one_way,
    "random-crossed": add_random_crossed,
    "random-nested": add_random_nested,
}


def build_model(kind: str, givens: Sequence[GivenValue], counts: Mapping[str, int] | None) -> ProblemModel:
    model = ProblemModel(kind, givens, counts)
    _BUILDERS[kind](model)
    return model
