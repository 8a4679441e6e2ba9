"""Parse a distribution such as `F(4,30)`, `t(12,ncp=2)`, `chi2(5)`, `z` or `q(3,12)`."""

import re
from collections.abc import Callable

from exactstat.arithmetic.parsing import parse_rational, quote_text
from exactstat.arithmetic.value import Rational
from exactstat.distributions.distribution import INFINITE_DF, NO_DF, ContinuousDistribution
from exactstat.distributions.families import ChiSquare, F, Normal, T
from exactstat.distributions.noncentral import create_noncentral
from exactstat.distributions.studentized import INVALID_GROUP_COUNT, StudentizedRange
from exactstat.errors import InputError

_FAMILIES: dict[str, tuple[Callable[..., ContinuousDistribution], int, str]] = {
    "f": (F, 2, "F takes two degrees of freedom, as in F(4,30) or F(4,30,ncp=10)."),
    "t": (T, 1, "t takes its degrees of freedom, as in t(12) or t(12,ncp=2)."),
    "chi2": (ChiSquare, 1, "chi2 takes its degrees of freedom, as in chi2(5) or chi2(5,ncp=3)."),
    "z": (Normal, 0, "z is the standard normal, so write z alone."),
    "q": (StudentizedRange, 2, "q takes the number of groups and the degrees of freedom, as in q(3,12)."),
}
_ALIASES = {"chisq": "chi2", "chi-square": "chi2", "χ2": "chi2", "χ²": "chi2", "normal": "z"}

_CALL_PATTERN = re.compile(r"([^()]*)(?:\(([^()]*)\))?")
_NCP_PATTERN = re.compile(r"\s*ncp\s*=(.*)")


def parse_distribution(text: str) -> ContinuousDistribution:
    match = _CALL_PATTERN.fullmatch(text.strip())
    name, argument_text = (part.strip().casefold() for part in match.groups("")) if match else ("", "")
    name = _ALIASES.get(name, name)
    if name not in _FAMILIES:
        raise InputError(
            f"{quote_text(text)} is not a distribution. Examples: F(4,30), t(12), chi2(5), z or q(3,12)."
        )
    family, parameter_count, usage = _FAMILIES[name]
    arguments = argument_text.split(",") if argument_text else []
    ncp_match = _NCP_PATTERN.fullmatch(arguments[-1]) if arguments else None
    arguments = arguments[:-1] if ncp_match else arguments
    if len(arguments) != parameter_count:
        quantifier = "few" if len(arguments) < parameter_count else "many"
        raise InputError(f"{quote_text(text)} has too {quantifier} parameters. {usage}")
    central = family(
        *(INFINITE_DF if is_infinity_literal(df) else Rational(parse_rational(df)) for df in arguments)
    )
    return validate_distribution(
        create_noncentral(central, Rational(parse_rational(ncp_match[1]))) if ncp_match else central
    )


def is_infinity_literal(text: str) -> bool:
    """Return whether `text` denotes positive infinity in a table, Python, R, sympy or mpmath."""
    return text.strip().casefold().removeprefix("+") in ("inf", "infinity", "∞", "oo")


def validate_distribution(distribution: ContinuousDistribution) -> ContinuousDistribution:
    """Return `distribution`, or raise `InputError` if its parameters are invalid."""
    if distribution.parameter_error is None:
        return distribution
    if distribution.parameter_error == INVALID_GROUP_COUNT:
        hint = "The number of groups comes first, and must be a whole number, 2 or more."
    elif distribution.parameter_error == NO_DF:
        hint = "Its degrees of freedom must be above 0."
    else:
        reason = distribution.parameter_error.reason
        hint = f"{reason[0].upper()}{reason[1:]}."
    raise InputError(f"There is no distribution {quote_text(repr(distribution))}. {hint}")
