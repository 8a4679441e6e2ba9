"""Immutability for algebraic values, so that a value cannot change after the kernel has checked it."""

from typing import NoReturn

# Constructors use this to bypass `Frozen.__setattr__`.
initialize_attribute = object.__setattr__


class Frozen:
    """Rejects assignment and deletion of attributes. `functools.cached_property` still works."""

    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: cannot set {name!r}.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: cannot delete {name!r}.")
