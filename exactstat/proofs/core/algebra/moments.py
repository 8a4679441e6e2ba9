"""Moments and derivatives of polynomials in random variables."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.cache import memoize
from exactstat.proofs.core.algebra.matrix import Matrix, Word
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import (
    create_fresh_index,
    create_fresh_renaming,
    open_binder,
    rename_indices,
    sum_over_indices,
)
from exactstat.proofs.core.language.statements import Givens
from exactstat.proofs.core.language.terms import ONE, SCALAR, Index, Symbol, Term
from exactstat.proofs.core.work import UnsupportedExpressionError


class SymbolEntry(NamedTuple):
    """One entry of a declared scalar, array or vector."""

    symbol: Symbol
    indices: tuple[Index, ...]

    @staticmethod
    def create_generic(symbol: Symbol, used_indices: Iterable[Index]) -> SymbolEntry:
        """Return the entry of `symbol` at fresh indices, none of them in `used_indices`."""
        if symbol.shape == SCALAR:
            return SymbolEntry(symbol, tuple(create_fresh_renaming(symbol.indices, used_indices).values()))
        if symbol.shape[1] != ONE:
            raise UnsupportedExpressionError(
                f"The entries of the matrix {symbol.name} cannot be addressed by a single index."
            )
        return SymbolEntry(symbol, (create_fresh_index(symbol.shape[0], used_indices),))

    def select_from(self, value: Matrix) -> Scalar:
        """Return this entry of `value`, which has the shape and the indices of `symbol`."""
        if self.symbol.shape == SCALAR:
            return rename_indices(value, dict(zip(self.symbol.indices, self.indices, strict=True))).scalar
        return (algebra.build_unit_vector(self.indices[0]).T * value).scalar

    @property
    def value(self) -> Scalar:
        return self.select_from(algebra.build_variable(self.symbol, self.symbol.indices))

    def build_delta(self, other: SymbolEntry) -> Scalar:
        return Scalar.from_product(map(algebra.build_delta, self.indices, other.indices, strict=True))


class ExpandedTerm:
    """A term as `coefficient` times the sum over `bound_indices` of `summand` times the product of
    `entries`.

    The symbols in `variables` occur only in `entries`. One that occurs in an inverse, a root or a divisor is
    unsupported.
    """

    def __init__(
        self, variables: frozenset[Symbol], term: Matrix, coefficient: Scalar, used_indices: frozenset[Index]
    ) -> None:
        self.coefficient = coefficient
        self.bound_indices: list[Index] = []
        self.entries: list[SymbolEntry] = []
        self._variables = variables
        self._used_indices = set(used_indices | term.indices)
        self._weights = UNIT
        [(word, term_coefficient)] = term.terms.items()
        product = Matrix.from_word(self._expand_word(word), term.shape[0]) * self._expand_product(
            term_coefficient
        )
        self.summand = product * self._weights

    def _bind_indices(self, indices: Iterable[Index]) -> None:
        self.bound_indices += indices
        self._used_indices.update(self.bound_indices)

    def _expand_product(self, scalar: Scalar) -> Scalar:
        if len(scalar.numerator.terms) != 1:
            raise UnsupportedExpressionError("A summand or a diagonal weight is not a single product.")
        [(monomial, coefficient)] = scalar.numerator.terms.items()
        _reject_nonpolynomial_atoms(self._variables, scalar.denominator.atoms)
        return Scalar.from_product(map(self._expand_atom, monomial)) * Scalar(
            Polynomial.from_constant(coefficient), scalar.denominator
        )

    def _expand_atom(self, atom: Atom) -> Scalar:
        if not atom.symbols & self._variables:
            return Scalar.from_value(atom)
        if atom.kind == "symbol":
            self.entries.append(SymbolEntry(atom.parts[0], atom.parts[1:]))
            return UNIT
        if atom.kind == "word":
            return Matrix.from_word(self._expand_word(atom.parts)).scalar
        if atom.kind != "sum":
            _reject_nonpolynomial_atoms(self._variables, [atom])
        bound_indices, body = open_binder(atom, self._used_indices)
        self._bind_indices(bound_indices)
        return self._expand_product(body.scalar)

    def _expand_word(self, word: Word) -> Word:
        factors = []
        for matrix_atom in word:
            if matrix_atom.kind == "diagonal" and matrix_atom.symbols & self._variables:
                # D(w) = Σ w_i u_i u_i'
                [index], weight = open_binder(matrix_atom, self._used_indices)
                self._bind_indices([index])
                weight_factor = self._expand_product(weight.scalar)
                self._weights *= weight_factor
                [(unit,)] = algebra.build_unit_vector(index).terms
                factors += [unit, unit.T]
                continue
            if matrix_atom.kind == "symbol" and matrix_atom.symbols & self._variables:
                entry = SymbolEntry.create_generic(matrix_atom.parts[0], self._used_indices)
                self._bind_indices(entry.indices)
                self.entries.append(entry)
                [(unit,)] = algebra.build_unit_vector(entry.indices[0]).terms
                matrix_atom = unit.T if matrix_atom.is_transposed else unit
            _reject_nonpolynomial_atoms(self._variables, [matrix_atom])
            factors.append(matrix_atom)
        return tuple(factors)

    def substitute_entries(self, value: Scalar) -> Matrix:
        """Return the term with `value` in place of the product of `entries`."""
        return sum_over_indices(self.bound_indices, self.summand * value) * self.coefficient


def _reject_nonpolynomial_atoms(variables: frozenset[Symbol], atoms: Iterable[Atom]) -> None:
    for atom in atoms:
        if symbols := atom.symbols & variables:
            name = min(symbol.name for symbol in symbols)
            raise UnsupportedExpressionError(
                f"The random quantity {name} occurs in a divisor, an inverse, a root or a logarithm."
            )


def expand_terms(
    value: Matrix, variables: frozenset[Symbol], used_indices: Iterable[Index] = ()
) -> Iterator[ExpandedTerm]:
    reserved_indices = value.indices.union(used_indices)
    for word, coefficient in value.terms.items():
        _reject_nonpolynomial_atoms(variables, coefficient.denominator.atoms)
        for monomial, cofactor in coefficient.numerator.group_terms(
            lambda atom: atom.symbols & variables
        ).items():
            term = Matrix(value.shape, {word: Scalar(Polynomial.from_atoms(monomial))})
            yield ExpandedTerm(
                variables, term, Scalar.from_quotient(cofactor, coefficient.denominator), reserved_indices
            )


def collect_random_symbols(*values: Matrix) -> frozenset[Symbol]:
    return frozenset(symbol for value in values for symbol in value.symbols if symbol.is_random)


@memoize
def compute_degree(value: Matrix, variables: frozenset[Symbol]) -> int:
    return max((len(term.entries) for term in expand_terms(value, variables)), default=0)


@memoize
def differentiate_polynomial(value: Matrix, entry: SymbolEntry) -> Matrix:
    """Return the partial derivative of the polynomial `value` with respect to `entry`."""
    parts = []
    for term in expand_terms(value, frozenset([entry.symbol]), entry.indices):
        for k, factor in enumerate(term.entries):
            others = (other.value for other in term.entries[:k] + term.entries[k + 1 :])
            parts.append(term.substitute_entries(factor.build_delta(entry) * Scalar.from_product(others)))
    return Matrix.from_sum(value.shape, parts)


class MomentCalculator:
    def __init__(self, givens: Givens, translate: Callable[[Term], Matrix]) -> None:
        self._givens = givens
        self._translate = translate

    @memoize
    def compute_mean(self, value: Matrix) -> Matrix:
        parts = []
        for term in expand_terms(value, collect_random_symbols(value)):
            symbols = [entry.symbol for entry in term.entries]
            has_known_moments = all(
                self._givens.distributions[symbol].is_normal or symbols.count(symbol) <= 2
                for symbol in symbols
            )
            if len(symbols) > 2 and not (
                has_known_moments and self._givens.are_independent(frozenset(symbols))
            ):
                raise UnsupportedExpressionError(
                    f"This needs a moment of order {len(symbols)}. Above order 2, moments are known only for "
                    "independent normal variables."
                )
            parts.append(term.substitute_entries(self._compute_product_mean(term.entries)))
        return Matrix.from_sum(value.shape, parts)

    def compute_variance(self, value: Matrix) -> Matrix:
        centred = value - self.compute_mean(value)
        return self.compute_mean(centred * centred.T)

    def evaluate_at_mean(self, value: Matrix) -> Matrix:
        terms = expand_terms(value, collect_random_symbols(value))
        return Matrix.from_sum(
            value.shape,
            (t.substitute_entries(Scalar.from_product(map(self._get_entry_mean, t.entries))) for t in terms),
        )

    @memoize
    def compute_gradient_product(self, left: Matrix, right: Matrix) -> Matrix:
        """Return J V K', for the Jacobians J of `left` and K of `right`, and the noise variance V."""
        parts = []
        for symbol in sorted(collect_random_symbols(left), key=lambda symbol: symbol.serial):
            first = SymbolEntry.create_generic(symbol, left.indices | right.indices)
            for other in sorted(collect_random_symbols(right), key=lambda symbol: symbol.serial):
                second = SymbolEntry.create_generic(other, [*left.indices, *right.indices, *first.indices])
                if covariance := self._get_entry_covariance(first, second):
                    weighted_gradient = sum_over_indices(
                        second.indices, differentiate_polynomial(right, second).T * covariance
                    )
                    parts.append(
                        sum_over_indices(
                            first.indices, differentiate_polynomial(left, first) * weighted_gradient
                        )
                    )
        return Matrix.from_sum((left.shape[0], right.shape[0]), parts)

    def _compute_product_mean(self, entries: list[SymbolEntry]) -> Scalar:
        """Apply Stein's recursion, which needs normality only for a symbol that occurs more than twice."""
        if not entries:
            return UNIT
        first, *others = entries
        recursion_terms = [(self._get_entry_mean(first), others)]
        recursion_terms += [
            (self._get_entry_covariance(first, other), others[:k] + others[k + 1 :])
            for k, other in enumerate(others)
        ]
        return Scalar.from_sum(
            moment * self._compute_product_mean(remaining_entries)
            for moment, remaining_entries in recursion_terms
            if moment
        )

    @memoize
    def _get_entry_mean(self, entry: SymbolEntry) -> Scalar:
        return entry.select_from(self._translate(self._givens.distributions[entry.symbol].mean))

    @memoize
    def _get_entry_covariance(self, first: SymbolEntry, second: SymbolEntry) -> Scalar:
        if first.symbol is second.symbol:
            variance = self._translate(self._givens.distributions[first.symbol].variance)
            if first.symbol.shape == SCALAR:
                return first.select_from(variance) * first.build_delta(second)
            return first.select_from(variance * algebra.build_unit_vector(second.indices[0]))
        if self._givens.are_independent(frozenset([first.symbol, second.symbol])):
            return Scalar.from_value(0)
        if first.symbol.indices or second.symbol.indices:
            raise UnsupportedExpressionError(
                f"The covariance of {first.symbol.name} and {second.symbol.name} is not known. "
                "Assume that they are independent."
            )
        first, second = sorted([first, second], key=lambda entry: entry.symbol.serial)
        shape, serials = (
            (first.symbol.shape[0], second.symbol.shape[0]),
            (first.symbol.serial, second.symbol.serial),
        )
        covariance_atom = (
            algebra.create_scalar_atom("cross", *serials)
            if shape == SCALAR
            else algebra.create_matrix_atom("cross", shape, *serials)
        )
        column = (
            Matrix.from_value(covariance_atom) * algebra.build_unit_vector(second.indices[0])
            if second.indices
            else Matrix.from_value(covariance_atom)
        )
        return first.select_from(column)
