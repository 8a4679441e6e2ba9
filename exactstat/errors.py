"""The exception for invalid user input, and helpers that format its messages."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class InputError(ValueError):
    """Invalid user input. The message gives the location, the cause and how to correct it."""


def insert_separators[Item](
    items: Iterable[Item], separator: str = ", ", last_separator: str | None = None
) -> list[Item | str]:
    """Return `items` with `separator` between them, and `last_separator`, if given, before the last."""
    parts = [part for item in items for part in (separator, item)][1:]
    if last_separator is not None and len(parts) > 1:
        parts[-2] = last_separator
    return parts


def format_list(items: Iterable[str], conjunction: str = "and", max_count: int = 12) -> str:
    """Join `items` as `a, b and c`. Items past `max_count` are replaced by their count."""
    items = list(items)
    if len(items) > max_count:
        items = [*items[:max_count], f"{len(items) - max_count} more"]
    return "".join(insert_separators(items, last_separator=f" {conjunction} "))


def suggest_choices(text: str, choices: Iterable[str]) -> str:
    """Return a sentence that lists the `choices` closest to `text`, or all of them if none is close."""
    choices = list(choices)
    close_matches = get_close_matches(
        text.casefold(), {choice.casefold() for choice in choices}, n=3, cutoff=0.7
    )
    suggestions = [
        repr(choice) for folded in close_matches for choice in choices if choice.casefold() == folded
    ]
    if suggestions:
        return f"Did you mean {format_list(suggestions, 'or')}?"
    return f"Choose from {format_list(map(repr, choices))}." if choices else ""
