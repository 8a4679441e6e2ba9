"""Atoms, and sparse polynomials in them over the rationals."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from exactstat.proofs.core.algebra.cache import memoize
from exactstat.proofs.core.algebra.frozen import Frozen, initialize_attribute
from exactstat.proofs.core.language.terms import Index, Symbol
from exactstat.proofs.core.work import BudgetExceededError, charge_budget

MAX_FACTORED_TERM_COUNT = 5000
MAX_FACTORED_DEGREE = 100


class Atom(Frozen, str):
    """An indeterminate of the polynomial ring, identified by a text that encodes `kind` and `parts`.

    `indices`, `symbols` and `divisors` are collected recursively from `parts`.
    """

    kind: str
    parts: tuple[Any, ...]
    indices: frozenset[Index]
    symbols: frozenset[Symbol]
    divisors: frozenset[Polynomial]


# The sorted atoms of a product, each repeated as many times as its exponent.
type Monomial = tuple[Atom, ...]


class Polynomial(Frozen):
    terms: frozendict[Monomial, fmpq]

    def __init__(self, terms: Mapping[Monomial, fmpq]) -> None:
        initialize_attribute(self, "terms", frozendict(terms))

    @staticmethod
    def from_constant(value: int | fmpq) -> Polynomial:
        return Polynomial({(): fmpq(value)} if value else {})

    @staticmethod
    def from_atoms(atoms: Iterable[Atom]) -> Polynomial:
        return Polynomial({tuple(sorted(atoms)): fmpq(1)})

    @staticmethod
    def from_terms(terms: Iterable[tuple[Monomial, fmpq]]) -> Polynomial:
        sums: dict[Monomial, fmpq] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums[monomial] + coefficient if monomial in sums else coefficient
        return Polynomial({monomial: coefficient for monomial, coefficient in sums.items() if coefficient})

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Polynomial) and self.terms == other.terms)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Hashing an fmpq is slow, so the coefficients are left out.
        return hash(frozenset(self.terms))

    def __str__(self) -> str:
        return "+".join("*".join([str(self.terms[monomial]), *monomial]) for monomial in sorted(self.terms))

    def __add__(self, other: Polynomial) -> Polynomial:
        charge_budget(1 + len(self.terms) + len(other.terms))
        return Polynomial.from_terms([*self.terms.items(), *other.terms.items()])

    def __mul__(self, other: Polynomial) -> Polynomial:
        if self is ONE_POLYNOMIAL or other is ONE_POLYNOMIAL:
            return other if self is ONE_POLYNOMIAL else self
        if len(self.terms) == len(other.terms) == 1:
            [(left, a)], [(right, b)] = self.terms.items(), other.terms.items()
            charge_budget(2 + (len(left) + len(right)) // 8)
            return Polynomial({tuple(sorted(left + right)): a * b})
        # A product of high degree takes longer to sort.
        degree = len(next(iter(self.terms), ())) + len(next(iter(other.terms), ()))
        charge_budget(1 + len(self.terms) * len(other.terms) * (1 + degree // 8))
        return Polynomial.from_terms(
            (tuple(sorted(left + right)), a * b)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
        )

    def multiply_coefficients(self, factor: fmpq) -> Polynomial:
        """Multiply each coefficient by `factor`, which must be nonzero."""
        return (
            self if factor == 1 else Polynomial({monomial: c * factor for monomial, c in self.terms.items()})
        )

    @property
    def is_constant(self) -> bool:
        return not self.terms or (len(self.terms) == 1 and () in self.terms)

    @property
    def leading_coefficient(self) -> fmpq:
        """The leading coefficient in a graded monomial order, which makes it multiplicative."""
        return self.terms[max(self.terms, key=lambda monomial: (len(monomial), monomial))]

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(sorted({*monomial for monomial in self.terms}))

    def group_terms(self, is_selected: Callable[[Atom], object]) -> dict[Monomial, Polynomial]:
        """Map each monomial in the atoms that satisfy `is_selected` to its coefficient in the other atoms."""
        selected_atoms = {atom for atom in self.atoms if is_selected(atom)}
        charge_budget(len(self.terms))
        groups: dict[Monomial, dict[Monomial, fmpq]] = {}
        for monomial, coefficient in self.terms.items():
            selected_monomial = tuple(atom for atom in monomial if atom in selected_atoms)
            groups.setdefault(selected_monomial, {})[
                tuple(atom for atom in monomial if atom not in selected_atoms)
            ] = coefficient
        return {monomial: Polynomial(terms) for monomial, terms in groups.items()}

    def group_by_power(self, atom: Atom) -> dict[int, Polynomial]:
        return {len(monomial): coefficient for monomial, coefficient in self.group_terms(atom.__eq__).items()}

    @cached_property
    def factors(self) -> tuple[tuple[Polynomial, int], ...]:
        """The monic irreducible factors, with their multiplicities."""
        if len(self.terms) <= 1:
            powers = Counter(atom for monomial in self.terms for atom in monomial)
            return tuple((Polynomial.from_atoms([atom]), power) for atom, power in powers.items())
        return self._factor_with_flint()

    @memoize
    def _factor_with_flint(self) -> tuple[tuple[Polynomial, int], ...]:
        factors = [
            (_convert_from_flint(factor, self.atoms), int(power))
            for factor, power in _convert_to_flint(self, self.atoms).factor()[1]
        ]
        monic = (
            (factor.multiply_coefficients(1 / factor.leading_coefficient), power) for factor, power in factors
        )
        return tuple(sorted(monic, key=lambda pair: str(pair[0])))


ONE_POLYNOMIAL = Polynomial.from_constant(1)


def cancel_common_factor(first: Polynomial, second: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Divide the nonzero polynomials `first` and `second` by their greatest common divisor."""
    if second is ONE_POLYNOMIAL or first.is_constant or second.is_constant:
        return first, second
    if len(first.terms) == 1 or len(second.terms) == 1:
        monomials = [*first.terms, *second.terms]
        shortest = min(monomials, key=len)
        common_exponents = {
            atom: min(monomial.count(atom) for monomial in monomials) for atom in set(shortest)
        }
        common_atoms = list(Counter(common_exponents).elements())
        return (
            (_divide_by_atoms(first, common_atoms), _divide_by_atoms(second, common_atoms))
            if common_atoms
            else (first, second)
        )
    if not set(first.atoms) & set(second.atoms):
        return first, second
    return _divide_by_gcd(first, second) or (first, second)


