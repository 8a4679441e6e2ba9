"""The public function `power` and its result."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from exactstat.api.fields import Field, Number, ResultRow, RowMapping
from exactstat.api.result import WorkedResult
from exactstat.api.specification import parse_alpha, parse_alternative
from exactstat.arithmetic.parsing import split_list
from exactstat.linear.power.calculation import run_power_calculation
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.reports.power import build_power_report
lazy from exactstat.solutions.worked.power import build_power_solution


class PowerPointRow(ResultRow):
    size = Field[int]()
    df_error = Field[int]()
    power = Field[Number]()


class PowerResult(WorkedResult, Mapping[str, Number]):
    """A mapping from quantity name to value. `unknown` names the one that was solved for."""

    unknown = Field[str]()
    alternative = Field[str]()
    curve = Field(PowerPointRow.wrap_all)

    def __init__(self, model: str, givens: Sequence[tuple[str, Any]], alpha: Any, alternative: str) -> None:
        self._source = run_power_calculation(
            str(model), givens, parse_alpha(alpha), parse_alternative(alternative)
        )
        self._values = RowMapping[Number](self._source.values)

    def __getitem__(self, name: str) -> Number:
        return self._values[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _build_record(self) -> Mapping[str, Any]:
        return {name: getattr(self._source, name) for name in ("values", "unknown", "alternative", "curve")}

    def _build_report(self, digits: int) -> Document:
        return build_power_report(self._source, digits)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_power_solution(self._source, digits, notation)


def power(
    model: str, /, *, alpha: Any = "0.05", alternative: str = "two-sided", **givens: Any
) -> PowerResult:
    """Solve for whichever of the power, the sample size and the effect is missing from `givens`.

    `model` is "one-way", "blocks", "factorial", "random", "regression", "slope", "one-sample", "paired" or
    "two-sample". For a t test, `alternative` may be "greater" or "less".

    >>> power("one-way", means=[11, 12, 15, 18], sd=3, power=0.9)["n_per_group"]
    6
    """
    assignments = [
        (name, split_list(value) if isinstance(value, Iterator) else value) for name, value in givens.items()
    ]
    return PowerResult(model, assignments, alpha, alternative)
