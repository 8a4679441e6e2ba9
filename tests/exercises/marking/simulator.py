"""Simulate students who carry one or two mistakes through, and students who answer at random.

The calculations are in floating point, with numpy and SciPy. Nothing here imports exactstat.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from math import sqrt
from types import SimpleNamespace

import numpy as np
from scipy import stats

ALPHA = 0.05
WRONG_DF = "wrong degrees of freedom"
VARIANCE_FOR_SD = "variance for standard deviation"
SLIP = "arithmetic slip"
WRONG_DECISION = "wrong decision"
OPPOSITE_DECISIONS = {"reject": "do not reject", "do not reject": "reject"}


@dataclass
class Step:
    """`name` is the attribute that later steps read, and `column` is the name in a template."""

    name: str
    calculate: Callable
    mistakes: dict = field(default_factory=dict)
    column: str = ""

    def __post_init__(self):
        self.column = self.column or self.name


@dataclass
class Assignment:
    header: str
    data: dict
    steps: list
    columns: list = field(default_factory=list)

    def save(self, directory):
        rows = [self.data, *zip(*self.data.values(), strict=True)]
        (directory / "data.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        parts = (f'::: {{.part ask="{column}"}}\nFind it.\n:::\n' for column in self.columns)
        path = directory / "assignment.md"
        path.write_text(f"---\ndata: data.csv\n{self.header}\n---\n\n" + "\n".join(parts))
        return path


@dataclass
class SimulatedScript:
    """`affected_columns` differ from the same student's answers without the mistake, in calculation order."""

    answers: dict
    mistake: str
    affected_columns: list


@dataclass
class FaultyScript:
    """Each of `faulty_columns` shows a new mistake, so it does not follow from the earlier answers."""

    answers: dict
    faulty_columns: list


def build_f_test_steps():
    return [
        Step("F", lambda s: s.MS / s.MSE, {"ratio inverted": lambda s: s.MSE / s.MS}),
        Step(
            "F_critical",
            lambda s: stats.f.isf(ALPHA, s.df, s.df_error),
            {"degrees of freedom swapped": lambda s: stats.f.isf(ALPHA, s.df_error, s.df)},
        ),
        Step("p_value", lambda s: stats.f.sf(s.F, s.df, s.df_error)),
        Step("decision", lambda s: "reject" if s.p_value <= ALPHA else "do not reject"),
    ]


def build_error_steps(df_error, n):
    return [
        Step("df_error", lambda _: df_error, {WRONG_DF: lambda _: n - 1}),
        Step("MSE", lambda s: s.SSE / s.df_error),
        Step("s", lambda s: sqrt(s.MSE), {VARIANCE_FOR_SD: lambda s: s.MSE}),
        Step(
            "t_critical",
            lambda s: stats.t.isf(ALPHA / 2, s.df_error),
            {"one-sided critical value": lambda s: stats.t.isf(ALPHA, s.df_error)},
        ),
    ]


def draw_responses(generator, means):
    return np.array([round(mean + generator.gauss(0, 4), 1) for mean in means])


def build_treatment_assignment(generator, has_blocks):
    k, size = generator.randint(3, 5), generator.randint(4, 7)
    effects, block_effects = ([generator.gauss(0, 3) for _ in range(count)] for count in (k, size))
    cells = list(product(range(k), range(size)))
    y = draw_responses(generator, [50 + effects[i] + has_blocks * block_effects[j] for i, j in cells])
    table = y.reshape(k, size)
    block_steps = [Step("SSBL", lambda _: k * ((table.mean(0) - y.mean()) ** 2).sum())] * has_blocks
    steps = [
        Step("SST", lambda _: ((y - y.mean()) ** 2).sum()),
        Step("SSTR", lambda _: size * ((table.mean(1) - y.mean()) ** 2).sum()),
        *block_steps,
        Step("SSE", lambda s: s.SST - s.SSTR - (s.SSBL if has_blocks else 0)),
        Step("df", lambda _: k - 1, {WRONG_DF: lambda _: k}, "df_treatment"),
        Step("MS", lambda s: s.SSTR / s.df, column="MSTR"),
        *build_error_steps((k - has_blocks) * (size - 1), k * size),
        *build_f_test_steps(),
        Step("se_difference", lambda s: s.s * sqrt(2 / size)),
        Step("LSD", lambda s: s.t_critical * s.se_difference),
        Step("difference_1_2", lambda _: table[0].mean() - table[1].mean()),
        Step("lower_1_2", lambda s: s.difference_1_2 - s.LSD),
        Step("upper_1_2", lambda s: s.difference_1_2 + s.LSD),
        Step("eta2", lambda s: s.SSTR / s.SST),
    ]
    data = {"g": [f"g{i}" for i, _ in cells], "block": [f"b{j}" for _, j in cells], "y": y}
    return Assignment(f"command: anova\nformula: y ~ g{' + block' * has_blocks}", data, steps)


