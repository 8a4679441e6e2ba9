"""Decide which number of a false equation is the wrong one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational
from exactstat.printouts.arithmetic_checker.calculations import Calculation, get_printed_range
from exactstat.printouts.arithmetic_checker.evidence import MIN_DISTINCTIVE_DIGITS, WINDOW_LINES, Evidence
from exactstat.printouts.arithmetic_checker.links import describe_mismatch, holds_within_rounding
from exactstat.printouts.findings import WRONG, Finding
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber, parse_printed_number
from exactstat.printouts.typos import generate_transpositions, generate_typos

# A longer calculation has so many operands that a change to one of them would repair it by chance.
MAX_OPERAND_COUNT = 12

type Repair = tuple[PrintedNumber, PrintedNumber]
"""A printed operand, and a replacement with which the equation holds."""


def locate_error(result: Calculation, source: Calculation, evidence: Evidence) -> Finding:
    """Report `result`, unless the rest of the document or a likely typo points to an operand."""
    finding = describe_mismatch(result, source)
    if source.ends or len(source.numbers) > MAX_OPERAND_COUNT:
        return finding
    is_result_corroborated = _is_distinctive(result.printed_number) and all(
        map(evidence.is_corroborated, result.numbers)
    )
    operands = [
        number
        for number in (*source.numbers, *(() if result.printed_number else result.numbers))
        if number.value and not (_is_distinctive(number) and evidence.is_corroborated(number))
    ]
    equation = _Equation(result, source)
    for operand, replacement in _find_printed_repairs(equation, operands, evidence, is_result_corroborated):
        reason = f"Line {replacement.line} has {replacement.text}, and with that the calculation holds."
        return _describe_repair((operand, replacement), f"{reason} {finding.reason}")

    if result.printed_number and (radicand := find_missing_radical(result, source)):
        reason = f"With its square root, the calculation gives the printed {result.text}. {finding.reason}"
        return Finding(
            radicand.line, radicand.text, WRONG, Rational(radicand.value).sqrt(), reason, [result.text]
        )

    repairs = list(_find_typo_repairs(equation, operands)) if result.printed_number else []
    if len(repairs) == 1 and (is_result_corroborated or not is_typo_of_expected(result, finding)):
        reason = (
            f"With {repairs[0][1].text}, the calculation gives the printed {result.text}. {finding.reason}"
        )
        return _describe_repair(repairs[0], reason, () if is_result_corroborated else [result.text])
    return replace(finding, rivals=list(dict.fromkeys(operand.text for operand, _ in repairs)))


def locate_centre_error(source: Sequence[Calculation], result: Sequence[Calculation]) -> Finding | None:
    """Report the centre of `centre ± margin = (low, high)`, if the width of the result is right."""
    if len(source) < 2 or not source[0].numbers or not all(end.printed_number for end in result[:2]):
        return None
    centre, (low, high) = source[0].numbers[0], (end.numbers[0] for end in result[:2])
    midpoint = replace(centre, value=(low.value + high.value) / 2, step=max(low.step, high.step))
    repaired = (
        holds_within_rounding(replace(end, numbers=[midpoint, *end.numbers[1:]]), "=", printed)
        for end, printed in zip(source[:2], result[:2], strict=True)
    )
    if not source[0].text.lstrip("-").startswith(f"{centre.text.lstrip('-')} −") or not all(repaired):
        return None
    reason = f"The interval ({low.text}, {high.text}) has the stated margin, but another midpoint."
    return Finding(centre.line, centre.text, WRONG, Rational(midpoint.value / centre.unit), reason)


class _Equation:
    def __init__(self, result: Calculation, source: Calculation) -> None:
        self.result, self.source = result, source
        self.has_tail = "tail" in source.features | result.features

    def holds_with(self, operand: PrintedNumber, replacement: PrintedNumber, *, is_exact: bool) -> bool:
        """Whether the equation holds with `replacement` in place of `operand`."""
        sign = -1 if operand.value < 0 <= replacement.value else 1
        if not replacement.value or operand.range.overlaps_range(Range.from_point(sign * replacement.value)):
            return False
        replacement = replacement if operand.step else replacement.to_exact()
        substitute = replace(replacement, value=sign * replacement.value)
        result, source = (
            replace(side, numbers=[substitute if item is operand else item for item in side.numbers])
            for side in (self.result, self.source)
        )
        if is_exact and result.printed_number:
            source = replace(source, numbers=[number.to_exact() for number in source.numbers])
        is_defined = all(value.is_finite for value in source.evaluate_ranges(get_printed_range))
        return is_defined and holds_within_rounding(source, "=", result)


def find_missing_radical(result: Calculation, source: Calculation) -> PrintedNumber | None:
    """Return the operand whose square root, with the others at face value, reproduces `result`."""
    if not all(map(_is_distinctive, result.numbers)) or source.printed_number or "tail" in source.features:
        return None
    for index, operand in enumerate(source.numbers):
        root = abs(Range.from_point(operand.value)).sqrt()
        numbers = [number.to_exact() for number in source.numbers]
        numbers[index] = replace(operand, value=root.midpoint, step=root.width)
        if operand.value > 0 and holds_within_rounding(replace(source, numbers=numbers), "=", result):
            return operand
    return None


def _find_printed_repairs(
    equation: _Equation, operands: Sequence[PrintedNumber], evidence: Evidence, is_result_corroborated: bool
) -> Iterator[Repair]:
    """Yield the repairs by a number printed nearby, those that are one keystroke away first."""
    line = equation.source.line
    own_values = {abs(number.value) for number in (*equation.source.numbers, *equation.result.numbers)}
    nearby = (*evidence.get_table_numbers(line), *reversed(evidence.get_numbers(line - WINDOW_LINES, line)))
    by_text = {number.text.lstrip("-"): number for number in reversed(nearby)}
    replacements = {
        text: number
        for text, number in by_text.items()
        if abs(number.value) not in own_values or number.line != line or evidence.is_corroborated(number)
    }
    for operand in operands:
        # A short operand has many neighbours by chance, so its repair must give every digit of the result.
        is_short = not (_is_distinctive(operand) or is_result_corroborated)
        if is_short and (operand.digit_count < 2 or not _is_distinctive(equation.result.printed_number)):
            continue
        for text in sorted(generate_typos(operand.text.lstrip("-")) & replacements.keys()):
            if equation.holds_with(operand, replacements[text], is_exact=is_short):
                yield operand, replacements[text]
    for operand in operands if is_result_corroborated and not equation.has_tail else ():
        candidates = () if evidence.is_corroborated(operand) else replacements.values()
        for replacement in filter(_is_distinctive, candidates):
            if equation.holds_with(operand, replacement, is_exact=True):
                yield operand, replacement


def _find_typo_repairs(equation: _Equation, operands: Sequence[PrintedNumber]) -> Iterator[Repair]:
    """Yield the one-keystroke changes to an operand that reproduce the result, if it has digits enough."""
    assert equation.result.printed_number is not None
    digit_count = equation.result.printed_number.digit_count
    if digit_count < MIN_DISTINCTIVE_DIGITS:
        return
    is_any_typo_testable = digit_count > MIN_DISTINCTIVE_DIGITS and not equation.has_tail
    for operand in filter(_is_distinctive, operands):
        typos = (generate_typos if is_any_typo_testable else generate_transpositions)(operand.text)
        replacements = (parse_printed_number(text, *operand.location) for text in sorted(typos))
        repairs = (
            (operand, replacement)
            for replacement in replacements
            if replacement and replacement.form is NumberForm.NUMBER and replacement.step >= operand.step
            if equation.holds_with(operand, replacement, is_exact=True)
        )
        if repair := next(repairs, None):
            yield repair


def is_typo_of_expected(result: Calculation, finding: Finding) -> bool:
    if result.printed_number is None or finding.expected is None:
        return True
    expected = Range.from_value(finding.expected) * Range.from_point(result.printed_number.unit)
    variants = (parse_printed_number(text, 0, 0) for text in generate_typos(result.printed_number.text))
    return any(
        variant.form is NumberForm.NUMBER
        and 0 < variant.step <= result.printed_number.step
        and variant.range.overlaps_range(expected)
        for variant in filter(None, variants)
    )


def _describe_repair(repair: Repair, reason: str, alternatives: Sequence[str] = ()) -> Finding:
    operand, replacement = repair
    sign = -1 if operand.value < 0 <= replacement.value else 1
    expected = Rational(sign * replacement.value / operand.unit)
    return Finding(operand.line, operand.text, WRONG, expected, reason, alternatives)


def _is_distinctive(number: PrintedNumber | None) -> bool:
    return number is not None and number.digit_count >= MIN_DISTINCTIVE_DIGITS
