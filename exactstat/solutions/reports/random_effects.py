"""Report blocks for random effects: the design, expected mean squares and variance components."""

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import format_list
from exactstat.linear.error_term import ERROR_LABEL
from exactstat.linear.mixed.components import RandomEffectsSummary
from exactstat.linear.mixed.expected_mean_squares import get_cell_size
from exactstat.linear.mixed.mixed_fit import MixedFit
from exactstat.linear.mixed.structure import list_restricted_factors
from exactstat.render.document import Block, Paragraph, Table, Text
from exactstat.render.math import Math, UprightText, make_call, make_sum, make_symbol
from exactstat.solutions.negative_estimates import describe_negative_estimate
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_decimal,
    format_limit_headers,
)


def format_variance_symbol(source: str, letter: str = "σ") -> Math:
    return make_symbol(letter, None if source == ERROR_LABEL else UprightText(source), 2)


def describe_random_terms(fit: MixedFit) -> list[str]:
    """Return sentences on which terms are random, and on the nesting and replication found in the data."""
    effects, labels = fit.effects, [term.label for term in fit.random_terms]
    sentences = [
        f"{'The random terms are' if len(labels) > 1 else 'The random term is'} {format_list(labels)}."
    ]
    if any(list_restricted_factors(fit.model, effects, term) for term in fit.random_terms):
        sentences.append(
            "The model is restricted: a random interaction adds up to 0 over the levels of a fixed factor."
            if effects.is_restricted
            else "The model is unrestricted: all the effects of a random interaction are independent."
        )
    sentences += [
        f"In these data, {label} is nested in {format_list(factor.label for factor in parents)}."
        for label, parents in effects.implicit_parents.items()
    ]
    sentences += [
        f"Each cell of {term.label} has one observation, so that term is the error."
        for term in effects.residual_terms
    ]
    return sentences


def list_negative_estimate_notes(summary: RandomEffectsSummary) -> list[str]:
    return [describe_negative_estimate(f"variance of {row.source}") for row in summary.negative_components]


def build_expected_mean_square_blocks(summary: RandomEffectsSummary, digits: int) -> list[Block]:
    fit = summary.fit
    fixed_terms = {term.label: term for term in fit.model.fixed_terms}

    def scale_symbol(coefficient: Value, symbol: Math) -> Math:
        return symbol if coefficient == Rational(1) else format_decimal(coefficient, digits) * symbol

    def format_expectation(source: str, coefficients: dict[str, Value]) -> Math:
        parts = [scale_symbol(value, format_variance_symbol(name)) for name, value in coefficients.items()]
        if source in fixed_terms:
            size = get_cell_size(fit, fixed_terms[source]) if fit.is_orthogonal else Rational(1)
            parts.append(scale_symbol(size, make_call("Q", UprightText(source))))
        return make_sum(parts)

    rows: list[list[Text]] = [
        [source, format_expectation(source, row)] for source, row in summary.expected_mean_squares.items()
    ]
    blocks: list[Block] = [
        Table(["Source", "Expected mean square"], rows, "Expected mean squares", align="ll")
    ]
    if fixed_terms:
        definition = (
            " is the sum of a fixed term's squared effects, over its degrees of freedom."
            if fit.is_orthogonal
            else " is a quadratic form in the fixed effects, which is 0 under the row's null hypothesis."
        )
        blocks.append(Paragraph([make_symbol("Q"), definition]))
    return blocks


def build_component_table(summary: RandomEffectsSummary, formatter: TableFormatter) -> list[Block]:
    rows: list[list[TableEntry]] = [
        [
            row.source,
            row.estimate,
            row.sd,
            row.proportion,
            *(value if row.estimate > 0 else None for value in (row.df, row.lower, row.upper)),
        ]
        for row in summary.components
    ]
    header = ["Source", "Variance", "SD", "Share", "df", *format_limit_headers(summary.fit.alpha)]
    note = "The error's interval is exact, and the others are Satterthwaite's approximation."
    if summary.negative_components:
        note += " The SD and the shares take a negative estimate as 0, and it has no interval."
    return [*formatter.build_table(header, rows, "Variance components", exact=(1,)), Paragraph(note)]


def build_random_effect_blocks(summary: RandomEffectsSummary, formatter: TableFormatter) -> list[Block]:
    """Build the blocks that follow the ANOVA table."""
    blocks = [
        *build_expected_mean_square_blocks(summary, formatter.digits),
        *build_component_table(summary, formatter),
    ]
    estimates = {
        "Intraclass correlation": summary.intraclass_correlation,
        "Overall mean": summary.overall_mean,
    }
    rows: list[list[TableEntry]] = [
        [name, row.estimate, row.lower, row.upper] for name, row in estimates.items() if row is not None
    ]
    if rows:
        blocks += formatter.build_table(
            ["", "Estimate", *format_limit_headers(summary.fit.alpha)], rows, exact=(1,)
        )
    if rows and not summary.fit.is_orthogonal:
        blocks.append(
            Paragraph("The design is unbalanced or confounded, so these intervals are approximate.")
        )
    return blocks