@memoize
def _divide_by_gcd(first: Polynomial, second: Polynomial) -> tuple[Polynomial, Polynomial] | tuple[()]:
    """Return both quotients, or () if the polynomials are coprime."""
    atoms = sorted({*first.atoms, *second.atoms})
    left, right = _convert_to_flint(first, atoms), _convert_to_flint(second, atoms)
    divisor = left.gcd(right)
    if divisor.is_constant():
        return ()
    return _convert_from_flint(left / divisor, atoms), _convert_from_flint(right / divisor, atoms)


def _divide_by_atoms(polynomial: Polynomial, atoms: Sequence[Atom]) -> Polynomial:
    terms = {}
    for monomial, coefficient in polynomial.terms.items():
        remaining_atoms = list(monomial)
        for atom in atoms:
            remaining_atoms.remove(atom)
        terms[tuple(remaining_atoms)] = coefficient
    return Polynomial(terms)


def _convert_to_flint(polynomial: Polynomial, atoms: Sequence[Atom]) -> Any:
    charge_budget(10 + len(polynomial.terms) * (2 + len(atoms) // 4))
    # FLINT cannot be interrupted, so the size of its input is bounded.
    if (
        len(polynomial.terms) > MAX_FACTORED_TERM_COUNT
        or max(map(len, polynomial.terms)) > MAX_FACTORED_DEGREE
    ):
        raise BudgetExceededError
    atom_positions = {atom: k for k, atom in enumerate(atoms)}
    terms = {}
    for monomial, coefficient in polynomial.terms.items():
        powers = [0] * len(atoms)
        for atom in monomial:
            powers[atom_positions[atom]] += 1
        terms[tuple(powers)] = coefficient
    return fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(terms)


def _convert_from_flint(polynomial: Any, atoms: Sequence[Atom]) -> Polynomial:
    charge_budget(len(polynomial) * (2 + len(atoms) // 4))
    return Polynomial(
        {
            tuple(
                atom for atom, power in zip(atoms, powers, strict=True) if power for _ in range(power)
            ): coefficient
            for powers, coefficient in polynomial.terms()
        }
    )
