"""Convert variants to quiz questions, which the Moodle and QTI writers share."""

from collections.abc import Sequence

from exactstat.exercises.templates.answer_layout import describe_cell
from exactstat.exercises.templates.documents import VariantRenderer, format_title
from exactstat.exercises.templates.tolerances import DEFAULT_INSTRUCTION, compute_accepted_range
from exactstat.exercises.templates.variants import AskedQuantity, TemplateVariant, VariantPart
from exactstat.exercises.templates.working import NotationSource
from exactstat.render.document import Block, Paragraph, Text
from exactstat.render.formats.quiz import ChoiceGap, EssayGap, Gap, NumberGap, QuizQuestion, QuizSection
from exactstat.render.math import Blank


def build_quiz_questions(
    variants: Sequence[TemplateVariant], digits: int, notation: NotationSource
) -> list[QuizQuestion]:
    """Return a question for each of `variants`, whose feedback is its worked key."""
    return [
        _build_question(
            VariantRenderer(variant, digits, notation), variant.number if len(variants) > 1 else None
        )
        for variant in variants
    ]


def _build_question(renderer: VariantRenderer, variant_number: int | None) -> QuizQuestion:
    sections: list[QuizSection] = []
    blocks: list[Block] = []
    gaps: dict[str, Gap] = {}

    def add_gap(gap: Gap) -> Text:
        label = str(1 + len(gaps) + sum(len(section.gaps) for section in sections))
        gaps[label] = gap
        return Blank(label)

    def format_field(part: VariantPart, quantity: AskedQuantity) -> Text:
        cell, value = quantity.cell, quantity.value
        prompt = [f"({part.label}) ", describe_cell(cell, renderer.notation)]
        if not isinstance(value, str):
            answer, tolerance = compute_accepted_range(cell, part.source.decimal_places)
            return add_gap(NumberGap(prompt, quantity.marks, answer, tolerance))
        if cell.choices:
            return add_gap(ChoiceGap(prompt, quantity.marks, cell.choices, value))
        return add_gap(EssayGap(prompt, quantity.marks))

    for item in renderer.render_items():
        blocks += item.blocks
        if (part := item.part) is not None:
            blocks += renderer.build_fields(part, format_field)
            if part.manual_marks:
                blocks.append(Paragraph(add_gap(EssayGap(f"({part.label})", part.manual_marks))))
            sections.append(QuizSection(blocks, dict(gaps)))
            blocks = []
            gaps.clear()
    sections = [
        QuizSection([Paragraph(DEFAULT_INSTRUCTION)], {}),
        *sections,
        *([QuizSection(blocks, {})] if blocks else []),
    ]
    title = format_title(renderer.variant.template, variant_number)
    return QuizQuestion(
        title, sections, list(renderer.build_key(includes_steps=True, includes_passages=False))
    )
