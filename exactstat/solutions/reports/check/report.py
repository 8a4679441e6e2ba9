"""The report of `check`: one `path:line:column: verdict: message` entry for each finding, then a summary."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from exactstat.errors import format_list
from exactstat.printouts.findings import WRONG, Finding
from exactstat.render.document import (
    Block,
    Code,
    Diagnostic,
    ItemList,
    Listing,
    Paragraph,
    Strong,
    Table,
    Text,
    Tone,
)
from exactstat.solutions.reports.audit import format_count
from exactstat.solutions.reports.check.records import (
    VERDICTS,
    DisplayRecord,
    FileRecord,
    RunRecord,
    StepRecord,
)
from exactstat.solutions.reports.check.steps import (
    TONES,
    describe_cause,
    describe_completion,
    describe_evidence,
    describe_statement,
)
from exactstat.solutions.value_formatting import format_decimal

# These limits keep the report to one screen, excluding refutations.
MAX_GROUP_COUNT = 4
MAX_LOCATION_COUNT = 6
MAX_MESSAGE_LENGTH = 150

GROUPED_VERDICTS = {"conditional step": ("conditional",), "unread or undecided step": ("unread", "undecided")}
# Causes that differ only in a name form one group, which has this message.
CAUSE_TEMPLATES = {
    re.compile(r"The meaning of (.+) is not known|^(\S+) is not declared"): "Symbols to declare: {}.",
    re.compile(r"^(\S*\w) is not read(?: here)?\.$"): "Notation that is not read: {}.",
}
UNREFUTED_MISTAKE_MESSAGE = "It is marked as a mistake, but every step is proved."


def build_report(run: RunRecord, digits: int) -> list[Block]:
    """Return the refutations of `run` in detail, then its other findings grouped by cause."""
    displays = [*file.displays for file in run.files]
    findings = [*file.findings for file in run.files]
    blocks: list[Block] = [*_describe_false_claims(file, digits) for file in run.files]
    blocks += (
        _build_entry(
            _format_location(step), "proved", describe_statement(step), "good", [*describe_completion(step)]
        )
        for step in (*display.steps for display in displays)
        if step.completion and step.verdict == "proved"
    )
    blocks += describe_errors(run)
    if rounding_findings := [finding for finding in findings if finding.verdict != WRONG]:
        other_locations = _list_other_locations(
            [(finding.path, finding.line) for finding in rounding_findings]
        )
        message = (
            f"{rounding_findings[0].printed} follows only from a rounded intermediate value.{other_locations}"
        )
        blocks.append(
            _build_entry(
                f"{rounding_findings[0].path}:{rounding_findings[0].line}:1",
                rounding_findings[0].verdict,
                message,
            )
        )
    steps = [*display.steps for display in displays if display.verdict != "proved"]
    omissions = []
    for noun, verdicts in GROUPED_VERDICTS.items():
        groups = _group_by_cause(step for step in steps if step.verdict in verdicts)
        blocks += map(_describe_group, groups[:MAX_GROUP_COUNT])
        if omitted_count := sum(map(len, groups[MAX_GROUP_COUNT:])):
            omissions.append(format_count(omitted_count, noun))
    if omissions:
        hint: Text = ["See every step with ", Code("--verbose"), " or ", Code("-o notes.html"), "."]
        blocks.append(Paragraph([f"Not shown: {format_list(omissions)}. ", hint]))
    return [*blocks, build_summary(run)]


def build_verbose_report(run: RunRecord, digits: int) -> list[Block]:
    """Return the parsed statement and the evidence for every step of `run`, in file order."""
    blocks: list[Block] = []
    for file in run.files:
        for display in file.displays:
            if display.new_givens:
                blocks += [Paragraph("Given:"), ItemList(display.new_givens)]
            blocks += (describe_step(step, digits, is_mistake=display.is_mistake) for step in display.steps)
            if display.is_mistake:
                blocks += describe_refutations(display, digits)
        blocks += (describe_finding(finding, digits) for finding in file.findings)
    blocks += describe_errors(run)
    if len(run.files) > 1:
        blocks.append(build_file_table(run.files))
    if run.skipped_paths:
        blocks.append(
            Paragraph(f"Passed over: {format_list(run.skipped_paths, max_count=len(run.skipped_paths))}.")
        )
    return [*blocks, build_summary(run)]


def build_givens_report(run: RunRecord) -> list[Block]:
    blocks: list[Block] = []
    for suggestion in (*(file.suggestions or ()) for file in run.files):
        location_text = f"after line {suggestion.line}" if suggestion.line else "before the first paragraph"
        title = f" ({suggestion.heading})" if suggestion.heading else ""
        blocks += [Diagnostic(f"{suggestion.path}, {location_text}{title}:"), Listing(suggestion.text)]
    if not blocks:
        blocks.append(Paragraph("There are no inferred declarations to paste."))
    return [*blocks, *describe_errors(run), build_summary(run)]


def _describe_false_claims(file: FileRecord, digits: int) -> list[Diagnostic]:
    """Return the refuted steps and the wrong numbers of `file`, in order of path and line."""
    entries = [
        (display.path, display.start.line, entry)
        for display in file.displays
        for entry in describe_refutations(display, digits)
    ]
    entries += (
        (finding.path, finding.line, describe_finding(finding, digits))
        for finding in file.findings
        if finding.verdict == WRONG
    )
    return [entry for *_, entry in sorted(entries, key=lambda item: item[:2])]


def describe_step(step: StepRecord, digits: int, *, is_mistake: bool = False) -> Diagnostic:
    details = list(describe_evidence(step, digits))
    location, statement = _format_location(step), describe_statement(step)
    if is_mistake and step.verdict == "refuted":
        return _build_entry(location, "refuted as intended", statement, "plain", details)
    return _build_entry(location, step.verdict, statement, TONES[step.verdict], details)


def describe_refutations(display: DisplayRecord, digits: int) -> Iterator[Diagnostic]:
    if display.verdict != "refuted":
        return
    if display.is_mistake:
        location = f"{display.path}:{display.start.line}:{display.start.column}"
        yield _build_entry(location, "not refuted", UNREFUTED_MISTAKE_MESSAGE, "bad")
        return
    for step, next_step in pairwise([*display.steps, None]):
        if step and step.verdict == "refuted" and not step.repeats_previous:
            entry = describe_step(step, digits)
            if next_step and next_step.repeats_previous:
                remark = (
                    f"The right side is the faulty expression: the next step (line {next_step.location.line})"
                    " fails too, and the chain holds without it."
                )
                entry = Diagnostic(entry.title, [Paragraph(remark), *entry.blocks], entry.tone)
            yield entry


def describe_finding(finding: Finding, digits: int) -> Diagnostic:
    """Return the diagnostic for an audit `finding`. It has no column, so column 1 is reported."""
    message = describe_correction(finding, digits)
    tone: Tone = "bad" if finding.verdict == WRONG else "warning"
    details = [Paragraph(finding.reason)]
    return _build_entry(f"{finding.path}:{finding.line}:1", finding.verdict, message, tone, details)


def describe_correction(finding: Finding, digits: int) -> Text:
    message: list[Text] = [finding.printed]
    if finding.expected is not None:
        message += [
            " should be ",
            format_decimal(finding.expected, digits),
            "%" * finding.printed.endswith("%"),
        ]
    if finding.rivals:
        message.append(f", or else {format_list(finding.rivals, 'or', max_count=4)} is wrong")
    return message


def describe_errors(run: RunRecord) -> Iterator[Diagnostic]:
    for item in run.errors:
        match = re.fullmatch(r"(.+?), line (\d+), column (\d+): (.*)", item.error, re.DOTALL)
        location, message = (":".join(match.groups()[:3]), match[4]) if match else (item.path, item.error)
        yield _build_entry(location, "error", message, "bad")


def _build_entry(
    location: str, verdict: str, message: Text, tone: Tone = "warning", details: Sequence[Block] = ()
) -> Diagnostic:
    return Diagnostic([f"{location}: ", Strong(verdict, tone), ": ", message], details, tone)


def _format_location(step: StepRecord) -> str:
    return f"{step.path}:{step.location.line}:{step.location.column}"


def _group_by_cause(steps: Iterable[StepRecord]) -> list[list[StepRecord]]:
    """Return the groups of `steps`, the largest first."""
    groups: dict[tuple[str, ...], list[StepRecord]] = {}
    for step in steps:
        cause, _ = _generalize_cause(step)
        # A cause that cites a line number is specific to its file.
        groups.setdefault((step.verdict, cause, step.path * ("line " in cause)), []).append(step)
    return sorted(groups.values(), key=len, reverse=True)


def _generalize_cause(step: StepRecord) -> tuple[str, str]:
    """Return the cause of `step` as a template and its argument, which is empty if no template matches."""
    cause = describe_cause(step)
    for pattern, template in CAUSE_TEMPLATES.items():
        if match := pattern.search(cause):
            return template, match[match.lastindex or 0]
    return cause, ""


def _describe_group(steps: Sequence[StepRecord]) -> Diagnostic:
    first, message = steps[0], describe_cause(steps[0])
    names = Counter(name for _, name in map(_generalize_cause, steps))
    if len(names) > 1:
        names_by_frequency = (name for name, _ in names.most_common())
        message = _generalize_cause(first)[0].format(
            format_list(names_by_frequency, max_count=MAX_LOCATION_COUNT)
        )
    if len(message) > MAX_MESSAGE_LENGTH:
        message = message[:MAX_MESSAGE_LENGTH].rpartition(" ")[0] + " …"
    other_locations = _list_other_locations([(step.path, step.location.line) for step in steps])
    return _build_entry(_format_location(first), first.verdict, message + other_locations)


def _list_other_locations(locations: Sequence[tuple[str, int]]) -> str:
    """Return the count of `locations`, their lines in the first file, and the count of other files."""
    if len(locations) == 1:
        return ""
    first_path = locations[0][0]
    lines = list(dict.fromkeys(str(line) for path, line in locations if path == first_path))
    text = f"line{'s' * (len(lines) > 1)} {', '.join(lines[:MAX_LOCATION_COUNT])}"
    text += ", …" * (len(lines) > MAX_LOCATION_COUNT)
    if other_count := len({path for path, _ in locations}) - 1:
        text += f"; {format_count(other_count, 'other file')}"
    return f" ({len(locations)} times: {text})"


def build_file_table(files: Sequence[FileRecord]) -> Table:
    rows: list[list[Text]] = [
        [file.path, Strong(file.verdict, TONES[file.verdict]), _count_steps([file])] for file in files
    ]
    return Table(["File", "Verdict", "Steps"], rows)


def build_summary(run: RunRecord) -> Paragraph:
    files = run.files
    sentences = [f"Steps: {_count_steps(files)}."]
    if finding_counts := Counter(finding.verdict for file in files for finding in file.findings):
        sentences.append(
            f"Printed numbers: {format_list(f'{n} {name}' for name, n in finding_counts.items())}."
        )
    unchecked = [
        (sum(file.skipped_count for file in files), "skipped block", ""),
        (sum(file.non_claim_count for file in files), "display", " with no claim"),
    ]
    if parts := [format_count(count, noun) + suffix for count, noun, suffix in unchecked if count]:
        sentences.append(f"Not checked: {format_list(parts)}.")
    if len(files) != 1 or run.errors:
        counts = Counter[str](file.verdict for file in files) + Counter({"not checked": len(run.errors)})
        parts = [f"{counts[name]} {name}" for name in (*VERDICTS, "not checked") if counts[name]]
        sentences.append(f"Files: {format_list(parts) or 'none with a step'}.")
    return Paragraph([Strong(f"{run.verdict.capitalize()}.", TONES[run.verdict]), " ", " ".join(sentences)])


def _count_steps(files: Iterable[FileRecord]) -> str:
    counts = Counter(
        "refuted as intended" if display.is_mistake and step.verdict == "refuted" else step.verdict
        for file in files
        for display in file.displays
        for step in display.steps
    )
    parts = [
        format_count(counts[name], name) if name in ("definition", "premise") else f"{counts[name]} {name}"
        for name in (*VERDICTS, "refuted as intended")
        if counts[name]
    ]
    return format_list(parts) or "none"
