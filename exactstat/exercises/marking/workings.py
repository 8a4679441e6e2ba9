"""The values that a student worked with: their own answers, and rounded intermediate results."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from exactstat.arithmetic.parsing import scale_by_power_of_ten
from exactstat.arithmetic.ranges import Range
from exactstat.exercises.marking.graph import QuantityGraph, is_definition
from exactstat.relations.solver.network import Quantity, QuantityKind

# Cancellation can amplify rounding without limit, which would excuse any answer.
MAX_ROUNDING_DRIFT = fmpq(1, 200)
MAX_EXCUSED_DRIFT = fmpq(1, 50)

# A total of the data ends after a few decimals, so it is copied and not rounded.
_DATA_TOTAL = re.compile(r"(?:block_)?sum(?:_[xy]+|[0-9]+)")


class CandidateValue(NamedTuple):
    """A value of `quantity`. `wrong_columns` are the wrong answers that it was calculated from."""

    quantity: Quantity
    value: Range
    wrong_columns: frozenset[str] = frozenset()
    used_quantities: frozenset[Quantity] = frozenset()
    indirect_step_count: int = 0
    """How many shortcuts and inverse rules its derivation has."""
    is_inverse: bool = False
    """Whether the last step of its derivation went backward, from a result to an operand."""


@dataclass(frozen=True)
class StatedValue:
    """An answer as written (`face_value`), and as the student's calculator may have held it."""

    face_value: Range
    unrounded: CandidateValue

    @cached_property
    def rounded(self) -> CandidateValue:
        """The face value, extended toward the unrounded one in case the student used more digits."""
        value = limit_drift(self.face_value | self.unrounded.value, self.face_value)
        return self.unrounded._replace(value=value)


def limit_drift(value: Range, reference: Range) -> Range:
    return value & reference * Range(1 - MAX_ROUNDING_DRIFT, 1 + MAX_ROUNDING_DRIFT)


def include_rounding(value: Range) -> Range:
    """Extend `value` to its rounding by hand: 3 significant digits, or 4 from 10 upward."""

    def round_endpoint(endpoint: fmpq) -> fmpq:
        if not endpoint:
            return endpoint
        exponent = math.floor(math.log10(abs(int(endpoint.p))) - math.log10(int(endpoint.q)))
        unit = scale_by_power_of_ten(1, exponent - (2 if exponent < 1 else 3))
        return (endpoint / unit).round() * unit

    return value | Range(round_endpoint(value.low), round_endpoint(value.high))


class RoundedValues:
    """The exact values of `graph`, widened by the rounding of the steps that lead to each."""

    def __init__(self, graph: QuantityGraph) -> None:
        self._graph = graph
        self._operands: dict[Quantity, Range] = {}

    def bound_result(self, quantity: Quantity) -> Range:
        exact = self._graph.values[quantity]
        rules = sorted(self._graph.rules_by_target.get(quantity, ()), key=lambda rule: rule.is_inverse)
        if quantity.kind is QuantityKind.COUNT or (rule := next(filter(is_definition, rules), None)) is None:
            return exact
        result = rule.bound_target(self.bound_operand).limit_precision() | exact
        is_limited = quantity.kind is QuantityKind.NONNEGATIVE or not result.is_finite
        return limit_drift(result, exact) if is_limited else result

    def can_excuse(self, quantity: Quantity, answer: Range) -> bool:
        """Return whether `answer` is near enough to `quantity` to attribute to rounding without a review."""
        values = self._graph.values
        if quantity.kind is not QuantityKind.REAL:
            return True
        # A result that is near 0, such as a limit, is measured against its smallest operand.
        scales = [
            min(abs(values[operand]).high for operand in rule.inputs)
            for rule in filter(is_definition, self._graph.list_forward_rules(quantity))
        ]
        radius = max([abs(values[quantity]).high, *scales[:1]]) * MAX_EXCUSED_DRIFT
        return answer.overlaps_range(values[quantity] + Range(-radius, radius))

    def bound_operand(self, quantity: Quantity) -> Range:
        if quantity not in self._operands:
            self._operands[quantity] = self._graph.values[quantity]  # ends a cycle of rules
            if quantity.kind is not QuantityKind.COUNT and not _DATA_TOTAL.fullmatch(quantity.name):
                self._operands[quantity] = include_rounding(self.bound_result(quantity))
        return self._operands[quantity]


class StudentWorkings:
    """One student's answers so far, and the unstated values that their diagnosed mistakes imply."""

    def __init__(self, graph: QuantityGraph, rounded_values: RoundedValues) -> None:
        self.graph, self._rounded_values = graph, rounded_values
        self.stated = {
            quantity: StatedValue(graph.values[quantity], CandidateValue(quantity, graph.values[quantity]))
            for quantity in graph.given_quantities
        }
        self.implied_values: list[CandidateValue] = []

    def get_operand(self, quantity: Quantity, is_rounded: bool) -> CandidateValue:
        """Return the student's answer for `quantity`, or else its right value.

        With `is_rounded`, assume that they used each answer as written and rounded each intermediate result.
        Otherwise assume that they kept full precision.
        """
        if (stated := self.stated.get(quantity)) is None:
            exact = self.graph.values[quantity]
            return CandidateValue(
                quantity, self._rounded_values.bound_operand(quantity) if is_rounded else exact
            )
        return stated.rounded if is_rounded else stated.unrounded

    def get_data_operand(self, quantity: Quantity, is_rounded: bool) -> CandidateValue:
        """Like `get_operand`, but without a range for rounding, which Σx² − n·mean² would amplify."""
        operand = self.get_operand(quantity, is_rounded=False)
        if is_rounded and (stated := self.stated.get(quantity)):
            return operand._replace(value=stated.face_value)
        return operand
