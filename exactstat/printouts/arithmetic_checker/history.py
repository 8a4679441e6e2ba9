"""Follow rounded and wrong results into the later calculations that use them."""

from collections.abc import Iterator
from dataclasses import dataclass

from flint import fmpq

from exactstat.arithmetic.ranges import Range, format_range
from exactstat.arithmetic.rounding import get_exact_form
from exactstat.arithmetic.value import INITIAL_PRECISION_BITS, Rational, Value, to_value
from exactstat.errors import format_list
from exactstat.printouts.arithmetic_checker.calculations import (
    Calculation,
    get_printed_range,
    get_range_with_exact_integers,
)
from exactstat.printouts.arithmetic_checker.error_location import is_typo_of_expected
from exactstat.printouts.arithmetic_checker.evidence import MIN_DISTINCTIVE_DIGITS
from exactstat.printouts.findings import CARRIED, WRONG, Finding, try_evaluate
from exactstat.printouts.printed_numbers import PrintedNumber

MAX_EXACT_LENGTH = 100

# The distance in lines within which the digits of a wrong result are taken to be that result.
MAX_ERROR_DISTANCE = 12

type Run = list[tuple[str, Calculation]]
"""Consecutive sides, each with the relation before it."""


@dataclass(frozen=True)
class Intermediate:
    """A rounded result, and what its own calculation gives."""

    line: int
    value: Value
    range: Range


class ResultHistory:
    """The rounded results of the document so far, by their digits."""

    def __init__(self) -> None:
        self.intermediates: dict[tuple[fmpq, fmpq], Intermediate] = {}
        self._errors: dict[str, Finding] = {}

    def record_error(self, result: Calculation, finding: Finding) -> None:
        number = result.printed_number
        is_certain = finding.printed == result.text and not finding.rivals and finding.expected is not None
        # A result that is no typo of the expected value may be right, with the error in its calculation.
        is_certain = is_certain and is_typo_of_expected(result, finding)
        if number is not None and is_certain and (number.digit_count > 2 or "%" in number.text):
            self._errors[number.text] = finding

    def _check_for_wrong_operand(self, result: PrintedNumber, source: Calculation) -> Finding | None:
        """Recompute `source` with the expected value of an operand that was found wrong just before."""
        errors = [self._errors.get(number.text) for number in source.numbers]
        error = next(
            (item for item in errors if item and result.line - item.line <= MAX_ERROR_DISTANCE), None
        )
        if error is None or error.expected is None:
            return None
        values = [
            error.expected * Rational(number.unit) if item is error else Rational(number.value)
            for number, item in zip(source.numbers, errors, strict=True)
        ]
        value = try_evaluate(source.interpretations[0], values)
        if value is None or Range.from_value(value).overlaps_range(result.range):
            return None
        reason = f"It is computed from {error.printed} (line {error.line}), which is wrong."
        return Finding(result.line, result.text, WRONG, value / Rational(result.unit), reason)

    def check_run(self, run: Run) -> Iterator[Finding]:
        """Redo a correct chain with its rounded intermediates unrounded, and remember its own result."""
        result = next((side for _, side in (run[-1], run[0]) if side.printed_number is not None), None)
        sign, source = next((sign, side) for sign, side in run if side.printed_number is None)
        if result is None or (printed_number := result.printed_number) is None:
            return
        if finding := self._check_for_wrong_operand(printed_number, source):
            self.record_error(result, finding)
            yield finding
            return
        get_range = get_printed_range if sign == "≈" else get_range_with_exact_integers
        as_written = zip(source.interpretations, source.evaluate_ranges(get_range), strict=True)
        interpretation = next(
            (
                interpretation
                for interpretation, within in as_written
                if within.overlaps_range(printed_number.range)
            ),
            None,
        )
        if interpretation is None:
            return

        pairs = [(number, self.intermediates.get((number.value, number.step))) for number in source.numbers]
        within = interpretation(
            [earlier.range if earlier else get_range(number) for number, earlier in pairs]
        )
        value = try_evaluate(
            interpretation,
            [earlier.value if earlier else Rational(number.value) for number, earlier in pairs],
        )
        if value is None or not within.is_finite:
            return
        rounded = dict.fromkeys(
            f"{number.text} (line {earlier.line})" for number, earlier in pairs if earlier
        )
        if not within.overlaps_range(printed_number.range):
            allowed = format_range(within * Range.from_point(1 / printed_number.unit), 6)
            reason = f"It follows from the rounded {format_list(rounded)}. With no rounding, it is {allowed}."
            yield Finding(result.line, result.text, CARRIED, value / Rational(printed_number.unit), reason)
        self._store_result(printed_number, value, within)

    def _store_result(self, number: PrintedNumber, value: Value, within: Range) -> None:
        key = (number.value, number.step)
        # Two results may round to the same digits, and nothing says which of them a later line uses.
        if (earlier := self.intermediates.pop(key, None)) is not None:
            within |= earlier.range
        is_distinctive = abs(number.value) >= number.step * 10 ** (MIN_DISTINCTIVE_DIGITS - 1)
        if (
            is_distinctive
            and within != Range.from_point(number.value)
            and not within.contains_range(number.range)
        ):
            self.intermediates[key] = Intermediate(
                number.line, _flatten_value(value), within.limit_precision()
            )


def _flatten_value(value: Value) -> Value:
    """Return an equivalent of `value` whose evaluation cost is independent of its dependencies."""
    if get_exact_form(value, MAX_EXACT_LENGTH) is not None:
        return value
    return to_value(value.compute_ball(INITIAL_PRECISION_BITS))
