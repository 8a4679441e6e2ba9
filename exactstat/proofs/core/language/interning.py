"""Hash-consing: one object for each distinct term, so that it is evaluated and translated once.

The table is scoped to one document. A process-wide one would make the work budgets, and so the verdicts,
depend on the documents that were checked earlier.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

_active_table: ContextVar[dict[object, Any] | None] = ContextVar("interning table", default=None)


@contextmanager
def intern_terms() -> Iterator[None]:
    """In this context, constructors of `Interned` classes return the same object for equal arguments."""
    token = _active_table.set({})
    try:
        yield
    finally:
        _active_table.reset(token)


class Interned:
    """The base of immutable dataclasses whose arguments are hashable."""

    _has_derived_fields = False

    def __new__(cls, *arguments: Hashable, **keywords: Hashable) -> Self:
        instance, table = super().__new__(cls), _active_table.get()
        # Unpickling and copying pass no arguments, and set the fields afterwards.
        if table is None or keywords or not arguments:
            return instance
        interned_instance: Self = table.setdefault((cls, arguments), instance)
        return interned_instance

    def __post_init__(self) -> None:
        # Python calls `__init__` on a reused instance too.
        if not self._has_derived_fields:
            self._derive_fields()
            self._has_derived_fields = True

    def _derive_fields(self) -> None:
        """Compute the fields that are not arguments."""
        raise NotImplementedError
