"""The templates of the built-in kinds of exercise, one Markdown file each."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files
from typing import Any

import yaml

from exactstat.exercises.generators.exercises import ALL_KINDS
from exactstat.exercises.specification import validate_choice
from exactstat.exercises.templates.model import SettingValue, Template
from exactstat.exercises.templates.parser import parse_template


def is_kind_name(text: str) -> bool:
    """Return whether `text` is a kind, or a misspelling of one, rather than a path or a template."""
    return text in ALL_KINDS or (bool(re.fullmatch(r"[\w -]+", text)) and not os.path.isfile(text))


def format_bundled_template(kind: str, options: Mapping[str, Any]) -> str:
    """Return the text of the template of `kind`, with `options` under `generate` in its header."""
    text = files(__name__).joinpath(f"{validate_choice(kind, ALL_KINDS, 'The kind')}.md").read_text("utf-8")
    settings = {
        "generate": {"kind": kind, **{name: _convert_option(value) for name, value in options.items()}}
    }
    header = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=math.inf)
    return text.replace(f"generate: {kind}\n", header)


def load_bundled_template(kind: str, options: Mapping[str, Any]) -> Template:
    return replace(parse_template(format_bundled_template(kind, options), kind), is_bundled=True)


def _convert_option(value: Any) -> SettingValue:
    if isinstance(value, Mapping):
        return {str(name): _convert_option(item) for name, item in value.items()}
    return list(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)
