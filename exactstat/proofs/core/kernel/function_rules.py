"""The rules for generalized inverses, determinants, logarithms and rank additivity.

The conventions are those of `rules`.
"""

from collections.abc import Callable
from itertools import pairwise

from exactstat.proofs.core.algebra import functions, sums
from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.functions import build_determinant, expand_logarithm
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Claim, Premises, require_valid
from exactstat.proofs.core.kernel.rules import require_conformable
from exactstat.proofs.core.language.terms import Size


def _equate_scalars(first: Scalar, second: Scalar) -> Claim:
    return Claim("zero", Matrix.from_value(first - second))


def _require_chain(*factors: Matrix) -> None:
    """Require that `factors` are conformable without a scalar standing for a multiple of the identity."""
    for left, right in pairwise(factors):
        require_conformable(left, right)


# Generalized inverses and ranks


def state_penrose_condition(premises: Premises, inverse_atom: MatrixAtom, number: int) -> Claim:
    """A generalized inverse G of A has AGA = A. A pseudoinverse has GAG = G too, and AG, GA symmetric."""
    condition_count = {"generalized": 1, "pseudoinverse": 4}.get(inverse_atom.kind, 0)
    require_valid(1 <= number <= condition_count, "{} has no Penrose condition {}.", inverse_atom, number)
    require_valid(not inverse_atom.is_transposed, "{} is transposed.", inverse_atom)
    a, g = inverse_atom.parts[0], Matrix.from_value(inverse_atom)
    first, second = (a, g) if number % 2 else (g, a)
    product = first * second
    return Claim("zero", product * first - first if number <= 2 else product - product.T)


def apply_cochran(premises: Premises, row: int, column: int, *parts: Matrix) -> Claim:
    """If P = Σ A_i is idempotent and has the rank Σ rank A_i, then A_i A_j = δ_ij A_i.

    With A_i = B_i C_i of full rank, P = BC is of full rank too, so PP = P gives CB = I.
    """
    idempotent, additive = premises
    require_valid({row, column} <= set(range(len(parts))), "`row` or `column` is not an index of `parts`.")
    total = Matrix.from_sum(parts[0].shape, parts)
    idempotent.require_value("zero", total * total - total)
    rank_sum = Scalar.from_sum(map(algebra.build_rank, parts))
    additive.require_value("zero", Matrix.from_value(rank_sum - total.trace))
    product = parts[row] * parts[column]
    return Claim("zero", product - parts[row] if row == column else product)


# Determinants


def rewrite_determinant(premises: Premises, value: Matrix) -> Claim:
    [zero] = premises
    return _equate_scalars(build_determinant(value), build_determinant(value - zero.get_value("zero")))


def split_determinant(premises: Premises, left: Matrix, right: Matrix) -> Claim:
    _require_chain(left, right)
    return _equate_scalars(
        build_determinant(left * right), build_determinant(left) * build_determinant(right)
    )


def scale_determinant(premises: Premises, value: Matrix) -> Claim:
    """det cA = cⁿ det A, where c > 0."""
    [positive] = premises
    scale = positive.get_value("definite").scalar
    power = functions.build_exponential(algebra.convert_size(value.shape[0]) * expand_logarithm(scale))
    return _equate_scalars(build_determinant(value * scale), power * build_determinant(value))


def invert_determinant(premises: Premises) -> Claim:
    [full_rank] = premises
    value = full_rank.get_value("injective")
    inverse = Matrix.from_value(algebra.build_inverse_atom(value))
    return _equate_scalars(build_determinant(inverse), UNIT / build_determinant(value))


def update_determinant(premises: Premises, base: Matrix, left: Matrix, right: Matrix) -> Claim:
    """det(A + AKV) = det A det(I + VK), by Sylvester's identity, for A = `base`, K = `left`, V = `right`."""
    _require_chain(base, left, right, base)
    return _equate_scalars(
        build_determinant(base + base * left * right),
        build_determinant(base) * build_determinant(Matrix.from_value(UNIT, right.shape[0]) + right * left),
    )


