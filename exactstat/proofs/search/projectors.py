"""Equations that the completion cannot find: those of generalized inverses, and Cochran's theorem."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from exactstat.proofs.core.algebra.functions import GENERALIZED_INVERSE_KINDS
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, build_rank
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
lazy from exactstat.proofs.search.search import ProofSearch


def generate_generalized_inverses(value: Matrix | Atom) -> Iterator[MatrixAtom]:
    """Yield the untransposed generalized inverses in `value`, at any depth, innermost first."""
    # The text of an atom contains those of its parts.
    parts = value.atoms if isinstance(value, Matrix) else value.parts
    for part in parts:
        if isinstance(part, Matrix) or (
            isinstance(part, Atom) and any(kind in part for kind in GENERALIZED_INVERSE_KINDS)
        ):
            yield from generate_generalized_inverses(part)
    if isinstance(value, MatrixAtom) and value.kind in GENERALIZED_INVERSE_KINDS:
        yield value.T if value.is_transposed else value


def derive_penrose_conditions(search: ProofSearch, inverse_atom: MatrixAtom) -> list[Lemma]:
    numbers = (1, 2, 3, 4) if inverse_atom.kind == "pseudoinverse" else (1,)
    return [search.builder.derive_lemma("penrose", [], inverse_atom, number) for number in numbers]


def generate_cochran_equations(search: ProofSearch, equation: Matrix) -> Iterator[Lemma]:
    """Yield A_i A_j = δ_ij A_i, for matrices that `equation` = 0 adds, or whose ranks it adds."""
    builder = search.builder
    for parts in _generate_summand_groups(equation):
        total = Matrix.from_sum(parts[0].shape, parts)
        if not (idempotent := builder.rewrite_to_zero(total * total - total)):
            continue
        rank_sum = Scalar.from_sum(map(build_rank, parts))
        if additive := builder.rewrite_to_zero(Matrix.from_value(rank_sum - total.trace)):
            for row, column in combinations_with_replacement(range(len(parts)), 2):
                for indices in dict.fromkeys([(row, column), (column, row)]):
                    yield builder.derive_lemma("cochran", [idempotent, additive], *indices, *parts)


def _generate_summand_groups(equation: Matrix) -> Iterator[list[Matrix]]:
    """Yield the two or more square matrices on each side of `equation`, or the operands of its ranks."""
    for sign in (UNIT, -UNIT):
        if equation.is_scalar:
            parts = [
                monomial[0].parts[0]
                for monomial, coefficient in equation.scalar.numerator.terms.items()
                if [atom.kind for atom in monomial] == ["rank"] and coefficient == sign.constant
            ]
        else:
            parts = [Matrix.from_word(word) for word, c in equation.terms.items() if word and c == sign]
        if len(parts) > 1 and len({part.shape for part in parts}) == 1 and parts[0].is_square:
            yield parts
