"""The tail areas and critical values that formulas may call.

They evaluate numerically on values and stay symbolic on sympy expressions. Other operand types (ranges,
display math) register an implementation with `apply_function`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

lazy import sympy

from exactstat.arithmetic.value import Value
from exactstat.distributions import ChiSquare, F, Normal, T
from exactstat.relations.formula import Operand
lazy from exactstat.distributions import StudentizedRange, create_noncentral


@dataclass(frozen=True)
class DistributionFunction:
    """A function of a statistic or an area, followed by degrees of freedom. It is decreasing in its first
    argument.
    """

    name: str
    evaluate: Callable[..., Value]

    def __call__(self, argument: Operand, *parameters: Operand) -> Operand:
        result: Operand = apply_function(argument, self, *parameters)
        return result

    @property
    def inverse(self) -> DistributionFunction:
        """The critical-value function of a tail function, or the reverse."""
        return next(other for pair in INVERSE_PAIRS if self in pair for other in pair if other is not self)


@singledispatch
def apply_function(argument: Any, function: DistributionFunction, *parameters: Any) -> Any:
    if _is_sympy(argument):
        return sympy.Function(function.name)(argument, *parameters)
    return function.evaluate(argument, *parameters)


@singledispatch
def _dispatch_sqrt(operand: Any) -> Any:
    if _is_sympy(operand):
        return sympy.sqrt(operand)
    return operand**0.5 if hasattr(operand, "dtype") else operand.sqrt()


def _is_sympy(operand: Any) -> bool:
    return hasattr(operand, "free_symbols")


def sqrt(operand: Operand) -> Operand:
    root: Operand = _dispatch_sqrt(operand)
    return root


def solve_for_factor(product: Any, factor: Any) -> Any:
    """Divide `product` by `factor` in an inverse formula. If both may be 0, the result is unconstrained.

    Operand types that represent sets of numbers handle that case by registering with `divide_by_factor`.
    """
    return divide_by_factor(factor, product)


@singledispatch
def divide_by_factor(factor: Any, product: Any) -> Any:
    return product / factor


def compute_absolute_value(operand: Operand) -> Operand:
    return operand.__abs__()


f_tail = DistributionFunction("f_tail", lambda f, df1, df2: F(df1, df2).sf(f))
t_tail = DistributionFunction("t_tail", lambda t, df: T(df).sf(t))
normal_tail = DistributionFunction("normal_tail", lambda z: Normal().sf(z))
chi_square_tail = DistributionFunction("chi_square_tail", lambda x, df: ChiSquare(df).sf(x))
range_tail = DistributionFunction("range_tail", lambda q, groups, df: StudentizedRange(groups, df).sf(q))

f_critical = DistributionFunction("f_critical", lambda alpha, df1, df2: F(df1, df2).isf(alpha))
t_critical = DistributionFunction("t_critical", lambda alpha, df: T(df).isf(alpha))
normal_critical = DistributionFunction("normal_critical", lambda alpha: Normal().isf(alpha))
chi_square_critical = DistributionFunction("chi_square_critical", lambda alpha, df: ChiSquare(df).isf(alpha))
range_critical = DistributionFunction(
    "range_critical", lambda alpha, groups, df: StudentizedRange(groups, df).isf(alpha)
)

noncentral_f_tail = DistributionFunction(
    "noncentral_f_tail", lambda f, df1, df2, ncp: create_noncentral(F(df1, df2), ncp).sf(f)
)
noncentral_t_tail = DistributionFunction(
    "noncentral_t_tail", lambda t, df, ncp: create_noncentral(T(df), ncp).sf(t)
)
noncentral_f_critical = DistributionFunction(
    "noncentral_f_critical", lambda area, df1, df2, ncp: create_noncentral(F(df1, df2), ncp).isf(area)
)
noncentral_t_critical = DistributionFunction(
    "noncentral_t_critical", lambda area, df, ncp: create_noncentral(T(df), ncp).isf(area)
)

INVERSE_PAIRS = (
    (noncentral_f_tail, noncentral_f_critical),
    (noncentral_t_tail, noncentral_t_critical),
    (f_tail, f_critical),
    (t_tail, t_critical),
    (normal_tail, normal_critical),
    (chi_square_tail, chi_square_critical),
    (range_tail, range_critical),
)
