"""Insert the brackets and operators that precedence requires, for all formats.

`lay_out_math` replaces sums, products, relations, lists and calls with rows of operands, operators and
brackets, which a writer emits in order.
"""

import re
from dataclasses import dataclass
from typing import Literal

from exactstat.render.math import (
    Brackets,
    Call,
    CommaList,
    Letter,
    Math,
    MathFraction,
    MathMatrix,
    MathProduct,
    MathRelation,
    MathRoot,
    MathRow,
    Numeral,
    Power,
    Sigma,
    Subscript,
    Sum,
    Transpose,
    UprightText,
    WideAccent,
)

type MathStyle = Literal["display", "inline", "text"]
"""Display style stacks fractions. Inline style uses a slash, and text style also has no bar over a root."""

# Precedence levels, lowest first.
RELATION, SUM, SIGMA, TIMES, QUOTIENT, JUXTAPOSITION, ROOT, POWER, ATOM = range(9)


@dataclass(frozen=True)
class LayoutOperator(Math):
    """An operator in a laid-out row. A prefix has no surrounding space, and `sign` " " is a thin space."""

    sign: str
    is_prefix: bool = False


SLASH = LayoutOperator("/", is_prefix=True)


def lay_out_math(node: Math, style: MathStyle) -> Math:
    """Return `node` with explicit brackets and operators for `style`."""
    # Most nodes are leaves, and a class pattern is slow to fail.
    if isinstance(node, Numeral):
        return _lay_out_numeral(node)
    if isinstance(node, (Letter, UprightText, LayoutOperator)):
        return node
    is_linear = style != "display"

    def lay_out_compact(script: Math) -> Math:
        return lay_out_math(script, style if is_linear else "inline")

    def lay_out_child(child: Math) -> Math:
        return lay_out_math(child, style)

    def lay_out_operand(child: Math, is_bracketed: bool) -> Math:
        return Brackets(lay_out_child(child)) if is_bracketed else lay_out_child(child)

    match node:
        case Sum(terms):
            nodes: list[Math] = []
            for sign, term in terms:
                if is_signed := bool(nodes) or sign != "+":
                    nodes.append(LayoutOperator(sign, is_prefix=not nodes))
                has_low_precedence = _get_precedence(term) == RELATION or (
                    is_signed and _get_precedence(term) == SUM
                )
                nodes.append(lay_out_operand(term, has_low_precedence or (is_signed and _is_negative(term))))
            return MathRow(nodes)
        case MathProduct(left, right):
            bracket_left, sign, bracket_right = _choose_product_layout(node, is_linear)
            operators = (LayoutOperator(sign),) if sign else ()
            return MathRow(
                (lay_out_operand(left, bracket_left), *operators, lay_out_operand(right, bracket_right))
            )
        case MathFraction(numerator, denominator) if not is_linear:
            # Nested fraction bars can be ambiguous, so inner fractions use a slash.
            return MathFraction(lay_out_compact(numerator), lay_out_compact(denominator))
        case MathFraction(numerator, denominator):
            bracket_numerator = _get_precedence(numerator) < JUXTAPOSITION and not _is_negative_atom(
                numerator
            )
            numerator, denominator = (
                lay_out_operand(numerator, bracket_numerator),
                lay_out_operand(denominator, _get_precedence(denominator) < ROOT),
            )
            return (
                MathRow((numerator, SLASH, denominator))
                if style == "inline"
                else MathFraction(numerator, denominator)
            )
        case Power(base, exponent):
            return Power(lay_out_operand(base, _get_precedence(base) < ATOM), lay_out_compact(exponent))
        case Subscript(base, index):
            return Subscript(
                lay_out_operand(base, _get_precedence(base) < ATOM or isinstance(base, Subscript)),
                lay_out_compact(index),
            )
        case Transpose(base):
            return Transpose(lay_out_operand(base, _get_precedence(base) < ATOM))
        case WideAccent(base, accent):
            return WideAccent(lay_out_child(base), accent)
        case MathRoot(radicand):
            return MathRoot(lay_out_operand(radicand, style == "text" and _get_precedence(radicand) < ATOM))
        case Brackets(content, left, right):
            return Brackets(lay_out_child(content), left, right)
        case Sigma(body, lower, upper):
            summand = lay_out_operand(body, _get_precedence(body) <= SUM or _is_negative(body))
            return Sigma(summand, lower and lay_out_compact(lower), upper and lay_out_compact(upper))
        case Call(function, arguments):
            return MathRow((lay_out_child(function), lay_out_child(arguments)))
        case MathMatrix(rows):
            return MathMatrix([[lay_out_compact(entry) for entry in row] for row in rows])
        case MathRelation(left, sign, right):
            return MathRow((lay_out_child(left), LayoutOperator(sign), lay_out_child(right)))
        case CommaList(items):
            return MathRow(
                [child for item in items for child in (LayoutOperator(","), lay_out_child(item))][1:]
            )
        case MathRow(children):
            return MathRow([lay_out_child(child) for child in children])
    return node


def _lay_out_numeral(node: Numeral) -> Math:
    mantissa, _, exponent = node.text.lower().partition("e")
    if not exponent:
        return node
    scale = Power(Numeral("10"), Numeral(str(int(exponent))))
    return MathRow((Numeral(mantissa), LayoutOperator("×"), scale))


