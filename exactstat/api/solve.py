"""The public function `solve`, for problems that have summary statistics and no raw data."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from exactstat.api.fields import Number, RowKeyError
from exactstat.api.result import WorkedResult
from exactstat.arithmetic.rounding import to_sympy
from exactstat.errors import InputError, format_list
from exactstat.relations.problems import problem
from exactstat.relations.problems.identifiers import resolve_identifier
from exactstat.relations.solver.network import Quantity
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.notation import read_notation
lazy from exactstat.solutions.solver_reports.report import (
    build_selected_solver_steps,
    build_solver_report,
    build_solver_steps,
)

DESIGN_KEY = "design"


def solve(model: str, /, *, alpha: Any = "0.05", **givens: Any) -> SolveResult:
    """Derive every quantity that `givens` determine, taking each given as exact.

    `model` is "one-way", "blocks", "incomplete-blocks", "two-level", "regression", "nested", "random",
    "random-crossed" or "random-nested".

    >>> solve("one-way", SSTR=300, SST=460, k=5, n=35)["F"]
    225/16
    """
    return SolveResult(model, list(givens.items()), alpha)


class SolveResult(WorkedResult, Mapping[str, Number]):
    """A mapping from quantity name to value, including the givens. It is empty if the givens are
    contradictory.
    """

    def __init__(self, model: str, givens: Sequence[tuple[str, Any]], alpha: Any) -> None:
        self._solution = problem.solve_problem(model, givens, alpha)
        self._values = {
            quantity.name: derivation.value for quantity, derivation in self._solution.paths.items()
        }

    @property
    def status(self) -> int:
        return int(self._solution.contradiction is not None)

    @property
    def open(self) -> list[str]:
        """The names of the quantities that are undetermined, or determined only up to sign."""
        return [quantity.name for quantity in (*self._solution.undetermined, *self._solution.magnitudes)]

    @property
    def clash(self) -> list[str]:
        """A smallest set of givens that cannot all hold exactly. If `status` is 0, they agree within
        rounding.
        """
        return [given.identifier for given in self._solution.conflicting_givens]

    def __getitem__(self, key: str) -> Number:
        quantity = self._resolve_quantity(key)
        if quantity in self._solution.undefined:
            return self._solution.undefined[quantity]
        return to_sympy(self._solution.paths[quantity].value)

    def _resolve_quantity(self, key: str) -> Quantity:
        """Return the quantity `key`. Raise `RowKeyError` unless it has a value or is undefined."""
        solution = self._solution
        if self.status:
            raise RowKeyError(
                f"{key} has no value, because the givens {format_list(self.clash)} contradict each other."
            )
        try:
            name, index = resolve_identifier(str(key), solution.model.kind)
        except InputError as error:
            raise RowKeyError(str(error)) from None
        quantity = solution.model.quantities.get((name.key, index)) or name.get_quantity(index)
        if quantity not in solution.paths and quantity not in solution.undefined:
            raise RowKeyError(f"The givens do not determine {key}. Print the result to see which to add.")
        return quantity

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _build_record(self) -> Mapping[str, Any]:
        solution = self._solution
        return {
            "values": self._values
            | {quantity.name: undefined_value for quantity, undefined_value in solution.undefined.items()},
            "read_as": {given.identifier: solution.model(*given.key).name for given in solution.givens},
            "assumed": list(solution.model.assumed_counts),
            "open": self.open,
            "clash": self.clash,
            "contradictory": bool(self.status),
        }

    def _build_report(self, digits: int) -> Document:
        return build_solver_report(self._solution, digits)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_solver_steps(self._solution, digits, read_notation(notation))

    def _build_selected_steps(
        self, digits: int, notation: str | PathLike[str] | None, names: list[str]
    ) -> Document:
        if self.status:
            return self._build_steps(digits, notation)
        keys = [name.strip() for name in names]
        shows_design = self._solution.model.kind == "incomplete-blocks" and DESIGN_KEY in keys
        quantities = [self._resolve_quantity(key) for key in keys if not (shows_design and key == DESIGN_KEY)]
        return build_selected_solver_steps(
            self._solution, digits, read_notation(notation), quantities, shows_design=shows_design
        )
