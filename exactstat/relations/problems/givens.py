"""Parse the given quantities of a problem, with the rounding radius of each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from exactstat.arithmetic.parsing import NumberLiteral, normalize_minus_signs, to_probability, to_rational
from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational, Value, compute_signed_root
from exactstat.errors import InputError
from exactstat.relations.problems.identifiers import find_list_key, resolve_identifier
from exactstat.relations.solver.network import QuantityKind
from exactstat.relations.statistics import StatisticDefinition


@dataclass(frozen=True, eq=False)
class GivenValue:
    identifier: str
    text: str
    definition: StatisticDefinition
    index: str
    value: Value
    radius: fmpq
    """Half a unit in the last digit. Zero for a count, a fraction or a square root."""

    @property
    def key(self) -> tuple[str, str]:
        return self.definition.key, self.index

    @property
    def is_count(self) -> bool:
        return self.definition.kind is QuantityKind.COUNT

    @property
    def is_decimal(self) -> bool:
        return bool(self.radius) and re.search("[.eE%]", self.text) is not None

    @property
    def allowed_range(self) -> Range:
        """The rounding range of a decimal, or the exact value of any other number."""
        return self.rounding_range if self.is_decimal else Range.from_value(self.value)

    @property
    def rounding_range(self) -> Range:
        """The range of values that round to this one."""
        return Range.from_value(self.value) + Range(-self.radius, self.radius)


def parse_givens(kind: str, identifier: str, value: Any) -> list[GivenValue]:
    """Parse one given, or one for each item of a list such as means=62,66,52."""
    key = find_list_key(identifier, kind)
    if key is None:
        if resolve_identifier(identifier, kind)[0].key == "alpha":
            raise InputError(f"{identifier} is the significance level, not a given. Set it with --alpha.")
        return [parse_given(kind, identifier, value)]
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, Iterable):
        raise InputError(
            f"{identifier} is {value!r}, but must be a list of numbers, as in {identifier}=62,66,52."
        )
    return [parse_given(kind, key.replace("#", str(index)), item) for index, item in enumerate(items, 1)]


def parse_given(kind: str, identifier: str, number: Any) -> GivenValue:
    definition, index = resolve_identifier(identifier, kind)
    try:
        value, radius = _parse_value_and_radius(number)
    except InputError as error:
        hint = " Use a point for decimals, and no commas." if "," in str(number) else ""
        raise InputError(f"{identifier}: {error}{hint}") from None
    text = number.strip() if isinstance(number, str) else str(number) if radius else repr(value)
    exact_range = Range.from_value(value)
    if (
        exact_range.restrict_to_integers() if definition.kind is QuantityKind.COUNT else exact_range
    ).is_empty or not exact_range.overlaps_range(definition.kind.domain):
        hint = (
            f" If it is a percentage, write {text}%."
            if definition.kind is QuantityKind.PROPORTION and 1 < value < 100
            else ""
        )
        raise InputError(
            f"{identifier} is {text}, but the {definition.format_description(index)} "
            f"must be {definition.kind.description}.{hint}"
        )
    is_exact = definition.kind is QuantityKind.COUNT or definition.key == "alpha"
    return GivenValue(identifier, text, definition, index, value, fmpq(0) if is_exact else radius)


def _parse_value_and_radius(number: Any) -> tuple[Value, fmpq]:
    if getattr(number, "is_number", False) and not number.is_Number and (number**2).is_Rational:
        return compute_signed_root(to_rational(number * abs(number))), fmpq(0)

    text = normalize_minus_signs(str(number)).strip()
    if root := re.fullmatch(r"(-?)(?:sqrt|√)\(([^-].*)\)", text):
        return compute_signed_root(to_rational(root[1] + root[2])), fmpq(0)
    value = Rational(to_probability(text))
    if (literal := NumberLiteral.parse_text(text.removesuffix("%").rstrip())) is None:
        return value, fmpq(0)
    return value, literal.resolution / (200 if text.endswith("%") else 2)
