"""The constraint network: quantities, the relations between them, and one rule for each direction of a
relation.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from typing import Any

from exactstat.arithmetic.ranges import (
    ALL_REALS,
    NEGATIVE_INFINITY,
    NON_NEGATIVE,
    ONE,
    POSITIVE_INFINITY,
    UNIT_INTERVAL,
    Range,
)
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.functions import DistributionFunction, solve_for_factor
from exactstat.relations.solver import bounds  # noqa: F401  (registers the range extensions)
from exactstat.relations.solver.expression import (
    Evaluator,
    Placeholder,
    TracedExpression,
    TracedOperation,
    compile_evaluator,
    is_monotone,
    isolate_placeholder,
    iterate_subterms,
    list_placeholders,
)

type FormulaFunction = Callable[..., Any]

# Each repeated placeholder doubles the cost of bounding a formula tightly.
MAX_REPEATED_PLACEHOLDER_COUNT = 2


class QuantityKind(Enum):
    """The domain of a quantity, independent of the data."""

    REAL = ("any number", ALL_REALS)
    NONNEGATIVE = ("0 or more", NON_NEGATIVE)
    PROPORTION = ("from 0 to 1", UNIT_INTERVAL)
    CORRELATION = ("from −1 to 1", Range(-ONE, ONE))
    AT_MOST_ONE = ("at most 1", Range(NEGATIVE_INFINITY, ONE))
    COUNT = ("a whole number, 1 or more", Range(ONE, POSITIVE_INFINITY))

    def __init__(self, description: str, domain: Range) -> None:
        self.description = description
        self.domain = domain


@dataclass(eq=False, slots=True)
class Quantity:
    name: str
    kind: QuantityKind
    symbol: str = ""
    """The key in a notation, such as `ss_error`."""
    index: str = ""
    """The row label or group number of an indexed quantity."""

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class SolvedForm:
    """A formula solved for one placeholder. Position 0 is the formula's result."""

    target_position: int
    expression: TracedExpression
    is_sign_ambiguous: bool
    input_positions: tuple[int, ...]
    evaluate: Evaluator
    repeated_positions: tuple[int, ...]
    """The positions of repeated placeholders in which the expression is monotone."""
    has_tail: bool
    divisors: tuple[Evaluator, ...]


@lru_cache(maxsize=512)
def derive_forms(formula: FormulaFunction, arity: int) -> tuple[SolvedForm, ...]:
    """Return the forward form of `formula`, followed by each inverse that can be derived."""
    arguments = [Placeholder(position) for position in range(1, arity + 1)]
    traced: TracedExpression = formula(*arguments)
    solved_forms = [_build_form(0, traced, is_sign_ambiguous=False)]
    for placeholder in arguments:
        if (inverse := isolate_placeholder(placeholder, traced, Placeholder(0))) is not None:
            solved_forms.append(
                _build_form(placeholder.position, inverse.expression, inverse.is_sign_ambiguous)
            )
    return tuple(solved_forms)


def _build_form(target_position: int, expression: TracedExpression, is_sign_ambiguous: bool) -> SolvedForm:
    occurrences = [placeholder.position for placeholder in list_placeholders(expression)]
    input_positions = tuple(dict.fromkeys(occurrences))
    duplicated_positions = [position for position in input_positions if occurrences.count(position) > 1]
    repeated_positions = tuple(
        position for position in duplicated_positions if is_monotone(expression, Placeholder(position))
    )
    operations = [subterm for subterm in iterate_subterms(expression) if isinstance(subterm, TracedOperation)]
    has_tail = any(isinstance(subterm.function, DistributionFunction) for subterm in operations)
    quotients = (subterm for subterm in operations if subterm.function is operator.truediv)
    divisors = tuple(
        compile_evaluator(subterm.operands[1])
        for subterm in quotients
        if list_placeholders(subterm.operands[1])
    )
    evaluate = compile_evaluator(expression, solve_for_factor if target_position else operator.truediv)
    return SolvedForm(
        target_position,
        expression,
        is_sign_ambiguous,
        input_positions,
        evaluate,
        repeated_positions,
        has_tail,
        divisors,
    )


