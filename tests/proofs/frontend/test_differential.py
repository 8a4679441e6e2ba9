"""Random formulas, printed in several styles, have the values that plain arithmetic gives them."""

import os
from fractions import Fraction
from random import Random
from typing import NamedTuple

import numpy as np
import pytest

from tests.proofs.support import list_verdicts

ROUNDS = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))

# Precedence levels. The operand of an OPEN formula, a sum or a slash, extends to the right.
TERMS, OPEN, PRODUCT, SCRIPTED, ATOM = range(5)
SHAPES = {"a": (1, 1), "b": (1, 1), "x": (2, 1), "y": (2, 1), "A": (2, 2), "B": (2, 2)}
BRACKETS = ["({})", r"\left({}\right)", r"\bigl[{}\bigr]", r"\left\{{{}\right\}}"]


class Formula(NamedTuple):
    """Its value has one matrix for each value of the index i."""

    text: str
    level: int
    value: np.ndarray


def format_matrix(matrix):
    rows = (" & ".join(map(str, row)) for row in matrix)
    return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"


class FormulaGenerator:
    def __init__(self, seed):
        self.random = Random(seed)
        self.values = {
            name: np.array([Fraction(self.random.randint(-9, 9)) for _ in np.ndindex(shape)]).reshape(shape)
            for name, shape in SHAPES.items()
        }

    def apply_style(self, styles, *parts):
        return self.random.choice(styles).format(*parts)

    def add_parentheses(self, formula, level):
        return formula.text if formula.level >= level else self.apply_style(BRACKETS, formula.text)

    def generate_formula(self, shape, depth, *, in_sum=False):
        if depth == 0:
            return self.generate_leaf(shape, in_sum)
        rules = [
            self.generate_addition,
            self.generate_matrix_product,
            self.generate_scalar_product,
            self.generate_quotient,
            self.generate_sum,
        ]
        rules += [self.generate_square] * (shape[0] == shape[1]) + [self.generate_transpose] * (
            shape != (1, 1)
        )
        rules += [self.generate_norm_or_trace] * (shape == (1, 1))
        return self.random.choice(rules)(shape, depth - 1, in_sum)

    def generate_leaf(self, shape, in_sum):
        if shape == (1, 2):
            return self.generate_transpose(shape, 0, in_sum)
        if shape == (1, 1) and in_sum:
            name = self.random.choice("xy")
            text = self.apply_style(["{}_i", "{}_{{i}}"], name)
            return Formula(text, SCRIPTED, self.values[name].reshape(2, 1, 1))
        name = self.random.choice([name for name in SHAPES if SHAPES[name] == shape])
        text = self.apply_style(["{}", r"\mathbf{{{}}}", r"{{\bf {}}}"], name)
        return Formula(text, ATOM, np.array([self.values[name]] * 2))

    def generate_addition(self, shape, depth, in_sum):
        left, right = (self.generate_formula(shape, depth, in_sum=in_sum) for _ in range(2))
        if self.random.random() < 0.5:
            return Formula(f"{left.text} + {right.text}", TERMS, left.value + right.value)
        return Formula(f"{left.text} - {self.add_parentheses(right, OPEN)}", TERMS, left.value - right.value)

    def format_product(self, left, right, value):
        level = OPEN if right.text.startswith(r"\sum") and right.level == OPEN else SCRIPTED
        styles = ["{} {}", r"{} \, {}", r"{} \cdot {}"]
        text = self.apply_style(
            styles, self.add_parentheses(left, PRODUCT), self.add_parentheses(right, level)
        )
        return Formula(text, min(level, PRODUCT), value)

    def generate_matrix_product(self, shape, depth, in_sum):
        left = self.generate_formula((shape[0], 2), depth, in_sum=in_sum)
        right = self.generate_formula((2, shape[1]), depth, in_sum=in_sum)
        return self.format_product(left, right, left.value @ right.value)

    def generate_scalar_product(self, shape, depth, in_sum):
        left, right = (
            self.generate_formula((1, 1), depth, in_sum=in_sum),
            self.generate_formula(shape, depth, in_sum=in_sum),
        )
        return self.format_product(left, right, left.value * right.value)

    def generate_quotient(self, shape, depth, in_sum):
        numerator, leaf = (
            self.generate_formula(shape, depth, in_sum=in_sum),
            self.generate_formula((1, 1), 0, in_sum=in_sum),
        )
        denominator, value = f"1 + {leaf.text}^2", numerator.value / (1 + leaf.value**2)
        if self.random.random() < 0.5:
            return Formula(f"{self.add_parentheses(numerator, PRODUCT)} / ({denominator})", OPEN, value)
        return Formula(
            self.apply_style([r"\frac{{{}}}{{{}}}", r"{{{} \over {}}}"], numerator.text, denominator),
            PRODUCT,
            value,
        )

    def generate_sum(self, shape, depth, _):
        body = self.generate_formula(shape, depth, in_sum=True)
        text = self.apply_style(
            [r"\sum_{{i=1}}^2 {}", r"\sum\limits_{{i = 1}}^{{2}} {}"], self.add_parentheses(body, OPEN)
        )
        return Formula(text, OPEN, np.array([body.value.sum(axis=0)] * 2))

    def generate_square(self, shape, depth, in_sum):
        base = self.generate_formula(shape, depth, in_sum=in_sum)
        text = self.apply_style(["{}^2", "{}^{{2}}", "{}²"], self.add_parentheses(base, ATOM))
        return Formula(text, SCRIPTED, base.value @ base.value)

    def generate_transpose(self, shape, depth, in_sum):
        body = self.generate_formula(shape[::-1], depth, in_sum=in_sum)
        text = self.apply_style(
            ["{}'", "{}^T", r"{}^\top ", r"{}^{{\mathsf{{T}}}}"], self.add_parentheses(body, ATOM)
        )
        return Formula(text, SCRIPTED, body.value.transpose(0, 2, 1))

    def generate_norm_or_trace(self, _, depth, in_sum):
        body = self.generate_formula(self.random.choice([(1, 1), (2, 1), (2, 2)]), depth, in_sum=in_sum)
        match body.value.shape[1:]:
            case 1, 1:
                styles, value = [r"\left|{}\right|", r"\lvert {} \rvert"], abs(body.value)
            case 2, 1:
                styles, value = [r"\left\|{}\right\|^2"], body.value.transpose(0, 2, 1) @ body.value
            case _:
                styles, value = [r"(\operatorname{{tr}}({}))"], body.value.trace(axis1=1, axis2=2)
        return Formula(self.apply_style(styles, body.text), SCRIPTED, value.reshape(2, 1, 1))


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_formula_value_matches_its_tree(seed):
    generator = FormulaGenerator(seed)
    givens = "; ".join(f"{name} := {format_matrix(value)}" for name, value in generator.values.items())
    displays = []
    for _ in range(15):
        formula = generator.generate_formula(
            generator.random.choice(list(SHAPES.values())), generator.random.randint(1, 3)
        )
        displays += [f"{formula.text} = {format_matrix(formula.value[0] + error)}" for error in (0, 1)]
    verdicts = list_verdicts(givens, *displays)
    cases = zip(displays, verdicts, ["refuted", "proved"] * 15, strict=True)
    assert [display for display, verdict, wrong_verdict in cases if verdict == wrong_verdict] == []
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 8