def flatten_row(node: Math) -> list[Math]:
    """Return the nodes of nested rows from left to right, without descending into brackets."""
    return [*flatten_row(child) for child in node.nodes] if isinstance(node, MathRow) else [node]


def is_tall(node: Math) -> bool:
    """Return whether brackets around the laid-out `node` must stretch vertically."""
    match node:
        case MathRow(nodes):
            return any(map(is_tall, nodes))
        case Brackets(body=inner) | MathRoot(radicand=inner):
            return is_tall(inner)
        case Power(base=inner) | Subscript(base=inner) | Transpose(base=inner):
            return is_tall(inner)
    return isinstance(node, MathFraction | Sigma | MathMatrix)


def _get_precedence(node: Math) -> int:
    match node:
        case Numeral(text):
            return SUM if text.startswith("-") else TIMES if "e" in text.lower() else ATOM
        case UprightText(text):
            # A user's name such as `dose - 1` must not read as arithmetic.
            unbracketed_text = re.sub(r"\[[^][]*\]|\([^()]*\)", "", text)
            return (
                SUM
                if re.search(r"[-+−/*^=<>]", unbracketed_text)
                else TIMES
                if " " in unbracketed_text.strip()
                else ATOM
            )
        case MathRelation() | CommaList():
            return RELATION
        case Sum():
            return SUM
        case Sigma():
            return SIGMA
        case MathProduct(right=right):
            _, sign, bracket_right = _choose_product_layout(node, is_linear=True)
            if _get_precedence(right) == SIGMA and not bracket_right:
                return SIGMA
            return TIMES if sign == "×" else JUXTAPOSITION
        case MathFraction():
            return QUOTIENT
        case MathRoot():
            return ROOT
        case Power() | Transpose():
            return POWER
    return ATOM


def _is_negative(node: Math) -> bool:
    """Return whether `node` is written with a leading sign."""
    match node:
        case Numeral(text):
            return text.startswith("-")
        case Sum(terms):
            return terms[0][0] != "+" or _is_negative(terms[0][1])
        case MathProduct(left=first) | MathFraction(numerator=first):
            return _is_negative_atom(first) or (isinstance(first, MathProduct) and _is_negative(first))
    return False


def _is_negative_atom(node: Math) -> bool:
    """Return whether `node` has the form −3 or −x, which needs no brackets as a first operand."""
    match node:
        case Numeral(text):
            return text.startswith("-") and "e" not in text.lower()
        case Sum(terms=(("−", term),)):
            return _get_precedence(term) >= POWER
    return False


def _choose_product_layout(product: MathProduct, is_linear: bool) -> tuple[bool, str, bool]:
    """Return whether to bracket the left factor, the operator, and whether to bracket the right one."""
    left, right = product.left, product.right
    left_precedence, right_precedence = _get_coarse_precedence(left), _get_coarse_precedence(right)
    bracket_right = (
        right_precedence <= SUM or _is_negative(right) or (is_linear and right_precedence == QUOTIENT)
    )
    bracket_left = left_precedence <= SIGMA or (is_linear and left_precedence == QUOTIENT)
    if _is_negative_atom(left) and not _is_negative(right):
        bracket_left = False
    if right_precedence == SIGMA and left_precedence == SIGMA:
        bracket_right = True

    left_end = Brackets(left) if bracket_left else _get_edge_node(left, -1)
    right_start = Brackets(right) if bracket_right else _get_edge_node(right, 0)
    if product.style == "times" or isinstance(right_start, Numeral | MathFraction):
        return bracket_left, "×", bracket_right
    if (is_linear and isinstance(left_end, MathRoot)) or (
        isinstance(left_end, Numeral) and "e" in left_end.text.lower()
    ):
        return bracket_left, "×", bracket_right
    if isinstance(left_end, UprightText) or isinstance(right_start, UprightText):
        is_juxtaposed = product.style == "beside" and not isinstance(right_start, Brackets)
        return bracket_left, " " if is_juxtaposed else "×", bracket_right
    is_unspaced = isinstance(left_end, Numeral | Brackets) or isinstance(right_start, Brackets)
    return bracket_left, " " if isinstance(right_start, Call) and not is_unspaced else "", bracket_right


def _get_coarse_precedence(node: Math) -> int:
    """Return the precedence of `node`, treating juxtaposition as × to avoid traversing long products."""
    if isinstance(node, MathProduct):
        return SIGMA if _get_coarse_precedence(node.right) == SIGMA else TIMES
    return _get_precedence(node)


def _get_edge_node(node: Math, end: int) -> Math:
    """Return the first (`end` = 0) or last (`end` = −1) node of a factor, ignoring scripts."""
    match node:
        case MathProduct(left, right):
            child = (left, right)[end]
            is_bracketed = _get_coarse_precedence(child) <= SUM and not (
                end == 0 and _is_negative_atom(child)
            )
            return Brackets(child) if is_bracketed else _get_edge_node(child, end)
        case Sum(terms=((_, term),)):
            return _get_edge_node(term, end)
        case Power(base=base) | Subscript(base=base) | Transpose(base=base):
            return _get_edge_node(base, end) if _get_precedence(base) == ATOM else Brackets(base)
        case MathRow(nodes) if nodes:
            return _get_edge_node(nodes[end], end)
        case Letter("⋯"):
            return UprightText("⋯")
    return node
