"""Dots that stand for a run of like items, as in x₁ + x₂ + ⋯ + xₙ and (x₁, …, xₙ)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import START, MathError
from exactstat.mathtext.tree import map_nodes, walk_nodes
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.symbols import MAX_LETTER_RUN_LENGTH, SymbolTable, parse_identifier

type Signed = tuple[str, tree.Node]
type Signs = tuple[str, ...]

MAX_LEADING_ITEM_COUNT = 4


@dataclass(frozen=True)
class Run(tree.Node):
    """An `item` for each value of `letter`, from 1 to `limit`. In a matrix, they go across or `down`."""

    letter: str
    limit: tree.Script
    item: tree.Node
    down: bool = False


def is_dots(node: tree.Node) -> bool:
    return isinstance(node, tree.Operator) and node.name == "dots"


def collapse_runs(items: Sequence[tree.Node], table: SymbolTable, *, down: bool = False) -> list[tree.Node]:
    """The items, with a `Run` in place of any dots and the items that those join."""
    converted: list[tree.Node] = []
    remaining = iter(items)
    for item in remaining:
        if is_dots(item):
            last = next(remaining, item)
            count, run = _match_run(tuple(converted[-MAX_LEADING_ITEM_COUNT:]), last, item)
            _validate_entries(converted[-count:], last, run, table)
            converted[-count:] = [replace(run, down=down)]
        else:
            converted.append(item)
    return converted


def convert_runs_to_sums(terms: tuple[Signed, ...], table: SymbolTable) -> list[Signed]:
    """The terms, with a sum in place of each run."""
    if not any(is_dots(node) for _, node in terms):
        return list(terms)
    signed = [node if is_dots(node) else tree.Terms(node.location, ((sign, node),)) for sign, node in terms]
    converted: list[Signed] = []
    for node in collapse_runs(signed, table):
        if isinstance(node, Run):
            subscript = tree.Script(node.location, (node.letter,), None)
            sigma = tree.Scripted(
                node.location, tree.Operator(node.location, "sum"), subscript, (node.limit,)
            )
            summand = tree.Bracketed(node.location, "(", (node.item,))
            converted.append(("+", tree.Product(node.location, (("", sigma), ("", summand)))))
        elif isinstance(node, tree.Terms):
            converted += node.terms
    return converted


def _validate_entries(first: list[tree.Node], last: tree.Node, run: Run, table: SymbolTable) -> None:
    """In x_1 + ⋯ + x_n, each x must be an entry, and not a name of its own."""
    if table.is_inferred:
        return
    general = _count_names(run.item)
    early = [name for item in first for name in _count_names(item) - general]
    for name in (*early, *(_count_names(last) - general), *(general - _count_names(last))):
        if table.find_binding(name) or (name in early and any(table.find_families(name))):
            raise MathError(f"{name} is a name of its own, so these dots are not read.", run.location)


def _count_names(item: tree.Node) -> Counter[SymbolName]:
    """Every name with a subscript that an item may hold, wherever its runs of letters are cut."""
    return Counter(
        SymbolName(identifier.base[start:], identifier.accents, identifier.signs, superscripts)
        for identifier in filter(None, map(parse_identifier, walk_nodes(item)))
        if identifier.subscript
        for start in range(
            1 if identifier.is_single_name else min(len(identifier.base), MAX_LETTER_RUN_LENGTH)
        )
        for superscripts in ("", *(script.text for script in identifier.superscripts[:1]))
    )


# A definition is type-checked again for each interpretation of each step that uses it.
@lru_cache(maxsize=1024)
def _match_run(before: tuple[tree.Node, ...], last: tree.Node, dots: tree.Node) -> tuple[int, Run]:
    """Match the items `before` the dots against `last` at 1, 2, ...; return their count and the run."""
    parts = list(walk_nodes(last))
    taken = "".join(part.text for part in parts if isinstance(part, tree.Script | tree.Name))
    letter = next((letter for letter in "ijl" if letter not in taken), "")
    for limit in _find_limits(parts) if letter else ():
        for count in range(1, len(before) + 1):
            expected = [_substitute_limit(last, limit, str(k)) for k in range(1, count + 1)]
            if _strip_layout(expected) == _strip_layout(before[-count:]):
                superscripts = tree.Script(dots.location, limit, parse_math("".join(limit), dots.location))
                return count, Run(
                    before[-count].location, letter, superscripts, _substitute_limit(last, limit, letter)
                )
    raise MathError("Dots are read only between like terms, with subscripts from 1 to a size.", dots.location)


def _find_limits(parts: list[tree.Node]) -> Iterator[Signs]:
    """Return the candidate upper limits in `parts`: subscript letters, such as n or n_i."""
    for part in parts:
        signs = part.subscript.signs if isinstance(part, tree.Scripted) and part.subscript else ()
        for k, sign in enumerate(signs):
            has_own = signs[k + 1 : k + 2] == ("_",) and "".join(signs[k + 2 : k + 3]).isalnum()
            if sign.isalpha():
                yield signs[k : k + 3] if has_own else (sign,)


def _strip_layout(items: Sequence[tree.Node]) -> Any:
    """Remove source locations and spacing from `items`, for comparison."""

    def remove_subscripts(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Script):
            return tree.Script(START, tuple(sign for sign in node.signs if sign != ","), None)
        if isinstance(node, tree.Product):
            return tree.Product(START, node.factors)
        if isinstance(node, tree.Name):
            return replace(node, location=START, font="")
        return replace(node, location=START)

    return map_nodes(tuple(items), remove_subscripts)


def _substitute_limit(term: tree.Node, limit: Signs, sign: str) -> Any:
    """Replace `limit` by `sign` in the subscripts and upper summation limits of `term`."""

    def replace_signs(script: tree.Script) -> tree.Script:
        text = f" {'  '.join(script.signs)} ".replace(f" {'  '.join(limit)} ", f" {sign} ")
        signs = tuple(text.split())
        if signs == script.signs:
            return script
        try:
            return tree.Script(script.location, signs, parse_math(" ".join(signs), script.location))
        except MathError:
            return tree.Script(script.location, signs, None)

    def transform_node(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Scripted):
            return node
        superscripts = tuple(
            replace_signs(script) if "_" in script.signs else script for script in node.superscripts
        )
        return replace(
            node, subscript=node.subscript and replace_signs(node.subscript), superscripts=superscripts
        )

    return map_nodes(term, transform_node)
