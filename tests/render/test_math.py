"""Written math, parsed by standard operator precedence, must have the value of its tree."""

import random
import re
from fractions import Fraction

import pytest

from exactstat.render.document import ChainStep, Document, EquationChain
from exactstat.render.layout.brackets import lay_out_math
from exactstat.render.layout.chains import break_chain
from exactstat.render.layout.typeset import measure_math
from exactstat.render.math import (
    ELLIPSIS,
    Blank,
    MathMatrix,
    MathRow,
    Numeral,
    UprightText,
    make_call,
    make_derivative,
    make_fraction,
    make_norm,
    make_product,
    make_relation,
    make_sigma,
    make_sum,
    make_symbol,
)
from exactstat.render.math_writers.latex import write_latex

a, b, n, x, X = map(make_symbol, "abnxX")
N = Numeral


@pytest.mark.parametrize(
    ("node", "text", "latex"),
    [
        (make_symbol("SSE") / (n - 2), "SSE/(n − 2)", r"\frac{\text{SSE}}{n - 2}"),
        (N("5") - N("-3"), "5 − (−3)", "5 - (-3)"),
        (N("-3") ** 2, "(−3)²", "(-3)^{2}"),
        (-(N("3") ** 2), "−3²", "-3^{2}"),
        (N("-3") * N("-4"), "(−3)(−4)", "(-3)(-4)"),
        (a - (b - 1), "a − (b − 1)", "a - (b - 1)"),
        (N("260") / make_fraction(85, 3), "260/(85/3)", r"\frac{260}{85/3}"),
        (make_fraction(1, 2) ** 2, "(1/2)²", r"\left(\frac{1}{2}\right)^{2}"),
        (2 * make_fraction(1, 2), "2(1/2)", r"2 \times \frac{1}{2}"),
        (1 / (2 * n), "1/(2n)", r"\frac{1}{2n}"),
        (make_fraction(-3, 4), "−3/4", r"-\frac{3}{4}"),
        (make_fraction(7, 1), "7", "7"),
        (N("3.9e-481"), "3.9 × 10⁻⁴⁸¹", r"3.9 \times 10^{-481}"),
        (1 / N("2e+20"), "1/(2 × 10²⁰)", r"\frac{1}{2 \times 10^{20}}"),
        (n.sqrt() * x, "√n × x", r"\sqrt{n}x"),
        ((a / b).sqrt(), "√(a/b)", r"\sqrt{\frac{a}{b}}"),
        (make_symbol("ȳ", "i") ** 2, "ȳᵢ²", r"\bar{y}_{i}^{2}"),
        (make_symbol("β̂", 1) * x, "β̂₁x", r"\hat{\beta}_{1}x"),
        (make_symbol("S", "xx") * b, "S_xx b", "S_{x x}b"),
        (make_symbol("SSE", "full"), "SSE_full", r"{\text{SSE}}_{\text{full}}"),
        (make_symbol("MSE") * (1 - x), "MSE × (1 − x)", r"\text{MSE} \times (1 - x)"),
        (make_product(a, b), "a × b", r"a \times b"),
        (make_sigma(x) ** 2, "(Σx)²", r"\left(\sum x\right)^{2}"),
        (make_sigma(x - a, "i", 1, "n"), "Σᵢ₌₁ⁿ (x − a)", r"\sum_{i = 1}^{n} (x - a)"),
        (make_sigma(a) * make_sigma(b), "(Σa)(Σb)", r"\left(\sum a\right)\left(\sum b\right)"),
        ((X.transpose() @ X) ** -1, "(X′X)⁻¹", "(X'X)^{-1}"),
        (make_norm(a) + abs(b), "‖a‖ + |b|", r"\lVert a\rVert + \lvert b\rvert"),
        (make_call("P", make_relation(x, ">", 2)), "P(x > 2)", "P(x > 2)"),
        (make_derivative(a, b), "∂a/∂b", r"\frac{\partial a}{\partial b}"),
        (make_sum([a, ELLIPSIS, b]), "a + ⋯ + b", r"a + \cdots + b"),
        (a.plus_minus(2 * b), "a ± 2b", r"a \pm 2b"),
        (MathMatrix([[a, b]]), "[a, b]", r"\left[\begin{array}{rr} a & b \end{array}\right]"),
        (2 * UprightText("dose - 1"), "2(dose - 1)", r"2(\text{dose - 1})"),
        (2 * UprightText("a_b"), "2 × a_b", r"2 \times \text{a}\underline{\enspace}\text{b}"),
        (
            make_symbol("χ", "obs", 2) + make_symbol("s", 1, 2),
            "χ²_obs + s₁²",
            r"\chi_{\text{obs}}^{2} + s_{1}^{2}",
        ),
        (Blank("(a)"), "__(a)__", r"\underline{\qquad \text{(a)}\qquad}"),
    ],
)
def test_math_writers_use_conventional_notation(node, text, latex):
    assert (str(node), write_latex(lay_out_math(node, "display"))) == (text, latex)


