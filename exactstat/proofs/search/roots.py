"""The normal form of a square root: one root for each factor, with square factors extracted."""

from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix, build_square_root
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.refuter.surds import MAX_RADICAND_BITS
lazy from exactstat.proofs.search.search import ProofSearch


def simplify_root(search: ProofSearch, atom: Atom) -> Lemma | None:
    [operand] = atom.parts
    radicand = search.rewriter.normalize_value(operand).scalar
    for candidate in (_factor_root(search, radicand), build_square_root(radicand)):
        if candidate == Scalar.from_value(atom):
            return None
        sign_lemma = search.signs.prove_normalized(candidate)
        square = sign_lemma and search.builder.rewrite_to_zero(
            Matrix.from_value(candidate * candidate) - operand
        )
        if sign_lemma and square:
            return search.builder.derive_lemma("root_is", [sign_lemma, square], operand)
    return None


def _factor_root(search: ProofSearch, radicand: Scalar) -> Scalar:
    if not radicand:
        return radicand
    number, result, unknown_sign_product = radicand.numerator.leading_coefficient, UNIT, UNIT
    for polynomial, power in search.builder.factor_scalar(radicand):
        factor = Scalar(polynomial)
        half_power, parity = divmod(power, 2)
        sign = next((s for s in (1, -1) if search.signs.prove_normalized(factor * Scalar.from_value(s))), 0)
        if sign:
            factor *= Scalar.from_value(sign)
            number *= sign**parity
            result *= factor**half_power * build_square_root(factor) ** parity
        else:
            # The root of a square is the absolute value.
            result *= factor ** (half_power - half_power % 2) * build_square_root(factor * factor) ** (
                half_power % 2
            )
            unknown_sign_product *= factor**parity
    if number < 0:
        number, unknown_sign_product = -number, -unknown_sign_product
    return (
        result
        * _factor_rational_root(number)
        * (UNIT if unknown_sign_product == UNIT else build_square_root(unknown_sign_product))
    )


def _factor_rational_root(number: fmpq) -> Scalar:
    product = number.p * number.q
    if product.bit_length() > MAX_RADICAND_BITS:
        return build_square_root(Scalar.from_value(number))
    primes = ((Scalar.from_value(int(prime)), int(power)) for prime, power in product.factor())
    return Scalar.from_product(
        p ** (power // 2) * build_square_root(p) ** (power % 2) for p, power in primes
    ) / Scalar.from_value(fmpq(number.q))
