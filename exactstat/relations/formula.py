"""The registry of catalogue formulas and their metadata.

A formula uses only arithmetic and the functions in `functions.py`, so one definition evaluates on values,
ranges, sympy symbols and display math.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar


class SupportsArithmetic(Protocol):
    """The operations that a formula requires of its arguments. `int` is excluded because `1 / n` would be a
    float.
    """

    def __add__(self, other: Any, /) -> Self: ...
    def __sub__(self, other: Any, /) -> Self: ...
    def __mul__(self, other: Any, /) -> Self: ...
    def __truediv__(self, other: Any, /) -> Self: ...
    def __radd__(self, other: int, /) -> Self: ...
    def __rsub__(self, other: int, /) -> Self: ...
    def __rmul__(self, other: int, /) -> Self: ...
    def __rtruediv__(self, other: int, /) -> Self: ...
    def __pow__(self, exponent: int, /) -> Self: ...
    def __abs__(self) -> Self: ...
    def sqrt(self) -> Self: ...


# A shared type variable keeps each formula's signature short.
Operand = TypeVar("Operand", bound=SupportsArithmetic)


@dataclass(frozen=True)
class FormulaMetadata:
    wording: str
    conditions: str = ""
    lesson: str = ""
    """The name of the lesson that proves the formula. Empty for a definition."""
    is_shortcut: bool = False
    """Whether the formula follows from other formulas, which the solver then prefers."""


CATALOGUE: dict[Callable[..., Any], FormulaMetadata] = {}


def register_formula[Function: Callable[..., Any]](
    wording: str, *, conditions: str = "", lesson: str = "", is_shortcut: bool = False
) -> Callable[[Function], Function]:
    """Return a decorator that adds a function to `CATALOGUE` and returns it unchanged."""

    def register_function(function: Function) -> Function:
        CATALOGUE[function] = FormulaMetadata(wording, conditions, lesson, is_shortcut)
        return function

    return register_function


def iterate_pairs[Item](arguments: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Group the variadic `arguments` of a formula into consecutive pairs."""
    return zip(arguments[::2], arguments[1::2], strict=True)
