"""Compute with matrices that are written out in entries or blocks."""

from collections.abc import Sequence
from itertools import batched, pairwise

from exactstat.proofs.core.language.terms import ONE, Index
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.conversion import build_grid
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    build_entry,
    build_identity,
    build_sum,
    build_zero,
    create_fresh_index,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge, describe_definition
from exactstat.proofs.working.lines import Chain, Line, Reason
from exactstat.proofs.working.rewriting import Rule, rewrite_nodes, substitute_nodes
lazy from exactstat.proofs.working.writer import WorkingWriter

MAX_LINE_COUNT = 12

type Rows = Sequence[Sequence[Expression]]


def _list_rows(grid: Expression) -> Rows:
    return list(batched(grid.operands, grid.data, strict=True))


def _transpose_grid(node: Expression) -> Expression | None:
    if node.kind != "transpose" or node.body.kind != "grid":
        return None
    return build_grid(
        [[*map(algebra.transpose_factors, column)] for column in zip(*_list_rows(node.body), strict=True)]
    )


def _multiply_grids(node: Expression) -> Expression | None:
    for index, (left, right) in enumerate(pairwise(node.operands) if node.kind == "word" else ()):
        if "grid" in (left.kind, right.kind):
            rows, other_rows = (
                _list_rows(item) if item.kind == "grid" else [[item]] for item in (left, right)
            )
            if [cell.shape[1] for cell in rows[0]] == [row[0].shape[0] for row in other_rows]:
                columns = list(zip(*other_rows, strict=True))
                cells = [
                    [add_terms([a * b for a, b in zip(row, column, strict=True)]) for column in columns]
                    for row in rows
                ]
                return multiply_factors(
                    [*node.operands[:index], build_grid(cells), *node.operands[index + 2 :]]
                )
    return None


def _invert_grid(node: Expression) -> Expression | None:
    if node.kind != "inverse" or node.body.kind != "grid" or len(node.body.operands) != 4:
        return None
    a, b, c, d = node.body.operands
    if b.is_zero and c.is_zero:
        return build_grid([[a**-1, b], [c, d**-1]])
    return build_grid([[d, -b], [-c, a]]) / (a * d - b * c) if a.is_scalar and d.is_scalar else None


def _expand_determinant(node: Expression) -> Expression | None:
    cells = node.body.operands if node.kind == "det" and node.body.kind == "grid" else ()
    if len(cells) != 4 or not all(cell.is_scalar for cell in cells):
        return None
    return cells[0] * cells[3] - cells[1] * cells[2]


def _add_grids(node: Expression) -> Expression | None:
    terms = [split_product(term) for term in node.operands] if node.kind == "addition" else []
    grids = [term.matrices[0] for term in terms if [matrix.kind for matrix in term.matrices] == ["grid"]]
    if len(grids) < len(terms) or len({tuple(cell.shape for cell in grid.operands) for grid in grids}) != 1:
        return None
    scaled = ([term.scale * cell for cell in grid.operands] for term, grid in zip(terms, grids, strict=True))
    return build_grid(list(batched(map(add_terms, zip(*scaled, strict=True)), grids[0].data, strict=True)))


def _collapse_grid(node: Expression) -> Expression | None:
    """Recognize a zero matrix or an identity matrix."""
    if node.kind != "grid":
        return None
    if all(cell.is_zero for cell in node.operands):
        return build_zero(node.shape)
    cells = ((r == c, cell) for r, row in enumerate(_list_rows(node)) for c, cell in enumerate(row))
    is_identity = all(
        cell == build_identity(cell.shape[0]) if is_diagonal else cell.is_zero for is_diagonal, cell in cells
    )
    return build_identity(node.shape[0]) if is_identity and node.shape[0] == node.shape[1] else None


def _write_as_sum(node: Expression) -> Expression | None:
    if node.kind != "word" or not node.is_scalar or len(node.operands) != 2:
        return None
    vectors = transpose_matrix(node.body), node.operands[1]
    if any(vector.operands for vector in vectors):
        return None
    index = create_fresh_index(Index("i", vectors[1].shape[0]), node.free_indices)
    total = build_sum(index, multiply_factors(build_entry(vector, (index,)) for vector in vectors))
    return total if index in total.body.free_indices else algebra.extract_sum_constants(total)


_RULES: tuple[tuple[Rule, Reason], ...] = (
    (_transpose_grid, Reason("transpose")),
    (_multiply_grids, Reason("multiply rows by columns")),
    (_add_grids, Reason("add entry by entry")),
    (_invert_grid, Reason("the inverse of a 2 by 2 matrix")),
    (_expand_determinant, Reason("the determinant of a 2 by 2 matrix")),
    (_collapse_grid, Reason("read off the matrix")),
)


def has_grid(expression: Expression, knowledge: Knowledge) -> bool:
    bodies = filter(None, map(knowledge.unfold_name, expression.find_nodes("name")))
    return bool(expression.find_nodes("grid")) or any(has_grid(body, knowledge) for body in bodies)


def evaluate_grids(expression: Expression, writer: WorkingWriter) -> Chain:
    """Return working that computes with the written-out matrices in `expression`, and tidies each entry."""
    chain = Chain(expression)
    for _ in range(MAX_LINE_COUNT if has_grid(expression, writer.knowledge) else 0):
        lines = _compute_next_lines(chain.end, writer)
        if not lines:
            break
        chain = chain.extend(lines)
    return chain


def _compute_next_lines(expression: Expression, writer: WorkingWriter) -> list[Line]:
    knowledge = writer.knowledge
    for name in expression.find_nodes("name"):
        if has_grid(name, knowledge) and (body := knowledge.unfold_name(name)):
            return [Line(substitute_nodes(expression, {name: body}), describe_definition(name))]
    if not knowledge.uses_matrices and (result := rewrite_nodes(expression, _write_as_sum)) != expression:
        return [Line(result, reasons.MATRIX_NOTATION.reverse())]
    for rule, reason in _RULES:
        if (result := rewrite_nodes(expression, rule)) != expression:
            return [Line(result, reason)]
    cells = dict.fromkeys(*grid.operands for grid in expression.find_nodes("grid"))
    divisors = [
        power.body for power in expression.find_nodes("power") if power.data < 0 and power.body.is_scalar
    ]
    chains = [
        writer.simplify_expression(part)
        for part in (*cells, *divisors)
        if part.operands and part.kind != "sum"
    ]
    lemmas = [writer.record_lemma(chain) for chain in chains if chain.lines]
    reason = Reason("simplify each entry", lemmas=tuple(lemmas))
    return [Line(substitute_nodes(expression, dict(lemmas)), reason)] if lemmas else _scale_column(expression)


def _scale_column(expression: Expression) -> list[Line]:
    """Divide a written-out column of scalars by its divisor, so that each entry can be read off."""
    factors = split_product(expression)
    grid = multiply_factors(factors.matrices)
    if grid.kind != "grid" or grid.shape[1] != ONE or all(power > 0 for power in factors.scalars.values()):
        return []
    cells = [algebra.expand_brackets(factors.scale * cell) for cell in grid.operands]
    return [Line(build_grid([[cell] for cell in cells]), Reason("divide each entry"))]
