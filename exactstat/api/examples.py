"""The public function `example`, for the bundled textbook problems."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

from exactstat.api.result import Result, WorkedResult
from exactstat.errors import InputError, suggest_choices
from exactstat.examples import DATA_SETS, DataSet
from exactstat.inputs import resolve_input_paths
from exactstat.render.document import Code, Document, Paragraph, Table, Verbatim
lazy from exactstat.api.anova import anova
lazy from exactstat.api.model import LinearModel
lazy from exactstat.api.regression import regress

USAGE_TEXT = """exactstat example sales          # the worked solution
exactstat example sales --save   # the data, as sales.csv"""


def _build_example_record(data_set: DataSet) -> dict[str, Any]:
    return {
        "name": data_set.name,
        "topic": data_set.topic,
        "question": data_set.question,
        "source": data_set.source,
        "command": data_set.command,
        "formula": data_set.formula,
    }


class ExampleListResult(Result):
    def _build_record(self) -> Mapping[str, Any]:
        return {"examples": list(map(_build_example_record, DATA_SETS.values()))}

    def _build_report(self, digits: int) -> Document:
        rows = [[data_set.name, data_set.topic] for data_set in DATA_SETS.values()]
        return Document("Examples", [Table(["Name", "Topic"], rows), Verbatim(USAGE_TEXT)])


class ExampleResult(WorkedResult):
    """One textbook problem, displayed as its worked solution. `model` is the fit, and `path` is its CSV
    file.

    It is path-like, so it can be passed as `data`.
    """

    def __init__(self, data_set: DataSet) -> None:
        self._data_set = data_set
        self._input_paths = resolve_input_paths(data_set.path)

    @property
    def path(self) -> Path:
        return self._data_set.path

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def model(self) -> LinearModel:
        options: Mapping[str, Any] = self._data_set.options
        fit_model = anova if self._data_set.command == "anova" else regress
        return fit_model(self.path, self._data_set.formula, **options)

    def _build_record(self) -> Mapping[str, Any]:
        return self.model._build_record()

    def _build_report(self, digits: int) -> Document:
        return self._build_steps(digits, None)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        data_set, solution = self._data_set, self.model.steps(digits, notation)
        save_command = Code(f"exactstat example {data_set.name} --save")
        closing_paragraph = Paragraph(
            [
                f"The data follow {data_set.source}. Run ",
                save_command,
                " to get them as a file, and this to work the problem from it:",
            ]
        )
        blocks = [
            Paragraph(data_set.question),
            *solution.blocks,
            closing_paragraph,
            Verbatim(data_set.command_line),
        ]
        return Document(solution.title, blocks)


@overload
def example(name: None = None) -> ExampleListResult: ...
@overload
def example(name: str) -> ExampleResult: ...
def example(name: str | None = None) -> ExampleResult | ExampleListResult:
    """Return the textbook problem `name` with its worked solution, or the list of problems if it is None.

    >>> example("sales").model.r_squared
    1420/1573
    """
    if name is None:
        return ExampleListResult()
    if (data_set := DATA_SETS.get(str(name).casefold().removesuffix(".csv"))) is None:
        raise InputError(f"There is no example {name!r}. {suggest_choices(str(name), DATA_SETS)}")
    return ExampleResult(data_set)
