"""Report blocks for the comparisons of a factor's means, overall or as simple effects."""

from collections.abc import Sequence

from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.inference.comparisons import MeanComparisons, SimpleEffects
from exactstat.render.document import Block, Heading, Paragraph
from exactstat.solutions.reports import truncation
from exactstat.solutions.value_formatting import TableEntry, TableFormatter, format_limit_headers
lazy from exactstat.linear.inference.trend import Trend
lazy from exactstat.solutions.reports import inference


def build_mean_comparison_blocks(
    comparisons: MeanComparisons, fit: Fit, formatter: TableFormatter
) -> list[Block]:
    blocks: list[Block] = []
    if comparisons.contrasts is not None:
        blocks += inference.build_contrast_blocks(comparisons.contrasts, fit, formatter)
    if comparisons.trend is not None:
        blocks += _build_trend_blocks(comparisons.trend, formatter)
    if comparisons.pairs is not None:
        blocks += inference.build_pair_blocks(comparisons.pairs, fit, formatter)
    return blocks


def _build_trend_blocks(trend: Trend, formatter: TableFormatter) -> list[Block]:
    return [
        Heading(f"Polynomial trends in {trend.contrasts.means.describe_factor()}"),
        *build_weight_table(trend, formatter),
        *build_trend_table(trend, formatter),
        *map(Paragraph, list_trend_notes(trend)),
    ]


def build_weight_table(trend: Trend, formatter: TableFormatter) -> list[Block]:
    means = trend.contrasts.means
    weights = {component.source: component.weights for component in trend.components if component.weights}
    columns: list[Sequence[TableEntry]] = [
        means.factor.levels,
        [group.n for group in means.groups],
        [mean.estimate for mean in means.compute_estimates()],
        *weights.values(),
    ]
    header = [means.factor.label, "n", "Adjusted mean" if trend.contrasts.adjusted else "Mean", *weights]
    return formatter.build_table(header, list(zip(*columns, strict=True)), "The weights of each contrast")


def build_trend_table(trend: Trend, formatter: TableFormatter) -> list[Block]:
    rows = [
        AnovaRow(part.source, part.df, part.ss, part.ss / part.df, part.f, part.p, error=part.test.error)
        for part in trend.components
    ]
    return _build_test_table("Trend", rows, formatter)


def list_trend_notes(trend: Trend) -> list[str]:
    contrasts = trend.contrasts
    notes = [inference.describe_adjustment(contrasts.means)] if contrasts.adjusted else []
    if not contrasts.orthogonal:
        notes.append("In this design the contrasts are not orthogonal, so their sums of squares do not add.")
    return [*notes, *inference.list_interaction_warnings(contrasts.means)]


def build_simple_effect_blocks(result: SimpleEffects, fit: Fit, formatter: TableFormatter) -> list[Block]:
    blocks: list[Block] = [
        Heading(f"Simple effects of {result.factor} at each level of {result.by}"),
        *build_cell_mean_table(result, fit, formatter),
        *build_simple_effect_table(result, formatter),
        Paragraph(describe_family(result)),
    ]
    for effect in result.simple_effects:
        blocks += build_mean_comparison_blocks(effect.comparisons, fit, formatter)
    return blocks


def describe_family(result: SimpleEffects) -> str:
    return f"No p value is adjusted for the number of levels of {result.by}."


def build_cell_mean_table(result: SimpleEffects, fit: Fit, formatter: TableFormatter) -> list[Block]:
    cells: list[list[TableEntry]] = [
        [effect.level, mean.level, mean.n, mean.mean, mean.std_error, mean.lower, mean.upper]
        for effect in result.simple_effects
        for mean in effect.means
    ]
    rows = truncation.select_first_rows(cells)
    mean_header = "Adjusted mean" if result.adjusted else "Mean"
    header = [result.by, result.factor, "n", mean_header, "Std. error", *format_limit_headers(fit.alpha)]
    blocks = [
        *formatter.build_table(header, rows, "Cell means"),
        *truncation.build_truncation_notice(len(rows), len(cells), "cells", "the first in order"),
    ]
    if result.adjusted:
        blocks.append(Paragraph(inference.describe_adjustment(result.simple_effects[0].marginal_means)))
    return blocks


def build_simple_effect_table(result: SimpleEffects, formatter: TableFormatter) -> list[Block]:
    return _build_test_table("Source", [effect.row for effect in result.simple_effects], formatter)


def _build_test_table(heading: str, tests: Sequence[AnovaRow], formatter: TableFormatter) -> list[Block]:
    """Build a table of the F `tests`, followed by a row for each distinct error term of theirs."""
    errors = dict.fromkeys(test.error for test in tests if test.error)
    rows: list[list[TableEntry]] = [
        [test.source, test.df, test.ss, test.ms, test.f, test.p] for test in tests
    ]
    rows += [
        [
            error.label,
            error.reported_df,
            None if error.combination else error.sum_of_squares,
            error.mean_square,
            None,
            None,
        ]
        for error in errors
    ]
    return formatter.build_table([heading, "df", "SS", "MS", "F", "p"], rows, exact=(2, 4))
