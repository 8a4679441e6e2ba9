"""The report of an audit."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from exactstat.errors import format_list
from exactstat.printouts.findings import WRONG, Audit, Finding, Remark, Unchecked
from exactstat.render.document import Block, Document, Heading, ItemList, Note, Paragraph, Strong, Text
from exactstat.solutions.value_formatting import format_decimal


def build_audit_report(audit: Audit, name: str, digits: int) -> Document:
    blocks = [
        Paragraph(_build_verdict(audit)),
        *(build_finding_note(finding, digits) for finding in audit.findings),
    ]
    if audit.remarks:
        blocks += [Heading("How the tables were read"), build_remark_list(audit.remarks)]
    if audit.unchecked:
        blocks += [Heading("Not checked"), ItemList(list(_group_by_reason(audit.unchecked)))]
    return Document(f"Audit of {name}", blocks)


def build_finding_note(finding: Finding, digits: int) -> Block:
    others = f", or else {format_list(finding.rivals, 'or', max_count=4)}," if finding.rivals else ""
    verdict = "wrong" if finding.verdict == WRONG else "a carried rounding"
    title: list[Text] = [f"Line {finding.line}: {finding.printed}{others} is {verdict}"]
    if finding.expected is not None:
        joint = f". If {finding.printed} is, it" if finding.rivals else ", and"
        title += [
            f"{joint} should be ",
            format_decimal(finding.expected, digits),
            "%" * finding.printed.endswith("%"),
        ]
    return Note(title, [Paragraph(finding.reason)], "bad" if finding.verdict == WRONG else "warning")


def build_remark_list(remarks: Sequence[Remark]) -> Block:
    return ItemList([f"Line {remark.line}: {remark.text}" for remark in remarks])


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _build_verdict(audit: Audit) -> Text:
    wrong = sum(finding.verdict == WRONG for finding in audit.findings)
    carried = len(audit.findings) - wrong
    if not audit.checked and not audit.is_undecided:
        return [
            Strong("Nothing could be checked.", "warning"),
            " An audit needs a table of tests or estimates, a calculation, a tail area or a reported result.",
        ]
    unchecked = sum(item.count for item in audit.unchecked)
    counts = f" Checked: {format_count(audit.checked, 'number')}. Not checked: {unchecked:,}."
    counts += f" Carried roundings: {carried}." if carried else ""
    if wrong:
        return [Strong(f"{format_count(wrong, 'number')} cannot be right.", "bad"), counts]
    if audit.is_undecided:
        return [
            Strong("Undecided: a table's numbers conflict, and no few of them explain it.", "warning"),
            counts,
        ]
    if audit.remarks:
        caution = " Some numbers agree only under an unusual convention, which is given below."
        return [Strong("No number is sure to be wrong.", "warning"), caution, counts]
    return [Strong("No wrong number was found.", "good"), counts]


def _group_by_reason(unchecked: Sequence[Unchecked]) -> Iterator[str]:
    for reason in dict.fromkeys(item.reason for item in unchecked):
        by_line = groupby((item for item in unchecked if item.reason == reason), key=lambda item: item.line)
        line_numbers = [f"line {line} ({'; '.join(item.text for item in items)})" for line, items in by_line]
        yield f"Because {reason}: {format_list(line_numbers, max_count=60)}."
