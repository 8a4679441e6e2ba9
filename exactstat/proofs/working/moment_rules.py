"""The rules for means, variances and covariances. Each takes one such node, and returns its next line."""

from collections.abc import Iterator
from itertools import combinations, product

from exactstat.proofs.core.language.terms import ONE, Index, Symbol
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.conversion import build_grid
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    apply_function,
    build_entry,
    build_identity,
    build_sum,
    build_zero,
    create_fresh_index,
    list_matrices,
    list_terms,
    multiply_factors,
    rebuild_node,
    rename_indices,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.lines import Line, Reason
from exactstat.proofs.working.rewriting import rewrite_nodes


def build_mean(body: Expression) -> Expression:
    return apply_function("E", body)


def build_covariance(left: Expression, right: Expression) -> Expression:
    return apply_function("Cov", left, right)


def expand_definition(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind not in ("SD", "Corr"):
        return None
    variance = multiply_factors(apply_function("Var", operand) for operand in node.operands)
    if node.kind == "SD":
        return Line(apply_function("sqrt", variance), Reason("the root of the variance"))
    correlation = build_covariance(*node.operands) / apply_function("sqrt", variance)
    return Line(correlation, Reason("definition of a correlation"))


def apply_linearity(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind != "E":
        return None
    if (expanded := rewrite_nodes(node.body, algebra.expand_norm)) != node.body:
        return Line(build_mean(expanded), reasons.SQUARED_NORM)
    return Line(_distribute_mean(node.body), Reason("expectation is linear", lesson="unbiased"))


def _distribute_mean(body: Expression) -> Expression:
    if not body.random_symbols:
        return body
    random_operands = [operand for operand in body.operands if operand.random_symbols]
    if body.kind in ("addition", "sum", "tr", "transpose", "grid") or (
        body.kind in ("product", "word") and len(random_operands) == 1
    ):
        return rebuild_node(body, [_distribute_mean(operand) for operand in body.operands])
    if body.kind == "product":
        constant, rest = algebra.partition_scalars(body, lambda base: base.random_symbols)
        return constant * build_mean(rest)
    if body.kind == "word" and not body.is_scalar:
        word = body.operands
        start, *_, end = (index for index, matrix in enumerate(word) if matrix.random_symbols)
        return multiply_factors(
            [*word[:start], build_mean(multiply_factors(word[start : end + 1])), *word[end + 1 :]]
        )
    return build_mean(body)


def expand_stacked_variance(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind != "Var" or node.body.kind != "grid":
        return None
    parts = list(enumerate(node.body.operands))
    grid = build_grid(
        [
            [build_covariance(u, v) if r <= c else transpose_matrix(build_covariance(v, u)) for c, v in parts]
            for r, u in parts
        ]
    )
    return Line(grid, Reason("the covariance matrix, block by block"))


def expand_second_moment(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind != "E":
        return None
    body = node.body
    if body.kind == "word":
        first, *middle, last = body.operands
        if any(matrix.random_symbols for matrix in middle):
            return None
        if body.is_scalar:
            left = knowledge.transpose_factors(first)
            trace = apply_function("tr", multiply_factors([*middle, build_covariance(last, left)]))
            means = multiply_factors([transpose_matrix(build_mean(left)), *middle, build_mean(last)])
            return Line(trace + means, Reason("the mean of a quadratic form", lesson="expected-mse"))
        factors = [first, knowledge.transpose_factors(last)] if not middle and first.shape[1] == ONE else []
    elif body.kind in ("power", "product"):
        _, scalars, matrices = split_product(body)
        factors = [
            *[multiply_factors(matrices)] * bool(matrices),
            *(*[base] * power for base, power in scalars.items()),
        ]
        factors *= all(power > 0 for power in scalars.values())
    else:
        return None
    if len(factors) != 2 or factors[0].shape[1] != ONE:
        return None
    left, right = factors
    text = (
        "the variance plus the square of the mean"
        if left == right
        else "the covariance plus the product of the means"
    )
    result = build_covariance(left, right) + build_mean(left) * transpose_matrix(build_mean(right))
    return Line(result, Reason(text, lesson="expected-mean-squares"))


def drop_constants(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind not in ("Var", "Cov"):
        return None
    sides = [[term for term in list_terms(side) if term.random_symbols] for side in node.operands]
    result = rebuild_node(node, [add_terms(side) for side in sides]) if all(sides) else build_zero(node.shape)
    return Line(result, Reason("a constant does not vary"))


def extract_coefficients(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind not in ("Var", "Cov"):
        return None
    (left, first), (right, second) = (split_linear(node.operands[end], knowledge) for end in (0, -1))
    result = left * build_covariance(first, second) * knowledge.transpose_factors(right)
    if first == node.operands[0] and second == node.operands[-1]:
        return None
    if not (left.is_scalar and right.is_scalar):
        text = "a constant matrix comes out on the left, and its transpose on the right"
        return Line(result, Reason(text, lesson="variance-of-estimates"))
    text = (
        "a constant comes out of a variance squared"
        if node.kind == "Var"
        else "constants come out of a covariance"
    )
    return Line(result, Reason(text, lesson="line-variances"))


def split_linear(term: Expression, knowledge: Knowledge) -> tuple[Expression, Expression]:
    """Return a constant A and a random u such that `term` is A u."""
    scale, core = algebra.partition_scalars(term, lambda base: base.random_symbols)
    _, scalars, matrices = split_product(core)
    if scalars and matrices and not any(matrix.random_symbols for matrix in matrices):
        left, inner = split_linear(split_product(core).scale, knowledge)
        return multiply_factors([scale, *matrices, left]), inner
    word = list_matrices(core)
    if core.is_scalar and word[0].random_symbols and not word[-1].random_symbols:
        word = tuple(map(knowledge.transpose_factors, reversed(word)))
    if word[1:] and not any(matrix.random_symbols for matrix in word[:-1]):
        return multiply_factors([scale, *word[:-1]]), word[-1]
    return scale, core


def separate_independent_terms(node: Expression, knowledge: Knowledge) -> Line | None:
    if node.kind not in ("Var", "Cov"):
        return None
    left, right = node.operands[0], node.operands[-1]
    if _are_independent(left, right, knowledge):
        return Line(build_zero(node.shape), Reason("independent variables are uncorrelated"))
    terms = list_terms(left)
    if (
        node.kind == "Var"
        and terms[1:]
        and all(_are_independent(*pair, knowledge) for pair in combinations(terms, 2))
    ):
        return Line(
            expand_bilinear(node, knowledge),
            Reason("the variances of independent terms add", lesson="prediction-interval"),
        )
    return None


def _are_independent(left: Expression, right: Expression, knowledge: Knowledge) -> bool:
    symbols = left.random_symbols | right.random_symbols
    return left.random_symbols.isdisjoint(right.random_symbols) and knowledge.givens.are_independent(symbols)


def expand_bilinear(node: Expression, knowledge: Knowledge) -> Expression:
    """Return the sum of the covariances of the terms of `node`, with the variances first."""
    left, right = (
        [split_linear(term, knowledge) for term in list_terms(node.operands[end])] for end in (0, -1)
    )
    terms: list[Expression] = [build_zero(node.shape)]
    seen = set()
    for (a, u), (b, v) in sorted(product(left, right), key=lambda pair: pair[0][1] != pair[1][1]):
        if not _are_independent(u, v, knowledge):
            is_swapped = u.is_scalar and v.is_scalar and (v, u) in seen
            seen.add((u, v))
            terms.append(
                a * build_covariance(*((v, u) if is_swapped else (u, v))) * knowledge.transpose_factors(b)
            )
    return add_terms(terms)


def select_entry(node: Expression, knowledge: Knowledge) -> Line | None:
    entries = [side for side in node.operands if side.kind == "entry" and side.body.shape[1] == ONE]
    if len(entries) < len(node.operands):
        return None
    indices = (
        (entries[0].indices[0],) if node.kind == "E" else (entries[0].indices[0], entries[-1].indices[0])
    )
    moment = apply_function(node.kind, *(entry.body for entry in entries))
    text = "an entry of the mean vector" if node.kind == "E" else "an entry of the covariance matrix"
    return Line(build_entry(moment, indices), Reason(text))


def apply_uncorrelatedness(node: Expression, knowledge: Knowledge) -> Line | None:
    """Keep the one term of a sum that is correlated with the other side, or with each term of another sum."""
    if node.kind not in ("Var", "Cov") or not node.is_scalar:
        return None
    reason = Reason("different observations are uncorrelated", lesson="line-variances")
    left, right = node.operands[0], node.operands[-1]
    for total, other in ((right, left), (left, right)):
        if total.kind != "sum":
            continue
        [index] = total.indices
        for partner in sorted(other.free_indices):
            if _are_aligned(total.body, index, other, partner, knowledge):
                return Line(
                    _factor_covariance(other, rename_indices(total.body, {index: partner}), knowledge), reason
                )
        if other.kind == "sum" and _are_aligned(total.body, index, other.body, other.indices[0], knowledge):
            shared = create_fresh_index(other.indices[0], node.free_indices)
            first, second = (rename_indices(side.body, {side.indices[0]: shared}) for side in (left, right))
            return Line(build_sum(shared, _factor_covariance(first, second, knowledge)), reason)
    return None


def _factor_covariance(left: Expression, right: Expression, knowledge: Knowledge) -> Expression:
    (a, u), (b, v) = split_linear(left, knowledge), split_linear(right, knowledge)
    return a * build_covariance(u, v) * knowledge.transpose_factors(b)


def _are_aligned(
    left: Expression, index: Index, right: Expression, partner: Index, knowledge: Knowledge
) -> bool:
    """Return whether `left` and `right` share a random entry only where `index` equals `partner`."""
    pairs = product(_list_random_entries(left, knowledge), _list_random_entries(right, knowledge))
    return index.size == partner.size and all(
        (index, partner) in zip(first, second, strict=False) and has_uncorrelated_entries(symbol, knowledge)
        for (symbol, first), (other, second) in pairs
        if symbol is other
    )


def _list_random_entries(
    node: Expression, knowledge: Knowledge
) -> Iterator[tuple[Symbol, tuple[Index | None, ...]]]:
    """Yield each random symbol under `node` with its indices. An index that a sum binds is None."""
    if not node.random_symbols:
        return
    if node.kind == "symbol" or (node.kind == "entry" and node.body.kind == "symbol"):
        yield next(iter(node.random_symbols)), node.indices
    elif (
        node.kind == "entry"
        and knowledge.is_response(node.body)
        and not any(
            word.random_symbols for word in (knowledge.unfold_name(node.body) or node).find_nodes("word")
        )
    ):
        yield from ((symbol, node.indices) for symbol in node.random_symbols)
    elif parts := node.operands or [*filter(None, [knowledge.unfold_name(node)])]:
        bound = node.indices if node.kind == "sum" else ()
        for symbol, indices in (*_list_random_entries(part, knowledge) for part in parts):
            yield symbol, tuple(None if index in bound else index for index in indices)
    else:
        yield from ((symbol, ()) for symbol in node.random_symbols)


def has_uncorrelated_entries(symbol: Symbol, knowledge: Knowledge) -> bool:
    variance = knowledge.convert_term(knowledge.givens.distributions[symbol].source_moments[1])
    return split_product(variance).matrices in ((), (build_identity(symbol.shape[0]),))
