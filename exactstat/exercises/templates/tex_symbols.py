"""Convert one TeX token that takes no argument to a display node."""

import re
from unicodedata import normalize

from latex2mathml.symbols_parser import convert_symbol

from exactstat.errors import InputError
from exactstat.render.layout.brackets import LayoutOperator
from exactstat.render.math import Letter, Math, MathRow, Numeral, Sigma, UprightText
from exactstat.render.math_writers.latex import COMMANDS

RELATIONS = frozenset("=<>≈≠≤≥∼⇒⇔∈∝≡→")
OPERATORS = RELATIONS | set("+−±∓×·⊥⊗,:")
THIN_SPACE = LayoutOperator(" ")
SYMBOLS = {command: character for character, command in reversed(COMMANDS.items()) if len(command) > 1} | {
    "-": "−",
    r"\neq": "≠",
    r"\leq": "≤",
    r"\geq": "≥",
    r"\lt": "<",
    r"\gt": ">",
    r"\colon": ":",
    r"\dots": "…",
    r"\rightarrow": "→",
    r"\implies": "⇒",
    r"\iff": "⇔",
    r"\prime": "′",
    r"\ast": "*",
    r"\{": "{",
    r"\}": "}",
    r"\bullet": "·",
    r"\intercal": "⊤",
    **dict.fromkeys((r"\vert", r"\lvert", r"\rvert"), "|"),
    **dict.fromkeys((r"\|", r"\lVert", r"\rVert"), "‖"),
}
_SPACE_WIDTHS = {r"\,": 1, r"\:": 1, r"\;": 2, "\\ ": 2, "\\\n": 2, "~": 2, r"\quad": 5, r"\qquad": 10}
_FUNCTION = re.compile(r"\\(?:log|ln|exp|min|max|sin|cos|tan|det|dim|lim|arg|Pr|sup|inf)")


def convert_token(token: str) -> Math:
    if token in _SPACE_WIDTHS:
        return MathRow([THIN_SPACE] * _SPACE_WIDTHS[token]) if _SPACE_WIDTHS[token] > 1 else THIN_SPACE
    if token == r"\sum":
        return Sigma(MathRow(()))
    if token == r"\mid":
        return LayoutOperator("|")
    if _FUNCTION.fullmatch(token) or token in (r"\%", r"\$", r"\&", r"\#", r"\_"):
        return UprightText(token[1:])
    if token.isascii() and token[:1].isdigit():
        return Numeral(token)
    character = SYMBOLS.get(token, token)
    if len(character) != 1:
        if (code_point := convert_symbol(token)) is None:
            raise InputError(f"The math has the unknown command {token}. Define it with \\newcommand.")
        character = normalize("NFKC", chr(int(code_point, 16)))[0]
    if character in OPERATORS:
        return LayoutOperator(character)
    if character in "()[]{}|‖/!.;*?":
        return LayoutOperator(character, is_prefix=True)
    return UprightText(character) if character.isascii() and not character.isalpha() else Letter(character)
