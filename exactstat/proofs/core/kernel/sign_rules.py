"""The rules for inequalities, definiteness and square roots.

The conventions are those of `rules`.
"""

from collections.abc import Callable

from flint import fmpq

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import (
    Claim,
    Kind,
    Premises,
    require_valid,
)
from exactstat.proofs.core.kernel.rules import get_additive_kind, require_conformable
from exactstat.proofs.core.language.terms import Size


def _get_sign_kind(strict: bool) -> Kind:
    return "definite" if strict else "semidefinite"


# Signs


def derive_constant_sign(premises: Premises, number: fmpq, size: Size) -> Claim:
    require_valid(number >= 0, "`number` is negative: {}.", number)
    return Claim(_get_sign_kind(number > 0), Matrix.from_value(number, size))


def bound_size(premises: Premises, size: Size) -> Claim:
    """Every well-formed size is at least 1."""
    return Claim("semidefinite", Matrix.from_value(algebra.convert_size(size) - UNIT))


def bound_positive_integer(premises: Premises) -> Claim:
    """A positive integer is at least 1."""
    [positive] = premises
    require_valid(
        is_integer(positive.get_value("definite").scalar), "{} is not integer-valued.", positive.value
    )
    return Claim("semidefinite", positive.value - Matrix.from_value(1))


def is_integer(value: Scalar) -> bool:
    """Whether a scalar is built from sizes and ranks by sums and products, with integer coefficients."""
    atoms = (
        is_integer(a.parts[-1].scalar) if a.kind == "sum" else a.kind in ("size", "rank") for a in value.atoms
    )
    return (
        value.denominator.is_constant and all(c.q == 1 for c in value.numerator.terms.values()) and all(atoms)
    )


def add_inequalities(premises: Premises) -> Claim:
    first, second = premises
    value = first.get_value("semidefinite") + second.get_value("semidefinite")
    return Claim(_get_sign_kind(first.has_kind("definite") or second.has_kind("definite")), value)


def scale_inequality(premises: Premises) -> Claim:
    factor, claim = premises
    value = claim.get_value("semidefinite") * factor.get_value("semidefinite").scalar
    return Claim(_get_sign_kind(factor.has_kind("definite") and claim.has_kind("definite")), value)


def apply_congruence(premises: Premises, outer: Matrix) -> Claim:
    """B'AB has the sign of A. It is strict if A's is and a second premise gives B full rank."""
    middle, *full_rank = premises
    require_conformable(middle.value, outer)
    strict = middle.has_kind("definite") and any(
        claim.implies_claim(Claim("injective", outer)) for claim in full_rank
    )
    return Claim(_get_sign_kind(strict), outer.T * middle.get_value("semidefinite") * outer)


def derive_definiteness(premises: Premises) -> Claim:
    inequality, full_rank = premises
    full_rank.require_value("injective", inequality.get_value("semidefinite"))
    return Claim("definite", inequality.value)


def derive_spectral_sign(premises: Premises, value: Matrix) -> Claim:
    """A symmetric A has the sign of the eigenvalues of M = KA, for any K > 0.

    If Mᵈ - c₁Mᵈ⁻¹ + c₂Mᵈ⁻² - ... = 0 with each c ≥ 0, then none of them is negative.
    """
    metric, symmetry, equation, *coefficients = premises
    symmetry.require_value("zero", value - value.T)
    product = metric.get_value("definite") * value
    polynomial = Matrix.from_value(UNIT, value.shape[0])
    for k, coefficient in enumerate(coefficients, 1):
        signed_coefficient = coefficient.get_value("semidefinite").scalar * Scalar.from_value((-1) ** k)
        polynomial = polynomial * product + Matrix.from_value(signed_coefficient, value.shape[0])
    equation.require_value("zero", polynomial)
    return Claim("semidefinite", value)


def take_trace(premises: Premises) -> Claim:
    [claim] = premises
    return Claim(get_additive_kind(claim), Matrix.from_value(claim.value.trace))


def derive_product_trace_sign(premises: Premises) -> Claim:
    """tr AB is the trace of R'BR, where A = RR'."""
    first, second = premises
    require_conformable(first.value, second.value)
    value = first.get_value("semidefinite") * second.get_value("semidefinite")
    return Claim(
        _get_sign_kind(first.has_kind("definite") and second.has_kind("definite")),
        Matrix.from_value(value.trace),
    )


def derive_positive_trace(premises: Premises, vector: Matrix) -> Claim:
    """If A ≥ 0 and some v'Av is not 0, then A is not 0, and so has a positive trace."""
    inequality, form = premises
    form.require_value("injective", vector.T * inequality.get_value("semidefinite") * vector)
    return Claim("definite", Matrix.from_value(inequality.value.trace))


def compare_squares(premises: Premises, smaller: Matrix) -> Claim:
    """If a ≥ 0, then a - b has the sign of a² - b²."""
    larger, squares = premises
    a, b = larger.get_value("semidefinite").scalar, smaller.scalar
    squares.require_value("semidefinite", Matrix.from_value(a * a - b * b))
    return Claim(squares.kind, Matrix.from_value(a - b))


# Roots


def derive_root_sign(premises: Premises) -> Claim:
    [radicand] = premises
    return Claim(
        radicand.kind, Matrix.from_value(algebra.build_square_root(radicand.get_value("semidefinite").scalar))
    )


def eliminate_squared_root(premises: Premises) -> Claim:
    [radicand] = premises
    value = radicand.get_value("semidefinite").scalar
    return Claim("zero", Matrix.from_value(algebra.build_square_root(value) ** 2 - value))


def identify_root(premises: Premises, radicand: Matrix) -> Claim:
    """If g ≥ 0 and g² = f, then g is the root of f."""
    inequality, equation = premises
    value = inequality.get_value("semidefinite").scalar
    equation.require_value("zero", Matrix.from_value(value * value) - radicand)
    return Claim("zero", Matrix.from_value(algebra.build_square_root(radicand.scalar) - value))


SIGN_RULES: dict[str, Callable[..., Claim]] = {
    "constant": derive_constant_sign,
    "size": bound_size,
    "integer": bound_positive_integer,
    "add": add_inequalities,
    "scale": scale_inequality,
    "congruence": apply_congruence,
    "definite": derive_definiteness,
    "spectrum": derive_spectral_sign,
    "trace": take_trace,
    "trace_of_product": derive_product_trace_sign,
    "positive_trace": derive_positive_trace,
    "compare": compare_squares,
    "root_sign": derive_root_sign,
    "root_squared": eliminate_squared_root,
    "root_is": identify_root,
}