def test_math_rejects_float_operand():
    with pytest.raises(TypeError, match="round it"):
        a * 0.5


def test_long_sum_does_not_exceed_recursion_limit():
    node = N("1")
    for _ in range(1500):
        node = node + 1
    assert str(node) == " + ".join(["1"] * 1501)


SYMBOL_VALUES = {"a": Fraction(7), "b": Fraction(-11)}
SUPERSCRIPTS_TO_ASCII = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


def generate_expression(rng, depth):
    """Return a random tree of at most `depth` levels, and its value as a Fraction."""
    if depth == 0 or rng.random() < 0.1:
        integer, name = rng.choice([2, 3, -5, 17]), rng.choice("ab")
        leaves = [
            (N(str(integer)), Fraction(integer)),
            (make_fraction(integer, 13), Fraction(integer, 13)),
            (N(f"{integer}e-2"), Fraction(integer, 100)),
            (make_symbol(name), SYMBOL_VALUES[name]),
        ]
        return rng.choice(leaves)
    (left, left_value), (right, right_value) = (
        generate_expression(rng, depth - 1),
        generate_expression(rng, depth - 1),
    )
    choices = [
        (left + right, left_value + right_value),
        (left - right, left_value - right_value),
        (left * right, left_value * right_value),
        (left @ right, left_value * right_value),
    ]
    choices += [
        (-left, -left_value),
        (left**2, left_value**2),
        *([(left / right, left_value / right_value)] * 2 if right_value else []),
    ]
    return rng.choice(choices)


def evaluate_text(line, juxtaposition):
    """Evaluate `line`, parsing juxtaposition as `*` or as the tighter `@`, since 1/2a is read both ways."""
    line = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda match: f"^({match[0].translate(SUPERSCRIPTS_TO_ASCII)})", line)
    tokens = re.findall(r"\d+|\S", line.replace("−", "-").replace("×", "*"))
    for index in range(len(tokens) - 1, 0, -1):
        if re.match(r"[\w)]", tokens[index - 1]) and re.match(r"[\w(]", tokens[index]):
            assert not tokens[index].isdigit(), line
            tokens.insert(index, juxtaposition)
        assert tokens[index - 1] not in "+-*/" or tokens[index] not in "+-*/", line
    precedence = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 3, "^": 4}

    def parse_expression(min_precedence):
        token = tokens.pop(0)
        if token == "(":
            value = parse_expression(0)
            assert tokens.pop(0) == ")"
        else:
            value = -parse_expression(2) if token == "-" else SYMBOL_VALUES.get(token) or Fraction(token)
        while tokens and precedence.get(tokens[0], -1) >= min_precedence:
            operator = tokens.pop(0)
            right_value = parse_expression(precedence[operator] + (operator != "^"))
            if operator in "/^":
                value = value / right_value if operator == "/" else value**right_value
            else:
                value = {"+": value + right_value, "-": value - right_value}.get(
                    operator, value * right_value
                )
        return value

    value = parse_expression(0)
    assert not tokens, line
    return value


def convert_latex_to_text(source):
    source = re.sub(r"\\left|\\right|\\,", "", source).replace(r"\times", "*").replace("{)}", ")")
    while (rewritten := re.sub(r"\^\{([^{}]*)\}", r"^(\1)", source)) != source or "{" in source:
        source = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", rewritten)
    return source


@pytest.mark.parametrize("juxtaposition", "*@")
def test_layout_preserves_value_in_every_style(juxtaposition):
    rng = random.Random(5)
    for _ in range(250):
        node, value = generate_expression(rng, 4)
        for line in (
            str(node),
            convert_latex_to_text(write_latex(lay_out_math(node, "display"))),
            convert_latex_to_text(write_latex(lay_out_math(node, "inline"))),
        ):
            assert evaluate_text(line, juxtaposition) == value, line


@pytest.mark.parametrize("juxtaposition", "*@")
def test_line_breaking_preserves_value(juxtaposition):
    rng = random.Random(6)
    for _ in range(60):
        node, value = generate_expression(rng, 6)
        chain = EquationChain(x, [ChainStep("=", node)])
        text = str(Document("", [chain]))
        assert evaluate_text(text.split("=")[1], juxtaposition) == value, text
        _, lines = break_chain(chain, 30, measure_math, "display")
        source = " ".join(write_latex(MathRow(line.nodes)) for line in lines)
        assert evaluate_text(convert_latex_to_text(source.split("=")[1]), juxtaposition) == value, source
