"""The gamma and beta prime distributions on mpmath: both tails at a point, each to a stated relative error.

One tail is a closed-form prefactor times a series or a continued fraction, and the other is its complement.
Sums use fixed-point integers, with enough guard bits for cancellation. The beta continued fraction is Gauss's
for 2F1(1, 1 - b; a + 1; -z), and the two gamma fractions are its limits as b or a grows.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from math import ceil, lcm, log2
from threading import RLock
from typing import Any, NamedTuple

from flint import fmpq
from mpmath import MPContext
from mpmath.libmp import (
    fone,
    from_int,
    from_man_exp,
    mpf_add,
    mpf_div,
    mpf_exp,
    mpf_gt,
    mpf_log,
    mpf_mul,
    mpf_mul_int,
    mpf_sub,
    to_fixed,
)

type Real = Any  # an mpf of the private context
type Ratios = Iterator[tuple[int, int]]

GUARD_BITS = 32

mp = MPContext()
_mp_lock = RLock()


@contextmanager
def use_precision(bits: int) -> Iterator[None]:
    """Set the precision of `mp` to `bits`, holding a lock so that no other thread changes it."""
    with _mp_lock:
        previous_bits, mp.prec = mp.prec, bits
        try:
            yield
        finally:
            mp.prec = previous_bits


class TailEvaluation(NamedTuple):
    lower: Real
    upper: Real
    density: Real
    """The density of log z, which is the slope of either tail against log z."""


class BaseDistribution(ABC):
    """The distribution of a positive variable z. The density of log z and both its tails are log-concave."""

    def __init__(self, *shapes: fmpq) -> None:
        self._shape_denominator = lcm(*(int(shape.q) for shape in shapes))
        self._shape_numerators = [int(shape * self._shape_denominator) for shape in shapes]
        self._float_shapes = [numerator / self._shape_denominator for numerator in self._shape_numerators]
        self._shape_bits = ceil(log2(sum(shape + 1 / shape for shape in self._float_shapes)))

    @abstractmethod
    def compute_tails(self, z: Real, bits: int) -> TailEvaluation:
        """Return both tail areas at `z` > 0, each with a relative error below 2^-`bits`."""

    @abstractmethod
    def bound_log_slope(self, z: Real) -> float:
        """Return a bound on the slope of the log density against log `z`. It changes no faster than `z`."""

    def compute_quantile(self, area: Real, is_upper: bool, bits: int) -> Real:
        """Return the point whose upper or lower tail is `area`, with a relative error below 2^-`bits`.

        Newton's method on a concave function converges from any start. The precision increases with each
        iteration.
        """
        guard_bits = GUARD_BITS + self._shape_bits + abs(mp.mag(area)).bit_length()
        current_bits = min(bits, 64)
        z = self._estimate_quantile(area, is_upper)
        while True:
            areas = self.compute_tails(z, current_bits + guard_bits)
            with use_precision(current_bits + 2 * guard_bits):
                tail = areas.upper if is_upper else areas.lower
                step = mp.ln(tail / area) * tail / areas.density
                z *= mp.exp(step if is_upper else -step)
            converged_bits = -mp.mag(step) if step else current_bits + 4
            if current_bits == bits and converged_bits >= bits + 4:
                return z
            current_bits = min(bits, max(current_bits, 4 * converged_bits))

    def _estimate_quantile(self, area: Real, is_upper: bool) -> Real:
        """Estimate the quantile for `area` by the normal approximation, damped where the tail is steep."""
        a, *other_shapes = self._float_shapes
        b = other_shapes[0] if other_shapes else mp.inf
        with use_precision(53 + self._shape_bits):
            deviate = mp.sqrt(max(0, -2 * mp.ln(4 * area)))
            spread = deviate * mp.sqrt(1 / a + 1 / b)
            factor = 1 + spread + spread**2 / 2
            centre = mp.mpf(self._shape_numerators[0]) / (
                self._shape_numerators[1] if other_shapes else self._shape_denominator
            )
            return centre * factor if is_upper else centre / factor

    def _choose_working_bits(self, z: Real, bits: int) -> int:
        """Return `bits` plus guard bits for cancellation, rounded up so that cached constants are reused."""
        required_bits = bits + GUARD_BITS + 2 * self._shape_bits + abs(mp.mag(z)).bit_length()
        return -(-int(required_bits) // 32) * 32


class Gamma(BaseDistribution):
    def bound_log_slope(self, z: Real) -> float:
        return self._float_shapes[0] + float(z)

    def compute_tails(self, z: Real, bits: int) -> TailEvaluation:
        (numerator,), denominator = self._shape_numerators, self._shape_denominator
        uses_series = z < bits / 4
        cancellation_bits = ceil(2 * float(z)) if uses_series else max(0, mp.mag(z))
        working_bits = self._choose_working_bits(z, bits + cancellation_bits)
        with use_precision(working_bits):
            a = mp.mpf(numerator) / denominator
            density = mp.exp(a * mp.ln(z) - z - _compute_log_gamma(numerator, denominator, working_bits))
            if not uses_series and z > a:
                terms = _generate_upper_gamma_terms(numerator, denominator, _to_fixed_point(1 / z))
                total = _evaluate_continued_fraction(terms, working_bits, bits)
                upper = density / z * mp.ldexp(total, -working_bits)
                return TailEvaluation(1 - upper, upper, density)
            if uses_series:
                scaled_z = _to_fixed_point(z) * denominator
                ratios = ((scaled_z, divisor) for divisor in count(numerator + denominator, denominator))
                total = _sum_series(ratios, working_bits)
            else:
                terms = _generate_lower_gamma_terms(numerator, denominator, _to_fixed_point(z))
                total = _evaluate_continued_fraction(terms, working_bits, bits)
            lower = density / a * mp.ldexp(total, -working_bits)
            return TailEvaluation(lower, 1 - lower, density)


class InverseGamma(Gamma):
    """The reciprocal of a gamma variable."""

    def bound_log_slope(self, z: Real) -> float:
        return super().bound_log_slope(1 / z)

    def compute_tails(self, z: Real, bits: int) -> TailEvaluation:
        # The tails amplify a relative error in the reciprocal by its magnitude.
        with use_precision(self._choose_working_bits(z, bits + max(0, -mp.mag(z)))):
            upper, lower, density = super().compute_tails(1 / z, bits)
        return TailEvaluation(lower, upper, density)

    def _estimate_quantile(self, area: Real, is_upper: bool) -> Real:
        with use_precision(53 + self._shape_bits):
            return 1 / super()._estimate_quantile(area, not is_upper)


class BetaPrime(BaseDistribution):
    """The odds z = x/(1 - x) of a beta variable x."""

    def bound_log_slope(self, z: Real) -> float:
        a, b = self._float_shapes
        return a + (a + b) * min(1.0, float(z))

    def compute_tails(self, z: Real, bits: int) -> TailEvaluation:
        # On the side where x < 1/2, about this many terms of the series increase.
        odds = float(z)
        increasing_term_count = sum(self._float_shapes) * (odds / (1 + odds) if odds < 1 else 1 / (1 + odds))
        uses_series = increasing_term_count < bits / 4
        working_bits = self._choose_working_bits(
            z, bits + ceil(2 * increasing_term_count) if uses_series else bits
        )
        (a, b), denominator = self._shape_numerators, self._shape_denominator
        # Every p value of a fit comes this way, and mpmath's raw numbers are three times as fast as `mpf`.
        point = z._mpf_
        log_z, log_sum = (
            to_fixed(mpf_log(number, working_bits), working_bits)
            for number in (point, mpf_add(point, fone, working_bits))
        )
        log_density = (a * log_z - (a + b) * log_sum) // denominator
        log_density -= _compute_log_beta(a, b, denominator, working_bits)
        density = mpf_exp(from_man_exp(log_density, -working_bits), working_bits)

        is_mirrored = odds > 1 if uses_series else mpf_gt(mpf_mul_int(point, b, working_bits), from_int(a))
        if is_mirrored:
            a, b, point = b, a, mpf_div(fone, point, working_bits)
        one, fixed_z = 1 << working_bits, to_fixed(point, working_bits)
        if uses_series:
            x = (fixed_z << working_bits) // (one + fixed_z)
            ratios = zip(
                count((a + b) * x, denominator * x), count(a + denominator, denominator), strict=False
            )
            total = _sum_series(ratios, working_bits)
        else:
            terms = _generate_beta_terms(a, b, denominator, fixed_z)
            total = (one + fixed_z) * _evaluate_continued_fraction(terms, working_bits, bits) >> working_bits
        factor = from_man_exp((total << working_bits) * denominator // a, -2 * working_bits)
        direct_tail = mpf_mul(density, factor, working_bits)
        tails = direct_tail, mpf_sub(fone, direct_tail, working_bits)
        return TailEvaluation(*map(mp.make_mpf, (*(tails[::-1] if is_mirrored else tails), density)))


@lru_cache(maxsize=256)
def _compute_log_gamma(numerator: int, denominator: int, bits: int) -> Real:
    with use_precision(bits):
        return mp.loggamma(mp.mpf(numerator) / denominator)


@lru_cache(maxsize=256)
def _compute_log_beta(a: int, b: int, denominator: int, bits: int) -> int:
    """Return ln B(`a`/`denominator`, `b`/`denominator`) in fixed point."""
    log_a, log_b, log_sum = (_compute_log_gamma(shape, denominator, bits) for shape in (a, b, a + b))
    with use_precision(bits):
        return _to_fixed_point(log_a + log_b - log_sum)


def _to_fixed_point(number: Real) -> int:
    return int(number.to_fixed(mp.prec))


def _sum_series(ratios: Ratios, bits: int) -> int:
    """Sum 1 + r1 + r1 r2 + ... for positive `ratios`, eventually about 1/2 or less.

    The result and the numerators are in fixed point, with `bits` fractional bits.
    """
    total = term = 1 << bits
    for numerator, denominator in ratios:
        term = (term * numerator >> bits) // denominator
        if not term:
            break
        total += term
    return total


def _evaluate_continued_fraction(terms: Iterator[int], working_bits: int, bits: int) -> int:
    """Evaluate 1/(1 + c1/(1 + c2/(1 + ...))) by Steed's method, to 2^-(`bits` + 8).

    The result and `terms` are in fixed point, with `working_bits` fractional bits.
    Either the terms or those of the even part are positive, so the limit lies within the span of any three
    consecutive convergents.
    """
    one = 1 << working_bits
    one_squared = one << working_bits
    tolerance = one >> (bits + 10)
    total = delta = quotient = one
    for term in terms:
        quotient = one_squared // (one + (term * quotient >> working_bits))
        previous_delta, delta = delta, (quotient - one) * delta >> working_bits
        total += delta
        if abs(delta) < tolerance and abs(previous_delta) < tolerance:
            break
    return total


# In these generators, the shapes and the counter n are numerators over `denominator`.


def _generate_beta_terms(a: int, b: int, denominator: int, z: int) -> Iterator[int]:
    for n in count(0, denominator):
        shared_factor = a + 2 * n + denominator
        yield (a + n) * (n + denominator - b) * z // ((shared_factor - denominator) * shared_factor)
        yield (n + denominator) * (a + b + n) * z // (shared_factor * (shared_factor + denominator))


def _generate_lower_gamma_terms(a: int, denominator: int, z: int) -> Iterator[int]:
    for n in count(0, denominator):
        shared_factor = a + 2 * n + denominator
        yield -(a + n) * denominator * z // ((shared_factor - denominator) * shared_factor)
        yield (n + denominator) * denominator * z // (shared_factor * (shared_factor + denominator))


def _generate_upper_gamma_terms(a: int, denominator: int, reciprocal: int) -> Iterator[int]:
    for n in count(denominator, denominator):
        yield (n - a) * reciprocal // denominator
        yield n * reciprocal // denominator
