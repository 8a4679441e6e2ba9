import hashlib
import json
from fractions import Fraction
from functools import partial

import pytest
from scipy import stats

from exactstat.api import exercise as api
from exactstat.api.anova import anova
from exactstat.api.solve import solve
from exactstat.errors import InputError
from exactstat.exercises.generators import incomplete_tables
from exactstat.relations.problems.identifiers import resolve_identifier
from tests.exercises import oracles

exercise = partial(api.exercise, seed=1)

SPECIFICATIONS = [
    ("one-way", {}),
    ("one-way", {"size": "4,5,6"}),
    ("one-way", {"size": [5, 7], "range": "100..300"}),
    ("one-way", {"groups": 4, "size": 8, "alpha": "0.01"}),
    ("one-way", {"groups": "low,medium,high", "range": "-20..20"}),
    ("one-way", {"groups": 2, "size": 2}),
    ("blocks", {}),
    ("blocks", {"groups": 4, "size": 12, "alpha": "0.1"}),
    ("regression", {}),
    ("regression", {"size": 5, "slopes": "negative", "x_range": (50, 70)}),
    ("regression", {"predictors": 2, "size": 10, "slopes": "positive,negative"}),
    ("table", {}),
    ("table", {"model": "blocks"}),
    ("table", {"model": "regression", "predictors": 2}),
]


def generate_records(kind, **options):
    return exercise(kind, **options).to_dict()["exercises"]


@pytest.mark.parametrize("conclusion", ["reject", "retain"])
@pytest.mark.parametrize(("kind", "options"), SPECIFICATIONS)
def test_exercise_answers_match_oracle_and_requested_conclusion(kind, options, conclusion):
    model = options.get("model", "one-way") if kind == "table" else kind
    alpha = float(options.get("alpha", "0.05"))
    low, high = map(int, options.get("range", "10..99").split(".."))
    variants = generate_records(kind, count=25, seed=3, conclusion=conclusion, **options)
    assert len({json.dumps(variant["data"]) for variant in variants}) == 25

    for variant in variants:
        expected = oracles.compute_answers(model, variant["data"])
        assert {name: Fraction(variant["answers"][name]["exact"]) for name in expected} == expected
        for name, value in expected.items():
            assert name in ("F", "R2") or (value * (100 if name.startswith("MS") else 1)).denominator == 1
        assert all(low <= int(cell) <= high for cell in list(variant["data"].values())[-1])

        df = expected.get("predictors") or expected["df_treatment"]
        p = stats.f.sf(float(expected["F"]), df, expected["df_error"])
        assert p <= alpha / 3 if conclusion == "reject" else p >= 3 * alpha
        assert float(variant["answers"]["p_value"]["decimal"]) == pytest.approx(p)
        assert variant["conclusion"] == conclusion


@pytest.mark.parametrize("kind", ["one-way", "blocks", "regression", "table"])
def test_variants_have_distinct_sums_of_squares(kind):
    variants = generate_records(kind, count=200, seed=7)
    sums = {
        tuple(n["exact"] for name, n in variant["answers"].items() if name[:2] == "SS")
        for variant in variants
    }
    assert len(sums) == 200
    assert 70 < sum(variant["conclusion"] == "reject" for variant in variants) < 130


def test_variants_are_distinct_for_narrow_range():
    variants = exercise("one-way", count=60, range="1..9", conclusion="reject")
    assert len({tuple(sorted(zip(*variant.data.values(), strict=True))) for variant in variants}) == 60


@pytest.mark.parametrize(
    ("kind", "options", "digest"),
    [
        ("one-way", {"size": "4,5,6"}, "86bab82f0c3c"),
        ("blocks", {}, "5fa59c5c0314"),
        ("regression", {"predictors": 2}, "8441506c1b7d"),
        ("table", {}, "3a2332977fc2"),
    ],
)
def test_seed_reproduces_recorded_variants(kind, options, digest):
    """Published sheets depend on stable seeds. The digests are snapshots, not an oracle."""
    variants = [(variant.data, variant.givens) for variant in exercise(kind, count=20, seed=7, **options)]
    assert hashlib.sha256(json.dumps(variants).encode()).hexdigest()[:12] == digest


def test_variants_are_prefix_stable_and_depend_on_seed():
    assert generate_records("blocks", count=9)[:4] == generate_records("blocks", count=4)
    assert generate_records("blocks", seed=2) != generate_records("blocks")


