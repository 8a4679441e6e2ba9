"""The public function `variance` and its result."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Unpack

from exactstat.api.fields import Field, Number
from exactstat.api.records import build_sample_record
from exactstat.api.result import WorkedResult, get_public_fields
from exactstat.api.rows import GroupRow
from exactstat.api.specification import ModelSpecification, parse_formula_argument
from exactstat.arithmetic.parsing import to_rational
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.options import DataKeywords
from exactstat.linear.inference.variances import run_variance_test
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.reports.inference import build_variance_report
lazy from exactstat.solutions.worked import build_variance_solution


class VarianceResult(WorkedResult):
    """`estimate` is a variance or a ratio of two. `p` is two-sided, unlike `p_less` and `p_greater`."""

    n = Field[int]()
    groups = Field(GroupRow.wrap_all)
    estimate = Field[Number]()
    null = Field[Number]()
    statistic = Field[Number]()
    df = Field[list[int]]()
    p = Field[Number]()
    p_less = Field[Number]()
    p_greater = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()

    def __init__(self, specification: ModelSpecification, null: Value | None) -> None:
        self._source = run_variance_test(specification.run_analysis().fit, null)
        self._input_paths = specification.input_paths

    def _build_record(self) -> Mapping[str, Any]:
        test = self._source
        return build_sample_record(test.fit) | get_public_fields(test)

    def _build_report(self, digits: int) -> Document:
        return build_variance_report(self._source, digits)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_variance_solution(self._source, digits, notation)


def variance(
    data: Any,
    formula: str,
    *,
    null: Any = None,
    alpha: Any = "0.05",
    **data_keywords: Unpack[DataKeywords],
) -> VarianceResult:
    """Test and estimate one variance (`"y ~ 1"`, against `null`), or the ratio of two (`"y ~ g"`).

    >>> variance({"y": [9, 14, 11, 20, 16]}, "y ~ 1", null=5).statistic
    74/5
    """
    null_value = None if null is None else Rational(to_rational(null))
    specification = ModelSpecification.from_arguments(
        "anova", data, parse_formula_argument(formula, data), alpha=alpha, data_keywords=data_keywords
    )
    return VarianceResult(specification, null_value)
