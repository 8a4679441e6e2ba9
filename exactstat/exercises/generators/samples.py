"""Generate one sample as an integer mean, plus integer effects, plus integer residuals orthogonal to them.

Least squares recovers exactly those components, so every mean, coefficient and sum of squares is an integer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import sqrt

from exactstat.exercises.generators import deviations
from exactstat.exercises.generators.deviations import (
    ZeroSumSpace,
    build_block_space,
    build_group_space,
    compute_dot_product,
    has_terminating_mean_square,
)
from exactstat.exercises.generators.portable_random import PortableRandom
from exactstat.exercises.specification import Bounds, ExerciseSpec

# Limits that keep a sample consistent with the model's assumptions.
MAX_STANDARDIZED_RESIDUAL = 3  # standard deviations
MAX_VARIANCE_RATIO = 10
MAX_CORRELATION = 0.75

MAX_MEAN_ATTEMPTS = 60


@dataclass(frozen=True)
class SampleTarget:
    """Required bounds on the F statistic, and the approximate error standard deviation."""

    min_f: float
    max_f: float
    error_sd: float


@dataclass(frozen=True)
class GeneratedSample:
    """Integer data, with rows ordered by group and then by block."""

    response: tuple[int, ...]
    predictors: tuple[tuple[int, ...], ...]
    sums_of_squares: tuple[int, ...]


def try_generate_sample(
    rng: PortableRandom, spec: ExerciseSpec, target: SampleTarget
) -> GeneratedSample | None:
    f = rng.draw_uniform(target.min_f, min(target.max_f, 3 * max(target.min_f, 1)))
    effect_sd = target.error_sd * sqrt(f * spec.df_effect / spec.n)
    generate_sample = _generate_regression_sample if spec.model == "regression" else _generate_anova_sample
    return generate_sample(rng, spec, target, effect_sd)


def _generate_anova_sample(
    rng: PortableRandom, spec: ExerciseSpec, target: SampleTarget, effect_sd: float
) -> GeneratedSample | None:
    sizes, group_count = spec.group_sizes, len(spec.group_sizes)
    fitted = _draw_treatment_effects(rng, spec, effect_sd)
    if fitted is None or _compute_range_width(fitted) >= _compute_range_width(spec.response_range):
        return None
    space = build_block_space(group_count, sizes[0]) if spec.model == "blocks" else build_group_space(sizes)
    residuals = _draw_residuals(rng, spec, target, space, fitted)
    if residuals is None or not _has_similar_variances(residuals, sizes):
        return None

    components = [fitted, residuals]
    if spec.model == "blocks":
        ms_error = compute_dot_product(residuals, residuals) / spec.df_error
        block_effects = deviations.draw_with_mean_square(
            rng, build_group_space(sizes[:1]), ms_error, 10 * ms_error, weight=group_count
        )
        if block_effects is None:
            return None
        components.append(block_effects * group_count)
    return assemble_sample(rng, spec.response_range, components, ())


def _draw_treatment_effects(rng: PortableRandom, spec: ExerciseSpec, effect_sd: float) -> list[int] | None:
    """Draw each row's group mean minus the grand mean, retrying until the grand mean is an integer."""
    for _ in range(MAX_MEAN_ATTEMPTS):
        means = [rng.draw_deviation(max(effect_sd, 0.7)) for _ in spec.group_sizes]
        if spec.mean_ranks and not (means := arrange_means(means, spec.mean_ranks)):
            continue
        grand_mean, remainder = divmod(compute_dot_product(means, spec.group_sizes), spec.n)
        if not remainder and _compute_range_width(means):
            effects = [
                mean - grand_mean
                for mean, size in zip(means, spec.group_sizes, strict=True)
                for _ in range(size)
            ]
            if has_terminating_mean_square(compute_dot_product(effects, effects), spec.df_effect):
                return effects
    return None


def arrange_means(means: Sequence[int], ranks: Sequence[int]) -> list[int]:
    """Reorder `means` to have `ranks`, making tied ones equal. Return [] if two ranks would share a mean."""
    ascending_means, ascending_ranks = sorted(means), sorted(ranks)
    arranged = [ascending_means[ascending_ranks.index(rank)] for rank in ranks]
    return arranged if len(set(arranged)) == len(set(ranks)) else []


