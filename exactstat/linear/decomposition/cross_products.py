"""The exact cross products [X y]'[X y], from which all statistics except per-row ones are computed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any, Protocol

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from exactstat.data.numbers import Numbers
from exactstat.linear.decomposition.design import Design, DesignBlock
from exactstat.linear.decomposition.scalars import INTERVAL_PRECISION_BITS, Scalar
from exactstat.linear.decomposition.sums import CellPartition, ObjectArray, compute_inner_products
from exactstat.linear.model import (
    CONSTANT_TERM,
    Factor,
    GroupSummaries,
    Indices,
    Model,
    ModelTerm,
    ProductMatrix,
    Response,
)

MIN_COUNTED_PAIR_COUNT = 30
MAX_INDICATOR_ENTRY_COUNT = 10**7
MAX_SHARED_CELL_COUNT = 512

type BlockSlices = dict[DesignBlock, slice]
"""The column range of each block."""


class CrossProducts(Protocol):
    """The sums of products that a fit reads. In a weighted fit, every sum is weighted."""

    response: Response
    response_blocks: list[DesignBlock]
    is_approximate: bool
    observation_count: int
    """The count from which degrees of freedom are taken."""

    @property
    def weight_sum(self) -> Scalar:
        """The divisor of a mean. Without weights, it equals `observation_count`."""

    def get_cells(self, factors: Iterable[Factor]) -> CellPartition: ...

    def get_cell_sums(
        self, factors: Iterable[Factor], first: ModelTerm = CONSTANT_TERM, second: ModelTerm = CONSTANT_TERM
    ) -> ObjectArray:
        """Sum the product of the covariates of `first` and `second` in each cell of `factors`."""

    def get_submatrix(self, rows: Sequence[DesignBlock], columns: Sequence[DesignBlock]) -> ObjectArray:
        """Return the rational cross products of the blocks `rows` with the blocks `columns`."""

    def compute_diagonal(self, block: DesignBlock) -> ObjectArray:
        """Return the sum of squares of each column of `block`, which must have factors."""

    def add_rounding_error(
        self,
        sums: ObjectArray,
        first: Sequence[ModelTerm] | ModelTerm,
        second: Sequence[ModelTerm] | ModelTerm,
    ) -> ObjectArray:
        """Return intervals that contain the true `sums`; `sums` itself if no column is approximate.

        `first` and `second` give the term of each row and each column of `sums`, or one term for all.
        """

    def sum_product(self, first: ModelTerm, second: ModelTerm = CONSTANT_TERM) -> Scalar:
        """Sum `first` times `second` over all rows. Neither term may have factors."""


class ColumnCrossProducts(CrossProducts):
    """Computes sums of products lazily, and caches them. Factors need only counts and cell sums."""

    def __init__(self, model: Model, *other_models: Model) -> None:
        self.response = model.response
        self.response_blocks = [DesignBlock(ModelTerm.from_variables(part)) for part in model.response.parts]
        self.is_approximate = any(member.is_approximate for member in (model, *other_models))
        self.observation_count = self._row_count = len(model.response.parts[0].numbers)
        self._weights = None if model.weights is None else model.weights.numbers

        terms = [CONSTANT_TERM, *(term for member in (model, *other_models) for term in member.terms)]
        terms += [block.term for block in self.response_blocks]
        numeric_terms = dict.fromkeys(term for term in terms if not term.factors)
        self._numeric_term_indices = {term: index for index, term in enumerate(numeric_terms)}
        self._partition_cache: dict[frozenset[Factor], CellPartition] = {}
        self._cell_sum_cache: dict[Any, ObjectArray] = {}
        self._offset_cache: dict[tuple[DesignBlock, int], Indices] = {}
        self._submatrix_cache: list[tuple[BlockSlices, BlockSlices, ObjectArray]] = []
        self._numeric_products: ObjectArray | None = None
        self._bound_cache = {CONSTANT_TERM: (arb(1), arb(0))}

    @property
    def weight_sum(self) -> Scalar:
        return fmpq(self.observation_count) if self._weights is None else self.sum_product(CONSTANT_TERM)

    def get_cells(self, factors: Iterable[Factor]) -> CellPartition:
        factor_tuple = tuple(factors)
        if (key := frozenset(factor_tuple)) not in self._partition_cache:
            self._partition_cache[key] = CellPartition.from_factors(list(dict.fromkeys(factor_tuple)))
        return self._partition_cache[key]

    def get_cell_sums(
        self, factors: Iterable[Factor], first: ModelTerm = CONSTANT_TERM, second: ModelTerm = CONSTANT_TERM
    ) -> ObjectArray:
        cells = self.get_cells(factors)
        columns = [term for term in (first, second) if term.covariates]
        key = (id(cells), len(columns), frozenset(term.covariates for term in columns))
        if key not in self._cell_sum_cache:
            self._cell_sum_cache[key] = self._compute_cell_sums(
                cells, [_require_numbers(term) for term in columns]
            )
        return self._cell_sum_cache[key]

    def get_submatrix(self, rows: Sequence[DesignBlock], columns: Sequence[DesignBlock]) -> ObjectArray:
        # An ANOVA table fits one submodel per term; each needs a submatrix of the full model's products.
        for row_slices, column_slices, products in self._submatrix_cache:
            if all(block in row_slices for block in rows) and all(
                block in column_slices for block in columns
            ):
                return products[
                    np.ix_(_collect_indices(row_slices, rows), _collect_indices(column_slices, columns))
                ]

        row_slices, column_slices = _assign_slices(rows), _assign_slices(columns)
        products = self._compute_submatrix(row_slices, column_slices)
        self._submatrix_cache.append((row_slices, column_slices, products))
        return products

    def compute_diagonal(self, block: DesignBlock) -> ObjectArray:
        cells = self.get_cells(block.term.factors)
        offsets = self._get_column_offsets(block, cells)
        squares = np.full(block.width, fmpq(0), object)
        squares[offsets[offsets >= 0]] = self.get_cell_sums(cells.levels, block.term, block.term)[
            offsets >= 0
        ]
        return squares

    def add_rounding_error(
        self,
        sums: ObjectArray,
        first: Sequence[ModelTerm] | ModelTerm,
        second: Sequence[ModelTerm] | ModelTerm,
    ) -> ObjectArray:
        if not self.is_approximate:
            return sums
        with ctx.workprec(INTERVAL_PRECISION_BITS):
            (magnitude_a, error_a), (magnitude_b, error_b) = map(self._compute_bounds, (first, second))
            if not isinstance(first, ModelTerm):
                magnitude_a, error_a = magnitude_a[:, None], error_a[:, None]
            errors = error_a * magnitude_b + magnitude_a * error_b + error_a * error_b
            if self._weights is not None:
                errors = errors * self._max_weight + magnitude_a * magnitude_b * self._weights.error
            intervals: ObjectArray = sums + self.observation_count * errors * arb(0, 1)
            return intervals

    def sum_product(self, first: ModelTerm, second: ModelTerm = CONSTANT_TERM) -> Scalar:
        if first in self._numeric_term_indices and second in self._numeric_term_indices:
            exact = self._get_numeric_products()[
                self._numeric_term_indices[first], self._numeric_term_indices[second]
            ]
        else:
            exact = _compute_gram_matrix([first, second], self._row_count, self._weights)[0, 1]
        return self.add_rounding_error(np.array([exact], object), first, second)[0]

    @cached_property
    def _max_weight(self) -> fmpq:
        assert self._weights is not None
        return self._weights.compute_max_magnitude() + self._weights.error

    def _compute_bounds(self, terms: Sequence[ModelTerm] | ModelTerm) -> tuple[ObjectArray, ObjectArray]:
        """Return upper bounds on the magnitude and on the error of each of `terms`."""
        term_list = [terms] if isinstance(terms, ModelTerm) else terms
        for term in set(term_list) - self._bound_cache.keys():
            numbers = term.numbers
            self._bound_cache[term] = (
                self._bound_cache[CONSTANT_TERM]
                if numbers is None
                else (arb(numbers.compute_max_magnitude()), arb(numbers.error))
            )
        magnitudes, errors = (
            np.array([self._bound_cache[term] for term in term_list], object).reshape(-1, 2).T
        )
        return magnitudes, errors

    def _compute_submatrix(self, rows: BlockSlices, columns: BlockSlices) -> ObjectArray:
        shape = (sum(block.width for block in rows), sum(block.width for block in columns))
        products = np.full(shape, fmpq(0), object)

        (target_rows, source_rows), (target_columns, source_columns) = map(
            self._locate_numeric_blocks, (rows, columns)
        )
        if target_rows and target_columns:
            products[np.ix_(target_rows, target_columns)] = self._get_numeric_products()[
                np.ix_(source_rows, source_columns)
            ]

        factor_columns = {block: block_slice for block, block_slice in columns.items() if block.term.factors}
        is_symmetric = rows == columns
        # If all the factors together have few cells, one pass over the rows serves every pair of blocks.
        all_factors = tuple(dict.fromkeys([*block.term.factors for block in (*rows, *columns)]))
        has_few_cells = prod(len(factor.levels) for factor in all_factors) <= MAX_SHARED_CELL_COUNT
        shared_factors = all_factors if has_few_cells else ()
        counted_blocks = self._fill_counts(products, rows, columns)
        uncounted_columns = {block: columns[block] for block in columns if block not in counted_blocks}
        for row, row_slice in rows.items():
            row_columns = columns if row.term.factors else factor_columns
            for column, column_slice in (uncounted_columns if row in counted_blocks else row_columns).items():
                if is_symmetric and column_slice.start < row_slice.start:
                    products[row_slice, column_slice] = products[column_slice, row_slice].T
                else:
                    cells = self.get_cells(shared_factors or row.term.factors + column.term.factors)
                    self._fill_block(products[row_slice, column_slice], row, column, cells)
        return products

    def _fill_counts(
        self, products: ObjectArray, rows: BlockSlices, columns: BlockSlices
    ) -> set[DesignBlock]:
        """Fill in the products of the blocks that have only factors, if they are many, and return them.

        One matrix product over the cells of all their factors replaces a pass for each pair of blocks.
        """
        row_blocks, column_blocks = (
            [block for block in slices if block.term.factors and not block.term.covariates]
            for slices in (rows, columns)
        )
        if len(row_blocks) * len(column_blocks) < MIN_COUNTED_PAIR_COUNT or self._weights is not None:
            return set()
        cells = self.get_cells([*block.term.factors for block in (*row_blocks, *column_blocks)])
        if cells.count * max(products.shape) > MAX_INDICATOR_ENTRY_COUNT:
            return set()

        def build_indicators(blocks: Sequence[DesignBlock]) -> NDArray[np.bool_]:
            return np.hstack(
                [
                    self._get_column_offsets(block, cells)[:, None] == np.arange(block.width)
                    for block in blocks
                ]
            )

        sizes = cells.sizes.astype(float)
        counts = (build_indicators(row_blocks).T * sizes) @ build_indicators(column_blocks)
        values, codes = np.unique(counts.astype(np.int64), return_inverse=True)
        products[np.ix_(_collect_indices(rows, row_blocks), _collect_indices(columns, column_blocks))] = (
            np.array(list(map(fmpq, values.tolist())), object)[codes]
        )
        return {*row_blocks, *column_blocks}

    def _locate_numeric_blocks(self, slices: BlockSlices) -> tuple[list[int], list[int]]:
        numeric_blocks = [
            (block, block_slice) for block, block_slice in slices.items() if not block.term.factors
        ]
        return [block_slice.start for _, block_slice in numeric_blocks], [
            self._numeric_term_indices[block.term] for block, _ in numeric_blocks
        ]

    def _get_numeric_products(self) -> ObjectArray:
        if self._numeric_products is None:
            self._numeric_products = self._compute_numeric_products(list(self._numeric_term_indices))
        return self._numeric_products

    def _fill_block(
        self, products: ObjectArray, row: DesignBlock, column: DesignBlock, cells: CellPartition
    ) -> None:
        """Add the products of `row` and `column` to `products`. `cells` must have the factors of both."""
        sums = self.get_cell_sums(cells.levels, row.term, column.term)
        row_offsets, column_offsets = (
            self._get_column_offsets(row, cells),
            self._get_column_offsets(column, cells),
        )
        is_coded = (row_offsets >= 0) & (column_offsets >= 0)
        np.add.at(products, (row_offsets[is_coded], column_offsets[is_coded]), sums[is_coded])

    def _get_column_offsets(self, block: DesignBlock, cells: CellPartition) -> Indices:
        if (key := (block, id(cells))) not in self._offset_cache:
            self._offset_cache[key] = block.find_column_offsets(cells.levels, cells.count)
        return self._offset_cache[key]

    def _compute_numeric_products(self, terms: Sequence[ModelTerm]) -> ObjectArray:
        return _compute_gram_matrix(terms, self._row_count, self._weights)

    def _compute_cell_sums(self, cells: CellPartition, columns: Sequence[Numbers]) -> ObjectArray:
        return cells.sum_product(columns if self._weights is None else [*columns, self._weights])


class OneWayCrossProducts(ColumnCrossProducts):
    """Cross products of a one-way layout. Its totals add up the groups' sums, which saves a pass."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._factors = model.factors

    def _compute_numeric_products(self, terms: Sequence[ModelTerm]) -> ObjectArray:
        return np.array(
            [[self.get_cell_sums(self._factors, a, b).sum() for b in terms] for a in terms], object
        )


