"""Estimated marginal means for the levels of a factor, and contrasts among them.

A mean is adjusted: it averages the fitted surface equally over the levels of the other factors, with each
covariate at its mean. In a one-way or balanced design it equals the group's sample mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import prod

from flint import fmpq

from exactstat.arithmetic.value import to_value
from exactstat.errors import InputError, format_list
from exactstat.linear import descriptives
from exactstat.linear.decomposition.design import DesignBlock, SparseRow, combine_rows
from exactstat.linear.decomposition.scalars import use_interval_precision
from exactstat.linear.fit import Estimate, Fit
from exactstat.linear.formula.syntax import FormulaExpression
from exactstat.linear.inference import hypotheses
from exactstat.linear.inference.groups import GroupStatistics, compute_group_statistics
from exactstat.linear.inference.margins import LevelAssignment, MarginalGrid
from exactstat.linear.inference.row_basis import RowBasis
from exactstat.linear.model import Factor, ModelTerm


@dataclass(frozen=True)
class MarginalMeans:
    """The mean of each level is `common_row` plus its entry in `level_rows`. `common_row` cancels in a
    contrast.
    """

    fit: Fit
    factor: Factor
    common_row: SparseRow
    level_rows: Sequence[SparseRow]
    condition: LevelAssignment
    """The levels at which other factors are held, and not averaged over."""

    @cached_property
    def groups(self) -> list[GroupStatistics]:
        """The statistics of the observations at each level that meet `condition`."""
        if not self.condition:
            return compute_group_statistics(self.fit, self.factor)
        cells = descriptives.summarize_cells(self.fit, [self.factor, *self.condition], self.condition)
        keys = [(index, *self.condition.values()) for index in range(len(self.factor.levels))]
        for key, level in zip(keys, self.factor.levels, strict=True):
            if key not in cells:
                raise InputError(f"There are no observations of level {level!r} of {self.describe_factor()}.")
        return [cells[key] for key in keys]

    def describe_factor(self) -> str:
        """Return the factor's label, followed by `condition`, as in `dose at sex = F`."""
        clauses = (f" at {other.label} = {other.levels[level]}" for other, level in self.condition.items())
        return self.factor.label + "".join(clauses)

    @cached_property
    def basis(self) -> RowBasis:
        """`level_rows`, and then `common_row`. Its size is the square of the number of levels."""
        return RowBasis(self.fit, [*self.level_rows, self.common_row])

    def compute_estimates(self) -> list[Estimate]:
        return [
            self.fit.estimate_row(level, self.common_row | level_row)
            for level, level_row in zip(self.factor.levels, self.level_rows, strict=True)
        ]

    def build_contrast_row(self, weights: SparseRow) -> SparseRow:
        return combine_rows((weight, self.level_rows[level]) for level, weight in weights.items())

    def build_difference_row(self, first: int, second: int) -> SparseRow:
        return self.build_contrast_row({first: fmpq(1), second: fmpq(-1)})

    def has_adjustment(self) -> bool:
        """Return whether any marginal mean differs from the sample mean of its group."""
        if self.fit.model.is_one_way:
            return False
        sample_means = (group.mean for group in self.groups)
        marginal_means = (
            self.fit.decomposition.compute_estimate(self.common_row | level_row)
            for level_row in self.level_rows
        )
        return any(
            (mean - other).compute_sign() != 0
            for mean, other in zip(sample_means, marginal_means, strict=True)
        )


@dataclass(frozen=True)
class ContrastTests:
    factor: str
    adjusted: bool
    tests: Sequence[hypotheses.HypothesisTest]
    correlated: Sequence[tuple[int, int]]
    """The index pairs of the contrasts that are not orthogonal."""
    means: MarginalMeans = field(repr=False)

    @property
    def orthogonal(self) -> bool:
        return not self.correlated


