"""A mutable collection of the quantities and relations of one problem."""

from collections.abc import Callable, Mapping, Sequence

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError
from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.identifiers import get_definitions, parse_index
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import FormulaFunction, Quantity, Relation
from exactstat.relations.solver.patterns import SourceQuantities


class ProblemModel:
    """The quantities and relations of a problem. Calling the model returns a quantity, creating it on first
    use.

    `counts` holds the known counts, such as k, which fix the terms of each sum. If it is None, no relation
    that depends on a count is built.
    """

    def __init__(self, kind: str, givens: Sequence[GivenValue], counts: Mapping[str, int] | None) -> None:
        self.kind = kind
        self.definitions = get_definitions(kind)
        self.quantities: dict[tuple[str, str], Quantity] = {}
        self.relations: list[Relation] = []
        self.assumed_counts: dict[str, tuple[int, str]] = {}
        """The value and the reason for each count that is neither given nor derived."""
        self.conditional_topics: list[
            tuple[Callable[[Mapping[Quantity, Value]], bool], Callable[[], None]]
        ] = []
        """Conditions on the solved values, each with a function that adds the relations that need it."""
        self._givens = givens
        self._counts = counts

    def __call__(self, pattern: str, index: str | int = "") -> Quantity:
        key = (pattern, str(index))
        if key not in self.quantities:
            self.quantities[key] = self.definitions[pattern].get_quantity(str(index))
        return self.quantities[key]

    def describe_quantity(self, quantity: Quantity) -> str:
        return self.definitions[quantity.symbol].format_description(quantity.index)

    def get_stage(self, quantity: Quantity) -> int:
        return self.definitions[quantity.symbol].stage

    def add_relation(
        self, result: str | Quantity, formula: FormulaFunction, *arguments: str | Quantity
    ) -> None:
        result_quantity, *operands = (
            self(part) if isinstance(part, str) else part for part in (result, *arguments)
        )
        self.relations.append(Relation(result_quantity, formula, *operands))

    def add_conditional_relations(self, values: Mapping[Quantity, Value]) -> bool:
        """Add the `conditional_topics` whose conditions `values` meet, and return whether there were any."""
        topics, self.conditional_topics = self.conditional_topics, []
        adders = [add_relations for is_met, add_relations in topics if is_met(values)]
        for add_relations in adders:
            add_relations()
        return bool(adders)

    def add_source(self, ss: str, df: str, ms: str) -> SourceQuantities:
        source = SourceQuantities(self(ss), self(df), self(ms))
        self.relations.append(patterns.relate_mean_square(source))
        return source

    @property
    def has_counts(self) -> bool:
        """Whether the counts have been solved, so that relations may depend on them."""
        return self._counts is not None

    def has_given(self, *keys: str) -> bool:
        return any(given.definition.key in keys for given in self._givens)

    def list_indices(self, *keys: str) -> list[str]:
        return [given.index for given in self._givens if given.definition.key in keys]

    def has_identifier(self, identifier: str) -> bool:
        return any(given.identifier.casefold() == identifier for given in self._givens)

    def list_numbers(self, *keys: str) -> list[int]:
        """Return the sorted group or term numbers for which one of `keys` is given."""
        return sorted({*parse_index(index) for index in self.list_indices(*keys)})

    def is_complete_list(self, length: int, *keys: str) -> bool:
        """Return whether one of `keys` is given for each number from 1 to `length`."""
        return self.list_numbers(*keys) == list(range(1, length + 1))

    def resolve_count(self, name: str, minimum: int = 0, assumption_reason: str = "") -> int | None:
        """Return the count `name`. If it is unknown and `assumption_reason` is set, assume `minimum`."""
        if self._counts is None:
            return None
        if name not in self._counts and name not in self.assumed_counts and assumption_reason:
            self.assumed_counts[name] = (minimum, assumption_reason)
        count = self.assumed_counts[name][0] if name in self.assumed_counts else self._counts.get(name)
        if count is not None and count < minimum:
            raise InputError(
                f"{name} is {count}, but a given has the index {minimum}. Correct {name} or that index."
            )
        return count