def test_regression_respects_x_range_and_slope_signs():
    for variant in exercise("regression", count=30, slopes=["negative", "positive"], x_range="5 to 15"):
        assert variant.answers["b1"] < 0 < variant.answers["b2"]
        assert all(5 <= int(cell) <= 15 for name in ("water", "compost") for cell in variant.data[name])


@pytest.mark.parametrize("model", ["one-way", "blocks", "regression"])
def test_answer_names_match_solver_names(model):
    for name in exercise(model)[0].answers:
        definition, index = resolve_identifier(name, model)
        assert definition.get_quantity(index).name == name


@pytest.mark.parametrize(("model", "pattern_count"), [("one-way", 7), ("blocks", 5), ("regression", 7)])
def test_incomplete_table_has_minimal_sufficient_givens(model, pattern_count):
    variants_by_pattern = {
        tuple(variant.givens): variant for variant in exercise("table", model=model, count=60)
    }
    assert len(variants_by_pattern) == pattern_count
    for names, variant in variants_by_pattern.items():
        givens = {name: variant.answers[name] for name in names}
        assert solve(model, **givens)["F"] == oracles.compute_answers(model, variant.data)["F"]
        assert len(names) == (5 if model == "blocks" else 4)


def test_underdetermined_table_raises_error(monkeypatch):
    monkeypatch.setattr(incomplete_tables, "_ONE_EFFECT_PATTERNS", [("ds", "", "s")])
    with pytest.raises(ArithmeticError, match="does not follow"):
        exercise("table")


@pytest.mark.parametrize("kind", ["one-way", "blocks"])
@pytest.mark.parametrize("groups", ["10,20,5", "low,medium,high", "5 mg,none,A+B", "true,false"])
def test_formula_and_data_reproduce_answers(kind, groups):
    (variant,) = exercise(kind, groups=groups, response="wait time (s)", factor="dose, mg")
    assert anova(variant.data, variant.formula).table["Error"].ss == variant.answers["SSE"]
    assert variant.answers["mean1"] == oracles.compute_answers(kind, variant.data)["mean1"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("oneway", {}, "Did you mean 'one-way'"),
        ("one-way", {"count": 0}, "--count takes a whole number from 1"),
        ("one-way", {"count": 10**6}, "--count takes a whole number from 1 to 2,000"),
        ("one-way", {"seed": -1}, "--seed"),
        ("one-way", {"groups": 1}, "--groups"),
        ("one-way", {"groups": "a,A"}, "Two of the --groups"),
        ("one-way", {"groups": "a,b,NA"}, "--groups cannot use the name 'NA'"),
        ("one-way", {"groups": "a,NA"}, "--groups cannot use the name 'NA'"),
        ("one-way", {"groups": "1,1.0,2"}, "--groups"),
        ("one-way", {"size": 1}, "--size"),
        ("one-way", {"size": 100}, "300 observations"),
        ("one-way", {"size": "4,5", "groups": 3}, "2 sizes for 3 groups"),
        ("one-way", {"predictors": 2}, "--predictors does not apply"),
        ("one-way", {"model": "blocks"}, "--model"),
        ("one-way", {"range": "9..1"}, "--range is 9..1, but the maximum"),
        ("one-way", {"range": "wide"}, "as in 10..99, not 'wide'"),
        ("one-way", {"alpha": "0.5"}, "--alpha .* not 0.5"),
        ("one-way", {"conclusion": "accept"}, "--conclusion"),
        ("one-way", {"story": "gardn"}, "Did you mean 'garden'"),
        ("one-way", {"response": "group"}, "Two variables"),
        ("one-way", {"response": "a`b"}, "--response"),
        ("one-way", {"range": "1..5", "count": 200}, "Lower --count, or widen --range"),
        ("one-way", {"range": "1..3", "size": 2, "conclusion": "reject"}, "Widen --range, or raise --size"),
        ("blocks", {"size": "3,4,5"}, "number of blocks"),
        ("regression", {"predictors": 3}, "--predictors"),
        ("regression", {"size": 3}, "--size"),
        ("regression", {"slopes": "positive,negative", "predictors": 1}, "--slopes"),
    ],
)
def test_invalid_options_raise_error_naming_option(kind, options, message):
    with pytest.raises(InputError, match=message):
        exercise(kind, **options)
