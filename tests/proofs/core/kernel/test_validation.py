"""Malformed values, each of which violates one invariant of the algebra."""

from dataclasses import replace

import pytest
from flint import fmpq

from exactstat.proofs.core.algebra.matrix import (
    Matrix,
    build_basis_vector,
    build_ones,
    build_selector,
    build_unit_vector,
    create_matrix_atom,
    create_scalar_atom,
)
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.kernel.claims import InvalidCertificateError, Lemma
from exactstat.proofs.core.kernel.validation import Validator
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    Index,
    Size,
    SymbolName,
    sort_parents_first,
    sum_sizes,
)
from tests.proofs.core.kernel.support import check_inference, parse_claims

GIVENS, CLAIMS = parse_claims("a = 0", "b = 0", "x = 0", "A = 0", "Z = 0", "y_{ij} = 0")
SCALAR_A, SCALAR_B, VECTOR, SQUARE, TALL, ENTRY = (claim.value.atoms[0] for claim in CLAIMS)
N, K = TALL.shape
GROUP, MEMBER = sort_parents_first(ENTRY.indices)
ROW = Index("i", N)
TWO = Size(offset=2)
ROW_ENTRY = build_unit_vector(ROW).T * Matrix.from_value(VECTOR)
SYMBOL_A, SYMBOL_X, SYMBOL_Y = SCALAR_A.parts[0], VECTOR.parts[0], ENTRY.parts[0]


class TextSubclass(str):
    pass


class MatrixSubclass(Matrix):
    pass


class PolynomialSubclass(Polynomial):
    pass


MALFORMED_VALUES = [
    ([ONE], "unsupported type list"),
    (MatrixSubclass(SCALAR, {}), "unsupported type MatrixSubclass"),
    # Sizes and indices
    (Size(offset=0), "less than 1"),
    (N._replace(offset=-1), "less than 1"),
    (Size(offset=True), "'offset' does not have the type"),
    (N._replace(name=N.name._replace(base=TextSubclass("n"))), "'base' does not have the type"),
    (Index("i", Size(offset=0)), "less than 1"),
    (Index("i", tuple(N)), "'size' does not have the type"),
    (Size(SymbolName("q")), "not declared"),
    (TWO._replace(parents=(ROW,)), "has a name or parents"),
    (MEMBER.size._replace(parents=(ROW,)), "undeclared ranges"),
    (MEMBER.size._replace(parents=()), "undeclared ranges"),
    (N._replace(blocks=(N, K)), "not the sum of its blocks"),
    (sum_sizes((N, MEMBER.size)), "depends on an index"),
    # Polynomials and scalars
    (Polynomial({(): fmpq(0)}), "not a nonzero fmpq"),
    (Polynomial({(): 0.5}), "not a nonzero fmpq"),
    (Polynomial({(SQUARE,): fmpq(1)}), "'monomial' does not have the type"),
    (Polynomial({(SCALAR_B, SCALAR_A): fmpq(1)}), "not sorted"),
    (Scalar.from_value(create_scalar_atom("unknown")), "invalid parts"),
    (Scalar(Matrix.from_value(1)), "'quotient' does not have the type"),
    (Scalar(PolynomialSubclass({})), "'quotient' does not have the type"),
    # Matrices
    (Matrix((N,), {}), "'shape' does not have the type"),
    (Matrix((N, Size(offset=0)), {}), "less than 1"),
    (Matrix.from_value(UNIT, MEMBER.size), "depends on an index"),
    (Matrix(SCALAR, {(): fmpq(1)}), "'term' does not have the type"),
    (Matrix(SCALAR, {(): ZERO}), "coefficient 0"),
    (Matrix(SCALAR, {(): Scalar(Polynomial({(): fmpq(0)}))}), "not a nonzero fmpq"),
    (Matrix((N, K), {(): UNIT}), "shape of its matrix"),
    (Matrix((N, N), {(TALL,): UNIT}), "shape of its matrix"),
    (Matrix((N, N), {(TALL, SQUARE): UNIT}), "not conformable"),
    (Matrix(SCALAR, {(VECTOR.T, VECTOR): UNIT}), "contains a scalar product"),
    # Scalar atoms
    (create_scalar_atom("symbol", replace(SYMBOL_A, is_random=True)), "not declared"),
    (create_scalar_atom("symbol", SYMBOL_X), "invalid parts"),
    (create_scalar_atom("symbol", SYMBOL_Y, GROUP), "undeclared ranges"),
    (create_scalar_atom("symbol", SYMBOL_Y, GROUP, ROW), "undeclared ranges"),
    (create_scalar_atom("symbol", SYMBOL_Y, GROUP, N), "'indices' does not have the type"),
    (create_scalar_atom(TextSubclass("symbol"), SYMBOL_A), "'kind' does not have the type"),
    (create_scalar_atom("size", N._replace(offset=1)), "invalid parts"),
    (create_scalar_atom("root", str(Matrix.from_value(SCALAR_A))), "invalid parts"),
    (create_scalar_atom("root", Matrix.from_value(SQUARE)), "invalid parts"),
    (create_scalar_atom("word", VECTOR.T, SQUARE), "not a scalar"),
    (create_scalar_atom("word", SQUARE, VECTOR), "not a scalar"),
    (
        create_scalar_atom("word", VECTOR.T, Matrix.from_value(SQUARE), VECTOR),
        "'word' does not have the type",
    ),
    (create_scalar_atom("trace", TALL), "not square"),
    (create_scalar_atom("trace", Matrix.from_value(SQUARE)), "'word' does not have the type"),
    (create_scalar_atom("cross", SYMBOL_A.serial, SYMBOL_X.serial), "shape of its symbols"),
    (create_scalar_atom("sum", ROW, ROW, ROW_ENTRY), "outside its scope"),
    (create_scalar_atom("sum", MEMBER, GROUP, Matrix.from_value(ENTRY)), "outside its scope"),
    (create_scalar_atom("sum", GROUP, Matrix.from_value(ENTRY)), "outside its scope"),
    (create_scalar_atom("sum", ROW, N, ROW_ENTRY), "'bound' does not have the type"),
    # Matrix atoms
    (create_matrix_atom("symbol", (K, ONE), SYMBOL_X), "invalid shape"),
    (create_matrix_atom("symbol", (K, ONE), SYMBOL_X).T, "invalid shape"),
    (create_matrix_atom("symbol", SCALAR, SYMBOL_A), "invalid shape"),
    (create_matrix_atom("symbol", (N, tuple(ONE)), SYMBOL_X), "'shape' does not have the type"),
    (create_matrix_atom("symbol", VECTOR.shape, replace(SYMBOL_X, is_random=True)), "not declared"),
    (create_matrix_atom(TextSubclass("symbol"), VECTOR.shape, SYMBOL_X), "'kind' does not have the type"),
    (create_matrix_atom("symbol", SQUARE.shape, *SQUARE.parts, symmetric=True), "invalid transpose"),
    (
        create_matrix_atom("inverse", SQUARE.shape, Matrix.from_value(SQUARE), symmetric=True),
        "invalid transpose",
    ),
    (create_matrix_atom("inverse", TALL.shape, Matrix.from_value(TALL)), "invalid parts"),
    (create_matrix_atom("design", (N, ONE), build_unit_vector(ROW)), "invalid parts"),
    (create_matrix_atom("selector", (N, N), 0, N, ROW), "'blocks' does not have the type"),
    (create_matrix_atom("cross", (N, K), SYMBOL_X.serial, SYMBOL_X.serial), "shape of its symbols"),
    (build_basis_vector(TWO, 2), "invalid parts"),
    (build_basis_vector(TWO, -1), "invalid parts"),
    (build_basis_vector(N, 0), "invalid parts"),
    (build_selector((N, K), -1), "invalid parts"),
    (build_ones(MEMBER.size).atoms[0], "depends on an index"),
    (
        create_matrix_atom("diagonal", (GROUP.size,) * 2, GROUP, Matrix.from_value(ENTRY), symmetric=True),
        "outside its scope",
    ),
]


