"""Refute a distributional statement on one instance by comparing exact moments, supports or tails."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.arrays import Array
from exactstat.proofs.refuter.instance import IndexBindings, Instance
from exactstat.proofs.refuter.joint_distribution import JointDistribution
from exactstat.proofs.refuter.ratios import RationalFunction, convert_to_ratio, find_rational_power
from exactstat.proofs.refuter.surds import (
    ExactValue,
    compute_degree,
    compute_reciprocal,
    compute_sign,
    differentiate_polynomial,
    get_terms,
)

# Small instances show a dependence as well as large ones, whose products take most of the time.
MAX_PRODUCT_TERM_COUNT = 600


@dataclass(frozen=True)
class Mismatch:
    """`feature` has the value `actual`, but the stated distribution has `expected`.

    If both are None, `feature` is a complete sentence that describes the mismatch.
    """

    feature: str
    actual: Array | None = None
    expected: Array | None = None


class StatedDistribution(NamedTuple):
    """The `kind` and `parameters` of a central distribution, and its `noncentrality`, which for t is δ²."""

    kind: str
    parameters: list[Array]
    noncentrality: ExactValue = fmpq(0)


def find_mismatch(statement: Statement, instance: Instance, bindings: IndexBindings) -> Mismatch | None:
    subject, *parameter_terms = statement.sides
    distribution = instance.distribution
    if statement.relation == "independent":
        return _find_dependence(distribution, subject, parameter_terms[0], bindings)
    if (
        isinstance(subject, terms.DerivedForm)
        and subject.kind == "scaled"
        and not instance.evaluate_scalar(subject.operands[0], bindings)
    ):
        raise UnsupportedExpressionError(
            "The author did not divide by the scale, so its being 0 refutes nothing."
        )
    parameters = [instance.evaluate_term(other, bindings) for other in parameter_terms]
    kind, noncentrality = statement.relation.removeprefix("noncentral "), fmpq(0)
    if kind != statement.relation:
        shift = parameters.pop()[0, 0]
        noncentrality = shift * shift if kind == "t" else shift
        if compute_sign(noncentrality) < 0:
            return Mismatch("The noncentrality is negative.")
    stated = StatedDistribution(kind, parameters, noncentrality)
    if statement.relation != "normal" and any(compute_sign(df[0, 0]) <= 0 for df in parameters):
        return Mismatch("The degrees of freedom are not positive.")
    is_constant = statement.relation == "normal" and arrays.is_zero(parameters[1])
    try:
        value = distribution.symbolic_instance.evaluate_term(subject, bindings)
    except UnsupportedExpressionError:
        mismatch = (
            None
            if distribution.is_finite(subject.random_symbols)
            else _test_ratio(subject, distribution, stated, bindings)
        )
    else:
        mismatch = _test_polynomial(stated, distribution, value)
    if mismatch is None and distribution.is_finite(subject.random_symbols) and not is_constant:
        return Mismatch(
            "The noise need not be normal. If each source takes two values, this takes finitely many."
        )
    return mismatch


def _find_first_mismatch(features: Iterator[tuple[str, ExactValue, ExactValue]]) -> Mismatch | None:
    for feature, actual, expected in features:
        actual, expected = (
            side if isinstance(side, np.ndarray) else arrays.build_scalar(side) for side in (actual, expected)
        )
        if not arrays.is_zero(actual - expected):
            return Mismatch(feature, actual, expected)
    return None


def _test_polynomial(
    stated: StatedDistribution, distribution: JointDistribution, value: Array
) -> Mismatch | None:
    kind, parameters, noncentrality = stated
    if kind in ("t", "F"):
        return Mismatch(
            f"Nothing random divides here, so every moment is finite, which is not so for {kind}."
        )
    entries = list(value.flat)
    centred = [entry - distribution.compute_mean(entry) for entry in entries]

    def iterate_moments() -> Iterator[tuple[str, ExactValue, ExactValue]]:
        yield (
            "its mean",
            arrays.build_array([distribution.compute_mean(entry)] for entry in entries),
            parameters[0] + noncentrality,
        )
        variance = arrays.build_array(
            [distribution.compute_product_mean(a, b) for b in centred] for a in centred
        )
        yield (
            "its variance",
            variance,
            parameters[1] if kind == "normal" else (parameters[0] + noncentrality * 2) * 2,
        )
        for k, entry in enumerate(centred):
            if compute_degree(entry) > 2:
                continue
            third = 0 if kind == "normal" else (parameters[0] + noncentrality * 3) * 8
            yield "its third central moment", _compute_third_moment(distribution, entry), third
            if compute_degree(entry) == 2 and kind == "normal":
                square, fourth = entry * entry, variance[k, k] * variance[k, k] * 3
                yield "its fourth central moment", distribution.compute_product_mean(square, square), fourth

    return _find_first_mismatch(iterate_moments())


def _compute_third_moment(distribution: JointDistribution, centred: ExactValue) -> ExactValue:
    """Return the mean of the cube of `centred`, a polynomial of degree at most 2 whose mean is 0.

    For z'Az + 2b'z + c in normal z of variance V, it is 8 tr (AV)³ + 24 b'VAVb, which avoids a quartic.
    """
    if compute_degree(centred) == 2 and all(variable.is_normal for variable in distribution.base_variables):
        with suppress(UnsupportedExpressionError):
            form = _build_quadratic_form(distribution, centred)
            weighted = form * _list_variances(distribution).T
            square = arrays.multiply_matrices(weighted, weighted)
            return (square * weighted.T).sum() * 8 + (square[-1] * form[-1]).sum() * 24
    return distribution.compute_product_mean(centred * centred, centred)


def _test_ratio(
    subject: Term, distribution: JointDistribution, stated: StatedDistribution, bindings: IndexBindings
) -> Mismatch | None:
    """Compare a ratio A / Q with the `stated` distribution.

    Let Q be a multiple of χ²(d) and A an independent quadratic form. A / Q has finite moments only below
    order d / 2, which determines d. Its distribution then determines that of A.
    """
    kind, parameters, noncentrality = stated
    if not subject.is_scalar or not distribution.is_normal(subject.random_symbols):
        raise UnsupportedExpressionError("Only scalar ratios of normal noise are tested against a law.")
    exponent, (numerator, denominator) = find_rational_power(
        distribution.symbolic_instance, subject, bindings
    )
    is_squared = exponent == 2
    if is_squared and not compute_degree(denominator):
        return _compare_even_moments(stated, distribution, numerator * compute_reciprocal(denominator))
    if exponent > 2 or compute_degree(numerator) > 2:
        return _compare_tails(
            kind, distribution, RationalFunction(numerator, denominator), exponent, parameters
        )
    if is_squared and kind == "F":
        return (
            Mismatch("It is negative for some outcomes.")
            if _is_odd(distribution.symbolic_instance, subject, bindings)
            else None
        )
    if not numerator or compute_degree(denominator) != 2:
        raise UnsupportedExpressionError("Only ratios of quadratic forms are tested against a law.")
    numerator_form, denominator_form = (
        _build_quadratic_form(distribution, numerator),
        _build_quadratic_form(distribution, denominator),
    )
    components = arrays.decompose_semidefinite(denominator_form)
    if components is not None and arrays.compute_rank(np.hstack([denominator_form, numerator_form])) == len(
        components
    ):
        is_degenerate = kind == "normal" and not parameters[1][0, 0]
        return None if is_degenerate else Mismatch("Its divisor keeps it bounded, and the law is not.")
    if kind not in ("t", "F") or (kind == "t" and not is_squared):
        return _compare_tails(
            kind, distribution, RationalFunction(numerator, denominator), exponent, parameters
        )
    df, mean = (
        _compute_denominator_df(distribution, RationalFunction(numerator, denominator)),
        distribution.compute_mean(denominator),
    )
    numerator = numerator * compute_reciprocal(mean)
    numerator_label = "the square of its numerator" if kind == "t" else "its numerator"
    df_reciprocal = fmpq(1) if kind == "t" else compute_reciprocal(parameters[0][0, 0])
    excess = noncentrality * df_reciprocal
    features = [
        ("the degrees of freedom of its divisor", df, parameters[-1]),
        (
            f"the mean of {numerator_label}, over that of its divisor",
            distribution.compute_mean(numerator),
            excess + 1,
        ),
        (
            f"the variance of {numerator_label}, on the same scale",
            distribution.compute_covariance(numerator, numerator),
            (excess * 2 + 1) * df_reciprocal * 2,
        ),
    ]
    return _find_first_mismatch(iter(features))


def _compute_denominator_df(distribution: JointDistribution, ratio: RationalFunction) -> ExactValue:
    """Return d if the denominator is a multiple of χ²(d) and is independent of the numerator."""
    if not ratio.numerator or compute_degree(ratio.denominator) != 2:
        raise UnsupportedExpressionError("Only a quadratic divisor is tested against a distribution.")
    df, _ = match_chi_square(distribution, ratio.denominator)
    # The numerator is independent if it is constant in each direction that the denominator depends on.
    gradient = [
        differentiate_polynomial(ratio.numerator, variable_id) * variable.variance
        for variable_id, variable in enumerate(distribution.base_variables)
    ]
    if not arrays.is_zero(
        arrays.multiply_matrices(
            arrays.build_array([gradient]), _build_quadratic_form(distribution, ratio.denominator)[:-1]
        )
    ):
        raise UnsupportedExpressionError("The two parts of the ratio are not independent.")
    return df


def match_chi_square(distribution: JointDistribution, value: ExactValue) -> tuple[fmpq, fmpq]:
    """Return (d, c) if `value`, a polynomial in normal variables, is distributed as c χ²(d).

    Raises `UnsupportedExpressionError` otherwise.
    """
    if compute_degree(value) == 2 and (mean := distribution.compute_mean(value)):
        form = _build_quadratic_form(distribution, value)
        weighted = form * _list_variances(distribution)
        scale = distribution.compute_covariance(value, value) / (mean * 2)
        if not any(form[-1]) and arrays.is_zero(arrays.multiply_matrices(form, weighted) - form * scale):
            return mean / scale, scale
    raise UnsupportedExpressionError("A polynomial is not a multiple of χ².")


def _compare_even_moments(
    stated: StatedDistribution, distribution: JointDistribution, square: ExactValue
) -> Mismatch | None:
    """Compare the second and fourth moments of a scalar whose `square` is a polynomial."""
    kind, parameters, noncentrality = stated
    if kind in ("t", "F"):
        return _test_polynomial(stated, distribution, arrays.build_scalar(square))
    if noncentrality:
        raise UnsupportedExpressionError("A root is not tested against a noncentral χ².")
    if kind == "normal":
        mean, variance = (parameter[0, 0] for parameter in parameters)
        second = mean * mean + variance
        fourth = second * second * 3 - mean * mean * mean * mean * 2
    else:
        df = parameters[0][0, 0]
        second = df * (df + 2)
        fourth = second * (df + 4) * (df + 6)
    features = [
        ("the mean of its square", distribution.compute_mean(square), second),
        ("the mean of its fourth power", distribution.compute_product_mean(square, square), fourth),
    ]
    return _find_first_mismatch(iter(features))


def _compare_tails(
    kind: str,
    distribution: JointDistribution,
    power: RationalFunction,
    exponent: int,
    parameters: list[Array],
) -> Mismatch | None:
    """If Tᵐ is a polynomial over an independent χ²(d), then E|T|ʳ is finite exactly for r < md/2."""
    order = _compute_denominator_df(distribution, power) * fmpq(exponent, 2)
    if kind not in ("t", "F"):
        return Mismatch("Its divisor is random, which gives it heavier tails than the law has.")
    expected = parameters[-1] * (fmpq(1) if kind == "t" else fmpq(1, 2))
    return _find_first_mismatch(iter([("the order from which its moments are infinite", order, expected)]))


def _is_odd(symbolic_instance: Instance, term: Term, bindings: IndexBindings) -> bool:
    """Return whether `term` is a linear random numerator over a square root, and so takes both signs."""
    while isinstance(term, terms.DefinitionReference) and not term.indices:
        term = term.definition.body
    match term:
        case terms.Division(numerator=numerator, denominator=terms.FunctionApplication(function="sqrt")):
            return compute_degree(symbolic_instance.evaluate_scalar(numerator, bindings)) == 1
    return False


def _build_quadratic_form(distribution: JointDistribution, value: ExactValue) -> Array:
    """Return the symmetric matrix of `value`, of degree at most 2, in the base variables followed by 1."""
    size = len(distribution.base_variables) + 1
    form = arrays.build_constant(size, size, 0)
    for (radicand, monomial), coefficient in get_terms(value).items():
        if radicand != 1:
            raise UnsupportedExpressionError("A quadratic form has irrational coefficients.")
        row, column, *_ = *monomial, -1, -1
        form[row, column] += coefficient / 2
        form[column, row] += coefficient / 2
    return form


def _list_variances(distribution: JointDistribution) -> Array:
    """Return the column of the variances of the base variables, followed by 0 for the constant."""
    return arrays.build_array([*([variable.variance] for variable in distribution.base_variables), [0]])


def _find_dependence(
    distribution: JointDistribution, left: Term, right: Term, bindings: IndexBindings
) -> Mismatch | None:
    """Find a nonzero covariance between entries of `left` and `right`, or their squares. It disproves
    independence.
    """

    def iterate_test_functions(term: Term) -> Iterator[tuple[str, ExactValue]]:
        try:
            entries = list(distribution.symbolic_instance.evaluate_term(term, bindings).flat)
        except UnsupportedExpressionError:
            numerator, denominator = (
                convert_to_ratio(distribution.symbolic_instance, term, bindings, 2)
                if term.is_scalar
                else (0, None)
            )
            if denominator is None or compute_degree(denominator):
                raise
            yield "the square of ", numerator * compute_reciprocal(denominator)
            return
        prefix = "" if len(entries) == 1 else "an entry of "
        yield from ((prefix, entry) for entry in entries)
        yield from (
            (f"the square of {prefix}", entry * entry) for entry in entries if compute_degree(entry) <= 2
        )

    features = (
        (
            f"the covariance of {left_prefix}the left side with {right_prefix}the right",
            distribution.compute_covariance(a, b),
            0,
        )
        for (left_prefix, a), (right_prefix, b) in product(
            iterate_test_functions(left), iterate_test_functions(right)
        )
        if len(get_terms(a)) * len(get_terms(b)) <= MAX_PRODUCT_TERM_COUNT
    )
    return _find_first_mismatch(features)
