"""The syntax tree of a formula. It records layout and source locations, and assigns no types."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactstat.documents.model import SourceLocation
from exactstat.mathtext.tokens import Token


@dataclass(frozen=True)
class Node:
    location: SourceLocation


@dataclass(frozen=True)
class Number(Node):
    """`text` is as printed, with its zeros and any separators: `1{,}148.60`."""

    text: str
    value: Fraction
    bold: bool = False


@dataclass(frozen=True)
class Name(Node):
    """A run of letters. Unless it is `whole` (a Greek letter, or `\\text{..}`), it may hold several names."""

    text: str
    is_single_name: bool = False
    font: str = ""


@dataclass(frozen=True)
class Operator(Node):
    """`sum`, `partial`, `nabla`, `min` and `argmin` are factors before their operands, and `at` after them.

    `at` is the bar of `|_{b = 0}`. `dots` stands among terms, items or cells, for those left out.
    """

    name: str


@dataclass(frozen=True)
class Accented(Node):
    accent: str
    body: Node


@dataclass(frozen=True)
class Script(Node):
    """A subscript or superscript: its signs one by one, and its tree if it is also a formula."""

    signs: tuple[str, ...]
    formula: Node | None

    @property
    def text(self) -> str:
        return "".join(self.signs)


@dataclass(frozen=True)
class Scripted(Node):
    """A prime counts as a superscript, so `X'^{-1}` has two."""

    base: Node
    subscript: Script | None
    superscripts: tuple[Script, ...]


@dataclass(frozen=True)
class Percent(Node):
    body: Node


@dataclass(frozen=True)
class Quotient(Node):
    numerator: Node
    denominator: Node


@dataclass(frozen=True)
class Radical(Node):
    body: Node


@dataclass(frozen=True)
class Bracketed(Node):
    """`bracket` is `(`, `[`, `\\{`, `⟨`, `|`, `‖`, or `{` for an unseen group. Commas part the items."""

    bracket: str
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Annotated(Bracketed):
    """A group with the `annotation` of an `\\underbrace`, `\\underset` or `\\cancelto`."""

    annotation: tuple[Token, ...]


@dataclass(frozen=True)
class Conditional(Node):
    """What stands between the brackets of `Cov(u, v | X)`, or on the left of `y | X ~ N(m, V)`."""

    items: tuple[Node, ...]
    given: tuple[Node, ...]


@dataclass(frozen=True)
class Grid(Node):
    rows: tuple[tuple[Node, ...], ...]


@dataclass(frozen=True)
class Product(Node):
    """Each factor with the sign before it: `*`, `/`, or nothing where it is set beside its neighbour.

    `gaps` are the positions of the factors that have a visible gap before them. It `is_thinly_spaced`
    if any has a thin space before it.
    """

    factors: tuple[tuple[str, Node], ...]
    gaps: tuple[int, ...] = ()
    is_thinly_spaced: bool = False


@dataclass(frozen=True)
class Terms(Node):
    """Each term with its sign: `+`, `-` or `±`.

    It `has_gap` if a minus has a visible gap before it and none after, as in the row [1  -1].
    """

    terms: tuple[tuple[str, Node], ...]
    has_gap: bool = False


@dataclass(frozen=True)
class Chain(Node):
    sides: tuple[Node, ...]
    relations: tuple[str, ...]


def walk_nodes(value: object) -> Iterator[Node]:
    """Yield each node in `value`, a node or a tuple, parents first."""
    stack = [value]
    while stack:
        item = stack.pop()
        if type(item) is tuple:
            stack += reversed(item)
        elif isinstance(item, Node):
            yield item
            stack += reversed(vars(item).values())


def map_nodes(value: Any, transform: Callable[[Node], Node]) -> Any:
    """Rebuild `value`, a node or a tuple, applying `transform` to each node, children first."""
    if type(value) is tuple:
        return tuple(map_nodes(item, transform) for item in value)
    if not isinstance(value, Node):
        return value
    return transform(type(value)(*(map_nodes(item, transform) for item in vars(value).values())))
