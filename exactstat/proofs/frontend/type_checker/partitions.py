"""Reading matrices that are written out, entry by entry or block by block."""

from collections.abc import Sequence
from itertools import pairwise

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.selectors import build_selector
from exactstat.proofs.core.language.terms import (
    ONE,
    Addition,
    ConstantMatrix,
    DerivedForm,
    EntryAccess,
    Index,
    MatrixLiteral,
    Multiplication,
    Size,
    SizeValue,
    Summation,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
    build_integer,
    sum_sizes,
)
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import parse_identifier
from exactstat.proofs.frontend.type_checker.ellipses import Run, collapse_runs, is_dots
from exactstat.proofs.frontend.type_checker.syntax import is_simple, is_zero
lazy from exactstat.proofs.frontend.type_checker.expressions import TypeChecker

type Rows = Sequence[Sequence[tree.Node]]

MAX_BLOCK_COUNT = 4
MAX_EXPLICIT_SIZE = 12
GAP = "A gap may part two factors or two blocks. Write \\cdot or a comma."


def check_row(checker: TypeChecker, node: tree.Bracketed) -> Term | None:
    """Type-check the blocks in the brackets `node`, unless they hold one formula."""
    blocks, [enclosed, *others] = _split_blocks(node), node.items
    if isinstance(enclosed, tree.Terms) and node.bracket in ("(", "[") and not others:
        _validate_gaps(checker, enclosed)
    if isinstance(enclosed, tree.Product) and not others:
        is_bare = all(not sign and _is_name(factor) for sign, factor in enclosed.factors)
        # Two bars that part three blocks look like a pair round the second.
        has_bars = any(getattr(factor, "bracket", "") == "|" for _, factor in enclosed.factors[1:-1])
        if is_bare and node.bracket == "[" and enclosed.is_thinly_spaced and not blocks:
            checker.choices.record_ambiguity(Ambiguity.THIN_GAP, node.location)
        if blocks or has_bars or (is_bare and node.bracket == "["):
            checker.choices.record_ambiguity(Ambiguity.BLOCKS, node.location)
        # Only between bare names in square brackets is a gap surely a partition.
        if (
            blocks
            and not (is_bare and node.bracket == "[")
            and checker.choices.is_usual(Ambiguity.GAP, node, node.location)
        ):
            return None
    if not blocks:
        return None
    row = check_grid(checker, [blocks], node.location)
    checker.choices.record_ambiguity(Ambiguity.BRACKETED_ROW, node.location)
    is_pair = node.bracket == "(" and len(blocks) == 2 and row.shape[0] != ONE
    if is_pair and row.shape[1] == Size(offset=2):
        checker.choices.record_ambiguity(Ambiguity.PAIR, node.location)
    return row


def _validate_gaps(checker: TypeChecker, enclosed: tree.Terms) -> None:
    """[1  -1] is a row, and no difference."""
    products = [term for _, term in enclosed.terms if isinstance(term, tree.Product)]
    if enclosed.has_gap and any(is_simple(term) for _, term in enclosed.terms):
        raise MathError("A gap may part two entries. Write a comma, or leave the gap out.", enclosed.location)
    if enclosed.has_gap or any(product.gaps for product in products):
        checker.choices.record_ambiguity(Ambiguity.BLOCKS, enclosed.location)


def _is_name(node: tree.Node) -> bool:
    """Whether this is a name, a 0 or a vector of ones."""
    base = node.base if isinstance(node, tree.Scripted) else node
    return bool(parse_identifier(node)) or (isinstance(base, tree.Number) and base.value in (0, 1))


def _split_blocks(node: tree.Bracketed) -> Sequence[tree.Node]:
    """Split [A, B], [A : B], [A | B] or [A B] into blocks. Other brackets give none."""
    match node.bracket, node.items:
        case "[" | "(", (_, _, *_):
            return node.items
        case "[", (tree.Conditional(items=(left,), given=(right,)),):
            return left, right
        case "[" | "(", (tree.Product(factors=factors, gaps=gaps),) if gaps:
            groups = (factors[start:end] for start, end in pairwise([0, *gaps, len(factors)]))
            return [
                tree.Product(group[0][1].location, group) if group[1:] else group[0][1] for group in groups
            ]
    return ()


def _collapse_dots(checker: TypeChecker, rows: Rows, location: SourceLocation) -> Rows:
    """Replace each run with dots in `rows` by one block."""
    if not any(is_dots(cell) for row in rows for cell in row):
        return rows
    if len(rows) == 1:
        return [collapse_runs(rows[0], checker.table)]
    if not any(all(map(is_dots, row)) for row in rows):
        columns = (
            column[0] if all(map(is_dots, column)) else tree.Grid(location, tuple((cell,) for cell in column))
            for column in zip(*rows, strict=True)
        )
        return [collapse_runs(list(columns), checker.table)]
    row_nodes = (row[0] if all(map(is_dots, row)) else tree.Grid(location, (tuple(row),)) for row in rows)
    return [[block] for block in collapse_runs(list(row_nodes), checker.table, down=True)]


def _check_cell(checker: TypeChecker, node: tree.Node, *, is_alone: bool) -> Term:
    if not isinstance(node, Run):
        # A row without any & may have its cells parted by gaps, as brackets may.
        return checker.check_term(tree.Bracketed(node.location, "(", (node,)) if is_alone else node)
    index = Index(node.letter, checker.check_size(node.limit.formula, node.location), len(checker.bound) + 1)
    checker.bound.append(index)
    item = checker.check_term(node.item)
    checker.bound.pop()
    if index.size.parents or index.size == ONE or item.shape[not node.down] != ONE:
        raise MathError(
            "Dots in a matrix are read only for entries or rows, up to a plain size.", node.location
        )
    if node.down:
        return Summation(index, Multiplication(UnitVector(index), item))
    return Summation(index, Multiplication(item, Transposition(UnitVector(index))))


