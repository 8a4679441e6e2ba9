"""Seeded properties of the lexer, the parser and the formatter."""

import os
from dataclasses import replace
from random import Random

import pytest

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import START, split_lexemes

ROUNDS = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))

FRAGMENTS = [
    *"{}()[]_^'|&$%#~`\\,.:=!<>+-/019ax \t\n\r\0é₁²√β\u0302\u00a0😀",
    *[
        r"\\",
        r"\left",
        r"\right",
        r"\text{",
        r"\tag{",
        r"\overset",
        r"\underset",
        r"\begin{array}",
        r"\end{array}",
        r"\hspace{",
        r"\min",
        r"arg",
    ],
    *[
        r"\sim",
        r"\perp",
        r"\not",
        r"\ref{",
        r"\mathbb{V}",
        r"\intertext",
        r"\kern",
        r"\phantom",
        r"\@ref(",
        r"(\#eq:",
        r"{,}",
        r"`r",
        r"...",
    ],
]
ATOMS = [
    *[
        r"a",
        r"x",
        r"SSE",
        r"\beta",
        r"\text{MSE}",
        r"2",
        r"0.50",
        r"1{,}148.6",
        r"\mathbf{1}",
        r"\hat\beta",
        r"\bar{y}",
        r"\tilde{x}",
    ],
    *[
        r"x_i",
        r"y_{ij}",
        r"\bar{y}_{i\cdot}",
        r"X'",
        r"X^\top",
        r"X'^{-1}",
        r"s^2",
        r"e_i^2",
        r"e^2_i",
        r"n_{i+1}",
        r"S_{xx}",
        r"b^*",
        r"\chi^2_{n-p}",
    ],
]
TEMPLATES = [
    "(# + #)",
    "[# - #]",
    "(-#)",
    r"\{# \pm #\}",
    "(# #)",
    r"(# \, #)",
    r"[# \; #]",
    r"[# \; -#]",
    r"(# \cdot #)",
    r"(# \times #)",
    "(# / #)",
    r"\frac{#}{#}",
    r"\sqrt{#}",
    "(#)^{#}",
    "(#)'",
    "(#)_{jj}",
    r"\overline{#}",
    r"\left| # \right|",
    r"\left\| # \right\|^2",
    r"\langle #, # \rangle",
    "f(#, #)",
    r"E[# \mid #]",
    r"(\sum_{i=1}^n #)",
    r"(\sum_{j \ne i} #)",
    r"\frac{\partial #}{\partial b}",
    r"(\nabla_b #)",
    r"(\min_b #)",
    r"(# + \dots + #)",
    r"\begin{pmatrix} # & # \\ # & # \end{pmatrix}",
]
RELATIONS = ["=", ":=", "<", r"\le", r"\ne", r"\sim", r"\approx", r"\perp", r"\succeq", r"\overset{!}{=}"]


def generate_formula(random, depth):
    if depth == 0:
        return random.choice(ATOMS)
    first, *others = random.choice(TEMPLATES).split("#")
    return first + "".join(f" {generate_formula(random, random.randrange(depth))} {part}" for part in others)


def remove_layout(node):
    def normalize_item(item):
        if isinstance(item, tree.Script) and item.formula:
            item = replace(item, signs=())
        return replace(item, location=START, **({"font": ""} if isinstance(item, tree.Name) else {}))

    return tree.map_nodes(node, normalize_item)


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_joined_lexemes_restore_source(seed):
    random = Random(seed)
    for _ in range(500):
        text = "".join(random.choices(FRAGMENTS, k=random.randint(1, 25)))
        assert "".join(split_lexemes(text)) == text


@pytest.mark.parametrize("template", TEMPLATES)
def test_formatted_formula_parses_to_same_tree(template):
    for atom in ATOMS:
        node = parse_math(template.replace("#", f" {atom} "))
        assert remove_layout(parse_math(format_node(node))) == remove_layout(node), format_node(node)


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_formatted_chain_parses_to_same_tree(seed):
    random = Random(seed)
    for _ in range(60):
        text = f"{generate_formula(random, 3)} {random.choice(RELATIONS)} {generate_formula(random, 2)}"
        node = parse_math(text)
        assert remove_layout(parse_math(format_node(node))) == remove_layout(node), text
