"""The options that tell the reader how to interpret a data source."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

from exactstat.errors import InputError

UNBOUNDED = sys.maxsize

_RANGE = re.compile(r"([0-9]{0,15}) *(\.\.)? *([0-9]{0,15})")


class DataKeywords(TypedDict, total=False):
    """The keywords of every function that reads data. A list of names may be one comma-separated string."""

    sheet: str | int | None
    encoding: str | None
    header: int | str | None
    names: str | Sequence[str] | None
    rows: str | None
    columns: str | Sequence[str | int] | None
    decimal: str | None
    labels: str | Sequence[str] | None


@dataclass(frozen=True)
class ReadOptions:
    """Validated `DataKeywords`. `rows` holds ranges of source line numbers, and `--rows all` is one range."""

    sheet: str | int | None = None
    encoding: str | None = None
    header: int | None = None
    names: tuple[str, ...] = ()
    rows: tuple[range, ...] = ()
    columns: tuple[str, ...] = ()
    decimal: str | None = None
    labels: tuple[str, ...] = ()

    @classmethod
    def from_keywords(cls, **keywords: Unpack[DataKeywords]) -> ReadOptions:
        if unknown := keywords.keys() - DataKeywords.__optional_keys__:
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
        if (decimal := keywords.get("decimal")) not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {decimal!r}.")
        return cls(
            sheet=keywords.get("sheet"),
            encoding=keywords.get("encoding"),
            header=_parse_header(keywords.get("header")),
            names=_parse_names("--names", keywords.get("names")),
            rows=_parse_rows(keywords.get("rows")),
            columns=_parse_names("--columns", keywords.get("columns")),
            decimal=decimal,
            labels=_parse_names("--labels", keywords.get("labels")),
        )

    @property
    def first_row(self) -> int:
        """The first line of `rows`, or 0 if it has no lower bound."""
        return min((rows.start for rows in self.rows), default=0)

    @property
    def last_row(self) -> int:
        return max((rows.stop for rows in self.rows), default=UNBOUNDED) - 1

    @property
    def has_explicit_end(self) -> bool:
        """Whether `rows` says where the data end, so that notes and summary rows are not looked for."""
        return self.last_row < UNBOUNDED - 1 or self.selects_all_rows

    @property
    def selects_all_rows(self) -> bool:
        return self.rows == (range(UNBOUNDED),)

    def reject_inapplicable(self, source_kind: str, *option_names: str) -> None:
        for name in option_names:
            if getattr(self, name) not in (None, ()):
                raise InputError(f"--{name} does not apply to {source_kind}. Leave it out.")


def parse_range(text: str) -> range | None:
    """Parse `3`, `3..8`, `3..` or `..8`, with inclusive bounds from 1. Return None for any other text."""
    if not (match := _RANGE.fullmatch(text.strip())):
        return None
    first, dots, last = match.groups()
    if not dots:
        if not first or last:
            return None
        last = first
    if (first and not int(first)) or (last and int(last) < int(first or 1)):
        return None
    return range(int(first or 0), int(last) + 1 if last else UNBOUNDED)


def _parse_rows(value: object) -> tuple[range, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        ranges = [parse_range(part) for part in (".." if value.strip() == "all" else value).split(",")]
        if None not in ranges:
            return tuple(filter(None, ranges))
    raise InputError(f"--rows takes line numbers such as '2..20' or '2..6,8..', or 'all', not {value!r}.")


def _parse_header(value: object) -> int | None:
    if value is None:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,14}", str(value).strip()):
        raise InputError(
            f"--header takes a line number from 1, not {value!r}. For a file without a header, use --names."
        )
    return int(str(value))


def _parse_names(option: str, value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    names = tuple(str(item).strip() for item in items)
    if not names or not all(names) or len(set(names)) < len(names):
        raise InputError(f"{option} takes distinct, non-empty names such as 'A,B,C', not {value!r}.")
    return names