def _generate_regression_sample(
    rng: PortableRandom, spec: ExerciseSpec, target: SampleTarget, effect_sd: float
) -> GeneratedSample | None:
    """Adjust the predictors to be orthogonal to the residuals, which is far easier than the reverse."""
    centred_space = build_group_space([spec.n])
    predictor_effect_sd = effect_sd / sqrt(len(spec.slope_signs))
    max_x_sd = _compute_range_width(spec.x_range) / 4
    x_sd = max(0.7, min(rng.draw_uniform(max_x_sd / 3, max_x_sd), max(predictor_effect_sd, 1.5)))
    slopes = [
        sign * max(1, round(predictor_effect_sd / x_sd * rng.draw_uniform(0.6, 1.6)))
        for sign in spec.slope_signs
    ]
    initial_columns = [deviations.draw_deviations(rng, centred_space, x_sd) for _ in slopes]
    if max(map(_compute_range_width, initial_columns)) > _compute_range_width(spec.x_range):
        return None

    # The moves constrain only the sum, but each predictor also removes a degree of freedom.
    space = ZeroSumSpace(spec.n, spec.df_error, centred_space.draw_move)
    residuals = _draw_residuals(rng, spec, target, space, _combine_columns(slopes, initial_columns))
    if residuals is None:
        return None
    columns, predictors = [], []
    for initial_column in initial_columns:
        column = deviations.orthogonalize_vector(rng, initial_column, residuals)
        if column is None or (shifted := _shift_into_bounds(rng, column, spec.x_range)) is None:
            return None
        columns.append(column)
        predictors.append(shifted)

    fitted = _combine_columns(slopes, columns)
    f = (
        compute_dot_product(fitted, fitted)
        * spec.df_error
        / (compute_dot_product(residuals, residuals) * spec.df_effect)
    )
    if not target.min_f <= f <= target.max_f or not _is_well_conditioned(columns):
        return None
    order = sorted(range(spec.n), key=predictors[0].__getitem__)
    fitted, residuals, *predictors = (
        [column[row] for row in order] for column in (fitted, residuals, *predictors)
    )
    return assemble_sample(rng, spec.response_range, [fitted, residuals], predictors)


def _draw_residuals(
    rng: PortableRandom, spec: ExerciseSpec, target: SampleTarget, space: ZeroSumSpace, fitted: Sequence[int]
) -> list[int] | None:
    """Draw residuals that meet the F bounds of `target`, and its SD to within a factor of 1.5."""
    ms_effect, variance = (
        compute_dot_product(fitted, fitted) / spec.df_effect,
        target.error_sd * target.error_sd,
    )
    min_mean_square = max(ms_effect / target.max_f, variance / 2.25)
    max_mean_square = min(ms_effect / target.min_f, variance * 2.25)
    residuals = deviations.draw_with_mean_square(rng, space, min_mean_square, max_mean_square)
    if residuals is None:
        return None
    max_residual = MAX_STANDARDIZED_RESIDUAL * sqrt(compute_dot_product(residuals, residuals) / spec.df_error)
    return residuals if max(map(abs, residuals)) <= max_residual else None


def _has_similar_variances(residuals: Sequence[int], sizes: Sequence[int]) -> bool:
    """Return whether no group is constant and groups of four or more have similar variances."""
    groups = [residuals[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]
    variances = [compute_dot_product(group, group) / (len(group) - 1) for group in groups if len(group) > 3]
    is_similar = not variances or max(variances) <= MAX_VARIANCE_RATIO * min(variances)
    return is_similar and all(map(any, groups))


def _is_well_conditioned(columns: Sequence[Sequence[int]]) -> bool:
    """Return whether each of `columns` has three or more distinct values and they are weakly correlated."""
    if any(len(set(column)) < 3 for column in columns):
        return False
    first, last = columns[0], columns[-1]
    correlation = compute_dot_product(first, last) / sqrt(
        compute_dot_product(first, first) * compute_dot_product(last, last)
    )
    return len(columns) == 1 or abs(correlation) <= MAX_CORRELATION


def assemble_sample(
    rng: PortableRandom,
    response_range: Bounds,
    components: Sequence[Sequence[int]],
    predictors: Sequence[Sequence[int]],
) -> GeneratedSample | None:
    response = _shift_into_bounds(rng, _combine_columns([1] * len(components), components), response_range)
    if response is None:
        return None
    return GeneratedSample(
        tuple(response),
        tuple(map(tuple, predictors)),
        tuple(compute_dot_product(component, component) for component in components),
    )


def _shift_into_bounds(rng: PortableRandom, column: Sequence[int], bounds: Bounds) -> list[int] | None:
    """Add to `column` a random integer mean that keeps it within `bounds`. Return None if there is none."""
    min_mean, max_mean = bounds[0] - min(column), bounds[1] - max(column)
    if min_mean > max_mean:
        return None
    mean = rng.draw_integer(min_mean, max_mean)
    return [mean + deviation for deviation in column]


def _combine_columns(weights: Sequence[int], columns: Sequence[Sequence[int]]) -> list[int]:
    return [compute_dot_product(weights, row) for row in zip(*columns, strict=True)]


def _compute_range_width(numbers: Sequence[int]) -> int:
    return max(numbers) - min(numbers)
