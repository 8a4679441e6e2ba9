"""The rules of inference for equations, inverses, ranks and indices.

Each takes the claims of its premises and then its arguments, and returns the conclusion. The kernel has
checked that every argument has exactly its annotated type, is well formed and is defined. The algebra checks
conformability, except that it accepts a scalar as a factor of any matrix.
"""

from collections.abc import Callable

from exactstat.proofs.core.algebra import explicit, sums
from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import (
    Claim,
    Kind,
    PointwiseKind,
    Premises,
    collect_factors,
    require_valid,
)
from exactstat.proofs.core.language.terms import Index, Shape


def get_additive_kind(claim: Claim) -> Kind:
    require_valid(
        claim.kind in ("zero", "semidefinite", "definite"), "kind {!r} is not additive.", claim.kind
    )
    return claim.kind


def require_conformable(left: Matrix, right: Matrix) -> None:
    columns, rows = left.shape[1], right.shape[0]
    require_valid(columns == rows, "a factor with {} columns precedes one with {} rows.", columns, rows)


# Equations


def combine_equations(premises: Premises, shape: Shape, *sides: tuple[Matrix, Matrix]) -> Claim:
    """Σ L Z R = 0, where each Z = 0."""
    products = (
        left * zero.get_value("zero") * right for zero, (left, right) in zip(premises, sides, strict=True)
    )
    return Claim("zero", Matrix.from_sum(shape, products))


def transpose_equation(premises: Premises) -> Claim:
    [zero] = premises
    return Claim("zero", zero.get_value("zero").T)


def rewrite_claim(premises: Premises) -> Claim:
    """A claim about A holds for A - Z, where Z = 0."""
    claim, zero = premises
    return claim._replace(value=claim.value - zero.get_value("zero"))


def substitute_powers(premises: Premises, value: Matrix, *powers: tuple[Atom, int]) -> Claim:
    """Where aᵏ - f = 0, substituting f for aᵏ does not change `value`."""
    require_valid(all(power >= 1 for _, power in powers), "an exponent in `powers` is less than 1.")
    values = {
        atom: (power, Scalar.from_value(atom) ** power - zero.get_value("zero").scalar)
        for zero, (atom, power) in zip(premises, powers, strict=True)
    }
    return Claim("zero", value - value.substitute_atoms(values))


def cancel_square(premises: Premises, value: Matrix) -> Claim:
    """Over the reals, tr G'G = 0 gives G = 0."""
    [zero] = premises
    zero.require_value("zero", Matrix.from_value((value.T * value).trace))
    return Claim("zero", value)


def apply_antisymmetry(premises: Premises) -> Claim:
    """A ≥ 0 and -A ≥ 0 give A = 0."""
    nonnegative, nonpositive = premises
    nonpositive.require_value("semidefinite", -nonnegative.get_value("semidefinite"))
    return Claim("zero", nonnegative.value)


def derive_symmetry(premises: Premises) -> Claim:
    [inequality] = premises
    return Claim("zero", inequality.get_value("semidefinite") - inequality.value.T)


# Full rank and inverses


def derive_nonzero(premises: Premises, value: Matrix) -> Claim:
    """A scalar is not 0 if none of its factors is."""
    require_valid(value, "`value` is 0.")
    unproved = collect_factors([value.scalar.numerator]).difference(*(p.nonzero_factors for p in premises))
    require_valid(not unproved, "a factor of {} is not proved nonzero.", value)
    return Claim("injective", value)


def multiply_injective(premises: Premises) -> Claim:
    left, right = premises
    return Claim("injective", left.get_value("injective") * right.get_value("injective"))


def extract_injective_factor(premises: Premises, left: Matrix, right: Matrix) -> Claim:
    [product] = premises
    product.require_value("injective", left * right)
    return Claim("injective", right)


def introduce_inverse(premises: Premises, is_left_inverse: bool) -> Claim:
    """A square matrix of full rank has an inverse on both sides."""
    [claim] = premises
    value = claim.get_value("injective")
    inverse = Matrix.from_value(algebra.build_inverse_atom(value))
    product = inverse * value if is_left_inverse else value * inverse
    return Claim("zero", product - Matrix.from_value(UNIT, value.shape[0]))


def apply_determinant_criterion(premises: Premises, value: Matrix) -> Claim:
    """A square matrix with explicit entries has full rank exactly when its determinant is not 0."""
    [claim] = premises
    rows = explicit.extract_rows(value)
    require_valid(rows and value.is_square, "`value` is not a square matrix with explicit entries.")
    determinant = Matrix.from_value(explicit.compute_determinant_and_inverse(rows or [])[0])
    premise, conclusion = (determinant, value) if claim.value.is_scalar else (value, determinant)
    claim.require_value("injective", premise)
    return Claim("injective", conclusion)


# Ranks


def _equate_ranks(first: Matrix, second: Matrix) -> Claim:
    return Claim("zero", Matrix.from_value(algebra.build_rank(first) - algebra.build_rank(second)))


