"""Pairwise comparisons of the means of a factor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, combinations, compress

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number, is_zero
from exactstat.distributions import Dunnett, StudentizedRange
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.inference.control import compute_squared_loadings
from exactstat.linear.inference.groups import GroupStatistics, compute_one_way_groups
from exactstat.linear.inference.letter_display import assign_letters
from exactstat.linear.inference.means import MarginalMeans
from exactstat.linear.inference.multiple_range import RANGE_METHODS, compute_range_p_values
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import comparisons, inference, textbook

MAX_LEVEL_COUNT = 200

# Each pair has its own df, and so its own critical value.
MAX_GAMES_HOWELL_LEVEL_COUNT = 100

ZERO_VARIANCE_REASON = "neither group of a pair varies"


@dataclass(frozen=True)
class PairwiseMethod:
    """`p_value` takes (t, k, df) and `multiplier` takes (α, k, df), where k is the number of means."""

    title: str
    p_value: Callable[[Value, Value, Value], Value]
    multiplier: Callable[[Value, Value, Value], Value] | None
    adjust_jointly: Callable[[Sequence[Value]], list[Value]] | None = None
    """Maps all the p values, in increasing order, to their adjusted values."""


def _compute_unadjusted_p(t: Value, _: Value, df: Value) -> Value:
    return inference.compute_two_sided_p_value(t, df)


def _compute_unadjusted_multiplier(alpha: Value, _: Value, df: Value) -> Value:
    return inference.compute_t_multiplier(alpha, df)


def _compute_tukey_multiplier(alpha: Value, k: Value, df: Value) -> Value:
    return StudentizedRange(k, df).isf(alpha) / Rational(2).sqrt()


def _compute_bonferroni_p(t: Value, k: Value, df: Value) -> Value:
    return _clamp_probability(textbook.compute_bonferroni_p_from_t(t, k, df))


def _apply_holm_adjustment(p_values: Sequence[Value]) -> list[Value]:
    """Multiply the smallest of the m `p_values` by m, the next by m - 1, and so on, keeping them monotone."""
    products = (
        comparisons.compute_bonferroni_p_value(p, Rational(len(p_values) - rank))
        for rank, p in enumerate(p_values)
    )
    return list(accumulate(map(_clamp_probability, products), max))


def _apply_benjamini_hochberg_adjustment(p_values: Sequence[Value]) -> list[Value]:
    """Multiply each of the m `p_values` by m over its rank, keeping them monotone from the largest down."""
    products = [
        comparisons.compute_benjamini_hochberg_p_value(p, Rational(len(p_values)), Rational(rank))
        for rank, p in enumerate(p_values, start=1)
    ]
    return list(accumulate(reversed(products), min))[::-1]


PAIRWISE_METHODS = {
    "lsd": PairwiseMethod("Fisher's LSD", _compute_unadjusted_p, _compute_unadjusted_multiplier),
    "tukey": PairwiseMethod("Tukey-Kramer", textbook.compute_tukey_p_from_t, _compute_tukey_multiplier),
    "bonferroni": PairwiseMethod(
        "Bonferroni",
        _compute_bonferroni_p,
        lambda alpha, k, df: comparisons.compute_bonferroni_multiplier(
            alpha, textbook.compute_pair_count(k), df
        ),
    ),
    "holm": PairwiseMethod("Holm", _compute_unadjusted_p, None, _apply_holm_adjustment),
    "benjamini-hochberg": PairwiseMethod(
        "Benjamini-Hochberg", _compute_unadjusted_p, None, _apply_benjamini_hochberg_adjustment
    ),
    "scheffe": PairwiseMethod(
        "Scheffé", comparisons.compute_scheffe_p_value, comparisons.compute_scheffe_multiplier
    ),
    "games-howell": PairwiseMethod(
        "Games-Howell", textbook.compute_tukey_p_from_t, _compute_tukey_multiplier
    ),
    # `compute_range_p_values` replaces the p values of the next two.
    "duncan": PairwiseMethod("Duncan's multiple range test", _compute_unadjusted_p, None),
    "newman-keuls": PairwiseMethod("Student-Newman-Keuls", _compute_unadjusted_p, None),
    # With one comparison, Dunnett's distribution is that of |t|. `_build_dunnett_method` handles more.
    "dunnett": PairwiseMethod("Dunnett", _compute_unadjusted_p, _compute_unadjusted_multiplier),
}


@dataclass(frozen=True)
class PairComparison:
    """`difference` is `first` minus `second`. `significant` is None if `p` is undefined."""

    first: str
    second: str
    difference: Value
    std_error: Value
    t: Value
    df: Value
    lower: Value | None
    upper: Value | None
    p: Value
    significant: bool | None
    multiplier: Value | None = field(repr=False)
    margin: Value | None = field(repr=False)
    error: ErrorTerm | None = field(repr=False)
    """None if the variances are not pooled."""


@dataclass(frozen=True)
class LevelMean:
    level: str
    n: int
    mean: Value
    std_error: Value
    lower: Value
    upper: Value
    letters: str | None = None


@dataclass(frozen=True)
class PairwiseComparisons:
    method: str
    factor: str
    adjusted: bool
    means: Sequence[LevelMean]
    pairs: Sequence[PairComparison]
    omnibus_test: AnovaRow | None = field(repr=False)
    """For LSD, the factor's F test, which must reject for any pair to be significant."""
    is_blocked: bool = field(repr=False)
    marginal_means: MarginalMeans = field(repr=False)
    index_pairs: Sequence[tuple[int, int]] = field(repr=False)

    @property
    def title(self) -> str:
        return PAIRWISE_METHODS[self.method].title


