"""Report blocks for predictions and diagnostics."""

from collections.abc import Sequence

from exactstat.arithmetic.value import is_number
from exactstat.errors import format_list
from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
from exactstat.linear.fit import Fit
from exactstat.linear.inference.prediction import Prediction
from exactstat.render.document import Block, Heading, Paragraph
from exactstat.solutions.reports import truncation
from exactstat.solutions.value_formatting import TableEntry, TableFormatter, format_limit_headers
lazy from exactstat.linear.diagnostics.cutoffs import VIF_CUTOFF

STATISTIC_TITLES = {
    "leverage": "Leverage",
    "standardized": "|Standardized|",
    "studentized": "|Studentized|",
    "dffits": "|DFFITS|",
    "cooks_distance": "Cook's D",
}


def build_prediction_blocks(
    predictions: Sequence[Prediction], fit: Fit, formatter: TableFormatter, *, is_simultaneous: bool = False
) -> list[Block]:
    blocks: list[Block] = [Heading("Prediction" + ", with simultaneous intervals" * is_simultaneous)]
    for prediction in predictions:
        rows: list[list[TableEntry]] = [
            [
                "Mean response",
                prediction.fit,
                prediction.std_error,
                prediction.mean_lower,
                prediction.mean_upper,
            ],
            ["One new value", prediction.fit, prediction.new_std_error, prediction.lower, prediction.upper],
        ]
        caption = prediction.label and f"At {prediction.label}"
        blocks += formatter.build_table(
            ["", "Fit", "Std. error", *format_limit_headers(fit.alpha)], rows, caption, exact=(1,)
        )
        if prediction.extrapolation:
            blocks.append(Paragraph(f"This is an extrapolation: {prediction.extrapolation}."))
    return blocks


def build_diagnostic_blocks(diagnostics: Diagnostics, formatter: TableFormatter) -> list[Block]:
    summary: list[list[TableEntry]] = [
        ["PRESS", formatter.format_exact_cell(diagnostics.press)],
        ["Durbin-Watson", formatter.format_exact_cell(diagnostics.durbin_watson)],
    ]
    blocks = [
        Heading("Diagnostics"),
        *build_observation_table(diagnostics, formatter),
        *build_cutoff_table(diagnostics, formatter),
        *formatter.build_table([], summary),
    ]
    if len(diagnostics.vif) > 1:
        blocks += build_vif_table(diagnostics, formatter)
    return [*blocks, *build_correlation_table(diagnostics, formatter)]


def build_observation_table(diagnostics: Diagnostics, formatter: TableFormatter) -> list[Block]:
    fit = diagnostics.fit
    if fit.n <= truncation.MAX_ROW_COUNT or fit.model.response.is_symbolic:
        observations = [
            diagnostics.observations[index] for index in truncation.select_first_rows(range(fit.n))
        ]
        selection_rule = "the first in the data"
    else:
        observations = diagnostics.select_influential_observations(truncation.TRUNCATED_ROW_COUNT)
        selection_rule = "those with the largest Cook's distance"
    header = ["Observation", "Fitted", "Residual", "Leverage", "Standardized", "Studentized", "Cook's D"]
    rows: list[list[TableEntry]] = [
        [
            row.observation,
            row.fitted,
            row.residual,
            row.leverage,
            row.standardized,
            row.studentized,
            row.cooks_distance,
        ]
        for row in observations
    ]
    return formatter.build_table(header, rows) + truncation.build_truncation_notice(
        len(rows), fit.n, "rows", selection_rule
    )


def build_cutoff_table(diagnostics: Diagnostics, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [
        [
            *(STATISTIC_TITLES[check.statistic], check.rule, check.cutoff),
            format_list(map(str, check.observations), max_count=truncation.TRUNCATED_ROW_COUNT)
            if check.observations
            else "none",
        ]
        for check in diagnostics.cutoffs
    ]
    if not rows:
        return []
    return [
        *formatter.build_table(
            ["Statistic", "Rule", "Cut-off", "Observations beyond it"], rows, "The usual cut-offs"
        ),
        Paragraph(
            f"Here m = {diagnostics.fit.rank} counts the coefficients. Only the Bonferroni cut-off is a "
            "test, of whether any observation is an outlier. The others mark observations to examine."
        ),
    ]


def build_vif_table(diagnostics: Diagnostics, formatter: TableFormatter) -> list[Block]:
    rows = truncation.select_largest_rows(list(diagnostics.vif.items()), lambda row: row[1])
    table = formatter.build_table(["Term", "VIF"], rows, "Variance inflation", exact=(1,))
    table += truncation.build_truncation_notice(len(rows), len(diagnostics.vif), "factors", "the largest")
    labels = [label for label, vif in diagnostics.vif.items() if not is_number(vif) or vif > VIF_CUTOFF]
    verdict = f"It is exceeded by {format_list(labels, max_count=10)}." if labels else "None exceeds it."
    return [*table, Paragraph(f"The usual cut-off for a VIF is {VIF_CUTOFF}. {verdict}")]


def build_correlation_table(diagnostics: Diagnostics, formatter: TableFormatter) -> list[Block]:
    correlations = diagnostics.correlations
    is_truncated = len(correlations) > truncation.MAX_ROW_COUNT
    rows: list[list[TableEntry]] = [
        [
            f"{correlation.first}, {correlation.second}",
            correlation.r,
            correlation.t,
            correlation.p,
            "beyond 0.7" if correlation.high else None,
        ]
        for correlation in (
            correlations.select_strongest(truncation.TRUNCATED_ROW_COUNT) if is_truncated else correlations
        )
    ]
    table = formatter.build_table(["Pair", "r", "t", "p", ""], rows, "Correlations") if rows else []
    return table + truncation.build_truncation_notice(
        len(rows), len(correlations), "correlations", "the strongest"
    )
