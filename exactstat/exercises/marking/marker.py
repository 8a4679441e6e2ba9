"""Mark the answers to one variant of a template. Each mistake loses marks once, where it was made."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from flint import fmpq

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import is_number
from exactstat.errors import format_list
from exactstat.exercises.marking import mistakes
from exactstat.exercises.marking.answers import NumericAnswer, is_blank, parse_choice, parse_numbers
from exactstat.exercises.marking.graph import QuantityGraph, classify_cell, is_p_value
from exactstat.exercises.marking.model import Assessment, MarkedAnswer, MarkedScript, Submission
from exactstat.exercises.marking.search import ValueSearch, interleave_values, start_searches
from exactstat.exercises.marking.workings import (
    CandidateValue,
    RoundedValues,
    StatedValue,
    StudentWorkings,
    limit_drift,
)
from exactstat.exercises.templates.quantities import ResultCell
from exactstat.exercises.templates.variants import AskedQuantity, TemplateVariant, VariantPart
from exactstat.relations.solver.network import Quantity, QuantityKind

FEEDBACK_DIGITS = 6

# Without a limit, 1 would be a correct R² for any value from 0.5.
MAX_RELATIVE_RADIUS = fmpq(1, 20)
MAX_PROPORTION_RADIUS = fmpq(1, 200)

# The search with rounding is repeated only for a mistake that comes this close without it. The radius is
# relative to the larger of the answer and the right value, because either may be near 0 by cancellation.
NEAR_MISS_RADIUS = Range(fmpq(-1, 4), fmpq(1, 4))

CORRECT = Assessment("correct")

_SIGN = re.compile(r"(?:^|(?<=[=≈]))\s*+(?:±|\+/?[-−]|[-−])")


class _Question:
    """An asked quantity, with the precision that its part requires."""

    def __init__(self, part: VariantPart, asked: AskedQuantity) -> None:
        assert part.output is not None
        self.part, self.asked, self.column, self.cell = part, asked, asked.column, asked.cell
        self.alpha = Range.from_value(part.output.alpha).low
        value = asked.value
        self.exact = Range.from_value(value) if not isinstance(value, str) and is_number(value) else None

    @cached_property
    def key_sentence(self) -> str:
        value = self.cell.value
        text = value if isinstance(value, str) else round_value(value, FEEDBACK_DIGITS)
        return f"The right answer is {text}."

    def get_accepted_range(self, number: NumericAnswer) -> Range:
        kind = classify_cell(self.cell)
        if kind is QuantityKind.COUNT:
            return number.value
        if (decimal_places := self.part.source.decimal_places) is not None:
            return number.get_range(fmpq(1, 2 * 10**decimal_places))
        min_radius = MAX_PROPORTION_RADIUS if kind is QuantityKind.PROPORTION else 0
        return number.get_range(max(abs(number.value.low) * MAX_RELATIVE_RADIUS, fmpq(min_radius)))


type _Response = NumericAnswer | str
"""A number, or one of the choices of a decision."""


class VariantMarker:
    """Marks any number of submissions for `variant`. The graph is built when a first answer is wrong."""

    def __init__(self, variant: TemplateVariant, decimal_mark: str | None = None) -> None:
        self._variant, self._decimal_mark = variant, decimal_mark
        self._questions = [_Question(part, asked) for part in variant.parts for asked in part.quantities]

    @cached_property
    def _graph(self) -> QuantityGraph:
        return QuantityGraph(self._variant)

    @cached_property
    def _rounded_values(self) -> RoundedValues:
        return RoundedValues(self._graph)

    def mark_submission(self, submission: Submission) -> MarkedScript:
        assessments: dict[_Question, Assessment] = {}
        responses: dict[_Question, _Response] = {}
        for question in self._questions:
            response = self._parse_response(question, submission)
            if isinstance(response, Assessment):
                assessments[question] = response
            else:
                responses[question] = response
        if all(_is_right(question, response) for question, response in responses.items()):
            assessments |= dict.fromkeys(responses, CORRECT)
        else:
            unread_columns = [
                item.column for item, result in assessments.items() if result.verdict == "review"
            ]
            assessor = _ScriptAssessor(self._graph, self._rounded_values, unread_columns)
            assessments |= assessor.assess_responses(responses)

        answers = [
            MarkedAnswer(
                question.part.label,
                question.column,
                submission.answers.get(question.column, ""),
                assessments[question],
                question.asked.marks,
            )
            for question in self._questions
        ]
        manual_marks = {part.label: part.manual_marks for part in self._variant.parts if part.manual_marks}
        return MarkedScript(submission.student, self._variant.number, answers, manual_marks)

    def _parse_response(self, question: _Question, submission: Submission) -> _Response | Assessment:
        """Parse the answer to `question`, or return its assessment if there is nothing to compare."""
        if reason := submission.review_reasons.get(question.column):
            return Assessment("review", reason)
        if is_blank(text := submission.answers.get(question.column, "")):
            return Assessment("missing", f"There is no answer. {question.key_sentence}")
        if choices := tuple(question.cell.choices):
            reason = f"This could not be read as {format_list(map(repr, choices), 'or')}."
            return parse_choice(text, choices) or Assessment("review", f"{reason} {question.key_sentence}")
        if (exact := question.exact) is None:
            if (
                isinstance(key := question.cell.value, str)
                and text.casefold().split() == key.casefold().split()
            ):
                return CORRECT
            return Assessment("review", f"This is not marked automatically. {question.key_sentence}")

        if question.cell.name == "t_critical":  # a two-sided test has one at each sign
            text = _SIGN.sub("", text)
        numbers = parse_numbers(text, self._decimal_mark)
        if not numbers or (numbers[0].is_bound and not is_p_value(question.cell)):
            return Assessment("review", f"This could not be read as a number. {question.key_sentence}")
        number = min(numbers, key=lambda candidate: abs(candidate.value - exact).low)
        if number.is_bound:
            is_coarse = number.value.low < question.alpha < number.value.high
        else:
            is_coarse = classify_cell(question.cell) is not QuantityKind.COUNT and not _is_right(
                question, number
            )
        if is_coarse and number.get_range().overlaps_range(exact):
            return Assessment("review", f"This agrees, but is not precise enough. {question.key_sentence}")
        return number


def _is_right(question: _Question, response: _Response) -> bool:
    if isinstance(response, str) or question.exact is None:
        return response == question.cell.value
    return question.get_accepted_range(response).overlaps_range(question.exact)


def _describe_sources(candidate: CandidateValue) -> str:
    return f"This follows from your {format_list(sorted(candidate.wrong_columns))}."


class _ScriptAssessor:
    """Assesses the answers of one student in the order of calculation."""

    def __init__(
        self, graph: QuantityGraph, rounded_values: RoundedValues, unread_columns: list[str]
    ) -> None:
        self._graph, self._rounded_values = graph, rounded_values
        self._workings = StudentWorkings(graph, rounded_values)
        self._unread_columns = [column for column in unread_columns if column in graph.quantities]
        self._penalized_columns: dict[mistakes.MistakeDescription, str] = {}

    def assess_responses(self, responses: Mapping[_Question, _Response]) -> dict[_Question, Assessment]:
        graph = self._graph
        numbers = [(question, item) for question, item in responses.items() if not isinstance(item, str)]
        numbers.sort(key=lambda entry: graph.calculation_order[graph.quantities[entry[0].column]])
        assessments = {question: self._assess_number(question, number) for question, number in numbers}
        for question, choice in responses.items():
            if isinstance(choice, str):
                assessments[question] = self._assess_decision(question, choice)
        return assessments

    def _assess_number(self, question: _Question, number: NumericAnswer) -> Assessment:
        target, accepted = self._graph.quantities[question.column], question.get_accepted_range(number)
        assessment, value = self._explain_number(question, target, accepted)
        if number.has_words and assessment.verdict == "incorrect" and assessment.mistake is None:
            assessment = Assessment(
                "review", f"This is wrong, unless it is in other units. {question.key_sentence}"
            )
        wrong_columns = frozenset([] if assessment.verdict == "correct" else [question.column])
        if value is accepted and number.radius >= fmpq(1, 2):  # an unexplained integer is probably exact
            value = limit_drift(value, number.value)
        unrounded = CandidateValue(target, value & accepted, wrong_columns)
        self._workings.stated[target] = StatedValue(number.value, unrounded)
        return assessment

    def _explain_number(
        self, question: _Question, target: Quantity, accepted: Range
    ) -> tuple[Assessment, Range]:
        """Return the assessment of an answer, and the calculated value that it is a rounding of."""
        key_sentence = question.key_sentence
        if accepted.overlaps_range(exact := self._graph.values[target]):
            return CORRECT, exact
        rounded = self._rounded_values.bound_result(target)
        searches = start_searches(self._workings, target)
        matches = (item for item in interleave_values(searches) if accepted.overlaps_range(item.value))
        candidate = next(matches, None)
        if candidate and candidate.wrong_columns and not accepted.overlaps_range(limit_drift(rounded, exact)):
            return Assessment(
                "follow-through", f"{_describe_sources(candidate)} {key_sentence}"
            ), candidate.value
        if candidate or accepted.overlaps_range(rounded):
            value = candidate.value if candidate else rounded
            if self._rounded_values.can_excuse(target, accepted):
                return Assessment("correct", f"This differs only by earlier rounding. {key_sentence}"), value
            reason = "This is far off, but earlier rounding may be the cause."
            return Assessment("review", f"{reason} {key_sentence}"), value

        if diagnosis := self._diagnose_mistake(searches, accepted):
            mistake, value = diagnosis
            return self._record_mistake(question, mistake), value
        if reason := self._find_review_reason(question, target):
            return Assessment("review", f"{reason} {key_sentence}"), accepted
        return Assessment(
            "incorrect", key_sentence, mistakes.WRONG_DF if mistakes.is_df(question.cell) else None
        ), accepted

    def _diagnose_mistake(
        self, searches: Sequence[ValueSearch], accepted: Range
    ) -> tuple[mistakes.MistakenValue, Range] | None:
        """Return a mistake that gives a value in `accepted`, and that value. Penalized ones come first."""
        magnitude = abs(accepted | self._graph.values[searches[0].target]).high
        near_range, near_misses = accepted + NEAR_MISS_RADIUS * magnitude, set()
        for search in searches:
            hypotheses = list(mistakes.iterate_mistakes(self._workings, search.target, search.is_rounded))
            hypotheses.sort(key=lambda mistake: mistake.description not in self._penalized_columns)
            for mistake in hypotheses:
                key = (mistake.description, mistake.candidate.quantity)
                if search.is_rounded and key not in near_misses:
                    continue
                for candidate in search.assume_value(mistake.candidate):
                    if accepted.overlaps_range(candidate.value):
                        return mistake, candidate.value
                    if near_range.overlaps_range(candidate.value):
                        near_misses.add(key)
        return None

    def _record_mistake(self, question: _Question, mistake: mistakes.MistakenValue) -> Assessment:
        description = mistake.description
        first_column = self._penalized_columns.setdefault(description, question.column)
        self._workings.implied_values.append(
            mistake.candidate._replace(wrong_columns=frozenset([first_column]))
        )
        if first_column != question.column:
            return Assessment(
                "follow-through", f"This repeats the mistake in {first_column}. {question.key_sentence}"
            )
        return Assessment("incorrect", f"{description.explanation} {question.key_sentence}", description.name)

    def _describe_unread(self, quantities: Sequence[Quantity]) -> str:
        columns = (column for column in self._unread_columns if self._graph.quantities[column] in quantities)
        return next((f"This may follow from {column}, which is under review." for column in columns), "")

    def _find_review_reason(self, question: _Question, target: Quantity) -> str:
        """Return why a wrong value of `target` may be a follow-through that the search cannot confirm."""
        graph = self._graph
        position, ancestors = graph.calculation_order[target], graph.find_ancestors(target)
        if reason := self._describe_unread(
            [item for item in ancestors if graph.calculation_order.get(item, position) < position]
        ):
            return reason
        wrong_columns = [*stated.unrounded.wrong_columns for stated in self._workings.stated.values()]
        has_formula = target in graph.data_sums or graph.list_forward_rules(target)
        if wrong_columns and not has_formula and not _is_primary(question.cell):
            return (
                f"This may follow from {format_list(wrong_columns, 'or')}, by a formula that is not checked."
            )
        return ""

    def _assess_decision(self, question: _Question, choice: str) -> Assessment:
        """Assess `choice` against the student's own evidence. The first of the choices means significant."""
        key_sentence, is_right = question.key_sentence, choice == question.cell.value
        p_value, is_rejected = self._graph.quantities.get(question.column), choice == question.cell.choices[0]
        # A pair that Fisher's method leaves untested is not decided by its p value.
        if p_value is None or (question.cell.value == question.cell.choices[0]) != (
            self._graph.values[p_value].low <= question.alpha
        ):
            return CORRECT if is_right else Assessment("incorrect", key_sentence)

        for candidate, margin in self._iterate_evidence(p_value, question.alpha):
            if margin.high >= 0 if is_rejected else margin.low < 0:
                if is_right:
                    return CORRECT
                source = (
                    _describe_sources(candidate)
                    if candidate.wrong_columns
                    else "This follows from your rounding."
                )
                return Assessment("follow-through", f"{source} {key_sentence}")
        evidence = [*pair for pair in self._graph.iterate_thresholds(p_value)]
        if p_value not in self._workings.stated:
            evidence += self._graph.find_ancestors(p_value)
        if reason := self._describe_unread(evidence):
            return Assessment("review", f"{reason} {key_sentence}")
        if p_value in self._workings.stated:
            feedback = "This contradicts your p value: reject when it is at most α."
            return Assessment("incorrect", f"{feedback} {key_sentence}", mistakes.CONTRADICTED_P_VALUE)
        if any(
            statistic in self._workings.stated for statistic, _ in self._graph.iterate_thresholds(p_value)
        ):
            feedback = "This contradicts your statistic: reject when it reaches the critical value."
            return Assessment("incorrect", f"{feedback} {key_sentence}", mistakes.CONTRADICTED_CRITICAL_VALUE)
        return Assessment("incorrect", key_sentence)

    def _iterate_evidence(self, p_value: Quantity, alpha: fmpq) -> Iterator[tuple[CandidateValue, Range]]:
        """Yield each comparison that the student could have made, with a difference that is ≥ 0 to reject."""
        stated = self._workings.stated
        statistics = (rule.inputs[0] for rule in self._graph.list_forward_rules(p_value))
        has_wrong_statistic = any(
            item in stated and stated[item].unrounded.wrong_columns for item in statistics
        )
        for candidate in self._list_possible_values(p_value):
            value = candidate.value
            if p_value in stated and (bound := stated[p_value].face_value).width:
                # The bounds in "p < 0.05" and "p > 0.05" exclude α itself.
                value = bound if bound.low < alpha < bound.high else Range.from_point(bound.midpoint)
            if p_value in stated or candidate.wrong_columns or not has_wrong_statistic:
                yield candidate, Range.from_point(alpha) - value
        for statistic, threshold in self._graph.iterate_thresholds(p_value):
            for limit in self._list_possible_values(threshold):
                if threshold in stated or (limit.wrong_columns and p_value not in stated):
                    for candidate in self._list_possible_values(statistic):
                        wrong_columns = candidate.wrong_columns | limit.wrong_columns
                        difference = abs(candidate.value) - abs(limit.value)
                        yield candidate._replace(wrong_columns=wrong_columns), difference

    def _list_possible_values(self, quantity: Quantity) -> list[CandidateValue]:
        """Return the student's answer for `quantity`, or else its right value and those that they imply."""
        workings = self._workings
        if quantity in workings.stated:
            return [workings.get_operand(quantity, is_rounded) for is_rounded in (False, True)]
        derived = [
            candidate
            for candidate in interleave_values(start_searches(workings, quantity))
            if candidate.wrong_columns
        ]
        return [workings.get_operand(quantity, is_rounded=False), *derived]


def _is_primary(cell: ResultCell) -> bool:
    """Return whether `cell` has a formula in `solve`, or is calculated from the data alone."""
    return cell.quantity is not None or (
        cell.node is not None and cell.node.label in ("ss", "df", "n", "mean")
    )
