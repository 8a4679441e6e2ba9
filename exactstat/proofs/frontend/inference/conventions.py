"""Load the standard models of `conventions.toml` and the prose cues of `cues.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

type Cue = Literal[
    "defines",
    "assumes",
    "requires",
    "concludes",
    "solves",
    "restricts",
    "example",
    "nonstandard",
    "normal",
    "independent",
    "specializes",
    "qualifies",
    "null",
    "asymptotic",
    "denies",
    "deficient",
    "full_rank",
    "hypothetical",
    "other_matrix",
    "noncentrality",
    "noncentrality_sum",
    "noncentrality_half",
    "noncentrality_root",
]


@dataclass(frozen=True)
class ConventionalQuantity:
    """`indexed`, `bare` and `called` limit it to uses with indices, without them, or with arguments."""

    pattern: str
    lines: list[str]
    random: str = ""
    free: str = ""
    phrase: str = ""
    when: str = ""
    primitive: bool = False
    universal: bool = False
    weak: bool = False
    rare: bool = False
    indexed: bool = False
    bare: bool = False
    called: bool = False


@dataclass(frozen=True)
class Option:
    """`lines` are assumed, and `overrides` replace declarations. Recent prose must match `mention`."""

    name: str
    wording: str
    lines: str = ""
    overrides: tuple[str, ...] = ()
    stated: str = ""
    mention: str = ""


@dataclass(frozen=True)
class ModelTemplate:
    """`core` holds the names that every step of the model declares."""

    core: str
    defaults: Mapping[str, str]
    equations: tuple[re.Pattern[str], ...]
    evidence: tuple[re.Pattern[str], ...]
    quantities: tuple[ConventionalQuantity, ...]
    options: tuple[Option, ...]


@cache
def _load_table(file_name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file_name).read_text(encoding="utf-8"))


@cache
def load_template(kind: str) -> ModelTemplate:
    tables = _load_table("conventions.toml")
    table = tables[kind]
    sections = [table, *(tables[name] for name in table["includes"])]
    quantities = [ConventionalQuantity(**entry) for section in sections for entry in section["quantity"]]
    return ModelTemplate(
        table["core"],
        table.get("defaults", {}),
        tuple(map(re.compile, table.get("equations", ()))),
        tuple(map(re.compile, table.get("evidence", ()))),
        tuple(sorted(quantities, key=lambda quantity: (not quantity.primitive, quantity.rare))),
        tuple(
            Option(**entry)
            for section in sections
            if section is not tables["linear"] or kind == "linear"
            for entry in section.get("option", ())
        ),
    )


def get_cue(cue: Cue) -> str:
    return str(_load_table("cues.toml")[cue])


# Each step of a section searches the same prose.
@lru_cache(maxsize=4096)
def find_cue(cue: Cue, text: str) -> str:
    """Return the first words of `text` that match `cue`, or an empty string."""
    match = re.search(get_cue(cue), text, re.IGNORECASE)
    return match[0] if match else ""
