"""Evaluate a lesson on a user's data. This illustrates the steps and does not prove them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import numpy as np
from flint import arb

from exactstat.arithmetic.value import Enclosure, Rational, Value, to_value
from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import ONE, Symbol, SymbolName, Term
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.counterexample import ValueRows
from exactstat.proofs.frontend.derivation import Derivation, DerivationBlock
from exactstat.proofs.frontend.steps import Step
from exactstat.proofs.lessons.roles import PARAMETER_ESTIMATORS, ROLES, ModelData, format_signature
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.equations import EquationSolver
from exactstat.proofs.refuter.failures import INEQUALITY_SIGNS, is_satisfied
from exactstat.proofs.refuter.instance import IndexBindings, Instance, UndefinedTermError, ValuesByIndex
from exactstat.proofs.refuter.surds import SurdPolynomial, compute_degree, get_terms

MAX_ROW_COUNT = 100
MAX_COLUMN_COUNT = 20
STEP_BUDGET = 1_500_000

type SizeValues = dict[tuple[SymbolName, tuple[int, ...]], int]


class DataInstance(Instance):
    """An instance that represents square roots as `Value`, since the refuter's form needs integer
    factorization.
    """

    def replace_values(self, values: Mapping[Symbol, ValuesByIndex]) -> DataInstance:
        return DataInstance(self.givens, self.sizes, {**self.values, **values})

    def evaluate_rows(self, term: Term, bindings: IndexBindings) -> ValueRows:
        return [[to_value(entry) for entry in row] for row in self.evaluate_term(term, bindings)]

    def _compute_value(self, term: Term, bindings: IndexBindings) -> Array:
        if isinstance(term, terms.DerivedForm) and term.kind in ("Var", "Cov"):
            left, right = (
                self.distribution.symbolic_instance.evaluate_term(side, bindings)
                for side in (term.operands[0], term.operands[-1])
            )
            if all(compute_degree(entry) <= 1 for entry in (*left.flat, *right.flat)):
                variances = [source.variance for source in self.distribution.base_variables]
                return arrays.multiply_matrices(
                    self._extract_loadings(left) * variances, self._extract_loadings(right).T
                )
        if isinstance(term, terms.PiConstant):
            return arrays.build_scalar(Enclosure(lambda _: arb.pi()))
        if isinstance(term, terms.FunctionApplication) and term.function in ("log", "exp"):
            return arrays.build_scalar(
                _enclose_function(term, to_value(self.evaluate_scalar(term.body, bindings)))
            )
        if not _is_root(term):
            return _unwrap_rationals(super()._compute_value(term, bindings))
        [body] = term.parts
        if isinstance(radicand := self.evaluate_scalar(body, bindings), SurdPolynomial):
            raise UnsupportedExpressionError("The mean of a root depends on the whole law of the errors.")
        if radicand < 0:
            raise UndefinedTermError(body, "is negative")
        return _unwrap_rationals(arrays.build_scalar(to_value(radicand).sqrt()))

    def _extract_loadings(self, column: Array) -> Array:
        """Return each entry's coefficient on each base variable, for computing covariances."""
        keys = [(1, (source,)) for source in range(len(self.distribution.base_variables))]
        return arrays.build_array(
            [coefficients.get(key, 0) for key in keys] for coefficients in map(get_terms, column.flat)
        )

    def _evaluate_inverse(self, term: Term, bindings: IndexBindings) -> Array:
        if isinstance(number := self.evaluate_scalar(term, bindings), Value):
            return arrays.build_scalar(1 / number)
        return super()._evaluate_inverse(term, bindings)


@dataclass(frozen=True)
class EvaluatedStep:
    """One step evaluated on the data, at the first failing index binding or else the first binding.

    `operands` are the scalar leaves of the sides, and `summands` the terms of each side that is a summation.
    `holds` is None for a distribution, which one sample cannot test, and for an undefined or skipped step.
    """

    step: Step
    statement: Statement
    holds: bool | None = None
    sides: tuple[ValueRows, ...] = ()
    operands: Mapping[Term, Value] = field(default_factory=dict)
    summands: Mapping[Term, list[Value]] = field(default_factory=dict)
    index_values: tuple[tuple[str, int], ...] = ()
    binding_count: int = 1
    undefined: tuple[Term, str] | None = None
    skip_reason: str = ""


@dataclass(frozen=True)
class EvaluatedBlock:
    """`values` and `violated_hypotheses` exclude those that an earlier block reports."""

    block: DerivationBlock
    values: list[tuple[SymbolName, ValueRows]]
    violated_hypotheses: list[Hypothesis]
    steps: list[EvaluatedStep]


@dataclass(frozen=True)
class Replay:
    """`roles` describe the data bound to each symbol. With `assumes_null`, mean parameters are 0, not
    estimates.
    """

    data: ModelData
    roles: list[tuple[SymbolName, str]]
    has_parameters: bool
    assumes_null: bool
    blocks: list[EvaluatedBlock]

    @property
    def claims(self) -> list[EvaluatedStep]:
        return [step for block in self.blocks if not block.block.is_mistake for step in block.steps]


