"""Generate balanced factorial, two-level and nested designs, with integer effects and integer residuals.

Each term's effects sum to 0 over its own factors, so the terms are orthogonal and least squares returns them.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod, sqrt

from exactstat.errors import InputError
from exactstat.exercises.factorial_specification import FactorialSpec, FactorialTerm
from exactstat.exercises.generators.deviations import (
    Move,
    ZeroSumSpace,
    compute_dot_product,
    draw_with_mean_square,
    has_terminating_mean_square,
)
from exactstat.exercises.generators.portable_random import PortableRandom
from exactstat.exercises.generators.samples import (
    MAX_STANDARDIZED_RESIDUAL,
    GeneratedSample,
    arrange_means,
    assemble_sample,
)
from exactstat.exercises.generators.variants import MAX_CONSECUTIVE_FAILURES, compute_f_bounds

MAX_TERM_ATTEMPTS = 8
# The attempts near the default SD, before any SD is tried.
NEAR_ATTEMPT_COUNT = 50


def generate_factorial_samples(spec: FactorialSpec, count: int, seed: int) -> Iterator[GeneratedSample]:
    """Yield `count` samples, in the row order of `spec.iterate_rows`, whose sums of squares all differ."""
    rng = PortableRandom(seed)
    bounds = {
        (term, is_significant): compute_f_bounds(
            spec.alpha, spec.count_df(term), spec.count_df(*spec.get_denominator(term)), is_significant
        )
        for term in spec.terms
        for is_significant in (True, False)
    }
    width = spec.response_range[1] - spec.response_range[0]
    seen_sums: set[tuple[int, ...]] = set()
    while len(seen_sums) < count:
        for attempt in range(MAX_CONSECUTIVE_FAILURES):
            if attempt % (2 * NEAR_ATTEMPT_COUNT) == 0:
                significant_terms = _choose_significant_terms(rng, spec)
            sd_bounds = (
                (0.4 * sqrt(width), 0.6 * sqrt(width)) if attempt < NEAR_ATTEMPT_COUNT else (0.5, width / 6)
            )
            term_bounds = {term: bounds[term, term in significant_terms] for term in spec.terms}
            sample = _try_generate_sample(rng, spec, term_bounds, rng.draw_uniform(*sd_bounds))
            if sample is not None and sample.sums_of_squares not in seen_sums:
                seen_sums.add(sample.sums_of_squares)
                yield sample
                break
        else:
            low, high = spec.response_range
            raise InputError(
                f"Found {len(seen_sums):,} of {count:,} variants with clean answers within "
                f"--range {low}..{high}. Widen --range, raise --size, or name fewer --significant terms."
            )


def _choose_significant_terms(rng: PortableRandom, spec: FactorialSpec) -> Sequence[FactorialTerm]:
    """Unless `spec` names them, choose half of the main effects, and fewer of each order of interaction."""
    if spec.significant_terms is not None:
        return spec.significant_terms
    return [term for term in spec.terms if rng.draw_integer(1, 2 ** len(term.own_axes)) == 1]


def _try_generate_sample(
    rng: PortableRandom,
    spec: FactorialSpec,
    f_bounds: Mapping[FactorialTerm, tuple[float, float]],
    error_sd: float,
) -> GeneratedSample | None:
    components: dict[FactorialTerm, list[int]] = {}

    def compute_mean_square(terms: Sequence[FactorialTerm]) -> float:
        return sum(compute_dot_product(components[term], components[term]) for term in terms) / spec.count_df(
            *terms
        )

    error_terms, variance = spec.error_terms, error_sd * error_sd
    # A term's denominator comes after it in the table, so it is drawn before it.
    for term in (*error_terms, *reversed(spec.terms)):
        if term in error_terms:
            low, high = variance / (1.5 * len(error_terms)), variance * 1.5
        else:
            ms, (min_f, max_f) = compute_mean_square(spec.get_denominator(term)), f_bounds[term]
            low, high = ms * min_f, ms * min(max_f, 3 * max(min_f, 1))
        if (component := _draw_component(rng, spec, term, low, high)) is None:
            return None
        components[term] = component

    residuals = list(map(sum, zip(*(components[term] for term in error_terms), strict=True)))
    max_residual = MAX_STANDARDIZED_RESIDUAL * sqrt(compute_mean_square(error_terms))
    is_clean = has_terminating_mean_square(
        compute_dot_product(residuals, residuals), spec.count_df(*error_terms)
    )
    if not is_clean or max(map(abs, residuals)) > max_residual:
        return None
    return assemble_sample(rng, spec.response_range, list(components.values()), ())


def _draw_component(
    rng: PortableRandom,
    spec: FactorialSpec,
    term: FactorialTerm,
    min_mean_square: float,
    max_mean_square: float,
) -> list[int] | None:
    """Draw the effect of `term` on each row, with a mean square within the bounds."""
    keys = product(*(range(spec.shape[axis]) for axis in term.axes))
    indices = {key: index for index, key in enumerate(keys)}

    def draw_move(rng: PortableRandom) -> Move:
        choices = [
            list(zip(rng.choose_pair(range(spec.shape[axis])), (1, -1), strict=True))
            if axis in term.own_axes
            else [(rng.draw_integer(0, spec.shape[axis] - 1), 1)]
            for axis in term.axes
        ]
        move: tuple[list[int], list[int]] = [], []
        for corner in product(*choices):
            levels, signs = zip(*corner, strict=True)
            move[prod(signs) < 0].append(indices[levels])
        return move

    space = ZeroSumSpace(len(indices), spec.count_df(term), draw_move)
    for _ in range(MAX_TERM_ATTEMPTS):
        effects = draw_with_mean_square(
            rng, space, min_mean_square, max_mean_square, prod(spec.shape) // len(indices)
        )
        if effects and term.axes == (0,) and spec.mean_ranks:
            arranged = arrange_means(effects, spec.mean_ranks)
            effects = arranged if arranged and sorted(arranged) == sorted(effects) else None
        if effects:
            return [effects[indices[tuple(row[axis] for axis in term.axes)]] for row in spec.iterate_rows()]
    return None
