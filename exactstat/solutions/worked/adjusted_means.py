"""Worked adjusted means, which pairwise comparisons use when the model has other terms."""

from collections.abc import Sequence

from exactstat.arithmetic.value import sum_values
from exactstat.linear import descriptives
from exactstat.linear.inference.groups import compute_group_statistics
from exactstat.linear.inference.means import MarginalMeans
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import textbook
from exactstat.render.document import Emphasis, Paragraph
from exactstat.render.math import make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports.inference import describe_adjustment
from exactstat.solutions.worked.one_way import MAX_DETAILED_GROUP_COUNT
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import X_BAR, build_subscripts


def add_adjusted_means(
    builder: SolutionBuilder, marginal_means: MarginalMeans, means: Sequence[BoundSymbol]
) -> None:
    """Add `means`: with their calculation for a parallel-lines model, otherwise as values only."""
    model, factor = builder.fit.model, marginal_means.factor
    builder.add_blocks(Paragraph(describe_adjustment(marginal_means)))
    if len(means) > MAX_DETAILED_GROUP_COUNT:
        return
    has_parallel_lines = len(model.covariates) == 1 and [len(term.variables) for term in model.terms] == [
        1,
        1,
    ]
    if not (has_parallel_lines and builder.is_small and not builder.fit.decomposition.aliases):
        for mean in means:
            builder.add_value(mean)
        return

    covariate = ModelTerm.from_variables(model.covariates[0])
    (column,) = builder.fit.design.get_column_range(covariate)
    slope = BoundSymbol(builder.notation["coefficient"], builder.fit.decomposition.get_coefficient(column))
    values = descriptives.list_column_values(covariate)
    covariate_mean = BoundSymbol(X_BAR, sum_values(values) / len(values))
    builder.add_paragraph(
        "Write {x} for {name}. Each group's mean slides along the common slope, {slope}, to {centre}.",
        name=Emphasis(covariate.label),
        slope=slope,
        centre=covariate_mean,
    )
    groups, values_by_level = (
        compute_group_statistics(builder.fit, factor),
        descriptives.split_by_level(factor, values),
    )
    for mean, subscript, group, level_values in zip(
        means, build_subscripts(factor.levels), groups, values_by_level, strict=True
    ):
        shift = slope * (
            BoundSymbol(make_symbol("x̄", subscript), sum_values(level_values) / group.n) - covariate_mean
        )
        builder.add_calculation(
            mean.symbol,
            textbook.compute_remainder,
            BoundSymbol(make_symbol("ȳ", subscript), group.mean),
            shift,
            value=mean.value,
        )
