"""Prove that a sum of squares is the sum of given parts, by showing that the cross terms are 0."""

from collections.abc import Iterator
from itertools import combinations

from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    build_number,
    build_sum,
    list_terms,
    rename_indices,
    split_product,
)
from exactstat.proofs.working.knowledge import Knowledge, describe_definition
from exactstat.proofs.working.lines import Chain, Identity, Line, Move, Reason, cite_identities, list_lemmas
from exactstat.proofs.working.rational import combine_fractions
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
lazy from exactstat.proofs.working.writer import WorkingWriter


def expose_square(total: Expression, knowledge: Knowledge) -> Chain:
    """Write out the name, the named residual or the norm in the sum of squares `total`."""
    chain = Chain(total)
    if total.kind == "name" and (body := knowledge.unfold_name(total)):
        chain = chain.extend([Line(body, describe_definition(total))])
    residual = chain.end.operands[-1] if chain.end.kind == "word" else chain.end
    if (
        residual.kind == "name"
        and not knowledge.is_response(residual)
        and (body := knowledge.unfold_name(residual))
    ):
        chain = chain.extend(
            [Line(substitute_nodes(chain.end, {residual: body}), describe_definition(residual))]
        )
    return chain.extend([Line(rewrite_nodes(chain.end, algebra.expand_norm), reasons.SQUARED_NORM)])


def partition_squares(total: Expression, parts: Expression, writer: WorkingWriter) -> Chain | None:
    """Split the sum of squares `total`, and join each summand to a term of `parts`."""
    knowledge, targets = writer.knowledge, list_terms(parts)
    if len(targets) < 2:
        return None
    chain = expose_square(total, knowledge)
    moves = (
        writer.moves.generate_decompositions(chain.end)
        if len(targets) == 2
        else _split_into_parts(chain.end, targets, knowledge)
    )
    for move in moves:
        result = chain.extend(move)
        if result.end.kind == "sum":
            result = result.extend([Line(rewrite_nodes(result.end, algebra.split_sum), reasons.TERMWISE_SUM)])
        pairs = [
            Identity(term, target)
            for term in list_terms(result.end)
            for target in targets
            if knowledge.are_equal(term, target)
        ]
        if len(pairs) != len(targets) or not all(map(writer.prove_lemma, [*list_lemmas(move), *pairs])):
            continue
        # The summands are rewritten side by side, so that they end in the same line.
        chains = [writer.lemmas[pair] for pair in pairs]
        summands = [pair.left for pair in pairs]
        for remaining in range(max(len(item.lines) for item in chains), 0, -1):
            for index, item in enumerate(chains):
                if len(item.lines) >= remaining:
                    summands[index], reason = item.lines[-remaining]
                    result = result.extend([Line(add_terms(summands), reason)])
        return result
    return None


def eliminate_part(claim: Identity, writer: WorkingWriter) -> Chain | None:
    """Prove `claim`, a ratio of named sums of squares, by removing one of them with a partition."""
    knowledge, finder = writer.knowledge, writer.moves.lemma_finder
    left, right = (_unfold_ratios(side, knowledge) for side in claim)
    names = [*dict.fromkeys(*side.end.find_nodes("name") for side in (left, right))]
    if len(names) != 3 or any(side.end.kind != "product" for side in (left, right)):
        return None
    for total in names:
        partition = Identity(total, add_terms([name for name in names if name != total]))
        if not (all(map(finder.is_sum_name, names)) and knowledge.are_equal(*partition)):
            continue
        for name in (name for name in names if name not in right.end.nodes):
            value = partition.right if name == total else total - (partition.right - name)
            replaced = substitute_nodes(left.end, {name: value})
            difference = combine_fractions(replaced - right.end)
            if difference and difference.is_zero and writer.prove_lemma(partition):
                reason = cite_identities([partition], are_lemmas=True)
                lines = Line(replaced, reason), Line(right.end, reasons.SIMPLIFICATION)
                return left.extend([*lines, *right.reverse().lines])
    return None


def _unfold_ratios(expression: Expression, knowledge: Knowledge) -> Chain:
    """Write out each name in `expression` that is arithmetic on other names, such as R² or MSE."""
    chain = Chain(expression)
    while bodies := {
        name: body
        for name in chain.end.find_nodes("name")
        if (body := knowledge.unfold_name(name))
        and body.is_scalar
        and body.kind == "product"
        and not body.find_nodes("sum", "word")
    }:
        chain = chain.extend([Line(substitute_nodes(chain.end, bodies), describe_definition(*bodies))])
    return chain


def _split_square(node: Expression, knowledge: Knowledge) -> tuple[list[Expression], Expression | None]:
    """Return the nested sums of `node`, outermost first, and what is squared under them."""
    if node.kind == "name":
        return _split_square(knowledge.unfold_name(node) or node, knowledge)
    if node.kind == "sum":
        sums, base = _split_square(node.body, knowledge)
        return [node, *sums], base
    factors = [(base, power) for base, power in split_product(node).scalars.items() if base.kind != "size"]
    if len(factors) == 1 and factors[0][0].kind == "sum":
        return _split_square(factors[0][0], knowledge)
    return [], factors[0][0] if len(factors) == 1 and factors[0][1] == 2 else None


def _split_into_parts(
    total: Expression, targets: tuple[Expression, ...], knowledge: Knowledge
) -> Iterator[Move]:
    """Write what `total` squares as the sum of what `targets` square, as for a two-way layout."""
    sums, deviation = _split_square(total, knowledge)
    indices = {node.indices[0].name: node.indices[0] for node in sums}
    summands = []
    for target in targets:
        if deviation is None or (base := _split_square(target, knowledge)[1]) is None:
            return
        summands.append(
            rename_indices(base, {index: indices.get(index.name, index) for index in base.free_indices})
        )
    if deviation is None or not knowledge.are_equal(deviation, add_terms(summands)):
        return
    scale = total / sums[0] if sums and sums[0] in total.operands else build_number(1)

    def sum_over_indices(body: Expression) -> Expression:
        for index in reversed(indices.values()):
            body = build_sum(index, body)
        return body

    # Built directly, since `add_terms` would remove the brackets.
    regrouped = Expression("addition", deviation.shape, tuple(summands))
    lemmas = tuple(Identity(sum_over_indices(a * b), build_number(0)) for a, b in combinations(summands, 2))
    squares = add_terms([scale * sum_over_indices(summand**2) for summand in summands])
    yield (
        Line(scale * sum_over_indices(regrouped**2), Reason("split the deviation into its parts")),
        Line(
            squares,
            Reason("expand the square; each cross term is 0", lesson="block-partition", lemmas=lemmas),
        ),
    )
