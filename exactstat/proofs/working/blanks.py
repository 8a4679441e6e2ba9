"""Turn checked notes into a handout, by replacing sides in their source with numbered blanks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, count

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.frontend.steps import Step
from exactstat.proofs.lessons.handout import format_blank
from exactstat.proofs.verdicts import CheckedBlock, CheckedFile

_RELATION = re.compile(r"(?:=|\\equiv\b|\\sim\b|~)[\s&]*")
_SIDE_TOKEN = re.compile(
    r"(?P<opening>[{(\[]|\\begin\b)|(?P<closing>[})\]]|\\end\b)"
    r"|(?P<stop>&|\\\\|[=<>~%]|\\(?:q?quad|tag|label|nonumber|notag|implies|Rightarrow|iff|[lg]eq?|sim|approx)\b)|\\."
)
_TRAILING_LAYOUT = re.compile(r"(?:\\[,;! ]|[\s,.;])*\Z")


@dataclass(frozen=True)
class BlankedNotes:
    """`text` has a numbered blank for each of `answers`, which are the right sides of `statements`."""

    text: str
    format: str
    answers: tuple[str, ...]
    statements: tuple[Statement, ...]


def insert_blanks(file: CheckedFile, path: str, format: str) -> BlankedNotes:
    """Blank every other proved side of a chain, and every other single claim, in the source at `path`."""
    text = file.sources[path]
    line_offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    claim_counter = count()
    spans = []
    for block in file.blocks:
        last = block.block.math.span.end
        for step in _select_steps(block, path, claim_counter):
            line, column = step.location
            if step.statement and (relation := _RELATION.match(text, line_offsets[line - 1] + column - 1)):
                limit = line_offsets[last.line - 1] + last.column - 1
                spans.append((relation.end(), _find_side_end(text, relation.end(), limit), step.statement))
    spans = [span for span in spans if span[0] < span[1]]
    answers = tuple(text[start:end] for start, end, _ in spans)
    for number, (start, end, _) in reversed(list(enumerate(spans, 1))):
        text = text[:start] + format_blank(number) + text[end:]
    return BlankedNotes(text, format, answers, tuple(statement for *_, statement in spans))


def _select_steps(block: CheckedBlock, path: str, claim_counter: Iterator[int]) -> list[Step]:
    steps = [item.step for item in block.findings if item.verdict == "proved" and item.step.path == path]
    if block.block.is_mistake or (len(steps) == 1 and next(claim_counter) % 2):
        return []
    return steps[:-1:2] or steps


def _find_side_end(text: str, start: int, limit: int) -> int:
    depth = 0
    for token in _SIDE_TOKEN.finditer(text, start, limit):
        depth += (token.lastgroup == "opening") - (token.lastgroup == "closing")
        if depth < 0 or (depth == 0 and token.lastgroup == "stop"):
            limit = token.start()
            break
    trailing = _TRAILING_LAYOUT.search(text, start, limit)
    return trailing.start() if trailing else limit
