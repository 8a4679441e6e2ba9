"""Rules of algebra that hold whatever the givens are. Each rewrites one node, or returns None."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from math import gcd, lcm, prod

from exactstat.proofs.core.language.terms import ONE, Index
from exactstat.proofs.working.expression import (
    Expression,
    Factors,
    add_terms,
    apply_function,
    build_entry,
    build_identity,
    build_number,
    build_ones,
    build_size,
    build_sum,
    build_zero,
    create_fresh_index,
    invert_matrix,
    list_matrices,
    list_terms,
    multiply_factors,
    rebuild_node,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.rewriting import rewrite_nodes

MAX_EXPANDED_TERM_COUNT = 40

type Predicate = Callable[[Expression], object]


def distribute_transpose(node: Expression) -> Expression | None:
    if node.kind != "transpose":
        return None
    body = node.body
    if body.kind not in ("addition", "product", "word", "inverse", "Var"):
        return None
    if body.kind == "Var":
        return body
    operands = [transpose_factors(operand) for operand in body.operands]
    if body.kind == "addition":
        return add_terms(operands)
    if body.kind == "inverse":
        return invert_matrix(operands[0])
    return multiply_factors(operands, body.data) if body.data else multiply_factors(reversed(operands))


def transpose_factors(matrix: Expression) -> Expression:
    """Return the transpose of `matrix`, with the primes on its innermost factors."""
    transposed = transpose_matrix(matrix)
    return distribute_transpose(transposed) or transposed


def cancel_inverses(node: Expression) -> Expression | None:
    if node.kind != "word":
        return None
    word = node.operands
    for index, matrix in enumerate(word):
        inner = list_matrices(matrix.body) if matrix.kind == "inverse" else ()
        for start in (index + 1, index - len(inner)) if inner else ():
            if start >= 0 and word[start : start + len(inner)] == inner:
                before, after = word[: min(start, index)], word[max(start + len(inner), index + 1) :]
                return multiply_factors([*before, build_identity(matrix.shape[0]), *after])
    return None


def select_rows(node: Expression) -> Expression | None:
    """Write an entry of XAX' or Xb with the rows of X, as columns."""
    if node.kind != "entry" or node.body.kind != "word":
        return None
    word = list(node.body.operands)
    for end, index in zip((0, -1), node.indices, strict=False):
        matrix = transpose_matrix(word[end]) if end else word[end]
        if matrix.kind != "symbol" or ONE in matrix.shape:
            return None
        row = Expression("slice", (matrix.shape[1], ONE), (matrix,), indices=(index,))
        word[end] = row if end else transpose_matrix(row)
    return multiply_factors(word)


