"""Assemble the report of `regress` or `anova`."""

from exactstat.linear.analysis import Analysis
from exactstat.render.document import Block, Document, Heading, Paragraph
from exactstat.solutions.reports import comparisons, fit
from exactstat.solutions.value_formatting import TableFormatter
lazy from exactstat.solutions.reports import designs, inference, observations
lazy from exactstat.solutions.reports.regression import build_regression_blocks


def build_analysis_report(analysis: Analysis, digits: int, *, parts_only: bool = False) -> Document:
    formatter = TableFormatter(digits)
    context: list[Block] = [
        *map(Paragraph, [fit.describe_sample(analysis.fit), *fit.list_warnings(analysis)])
    ]
    # With no error df, the table of effects has all that an ANOVA table could show.
    is_unreplicated = analysis.effects is not None and not analysis.fit.df_error
    blocks = context if parts_only or is_unreplicated else fit.build_main_blocks(analysis, formatter)
    optional_blocks = _build_optional_blocks(analysis, formatter)
    if not (parts_only and optional_blocks):
        blocks += _build_design_blocks(analysis, formatter)
    blocks += optional_blocks
    return Document(fit.format_title(analysis), [*blocks, *formatter.build_footnotes()])


def _build_design_blocks(analysis: Analysis, formatter: TableFormatter) -> list[Block]:
    if analysis.effects is not None:
        return designs.build_effect_blocks(analysis.effects, analysis.fit, formatter)
    if analysis.incomplete_blocks is not None:
        return designs.build_incomplete_block_blocks(analysis.incomplete_blocks, formatter)
    return []


def _build_optional_blocks(analysis: Analysis, formatter: TableFormatter) -> list[Block]:
    fitted = analysis.fit
    blocks: list[Block] = []
    if analysis.lack_of_fit is not None:
        blocks += inference.build_lack_of_fit_blocks(analysis.lack_of_fit, formatter)
    if analysis.comparison is not None:
        blocks += inference.build_comparison_blocks(analysis.comparison, analysis, formatter)
    if analysis.tests:
        blocks += [
            Heading("Hypotheses"),
            *inference.build_hypothesis_blocks(analysis.tests, fitted, formatter),
        ]
    if analysis.levene is not None:
        blocks += inference.build_levene_blocks(analysis.levene, formatter)
    if analysis.bartlett is not None:
        blocks += inference.build_bartlett_blocks(analysis.bartlett, formatter)
    if analysis.welch is not None:
        blocks += inference.build_welch_blocks(analysis.welch, formatter)
    if analysis.nonadditivity is not None:
        blocks += designs.build_nonadditivity_blocks(analysis.nonadditivity, formatter)
    blocks += comparisons.build_mean_comparison_blocks(analysis.mean_comparisons, fitted, formatter)
    if analysis.simple_effects is not None:
        blocks += comparisons.build_simple_effect_blocks(analysis.simple_effects, fitted, formatter)
    if analysis.predictions:
        blocks += observations.build_prediction_blocks(
            analysis.predictions, fitted, formatter, is_simultaneous=analysis.regression.family is not None
        )
    if analysis.has_regression_parts:
        blocks += build_regression_blocks(analysis, formatter)
    if analysis.diagnostics is not None:
        blocks += observations.build_diagnostic_blocks(analysis.diagnostics, formatter)
    return blocks
