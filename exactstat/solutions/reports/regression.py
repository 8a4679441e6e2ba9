"""Report blocks for the optional parts of a regression, except selection."""

from collections.abc import Sequence

from exactstat.errors import format_list
from exactstat.linear import matrices, model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.formula.syntax import BinaryExpression
from exactstat.linear.regression.back_transformation import BackTransformation
from exactstat.linear.regression.box_cox import BoxCox
from exactstat.linear.regression.calibration import Calibration
from exactstat.linear.regression.criteria import compute_criteria
from exactstat.linear.regression.families import FAMILY_TITLES, IntervalFamily, SimultaneousInterval
from exactstat.linear.regression.intervals import estimate_correlation, estimate_error_variance
from exactstat.linear.regression.robust import RobustInference
from exactstat.render.document import Block, Code, Heading, Paragraph, Text
from exactstat.solutions.reports import selection, truncation
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_confidence_level,
    format_input_value,
    format_limit_headers,
)

DEPENDENT_COLUMNS_NOTE = (
    "Columns that share a variable, such as its powers and interactions, cannot change one at a time, so "
    "their factors apply together."
)

POWER_TEMPLATES = {
    "-2": "I(1/{}^2)",
    "-1": "I(1/{})",
    "-1/2": "I(1/sqrt({}))",
    "0": "log({})",
    "1/2": "sqrt({})",
    "2": "I({}^2)",
}


def build_regression_blocks(analysis: Analysis, formatter: TableFormatter) -> list[Block]:
    fit, parts = analysis.fit, analysis.regression
    blocks: list[Block] = []
    if parts.family is not None:
        blocks += _build_family_blocks(parts.family, fit, formatter)
    if (transformation := analysis.back_transformation) is not None:
        blocks += [Heading(f"On the scale of {transformation.response}")]
        blocks += build_back_transformation_blocks(transformation, fit, formatter)
    if analysis.robust is not None:
        blocks += _build_wald_blocks(analysis.robust, fit, formatter)
    if parts.request.shows_matrices:
        blocks += _build_matrix_blocks(fit, formatter)
    if parts.request.shows_criteria:
        blocks += _build_criteria_blocks(fit, formatter)
    if parts.request.shows_intervals:
        blocks += _build_interval_blocks(fit, formatter)
    if parts.calibration is not None:
        blocks += _build_calibration_blocks(parts.calibration, fit, formatter)
    if parts.box_cox is not None:
        blocks += _build_box_cox_blocks(parts.box_cox, fit, formatter)
    if parts.selection is not None:
        blocks += selection.build_selection_blocks(parts.selection, formatter)
    return blocks


def build_family_table(
    intervals: Sequence[SimultaneousInterval], caption: str, formatter: TableFormatter
) -> list[Block]:
    rows: list[list[TableEntry]] = [
        [interval.term, interval.estimate, interval.std_error, interval.lower, interval.upper]
        for interval in truncation.select_first_rows(intervals)
    ]
    return formatter.build_table(
        ["", "Estimate", "Std. error", "Lower", "Upper"], rows, caption
    ) + truncation.build_truncation_notice(len(rows), len(intervals), "intervals", "the first in order")


def get_new_value_title(family: IntervalFamily) -> str:
    """Return the name of the method for new values, which the Working-Hotelling band does not cover."""
    return FAMILY_TITLES["bonferroni" if family.method == "bonferroni" else "scheffe"]


def build_back_transformation_blocks(
    transformation: BackTransformation, fit: Fit, formatter: TableFormatter
) -> list[Block]:
    response, limit_headers = transformation.response, format_limit_headers(fit.alpha)
    columns = truncation.select_first_rows(fit.fitted_columns)
    ratios = [transformation.coefficients[column] for column in columns]
    rows: list[list[TableEntry]] = [[row.term, row.estimate, row.lower, row.upper] for row in ratios]
    has_dependent_columns = any(len(term.variables) > 1 for term in fit.model.terms) or any(
        model_structure.has_shared_source_column(fit, covariate) for covariate in fit.model.covariates
    )
    blocks: list[Block] = [
        Paragraph(
            f"Raising {transformation.base} to the power of a fitted value gives the median of {response}, "
            "not its mean, if the errors are symmetric. So each coefficient becomes a factor on that median, "
            "for one more unit of its column with the others fixed."
            + " The intercept becomes the median where all other columns are 0."
            * fit.model.intercept
        ),
        *[Paragraph(DEPENDENT_COLUMNS_NOTE)] * has_dependent_columns,
        *(formatter.build_table(["Term", "Factor", *limit_headers], rows) if rows else []),
        *truncation.build_truncation_notice(len(rows), fit.rank, "factors", "the first in order"),
    ]
    for row in transformation.predictions:
        rows = [
            [f"Median of {response}", row.median, row.median_lower, row.median_upper],
            ["One new value", row.median, row.lower, row.upper],
        ]
        blocks += formatter.build_table(["", "Fit", *limit_headers], rows, row.at and f"At {row.at}")
    return blocks


