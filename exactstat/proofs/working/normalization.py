"""Expand an expression step by step towards a normal form. This is longer than a search, but surer."""

from collections.abc import Iterator

from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.expression import Expression
from exactstat.proofs.working.knowledge import describe_definition
from exactstat.proofs.working.lines import Chain, Identity, Line
from exactstat.proofs.working.moves import (
    MoveGenerator,
    apply_forced_rules,
    split_linear_functions,
    vectorize_sums,
)
from exactstat.proofs.working.rational import collect_matrix_terms, combine_fractions
from exactstat.proofs.working.regrouping import generate_centrings
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
from exactstat.proofs.working.search import LemmaCost

MAX_LINE_COUNT = 24
MAX_COMPLEXITY = 250


def join_normal_forms(identity: Identity, moves: MoveGenerator, get_lemma_cost: LemmaCost) -> Chain | None:
    """Expand both sides of `identity`, and join them where they first differ by arithmetic alone."""
    left, right = (expand_to_normal_form(side, moves, get_lemma_cost) for side in identity)
    prefixes = [
        [Chain(chain.start, chain.lines[:length]) for length in range(len(chain.lines) + 1)]
        for chain in (left, right)
    ]
    keys = [[combine_fractions(chain.end) or chain.end for chain in side] for side in prefixes]
    pairs = [
        (first, second)
        for first, first_key in zip(prefixes[0], keys[0], strict=True)
        for second, second_key in zip(prefixes[1], keys[1], strict=True)
        if first_key == second_key
        or first.end == second.end
        or _is_arithmetic(first, second, first_key, second_key)
    ]
    if not pairs:
        return None
    first, second = min(pairs, key=lambda pair: len(pair[0].lines) + len(pair[1].lines))
    return first.extend([Line(second.end, reasons.SIMPLIFICATION), *second.reverse().lines])


def _is_arithmetic(first: Chain, second: Chain, *keys: Expression) -> bool:
    """Factored forms can differ in the signs of their brackets, so test the difference where atoms agree."""
    atoms = [set(key.find_nodes("symbol", "name", "sum", "word")) for key in keys]
    difference = combine_fractions(first.end - second.end) if atoms[0] == atoms[1] else None
    return difference is not None and difference.is_zero


def expand_to_normal_form(start: Expression, moves: MoveGenerator, get_lemma_cost: LemmaCost) -> Chain:
    chain = Chain(start)
    visited = {start}
    while len(chain.lines) < MAX_LINE_COUNT and chain.end.complexity < MAX_COMPLEXITY:
        if centring := next(generate_centrings(chain.end), None):
            chain = chain.extend([*centring, moves.restore_sum_names(centring[-1].expression)])
        lines = (
            line
            for line in _list_next_lines(chain.end, moves)
            if line.expression not in visited and None not in map(get_lemma_cost, line.reason.lemmas)
        )
        if (line := next(lines, None)) is None:
            break
        visited.add(line.expression)
        chain = chain.extend([line])
    return chain


def _list_next_lines(expression: Expression, moves: MoveGenerator) -> Iterator[Line]:
    """Yield candidates in order: reductions, definitions under sums, expansion, other definitions."""
    knowledge = moves.knowledge
    yield from apply_forced_rules(expression)
    yield Line(rewrite_nodes(expression, algebra.expand_norm), reasons.SQUARED_NORM)
    yield Line(rewrite_nodes(expression, algebra.distribute_transpose), reasons.TRANSPOSITION)
    yield from moves.apply_identities(expression, knowledge.hypothesis_rules, reduces=True)
    yield from (
        line
        for line in moves.apply_lemmas(expression)
        if line.reason.lemmas[0].left.kind not in ("mean", "word") or line.reason.lesson
    )
    yield moves.replace_totals(expression)
    if knowledge.uses_matrices:
        yield vectorize_sums(expression)
    names = [node for node in expression.find_nodes("name", "opaque") if knowledge.unfold_name(node)]
    names.sort(key=lambda name: (knowledge.is_response(name), -knowledge.get_definition_order(name)))
    is_matrix = bool(expression.find_nodes("word"))
    early_names = [
        name for name in names if (name.free_indices or is_matrix) and not knowledge.is_response(name)
    ]
    expanded = algebra.expand_brackets(expression)
    summed = rewrite_nodes(expanded, algebra.split_sum)
    expansion = Line(
        summed,
        reasons.EXPANSION
        if summed == expanded
        else reasons.TERMWISE_SUM
        if expanded == expression
        else reasons.EXPANDED_SUM,
    )
    # A residual is best left whole, where its sums against other terms are 0.
    if len(early_names) == 1 and any(
        lemma.right.is_zero
        for lemma in moves.lemma_finder.find_lemmas(summed)
        if lemma.left.find_nodes("name")
    ):
        yield expansion
    is_product = len(early_names) == 2 and any(
        {*early_names} <= {*node.operands} for node in expression.find_nodes("product")
    )
    for name in early_names[is_product:][:1]:
        yield _unfold_name(expression, name, moves)
    under_sums = [
        name for name in names if any(name in total.nodes for total in expression.find_nodes("sum"))
    ]
    for name in under_sums:
        if (body := knowledge.unfold_name(name)) and body.kind == "addition" and body.find_nodes("mean"):
            yield _unfold_name(expression, name, moves)
    yield from moves.apply_shortcuts(expression)
    # Plain fractions are compared by `combine_fractions`, and need no expansion.
    if not expression.is_scalar or expression.find_nodes("sum", "word", "tr", "mean"):
        yield expansion
    yield split_linear_functions(expression)
    yield Line(rewrite_nodes(expression, collect_matrix_terms), reasons.COLLECTION)
    yield Line(rewrite_nodes(expression, _order_sums), reasons.SUMMATION_ORDER)
    yield from (
        line for line in moves.simplify_functions(expression) if line.reason.template.startswith("invert")
    )
    yield from moves.transpose_scalars(expression, only_pairs=True)
    for name in [*names[:1], *expression.find_nodes("mean")[: knowledge.uses_matrices]]:
        yield _unfold_name(expression, name, moves)


def _order_sums(node: Expression) -> Expression | None:
    is_nested = node.kind == node.operands[0].kind == "sum" if node.operands else False
    return algebra.swap_sums(node) if is_nested and node.indices[0].name > node.body.indices[0].name else None


def _unfold_name(expression: Expression, name: Expression, moves: MoveGenerator) -> Line:
    occurrences = [
        node
        for node in expression.find_nodes(name.kind)
        if node.data is name.data and (node.data or node == name)
    ]
    bodies = {node: moves.knowledge.unfold_name(node) or node for node in occurrences}
    return Line(substitute_nodes(expression, bodies), describe_definition(name))
