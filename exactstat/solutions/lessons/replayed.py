"""The report of a replay: a lesson with each display evaluated on the user's data."""

from collections.abc import Iterator, Mapping, Sequence

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Value
from exactstat.errors import format_list, insert_separators
from exactstat.proofs.core.language import terms
from exactstat.proofs.counterexample import ValueRows
from exactstat.proofs.frontend.display.chains import parse_display
from exactstat.proofs.lessons.book import Lesson
from exactstat.proofs.lessons.replay import EvaluatedBlock, EvaluatedStep, Replay
from exactstat.render import math
from exactstat.render.document import (
    Block,
    ChainStep,
    Document,
    EquationChain,
    Note,
    Paragraph,
    Strong,
    Text,
    Tone,
)
from exactstat.render.math import Math, make_list, make_relation, make_symbol
from exactstat.solutions.lessons.pages import convert_part
from exactstat.solutions.reports.check.typesetting import (
    RELATION_SYMBOLS,
    describe_hypotheses,
    typeset_distribution,
    typeset_name,
    typeset_term,
)
from exactstat.solutions.value_formatting import format_decimal, format_exact

MAX_FRACTION_LENGTH = 30
MAX_SUMMAND_LENGTH = 5
MAX_SUMMAND_COUNT = 12
MAX_DISPLAYED_DIMENSION = 4
MAX_ROW_WIDTH = 50
NEGATED_RELATION_SYMBOLS = {"=": "≠", "!=": "=", "<": "≥", "<=": ">", ">": "≤", ">=": "<"}


def build_replay_page(lesson: Lesson, replay: Replay, omitted_rows: Sequence[int], digits: int) -> Document:
    formatter = _ReplayFormatter(digits)
    blocks: list[Block] = [Note("Your data", list(_describe_roles(replay, omitted_rows)))]
    evaluated_blocks = iter(replay.blocks)
    for part in lesson.parts:
        blocks += convert_part(part)
        if part.kind in ("math", "mistake"):
            blocks += formatter.build_note(next(evaluated_blocks))
    blocks.append(_build_summary(replay.claims))
    if formatter.has_truncated:
        blocks.append(
            Paragraph("Long fractions and large matrices are cut short. JSON with --exact has them.")
        )
    return Document(lesson.title, blocks)


def _describe_roles(replay: Replay, omitted_rows: Sequence[int]) -> Iterator[Block]:
    roles: list[Text] = [[typeset_name(name), f" is {description}"] for name, description in replay.roles]
    yield Paragraph([*insert_separators(roles, "; "), "."])
    if omitted_rows:
        yield Paragraph(f"Rows with a missing value are left out: {format_list(map(str, omitted_rows))}.")
    if replay.has_parameters:
        coefficients = "0, as a test supposes" if replay.assumes_null else "their estimates"
        variance = "your model's MSE" if replay.data.variance else "1, since your model leaves no error"
        prefix = f"The true parameters are unknown. Those of the mean are taken to be {coefficients}, and "
        yield Paragraph([prefix, make_symbol("σ") ** 2, f" to be {variance}."])


def _build_summary(claims: list[EvaluatedStep]) -> Block:
    counts = {
        "Steps that hold exactly on your data": sum(step.holds is True for step in claims),
        "That fail, for want of a hypothesis": sum(step.holds is False for step in claims),
        "With a side undefined": sum(bool(step.undefined) for step in claims),
        "Not worked out": sum(bool(step.skip_reason) for step in claims),
        "Laws, which one sample cannot test": sum(
            step.statement.is_distributional and not (step.undefined or step.skip_reason) for step in claims
        ),
    }
    summary = " ".join(f"{label}: {count}." for label, count in counts.items() if count)
    return Paragraph(Strong(summary, _select_tone(claims)))


def _select_tone(steps: Sequence[EvaluatedStep]) -> Tone:
    if any(step.holds is False or step.undefined for step in steps):
        return "bad"
    if any(step.skip_reason for step in steps):
        return "warning"
    return "good" if any(step.holds for step in steps) else "plain"


