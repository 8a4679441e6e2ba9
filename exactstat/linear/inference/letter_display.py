"""The compact letter display: two groups share a letter exactly when they do not differ significantly."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from string import ascii_letters

MAX_LETTER_COUNT = 1000


def assign_letters(
    order: Sequence[int], significant_pairs: Iterable[tuple[int, int]]
) -> Sequence[str | None]:
    """Return the letters of each group. The first group in `order` gets `a`.

    Each letter is a maximal set of groups that contains none of `significant_pairs`. Very unequal group sizes
    can need more than `MAX_LETTER_COUNT` letters; every group then gets None.
    """
    adjacency = {group: set(order) - {group} for group in order}
    for first, second in significant_pairs:
        adjacency[first].discard(second)
        adjacency[second].discard(first)

    cliques = list(islice(_find_maximal_cliques(adjacency, set(), set(order), set()), MAX_LETTER_COUNT + 1))
    if len(cliques) > MAX_LETTER_COUNT:
        return [None] * len(order)
    cliques.sort(key=lambda clique: [group not in clique for group in order])

    fits_alphabet = len(cliques) <= len(ascii_letters)
    names = list(ascii_letters) if fits_alphabet else [str(number + 1) for number in range(len(cliques))]
    return [
        ("" if fits_alphabet else " ").join(
            name for name, clique in zip(names, cliques, strict=False) if group in clique
        )
        for group in range(len(order))
    ]


def _find_maximal_cliques(
    adjacency: Mapping[int, set[int]], clique: set[int], candidates: set[int], excluded: set[int]
) -> Iterator[set[int]]:
    """Yield each maximal clique that extends `clique` with `candidates` (Bron-Kerbosch with pivoting)."""
    if not candidates and not excluded:
        yield clique
        return
    pivot = max(candidates | excluded, key=lambda group: len(candidates & adjacency[group]))
    for group in candidates - adjacency[pivot]:
        yield from _find_maximal_cliques(
            adjacency, clique | {group}, candidates & adjacency[group], excluded & adjacency[group]
        )
        candidates, excluded = candidates - {group}, excluded | {group}
