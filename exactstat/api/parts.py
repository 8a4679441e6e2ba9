"""The results of the methods of `LinearModel`: tests, comparisons, predictions and diagnostics."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, overload

lazy import numpy as np
lazy from numpy.typing import NDArray

from exactstat.api.fields import Field, Number, ResultRow, RowMapping, build_data_frame
from exactstat.api.records import build_analysis_record
from exactstat.api.result import WorkedResult
from exactstat.api.rows import (
    ContrastRow,
    CorrelationRow,
    CutoffRow,
    HypothesisTestFields,
    MeanRow,
    ObservationRow,
    PairRow,
    SourceRow,
)
from exactstat.api.specification import ModelSpecification
from exactstat.arithmetic.rounding import to_sympy
from exactstat.linear.analysis import Analysis, AnalysisRequest
lazy from exactstat.linear.diagnostics.coefficient_influence import CoefficientInfluence
lazy from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
lazy from exactstat.linear.inference.means import ContrastTests
lazy from exactstat.linear.inference.pairwise import PairwiseComparisons
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.reports.analysis import build_analysis_report
lazy from exactstat.solutions.worked import build_solution


class AnalysisResult(WorkedResult):
    _reports_parts_only = False

    def __init__(self, analysis: Analysis, specification: ModelSpecification) -> None:
        self._analysis, self._specification = analysis, specification
        self._input_paths = specification.input_paths

    def _build_record(self) -> Mapping[str, Any]:
        return build_analysis_record(self._analysis)

    def _build_report(self, digits: int) -> Document:
        return build_analysis_report(self._analysis, digits, parts_only=self._reports_parts_only)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_solution(self._analysis, digits, notation, parts_only=self._reports_parts_only)


class PartResult(AnalysisResult):
    """The part of `model` that `request` selects or, if that is None, its comparison.

    The report and the worked solution have only this part. The JSON is the command's, and includes the model.
    """

    _reports_parts_only = True

    def __init__(self, model: AnalysisResult, request: AnalysisRequest | None = None) -> None:
        analysis = model._analysis
        if request is not None:
            analysis = replace(analysis, comparison=None).apply_request(request)
        super().__init__(analysis, model._specification)

    @property
    @abstractmethod
    def _source(self) -> object:
        """The object in `_analysis` that the `Field` attributes read."""


class SequencePartResult[R: ResultRow](PartResult, Sequence[R]):
    """A part that is also a sequence: `_row_type` applied to each of `_items`."""

    _row_type: Callable[[object], R]

    @property
    @abstractmethod
    def _items(self) -> Sequence[object]: ...

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> list[R]: ...
    def __getitem__(self, index: int | slice) -> R | list[R]:
        if isinstance(index, slice):
            return list(map(self._row_type, self._items[index]))
        return self._row_type(self._items[index])

    def to_pandas(self) -> Any:
        """Return a data frame of sympy values with a row for each item, and None for an undefined value."""
        return build_data_frame(self)


class ComparisonResult(PartResult):
    """The F test between two nested models, whose formulas are `reduced` and `full`."""

    reduced = Field[str]()
    full = Field[str]()
    df = Field[int]()
    ss = Field[Number]()
    ms = Field[Number]()
    f = Field[Number]()
    p = Field[Number]()

    @property
    def _source(self) -> object:
        return self._analysis.comparison


class HypothesisTestResult(PartResult, HypothesisTestFields):
    @property
    def _source(self) -> object:
        return self._analysis.tests[0]


class WelchResult(PartResult):
    f = Field[Number]()
    df1 = Field[Number]()
    df2 = Field[Number]()
    p = Field[Number]()

    @property
    def _source(self) -> object:
        return self._analysis.welch


class LeveneResult(PartResult):
    f = Field[Number]()
    df1 = Field[int]()
    df2 = Field[int]()
    p = Field[Number]()

    @property
    def _source(self) -> object:
        return self._analysis.levene


class BartlettResult(PartResult):
    statistic = Field[Number]()
    df = Field[int]()
    p = Field[Number]()

    @property
    def _source(self) -> object:
        return self._analysis.bartlett


class LackOfFitResult(PartResult):
    lack_of_fit = Field(SourceRow)
    pure_error = Field(SourceRow)
    error = Field(SourceRow)

    @property
    def _source(self) -> object:
        return self._analysis.lack_of_fit


class PredictionResult(PartResult):
    """`mean_lower` and `mean_upper` bound the mean, and `lower` and `upper` a new observation."""

    at = Field[RowMapping[str]]()
    fit = Field[Number]()
    std_error = Field[Number]()
    mean_lower = Field[Number]()
    mean_upper = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()
    extrapolation = Field[str | None]()

    @property
    def _source(self) -> object:
        return self._analysis.predictions[0]


class PairsResult(SequencePartResult[PairRow]):
    """The pairs, by index or by their two levels: `pairs["A", "B"]`."""

    _row_type = PairRow

    method = Field[str]()
    factor = Field[str]()
    adjusted = Field[bool]()
    means = Field(MeanRow.wrap_all)
    pairs = Field(PairRow.wrap_all)

    @property
    def _source(self) -> PairwiseComparisons:
        assert self._analysis.pairs is not None
        return self._analysis.pairs

    @property
    def _items(self) -> Sequence[object]:
        return self._source.pairs

    @overload
    def __getitem__(self, index: int | tuple[str | float, str | float]) -> PairRow: ...
    @overload
    def __getitem__(self, index: slice) -> list[PairRow]: ...
    def __getitem__(self, index: int | slice | tuple[str | float, str | float]) -> PairRow | list[PairRow]:
        if not isinstance(index, tuple):
            return super().__getitem__(index)
        return RowMapping({f"{pair.first}, {pair.second}": pair for pair in self})[", ".join(map(str, index))]


class ContrastsResult(SequencePartResult[ContrastRow], HypothesisTestFields):
    """The contrasts, by index. If there is only one, its fields are also attributes of this result."""

    _row_type = ContrastRow

    @property
    def factor(self) -> str:
        return self._contrasts.factor

    @property
    def adjusted(self) -> bool:
        return self._contrasts.adjusted

    @property
    def orthogonal(self) -> bool:
        return self._contrasts.orthogonal

    @property
    def tests(self) -> list[ContrastRow]:
        return list(self)

    @property
    def _contrasts(self) -> ContrastTests:
        assert self._analysis.contrasts is not None
        return self._analysis.contrasts

    @property
    def _items(self) -> Sequence[object]:
        return self._contrasts.tests

    @property
    def _source(self) -> object:
        if len(self) != 1:
            raise AttributeError(f"This result has {len(self)} contrasts. Select one by index, as in [0].")
        return self._items[0]


class DiagnosticsResult(SequencePartResult[ObservationRow]):
    """The observations, by index. Each is computed exactly when it is read."""

    _row_type = ObservationRow

    observations = Field(ObservationRow.wrap_all)
    vif = Field[RowMapping[Number]]()
    press = Field[Number]()
    durbin_watson = Field[Number]()
    correlations = Field(CorrelationRow.wrap_all)
    cutoffs = Field(CutoffRow.wrap_all)

    def dfbetas(self) -> RowMapping[list[Number]]:
        """Return the DFBETAS of each observation, by coefficient."""
        influence = CoefficientInfluence(self._source.observations)
        return RowMapping(
            {
                label: list(map(to_sympy, influence.compute_dfbetas(column)))
                for column, label in enumerate(influence.fit.design.labels)
            }
        )

    def decimals(self) -> dict[str, NDArray[np.float64]]:
        """Return an array for each statistic, correct to at least 10 digits, with NaN where undefined."""
        return {name: column.copy() for name, column in self._source.observations.decimals.items()}

    @property
    def _source(self) -> Diagnostics:
        assert self._analysis.diagnostics is not None
        return self._analysis.diagnostics

    @property
    def _items(self) -> Sequence[object]:
        return self._source.observations
