"""Numerical evaluation on a few instances, which prunes false subgoals from the search."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from math import fsum, prod

import numpy as np
from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word
from exactstat.proofs.core.algebra.moments import collect_random_symbols
from exactstat.proofs.core.algebra.polynomial import ONE_POLYNOMIAL, Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.language.terms import BlockSelector, Index, sort_parents_first
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
from exactstat.proofs.refuter import arrays, surds
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.instance import IndexBindings, Instance
from exactstat.proofs.refuter.surds import ExactValue

# A floating-point sum decides a sign only if it exceeds this proportion of its terms' absolute values.
SIGN_TOLERANCE = 1e-9


class InstanceFilter:
    def __init__(self, instances: Sequence[Instance], *, is_distributional: bool) -> None:
        self._is_distributional = is_distributional
        self._evaluators = [
            InstanceEvaluator(instance, index_stride) for index_stride, instance in enumerate(instances)
        ]
        self._sign_cache: dict[tuple[Matrix, bool], bool] = {}

    def can_be_nonnegative(self, value: Matrix, *, strict: bool = False) -> bool:
        """Return False if an instance refutes `value` ≥ 0 or, with `strict`, `value` > 0."""
        # A value that is positive with probability 1 may still be 0 at the sampled outcome.
        key = (value, strict and not (self._is_distributional and collect_random_symbols(value)))
        charge_budget(2)
        if key not in self._sign_cache:
            self._sign_cache[key] = (self._test_scalar if value.is_scalar else self._test_matrix)(*key)
        return self._sign_cache[key]

    def _test_scalar(self, value: Matrix, strict: bool) -> bool:
        for evaluator in self._evaluators:
            with suppress(UnsupportedExpressionError):
                assignment = evaluator.assign_indices(value)
                denominator_sign = evaluator.compute_sign(value.scalar.denominator, assignment)
                if (
                    denominator_sign
                    and evaluator.compute_sign(value.scalar.numerator, assignment) * denominator_sign < strict
                ):
                    return False
        return True

    def _test_matrix(self, value: Matrix, strict: bool) -> bool:
        for evaluator in self._evaluators:
            try:
                entries = evaluator.evaluate_matrix(value, evaluator.assign_indices(value))
                squares = arrays.decompose_semidefinite(entries)
            except UnsupportedExpressionError:
                continue
            if squares is None or (strict and len(squares) < len(entries)):
                return False
        return True

    def can_be_injective(self, value: Matrix) -> bool:
        for evaluator in self._evaluators:
            try:
                entries = evaluator.evaluate_matrix(value, evaluator.assign_indices(value))
                if arrays.compute_rank(entries) < entries.shape[1]:
                    return False
            except UnsupportedExpressionError:
                continue
        return True


class InstanceEvaluator:
    def __init__(self, instance: Instance, index_stride: int = 0) -> None:
        self._instance = instance
        self._index_stride = index_stride
        self._value_cache: dict[tuple[Atom, tuple[int, ...]], Array] = {}
        self._assignment_cache: dict[frozenset[Index], IndexBindings] = {}
        self._float_cache: dict[IndexBindings, dict[Atom, float]] = {}

    def assign_indices(self, value: Matrix) -> IndexBindings:
        if value.indices not in self._assignment_cache:
            assignment: dict[Index, int] = {}
            for ordinal, index in enumerate(sort_parents_first(value.indices)):
                assignment[index] = (
                    self._index_stride * (ordinal + 1) % self._instance.evaluate_size(index.size, assignment)
                )
            self._assignment_cache[value.indices] = frozendict(assignment)
        return self._assignment_cache[value.indices]

    def compute_sign(self, polynomial: Polynomial, assignment: IndexBindings) -> int:
        """Return the sign in floating point, and fall back to exact arithmetic near 0."""
        if polynomial is ONE_POLYNOMIAL:
            return 1
        charge_budget(1 + len(polynomial.terms) // 4)
        floats = self._float_cache.setdefault(assignment, {})
        with suppress(OverflowError, ValueError):
            for atom in polynomial.atoms:
                if atom not in floats:
                    floats[atom] = float(surds.enclose_constant(self._get_atom_value(atom, assignment)[0, 0]))
            terms = [prod(map(floats.__getitem__, m), start=float(c)) for m, c in polynomial.terms.items()]
            if abs(estimate := fsum(terms)) > SIGN_TOLERANCE * fsum(map(abs, terms)):
                return 1 if estimate > 0 else -1
        return surds.compute_sign(self._evaluate_polynomial(polynomial, assignment))

    def evaluate_scalar(self, value: Scalar, assignment: IndexBindings) -> ExactValue:
        denominator = self._evaluate_polynomial(value.denominator, assignment)
        if not denominator:
            raise UnsupportedExpressionError("A denominator is 0 on this instance.")
        return self._evaluate_polynomial(value.numerator, assignment) * surds.compute_reciprocal(denominator)

    def evaluate_matrix(self, value: Matrix, assignment: IndexBindings) -> Array:
        rows, columns = (self._instance.evaluate_size(size) for size in value.shape)
        terms = (
            self._evaluate_word(word, rows, assignment) * self.evaluate_scalar(c, assignment)
            for word, c in value.terms.items()
        )
        return reduce(np.add, terms, arrays.build_constant(rows, columns, 0))

    def _evaluate_polynomial(self, polynomial: Polynomial, assignment: IndexBindings) -> ExactValue:
        charge_budget(len(polynomial.terms))
        values = {atom: self._get_atom_value(atom, assignment)[0, 0] for atom in polynomial.atoms}
        return sum((prod(map(values.__getitem__, m), start=c) for m, c in polynomial.terms.items()), fmpq(0))

    def _evaluate_word(self, word: Word, size: int, assignment: IndexBindings) -> Array:
        return (
            reduce(
                arrays.multiply_matrices,
                (self._get_atom_value(matrix_atom, assignment) for matrix_atom in word),
            )
            if word
            else arrays.build_identity(size)
        )

    def _get_atom_value(self, atom: Atom, assignment: IndexBindings) -> Array:
        key = (atom, tuple(assignment[index] for index in sorted(atom.indices)) if atom.indices else ())
        if key not in self._value_cache:
            self._value_cache[key] = (
                self._evaluate_matrix_atom(atom, assignment)
                if isinstance(atom, MatrixAtom)
                else arrays.build_scalar(self._evaluate_scalar_atom(atom, assignment))
            )
        return self._value_cache[key]

    def _evaluate_matrix_atom(self, matrix_atom: MatrixAtom, assignment: IndexBindings) -> Array:
        if matrix_atom.is_transposed:
            return self._get_atom_value(matrix_atom.T, assignment).T
        size = self._instance.evaluate_size(matrix_atom.shape[0])
        match matrix_atom.kind, matrix_atom.parts:
            case "symbol", (symbol,):
                return self._instance.values[symbol][()]
            case "ones", _:
                return arrays.build_constant(size, 1, 1)
            case "unit", (index,):
                return arrays.build_identity(size)[:, [assignment[index]]]
            case "basis", (_, position):
                return arrays.build_identity(size)[:, [position]]
            case "selector", (position, *blocks):
                return self._instance.evaluate_term(BlockSelector(tuple(blocks), position))
            case "design", (body,):
                return self.evaluate_matrix(body, assignment)
            case (("generalized" | "pseudoinverse") as kind, (body,)):
                operand = self.evaluate_matrix(body, assignment)
                return arrays.compute_generalized_inverse(operand, is_moore_penrose=kind == "pseudoinverse")
            case "diagonal", (index, weight):
                return arrays.build_identity(size) * arrays.build_array(
                    [self.evaluate_scalar(weight.scalar, {**assignment, index: k})] for k in range(size)
                )
            case "inverse", (body,) if (
                inverse := arrays.invert_matrix(self.evaluate_matrix(body, assignment))
            ) is not None:
                return inverse
        raise UnsupportedExpressionError(
            f"A matrix atom of kind {matrix_atom.kind!r} has no value on this instance."
        )

    def _evaluate_scalar_atom(self, atom: Atom, assignment: IndexBindings) -> ExactValue:
        match atom.kind, atom.parts:
            case "size", (size,):
                return self._instance.evaluate_size(size, assignment)
            case "symbol", (symbol, *indices):
                return self._instance.values[symbol][tuple(assignment[index] for index in indices)][0, 0]
            case "delta", (first, second):
                return int(assignment[first] == assignment[second])
            case "word" | "trace", word:
                return self._evaluate_word(word, 1, assignment).trace()
            case "rank", (body,):
                return arrays.compute_rank(self.evaluate_matrix(body, assignment))
            case "det", (body,):
                return arrays.compute_determinant(self.evaluate_matrix(body, assignment))
            case "root", (body,) if (
                surds.compute_sign(radicand := self.evaluate_scalar(body.scalar, assignment)) >= 0
            ):
                return surds.compute_square_root(radicand)
            case "sum", (*bound_indices, body):
                return sum(
                    (
                        self.evaluate_scalar(body.scalar, inner_assignment)
                        for inner_assignment in self._instance.iterate_bindings(bound_indices, assignment)
                    ),
                    fmpq(0),
                )
        raise UnsupportedExpressionError(f"An atom of kind {atom.kind!r} has no value on this instance.")
