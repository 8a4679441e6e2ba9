"""Well-formedness of the values in a certificate.

The algebra's constructors check nothing, for speed. The rules are sound only on values that pass this module.
"""

from annotationlib import get_annotations
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.kernel.claims import InvalidCertificateError, require_valid
from exactstat.proofs.core.kernel.signatures import require_type
from exactstat.proofs.core.language.statements import Givens, Hypothesis
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    Index,
    Shape,
    Size,
    Symbol,
    SymbolName,
    include_parent_indices,
    sum_sizes,
)

_FIELD_TYPES = {record_type: get_annotations(record_type) for record_type in (SymbolName, Index, Size)}


class Validator:
    """Checks values recursively, by their exact type, against the declarations in `givens`."""

    def __init__(self, givens: Givens) -> None:
        self._givens = givens
        self._sizes = {size.name: size for size in givens.sizes}
        self._symbols = {symbol.serial: symbol for symbol in givens.symbols}
        # Keyed by identity, because an invalid value can compare equal to a valid one. Holding each value
        # prevents the reuse of its id.
        self._validated_values: dict[int, object] = {}

    def validate_values(self, *values: object) -> None:
        """Raise `InvalidCertificateError` unless each of `values` is well formed."""
        for value in values:
            if type(value) is tuple:
                self.validate_values(*value)
            elif id(value) not in self._validated_values and type(value) not in (bool, int, str, fmpq):
                require_valid(
                    type(value) in _CHECKS, "a value has the unsupported type {}.", type(value).__name__
                )
                _CHECKS[type(value)](self, value)
                self._validated_values[id(value)] = value

    def _check_hypothesis(self, hypothesis: Hypothesis) -> None:
        require_valid(hypothesis in self._givens.hypotheses, "the hypothesis is not among the givens.")

    def _check_symbol(self, symbol: Symbol) -> None:
        require_valid(self._symbols.get(symbol.serial) is symbol, "symbol {} is not declared.", symbol.name)

    def _check_fields(self, record: SymbolName | Index | Size) -> None:
        for name, annotation in _FIELD_TYPES[type(record)].items():
            require_type(name, getattr(record, name), annotation)
        self.validate_values(*record)

    def _check_size(self, size: Size) -> None:
        """A size is at least 1 for every positive value of the declared sizes."""
        self._check_fields(size)
        require_valid(size.offset >= size.is_literal, "size {} may be less than 1.", size)
        if size.blocks:
            self._check_dimensions(*size.blocks)
            require_valid(size == sum_sizes(size.blocks), "size {} is not the sum of its blocks.", size)
        elif size.is_literal:
            require_valid(size == Size(offset=size.offset), "literal size {} has a name or parents.", size)
        else:
            require_valid(size.name in self._sizes, "size {} is not declared.", size.name)
            _check_ranges(size.parents, self._sizes[size.name].parents)

    def _check_dimensions(self, *sizes: Size) -> None:
        for size in sizes:
            require_valid(not size.parents, "dimension {} depends on an index.", size)

    def check_shape(self, shape: Shape) -> None:
        require_type("shape", shape, Shape)
        self.validate_values(*shape)
        self._check_dimensions(*shape)

    def _check_polynomial(self, polynomial: Polynomial) -> None:
        for monomial, coefficient in polynomial.terms.items():
            require_valid(
                type(coefficient) is fmpq and coefficient,
                "coefficient {!r} is not a nonzero fmpq.",
                coefficient,
            )
            require_type("monomial", monomial, _MONOMIAL)
            self.validate_values(*monomial)
            require_valid(list(monomial) == sorted(monomial), "monomial {} is not sorted.", monomial)

    def _check_scalar(self, scalar: Scalar) -> None:
        parts = (scalar.numerator, scalar.denominator)
        require_type("quotient", parts, _QUOTIENT)
        self.validate_values(*parts)

    def _check_matrix(self, matrix: Matrix) -> None:
        self.check_shape(matrix.shape)
        for word, coefficient in matrix.terms.items():
            require_type("term", (word, coefficient), _TERM)
            self.validate_values(coefficient, *word)
            require_valid(coefficient, "word {} has the coefficient 0.", word)
            shape = _get_word_shape(word) if word else (matrix.shape[0],) * 2
            require_valid(shape == matrix.shape, "word {} does not have the shape of its matrix.", word)

    def _check_atom(self, atom: Atom) -> None:
        self.validate_values(*atom.parts)
        require_type("kind", atom.kind, str)
        match atom.kind, atom.parts:
            case "size", (Size(offset=0, blocks=()),):
                pass
            case "symbol", (Symbol(shape=shape) as symbol, *indices) if shape == SCALAR:
                require_type("indices", tuple(indices), _INDICES)
                _check_ranges(indices, symbol.indices)
            case ("delta", (Index(), Index())) | ("rank", (Matrix(),)) | ("pi", ()):
                pass
            case (("root" | "log" | "exp"), (Matrix(is_scalar=True),)) | ("det", (Matrix(is_square=True),)):
                pass
            case "cross", (int(), int()):
                self._check_covariance(atom, SCALAR)
            case "word", (MatrixAtom(), *_, MatrixAtom()):
                require_type("word", atom.parts, _WORD)
                # The last factor completes the 1 by 1 product, so no earlier one may.
                rows, inner = _get_word_shape(atom.parts[:-1])
                require_valid(
                    rows == ONE and atom.parts[-1].shape == (inner, ONE), "{} is not a scalar.", atom
                )
            case "trace", (_, *_):
                require_type("word", atom.parts, _WORD)
                rows, columns = _get_word_shape(atom.parts)
                require_valid(rows == columns, "the operand of {} is not square.", atom)
            case "sum", (Index(), *_, Matrix(is_scalar=True)):
                _check_binding(atom)
            case _:
                raise InvalidCertificateError(f"atom {atom} has invalid parts.")

    def _check_matrix_atom(self, matrix_atom: MatrixAtom) -> None:
        if matrix_atom.is_transposed:
            self.validate_values(matrix_atom.T)
            return
        self.validate_values(*matrix_atom.parts)
        self.check_shape(matrix_atom.shape)
        require_type("kind", matrix_atom.kind, str)
        is_symmetric = False
        match matrix_atom.kind, matrix_atom.parts:
            case "symbol", (Symbol(shape=shape),):
                pass
            case ("ones", (Size() as size,)) | ("unit", (Index(size=size),)):
                shape = (size, ONE)
            case "basis", (Size(is_literal=True) as size, int(position)) if 0 <= position < size.offset:
                shape = (size, ONE)
            case "selector", (int(position), *blocks) if 0 <= position < len(blocks):
                require_type("blocks", tuple(blocks), _SIZES)
                shape = (sum_sizes(tuple(blocks)), blocks[position])
            case "design", (Matrix() as body,) if not body.indices:
                shape = body.shape
            case "inverse", (Matrix(is_square=True) as body,):
                shape, is_symmetric = body.shape, body == body.T
            case (("generalized" | "pseudoinverse") as kind, (Matrix() as body,)) if ONE not in body.shape:
                shape, is_symmetric = body.shape[::-1], kind == "pseudoinverse" and body == body.T
            case "diagonal", (Index(size=size), Matrix(is_scalar=True)):
                _check_binding(matrix_atom)
                shape, is_symmetric = (size, size), True
            case "cross", (int(), int()):
                shape = matrix_atom.shape
                self._check_covariance(matrix_atom, shape)
            case _:
                raise InvalidCertificateError(f"matrix atom {matrix_atom} has invalid parts.")
        require_valid(
            matrix_atom.shape == shape != SCALAR, "matrix atom {} has an invalid shape.", matrix_atom
        )
        require_valid(
            (matrix_atom.T is matrix_atom) == is_symmetric,
            "matrix atom {} has an invalid transpose.",
            matrix_atom,
        )

    def _check_covariance(self, atom: Atom, shape: Shape) -> None:
        """The parts of a `cross` atom are the serial numbers of two symbols."""
        sizes = tuple(self._symbols[serial].shape[0] for serial in atom.parts if serial in self._symbols)
        require_valid(sizes == shape, "covariance {} does not have the shape of its symbols.", atom)


