"""Seeded random problems of every kind that has a worked solution."""

from itertools import product
from random import Random

import exactstat as es

METHODS = ("lsd", "tukey", "bonferroni", "holm", "scheffe", "games-howell")


def generate_values(random, count):
    """Return `count` integers, short decimals, thirds, tiny values, or values with a large common offset."""
    style = random.choice(["whole", "whole", "decimal", "decimal", "thirds", "offset", "small"])
    draw = {
        "whole": lambda: random.randint(-5, 30),
        "decimal": lambda: f"{random.gauss(50, 20):.2f}",
        "thirds": lambda: f"{random.randint(1, 40)}/3",
        "offset": lambda: f"{1000000 + random.random():.3f}",
        "small": lambda: f"{random.randint(1, 99)}e-7",
    }[style]
    return [draw() for _ in range(count)]


def generate_crossed_data(random, sizes, draw_replicate_count):
    cells = [cell for cell in product(*map(range, sizes)) for _ in range(draw_replicate_count())]
    data = {
        name: [f"{name.upper()}{cell[index]}" for cell in cells]
        for index, name in enumerate("abc"[: len(sizes)])
    }
    return data | {"y": generate_values(random, len(cells))}


def generate_columns(random, n, *names):
    return {name: generate_values(random, n) for name in names}


def generate_one_way(random):
    data = generate_crossed_data(random, [random.randint(3, 4)], lambda: random.randint(3, 6))
    contrasts = ["A0 - A1", "(A0 + A1)/2 - A2 > 1", "A0 = A1 = A2"][: random.randint(2, 3)]
    return es.anova(
        data, "y ~ a", contrast=contrasts, welch=True, levene=True, alpha=random.choice(["0.05", "0.3"])
    )


def generate_pairs(random, method):
    size = random.randint(2, 5)
    data = generate_crossed_data(random, [3], random.choice([lambda: size + 1, lambda: random.randint(3, 6)]))
    return es.anova(data, "y ~ a", pairs=method, alpha=random.choice(["0.05", "0.5"]))


def generate_summaries(random):
    data = {"n": [random.randint(2, 9000) for _ in range(4)], "mean": generate_values(random, 4)}
    return es.anova(
        data | {"sd": [f"{random.uniform(1, 30):.2f}" for _ in range(4)]}, summary=True, welch=True
    )


def generate_blocks(random):
    data = generate_crossed_data(random, [random.randint(2, 4), random.randint(3, 15)], lambda: 1)
    return es.anova(data, "y ~ a + b", compare="y ~ a", pairs="lsd", factor="a")


def generate_latin_square(random):
    data = generate_crossed_data(random, [4, 4], lambda: 1)
    data["c"] = [f"C{(int(a[1]) + int(b[1])) % 4}" for a, b in zip(data["a"], data["b"], strict=True)]
    return es.anova(data, "y ~ a + b + c", contrast="C0 - C1", factor="c")


def generate_factorial(random):
    formula = random.choice(
        ["y ~ a * b * c", "y ~ a * b + c", "y ~ a / b", "y ~ (a + b + c)^2", "y ~ a + b - 1"]
    )
    return es.anova(generate_crossed_data(random, [2, 3, 2], lambda: 2), formula, ss=random.randint(1, 3))


def generate_unbalanced(random):
    data = generate_crossed_data(random, [2, 3], lambda: random.randint(2, 4))
    formula = random.choice(["y ~ a * b", "y ~ a + b"])
    return es.anova(data, formula, ss=random.randint(1, 3), pairs="scheffe", contrast="B0 - B2", factor="b")


def generate_covariance(random):
    data = generate_crossed_data(random, [3], lambda: random.randint(4, 6))
    data |= generate_columns(random, len(data["y"]), "x")
    formula = random.choice(["y ~ a + I(x)", "y ~ a * I(x)"])
    return es.anova(data, formula, ss=random.randint(1, 3), pairs="bonferroni", contrast="A0 - A1")


def generate_line(random):
    data = generate_columns(random, random.choice([4, 5, 7, 10, 60]), "x", "y")
    formula = random.choice(["y ~ x", "y ~ x", "y ~ x - 1"])
    test = random.choice(["x = 2", "x < 1", "x > 0"])
    return es.regress(data, formula, test=test, predict={"x": data["x"][0]}, diagnostics=True)


def generate_replicated_line(random):
    return es.regress({"x": [1, 2, 4, 7] * 3, "y": generate_values(random, 12)}, "y ~ x", lack_of_fit=True)


def generate_multiple(random):
    names = [f"x{j}" for j in range(1, random.choice([2, 3, 6, 9]) + 1)]
    data = generate_columns(random, len(names) + random.randint(3, 12), "y", *names)
    constant = random.choice(["", "", " - 1"])
    return es.regress(
        data,
        f"y ~ {' + '.join(names)}{constant}",
        compare=f"y ~ x1{constant}",
        test=["x1 = x2", "x1 = 0, 2*x2 = 1"],
        predict={name: data[name][1] for name in names},
        ss=random.choice([None, 1, 2, 3]),
        diagnostics=True,
    )


def generate_indicators(random):
    data = generate_crossed_data(random, [3], lambda: random.randint(3, 5))
    data |= generate_columns(random, len(data["y"]), "x")
    formula = random.choice(["y ~ a + x", "y ~ a * x", "y ~ a + x - 1", "y ~ a / x", "y ~ a + x + I(x^2)"])
    return es.regress(data, formula, predict={"a": "A1", "x": data["x"][0]})


def generate_aliased(random):
    data = generate_columns(random, 8, "x", "z", "y")
    return es.regress(data, "y ~ x + I(2*x) + z", ss=random.choice([None, 1, 2]), diagnostics=True)


def generate_logs(random):
    data = {name: [random.randint(2, 90) for _ in range(8)] for name in "xzy"}
    formula = random.choice(["log(y) ~ x", "y ~ log2(x)", "sqrt(y) ~ log(x) + z"])
    return es.regress(data, formula, predict={name: 5 for name in "xz" if name in formula}, diagnostics=True)


def generate_one_variance(random):
    return es.variance(
        generate_columns(random, random.choice([5, 50]), "y"), "y ~ 1", null=random.choice([None, 40])
    )


def generate_two_variances(random):
    data = generate_crossed_data(random, [2], lambda: random.randint(4, 8))
    return es.variance(data, "y ~ a", null=random.choice([None, "3/2"]))


PROBLEM_GENERATORS = {
    kind.__name__.removeprefix("generate_"): kind
    for kind in (
        *(
            generate_one_way,
            generate_summaries,
            generate_blocks,
            generate_latin_square,
            generate_factorial,
            generate_unbalanced,
            generate_covariance,
        ),
        *(
            generate_line,
            generate_replicated_line,
            generate_multiple,
            generate_indicators,
            generate_aliased,
            generate_logs,
            generate_one_variance,
            generate_two_variances,
        ),
    )
} | {method: lambda random, method=method: generate_pairs(random, method) for method in METHODS}


def generate_problem(kind, seed):
    return PROBLEM_GENERATORS[kind](Random(f"{kind} {seed}"))
