"""Write math as LaTeX, in the subset of amsmath that pdflatex, MathJax, KaTeX and pandoc all support."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from exactstat.render.characters import escape_controls
from exactstat.render.layout.brackets import LayoutOperator, flatten_row, is_tall
from exactstat.render.math import (
    ACCENTS,
    Blank,
    Brackets,
    Letter,
    Math,
    MathFraction,
    MathMatrix,
    MathRoot,
    MathRow,
    Numeral,
    Power,
    Sigma,
    Subscript,
    Transpose,
    UprightText,
    WideAccent,
)


def _map_commands(characters: str, names: str) -> dict[str, str]:
    return {character: f"\\{name}" for character, name in zip(characters, names.split(), strict=True)}


COMMANDS = {
    **_map_commands(
        "αβγδεϵζηθικλμµ", "alpha beta gamma delta varepsilon epsilon zeta eta theta iota kappa lambda mu mu"
    ),
    **_map_commands("νξπρσςτυφϕχψω", "nu xi pi rho sigma varsigma tau upsilon varphi phi chi psi omega"),
    **_map_commands("ΓΔΘΛΞΠΣΥΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−′", "ABEZHIKMNOPTXo-'", strict=True)),
    **_map_commands("≈≠≤≥∼⊥∈⇒⇔→∝≡", "approx ne le ge sim perp in Rightarrow Leftrightarrow to propto equiv"),
    **_map_commands(
        "×±·⋯…∞∂√∑∇ℓ⊤✓", "times pm cdot cdots ldots infty partial surd sum nabla ell top checkmark"
    ),
    **_map_commands("‖←∓⊗⪰≻", "Vert leftarrow mp otimes succeq succ"),
}
TEXT_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}
_WIDE_ACCENTS = {"\u0302": "widehat", "\u0303": "widetilde", "\u0304": "overline"}
_SPACED_OPERATORS = {" ": r"\,", "|": r" \mid ", ":": r"\colon ", ",": ", "}
_OPENING_DELIMITERS = {"|": r"\lvert", "‖": r"\lVert", "{": r"\lbrace", "[": r"\lbrack"}
_CLOSING_DELIMITERS = {"|": r"\rvert", "‖": r"\rVert", "}": r"\rbrace", "]": r"\rbrack"}

# MathJax ignores commands inside \text, so these characters are written outside it, in math mode.
_MATH_ESCAPES = {
    **{character: f"\\{character}" for character in "&%#$"},
    "_": r"\underline{\enspace}",  # GitHub would unescape \_, which creates a subscript.
    **_map_commands("\\{}[]|*", "backslash lbrace rbrace lbrack rbrack vert ast"),
    "<": "{<}",
    ">": "{>}",
    "~": r"{\sim}",
    "^": r"{\wedge}",
    "`": r"\text{‘}",
}
_MATH_ESCAPE_PATTERN = re.compile(f"([{re.escape(''.join(_MATH_ESCAPES))}])")

type NameWriter = Callable[[str], str]


@lru_cache(maxsize=1024)
def write_portable_name(name: str) -> str:
    segments = _MATH_ESCAPE_PATTERN.split(escape_controls(name))
    return _join_tokens(
        [_MATH_ESCAPES.get(segment) or rf"\text{{{segment}}}" for segment in segments if segment]
    )


def write_latex(
    node: Math, write_name: NameWriter = write_portable_name, explicit_groups: bool = False
) -> str:
    """Return the LaTeX for the laid-out `node`.

    With `explicit_groups`, every bracket is a sized delimiter and every summand is enclosed in braces.
    """
    if isinstance(node, Numeral):
        return node.text

    def write_child(child: Math) -> str:
        return write_latex(child, write_name, explicit_groups)

    def write_group(child: Math) -> str:
        return f"{{{write_child(child)}}}"

    def write_base(child: Math) -> str:
        is_atom = isinstance(child, Letter | Numeral | Brackets | Subscript)
        return write_child(child) if is_atom else write_group(child)

    match node:
        case Letter(letter, accent, bold):
            if not (letter.isascii() or letter in COMMANDS):
                return write_name(letter + accent)
            text = COMMANDS.get(letter, letter)
            if bold:
                text = rf"\mathbf{{{text}}}" if letter.isascii() else rf"\boldsymbol{{{text}}}"
            return rf"\{ACCENTS[accent]}{{{text}}}" if accent else text
        case UprightText(text):
            return write_name(text)
        case Blank(label):
            return rf"\underline{{\qquad {write_name(label)}\qquad}}"
        case LayoutOperator(sign, is_prefix):
            if is_prefix:
                return (_CLOSING_DELIMITERS | _OPENING_DELIMITERS | COMMANDS).get(sign, sign)
            return _SPACED_OPERATORS.get(sign) or f" {COMMANDS.get(sign, sign)} "
        case MathRow():
            return _join_tokens([write_child(child) for child in flatten_row(node)])
        case Brackets(content, left, right):
            left, right = _OPENING_DELIMITERS.get(left, left), _CLOSING_DELIMITERS.get(right, right)
            if explicit_groups or is_tall(content):
                left, right = rf"\left{left}", rf"\right{right}"
            return _join_tokens([left, write_child(content), right])
        case MathFraction(numerator, denominator):
            return rf"\frac{write_group(numerator)}{write_group(denominator)}"
        case Power(base, exponent):
            return f"{write_base(base)}^{write_group(exponent)}"
        case Subscript(base, index):
            return f"{write_base(base)}_{write_group(index)}"
        case Transpose(base):
            return write_base(base) + "'"
        case WideAccent(base, accent):
            return rf"\{_WIDE_ACCENTS.get(accent, ACCENTS[accent])}{write_group(base)}"
        case MathRoot(radicand):
            return rf"\sqrt{write_group(radicand)}"
        case Sigma(body, lower, upper):
            limits = (f"_{write_group(lower)}" if lower else "") + (f"^{write_group(upper)}" if upper else "")
            return rf"\sum{limits} {write_group(body) if explicit_groups else write_child(body)}"
        case MathMatrix(rows):
            # Unlike bmatrix, an array takes any number of columns.
            lines = r" \\ ".join(" & ".join(write_child(entry) for entry in row) for row in rows)
            return rf"\left[\begin{{array}}{{{'r' * len(rows[0])}}} {lines} \end{{array}}\right]"
    raise TypeError(f"Expected a laid-out math node, got {node!r}")


def _join_tokens(tokens: Sequence[str]) -> str:
    """Concatenate `tokens`, with a space where a letter would otherwise extend a command name."""
    text = ""
    for token in tokens:
        text += " " + token if token[:1].isalpha() and text[-1:].isalpha() else token
    return text
