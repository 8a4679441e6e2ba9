"""Rational values of the regularised incomplete beta function, used only to resolve rounding ties."""

from flint import fmpq

from exactstat.arithmetic.roots import find_rational_root

HALF = fmpq(1, 2)

# A longer fraction cannot be a rounding tie, and is slow to compute.
MAX_RESULT_BITS = 50_000

# I_x(1/2, 1/2) is (2/π) arcsin √x, which by Niven's theorem is rational only here.
ARCSINE_AREAS = {fmpq(1, 4): fmpq(1, 3), HALF: HALF, fmpq(3, 4): fmpq(2, 3)}


def find_rational_beta(x: fmpq, a: fmpq, b: fmpq) -> fmpq | None:
    """Return I_x(`a`, `b`) for 0 < `x` < 1 if it is known to be rational, else None."""
    if a == b and x == HALF:
        return HALF
    if (a + b) * max(x.height_bits(), a.height_bits(), b.height_bits()) > MAX_RESULT_BITS:
        return None
    if b.q == 1 and (root := find_rational_root(x, a.q)) is not None:
        power = root ** int(a.p)
        return power + _sum_beta_recurrence(x, a, fmpq(1), b, a * power * (1 - x))[0]
    if a.q == 1 and find_rational_root(1 - x, b.q) is not None:
        complement = find_rational_beta(1 - x, b, a)
        return None if complement is None else 1 - complement
    if a.q == b.q == 2 and x in ARCSINE_AREAS:
        # The steps from shapes (1/2, 1/2) add a multiple of √(x(1 - x))/π, which has to vanish.
        increase, prefactor = _sum_beta_recurrence(x, HALF, HALF, b, fmpq(1))
        decrease, _ = _sum_beta_recurrence(1 - x, b, HALF, a, prefactor)
        return ARCSINE_AREAS[x] if increase == decrease else None
    return None


def _sum_beta_recurrence(x: fmpq, a: fmpq, b: fmpq, final_b: fmpq, prefactor: fmpq) -> tuple[fmpq, fmpq]:
    """Step `b` up to `final_b`. Return the increase in I_x(a, b) and the new `prefactor`, x^a (1 - x)^b /
    B(a, b).
    """
    increment = fmpq(0)
    while b < final_b:
        increment += prefactor / b
        prefactor *= (1 - x) * (a + b) / b
        b += 1
    return increment, prefactor
