"""Check a result against the nearby printout from which its operands were taken."""

from dataclasses import replace

from exactstat.arithmetic.ranges import Range, format_range
from exactstat.printouts.arithmetic_checker.calculations import Calculation
from exactstat.printouts.arithmetic_checker.evidence import MIN_DISTINCTIVE_DIGITS, Evidence
from exactstat.printouts.arithmetic_checker.links import describe_mismatch, holds_within_rounding
from exactstat.printouts.diagnosis.localization import Diagnosis
from exactstat.printouts.findings import WRONG, Finding
from exactstat.relations.solver.derivation_paths import ACCURACY_COSTS
from exactstat.relations.solver.propagation import RangeConflict


def check_against_tables(result: Calculation, source: Calculation, evidence: Evidence) -> Finding | None:
    """Report a result that only the rounding of its operands excuses, if a table rules that rounding out."""
    at_face_value = replace(source, numbers=[number.to_exact() for number in source.numbers])
    if result.printed_number is None or "percent" in result.features | source.features:
        return None
    diagnoses = evidence.get_diagnoses(source.line)
    if not diagnoses or holds_within_rounding(at_face_value, "=", result):
        return None
    for diagnosis in diagnoses:
        if finding := _check_quantity(result, source, diagnosis):
            return finding

    # An operand such as 5.90 may be printed in a table as 5.9000.
    steps = {abs(number.value): number.step for number in evidence.get_table_numbers(source.line)}
    refined = replace(
        source,
        numbers=[
            replace(number, step=min(number.step, steps.get(abs(number.value), number.step)))
            if number.digit_count >= MIN_DISTINCTIVE_DIGITS
            else number
            for number in source.numbers
        ],
    )
    if holds_within_rounding(refined, "=", result):
        return None
    finding = describe_mismatch(result, refined)
    return replace(finding, reason=f"A table nearby gives its operands to more digits. {finding.reason}")


def _check_quantity(result: Calculation, source: Calculation, diagnosis: Diagnosis) -> Finding | None:
    """Identify `source` with a formula of the printout, by equal operands and an equal value."""
    state, number = diagnosis.state, result.printed_number
    if state is None or number is None:
        return None
    operands = {operand.value for operand in source.numbers}
    values = {
        binding.quantity: binding.value for binding in state.printed_numbers if binding.value in operands
    }
    if sum(operand.digit_count >= MIN_DISTINCTIVE_DIGITS for operand in source.numbers) < 2:
        return None
    face_value = next(source.evaluate_ranges(lambda operand: Range.from_point(operand.value)))
    for rule in state.ranges.network.rules:
        if rule.is_inverse or {values.get(quantity) for quantity in rule.inputs} != operands:
            continue
        if not rule.bound_target(lambda quantity: Range.from_point(values[quantity])).overlaps_range(
            face_value
        ):
            continue
        ranges = diagnosis.checker.narrow_without_conventions(state)
        if isinstance(ranges, RangeConflict) or ranges[rule.target].overlaps_range(
            number.widen_for_padding().range
        ):
            return None
        route = diagnosis.checker.deduce_values(state, ACCURACY_COSTS, ranges).paths.get(rule.target)
        line = min(item.printed_number.line for item in state.printed_numbers if item.quantity in rule.inputs)
        reason = (
            f"It is the {rule.target.name} at line {line}, which the rest of that printout confines to "
            f"{format_range(ranges[rule.target], 6)}."
        )
        return Finding(result.line, result.text, WRONG, None if route is None else route.value, reason)
    return None
