"""Convert a refuter failure to a displayable counterexample that holds only the relevant values."""

from dataclasses import dataclass

from exactstat.arithmetic.value import Rational, Value, from_expression, to_expression
from exactstat.proofs.core.language.properties import INTERCEPT
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Symbol, SymbolName, Term
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.failures import Failure
from exactstat.proofs.refuter.instance import Instance
from exactstat.proofs.refuter.surds import ExactValue, get_terms

type ValueRows = list[list[Value]]


@dataclass(frozen=True)
class CounterexampleRecord:
    """A counterexample for display. `indices` are 1-based.

    `sides` are the two unequal sides, or the actual and expected values of the distribution's `feature`.
    `is_normal_by_name` records whether each relevant random symbol is normal or two-valued.
    """

    sizes: dict[SymbolName, int]
    values: dict[SymbolName, ValueRows]
    indices: dict[str, int]
    is_normal_by_name: dict[SymbolName, bool]
    correlated_names: tuple[SymbolName, ...]
    sides: tuple[ValueRows, ...]
    feature: str
    undefined: tuple[Term, str] | None


def build_counterexample(statement: Statement, failure: Failure) -> CounterexampleRecord:
    instance, mismatch = failure.instance, failure.mismatch
    symbols = _list_relevant_symbols(statement, instance)
    sampled_symbols = (
        frozenset()
        if statement.is_distributional
        else frozenset().union(*(side.random_symbols for side in statement.sides))
    )
    distributions = (
        instance.givens.distributions if statement.is_distributional or statement.has_moment else {}
    )
    sides = (mismatch.actual, mismatch.expected) if mismatch else failure.sides
    return CounterexampleRecord(
        sizes={_build_cell_name(name, position): size for (name, position), size in instance.sizes.items()},
        values={
            _build_cell_name(symbol.name, position): convert_array(value)
            for symbol in symbols
            if not symbol.is_random or symbol in sampled_symbols
            for position, value in instance.values[symbol].items()
        },
        indices={index.name: position + 1 for index, position in failure.bindings.items()},
        is_normal_by_name={
            _build_entry_name(symbol): distributions[symbol].is_normal
            for symbol in symbols
            if symbol in distributions
        },
        correlated_names=tuple(map(_build_entry_name, instance.correlated_pair))
        if instance.correlated_pair and distributions
        else (),
        sides=tuple(convert_array(side) for side in sides if side is not None),
        feature=mismatch.feature if mismatch else "",
        undefined=failure.undefined,
    )


def convert_array(array: Array) -> ValueRows:
    return [[convert_number(entry) for entry in row] for row in array]


def convert_number(number: ExactValue) -> Value:
    parts = [
        Rational(coefficient) * Rational(radicand).sqrt()
        for (radicand, _), coefficient in get_terms(number).items()
    ]
    return (
        from_expression(sum(map(to_expression, parts))) if parts[1:] else parts[0] if parts else Rational(0)
    )


def _build_cell_name(name: SymbolName, position: tuple[int, ...]) -> SymbolName:
    return name.bind_indices(
        f"{',' if k and max(position) > 8 else ''}{index + 1}" for k, index in enumerate(position)
    )


def _build_entry_name(symbol: Symbol) -> SymbolName:
    return symbol.name.bind_indices(index.name for index in symbol.indices)


def _list_relevant_symbols(statement: Statement, instance: Instance) -> list[Symbol]:
    """Return the symbols of `statement`, of their distributions, and of explicit hypotheses that mention
    them.
    """
    givens, relevant = instance.givens, set(statement.symbols)
    for symbol, distribution in givens.distributions.items():
        if symbol in relevant:
            relevant |= distribution.mean.symbols | distribution.variance.symbols
    related_symbols = (
        hypothesis.statement.symbols
        for hypothesis in givens.hypotheses
        if hypothesis.origin in ("given", "step") and hypothesis.statement.symbols & relevant
    )
    relevant = relevant.union(*related_symbols)
    return [symbol for symbol in givens.symbols if symbol in relevant and symbol.name != INTERCEPT]
