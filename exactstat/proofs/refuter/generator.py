"""Generate instances of the hypotheses. Every candidate is verified against all of them."""

from collections.abc import Iterator
from itertools import combinations
from random import Random
from typing import NamedTuple

from exactstat.proofs.core.language.properties import INTERCEPT
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.language.terms import ONE, FunctionApplication, RationalLiteral, Symbol
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.core.work import (
    BudgetExceededError,
    UnsupportedExpressionError,
    charge_budget,
    limit_work,
)
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.equations import EquationSolver
from exactstat.proofs.refuter.failures import is_satisfied
from exactstat.proofs.refuter.instance import Instance, UndefinedTermError, ValuesByIndex
from exactstat.proofs.refuter.sampling import MatrixSampler, SamplingMethod
from exactstat.proofs.refuter.surds import get_terms


class BatchConfig(NamedTuple):
    """The sampling parameters and the `seed` of one batch of instances."""

    min_size: int
    max_size: int
    max_magnitude: int
    degenerate_probability: float
    instance_count: int
    seed: int


TYPICAL_BATCH = BatchConfig(2, 5, 5, 0.0, 4, seed=1)
DEGENERATE_BATCH = BatchConfig(1, 3, 1, 0.4, 4, seed=2)
SMALL_BATCHES = (
    BatchConfig(1, 2, 1, 0.1, 12, seed=3),
    BatchConfig(1, 3, 1, 0.3, 12, seed=4),
    BatchConfig(1, 3, 2, 0.3, 12, seed=5),
    BatchConfig(2, 4, 3, 0.3, 12, seed=6),
    BatchConfig(3, 5, 3, 0.2, 8, seed=7),
)
MAX_ATTEMPTS_PER_INSTANCE = 12
MAX_ATTEMPTS_WITHOUT_INSTANCE = 30
MAX_SIZE_ATTEMPTS = 200
MAX_SIZE = 1000
BATCH_BUDGET = 300_000


