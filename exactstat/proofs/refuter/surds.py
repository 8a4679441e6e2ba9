"""Exact arithmetic on polynomials in random base variables, with sums of square roots as coefficients."""

from collections.abc import Iterable
from math import gcd
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mpoly_ctx, fmpz

from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget

# An `fmpq` if the value is rational, and a `SurdPolynomial` otherwise.
type ExactValue = Any

# A square-free radicand, and the sorted IDs of the base variables, repeated by their exponents.
type MonomialKey = tuple[int, tuple[int, ...]]

MAX_RADICAND_BITS = 140


class SurdPolynomial:
    """Maps monomials to coefficients. Roots of distinct square-free integers are linearly independent over
    the rationals, so equality is exact.
    """

    __slots__ = ("terms",)

    def __init__(self, terms: dict[MonomialKey, fmpq]) -> None:
        self.terms = terms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SurdPolynomial) and self.terms == other.terms

    def __add__(self, other: ExactValue) -> ExactValue:
        charge_budget(len(self.terms) // 4)
        sums = self.terms.copy()
        for key, coefficient in get_terms(other).items():
            if total := coefficient + sums.pop(key, 0):
                sums[key] = total
        return _build_value(sums)

    __radd__ = __add__

    def __neg__(self) -> ExactValue:
        return self * -1

    def __sub__(self, other: ExactValue) -> ExactValue:
        return self + -other

    def __rsub__(self, other: ExactValue) -> ExactValue:
        return -self + other

    def __mul__(self, other: ExactValue) -> ExactValue:
        if not isinstance(other, SurdPolynomial):
            charge_budget(len(self.terms) // 2)
            return SurdPolynomial({key: c * other for key, c in self.terms.items()}) if other else fmpq(0)
        other_terms = other.terms
        charge_budget(len(self.terms) * len(other_terms) * (1 + compute_degree(self) // 4))
        return collect_terms(
            ((r * s // (common_factor := gcd(r, s)) ** 2, tuple(sorted(x + y))), a * b * common_factor)
            for (r, x), a in self.terms.items()
            for (s, y), b in other_terms.items()
        )

    __rmul__ = __mul__


def get_terms(value: ExactValue) -> dict[MonomialKey, fmpq]:
    if isinstance(value, SurdPolynomial):
        return value.terms
    return {(1, ()): fmpq(value)} if value else {}


def collect_terms(terms: Iterable[tuple[MonomialKey, fmpq]]) -> ExactValue:
    sums: dict[MonomialKey, fmpq] = {}
    for key, coefficient in terms:
        sums[key] = sums[key] + coefficient if key in sums else coefficient
    return _build_value({key: coefficient for key, coefficient in sums.items() if coefficient})


def _build_value(terms: dict[MonomialKey, fmpq]) -> ExactValue:
    """Return an `fmpq` if `terms`, whose coefficients are nonzero, has no root and no variable."""
    return SurdPolynomial(terms) if len(terms) > ((1, ()) in terms) else terms.get((1, ()), fmpq(0))


def build_variable(variable_id: int) -> ExactValue:
    return SurdPolynomial({(1, (variable_id,)): fmpq(1)})


def compute_degree(value: ExactValue) -> int:
    return max((len(monomial) for _, monomial in get_terms(value)), default=0)


def differentiate_polynomial(value: ExactValue, target_id: int) -> ExactValue:
    return collect_terms(
        ((radicand, monomial[:index] + monomial[index + 1 :]), coefficient)
        for (radicand, monomial), coefficient in get_terms(value).items()
        for index, variable_id in enumerate(monomial)
        if variable_id == target_id
    )


def cancel_common_factor(first: ExactValue, second: ExactValue) -> tuple[ExactValue, ExactValue]:
    """Divide two polynomials by their greatest common divisor, if their coefficients are rational."""
    keys = [*get_terms(first), *get_terms(second)]
    if not (compute_degree(first) and compute_degree(second)) or any(radicand != 1 for radicand, _ in keys):
        return first, second
    variable_ids = sorted({*monomial for _, monomial in keys})
    charge_budget(len(keys) * len(variable_ids))
    ring = fmpq_mpoly_ctx.get(("x", len(variable_ids)))
    left, right = (
        ring.from_dict(
            {tuple(map(monomial.count, variable_ids)): c for (_, monomial), c in value.terms.items()}
        )
        for value in (first, second)
    )
    divisor = left.gcd(right)

    def convert_from_flint(polynomial: Any) -> ExactValue:
        return collect_terms(
            ((1, tuple(k for k, power in zip(variable_ids, powers, strict=True) for _ in range(power))), c)
            for powers, c in polynomial.terms()
        )

    return convert_from_flint(left / divisor), convert_from_flint(right / divisor)


def compute_reciprocal(value: ExactValue) -> ExactValue:
    """Return 1 / `value` for a nonzero constant. Conjugates eliminate the primes of the radicands one at a
    time.
    """
    if not isinstance(value, SurdPolynomial):
        return 1 / value
    _require_constant(value)
    prime = int(fmpz(max(radicand for radicand, _ in value.terms)).factor()[0][0])
    conjugate = SurdPolynomial({key: -c if key[0] % prime == 0 else c for key, c in value.terms.items()})
    return conjugate * compute_reciprocal(value * conjugate)


def compute_square_root(value: ExactValue) -> ExactValue:
    """Return the square root of the nonnegative rational `value`."""
    if isinstance(value, SurdPolynomial):
        raise UnsupportedExpressionError("A root stands inside a root.")
    product = value.p * value.q
    if product.is_square():
        return fmpq(product.isqrt(), value.q)
    if product.bit_length() > MAX_RADICAND_BITS:
        raise UnsupportedExpressionError("A number under a root is too long to factor.")
    coefficient, radicand = fmpq(1, value.q), 1
    for prime, power in product.factor():
        coefficient *= prime ** (power // 2)
        radicand *= int(prime) ** (power % 2)
    return SurdPolynomial({(radicand, ()): coefficient})


def compute_sign(value: ExactValue) -> int:
    if not isinstance(value, SurdPolynomial):
        return 0 if not value else 1 if value > 0 else -1
    precision_bits = 64
    # `value` is nonzero, so the loop terminates at a sufficient precision.
    while True:
        with ctx.workprec(precision_bits):
            interval = enclose_constant(value)
        if interval > 0 or interval < 0:
            return 1 if interval > 0 else -1
        precision_bits *= 2


def enclose_constant(value: ExactValue) -> arb:
    """Return an interval that contains `value`, at FLINT's current precision."""
    _require_constant(value)
    return sum((arb(radicand).sqrt() * c for (radicand, _), c in get_terms(value).items()), arb(0))


def _require_constant(value: ExactValue) -> None:
    if compute_degree(value):
        raise UnsupportedExpressionError("A random quantity stands in a divisor, an inverse or a root.")
