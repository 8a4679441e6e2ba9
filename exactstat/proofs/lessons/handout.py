"""Replace steps of a lesson with blanks. The result is still a derivation, so a completed copy can be
checked.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

from exactstat.mathtext.tokens import Token
from exactstat.proofs.frontend.display.chains import parse_display
from exactstat.proofs.lessons.book import Lesson

# The checker does not parse this command, so an unfilled blank makes the file undecided.
BLANK_COMMAND = r"\underline"

_SIDE_PATTERN = re.compile(r"(?:\\[a-z]+|.) (?P<side>.+?)(?: && .*?)?(?: \\\\)? ?")


@dataclass(frozen=True)
class Gap:
    """`answer` is the LaTeX removed from offsets `start` to `end` of `line`."""

    number: int
    line: int
    start: int
    end: int
    answer: str


@dataclass(frozen=True)
class LessonHandout:
    """`lesson` has a blank for each of `gaps`, and `solution` has none."""

    lesson: Lesson
    solution: Lesson
    gaps: list[Gap]


def format_blank(number: int) -> str:
    return rf"{BLANK_COMMAND}{{\qquad ({number}) \qquad}}"


def build_handout(lesson: Lesson) -> LessonHandout:
    lines = lesson.text.split("\n")
    gaps = [
        _build_gap(number, lines, *relations)
        for number, relations in enumerate(_select_blank_sides(lesson), 1)
    ]
    for gap in reversed(gaps):
        line = lines[gap.line - 1]
        lines[gap.line - 1] = line[: gap.start] + format_blank(gap.number) + line[gap.end :]
    return LessonHandout(replace(lesson, text="\n".join(lines)), lesson, gaps)


def _select_blank_sides(lesson: Lesson) -> Iterator[tuple[Token, Token | None]]:
    """Yield the relation tokens before and after each side to replace with a blank.

    A chain keeps both ends and alternate inner sides, so each blank has two visible neighbours. Alternate
    single-step claims lose their right side.
    """
    claim_counter = count()
    for part in lesson.parts:
        for chain in (
            parse_display(part.text, part.location, splits_lines=True) if part.kind == "math" else ()
        ):
            relations = chain.relations
            if len(relations) > 1:
                yield from list(pairwise(relations))[::2]
            elif (
                relations[0].text in ("=", "~")
                and _is_result(chain.sides[0])
                and next(claim_counter) % 2 == 0
            ):
                yield relations[0], None


def _is_result(left: list[Token]) -> bool:
    """Return whether `left` has a name and no derivative, to exclude arithmetic and stationarity."""
    has_names = any(token.kind in ("word", "name") for token in left)
    return has_names and not any(token.is_symbol("partial") for token in left)


def _build_gap(number: int, lines: list[str], relation: Token, next_relation: Token | None) -> Gap:
    line = lines[relation.location.line - 1]
    is_same_line = next_relation is not None and next_relation.location.line == relation.location.line
    end = next_relation.location.column - 1 if next_relation and is_same_line else len(line)
    match = _SIDE_PATTERN.fullmatch(line, relation.location.column - 1, end)
    assert match is not None
    return Gap(number, relation.location.line, *match.span("side"), match["side"])