def replay_derivation(derivation: Derivation, data: ModelData) -> Replay:
    # With the parameters set to 0, a null hypothesis holds and a pivot equals the test statistic.
    assumes_null = "null" in derivation.labels or any(
        step.statement and step.statement.is_distributional for step in derivation.steps
    )
    instances = {
        givens: _build_instance(givens, data, assumes_null)
        for givens in {b.givens: 0 for b in derivation.blocks}
    }
    reported_items: set[object] = set()
    blocks = []
    for block in derivation.blocks:
        givens, instance = block.givens, instances[block.givens]
        violated_hypotheses = [
            h
            for h in givens.hypotheses
            if h not in reported_items and not is_satisfied(h.statement, instance)
        ]
        steps = [_evaluate_step(step, step.statement, instance) for step in block.steps if step.statement]
        blocks.append(
            EvaluatedBlock(
                block, list(_iterate_new_values(instance, reported_items)), violated_hypotheses, steps
            )
        )
        reported_items.update(givens.hypotheses, givens.sizes, givens.symbols, givens.definitions)

    symbols = dict.fromkeys(symbol for givens in instances for symbol in givens.symbols)
    roles_by_name = {
        _get_observed_symbol(symbol).name: ROLES.get(format_signature(_get_observed_symbol(symbol)))
        for symbol in symbols
    }
    roles = [
        (name.bind_indices("ijl"), role.description_template.format(data))
        for name, role in roles_by_name.items()
        if role and role.description_template
    ]
    return Replay(data, roles, any(givens.distributions for givens in instances), assumes_null, blocks)


def _build_instance(givens: Givens, data: ModelData, assumes_null: bool) -> DataInstance:
    # A true step depends only on the first two moments, so any distribution with those is valid.
    distributions = {
        symbol: replace(distribution, is_normal=True) for symbol, distribution in givens.distributions.items()
    }
    instance = DataInstance(replace(givens, distributions=distributions), {}, {})
    for symbol in givens.symbols:
        if (key := format_signature(_get_observed_symbol(symbol))) in ROLES:
            instance.values[symbol] = _build_cells(symbol, ROLES[key].extract_value(data), instance.sizes)
        elif key in PARAMETER_ESTIMATORS:
            instance.values[symbol] = _build_cells(
                symbol, PARAMETER_ESTIMATORS[key](data) * int(not assumes_null), instance.sizes
            )

    unbound_symbols = frozenset(symbol for symbol in givens.symbols if symbol not in instance.values)
    instance = instance.replace_values(
        {
            symbol: {
                tuple(bindings[index] for index in symbol.indices): _build_default_value(
                    *map(instance.evaluate_size, symbol.shape)
                )
                for bindings in instance.iterate_bindings(symbol.indices)
            }
            for symbol in unbound_symbols
        }
    )
    for hypothesis in givens.hypotheses:
        if (equation := hypothesis.statement).relation == "=" and equation.symbols & unbound_symbols:
            solver = EquationSolver([equation])
            solver.unknowns[equation] = [equation.symbols & unbound_symbols]
            solution = solver.solve_instance(instance, Random(0))
            instance = instance.replace_values(solution.values if solution else {})
    return _assign_errors(instance)


def _get_observed_symbol(symbol: Symbol) -> Symbol:
    """Map the error symbol, which is unobserved, to the response, which has the same shape."""
    return replace(symbol, name=symbol.name._replace(base="y")) if symbol.name.base == "epsilon" else symbol


def _assign_errors(instance: DataInstance) -> DataInstance:
    """Subtract the model mean from the error symbol, which initially holds the observed response."""
    errors = next((symbol for symbol in instance.values if symbol.name.base == "epsilon"), None)
    if errors is None:
        return instance
    response = next(
        definition for definition in instance.givens.definitions if definition.name[:2] == ("y", ())
    )
    observed = instance.values[errors]
    error_free_instance = instance.replace_values(
        {errors: {bindings: value * 0 for bindings, value in observed.items()}}
    )
    means = [
        error_free_instance.evaluate_term(response.body, bindings)
        for bindings in error_free_instance.iterate_bindings(response.indices)
    ]
    if not errors.indices:
        means = [np.vstack(means)]
    return instance.replace_values(
        {
            errors: {
                bindings: observed[bindings] - mean for bindings, mean in zip(observed, means, strict=True)
            }
        }
    )


def _build_cells(symbol: Symbol, value: Any, sizes: SizeValues) -> ValuesByIndex:
    """Convert `value`, a number, matrix or nested list, to the cells of `symbol`. Record its dimensions in
    `sizes`.
    """

    def flatten_entries(entries: Any, position: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Array]]:
        if len(position) == len(symbol.indices):
            yield (
                position,
                _unwrap_rationals(
                    entries if isinstance(entries, np.ndarray) else arrays.build_scalar(entries)
                ),
            )
            return
        size = symbol.indices[len(position)].size
        sizes[size.name, position[: len(size.parents)]] = len(entries)
        for index, entry in enumerate(entries):
            yield from flatten_entries(entry, (*position, index))

    for size, length in zip(symbol.shape, getattr(value, "shape", ()), strict=False):
        if size != ONE:
            sizes[size.name, ()] = length
    return dict(flatten_entries(value, ()))


