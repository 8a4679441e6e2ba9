"""A sequence whose items are too many or too expensive to compute in advance."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import overload


class LazySequence[T](Sequence[T]):
    """Computes each item when it is first read, and caches it."""

    def __init__(self, length: int) -> None:
        self._indices = range(length)
        self._cache: dict[int, T] = {}

    @abstractmethod
    def _compute_item(self, index: int) -> T: ...

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[T]:
        return map(self._get_item, self._indices)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(map(self._get_item, self._indices[index]))
        return self._get_item(self._indices[index])

    def _get_item(self, index: int) -> T:
        if index not in self._cache:
            self._cache[index] = self._compute_item(index)
        return self._cache[index]