@pytest.mark.parametrize(
    ("value", "message"), MALFORMED_VALUES, ids=[message for _, message in MALFORMED_VALUES]
)
def test_malformed_value_is_rejected(value, message):
    validator = Validator(GIVENS)
    # An equal valid value in the cache must not hide the malformed one.
    validator.validate_values(ONE, *(claim.value for claim in CLAIMS))
    with pytest.raises(InvalidCertificateError, match=message):
        validator.validate_values(value)


def test_uninitialized_atom_is_rejected():
    with pytest.raises(InvalidCertificateError, match="parts"):
        check_inference(GIVENS, "variance_sign", [], (Matrix.from_value(Atom(str(SCALAR_A))),))


@pytest.mark.parametrize(
    ("rule_name", "arguments", "message"),
    [
        ("constant", [fmpq(1), ONE], "'arguments' does not have the type"),
        ("constant", (fmpq(1),), "got 1 arguments, expected 2"),
        ("constant", (1, ONE), "'number' does not have the type"),
        ("constant", (fmpq(1), MEMBER.size), "depends on an index"),
        ("combine", (), "got 0 arguments, expected 1"),
        ("combine", ((ONE, ONE, ONE),), "'shape' does not have the type"),
        ("variance_sign", (MatrixSubclass(SCALAR, {}),), "'value' does not have the type"),
        ("cases", ("normal", Matrix.from_value(0), Index("i", TWO)), "'kind' does not have the type"),
        ("axiom", (), "no such rule"),
        (TextSubclass("constant"), (fmpq(1), ONE), "no such rule"),
    ],
)
def test_malformed_inference_is_rejected(rule_name, arguments, message):
    with pytest.raises(InvalidCertificateError, match=message):
        check_inference(GIVENS, rule_name, [], arguments)


@pytest.mark.parametrize(
    ("value", "attribute"),
    [
        (CLAIMS[0].value, "shape"),
        (CLAIMS[0].value, "divisors"),
        (UNIT, "denominator"),
        (UNIT.numerator, "terms"),
        (SCALAR_A, "divisors"),
        (SQUARE, "T"),
        (CLAIMS[0], "kind"),
        (Lemma(CLAIMS[0], "axiom"), "claim"),
    ],
)
def test_attributes_are_read_only(value, attribute):
    with pytest.raises(AttributeError):
        setattr(value, attribute, None)
    with pytest.raises(AttributeError):
        delattr(value, attribute)


def test_containers_are_immutable_copies():
    monomials, words = {(SCALAR_A,): fmpq(1)}, {(): UNIT}
    polynomial, matrix = Polynomial(monomials), Matrix(SCALAR, words)
    monomials.clear()
    words.clear()
    assert polynomial
    assert matrix
    for container in (polynomial.terms, polynomial.atoms, polynomial.factors, matrix.terms, matrix.atoms):
        assert type(container) in (tuple, frozendict)
