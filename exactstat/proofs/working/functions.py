"""Rules for logarithms, determinants, ranks and generalized inverses. Each rewrites one node."""

from collections.abc import Iterator

from exactstat.proofs.working.algebra import replace_pattern, transpose_factors
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    apply_function,
    build_number,
    build_size,
    list_matrices,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.lines import Identity, Reason


def expand_logarithm(node: Expression) -> Expression | None:
    if node.kind != "log":
        return None
    body = node.body
    if body.kind == "exp":
        return body.body
    if body.kind == "sqrt":
        return _take_logarithm(body.body) / build_number(2)
    if body.kind == "det" and body.body.kind == "product":
        scale, matrix = split_product(body.body).scale, body.body.operands[-1]
        determinant = _take_logarithm(apply_function("det", matrix))
        return build_size(matrix.shape[0]) * _take_logarithm(scale) + determinant
    coefficient, scalars, _ = split_product(body)
    # Books keep a constant such as 2πσ² together.
    is_constant = all(base.kind in ("pi", "symbol") and power > 0 for base, power in scalars.items())
    if is_constant or coefficient < 0 or body.kind not in ("product", "power"):
        return None
    terms = [build_number(power) * _take_logarithm(base) for base, power in scalars.items()]
    return add_terms([_take_logarithm(build_number(coefficient)), *terms])


def _take_logarithm(value: Expression) -> Expression:
    logarithm = apply_function("log", value)
    return expand_logarithm(logarithm) or logarithm


def _get_gram_factor(matrix: Expression) -> Expression | None:
    """Return X if `matrix` is X'X."""
    word = list_matrices(matrix)
    factor = multiply_factors(word[len(word) // 2 :])
    return factor if transpose_factors(factor) * factor == matrix else None


def cancel_generalized_inverse(node: Expression) -> Expression | None:
    """Apply AGA = A and, for the Moore-Penrose inverse, GAG = G."""
    for inverse in node.find_nodes("generalized inverse") if node.kind == "word" else ():
        pairs = [(inverse.body, inverse), *[(inverse, inverse.body)] * inverse.data]
        for outer, inner in pairs:
            if result := replace_pattern(node, outer * inner * outer, outer):
                return result
    return None


def list_gram_identities(expression: Expression) -> Iterator[tuple[Identity, Reason]]:
    """Yield XGX'X = X, X'XGX' = X' and XG'X' = XGX' for each generalized inverse G of X'X in `expression`."""
    for inverse in expression.find_nodes("generalized inverse"):
        if factor := _get_gram_factor(inverse.body):
            gram, transposed = inverse.body, transpose_factors(factor)
            for middle in (inverse, transpose_matrix(inverse)):
                for identity in (
                    Identity(factor * middle * gram, factor),
                    Identity(gram * middle * transposed, transposed),
                ):
                    yield identity, Reason("{}", (identity,), "generalized-inverse")
            before, after = (factor * item * transposed for item in (transpose_matrix(inverse), inverse))
            text = "{} is also a generalized inverse, and {} is the same for all of them"
            reason = Reason(text, (transpose_matrix(inverse), after), "generalized-inverse")
            yield Identity(before, after), reason


def convert_trace_to_rank(node: Expression) -> Expression | None:
    for inverse in node.find_nodes("generalized inverse") if node.kind == "tr" else ():
        if node.body in (inverse * inverse.body, inverse.body * inverse):
            return apply_function("rank", inverse.body)
    return None


def simplify_gram_rank(node: Expression) -> Expression | None:
    factor = _get_gram_factor(node.body) if node.kind == "rank" else None
    return factor and apply_function("rank", factor)
