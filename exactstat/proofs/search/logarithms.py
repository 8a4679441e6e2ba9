"""Normal forms and bounds for logarithms, and comparison of exponentials by their logarithms."""

from collections.abc import Iterator

from exactstat.proofs.core.algebra.functions import expand_logarithm
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import SCALAR
lazy from exactstat.proofs.search.search import ProofSearch

MAX_FACTOR_EXPONENT = 4


def simplify_logarithm(search: ProofSearch, atom: Atom) -> Lemma | None:
    """Return the lemma that the `log` atom is the expanded logarithm of its operand's normal form."""
    [operand] = atom.parts
    value, equation = search.rewriter.rewrite_value(operand)
    if not value or expand_logarithm(value.scalar) == Scalar.from_value(atom):
        return None
    nonzero = search.signs.prove_nonzero(operand.scalar)
    equation = equation or search.builder.combine_equations(SCALAR, [])
    return nonzero and search.builder.derive_lemma("log_of_equals", [nonzero, equation])


def generate_logarithm_bounds(search: ProofSearch, value: Scalar, atom: Atom) -> Iterator[Lemma]:
    """Yield log a ≤ a - 1, where the logarithms in `value` add up to a multiple of log a."""
    groups = value.numerator.group_terms(lambda other: other.kind == "log")
    if (atom,) not in groups:
        return
    operand = UNIT
    for monomial, coefficient in groups.items():
        exponent = (Scalar(coefficient) / Scalar(groups[atom,])).constant
        if len(monomial) == 1 and exponent and exponent.q == 1 and abs(exponent) <= MAX_FACTOR_EXPONENT:
            operand *= monomial[0].parts[0].scalar ** int(exponent)
    for candidate in (operand, -operand, UNIT / operand, -UNIT / operand):
        if positive := search.signs.prove_nonnegative(Matrix.from_value(candidate), strict=True):
            yield search.builder.normalize_lemma(search.builder.derive_lemma("log_bound", [positive]))


def generate_logarithm_comparisons(
    search: ProofSearch, value: Polynomial, claim_kind: str
) -> Iterator[Lemma]:
    """Yield lemmas of `claim_kind` for a - b, a factor of `value` with two products of exponentials."""
    groups = value.group_terms(lambda atom: atom.kind == "exp")
    if len(groups) != 2:
        return
    first, second = (Scalar(Polynomial.from_atoms(monomial) * c) for monomial, c in groups.items())
    ratio = -first / second
    a, b = Scalar(ratio.numerator), Scalar(ratio.denominator)
    for larger, smaller in ((a, b), (b, a), (-a, -b), (-b, -a)):
        signs = [search.signs.prove_nonnegative(Matrix.from_value(x), strict=True) for x in (larger, smaller)]
        if not all(signs):
            continue
        difference = Matrix.from_value(expand_logarithm(larger) - expand_logarithm(smaller))
        comparison = (
            search.builder.rewrite_to_zero(difference)
            if claim_kind == "zero"
            else search.signs.prove_nonnegative(difference, strict=claim_kind == "definite")
        )
        if comparison:
            yield search.builder.derive_lemma("log_order", [*filter(None, signs), comparison])
