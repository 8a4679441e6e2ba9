"""Matrices of any size, as sums of words with scalar coefficients.

A word is a product of matrix atoms, each a matrix or its transpose; the empty word is the identity. Any 1 by
1 subword becomes an atom of the coefficient. An entry is such a subword: x_i = u_i'x.

Every atom has a value for all operands: the inverse of a singular matrix and the square root of a negative
number are defined as 0. The kernel's rules give them their usual properties only under the necessary
conditions.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from flint import fmpq

from exactstat.proofs.core.algebra.cache import memoize
from exactstat.proofs.core.algebra.frozen import Frozen, initialize_attribute
from exactstat.proofs.core.algebra.polynomial import ONE_POLYNOMIAL, Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    Index,
    Shape,
    Size,
    Symbol,
    include_parent_indices,
    sum_sizes,
)
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget


class MatrixAtom(Atom):
    """An indivisible matrix factor. `T` is its transpose."""

    shape: Shape
    is_transposed: bool
    T: MatrixAtom


type Word = tuple[MatrixAtom, ...]


class NonconformableError(UnsupportedExpressionError):
    def __init__(self, operation: str, *shapes: Shape) -> None:
        operands = " and ".join(f"a matrix of size {rows} by {columns}" for rows, columns in shapes)
        super().__init__(f"The {operation} of {operands} is undefined.")


class Matrix(Frozen):
    shape: Shape
    terms: frozendict[Word, Scalar]

    def __init__(self, shape: Shape, terms: Mapping[Word, Scalar]) -> None:
        initialize_attribute(self, "shape", shape)
        initialize_attribute(self, "terms", frozendict(terms))

    @staticmethod
    def from_value(value: Scalar | int | fmpq | Atom, size: Size = ONE) -> Matrix:
        """Convert a matrix atom to a matrix, or a scalar to `value` times the identity of `size`."""
        if isinstance(value, MatrixAtom):
            return Matrix(value.shape, {(value,): UNIT})
        scalar = value if isinstance(value, Scalar) else Scalar.from_value(value)
        return Matrix((size, size), {(): scalar} if scalar else {})

    @staticmethod
    def from_word(word: Word, size: Size = ONE) -> Matrix:
        """Multiply the conformable factors in `word`, or return the identity of `size` if it is empty."""
        if not word:
            return Matrix.from_value(UNIT, size)
        return Matrix.from_terms(
            (word[0].shape[0], word[-1].shape[1]), [_extract_scalar_subwords(word, UNIT)]
        )

    @staticmethod
    def from_terms(shape: Shape, terms: Iterable[tuple[Word, Scalar]]) -> Matrix:
        coefficients_by_word: dict[Word, list[Scalar]] = {}
        for word, coefficient in terms:
            coefficients_by_word.setdefault(word, []).append(coefficient)
        sums = (
            (word, group[0] if len(group) == 1 else Scalar.from_sum(group))
            for word, group in coefficients_by_word.items()
        )
        return Matrix(shape, {word: coefficient for word, coefficient in sums if coefficient})

    @staticmethod
    def from_sum(shape: Shape, matrices: Iterable[Matrix]) -> Matrix:
        matrices = list(matrices)
        for matrix in matrices:
            if matrix.shape != shape:
                raise NonconformableError("sum", shape, matrix.shape)
        if len(matrices) == 1:
            return matrices[0]
        return Matrix.from_terms(shape, (term for matrix in matrices for term in matrix.terms.items()))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.shape == other.shape and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __str__(self) -> str:
        terms = "+".join(f"{self.terms[word]}{'.'.join(word)}" for word in sorted(self.terms))
        return f"[{_format_part(self.shape[0])},{_format_part(self.shape[1])}:{terms}]"

    def __add__(self, other: Matrix) -> Matrix:
        return Matrix.from_sum(self.shape, [self, other])

    def __neg__(self) -> Matrix:
        return Matrix(self.shape, {word: -coefficient for word, coefficient in self.terms.items()})

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    def __mul__(self, other: Matrix | Scalar) -> Matrix:
        """Multiply by a conformable matrix. A scalar conforms with every shape."""
        if other is UNIT:
            return self
        if isinstance(other, Scalar):
            return Matrix(self.shape, {word: c * other for word, c in self.terms.items()} if other else {})
        if self.is_scalar or other.is_scalar:
            return other * self.scalar if self.is_scalar else self * other.scalar
        if self.shape[1] != other.shape[0]:
            raise NonconformableError("product", self.shape, other.shape)
        charge_budget(3 * len(self.terms) * len(other.terms))
        products = (
            _extract_scalar_subwords(v + w, a * b)
            for v, a in self.terms.items()
            for w, b in other.terms.items()
        )
        return Matrix.from_terms((self.shape[0], other.shape[1]), products)

    @property
    def T(self) -> Matrix:
        return Matrix(self.shape[::-1], {transpose_word(word): c for word, c in self.terms.items()})

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    @property
    def is_square(self) -> bool:
        return self.shape[0] == self.shape[1]

    @property
    def scalar(self) -> Scalar:
        if not self.is_scalar:
            raise NonconformableError("scalar value", self.shape)
        return self.terms.get((), ZERO)

    @property
    def trace(self) -> Scalar:
        if not self.is_square:
            raise NonconformableError("trace", self.shape)
        return Scalar.from_sum(
            c * (_compute_word_trace(word) if word else convert_size(self.shape[0]))
            for word, c in self.terms.items()
        )

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """The matrix atoms of the words, and the atoms of the coefficients."""
        return tuple(sorted({atom for word, c in self.terms.items() for atom in (*word, *c.atoms)}))

    @cached_property
    def indices(self) -> frozenset[Index]:
        return frozenset().union(*(atom.indices for atom in self.atoms))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*(atom.symbols for atom in self.atoms))

    @cached_property
    def divisors(self) -> frozenset[Polynomial]:
        """The polynomials that must be nonzero for the matrix to be defined."""
        denominators = frozenset(
            c.denominator for c in self.terms.values() if c.denominator is not ONE_POLYNOMIAL
        )
        return denominators.union(*(atom.divisors for atom in self.atoms))

    def substitute_atoms(self, substitution: Mapping[Atom, tuple[int, Scalar]]) -> Matrix:
        return Matrix.from_terms(
            self.shape, ((word, c.substitute_atoms(substitution)) for word, c in self.terms.items())
        )


def transpose_word(word: Word) -> Word:
    return tuple(matrix_atom.T for matrix_atom in reversed(word))


def generate_rotations(word: Word) -> Iterator[Word]:
    return (word[k:] + word[:k] for k in range(len(word)))


def create_scalar_atom(kind: str, *parts: Any) -> Atom:
    return _create_atom(Atom, f"{kind}({','.join(map(_format_part, parts))})", kind, parts)


def create_matrix_atom(kind: str, shape: Shape, *parts: Any, symmetric: bool = False) -> MatrixAtom:
    text = f"{kind}<{','.join(map(_format_part, parts))}>"
    untransposed = _create_atom(MatrixAtom, text, kind, parts)
    transposed = untransposed if symmetric else _create_atom(MatrixAtom, text + "'", kind, parts)
    vars(transposed).update(shape=shape[::-1], is_transposed=True, T=untransposed)
    vars(untransposed).update(shape=shape, is_transposed=False, T=transposed)
    return untransposed


def _create_atom[A: Atom](cls: type[A], text: str, kind: str, parts: tuple[Any, ...]) -> A:
    charge_budget(4 + len(text) // 200)
    indices: frozenset[Index] = frozenset()
    symbols: frozenset[Symbol] = frozenset()
    divisors: frozenset[Polynomial] = frozenset()
    for part in parts:
        if isinstance(part, (Atom, Matrix)):
            indices |= part.indices
            symbols |= part.symbols
            divisors |= part.divisors
        elif isinstance(part, Symbol):
            symbols |= {part}
        elif isinstance(part, (Index, Size)):
            indices |= include_parent_indices([part] if isinstance(part, Index) else part.parents)
    if kind in ("sum", "diagonal"):
        indices = indices.difference(parts[:-1])
    instance = cls(text)
    vars(instance).update(kind=kind, parts=parts, indices=indices, symbols=symbols, divisors=divisors)
    return instance


def _format_part(part: Any) -> str:
    if isinstance(part, Symbol):
        return f"s{part.serial:03}"
    return _format_range(part) if isinstance(part, Index | Size) else str(part)


@lru_cache(maxsize=4096)
def _format_range(part: Index | Size) -> str:
    if isinstance(part, Index):
        return f"{part.name!r}{part.depth}<{_format_range(part.size)}>"
    base, accents, subscript, superscript = part.name
    parents = "".join(map(_format_range, part.parents)) + "".join(
        f"[{_format_range(b)}]" for b in part.blocks
    )
    return f"{base}|{' '.join(accents)}|{' '.join(subscript)}|{superscript}|{part.offset}{parents}"


@memoize
def convert_size(size: Size) -> Scalar:
    """Return `size` as a scalar."""
    if size.blocks:
        return Scalar.from_sum(map(convert_size, size.blocks))
    offset = Scalar.from_value(size.offset)
    return (
        offset
        if size.is_literal
        else Scalar.from_value(create_scalar_atom("size", size._replace(offset=0))) + offset
    )


def build_variable(symbol: Symbol, indices: tuple[Index, ...] = ()) -> Matrix:
    is_scalar = symbol.shape == SCALAR
    return Matrix.from_value(
        create_scalar_atom("symbol", symbol, *indices)
        if is_scalar
        else create_matrix_atom("symbol", symbol.shape, symbol)
    )


@memoize
def build_ones(size: Size) -> Matrix:
    return Matrix.from_value(UNIT if size == ONE else create_matrix_atom("ones", (size, ONE), size))


@memoize
def build_unit_vector(index: Index) -> Matrix:
    if index.size.parents or index.size == ONE:
        raise UnsupportedExpressionError(
            f"A vector cannot have the size {index.size}, which is 1 or depends on an index."
        )
    return Matrix.from_value(create_matrix_atom("unit", (index.size, ONE), index))


@memoize
def build_basis_vector(size: Size, position: int) -> Matrix:
    """Return the unit vector of the literal `size` that has its 1 at the zero-based `position`."""
    return Matrix.from_value(
        UNIT if size == ONE else create_matrix_atom("basis", (size, ONE), size, position)
    )


def build_selector(blocks: tuple[Size, ...], position: int) -> Matrix:
    """Return the columns of the identity that belong to `blocks[position]`."""
    return Matrix.from_value(
        create_matrix_atom("selector", (sum_sizes(blocks), blocks[position]), position, *blocks)
    )


def build_delta(first: Index, second: Index) -> Scalar:
    """Return the Kronecker delta of the indices `first` and `second`."""
    return (
        UNIT if first == second else Scalar.from_value(create_scalar_atom("delta", *sorted([first, second])))
    )


@memoize
def build_inverse_atom(matrix: Matrix) -> MatrixAtom:
    if not matrix.is_square or matrix.is_scalar:
        raise NonconformableError("matrix inverse", matrix.shape)
    return create_matrix_atom("inverse", matrix.shape, matrix, symmetric=matrix == matrix.T)


def build_square_root(radicand: Scalar) -> Scalar:
    return Scalar.from_value(create_scalar_atom("root", Matrix.from_value(radicand))) if radicand else ZERO


def build_rank(matrix: Matrix) -> Scalar:
    if not matrix or matrix.terms == {(): UNIT}:
        return convert_size(matrix.shape[0]) if matrix else ZERO
    return Scalar.from_value(create_scalar_atom("rank", min(matrix, matrix.T, key=str)))


def _extract_scalar_subwords(word: Word, coefficient: Scalar) -> tuple[Word, Scalar]:
    """Move each 1 by 1 subword of `word` into `coefficient`."""
    start = None
    for position, matrix_atom in enumerate(word):
        if matrix_atom.shape[0] == ONE:
            start = position
        elif matrix_atom.shape[1] == ONE and start is not None:
            remainder = word[:start] + word[position + 1 :]
            return _extract_scalar_subwords(
                remainder, coefficient * _convert_scalar_word(word[start : position + 1])
            )
    return word, coefficient


@memoize
def _convert_scalar_word(word: Word) -> Scalar:
    if len(word) == 2:
        first, second = sorted(word, key=lambda matrix_atom: matrix_atom.kind)
        match first.kind, second.kind:
            case "ones", "ones":
                return convert_size(first.parts[0])
            case ("ones", "unit") | ("basis", "ones"):
                return UNIT
            case "unit", "unit":
                return build_delta(first.parts[0], second.parts[0])
            case "selector", "selector" if first.parts[1:] == second.parts[1:]:
                return UNIT if first.parts == second.parts else ZERO
            case "basis", "basis":
                return UNIT if first.parts == second.parts else ZERO
    return Scalar.from_value(create_scalar_atom("word", *min(word, transpose_word(word))))


@memoize
def _compute_word_trace(word: Word) -> Scalar:
    for rotation in generate_rotations(word):
        if rotation[0].shape[0] == ONE:
            return Matrix.from_word(rotation).scalar
    return Scalar.from_value(
        create_scalar_atom(
            "trace", *min(*generate_rotations(word), *generate_rotations(transpose_word(word)))
        )
    )
