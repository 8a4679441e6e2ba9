"""The typing errors that a false relation may contain: a sign, an inverse, a transpose or a factor.

Where the meaning of a name is uncertain, a counterexample alone refutes nothing. A relation that one such
edit turns into an identity is a typing error under any meaning.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.proofs.frontend.inference.names import TRANSPOSES, format_signature

type Sides = tuple[tree.Node, tree.Node]

_SQUARED_SCALAR = re.compile(r"sigma|\(\w_\w+ - [^()]*\)")


@dataclass(frozen=True)
class Correction:
    """`sides` with `edited` in place of `part`.

    If it `rescales` a whole side, another convention could explain the difference too.
    """

    part: tree.Node
    edited: tree.Node
    sides: Sides
    rescales: bool

    @property
    def description(self) -> str:
        before, after = self.part, self.edited
        if isinstance(before, tree.Terms) and isinstance(after, tree.Terms) and len(before.terms) > 2:
            pair = next(pair for pair in zip(before.terms, after.terms, strict=True) if pair[0] != pair[1])
            return " in place of ".join(f"{sign} {format_node(term)}" for sign, term in reversed(pair))
        return f"{format_node(after)} in place of {format_node(before)}"


def list_corrections(sides: Sides, *, transposes: bool) -> Iterator[Correction]:
    """Yield the edits of `sides`, those of parts that occur on one side only first.

    With `transposes`, each edit adds or removes a transpose. That is for sides whose shapes clash:
    one that only changes a value may be explained by a symmetry that was not read.
    """
    list_edits = _list_transpositions if transposes else _list_edits
    edits = []
    for side, other in (sides[::-1], sides):
        shared = {format_node(part) for part in tree.walk_nodes(other) if _is_editable(part)}
        for part in filter(_is_editable, tree.walk_nodes(side)):
            edits += [(format_node(part) in shared, side, part, edited) for edited in list_edits(part)]
        if not (transposes or isinstance(side, tree.Terms)):
            edits.append((False, side, side, tree.Terms(side.location, (("-", side),))))
    for _, side, part, edited in sorted(edits, key=lambda edit: edit[0]):
        is_single_term = not (isinstance(side, tree.Terms) and side.terms[1:])
        rescales = is_single_term and _remove_coefficient(part) == _remove_coefficient(edited)
        yield Correction(part, edited, _replace_node(sides, part, edited), rescales)


def _replace_node(sides: Sides, part: tree.Node, edited: tree.Node) -> Sides:
    result: Sides = tree.map_nodes(sides, lambda node: edited if node == part else node)
    return result


def _is_editable(node: tree.Node) -> bool:
    return isinstance(node, tree.Terms | tree.Product | tree.Scripted)


def _list_edits(node: tree.Node) -> Iterator[tree.Node]:
    match node:
        case tree.Terms(terms=terms):
            for index, (sign, term) in enumerate(terms):
                yield replace(node, terms=_replace_item(terms, index, ("+" if sign == "-" else "-", term)))
            for index, (sign, term) in enumerate(terms):
                if isinstance(term, tree.Product) and not isinstance(term.factors[0][1], tree.Number):
                    two = tree.Number(term.location, "2", Fraction(2))
                    doubled = tree.Product(term.location, (("", two), *term.factors))
                    yield replace(node, terms=_replace_item(terms, index, (sign, doubled)))
        case tree.Product(factors=factors):
            if isinstance(factors[0][1], tree.Number) and factors[1][0] != "/":
                yield tree.Product(node.location, (("", factors[1][1]), *factors[2:]))
            for index, (sign, factor) in enumerate(factors):
                if isinstance(factor, tree.Bracketed) and "'" in format_node(factor).replace("^T", "'"):
                    yield replace(
                        node, factors=_replace_item(factors, index, (sign, _build_power(factor, -1)))
                    )
                elif _SQUARED_SCALAR.fullmatch(format_signature(factor)):
                    yield replace(
                        node, factors=_replace_item(factors, index, (sign, _build_power(factor, 2)))
                    )
            for index, ((sign, first), (_, second)) in enumerate(pairwise(factors)):
                signatures = format_signature(first), format_signature(second)
                if signatures[0] != signatures[1] and signatures[0].rstrip("'") == signatures[1].rstrip("'"):
                    yield replace(
                        node, factors=(*factors[:index], (sign, second), ("", first), *factors[index + 2 :])
                    )
        case tree.Scripted(base=tree.Bracketed(), subscript=None, superscripts=(script,)) if (
            script.text == "-1"
        ):
            yield node.base


def _list_transpositions(node: tree.Node) -> Iterator[tree.Node]:
    prime = tree.Script(node.location, ("'",), None)
    for index, (sign, factor) in enumerate(node.factors if isinstance(node, tree.Product) else ()):
        assert isinstance(node, tree.Product)
        match factor:
            case tree.Scripted(superscripts=(script,)) if script.text in TRANSPOSES:
                edited = replace(factor, superscripts=()) if factor.subscript else factor.base
            case tree.Scripted(superscripts=()):
                edited = replace(factor, superscripts=(prime,))
            case tree.Name(text=text, is_single_name=False) if text[1:]:
                head = tree.Scripted(factor.location, replace(factor, text=text[0]), None, (prime,))
                edited = tree.Bracketed(
                    factor.location,
                    "(",
                    (tree.Product(factor.location, (("", head), ("", replace(factor, text=text[1:])))),),
                )
            case tree.Name() | tree.Accented() | tree.Bracketed():
                edited = tree.Scripted(factor.location, factor, None, (prime,))
            case _:
                continue
        yield replace(node, factors=_replace_item(node.factors, index, (sign, edited)))


def _build_power(base: tree.Node, exponent: int) -> tree.Node:
    location = base.location
    formula: tree.Node = tree.Number(location, str(abs(exponent)), Fraction(abs(exponent)))
    formula = tree.Terms(location, (("-", formula),)) if exponent < 0 else formula
    return tree.Scripted(location, base, None, (tree.Script(location, tuple(str(exponent)), formula),))


def _replace_item[T](items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


def _remove_coefficient(node: tree.Node) -> str:
    return format_node(node).lstrip("-+ .0123456789")
