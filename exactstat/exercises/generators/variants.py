"""Generate distinct samples for one specification, or report which option prevents it."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import sqrt

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, Value
from exactstat.distributions import F
from exactstat.errors import InputError
from exactstat.exercises.generators.incomplete_tables import choose_givens
from exactstat.exercises.generators.portable_random import PortableRandom
from exactstat.exercises.generators.samples import GeneratedSample, SampleTarget, try_generate_sample
from exactstat.exercises.specification import ExerciseSpec

# p is at most alpha divided by this, or at least alpha times this.
P_VALUE_MARGIN = 3

# A search stage ends after this many consecutive attempts without a new sample.
MAX_CONSECUTIVE_FAILURES = 1000


@dataclass(frozen=True)
class ExerciseVariant:
    sample: GeneratedSample
    givens: tuple[str, ...]
    """The cells of the table that the student is shown in place of the data."""


def generate_variants(spec: ExerciseSpec, count: int, seed: int) -> list[ExerciseVariant]:
    """Generate `count` variants. For a fixed `seed`, a smaller `count` gives a prefix of the result."""
    rng = PortableRandom(seed)
    generators = [_generate_samples(rng, spec, conclusion) for conclusion in spec.conclusions]
    variants: list[ExerciseVariant] = []
    while len(variants) < count:
        if not generators:
            raise InputError(_format_shortage_error(spec, len(variants), count))
        generator = rng.choose_item(generators)
        if (sample := next(generator, None)) is None:
            generators.remove(generator)
        else:
            variants.append(ExerciseVariant(sample, choose_givens(rng, spec.model) if spec.is_table else ()))
    return variants


def _generate_samples(rng: PortableRandom, spec: ExerciseSpec, conclusion: str) -> Iterator[GeneratedSample]:
    """Yield distinct samples: near the default SD, then at any SD, then with repeated sums of squares."""
    min_f, max_f = compute_f_bounds(spec.alpha, spec.df_effect, spec.df_error, conclusion == "reject")
    width = spec.response_range[1] - spec.response_range[0]
    default_sd = sqrt(width) / 2
    stages = [(0.8 * default_sd, 1.2 * default_sd, False), (0.5, width / 3, False)]
    if not spec.is_table:
        stages.append((0.5, width / 3, True))

    seen_keys: set[Hashable] = set()
    for min_sd, max_sd, allows_duplicate_sums in stages:
        failure_count = 0
        while failure_count < MAX_CONSECUTIVE_FAILURES:
            sqrt_sd = rng.draw_uniform(sqrt(min_sd), sqrt(max_sd))
            sample = try_generate_sample(rng, spec, SampleTarget(min_f, max_f, sqrt_sd * sqrt_sd))
            failure_count += 1
            if sample is None or (sample.sums_of_squares in seen_keys and not allows_duplicate_sums):
                continue
            if (sample_key := _build_sample_key(spec, sample)) not in seen_keys:
                seen_keys |= {sample_key, sample.sums_of_squares}
                failure_count = 0
                yield sample


def compute_f_bounds(alpha: Value, df_effect: int, df_error: int, is_rejected: bool) -> tuple[float, float]:
    """Return the bounds on F for a clear decision. Correct rounding makes them platform-independent."""
    if is_rejected:
        areas = [alpha / P_VALUE_MARGIN, alpha / 1000]
    else:
        min_p_value = alpha * P_VALUE_MARGIN
        areas = [(min_p_value + 2) / 3, min_p_value]
    distribution = F(Rational(df_effect), Rational(df_error))
    min_f, max_f = (float(round_value(distribution.isf(area), 9).decimal) for area in areas)
    return min_f * 1.000001, max_f / 1.000001


def _build_sample_key(spec: ExerciseSpec, sample: GeneratedSample) -> Hashable:
    """Return a key for `sample` that ignores the order of rows within a group."""
    groups = [group for group, size in enumerate(spec.group_sizes) for _ in range(size)]
    labels = range(spec.n) if spec.model == "blocks" else groups
    return tuple(sorted(zip(labels, sample.response, *sample.predictors, strict=True)))


def _format_shortage_error(spec: ExerciseSpec, generated_count: int, count: int) -> str:
    range_clause = f"within --range {spec.response_range[0]}..{spec.response_range[1]}"
    range_options = "--range or --x-range" if spec.slope_signs else "--range"
    conclusion_clause = (
        f" that clearly {spec.conclusions[0]} the null hypothesis" if len(spec.conclusions) == 1 else ""
    )
    if generated_count:
        return (
            f"--count asks for {count:,} distinct variants, "
            f"but only {generated_count:,}{conclusion_clause} were found {range_clause}. "
            f"Lower --count, or widen {range_options}."
        )
    alternative_hint = "change --size"
    if spec.mean_ranks:
        alternative_hint = "remove --order"
    elif len(set(spec.group_sizes)) > 1:
        alternative_hint = "make the groups equal in --size"
    elif conclusion_clause:
        alternative_hint = (
            "raise --size or --alpha" if spec.conclusions[0] == "reject" else "lower --size or --alpha"
        )
    return (
        f"No data with clean answers{conclusion_clause} were found {range_clause}. "
        f"Widen {range_options}, or {alternative_hint}."
    )
