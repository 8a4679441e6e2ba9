"""Exact roots of rationals."""

from flint import fmpq, fmpz


def find_rational_root(radicand: fmpq, degree: fmpz) -> fmpq | None:
    """Return the `degree`-th root of the non-negative `radicand`, or None if it is irrational."""
    if radicand in (0, 1):
        return radicand
    if degree > radicand.height_bits():
        return None
    root = fmpq(radicand.p.root(int(degree)), radicand.q.root(int(degree)))
    return root if root ** int(degree) == radicand else None
