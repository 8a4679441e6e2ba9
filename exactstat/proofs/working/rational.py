"""Put a scalar over a common denominator, in lowest terms. FLINT does the polynomial arithmetic."""

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from exactstat.proofs.working.expression import Expression, add_terms, multiply_factors, split_product

MAX_ATOM_COUNT = 10
MAX_POLYNOMIAL_TERM_COUNT = 30
_ARITHMETIC_KINDS = ("number", "addition", "product", "power")


def combine_fractions(node: Expression) -> Expression | None:
    """Return `node` as a product of powers of irreducible polynomials in its non-arithmetic parts."""
    if not node.is_scalar or node.kind not in _ARITHMETIC_KINDS:
        return None
    atoms = list(dict.fromkeys(_list_atoms(node)))
    if not 0 < len(atoms) <= MAX_ATOM_COUNT:
        return None
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    numerator, denominator = _convert_node(node, dict(zip(atoms, ring.gens(), strict=True)), ring.constant(1))
    if denominator.is_zero() or len(numerator) > MAX_POLYNOMIAL_TERM_COUNT:
        return None
    return _build_factored(numerator, atoms) / _build_factored(denominator, atoms)


def collect_matrix_terms(node: Expression) -> Expression | None:
    """Add up the scalar coefficients of each product of matrices in the sum `node`."""
    if node.kind != "addition" or node.is_scalar:
        return None
    groups: dict[tuple[Expression, ...], list[Expression]] = {}
    for factors in map(split_product, node.operands):
        groups.setdefault(factors.matrices, []).append(factors.scale)
    if len(groups) == len(node.operands):
        return None
    totals = {matrices: add_terms(scales) for matrices, scales in groups.items()}
    return add_terms(
        [
            multiply_factors([combine_fractions(total) or total, *matrices])
            for matrices, total in totals.items()
        ]
    )


def _list_atoms(node: Expression) -> list[Expression]:
    return [*_list_atoms(item) for item in node.operands] if node.kind in _ARITHMETIC_KINDS else [node]


def _convert_node(node: Expression, generators: dict[Expression, Any], one: Any) -> tuple[Any, Any]:
    if node.kind not in _ARITHMETIC_KINDS:
        return generators[node], one
    parts = [_convert_node(operand, generators, one) for operand in node.operands]
    if node.kind == "power":
        top, bottom = parts[0] if node.data > 0 else parts[0][::-1]
        return top ** abs(node.data), bottom ** abs(node.data)
    is_addition = node.kind == "addition"
    top, bottom = one * (0 if is_addition else fmpq(node.data.numerator, node.data.denominator)), one
    for numerator, denominator in parts:
        top = top * denominator + numerator * bottom if is_addition else top * numerator
        bottom *= denominator
    divisor = top.gcd(bottom)
    return (top, bottom) if divisor.is_zero() else (top / divisor, bottom / divisor)


def _build_factored(polynomial: Any, atoms: list[Expression]) -> Expression:
    content, factors = polynomial.factor()
    brackets = [
        _orient_terms(
            [
                multiply_factors(
                    (atom ** int(power) for atom, power in zip(atoms, powers, strict=True)),
                    _convert_number(value),
                )
                for powers, value in factor.terms()
            ]
        )
        ** int(exponent)
        for factor, exponent in factors
    ]
    return multiply_factors(brackets, _convert_number(content))


def _orient_terms(terms: list[Expression]) -> Expression:
    """Return the sum of `terms`, as a multiple of a bracket whose indexed term is positive."""
    leading = max(terms, key=lambda term: len(term.free_indices))
    return (
        add_terms(terms) if split_product(leading).coefficient > 0 else -add_terms([-term for term in terms])
    )


def _convert_number(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))