def compare_pairs(
    means: MarginalMeans,
    method_name: str,
    control: str | float | None,
    get_omnibus_test: Callable[[], AnovaRow],
) -> PairwiseComparisons:
    """Compare each pair of `means` or, by Dunnett's method, the level `control` with each other."""
    fit, factor, method = means.fit, means.factor, _parse_method_name(method_name)
    index_pairs = _list_index_pairs(factor, method, control)
    procedure = _build_dunnett_method(means, index_pairs) if method == "dunnett" else PAIRWISE_METHODS[method]
    if method == "games-howell":
        groups = compute_one_way_groups(fit, "Games-Howell")
        if len(groups) > MAX_GAMES_HOWELL_LEVEL_COUNT:
            raise InputError(
                f"{factor.label} has {len(groups):,} levels. "
                f"The limit for --pairs games-howell is {MAX_GAMES_HOWELL_LEVEL_COUNT}."
            )
        differences = [
            _compute_unpooled_difference(groups[first], groups[second]) for first, second in index_pairs
        ]
    else:
        differences = [_compute_pooled_difference(means, first, second) for first, second in index_pairs]
    pairs = _test_differences(fit, factor, procedure, index_pairs, differences)
    if procedure.adjust_jointly is not None:
        order = rank_pairs(pairs)
        for index, p in zip(
            order, procedure.adjust_jointly([pairs[index].p for index in order]), strict=True
        ):
            pairs[index] = replace(pairs[index], p=p)
    level_means = list_level_means(means)
    if method in RANGE_METHODS:
        statistics = {indices: (pair.t, pair.df) for indices, pair in zip(index_pairs, pairs, strict=True)}
        p_values = compute_range_p_values(method, [mean.mean for mean in level_means], statistics)
        pairs = [replace(pair, p=p_values[indices]) for indices, pair in zip(index_pairs, pairs, strict=True)]

    omnibus_test = get_omnibus_test() if method == "lsd" else None
    is_blocked = (
        omnibus_test is not None
        and omnibus_test.p is not None
        and fit.is_significant(omnibus_test.p) is False
    )
    has_common_df = len({pair.df for pair in pairs}) == 1

    def is_significant(pair: PairComparison) -> bool | None:
        # One critical value replaces a tail area for every pair.
        if has_common_df and pair.multiplier is not None and is_number(pair.p):
            return abs(pair.t) >= pair.multiplier
        return fit.is_significant(pair.p)

    pairs = [replace(pair, significant=False if is_blocked else is_significant(pair)) for pair in pairs]

    if control is None:
        level_means = _add_letters(level_means, index_pairs, pairs)
    return PairwiseComparisons(
        *(method, factor.label, means.has_adjustment(), level_means, pairs),
        *(omnibus_test, is_blocked, means, index_pairs),
    )


def list_level_means(means: MarginalMeans) -> list[LevelMean]:
    estimates = (
        means.fit.build_estimate(level, *means.basis.estimate_pair(index, -1, 1))
        for index, level in enumerate(means.factor.levels)
    )
    return [
        LevelMean(mean.term, group.n, mean.estimate, mean.std_error, mean.lower, mean.upper)
        for mean, group in zip(estimates, means.groups, strict=True)
    ]


def rank_pairs(pairs: Sequence[PairComparison]) -> list[int]:
    """Return the indices of the `pairs` that have a p value, in increasing order of the unadjusted one."""
    indices = [index for index, pair in enumerate(pairs) if is_number(pair.p)]
    if len({pairs[index].df for index in indices}) == 1:
        return sorted(indices, key=lambda index: pairs[index].t ** 2, reverse=True)
    return sorted(
        indices, key=lambda index: inference.compute_two_sided_p_value(pairs[index].t, pairs[index].df)
    )


