"""Navigate the record of any result by paths such as `table[dose].f`. The names are those of its JSON."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactstat.arithmetic.parsing import quote_text
from exactstat.arithmetic.value import Undefined, Value
from exactstat.errors import InputError, format_list, suggest_choices

MAX_CELL_COUNT = 400

# The fields that name a row. A row that has none is named by its position, from 1.
_KEY_FIELD_NAMES = ("term", "source", "level", "first", "second")
# Fields that restate the question, so that a whole row is asked for without them.
_AUXILIARY_FIELD_NAMES = ("error_df", "null_value", "observation", "observed", "row", "weights")
_STEP = re.compile(r"\s*+(?:\[(?P<key>(?:[^\[\]]|\[[^\[\]]*+\])++)\]|(?:^|\.)(?P<field>\w++))\s*+")


@dataclass(frozen=True, eq=False)
class RecordNode:
    """A mapping, a dataclass, a list or a scalar in a record. A callable `content` is evaluated on demand."""

    content: Any
    label: str = ""
    parent: RecordNode | None = None

    @cached_property
    def item(self) -> Any:
        return self.content() if callable(self.content) else self.content

    @property
    def is_list(self) -> bool:
        return isinstance(self.item, Sequence) and not isinstance(self.item, str)

    @property
    def is_scalar(self) -> bool:
        item = self.item
        is_container = self.is_list or isinstance(item, Mapping) or dataclasses.is_dataclass(item)
        return isinstance(item, Value) or not is_container

    @property
    def is_number(self) -> bool:
        return isinstance(self.item, Value | int) and not isinstance(self.item, Undefined | bool)

    @cached_property
    def path(self) -> str:
        if self.parent is None or not self.parent.path:
            return self.label
        is_key = self.parent.is_list or isinstance(self.parent.item, Mapping)
        return self.parent.path + (f"[{self.label}]" if is_key else f".{self.label}")

    @property
    def labels(self) -> list[str]:
        return [] if self.parent is None else [*self.parent.labels, self.label]

    @cached_property
    def children(self) -> dict[str, RecordNode]:
        item = self.item
        if self.is_scalar:
            entries = []
        elif self.is_list:
            entries = list(zip(_label_rows(item), item, strict=True))
        elif isinstance(item, Mapping):
            entries = [(str(key), child) for key, child in item.items()]
        else:
            entries = [
                (field.name, getattr(item, field.name)) for field in dataclasses.fields(item) if field.repr
            ]
        return {label: RecordNode(child, label, self) for label, child in entries}

    def get_descendant(self, *steps: str | int) -> RecordNode:
        """Follow `steps`: indices, and attribute names, which may be internal ones."""
        node = self
        for step in steps:
            if isinstance(step, int):
                node = list(node.children.values())[step]
            else:
                node = node.children.get(step) or RecordNode(getattr(node.item, step), step, node)
        return node

    def find_child(self, key: str) -> RecordNode | None:
        """Return the child named `key` or, in a list whose rows have no numeric names, at position `key`."""
        if key in self.children:
            return self.children[key]
        matches = [
            child for label, child in self.children.items() if _normalize_key(label) == _normalize_key(key)
        ]
        if not matches and self.is_list and not any(re.match(r"-?[0-9]", label) for label in self.children):
            matches = [
                child for position, child in enumerate(self.children.values(), 1) if str(position) == key
            ]
        return matches[0] if len(matches) == 1 else None

    def iterate_numbers(self) -> Iterator[RecordNode]:
        """Yield the defined numbers below this node, except in auxiliary fields."""
        if self.is_number:
            yield self
        is_row = dataclasses.is_dataclass(self.item)
        for label, child in self.children.items():
            if not (is_row and label in _AUXILIARY_FIELD_NAMES):
                yield from child.iterate_numbers()


def split_path(text: str) -> list[tuple[str, bool]]:
    """Split `text` into steps. Each is a name, and whether it was in square brackets."""
    steps, position = [], 0
    while position < len(text):
        if (match := _STEP.match(text, position)) is None:
            raise InputError(f"{quote_text(text)} is not a name such as SSE, F[dose] or coefficients[x].t.")
        steps.append((match["field"] or match["key"].strip(), not match["field"]))
        position = match.end()
    return steps


def select_children(nodes: Sequence[RecordNode], key: str, is_bracketed: bool) -> list[RecordNode]:
    """Select `key` in each of `nodes`. In a list, a name after a dot selects that field of every row."""
    selected = []
    for node in nodes:
        has_only_lists = bool(node.children) and all(child.is_list for child in node.children.values())
        if not is_bracketed and (node.is_list or (has_only_lists and key not in node.children)):
            selected += select_children(list(node.children.values()), key, is_bracketed)
        elif child := node.find_child(key):
            selected.append(child)
        elif node.is_scalar:
            raise InputError(f"{node.path} is a single value, and has no {key!r}.")
        else:
            raise InputError(f"{node.path} has no {key!r}. {describe_choices(key, list(node.children))}")
    return selected


def describe_choices(name: str, choices: Sequence[str]) -> str:
    """List all of `choices`, after those that resemble `name`."""
    suggestion = suggest_choices(name, choices)
    listing = f"The names are {format_list(choices, max_count=120)}." if choices else "It is empty."
    return f"{suggestion} {listing}" if suggestion.endswith("?") else listing


def _label_rows(rows: Sequence[object]) -> list[str]:
    keys = ([getattr(row, name, None) for name in _KEY_FIELD_NAMES] for row in rows)
    labels = [",".join(item for item in key if isinstance(item, str)) for key in keys]
    if all(labels) and len(set(labels)) == len(labels):
        return labels
    return [str(position) for position in range(1, len(rows) + 1)]


def _normalize_key(key: str) -> tuple[str, ...]:
    """Ignore case, spaces, backticks, `C()`, and the order of the factors of an interaction."""
    key = re.sub(r"\bC\(([^(),]+)\)|^\((Intercept)\)$", r"\1\2", key)
    return tuple(sorted(re.sub(r"[\s`]", "", key).casefold().split(":")))
