"""Worked solutions render for every model that fits, including on degenerate data."""

import random
from contextlib import suppress
from itertools import combinations

import pytest
from sympy import Rational

import exactstat as es
from tests.solutions.worked.test_textbook import render_text

TERMS = ["I(x)", "I(z)", "I(w)", "g", "h", "g:h", "g:I(x)", "I(x^2)", "log(x)"]


def generate_data(generator):
    """Columns are often aliased, constant or fitted perfectly, and cells are often empty."""
    row_count = generator.choice([3, 4, 6, 9, 14])

    def draw_integers():
        return [generator.randint(1, 6) for _ in range(row_count)]

    x, z = draw_integers(), draw_integers()
    g, h = (["a", "b", *generator.choices("abc", k=row_count - 2)] for _ in range(2))
    return {
        "x": x,
        "z": z,
        "w": generator.choice(
            [x, [a + b for a, b in zip(x, z, strict=True)], [2] * row_count, draw_integers()]
        ),
        "g": g,
        "h": generator.choice([g, h, h]),
        "y": generator.choice([x, [5] * row_count, *(draw_integers() for _ in range(4))]),
    }


def generate_options(generator, command, fit, data, terms):
    names = [f"`{name}`" for name in fit.coefficients]
    sums = [f"{first} {sign} {second} = 0" for first, second in combinations(names, 2) for sign in "+-"]
    options = [{"test": hypothesis} for hypothesis in generator.sample(sums, min(len(sums), 6))]
    options += [
        {"test": f"{' + '.join(names)} = 1"},
        {"test": ", ".join(generator.sample(sums, min(len(sums), 2))) or f"{names[0]} > 1"},
        {"diagnostics": True},
        {"lack_of_fit": True},
        {"ss": generator.randint(1, 3)},
        {"compare": f"y ~ {' + '.join(terms[:-1]) or 1}"},
    ]
    if command is es.regress:
        used = [name for name in "xzwgh" if any(name in term.replace("log", "") for term in terms)]
        return [*options, {"predict": {name: data[name][0] for name in used}}]
    method = generator.choice(["lsd", "bonferroni", "scheffe", "holm"])
    return [
        *options,
        {"pairs": method, "factor": "g"},
        {"contrast": "a - b", "factor": "g"},
        {"welch": True},
        {"levene": True},
    ]


@pytest.mark.parametrize("seed", range(20))
def test_solution_renders_for_random_model(seed):
    generator = random.Random(seed)
    data, terms = generate_data(generator), generator.sample(TERMS, generator.randint(1, 4))
    command = generator.choice([es.regress, es.anova])
    formula = f"y ~ {' + '.join(terms)}{generator.choice(['', '', ' - 1'])}"
    fit = command(data, formula)
    results = [fit]
    for options in generate_options(generator, command, fit, data, terms):
        with suppress(es.InputError):
            result = command(data, formula, **options)
            result.to_dict()
            results.append(result)
    for result in results:
        assert "1. " in result.steps().render()


def test_solution_estimates_sum_of_aliased_coefficients():
    x = [1, 2, 3, 4]
    fit = es.regress({"a": x, "b": x, "y": [1, 3, 2, 6]}, "y ~ a + b", test="a + b = 0")
    # Sxy/Sxx = 7/5
    assert Rational(fit.to_dict()["tests"][0]["estimate"]["exact"]) == Rational(7, 5)
    assert "L̂ = 1.4" in fit.steps().render()


def test_observation_numbers_are_one_based(tmp_path):
    (path := tmp_path / "data.csv").write_text("Title\nx,y\n1,1\n2,NA\n3,2\n4,4\n9,1\n")
    fit = es.regress(path, "y ~ x", diagnostics=True)
    numbers = [(row["observation"], row["row"]) for row in fit.to_dict()["observations"]]
    assert numbers == [(1, 3), (3, 5), (4, 6), (5, 7)]
    assert "Take observation 5," in render_text(fit.steps())
    stacked = es.anova({"A": [1, 3], "B": [4, 8]}, wide=True, diagnostics=True)
    assert [row["observation"] for row in stacked.to_dict()["observations"]] == [1, 2, 3, 4]


def test_additivity_note_is_omitted_for_orthogonal_covariates():
    data = {"a": [-1, 1, -1, 1, 0], "b": [-1, -1, 1, 1, 0], "y": [1, 4, 2, 9, 3]}
    assert "need not add up" not in str(es.regress(data, "y ~ a + b", ss=2))
    assert "need not add up" in str(es.regress(data | {"a": [-1, 1, -1, 2, 0]}, "y ~ a + b", ss=2))