class _ReplayFormatter:
    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.has_truncated = False

    def build_note(self, block: EvaluatedBlock) -> list[Block]:
        """Return a note with the display of `block` evaluated line by line. Purely numeric chains are
        omitted.
        """
        blocks: list[Block] = []
        if block.values:
            values = (self._format_assignment(typeset_name(name), rows) for name, rows in block.values)
            blocks.append(Paragraph(["Here ", *insert_separators(values), "."]))
        if violations := describe_hypotheses(block.violated_hypotheses):
            warning = Strong("Your data do not meet this hypothesis: ", "warning")
            blocks += [Paragraph([warning, text, "."]) for text in violations]
        display, steps = block.block.math, iter(block.steps)
        for chain in parse_display(display.text, display.span.start, splits_lines=True):
            links = [next(steps) for _ in chain.relations]
            if any(token.kind in ("word", "name") for side in chain.sides for token in side):
                blocks += self._format_chain(links)
        return [Note("On your data", blocks, _select_tone(block.steps))] if blocks else []

    def _format_chain(self, links: list[EvaluatedStep]) -> Iterator[Block]:
        """Join consecutive `links` into one chain if they were evaluated at the same index values."""
        group: list[EvaluatedStep] = []
        for link in [*links, None]:
            if group and not (link and link.sides and link.index_values == group[-1].index_values):
                yield EquationChain(
                    self._format_side(group[0], 0), [self._format_step(step) for step in group]
                )
                group = []
            if link and link.sides:
                group.append(link)
            elif link and link.undefined:
                yield Paragraph(
                    ["A side is undefined: ", typeset_term(link.undefined[0]), f" {link.undefined[1]}."]
                )
            elif link and link.skip_reason:
                yield Paragraph(f"Not worked out. {link.skip_reason}")

    def _format_step(self, step: EvaluatedStep) -> ChainStep:
        kind = step.statement.relation
        if step.statement.is_distributional:
            distribution = typeset_distribution(kind, map(self._format_rows, step.sides[1:]))
            return ChainStep(
                "∼",
                distribution,
                self._format_remarks(["one draw", *self._format_approximation(step.sides[0])], step),
            )
        left, right = step.sides
        remarks: list[Text] = [] if step.holds else [Strong("the step fails", "bad")]
        if len(left) * len(left[0]) > 1:
            remarks += [f"all {len(left) * len(left[0])} entries agree"] if step.holds else []
        elif kind == "=" and step.holds:
            remarks.append(
                ["both ", *(self._format_approximation(right) or [format_decimal(right[0][0], self.digits)])]
            )
        else:
            remarks.append(
                insert_separators(
                    [format_decimal(side[0][0], self.digits) for side in step.sides], " against "
                )
            )
        return ChainStep(
            (RELATION_SYMBOLS if step.holds else NEGATED_RELATION_SYMBOLS)[kind],
            self._format_side(step, 1),
            self._format_remarks(remarks, step),
        )

    def _format_remarks(self, remarks: list[Text], step: EvaluatedStep) -> Text:
        if step.index_values:
            assignments = make_list(
                *(
                    make_relation(make_symbol(index_name), "=", index_value)
                    for index_name, index_value in step.index_values
                )
            )
            suffix = (
                f", and the other {step.binding_count - 1} hold"
                if step.holds and step.binding_count > 1
                else ""
            )
            remarks = [*remarks, ["at ", assignments, suffix]]
        return insert_separators(remarks, "; ")

    def _format_approximation(self, rows: ValueRows) -> list[Text]:
        """Return "about" and a decimal if `rows` is a scalar whose rounding is inexact."""
        if len(rows) * len(rows[0]) > 1 or round_value(rows[0][0], self.digits).is_exact:
            return []
        return [["about ", format_decimal(rows[0][0], self.digits)]]

    def _format_side(self, step: EvaluatedStep, side_index: int) -> Math:
        """Format side `side_index` of `step`, with its operands substituted if they are short enough."""
        side = step.statement.sides[side_index]
        summands = step.summands.get(side, [])
        if 1 < len(summands) <= MAX_SUMMAND_COUNT and all(
            format_exact(v, MAX_SUMMAND_LENGTH) for v in summands
        ):
            signed_terms = (("−", -value) if value < 0 else ("+", value) for value in summands)
            return math.Sum(tuple((sign, self._format_number(value)) for sign, value in signed_terms))
        if side.is_scalar and all(map(format_exact, step.operands.values())):
            return self._substitute_operands(side, step.operands)
        return self._format_rows(step.sides[side_index])

    def _substitute_operands(self, term: terms.Term, operands: Mapping[terms.Term, Value]) -> Math:
        if term in operands:
            return self._format_number(operands[term])
        parts = [self._substitute_operands(part, operands) for part in term.parts]
        match term:
            case terms.Addition(terms=signed_terms):
                signs = ("+" if sign > 0 else "−" for sign, _ in signed_terms)
                return math.Sum(tuple(zip(signs, parts, strict=True)))
            case terms.Multiplication():
                return math.make_product(*parts)
            case terms.Division():
                return parts[0] / parts[1]
            case terms.Exponentiation(exponent=exponent):
                return parts[0] ** exponent
        return parts[0].sqrt()

    def _format_assignment(self, name: Math, rows: ValueRows) -> Math:
        return make_relation(name, "=", self._format_rows(rows))

    def _format_rows(self, rows: ValueRows) -> Math:
        """Format `rows` as a scalar, a transposed row vector or a matrix, truncated if it is large."""
        if len(rows) == len(rows[0]) == 1:
            return self._format_number(rows[0][0])
        max_width = max(len(str(self._format_number(value))) for value in rows[0][:MAX_DISPLAYED_DIMENSION])
        displayed_count = max(1, min(MAX_DISPLAYED_DIMENSION, MAX_ROW_WIDTH // max_width))
        self.has_truncated |= max(len(rows), len(rows[0])) > displayed_count
        cells = [
            [
                *map(self._format_number, row[:displayed_count]),
                *[math.ELLIPSIS] * (len(row) > displayed_count),
            ]
            for row in rows[:displayed_count]
        ]
        cells += [[math.ELLIPSIS] * len(cells[0])] * (len(rows) > displayed_count)
        if len(rows[0]) == 1:
            return math.Brackets(make_list(*(row[0] for row in cells))).transpose()
        return math.MathMatrix(cells)

    def _format_number(self, value: Value) -> Math:
        if exact := format_exact(value, MAX_FRACTION_LENGTH):
            return exact
        self.has_truncated = True
        return math.Brackets(math.MathRow([math.UprightText("about "), format_decimal(value, self.digits)]))