def check_diagonal(checker: TypeChecker, nodes: Sequence[tree.Node], location: SourceLocation) -> Term:
    """Build the diagonal matrix of one vector, of one indexed scalar, or of a run of scalars."""
    [node, *others] = collapse_runs(nodes, checker.table, down=True)
    if others:
        raise MathError("diag is read for one vector, or for entries from 1 to a size.", location)
    index_letter = next((letter for letter in "ijl" if letter not in checker.free), "i")
    if (
        not isinstance(node, Run)
        and (trial := checker.create_trial()).check_term(node).is_scalar
        and trial.free
    ):
        index_letter, *_ = trial.free
        size = trial.solver.resolve_size(trial.free[index_letter].size)
        node = Run(location, index_letter, tree.Script(location, (), parse_math(str(size))), node, down=True)
    vector = _check_cell(checker, node, is_alone=False)
    if vector.shape[1] != ONE or vector.is_scalar:
        raise MathError("diag is read for one vector, or for entries from 1 to a size.", location)
    unit = UnitVector(Index(index_letter, vector.shape[0], len(checker.bound) + 2))
    is_run = isinstance(vector, Summation) and isinstance(vector.body, Multiplication)
    if isinstance(vector, Summation) and is_run:
        unit = UnitVector(vector.index)
    entry = vector.parts[0].parts[1] if is_run else EntryAccess(vector, (unit.index,))
    return DerivedForm(
        "diag",
        (entry,),
        Summation(unit.index, Multiplication(Multiplication(unit, entry), Transposition(unit))),
    )


def _get_diagonal(rows: Rows) -> list[tree.Node]:
    """Return the diagonal of a square grid that has dots on it, and only zeros and dots elsewhere."""
    cells = [(r == c, cell) for r, row in enumerate(rows) for c, cell in enumerate(row)]
    diagonal = [cell for is_diagonal, cell in cells if is_diagonal]
    is_sparse = all(is_diagonal or is_zero(cell) or is_dots(cell) for is_diagonal, cell in cells)
    return diagonal if len(rows) == len(rows[0]) > 2 and is_sparse and any(map(is_dots, diagonal)) else []


def check_grid(checker: TypeChecker, rows: Rows, location: SourceLocation) -> Term:
    if diagonal := _get_diagonal(rows):
        entries = [cell for cell in diagonal if not is_dots(cell)]
        if len(set(map(format_node, entries))) > 1:
            return check_diagonal(checker, diagonal, location)
        scale = checker.check_scalar(entries[0], "a diagonal entry")
        return Multiplication(scale, checker.build_constant("identity", None, location))
    rows = _collapse_dots(checker, rows, location)
    if len(rows) == len(rows[0]) == 1 and getattr(rows[0][0], "is_thinly_spaced", False):
        raise MathError(GAP, location)
    source_node = [
        [None if is_zero(node) else _check_cell(checker, node, is_alone=not row[1:]) for node in row]
        for row in rows
    ]
    if len(rows) == len(rows[0]) == 1 and source_node[0][0]:
        return source_node[0][0]
    if all(cell is None or cell.is_scalar for row in source_node for cell in row):
        if not all(map(any, (*source_node, *zip(*source_node, strict=True)))):
            checker.choices.record_ambiguity(Ambiguity.ZERO_BLOCK, location)
        if len(source_node) == 2 and len(source_node[0]) == 1 and isinstance(source_node[0][0], SizeValue):
            checker.choices.record_ambiguity(Ambiguity.BINOMIAL, location)
        return MatrixLiteral(tuple(tuple(cell or build_integer(0) for cell in row) for row in source_node))
    if max(len(rows), len(rows[0])) > MAX_BLOCK_COUNT:
        raise MathError(f"A matrix may be cut into at most {MAX_BLOCK_COUNT} blocks each way.", location)
    cells = tuple(
        tuple(cell or checker.build_constant("zero", None, location) for cell in row) for row in source_node
    )
    for row in cells:
        for cell, top in zip(row, cells[0], strict=True):
            if not all(
                map(checker.solver.unify_sizes, cell.shape, (row[0].shape[0], top.shape[1]), strict=True)
            ):
                raise MathError("The blocks of this matrix do not line up.", location)
    heights = tuple(checker.solver.resolve_size(row[0].shape[0]) for row in cells)
    widths = tuple(checker.solver.resolve_size(top.shape[1]) for top in cells[0])
    total_sizes = (sum_sizes(blocks) for blocks in (heights, widths) if blocks[1:])
    if any(size.is_literal and size.offset > MAX_EXPLICIT_SIZE for size in total_sizes):
        raise MathError("These blocks are too large. Name their sizes, to mean any size.", location)
    placed = []
    for r, row in enumerate(cells):
        for c, cell in enumerate(row):
            subscript = Multiplication(build_selector(heights, r), cell) if heights[1:] else cell
            placed.append(
                (
                    1,
                    Multiplication(subscript, Transposition(build_selector(widths, c)))
                    if widths[1:]
                    else subscript,
                )
            )
    is_design = not heights[1:] and not sum_sizes(widths).is_literal and all(map(_is_data, cells[0]))
    return DerivedForm("design" if is_design else "blocks", (MatrixLiteral(cells),), Addition(tuple(placed)))


def _is_data(cell: Term) -> bool:
    return isinstance(cell, SymbolReference) or (isinstance(cell, ConstantMatrix) and cell.kind == "ones")
