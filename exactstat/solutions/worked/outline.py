"""Select and order the sections of a worked solution."""

from os import PathLike

from exactstat.linear.analysis import Analysis
from exactstat.render.document import Text
from exactstat.solutions.notation import read_notation
from exactstat.solutions.sections import WorkedSolution
from exactstat.solutions.worked import (
    assumptions,
    balanced,
    bartlett,
    comparisons,
    diagnostics,
    hypotheses,
    multiple_regression,
    nested,
    one_way,
    prediction,
    random_effects,
    simple_regression,
    terms,
    unequal_variances,
)
from exactstat.solutions.worked.designs import incomplete_blocks, nonadditivity, two_level
from exactstat.solutions.worked.regression.outline import add_regression_parts
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.supplements.registry import register_supplements


def build_solution(
    analysis: Analysis,
    digits: int,
    notation: str | PathLike[str] | None,
    *,
    cites_proofs: bool = True,
    parts_only: bool = False,
) -> WorkedSolution:
    """Work `analysis`. With `parts_only`, show only its optional parts, such as a prediction."""
    builder = SolutionBuilder(analysis.fit, digits, read_notation(notation))
    title = _add_main_analysis(builder, analysis)
    main_section_count = len(builder.sections)

    if analysis.comparison is not None:
        nested.add_model_comparison(builder, analysis.comparison, analysis)
    if analysis.lack_of_fit is not None:
        nested.add_lack_of_fit_test(builder, analysis.lack_of_fit)
    for test in analysis.tests:
        hypotheses.add_coefficient_test(builder, test, is_explained=analysis.command == "regress")
    if analysis.nonadditivity is not None:
        nonadditivity.add_nonadditivity_test(builder, analysis.nonadditivity)
    comparisons.add_mean_comparisons(builder, analysis.mean_comparisons)
    if analysis.simple_effects is not None:
        comparisons.add_simple_effects(builder, analysis.simple_effects)
    if analysis.welch is not None:
        unequal_variances.add_welch_test(builder, analysis.welch)
    if analysis.levene is not None:
        unequal_variances.add_levene_test(builder, analysis.levene)
    if analysis.bartlett is not None:
        bartlett.add_bartlett_test(builder, analysis.bartlett)
    family = analysis.regression.family
    for predicted in analysis.predictions if family is None else family.individual_predictions:
        prediction.add_prediction(builder, predicted, has_coefficient_legend=analysis.command == "regress")
    add_regression_parts(builder, analysis)
    if analysis.diagnostics is not None:
        diagnostics.add_diagnostics(builder, analysis.diagnostics)

    part_keys = [section.key for section in builder.sections[main_section_count:]]
    assumptions.add_assumptions(builder, analysis)
    register_supplements(builder, analysis)
    solution = builder.build_document(title, cites_proofs=cites_proofs)
    return solution.select_parts(part_keys) if parts_only and part_keys else solution


def _add_main_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    if analysis.effects is not None:
        return two_level.add_analysis(builder, analysis, analysis.effects)
    if analysis.incomplete_blocks is not None:
        return incomplete_blocks.add_analysis(builder, analysis, analysis.incomplete_blocks)
    if analysis.command == "regress":
        uses_matrices = (
            analysis.regression.request.shows_matrices
            or analysis.robust is not None
            or not analysis.fit.model.has_raw_data
        )
        return (
            simple_regression.add_analysis(builder, analysis)
            if simple_regression.is_applicable(analysis.fit) and not uses_matrices
            else multiple_regression.add_analysis(builder, analysis)
        )
    if analysis.random_effects is not None:
        return random_effects.add_analysis(builder, analysis, analysis.random_effects)
    if analysis.groups:
        return one_way.add_analysis(builder, analysis)
    if balanced.is_applicable(analysis):
        return balanced.add_analysis(builder, analysis)
    return terms.add_analysis(builder, analysis)
