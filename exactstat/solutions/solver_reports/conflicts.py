"""Notes on givens that disagree, either within rounding or as a contradiction."""

from collections.abc import Iterable, Iterator

from exactstat.arithmetic.ranges import Range, format_range
from exactstat.errors import format_list
from exactstat.relations.problems.contradiction import GivenContradiction
from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.models import ProblemModel
from exactstat.relations.problems.problem import ProblemSolution
from exactstat.relations.solver.network import QuantityKind
from exactstat.relations.solver.propagation import RangeConflict
from exactstat.render.document import Block, Code, Note, Paragraph
from exactstat.solutions.solver_reports.path_renderer import PathRenderer


def build_rounding_note(solution: ProblemSolution, path_renderer: PathRenderer) -> Note:
    """Build a note that compares each redundant given with the value derived from the others."""
    blocks: list[Block] = []
    is_within_rounding = True
    for redundant_given, path in solution.redundant_givens.items():
        blocks.append(path_renderer.render_last_step(path))
        if redundant_given.rounding_range.overlaps_range(Range.from_value(path.value)):
            blocks.append(Paragraph(f"This rounds to the given {redundant_given.text}."))
        else:
            is_within_rounding = False
            rounded = [given for given in solution.find_source_givens(redundant_given) if given.is_decimal]
            cause = format_list(given.identifier for given in rounded) or "the other givens"
            blocks.append(
                Paragraph(
                    f"The given {redundant_given.text} is a little off, as the rounding of {cause} allows."
                )
            )
    names = format_list(given.identifier for given in solution.redundant_givens)
    verb = "serves" if len(solution.redundant_givens) == 1 else "serve"
    introduction = Paragraph(f"{names} can be worked out from the others, and so {verb} only as a check.")
    return Note(
        "The givens agree, but for rounding",
        [introduction, *blocks],
        "good" if is_within_rounding else "warning",
    )


def build_contradiction_note(
    contradiction: GivenContradiction, model: ProblemModel, path_renderer: PathRenderer
) -> Note:
    predicate = {1: "cannot hold", 2: "cannot both hold"}.get(len(contradiction.givens), "cannot all hold")
    blocks: list[Block] = [Paragraph(f"{_format_givens(contradiction.givens)} {predicate}.")]
    if contradiction.path is not None:
        blocks += path_renderer.render_calculations(contradiction.path)
    blocks.append(
        Paragraph(
            " ".join([_describe_contradiction(contradiction, model), *_generate_hints(contradiction, model)])
        )
    )
    if contradiction.possibly_rounded:
        decimal_givens = Code(
            " ".join(f"{given.identifier}={given.text}." for given in contradiction.possibly_rounded)
        )
        blocks.append(
            Paragraph(
                [
                    "Whole numbers count as exact. If these were rounded, end each with a point: ",
                    decimal_givens,
                ]
            )
        )
    return Note("The givens contradict each other", blocks, "bad")


def _describe_contradiction(contradiction: GivenContradiction, model: ProblemModel) -> str:
    first, last = contradiction.givens[0], contradiction.givens[-1]
    if len(contradiction.givens) == 2 and model(*first.key) is model(*last.key):
        return f"Both are read as the {first.definition.format_description(first.index)}."
    if contradiction.candidate is not None:
        is_rounded = any(given.is_decimal for given in contradiction.givens)
        rounding_clause = ", and rounding does not explain the gap" if is_rounded else ""
        return (
            f"But {contradiction.candidate.identifier} is given as "
            f"{contradiction.candidate.text}{rounding_clause}."
        )
    if contradiction.path is not None:
        quantity = contradiction.path.quantity
        return f"But the {model.describe_quantity(quantity)} must be {quantity.kind.description}."
    return (
        "They must have the same sign."
        if contradiction.is_sign_conflict
        else _describe_range_conflict(contradiction.conflict, model)
    )


def _describe_range_conflict(conflict: RangeConflict, model: ProblemModel) -> str:
    """Describe `conflict` by its ranges, for use when no exact derivation shows it."""
    kind, derived_range = conflict.quantity.kind, conflict.derived_range
    description = model.describe_quantity(conflict.quantity)
    if not derived_range.overlaps_range(kind.domain) or (
        kind is QuantityKind.COUNT and derived_range.restrict_to_integers().is_empty
    ):
        return (
            f"They would make the {description} {format_range(derived_range)}, "
            f"but it must be {kind.description}."
        )
    return (
        f"The {description} would have to be both {format_range(conflict.current_range)} "
        f"and {format_range(derived_range)}."
    )


def _generate_hints(contradiction: GivenContradiction, model: ProblemModel) -> Iterator[str]:
    if contradiction.candidate is not None and contradiction.is_unique_candidate:
        yield f"Check {contradiction.candidate.identifier} first: without it, the givens agree."
    else:
        yield "Correct one of them."
    for given in contradiction.givens:
        if given.identifier in model.assumed_counts:
            yield f"{_format_givens([given])} was only assumed: give it, if it is something else."

    if model.has_identifier("mst") and any(
        given.identifier.casefold() == "sst" for given in contradiction.givens
    ):
        yield "SST is read as the total. For the treatments, write SSTR."
    if model.kind == "one-way" and [given.definition.key for given in contradiction.givens] == ["n", "n"]:
        yield "For the size of each group, write n_per_group."
    elif (
        contradiction.conflict.quantity.kind is QuantityKind.COUNT
        and model.kind == "one-way"
        and model.has_given("LSD")
    ):
        yield "LSD is for groups of one size. For others, give their sizes, as in sizes=5,6,6."


def _format_givens(givens: Iterable[GivenValue]) -> str:
    return format_list(f"{given.identifier} = {given.text}" for given in givens)
