"""The public function `anova`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from exactstat.api.model import LinearModel
from exactstat.api.specification import (
    ModelSpecification,
    normalize_to_list,
    parse_formula_argument,
    parse_name_list,
    parse_observation_numbers,
)
from exactstat.data.options import DataKeywords
from exactstat.errors import InputError, format_list
from exactstat.linear.analysis import AnalysisRequest
from exactstat.linear.inference.anova_table import parse_ss_type


def anova(
    data: Any,
    formula: str | None = None,
    *,
    wide: bool = False,
    blocks: bool = False,
    summary: bool = False,
    ss: int | str = 2,
    random: str | Sequence[str] | None = None,
    restricted: bool = False,
    compare: str | None = None,
    test: str | Sequence[str] | None = None,
    contrast: str | Sequence[str] | None = None,
    pairs: str | None = None,
    control: str | float | None = None,
    trend: bool = False,
    factor: str | None = None,
    by: str | None = None,
    effects: bool = False,
    block_factor: str | Sequence[str] | None = None,
    nonadditivity: bool = False,
    welch: bool = False,
    levene: bool = False,
    bartlett: bool = False,
    diagnostics: bool = False,
    lack_of_fit: bool = False,
    exclude: str | int | Sequence[int] | None = None,
    alpha: Any = "0.05",
    **data_keywords: Unpack[DataKeywords],
) -> LinearModel:
    """Compute the exact analysis of variance for `formula`, or for the `wide`, `blocks` or `summary` layout.

    `data` is a path, a dict of sequences or arrays, or a pandas or polars data frame. The keywords are the
    command's options. Each adds a section to the report, and is also a method of the result.

    >>> anova({"A": [1, 2, 3], "B": [4, 5, 7]}, wide=True).table["group"].f
    10
    """
    layouts = [
        name
        for name, is_selected in (("wide", wide), ("blocks", blocks), ("summary", summary))
        if is_selected
    ]
    if len(layouts) + (formula is not None) != 1:
        arguments = [*([] if formula is None else [repr(formula)]), *(f"--{name}" for name in layouts)]
        conflict = f"{format_list(arguments)} cannot be combined. " if arguments else ""
        raise InputError(
            f"{conflict}"
            "Give either a formula such as 'y ~ group', or one layout: --wide (a column for each group), "
            "--blocks (the same, with a row for each block) or --summary (a row of n, mean and sd for each)."
        )

    random_names = parse_name_list(random)
    if restricted and not random_names:
        raise InputError("--restricted has no effect without --random. Name the random factors.")

    specification = ModelSpecification.from_arguments(
        "anova",
        data,
        layouts[0] if formula is None else parse_formula_argument(formula, data, random_names),
        alpha=alpha,
        data_keywords=data_keywords,
        ss_type=parse_ss_type(ss),
        compare=compare,
    )
    request = AnalysisRequest(
        tests=normalize_to_list(test),
        contrasts=normalize_to_list(contrast),
        pairs=pairs,
        control=control,
        trend=trend,
        factor=factor,
        by=by,
        effects=effects,
        block_factors=normalize_to_list(block_factor),
        nonadditivity=nonadditivity,
        welch=welch,
        levene=levene,
        bartlett=bartlett,
        lack_of_fit=lack_of_fit,
        diagnostics=diagnostics,
    )
    specification = replace(
        specification,
        random_names=random_names,
        is_restricted=restricted,
        numbers_are_factors=effects,
        excluded=parse_observation_numbers(exclude),
    )
    return LinearModel(specification, request)
