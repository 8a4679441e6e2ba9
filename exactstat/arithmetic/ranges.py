"""Interval arithmetic: the result of an operation contains every value that its operands allow.

Endpoints are exact rationals, so (460 ± ½) − (300 ± ½) is exactly [159, 161]. Only roots and very long
endpoints are rounded, always outward.
"""

from flint import arb, fmpq, fmpz

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import INITIAL_PRECISION_BITS, Enclosure, Rational, Value

# An endpoint longer than MAX_ENDPOINT_BITS is rounded to ROUNDED_ENDPOINT_BITS significant bits.
MAX_ENDPOINT_BITS = 640
ROUNDED_ENDPOINT_BITS = 160

# An extreme tail area is bounded by this power of two, since its fraction might not fit in memory.
MAX_BINARY_EXPONENT = 40_000

MAX_DISPLAY_DIGITS = 13

ZERO = fmpq(0)
ONE = fmpq(1)


class Infinity:
    """An infinite endpoint. Its product with zero is zero, as interval multiplication requires."""

    __slots__ = ("is_positive",)

    def __init__(self, is_positive: bool) -> None:
        self.is_positive = is_positive

    def __neg__(self) -> Infinity:
        return NEGATIVE_INFINITY if self.is_positive else POSITIVE_INFINITY

    def __add__(self, other: Endpoint) -> Infinity:
        return self

    def __sub__(self, other: Endpoint) -> Infinity:
        return self

    def __rsub__(self, other: Endpoint) -> Infinity:
        return -self

    def __mul__(self, other: Endpoint) -> Endpoint:
        if other == ZERO:
            return ZERO
        return self if other > ZERO else -self

    def __rtruediv__(self, other: Endpoint) -> Endpoint:
        return ZERO

    def __lt__(self, other: Endpoint) -> bool:
        return not self.is_positive and other is not self

    def __gt__(self, other: Endpoint) -> bool:
        return self.is_positive and other is not self

    def __le__(self, other: Endpoint) -> bool:
        return not self.is_positive or other is self

    def __ge__(self, other: Endpoint) -> bool:
        return self.is_positive or other is self

    def __repr__(self) -> str:
        return "∞" if self.is_positive else "-∞"

    __radd__ = __add__
    __rmul__ = __mul__


type Endpoint = fmpq | Infinity

POSITIVE_INFINITY = Infinity(is_positive=True)
NEGATIVE_INFINITY = Infinity(is_positive=False)