@use_interval_precision
def build_marginal_means(fit: Fit, factor: Factor, condition: LevelAssignment | None = None) -> MarginalMeans:
    condition = condition or {}
    if fit.model.is_random_factor(factor):
        raise InputError(
            f"{factor.label} is random, so its variance component describes it, not the means of the levels "
            "that were sampled. Compare the means of a fixed factor."
        )
    covariate_means = {
        covariate: fit.cross_products.sum_product(ModelTerm.from_variables(covariate)) / fit.n
        for covariate in fit.model.covariates
    }
    margins = MarginalGrid(fit)

    def average_blocks(blocks: Sequence[tuple[DesignBlock, int]], cell: LevelAssignment) -> SparseRow:
        return combine_rows(
            (
                prod((covariate_means[covariate] for covariate in block.term.covariates), start=fmpq(1)),
                margins.build_average_row(block, start, cell | condition),
            )
            for block, start in blocks
        )

    # Each level of a nested factor determines the levels of its parents, which are fixed with it.
    fixed_factors = [factor, *margins.parent_factors[factor]]
    cells = [
        dict(zip(fixed_factors, levels, strict=True))
        for levels in sorted(margins.get_observed_cells(fixed_factors))
    ]
    if len(cells) > len(factor.levels):
        parents = format_list(parent.label for parent in margins.parent_factors[factor])
        raise InputError(
            f"{factor.label} is nested in {parents}, so its levels in different nests share only a label. "
            "To compare them, give each its own label; or, if they are the same, cross the factors with *."
        )

    level_blocks = [
        (block, start)
        for block, start in fit.design.enumerate_blocks()
        if block.term.variable_set & set(fixed_factors)
    ]
    common_blocks = [entry for entry in fit.design.enumerate_blocks() if entry not in level_blocks]
    level_rows = [average_blocks(level_blocks, cell) for cell in cells]
    return MarginalMeans(fit, factor, average_blocks(common_blocks, {}), level_rows, condition)


def run_contrast_tests(means: MarginalMeans, texts: Sequence[str]) -> ContrastTests:
    return run_contrast_hypotheses(means, [_parse_contrast(means.factor, text) for text in texts])


def run_contrast_hypotheses(
    means: MarginalMeans, contrasts: Sequence[hypotheses.LinearHypothesis]
) -> ContrastTests:
    """Test each of `contrasts`, whose weights are indexed by the levels of `means`."""
    fit = means.fit
    tests = [
        hypotheses.run_hypothesis_test(
            fit,
            contrast,
            [means.build_contrast_row(restriction.weights) for restriction in contrast.restrictions],
        )
        for contrast in contrasts
    ]

    correlated = []
    for (i, first), (j, second) in combinations(enumerate(tests), 2):
        covariances = fit.decomposition.compute_covariance_factors([*first.rows, *second.rows])
        cross_covariances = covariances[: len(first.rows), len(first.rows) :].ravel()
        if any(to_value(covariance).compute_sign() for covariance in cross_covariances):
            correlated.append((i, j))
    return ContrastTests(means.factor.label, means.has_adjustment(), tests, correlated, means)


def _parse_contrast(factor: Factor, text: str) -> hypotheses.LinearHypothesis:
    first, second = (level if level.isidentifier() else f"`{level}`" for level in factor.levels[:2])
    example = f"{first} - {second}"

    def resolve_level(name: FormulaExpression) -> int:
        level_name = name.label
        if (
            level_name not in factor.levels
            and level_name.endswith("]")
            and level_name.partition("[")[0].strip("`") == factor.label
        ):
            level_name = level_name.partition("[")[2][:-1].strip()
        try:
            return factor.get_level_index(level_name)
        except InputError as error:
            raise name.span.create_error(str(error)) from None

    hypothesis = hypotheses.parse_hypothesis(text, factor.levels, resolve_level, example)
    for restriction in hypothesis.restrictions:
        if weight_sum := sum(restriction.weights.values()):
            raise hypothesis.span.create_error(
                f"The weights of a contrast add up to 0, as in {example!r}, but these add up to {weight_sum}."
            )
    return hypothesis
