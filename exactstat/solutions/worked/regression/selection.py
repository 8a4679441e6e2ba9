"""Worked variable selection."""

from exactstat.linear.regression.candidates import SELECTION_CRITERIA, CandidateModel
from exactstat.linear.regression.selection import ModelSelection, SelectionMove, SelectionStep
from exactstat.relations.catalogue import anova, diagnostics, regression_methods
from exactstat.render.document import Code, Emphasis, Text
from exactstat.render.math import make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports import selection as report
from exactstat.solutions.worked.regression import measures, plots
from exactstat.solutions.worked.shared_steps import format_weighted_sum
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, format_df_symbol

_MOVE_PHRASES = {"forward": "add one term", "backward": "drop one term", "stepwise": "add or drop one term"}


def add_selection(builder: SolutionBuilder, selection: ModelSelection) -> None:
    builder.add_section("{title}", key="selection", title=report.format_selection_title(selection))
    builder.add_paragraph("{rule}", rule=_describe_rule(builder, selection))
    if selection.method == "all":
        builder.add_blocks(*report.build_subset_table(selection, builder.formatter))
        _add_criterion(builder, selection, selection.selected)
    else:
        if selection.criterion != "f":
            _add_criterion(builder, selection, selection.candidates[0])
        for number, step in enumerate(selection.path, 1):
            _add_step(builder, selection, step, number)
    if selection.criterion != "f" and len(selection.candidates) > 1:
        builder.add_figure("The criterion against the size of the model.", plots.plot_selection, selection)

    builder.add_subsection("The selected model")
    builder.add_blocks(*report.build_selected_model_blocks(selection, builder.formatter))
    builder.add_conclusion(
        builder.format_text("The selected model is {formula}.", formula=Code(selection.formula))
    )


def _describe_rule(builder: SolutionBuilder, selection: ModelSelection) -> Text:
    criterion = SELECTION_CRITERIA[selection.criterion]
    extreme = f"the {'smallest' if criterion.sign > 0 else 'largest'} {criterion.title}"
    has_interactions = any(len(term.variables) > 1 for term in builder.fit.model.terms)
    hierarchy = " An interaction is only in a model with its lower-order terms." * has_interactions
    if selection.method == "all":
        return f"Fit every subset of the terms, and choose the one with {extreme}.{hierarchy}"

    start = f"Start with {'all the' if selection.method == 'backward' else 'no'} terms. "
    if selection.criterion != "f":
        return (
            f"{start}At each step, {_MOVE_PHRASES[selection.method]}: the move that gives {extreme}. "
            f"Stop when no move improves on the current model.{hierarchy}"
        )
    templates = {
        "drop": "drop the term with the largest {p} value if that is above {limit}",
        "add": "add the term with the smallest {p} value if that is at most {limit}",
    }
    first, *others = (
        builder.format_text(templates[action], limit=level) for action, level in selection.levels.items()
    )
    return [
        *(start, "At each step, ", first, *(["; otherwise, ", other] for other in others)),
        f". Each partial F test uses the error of the larger of its two models.{hierarchy}",
    ]


def _add_criterion(builder: SolutionBuilder, selection: ModelSelection, candidate: CandidateModel) -> None:
    fit, notation = candidate.fit, builder.notation
    sse, count = (
        BoundSymbol(notation.format_symbol("SSE", "m"), fit.ss_error),
        bind_count(measures.COEFFICIENT_COUNT, fit.rank),
    )
    builder.add_paragraph(
        "The model {formula} has {sse} and {count}, the number of its coefficients.",
        formula=Code(fit.model.formula),
        sse=sse,
        count=count,
    )
    match selection.criterion:
        case "aic" | "bic":
            measures.add_relative_criterion(
                builder, fit, measures.AIC if selection.criterion == "aic" else measures.BIC, sse.symbol
            )
        case "cp":
            ms_full = BoundSymbol(notation.format_symbol("MSE", "full"), builder.fit.ms_error)
            builder.add_calculation(
                make_symbol("C", "p"),
                regression_methods.compute_mallows_cp,
                sse,
                ms_full,
                builder.n,
                count,
                value=candidate.cp,
            )
        case "adjusted-r2":
            builder.add_calculation(
                notation.format_symbol("R2", "adj"),
                anova.compute_adjusted_r_squared,
                sse / (builder.n - count),
                builder.sst,
                builder.n - 1 if fit.is_centred else builder.n,
                value=candidate.adjusted_r_squared,
            )
        case _:
            assert candidate.press is not None
            summand = diagnostics.compute_deleted_residual(make_symbol("e"), make_symbol("h")) ** 2
            builder.add_result(make_symbol("PRESS"), format_weighted_sum(fit, summand), candidate.press)


def _add_step(builder: SolutionBuilder, selection: ModelSelection, step: SelectionStep, number: int) -> None:
    builder.add_subsection("Step {number}", number=str(number))
    builder.add_paragraph("The current model is {formula}.", formula=Code(step.model.fit.model.formula))
    builder.add_blocks(*report.build_step_table(selection, step, builder.formatter))
    if not step.moves:
        builder.add_paragraph("No move is left, so the search stops.")
        return

    best, criterion = step.moves[0], SELECTION_CRITERIA[selection.criterion]
    outcome: Text = "the search stops" if step.move is None else [best.action, " ", Emphasis(best.term)]
    if selection.criterion == "f":
        _add_partial_f(builder, step.model, best)
        builder.add_paragraph(
            "Its {p_value} is {relation} {limit}{others}, so {outcome}.",
            p_value=BoundSymbol(make_symbol("p"), best.p),
            relation="above" if best.p > selection.levels[best.action] else "at most",
            limit=selection.levels[best.action],
            others=", and no other move passes its test" if step.move is None else "",
            outcome=outcome,
        )
        return
    builder.add_paragraph(
        "The best move {verb} on the current {title} of {value}, so {outcome}.",
        verb="does not improve" if step.move is None else "improves",
        title=criterion.title,
        value=getattr(step.model, criterion.field_name),
        outcome=outcome,
    )


def _add_partial_f(builder: SolutionBuilder, model: CandidateModel, move: SelectionMove) -> None:
    reduced, full = (model.fit, move.model.fit) if move.action == "add" else (move.model.fit, model.fit)
    builder.add_paragraph("For {term}, compare the models without it and with it.", term=Emphasis(move.term))
    ss_reduced, ss_full = (
        BoundSymbol(builder.notation.format_symbol("SSE", name), fit.ss_error)
        for name, fit in (("without", reduced), ("with", full))
    )
    extra_ms = (ss_reduced - ss_full) / bind_count(make_symbol("df"), move.df)
    error_ms = ss_full / bind_count(format_df_symbol("with"), full.df_error)
    builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, extra_ms, error_ms, value=move.f)
