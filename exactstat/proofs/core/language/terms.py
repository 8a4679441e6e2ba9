"""The typed expression tree of a formula, with names and sizes resolved.

Every term is a matrix: a vector is one column and a scalar is 1 by 1. Terms are immutable and compare by
identity. In one document, equal terms are usually one object: see `interning`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from exactstat.proofs.core.language.interning import Interned

INDEX_PLACEHOLDER = "#"
UNKNOWN_SIZE_NAME = "?"


class SymbolName(NamedTuple):
    """A font-independent name. In `subscript`, `INDEX_PLACEHOLDER` marks each index of an indexed family."""

    base: str
    accents: tuple[str, ...] = ()
    subscript: tuple[str, ...] = ()
    superscript: str = ""

    def bind_indices(self, index_names: Iterable[str]) -> SymbolName:
        remaining = iter(index_names)
        return self._replace(
            subscript=tuple(next(remaining) if s == INDEX_PLACEHOLDER else s for s in self.subscript)
        )

    def __str__(self) -> str:
        def format_script(operator: str, text: str) -> str:
            return text and operator + (text if len(text) == 1 else f"{{{text}}}")

        accents = "".join(f"\\{accent} " for accent in self.accents)
        return (
            accents
            + self.base
            + format_script("_", "".join(self.subscript))
            + format_script("^", self.superscript)
        )


class Size(NamedTuple):
    """A dimension: a named size plus `offset`, or the literal `offset`.

    `parents` are the indices that it depends on, as i in n_i. `blocks` are the summands of a sum of named
    sizes.
    """

    name: SymbolName = SymbolName("")
    offset: int = 0
    parents: tuple[Index, ...] = ()
    blocks: tuple[Size, ...] = ()

    @property
    def is_literal(self) -> bool:
        return not self.name.base

    def rename_indices(self, renaming: Mapping[Index, Index]) -> Size:
        return self._replace(parents=tuple(parent.rename_indices(renaming) for parent in self.parents))

    def __str__(self) -> str:
        if self.is_literal:
            return str(self.offset)
        if self.blocks:
            return " + ".join(map(str, self.blocks))
        name = self.name.bind_indices(parent.name for parent in self.parents)
        return f"{name} + {self.offset}" if self.offset else str(name)


def sum_sizes(blocks: tuple[Size, ...]) -> Size:
    named_sizes = [size for size in blocks if not size.is_literal]
    if named_sizes[1:] or any(size.blocks or size.name.base == UNKNOWN_SIZE_NAME for size in named_sizes):
        return Size(SymbolName("+"), blocks=blocks)
    return (named_sizes[0] if named_sizes else Size())._replace(offset=sum(size.offset for size in blocks))


class Index(NamedTuple):
    """An index that ranges from 1 to `size`. `depth` distinguishes indices with the same `name`."""

    name: str
    size: Size
    depth: int = 0

    def rename_indices(self, renaming: Mapping[Index, Index]) -> Index:
        if self in renaming:
            return renaming[self]
        return self._replace(size=self.size.rename_indices(renaming)) if self.size.parents else self


def include_parent_indices(indices: Iterable[Index]) -> frozenset[Index]:
    closure = frozenset(indices)
    for index in closure:
        if index.size.parents:
            closure |= include_parent_indices(index.size.parents)
    return closure


def sort_parents_first(indices: Iterable[Index]) -> list[Index]:
    return sorted(indices, key=lambda index: (len(include_parent_indices([index])), index))


type Shape = tuple[Size, Size]
ONE = Size(offset=1)
SCALAR: Shape = (ONE, ONE)


@dataclass(frozen=True, eq=False)
class Symbol:
    """A declared variable. `serial` is its declaration index. An array is a scalar with `indices`."""

    name: SymbolName
    serial: int
    shape: Shape
    indices: tuple[Index, ...] = ()
    is_random: bool = False


@dataclass(frozen=True, eq=False)
class Definition:
    """A named term. With `parameters` it is a function of those symbols, such as S(β)."""

    name: SymbolName
    indices: tuple[Index, ...]
    body: Term
    parameters: tuple[Symbol, ...] = ()


@dataclass(eq=False, repr=False)
class Term(Interned):
    """The base class of tree nodes.

    `symbols` holds every referenced symbol, and `random_symbols` those that make the value random. `height`
    and `degree_bound` bound the tree depth and the polynomial degree, so that oversized input can be
    rejected.
    """

    shape: Shape = field(init=False)
    parts: tuple[Term, ...] = field(init=False)
    free_indices: frozenset[Index] = field(init=False)
    symbols: frozenset[Symbol] = field(init=False)
    random_symbols: frozenset[Symbol] = field(init=False)
    height: int = field(init=False)
    degree_bound: int = field(init=False)

    def _initialize_fields(self, shape: Shape, *parts: Term, indices: Iterable[Index] = ()) -> None:
        self.shape, self.parts = shape, parts
        self.free_indices = include_parent_indices(indices).union(*(part.free_indices for part in parts))
        self.symbols = frozenset().union(*(part.symbols for part in parts))
        self.random_symbols = frozenset().union(*(part.random_symbols for part in parts))
        self.height = 1 + max((part.height for part in parts), default=0)
        self.degree_bound = sum(part.degree_bound for part in parts) or 1

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR


@dataclass(eq=False, repr=False)
class RationalLiteral(Term):
    value: Fraction

    def _derive_fields(self) -> None:
        self._initialize_fields(SCALAR)


@dataclass(eq=False, repr=False)
class PiConstant(Term):
    def _derive_fields(self) -> None:
        self._initialize_fields(SCALAR)


@dataclass(eq=False, repr=False)
class SizeValue(Term):
    """`size` as a scalar value."""

    size: Size

    def _derive_fields(self) -> None:
        self._initialize_fields(SCALAR, indices=self.size.parents)


@dataclass(eq=False, repr=False)
class SymbolReference(Term):
    symbol: Symbol
    indices: tuple[Index, ...] = ()

    def _derive_fields(self) -> None:
        self._initialize_fields(self.symbol.shape, indices=self.indices)
        self.symbols = frozenset([self.symbol])
        self.random_symbols = self.symbols if self.symbol.is_random else frozenset()


@dataclass(eq=False, repr=False)
class DefinitionReference(Term):
    """A reference to `definition`, with `indices` as its index arguments."""

    definition: Definition
    indices: tuple[Index, ...] = ()

    def _derive_fields(self) -> None:
        self._initialize_fields(self.definition.body.shape, self.definition.body)
        self.free_indices = include_parent_indices(self.indices)


@dataclass(eq=False, repr=False)
class ConstantMatrix(Term):
    kind: Literal["identity", "ones", "zero"]
    dimensions: Shape

    def _derive_fields(self) -> None:
        self._initialize_fields(self.dimensions)


@dataclass(eq=False, repr=False)
class UnitVector(Term):
    """The vector with 1 at `index` and 0 elsewhere."""

    index: Index

    def _derive_fields(self) -> None:
        self._initialize_fields((self.index.size, ONE), indices=[self.index])


@dataclass(eq=False, repr=False)
class BlockSelector(Term):
    """The columns of the identity matrix that belong to `blocks[block_index]`."""

    blocks: tuple[Size, ...]
    block_index: int

    def _derive_fields(self) -> None:
        self._initialize_fields((sum_sizes(self.blocks), self.blocks[self.block_index]))


@dataclass(eq=False, repr=False)
class Addition(Term):
    """A sum of `terms` of equal shape, each paired with its sign, 1 or -1."""

    terms: tuple[tuple[int, Term], ...]

    def _derive_fields(self) -> None:
        self._initialize_fields(self.terms[0][1].shape, *(part for _, part in self.terms))
        self.degree_bound = max(part.degree_bound for part in self.parts)


@dataclass(eq=False, repr=False)
class Multiplication(Term):
    """A matrix product, or a scalar multiple if `left` or `right` is a scalar."""

    left: Term
    right: Term

    def _derive_fields(self) -> None:
        shape = (self.left.shape[0], self.right.shape[1])
        if self.left.is_scalar or self.right.is_scalar:
            shape = self.right.shape if self.left.is_scalar else self.left.shape
        self._initialize_fields(shape, self.left, self.right)


@dataclass(eq=False, repr=False)
class Division(Term):
    numerator: Term
    denominator: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.numerator.shape, self.numerator, self.denominator)


@dataclass(eq=False, repr=False)
class Exponentiation(Term):
    """`exponent` is nonnegative: a negative power is a power of an `Inversion`."""

    base: Term
    exponent: int

    def _derive_fields(self) -> None:
        self._initialize_fields(self.base.shape, self.base)
        self.degree_bound *= self.exponent or 1


@dataclass(eq=False, repr=False)
class Inversion(Term):
    body: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.body.shape, self.body)


@dataclass(eq=False, repr=False)
class GeneralizedInversion(Term):
    """A matrix G with A G A = A for A = `body`: the Moore-Penrose inverse, or else an arbitrary one.

    The arbitrary one depends only on the value of `body`, and a statement must hold for every choice.
    """

    body: Term
    is_moore_penrose: bool

    def _derive_fields(self) -> None:
        self._initialize_fields(self.body.shape[::-1], self.body)


@dataclass(eq=False, repr=False)
class Transposition(Term):
    body: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.body.shape[::-1], self.body)


@dataclass(eq=False, repr=False)
class FunctionApplication(Term):
    function: Literal["sqrt", "tr", "rank", "det", "log", "exp"]
    body: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(SCALAR, self.body)


@dataclass(eq=False, repr=False)
class EntryAccess(Term):
    """An entry of `body`. `indices` has one element for a vector and two for a matrix."""

    body: Term
    indices: tuple[Index, ...]

    def _derive_fields(self) -> None:
        self._initialize_fields(SCALAR, self.body, indices=self.indices)


@dataclass(eq=False, repr=False)
class Summation(Term):
    index: Index
    body: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.body.shape, self.body, indices=[self.index])
        self.free_indices -= {self.index}


@dataclass(eq=False, repr=False)
class MatrixLiteral(Term):
    rows: tuple[tuple[Term, ...], ...]

    def _derive_fields(self) -> None:
        shape = (Size(offset=len(self.rows)), Size(offset=len(self.rows[0])))
        self._initialize_fields(shape, *(cell for row in self.rows for cell in row))
        self.degree_bound = max(cell.degree_bound for cell in self.parts)


@dataclass(eq=False, repr=False)
class Expectation(Term):
    body: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.body.shape, self.body)
        self.random_symbols = frozenset()


type FunctionKind = Literal["Var", "Cov", "SD", "SE", "Corr", "det", "diag"]
type NotationKind = Literal[
    "abs",
    "norm",
    "mean",
    "derivative",
    "sequence",
    "same",
    "scaled",
    "blocks",
    "design",
    "call",
    "at",
    "except",
    "slice",
    "power",
    "product",
]


@dataclass(eq=False, repr=False)
class DerivedForm(Term):
    """Syntactic sugar for `expansion`, displayed as `kind` applied to `operands`."""

    kind: FunctionKind | NotationKind
    operands: tuple[Term, ...]
    expansion: Term

    def _derive_fields(self) -> None:
        self._initialize_fields(self.expansion.shape, self.expansion)
        # A derivative's expansion may omit symbols of the function, which must still be defined.
        self.symbols = self.symbols.union(*(part.symbols for part in self.operands))
        if self.kind == "derivative":
            self.random_symbols |= self.operands[0].random_symbols
            self.free_indices |= self.operands[0].free_indices


def build_integer(value: int) -> Term:
    return RationalLiteral(Fraction(value))


def build_difference(left: Term, right: Term) -> Term:
    return Addition(((1, left), (-1, right)))
