"""A joint distribution of the random symbols of an instance, and exact moments under it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from math import gcd, prod

import numpy as np
from flint import fmpq

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.terms import Symbol, Term
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
from exactstat.proofs.refuter import arrays, surds
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.instance import IndexBindings, Instance, ValuesByIndex
from exactstat.proofs.refuter.surds import ExactValue

MAX_ENUMERATED_VARIABLE_COUNT = 6
_LINEAR_TERM_TYPES = (
    terms.Addition,
    terms.Summation,
    terms.DefinitionReference,
    terms.Transposition,
    terms.EntryAccess,
    terms.DerivedForm,
)


@dataclass
class BaseVariable:
    """An independent random variable with mean 0: normal, or with the two values 1 and -`variance`."""

    variance: fmpq
    is_normal: bool

    @property
    def outcomes(self) -> list[tuple[fmpq, fmpq]]:
        """The (value, probability) pairs. The distribution is skewed, so that third moments detect
        non-normality.
        """
        variance = self.variance
        return [(fmpq(1), variance / (1 + variance)), (-variance, 1 / (1 + variance))]

    def compute_moment(self, order: int) -> fmpq:
        if not self.is_normal:
            return sum(value**order * probability for value, probability in self.outcomes)
        return fmpq(0) if order % 2 else prod(range(1, order, 2)) * self.variance ** (order // 2)


class JointDistribution:
    """One joint distribution that satisfies the givens of `instance`.

    In `symbolic_instance`, each random entry is an affine function of `base_variables`.
    """

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self.base_variables: list[BaseVariable] = []
        self._moments: dict[tuple[int, ...], fmpq] = {}
        self._parities: dict[tuple[int, ...], frozenset[int]] = {}
        self._variable_ids_by_symbol: dict[Symbol, list[int]] = {}
        self.symbolic_instance = instance.replace_values(
            {symbol: self._build_symbolic_values(symbol) for symbol in instance.givens.distributions}
        )
        # Nested expectations use the same distribution.
        self.symbolic_instance.distribution = self

    def _build_symbolic_values(self, symbol: Symbol) -> ValuesByIndex:
        instance, distribution = self._instance, self._instance.givens.distributions[symbol]
        self._variable_ids_by_symbol[symbol] = []
        cells = {}
        for bindings in instance.iterate_bindings(symbol.indices):
            value = instance.evaluate_term(distribution.mean, bindings)
            for variance, column in (
                arrays.decompose_semidefinite(instance.evaluate_term(distribution.variance, bindings)) or []
            ):
                if isinstance(variance, surds.SurdPolynomial):
                    raise UnsupportedExpressionError("A variance is irrational.")
                value = value + column * self._allocate_variable(symbol, variance)
            cells[tuple(bindings[index] for index in symbol.indices)] = value
        return cells

    def _allocate_variable(self, symbol: Symbol, variance: fmpq) -> ExactValue:
        givens, variable_ids = self._instance.givens, self._variable_ids_by_symbol[symbol]
        is_normal = givens.distributions[symbol].is_normal
        if self._instance.correlated_pair and symbol is self._instance.correlated_pair[1]:
            for variable_id in self._variable_ids_by_symbol[self._instance.correlated_pair[0]][
                len(variable_ids) : len(variable_ids) + 1
            ]:
                scale = surds.compute_square_root(variance / self.base_variables[variable_id].variance)
                if self.base_variables[variable_id].is_normal or not is_normal:
                    variable_ids.append(variable_id)
                    return surds.build_variable(variable_id) * scale
        variable_ids.append(len(self.base_variables))
        self.base_variables.append(BaseVariable(variance, is_normal))
        return surds.build_variable(variable_ids[-1])

    @cached_property
    def mean_evaluator(self) -> Instance:
        """An instance on which each term evaluates to its mean."""
        return _MeanEvaluator(self)

    def compute_mean(self, value: ExactValue) -> ExactValue:
        charge_budget(len(surds.get_terms(value)))
        return surds.collect_terms(
            ((radicand, ()), coefficient * moment)
            for (radicand, monomial), coefficient in surds.get_terms(value).items()
            if (moment := self._compute_moment(monomial))
        )

    def _compute_moment(self, monomial: tuple[int, ...]) -> fmpq:
        if monomial not in self._moments:
            moments = (self.base_variables[k].compute_moment(monomial.count(k)) for k in set(monomial))
            self._moments[monomial] = prod(moments, start=fmpq(1))
        return self._moments[monomial]

    def compute_product_mean(self, first: ExactValue, second: ExactValue) -> ExactValue:
        """Return E[`first` × `second`], multiplying only terms that are odd in the same normal variables."""
        groups: dict[frozenset[int], list[tuple[surds.MonomialKey, fmpq]]] = {}
        for key, coefficient in surds.get_terms(second).items():
            groups.setdefault(self._get_parity(key[1]), []).append((key, coefficient))
        means = []
        for (r, x), a in surds.get_terms(first).items():
            group = groups.get(self._get_parity(x), ())
            charge_budget(1 + len(group))
            for (s, y), b in group:
                if moment := self._compute_moment(tuple(sorted(x + y))):
                    common_factor = gcd(r, s)
                    means.append(((r * s // common_factor**2, ()), a * b * common_factor * moment))
        return surds.collect_terms(means)

    def _get_parity(self, monomial: tuple[int, ...]) -> frozenset[int]:
        """Return the normal variables that have an odd exponent in `monomial`."""
        if monomial not in self._parities:
            self._parities[monomial] = frozenset(
                k for k in monomial if self.base_variables[k].is_normal and monomial.count(k) % 2
            )
        return self._parities[monomial]

    def compute_covariance(self, first: ExactValue, second: ExactValue) -> ExactValue:
        return self.compute_product_mean(first, second) - self.compute_mean(first) * self.compute_mean(second)

    def is_normal(self, symbols: Iterable[Symbol]) -> bool:
        return all(
            self.base_variables[k].is_normal
            for symbol in symbols
            for k in self._variable_ids_by_symbol[symbol]
        )

    def is_finite(self, symbols: Iterable[Symbol]) -> bool:
        return not any(
            self.base_variables[k].is_normal
            for symbol in symbols
            for k in self._variable_ids_by_symbol[symbol]
        )

    def iterate_outcomes(self, symbols: frozenset[Symbol]) -> Iterator[tuple[Instance, fmpq]]:
        """Yield each joint outcome of `symbols` with its probability."""
        variable_ids = sorted({k for symbol in symbols for k in self._variable_ids_by_symbol[symbol]})
        if not self.is_finite(symbols) or len(variable_ids) > MAX_ENUMERATED_VARIABLE_COUNT:
            raise UnsupportedExpressionError("A random quantity stands in a divisor, an inverse or a root.")
        for combination in product(*(self.base_variables[k].outcomes for k in variable_ids)):
            outcome = self.build_outcome(
                symbols, {k: value for k, (value, _) in zip(variable_ids, combination, strict=True)}
            )
            yield outcome, prod((probability for _, probability in combination), start=fmpq(1))

    def build_outcome(self, symbols: Iterable[Symbol], variable_values: Mapping[int, fmpq]) -> Instance:
        """Return the instance with `symbols` evaluated at `variable_values`."""
        values = {
            symbol: {
                position: arrays.build_array(
                    [_substitute_variables(cell, variable_values) for cell in row] for row in value
                )
                for position, value in self.symbolic_instance.values[symbol].items()
            }
            for symbol in symbols
        }
        outcome = self._instance.replace_values(values)
        outcome.distribution = self
        return outcome


class _MeanEvaluator(Instance):
    """Takes the mean inside linear operations, so that a sum of squares is never expanded."""

    def __init__(self, distribution: JointDistribution) -> None:
        source = distribution.symbolic_instance
        super().__init__(source.givens, source.sizes, source.values)
        self.distribution = distribution

    def _compute_value(self, term: Term, bindings: IndexBindings) -> Array:
        evaluate_term = partial(self.distribution.symbolic_instance.evaluate_term, bindings=bindings)
        if not term.random_symbols:
            return evaluate_term(term)
        if _is_linear_operation(term):
            return super()._compute_value(term, bindings)
        compute_product_means = np.frompyfunc(self.distribution.compute_product_mean, 2, 1)
        match term:
            case terms.Multiplication(left=left, right=right) if left.is_scalar or right.is_scalar:
                return compute_product_means(evaluate_term(left), evaluate_term(right))
            case terms.Multiplication(left=left, right=right):
                summands = compute_product_means(evaluate_term(left)[..., np.newaxis], evaluate_term(right))
                return summands.sum(axis=1)
            case terms.Exponentiation(base=base, exponent=2) if base.is_scalar:
                return compute_product_means(evaluate_term(base), evaluate_term(base))
        return arrays.build_array(map(self.distribution.compute_mean, row) for row in evaluate_term(term))


def _is_linear_operation(term: Term) -> bool:
    """Whether `term` is a linear function of its random parts."""
    match term:
        case terms.Multiplication(left=left, right=right):
            return not (left.random_symbols and right.random_symbols)
        case terms.Division(denominator=denominator):
            return not denominator.random_symbols
    return isinstance(term, _LINEAR_TERM_TYPES)


def _substitute_variables(value: ExactValue, variable_values: Mapping[int, fmpq]) -> ExactValue:
    terms = surds.get_terms(value).items()
    return surds.collect_terms(
        ((radicand, ()), prod((variable_values[k] for k in monomial), start=coefficient))
        for (radicand, monomial), coefficient in terms
    )
