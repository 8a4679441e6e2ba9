"""Symbols shared by all worked solutions, and helpers that build expressions from them."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Rational, Value
from exactstat.render.math import ELLIPSIS, Math, Numeral, Sum, UprightText, make_relation, make_symbol
from exactstat.solutions import displayed_values
from exactstat.solutions.calculation import BoundSymbol

MAX_SUBSCRIPT_LENGTH = 10

X, Y = make_symbol("x"), make_symbol("y")
X_BAR, Y_BAR, Y_HAT = make_symbol("x̄"), make_symbol("ȳ"), make_symbol("ŷ")
H0, H1 = make_symbol("H", 0), make_symbol("H", 1)


def bind_count(name: Math, count: int) -> BoundSymbol:
    return BoundSymbol(name, Rational(count))


def format_df_symbol(source: str) -> Math:
    return make_symbol("df", UprightText(source))


def build_subscripts(levels: Sequence[str]) -> list[Math]:
    """Return a subscript for each of `levels`: its name if all are short, otherwise its 1-based position."""
    if are_valid_subscripts(levels):
        return [UprightText(level) for level in levels]
    return [Numeral(str(position)) for position in range(1, len(levels) + 1)]


def are_valid_subscripts(levels: Sequence[str]) -> bool:
    return all(0 < len(level) <= MAX_SUBSCRIPT_LENGTH for level in levels)


def elide_items(items: Sequence[Math], max_count: int = 5) -> list[Math]:
    return list(items) if len(items) <= max_count else [*items[:2], ELLIPSIS, items[-1]]


def build_equal_means(subscripts: Sequence[Math]) -> Math:
    return build_equality_chain(
        *(
            subscript if subscript is ELLIPSIS else make_symbol("μ", subscript)
            for subscript in elide_items(subscripts)
        )
    )


def build_equality_chain(*items: Math) -> Math:
    first, *others = items
    for other in others:
        first = make_relation(first, "=", other)
    return first


def build_linear_combination(terms: Sequence[tuple[Value, Math | None]]) -> Math:
    """Build a − 2b + 3 from the (weight, variable) pairs in `terms`, omitting unit weights."""
    signed_terms = []
    for weight, variable in terms:
        is_negative = weight.compute_sign() == -1
        magnitude = displayed_values.bind_literal(-weight if is_negative else weight)
        term = (
            magnitude
            if variable is None
            else variable
            if magnitude.value == Rational(1)
            else magnitude * variable
        )
        signed_terms.append(("−" if is_negative else "+", term))
    return (
        signed_terms[0][1]
        if len(signed_terms) == 1 and signed_terms[0][0] == "+"
        else Sum(tuple(signed_terms))
    )
