"""The report of `estimable`, and the wording that its worked solution shares."""

from collections.abc import Callable, Sequence

from exactstat.linear.estimability import Combination, Estimability, FunctionVerdict
from exactstat.linear.matrices import MatrixEntries
from exactstat.render.document import Block, Cell, Document, Heading, ItemList, Paragraph, Strong, Table, Text
from exactstat.render.math import Math, UprightText, make_call, make_relation, make_symbol
from exactstat.solutions.calculation import strip_values
from exactstat.solutions.displayed_values import bind_literal, format_short_exact
from exactstat.solutions.reports.fit import describe_sample
from exactstat.solutions.value_formatting import (
    TableEntry,
    TableFormatter,
    format_decimal,
    format_input_value,
    format_limit_headers,
)
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.symbols import build_linear_combination


def format_combination(weights: Combination, format_label: Callable[[str], Math] = UprightText) -> Math:
    return strip_values(
        build_linear_combination([(weight, format_label(label)) for label, weight in weights.items()])
    )


def list_conditions(analysis: Estimability) -> list[Text]:
    """Return the equations that the weights c of an estimable function satisfy, one for each null vector."""

    def format_side(vector: Combination, sign: int) -> Math | int:
        side = {label: sign * weight for label, weight in vector.items() if weight.compute_sign() == sign}
        return format_combination(side, lambda label: make_symbol("c", UprightText(label))) if side else 0

    return [
        make_relation(format_side(vector, 1), "=", format_side(vector, -1)) for vector in analysis.null_space
    ]


def describe_rank(analysis: Estimability) -> str:
    count = len(analysis.parameters)
    consequence = (
        "full rank, so every function is estimable" if analysis.rank == count else "so X′X has no inverse"
    )
    return f"X has {count} column{'s' * (count > 1)} and rank {analysis.rank}, {consequence}."


def describe_reason(verdict: FunctionVerdict) -> Text:
    """State the certificate of `verdict`: an unbiased estimator, or a change that no mean reveals."""
    if verdict.observations is not None:
        estimator = format_combination(verdict.observations, lambda label: make_symbol("y", label))
        return ["It equals ", make_call("E", estimator), ", whatever the parameters are."]
    assert verdict.null_vector is not None
    shifts: list[Text] = [
        [format_input_value(weight), f" to {label}"] for label, weight in verdict.null_vector.items()
    ]
    return [
        [
            "Adding ",
            format_text_list(shifts, max_count=len(shifts)),
            " leaves the mean of every observation as it was, but ",
        ],
        ["changes the function by ", format_input_value(verdict.change), ". No data can tell the two apart."],
    ]


def describe_verdict(verdict: FunctionVerdict) -> Text:
    return [
        format_combination(verdict.weights),
        " is ",
        Strong("estimable" if verdict.estimable else "not estimable"),
        ".",
    ]


def format_matrix_entries(entries: MatrixEntries, digits: int) -> tuple[list[list[Math]], bool]:
    """Format `entries` exactly if all are short, and otherwise to `digits`. Also return which was done."""
    is_exact = all(format_short_exact(entry) is not None for row in entries for entry in row)
    return [
        [bind_literal(entry).symbol if is_exact else format_decimal(entry, digits) for entry in row]
        for row in entries
    ], is_exact


def _build_matrix_table(labels: Sequence[str], entries: MatrixEntries, caption: str, digits: int) -> Table:
    cells, is_exact = format_matrix_entries(entries, digits)
    rows: list[list[Cell]] = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    return Table(
        ["", *labels], rows, caption + ("" if is_exact else ", rounded"), align="l" + "r" * len(labels)
    )


def build_estimability_report(analysis: Estimability, digits: int) -> Document:
    formatter, fit = TableFormatter(digits), analysis.fit
    blocks: list[Block] = [Paragraph(f"{describe_sample(fit)} {describe_rank(analysis)}")]
    if analysis.functions:
        blocks.append(
            ItemList(
                [[describe_verdict(verdict), " ", describe_reason(verdict)] for verdict in analysis.functions]
            )
        )
    rows: list[list[TableEntry]] = [
        [
            format_combination(verdict.weights),
            verdict.estimate,
            verdict.std_error,
            verdict.lower,
            verdict.upper,
        ]
        for verdict in analysis.functions
        if verdict.estimate is not None
    ]
    if rows:
        blocks += formatter.build_table(
            ["Function", "Estimate", "SE", *format_limit_headers(fit.alpha)], rows, exact=(1,)
        )
    if analysis.null_space:
        blocks += [
            Heading("The estimable functions"),
            Paragraph("A function with the weights c is estimable exactly when"),
            ItemList(list_conditions(analysis)),
        ]
    if analysis.null_space and analysis.basis:
        blocks += [
            Paragraph("Each is a combination of"),
            ItemList(list(map(format_combination, analysis.basis))),
        ]
    blocks += [
        Heading("A generalized inverse"),
        _build_matrix_table(analysis.parameters, analysis.xtx, "X′X", digits),
        _build_matrix_table(
            analysis.parameters, analysis.generalized_inverse, "G, for which X′XGX′X = X′X", digits
        ),
    ]
    if analysis.solution is not None:
        solution: list[list[TableEntry]] = [[label, value] for label, value in analysis.solution.items()]
        blocks += formatter.build_table(
            ["Parameter", "GX′y"], solution, "A solution of the normal equations", exact=(1,)
        )
    return Document(f"Estimability: {fit.model.formula}", [*blocks, *formatter.build_footnotes()])
