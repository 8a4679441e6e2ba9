"""QTI 1.2, as Canvas imports it: a quiz for each variant, and an item for each answer.

Canvas has no question with several numeric fields, and draws each random question independently.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from exactstat.render.document import Block, Paragraph
from exactstat.render.formats.qti_package import (
    derive_identifier,
    format_marks,
    make_element,
    make_resource,
    write_package,
    write_xhtml,
)
from exactstat.render.formats.quiz import ChoiceGap, Gap, NumberGap, QuizQuestion

NAMESPACE = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
RESPONSE_ID = "response1"
# Canvas takes feedback with this identifier as the general comment of a question.
FEEDBACK_ID = "general_fb"


def write_quiz(questions: Sequence[QuizQuestion]) -> bytes:
    package_id = derive_identifier(questions)
    files = {}
    for number, question in enumerate(questions, 1):
        quiz_id = f"{package_id}_{number}"
        section = make_element("section", *_build_items(question, quiz_id), ident="root_section")
        assessment = make_element("assessment", section, ident=quiz_id, title=question.name)
        files[quiz_id] = make_element("questestinterop", assessment, xmlns=NAMESPACE)
    resources = [make_resource(quiz_id, "imsqti_xmlv1p2") for quiz_id in files]
    return write_package(package_id, "IMS Content", resources, files)


def _build_items(question: QuizQuestion, quiz_id: str) -> Iterator[Element]:
    last_label = next(reversed(question.gaps), None)
    for index, section in enumerate(question.sections, 1):
        yield _make_item(f"{quiz_id}_text{index}", "Text", "text_only_question", Fraction(0), section.blocks)
        for label, gap in section.gaps.items():
            item = _build_gap_item(f"{quiz_id}_answer{label}", label, gap)
            if label == last_label:
                item.append(make_element("itemfeedback", _make_flow(question.feedback), ident=FEEDBACK_ID))
            yield item


def _build_gap_item(identifier: str, label: str, gap: Gap) -> Element:
    condition = None
    if isinstance(gap, ChoiceGap):
        question_type = "multiple_choice_question"
        choices = [
            make_element("response_label", _make_material(choice, "text/plain"), ident=str(number))
            for number, choice in enumerate(gap.choices, 1)
        ]
        response = make_element("response_lid", make_element("render_choice", *choices))
        condition = make_element("varequal", str(gap.choices.index(gap.answer) + 1), respident=RESPONSE_ID)
    else:
        question_type = "numerical_question" if isinstance(gap, NumberGap) else "essay_question"
        field_type = "Decimal" if isinstance(gap, NumberGap) else "String"
        field = make_element(
            "render_fib", make_element("response_label", ident="answer1"), fibtype=field_type
        )
        response = make_element("response_str", field)
    if isinstance(gap, NumberGap):
        # Canvas reads this shape as an exact answer, and the upper bound less the answer as its margin.
        exact, lower, upper = (
            make_element(tag, f"{gap.answer + sign * gap.tolerance:f}", respident=RESPONSE_ID)
            for tag, sign in (("varequal", 0), ("vargte", -1), ("varlte", 1))
        )
        condition = make_element("or", exact, make_element("and", lower, upper))
    response.attrib |= {"ident": RESPONSE_ID, "rcardinality": "Single"}

    prompt = [Paragraph([f"Blank {label}: ", gap.prompt])]
    item = _make_item(identifier, f"Blank {label}", question_type, gap.marks, prompt, response)
    if condition is not None:
        score = make_element("decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal")
        award = make_element("setvar", "100", action="Set", varname="SCORE")
        rule = make_element(
            "respcondition", make_element("conditionvar", condition), award, **{"continue": "No"}
        )
        item.append(make_element("resprocessing", make_element("outcomes", score), rule))
    return item


def _make_item(
    identifier: str,
    title: str,
    question_type: str,
    marks: Fraction,
    blocks: Sequence[Block],
    *responses: Element,
) -> Element:
    fields = (
        make_element("qtimetadatafield", make_element("fieldlabel", name), make_element("fieldentry", value))
        for name, value in (("question_type", question_type), ("points_possible", format_marks(marks)))
    )
    return make_element(
        "item",
        make_element("itemmetadata", make_element("qtimetadata", *fields)),
        make_element("presentation", _make_material(write_xhtml(blocks), "text/html"), *responses),
        ident=identifier,
        title=title,
    )


def _make_flow(blocks: Sequence[Block]) -> Element:
    return make_element("flow_mat", _make_material(write_xhtml(blocks), "text/html"))


def _make_material(content: str, media_type: str) -> Element:
    return make_element("material", make_element("mattext", content, texttype=media_type))
