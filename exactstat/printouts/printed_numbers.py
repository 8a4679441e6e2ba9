"""One printed number: a number and the range that it stands for, a bound such as <.001, or a blank."""

import re
from dataclasses import dataclass, replace
from enum import Enum

from flint import fmpq

from exactstat.arithmetic.parsing import NumberLiteral, build_number_pattern, scale_by_power_of_ten
from exactstat.arithmetic.ranges import NEGATIVE_INFINITY, ONE, POSITIVE_INFINITY, ZERO, Range

HALF = fmpq(1, 2)

# R rounds a number to a few digits more than it prints, and then rounds again.
ROUNDED_TWICE = fmpq(11, 20)

# Programs work in doubles, so digits past about the twelfth are not to be held against them.
FLOATING_POINT_ERROR = fmpq(1, 10**12)

# R writes its machine epsilon, 2.2204e-16, with one or two digits.
_EPSILON_AS_PRINTED = (scale_by_power_of_ten(2, -16), scale_by_power_of_ten(22, -17))
_EPSILON = scale_by_power_of_ten(22205, -20)

# Trailing zeros may be padding, but a number is taken to have at least this many digits that count.
MIN_SIGNIFICANT_DIGITS = 3


class NumberForm(Enum):
    NUMBER = "number"
    BOUND = "bound"
    BLANK = "blank"
    ABSENT = "absent"
    CODE = "significance code"
    UNPARSED = "illegible"


@dataclass(frozen=True, eq=False, slots=True)
class PrintedNumber:
    text: str
    line: int
    column: int
    form: NumberForm
    value: fmpq = ZERO
    """At face value: 31.4% is 0.314."""
    step: fmpq = ZERO
    """The worth of one unit in the last digit."""
    unit: fmpq = ONE
    """What the printed digits are multiplied by: 1/100 before %, and −1 after a detached minus."""
    slack: fmpq = HALF
    """How many steps rounding may have moved it."""
    is_below: bool = False

    @property
    def location(self) -> tuple[int, int]:
        return self.line, self.column

    @property
    def is_stated(self) -> bool:
        return self.form in (NumberForm.NUMBER, NumberForm.BOUND)

    @property
    def is_integer(self) -> bool:
        return self.form is NumberForm.NUMBER and bool(self.value.q == 1)

    @property
    def range(self) -> Range:
        if self.form is NumberForm.BOUND:
            limit = _EPSILON if self.value in _EPSILON_AS_PRINTED else self.value
            return Range(NEGATIVE_INFINITY, limit) if self.is_below else Range(limit, POSITIVE_INFINITY)
        rounding_error = abs(self.value) * FLOATING_POINT_ERROR if self.step else ZERO
        return Range.from_midpoint(self.value, max(self.step * self.slack, rounding_error))

    @property
    def digit_count(self) -> int:
        """The number of significant digits printed."""
        return len(re.sub(r"\D", "", self.text.lower().partition("e")[0]).lstrip("0"))

    def to_exact(self) -> PrintedNumber:
        return replace(self, step=ZERO)

    def widen_for_padding(
        self, min_digits: int = MIN_SIGNIFICANT_DIGITS, *, even_decimals: bool = False
    ) -> PrintedNumber:
        """Widen the rounding range if trailing zeros may be padding, as in 22670 for 22666."""
        step = self.step
        if self.form is NumberForm.NUMBER and (step == ONE or (even_decimals and step)):
            while abs(self.value) >= step * 10**min_digits and (self.value / (step * 10)).q == 1:
                step *= 10
        return replace(self, step=step)


BLANK = (
    r"\?{1,6}(?:[A-Za-z]|\d{1,2})?|_{2,200}+(?:\(?[A-Za-z\d]{1,3}\)?_{2,200}+)?|\{\w{0,3}\?\}"
    r"|\((?:[A-Za-z]|[ivx]{2,4}|\?{1,3})\)|\[(?:[A-Za-z]|\?{1,3})\]|X{2,8}|[□☐]"
)
NUMBER = "[-+]?" + build_number_pattern(",", is_bounded=True)

_PRINTED_NUMBER = re.compile(
    rf"""
      (?P<blank>{BLANK})(?P<blank_percent>%)?\*{{0,3}}
    | (?P<absent>NA|NaN|nan|N/A|n/a|\#N/A|\#NUM!|\#DIV/0!|-?[Ii]nf|undefined|\.|-{{1,3}}|—|\*)
    | (?P<above>-?[0-9]{{1,60}})/(?P<below>[1-9][0-9]{{0,60}})
    | (?P<bound>[<>≤≥]=?)?(?P<number>{NUMBER})(?P<percent>%)?
      (?:\^?(?:\*{{1,4}}|[†‡]|ns)|(?<![0-9]e)\^?[a-d](?:,[a-d])?|\([a-d]\))?
    """,
    re.VERBOSE,
)


def parse_printed_number(text: str, line: int, column: int) -> PrintedNumber | None:
    """Parse `text` as a number, ignoring trailing footnote letters and stars."""
    if (match := _PRINTED_NUMBER.fullmatch(text)) is None:
        return None
    unit = fmpq(1, 100) if match["percent"] or match["blank_percent"] else ONE
    if match["blank"]:
        return PrintedNumber(match["blank"], line, column, NumberForm.BLANK, unit=unit)
    if match["absent"]:
        return PrintedNumber(text, line, column, NumberForm.ABSENT)
    if match["above"]:
        return PrintedNumber(
            text, line, column, NumberForm.NUMBER, fmpq(int(match["above"]), int(match["below"]))
        )

    literal = NumberLiteral.parse_text(match["number"], ",", max_exponent=9999)
    assert literal is not None
    form = NumberForm.BOUND if match["bound"] else NumberForm.NUMBER
    shown = text[: match.end("percent" if match["percent"] else "number")]
    is_below = text[0] in "<≤"
    return PrintedNumber(
        shown, line, column, form, literal.value * unit, literal.resolution * unit, unit, is_below=is_below
    )


# R's legend: each code is for a p value up to its level.
SIGNIFICANCE_CODES = (
    ("***", fmpq(1, 1000)),
    ("**", fmpq(1, 100)),
    ("*", fmpq(1, 20)),
    (".", fmpq(1, 10)),
    ("", ONE),
)


def get_significance_codes(p: Range) -> list[str]:
    """The significance codes that a p value in this range may have."""
    lower_levels = (ZERO, *(level for _, level in SIGNIFICANCE_CODES))
    bands = zip(SIGNIFICANCE_CODES, lower_levels, strict=False)
    return [code for (code, level), lower in bands if p.overlaps_range(Range(lower, level))]
