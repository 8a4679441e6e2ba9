"""An instance assigns an exact value to each size and symbol. Terms are evaluated on it without
simplification.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
from flint import fmpq

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Givens
from exactstat.proofs.core.language.terms import Index, Size, Symbol, SymbolName, Term, sort_parents_first
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
from exactstat.proofs.refuter import arrays, surds
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.surds import ExactValue
lazy from exactstat.proofs.refuter.joint_distribution import JointDistribution

# The 0-based value of each free index.
type IndexBindings = Mapping[Index, int]
# A symbol's value for each tuple of index values. A symbol without indices has only the key ().
type ValuesByIndex = dict[tuple[int, ...], Array]

NO_BINDINGS: IndexBindings = frozendict()


class UndefinedTermError(Exception):
    """`term` is outside the domain of a division, an inverse, a root or a logarithm, as `reason` states."""

    def __init__(self, term: Term, reason: str) -> None:
        self.term = term
        self.reason = reason


@dataclass(eq=False)
class Instance:
    """An assignment of `sizes` and `values` for `givens`.

    `sizes` is keyed by size name and parent index values. The value of a random symbol is one outcome.
    `correlated_pair` is two random symbols not assumed independent, which share base variables where
    possible.
    """

    givens: Givens
    sizes: dict[tuple[SymbolName, tuple[int, ...]], int]
    values: dict[Symbol, ValuesByIndex]
    correlated_pair: tuple[Symbol, Symbol] | None = None
    _cache: dict[tuple[Term, tuple[int, ...]], Array] = field(default_factory=dict, init=False)

    def replace_values(self, values: Mapping[Symbol, ValuesByIndex]) -> Instance:
        updated = Instance(self.givens, self.sizes, {**self.values, **values}, self.correlated_pair)
        # An expectation depends implicitly on distribution parameters, so random terms are invalidated too.
        stale_symbols = {*values, *self.givens.distributions}
        updated._cache = {
            key: value for key, value in self._cache.items() if stale_symbols.isdisjoint(key[0].symbols)
        }
        return updated

    def evaluate_size(self, size: Size, bindings: IndexBindings = NO_BINDINGS) -> int:
        if size.blocks:
            return sum(map(self.evaluate_size, size.blocks))
        return size.offset + (
            0 if size.is_literal else self.sizes[size.name, tuple(bindings[p] for p in size.parents)]
        )

    def iterate_bindings(
        self, indices: Iterable[Index], bindings: IndexBindings = NO_BINDINGS
    ) -> Iterator[dict[Index, int]]:
        """Yield `bindings` extended with each combination of values of `indices`."""
        sorted_indices = sort_parents_first(indices)
        if not sorted_indices:
            yield dict(bindings)
            return
        for position in range(self.evaluate_size(sorted_indices[0].size, bindings)):
            yield from self.iterate_bindings(sorted_indices[1:], {**bindings, sorted_indices[0]: position})

    def evaluate_term(self, term: Term, bindings: IndexBindings = NO_BINDINGS) -> Array:
        key = (term, tuple(bindings[index] for index in term.free_indices) if term.free_indices else ())
        if key not in self._cache:
            charge_budget(3)
            self._cache[key] = self._compute_value(term, bindings)
        return self._cache[key]

    def evaluate_scalar(self, term: Term, bindings: IndexBindings = NO_BINDINGS) -> ExactValue:
        return self.evaluate_term(term, bindings)[0, 0]

    def _compute_value(self, term: Term, bindings: IndexBindings) -> Array:
        match term:
            case terms.DefinitionReference(definition=definition, indices=indices):
                return self.evaluate_term(
                    definition.body,
                    {formal: bindings[i] for formal, i in zip(definition.indices, indices, strict=True)},
                )
            case terms.Multiplication(left=left, right=right) if left.is_scalar or right.is_scalar:
                return self.evaluate_term(left, bindings) * self.evaluate_term(right, bindings)
            case terms.Multiplication(left=left, right=right):
                return arrays.multiply_matrices(
                    self.evaluate_term(left, bindings), self.evaluate_term(right, bindings)
                )
            case terms.Addition(terms=parts):
                return reduce(
                    np.add,
                    (
                        self.evaluate_term(part, bindings)
                        if sign > 0
                        else -self.evaluate_term(part, bindings)
                        for sign, part in parts
                    ),
                )
            case terms.SymbolReference(symbol=symbol, indices=indices):
                return self.values[symbol][tuple(bindings[index] for index in indices)]
            case terms.EntryAccess(body=body, indices=indices):
                value = self.evaluate_term(body, bindings)
                return arrays.build_scalar(
                    value[bindings[indices[0]], bindings[indices[1]]]
                    if indices[1:]
                    else value.flat[bindings[indices[0]]]
                )
            case terms.Transposition(body=body):
                return self.evaluate_term(body, bindings).T
            case terms.RationalLiteral(value=number):
                return arrays.build_scalar(fmpq(number.numerator, number.denominator))
            case terms.SizeValue(size=size):
                return arrays.build_scalar(self.evaluate_size(size, bindings))
            case terms.ConstantMatrix(kind="identity"):
                return arrays.build_identity(self.evaluate_size(term.shape[0]))
            case terms.ConstantMatrix(kind=kind):
                return arrays.build_constant(
                    self.evaluate_size(term.shape[0]), self.evaluate_size(term.shape[1]), int(kind == "ones")
                )
            case terms.UnitVector(index=index):
                return arrays.build_array(
                    [int(k == bindings[index])] for k in range(self.evaluate_size(index.size, bindings))
                )
            case terms.BlockSelector(blocks=blocks, block_index=block_index):
                start, end = (
                    sum(map(self.evaluate_size, blocks[:count])) for count in (block_index, block_index + 1)
                )
                return arrays.build_identity(self.evaluate_size(term.shape[0]))[:, start:end]
            case terms.Summation(index=index, body=body):
                return reduce(
                    np.add,
                    (
                        self.evaluate_term(body, {**bindings, index: k})
                        for k in range(self.evaluate_size(index.size, bindings))
                    ),
                )
            case terms.Division(numerator=numerator, denominator=denominator):
                return self.evaluate_term(numerator, bindings) * self._evaluate_inverse(denominator, bindings)
            case terms.Inversion(body=body):
                return self._evaluate_inverse(body, bindings)
            case terms.Exponentiation(base=base, exponent=exponent):
                value = self.evaluate_term(base, bindings)
                return (
                    reduce(arrays.multiply_matrices, [value] * exponent)
                    if exponent
                    else arrays.build_identity(len(value))
                )
            case terms.FunctionApplication(function="sqrt", body=body):
                if surds.compute_sign(self.evaluate_scalar(body, bindings)) < 0:
                    raise UndefinedTermError(body, "is negative")
                return arrays.build_scalar(surds.compute_square_root(self.evaluate_scalar(body, bindings)))
            case terms.FunctionApplication():
                return arrays.build_scalar(_apply_function(term, self.evaluate_term(term.body, bindings)))
            case terms.PiConstant():
                raise UnsupportedExpressionError("π has no exact value.")
            case terms.GeneralizedInversion(body=body, is_moore_penrose=is_moore_penrose):
                value = self.evaluate_term(body, bindings)
                return arrays.compute_generalized_inverse(value, is_moore_penrose=is_moore_penrose)
            case terms.MatrixLiteral(rows=rows):
                return arrays.build_array(
                    [self.evaluate_scalar(cell, bindings) for cell in row] for row in rows
                )
            case terms.Expectation(body=body):
                return self._evaluate_expectation(body, bindings)
            case terms.DerivedForm(kind="derivative" | "power" | "product"):
                return evaluate_partial_form(term, lambda part: self.evaluate_term(part, bindings))
            case terms.DerivedForm(expansion=expansion):
                return self.evaluate_term(expansion, bindings)
        raise TypeError(term)

    def _evaluate_inverse(self, term: Term, bindings: IndexBindings) -> Array:
        inverse = arrays.invert_matrix(self.evaluate_term(term, bindings))
        if inverse is None:
            raise UndefinedTermError(term, "is 0" if term.is_scalar else "has no inverse")
        return inverse

    @cached_property
    def distribution(self) -> JointDistribution:
        return JointDistribution(self)

    def _evaluate_expectation(self, body: Term, bindings: IndexBindings) -> Array:
        if not body.random_symbols:
            return self.evaluate_term(body, bindings)
        try:
            return self.distribution.mean_evaluator.evaluate_term(body, bindings)
        except UnsupportedExpressionError:
            outcomes = self.distribution.iterate_outcomes(body.random_symbols)
            return reduce(
                np.add,
                (outcome.evaluate_term(body, bindings) * probability for outcome, probability in outcomes),
            )


def evaluate_partial_form(form: terms.DerivedForm, evaluate_part: Callable[[Term], Array]) -> Array:
    """Evaluate a derivative, a real power or a product, which may be defined where its expansion is not."""
    evaluate_part(form.operands[0])
    try:
        return evaluate_part(form.expansion)
    except UndefinedTermError:
        raise UnsupportedExpressionError(
            f"A {form.kind} may have a value where its formula has none."
        ) from None


def _apply_function(term: terms.FunctionApplication, value: Array) -> ExactValue:
    match term.function:
        case "tr":
            return value.trace()
        case "rank":
            return arrays.compute_rank(value)
        case "det":
            return arrays.compute_determinant(value)
        case "log" if surds.compute_sign(value[0, 0]) <= 0:
            raise UndefinedTermError(term.body, "is not positive")
        case "log" if value[0, 0] == 1:
            return 0
        case "exp" if not value[0, 0]:
            return 1
    raise UnsupportedExpressionError(f"This {term.function} has no exact value.")
