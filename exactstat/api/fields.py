"""Typed attributes and tables of results, which convert internal values to sympy when they are read.

class CoefficientRow(ResultRow):
    term = Field[str]()
    estimate = Field[Number]()
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Self, cast, overload

lazy import sympy

from exactstat.api.result import REPORT_DIGITS
from exactstat.arithmetic.rounding import to_sympy
from exactstat.arithmetic.value import Undefined, Value
from exactstat.errors import InputError, suggest_choices
from exactstat.render.display import Displayable
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.value_formatting import TableFormatter

type Number = sympy.Expr | Undefined

# Row names omit the wrappers of `C(group)` and `(Intercept)`.
_R_WRAPPER_PATTERN = re.compile(r"\bC\(([^(),]+)(?:,[^()]*)?\)|^\((Intercept)\)$")
_NUMERAL_PATTERN = re.compile(r"-?[\d./]+")
_KEY_FIELD_NAMES = ("term", "source", "level")


def convert_to_public(item: object) -> Any:
    """Convert each `Value` in `item` to sympy, each mapping to a `RowMapping` and each sequence to a list."""
    if isinstance(item, Value):
        return to_sympy(item)
    if isinstance(item, Mapping):
        return RowMapping(item)
    if isinstance(item, Sequence) and not isinstance(item, str):
        return [convert_to_public(element) for element in item]
    return item


class Field[T]:
    """A read-only attribute: `convert` applied to the attribute of the same name of the owner's `_source`.

    The name is also a JSON key, so it is public in the internal dataclass too. Expose any other attribute
    with a property. For a nested row, `convert` is its `ResultRow` class, or that class's `wrap_all` for a
    list.
    """

    def __init__(self, convert: Callable[[Any], T] = convert_to_public) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Self | T:
        return self if instance is None else self._convert(getattr(instance._source, self._name))


def list_field_names(owner: type) -> list[str]:
    """Return the names of the `Field` attributes of `owner`, in order of declaration."""
    members = (*vars(base).items() for base in reversed(owner.__mro__))
    return [name for name, member in members if isinstance(member, Field)]


class ResultRow(Displayable):
    """The public view of one internal dataclass instance. A subclass declares its `Field` attributes."""

    def __init__(self, source: object) -> None:
        self._source = source

    @classmethod
    def wrap_all(cls, sources: Iterable[object]) -> list[Self]:
        return [cls(source) for source in sources]

    def _get_values(self) -> dict[str, Any]:
        return {name: getattr(self._source, name) for name in list_field_names(type(self))}

    def __reduce__(self) -> tuple[Any, ...]:
        # The other fields of the source can refer to the entire fit.
        return type(self), (SimpleNamespace(self._get_values()),)

    def _build_display(self) -> Document:
        return _build_table({"": self})


class RowKeyError(InputError, KeyError):
    __str__ = InputError.__str__


class RowMapping[T](Mapping[str, T], Displayable):
    """An ordered mapping that also accepts an index, unless its keys are numerals."""

    def __init__(self, rows: Mapping[str, T | Value]) -> None:
        self._rows = rows

    def __getitem__(self, key: str | float) -> T:
        is_index = isinstance(key, int) and not any(map(_NUMERAL_PATTERN.fullmatch, self._rows))
        name = list(self._rows)[int(key)] if is_index and -len(self) <= int(key) < len(self) else str(key)
        if name not in self._rows:
            name = _R_WRAPPER_PATTERN.sub(r"\1\2", name)
        if name not in self._rows:
            raise RowKeyError(f"There is no {name!r} in this result. {suggest_choices(name, self._rows)}")
        return cast(T, convert_to_public(self._rows[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def _build_display(self) -> Document:
        return _build_table(self._rows)

    def to_pandas(self) -> Any:
        """Return a data frame of sympy values, with None for an undefined value."""
        return build_data_frame(self._rows.values(), list(self._rows))


def build_data_frame(rows: Iterable[object], index: Sequence[str] | None = None) -> Any:
    def convert_cell(item: object) -> Any:
        return None if isinstance(item, Undefined) else convert_to_public(item)

    records = [{name: convert_cell(item) for name, item in _get_cells(row).items()} for row in rows]
    return import_module("pandas").DataFrame(records, index=index, dtype=object)


def _get_cells(row: object) -> dict[str, Any]:
    """Return the internal values of `row` by column name, without the field that is its key."""
    values = row._get_values() if isinstance(row, ResultRow) else {"value": row}
    return {name: item for name, item in values.items() if name not in _KEY_FIELD_NAMES}


def _build_table(rows: Mapping[str, object]) -> Document:
    def format_cell(item: Any) -> Any:
        return item if item is None or type(item) is int or isinstance(item, Value) else str(item)

    if not rows:
        return Document("", [])
    printer = TableFormatter(REPORT_DIGITS)
    header = ["", *_get_cells(next(iter(rows.values())))]
    body = [[name, *map(format_cell, _get_cells(row).values())] for name, row in rows.items()]
    return Document("", [*printer.build_table(header, body), *printer.build_footnotes()])
