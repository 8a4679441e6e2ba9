"""Write a value as squares, to show that it is nonnegative or positive semidefinite."""

from collections.abc import Iterator
from functools import partial

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import ONE
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.displays import DisplayBuilder
from exactstat.proofs.working.expression import (
    Expression,
    apply_function,
    build_entry,
    build_identity,
    build_sum,
    build_zero,
    create_fresh_index,
    list_terms,
    rename_indices,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.grids import evaluate_grids
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.lemmas import split_sum_of_squares
from exactstat.proofs.working.lines import Chain, Identity, Line, Reason, list_lemmas
from exactstat.proofs.working.partitions import expose_square
from exactstat.proofs.working.rational import combine_fractions
from exactstat.proofs.working.rewriting import substitute_nodes
from exactstat.proofs.working.search import find_expression
from exactstat.proofs.working.signs import describe_sign, is_nonnegative, orient_brackets
from exactstat.proofs.working.writer import WorkingWriter


def write_inequality(statement: Statement, sides: list[Expression], builder: DisplayBuilder) -> None:
    """Prove `statement` about `sides`, or raise `UnsupportedExpressionError`."""
    writer = builder.writer
    larger, smaller = (*sides, build_zero(sides[0].shape))[:2]
    larger, smaller = (smaller, larger) if "<" in statement.relation else (larger, smaller)
    if chain := _split_off_square(larger, smaller, writer):
        difference = chain.end - smaller
    else:
        chain = _write_nonnegative_form(larger - smaller, writer)
        difference = chain.end
    builder.add_chain(chain)
    is_strict = statement.relation not in ("<=", ">=", "semidefinite")
    reason = describe_sign(difference, writer.knowledge, is_strict=is_strict)
    builder.add_display([builder.explain_statement(statement, reason)], "So")


def _split_off_square(larger: Expression, smaller: Expression, writer: WorkingWriter) -> Chain | None:
    """Return working from the sum of squares `larger` to `smaller` plus another sum of squares."""
    total, part = (expose_square(side, writer.knowledge) for side in (larger, smaller))
    outer, inner = map(split_sum_of_squares, (total.end, part.end))
    if not (outer and inner and len(outer[0]) == len(inner[0]) and outer[1].shape == inner[1].shape):
        return None
    residual = rename_indices(inner[1], dict(zip(inner[0], outer[0], strict=True)))
    for move in writer.moves.generate_decompositions(total.end, list_terms(outer[1])[0] - residual):
        rest = move[-1].expression - part.end
        if (square := split_sum_of_squares(rest)) and all(map(writer.prove_lemma, list_lemmas(move))):
            length = apply_function("norm", square[1]) ** 2 if larger.find_nodes("norm") else rest
            chain = total.extend([*move, *(Line(item + rest, why) for item, why in part.reverse().lines)])
            return chain.extend([Line(smaller + length, reasons.SQUARED_NORM)])
    return None


def _write_nonnegative_form(value: Expression, writer: WorkingWriter) -> Chain:
    """Return working from `value` to a form whose sign is evident, or raise `UnsupportedExpressionError`."""
    knowledge = writer.knowledge
    chain = writer.eliminate_operators(value)
    chain = chain.extend(evaluate_grids(chain.end, writer).lines)
    if lines := _square_entry(chain.end, writer):
        return chain.extend(lines)
    if not is_nonnegative(chain.end, knowledge) and (fraction := combine_fractions(chain.end)):
        fraction = orient_brackets(fraction, knowledge)
        if is_nonnegative(fraction, knowledge):
            has_divisor = any(power < 0 for power in split_product(fraction).scalars.values())
            return chain.extend(
                [Line(fraction, reasons.COMMON_DENOMINATOR if has_divisor else reasons.FACTORIZATION)]
            )
    if path := writer.search_with_lemmas(
        chain.end,
        partial(find_expression, chain.end, partial(is_nonnegative, knowledge=knowledge), writer.moves),
    ):
        return chain.extend(path.lines)
    chain = chain.extend(writer.simplify_expression(chain.end).lines)
    for candidate in (chain.end, *_list_projected_forms(chain.end, knowledge)):
        line = _square_projection(candidate, writer) if knowledge.are_equal(chain.end, candidate) else None
        if line and (path := writer.connect_sides(Identity(chain.end, candidate))):
            return chain.extend([*path.lines, line])
    raise UnsupportedExpressionError("It was not written as a sum of squares.")


def _square_projection(value: Expression, writer: WorkingWriter) -> Line | None:
    """Write the symmetric idempotent matrix in `value` as its own square, if that shows the sign."""
    knowledge = writer.knowledge
    for matrix in value.find_nodes("addition", "name"):
        lemma = Identity(matrix * matrix, matrix) if matrix.shape[0] == matrix.shape[1] != ONE else None
        squared = substitute_nodes(value, {matrix: transpose_matrix(matrix) * matrix})
        if (
            lemma
            and is_nonnegative(squared, knowledge)
            and knowledge.are_equal(*lemma)
            and writer.prove_lemma(lemma)
        ):
            return Line(
                squared, Reason("{} is symmetric and idempotent", (matrix,), "hat-matrix", lemmas=(lemma,))
            )
    return None


def _list_projected_forms(value: Expression, knowledge: Knowledge) -> Iterator[Expression]:
    """Yield A(I − P)A', for each term AA' of `value` and each named square matrix P."""
    scale, core = algebra.partition_scalars(value, lambda base: base.kind in ("word", "addition"))
    for word in core.find_nodes("word"):
        left, *others = word.operands
        for name in knowledge.simple_values if others == [transpose_matrix(left)] else ():
            if name.shape == (left.shape[1],) * 2:
                yield scale * left * (build_identity(left.shape[1]) - name) * others[0]


def _square_entry(value: Expression, writer: WorkingWriter) -> list[Line] | None:
    """Write a diagonal entry of a symmetric idempotent matrix as the sum of the squares in its row."""
    entries = value.find_nodes("entry")
    if len(entries) != 1 or len(entries[0].indices) != 2:
        return None
    [entry], knowledge = entries, writer.knowledge
    row = entry.indices[0]
    for matrix in (entry.body, build_identity(row.size) - entry.body):
        lemma = Identity(matrix * matrix, matrix)
        diagonal = build_entry(matrix, entry.indices)
        if knowledge.are_equal(value, diagonal) and knowledge.are_equal(*lemma) and writer.prove_lemma(lemma):
            column = create_fresh_index(row._replace(name="j"), [row])
            return [
                Line(diagonal, Reason("write as one entry")),
                Line(
                    build_entry(matrix * transpose_matrix(matrix), entry.indices),
                    Reason("{} is symmetric and idempotent", (matrix,), "hat-matrix", lemmas=(lemma,)),
                ),
                Line(
                    build_sum(column, build_entry(matrix, (row, column)) ** 2),
                    Reason("multiply the row by itself", lesson="leverages"),
                ),
            ]
    return None
