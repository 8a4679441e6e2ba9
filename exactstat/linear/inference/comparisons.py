"""The comparisons of one factor's means: overall or, as simple effects, at each level of another factor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import comb
from typing import TYPE_CHECKING

from flint import fmpq

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError, format_list
from exactstat.linear import model_structure
from exactstat.linear.fit import Fit, compute_f_test
from exactstat.linear.inference.anova_table import AnovaRow, AnovaTable
from exactstat.linear.model import Factor, ModelTerm
lazy from exactstat.linear.inference.means import build_marginal_means, run_contrast_tests
lazy from exactstat.linear.inference.pairwise import MAX_LEVEL_COUNT, compare_pairs, list_level_means
lazy from exactstat.linear.inference.trend import run_trend_tests

if TYPE_CHECKING:
    from exactstat.linear.inference.hypotheses import HypothesisTest
    from exactstat.linear.inference.means import ContrastTests, MarginalMeans
    from exactstat.linear.inference.pairwise import LevelMean, PairComparison, PairwiseComparisons
    from exactstat.linear.inference.trend import Trend, TrendComponent

MAX_CELL_COUNT = 2500
MAX_PAIR_COUNT = 20_000


@dataclass(frozen=True, kw_only=True)
class ComparisonRequest:
    """The comparisons to make among the means of `factor`: at each level of `by`, if that is given."""

    contrasts: Sequence[str] = ()
    trend: bool = False
    pairs: str | None = None
    control: str | float | None = None
    factor: str | None = None
    by: str | None = None


@dataclass(frozen=True)
class MeanComparisons:
    contrasts: ContrastTests | None = None
    trend: Trend | None = None
    pairs: PairwiseComparisons | None = None


@dataclass(frozen=True)
class SimpleEffect:
    """The test that the cell `means` at one `level` are equal, and the requested comparisons of them."""

    level: str
    df: int
    ss: Value
    ms: Value | None
    f: Value | None
    p: Value | None
    error_term: str | None
    error_df: int | Value | None
    means: Sequence[LevelMean]
    tests: Sequence[HypothesisTest]
    trend: Sequence[TrendComponent]
    pairs: Sequence[PairComparison]
    row: AnovaRow = field(repr=False)
    marginal_means: MarginalMeans = field(repr=False)
    comparisons: MeanComparisons = field(repr=False)


@dataclass(frozen=True)
class SimpleEffects:
    factor: str
    by: str
    adjusted: bool
    simple_effects: Sequence[SimpleEffect]


def compare_means(
    fit: Fit, request: ComparisonRequest, get_table: Callable[[], AnovaTable]
) -> MeanComparisons:
    """Make the overall comparisons in `request`. `get_table` returns a table with a row for each term."""
    if request.control is not None and not request.pairs:
        raise InputError(f"--control {request.control!r} has no effect without --pairs dunnett. Add it.")
    if request.by is not None:
        return MeanComparisons()
    if not (request.contrasts or request.trend or request.pairs):
        if request.factor is not None:
            raise InputError(
                f"--factor {request.factor!r} has no effect without --pairs or --contrast, --trend or --by. "
                "Add one of them."
            )
        return MeanComparisons()
    operation_name = "A contrast" if request.contrasts else "A trend" if request.trend else "Comparing pairs"
    factor = fit.model.get_factor(request.factor, operation_name)
    if request.trend or request.pairs:
        _check_level_count(factor, "--pairs" if request.pairs else "--trend")
    return _run_comparisons(
        build_marginal_means(fit, factor), request, lambda: _find_row(get_table(), factor)
    )


def compute_simple_effects(fit: Fit, request: ComparisonRequest) -> SimpleEffects:
    """Test the factor of `request` at each level of `request.by`, on the error of the whole model."""
    by = fit.model.get_factor(request.by, "--by")
    if fit.model.is_random_factor(by):
        raise InputError(f"--by needs a fixed factor, and {by.label} is random.")
    factor = _select_interacting_factor(fit, by, request.factor)
    for member in (factor, by):
        _check_level_count(member, "--by")
    _check_simple_effect_size(factor, by, has_pairs=bool(request.pairs) and request.control is None)
    effects = [
        _compute_simple_effect(build_marginal_means(fit, factor, {by: index}), level, request)
        for index, level in enumerate(by.levels)
    ]
    return SimpleEffects(
        factor.label, by.label, any(effect.marginal_means.has_adjustment() for effect in effects), effects
    )


def _compute_simple_effect(means: MarginalMeans, level: str, request: ComparisonRequest) -> SimpleEffect:
    fit, name = means.fit, means.describe_factor()
    rows = [means.build_difference_row(0, other) for other in range(1, len(means.level_rows))]
    if not all(map(fit.decomposition.is_estimable, rows)):
        raise InputError(
            f"The data do not determine the means of {name}. Check for an empty cell or an aliased term."
        )
    ss = fit.decomposition.compute_hypothesis_ss(rows, [fmpq(0)] * len(rows))
    row = AnovaRow.from_test(name, compute_f_test(ss, len(rows), fit.select_error(rows)))
    comparisons = _run_comparisons(means, request, lambda: row)
    return SimpleEffect(
        *(level, row.df, row.ss, row.ms, row.f, row.p, row.error_term, row.error_df),
        means=comparisons.pairs.means if comparisons.pairs else list_level_means(means),
        tests=comparisons.contrasts.tests if comparisons.contrasts else [],
        trend=comparisons.trend.components if comparisons.trend else [],
        pairs=comparisons.pairs.pairs if comparisons.pairs else [],
        row=row,
        marginal_means=means,
        comparisons=comparisons,
    )


def _run_comparisons(
    means: MarginalMeans, request: ComparisonRequest, get_omnibus_test: Callable[[], AnovaRow]
) -> MeanComparisons:
    return MeanComparisons(
        run_contrast_tests(means, request.contrasts) if request.contrasts else None,
        run_trend_tests(means) if request.trend else None,
        compare_pairs(means, request.pairs, request.control, get_omnibus_test) if request.pairs else None,
    )


def _select_interacting_factor(fit: Fit, by: Factor, name: str | None) -> Factor:
    """Return the factor `name` or, if that is None, the only factor that is crossed with `by`."""
    nested = model_structure.find_nested_factors(fit)
    variables = model_structure.list_interacting_variables(fit, ModelTerm.from_variables(by))
    candidates = [
        factor
        for factor in fit.model.factors
        if factor in variables and factor not in nested and not fit.model.is_random_factor(factor)
    ]
    if by in nested or not candidates:
        raise InputError(
            f"--by {by.label} needs a factor that is crossed with {by.label}, as in 'y ~ a * {by.label}', "
            f"and {fit.model.formula!r} has none."
        )
    if name is None and len(candidates) == 1:
        return candidates[0]
    if name is None or (factor := fit.model.get_factor(name, "--by")) not in candidates:
        raise InputError(
            f"With --by {by.label}, --factor must name a factor that is crossed with it: "
            f"{format_list((factor.label for factor in candidates), 'or')}."
        )
    return factor


def _check_level_count(factor: Factor, option: str) -> None:
    if len(factor.levels) > MAX_LEVEL_COUNT:
        raise InputError(
            f"{factor.label} has {len(factor.levels):,} levels. The limit for {option} is {MAX_LEVEL_COUNT}."
        )


def _check_simple_effect_size(factor: Factor, by: Factor, *, has_pairs: bool) -> None:
    if (cell_count := len(factor.levels) * len(by.levels)) > MAX_CELL_COUNT:
        raise InputError(
            f"{factor.label} and {by.label} have {cell_count:,} cells. "
            f"The limit for --by is {MAX_CELL_COUNT:,}."
        )
    if has_pairs and (pair_count := comb(len(factor.levels), 2) * len(by.levels)) > MAX_PAIR_COUNT:
        raise InputError(
            f"--pairs with --by {by.label} would compare {pair_count:,} pairs. "
            f"The limit is {MAX_PAIR_COUNT:,}."
        )


def _find_row(table: AnovaTable, factor: Factor) -> AnovaRow:
    for effect in table.effects:
        if effect.term == ModelTerm.from_variables(factor):
            return effect
    raise InputError(
        f"LSD needs the F test of {factor.label}, which is not a term by itself. Add it, or use tukey."
    )
