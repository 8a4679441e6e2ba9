"""Scalars: quotients of polynomials, in lowest terms.

Cancellation discards the condition that a divisor is nonzero. The kernel therefore accepts a scalar only with
a proof that it is defined. Sums and products of defined scalars are defined.
"""

from collections.abc import Iterable, Mapping

from flint import fmpq

from exactstat.proofs.core.algebra.frozen import Frozen, initialize_attribute
from exactstat.proofs.core.algebra.polynomial import ONE_POLYNOMIAL, Atom, Polynomial, cancel_common_factor
from exactstat.proofs.core.work import UnsupportedExpressionError


class Scalar(Frozen):
    """A rational function with a monic denominator, so that equal scalars have equal terms."""

    __slots__ = ("denominator", "numerator")
    numerator: Polynomial
    denominator: Polynomial

    def __init__(self, numerator: Polynomial, denominator: Polynomial = ONE_POLYNOMIAL) -> None:
        """`numerator` and `denominator` must be coprime. Otherwise use `from_quotient`."""
        if denominator is not ONE_POLYNOMIAL:
            scale = 1 / denominator.leading_coefficient
            numerator = numerator.multiply_coefficients(scale)
            denominator = (
                denominator.multiply_coefficients(scale)
                if numerator and not denominator.is_constant
                else ONE_POLYNOMIAL
            )
        initialize_attribute(self, "numerator", numerator)
        initialize_attribute(self, "denominator", denominator)

    @staticmethod
    def from_value(value: int | fmpq | Atom) -> Scalar:
        return Scalar(
            Polynomial.from_atoms([value]) if isinstance(value, Atom) else Polynomial.from_constant(value)
        )

    @staticmethod
    def from_quotient(numerator: Polynomial, denominator: Polynomial) -> Scalar:
        return Scalar(*cancel_common_factor(numerator, denominator)) if numerator else ZERO

    @staticmethod
    def from_sum(scalars: Iterable[Scalar]) -> Scalar:
        scalars_by_denominator: dict[Polynomial, list[Scalar]] = {}
        for scalar in scalars:
            scalars_by_denominator.setdefault(scalar.denominator, []).append(scalar)
        total = ZERO
        for denominator, group in scalars_by_denominator.items():
            terms = (term for scalar in group for term in scalar.numerator.terms.items())
            total += (
                group[0]
                if len(group) == 1
                else Scalar.from_quotient(Polynomial.from_terms(terms), denominator)
            )
        return total

    @staticmethod
    def from_product(scalars: Iterable[Scalar]) -> Scalar:
        total = UNIT
        for scalar in scalars:
            total *= scalar
        return total

    def __bool__(self) -> bool:
        return bool(self.numerator.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and (self.numerator, self.denominator) == (
            other.numerator,
            other.denominator,
        )

    def __hash__(self) -> int:
        return hash(self.numerator)

    def __str__(self) -> str:
        return (
            f"({self.numerator})"
            if self.denominator is ONE_POLYNOMIAL
            else f"({self.numerator})/({self.denominator})"
        )

    def __add__(self, other: Scalar) -> Scalar:
        if not self or not other:
            return self or other
        if self.denominator == other.denominator:
            return Scalar.from_quotient(self.numerator + other.numerator, self.denominator)
        left_cofactor, right_cofactor = cancel_common_factor(self.denominator, other.denominator)
        numerator = self.numerator * right_cofactor + other.numerator * left_cofactor
        are_coprime = left_cofactor is self.denominator
        return (Scalar if are_coprime else Scalar.from_quotient)(numerator, self.denominator * right_cofactor)

    def __neg__(self) -> Scalar:
        return Scalar(self.numerator.multiply_coefficients(fmpq(-1)), self.denominator)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __mul__(self, other: Scalar) -> Scalar:
        if self is UNIT or other is UNIT:
            return other if self is UNIT else self
        if not self or not other:
            return ZERO
        if self.denominator is ONE_POLYNOMIAL and other.denominator is ONE_POLYNOMIAL:
            return Scalar(self.numerator * other.numerator)
        left_numerator, right_denominator = cancel_common_factor(self.numerator, other.denominator)
        right_numerator, left_denominator = cancel_common_factor(other.numerator, self.denominator)
        return Scalar(left_numerator * right_numerator, left_denominator * right_denominator)

    def __truediv__(self, other: Scalar) -> Scalar:
        if not other:
            raise UnsupportedExpressionError("A divisor is always 0.")
        return self * Scalar(other.denominator, other.numerator)

    def __pow__(self, exponent: int) -> Scalar:
        return (
            Scalar.from_product([self if exponent > 0 else UNIT / self] * abs(exponent)) if exponent else UNIT
        )

    @property
    def constant(self) -> fmpq | None:
        if self.denominator is ONE_POLYNOMIAL and self.numerator.is_constant:
            return self.numerator.terms.get((), fmpq(0))
        return None

    @property
    def atoms(self) -> tuple[Atom, ...]:
        return self.numerator.atoms + self.denominator.atoms

    @property
    def factors(self) -> list[tuple[Polynomial, int]]:
        """The irreducible factors with their exponents, which are negative for the denominator.

        The remaining constant factor is `numerator.leading_coefficient`.
        """
        return [*self.numerator.factors, *((factor, -power) for factor, power in self.denominator.factors)]

    def substitute_atoms(self, substitution: Mapping[Atom, tuple[int, Scalar]]) -> Scalar:
        """Replace every aᵏ by f, for each item `a: (k, f)` of `substitution`."""
        if not any(atom in substitution for atom in self.atoms):
            return self
        return _substitute_in_polynomial(self.numerator, substitution) / _substitute_in_polynomial(
            self.denominator, substitution
        )


def _substitute_in_polynomial(
    polynomial: Polynomial, substitution: Mapping[Atom, tuple[int, Scalar]]
) -> Scalar:
    terms = []
    for monomial, coefficient in polynomial.group_terms(substitution.__contains__).items():
        product = UNIT
        for atom in dict.fromkeys(monomial):
            power, value = substitution[atom]
            quotient, remainder = divmod(monomial.count(atom), power)
            product = product * value**quotient * Scalar.from_value(atom) ** remainder
        terms.append(product * Scalar(coefficient))
    return Scalar.from_sum(terms)


ZERO = Scalar.from_value(0)
UNIT = Scalar(ONE_POLYNOMIAL)
