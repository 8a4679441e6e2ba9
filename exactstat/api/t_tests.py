"""The public function `ttest` and its result."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Unpack

from exactstat.api.fields import Field, Number
from exactstat.api.records import build_sample_record
from exactstat.api.result import WorkedResult, get_public_fields
from exactstat.api.rows import GroupRow
from exactstat.api.specification import ModelSpecification, parse_alternative, parse_formula_argument
from exactstat.arithmetic.parsing import split_list, to_rational
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.options import DataKeywords
from exactstat.errors import InputError, format_list
from exactstat.linear.formula.layouts import build_summary_model
from exactstat.linear.inference.hypotheses import Alternative
from exactstat.linear.inference.t_tests import TTestMethod, run_t_test
from exactstat.solutions.reports.t_tests import build_t_test_report, list_notes
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.worked.t_tests import build_t_test_solution


class TTestResult(WorkedResult):
    """`estimate` is a mean, or the first mean minus the second. A one-sided test has one limit of None."""

    method = Field[str]()
    alternative = Field[str]()
    n = Field[int]()
    groups = Field(GroupRow.wrap_all)
    estimate = Field[Number]()
    null = Field[Number]()
    std_error = Field[Number]()
    t = Field[Number]()
    df = Field[int | Number]()
    p = Field[Number]()
    lower = Field[Number | None]()
    upper = Field[Number | None]()
    effect_size = Field[Number]()

    def __init__(
        self,
        specification: ModelSpecification,
        method: TTestMethod | None,
        null: Value,
        alternative: Alternative,
    ) -> None:
        is_summary = specification.model == "summary"
        model = (
            build_summary_model(specification.table, allows_one_group=True)
            if is_summary
            else specification.build_models()[0]
        )
        self._source = run_t_test(model, method, null, alternative, specification.alpha)
        self._input_paths = specification.input_paths

    def _build_record(self) -> Mapping[str, Any]:
        test = self._source
        return build_sample_record(test.fit) | get_public_fields(test) | {"notes": list_notes(test)}

    def _build_report(self, digits: int) -> Document:
        return build_t_test_report(self._source, digits)

    def _build_steps(self, digits: int, notation: str | PathLike[str] | None) -> Document:
        return build_t_test_solution(self._source, digits, notation)


def ttest(
    data: Any = None,
    formula: str | None = None,
    *,
    wide: bool = False,
    summary: bool = False,
    n: Any = None,
    mean: Any = None,
    sd: Any = None,
    variance: Any = None,
    paired: bool = False,
    pooled: bool = False,
    welch: bool = False,
    null: Any = 0,
    alternative: str = "two-sided",
    alpha: Any = "0.05",
    **data_keywords: Unpack[DataKeywords],
) -> TTestResult:
    """Test one mean (`"y ~ 1"`) or the difference of two (`"y ~ g"` or `wide`) against `null`.

    Two groups get Welch's test unless `pooled` or `paired` is set. In place of `data`, give `n`, `mean` and
    `sd` or `variance`, each with a value for every sample.

    >>> ttest(n=25, mean=52, sd=4, null=50).t
    5/2
    """
    method_flags: dict[TTestMethod, bool] = {"paired": paired, "pooled": pooled, "welch": welch}
    methods = [name for name, is_set in method_flags.items() if is_set]
    if len(methods) > 1:
        raise InputError(f"{format_list(f'--{name}' for name in methods)} are different tests. Choose one.")

    statistics = {"n": n, "mean": mean, "sd": sd, "variance": variance}
    columns = {name: split_list(values) for name, values in statistics.items() if values is not None}
    if columns and data is not None:
        raise InputError("Give either data or --n, --mean and --sd, and not both.")
    if data is None:
        if options := [f"--{name}" for name, value in data_keywords.items() if value is not None]:
            raise InputError(f"There are no data for {format_list(options)} to apply to.")
        data, summary = _build_summary_table(columns), True
    layouts = [name for name, is_set in (("wide", wide), ("summary", summary)) if is_set]
    if len(layouts) + (formula is not None) != 1:
        raise InputError("Give one of a formula ('y ~ 1' or 'y ~ g'), --wide and summary statistics.")

    try:
        null_value = Rational(to_rational(null))
    except InputError as error:
        raise InputError(f"Cannot read --null. {error}") from None
    side = parse_alternative(alternative)
    model = layouts[0] if formula is None else parse_formula_argument(formula, data)
    specification = ModelSpecification.from_arguments(
        "anova", data, model, alpha=alpha, data_keywords=data_keywords
    )
    return TTestResult(specification, methods[0] if methods else None, null_value, side)


def _build_summary_table(columns: Mapping[str, list[Any]]) -> dict[str, list[str]]:
    """Validate the summary statistics in `columns`, and return them as the table that `summary` reads."""
    if columns.keys() not in ({"n", "mean", "sd"}, {"n", "mean", "variance"}):
        raise InputError("Give data, or the summary statistics --n, --mean and either --sd or --variance.")
    if {len(values) for values in columns.values()} not in ({1}, {2}):
        raise InputError(
            f"{format_list(f'--{name}' for name in columns)} each need one value, or each need two."
        )
    table = {}
    for name, values in columns.items():
        try:
            table[name] = [str(to_rational(value)).replace("/", " / ") for value in values]
        except InputError as error:
            raise InputError(f"Cannot read --{name}. {error}") from None
    return table
