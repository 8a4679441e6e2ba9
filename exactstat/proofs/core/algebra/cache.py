"""Memoization that is scoped to one owner.

Atoms compare by their text, which identifies them only within one set of givens and only if they are well
formed. A process-wide cache could therefore return an unchecked value to the kernel.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from exactstat.proofs.core.work import charge_budget

type Cache = dict[Hashable, Any]

_active_cache: ContextVar[Cache | None] = ContextVar("algebra cache", default=None)


@contextmanager
def use_cache(cache: Cache) -> Iterator[None]:
    """Store the results of memoized functions in `cache`. Outside this context nothing is stored."""
    token = _active_cache.set(cache)
    try:
        yield
    finally:
        _active_cache.reset(token)


def memoize[*Arguments, Result](function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Memoize a pure function whose arguments are hashable and whose result is immutable and not None."""

    @wraps(function)
    def call_memoized(*arguments: *Arguments) -> Result:
        cache = _active_cache.get()
        if cache is None:
            return function(*arguments)
        charge_budget(1)
        key = (function, arguments)
        result: Result | None = cache.get(key)
        if result is None:
            result = cache[key] = function(*arguments)
        return result

    return call_memoized