def _build_default_value(row_count: int, column_count: int) -> Array:
    """Return a value for an unconstrained symbol: 2, 3, ... for a column, and invertible for a square
    matrix.
    """
    return arrays.build_array(
        [(row + 2) * (column_count == 1 or row <= column) for column in range(column_count)]
        for row in range(row_count)
    )


def _unwrap_rationals(value: Array) -> Array:
    """Convert each `Rational` in `value` to the `fmpq` that the refuter's arithmetic requires."""
    if not any(isinstance(entry, Rational) for entry in value.flat):
        return value
    return arrays.build_array(
        [entry.fraction if isinstance(entry, Rational) else entry for entry in row] for row in value
    )


def _iterate_new_values(
    instance: DataInstance, reported_items: set[object]
) -> Iterator[tuple[SymbolName, ValueRows]]:
    """Yield the sizes, chosen values and defined scalars of `instance` that are not in `reported_items`."""
    givens = instance.givens
    for size in givens.sizes:
        if size not in reported_items and not size.parents:
            yield size.name, instance.evaluate_rows(terms.SizeValue(size), {})
    for symbol in givens.symbols:
        role = ROLES.get(format_signature(_get_observed_symbol(symbol)))
        needs_value = symbol.shape == (ONE, ONE) or not (role and role.description_template)
        is_hidden = symbol.indices or symbol.name.subscript == tuple("one") or symbol.name.base == "V"
        if symbol not in reported_items and needs_value and not is_hidden:
            yield symbol.name, instance.evaluate_rows(terms.SymbolReference(symbol), {})
    for definition in givens.definitions:
        is_number = definition.body.is_scalar or definition.name == SymbolName("b")
        if definition not in reported_items and is_number and not definition.indices:
            with suppress(UndefinedTermError):
                yield definition.name, instance.evaluate_rows(definition.body, {})


def _evaluate_step(step: Step, statement: Statement, instance: DataInstance) -> EvaluatedStep:
    if statement.relation == "independent":
        return EvaluatedStep(step, statement)
    try:
        with limit_work(STEP_BUDGET):
            all_bindings = list(instance.iterate_bindings(statement.free_indices))
            failures = [
                bindings
                for bindings in all_bindings
                if not statement.is_distributional and not _is_satisfied_at(statement, instance, bindings)
            ]
            bindings = (failures or all_bindings)[0]
            return EvaluatedStep(
                step,
                statement,
                holds=None if statement.is_distributional else not failures,
                sides=tuple(instance.evaluate_rows(side, bindings) for side in statement.sides),
                operands={
                    operand: instance.evaluate_rows(operand, bindings)[0][0]
                    for side in statement.sides
                    for operand in _iterate_operands(side)
                },
                summands={
                    side: [
                        instance.evaluate_rows(side.body, summand_bindings)[0][0]
                        for summand_bindings in instance.iterate_bindings([side.index], bindings)
                    ]
                    for side in statement.sides
                    if isinstance(side, terms.Summation) and side.is_scalar
                },
                index_values=tuple((index.name, position + 1) for index, position in bindings.items()),
                binding_count=len(all_bindings),
            )
    except UndefinedTermError as error:
        return EvaluatedStep(step, statement, undefined=(error.term, error.reason))
    except UnsupportedExpressionError as error:
        return EvaluatedStep(step, statement, skip_reason=str(error))
    except BudgetExceededError:
        return EvaluatedStep(step, statement, skip_reason="It is too much work with so many rows.")


def _is_satisfied_at(statement: Statement, instance: DataInstance, bindings: IndexBindings) -> bool:
    left, right = (instance.evaluate_term(side, bindings).flat for side in statement.sides)
    # Logarithms that agree at the highest precision have no sign, and count as equal.
    signs = {to_value(first - second).compute_sign() or 0 for first, second in zip(left, right, strict=True)}
    return (
        signs != {0}
        if statement.relation == "!="
        else signs <= set(INEQUALITY_SIGNS.get(statement.relation, [0]))
    )


def _iterate_operands(term: Term) -> Iterator[Term]:
    is_arithmetic = isinstance(
        term, terms.Addition | terms.Multiplication | terms.Division | terms.Exponentiation
    ) or _is_root(term)
    if is_arithmetic and all(part.is_scalar for part in term.parts):
        for part in term.parts:
            yield from _iterate_operands(part)
    elif term.is_scalar:
        yield term


def _enclose_function(term: terms.FunctionApplication, operand: Value) -> Value:
    """Return the logarithm or the exponential of `operand`, as `term` specifies."""
    if term.function == "log" and operand <= 0:
        raise UndefinedTermError(term.body, "is not positive")
    function = arb.log if term.function == "log" else arb.exp
    return Enclosure(lambda bits: function(operand.compute_ball(bits)))


def _is_root(term: Term) -> bool:
    return isinstance(term, terms.FunctionApplication) and term.function == "sqrt"
