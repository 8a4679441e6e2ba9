"""Fill the blanks of a document's tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.value import Rational, Value
from exactstat.documents.model import SourceDocument
from exactstat.errors import InputError
from exactstat.printouts.constraints.constraint_set import Binding, create_quantity
from exactstat.printouts.diagnosis.consistency import Checker, ConsistentState, SearchLimitError
from exactstat.printouts.diagnosis.derivation_paths import deduce_targets
from exactstat.printouts.diagnosis.explanations import list_findings
from exactstat.printouts.diagnosis.handouts import ParsedHandout, parse_handout
from exactstat.printouts.diagnosis.information_criteria import fill_information_criterion
from exactstat.printouts.findings import (
    NO_FORMULA,
    UNREADABLE,
    UNRECOGNISED,
    Finding,
    Remark,
    relocate_finding,
)
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber, get_significance_codes
from exactstat.printouts.source_view import SourceView, build_views
from exactstat.printouts.table_parser.lines import parse_lines
from exactstat.printouts.table_parser.normalization import DecimalMark
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.solver.derivation_paths import DerivationPath
from exactstat.relations.solver.network import Quantity, QuantityKind
from exactstat.relations.solver.propagation import RangeConflict, narrow_counts

MAX_ENUMERATED_COUNTS = 8
MAX_ALTERNATIVE_COUNT = 40

NOT_DETERMINED = "the printout does not determine it"
TOO_MANY_CONVENTIONS = "its table leaves too many conventions open"
CONTRADICTED = "the numbers of its printout contradict each other"


@dataclass(frozen=True)
class FilledBlank:
    """`value` and `range` are in the printed unit. A significance code has only `code`."""

    printed_number: PrintedNumber
    quantity: Quantity | None = None
    value: Value | None = None
    range: Range | None = None
    route: DerivationPath | None = None
    code: str | None = None
    unfilled_reason: str = ""


@dataclass
class Completion:
    tables: list[PrintedTable]
    blanks: list[FilledBlank] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    get_file_line: Callable[[int], int] = int
    """Maps the line of a table or of a blank to a line of the file. They differ in a notebook."""

    @property
    def is_contradictory(self) -> bool:
        return any(blank.unfilled_reason == CONTRADICTED for blank in self.blanks)


def complete_document(document: SourceDocument, decimal: DecimalMark | None = None) -> Completion:
    view = build_views(document)[0]
    handouts = parse_handout(parse_lines(view.text), decimal)
    completion, *alternatives = map(_complete_handout, handouts)
    for alternative in alternatives:
        for blank, other in zip(completion.blanks, alternative.blanks, strict=False):
            if blank.value != other.value and other.unfilled_reason != CONTRADICTED:
                raise _build_separator_error(view, handouts[0], blank.printed_number.line)
    completion.get_file_line = view.get_file_line
    completion.findings = [relocate_finding(finding, view) for finding in completion.findings]
    completion.remarks = [
        Remark(view.get_file_line(remark.line), remark.text) for remark in completion.remarks
    ]
    return completion


def _build_separator_error(view: SourceView, handout: ParsedHandout, blank_line: int) -> InputError:
    examples = handout.normalized_text.ambiguous_lines
    line = min(examples, key=lambda line: abs(line - blank_line))
    number = examples[line]
    return InputError(
        f"The separator in {number}, in the table at line {view.get_file_line(line)}, could mark decimals "
        "or thousands, and the answers depend on it. Name the decimal mark: --decimal . or --decimal ,"
    )


def _complete_handout(handout: ParsedHandout) -> Completion:
    contents = handout.contents
    completion = Completion(
        contents.tables,
        [FilledBlank(number, unfilled_reason=UNRECOGNISED) for number in contents.unassigned_blanks],
    )
    for printout in handout.printouts:
        diagnosis = printout.diagnosis
        numbers = [*table.blanks for table in printout.tables]
        if not numbers:
            continue
        completion.findings += list_findings(diagnosis)
        if diagnosis.state is None or diagnosis.erroneous_values:
            completion.blanks += [FilledBlank(number, unfilled_reason=CONTRADICTED) for number in numbers]
            continue
        blanks, state = _fill_unambiguous(diagnosis.checker, diagnosis.state)
        filled = {blank.printed_number: blank for blank in blanks}
        if criterion := fill_information_criterion(printout):
            marker, name, value, allowed = criterion
            filled[marker] = FilledBlank(marker, create_quantity(name, "", QuantityKind.REAL), value, allowed)
        unassigned = {number for table in printout.tables for row in table.rows for number in row.unassigned}
        for number in numbers:
            completion.blanks.append(
                filled.get(number)
                or FilledBlank(number, unfilled_reason=UNREADABLE if number in unassigned else NO_FORMULA)
            )
        completion.remarks += _list_assumptions(
            state, [blank.route for blank in filled.values() if blank.route]
        )
    completion.blanks.sort(key=lambda blank: blank.printed_number.location)
    completion.remarks = sorted(set(completion.remarks))
    return completion


def _fill_unambiguous(
    checker: Checker, state: ConsistentState
) -> tuple[Sequence[FilledBlank], ConsistentState]:
    """Fill each blank on which all open conventions agree, and return the state that gives the values."""
    try:
        (state, _), *alternatives = _find_open_states(checker, state)
    except SearchLimitError:
        return [
            FilledBlank(blank.printed_number, blank.quantity, unfilled_reason=TOO_MANY_CONVENTIONS)
            for blank in _fill_blanks(checker, state)
        ], state
    blanks = list(_fill_blanks(checker, state))
    for alternative, question in alternatives:
        reason = f"it depends on {question or 'a convention'}, which the printout does not state"
        others = {blank.printed_number: blank for blank in _fill_blanks(checker, alternative)}
        blanks = [_merge_blanks(blank, others.get(blank.printed_number), reason) for blank in blanks]
    return blanks, state


def _find_open_states(checker: Checker, state: ConsistentState) -> list[tuple[ConsistentState, str]]:
    """Return the consistent states with the fewest unusual conventions, each with its open question.

    If the numbers reject a default, the search stopped at the first remedy, and any other may be as good.
    """

    def count_unusual(candidate: ConsistentState) -> int:
        return sum(
            convention is not choice.conventions[0] and not convention.is_likely
            for choice, convention in candidate.conventions.items()
        )

    trials = [
        (choice, convention)
        for choice, adopted in state.conventions.items()
        for convention in choice.conventions
        if convention is not adopted
        # Later conventions of the choice that was settled only weaken the adopted one.
        and (convention.is_likely or (count_unusual(state) and convention is choice.conventions[0]))
    ]
    if len(trials) > MAX_ALTERNATIVE_COUNT:
        raise SearchLimitError
    outcomes = (
        (checker.check_under(state.printed_numbers, choice, convention), choice.question)
        for choice, convention in trials
    )
    states = [(state, ""), *((item, text) for item, text in outcomes if isinstance(item, ConsistentState))]
    min_count = min(count_unusual(candidate) for candidate, _ in states)
    return [entry for entry in states if count_unusual(entry[0]) == min_count]


def _merge_blanks(blank: FilledBlank, alternative: FilledBlank | None, unfilled_reason: str) -> FilledBlank:
    """`alternative` is the same blank under another convention. The range must hold under both."""
    if alternative is None or alternative.unfilled_reason == CONTRADICTED:
        return blank
    both = blank.range and alternative.range and blank.range | alternative.range
    is_same = (
        blank.range.overlaps_range(alternative.range)
        if blank.range and alternative.range
        else blank.code == alternative.code
    )
    if blank.unfilled_reason or (is_same and not alternative.unfilled_reason):
        return replace(blank, range=both)
    return FilledBlank(blank.printed_number, blank.quantity, range=both, unfilled_reason=unfilled_reason)


def _fill_blanks(checker: Checker, state: ConsistentState) -> Iterator[FilledBlank]:
    targets = [
        binding for binding in checker.constraints.bindings if binding.printed_number.form is NumberForm.BLANK
    ]
    quantities = [binding.quantity for binding in targets]
    deduction = deduce_targets(checker, state, quantities)
    if any(binding.quantity not in deduction.paths for binding in targets):
        counts = [binding.quantity for binding in targets if binding.quantity.kind is QuantityKind.COUNT]
        tails = (rule for rule in state.ranges.network.rules if rule.form.has_tail)
        counts += [
            quantity for rule in tails for quantity in rule.inputs if quantity.kind is QuantityKind.COUNT
        ]
        pinned = narrow_counts(state.ranges, list(dict.fromkeys(counts))[:MAX_ENUMERATED_COUNTS])
        if isinstance(pinned, RangeConflict):
            yield from (
                FilledBlank(binding.printed_number, binding.quantity, unfilled_reason=CONTRADICTED)
                for binding in targets
            )
            return
        deduction = deduce_targets(checker, state, quantities, pinned)

    def get_narrowest_range(quantity: Quantity) -> Range:
        route = deduction.paths.get(quantity)
        return deduction.ranges[quantity] if route is None else deduction.ranges[quantity] & route.range

    for binding in targets:
        yield _build_blank(
            binding,
            deduction.paths.get(binding.quantity),
            get_narrowest_range(binding.quantity),
            binding.quantity in deduction.magnitudes,
        )
    for number, p in checker.constraints.codes:
        if number.form is NumberForm.BLANK:
            codes = get_significance_codes(get_narrowest_range(p))
            yield (
                FilledBlank(number, p, code=codes[0])
                if len(codes) == 1
                else FilledBlank(number, p, unfilled_reason=NOT_DETERMINED)
            )


def _build_blank(
    binding: Binding, route: DerivationPath | None, within: Range, has_size: bool
) -> FilledBlank:
    printed = within * Range.from_point(binding.scale)
    if route is None:
        unfilled_reason = "the printout gives its size, but not its sign" if has_size else NOT_DETERMINED
        return FilledBlank(
            binding.printed_number, binding.quantity, range=printed, unfilled_reason=unfilled_reason
        )
    return FilledBlank(
        binding.printed_number, binding.quantity, route.value * Rational(binding.scale), printed, route
    )


def _list_assumptions(state: ConsistentState, routes: list[DerivationPath]) -> Iterator[Remark]:
    """List the unverified or unusual conventions on which the answers depend."""
    steps = {step for route in routes for step in (route, *route.ancestors)}
    relations = {step.rule.relation for step in steps if step.rule}
    relations.update(
        rule.relation for step in steps if step.equation_solution for rule, _ in step.equation_solution.steps
    )
    quantities = {step.quantity for step in steps}
    for choice, convention in state.conventions.items():
        is_used = not relations.isdisjoint(convention.relations) or any(
            item in quantities for item, _ in convention.settings
        )
        if convention.remark and (is_used or convention is not choice.conventions[0]):
            yield Remark(choice.line, convention.remark)
