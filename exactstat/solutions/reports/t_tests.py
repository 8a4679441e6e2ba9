"""The report of `ttest`."""

from exactstat.errors import format_list
from exactstat.linear.inference.t_tests import TTest
from exactstat.render.document import Block, Document, Paragraph
from exactstat.render.math import make_relation, make_symbol
from exactstat.solutions.reports.fit import build_group_table, describe_omitted_rows
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_input_value,
    format_limit_headers,
)

ALTERNATIVE_SIGNS = {"two-sided": "≠", "greater": ">", "less": "<"}

_METHOD_TITLES = {
    "one-sample": "One-sample t test",
    "paired": "Paired t test",
    "pooled": "Pooled two-sample t test",
    "welch": "Welch's two-sample t test",
}


def build_title(test: TTest) -> str:
    model = test.fit.model
    levels = test.pairs.levels if test.pairs else [group.level for group in test.groups]
    is_unlabelled = model.summaries is not None and levels in (["1", "2"], [model.response.label])
    return _METHOD_TITLES[test.method] + ("" if is_unlabelled else f": {' − '.join(levels)}")


def list_notes(test: TTest) -> list[str]:
    """Return a sentence for each way in which the data of `test` are incomplete or inexact."""
    model, notes = test.fit.model, []
    if model.summaries is not None:
        notes.append("The summary statistics are taken at face value.")
    if model.sample.omitted:
        notes.append(describe_omitted_rows(test.fit))
    if test.pairs and (rows := test.pairs.unpaired_rows):
        notes.append(
            f"An observation with no partner is left out: see {model.sample.table.row_noun}"
            f"{'s' * (len(rows) > 1)} {format_list(map(str, rows), max_count=20)}."
        )
    if model.is_approximate:
        notes.append("The transformed response has no exact form, so only digits that hold are shown.")
    return notes


def build_t_test_report(test: TTest, digits: int) -> Document:
    formatter, model = TableFormatter(digits), test.fit.model
    parameter = make_symbol("μ", "d") if test.method == "paired" else make_symbol("μ")
    estimate_name = "Mean difference" if test.method == "paired" else "Mean"
    if len(test.groups) == 2:
        parameter, estimate_name = make_symbol("μ", 1) - make_symbol("μ", 2), "Difference of means"
    limits = zip(format_limit_headers(test.fit.alpha), (test.lower, test.upper), strict=True)
    suffix = "" if test.alternative == "two-sided" else " bound"
    limit_rows: list[list[TableEntry]] = [
        [name + suffix, limit] for name, limit in limits if limit is not None
    ]
    rows: list[list[TableEntry]] = [
        [estimate_name, formatter.format_exact_cell(test.estimate)],
        ["Standard error", formatter.format_exact_cell(test.std_error)],
        *limit_rows,
        ["t", formatter.format_exact_cell(test.t)],
        ["df", formatter.format_exact_cell(test.df)],
        ["p, two-sided" if test.alternative == "two-sided" else "p, one-sided", test.p],
        ["Cohen's d", test.effect_size],
    ]
    null = format_input_value(test.null)
    blocks: list[Block] = [
        Paragraph(
            [
                ["H₀: ", make_relation(parameter, "=", null)],
                [", against H₁: ", make_relation(parameter, ALTERNATIVE_SIGNS[test.alternative], null), "."],
            ]
        ),
        *map(Paragraph, list_notes(test)),
        *build_group_table(test.groups, model.factors[0].label if model.factors else "", formatter),
        *formatter.build_table([], rows),
    ]
    return Document(build_title(test), [*blocks, *formatter.build_footnotes()])
