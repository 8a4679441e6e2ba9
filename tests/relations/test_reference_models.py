"""Pass `solve` a subset of a reference model's quantities, and compare its results with the reference
values.
"""

import random

import pytest
from flint import fmpq

import exactstat as es
from exactstat.arithmetic.ranges import Range
from exactstat.relations.problems import problem
from exactstat.relations.problems.givens import parse_given
from exactstat.relations.problems.reasoning import ProblemSolver
from tests.relations.reference_models import (
    FAMILIES,
    compute_groups,
    compute_line,
    draw_parameters,
    format_exact,
    format_rounded,
    is_count,
)

parametrize_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)


def generate_problems(family, count, coarse=False):
    """Yield `count` reference models, each with the names of the quantities to give."""
    rng = random.Random(" ".join(FAMILIES[family]))
    for _ in range(count):
        parameters = draw_parameters(family, rng, coarse)
        expected = family(*parameters)
        names = [name for name in expected if format_exact(expected[name])]
        # Without these counts, the sampled names could imply a model of another size.
        size_names = {compute_groups: ["k"], compute_line: ["predictors"]}.get(family, [])
        counts = rng.sample([name for name in names if is_count(name)], 2)
        yield expected, [*size_names, *counts, *rng.sample(names, rng.randint(2, len(parameters)))]


def collect_derived_values(result, expected):
    return {name: float(result[name]) for name in expected if name in list(result)}


@parametrize_family
@pytest.mark.parametrize("coarse", [False, True])
def test_solve_matches_reference_for_exact_givens(family, coarse):
    for expected, names in generate_problems(family, 8, coarse):
        givens = {name: format_exact(expected[name]) for name in names}
        result = es.solve(FAMILIES[family][0], **givens)
        actual = collect_derived_values(result, expected)
        assert result.clash == [], givens
        assert actual == pytest.approx({name: float(expected[name]) for name in actual}, rel=1e-8), givens


@parametrize_family
def test_solve_approximates_reference_for_rounded_givens(family):
    for expected, names in generate_problems(family, 5):
        givens = {name: format_rounded(name, expected[name], 10) for name in names}
        result = es.solve(FAMILIES[family][0], **givens)
        actual = collect_derived_values(result, expected)
        assert result.status == 0, givens
        assert actual == pytest.approx({name: float(expected[name]) for name in actual}, rel=1e-3), givens


@pytest.mark.parametrize("family", [family for family in FAMILIES if len(FAMILIES[family][1]) < 7])
def test_additional_inputs_determine_all_quantities(family):
    for expected, names in generate_problems(family, 5):
        givens = {name: format_exact(expected[name]) for name in names}
        for additional_input in es.solve(FAMILIES[family][0], **givens)._solution.additional_inputs:
            givens[additional_input.choices[0].name] = format_exact(
                expected[additional_input.choices[0].name]
            )
        assert es.solve(FAMILIES[family][0], **givens).open == [], givens


@parametrize_family
def test_propagated_ranges_enclose_reference_values(family):
    kind = FAMILIES[family][0]
    for expected, names in generate_problems(family, 5):
        solution = problem.solve_problem(
            kind, [(name, format_rounded(name, expected[name], 3)) for name in names], "0.05"
        )
        solver = ProblemSolver(solution.model, parse_given(kind, "alpha", "0.05"))
        for quantity, bounds in solver.deduce_values(
            solution.givens, solution.givens
        ).ranges.by_quantity.items():
            if quantity.name in expected:
                value = fmpq(*float(expected[quantity.name]).as_integer_ratio())
                assert bounds.overlaps_range(Range.from_midpoint(value, (1 + abs(value)) / 10**9)), (
                    quantity,
                    names,
                )
