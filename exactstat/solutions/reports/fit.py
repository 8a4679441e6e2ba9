"""Report blocks for a fit: sample size, coefficients or groups, ANOVA table and measures of fit."""

from collections.abc import Sequence
from itertools import groupby, islice, permutations

from exactstat.arithmetic.value import Rational, is_number, sum_values
from exactstat.errors import format_list
from exactstat.linear.analysis import Analysis
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.error_term import ERROR_LABEL
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaRow, AnovaTable
from exactstat.linear.inference.term_tests import select_adjustment_terms
from exactstat.linear.model import INTERCEPT_LABEL
from exactstat.render.document import Block, Paragraph, Text
from exactstat.render.math import make_symbol
from exactstat.solutions.reports import truncation
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_decimal,
    format_input_value,
    format_limit_headers,
)
lazy from exactstat.linear.inference.groups import GroupStatistics
lazy from exactstat.linear.regression.robust import RobustInference
lazy from exactstat.relations.statistics import EFFECT_SIZES, ONE_WAY_EFFECT_SIZES
lazy from exactstat.solutions.reports import random_effects

SS_TYPE_NAMES = {1: "Type I (sequential)", 2: "Type II", 3: "Type III (partial)"}

MAX_ALIAS_COUNT = 10
NEAR_ALIAS_DIGITS = 6


def format_title(analysis: Analysis) -> str:
    model = analysis.fit.model
    if analysis.command == "regress":
        return f"{'Regression' if model.weights is None else 'Weighted regression'}: {model.formula}"
    return f"{'One-way analysis' if model.is_one_way else 'Analysis'} of variance: {model.formula}"


def build_main_blocks(analysis: Analysis, formatter: TableFormatter) -> list[Block]:
    fit, table = analysis.fit, analysis.table
    summary = analysis.random_effects
    design_sentences = [] if summary is None else random_effects.describe_random_terms(summary.fit)
    blocks: list[Block] = [Paragraph(" ".join([describe_sample(fit), *design_sentences]))]
    if analysis.command == "regress":
        blocks += build_coefficient_table(fit, formatter, analysis.robust)
    elif analysis.groups:
        blocks += build_group_table(analysis.groups, fit.model.factors[0].label, formatter)
    blocks += build_anova_blocks(table, formatter)
    if summary is not None:
        return [
            *blocks,
            *random_effects.build_random_effect_blocks(summary, formatter),
            *map(
                Paragraph, [*random_effects.list_negative_estimate_notes(summary), *list_warnings(analysis)]
            ),
        ]
    if table.names_denominators:
        blocks.append(
            Paragraph(
                "Every effect is fixed. If the nested levels are a sample, name their factor in --random."
            )
        )
    if analysis.command == "anova" and table.effects:
        blocks += build_effect_size_table(table, formatter)
    return [*blocks, *build_measures_table(analysis, formatter), *map(Paragraph, list_warnings(analysis))]


def describe_sample(fit: Fit) -> str:
    sentence = f"{fit.n:,} observation{'' if fit.n == 1 else 's'}"
    if not fit.model.has_raw_data:
        source = "cross products" if fit.model.summaries is None else "group summaries"
        return f"{sentence}, from {source} taken at face value."
    return " ".join([f"{sentence}.", *list_sample_notes(fit)])


def list_sample_notes(fit: Fit) -> list[str]:
    """Return a sentence on the rows with a missing value and one on the excluded rows, if there are any."""
    sample = fit.model.sample
    notes = [describe_omitted_rows(fit)] if sample.omitted else []
    if sample.excluded:
        numbers = format_list(map(str, sample.excluded), max_count=20)
        subject = f"Observations {numbers} are" if len(sample.excluded) > 1 else f"Observation {numbers} is"
        notes.append(f"{subject} excluded, and the others keep their numbers.")
    return notes


def describe_omitted_rows(fit: Fit) -> str:
    sample = fit.model.sample
    row_noun, row_numbers = (
        sample.table.row_noun.capitalize(),
        format_list(map(str, sample.omitted), max_count=20),
    )
    if len(sample.omitted) == 1:
        return f"{row_noun} {row_numbers} has a missing value and is left out."
    return f"{row_noun}s {row_numbers} have missing values and are left out."


