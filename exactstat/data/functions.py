"""Logarithms, exponentials and roots of columns: exact if every result is rational, else rounded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from flint import arb, ctx, fmpq

from exactstat.arithmetic.roots import find_rational_root
from exactstat.data import limbs as limb_ops
from exactstat.data.limbs import Indices
from exactstat.data.numbers import ROUNDED_BITS, DomainError, Numbers, check_power

GUARD_BITS = 30


@dataclass(frozen=True)
class MonotoneFunction:
    """A monotone function. `evaluate_rational` returns None where the result is irrational."""

    name: str
    domain: Literal["any", "positive", "not negative"]
    evaluate_ball: Callable[[arb], arb]
    evaluate_rational: Callable[[fmpq], fmpq | None]

    def __call__(self, column: Numbers) -> Numbers:
        if not len(column):
            return column
        values, codes = column.find_distinct()
        self._check_domain(values, codes)
        exact = None if column.error else self._evaluate_exactly(values)
        return (self._evaluate_rounded(values) if exact is None else exact).take_rows(codes)

    def _check_domain(self, values: Numbers, codes: Indices) -> None:
        if self.domain == "any":
            return
        outside = ~values.find_positive_cells() if self.domain == "positive" else values.compute_signs() < 0
        if outside.any():
            row = int(np.argmax(outside[codes]))
            value = values[codes[row]]
            description = "a negative number" if value < -values.error else "zero"
            if values.error and description == "zero":
                description = "a number that cannot be told from zero"
            raise DomainError(row, f"there is no {self.name} of {description}")

    def _evaluate_exactly(self, values: Numbers) -> Numbers | None:
        results = []
        for row in range(len(values)):
            result = self.evaluate_rational(values[row])
            if result is None:
                return None
            results.append(result)
        return Numbers.from_rationals(results)

    def _evaluate_rounded(self, values: Numbers) -> Numbers:
        # The results are greatest and least at the ends, and the first may be zero.
        input_bits = len(values.limbs) * limb_ops.LIMB_BITS + values.unit.height_bits()
        with ctx.workprec(input_bits + ROUNDED_BITS):
            ends = [self.evaluate_ball(arb(values[row])) for row in (0, min(1, len(values) - 1), -1)]
            sizes = [_get_magnitude_bits(end) for end in ends if not end.contains(0)] or [0]
        limb_ops.check_width(max(map(abs, sizes)), 1)
        bits = ROUNDED_BITS + max(sizes) - min(sizes)
        limb_ops.check_width(bits, len(values))
        unit = fmpq(2) ** (max(sizes) - bits)

        # A logarithm near 1 loses as many bits as its result lies below 1.
        with ctx.workprec(bits + GUARD_BITS + min(abs(max(sizes)), input_bits)):
            step, scale, evaluate_ball = arb(values.unit), arb(1 / unit), self.evaluate_ball
            if values.error:
                input_error = arb(0, values.error)
                balls = (
                    self._evaluate_interval(step * value + input_error) * scale
                    for value in values.to_integers()
                )
            else:
                balls = (evaluate_ball(step * value) * scale for value in values.to_integers())
            integers, radius = [], arb(0)
            for ball in balls:
                # A ball between two consecutive integers is within a unit of its floor, whatever its radius.
                if (floor := ball.floor().unique_fmpz()) is None:
                    floor, radius = ball.mid().floor().unique_fmpz(), radius.max(ball.rad())
                integers.append(int(floor))
            units_of_error = radius.upper().ceil().unique_fmpz() + 1
        return Numbers(limb_ops.from_list(integers), unit, unit * units_of_error)

    def _evaluate_interval(self, ball: arb) -> arb:
        """Evaluate at both ends of `ball`, clipped to the domain."""
        low = ball.lower().max(0) if self.domain == "not negative" else ball.lower()
        return self.evaluate_ball(low).union(self.evaluate_ball(ball.upper()))


def _get_magnitude_bits(ball: arb) -> int:
    if not ball.is_finite():
        return limb_ops.MAX_BIT_WIDTH + 1
    mantissa, exponent = ball.abs_upper().man_exp()
    return int(mantissa.bit_length() + exponent)


def _make_logarithm(base: int) -> MonotoneFunction:
    def evaluate_rational(x: fmpq) -> fmpq | None:
        exponent = round(x.height_bits() / np.log2(base))
        candidates = (exponent - 1, exponent, 1 - exponent, -exponent)
        return next((fmpq(candidate) for candidate in candidates if fmpq(base) ** candidate == x), None)

    return MonotoneFunction("logarithm", "positive", lambda ball: ball.log_base(base), evaluate_rational)


def _compute_rational_power(x: fmpq, exponent: fmpq) -> fmpq | None:
    root = find_rational_root(x, exponent.q)
    if root is None or root in (0, 1):
        return root
    limb_ops.check_width((root.height_bits() - 1) * abs(int(exponent.p)), 1)
    return root ** int(exponent.p)


def raise_to_power(column: Numbers, exponent: fmpq) -> Numbers:
    """Raise each cell of `column` to the rational `exponent`."""
    if exponent.q == 1:
        return column ** int(exponent.p)
    check_power(exponent)
    return MonotoneFunction(
        f"power {exponent}",
        "positive" if exponent < 0 else "not negative",
        lambda ball: ball if ball.is_zero() else ball ** arb(exponent),
        lambda x: _compute_rational_power(x, exponent),
    )(column)


FUNCTIONS: dict[str, Callable[[Numbers], Numbers]] = {
    "log": MonotoneFunction("logarithm", "positive", arb.log, lambda x: fmpq(0) if x == 1 else None),
    "log2": _make_logarithm(2),
    "log10": _make_logarithm(10),
    "exp": MonotoneFunction("exponential", "any", arb.exp, lambda x: fmpq(1) if x == 0 else None),
    "sqrt": MonotoneFunction(
        "square root", "not negative", arb.sqrt, lambda x: _compute_rational_power(x, fmpq(1, 2))
    ),
}
