"""The base classes of results, with their JSON, reports, saving and pickling."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from os import PathLike
from typing import Any, Self
lazy import json

from exactstat.arithmetic.rounding import MAX_FRACTION_DIGITS, check_digits, get_exact_form, round_value
from exactstat.arithmetic.value import Symbolic, Undefined, Value
from exactstat.errors import InputError
from exactstat.inputs import resolve_input_paths
from exactstat.render.display import Displayable
lazy from exactstat.render.document import Document
lazy from exactstat.render.files import infer_format, write_atomically
lazy from exactstat.solutions.sections import WorkedSolution

REPORT_DIGITS = 6
JSON_DIGITS = 15


class Recomputable:
    """An object that is pickled as its constructor call, so that it loses no precision.

    Lazy values hold closures, which cannot be pickled. The constructor's arguments must therefore be the
    inputs of the computation, already loaded: never a path or an iterator.
    """

    _constructor_call: Callable[[], Any]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        instance = super().__new__(cls)
        instance._constructor_call = partial(cls, *arguments, **keywords)
        return instance

    def __reduce__(self) -> tuple[Any, ...]:
        return self._constructor_call, ()


class Result(Recomputable, Displayable, ABC):
    _input_paths: frozenset[str] = frozenset()
    """The files that neither this result nor one of its documents may be saved over."""

    @abstractmethod
    def _build_record(self) -> Mapping[str, Any]:
        """Return the JSON structure as dicts, lists and dataclasses, with each number still a `Value`."""

    @abstractmethod
    def _build_report(self, digits: int) -> Document: ...

    @property
    def status(self) -> int:
        """The command's exit status: 0 for success, 1 if a statement is false, 3 if undecided."""
        return 0

    def report(self, digits: int = REPORT_DIGITS) -> Document:
        """Return the command's report as a document, with `digits` significant digits."""
        return self._attach_inputs(self._build_report(check_digits(digits)))

    def _attach_inputs(self, document: Document, notation: str | PathLike[str] | None = None) -> Document:
        return dataclasses.replace(document, input_paths=self._input_paths | resolve_input_paths(notation))

    def to_dict(self, digits: int = JSON_DIGITS, *, exact: bool = False) -> dict[str, Any]:
        """Return the command's JSON. If `exact` is true, fractions have no length limit."""
        return serialize_record(self._build_record(), digits, exact=exact)

    def to_json(self, digits: int = JSON_DIGITS, *, exact: bool = False) -> str:
        return json.dumps(self.to_dict(digits, exact=exact), indent=2) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report or the JSON to `path`, whose extension selects the format."""
        if infer_format(path) == "json":
            write_atomically(path, self.to_json().encode(), self._input_paths)
        else:
            self.report().save(path)

    def _build_display(self) -> Document:
        return self.report()


class WorkedResult(Result):
    """A result that also has a worked solution."""

    @abstractmethod
    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document: ...

    def steps(
        self,
        digits: int = REPORT_DIGITS,
        notation: str | PathLike[str] | None = None,
        *,
        only: str | Iterable[str] | None = None,
        title: str | None = None,
        heading_level: int = 1,
        exact: bool = False,
    ) -> Document:
        """Return the worked solution.

        `notation` is the name of a built-in notation or the path of a notation file. `only` lists the
        sections or quantities to show. `heading_level` is the title's level. `exact` adds long fractions.
        """
        if only is None:
            document = self._build_steps(check_digits(digits), notation)
        else:
            names = only.split(",") if isinstance(only, str) else list(only)
            document = self._build_selected_steps(check_digits(digits), notation, names)
        if exact and isinstance(document, WorkedSolution):
            document = document.show_long_fractions()
        if title is not None:
            document = dataclasses.replace(document, title=title)
        return self._attach_inputs(document.shift_headings(heading_level), notation)

    def _build_selected_steps(
        self, digits: int, notation: str | PathLike[str] | None, names: list[str]
    ) -> Document:
        document = self._build_steps(digits, notation)
        if not isinstance(document, WorkedSolution):
            raise InputError("--only does not apply: this worked solution has no sections.")
        return document.select_parts(names)


def serialize_record(record: Mapping[str, Any], digits: int, *, exact: bool) -> dict[str, Any]:
    """Convert each `Value` in `record` to a JSON number, and list the reasons for the undefined ones."""
    serializer = _JsonSerializer(check_digits(digits), None if exact else MAX_FRACTION_DIGITS)
    serialized = dict(serializer.serialize_item(record))
    return (
        serialized | {"undefined": list(serializer.undefined_reasons)}
        if serializer.undefined_reasons
        else serialized
    )


@dataclasses.dataclass
class _JsonSerializer:
    """Convert each `Value` to a JSON number, and collect the reason for each null."""

    digits: int
    max_fraction_length: int | None
    undefined_reasons: dict[str, None] = dataclasses.field(default_factory=dict)

    def serialize_item(self, item: Any) -> Any:
        if isinstance(item, Value):
            return self._serialize_number(item)
        if item is None or isinstance(item, (str, int)):
            return item
        if dataclasses.is_dataclass(item):
            return {
                name: self.serialize_item(getattr(item, name)) for name in _list_public_fields(item.__class__)
            }
        if isinstance(item, Mapping):
            return {key: self.serialize_item(element) for key, element in item.items()}
        return [self.serialize_item(element) for element in item] if isinstance(item, Sequence) else item

    def _serialize_number(self, value: Value) -> dict[str, str | None] | None:
        if isinstance(value, Undefined):
            self.undefined_reasons[value.reason] = None
            return None
        exact = get_exact_form(value, self.max_fraction_length)
        return {
            "exact": None if exact is None else repr(exact),
            "decimal": None if isinstance(value, Symbolic) else str(round_value(value, self.digits)),
        }


def get_public_fields(row: Any) -> dict[str, Any]:
    """Return the fields of the dataclass `row` by name, except the internal ones (`repr=False`)."""
    return {name: getattr(row, name) for name in _list_public_fields(row.__class__)}


@cache
def _list_public_fields(row_type: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(row_type) if field.repr]