def rewrite_rank(premises: Premises, value: Matrix) -> Claim:
    [zero] = premises
    return _equate_ranks(value, value - zero.get_value("zero"))


def cancel_injective_in_rank(premises: Premises, value: Matrix) -> Claim:
    [outer] = premises
    if not outer.value.is_scalar:
        require_conformable(outer.value, value)
    return _equate_ranks(outer.get_value("injective") * value, value)


def derive_gram_rank(premises: Premises, value: Matrix) -> Claim:
    """B'AB has the rank of B, where A is positive definite."""
    [middle] = premises
    require_conformable(middle.value, value)
    return _equate_ranks(value.T * middle.get_value("definite") * value, value)


def derive_idempotent_rank(premises: Premises, value: Matrix) -> Claim:
    [equation] = premises
    equation.require_value("zero", value * value - value)
    return Claim("zero", Matrix.from_value(algebra.build_rank(value) - value.trace))


def bound_product_rank(premises: Premises, left: Matrix, right: Matrix) -> Claim:
    if not left.is_scalar:
        require_conformable(left, right)
    return Claim(
        "semidefinite", Matrix.from_value(algebra.build_rank(right) - algebra.build_rank(left * right))
    )


def bound_row_count(premises: Premises) -> Claim:
    [claim] = premises
    rows, columns = claim.get_value("injective").shape
    return Claim(
        "semidefinite", Matrix.from_value(algebra.convert_size(rows) - algebra.convert_size(columns))
    )


# Indices


def rename_indices(premises: Premises, *pairs: tuple[Index, Index]) -> Claim:
    """A claim holds under any renaming of its free indices that preserves their ranges."""
    [claim] = premises
    renaming = dict(pairs)
    require_valid(
        all(old.size.rename_indices(renaming) == new.size for old, new in pairs), "`pairs` changes a range."
    )
    require_valid(not claim.parameters, "a distribution cannot be renamed.")
    return Claim(claim.kind, sums.rename_indices(claim.value, renaming))


def assume_distinct_indices(premises: Premises, first: Index, second: Index) -> Claim:
    """δ_ij = 0 is a local assumption: the kernel discharges it only against a statement about i ≠ j."""
    return Claim("zero", Matrix.from_value(algebra.build_delta(first, second)))


def split_cases(premises: Premises, kind: PointwiseKind, value: Matrix, index: Index) -> Claim:
    """A claim that holds at each position of a literal range holds at `index`."""
    positions = explicit.evaluate_at_positions(value, index)
    require_valid(positions, "`value` cannot be evaluated at each position of index {}.", index.name)
    for claim, case in zip(premises, positions or [], strict=True):
        claim.require_value(kind, case)
    return Claim(kind, value)


def sum_claim(premises: Premises, indices: tuple[Index, ...], *parts: Matrix) -> Claim:
    """Sum a claim over indices, part by part. No range is empty."""
    [claim] = premises
    shape = claim.value.shape
    require_valid(
        Matrix.from_sum(shape, parts) == claim.value, "the sum of `parts` differs from the premise."
    )
    return Claim(
        get_additive_kind(claim),
        Matrix.from_sum(shape, (sums.sum_over_indices(indices, part) for part in parts)),
    )


def bound_sum_by_term(premises: Premises, *indices: Index) -> Claim:
    """A sum of terms that are not negative is at least any one of them."""
    [claim] = premises
    return Claim(
        "semidefinite", sums.sum_over_indices(indices, claim.get_value("semidefinite")) - claim.value
    )


def select_diagonal_column(premises: Premises, matrix_atom: MatrixAtom, index: Index) -> Claim:
    require_valid(matrix_atom.kind == "diagonal", "{} is not a diagonal matrix.", matrix_atom)
    bound_index, weight = matrix_atom.parts
    unit = algebra.build_unit_vector(index)
    return Claim(
        "zero",
        Matrix.from_value(matrix_atom) * unit - unit * sums.rename_indices(weight, {bound_index: index}),
    )


ALGEBRA_RULES: dict[str, Callable[..., Claim]] = {
    "combine": combine_equations,
    "transpose": transpose_equation,
    "rewrite": rewrite_claim,
    "substitute": substitute_powers,
    "real": cancel_square,
    "squeeze": apply_antisymmetry,
    "symmetric": derive_symmetry,
    "nonzero": derive_nonzero,
    "injective_product": multiply_injective,
    "injective_factor": extract_injective_factor,
    "inverse": introduce_inverse,
    "determinant": apply_determinant_criterion,
    "rank_of_equals": rewrite_rank,
    "rank_after_injective": cancel_injective_in_rank,
    "rank_of_gram": derive_gram_rank,
    "rank_of_idempotent": derive_idempotent_rank,
    "rank_of_product": bound_product_rank,
    "enough_rows": bound_row_count,
    "rename": rename_indices,
    "distinct": assume_distinct_indices,
    "cases": split_cases,
    "total": sum_claim,
    "one_term": bound_sum_by_term,
    "diagonal_entry": select_diagonal_column,
}
