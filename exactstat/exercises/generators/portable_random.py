"""Random numbers that are reproducible across platforms and Python versions.

Python guarantees this only for `Random.random`, so every draw derives from it. For the same reason the
generators use only + − × / and sqrt, which IEEE 754 specifies exactly, and never call `sum` on floats.
"""

from collections.abc import Sequence
from random import Random


class PortableRandom:
    def __init__(self, seed: int) -> None:
        self._draw_unit_float = Random(seed).random

    def draw_uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self._draw_unit_float()

    def draw_integer(self, low: int, high: int) -> int:
        """Draw an integer from `low` to `high` inclusive."""
        return low + int((high - low + 1) * self._draw_unit_float())

    def choose_item[T](self, choices: Sequence[T]) -> T:
        return choices[self.draw_integer(0, len(choices) - 1)]

    def choose_pair[T](self, choices: Sequence[T]) -> tuple[T, T]:
        first_index = self.draw_integer(0, len(choices) - 1)
        return choices[first_index], choices[first_index - self.draw_integer(1, len(choices) - 1)]

    def draw_deviation(self, standard_deviation: float) -> int:
        """Draw an approximately normal integer with mean 0 and about this `standard_deviation`."""
        return round(
            2
            * standard_deviation
            * (self._draw_unit_float() + self._draw_unit_float() + self._draw_unit_float() - 1.5)
        )
