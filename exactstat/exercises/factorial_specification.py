"""Parse and validate the options of a factorial, two-level or nested exercise."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import prod
from string import ascii_uppercase
from typing import Any

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError
from exactstat.exercises.specification import (
    CONCLUSIONS,
    MAX_GROUP_COUNT,
    MAX_OBSERVATION_COUNT,
    Bounds,
    check_alpha,
    check_levels,
    check_unique_names,
    parse_bounds,
    parse_integer_option,
    parse_mean_order,
    split_items,
    validate_choice,
)
from exactstat.exercises.stories import Story, StoryVariable, normalize_label, parse_story

MAX_FACTOR_COUNT = 5

# The default `factors` and `size` of each kind.
FACTORIAL_DEFAULTS = {"factorial": ("2x3", 3), "two-level": ("3", 2), "nested": ("3x4", 3)}
TWO_LEVELS = ("-1", "1")


@dataclass(frozen=True)
class FactorialTerm:
    """Its effects vary along `axes`, and sum to 0 along `own_axes`. The last axis is the replicate."""

    axes: tuple[int, ...]
    own_axes: tuple[int, ...]


@dataclass(frozen=True)
class FactorialSpec:
    is_nested: bool
    story: Story
    factors: Sequence[StoryVariable]
    levels: Sequence[Sequence[str]]
    replicate_count: int
    response_range: Bounds
    alpha: Value
    mean_ranks: Sequence[int]
    """The rank of the mean at each level of the first factor, or empty."""
    significant_terms: Sequence[FactorialTerm] | None = None

    @property
    def shape(self) -> list[int]:
        return [*map(len, self.levels), self.replicate_count]

    @property
    def terms(self) -> list[FactorialTerm]:
        """The tested terms, in the order of the table."""
        return [term for term in self._list_sources() if term not in self.error_terms]

    @property
    def error_terms(self) -> list[FactorialTerm]:
        """The replicates or, if there are none, the interactions above `max_unreplicated_order`."""
        sources = self._list_sources()
        if self.replicate_count > 1:
            return sources[-1:]
        return [term for term in sources if len(term.axes) > self.max_unreplicated_order]

    @property
    def max_unreplicated_order(self) -> int:
        """The highest order of interaction that leaves enough degrees of freedom for error."""
        return 1 if len(self.factors) <= 3 else 2

    @property
    def formula(self) -> str:
        return f"{self.story.response.formula_name} ~ {self._format_terms()}"

    @property
    def random_factor_names(self) -> list[str]:
        return [factor.name for factor in self.factors[1:]] if self.is_nested else []

    def get_denominator(self, term: FactorialTerm) -> list[FactorialTerm]:
        """Return the terms that `term` is tested against. Nested factors are random."""
        return [self._list_sources()[len(term.axes)]] if self.is_nested else self.error_terms

    def count_df(self, *terms: FactorialTerm) -> int:
        shape = self.shape
        return sum(prod(shape[axis] - (axis in term.own_axes) for axis in term.axes) for term in terms)

    def iterate_rows(self) -> Iterator[tuple[int, ...]]:
        """Yield each observation's index along every axis."""
        return product(*map(range, self.shape))

    def _list_sources(self) -> list[FactorialTerm]:
        axes = tuple(range(len(self.factors) + 1))
        nested_terms = [FactorialTerm(axes[: axis + 1], (axis,)) for axis in axes]
        subsets = (*combinations(axes[:-1], order + 1) for order in axes[:-1])
        terms = nested_terms[:-1] if self.is_nested else [FactorialTerm(subset, subset) for subset in subsets]
        return terms + nested_terms[-1:] if self.replicate_count > 1 else terms

    def _format_terms(self) -> str:
        names = [
            factor.formula_name
            if all(level[0].isalpha() for level in levels)
            else f"C({factor.formula_name})"
            for factor, levels in zip(self.factors, self.levels, strict=True)
        ]
        if self.is_nested or self.replicate_count > 1:
            return (" / " if self.is_nested else " * ").join(names)
        return " + ".join(names) if self.max_unreplicated_order == 1 else f"({' + '.join(names)})^2"


