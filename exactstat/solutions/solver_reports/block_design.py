"""Construct a balanced incomplete block design, and list its blocks."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations, permutations
from math import comb

from exactstat.arithmetic.value import Value
from exactstat.errors import InputError
from exactstat.render.document import Block, Cell, Paragraph, Table

MAX_BLOCK_COUNT = 60
MAX_CYCLIC_TREATMENT_COUNT = 21


def render_block_design(values: Mapping[str, Value]) -> list[Block]:
    """List the blocks of a design with the `a`, `b` and `block_size` in `values`."""
    if not values.keys() >= {"a", "b", "block_size"}:
        raise InputError("--only design needs a, b and block_size, and the givens do not determine them all.")
    a, b, size = (int(float(values[name])) for name in ("a", "b", "block_size"))
    if b > MAX_BLOCK_COUNT or not 1 < size < a <= b:
        raise InputError(
            f"--only design needs 1 < block_size < a ≤ b ≤ {MAX_BLOCK_COUNT}, not {size}, {a} and {b}."
        )
    if b % comb(a, size) == 0:
        repeat_count = b // comb(a, size)
        blocks = list(combinations(range(a), size)) * repeat_count
        frequency = "once" if repeat_count == 1 else f"{repeat_count} times"
        rule = f"Take every set of {size} of the {a} treatments {frequency}."
    elif a == b <= MAX_CYCLIC_TREATMENT_COUNT and (first_block := _find_difference_set(a, size)):
        blocks = [tuple(sorted((index + shift) % a for index in first_block)) for shift in range(a)]
        rule = (
            f"In the first block, every difference modulo {a} occurs equally often. Each later block adds 1 "
            "to the treatments of the one before."
        )
    else:
        raise InputError(
            f"No design with a = {a}, b = {b} and block_size = {size} takes every subset, or is cyclic with "
            f"a = b ≤ {MAX_CYCLIC_TREATMENT_COUNT}. One of another kind may exist."
        )
    rows: list[list[Cell]] = [
        [str(number), ", ".join(str(index + 1) for index in block)] for number, block in enumerate(blocks, 1)
    ]
    return [
        Paragraph(f"{rule} So every pair of treatments shares the same number of blocks."),
        Table(["Block", "Treatments"], rows, align="rl"),
    ]


def _find_difference_set(modulus: int, size: int) -> tuple[int, ...] | None:
    """Return `size` residues among which each nonzero difference occurs equally often, if there are any."""
    # The difference 1 occurs, so some shift of the set holds 0 and 1.
    for others in combinations(range(2, modulus), size - 2):
        residues = (0, 1, *others)
        counts = Counter((first - second) % modulus for first, second in permutations(residues, 2))
        if len(counts) == modulus - 1 and len(set(counts.values())) == 1:
            return residues
    return None
