"""Range extensions of the distribution functions. Each is monotone, so the endpoints give its bounds."""

from functools import lru_cache

from flint import fmpq

from exactstat.arithmetic.ranges import (
    ALL_REALS,
    NEGATIVE_INFINITY,
    NON_NEGATIVE,
    ONE,
    POSITIVE_INFINITY,
    UNIT_INTERVAL,
    ZERO,
    Range,
)
from exactstat.arithmetic.value import Rational
from exactstat.errors import InputError
from exactstat.relations.functions import (
    INVERSE_PAIRS,
    DistributionFunction,
    apply_function,
    chi_square_critical,
    chi_square_tail,
    divide_by_factor,
    f_tail,
    noncentral_t_critical,
    noncentral_t_tail,
    normal_critical,
    normal_tail,
    t_critical,
    t_tail,
)

_TAIL_FUNCTIONS = {tail for tail, _ in INVERSE_PAIRS}
_SYMMETRIC_FUNCTIONS = {t_tail, t_critical, normal_tail, normal_critical}
_NONCENTRAL_T_FUNCTIONS = {noncentral_t_tail, noncentral_t_critical}
_MONOTONE_IN_DF = {t_tail, t_critical, chi_square_tail, chi_square_critical}
_INFINITE_DF_LIMITS = {t_tail: normal_tail, t_critical: normal_critical}


@divide_by_factor.register
def _(factor: Range, product: Range | int) -> Range:
    return ALL_REALS if 0 in factor and 0 in Range.from_point(0) + product else product / factor


@apply_function.register
def bound_function(argument: Range, function: DistributionFunction, *parameters: Range) -> Range:
    support = ALL_REALS if function in _SYMMETRIC_FUNCTIONS | _NONCENTRAL_T_FUNCTIONS else NON_NEGATIVE
    domain, image = (support, UNIT_INTERVAL) if function in _TAIL_FUNCTIONS else (UNIT_INTERVAL, support)
    positive_parameters = parameters[:-1] if function in _NONCENTRAL_T_FUNCTIONS else parameters
    if argument.contains_range(domain) or any(parameter.low <= ZERO for parameter in positive_parameters):
        return image

    def evaluate_endpoint(endpoint: fmpq, dfs: tuple[fmpq, ...]) -> Range:
        if endpoint <= domain.low:
            return Range(image.high, image.high)
        if endpoint >= domain.high:
            return Range(image.low, image.low)
        try:
            return _evaluate_enclosure(function, endpoint, *dfs) & image
        except InputError:  # outside the supported range of the distribution
            return image

    min_dfs, max_dfs = tuple(df.low for df in parameters), tuple(df.high for df in parameters)
    if min_dfs == max_dfs:
        low, high = (
            evaluate_endpoint(argument.high, min_dfs).low,
            evaluate_endpoint(argument.low, min_dfs).high,
        )
    elif function in _MONOTONE_IN_DF and (function in _INFINITE_DF_LIMITS or parameters[0].is_finite):
        low = min(evaluate_endpoint(argument.high, dfs).low for dfs in (min_dfs, max_dfs))
        high = max(evaluate_endpoint(argument.low, dfs).high for dfs in (min_dfs, max_dfs))
    elif function is f_tail and all(df.is_finite for df in parameters):
        # P(χ²₁/χ²₂ > r) increases with df₁, and decreases with df₂ and with r = F df₁/df₂.
        ratio = argument * parameters[0] / parameters[1]
        low = evaluate_endpoint(ratio.high * (max_dfs[1] / min_dfs[0]), (min_dfs[0], max_dfs[1])).low
        high = evaluate_endpoint(ratio.low * (min_dfs[1] / max_dfs[0]), (max_dfs[0], min_dfs[1])).high
    else:
        return image
    return image if low is POSITIVE_INFINITY or high is NEGATIVE_INFINITY else Range(low, high)


@lru_cache(maxsize=4096)
def _evaluate_enclosure(function: DistributionFunction, argument: fmpq, *dfs: fmpq) -> Range:
    if dfs and dfs[0] is POSITIVE_INFINITY:
        function, dfs = _INFINITE_DF_LIMITS[function], ()
    if function in _SYMMETRIC_FUNCTIONS and argument == (ZERO if function in _TAIL_FUNCTIONS else ONE / 2):
        return Range.from_point(ONE / 2 if function in _TAIL_FUNCTIONS else ZERO)
    return Range.from_value(function.evaluate(Rational(argument), *map(Rational, dfs)))
