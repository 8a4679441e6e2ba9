"""Polynomial trends in the means of a factor whose levels are numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from math import prod
from operator import itemgetter

from flint import fmpq, fmpz

from exactstat.arithmetic.parsing import parse_rational
from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.formula.syntax import FormulaSpan
from exactstat.linear.inference.hypotheses import HypothesisTest, LinearHypothesis, Restriction
from exactstat.linear.inference.means import ContrastTests, MarginalMeans, run_contrast_hypotheses
from exactstat.linear.model import Factor

DEGREE_NAMES = ("Linear", "Quadratic", "Cubic", "Quartic")
REMAINDER_NAME = "Higher degrees"

_QUANTITY_PATTERN = re.compile(r"(.*[\d.])(\D*)")


@dataclass(frozen=True)
class TrendComponent:
    """`weights` has a coefficient for each level. It and `estimate` are None for the higher degrees."""

    source: str
    weights: Sequence[Value] | None
    estimate: Value | None
    df: int
    ss: Value
    f: Value
    p: Value
    test: HypothesisTest = field(repr=False)


@dataclass(frozen=True)
class Trend:
    components: Sequence[TrendComponent]
    scores: Sequence[Value]
    level_weights: Sequence[int]
    """The weight of each level in the inner product under which the polynomials are orthogonal."""
    contrasts: ContrastTests


def run_trend_tests(means: MarginalMeans) -> Trend:
    """Test the orthogonal polynomial contrast of each degree up to 4, and any higher degrees jointly."""
    scores = _parse_scores(means.factor)
    # With the group sizes as weights, a one-way table splits as sequential regressions on the powers do.
    weights = [group.n if means.fit.model.is_one_way else 1 for group in means.groups]
    contrasts = dict(zip(DEGREE_NAMES, _iterate_polynomial_contrasts(scores, weights), strict=False))
    rows = {
        name: [{level: entry for level, entry in enumerate(row) if entry}] for name, row in contrasts.items()
    }
    if differences := _build_divided_differences(scores, len(DEGREE_NAMES) + 1):
        rows[REMAINDER_NAME] = differences

    hypotheses = [
        LinearHypothesis(
            FormulaSpan(name, 0, len(name)),
            [Restriction(row, fmpq(0)) for row in restriction_rows],
            "two-sided",
            means.factor.levels,
        )
        for name, restriction_rows in rows.items()
    ]
    result = run_contrast_hypotheses(means, hypotheses)
    components = [
        TrendComponent(
            name,
            list(map(Rational, contrasts[name])) if name in contrasts else None,
            test.estimate if name in contrasts else None,
            *(test.df, test.ss, test.f, test.p, test),
        )
        for name, test in zip(rows, result.tests, strict=True)
    ]
    return Trend(components, list(map(Rational, scores)), weights, result)


def _parse_scores(factor: Factor) -> list[fmpq]:
    """Return the number in each level of `factor`. The numbers may all be followed by the same unit."""
    matches = [match.groups() for level in factor.levels if (match := _QUANTITY_PATTERN.fullmatch(level))]
    try:
        scores = [parse_rational(number) for number, _ in matches]
    except InputError:
        scores = []
    if len(set(scores)) < len(factor.levels) or len(set(map(itemgetter(1), matches))) > 1:
        raise InputError(
            "--trend needs levels that are distinct numbers, such as 10 or 10mg, and those of "
            f"{factor.label} are {format_list(map(repr, factor.levels), max_count=6)}. Label each level with "
            "its amount."
        )
    return scores


def _iterate_polynomial_contrasts(scores: Sequence[fmpq], weights: Sequence[int]) -> Iterator[list[fmpq]]:
    """Yield `weights` times each orthogonal polynomial at `scores`, from degree 1, as coprime integers."""

    def compute_inner_product(first: Sequence[fmpq], second: Sequence[fmpq]) -> fmpq:
        return sum(map(prod, zip(weights, first, second, strict=True)))

    polynomials = [[fmpq(1)] * len(scores)]
    for degree in range(1, len(scores)):
        values = [score**degree for score in scores]
        for lower in polynomials:
            slope = compute_inner_product(values, lower) / compute_inner_product(lower, lower)
            values = [value - slope * other for value, other in zip(values, lower, strict=True)]
        polynomials.append(values)
        contrast = [weight * value for weight, value in zip(weights, values, strict=True)]
        scale = fmpq(
            reduce(fmpz.lcm, (entry.q for entry in contrast)),
            reduce(fmpz.gcd, (entry.p for entry in contrast)),
        )
        yield [entry * scale for entry in contrast]


def _build_divided_differences(scores: Sequence[fmpq], order: int) -> list[SparseRow]:
    """Return rows that are all 0 exactly when the means lie on a polynomial of a degree below `order`."""
    windows = (range(start, start + order + 1) for start in range(len(scores) - order))
    return [
        {
            level: 1 / prod(scores[level] - scores[other] for other in window if other != level)
            for level in window
        }
        for window in windows
    ]
