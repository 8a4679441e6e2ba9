"""Test the derived inverses and range bounds of every catalogue formula."""

import importlib
import inspect
import pkgutil
import random

import pytest
import sympy
from flint import fmpq

from exactstat.arithmetic.ranges import NON_NEGATIVE, Range
from exactstat.arithmetic.value import Rational, is_number
from exactstat.relations import catalogue
from exactstat.relations.catalogue import anova, inference
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.functions import INVERSE_PAIRS
from exactstat.relations.solver import network
from exactstat.relations.solver.network import derive_forms

for module in pkgutil.iter_modules(catalogue.__path__):
    importlib.import_module(f"{catalogue.__name__}.{module.name}")

parametrize_formula = pytest.mark.parametrize("formula", CATALOGUE, ids=lambda formula: formula.__name__)


def iterate_argument_names(formula):
    """Yield the argument names of `formula`, with four names for a variadic parameter."""
    for parameter in inspect.signature(formula).parameters.values():
        is_variadic = parameter.kind is parameter.VAR_POSITIONAL
        yield from [f"{parameter.name}{index}" for index in range(4)] if is_variadic else [parameter.name]


def draw_argument(name, rng):
    if name in ("alpha", "area", "r", "leverage") or name.startswith("r2"):
        return fmpq(rng.randint(5, 45), 100)
    if name.startswith(("df", "n_")) or name in ("n", "groups", "comparisons"):
        return fmpq(rng.randint(4, 9))
    return fmpq(rng.randint(11, 39), 10)


def test_formula_returns_equation_for_symbols():
    ss, df, t = sympy.symbols("ss df t")
    assert anova.compute_mean_square(ss, df) == ss / df
    assert inference.compute_two_sided_p_value(t, df) == 2 * sympy.Function("t_tail")(abs(t), df)


@parametrize_formula
def test_inverse_recovers_argument_as_value_and_range(formula):
    rng = random.Random(CATALOGUE[formula].wording)
    names = list(iterate_argument_names(formula))
    draws = ([Rational(draw_argument(name, rng)) for name in names] for _ in range(50))
    # Equal arguments can cancel, and then no inverse recovers their factor.
    draws = (draw for draw in draws if len(set(map(repr, draw))) == len(draw))
    arguments = next(draw for draw in draws if is_number(formula(*draw)) and formula(*draw).compute_sign())
    values = [formula(*arguments), *arguments]
    ranges = [Range.from_value(value) for value in values]
    for form in derive_forms(formula, len(names)):
        assert float(form.evaluate(values)) == pytest.approx(float(values[form.target_position]), rel=1e-9)
        bounds = form.evaluate(ranges)
        assert bounds.overlaps_range(ranges[form.target_position])
        assert bounds.width < fmpq(1, 10**6)


def test_inverse_isolates_repeated_placeholder():
    f, df1, df2 = sympy.symbols("f df1 df2")
    (inverse,) = (
        form for form in derive_forms(anova.compute_f_from_r_squared, 3) if form.target_position == 1
    )
    assert sympy.simplify(inverse.evaluate([f, None, df1, df2]) - df1 * f / (df1 * f + df2)) == 0


@pytest.mark.parametrize("tail", [pair[0] for pair in INVERSE_PAIRS[2:-1]], ids=lambda tail: tail.name)
def test_tail_range_encloses_point_values(tail):
    rng = random.Random(2)
    count = {"f_tail": 2, "normal_tail": 0}.get(tail.name, 1)
    for _ in range(25):
        members = [fmpq(rng.randint(1, 50), 10), *(fmpq(rng.randint(20, 200), 10) for _ in range(count))]
        ranges = [
            Range(member - fmpq(rng.randint(0, 9), 10), member + fmpq(rng.randint(0, 9), 10))
            for member in members
        ]
        bounds = tail(*ranges)
        assert bounds.overlaps_range(Range.from_value(tail(*map(Rational, members))))
        assert bounds.width < 1


@pytest.mark.parametrize(
    "formula",
    [
        formula
        for formula in CATALOGUE
        if not derive_forms(formula, len(list(iterate_argument_names(formula))))[0].has_tail
    ],
    ids=lambda formula: formula.__name__,
)
def test_rule_bounds_target_with_zero_endpoints(formula):
    rng = random.Random(CATALOGUE[formula].wording)
    quantities = [
        network.Quantity(name, network.QuantityKind.REAL)
        for name in ("result", *iterate_argument_names(formula))
    ]
    relation = network.Relation(quantities[0], formula, *quantities[1:])
    for _ in range(40):
        arguments = [Rational(rng.randint(-2, 4), rng.choice([1, 1, 4])) for _ in quantities[1:]]
        if not is_number(result := formula(*arguments)):
            continue
        exact_ranges = dict(zip(quantities, map(Range.from_value, (result, *arguments)), strict=True))
        offsets = [
            Range.from_point(0),
            Range.from_point(0),
            Range.from_point(1),
            Range.from_point(-1),
            NON_NEGATIVE,
            -NON_NEGATIVE,
        ]
        ranges = {
            quantity: exact_ranges[quantity] | (exact_ranges[quantity] + rng.choice(offsets))
            for quantity in quantities
        }
        for rule in relation.rules:
            target = (
                abs(exact_ranges[rule.target]) if rule.form.is_sign_ambiguous else exact_ranges[rule.target]
            )
            assert rule.bound_target(ranges.__getitem__).overlaps_range(target), (
                rule.target,
                arguments,
                ranges,
            )