def build_regression_assignment(generator):
    n = generator.randint(7, 14)
    x, x0 = np.array(generator.sample(range(1, 30), n)), generator.randint(5, 25)
    y = draw_responses(generator, 40 + generator.uniform(-0.8, 0.8) * x)
    steps = [
        Step("Sxx", lambda _: ((x - x.mean()) ** 2).sum()),
        Step("Sxy", lambda _: ((x - x.mean()) * y).sum()),
        Step("SST", lambda _: ((y - y.mean()) ** 2).sum()),
        Step("b1", lambda s: s.Sxy / s.Sxx),
        Step("b0", lambda s: y.mean() - s.b1 * x.mean()),
        Step("SSR", lambda s: s.b1 * s.Sxy),
        Step("SSE", lambda s: s.SST - s.SSR),
        Step("R2", lambda s: s.SSR / s.SST),
        *build_error_steps(n - 2, n),
        Step("se_b1", lambda s: s.s / sqrt(s.Sxx)),
        Step("t", lambda s: s.b1 / s.se_b1),
        Step(
            "p_value",
            lambda s: 2 * stats.t.sf(abs(s.t), s.df_error),
            {"one-sided p value": lambda s: stats.t.sf(abs(s.t), s.df_error)},
        ),
        Step("decision", lambda s: "reject" if s.p_value <= ALPHA else "do not reject"),
        Step("lower_b1", lambda s: s.b1 - s.t_critical * s.se_b1),
        Step("upper_b1", lambda s: s.b1 + s.t_critical * s.se_b1),
        Step("fit", lambda s: s.b0 + s.b1 * x0),
        Step("leverage", lambda s: 1 / n + (x0 - x.mean()) ** 2 / s.Sxx),
        Step(
            "se_prediction",
            lambda s: s.s * sqrt(1 + s.leverage),
            {"mean interval for prediction interval": lambda s: s.s * sqrt(s.leverage)},
        ),
        Step("lower", lambda s: s.fit - s.t_critical * s.se_prediction),
        Step("upper", lambda s: s.fit + s.t_critical * s.se_prediction),
    ]
    return Assignment(f"command: regress\nformula: y ~ x\npredict: x={x0}", {"x": x, "y": y}, steps)


def build_factorial_assignment(generator):
    a, b, size = generator.randint(2, 3), generator.randint(3, 4), generator.randint(2, 4)
    cells = list(product(range(a), range(b), range(size)))
    y = draw_responses(generator, [50 + 2 * i + j + 2 * i * j for i, j, _ in cells])
    means = y.reshape(a, b, size).mean(2) - y.mean()
    row_means, column_means = means.mean(1, keepdims=True), means.mean(0, keepdims=True)
    interaction_steps = build_f_test_steps()
    for step, name in zip(interaction_steps, ("F", "F_critical", "p", "decision"), strict=True):
        step.column = f"{name}[A:B]"
    steps = [
        Step("SST", lambda _: ((y - y.mean()) ** 2).sum()),
        Step("SSA", lambda _: b * size * (row_means**2).sum(), column="SS[A]"),
        Step("SSB", lambda _: a * size * (column_means**2).sum(), column="SS[B]"),
        Step("SSAB", lambda _: size * ((means - row_means - column_means) ** 2).sum(), column="SS[A:B]"),
        Step("SSE", lambda s: s.SST - s.SSA - s.SSB - s.SSAB),
        Step("df", lambda _: (a - 1) * (b - 1), {WRONG_DF: lambda _: a * b - 1}, "df[A:B]"),
        Step("MS", lambda s: s.SSAB / s.df, column="MS[A:B]"),
        *build_error_steps(a * b * (size - 1), len(y))[:3],
        *interaction_steps,
        Step("FA", lambda s: s.SSA / (a - 1) / s.MSE, column="F[A]"),
        Step("pA", lambda s: stats.f.sf(s.FA, a - 1, s.df_error), column="p[A]"),
    ]
    data = {"A": [f"a{i}" for i, _, _ in cells], "B": [f"b{j}" for _, j, _ in cells], "y": y}
    return Assignment("command: anova\nformula: y ~ A * B", data, steps)


