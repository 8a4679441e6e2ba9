"""Order the sections of the optional parts of a regression."""

from exactstat.linear.analysis import Analysis
from exactstat.solutions.worked.solution_builder import SolutionBuilder
lazy from exactstat.solutions.worked.regression.calibration import add_calibration
lazy from exactstat.solutions.worked.regression.families import add_family
lazy from exactstat.solutions.worked.regression.measures import add_criteria, add_intervals
lazy from exactstat.solutions.worked.regression.selection import add_selection
lazy from exactstat.solutions.worked.regression.transformations import add_back_transformation, add_box_cox


def add_regression_parts(builder: SolutionBuilder, analysis: Analysis) -> None:
    parts = analysis.regression
    if parts.family is not None:
        add_family(builder, parts.family)
    if analysis.back_transformation is not None:
        add_back_transformation(
            builder, analysis.back_transformation, is_simultaneous=parts.family is not None
        )
    if parts.request.shows_criteria:
        add_criteria(builder)
    if parts.request.shows_intervals:
        add_intervals(builder)
    if parts.calibration is not None:
        add_calibration(builder, parts.calibration)
    if parts.box_cox is not None:
        add_box_cox(builder, parts.box_cox)
    if parts.selection is not None:
        add_selection(builder, parts.selection)