class InstanceGenerator:
    """Generates instances of `givens` lazily. Each batch has a fixed seed, so results are reproducible."""

    def __init__(self, givens: Givens) -> None:
        self.givens = givens
        self._statements = [h.statement for h in givens.hypotheses if h.origin != "notation"]
        self._solver = EquationSolver([s for s in self._statements if s.relation == "=" and s.symbols])
        self._dependent_pairs = [
            p for p in combinations(givens.distributions, 2) if not givens.are_independent(frozenset(p))
        ]
        subterms = iterate_subterms(side for statement in self._statements for side in statement.sides)
        self._hypothesis_constants = sorted(
            {int(term.value) for term in subterms if isinstance(term, RationalLiteral) and term.value > 3}
        )
        self._constraints_by_symbol = {symbol: self._collect_constraints(symbol) for symbol in givens.symbols}
        self._ranked_symbols = _collect_ranked_symbols(self._statements)
        self._batches: dict[BatchConfig, list[Instance]] = {}

    @property
    def typical(self) -> list[Instance]:
        """A few generic instances or, if there are none, the first of the small batches that has any."""
        return next(
            (instances for batch in (TYPICAL_BATCH, *SMALL_BATCHES) if (instances := self._get_batch(batch))),
            [],
        )[: TYPICAL_BATCH.instance_count]

    @property
    def degenerate(self) -> list[Instance]:
        return self._get_batch(DEGENERATE_BATCH)

    def iterate_smallest_first(self) -> Iterator[Instance]:
        """Yield instances batch by batch, each batch in order of complexity."""
        for batch in (*SMALL_BATCHES, TYPICAL_BATCH):
            yield from sorted(self._get_batch(batch), key=_measure_complexity)

    def _get_batch(self, batch: BatchConfig) -> list[Instance]:
        if batch not in self._batches:
            instances = self._batches[batch] = []
            random = Random(batch.seed)
            try:
                with limit_work(BATCH_BUDGET):
                    for attempt in range(MAX_ATTEMPTS_PER_INSTANCE * batch.instance_count):
                        if not instances and attempt == MAX_ATTEMPTS_WITHOUT_INSTANCE:
                            break
                        # Most conditions fail at boundary sizes, so the first attempt always uses them.
                        bounds = batch._replace(max_size=1) if attempt == 0 and batch.min_size == 1 else batch
                        sized_instance = (
                            self._sample_sizes(bounds, random)
                            if len(instances) < batch.instance_count
                            else None
                        )
                        if sized_instance is None:
                            break
                        instances += filter(None, [self._sample_values(sized_instance, batch, random)])
            except BudgetExceededError:
                pass
        return self._batches[batch]

    def _sample_values(self, instance: Instance, batch: BatchConfig, random: Random) -> Instance | None:
        sampler = MatrixSampler(random, batch.max_magnitude, self._hypothesis_constants)
        for symbol in self.givens.symbols:
            instance = self._sample_symbol(
                instance,
                symbol,
                sampler,
                random,
                is_degenerate=random.random() < batch.degenerate_probability,
            )
        solution = self._solver.solve_instance(instance, random)
        try:
            solution = solution and self._project_onto_support(solution, random)
        except UndefinedTermError, UnsupportedExpressionError:
            return None
        return (
            solution
            if solution and all(is_satisfied(h.statement, solution) for h in self.givens.hypotheses)
            else None
        )

    def _sample_sizes(self, batch: BatchConfig, random: Random) -> Instance | None:
        """Sample sizes until the size hypotheses hold, widening the range after repeated failures."""
        size_constraints = [statement for statement in self._statements if not statement.symbols]
        shapes = [s.sides[0].shape for s in self._statements if s.relation == "injective"]
        correlated_pair = random.choice([None, *self._dependent_pairs])
        for attempt in range(MAX_SIZE_ATTEMPTS):
            charge_budget(5)
            is_early = attempt < 20
            choices = [*range(batch.min_size if is_early else 1, batch.max_size + attempt // 8 + 1)]
            choices += [
                constant + 1
                for constant in self._hypothesis_constants
                if constant <= MAX_SIZE and not is_early
            ] * 3
            instance = Instance(self.givens, {}, {}, correlated_pair)
            for size in self.givens.sizes:
                # Group sizes add up, so they are kept small. With probability 0.25 they are all equal.
                size_choices = (
                    [*range(1, min(batch.max_size, 4) + 1)] if size.parents and is_early else choices
                )
                size_choices = [random.choice(size_choices)] if random.random() < 0.25 else size_choices
                for bindings in instance.iterate_bindings(size.parents):
                    charge_budget(1)
                    instance.sizes[size.name, tuple(bindings[parent] for parent in size.parents)] = (
                        random.choice(size_choices)
                    )
            is_tall = all(
                instance.evaluate_size(rows) >= instance.evaluate_size(columns) for rows, columns in shapes
            )
            if is_tall and all(is_satisfied(statement, instance) for statement in size_constraints):
                return instance
        return None

    def _collect_constraints(self, symbol: Symbol) -> list[Statement]:
        """Return the hypotheses whose last declared symbol is `symbol` and that the solver cannot enforce."""
        constraints = [s for s in self._statements if max(s.symbols, key=_get_serial, default=None) is symbol]
        # An expectation needs the joint distribution, whose symbols may not be sampled yet.
        constraints = [s for s in constraints if not s.has_moment]
        unsolvable = [s for s in constraints if s.relation == "=" and not self._solver.is_solvable(s)]
        if unsolvable:
            return [s for s in constraints if s.relation != "=" or s in unsolvable or s.symbols == {symbol}]
        return [s for s in constraints if s.relation != "="]

    def _sample_symbol(
        self,
        instance: Instance,
        symbol: Symbol,
        sampler: MatrixSampler,
        random: Random,
        *,
        is_degenerate: bool,
    ) -> Instance:
        row_count, column_count = (instance.evaluate_size(size) for size in symbol.shape)
        positions = [
            tuple(bindings[index] for index in symbol.indices)
            for bindings in instance.iterate_bindings(symbol.indices)
        ]
        charge_budget(len(positions) * row_count * column_count)
        if symbol.name == INTERCEPT:
            return instance.replace_values({symbol: {(): arrays.build_identity(row_count)[:, :1]}})

        def sample_cells(method: SamplingMethod) -> ValuesByIndex:
            if not symbol.indices:
                return {(): method(row_count, column_count)}
            return dict(zip(positions, method(len(positions), 1).reshape(-1, 1, 1), strict=True))

        methods = sampler.list_methods(
            row_count, column_count, is_square=symbol.shape[0] == symbol.shape[1] != ONE
        )
        if is_degenerate and column_count > 1:
            methods.append(sampler.sample_low_rank)
        random.shuffle(methods)
        constraints = self._constraints_by_symbol[symbol]
        is_ranked = symbol in self._ranked_symbols and random.random() < 0.8
        for method in [
            *[sampler.sample_orthogonal_projector] * is_ranked,
            methods[-1] if is_degenerate else sampler.sample_uniform,
            sampler.sample_uniform,
            *methods,
            *methods,
        ]:
            candidate = instance.replace_values({symbol: sample_cells(method)})
            if all(is_satisfied(constraint, candidate) for constraint in constraints):
                return candidate
        return instance.replace_values({symbol: sample_cells(sampler.sample_uniform)})

    def _project_onto_support(self, instance: Instance, random: Random) -> Instance:
        """Replace sampled outcomes with ones in the support, for a correlated pair or a singular variance."""
        if instance.correlated_pair:
            variable_values = {
                variable_id: random.choice(variable.outcomes)[0]
                for variable_id, variable in enumerate(instance.distribution.base_variables)
            }
            instance = instance.distribution.build_outcome(instance.correlated_pair, variable_values)
        for symbol, distribution in self.givens.distributions.items():
            cells = instance.values[symbol].copy()
            for bindings in instance.iterate_bindings(symbol.indices):
                position, variance = (
                    tuple(bindings[index] for index in symbol.indices),
                    instance.evaluate_term(distribution.variance, bindings),
                )
                if arrays.compute_rank(variance) < len(variance) and symbol not in (
                    instance.correlated_pair or ()
                ):
                    cells[position] = instance.evaluate_term(
                        distribution.mean, bindings
                    ) + arrays.multiply_matrices(variance, cells[position])
                    instance = instance.replace_values({symbol: cells})
        return instance


def _collect_ranked_symbols(statements: list[Statement]) -> frozenset[Symbol]:
    """Return the square matrices whose ranks occur in an equation, which generic values seldom satisfy."""
    subterms = iterate_subterms(*s.sides for s in statements if s.relation == "=")
    ranks = (term for term in subterms if isinstance(term, FunctionApplication) and term.function == "rank")
    return frozenset(s for rank in ranks for s in rank.symbols if s.shape[0] == s.shape[1] != ONE)


def _get_serial(symbol: Symbol) -> int:
    return symbol.serial


def _measure_complexity(instance: Instance) -> tuple[int, int]:
    entries = (
        entry for cells in instance.values.values() for value in cells.values() for entry in value.flat
    )
    entry_complexity = sum(
        int(abs(c.p) + 2 * c.q + (c < 0)) for entry in entries for c in get_terms(entry).values()
    )
    return sum(instance.sizes.values()), entry_complexity