class Range:
    """The closed interval [`low`, `high`]. It is empty if `low` exceeds `high`."""

    __slots__ = ("high", "low")

    def __init__(self, low: Endpoint, high: Endpoint) -> None:
        self.low: fmpq = low
        self.high: fmpq = high

    @staticmethod
    def from_point(number: int | fmpq) -> Range:
        endpoint = fmpq(number)
        return Range(endpoint, endpoint)

    @staticmethod
    def from_midpoint(midpoint: fmpq, radius: fmpq) -> Range:
        return Range(midpoint - radius, midpoint + radius)

    @staticmethod
    def from_value(value: Value) -> Range:
        """Return a narrow range that contains `value`, or all reals if `value` is not a number."""
        if isinstance(value, Rational):
            return Range(value.fraction, value.fraction)
        if isinstance(value, Enclosure):
            ball = next(value.refine_balls(INITIAL_PRECISION_BITS), None)
            return (
                ALL_REALS
                if ball is None
                else Range(_compute_ball_endpoint(ball, -1), _compute_ball_endpoint(ball, 1))
            )
        if value.compute_sign() is None:
            return ALL_REALS
        ball = value.compute_ball(ROUNDED_ENDPOINT_BITS)
        return Range(_compute_ball_endpoint(ball, -1), _compute_ball_endpoint(ball, 1))

    @property
    def is_empty(self) -> bool:
        return bool(self.low > self.high)

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)

    @property
    def is_zero(self) -> bool:
        return bool(self.high == ZERO and self.low == ZERO)

    @property
    def is_finite(self) -> bool:
        return self.low is not NEGATIVE_INFINITY and self.high is not POSITIVE_INFINITY

    @property
    def width(self) -> fmpq:
        return self.high - self.low

    @property
    def midpoint(self) -> fmpq:
        return (self.low + self.high) / 2

    def restrict_to_integers(self) -> Range:
        """Round the endpoints inward to integers."""
        low = self.low if self.low is NEGATIVE_INFINITY else fmpq(self.low.ceil())
        high = self.high if self.high is POSITIVE_INFINITY else fmpq(self.high.floor())
        return Range(low, high)

    def limit_precision(self) -> Range:
        """Round very long endpoints outward, so that repeated arithmetic stays fast."""
        return Range(_limit_endpoint_precision(self.low, -1), _limit_endpoint_precision(self.high, 1))

    def overlaps_range(self, other: Range) -> bool:
        return bool(self.low <= other.high and other.low <= self.high)

    def contains_range(self, other: Range) -> bool:
        return bool(self.low <= other.low and other.high <= self.high)

    def __contains__(self, number: fmpq | int) -> bool:
        return bool(self.low <= number <= self.high)

    def __and__(self, other: Range) -> Range:
        return Range(max(self.low, other.low), min(self.high, other.high))

    def __or__(self, other: Range) -> Range:
        """Return the convex hull of `self` and `other`."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        return Range(min(self.low, other.low), max(self.high, other.high))

    def __add__(self, other: Range | int) -> Range:
        other = _to_range(other)
        return Range(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Range | int) -> Range:
        other = _to_range(other)
        return Range(self.low - other.high, self.high - other.low)

    def __rsub__(self, other: int) -> Range:
        return _to_range(other) - self

    def __neg__(self) -> Range:
        return Range(-self.high, -self.low)

    def __mul__(self, other: Range | int) -> Range:
        other = _to_range(other)
        if (self.is_zero and not other.is_finite) or (other.is_zero and not self.is_finite):
            return ALL_REALS  # the unbounded factor may result from division by this zero
        if self.low >= ZERO and other.low >= ZERO:
            return Range(self.low * other.low, self.high * other.high)
        products = (
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        )
        return Range(min(products), max(products))

    def __truediv__(self, other: Range | int) -> Range:
        return self * _to_range(other).compute_reciprocal()

    def __rtruediv__(self, other: int) -> Range:
        return self.compute_reciprocal() * other if other else _to_range(other)

    def compute_reciprocal(self) -> Range:
        """Return a range that contains 1/x for every nonzero member x."""
        if self.low >= ZERO and self.high > ZERO:
            return Range(ONE / self.high, POSITIVE_INFINITY if self.low == ZERO else ONE / self.low)
        if self.high <= ZERO and self.low < ZERO:
            return -(-self).compute_reciprocal()
        return ALL_REALS

    def __abs__(self) -> Range:
        if self.low >= ZERO:
            return self
        return -self if self.high <= ZERO else Range(ZERO, max(-self.low, self.high))

    def __pow__(self, exponent: int) -> Range:
        if exponent <= 0:
            return (self**-exponent).compute_reciprocal() if exponent else Range.from_point(1)
        base = self if exponent % 2 else abs(self)
        low, high = (
            endpoint if isinstance(endpoint, Infinity) else endpoint**exponent
            for endpoint in (base.low, base.high)
        )
        return Range(low, high)

    def sqrt(self) -> Range:
        """Return a range that contains the square root of every non-negative member."""
        if self.high < ZERO:
            return ALL_REALS
        return Range(_compute_sqrt_bound(max(self.low, ZERO), -1), _compute_sqrt_bound(self.high, 1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and bool(self.low == other.low and self.high == other.high)

    def __hash__(self) -> int:
        return hash((self.low, self.high))

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}]"

    __radd__ = __add__
    __rmul__ = __mul__


ALL_REALS = Range(NEGATIVE_INFINITY, POSITIVE_INFINITY)
NON_NEGATIVE = Range(ZERO, POSITIVE_INFINITY)
UNIT_INTERVAL = Range(ZERO, ONE)


def round_outward(interval: Range, digits: int) -> tuple[Value | None, Value | None]:
    """Round the endpoints of `interval` outward to `digits` digits. An infinite endpoint gives None."""
    return _round_endpoint(interval.low, digits, -1), _round_endpoint(interval.high, digits, 1)


def _round_endpoint(endpoint: fmpq, digits: int, direction: int) -> Value | None:
    if not isinstance(endpoint, fmpq):
        return None
    if not endpoint:
        return Rational(0)
    unit = fmpq(10) ** (round_value(Rational(endpoint), digits + 3).decimal.adjusted() + 1 - digits)
    return Rational(unit * ((endpoint / unit).ceil() if direction > 0 else (endpoint / unit).floor()))


def format_range(interval: Range, digits: int = 3) -> str:
    """Format `interval` as `5.32 to 5.34`, with enough digits to distinguish the endpoints."""
    if interval.is_finite:
        magnitude = max(abs(interval.low), abs(interval.high))
        if interval.width * 10**MAX_DISPLAY_DIGITS <= magnitude:
            decimal = round_value(Rational(interval.midpoint), MAX_DISPLAY_DIGITS)
            return str(decimal) if decimal.is_exact and interval.is_point else f"about {decimal}"
        digits = max(digits, len(str((magnitude / interval.width).floor())) + 2)
    low, high = (
        endpoint and str(round_value(endpoint, digits)) for endpoint in round_outward(interval, digits)
    )
    if low is None or high is None:
        return f"at least {low}" if low else f"at most {high}" if high else "any number"
    return f"{low} to {high}"


def _to_range(operand: Range | int) -> Range:
    return operand if isinstance(operand, Range) else Range.from_point(operand)


def _compute_power_of_two(exponent: int) -> fmpq:
    return fmpq(fmpz(1) << exponent) if exponent >= 0 else fmpq(1, fmpz(1) << -exponent)


def estimate_binary_exponent(number: fmpq) -> int:
    """Return log2 |`number`| to within one."""
    return int(number.p.bit_length() - number.q.bit_length())


def _limit_endpoint_precision(endpoint: Endpoint, direction: int) -> Endpoint:
    if isinstance(endpoint, Infinity) or endpoint.height_bits() <= MAX_ENDPOINT_BITS:
        return endpoint
    exponent = estimate_binary_exponent(endpoint)
    if abs(exponent) > MAX_BINARY_EXPONENT:
        return _bound_extreme_endpoint(endpoint > ZERO, exponent > 0, direction)
    unit = _compute_power_of_two(exponent - ROUNDED_ENDPOINT_BITS)
    return unit * ((endpoint / unit).ceil() if direction > 0 else (endpoint / unit).floor())


def _bound_extreme_endpoint(is_positive: bool, is_overflow: bool, direction: int) -> Endpoint:
    """Return a bound, in `direction`, on a number whose exponent is past ±`MAX_BINARY_EXPONENT`."""
    rounds_away_from_zero = is_positive == (direction > 0)
    if is_overflow:
        magnitude = (
            POSITIVE_INFINITY if rounds_away_from_zero else _compute_power_of_two(MAX_BINARY_EXPONENT - 1)
        )
    else:
        magnitude = _compute_power_of_two(1 - MAX_BINARY_EXPONENT) if rounds_away_from_zero else ZERO
    return magnitude if is_positive else -magnitude


def _compute_ball_endpoint(ball: arb, direction: int) -> Endpoint:
    """Return the exact endpoint of `ball` in `direction`. Arb would round it to the working precision."""
    endpoint = ZERO
    for component, sign in ((ball.mid(), 1), (ball.rad(), direction)):
        mantissa, exponent = component.man_exp()
        magnitude_bits = exponent + mantissa.bit_length()
        if abs(magnitude_bits) > MAX_BINARY_EXPONENT + 1:
            endpoint = endpoint + _bound_extreme_endpoint(sign * mantissa > 0, magnitude_bits > 0, direction)
        else:
            endpoint = endpoint + sign * mantissa * _compute_power_of_two(int(exponent))
    return endpoint


def _compute_sqrt_bound(endpoint: Endpoint, direction: int) -> Endpoint:
    if isinstance(endpoint, Infinity):
        return endpoint
    if endpoint.p.is_square() and endpoint.q.is_square():
        return fmpq(endpoint.p.isqrt(), endpoint.q.isqrt())
    unit = _compute_power_of_two(estimate_binary_exponent(endpoint) // 2 - ROUNDED_ENDPOINT_BITS)
    floor_root = (endpoint / (unit * unit)).floor().isqrt()
    return unit * (floor_root + 1 if direction > 0 else floor_root)
