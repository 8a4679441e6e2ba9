"""Predicates on syntax trees, and the rejection of layouts that have no usual interpretation."""

from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.frontend.symbols import parse_identifier

INVISIBLE_BRACES_MESSAGE = "These braces do not show on the page. Use round brackets."


def unwrap_brackets(node: tree.Node, brackets: tuple[str, ...] = ("{",)) -> tree.Node:
    while isinstance(node, tree.Bracketed) and node.bracket in brackets and len(node.items) == 1:
        node = node.items[0]
    return node


def is_zero(node: object) -> bool:
    enclosed = unwrap_brackets(node, ("{", "(", "[")) if isinstance(node, tree.Node) else None
    return isinstance(enclosed, tree.Number) and enclosed.value == 0


def is_simple(node: tree.Node) -> bool:
    """Whether this is a name or a number."""
    return bool(parse_identifier(node)) or isinstance(node, tree.Number)


def validate_group(node: tree.Bracketed) -> None:
    """Reject a sum that is grouped only by braces, which are invisible when typeset."""
    [enclosed] = node.items
    if node.bracket == "{" and isinstance(enclosed, tree.Terms) and len(enclosed.terms) > 1:
        raise MathError(INVISIBLE_BRACES_MESSAGE, node.location)


def validate_scripted_group(node: tree.Node, *, is_several: bool) -> None:
    """The page shows {AB}' as AB', so the script may be meant for either. `is_several` says so of a run."""
    if not isinstance(node, tree.Scripted) or (enclosed := unwrap_brackets(node.base)) is node.base:
        return
    if is_several or isinstance(enclosed, tree.Product | tree.Terms):
        raise MathError(INVISIBLE_BRACES_MESSAGE, node.location)


def validate_adjacent_numbers(left: object, right: object) -> None:
    """Reject juxtaposed numbers, such as 2½, as ambiguous."""
    if isinstance(left, tree.Radical):
        left = left.body
    if isinstance(right, tree.Quotient) and _is_plain_number(right.denominator):
        right = right.numerator
    if _is_plain_number(left) and isinstance(right, tree.Number) and not right.bold:
        raise MathError("Two numbers stand side by side. Put \\cdot or + between them.", right.location)


def _is_plain_number(node: object) -> bool:
    return isinstance(node, tree.Number) and not node.bold
