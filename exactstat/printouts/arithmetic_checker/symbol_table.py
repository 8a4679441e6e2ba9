"""The values that a worked example has given to names, and the formulas that use those names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational
from exactstat.mathtext.tokens import Token
from exactstat.printouts.arithmetic_checker.calculations import Calculation, get_printed_range, try_parse_side
from exactstat.printouts.arithmetic_checker.chains import Chain
from exactstat.printouts.arithmetic_checker.evidence import MIN_DISTINCTIVE_DIGITS, WINDOW_LINES, Evidence
from exactstat.printouts.arithmetic_checker.links import describe_mismatch, holds_within_rounding
from exactstat.printouts.findings import WRONG, Audit, Finding
from exactstat.printouts.printed_numbers import PrintedNumber, parse_printed_number
from exactstat.printouts.typos import generate_transpositions, generate_typos

MAX_NAME_TOKENS = 12


class NamedValues:
    """A name may be reused for another example, so a mismatch is reported only if it looks like a typo."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._values: dict[tuple[str, ...], Sequence[Token]] = {}

    def record_definition(self, chain: Chain) -> None:
        """Bind the first side of `chain` to its last, if they are a name and a number."""
        name, value = chain[0].tokens, chain[-1].tokens
        if not 0 < len(name) <= MAX_NAME_TOKENS or name[0].kind not in ("word", "name", "accent"):
            return
        key = tuple(token.text for token in name)
        self._values.pop(key, None)
        is_number = (
            bool(value) and value[-1].kind == "number" and all(item.is_symbol("-") for item in value[:-1])
        )
        if is_number and not chain[-1].is_ambiguous and all(side.sign in ("=", "≈") for side in chain[1:]):
            self._values[key] = value

    def check_formulas(self, chain: Chain, audit: Audit) -> Iterator[Finding]:
        """Compare each formula in known names with the numeric side that follows it."""
        for formula, side in pairwise(chain[1:]):
            tokens = self._substitute_names(formula.tokens) if side.sign in ("=", "≈") else None
            if tokens is None:
                continue
            expected, actual = (
                try_parse_side(item, chain) for item in (replace(formula, tokens=tokens), side)
            )
            if len(expected) != 1 or len(actual) != 1 or expected[0].printed_number:
                continue
            if holds_within_rounding(expected[0], side.sign, actual[0]):
                audit.checked += (actual[0].line, actual[0].text) not in audit.judged
                audit.judged.add((actual[0].line, actual[0].text))
            elif finding := self._find_typo(expected[0], actual[0]):
                yield finding

    def _substitute_names(self, tokens: Sequence[Token]) -> list[Token] | None:
        """Replace each name by its recent value in brackets. Return None unless every name has one."""
        result: list[Token] = []
        index = 0
        while index < len(tokens):
            token = tokens[index]
            if token.kind not in ("word", "name", "accent") or token.text == "sqrt":
                result.append(token)
                index += 1
                continue
            keys = (
                tuple(item.text for item in tokens[index : index + length])
                for length in range(MAX_NAME_TOKENS, 0, -1)
            )
            key = next(filter(self._values.__contains__, keys), None)
            if key is None or token.location.line - self._values[key][0].location.line > WINDOW_LINES:
                return None
            result += [
                Token("symbol", "(", token.location),
                *self._values[key],
                Token("symbol", ")", token.location),
            ]
            index += len(key)
        return result if len(result) != len(tokens) or result != list(tokens) else None

    def _find_typo(self, expected: Calculation, actual: Calculation) -> Finding | None:
        if (result := actual.printed_number) is not None:
            variants = (parse_printed_number(text, 0, 0) for text in _generate_likely_typos(result))
            exact = next(expected.evaluate_ranges(lambda number: Range.from_point(number.value)))
            is_typo = any(
                variant and variant.step and variant.range.overlaps_range(exact) for variant in variants
            )
            return describe_mismatch(actual, expected) if is_typo and not self._is_printed(result) else None
        if len(expected.numbers) != len(actual.numbers):
            return None
        pairs = zip(expected.numbers, actual.numbers, strict=True)
        match [
            pair
            for pair in pairs
            if not get_printed_range(pair[0]).overlaps_range(get_printed_range(pair[1]))
        ]:
            case [(defined, operand)] if defined.text in _generate_likely_typos(operand):
                reason = f"It stands for a quantity that line {defined.line} gives as {defined.text}."
                value = Rational(defined.value / defined.unit)
                return (
                    None
                    if self._is_printed(operand)
                    else Finding(operand.line, operand.text, WRONG, value, reason)
                )
        return None

    def _is_printed(self, number: PrintedNumber) -> bool:
        return self._evidence.is_corroborated(number)


def _generate_likely_typos(number: PrintedNumber) -> set[str]:
    """Yield the typos of `number` that an unrelated value is unlikely to equal by chance."""
    if number.digit_count < MIN_DISTINCTIVE_DIGITS:
        return set()
    head, tail = number.text[:-2], number.text[-2:]
    has_digits_to_spare = number.digit_count > MIN_DISTINCTIVE_DIGITS
    edits = {edit + tail for edit in generate_typos(head)} if has_digits_to_spare else set()
    return edits | {
        text for text in generate_transpositions(number.text) if text.find(".") == number.text.find(".")
    }
