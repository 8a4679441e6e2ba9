"""The numbers printed elsewhere in a document, as evidence about those of a calculation."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from exactstat.arithmetic.value import Rational
from exactstat.printouts.diagnosis.localization import Diagnosis
from exactstat.printouts.findings import WRONG, Finding
from exactstat.printouts.printed_numbers import NUMBER, NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.printouts.typos import generate_transpositions

# The distance in lines within which two numbers may belong to one worked example.
WINDOW_LINES = 60

# A number with fewer digits than this could equal any other by chance.
MIN_DISTINCTIVE_DIGITS = 3

# With this many digits, a number is recognisable although its last digit, or one inner digit, differs.
MIN_RECOGNISABLE_DIGITS = 5

_NUMBER_IN_TEXT = re.compile(rf"(?<![\w.]){NUMBER}(?<!\.)%?")


class Evidence:
    def __init__(self, lines: Sequence[PrintedLine], diagnoses: Sequence[Diagnosis]) -> None:
        self._lines = lines
        self._diagnoses = [item for item in diagnoses if item.state and item.state.printed_numbers]

    @cached_property
    def numbers(self) -> list[PrintedNumber]:
        """Every number in reading order, unsigned, except those that a table shows to be wrong."""
        erroneous = {
            (item.binding.printed_number.line, item.binding.printed_number.text.lstrip("-+"))
            for diagnosis in self._diagnoses
            for item in diagnosis.erroneous_values
        }
        parsed = (
            parse_printed_number(text, line.number, match.start())
            for line in self._lines
            for match in _NUMBER_IN_TEXT.finditer(line.text)
            if (line.number, text := match[0].lstrip("-+")) not in erroneous
        )
        return sorted(filter(None, parsed), key=lambda number: number.line)

    def get_numbers(self, first_line: int, last_line: int) -> list[PrintedNumber]:
        start = bisect_left(self.numbers, first_line, key=lambda number: number.line)
        return self.numbers[start : bisect_right(self.numbers, last_line, key=lambda number: number.line)]

    def get_diagnoses(self, line: int) -> list[Diagnosis]:
        """Return the consistent printouts that have a number near `line`."""
        return [
            diagnosis
            for diagnosis, (first_line, last_line) in zip(self._diagnoses, self._extents, strict=True)
            if first_line - WINDOW_LINES <= line <= last_line + WINDOW_LINES
        ]

    def get_table_numbers(self, line: int) -> list[PrintedNumber]:
        return [
            binding.printed_number
            for diagnosis in self.get_diagnoses(line)
            if diagnosis.state
            for binding in diagnosis.state.printed_numbers
            if binding.printed_number.form is NumberForm.NUMBER and binding.printed_number.line != line
        ]

    def is_corroborated(self, number: PrintedNumber) -> bool:
        """Whether an earlier line or a table has `number`. Later text may only be copying it."""
        earlier = self.get_numbers(number.line - WINDOW_LINES, number.line - 1)
        return any(
            _numbers_agree(number, other) for other in (*earlier, *self.get_table_numbers(number.line))
        )

    @cached_property
    def _extents(self) -> list[tuple[int, int]]:
        lines = (
            [item.printed_number.line for item in element.checker.bindings] for element in self._diagnoses
        )
        return [(min(numbers), max(numbers)) for numbers in lines]


def _numbers_agree(number: PrintedNumber, other: PrintedNumber) -> bool:
    """Whether `number` equals `other`, is a rounding of it, or differs only in the last of many digits."""
    distance = abs(abs(number.value) - abs(other.value))
    if min(number.digit_count, other.digit_count) >= MIN_RECOGNISABLE_DIGITS:
        return bool(distance <= max(number.step, other.step))
    return bool(distance <= (number.step / 2 if number.digit_count >= MIN_DISTINCTIVE_DIGITS else 0))


def find_miscopied_numbers(evidence: Evidence, tabular_lines: Set[int]) -> Iterator[Finding]:
    """Find a garbled copy: after two numbers quoted from one place, a third with its digits disordered."""
    distinctive = [number for number in evidence.numbers if number.digit_count > MIN_DISTINCTIVE_DIGITS]
    occurrence_counts = Counter(number.value for number in distinctive)
    source_by_typo: dict[str, PrintedNumber] = {}
    for index, number in enumerate(distinctive):
        source = source_by_typo.get(number.text)
        if source and occurrence_counts[number.value] == 1 and number.line not in tabular_lines:
            quoted = {
                item.value for item in distinctive[max(index - 2, 0) : index] if number.line - item.line <= 2
            }
            neighbours = {item.value for item in evidence.get_numbers(source.line - 3, source.line + 3)}
            if len(quoted) == 2 and quoted <= neighbours and 5 < number.line - source.line <= WINDOW_LINES:
                reason = f"Line {source.line} has {source.text} beside the two numbers that precede it here."
                yield Finding(number.line, number.text, WRONG, Rational(source.value / source.unit), reason)
        if number.digit_count >= MIN_RECOGNISABLE_DIGITS and "e" not in number.text.lower():
            source_by_typo |= dict.fromkeys(_generate_copying_errors(number.text), number)


def _generate_copying_errors(text: str) -> set[str]:
    """Transpose or delete digits, but not at the end, where a similar number would differ by chance."""
    head, tail = text[:-1], text[-1]
    deletions = {
        head[:index] + head[index + 1 :] for index in range(1, len(head) - 1) if head[index].isdigit()
    }
    transpositions = {item for item in generate_transpositions(head) if item.find(".") == head.find(".")}
    return {item + tail for item in deletions | transpositions} - {text}