def list_warnings(analysis: Analysis) -> list[str]:
    """Return warnings about approximation, a perfect fit, centring and aliased columns in `analysis`."""
    fit = analysis.fit
    sentences = []
    if fit.cross_products.is_approximate:
        sentences.append(
            "The results are approximate: a transformed column has no exact form here, so no fractions are "
            "given. Only digits that hold are shown."
        )
    if fit.model.weights is not None:
        sentences.append(
            f"The weights are {fit.model.weights.label}. Every sum of squares is weighted, and s is for an "
            "observation of weight 1."
        )
    if analysis.robust is not None:
        sentences.append(
            "The robust tests and intervals are approximate. An F in the analysis of variance is not robust: "
            "it assumes equal variances."
        )
    if fit.is_perfect_within_rounding:
        sentences.append(
            "The fit is perfect but for the last digits of floats, so s, t and F measure only rounding."
        )
    if not fit.is_centred:
        sentences.append(
            "The model has no intercept, so the total and R² are uncentred: about 0, not the mean."
        )
    elif not fit.model.intercept:
        sentences.append(
            "The columns span a constant, so the total, R² and F are centred, as with an intercept."
        )

    # An ANOVA reports only a covariate's alias, and a balanced design may be too wide to decompose.
    if analysis.command != "regress" and not fit.model.covariates:
        return sentences
    # In a table by terms, the df already allow for an empty cell, a nested factor, or a covariate that is
    # tested between the levels of a random term.
    tested_terms = {row.term for row in analysis.table.effects if row.df and analysis.random_effects}
    aliases = {
        column: alias
        for column, alias in sorted(fit.decomposition.aliases.items())
        if analysis.command == "regress"
        or not (fit.design.column_terms[column].factors or fit.design.column_terms[column] in tested_terms)
    }
    labels = fit.design.labels if aliases else []
    for column, alias in list(aliases.items())[:MAX_ALIAS_COUNT]:
        sign, combination = (
            "≈" if alias.is_near else "=",
            _format_linear_combination(alias.combination, labels, alias.is_near),
        )
        equation = f"{labels[column]} {sign} {combination}"
        qualifier = " to within rounding in the last digits" if alias.is_near else ""
        sentences.append(
            f"{labels[column]} is aliased, and left out of the fit: {equation} in every row{qualifier}."
        )
    if len(aliases) > MAX_ALIAS_COUNT:
        sentences.append(f"{len(aliases) - MAX_ALIAS_COUNT:,} more columns are aliased.")
    return sentences


def build_coefficient_table(
    fit: Fit,
    formatter: TableFormatter,
    robust: RobustInference | None = None,
    *,
    caption: str = "Coefficients",
) -> list[Block]:
    if robust is not None:
        caption += f", with {robust.method.upper()} standard errors"
    header = ["Term", "Estimate", "Std. error", "t", "p", *format_limit_headers(fit.alpha)]
    columns: Sequence[int] = range(fit.design.width)
    if len(columns) > truncation.MAX_ROW_COUNT:
        # Truncate per term, so that the terms after a factor with many levels are still listed.
        columns_by_term = groupby(columns, fit.design.column_terms.__getitem__)
        columns = [
            column
            for _, term_columns in columns_by_term
            for column in islice(term_columns, truncation.TRUNCATED_ROW_COUNT)
        ]

    def build_row(column: int) -> list[TableEntry]:
        row = (robust or fit).coefficients[column]
        if column in fit.decomposition.aliases:
            return [row.term, "aliased", *[None] * 5]
        return [row.term, row.estimate, row.std_error, row.t, row.p, row.lower, row.upper]

    table = (
        formatter.build_table(header, list(map(build_row, columns)), caption, exact=(1, 2)) if columns else []
    )
    return table + truncation.build_truncation_notice(
        len(columns), fit.design.width, "coefficients", "the first of each term"
    )


def build_group_table(
    groups: Sequence[GroupStatistics], heading: str, formatter: TableFormatter
) -> list[Block]:
    rows: list[list[TableEntry]] = [
        [group.level, group.n, group.mean, group.variance, group.sd]
        for group in truncation.select_first_rows(groups)
    ]
    table = formatter.build_table([heading, "n", "Mean", "Variance", "SD"], rows, "Groups", exact=(2, 3))
    return table + truncation.build_truncation_notice(len(rows), len(groups), "groups", "the first in order")


def build_anova_blocks(
    table: AnovaTable, formatter: TableFormatter, caption: str = "Analysis of variance"
) -> list[Block]:
    if table.ss_type is not None and not table.types_agree:
        caption += f", {SS_TYPE_NAMES[table.ss_type]} sums of squares"
    blocks = (
        _build_denominator_table(table, caption, formatter)
        if table.names_denominators
        else build_source_table(table.rows, caption, formatter)
    )
    terms = [row.term for row in table.effects if row.term]
    if not table.types_agree and _has_adjusted_terms(table) and not _is_additive(table):
        blocks.append(
            Paragraph("Terms are adjusted for later ones, so the rows need not add up to the total.")
        )
    if table.ss_type == 3 and any(
        a.contains_term(b) and not a.spans_term(b) for a, b in permutations(terms, 2)
    ):
        blocks.append(
            Paragraph("A term that interacts with a covariate is tested where that covariate is 0.")
        )
    return blocks


