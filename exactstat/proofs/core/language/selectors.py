"""Block selectors, which represent a partitioned matrix as a sum: [A B] is A S₁' + B S₂'.

The prover receives their identities as hypotheses, which the refuter tests on every instance.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Literal

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import (
    ONE,
    Addition,
    BlockSelector,
    ConstantMatrix,
    DerivedForm,
    MatrixLiteral,
    Multiplication,
    Size,
    Summation,
    Term,
    Transposition,
    build_integer,
    sum_sizes,
)


def build_selector(blocks: tuple[Size, ...], block_index: int) -> Term:
    """Return the columns of the identity matrix that belong to `blocks[block_index]`."""
    total_size = sum_sizes(blocks)
    if not total_size.is_literal:
        return BlockSelector(blocks, block_index)
    start = sum(size.offset for size in blocks[:block_index])
    columns = range(start, start + blocks[block_index].offset)
    return MatrixLiteral(
        tuple(tuple(build_integer(int(r == c)) for c in columns) for r in range(total_size.offset))
    )


class SelectorIdentities:
    """Caches the identities of selectors, so that displays with the same partitions can share a prover."""

    def __init__(self) -> None:
        self._get_block_identities = cache(_build_block_identities)
        self._get_ones_identities = cache(_build_ones_identities)
        self._get_design_identities = cache(_build_design_identities)

    def list_identities(self, subterms: Sequence[Term]) -> tuple[Statement, ...]:
        summed_sizes = {part.index.size for part in subterms if isinstance(part, Summation)}
        summed_sizes |= {
            part.shape[0] for part in subterms if isinstance(part, ConstantMatrix) and part.kind == "ones"
        }
        identities: list[Statement] = []
        for blocks in sorted({part.blocks for part in subterms if isinstance(part, BlockSelector)}):
            identities += self._get_block_identities(blocks)
            identities += self._get_ones_identities(blocks) if sum_sizes(blocks) in summed_sizes else []
        for part in subterms:
            if (
                isinstance(part, DerivedForm)
                and part.kind == "design"
                and not part.free_indices
                and not part.random_symbols
            ):
                identities += self._get_design_identities(part)
        return tuple(identities)


def _list_selectors(blocks: tuple[Size, ...]) -> list[Term]:
    return [BlockSelector(blocks, block_index) for block_index in range(len(blocks))]


def _equate_to_constant(term: Term, kind: Literal["identity", "ones", "zero"]) -> Statement:
    return Statement("=", (term, ConstantMatrix(kind, term.shape)))


def _build_block_identities(blocks: tuple[Size, ...]) -> list[Statement]:
    selectors = _list_selectors(blocks)
    orthonormality = [
        _equate_to_constant(
            Multiplication(Transposition(first), second), "identity" if first is second else "zero"
        )
        for first, second in combinations_with_replacement(selectors, 2)
    ]
    projector_sum = Addition(tuple((1, Multiplication(part, Transposition(part))) for part in selectors))
    return [*orthonormality, _equate_to_constant(projector_sum, "identity")]


def _build_ones_identities(blocks: tuple[Size, ...]) -> list[Statement]:
    ones = ConstantMatrix("ones", (sum_sizes(blocks), ONE))
    return [
        _equate_to_constant(Multiplication(Transposition(part), ones), "ones")
        for part in _list_selectors(blocks)
    ]


def _build_design_identities(design: DerivedForm) -> list[Statement]:
    """Equate each block of `design` to `design` times a selector: the prover does best with [X Z] as one
    atom.
    """
    cells = design.operands[0].parts
    selectors = _list_selectors(tuple(cell.shape[1] for cell in cells))
    return [
        Statement("=", (Multiplication(design, part), cell))
        for part, cell in zip(selectors, cells, strict=True)
    ]
