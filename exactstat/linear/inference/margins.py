"""Averages of the fitted surface over some factors, with the other factors fixed at given levels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from flint import fmpq

from exactstat.linear.decomposition.design import DesignBlock, SparseRow
from exactstat.linear.fit import Fit
from exactstat.linear.model import Factor

type LevelAssignment = dict[Factor, int]


class MarginalGrid:
    """The cells to average over: all levels of a crossed factor, and the observed levels of a nested one."""

    def __init__(self, fit: Fit) -> None:
        self._cross_products = fit.cross_products
        self.parent_factors = {factor: _find_parent_factors(fit, factor) for factor in fit.model.factors}
        self._nested_levels: dict[Factor, dict[tuple[int, ...], list[int]]] = {}
        for factor, parents in self.parent_factors.items():
            if parents:
                self._nested_levels[factor] = defaultdict(list)
                for *parent_levels, level in sorted(self.get_observed_cells([*parents, factor])):
                    self._nested_levels[factor][tuple(parent_levels)].append(level)

    def get_observed_cells(self, factors: Sequence[Factor]) -> set[tuple[int, ...]]:
        cells = self._cross_products.get_cells(factors)
        return set(zip(*(cells.levels[factor].tolist() for factor in factors), strict=True))

    def get_levels(self, factor: Factor, cell: LevelAssignment) -> Sequence[int]:
        """Return the levels of `factor` in `cell`, which must fix its parent factors."""
        if not self.parent_factors[factor]:
            return range(len(factor.levels))
        return self._nested_levels[factor][tuple(cell[parent] for parent in self.parent_factors[factor])]

    def iterate_cells(
        self, factors: Collection[Factor], fixed: LevelAssignment, contrast_coded: Collection[Factor] = ()
    ) -> Iterator[tuple[LevelAssignment, fmpq]]:
        """Yield each assignment of levels to `factors` that extends `fixed`, with its averaging weight.

        The reference levels of the free factors in `contrast_coded` are skipped.
        """
        free_factors = [factor for factor in factors if factor not in fixed]
        if not free_factors:
            yield fixed, fmpq(1)
            return
        outermost = min(free_factors, key=lambda factor: len(self.parent_factors[factor]))
        levels = self.get_levels(outermost, fixed)
        for level in levels:
            if level == outermost.reference and outermost in contrast_coded:
                continue
            for cell, weight in self.iterate_cells(free_factors, fixed | {outermost: level}, contrast_coded):
                yield cell, weight / len(levels)

    def build_average_row(self, block: DesignBlock, start: int, fixed: LevelAssignment) -> SparseRow:
        """Average the indicators of `block` over its factors that are not in `fixed`."""
        weighted_offsets = (
            (block.find_column_offset(cell), weight)
            for cell, weight in self.iterate_cells(block.term.factors, fixed, block.contrast_coded)
        )
        return {start + offset: weight for offset, weight in weighted_offsets if offset is not None}


def _find_parent_factors(fit: Fit, factor: Factor) -> list[Factor]:
    """Return the factors that `factor` is nested in: those in all its terms, and in a term without it."""
    terms = [term.variable_set for term in fit.model.terms]
    return [
        other
        for other in fit.model.factors
        if all(other in term for term in terms if factor in term)
        and any(other in term and factor not in term for term in terms)
    ]