def build_source_table(sources: Sequence[AnovaRow], caption: str, formatter: TableFormatter) -> list[Block]:
    """Build an ANOVA table from `sources`, the last of which is the total."""
    rows: list[list[TableEntry]] = [[row.source, row.df, row.ss, row.ms, row.f, row.p] for row in sources]
    return formatter.build_table(
        ["Source", "df", "SS", "MS", "F", "p"], rows, caption, exact=(2, 3, 4), totals=1
    )


def build_effect_size_table(table: AnovaTable, formatter: TableFormatter) -> list[Block]:
    sizes = table.effect_sizes
    definitions = ONE_WAY_EFFECT_SIZES if len(sizes) == 1 else EFFECT_SIZES
    headers = ["Source", *(definition.header for definition in definitions)]
    rows: list[list[TableEntry]] = [
        [size.source, *(getattr(size, definition.field_name) for definition in definitions)] for size in sizes
    ]
    if len(sizes) == 1:
        return formatter.build_table(headers, rows, "Effect size", exact=tuple(range(1, len(headers))))
    return formatter.build_table(headers, rows, "Effect sizes", exact=(1,))


def build_measures_table(analysis: Analysis, formatter: TableFormatter) -> list[Block]:
    fit = analysis.fit
    suffix = "" if fit.is_centred else " (uncentred)"
    measures: list[tuple[Text, TableEntry]] = [
        (f"R²{suffix}", fit.r_squared),
        (f"Adjusted R²{suffix}", fit.adjusted_r_squared),
        (["Residual SD, ", make_symbol("s")], fit.residual_sd),
    ]
    if analysis.command == "regress" and fit.model.is_simple_regression:
        measures.append((["Correlation, ", make_symbol("r")], fit.r))
    return formatter.build_table(
        [], [[name, formatter.format_exact_cell(value)] for name, value in measures], "Fit"
    )


def _build_denominator_table(table: AnovaTable, caption: str, formatter: TableFormatter) -> list[Block]:
    """Build `table` with a column that names each F's denominator, and a note for each synthesized one."""
    rows: list[list[TableEntry]] = []
    notes: list[Block] = []
    for row in table.rows:
        name = table.error.source if row.error_term == ERROR_LABEL else row.error_term
        if row.error is not None and row.error.combination:
            name = "synthesized"
            mean_square, df = (
                format_decimal(value, formatter.digits) for value in (row.error.mean_square, row.error.df)
            )
            result: Text = [": about ", mean_square, " on ", df, " df, by Satterthwaite's approximation."]
            notes.append(
                Paragraph(
                    [
                        f"The denominator of {row.source} combines the mean squares {row.error.label}",
                        result if is_number(row.error.df) else ", which is not positive.",
                    ]
                )
            )
        rows.append([row.source, row.df, row.ss, row.ms, name, row.f, row.p])
    header = ["Source", "df", "SS", "MS", "Denominator", "F", "p"]
    return [*formatter.build_table(header, rows, caption, exact=(2, 3, 5), totals=1), *notes]


def _has_adjusted_terms(table: AnovaTable) -> bool:
    terms = [row.term for row in table.effects if row.term]
    return any(
        len(select_adjustment_terms(terms, term, table.ss_type)) > index for index, term in enumerate(terms)
    )


def _is_additive(table: AnovaTable) -> bool:
    """Return whether the rows add up, as they do in any orthogonal design."""
    return (sum_values(row.ss for row in (*table.effects, table.error)) - table.total.ss).compute_sign() == 0


def _format_linear_combination(combination: SparseRow, labels: Sequence[str], is_near: bool) -> str:
    """Format `combination` with the column `labels`, as in `2 x1 − 3`."""
    tokens = []
    for column, weight in list(combination.items())[:MAX_ALIAS_COUNT]:
        magnitude = Rational(abs(weight))
        number = str(
            format_decimal(magnitude, NEAR_ALIAS_DIGITS) if is_near else format_input_value(magnitude)
        )
        number = f"({number})" if "/" in number else number
        name = "" if labels[column] == INTERCEPT_LABEL else labels[column]
        tokens += [
            "+" if weight > 0 else "−",
            name if name and magnitude == 1 else f"{number} {name}".strip(),
        ]
    if not tokens:
        return "0"
    suffix = " + …" if len(combination) > MAX_ALIAS_COUNT else ""
    return ("−" if tokens[0] == "−" else "") + " ".join(tokens[1:]) + suffix
