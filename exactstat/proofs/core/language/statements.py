"""Statements, hypotheses and their definedness conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from exactstat.proofs.core.language.terms import (
    Definition,
    DefinitionReference,
    DerivedForm,
    Division,
    Expectation,
    FunctionApplication,
    Index,
    Inversion,
    RationalLiteral,
    Size,
    SizeValue,
    Symbol,
    SymbolName,
    Term,
    build_integer,
)
from exactstat.proofs.core.language.traversal import iterate_subterms

type ComparisonRelation = Literal["=", "!=", "<", "<=", ">", ">="]
type MatrixProperty = Literal["injective", "definite", "semidefinite"]
type NoncentralKind = Literal["noncentral chi-square", "noncentral t", "noncentral F"]
type DistributionKind = Literal["normal", "chi-square", "t", "F"] | NoncentralKind
type DistributionRelation = DistributionKind | Literal["independent"]

COMPARISONS: tuple[ComparisonRelation, ...] = ("=", "!=", "<", "<=", ">", ">=")
# The last parameter of each is its noncentrality: the mean of the numerator for t, and otherwise the sum of
# the squared means.
NONCENTRAL_KINDS: dict[str, NoncentralKind] = {
    "chi-square": "noncentral chi-square",
    "t": "noncentral t",
    "F": "noncentral F",
}
DISTRIBUTION_RELATIONS = ("normal", *NONCENTRAL_KINDS, *NONCENTRAL_KINDS.values(), "independent")


@dataclass(frozen=True, eq=False)
class Statement:
    """A relation that holds for all values of the free indices, except where the two `distinct_indices` are
    equal.

    `sides` has two terms for a comparison, one for a property, and the subject followed by the parameters for
    a distribution. `injective` means full column rank: invertible for a square matrix, nonzero for a vector
    or scalar.
    """

    relation: ComparisonRelation | MatrixProperty | DistributionRelation
    sides: tuple[Term, ...]
    distinct_indices: tuple[Index, ...] = ()

    @property
    def free_indices(self) -> frozenset[Index]:
        return frozenset().union(*(side.free_indices for side in self.sides))

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*(side.symbols for side in self.sides))

    @property
    def is_random(self) -> bool:
        return any(side.random_symbols for side in self.sides)

    @property
    def is_distributional(self) -> bool:
        return self.relation in DISTRIBUTION_RELATIONS

    @property
    def can_be_assumed(self) -> bool:
        return not self.is_distributional and not self.distinct_indices

    @cached_property
    def has_moment(self) -> bool:
        return any(isinstance(part, Expectation) for part in iterate_subterms(self.sides))

    def iterate_conditions(self, *, expands_definitions: bool = True) -> Iterator[tuple[Statement, bool]]:
        """Yield the definedness conditions, innermost first, each with whether it is inside an expectation.

        They are taken from the unsimplified tree, so cancellation cannot remove one.
        """
        visited: set[tuple[Term, bool]] = set()

        def visit_node(node: Term, is_in_expectation: bool) -> Iterator[tuple[Statement, bool]]:
            if (node, is_in_expectation) in visited or (
                isinstance(node, DefinitionReference) and not expands_definitions
            ):
                return
            visited.add((node, is_in_expectation))
            if isinstance(node, DerivedForm) and node.kind == "derivative":
                yield from visit_node(node.operands[0], is_in_expectation)
            for part in node.parts:
                yield from visit_node(part, is_in_expectation or isinstance(node, Expectation))
            match node:
                case Division(denominator=RationalLiteral(value=value)) if value:
                    pass
                case Division(denominator=SizeValue()):
                    pass
                case Division(denominator=divisor) | Inversion(body=divisor):
                    yield Statement("injective", (divisor,)), is_in_expectation
                case FunctionApplication(function="sqrt", body=body):
                    yield Statement(">=", (body, build_integer(0))), is_in_expectation
                case FunctionApplication(function="log", body=body):
                    yield Statement(">", (body, build_integer(0))), is_in_expectation

        for side in self.sides:
            yield from visit_node(side, is_in_expectation=False)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """An assumed `statement`.

    `origin` is `given` for a given line, `implied` for a condition of one, `step` for an earlier step and
    `notation` for an identity of the notation.
    """

    statement: Statement
    line: int
    origin: Literal["given", "implied", "step", "notation"] = "given"
    labels: frozenset[str] = frozenset()


@dataclass(frozen=True)
class SymbolDistribution:
    """The distribution of a random symbol. The entries of an array are uncorrelated, each with `variance`.

    `source_moments` are the mean and variance as declared, which for a sequence are those of one entry.
    """

    mean: Term
    variance: Term
    is_normal: bool
    source_moments: tuple[Term, Term]


@dataclass(frozen=True, eq=False)
class Givens:
    """The declarations and hypotheses in scope at one location in a file.

    `independent_groups` holds sets of mutually independent symbols, and `literal_sizes` the dimensions of the
    matrix literals in the file.
    """

    symbols: tuple[Symbol, ...] = ()
    sizes: tuple[Size, ...] = ()
    definitions: tuple[Definition, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = ()
    distributions: dict[Symbol, SymbolDistribution] = field(default_factory=dict)
    independent_groups: tuple[frozenset[Symbol], ...] = ()
    literal_sizes: frozenset[Size] = frozenset()

    def add_hypotheses(self, *hypotheses: Hypothesis) -> Givens:
        """Return a copy with `hypotheses` appended."""
        return replace(self, hypotheses=self.hypotheses + hypotheses)

    def are_independent(self, symbols: frozenset[Symbol]) -> bool:
        return len(symbols) < 2 or any(symbols <= group for group in self.independent_groups)

    def are_jointly_normal(self, symbols: frozenset[Symbol]) -> bool:
        return self.are_independent(symbols) and all(
            self.distributions[symbol].is_normal for symbol in symbols
        )

    def find_symbol(self, name: SymbolName) -> Symbol | None:
        return next((symbol for symbol in self.symbols if symbol.name == name), None)


def prepend_conditions(hypothesis: Hypothesis) -> list[Hypothesis]:
    """Return the definedness conditions of `hypothesis`, followed by `hypothesis`."""
    conditions = hypothesis.statement.iterate_conditions(expands_definitions=False)
    return [*(Hypothesis(condition, hypothesis.line, "implied") for condition, _ in conditions), hypothesis]
