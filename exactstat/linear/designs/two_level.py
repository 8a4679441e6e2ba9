"""The structure of a two-level design: its runs, defining relation, aliases and confounding with blocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError, format_list
from exactstat.linear import descriptives, model_structure
from exactstat.linear.designs import aliasing
from exactstat.linear.fit import Fit
from exactstat.linear.model import Factor, ModelTerm

# Each generator doubles the number of aliases of every effect.
MAX_GENERATOR_COUNT = 12

# Labels that sort with the high level first.
HIGH_LOW_LABELS = {("high", "low"), ("hi", "lo"), ("h", "l"), ("+", "-"), ("+", "−")}


@dataclass(frozen=True)
class RunTotal:
    """The `n` observations of one run in one block. `run` is the bit mask of the factors that are low."""

    run: int
    block: tuple[int, ...]
    n: int
    total: Value


@dataclass(frozen=True)
class TwoLevelDesign:
    factors: Sequence[Factor]
    block_factors: Sequence[Factor]
    totals: Sequence[RunTotal]
    """In standard order within each block: the first factor alternates fastest."""

    @classmethod
    def from_fit(cls, fit: Fit, block_names: Sequence[str]) -> TwoLevelDesign:
        """Read the design of `fit`. The factors in `block_names` label the blocks."""
        blocks = list(dict.fromkeys(fit.model.get_factor(name, "--effects") for name in block_names))
        factors = [factor for factor in fit.model.factors if factor not in blocks]
        _validate_model(fit, factors, blocks)
        low_levels = [get_low_level(factor) for factor in factors]
        totals = [
            RunTotal(
                sum(1 << index for index, low_level in enumerate(low_levels) if key[index] == low_level),
                key[len(factors) :],
                cell.n,
                cell.total,
            )
            for key, cell in descriptives.summarize_cells(fit, [*factors, *blocks]).items()
        ]
        return cls(factors, blocks, sorted(totals, key=lambda total: (total.block, -total.run)))

    @cached_property
    def runs(self) -> list[int]:
        """The distinct runs, in standard order."""
        return sorted({total.run for total in self.totals}, reverse=True)

    @cached_property
    def defining_words(self) -> list[int]:
        """The words whose sign is the same in every run."""
        return self._find_constant_words([self.runs])

    @property
    def is_regular(self) -> bool:
        """Whether the runs are all those that satisfy the defining relation."""
        return len(self.runs) * (len(self.defining_words) + 1) == 1 << len(self.factors)

    @cached_property
    def block_slices(self) -> dict[tuple[int, ...], slice]:
        """The range of `totals` in each block."""
        indices = defaultdict(list)
        for index, total in enumerate(self.totals):
            indices[total.block].append(index)
        return {block: slice(members[0], members[-1] + 1) for block, members in indices.items()}

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([total.n for total in self.totals], np.int64)

    def list_confounded_words(self) -> list[int]:
        """Return the words whose sign is constant in each block, but not in the whole design."""
        blocks = [[total.run for total in self.totals[rows]] for rows in self.block_slices.values()]
        defining_words = set(self.defining_words)
        return [word for word in self._find_constant_words(blocks) if word not in defining_words]

    def get_word(self, term: ModelTerm) -> int:
        return sum(1 << self.factors.index(factor) for factor in term.factors)

    def format_word(self, word: int, sign: int = 1) -> str:
        labels = (self.factors[index].label for index in aliasing.list_word_factors(word))
        return "-" * (sign < 0) + ":".join(labels)

    def list_aliases(self, word: int) -> list[str]:
        """Return the signed aliases of `word`, shortest first. Those of 0 are the defining relation."""
        aliases = aliasing.sort_words(word ^ defining_word for defining_word in self.defining_words)
        return [
            self.format_word(alias, aliasing.compute_sign(alias ^ word, self.runs[0])) for alias in aliases
        ]

    def format_block(self, block: tuple[int, ...]) -> str:
        return ":".join(descriptives.get_cell_levels(self.block_factors, block))

    def compute_signs(self, word: int) -> NDArray[np.int64]:
        """Return the sign of `word` for each of `totals`, or 0 in a block that confounds it."""
        signs = np.array([aliasing.compute_sign(word, total.run) for total in self.totals], np.int64)
        for block, rows in self.block_slices.items():
            size, plus_count = int(self.sizes[rows].sum()), int(self.sizes[rows] @ (signs[rows] > 0))
            if plus_count in (0, size):
                signs[rows] = 0
            elif 2 * plus_count != size:
                location = f" in block {self.format_block(block)}" if self.block_factors else ""
                raise InputError(
                    f"--effects needs as many observations at each sign, but {self.format_word(word)} has "
                    f"{plus_count} at + and {size - plus_count} at -{location}. "
                    "Check for a missing or repeated run, or use --ss 3 without --effects."
                )
        return signs

    def _find_constant_words(self, run_groups: Sequence[Sequence[int]]) -> list[int]:
        generators = aliasing.find_constant_generators(run_groups, len(self.factors))
        if len(generators) > MAX_GENERATOR_COUNT:
            raise InputError(
                f"The design has {len(generators)} generators for its fraction and blocks. "
                f"The limit for --effects is {MAX_GENERATOR_COUNT}."
            )
        return aliasing.expand_generators(generators)


def get_low_level(factor: Factor) -> int:
    """Return the index of the low level of `factor`: the reference, unless the labels say otherwise."""
    first, second = (level.casefold() for level in factor.levels)
    if (first, second) in HIGH_LOW_LABELS:
        return 1
    return 0 if (second, first) in HIGH_LOW_LABELS else factor.reference


def _validate_model(fit: Fit, factors: Sequence[Factor], blocks: Sequence[Factor]) -> None:
    model = fit.model
    if model.covariates:
        names = format_list(covariate.label for covariate in model.covariates)
        raise InputError(f"--effects needs factors alone, and the model has the covariate {names}.")
    if not factors:
        raise InputError(f"--effects needs a factor with two levels, and {model.formula!r} has none.")
    if not model.intercept:
        raise InputError(f"--effects needs the intercept, which {model.formula!r} removes.")
    for factor in factors:
        if len(factor.levels) != 2:
            raise InputError(
                f"--effects needs two levels of each factor, and {factor.label} has {len(factor.levels):,}. "
                f"If it labels blocks, add --block-factor {factor.label}."
            )
    for term in model.terms:
        if set(term.factors) <= set(blocks):
            continue
        if not set(term.factors).isdisjoint(blocks):
            raise InputError(f"With --effects, blocks do not interact with treatments. Remove {term.label}.")
        if len(term.factors) > 1 and not model_structure.is_interaction(fit, term):
            raise InputError(
                f"--effects needs every term that {term.label} contains. Cross its factors with *."
            )
    if blocks and ModelTerm.from_variables(*blocks) not in model.terms:
        labels = [block.label for block in blocks]
        raise InputError(
            f"The blocks are the cells of {format_list(labels)}, so the formula needs {'/'.join(labels)}."
        )