def _check_ranges(indices: Sequence[Index], declared: Sequence[Index]) -> None:
    renaming = dict(zip(declared, indices, strict=False))
    expected = [index.size.rename_indices(renaming) for index in declared]
    require_valid(
        [index.size for index in indices] == expected, "indices {} have undeclared ranges.", indices
    )


def _check_binding(atom: Atom) -> None:
    """The bound indices of a sum or a diagonal are distinct, and each precedes those that depend on it."""
    bound = atom.parts[:-1]
    require_type("bound", bound, _INDICES)
    for position, index in enumerate(bound):
        outer = include_parent_indices([*atom.indices, *bound[:position]])
        require_valid(index not in outer, "index {} of {} is used outside its scope.", index, atom)


def _get_word_shape(word: Word) -> Shape:
    """Return the shape of a nonempty word, which must be conformable and contain no 1 by 1 product."""
    has_row = False
    for matrix_atom in word:
        has_row |= matrix_atom.shape[0] == ONE
        require_valid(
            not (has_row and matrix_atom.shape[1] == ONE), "word {} contains a scalar product.", word
        )
    require_valid(
        all(a.shape[1] == b.shape[0] for a, b in pairwise(word)), "word {} is not conformable.", word
    )
    return word[0].shape[0], word[-1].shape[1]


_MONOMIAL = tuple[Atom, ...]
_WORD = tuple[MatrixAtom, ...]
_TERM = tuple[Word, Scalar]
_QUOTIENT = tuple[Polynomial, Polynomial]
_INDICES = tuple[Index, ...]
_SIZES = tuple[Size, ...]
_CHECKS: dict[type, Callable[[Validator, Any], None]] = {
    Hypothesis: Validator._check_hypothesis,
    Symbol: Validator._check_symbol,
    SymbolName: Validator._check_fields,
    Index: Validator._check_fields,
    Size: Validator._check_size,
    Polynomial: Validator._check_polynomial,
    Scalar: Validator._check_scalar,
    Matrix: Validator._check_matrix,
    Atom: Validator._check_atom,
    MatrixAtom: Validator._check_matrix_atom,
}