def build_profile_table(result: BoxCox, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [[point.power, point.ss_error] for point in result.profile]
    return formatter.build_table(["λ", "SSE"], rows, "The error of the standardized response")


def describe_suggested_power(result: BoxCox, fit: Fit) -> Text:
    if result.suggested is None:
        return "The interval holds none of the conventional powers: −2, −1, −1/2, 0, 1/2, 1 and 2."
    if (template := POWER_TEMPLATES.get(str(result.suggested))) is None:
        return "The interval holds 1, so the data do not call for a transformation."
    operand = fit.model.formula.partition("~")[0].strip()
    is_compound = isinstance(fit.model.response.parts[0].expression, BinaryExpression)
    response = Code(template.format(f"({operand})" if is_compound else operand))
    power = format_input_value(result.suggested)
    return [
        "The interval excludes 1. The nearest conventional power in it is ",
        power,
        ": fit ",
        response,
        ".",
    ]


def _build_family_blocks(family: IntervalFamily, fit: Fit, formatter: TableFormatter) -> list[Block]:
    title, level = FAMILY_TITLES[family.method], format_confidence_level(fit.alpha)
    blocks: list[Block] = [Heading(f"Simultaneous intervals: {title}")]
    if family.new_multiplier is None:
        multiplier = formatter.format_decimal_cell(family.multiplier)
        return [
            *blocks,
            *build_family_table(family.intervals, f"Together, at {level}", formatter),
            *formatter.build_table([], [["Multiplier", multiplier]]),
        ]
    rows: list[list[TableEntry]] = [
        ["Mean responses", title, family.multiplier],
        ["New values", get_new_value_title(family), family.new_multiplier],
    ]
    return [
        *blocks,
        Paragraph(
            f"The intervals above for the mean responses hold together with at least {level} confidence. So, "
            "as a separate family, do those for the new values."
        ),
        *formatter.build_table(["Family", "Method", "Multiplier"], rows),
    ]


def _build_wald_blocks(robust: RobustInference, fit: Fit, formatter: TableFormatter) -> list[Block]:
    if robust.f is None:
        return []
    return [
        Heading(f"Robust test of all slopes ({robust.method.upper()})"),
        *formatter.build_table(
            ["Wald F", "df1", "df2", "p"], [[robust.f, robust.df, fit.df_error, robust.p]]
        ),
    ]


def _build_matrix_blocks(fit: Fit, formatter: TableFormatter) -> list[Block]:
    labels, prefix = fit.design.labels, "X′" if fit.model.weights is None else "X′W"
    blocks: list[Block] = [Heading("The matrices")]
    for caption, header, entries in (
        (f"{prefix}X", labels, matrices.build_xtx(fit)),
        (f"{prefix}y", [fit.model.response.label], matrices.build_xty(fit)),
        (f"The inverse of {prefix}X", labels, matrices.build_xtx_inverse(fit)),
    ):
        rows: list[list[TableEntry]] = [[label, *row] for label, row in zip(labels, entries, strict=True)]
        blocks += formatter.build_table(["", *header], rows, caption, exact=range(1, len(header) + 1))
    return blocks


def _build_criteria_blocks(fit: Fit, formatter: TableFormatter) -> list[Block]:
    criteria = compute_criteria(fit)
    rows: list[list[TableEntry]] = [
        ["AIC", criteria.aic, criteria.relative_aic],
        ["BIC", criteria.bic, criteria.relative_bic],
        ["Log-likelihood", criteria.log_likelihood, None],
    ]
    return [
        Heading("Information criteria"),
        *formatter.build_table(["", "From the likelihood", "From n ln(SSE/n)"], rows),
    ]


def _build_interval_blocks(fit: Fit, formatter: TableFormatter) -> list[Block]:
    variance = estimate_error_variance(fit)
    limits = [variance.estimate, variance.lower, variance.upper]
    rows: list[list[TableEntry]] = [["σ²", *limits], ["σ", *(value.sqrt() for value in limits)]]
    if (correlation := estimate_correlation(fit)) is not None:
        rows.append(["ρ, by Fisher's z", correlation.estimate, correlation.lower, correlation.upper])
    return [
        Heading(f"Intervals for {format_list(['σ²', 'σ', 'ρ'][: len(rows)])}"),
        *formatter.build_table(["", "Estimate", *format_limit_headers(fit.alpha)], rows, exact=(1,)),
    ]


def _build_calibration_blocks(result: Calibration, fit: Fit, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [
        ["Exact (Fieller)", result.estimate, None, result.lower, result.upper],
        [
            "Approximate",
            result.estimate,
            result.std_error,
            result.approximate_lower,
            result.approximate_upper,
        ],
    ]
    caption: Text = [
        f"{fit.model.terms[0].label} where a new {fit.model.response.label} is ",
        format_input_value(result.observed),
    ]
    header = ["Interval", "Estimate", "Std. error", *format_limit_headers(fit.alpha)]
    blocks = [Heading("Calibration"), *formatter.build_table(header, rows, caption, exact=(1,))]
    return blocks + [Paragraph(f"This is an extrapolation: {result.extrapolation}.")] * bool(
        result.extrapolation
    )


def _build_box_cox_blocks(result: BoxCox, fit: Fit, formatter: TableFormatter) -> list[Block]:
    return [
        Heading("Box-Cox transformation"),
        *build_profile_table(result, formatter),
        *formatter.build_table(
            ["", "Estimate", *format_limit_headers(fit.alpha)],
            [["λ", result.estimate, result.lower, result.upper]],
        ),
        Paragraph(describe_suggested_power(result, fit)),
    ]
