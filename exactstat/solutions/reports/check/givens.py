"""Turn the inferred declarations of a document into given blocks that can be pasted into it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from exactstat.documents import model as documents
from exactstat.errors import InputError
from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.steps import Step
from exactstat.proofs.verdicts import CheckedFile, StepFinding
from exactstat.solutions.reports.check.records import GivenSuggestion
from exactstat.solutions.reports.check.steps import describe_origin

# After this many attempts to remove single declarations, the whole block of a section is removed.
MAX_ROUND_COUNT = 3

type DocumentChecker = Callable[[documents.SourceDocument], CheckedFile]


@dataclass(eq=False)
class _Section:
    """The blocks after `anchor`, a heading or a given block, up to the next one."""

    anchor: documents.SourceHeading | documents.GivenBlock | None
    heading: str
    level: int
    parent: _Section | None
    first_display: documents.MathBlock | None = None
    findings: list[StepFinding] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)

    def list_ancestors(self) -> list[_Section]:
        """Return the sections whose given lines are in scope, outermost first and ending with `self`."""
        return [*(self.parent.list_ancestors() if self.parent else ()), self]


def suggest_givens(
    document: documents.SourceDocument, checked_file: CheckedFile, check: DocumentChecker
) -> tuple[GivenSuggestion, ...]:
    """Return blocks with which `check` accepts `document`, refutes the same steps and loses no proof.

    A given line is authoritative, so it can turn a step that was only conditional into a refuted one.
    """
    sections = _split_sections(document, checked_file)
    candidates = {section: list(_list_candidates(section.findings)) for section in sections}
    round_count = 0
    while True:
        for section in sections:
            _select_declarations(section, candidates[section], document, check)
        if not any(section.declarations for section in sections):
            return ()
        try:
            regressions = _find_regressions(checked_file, check(_insert_givens(document, sections)))
        except InputError:
            return ()
        if not regressions:
            return tuple(_build_suggestion(item, document) for item in sections if item.declarations)
        round_count += 1
        removals = [
            _remove_candidates(finding, section, candidates, round_count)
            for section in sections
            for finding in section.findings
            if finding.step in regressions
        ]
        if not any(removals):
            return ()


def _split_sections(document: documents.SourceDocument, checked_file: CheckedFile) -> list[_Section]:
    findings = {id(block.block.math): block.findings for block in checked_file.blocks}
    sections = [_Section(None, "", -1, None)]
    for block in document.blocks:
        current = sections[-1]
        match block:
            case documents.SourceHeading(level=level, parts=parts):
                parent = [item for item in current.list_ancestors() if item.level < level][-1]
                title = "".join(part if isinstance(part, str) else f"${part.text}$" for part in parts)
                sections.append(_Section(block, title, level, parent))
            case documents.GivenBlock():
                sections.append(_Section(block, current.heading, current.level, current))
            case documents.Sentence(parts=parts):
                for math in parts:
                    if isinstance(math, documents.MathBlock) and id(math) in findings:
                        current.first_display = current.first_display or math
                        current.findings += findings[id(math)]
    return sections


def _list_candidates(findings: Sequence[StepFinding]) -> Iterator[Declaration]:
    """Yield the declarations of `findings` in order of preference, each after its dependencies.

    Those of a conditional step are excluded, since they would assume its condition for all steps.
    """
    interpretations = [
        finding.interpretation
        for finding in findings
        if finding.interpretation
        and finding.interpretation.statement
        and finding.interpretation.category in ("usual", "conventional")
        and finding.verdict not in ("conditional", "unread")
    ]
    interpretations.sort(
        key=lambda item: (
            not any(" : random " in declaration.text for declaration in item.declarations),
            any(entry.can_be_free and ":=" not in entry.text for entry in item.declarations),
        )
    )
    yield from dict.fromkeys(entry for item in interpretations for entry in item.declarations if entry.text)


def _select_declarations(
    section: _Section,
    candidates: Sequence[Declaration],
    document: documents.SourceDocument,
    check: DocumentChecker,
) -> None:
    """Keep each candidate that is valid after those before it, and before the document's own given lines."""
    structure_document = replace(document, blocks=tuple(_iterate_structure(document)))
    ancestors = section.list_ancestors()
    section.declarations = []
    for candidate in candidates:
        declarations = [*item.declarations for item in ancestors]
        if any(
            item.text == candidate.text or (item.key.base and item.key == candidate.key)
            for item in declarations
        ):
            continue
        section.declarations.append(candidate)
        try:
            check(_insert_givens(structure_document, ancestors))
        except InputError:
            section.declarations.pop()


def _iterate_structure(document: documents.SourceDocument) -> Iterator[documents.Block]:
    for previous, block in zip((None, *document.blocks), document.blocks, strict=False):
        if isinstance(block, documents.GivenBlock) and isinstance(previous, documents.Directive):
            yield previous
        if isinstance(block, documents.SourceHeading | documents.GivenBlock):
            yield block


def _insert_givens(
    document: documents.SourceDocument, sections: Sequence[_Section]
) -> documents.SourceDocument:
    insertions = {
        id(section.anchor): documents.GivenBlock(
            "\n".join(declaration.text for declaration in section.declarations), math.span, math.macros
        )
        for section in sections
        if section.declarations and (math := section.first_display)
    }
    blocks = (item for block in (None, *document.blocks) for item in (block, insertions.get(id(block))))
    return replace(document, blocks=tuple(filter(None, blocks)))


def _find_regressions(before: CheckedFile, after: CheckedFile) -> set[Step]:
    """Return the steps of `before` that gain or lose a refutation in `after`, or lose a proof."""
    verdicts = {
        (item.step.path, item.step.location, item.step.source): item.verdict for item in after.findings
    }
    return {
        finding.step
        for finding in before.findings
        if (verdict := verdicts.get((finding.step.path, finding.step.location, finding.step.source)))
        != finding.verdict
        and (finding.verdict in ("proved", "refuted") or verdict == "refuted")
    }


def _remove_candidates(
    finding: StepFinding, section: _Section, candidates: dict[_Section, list[Declaration]], round_count: int
) -> bool:
    """Remove the last declaration that `finding` uses from `candidates`, or else all in scope.

    Return whether any was removed.
    """
    declarations = [(owner, item) for owner in section.list_ancestors() for item in owner.declarations]
    keys = {item.key for item in finding.interpretation.declarations} if finding.interpretation else set()
    used_declarations = [(owner, item) for owner, item in declarations if item.key in keys and item.key.base]
    for owner, declaration in (
        used_declarations[-1:] if used_declarations and round_count < MAX_ROUND_COUNT else declarations
    ):
        candidates[owner] = [item for item in candidates[owner] if item.key != declaration.key]
    return bool(declarations)


def _build_suggestion(section: _Section, document: documents.SourceDocument) -> GivenSuggestion:
    lines = [
        f"{line}  % {describe_origin(declaration)}"
        for declaration in section.declarations
        for line in filter(None, declaration.text.split("\n"))
    ]
    if document.format == "latex":
        text = "\n".join(f"%given {line}" for line in lines)
    else:
        text = "\n".join(["```given", *lines, "```"])
    if section.anchor is None:
        return GivenSuggestion(document.name, 0, "", text)
    span = section.anchor.span
    return GivenSuggestion(span.path, span.end.line, section.heading, text)
