"""The algebra of two-level designs over GF(2).

A run is the bit mask of the factors at their low level, and a word is the bit mask of the factors in an
effect. The sign of a word in a run is then the parity of their common bits.
"""

from collections.abc import Iterable, Sequence

from flint import nmod_mat


def compute_sign(word: int, run: int) -> int:
    return -1 if (word & run).bit_count() % 2 else 1


def list_word_factors(word: int) -> list[int]:
    """Return the indices of the factors in `word`."""
    return [index for index in range(word.bit_length()) if word >> index & 1]


def find_constant_generators(run_groups: Iterable[Sequence[int]], factor_count: int) -> list[int]:
    """Return a basis for the words whose sign is constant within each of `run_groups`."""
    differences = {run ^ runs[0] for runs in run_groups for run in runs}
    bits = [[difference >> index & 1 for index in range(factor_count)] for difference in differences]
    basis, nullity = nmod_mat(bits, 2).nullspace()
    return [
        sum(int(basis[index, column]) << index for index in range(factor_count)) for column in range(nullity)
    ]


def expand_generators(generators: Iterable[int]) -> list[int]:
    """Return every product of one or more of the independent `generators`, shortest first."""
    words = [0]
    for generator in generators:
        words += [word ^ generator for word in words]
    return sort_words(words[1:])


def sort_words(words: Iterable[int]) -> list[int]:
    """Sort `words` by length, and then in the order of their factors."""
    return sorted(words, key=lambda word: (word.bit_count(), list_word_factors(word)))
