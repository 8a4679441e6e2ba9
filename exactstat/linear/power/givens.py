"""Parse and validate the NAME=VALUE inputs of a power calculation."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from exactstat.arithmetic.parsing import quote_text, split_list, to_probability, to_rational
from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, format_list

MAX_COUNT = 10**9
MAX_LIST_LENGTH = 1000
MAX_MAGNITUDE = 10**50

LIST_NAMES = ("means", "sizes", "levels")

_MIN_COUNTS = {
    **dict.fromkeys(("k", "b", "n", "n_per_group", "n_per_cell", "levels"), 2),
    **dict.fromkeys(("sizes", "predictors", "dropped", "df_error"), 1),
}
_POSITIVE_NAMES = ("sd", "MSE", "sd_x", "Sxx", "se_b1")
_SIGNED_NAMES = ("means", "difference", "b1", "effect_size")
_PROBABILITY_NAMES = ("power", "R2", "R2_full", "R2_reduced")

_ALIASES = {
    "sigma": "sd",
    "s": "sd",
    "variance": "MSE",
    "effects": "means",
    "groups": "k",
    "blocks": "b",
    "delta": "difference",
    "slope": "b1",
    "range": "max_difference",
}


@dataclass
class PowerGivens:
    scalars: dict[str, Value] = field(default_factory=dict)
    lists: dict[str, list[Value]] = field(default_factory=dict)
    term: str | None = None


def parse_givens(
    assignments: Sequence[tuple[str, Any]], model_name: str, names: Collection[str]
) -> PowerGivens:
    """Parse the (identifier, value) `assignments`. `names` are those that the model accepts."""
    names_by_identifier = {name.casefold(): name for name in names}
    names_by_identifier |= {alias: name for alias, name in _ALIASES.items() if name in names}
    givens, seen_names = PowerGivens(), set()
    for identifier, argument in assignments:
        if (name := names_by_identifier.get(identifier.casefold())) is None:
            hint = " Give alpha as --alpha." if identifier == "alpha" else ""
            raise InputError(
                f"power {model_name} has no quantity {quote_text(identifier)}. "
                f"It takes {format_list(names, max_count=len(names))}.{hint}"
            )
        if name in seen_names:
            raise InputError(f"{name} is given twice. Remove {identifier}.")
        seen_names.add(name)
        if name == "term":
            givens.term = str(argument)
        elif name in LIST_NAMES:
            givens.lists[name] = _parse_list(name, split_list(argument))
        else:
            givens.scalars[name] = _parse_number(name, argument)
    return givens


def _parse_list(name: str, items: Iterable[Any]) -> list[Value]:
    values = [_parse_number(name, item) for item in items]
    if not 2 <= len(values) <= MAX_LIST_LENGTH:
        raise InputError(
            f"{name} needs 2 to {MAX_LIST_LENGTH:,} numbers separated by commas, and has {len(values):,}."
        )
    return values


def _parse_number(name: str, argument: Any) -> Value:
    try:
        value = Rational(to_probability(argument) if name in _PROBABILITY_NAMES else to_rational(argument))
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from None

    if name in _MIN_COUNTS:
        is_valid = value.fraction.q == 1 and _MIN_COUNTS[name] <= value <= MAX_COUNT
        requirement = f"an integer from {_MIN_COUNTS[name]} to {MAX_COUNT:,}"
    elif name in _PROBABILITY_NAMES:
        is_valid, requirement = 0 <= value < 1, "at least 0 and below 1, as in 0.8"
    elif value.compute_sign() and not 1 <= abs(value) * MAX_MAGNITUDE <= MAX_MAGNITUDE**2:
        is_valid, requirement = False, "from 1e-50 to 1e50 in size"
    elif name in _POSITIVE_NAMES:
        is_valid, requirement = value > 0, "above 0"
    else:
        is_valid, requirement = name in _SIGNED_NAMES or value >= 0, "at least 0"
    if not is_valid:
        raise InputError(f"{name} must be {requirement}, not {quote_text(str(argument))}.")
    return value
