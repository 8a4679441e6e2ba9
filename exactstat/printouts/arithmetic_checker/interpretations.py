"""Recognise a false equation that is true, or is no equation, under another interpretation of its text."""

import re
from dataclasses import replace

from flint import fmpq

from exactstat.arithmetic.ranges import ONE, Range
from exactstat.printouts.arithmetic_checker.calculations import Calculation, get_printed_range
from exactstat.printouts.arithmetic_checker.error_location import find_missing_radical
from exactstat.printouts.arithmetic_checker.links import holds_within_rounding
from exactstat.printouts.printed_numbers import PrintedNumber

_CONVERSION_FACTORS = (3, 7, 8, 10, 12, 16, 24, 30, 52, 60, 100, 365, 1000, 1024, 1440, 3600, 10**6, 10**9)
_ROUGH_FACTOR = Range(fmpq(9, 10), fmpq(11, 10))
_RESTATED_AS_PERCENTAGE = re.compile(r"[\d.]+/[\d.]+%")
_YEAR_RANGE = re.compile(r"(?:19|20)\d\d ?[-/] ?(?:19|20)?\d\d")
_EQUATION_REFERENCES = re.compile(r"(?:\(\d+(?:\.\d+)?\)(?: [-+] )?)+")
_INTEGER_DIFFERENCE = re.compile(r"\d+ - \d+")
_FLATTENED_POWER = re.compile(r"\.\d+ × 10[1-9]\d?(?![\d.])")
_NEGATIVE_BASE = re.compile(r"(?:^|[(+] ?)- [\d.]+²")
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_ONE_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def find_other_interpretation(
    result: Calculation, sign: str, source: Calculation, *, has_radicals: bool
) -> str:
    """Return why the false equation `source = result` may be no error, or an empty string.

    `has_radicals` says that some formula of the document has a radical sign, so conversion did not drop them.
    """
    number = result.printed_number
    is_fractional = number is not None and not number.is_integer
    if _YEAR_RANGE.fullmatch(source.text) or (is_fractional and _INTEGER_DIFFERENCE.fullmatch(source.text)):
        return "its operands may be labels or years"
    if all(_EQUATION_REFERENCES.fullmatch(side.text) for side in (source, result)):
        return "its numbers may refer to equations"
    # An expression after ≈, such as 1/10000, has no last digit to set the tolerance.
    if sign == "≈" and number is None and _holds_after_scaling(result, source, _ROUGH_FACTOR):
        return "it is a rough approximation"
    if number is None and _is_running_total(result, source):
        return "its equals sign may only lead to the next operation"
    if _RESTATED_AS_PERCENTAGE.fullmatch(result.text):
        return "its slash may separate two forms of one result"
    if result.has_unit and any(
        _holds_after_scaling(result, source, Range.from_point(scale))
        for factor in _CONVERSION_FACTORS
        for scale in (fmpq(factor), fmpq(1, factor))
    ):
        return "its result may be in another unit"
    if _NEGATIVE_BASE.search(source.text):
        return "a minus sign may be part of the number that is squared"
    if _FLATTENED_POWER.search(f"{source.text} {result.text}"):
        return "it may hold a power of 10 whose exponent is not raised"
    if _holds_with_other_decimal_mark(result, source):
        return "its decimal mark is ambiguous"
    if not has_radicals and number is None and find_missing_radical(result, source):
        return "it holds with a square root, and the document seems to have lost its radical signs"
    return ""


def _is_running_total(result: Calculation, source: Calculation) -> bool:
    """Whether `result` starts with the value of `source` and operates on it, as in 4 + 6 = 10/2 = 5."""
    if source.printed_number or not result.numbers or not result.text.startswith(result.numbers[0].text):
        return False
    face_value = next(source.evaluate_ranges(lambda number: Range.from_point(number.value)))
    return face_value.overlaps_range(result.numbers[0].range)


def _holds_after_scaling(result: Calculation, source: Calculation, scale: Range) -> bool:
    targets = [target * scale for target in result.evaluate_ranges(get_printed_range)]
    return any(
        value.overlaps_range(target)
        for value in source.evaluate_ranges(get_printed_range)
        for target in targets
    )


def _holds_with_other_decimal_mark(result: Calculation, source: Calculation) -> bool:
    def convert(number: PrintedNumber) -> PrintedNumber:
        scale = fmpq(1, 1000) if "," in number.text else fmpq(1000) if "." in number.text else ONE
        return replace(number, value=number.value * scale, step=number.step * scale)

    separated = [item.text for item in (*source.numbers, *result.numbers) if re.search("[.,]", item.text)]
    is_ambiguous = all(_THREE_DECIMALS.fullmatch(text) or _ONE_COMMA.fullmatch(text) for text in separated)
    left, right = (replace(side, numbers=list(map(convert, side.numbers))) for side in (source, result))
    return bool(separated) and is_ambiguous and holds_within_rounding(left, "=", right)