class Relation:
    """`result = formula(*arguments)`, with a rule for each quantity that it can be solved for."""

    __slots__ = ("formula", "quantities", "rules")

    def __init__(self, result: Quantity, formula: FormulaFunction, *arguments: Quantity) -> None:
        self.formula = formula
        self.quantities = (result, *arguments)
        rules = (SolverRule(self, form) for form in derive_forms(formula, len(arguments)))
        self.rules = [rule for rule in rules if rule.target not in rule.inputs]

    @property
    def result(self) -> Quantity:
        return self.quantities[0]

    @property
    def is_shortcut(self) -> bool:
        return CATALOGUE[self.formula].is_shortcut

    def __repr__(self) -> str:
        return f"{self.result} = {self.formula.__name__}{self.quantities[1:]}"


class SolverRule:
    """A relation solved for `target` in terms of `inputs`."""

    __slots__ = ("form", "inputs", "relation", "target")

    def __init__(self, relation: Relation, form: SolvedForm) -> None:
        self.relation = relation
        self.form = form
        self.target = relation.quantities[form.target_position]
        self.inputs = tuple(dict.fromkeys(relation.quantities[position] for position in form.input_positions))

    @property
    def is_inverse(self) -> bool:
        return self.form.target_position != 0

    def compute_target(self, get_operand: Callable[[Quantity], Any]) -> Any:
        """Evaluate the target for any operand type. A sign-ambiguous form gives the absolute value."""
        return self.form.evaluate(self._collect_arguments(get_operand))

    def bound_target(self, get_operand: Callable[[Quantity], Range]) -> Range:
        """Return a range that encloses the target, tighter than `compute_target` where a quantity is
        repeated.
        """
        arguments = self._collect_arguments(get_operand)
        enclosure: Range = self.form.evaluate(arguments)
        if not self.form.repeated_positions or not enclosure.is_finite:
            return enclosure

        # A finite range excludes poles, so a monotone function has its extrema at the endpoints.
        varying_positions = [
            position for position in self.form.repeated_positions if not arguments[position].is_point
        ]
        varying_positions = [position for position in varying_positions if arguments[position].is_finite][
            :MAX_REPEATED_PLACEHOLDER_COUNT
        ]
        if not varying_positions:
            return enclosure
        hull = None
        for corner in itertools.product(
            *((arguments[position].low, arguments[position].high) for position in varying_positions)
        ):
            for position, endpoint in zip(varying_positions, corner, strict=True):
                arguments[position] = Range(endpoint, endpoint)
            corner_range: Range = self.form.evaluate(arguments)
            hull = corner_range if hull is None else hull | corner_range
        return hull or enclosure

    def has_zero_divisor(self, get_operand: Callable[[Quantity], Range]) -> bool:
        arguments = self._collect_arguments(get_operand)
        return any(divisor(arguments).is_zero for divisor in self.form.divisors)

    def _collect_arguments(self, get_operand: Callable[[Quantity], Any]) -> list[Any]:
        target = self.target
        return [
            None if quantity is target else get_operand(quantity) for quantity in self.relation.quantities
        ]


@dataclass
class ConstraintNetwork:
    """Relations, with their rules indexed by input quantity."""

    relations: Sequence[Relation]
    rules: list[SolverRule] = field(init=False)
    rules_by_input: dict[Quantity, list[SolverRule]] = field(init=False)

    def __post_init__(self) -> None:
        # Forward rules come first, so that they take precedence over inverses of equal cost.
        rules = [*relation.rules for relation in self.relations]
        self.rules = sorted(rules, key=lambda rule: rule.is_inverse)
        self.rules_by_input = {
            quantity: [] for relation in self.relations for quantity in relation.quantities
        }
        for rule in self.rules:
            for quantity in rule.inputs:
                self.rules_by_input[quantity].append(rule)

    def find_reachable(
        self, sources: Iterable[Quantity], goal: Quantity | None = None, *, up_to_sign: bool = True
    ) -> set[Quantity]:
        """Return the quantities derivable from `sources`, ignoring values. Stop early when `goal` is
        reached.
        """
        reached = set(sources)
        pending = list(reached)
        while pending and goal not in reached:
            for rule in self.rules_by_input.get(pending.pop(), ()):
                is_usable = up_to_sign or not rule.form.is_sign_ambiguous
                if is_usable and rule.target not in reached and reached.issuperset(rule.inputs):
                    reached.add(rule.target)
                    pending.append(rule.target)
        return reached
