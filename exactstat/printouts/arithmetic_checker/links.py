"""Decide whether a relation between two numeric sides holds exactly, within rounding, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Literal

from flint import fmpq

from exactstat.arithmetic.ranges import NEGATIVE_INFINITY, ONE, POSITIVE_INFINITY, ZERO, Range, format_range
from exactstat.arithmetic.value import Rational, Value
from exactstat.mathtext.tokens import Token
from exactstat.printouts.arithmetic_checker.calculations import (
    Calculation,
    are_comparable,
    get_printed_range,
    try_parse_side,
)
from exactstat.printouts.arithmetic_checker.chains import Side
from exactstat.printouts.findings import WRONG, Finding, try_evaluate

type Verdict = Literal["exact", "rounded", "wrong"]

# For each relation, the signs of `left - right` that satisfy it.
_ACCEPTED_SIGNS = {"=": (0,), "≈": (0,), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "!=": (-1, 1)}


@dataclass(frozen=True)
class LinkResult:
    verdict: Verdict
    explanation: str


def check_links(sides: Sequence[Sequence[Token]], relations: Sequence[str]) -> list[LinkResult | None]:
    """Check each link of a chain, where `relations[k]` joins `sides[k]` and `sides[k + 1]`.

    The result of a link is None if either side is symbolic or cannot be evaluated.
    """
    chain = [Side(sign, list(tokens)) for sign, tokens in zip(("", *relations), sides, strict=True)]
    parsed_sides = [try_parse_side(side, chain) for side in chain]
    results: list[LinkResult | None] = []
    last_correct: Sequence[Calculation] = ()
    for relation, (left, right) in zip(relations, pairwise(parsed_sides), strict=True):
        result = _check_link(left, relation, right)
        if result and result.verdict == "wrong":
            retry = _check_link(last_correct, relation, right)
            if retry and retry.verdict != "wrong":
                result = LinkResult("rounded", f"It returns to the value of {last_correct[0].text}.")
        last_correct = left if result and result.verdict == "wrong" and relation in ("=", "≈") else ()
        results.append(result)
    return results


def _check_link(
    left: Sequence[Calculation], relation: str, right: Sequence[Calculation]
) -> LinkResult | None:
    """A side has one component if it is a scalar, and several if it is an interval or a matrix."""
    if not are_comparable(left, right) or relation not in (("=", "≈") if len(left) > 1 else _ACCEPTED_SIGNS):
        return None
    pairs = list(zip(left, right, strict=False))
    values = [(_evaluate_face_value(first), _evaluate_face_value(second)) for first, second in pairs]
    signs = [None if a is None or b is None else (a - b).compute_sign() for a, b in values]
    if any(value is None for pair in values for value in pair):
        return None
    if all(sign in _ACCEPTED_SIGNS[relation] for sign in signs):
        return LinkResult("exact", "It holds exactly.")
    for first, second in pairs:
        if not holds_within_rounding(first, relation, second):
            is_result_first = first.printed_number is not None and second.printed_number is None
            source, printed = (second, first) if is_result_first else (first, second)
            if relation in ("=", "≈") or source.printed_number is None:
                return LinkResult("wrong", describe_mismatch(printed, source).reason)
            return LinkResult("wrong", f"{first.text} {relation} {second.text} is false.")
    return LinkResult("rounded", "It holds within the rounding of its numbers.")


def _evaluate_face_value(calculation: Calculation) -> Value | None:
    return try_evaluate(
        calculation.interpretations[0], [Rational(number.value) for number in calculation.numbers]
    )


def holds_within_rounding(left: Calculation, sign: str, right: Calculation) -> bool:
    """Whether some values that round to the printed numbers satisfy the relation `sign`."""
    if sign not in _ACCEPTED_SIGNS:
        return True
    if sign == "!=":
        return any(number.step for number in (*left.numbers, *right.numbers) if not number.is_integer)
    if left.printed_number is not None and right.printed_number is not None and sign == "=" and not left.ends:
        # Two literals: the one with more digits is the source of the other.
        precise, coarse = sorted((left.printed_number, right.printed_number), key=lambda number: number.step)
        if precise.step == coarse.step:
            return bool(precise.value == coarse.value)
    targets = list(
        right.evaluate_ranges(
            (lambda printed_number: printed_number.widen_for_padding(1).range)
            if sign == "≈"
            else get_printed_range
        )
    )
    if sign in ("<", "<=", ">", ">="):
        if right.printed_number is not None:
            targets = [Range.from_point(right.printed_number.value)]
        if (
            not any(number.step not in (ZERO, ONE) for number in left.numbers)
            or left.printed_number is not None
        ):
            return _satisfies_at_face_value(left, sign, right)
        targets = [
            Range(NEGATIVE_INFINITY, t.high) if sign[0] == "<" else Range(t.low, POSITIVE_INFINITY)
            for t in targets
        ]
    if _is_percent_a_unit(left, right) or _is_percent_a_unit(right, left):
        targets += [target * 100 if "percent" in right.features else target / 100 for target in targets]
    return any(
        within.overlaps_range(target)
        for within in left.evaluate_ranges(get_printed_range)
        for target in targets
    )


def _is_percent_a_unit(plain: Calculation, percentage: Calculation) -> bool:
    """In 100 × 0.31 = 31% and 0.35 × 12 = 4.2%, the sign names a unit. After a bare ratio it is a factor."""
    if "percent" in plain.features or "percent" not in percentage.features:
        return False
    has_factor = any(number.value == 100 for number in (*plain.numbers, *percentage.numbers))
    is_ratio = "/" in plain.text and all(number.digit_count > 1 for number in plain.numbers)
    is_literal_pair = plain.printed_number is not None and percentage.printed_number is not None
    return has_factor or not (is_ratio or is_literal_pair or "tail" in plain.features)


def describe_mismatch(printed: Calculation, source: Calculation) -> Finding:
    scale = ONE if printed.printed_number is None else 1 / printed.printed_number.unit
    target = next(printed.evaluate_ranges(get_printed_range))
    choices = list(zip(source.interpretations, source.evaluate_ranges(get_printed_range), strict=True))
    interpretation, within = next((choice for choice in choices if (choice[1] * target).high > 0), choices[0])

    subject = "margin of error in" if source.ends else "value of"
    reason = f"The {subject} {source.text} is {format_range(within * Range.from_point(scale), 6)}"
    reason += ", however its numbers were rounded." if any(number.step for number in source.numbers) else "."
    if printed.printed_number is None:
        reason += f" The {subject} {printed.text} is {format_range(target, 6)}."
    if printed.ends and printed.printed_number is None:
        # An integer at the centre leaves room for either end, but not for both.
        printed, source = max(
            zip(printed.ends, source.ends, strict=True), key=lambda ends: _compute_distance(*ends)
        )
        interpretation = source.interpretations[0]

    value = try_evaluate(interpretation, [Rational(number.value) for number in source.numbers])
    text = printed.printed_number.text if printed.ends and printed.printed_number else printed.text
    return Finding(printed.line, text, WRONG, None if value is None else value * Rational(scale), reason)


def describe_matrix_mismatch(
    left: Sequence[Calculation], sign: str, right: Sequence[Calculation]
) -> Finding | None:
    """Report the first wrong entry or, if all entries are off by one factor, the factor."""
    if left[0].printed_number and not right[0].printed_number:
        left, right = right, left
    pairs = list(zip(left, right, strict=True))
    wrong = [(source, result) for source, result in pairs if not holds_within_rounding(source, sign, result)]
    if not wrong:
        return None
    finding = describe_mismatch(wrong[0][1], wrong[0][0])
    if len(wrong) == 1:
        return finding
    values = [(_evaluate_face_value(source), _evaluate_face_value(result)) for source, result in wrong]
    ratios = [result / source for source, result in values if source is not None and result is not None]
    if len(ratios) == len(wrong) and all(isinstance(item, Rational) and item == ratios[0] for item in ratios):
        reason = (
            f"The entries of the result are {ratios[0]} times those that the matrix expression gives, "
            "so that factor is missing from the expression, or else the result is wrong."
        )
        return Finding(wrong[0][0].line, "the matrix expression", WRONG, None, reason)
    return replace(finding, reason=f"{finding.reason} Further entries that differ: {len(wrong) - 1}.")


def _compute_distance(first: Calculation, second: Calculation) -> fmpq:
    """Return the distance between `first` and `second`, with their numbers taken as exact."""
    first_range, other = (
        next(side.evaluate_ranges(lambda number: Range.from_point(number.value))) for side in (first, second)
    )
    return abs(first_range - other).low


def _satisfies_at_face_value(left: Calculation, relation: str, right: Calculation) -> bool:
    """Whether some interpretation of each side satisfies an inequality with no rounding."""
    values = [
        [
            try_evaluate(interpretation, [Rational(number.value) for number in side.numbers])
            for interpretation in side.interpretations
        ]
        for side in (left, right)
    ]
    return any(
        first is None
        or second is None
        or (first - second).compute_sign() in (None, *_ACCEPTED_SIGNS[relation])
        for first, second in product(*values)
    )
