"""Resolve the identifiers that a user passes to `solve` to statistic definitions."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.relations.problems.definitions import DEFINITIONS_BY_MODEL
from exactstat.relations.statistics import StatisticDefinition

MAX_GROUP_COUNT = 50

# Aliases that apply to one model only.
_MODEL_ALIASES = {
    "one-way": {
        **dict.fromkeys(("ssb", "ssm", "ssreg"), "SSTR"),
        **dict.fromkeys(("msb", "msm"), "MSTR"),
        "dfb": "df_treatment",
        "t": "t_1_2",
    },
    "random": {"ssb": "SSTR", "msb": "MSTR", "dfb": "df_treatment", "sigma2": "MSE"},
    "random-nested": {"ssba": "SSB", "msba": "MSB"},
    "regression": {
        **dict.fromkeys(("x", "x0"), "x1"),
        **dict.fromkeys(("df1", "dfr", "dfm"), "predictors"),
        "slope": "b1",
        "seslope": "se_b1",
        "intercept": "b0",
        "s2": "MSE",
    },
}

# Identifiers that textbooks define differently, and their candidate statistics.
_AMBIGUOUS_IDENTIFIERS = {
    "p": ("p_value", "predictors", "parameters", "k"),
    "k": ("predictors", "parameters", "a", "block_size"),
    "ess": ("SSR", "SSTR", "SSE", "SSE_full", "SS_extra"),
    "df": ("df_error", "df_total"),
    "se": ("s", "se_b1", "se_difference"),
}

_SECOND_MOMENTS = {"xy": ("Sxy", "covariance"), "xx": ("Sxx", "var_x"), "yy": ("Syy", "var_y")}

# Identifiers that take a list, with one value for each index of the key.
_LIST_IDENTIFIERS = {
    "mean#": ("means",),
    "sum#": ("sums", "totals"),
    "n#": ("sizes", "ns"),
    "sd#": ("sds",),
    "var#": ("variances", "vars"),
    "block_mean#": ("blockmeans",),
    "block_sum#": ("blocksums", "blocktotals"),
    "SS_x#": ("sequential",),
}

_TRANSLITERATION = str.maketrans(
    {"Σ": "sum", "∑": "sum", "β": "beta", "η": "eta", "ω": "omega", "\u0304": "bar", "\u0302": "hat"}
)


def get_definitions(model: str) -> dict[str, StatisticDefinition]:
    if model not in DEFINITIONS_BY_MODEL:
        raise InputError(f"There is no model {model!r}. {suggest_choices(str(model), DEFINITIONS_BY_MODEL)}")
    return DEFINITIONS_BY_MODEL[model]


def parse_index(index: str) -> list[int]:
    """Return the group or term numbers in `index`, such as [1, 2] for "1_2"."""
    return [int(number) for number in index.split("_") if number]


def find_list_key(identifier: str, model: str) -> str | None:
    """Return the indexed key for a list `identifier`, such as "mean#" for "means"."""
    keys = (
        key
        for key in get_definitions(model)
        if _normalize_identifier(identifier) in _LIST_IDENTIFIERS.get(key, ())
    )
    return next(keys, None)


@lru_cache(maxsize=4096)
def resolve_identifier(identifier: str, model: str) -> tuple[StatisticDefinition, str]:
    """Return the definition and the index (or "") of `identifier`, ignoring case and underscores."""
    definitions = get_definitions(model)
    candidates = [
        candidate
        for candidate in _AMBIGUOUS_IDENTIFIERS.get(_normalize_identifier(identifier), ())
        if candidate.replace("1", "#") in definitions
    ]
    if len(candidates) > 1 and identifier.casefold() != "s_e":
        raise InputError(
            f"Books give the name {identifier} several meanings. Write {format_list(candidates, 'or')}."
        )

    # Books write s_xy for the covariance and S_xy for the sum of products, so letter case matters.
    if (moment := re.fullmatch(r"s_?\{?(xy|xx|yy)\}?", identifier)) and "Sxy" in definitions:
        total, mean = _SECOND_MOMENTS[moment[1]]
        raise InputError(
            f"Books use {identifier} both for a sum over the data and for that sum divided by n − 1. "
            f"Write {total} or {mean}."
        )

    if variance := re.fullmatch(r"s_?([0-9]*|p|e)(?:\^2|²)", identifier, re.IGNORECASE):
        canonical = f"var{variance[1]}" if variance[1].isdigit() else "MSE"
    else:
        canonical = unicodedata.normalize("NFKD", identifier).translate(_TRANSLITERATION)
    canonical = _MODEL_ALIASES.get(model, {}).get(_normalize_identifier(canonical), canonical)
    numbers = [str(int(number)) for number in re.findall(r"[0-9]{1,9}", canonical)]
    for lookup_key, index in (
        (_normalize_identifier(canonical), ""),
        (_normalize_identifier(re.sub(r"[0-9]+", "#", canonical)), "_".join(numbers)),
    ):
        for definition in definitions.values():
            if "#" not in canonical and lookup_key in map(
                _normalize_identifier, (definition.key, *definition.aliases.split())
            ):
                _check_index(identifier, definition, numbers if index else [])
                return definition, index
    raise InputError(
        f"The {model} model has no quantity {identifier!r}. "
        f"{suggest_choices(identifier, _list_example_identifiers(definitions))}"
    )


def _check_index(identifier: str, definition: StatisticDefinition, numbers: list[str]) -> None:
    min_index = 0 if definition.key.endswith("b#") else 1
    if not all(min_index <= int(number) <= MAX_GROUP_COUNT for number in numbers):
        raise InputError(
            f"The index of {identifier} is out of range. "
            f"Number groups and predictors from 1 to {MAX_GROUP_COUNT}."
        )
    if len(numbers) == 2 and int(numbers[0]) >= int(numbers[1]):
        raise InputError(f"{identifier} must name two groups, the lower number first, as in difference_1_2.")


def _list_example_identifiers(keys: Iterable[str]) -> list[str]:
    return [key.replace("#_#", "1_2").replace("#", "1") for key in keys]


def _normalize_identifier(identifier: str) -> str:
    return re.sub(r"[\s_^()-]", "", identifier.casefold())
