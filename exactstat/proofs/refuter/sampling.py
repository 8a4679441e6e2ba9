"""Sample random matrices with the structures that hypotheses commonly require.

The caller checks each sample against the hypotheses.
"""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from flint import fmpq

from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.arrays import Array

type SamplingMethod = Callable[[int, int], Array]


class MatrixSampler:
    """Samples matrices from integers of absolute value up to about `max_magnitude`.

    Projectors of equal size often share an eigenbasis, so that some of them commute.
    """

    def __init__(self, random: Random, max_magnitude: int, hypothesis_constants: Sequence[int]) -> None:
        self._hypothesis_constants = hypothesis_constants
        self._random = random
        self._max_magnitude = max_magnitude
        self._bases_by_size: dict[int, Array] = {}

    def list_methods(self, row_count: int, column_count: int, *, is_square: bool) -> list[SamplingMethod]:
        if is_square and row_count * column_count > 1:
            return [
                self.sample_gram,
                self.sample_definite,
                self.sample_orthogonal_projector,
                self.sample_oblique_projector,
                self.sample_orthonormal,
                self.sample_symmetric,
            ]
        if column_count > 1:
            return [
                self.sample_orthonormal,
                self.sample_indicator,
                self.sample_low_rank,
                self.sample_positive,
            ]
        vector_methods = [
            self.sample_positive,
            self.sample_orthonormal,
            self.sample_proportions,
            self.sample_signs,
            self.sample_binary,
            self.sample_constant,
            self.sample_small,
        ]
        return [*vector_methods, *([self.sample_near_constants] * 2 if self._hypothesis_constants else [])]

    def _sample_entries(self, values: range | list[int], row_count: int, column_count: int) -> Array:
        return arrays.build_array(self._random.choices(values, k=column_count) for _ in range(row_count))

    def sample_uniform(self, row_count: int, column_count: int) -> Array:
        return self._sample_entries(
            range(-self._max_magnitude, self._max_magnitude + 1), row_count, column_count
        )

    def sample_positive(self, row_count: int, column_count: int) -> Array:
        return self._sample_entries(range(1, self._max_magnitude + 2), row_count, column_count)

    def sample_small(self, row_count: int, column_count: int) -> Array:
        return self.sample_positive(row_count, column_count) * fmpq(
            self._random.choice([1, 1, -1]), self._max_magnitude + 2
        )

    def sample_near_constants(self, row_count: int, column_count: int) -> Array:
        """Sample entries near a numeric constant of the hypotheses, or near its negative."""
        return self.sample_uniform(row_count, column_count) + self._random.choice(
            self._hypothesis_constants
        ) * self._random.choice([1, 1, -1])

    def sample_signs(self, row_count: int, column_count: int) -> Array:
        return self._sample_entries([-1, 1], row_count, column_count)

    def sample_binary(self, row_count: int, column_count: int) -> Array:
        return self._sample_entries([0, 1], row_count, column_count)

    def sample_constant(self, row_count: int, column_count: int) -> Array:
        return arrays.build_constant(row_count, column_count, self._random.randint(0, self._max_magnitude))

    def sample_proportions(self, row_count: int, column_count: int) -> Array:
        weights = self.sample_positive(row_count, column_count)
        return weights * (1 / sum(weights.flat))

    def sample_indicator(self, row_count: int, column_count: int) -> Array:
        groups = sorted(
            [
                *range(column_count),
                *self._random.choices(range(column_count), k=max(0, row_count - column_count)),
            ]
        )
        return arrays.build_identity(column_count)[groups[:row_count]]

    def sample_low_rank(self, row_count: int, column_count: int) -> Array:
        max_rank = self._random.randint(1, max(1, min(row_count, column_count) - 1))
        return arrays.multiply_matrices(
            self.sample_uniform(row_count, max_rank), self._sample_entries([-1, 0, 1], max_rank, column_count)
        )

    def sample_symmetric(self, row_count: int, column_count: int) -> Array:
        entries = self.sample_uniform(row_count, column_count)
        return np.where(np.tri(row_count, dtype=bool), entries, entries.T)

    def sample_gram(self, row_count: int, column_count: int) -> Array:
        factor = self._sample_entries([-1, 0, 1], row_count, self._random.randint(1, row_count))
        return arrays.multiply_matrices(factor, factor.T)

    def sample_definite(self, row_count: int, column_count: int) -> Array:
        return self.sample_gram(row_count, column_count) + arrays.build_identity(
            row_count
        ) * self.sample_positive(row_count, 1)

    def sample_orthogonal_projector(self, row_count: int, column_count: int) -> Array:
        if row_count not in self._bases_by_size or self._random.random() < 0.3:
            self._bases_by_size[row_count] = self.sample_orthonormal(row_count, row_count)
        return arrays.multiply_matrices(
            self._bases_by_size[row_count] * self.sample_binary(1, row_count),
            self._bases_by_size[row_count].T,
        )

    def sample_oblique_projector(self, row_count: int, column_count: int) -> Array:
        basis = np.where(
            np.tri(row_count, k=-1, dtype=bool),
            self.sample_uniform(row_count, row_count),
            arrays.build_identity(row_count),
        )
        inverse = arrays.invert_matrix(basis)
        assert inverse is not None
        return arrays.multiply_matrices(basis * self.sample_binary(1, row_count), inverse)

    def sample_orthonormal(self, row_count: int, column_count: int) -> Array:
        """Sample columns of a random Householder reflection."""
        size = max(row_count, column_count)
        normal = (
            self._sample_entries([-1, 0, 1, 1, 2], size, 1)
            if self._random.random() < 0.7
            else self.sample_signs(size, 1)
        )
        squared_norm = arrays.multiply_matrices(normal.T, normal)[0, 0] or fmpq(1)
        reflection = arrays.build_identity(size) - arrays.multiply_matrices(normal, normal.T) * (
            2 / squared_norm
        )
        return reflection[:row_count, self._random.sample(range(size), column_count)]
