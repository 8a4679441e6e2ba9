"""Moves that insert brackets, so that a product cancels or a sum takes a named form."""

from collections.abc import Iterator
from functools import partial

from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.expression import (
    Expression,
    apply_function,
    build_identity,
    list_terms,
    multiply_factors,
    split_product,
)
from exactstat.proofs.working.lines import Line, Move, Reason
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes


def generate_inverse_splits(expression: Expression) -> Iterator[Move]:
    """Cancel the inverse of a sum against one of its terms, as in (A + B)⁻¹A = I − (A + B)⁻¹B."""
    for inverse in expression.find_nodes("inverse"):
        total = inverse.body
        for term in list_terms(total)[:-1] if total.kind == "addition" else ():
            scale, matrices = split_product(term).scale, split_product(term).matrices
            rest, identity = total - term, build_identity(total.shape[0])
            # Built directly, since `add_terms` would cancel `rest`.
            padded = Expression("addition", total.shape, (total, *(-item for item in list_terms(rest))))
            for order in (slice(None), slice(None, None, -1)):
                pattern, *stages = (
                    multiply_factors([inverse, item][order])
                    for item in (multiply_factors(matrices), padded, rest)
                )
                if pattern.kind == "word" and any(
                    algebra.replace_pattern(word, pattern, identity) for word in expression.find_nodes("word")
                ):
                    values = stages[0] / scale, (identity - stages[1]) / scale
                    explanations = (
                        Reason("add and subtract {}", (rest,), reverse_template="{} cancels"),
                        reasons.INVERSE_CANCELLATION,
                    )
                    yield tuple(
                        Line(
                            rewrite_nodes(
                                expression,
                                partial(algebra.replace_pattern, pattern=pattern, replacement=value),
                            ),
                            reason,
                        )
                        for value, reason in zip(values, explanations, strict=True)
                    )


def generate_centrings(expression: Expression) -> Iterator[Move]:
    """Write the brackets under a sum in deviations from means, and multiply out with those kept whole."""
    brackets = {
        node: centred for node in expression.find_nodes("addition") if (centred := _centre_bracket(node))
    }
    if any(centred != node for node, centred in brackets.items()) and expression.find_nodes("sum"):
        regrouped = substitute_nodes(expression, brackets)
        expanded = algebra.expand_brackets(regrouped, lambda node: _centre_bracket(node) != node)
        reason = reasons.CONSTANT_FACTOR if expanded == regrouped else reasons.EXPANDED_SUM
        if expanded == regrouped and any(node.body.kind == "addition" for node in expanded.find_nodes("sum")):
            reason = reasons.TERMWISE_SUM
        yield (
            Line(regrouped, Reason("group the deviations from the means")),
            Line(rewrite_nodes(expanded, algebra.split_sum), reason),
        )


def _centre_bracket(bracket: Expression) -> Expression | None:
    terms, rest = [], bracket
    for entry in (
        bracket.find_nodes("entry", "name") if bracket.is_scalar and len(bracket.free_indices) == 1 else ()
    ):
        vector = algebra.vectorize_entry(entry, entry.indices[0]) if entry.indices else None
        if vector and (affine := algebra.split_affine(rest, entry)):
            if (mean := apply_function("mean", vector)) not in bracket.nodes:
                return None
            terms.append(algebra.expand_brackets(affine[0]) * (entry - mean))
            rest = affine[1] + affine[0] * mean
    if not terms or not algebra.expand_brackets(rest).is_zero:
        return None
    # Built directly, since `add_terms` would remove the inner brackets.
    return Expression("addition", bracket.shape, tuple(terms)) if terms[1:] else terms[0]