def parse_factorial_spec(
    kind: str,
    *,
    alpha: Value,
    factors: Any = None,
    size: Any = None,
    significant: Any = None,
    conclusion: str | None = None,
    order: str | None = None,
    range: Any = None,
    story: str | None = None,
    response: str | None = None,
) -> FactorialSpec:
    default_factors, default_size = FACTORIAL_DEFAULTS[kind]
    variables, levels = _parse_factors(default_factors if factors is None else factors, kind == "two-level")
    scenario = Story("") if story is None else parse_story(story)
    if response is not None:
        scenario = replace(scenario, response=StoryVariable.parse_label(response, "--response"))
    check_unique_names([variable.name for variable in (scenario.response, *variables)], "variables")
    min_size = 2 if kind == "nested" else 1
    spec = FactorialSpec(
        kind == "nested",
        scenario,
        variables,
        levels,
        parse_integer_option(
            default_size if size is None else size, "--size", min_size, MAX_OBSERVATION_COUNT
        ),
        parse_bounds((10, 99) if range is None else range, "--range"),
        check_alpha(alpha),
        parse_mean_order(order, levels[0]),
    )
    if (row_count := prod(spec.shape)) > MAX_OBSERVATION_COUNT:
        raise InputError(
            f"--factors and --size give {row_count} observations, and the limit is {MAX_OBSERVATION_COUNT}."
        )
    if conclusion is not None:
        if significant is not None:
            raise InputError("--conclusion sets every test, so it cannot be combined with --significant.")
        is_rejected = validate_choice(conclusion, CONCLUSIONS, "--conclusion") == "reject"
        return replace(spec, significant_terms=spec.terms if is_rejected else [])
    return spec if significant is None else replace(spec, significant_terms=_parse_terms(spec, significant))


def _parse_factors(option_value: Any, is_two_level: bool) -> tuple[list[StoryVariable], list[list[str]]]:
    """Parse a count (`3`), the numbers of levels (`2x3`), or names with levels (`dose=low/high,diet=3`)."""
    entries: list[tuple[str, Any]]
    if isinstance(option_value, Mapping):
        entries = list(option_value.items())
    elif re.fullmatch(r"[0-9]+", text := str(option_value).strip()):
        entries = [
            (name, "")
            for name in ascii_uppercase[: parse_integer_option(text, "--factors", 2, MAX_FACTOR_COUNT)]
        ]
    elif re.fullmatch(r"[0-9]+(?:\s*[x×]\s*[0-9]+)+", text):
        entries = list(zip(ascii_uppercase, re.findall("[0-9]+", text), strict=False))
    else:
        entries = [item.partition("=")[::2] for item in split_items(option_value, "")]
    if not 2 <= len(entries) <= MAX_FACTOR_COUNT:
        raise InputError(
            f"--factors takes 2 to {MAX_FACTOR_COUNT} factors, as in 2x3 or dose=low/high,diet=3."
        )

    variables = [StoryVariable.parse_label(name, "--factors") for name, _ in entries]
    levels = [
        _parse_levels(variable.name, item, is_two_level)
        for variable, (_, item) in zip(variables, entries, strict=True)
    ]
    return variables, levels


def _parse_levels(factor_name: str, option_value: Any, is_two_level: bool) -> list[str]:
    items = split_items(option_value.split("/") if isinstance(option_value, str) else option_value, "")
    if len(items) == 1:
        count = parse_integer_option(items[0] or 2, f"{factor_name} in --factors", 2, MAX_GROUP_COUNT)
        prefix = factor_name if len(factor_name) == 1 else f"{factor_name} "
        items = (
            list(TWO_LEVELS)
            if is_two_level and count == 2
            else [f"{prefix}{index + 1}" for index in range(count)]
        )
    if len(items) > (limit := 2 if is_two_level else MAX_GROUP_COUNT):
        raise InputError(f"--factors gives {factor_name} {len(items)} levels, and the limit here is {limit}.")
    return check_levels([normalize_label(item, "--factors") for item in items], "--factors")


def _parse_terms(spec: FactorialSpec, option_value: Any) -> list[FactorialTerm]:
    """Parse names such as `A,A:B`, or `none`. A nested factor is named alone."""
    terms = {":".join(spec.factors[axis].name for axis in term.own_axes): term for term in spec.terms}
    names_by_factors = {frozenset(name.split(":")): name for name in terms}
    names = [
        names_by_factors.get(frozenset(map(str.strip, item.split(":"))), item)
        for item in split_items(option_value, "")
    ]
    return (
        []
        if names == ["none"]
        else [terms[validate_choice(name, list(terms), "--significant")] for name in names]
    )
