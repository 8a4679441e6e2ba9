"""Complete the steps of checked notes: the lines of a jump, and the true right side of a false step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.evaluation import StatementEvaluator
from exactstat.proofs.frontend.steps import Interpretation
from exactstat.proofs.resolver import INFERRED_LIMITS
from exactstat.proofs.verdicts import StepFinding
from exactstat.proofs.working.displays import WorkingDisplay
lazy from exactstat.proofs.working.answer import write_answer
lazy from exactstat.proofs.working.knowledge import Knowledge
lazy from exactstat.proofs.working.question import Question
lazy from exactstat.proofs.working.writer import WorkingWriter

MAX_CORRECTION_COUNT = 14
# A step that takes fewer lines than this is no jump.
MIN_JUMP_LINE_COUNT = 3


@dataclass(frozen=True)
class StepCompletion:
    """`displays` are proved working for a step or, if it is false, for its `correction`."""

    displays: tuple[WorkingDisplay, ...] = ()
    correction: Statement | None = None


class StepCompleter:
    def __init__(self) -> None:
        self._evaluator = StatementEvaluator()
        self._get_writer = cache(self._create_writer)

    def _create_writer(self, givens: Givens) -> WorkingWriter:
        return WorkingWriter(Knowledge(givens, self._evaluator.get_context(givens).typical_instances))

    def complete_step(self, finding: StepFinding) -> StepCompletion | None:
        interpretation = finding.interpretation
        statement = interpretation.statement if interpretation else None
        if interpretation is None or statement is None or finding.converse or finding.repeats_previous:
            return None
        if finding.verdict == "proved":
            displays = self._write_working(
                Question(interpretation.givens, statements=(statement,)), interpretation
            )
            is_jump = sum(len(display.lines) for display in displays) >= MIN_JUMP_LINE_COUNT
            return StepCompletion(displays) if is_jump else None
        if finding.verdict != "refuted" or not (statement.relation == "=" or statement.is_distributional):
            return None
        return next(self._list_corrections(statement, interpretation), None)

    def _list_corrections(
        self, statement: Statement, interpretation: Interpretation
    ) -> Iterator[StepCompletion]:
        """Yield the true statements that are one edit of the right side away, then the derived one."""
        subject = statement.sides[0]
        convert_term = self._get_writer(interpretation.givens).knowledge.convert_term
        for _, edited in islice(interpretation.list_corrections(), MAX_CORRECTION_COUNT):
            if convert_term(edited.sides[0]) == convert_term(subject) and self._is_proved(
                edited, interpretation
            ):
                yield StepCompletion(correction=edited)
        question = Question(interpretation.givens, subject, asks_distribution=statement.is_distributional)
        if statement.relation != "independent" and (
            displays := self._write_working(question, interpretation)
        ):
            last = displays[-1].lines[-1].statement
            yield StepCompletion(
                displays, last if last.is_distributional else replace(last, sides=(subject, last.sides[1]))
            )

    def _write_working(
        self, question: Question, interpretation: Interpretation
    ) -> tuple[WorkingDisplay, ...]:
        """Return the working for `question` if it is complete and every line of it is proved."""
        answer = write_answer(question, self._get_writer(question.givens))
        statements = (line.statement for display in answer.displays for line in display.lines)
        is_proved = not answer.obstacle and all(self._is_proved(item, interpretation) for item in statements)
        return answer.displays if is_proved else ()

    def _is_proved(self, statement: Statement, interpretation: Interpretation) -> bool:
        outcome = self._evaluator.evaluate_statement(
            statement,
            interpretation.givens,
            assumes_defined=bool(interpretation.declarations),
            limits=INFERRED_LIMITS,
        )
        return outcome.proof is not None