def build_assignment(seed):
    """Return an assignment on random data that asks for a random subset of its steps."""
    generator = random.Random(seed)
    assignment = [
        lambda: build_treatment_assignment(generator, has_blocks=False),
        lambda: build_treatment_assignment(generator, has_blocks=True),
        lambda: build_regression_assignment(generator),
        lambda: build_factorial_assignment(generator),
    ][seed % 4]()
    proportion = generator.choice([0.5, 0.75, 1])
    assignment.columns = [step.column for step in assignment.steps if generator.random() < proportion]
    return assignment


def calculate_answers(assignment, digits, uses_written_values, replacements):
    """Return the text of each answer. `replacements` maps a step's name to a wrong calculation."""
    state, answers = SimpleNamespace(), {}
    for step in assignment.steps:
        value = replacements.get(step.name, step.calculate)(state)
        if step.column in assignment.columns:
            answers[step.column] = str(value) if isinstance(value, str | int) else f"{value:#.{digits}g}"
            if uses_written_values and isinstance(value, float):
                value = float(answers[step.column])
        if step.name == "SSE" and value <= 0:
            return None
        setattr(state, step.name, value)
    return answers


def draw_style(generator):
    """Return the `digits` and `uses_written_values` of `calculate_answers`."""
    return generator.choice([3, 4, 5]), generator.random() < 0.5


def draw_slip_factor(generator):
    return generator.uniform(1.05, 1.6) ** generator.choice([-1, 1])


def list_changed_columns(answers, reference_answers):
    return [column for column in answers if answers[column] != reference_answers[column]]


def list_mistakes(assignment, generator):
    """Return the named mistakes, a wrong decision and up to 4 slips, as (name, step, calculation)."""
    mistakes = [(name, step, wrong) for step in assignment.steps for name, wrong in step.mistakes.items()]
    asked_steps = [step for step in assignment.steps if step.column in assignment.columns]
    factor = draw_slip_factor(generator)
    for step in asked_steps:
        if step.name == "decision":
            mistakes.append(
                (WRONG_DECISION, step, lambda s, step=step: OPPOSITE_DECISIONS[step.calculate(s)])
            )
    slip_steps = [step for step in asked_steps if not step.name.startswith(("df", "decision"))]
    for step in generator.sample(slip_steps, min(4, len(slip_steps))):
        mistakes.append((SLIP, step, lambda s, step=step: step.calculate(s) * factor))
    return mistakes


def simulate_script(assignment, generator):
    """Return a script with one mistake that changes at least one answer."""
    while True:
        style = draw_style(generator)
        name, step, wrong = generator.choice(list_mistakes(assignment, generator))
        clean_answers = calculate_answers(assignment, *style, {})
        answers = calculate_answers(assignment, *style, {step.name: wrong})
        if answers and (affected := list_changed_columns(answers, clean_answers)):
            return SimulatedScript(answers, name, affected)


def simulate_two_mistakes(assignment, generator):
    """Return a script with two independent mistakes, which first show in different answers."""
    while True:
        style = draw_style(generator)
        mistakes = [generator.choice(list_mistakes(assignment, generator)) for _ in range(2)]
        first, second = ({step.name: wrong} for _, step, wrong in mistakes)
        answers, *partial_answers = (
            calculate_answers(assignment, *style, replacements)
            for replacements in (first | second, first, second)
        )
        if answers and all(partial_answers):
            columns = [*list_changed_columns(answers, partial)[:1] for partial in partial_answers]
            if len(set(columns)) == 2:
                return FaultyScript(answers, columns)


def simulate_random_answers(assignment, generator):
    """Return a script in which half of the decimal answers are wrong, and none is carried through."""
    digits, _ = draw_style(generator)
    answers, columns = calculate_answers(assignment, digits, False, {}), []
    for column, text in answers.items():
        if "." in text and generator.random() < 0.5:
            answers[column] = f"{float(text) * draw_slip_factor(generator):#.{digits}g}"
            columns.append(column)
    return FaultyScript(answers, columns)


def simulate_class(seed, student_count, simulate_student=simulate_script):
    assignment, generator = build_assignment(seed), random.Random(f"class {seed}")
    return assignment, [simulate_student(assignment, generator) for _ in range(student_count)]
