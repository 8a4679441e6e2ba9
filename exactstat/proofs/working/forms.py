"""Write a statistic as a linear or a quadratic form in the data."""

from collections.abc import Callable

from exactstat.proofs.core.language.terms import ONE
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    build_identity,
    list_terms,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge, describe_definition, describe_identity
from exactstat.proofs.working.lines import Chain, Identity, Line, Reason, cite_identities
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
lazy from exactstat.proofs.working.writer import WorkingWriter


def compute_degree(node: Expression, knowledge: Knowledge, data: Expression | None = None) -> float:
    """Return the degree of `node` in `data`, or else in the random symbols. A non-polynomial has inf."""
    if not (data.symbols <= node.symbols if data and data.kind == "symbol" else node.random_symbols):
        return 0
    if node.kind == "symbol":
        return 1
    degrees = [
        compute_degree(part, knowledge, data)
        for part in node.operands or filter(None, [knowledge.unfold_name(node)])
    ]
    match node.kind:
        case "product" | "word":
            return sum(degrees)
        case "power" if node.body.kind == "norm" and node.data == 2:
            return 2 * compute_degree(node.body.body, knowledge, data)
        case "power" if node.data > 0:
            return degrees[0] * int(node.data)
        case "sequence":
            return compute_degree(knowledge.convert_term(node.data.body), knowledge, data)
        case "addition" | "name" | "mean" | "sum" | "entry" | "transpose" | "tr" | "grid":
            return max(degrees)
    return float("inf")


def find_data_vector(expression: Expression, knowledge: Knowledge) -> Expression | None:
    """Return the one response or random vector in `expression`, or else its last declared vector."""
    vectors = [
        v
        for v in knowledge.simple_values
        if v.shape[1] == ONE != v.shape[0] and v.symbols <= expression.symbols
    ]
    responses = [vector for vector in vectors if knowledge.is_response(vector)]
    symbols = [vector for vector in vectors if vector.kind == "symbol"]
    candidates = responses or [symbol for symbol in symbols if symbol.random_symbols] or symbols[-1:]
    return candidates[0] if len(candidates) == 1 else None


def embed_lines(chain: Chain, embed: Callable[[Expression], Expression]) -> list[Line]:
    return [Line(embed(line.expression), line.reason) for line in chain.lines]


def write_linear_form(expression: Expression, data: Expression, writer: WorkingWriter) -> Chain | None:
    """Return working from `expression` to A `data` + c."""
    knowledge, chain = writer.knowledge, Chain(expression)
    while names := _list_dependent_names(chain.end, data, knowledge):
        name = max(names, key=knowledge.get_definition_order)
        if (body := knowledge.unfold_name(name)) is None:
            return None
        chain = chain.extend([Line(substitute_nodes(chain.end, {name: body}), describe_definition(name))])
    affine = algebra.split_affine(chain.end, data)
    if affine is None or affine[1].random_symbols & data.random_symbols:
        return None
    slope, constant = affine
    simplified = writer.simplify_expression(slope)
    collected = Line(slope * data + constant, Reason("collect the terms in {}", (data,)))
    return chain.extend([collected, *embed_lines(simplified, lambda matrix: matrix * data + constant)])


def _list_dependent_names(expression: Expression, data: Expression, knowledge: Knowledge) -> list[Expression]:
    nodes = expression.find_nodes("name", "mean", "sequence", "opaque")
    return [node for node in nodes if node != data and compute_degree(node, knowledge, data)]


def write_quadratic_form(expression: Expression, data: Expression, writer: WorkingWriter) -> Chain | None:
    """Return working from `expression` to `data`' A `data`."""
    knowledge, chain = writer.knowledge, Chain(expression)

    def append_line(result: Expression, reason: Reason) -> Chain:
        return chain.extend([Line(result, reason)])

    while names := [
        name
        for name in _list_dependent_names(chain.end, data, knowledge)
        if compute_degree(name, knowledge, data) == 2 and knowledge.unfold_name(name)
    ]:
        bodies = {name: knowledge.unfold_name(name) or name for name in names}
        chain = append_line(substitute_nodes(chain.end, bodies), describe_definition(*names))
    chain = append_line(rewrite_nodes(chain.end, algebra.expand_norm), reasons.SQUARED_NORM)
    chain = append_line(rewrite_nodes(chain.end, algebra.vectorize_sum), reasons.MATRIX_NOTATION)
    words = [word for word in chain.end.find_nodes("word") if compute_degree(word, knowledge, data) == 2]
    ends = [*(transpose_matrix(word.operands[0]), word.operands[-1]) for word in words]
    forms: dict[Expression, Chain] = {}
    for vector in dict.fromkeys([*ends, *_list_dependent_names(chain.end, data, knowledge)]):
        if vector not in forms and not any(vector in other.nodes for other in forms):
            if (form := write_linear_form(vector, data, writer)) is None:
                return None
            forms[vector] = form
    lemmas = [writer.record_lemma(form) for form in forms.values() if form.lines]
    chain = append_line(substitute_nodes(chain.end, dict(lemmas)), cite_identities(lemmas, are_lemmas=True))
    matrices = [_extract_form_matrix(term, data, knowledge) for term in list_terms(chain.end)]
    if None in matrices:
        chain = append_line(
            algebra.expand_brackets(chain.end, lambda item: data in item.nodes), reasons.EXPANSION
        )
        matrices = [_extract_form_matrix(term, data, knowledge) for term in list_terms(chain.end)]
    if None in matrices:
        return None
    matrix = add_terms([*filter(None, matrices)])

    def build_form(middle: Expression) -> Expression:
        # A bracket keeps a matrix such as 11'/n whole, where a plain product would split into scalars.
        is_split = any(item.shape[1] == ONE for item in split_product(middle).matrices)
        middle = Expression("addition", middle.shape, (middle,)) if is_split else middle
        return transpose_matrix(data) * middle * data

    is_single = len(matrices) == 1
    chain = append_line(
        build_form(matrix),
        Reason("transpose each factor, in reverse order" if is_single else "write as one quadratic form"),
    )
    if matrix.kind == "word" and matrix.operands == (matrix.body,) * 2:
        square = Identity(matrix, matrix.body)
        if knowledge.are_equal(*square) and writer.prove_lemma(square):
            return append_line(build_form(square.right), describe_identity(square)._replace(lemmas=(square,)))
    return chain.extend(embed_lines(writer.simplify_expression(matrix), build_form))


def _extract_form_matrix(term: Expression, data: Expression, knowledge: Knowledge) -> Expression | None:
    scale, core = algebra.partition_scalars(term, lambda base: data in base.nodes)
    factors = [*[base] * exponent for base, exponent in split_product(core).scalars.items()]
    if len(factors) == 1 and factors[0].kind == "word":
        first, *middle, last = factors[0].operands
        factors = [knowledge.transpose_factors(first), last]
    else:
        middle = []
    sides = [algebra.split_affine(factor, data) for factor in factors]
    slopes = [side[0] for side in sides if side and side[1].is_zero]
    if len(slopes) != 2 or len(sides) != 2:
        return None
    return multiply_factors(
        [scale, knowledge.transpose_factors(slopes[0]), *middle, slopes[1], build_identity(data.shape[0])]
    )


def get_form_matrix(form: Expression, data: Expression, knowledge: Knowledge) -> Expression | None:
    matrix = _extract_form_matrix(form, data, knowledge)
    return matrix and add_terms([matrix])
