"""The column structure of the design matrix X. The matrix itself is never stored."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, product
from math import prod

import numpy as np
from flint import fmpq

from exactstat.errors import InputError
from exactstat.linear.decomposition.scalars import Scalar, is_exact_zero, use_interval_precision
from exactstat.linear.model import (
    CONSTANT_TERM,
    INTERCEPT_LABEL,
    Covariate,
    Factor,
    Indices,
    ModelTerm,
    Variable,
)

MAX_BLOCK_WIDTH = 1_000_000
MAX_DENSE_WIDTH = 1024

# Each column beyond the observation count n is an alias, whose exact relation costs about n² operations.
MAX_SURPLUS_WORK = 10**7

type SparseRow = dict[int, Scalar]
"""A linear function of the coefficients: the weights, by column index."""


@dataclass(frozen=True)
class DesignBlock:
    """One term's columns: an indicator for each cell of its factors, times the product of its covariates.

    The first factor varies fastest. A factor in `contrast_coded` has no column for its reference level.
    """

    term: ModelTerm
    contrast_coded: frozenset[Factor] = frozenset()

    @cached_property
    def width(self) -> int:
        return prod(len(factor.levels) - (factor in self.contrast_coded) for factor in self.term.factors)

    def get_coded_levels(self, factor: Factor) -> list[int]:
        omitted_level = factor.reference if factor in self.contrast_coded else None
        return [level for level in range(len(factor.levels)) if level != omitted_level]

    def iterate_cells(self) -> Iterator[dict[Factor, int]]:
        """Yield the level of each factor, for each column in order."""
        reversed_factors = self.term.factors[::-1]
        for levels in product(*map(self.get_coded_levels, reversed_factors)):
            yield dict(zip(reversed_factors, levels, strict=True))

    def format_labels(self) -> list[str]:
        return [format_cell_label(self.term, cell) for cell in self.iterate_cells()]

    def find_column_offsets(self, levels: Mapping[Factor, Indices], count: int) -> Indices:
        """Return the column offset of each of `count` combinations of `levels`, or -1 if it has none."""
        offsets = np.zeros(count, np.intp)
        has_no_column = np.zeros(count, bool)
        stride = 1
        for factor in self.term.factors:
            codes = levels[factor]
            if factor in self.contrast_coded:
                has_no_column |= codes == factor.reference
                codes = codes - (codes > factor.reference)
            offsets += stride * codes
            stride *= len(factor.levels) - (factor in self.contrast_coded)
        offsets[has_no_column] = -1
        return offsets

    def find_column_offset(self, levels: Mapping[Factor, int]) -> int | None:
        """Return the column offset of one combination of `levels`, or None, without allocating arrays."""
        offset, stride = 0, 1
        for factor in self.term.factors:
            level, is_contrast_coded = levels[factor], factor in self.contrast_coded
            if is_contrast_coded and level == factor.reference:
                return None
            offset += stride * (level - (is_contrast_coded and level > factor.reference))
            stride *= len(factor.levels) - is_contrast_coded
        return offset


@dataclass(frozen=True)
class Design:
    blocks: tuple[DesignBlock, ...]

    @classmethod
    def from_terms(cls, terms: Iterable[ModelTerm], intercept: bool) -> Design:
        """Code `terms` in order.

        A factor's reference column is omitted exactly when the term without that factor is already spanned,
        since the column then equals that term minus the other levels. So the span never depends on the
        reference level.
        """
        blocks = [DesignBlock(CONSTANT_TERM)] if intercept else []
        preceding_terms = {block.term.variable_set: block.term for block in blocks}
        for term in terms:
            contrast_coded = (
                factor
                for factor in term.factors
                if term.variable_set - {factor} in preceding_terms
                or _is_spanned(_remove_factor(term, factor), preceding_terms.values())
            )
            blocks.append(DesignBlock(term, frozenset(contrast_coded)))
            preceding_terms[term.variable_set] = term
        return cls(tuple(blocks))

    @cached_property
    def block_starts(self) -> list[int]:
        return [0, *accumulate(block.width for block in self.blocks)]

    @property
    def width(self) -> int:
        return self.block_starts[-1]

    @cached_property
    def labels(self) -> list[str]:
        return [*block.format_labels() for block in self.blocks]

    @cached_property
    def column_terms(self) -> list[ModelTerm]:
        return [block.term for block in self.blocks for _ in range(block.width)]

    @cached_property
    def diagonal_block(self) -> DesignBlock | None:
        """The widest block with factors. Its columns have disjoint support, so their cross products are
        diagonal.
        """
        with_factors = [block for block in self.blocks if block.term.factors]
        return max(with_factors, key=lambda block: block.width, default=None)

    def enumerate_blocks(self) -> Iterator[tuple[DesignBlock, int]]:
        """Yield each block with the index of its first column."""
        return zip(self.blocks, self.block_starts, strict=False)

    def get_column_range(self, term: ModelTerm) -> range:
        return self._column_ranges[term]

    @cached_property
    def _column_ranges(self) -> dict[ModelTerm, range]:
        return {block.term: range(start, start + block.width) for block, start in self.enumerate_blocks()}

    @use_interval_precision
    def build_row(self, levels: Mapping[Factor, int], values: Mapping[Covariate, Scalar]) -> SparseRow:
        """Return the row of X for the factor `levels` and covariate `values`."""
        return {
            start + offset: prod((values[covariate] for covariate in block.term.covariates), start=fmpq(1))
            for block, start in self.enumerate_blocks()
            if (offset := block.find_column_offset(levels)) is not None
        }

    def overlaps_preceding_block(self, block: DesignBlock) -> bool:
        """Return whether `block` overlaps a preceding block for any data, as a:b overlaps the intercept."""
        reduced_term = ModelTerm.from_variables(*block.term.covariates, *block.contrast_coded)
        return any(
            preceding.term.spans_term(reduced_term) for preceding in self.blocks[: self.blocks.index(block)]
        )

    def check_size(self, observation_count: int) -> None:
        block = self.diagonal_block
        if block is not None and block.width > MAX_BLOCK_WIDTH:
            raise InputError(
                f"{block.term.label} would take {block.width:,} columns; the limit is {MAX_BLOCK_WIDTH:,}."
            )
        dense_count = self.width - (0 if block is None else block.width)
        if dense_count > MAX_DENSE_WIDTH:
            qualifier = "" if block is None else f" beside those of {block.term.label}"
            raise InputError(
                f"The model has {dense_count:,} columns{qualifier}, and the limit is {MAX_DENSE_WIDTH:,}. "
                "Check that no column of measurements or names is being read as a factor."
            )
        covariate_count = sum(not block.term.factors for block in self.blocks)
        max_count = observation_count + MAX_SURPLUS_WORK // observation_count**2
        if covariate_count > max_count:
            raise InputError(
                f"The model has {covariate_count:,} numeric columns for {observation_count:,} observations, "
                f"so its coefficients are not determined. The limit is {max_count:,} columns. Use fewer."
            )


def format_cell_label(term: ModelTerm, cell: Mapping[Factor, int]) -> str:
    def format_variable(variable: Variable) -> str:
        if isinstance(variable, Factor):
            return f"{variable.label}[{variable.levels[cell[variable]]}]"
        return variable.label

    return ":".join(map(format_variable, term.variables)) or INTERCEPT_LABEL


@use_interval_precision
def combine_rows(weighted_rows: Iterable[tuple[Scalar, SparseRow]]) -> SparseRow:
    """Return the linear combination of `weighted_rows`, without its zero entries."""
    combined: SparseRow = {}
    for weight, row in weighted_rows:
        for column, entry in row.items():
            combined[column] = combined.get(column, 0) + weight * entry
    return {column: entry for column, entry in combined.items() if not is_exact_zero(entry)}


def _remove_factor(term: ModelTerm, factor: Factor) -> ModelTerm:
    return ModelTerm.from_variables(*(variable for variable in term.variables if variable is not factor))


def _is_spanned(term: ModelTerm, others: Iterable[ModelTerm]) -> bool:
    return any(other.spans_term(term) for other in others)
