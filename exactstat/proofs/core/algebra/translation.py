"""Translation of typed terms into the algebra. It uses no hypothesis and checks no definedness condition."""

from collections.abc import Hashable
from functools import lru_cache, reduce
from operator import mul
from weakref import WeakKeyDictionary

from flint import fmpq

from exactstat.proofs.core.algebra import explicit, functions
from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.cache import Cache, use_cache
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.moments import MomentCalculator
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import rename_indices, sum_over_indices
from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Givens
from exactstat.proofs.core.language.terms import ONE, Term
from exactstat.proofs.core.work import UnsupportedExpressionError


@lru_cache(maxsize=64)
def _get_translations(*model: Hashable) -> WeakKeyDictionary[Term, Matrix]:
    """Return the values of the terms translated so far, shared by all givens that agree on `model`.

    Terms compare by identity and no search result is stored, so the kernel can share this with the search.
    """
    return WeakKeyDictionary()


class TermTranslator:
    """Translates terms under `givens`. A result is valid wherever the term's definedness conditions hold."""

    def __init__(self, givens: Givens) -> None:
        self.givens = givens
        self.moments = MomentCalculator(givens, self.translate_term)
        self._cache: Cache = {}
        self._values = _get_translations(
            frozenset(givens.distributions.items()), givens.independent_groups, givens.literal_sizes
        )

    def translate_term(self, term: Term) -> Matrix:
        if term not in self._values:
            with use_cache(self._cache):
                value = self._translate_uncached(term)
            rows, columns = value.shape
            if rows in self.givens.literal_sizes:
                value = explicit.build_identity(rows) * value
            if columns in self.givens.literal_sizes:
                value = value * explicit.build_identity(columns)
            self._values[term] = value
        return self._values[term]

    def _translate_uncached(self, term: Term) -> Matrix:
        match term:
            case terms.RationalLiteral(value=number):
                return Matrix.from_value(fmpq(number.numerator, number.denominator))
            case terms.PiConstant():
                return Matrix.from_value(functions.build_pi())
            case terms.SizeValue(size=size):
                return Matrix.from_value(algebra.convert_size(size))
            case terms.SymbolReference(symbol=symbol, indices=indices):
                return algebra.build_variable(symbol, indices)
            case terms.DefinitionReference(definition=definition, indices=indices):
                return rename_indices(
                    self.translate_term(definition.body), dict(zip(definition.indices, indices, strict=True))
                )
            case terms.ConstantMatrix(kind="identity"):
                return Matrix.from_value(UNIT, term.shape[0])
            case terms.ConstantMatrix(kind="ones"):
                return algebra.build_ones(term.shape[0])
            case terms.ConstantMatrix():
                return Matrix(term.shape, {})
            case terms.UnitVector(index=index):
                return algebra.build_unit_vector(index)
            case terms.BlockSelector(blocks=blocks, block_index=position):
                return algebra.build_selector(blocks, position)
            case terms.Addition(terms=parts):
                return Matrix.from_sum(
                    term.shape, (self.translate_term(part) * Scalar.from_value(sign) for sign, part in parts)
                )
            case terms.Multiplication(left=left, right=right):
                return self.translate_term(left) * self.translate_term(right)
            case terms.Division(numerator=numerator, denominator=denominator):
                return self.translate_term(numerator) * (UNIT / self.translate_term(denominator).scalar)
            case terms.Exponentiation(base=base, exponent=exponent):
                return self._raise_to_power(self.translate_term(base), exponent)
            case terms.Inversion(body=body):
                return invert_matrix(self.translate_term(body))
            case terms.GeneralizedInversion(body=body, is_moore_penrose=is_moore_penrose):
                kind = "pseudoinverse" if is_moore_penrose else "generalized"
                return Matrix.from_value(functions.build_generalized_inverse(kind, self.translate_term(body)))
            case terms.Transposition(body=body):
                return self.translate_term(body).T
            case terms.FunctionApplication(function="sqrt", body=body):
                return Matrix.from_value(algebra.build_square_root(self.translate_term(body).scalar))
            case terms.FunctionApplication(function="tr", body=body):
                return Matrix.from_value(self.translate_term(body).trace)
            case terms.FunctionApplication(function="det", body=body):
                return Matrix.from_value(functions.build_determinant(self.translate_term(body)))
            case terms.FunctionApplication(function="log", body=body):
                return Matrix.from_value(functions.expand_logarithm(self.translate_term(body).scalar))
            case terms.FunctionApplication(function="exp", body=body):
                return Matrix.from_value(functions.build_exponential(self.translate_term(body).scalar))
            case terms.FunctionApplication(function="rank", body=body):
                return Matrix.from_value(_compute_rank(self.translate_term(body)))
            case terms.EntryAccess(body=body, indices=indices):
                value = self.translate_term(body) if body.shape[0] != ONE else self.translate_term(body).T
                return reduce(
                    mul,
                    map(algebra.build_unit_vector, indices[1:]),
                    algebra.build_unit_vector(indices[0]).T * value,
                )
            case terms.Summation(index=index, body=body):
                value = self.translate_term(body)
                cases = index.size in self.givens.literal_sizes and explicit.evaluate_at_positions(
                    value, index
                )
                return Matrix.from_sum(term.shape, cases) if cases else sum_over_indices([index], value)
            case terms.MatrixLiteral(rows=rows):
                return explicit.build_from_rows(
                    [[self.translate_term(entry).scalar for entry in row] for row in rows]
                )
            case terms.Expectation(body=body):
                return self.moments.compute_mean(self.translate_term(body))
            case terms.DerivedForm(kind="design", expansion=expansion) if (
                not term.free_indices and not term.random_symbols
            ):
                return Matrix.from_value(
                    algebra.create_matrix_atom("design", term.shape, self.translate_term(expansion))
                )
            case terms.DerivedForm(expansion=expansion):
                return self.translate_term(expansion)
        raise TypeError(term)

    def _raise_to_power(self, base: Matrix, exponent: int) -> Matrix:
        value = reduce(mul, [base] * exponent, Matrix.from_value(UNIT, base.shape[0]))
        # Replace a squared random root by its radicand, so that its mean can be computed.
        roots = [
            atom for atom in base.atoms if atom.kind == "root" and any(s.is_random for s in atom.symbols)
        ]
        return value.substitute_atoms({root: (2, root.parts[0].scalar) for root in roots})


def invert_matrix(value: Matrix) -> Matrix:
    if value.is_scalar:
        return Matrix.from_value(UNIT / value.scalar)
    rows = explicit.extract_rows(value)
    if rows is None:
        return Matrix.from_value(algebra.build_inverse_atom(value))
    determinant, inverse = explicit.compute_determinant_and_inverse(rows)
    if not determinant:
        raise UnsupportedExpressionError("A matrix is not invertible: its determinant is always 0.")
    return inverse


def _compute_rank(value: Matrix) -> Scalar:
    rows = explicit.extract_rows(value)
    if rows is None or any(entry.constant is None for row in rows for entry in row):
        return algebra.build_rank(value)
    return Scalar.from_value(explicit.reduce_rows(rows, len(rows[0]))[2])