def _list_index_pairs(factor: Factor, method: str, control: str | float | None) -> list[tuple[int, int]]:
    indices = range(len(factor.levels))
    if method != "dunnett":
        if control is not None:
            raise InputError(f"--control {control!r} is for --pairs dunnett, not --pairs {method}.")
        return list(combinations(indices, 2))
    if control is None:
        raise InputError(
            f"Dunnett's method needs the control level of {factor.label}: name it with --control "
            f"(in Python, control=). {suggest_choices('', factor.levels)}"
        )
    control_index = factor.get_level_index(str(control))
    return [(control_index, index) for index in indices if index != control_index]


def _build_dunnett_method(means: MarginalMeans, index_pairs: Sequence[tuple[int, int]]) -> PairwiseMethod:
    if len(index_pairs) == 1:
        return PAIRWISE_METHODS["dunnett"]
    loadings = compute_squared_loadings(means, index_pairs)
    return replace(
        PAIRWISE_METHODS["dunnett"],
        p_value=lambda t, _, df: Dunnett(df, *loadings).sf(abs(t)),
        multiplier=lambda alpha, _, df: Dunnett(df, *loadings).isf(alpha),
    )


def _parse_method_name(name: str) -> str:
    key = str(name).casefold().replace("é", "e").replace("_", "-").replace(" ", "-")
    if key not in PAIRWISE_METHODS:
        raise InputError(
            f"There is no method {name!r} of comparing pairs. {suggest_choices(key, PAIRWISE_METHODS)}"
        )
    return key


type MeanDifference = tuple[Value, Value, Value, ErrorTerm | None]
"""An estimate, its standard error, their degrees of freedom and any pooled error term."""


def _compute_pooled_difference(means: MarginalMeans, first: int, second: int) -> MeanDifference:
    estimate, variance_factor, error = means.basis.estimate_pair(first, second, -1)
    if isinstance(variance_factor, Undefined):
        return estimate, variance_factor, error.df, error
    return estimate, inference.compute_standard_error(error.mean_square, variance_factor), error.df, error


def _compute_unpooled_difference(first: GroupStatistics, second: GroupStatistics) -> MeanDifference:
    variances_and_sizes = (first.variance, Rational(first.n), second.variance, Rational(second.n))
    std_error = comparisons.compute_unpooled_standard_error(*variances_and_sizes)
    if std_error.compute_sign() == 0:
        return (
            first.mean - second.mean,
            std_error.attach_zero_reason(ZERO_VARIANCE_REASON),
            Undefined(ZERO_VARIANCE_REASON),
            None,
        )
    return (
        first.mean - second.mean,
        std_error,
        comparisons.compute_satterthwaite_df(*variances_and_sizes),
        None,
    )


def _test_differences(
    fit: Fit,
    factor: Factor,
    method: PairwiseMethod,
    index_pairs: Sequence[tuple[int, int]],
    differences: Sequence[MeanDifference],
) -> list[PairComparison]:
    k = Rational(len(factor.levels))
    multipliers: dict[Value, Value] = {}
    pairs = []
    for (first, second), (difference, std_error, df, error) in zip(index_pairs, differences, strict=True):
        t = inference.compute_t_ratio(difference, std_error)
        lower = upper = margin = None
        if method.multiplier is not None:
            if df not in multipliers:
                multipliers[df] = method.multiplier(fit.alpha, k, df)
            margin = (
                std_error if is_zero(df) else inference.compute_margin_of_error(multipliers[df], std_error)
            )
            lower, upper = (
                inference.compute_lower_limit(difference, margin),
                inference.compute_upper_limit(difference, margin),
            )
        names = factor.levels[first], factor.levels[second]
        p = method.p_value(t, k, df)
        pairs.append(
            PairComparison(
                *names,
                difference,
                std_error,
                t,
                df,
                lower,
                upper,
                p,
                None,
                multipliers.get(df),
                margin,
                error,
            )
        )
    return pairs


def _clamp_probability(p: Value) -> Value:
    return Rational(1) if is_number(p) and p > 1 else p


def _add_letters(
    means: Sequence[LevelMean], index_pairs: Sequence[tuple[int, int]], pairs: Sequence[PairComparison]
) -> list[LevelMean]:
    if any(pair.significant is None for pair in pairs) or not all(is_number(mean.mean) for mean in means):
        return list(means)
    order = sorted(range(len(means)), key=lambda level: means[level].mean, reverse=True)
    letters = assign_letters(order, compress(index_pairs, (pair.significant for pair in pairs)))
    return [replace(mean, letters=level_letters) for mean, level_letters in zip(means, letters, strict=True)]