def partition_determinant(
    premises: Premises, value: Matrix, blocks: tuple[Size, Size], is_reversed: bool, quotient: Matrix
) -> Claim:
    """det [A B; C D] = det A det(D - CK), for K = `quotient` with AK = B. `is_reversed` swaps A and D."""
    [equation] = premises
    first, second = (algebra.build_selector(blocks, int(position != is_reversed)) for position in (0, 1))
    _require_chain(first.T, value, first, quotient, second.T)
    pivot = first.T * value * first
    equation.require_value("zero", pivot * quotient - first.T * value * second)
    complement = second.T * value * second - second.T * value * first * quotient
    return _equate_scalars(build_determinant(value), build_determinant(pivot) * build_determinant(complement))


def expand_diagonal_determinant(premises: Premises, matrix_atom: MatrixAtom) -> Claim:
    """The determinant of a diagonal matrix with positive entries is their product."""
    [positive] = premises
    require_valid(matrix_atom.kind == "diagonal", "{} is not a diagonal matrix.", matrix_atom)
    index, weight = matrix_atom.parts
    positive.require_value("definite", weight)
    logarithm = sums.sum_over_indices([index], Matrix.from_value(expand_logarithm(weight.scalar)))
    return _equate_scalars(
        build_determinant(Matrix.from_value(matrix_atom)), functions.build_exponential(logarithm.scalar)
    )


def derive_determinant_sign(premises: Premises) -> Claim:
    """The determinant is the product of the eigenvalues."""
    [claim] = premises
    require_valid(not claim.parameters, "a distribution has no determinant.")
    return Claim(claim.kind, Matrix.from_value(build_determinant(claim.value)))


def derive_invertibility(premises: Premises, value: Matrix) -> Claim:
    [nonzero] = premises
    nonzero.require_value("injective", Matrix.from_value(build_determinant(value)))
    return Claim("injective", value)


# Logarithms and exponentials


def derive_pi_sign(premises: Premises) -> Claim:
    return Claim("definite", Matrix.from_value(functions.build_pi()))


def derive_exponential_sign(premises: Premises, exponent: Matrix) -> Claim:
    return Claim("definite", Matrix.from_value(functions.build_exponential(exponent.scalar)))


def rewrite_logarithm(premises: Premises) -> Claim:
    """If a ≠ 0 and z = 0, then log |a| is the sum of the logarithms of the factors of a - z."""
    nonzero, zero = premises
    value = nonzero.get_value("injective").scalar
    return _equate_scalars(
        functions.build_logarithm(value), expand_logarithm(value - zero.get_value("zero").scalar)
    )


def bound_logarithm(premises: Premises) -> Claim:
    """log a ≤ a - 1, where a > 0."""
    [positive] = premises
    value = positive.get_value("definite").scalar
    return Claim("semidefinite", Matrix.from_value(value - UNIT - expand_logarithm(value)))


def compare_logarithms(premises: Premises) -> Claim:
    """For positive a and b, a - b has the sign of log a - log b."""
    first, second, comparison = premises
    a, b = first.get_value("definite").scalar, second.get_value("definite").scalar
    require_valid(not comparison.parameters, "a distribution is not a sign.")
    comparison.require_value(comparison.kind, Matrix.from_value(expand_logarithm(a) - expand_logarithm(b)))
    return Claim(comparison.kind, Matrix.from_value(a - b))


FUNCTION_RULES: dict[str, Callable[..., Claim]] = {
    "penrose": state_penrose_condition,
    "cochran": apply_cochran,
    "det_of_equals": rewrite_determinant,
    "det_of_product": split_determinant,
    "det_of_multiple": scale_determinant,
    "det_of_inverse": invert_determinant,
    "det_of_update": update_determinant,
    "det_of_blocks": partition_determinant,
    "det_of_diagonal": expand_diagonal_determinant,
    "det_sign": derive_determinant_sign,
    "det_nonzero": derive_invertibility,
    "pi_sign": derive_pi_sign,
    "exp_sign": derive_exponential_sign,
    "log_of_equals": rewrite_logarithm,
    "log_bound": bound_logarithm,
    "log_order": compare_logarithms,
}