class SummaryCrossProducts(ColumnCrossProducts):
    """Cross products of a one-way layout, computed from each group's size, mean and variance."""

    def __init__(self, model: Model, summaries: GroupSummaries) -> None:
        super().__init__(model)
        columns = (summaries.sizes, model.response.parts[0].numbers, summaries.variances)
        sizes, means, variances = (np.array(column.to_integers(), object) * column.unit for column in columns)
        self._power_sums = [sizes, sizes * means, (sizes - 1) * variances + sizes * means * means]
        self.observation_count = int(sizes.sum())

    def _compute_numeric_products(self, terms: Sequence[ModelTerm]) -> ObjectArray:
        count, total, squares = (sums.sum() for sums in self._power_sums)
        return np.array([[count, total], [total, squares]], object)

    def _compute_cell_sums(self, cells: CellPartition, columns: Sequence[Numbers]) -> ObjectArray:
        sums: ObjectArray = self._power_sums[len(columns)]
        return sums


class MatrixCrossProducts(ColumnCrossProducts):
    """Cross products that are given as a matrix, for a model without factors."""

    def __init__(self, matrix: ProductMatrix, model: Model, *other_models: Model) -> None:
        super().__init__(model, *other_models)
        self._matrix = matrix
        self.observation_count = matrix.observation_count

    def _compute_numeric_products(self, terms: Sequence[ModelTerm]) -> ObjectArray:
        indices = [self._matrix.term_indices[term] for term in terms]
        return self._matrix.entries[np.ix_(indices, indices)]


