"""Claims, and the lemmas that a certificate consists of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.language.statements import DistributionKind

type PointwiseKind = Literal["zero", "injective", "semidefinite", "definite"]
type Kind = PointwiseKind | DistributionKind
type Premises = Sequence[Claim]


class InvalidCertificateError(Exception): ...


def require_valid(condition: object, message: str, *values: object) -> None:
    """Raise `InvalidCertificateError` unless `condition` is true.

    `values` are formatted into `message` only on failure.
    """
    if not condition:
        raise InvalidCertificateError(message.format(*values))


class Claim(NamedTuple):
    """`value` is defined and has the property `kind`, at all sizes and all values of its free indices.

    `injective` is full column rank; `semidefinite` and `definite` include symmetry. For a scalar the three
    are ≠ 0, ≥ 0 and > 0. Only a distribution has `parameters`.
    """

    kind: Kind
    value: Matrix
    parameters: tuple[Matrix, ...] = ()

    def has_kind(self, kind: Kind) -> bool:
        return self.kind == kind or (self.kind == "definite" and kind in ("injective", "semidefinite"))

    def implies_claim(self, other: Claim) -> bool:
        return self.has_kind(other.kind) and self[1:] == other[1:]

    def get_value(self, kind: Kind) -> Matrix:
        """Return `value`, or raise `InvalidCertificateError` if the claim does not have this `kind`."""
        require_valid(self.has_kind(kind), "a premise has kind {!r}, expected {!r}.", self.kind, kind)
        return self.value

    def require_value(self, kind: Kind, expected: Matrix) -> None:
        """Raise `InvalidCertificateError` unless the claim states that `expected` has this `kind`."""
        value = self.get_value(kind)
        require_valid(value == expected, "a premise has value {}, expected {}.", value, expected)

    @property
    def nonzero_factors(self) -> set[Polynomial]:
        """The irreducible factors of every divisor in `value`, and of `value` if it is a nonzero scalar."""
        is_nonzero_scalar = self.value.is_scalar and self.has_kind("injective")
        numerators = [self.value.scalar.numerator] if is_nonzero_scalar else []
        return collect_factors([*numerators, *self.value.divisors])


@dataclass(frozen=True, eq=False, slots=True)
class Lemma:
    """An unchecked assertion that `rule`, applied to `premises` and `arguments`, concludes `claim`.

    The lemmas in `divisors` prove that every divisor in `arguments` is nonzero.
    """

    claim: Claim
    rule: str
    premises: tuple[Lemma, ...] = ()
    arguments: tuple[Any, ...] = ()
    divisors: tuple[Lemma, ...] = ()

    @property
    def value(self) -> Matrix:
        return self.claim.value


def collect_factors(polynomials: Iterable[Polynomial]) -> set[Polynomial]:
    return {factor for polynomial in polynomials for factor, _ in polynomial.factors}


def collect_divisors(arguments: Iterable[object]) -> set[Polynomial]:
    """Collect the divisors of every matrix and atom in `arguments`, including those in nested tuples."""
    divisors: set[Polynomial] = set()
    for argument in arguments:
        if type(argument) is tuple:
            divisors |= collect_divisors(argument)
        elif isinstance(argument, (Matrix, Atom)):
            divisors |= argument.divisors
    return divisors
