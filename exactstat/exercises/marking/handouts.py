"""Mark a filled proof handout, gap by gap.

Each formula is cut out of the student's file and checked inside the library's own lesson. So a changed given
block has no effect, and one wrong gap cannot spoil another.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

from exactstat.documents.model import SourceLocation
from exactstat.documents.parser import parse_document
from exactstat.errors import InputError
from exactstat.exercises.marking.model import Assessment, MarkedAnswer, MarkedScript
from exactstat.exercises.marking.scripts import TypedScript
from exactstat.mathtext.tokens import MathError, Token, split_lexemes
from exactstat.proofs.checker import check_document
from exactstat.proofs.frontend.display.chains import parse_display
from exactstat.proofs.lessons.book import Lesson, LessonPart
from exactstat.proofs.lessons.handout import BLANK_COMMAND, Gap, build_handout
from exactstat.render.document import Document
from exactstat.solutions.reports.check.records import build_step_record
from exactstat.solutions.reports.check.steps import explain_verdict

MAX_FORMULA_LENGTH = 500
COUNTEREXAMPLE_DIGITS = 6
COPIED_LINE = "copy of a printed line"

# Markdown and LaTeX handouts differ in layout only.
_LAYOUT = r"(?:\s|&|\\\\|\\(?:begin|end)\{(?:aligned|gathered)\})"
_OPENER, _CLOSER = r"(?:```math|\\\[|\$\$)", r"(?:```|\\\]|\$\$)"
_BLANK = re.compile(rf"{re.escape(BLANK_COMMAND)}\{{\\qquad \(([0-9]+)\) \\qquad\}}")


class HandoutMarker:
    """Marks any number of copies of the handout of `lesson`. Each distinct formula is checked once."""

    def __init__(self, lesson: Lesson) -> None:
        handout = build_handout(lesson)
        if not handout.gaps:
            raise InputError(f"The handout of {lesson.name} has no gap to mark. Choose another lesson.")
        self._lesson, self._gaps = lesson, handout.gaps
        self._patterns = [_compile_display(part.text) for part in handout.lesson.parts if part.kind == "math"]
        self._assess_formula = cache(self._check_formula)

    def mark_script(self, script: TypedScript) -> MarkedScript:
        read_error = script.get_read_error()
        formulas = {} if read_error else dict(self._extract_formulas(script.text))
        answers = []
        for gap in self._gaps:
            if (formula := formulas.get(gap.number)) is None:
                reason = (
                    read_error or "The gap was not found, because the printed lines around it were changed."
                )
                assessment = Assessment("review", reason)
            else:
                assessment = self._assess_formula(gap, formula)
            text = "" if assessment.verdict == "missing" else formula or ""
            answers.append(MarkedAnswer("", f"gap {gap.number}", text, assessment, Fraction(1)))
        return MarkedScript(script.student, None, answers)

    def _extract_formulas(self, text: str) -> Iterator[tuple[int, str]]:
        position = 0
        for pattern in self._patterns:
            if match := pattern.search(text, position):
                position = match.end()
                for name, formula in match.groupdict().items():
                    # An environment, such as a matrix, keeps its own separators.
                    formula = formula if r"\begin" in formula else re.sub(_LAYOUT, " ", formula)
                    yield int(name.removeprefix("gap")), " ".join(formula.split())

    def _check_formula(self, gap: Gap, formula: str) -> Assessment:
        key_sentence = f"One right answer is {gap.answer}."
        if not formula or _BLANK.fullmatch(formula):
            return Assessment("missing", f"The gap is not filled. {key_sentence}")
        if formula.split() == gap.answer.split():
            return Assessment("correct")
        if not (sides := _parse_sides(formula)):
            return Assessment("review", f"This could not be read as a formula. {key_sentence}")
        display = next(part for part in reversed(self._lesson.parts) if part.location.line <= gap.line)
        printed_sides = _list_printed_sides(display, gap)
        if all(side in printed_sides for side in sides):
            return Assessment("incorrect", f"This only repeats a printed line. {key_sentence}", COPIED_LINE)

        # The lesson is cut after the display, at its closing fence.
        lines = self._lesson.text.split("\n")[: display.location.line + display.text.count("\n") + 1]
        lines[gap.line - 1] = lines[gap.line - 1][: gap.start] + formula + lines[gap.line - 1][gap.end :]
        try:
            checked_file = check_document(parse_document("\n".join(lines), self._lesson.name), is_strict=True)
        except InputError as error:
            return Assessment("review", f"{error} {key_sentence}")
        findings = [
            item for item in checked_file.findings if item.step.location.line >= display.location.line
        ]
        if refuted := next((finding for finding in findings if finding.verdict == "refuted"), None):
            blocks = list(explain_verdict(build_step_record(refuted), COUNTEREXAMPLE_DIGITS))
            explanation = " ".join(Document("", blocks).render("text").split())
            return Assessment("incorrect", f"The step is false. {explanation} {key_sentence}")
        if findings and all(finding.verdict == "proved" for finding in findings):
            return Assessment("correct")
        return Assessment("review", f"The step was neither proved nor refuted. {key_sentence}")


def _compile_display(text: str) -> re.Pattern[str]:
    """Return a pattern for the display `text` in any layout, with a group for each blank."""

    def escape_printed_text(printed: str) -> str:
        lexemes = split_lexemes(re.sub(_LAYOUT, " ", printed))
        words = (word for lexeme in lexemes for word in lexeme.split())
        return "".join(f"{_LAYOUT}*+{re.escape(word)}" for word in words) + f"{_LAYOUT}*+"

    first, *items = _BLANK.split(text)
    pattern = _OPENER + escape_printed_text(first)
    for position in range(0, len(items), 2):
        following = escape_printed_text(items[position + 1]) + (_CLOSER if position + 2 == len(items) else "")
        pattern += rf"(?>(?P<gap{items[position]}>(?:(?!{_CLOSER}).){{0,{MAX_FORMULA_LENGTH}}}?){following})"
    return re.compile(pattern if items else pattern + _CLOSER, re.DOTALL)


def _join_tokens(tokens: Sequence[Token]) -> str:
    """Return a key that ignores spacing, braces and enclosing parentheses."""
    text = "".join(token.text for token in tokens if token.text not in "{}")
    return text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text


def _parse_sides(formula: str) -> list[str]:
    """Return the sides of `formula`, or [] unless it is one expression or a chain of equalities."""
    try:
        chains = parse_display(formula, SourceLocation())
    except MathError:
        return []
    if len(chains) != 1 or re.search("[%`$]", formula):
        return []
    chain = chains[0]
    is_plain = not (chain.error or chain.annotations or chain.conditions or chain.connective)
    if not is_plain or any(relation.text != "=" for relation in chain.relations):
        return []
    return list(map(_join_tokens, chain.sides))


def _list_printed_sides(display: LessonPart, gap: Gap) -> set[str]:
    """Return the other sides of the chain that contains `gap`."""
    chains = parse_display(display.text, display.location, splits_lines=True)
    gap_location = (gap.line, gap.start + 1)
    chain = next(chain for chain in reversed(chains) if tuple(chain.relations[0].location) < gap_location)
    return set(map(_join_tokens, chain.sides)).difference(_parse_sides(gap.answer))
