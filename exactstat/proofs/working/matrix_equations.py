"""Prove a matrix equation by an operation on both sides: multiplication, cancellation or transposition."""

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.displays import DisplayBuilder, WorkingLine
from exactstat.proofs.working.expression import (
    Expression,
    build_identity,
    list_matrices,
    multiply_factors,
    transpose_matrix,
)
from exactstat.proofs.working.grids import has_grid
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.lines import Chain, Identity, Line, Reason
from exactstat.proofs.working.moves import apply_forced_rules
from exactstat.proofs.working.rational import collect_matrix_terms
from exactstat.proofs.working.writer import WorkingWriter


def has_leading_inverse(side: Expression) -> bool:
    """Return whether the first factor of `side` is the inverse of a sum or of a written-out matrix."""
    first = list_matrices(side)[0]
    return first.kind == "inverse" and first.body.kind in ("addition", "grid")


def write_inverse_check(statement: Statement, claim: Identity, builder: DisplayBuilder) -> None:
    """Prove that A⁻¹u = v from Av = u, or raise `UnsupportedExpressionError`."""
    inverse, *others = list_matrices(claim.left)
    size = inverse.shape[0]
    product = Identity(inverse.body * claim.right, multiply_factors([build_identity(size), *others]))
    expanded = _expand_product(product.left, builder.writer)
    if (rest := builder.writer.prove_identity(product._replace(left=expanded.end))) is None:
        raise UnsupportedExpressionError("The equation was not proved by multiplying through by the matrix.")
    chain = expanded.extend(rest.lines)
    # An identity matrix of blocks is left written out, since its size has no name.
    lines = chain.lines[:-1] if size.blocks and not others else chain.lines
    builder.add_chain(chain._replace(lines=lines), "Multiply the right side by the matrix that is inverted.")
    reason = "multiply both sides by the inverse" if others else "the product is $I$"
    builder.add_display([WorkingLine(statement, reason)], "So")


def _expand_product(product: Expression, writer: WorkingWriter) -> Chain:
    """Multiply out `product` and collect its terms, with each name kept."""
    chain = Chain(product)
    if has_grid(product, writer.knowledge):
        return chain
    chain = chain.extend([Line(algebra.expand_brackets(product), reasons.EXPANSION)])
    chain = chain.extend(apply_forced_rules(chain.end))
    for rule in writer.knowledge.identities:
        chain = chain.extend(writer.moves.apply_identities(chain.end, [rule], reduces=True))
    return chain.extend([Line(collect_matrix_terms(chain.end) or chain.end, reasons.COLLECTION)])


def is_circular(chain: Chain, claim: Identity) -> bool:
    return any(item in (claim, claim[::-1]) for item in (*line.reason.arguments for line in chain.lines))


def write_gram_cancellation(claim: Identity, builder: DisplayBuilder) -> bool:
    """Prove XA = XB from X'XA = X'XB, at either end or both. Return whether `claim` was proved."""
    left, right = map(list_matrices, claim)
    ends = [end for end in (0, -1) if left[end] == right[end] and not claim.left.is_scalar]

    def multiply_sides(identity: Identity, end: int) -> Identity:
        factor = transpose_matrix(left[end])
        return Identity(*(side * factor if end else factor * side for side in identity))

    for selected in [*([end] for end in ends), *[ends] * (len(ends) == 2)]:
        stages = [claim]
        for end in selected:
            stages.append(multiply_sides(stages[-1], end))
        chain = builder.writer.prove_identity(stages.pop())
        if chain is None or is_circular(chain, claim):
            continue
        builder.add_chain(chain, "Multiply each side by the transpose of their common factor.")
        lines = [
            builder.build_line("=", stage, _describe_cancellation(left[end], end))
            for stage, end in zip(stages, selected, strict=True)
        ]
        builder.add_display(
            lines[::-1],
            "For any matrices, $M'M U = M'M V$ implies $M U = M V$, and likewise for the transposes. So",
        )
        return True
    return False


def _describe_cancellation(factor: Expression, end: int) -> Reason:
    side = "right" if end else "left"
    return Reason(f"cancel {{}} on the {side}", (transpose_matrix(factor),), "generalized-inverse")


def expand_transposition(chain: Chain, knowledge: Knowledge) -> Chain:
    """Return `chain` in full if it is only the transpose of a hypothesis, and otherwise unchanged."""
    if [line.reason.template for line in chain.lines] != [reasons.TRANSPOSED_HYPOTHESIS_TEMPLATE]:
        return chain
    [hypothesis] = chain.lines[0].reason.arguments
    assert isinstance(hypothesis, Identity)
    if tuple(map(knowledge.transpose_factors, hypothesis)) != (chain.start, chain.end):
        return chain
    symmetric = [matrix for matrix in chain.start.nodes if knowledge.is_symmetric(matrix)]
    symmetry = Reason(", ".join("{} is symmetric" for _ in symmetric), tuple(symmetric))
    left, right = map(algebra.transpose_factors, hypothesis)
    return Chain(chain.start).extend(
        [
            Line(left, symmetry),
            Line(transpose_matrix(hypothesis.left), Reason("the transpose of a product reverses its order")),
            Line(right, Reason("{}", (hypothesis,))),
            Line(chain.end, symmetry),
        ]
    )