def expand_norm(node: Expression) -> Expression | None:
    if node.kind != "power" or node.body.kind != "norm" or node.data % 2:
        return None
    body = node.body.body
    return apply_function("tr", transpose_matrix(body) * body) ** int(node.data // 2)


def expand_product(node: Expression, is_selected: Predicate = bool) -> Expression | None:
    """Multiply out the brackets of `node` that satisfy `is_selected`."""
    if node.kind not in ("product", "word", "power"):
        return None
    factors = list(node.operands)
    if node.kind == "power":
        factors = [node.body] * node.data
    choices = [
        list_terms(item) if item.kind == "addition" and is_selected(item) else (item,) for item in factors
    ]
    if not 1 < prod(map(len, choices)) <= MAX_EXPANDED_TERM_COUNT:
        return None
    coefficient = node.data if node.kind == "product" else Fraction(1)
    return add_terms([multiply_factors(items, coefficient) for items in product(*choices)])


def expand_brackets(expression: Expression, is_selected: Predicate = bool) -> Expression:
    """Multiply out the brackets that satisfy `is_selected`, except in a divisor, an inverse or a root."""
    if expression.kind in ("inverse", "sqrt", "mean") or not expression.operands:
        return expression
    if expression.kind == "power" and expression.data < 0:
        return expression
    operands = [expand_brackets(operand, is_selected) for operand in expression.operands]
    created = {new for new, old in zip(operands, expression.operands, strict=True) if new != old}
    node = rebuild_node(expression, operands) if created else expression
    return expand_product(node, lambda item: item in created or is_selected(item)) or node


def partition_scalars(term: Expression, is_selected: Predicate) -> tuple[Expression, Expression]:
    """Split `term` into the scalar factors that fail `is_selected`, and the rest."""
    coefficient, scalars, matrices = split_product(term)
    selected = {base: exponent for base, exponent in scalars.items() if is_selected(base)}
    others = {base: exponent for base, exponent in scalars.items() if base not in selected}
    return Factors(coefficient, others, ()).build_product(), Factors(
        Fraction(1), selected, matrices
    ).build_product()


def extract_sum_constants(node: Expression) -> Expression | None:
    if node.kind != "sum":
        return None
    [index] = node.indices
    if index not in node.body.free_indices:
        return build_size(index.size) * node.body
    constant, rest = partition_scalars(node.body, lambda base: index in base.free_indices)
    return constant * build_sum(index, rest)


def split_sum(node: Expression) -> Expression | None:
    if node.kind != "sum":
        return None
    parts = [build_sum(node.indices[0], term) for term in list_terms(node.body)]
    return add_terms([extract_sum_constants(part) or part for part in parts])


def swap_sums(node: Expression) -> Expression | None:
    if node.kind != "sum":
        return None
    others, inner = partition_scalars(node.body, lambda base: base.kind == "sum")
    if inner.kind != "sum" or node.indices[0] in inner.indices[0].size.parents:
        return None
    if inner.indices[0] in {*others.free_indices, *node.indices}:
        return None
    return build_sum(inner.indices[0], split_sum(build_sum(node.indices[0], others * inner.body)) or node)


def split_linear_function(node: Expression) -> Expression | None:
    """Take a trace or an entry term by term, with the scalars outside."""
    if node.kind not in ("tr", "entry"):
        return None
    parts = []
    for term in list_terms(node.body):
        factors = split_product(term)
        matrix = multiply_factors(factors.matrices)
        if matrix.kind == "addition":
            part = split_linear_function(rebuild_node(node, [matrix])) or node
        elif node.kind == "tr" and matrix.kind == "identity":
            part = build_size(matrix.shape[0])
        else:
            part = rebuild_node(node, [matrix])
        parts.append(factors.scale * part)
    return add_terms(parts)


def rotate_trace(node: Expression, shift: int) -> Expression | None:
    if node.kind != "tr" or node.body.kind != "word" or abs(shift) >= len(node.body.operands):
        return None
    word = node.body.operands
    return apply_function("tr", multiply_factors([*word[shift:], *word[:shift]]))


def vectorize_entry(entry: Expression, index: Index) -> Expression | None:
    """Return the vector whose entry at `index` is `entry`, if `entry` is linear in entries of vectors."""
    parts = []
    for term in list_terms(entry):
        scale, core = partition_scalars(term, lambda base: index in base.free_indices)
        if core.kind == "number":
            parts.append(scale * build_ones(index.size))
        elif core.kind == "entry" and core.indices == (index,) and core.body.shape[1] == ONE:
            parts.append(scale * core.body)
        elif core.kind == "name" and core.indices == (index,) and "bar" not in core.data.name.accents:
            parts.append(scale * Expression("sequence", (index.size, ONE), data=core.data))
        else:
            return None
    return add_terms(parts)


def vectorize_sum(node: Expression) -> Expression | None:
    """Write a sum of products of entries as an inner product, or a sum of diagonal entries as a trace."""
    if node.kind != "sum" or not node.is_scalar or node.indices[0].size.parents:
        return None
    [index] = node.indices
    if node.body.kind == "entry" and node.body.indices == (index, index):
        return apply_function("tr", node.body.body)
    coefficient, scalars, _ = split_product(node.body)
    if any(exponent < 0 for exponent in scalars.values()) or sum(scalars.values()) not in (1, 2):
        return None
    entries = [build_number(1), *(*[base] * exponent for base, exponent in scalars.items())][-2:]
    left, right = (vectorize_entry(entry, index) for entry in entries)
    return multiply_factors([transpose_matrix(left), right], coefficient) if left and right else None


def count_ones(node: Expression) -> Expression | None:
    is_count = node.kind == "word" and node.is_scalar and len(node.operands) == 2
    if is_count and node.operands[1].kind == "ones" and transpose_matrix(node.body) == node.operands[1]:
        return build_size(node.operands[1].shape[0])
    return None


def expand_mean(mean: Expression, *, as_matrices: bool) -> Expression:
    size = mean.body.shape[0]
    if as_matrices:
        return transpose_matrix(build_ones(size)) * mean.body / build_size(size)
    index = create_fresh_index(Index("i", size), mean.free_indices)
    return build_sum(index, build_entry(mean.body, (index,))) / build_size(size)


def factor_terms(terms: Sequence[Expression]) -> Expression:
    """Return the sum of `terms`, with their common scalars and their common outer matrices taken out."""
    parts = [_split_with_word(term, terms) for term in terms]
    common = {
        base: min((part.scalars[base] for part in parts), key=abs)
        for base, exponent in parts[0].scalars.items()
        if all(part.scalars.get(base, 0) * exponent > 0 for part in parts)
    }
    coefficients = [part.coefficient for part in parts]
    content = Fraction(gcd(*(c.numerator for c in coefficients)), lcm(*(c.denominator for c in coefficients)))
    content = content if len({abs(c) for c in coefficients}) == 1 else Fraction(content.numerator)
    scale = Factors(-content if all(c < 0 for c in coefficients) else content, common, ()).build_product()
    words = [part.matrices for part in parts]
    left = _find_common_prefix(words)
    words = [word[len(left) :] for word in words]
    right = _find_common_prefix([word[::-1] for word in words])[::-1]
    size = left[-1].shape[1] if left else right[0].shape[0] if right else ONE
    middles = [word[: len(word) - len(right)] or (build_identity(size),) for word in words]
    inner = [
        multiply_factors([part.scale / scale, *middle]) for part, middle in zip(parts, middles, strict=True)
    ]
    return multiply_factors([scale, *left, add_terms(inner), *right])


def _split_with_word(term: Expression, terms: Sequence[Expression]) -> Factors:
    """Split `term`. If each of `terms` has exactly one scalar word, its factors count as the matrices."""
    factors = split_product(term)
    words = [[base for base in split_product(item).scalars if base.kind == "word"] for item in (term, *terms)]
    if term.is_scalar and all(len(term_words) == 1 for term_words in words):
        word = words[0][0]
        is_linear = all(
            split_product(item).scalars[term_words[0]] == 1
            for item, term_words in zip(terms, words[1:], strict=True)
        )
        if is_linear and any(
            len({term_words[0].operands[end] for term_words in words}) == 1 for end in (0, -1)
        ):
            return split_product(term / word)._replace(matrices=word.operands)
    return factors


def _find_common_prefix(words: Sequence[tuple[Expression, ...]]) -> tuple[Expression, ...]:
    length = next((k for k, items in enumerate(zip(*words, strict=False)) if len(set(items)) > 1), None)
    return words[0][: min(map(len, words)) if length is None else length]


def factor_addition(node: Expression) -> Expression | None:
    return factor_terms(node.operands) if node.kind == "addition" else None


def group_terms(node: Expression) -> Expression | None:
    """Factor the largest proper subset of the terms of `node` that share a scalar or an outer matrix."""
    if node.kind != "addition":
        return None
    groups: dict[tuple[int, Expression], list[Expression]] = {}
    for term in node.operands:
        _, scalars, matrices = split_product(term)
        for key in [
            *((0, base) for base in scalars),
            *((1, m) for m in matrices[:1]),
            *((2, m) for m in matrices[-1:]),
        ]:
            groups.setdefault(key, []).append(term)
    options = [
        add_terms([factor_terms(group) if t is group[0] else t for t in node.operands if t not in group[1:]])
        for group in groups.values()
        if 1 < len(group) < len(node.operands)
    ]
    return min(options, key=lambda option: option.complexity, default=None)


def replace_pattern(node: Expression, pattern: Expression, replacement: Expression) -> Expression | None:
    """Replace `pattern` where it is `node`, a run of its matrices, or some of its terms or scalar factors."""
    if node == pattern:
        return replacement
    if node.kind == "word" == pattern.kind:
        word, length = node.operands, len(pattern.operands)
        for start in range(len(word) - length + 1):
            if word[start : start + length] == pattern.operands:
                rest = multiply_factors([*word[:start], replacement, *word[start + length :]])
                is_shorter = rest.kind == "word" and len(rest.operands) < len(word)
                return (replace_pattern(rest, pattern, replacement) if is_shorter else None) or rest
    elif node.kind == "addition" == pattern.kind and node.shape == pattern.shape:
        for sign in (build_number(1), build_number(-1)):
            terms = [sign * term for term in pattern.operands]
            if set(terms) <= set(node.operands):
                return add_terms([sign * replacement, *(term for term in node.operands if term not in terms)])
    elif node.kind == "product" == pattern.kind and pattern.is_scalar:
        scalars = split_product(node).scalars
        if all(scalars.get(b, 0) / exponent >= 1 for b, exponent in split_product(pattern).scalars.items()):
            return node / pattern * replacement
    return None


def split_affine(expression: Expression, variable: Expression) -> tuple[Expression, Expression] | None:
    """Return A and c such that `expression`, a scalar or a column, is A `variable` + c."""
    slopes, constants = [build_zero((expression.shape[0], variable.shape[0]))], [build_zero(expression.shape)]
    expanded = expand_brackets(
        rewrite_nodes(expression, distribute_transpose), lambda item: variable in item.nodes
    )
    for term in list_terms(expanded):
        if variable not in term.nodes:
            constants.append(term)
            continue
        rest, core = partition_scalars(term, lambda base: variable in base.nodes)
        _, scalars, matrices = split_product(core)
        if list(scalars.values()) == [1]:
            word = list_matrices(next(iter(scalars)))
            matrices += word if word[-1] == variable else tuple(map(transpose_factors, reversed(word)))
        elif scalars:
            return None
        slope = multiply_factors([rest, *matrices[:-1], build_identity(variable.shape[0])])
        if matrices[-1] != variable or variable in slope.nodes:
            return None
        slopes.append(slope)
    return add_terms(slopes), add_terms(constants)
