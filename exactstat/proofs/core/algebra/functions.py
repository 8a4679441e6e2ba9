"""Generalized inverses, determinants, logarithms and exponentials, as atoms of the algebra.

A `log` atom is the logarithm of the absolute value of its operand, and is 0 at 0. So the logarithm of a
product splits over its factors whatever their signs are.
"""

from flint import fmpq

from exactstat.proofs.core.algebra import explicit
from exactstat.proofs.core.algebra.matrix import (
    Matrix,
    MatrixAtom,
    NonconformableError,
    create_matrix_atom,
    create_scalar_atom,
)
from exactstat.proofs.core.algebra.polynomial import Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.language.terms import ONE
from exactstat.proofs.core.work import UnsupportedExpressionError

GENERALIZED_INVERSE_KINDS = ("generalized", "pseudoinverse")
MAX_FACTORED_INTEGER_BITS = 64


def build_generalized_inverse(kind: str, matrix: Matrix) -> MatrixAtom:
    """Return the atom of `kind` for `matrix`. Only a pseudoinverse commutes with transposition."""
    if ONE in matrix.shape:
        raise NonconformableError("generalized inverse", matrix.shape)
    if kind == "pseudoinverse" and str(matrix.T) < str(matrix):
        return build_generalized_inverse(kind, matrix.T).T
    is_symmetric = kind == "pseudoinverse" and matrix == matrix.T
    return create_matrix_atom(kind, matrix.shape[::-1], matrix, symmetric=is_symmetric)


def build_determinant(matrix: Matrix) -> Scalar:
    if not matrix.is_square:
        raise NonconformableError("determinant", matrix.shape)
    if matrix.is_scalar or not matrix or matrix.terms == {(): UNIT}:
        return matrix.terms.get((), ZERO)
    if rows := explicit.extract_rows(matrix):
        return explicit.reduce_rows(rows, len(rows))[1]
    return Scalar.from_value(create_scalar_atom("det", min(matrix, matrix.T, key=str)))


def build_pi() -> Scalar:
    return Scalar.from_value(create_scalar_atom("pi"))


def build_exponential(exponent: Scalar) -> Scalar:
    return Scalar.from_value(create_scalar_atom("exp", Matrix.from_value(exponent))) if exponent else UNIT


def build_logarithm(value: Scalar) -> Scalar:
    return Scalar.from_value(create_scalar_atom("log", Matrix.from_value(value)))


def expand_logarithm(value: Scalar) -> Scalar:
    """Return log |`value`| as a sum over its irreducible factors. This is valid only where `value` ≠ 0."""
    if not value:
        raise UnsupportedExpressionError("The operand of a logarithm is always 0.")
    number = abs(value.numerator.leading_coefficient)
    return Scalar.from_sum(
        [
            _expand_integer_logarithm(int(number.p)),
            -_expand_integer_logarithm(int(number.q)),
            *(_expand_factor_logarithm(factor) * Scalar.from_value(power) for factor, power in value.factors),
        ]
    )


def _expand_integer_logarithm(integer: int) -> Scalar:
    is_factorable = integer.bit_length() <= MAX_FACTORED_INTEGER_BITS
    return Scalar.from_sum(
        build_logarithm(Scalar.from_value(int(factor))) * Scalar.from_value(int(power))
        for factor, power in (fmpq(integer).p.factor() if is_factorable else [(integer, 1)])
    )


def _expand_factor_logarithm(factor: Polynomial) -> Scalar:
    """`factor` is monic, irreducible and nonzero. A nonzero root has a positive radicand."""
    atom = factor.atoms[0]
    if len(factor.terms) > 1 or atom.kind not in ("exp", "root"):
        return build_logarithm(Scalar(factor))
    operand: Scalar = atom.parts[0].scalar
    return operand if atom.kind == "exp" else expand_logarithm(operand) / Scalar.from_value(2)
