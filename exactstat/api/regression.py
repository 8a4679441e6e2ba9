"""The public function `regress`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from exactstat.api.regression_model import PredictorValues, RegressionModel
from exactstat.api.specification import (
    ModelSpecification,
    normalize_to_list,
    parse_formula_argument,
    parse_observation_numbers,
)
from exactstat.data.options import DataKeywords
from exactstat.errors import InputError
from exactstat.linear.analysis import AnalysisRequest
from exactstat.linear.formula.syntax import parse_expression
from exactstat.linear.inference.anova_table import parse_ss_type
from exactstat.linear.regression.parts import reject_conflicts
from exactstat.linear.regression.requests import RegressionRequest, SelectionRequest


def regress(
    data: Any,
    formula: str,
    *,
    ss: int | str | None = None,
    compare: str | None = None,
    test: str | Sequence[str] | None = None,
    predict: PredictorValues | Sequence[PredictorValues] | None = None,
    diagnostics: bool = False,
    lack_of_fit: bool = False,
    weights: str | None = None,
    estimate_weights: bool = False,
    robust: str | None = None,
    cross_products: bool = False,
    select: str | None = None,
    criterion: str | None = None,
    enter: Any = None,
    remove: Any = None,
    family: str | None = None,
    calibrate: Any = None,
    box_cox: bool = False,
    aic: bool = False,
    intervals: bool = False,
    matrices: bool = False,
    exclude: str | int | Sequence[int] | None = None,
    alpha: Any = "0.05",
    **data_keywords: Unpack[DataKeywords],
) -> RegressionModel:
    """Fit a linear model by least squares, exactly.

    `data` is a path, a dict of sequences or arrays, or a pandas or polars frame. The keywords are the
    command's options, and add their parts to the report; most are also methods of the result.

    >>> fit = regress({"x": [1, 2, 3], "y": [1, 2, 4]}, "y ~ x")
    >>> fit.coefficients["x"].estimate, fit.r_squared
    (3/2, 27/28)
    """
    if select is None and (criterion, enter, remove) != (None, None, None):
        raise InputError("--criterion, --enter and --remove have no effect without --select. Add it.")
    if estimate_weights:
        options = {"--weights": weights, "--cross-products": cross_products}
        reject_conflicts("--estimate-weights", options, "It needs the residuals of an unweighted fit.")
    if cross_products:
        reject_conflicts(
            "--cross-products", {"--weights": weights}, "Weights need the observations themselves."
        )
        # The last row of a matrix must not be taken for a row of totals.
        data_keywords["rows"] = data_keywords.get("rows") or "all"
    specification = ModelSpecification.from_arguments(
        "regress",
        data,
        parse_formula_argument(formula, data),
        alpha=alpha,
        data_keywords=data_keywords,
        ss_type=None if ss is None else parse_ss_type(ss),
        compare=compare,
        weights=None if weights is None else parse_expression(weights, "1/x"),
    )
    request = AnalysisRequest(
        tests=normalize_to_list(test),
        predictions=normalize_to_list(predict),
        diagnostics=diagnostics,
        lack_of_fit=lack_of_fit,
        regression=RegressionRequest(
            selection=None if select is None else SelectionRequest(select, criterion, enter, remove),
            family=family,
            calibrate=calibrate,
            box_cox=box_cox,
            shows_criteria=aic,
            shows_intervals=intervals,
            shows_matrices=matrices,
        ),
    )
    return RegressionModel(
        replace(
            specification,
            is_product_matrix=cross_products,
            robust_method=robust,
            excluded=parse_observation_numbers(exclude),
            estimates_weights=estimate_weights,
        ),
        request,
    )