def create_cross_products(model: Model, *other_models: Model) -> CrossProducts:
    """Return the cross products shared by `model` and `other_models`, which use the same rows."""
    if model.product_matrix is not None:
        return MatrixCrossProducts(model.product_matrix, model, *other_models)
    if model.summaries is not None:
        return SummaryCrossProducts(model, model.summaries)
    if model.is_one_way and not other_models and not model.is_approximate:
        return OneWayCrossProducts(model)
    return ColumnCrossProducts(model, *other_models)


def _assign_slices(blocks: Sequence[DesignBlock]) -> BlockSlices:
    return {
        block: slice(start, start + block.width) for block, start in Design(tuple(blocks)).enumerate_blocks()
    }


def _collect_indices(slices: BlockSlices, blocks: Sequence[DesignBlock]) -> list[int]:
    return [*range(block_slice.start, block_slice.stop) for block_slice in map(slices.__getitem__, blocks)]


def _require_numbers(term: ModelTerm) -> Numbers:
    assert term.numbers is not None
    return term.numbers


def _compute_gram_matrix(terms: Sequence[ModelTerm], row_count: int, weights: Numbers | None) -> ObjectArray:
    units = np.array([fmpq(1) if term.numbers is None else term.numbers.unit for term in terms], object)
    columns = [term.numbers for term in terms]
    if weights is not None:
        # Without their errors, the products keep all their limbs, and so their units.
        weights = replace(weights, error=fmpq(0))
        weighted_columns = [
            weights if column is None else weights * replace(column, error=fmpq(0)) for column in columns
        ]
        products = compute_inner_products(columns, row_count, weighted_columns)
        products *= np.outer(units, units * weights.unit)
        return products

    products = compute_inner_products(columns, row_count)
    # Columns mostly share a unit, and the matrix is symmetric: both save multiplications of fractions.
    unit_products = {unit: units * unit for unit in set(units)}
    for row, unit in enumerate(units):
        products[row, row:] = products[row:, row] = unit_products[unit][row:] * products[row, row:]
    return products
