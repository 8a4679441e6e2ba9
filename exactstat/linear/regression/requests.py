"""What can be requested of a regression, beside its fit."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SelectionRequest:
    """`enter` and `remove` are the levels of the F tests. Each defaults to the other, or else to alpha."""

    method: str
    criterion: str | None = None
    enter: Any = None
    remove: Any = None


@dataclass(frozen=True)
class RegressionRequest:
    selection: SelectionRequest | None = None
    family: str | None = None
    calibrate: Any = None
    box_cox: bool = False
    shows_criteria: bool = False
    shows_intervals: bool = False
    shows_matrices: bool = False

    def __bool__(self) -> bool:
        """Return whether anything is requested."""
        return self != RegressionRequest()
