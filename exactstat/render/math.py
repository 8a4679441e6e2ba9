"""An expression tree for display. It preserves the structure of a formula and never simplifies it.

Python's operators build the tree, so calling a catalogue formula on nodes yields its display form:

    >>> print(make_symbol("SSE") / (make_symbol("n") - 2))
    SSE/(n − 2)
    >>> print(Numeral("1530") / (Numeral("10") - 2))
    1530/(10 − 2)

Do not add brackets for precedence: `layout.brackets` inserts them.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

lazy from exactstat.render.math_writers.text import format_math

type Operand = Math | int
type Script = Math | int | str

ACCENTS = {
    "\u0302": "hat",
    "\u0304": "bar",
    "\u0303": "tilde",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u030c": "check",
    "\u0306": "breve",
}


class Math:
    """The base class of all nodes. `str(node)` returns Unicode text."""

    def __add__(self, other: Operand) -> Math:
        return _append_term(self, "+", other)

    def __radd__(self, other: int) -> Math:
        return to_math(other) + self

    def __sub__(self, other: Operand) -> Math:
        return _append_term(self, "−", other)

    def __rsub__(self, other: int) -> Math:
        return to_math(other) - self

    def __mul__(self, other: Operand) -> Math:
        return MathProduct(self, to_math(other))

    def __rmul__(self, other: int) -> Math:
        return -self if other == -1 else to_math(other) * self

    def __matmul__(self, other: Math) -> Math:
        return MathProduct(self, other, "beside")

    def __truediv__(self, other: Operand) -> Math:
        return MathFraction(self, to_math(other))

    def __rtruediv__(self, other: int) -> Math:
        return to_math(other) / self

    def __pow__(self, other: Operand) -> Math:
        return Power(self, to_math(other))

    def __rpow__(self, other: int) -> Math:
        return to_math(other) ** self

    def __neg__(self) -> Math:
        return Sum((("−", self),))

    def __abs__(self) -> Math:
        return Brackets(self, "|", "|")

    def sqrt(self) -> Math:
        return MathRoot(self)

    def plus_minus(self, other: Operand) -> Math:
        return _append_term(self, "±", other)

    def transpose(self) -> Math:
        return Transpose(self)

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return format_math(self)


# Leaves


@dataclass(frozen=True)
class Numeral(Math):
    """A rounded number, such as `14.0625`, `-3` or `3.88e-481`, which is displayed as 3.88 × 10⁻⁴⁸¹."""

    text: str


@dataclass(frozen=True)
class Letter(Math):
    """One Latin or Greek letter, or a symbol such as ∞ or ⋯. See `make_symbol`."""

    letter: str
    accent: str = ""
    """One of the combining marks in ACCENTS."""
    bold: bool = False


@dataclass(frozen=True)
class UprightText(Math):
    """An upright name such as `SSE`, or user text such as `dose[low]`. Every writer escapes `text`."""

    text: str


@dataclass(frozen=True)
class Blank(Math):
    """An answer blank in an exercise, with an optional `label` such as `(a)`."""

    label: str = ""


# Operations


@dataclass(frozen=True)
class Sum(Math):
    """Pairs of a sign (+, − or ±) and a term. A leading + is omitted, so a negation is a one-term sum."""

    terms: tuple[tuple[str, Math], ...]


@dataclass(frozen=True)
class MathProduct(Math):
    """`style` "auto" juxtaposes the factors where conventional, and "beside" wherever unambiguous."""

    left: Math
    right: Math
    style: Literal["auto", "times", "beside"] = "auto"


@dataclass(frozen=True)
class MathFraction(Math):
    numerator: Math
    denominator: Math


@dataclass(frozen=True)
class Power(Math):
    base: Math
    exponent: Math


@dataclass(frozen=True)
class Subscript(Math):
    base: Math
    index: Math


@dataclass(frozen=True)
class Transpose(Math):
    base: Math


@dataclass(frozen=True)
class WideAccent(Math):
    """One of the combining marks in ACCENTS over more than a letter, as in a hat over SE."""

    base: Math
    accent: str


@dataclass(frozen=True)
class MathRoot(Math):
    radicand: Math


@dataclass(frozen=True)
class Brackets(Math):
    """Explicit brackets, which are always displayed: ( ), [ ], { }, | | or ‖ ‖."""

    body: Math
    left: str = "("
    right: str = ")"


@dataclass(frozen=True)
class Sigma(Math):
    """A summation, Σ. `lower` is the index or a relation such as i = 1."""

    body: Math
    lower: Math | None = None
    upper: Math | None = None


@dataclass(frozen=True)
class Call(Math):
    """A function applied to bracketed arguments. See `make_call`."""

    function: Math
    arguments: Brackets


@dataclass(frozen=True)
class MathMatrix(Math):
    rows: Sequence[Sequence[Math]]


@dataclass(frozen=True)
class MathRelation(Math):
    """`sign` is one of = ≈ ≠ < > ≤ ≥ ∼ ⊥ ∈ ⇒ ⇔ → ∝, or | for "given", or : after a hypothesis name."""

    left: Math
    sign: str
    right: Math


@dataclass(frozen=True)
class CommaList(Math):
    """Comma-separated items."""

    items: Sequence[Math]


@dataclass(frozen=True)
class MathRow(Math):
    """Juxtaposed nodes without added brackets, such as the letters of an index, or math mixed with words."""

    nodes: Sequence[Math]


ELLIPSIS = Letter("⋯")


def to_math(operand: Operand) -> Math:
    if isinstance(operand, int):
        return Numeral(str(operand))
    if not isinstance(operand, Math):
        raise TypeError(
            f"Operand {operand!r} is not an int or a node: round it, and pass the text to Numeral"
        )
    return operand


def make_symbol(text: str, sub: Script | None = None, sup: Script | None = None, bold: bool = False) -> Math:
    """Build a symbol with optional scripts: `make_symbol("β̂", 1)`, `make_symbol("SSE", "full")`.

    A single letter in `text`, with or without an accent, is italic; longer text is upright. In `sub` and
    `sup`, digits, dots and index letters are math, and other text is upright. Wrap user labels in
    `UprightText`.
    """
    letter, accent = (decomposed := unicodedata.normalize("NFD", text))[:1], decomposed[1:]
    is_letter = _is_math_letter(letter) and (not accent or accent in ACCENTS)
    node: Math = Letter(letter, accent, bold) if is_letter else UprightText(text)
    if sub is not None:
        node = Subscript(node, _parse_script(sub))
    return node if sup is None else Power(node, _parse_script(sup))


def make_fraction(numerator: str | int, denominator: str | int) -> Math:
    """Build an unreduced integer fraction with a leading sign. A `denominator` of 1 is omitted."""
    numerator_text, denominator_text = str(numerator), str(denominator)
    if denominator_text == "1":
        return Numeral(numerator_text)
    quotient = MathFraction(Numeral(numerator_text.removeprefix("-")), Numeral(denominator_text))
    return -quotient if numerator_text.startswith("-") else quotient


def make_sum(terms: Iterable[Operand]) -> Math:
    """Build a + b + c from `terms`, which may include ELLIPSIS. Unlike `sum`, add no initial 0."""
    signed_terms = tuple(("+", to_math(term)) for term in terms)
    return signed_terms[0][1] if len(signed_terms) == 1 else Sum(signed_terms)


def make_product(left: Operand, right: Operand) -> Math:
    """Build a product with an explicit × sign."""
    return MathProduct(to_math(left), to_math(right), "times")


def make_norm(vector: Math) -> Math:
    return Brackets(vector, "‖", "‖")


def make_sigma(
    body: Math, index: Script | None = None, start: Script | None = None, stop: Script | None = None
) -> Math:
    """Build Σ `body`, with `index` running from `start` to `stop` if they are given."""
    lower = None if index is None else _parse_script(index)
    if lower is not None and start is not None:
        lower = MathRelation(lower, "=", _parse_script(start))
    return Sigma(body, lower, None if stop is None else _parse_script(stop))


def make_call(function: Math | str, *arguments: Operand, brackets: str = "()") -> Math:
    """Apply `function` to `arguments`: `make_call("tr", H)`, `make_call("E", y, brackets="[]")`."""
    function_node = make_symbol(function) if isinstance(function, str) else function
    return Call(function_node, Brackets(make_list(*arguments), brackets[0], brackets[1]))


def make_relation(left: Operand, sign: str, right: Operand) -> Math:
    """Build a relation such as a = b. For 0 ≤ x ≤ 1, pass another relation as `left`."""
    return MathRelation(to_math(left), sign, to_math(right))


def make_list(*items: Operand) -> Math:
    """Build the comma-separated list a, b, c. A single item is returned without a list node."""
    return to_math(items[0]) if len(items) == 1 else CommaList([to_math(item) for item in items])


def make_derivative(function: Math, variable: Math) -> Math:
    """Build the partial derivative ∂`function`/∂`variable`."""
    return MathFraction(Letter("∂") @ function, MathRow((Letter("∂"), variable)))


def _append_term(left: Math, sign: str, right: Operand) -> Math:
    terms = left.terms if isinstance(left, Sum) else (("+", left),)
    return Sum((*terms, (sign, to_math(right))))


def _is_math_letter(character: str) -> bool:
    return (character.isascii() and character.isalpha()) or "Α" <= character <= "ϵ" or character in [*"∞⋯…∂·"]


def _parse_script(script: Script) -> Math:
    if not isinstance(script, str):
        return to_math(script)
    if "," in script:
        return CommaList([_parse_script(part.strip()) for part in script.split(",")])
    if script.isascii() and script.removeprefix("-").replace(".", "", 1).isdigit():
        return Numeral(script)
    if len(script) > 1 and set(script) <= set("ijklxy0123456789.·"):
        return MathRow([_parse_script(character) for character in script])
    return Letter("·") if script == "." else make_symbol(script)
