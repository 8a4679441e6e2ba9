"""Find the numbers of a document that cannot be right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactstat.documents.model import SourceDocument
from exactstat.printouts.arithmetic_checker.checker import check_arithmetic
from exactstat.printouts.arithmetic_checker.evidence import Evidence, find_miscopied_numbers
from exactstat.printouts.arithmetic_checker.reported_results import check_reported_results
from exactstat.printouts.arithmetic_checker.table_lookups import extract_table_lookups
from exactstat.printouts.diagnosis.explanations import list_findings
from exactstat.printouts.diagnosis.handouts import ParsedHandout, parse_handout
from exactstat.printouts.diagnosis.information_criteria import check_information_criteria
from exactstat.printouts.diagnosis.linking import Printout
from exactstat.printouts.findings import (
    NO_FORMULA,
    UNREADABLE,
    UNRECOGNISED,
    WRONG,
    Audit,
    Remark,
    Unchecked,
    relocate_finding,
)
from exactstat.printouts.printed_numbers import NUMBER, NumberForm, PrintedNumber
from exactstat.printouts.source_view import SourceView, build_views
from exactstat.printouts.table_parser.headers import TableKind
from exactstat.printouts.table_parser.lines import PrintedLine, parse_lines
from exactstat.printouts.table_parser.normalization import DecimalMark
from exactstat.printouts.unchecked import find_unchecked_numbers

NOT_DETERMINED = "nothing else in the printout determines it"
UNPARSED = "it could not be read as a number"
TOO_MANY_CONFLICTS = "so many numbers of its table conflict that the table may have been misread"


def audit_document(document: SourceDocument, decimal: DecimalMark | None = None) -> Audit:
    """Audit every file of `document`. Wrong numbers come first, then by file and line."""
    total = Audit()
    for view in build_views(document):
        result = _audit_view(view, decimal)
        total.checked += result.checked
        total.is_undecided |= result.is_undecided
        total.findings += (relocate_finding(finding, view) for finding in result.findings)
        total.remarks += (Remark(view.get_file_line(item.line), item.text) for item in result.remarks)
        total.unchecked += (
            replace(item, line=view.get_file_line(item.line), text=view.relocate_references(item.text))
            for item in result.unchecked
        )
    total.findings.sort(key=lambda finding: finding.verdict != WRONG)
    return total


def _audit_view(view: SourceView, decimal: DecimalMark | None) -> Audit:
    text = view.text
    handout = parse_handout(parse_lines(text), decimal)[0]
    result = Audit()
    for printout in handout.printouts:
        _check_printout(printout, result)
    result.unchecked += map(_describe_unrecognised, handout.contents.unrecognised)
    lines = handout.normalized_text.lines
    evidence = Evidence(lines, [printout.diagnosis for printout in handout.printouts])
    check_arithmetic(view, [*view.formulas, *extract_table_lookups(lines)], evidence, result)
    check_reported_results(lines, result)
    result.findings += find_miscopied_numbers(evidence, _get_tabular_lines(handout))

    # A number in a table's cell or beside a label may also end a calculation, and is reported once.
    ordered = sorted(result.findings, key=lambda finding: (finding.verdict != WRONG, finding.line))
    once = {(finding.line, finding.printed): finding for finding in reversed(ordered)}
    result.findings = [finding for finding in ordered if once[finding.line, finding.printed] is finding]
    result.judged.update(once)
    unjudged = (item for item in result.unchecked if (item.line, item.text) not in result.judged)
    result.unchecked = sorted([*unjudged, *_find_unparsed(text, handout, result)], key=lambda item: item.line)
    result.remarks = sorted(set(result.remarks))
    return result


def _get_tabular_lines(handout: ParsedHandout) -> set[int]:
    contents = handout.contents
    return {
        *(line.number for run in contents.unrecognised if len(run) > 1 for line in run),
        *(row.line for table in contents.tables for row in table.rows),
    }


def _find_unparsed(text: str, handout: ParsedHandout, result: Audit) -> Iterator[Unchecked]:
    contents = handout.contents
    taken = [
        *result.judged,
        *result.operands,
        *((item.line, item.text) for item in result.unchecked),
        *((number.line, number.text) for table in contents.tables for number in table.printed_numbers),
    ]
    lines = {*(line.number, *line.cell_lines) for run in contents.unrecognised for line in run}
    headings = {table.line for table in contents.tables if table.rows[0].line != table.line}
    return find_unchecked_numbers(text, taken, lines | headings)


def _describe_unrecognised(lines: Sequence[PrintedLine]) -> Unchecked:
    first, last = lines[0], lines[-1]
    extent = f", and on to line {last.number}" if last.number > first.number else ""
    count = sum(len(re.findall(rf"(?<![\w.]){NUMBER}", line.text)) for line in lines)
    return Unchecked(first.number, " ".join(first.text.split())[:50] + extent, UNRECOGNISED, count)


def _check_printout(printout: Printout, result: Audit) -> None:
    diagnosis = printout.diagnosis
    checked = {binding.printed_number for binding in diagnosis.list_checked_bindings()}
    criteria, criteria_findings = check_information_criteria(printout)
    checked.update(criteria)
    result.checked += len(checked)
    result.findings += [*list_findings(diagnosis), *criteria_findings]
    result.remarks += [*printout.remarks, *_list_remarks(printout)]
    result.is_undecided |= diagnosis.state is None

    reasons: dict[PrintedNumber, str] = {
        binding.printed_number: NOT_DETERMINED if diagnosis.state else TOO_MANY_CONFLICTS
        for binding in diagnosis.checker.bindings
    }
    for table in printout.tables:
        for number in (number for row in table.rows for number in row.unassigned):
            reasons[number] = UNREADABLE if number.is_stated else UNPARSED
        result.unchecked += (
            Unchecked(number.line, number.text, reasons.get(number, NO_FORMULA))
            for number in table.printed_numbers
            if number.form is not NumberForm.BLANK and number not in checked
            if table.kind is not TableKind.EQUATION or not checked.isdisjoint(table.printed_numbers)
        )


def _list_remarks(printout: Printout) -> Iterator[Remark]:
    state = printout.diagnosis.state
    for choice, convention in state.conventions.items() if state else ():
        if convention.remark and convention is not choice.conventions[0]:
            yield Remark(choice.line, convention.remark)
