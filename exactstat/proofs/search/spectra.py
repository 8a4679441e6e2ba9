"""The minimal polynomial of a square matrix, and the signs of the eigenvalues that it implies."""

from exactstat.proofs.core.algebra.explicit import reduce_rows
from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.scalar import UNIT, ZERO, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
lazy from exactstat.proofs.search.search import ProofSearch

MAX_WORD_COUNT = 30


def find_minimal_polynomial(search: ProofSearch, value: Matrix, max_degree: int) -> list[Scalar] | None:
    """Return the c in Aᵈ + c₁Aᵈ⁻¹ + ... + c_d I = 0 for A = `value`, with the least d up to `max_degree`."""
    powers = [Matrix.from_value(UNIT, value.shape[0]), value]
    for degree in range(1, max_degree + 1):
        words = sorted({*power.terms for power in powers})
        if len(words) > MAX_WORD_COUNT:
            break
        if set(powers[-1].terms) <= {*power.terms for power in powers[:-1]}:
            rows = [[power.terms.get(word, ZERO) for power in powers] for word in words]
            reduced_rows, _, pivot_count = reduce_rows(rows, degree)
            if not any(row[-1] for row in reduced_rows[pivot_count:]):
                return [-row[-1] for row in reversed(reduced_rows[:pivot_count])]
        if degree < max_degree:
            powers.append(search.rewriter.normalize_value(powers[-1] * value))
    return None


def prove_by_eigenvalues(
    search: ProofSearch, value: Matrix, max_degree: int, metric: Lemma | None = None
) -> Lemma | None:
    """Prove a symmetric `value` semidefinite from the alternating signs of its minimal polynomial."""
    builder = search.builder
    symmetry = builder.rewrite_to_zero(value - value.T)
    metric = metric or builder.derive_constant_sign(1, value.shape[0])
    product = metric.value * value
    coefficients = symmetry and find_minimal_polynomial(
        search, search.rewriter.normalize_value(product), max_degree
    )
    if not (symmetry and coefficients):
        return None
    signs = []
    polynomial = Matrix.from_value(UNIT, value.shape[0])
    for k, coefficient in enumerate(coefficients, 1):
        sign_lemma = search.signs.prove_nonnegative(
            Matrix.from_value(coefficient * Scalar.from_value((-1) ** k))
        )
        if sign_lemma is None:
            return None
        signs.append(sign_lemma)
        polynomial = polynomial * product + Matrix.from_value(coefficient, value.shape[0])
    equation = builder.rewrite_to_zero(polynomial)
    return equation and builder.derive_lemma("spectrum", [metric, symmetry, equation, *signs], value)
