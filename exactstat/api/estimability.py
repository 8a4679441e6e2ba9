"""The public function `estimable` and its result."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Unpack

lazy import sympy

from exactstat.api.fields import Field, Number, ResultRow, convert_to_public
from exactstat.api.records import build_sample_record
from exactstat.api.result import WorkedResult, get_public_fields
from exactstat.api.specification import ModelSpecification, normalize_to_list
from exactstat.data.options import DataKeywords
from exactstat.linear.estimability import analyse_estimability
from exactstat.linear.formula.terms import NO_RESPONSE, ModelFormula
from exactstat.linear.matrices import MatrixEntries
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.reports.estimability import build_estimability_report
lazy from exactstat.solutions.worked.estimability import build_estimability_solution


def _convert_to_matrix(entries: MatrixEntries) -> sympy.Matrix:
    return sympy.Matrix(convert_to_public(entries))


class FunctionRow(ResultRow):
    """`observations` proves that the function is estimable, and `null_vector` that it is not."""

    function = Field[str]()
    weights = Field[Mapping[str, Number]]()
    estimable = Field[bool]()
    observations = Field[Mapping[str, Number] | None]()
    null_vector = Field[Mapping[str, Number] | None]()
    variance_factor = Field[Number | None]()
    estimate = Field[Number | None]()
    std_error = Field[Number | None]()
    lower = Field[Number | None]()
    upper = Field[Number | None]()


class EstimabilityResult(WorkedResult):
    """The rows and columns of each matrix are in the order of `parameters`. `solution` needs a response."""

    parameters = Field[list[str]]()
    rank = Field[int]()
    xtx = Field(_convert_to_matrix)
    generalized_inverse = Field(_convert_to_matrix)
    null_space = Field[list[Mapping[str, Number]]]()
    basis = Field[list[Mapping[str, Number]]]()
    solution = Field[Mapping[str, Number] | None]()
    functions = Field(FunctionRow.wrap_all)

    def __init__(
        self, specification: ModelSpecification, has_response: bool, functions: Sequence[str]
    ) -> None:
        (model,) = specification.build_models()
        self._source = analyse_estimability(model, has_response, functions, specification.alpha)
        self._input_paths = specification.input_paths

    def _build_record(self) -> Mapping[str, Any]:
        return build_sample_record(self._source.fit) | get_public_fields(self._source)

    def _build_report(self, digits: int) -> Document:
        return build_estimability_report(self._source, digits)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_estimability_solution(self._source, digits, notation)


def estimable(
    data: Any,
    formula: str,
    *,
    function: str | Sequence[str] | None = None,
    alpha: Any = "0.05",
    **data_keywords: Unpack[DataKeywords],
) -> EstimabilityResult:
    """Find the estimable functions of the model with a parameter for every level, and judge each `function`.

    `formula` may have no response, as in `"~ a + b"`.

    >>> estimable({"g": ["a", "a", "b"]}, "~ g", function="g[a] - g[b]").functions[0].estimable
    True
    """
    model = ModelFormula.from_text(formula, allows_no_response=True)
    specification = ModelSpecification.from_arguments(
        "regress", data, model, alpha=alpha, data_keywords=data_keywords
    )
    return EstimabilityResult(specification, model.response != NO_RESPONSE, normalize_to_list(function))
