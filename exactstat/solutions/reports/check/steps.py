"""The evidence for the verdict on one step."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from exactstat.errors import format_list, insert_separators
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.counterexample import CounterexampleRecord
from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.steps import Verdict
from exactstat.render.document import Block, Code, EquationChain, Listing, Paragraph, Strong, Text, Tone
from exactstat.render.math import Numeral, make_relation, make_symbol
from exactstat.solutions.reports.check.records import StepRecord
from exactstat.solutions.reports.check.typesetting import (
    describe_hypotheses,
    describe_typed_statement,
    typeset_name,
    typeset_rows,
    typeset_term,
)
lazy from exactstat.solutions.lessons.formulas import typeset_formula
lazy from exactstat.solutions.reports.working import typeset_displays

EXCERPT_WIDTH = 72
TONES: dict[Verdict, Tone] = {
    "proved": "good",
    "rounded": "good",
    "refuted": "bad",
    "conditional": "warning",
    "undecided": "warning",
    "unread": "warning",
    "premise": "plain",
    "definition": "plain",
}


def describe_statement(step: StepRecord) -> Text:
    if step.statement:
        return describe_typed_statement(step.statement)
    if "\\" in step.source and step.verdict != "unread" and not re.search(r"\\sum|/", step.source):
        # A calculation or a definition has no typed statement, so its syntax tree is typeset if it can be.
        with suppress(MathError, TypeError, KeyError):
            return typeset_formula(step.source)
    return Code(step.source) if step.source else ""


def describe_cause(step: StepRecord) -> str:
    """Return one line on why `step` is not proved. Steps with the same cause have the same line."""
    if step.verdict == "conditional":
        return f"True if {step.repair}."
    return step.cause or "No proof was found."


def describe_evidence(step: StepRecord, digits: int) -> Iterator[Block]:
    yield from _describe_excerpt(step)
    yield from explain_verdict(step, digits)
    yield from describe_completion(step)
    yield from _describe_proof(step)
    yield from _describe_declarations(step.declarations)


def explain_verdict(step: StepRecord, digits: int) -> Iterator[Block]:
    """Yield the cause, the counterexample and the repair of `step`."""
    if step.converse:
        yield Paragraph(["This follows, but does not imply ", describe_typed_statement(step.converse), "."])
    if step.cause:
        unproved = (
            [" It needs: ", describe_typed_statement(step.unproved_condition), "."]
            if step.unproved_condition
            else []
        )
        agreement_count = step.agreement_count
        yield Paragraph(
            [
                step.cause,
                *unproved,
                f" It held in all {agreement_count} exact instances tried." * bool(agreement_count),
            ]
        )
    if step.counterexample:
        yield from _describe_counterexample(step.counterexample, digits)
    if step.verdict == "conditional":
        yield Paragraph(describe_cause(step))
    elif step.repair:
        yield Paragraph(Strong(f"False as stated; true if {step.repair}."))


def describe_completion(step: StepRecord) -> Iterator[Block]:
    """Yield the true statement near a false `step`, and the working that `--steps` adds."""
    if step.completion:
        if step.completion.correction:
            yield Paragraph(
                [Strong("True instead: "), describe_typed_statement(step.completion.correction), "."]
            )
        yield from typeset_displays(step.completion.displays)


def _describe_proof(step: StepRecord) -> Iterator[Block]:
    """Yield what the proof of `step` used, or the scope of a premise."""
    if step.verdict == "premise" and step.statement and step.statement.free_indices:
        yield Paragraph(
            f"For every {format_list(sorted(index.name for index in step.statement.free_indices))}."
        )
    if step.interpretation_note:
        yield Paragraph(f"Interpretation: {step.interpretation_note.removesuffix('.')}.")
    dependencies = describe_hypotheses(item for item in step.hypotheses if item.origin != "implied")
    dependencies += [
        ["the distribution of ", typeset_name(item.name, item.indices)] for item in step.random_symbols
    ]
    implied_hypotheses = describe_hypotheses(item for item in step.hypotheses if item.origin == "implied")
    for label, texts in (("Uses", dependencies), ("Assumed, so that it is defined", implied_hypotheses)):
        if texts:
            yield Paragraph([f"{label}: ", *insert_separators(texts), "."])
    if step.theorems:
        yield Paragraph(f"Cites: {'; '.join(step.theorems)}.")


def describe_origin(declaration: Declaration) -> str:
    line = f" on line {declaration.line}" if declaration.line else ""
    return {
        "display": f"from the display{line}",
        "sentence": f"from the text{line}",
        "convention": "by convention",
        "usage": "guessed from usage",
    }[declaration.origin]


def _describe_declarations(declarations: Iterable[Declaration]) -> Iterator[Block]:
    """Yield one paragraph for each origin."""
    lines_by_origin: dict[str, list[Text]] = {}
    for declaration in declarations:
        lines = lines_by_origin.setdefault(describe_origin(declaration), [])
        lines += (Code(line) for line in declaration.text.split("\n") if line and not line.endswith(": size"))
    for origin, lines in lines_by_origin.items():
        if lines:
            yield Paragraph([f"{origin.capitalize()}: ", *insert_separators(lines, ";  ")])


def _describe_excerpt(step: StepRecord) -> Iterator[Block]:
    """Yield the line of a notation error, with a caret under the error."""
    if step.excerpt:
        line, column = step.excerpt
        start = max(0, column - EXCERPT_WIDTH * 2 // 3)
        text = line.expandtabs(1)[start : start + EXCERPT_WIDTH]
        yield Listing(f"{text}\n{' ' * (column - 1 - start)}^")


def _describe_counterexample(counterexample: CounterexampleRecord, digits: int) -> Iterator[Block]:
    assignments = [
        make_relation(typeset_name(name), "=", size) for name, size in counterexample.sizes.items()
    ]
    assignments += [
        make_relation(make_symbol(index_name), "=", Numeral(str(index)))
        for index_name, index in counterexample.indices.items()
    ]
    values = [
        (make_relation(typeset_name(name), "=", typeset_rows(rows, digits)), len(rows[0]))
        for name, rows in counterexample.values.items()
    ]
    assignments += [value for value, width in values if width == 1]
    matrices = [EquationChain(value) for value, width in values if width > 1]
    if assignments or matrices:
        yield Paragraph(
            [
                "Take ",
                *insert_separators(assignments),
                *([" and" if assignments else ""] if matrices else ["."]),
            ]
        )
    yield from matrices
    for name, is_normal in counterexample.is_normal_by_name.items():
        if not is_normal:
            yield Paragraph(
                [
                    "Let ",
                    typeset_name(name),
                    " be made of independent parts, each 1 or else minus its variance.",
                ]
            )
    if counterexample.correlated_names:
        first, second = map(typeset_name, counterexample.correlated_names)
        yield Paragraph(["Let ", first, " and ", second, " share their noise, as nothing says otherwise."])
    sides = [typeset_rows(rows, digits) for rows in counterexample.sides]
    if counterexample.undefined:
        term, reason = counterexample.undefined
        yield Paragraph(["Then ", typeset_term(term), f" {reason}, so a side is undefined."])
    elif not sides:
        yield Paragraph(counterexample.feature)
    elif len(sides) == 1:
        yield from (Paragraph("Then that matrix is"), EquationChain(sides[0]))
    else:
        labels = (
            [f"Then {counterexample.feature} is", "and it should be"]
            if counterexample.feature
            else ["Then the left side is", "and the right side is"]
        )
        if all(len(rows[0]) == 1 for rows in counterexample.sides):
            yield Paragraph([labels[0], " ", sides[0], ", ", labels[1], " ", sides[1], "."])
        else:
            yield from (
                Paragraph(labels[0]),
                EquationChain(sides[0]),
                Paragraph(labels[1]),
                EquationChain(sides[1]),
            )
