"""Report blocks for variable selection."""

from collections.abc import Sequence

from exactstat.linear.regression.candidates import SELECTION_CRITERIA, CandidateModel
from exactstat.linear.regression.selection import SELECTION_TITLES, ModelSelection, SelectionStep
from exactstat.render.document import Block, Code, Heading, Paragraph, Text
from exactstat.solutions.reports.fit import build_coefficient_table
from exactstat.solutions.value_formatting import TableEntry, TableFormatter

POST_SELECTION_WARNING = (
    "These tests and intervals ignore that the same data chose the model, so they overstate the evidence."
)
CRITERIA_NOTE = (
    "AIC and BIC are n ln(SSE/n) plus their penalties, as in R's step(). m counts the coefficients."
)


def format_selection_title(selection: ModelSelection) -> str:
    return f"{SELECTION_TITLES[selection.method]}, by {SELECTION_CRITERIA[selection.criterion].title}"


def build_selection_blocks(selection: ModelSelection, formatter: TableFormatter) -> list[Block]:
    blocks: list[Block] = [Heading(format_selection_title(selection))]
    if selection.method == "all":
        blocks += build_subset_table(selection, formatter)
    else:
        moves = [step.move for step in selection.path if step.move]
        labels = ["Start", *(f"{move.action.capitalize()} {move.term}" for move in moves)]
        if selection.criterion == "f" and moves:
            rows: list[list[TableEntry]] = [
                [label, move.df, move.ss, move.f, move.p]
                for label, move in zip(labels[1:], moves, strict=True)
            ]
            blocks += formatter.build_table(["Step", "df", "SS", "F", "p"], rows)
        blocks += _build_candidate_table("Step", labels, selection.candidates, "", formatter)
    return [
        *blocks,
        Paragraph([CRITERIA_NOTE, " The selected model is ", Code(selection.formula), "."]),
        *build_selected_model_blocks(selection, formatter),
    ]


def build_selected_model_blocks(selection: ModelSelection, formatter: TableFormatter) -> list[Block]:
    table = build_coefficient_table(
        selection.selected.fit, formatter, caption="Coefficients of the selected model"
    )
    return [*table, Paragraph(POST_SELECTION_WARNING)]


def build_subset_table(selection: ModelSelection, formatter: TableFormatter) -> list[Block]:
    """Tabulate the candidates, with terms numbered so that the rows stay short."""
    numbers = {label: index for index, label in enumerate(selection.candidates[-1].terms, 1)}
    labels = [
        (" ".join(str(numbers[term]) for term in candidate.terms) or "none")
        + " *" * (candidate is selection.selected)
        for candidate in selection.candidates
    ]
    caption = f"All {selection.subset_count:,} subsets"
    if len(labels) < selection.subset_count:
        caption = f"The best of each size, from {selection.subset_count:,} subsets"
    legend = ", ".join(f"{index} is {label}" for label, index in numbers.items())
    return [
        Paragraph(f"Term {legend}. A star marks the best subset."),
        *_build_candidate_table("Terms", labels, selection.candidates, caption, formatter),
    ]


def build_step_table(
    selection: ModelSelection, step: SelectionStep, formatter: TableFormatter
) -> list[Block]:
    """Tabulate each possible move of `step`, best first."""
    criterion, uses_f = SELECTION_CRITERIA[selection.criterion], selection.criterion == "f"
    header: list[Text] = ["Move", "df", "SS", "SSE", *(["F", "p"] if uses_f else [criterion.title])]
    rows: list[list[TableEntry]] = [
        [
            *(f"{move.action.capitalize()} {move.term}", move.df, move.ss, move.model.ss_error),
            *([move.f, move.p] if uses_f else [getattr(move.model, criterion.field_name)]),
        ]
        for move in step.moves
    ]
    return formatter.build_table(header, rows) if rows else []


def _build_candidate_table(
    label_header: str,
    labels: Sequence[str],
    candidates: Sequence[CandidateModel],
    caption: str,
    formatter: TableFormatter,
) -> list[Block]:
    fields = {"m": "rank", "SSE": "ss_error", "R²": "r_squared", "Adj. R²": "adjusted_r_squared", "Cp": "cp"}
    fields |= {"AIC": "relative_aic", "BIC": "relative_bic"}
    fields |= {} if candidates[0].press is None else {"PRESS": "press"}
    rows: list[list[TableEntry]] = [
        [label, *(getattr(candidate, name) for name in fields.values())]
        for label, candidate in zip(labels, candidates, strict=True)
    ]
    return formatter.build_table([label_header, *fields], rows, caption)
