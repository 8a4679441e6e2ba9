"""QTI 2.1: an item for each variant, with its fields inside the text, and a test that draws one item."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from html import escape
from xml.etree.ElementTree import Element, fromstring, tostring

from exactstat.render.document import Block
from exactstat.render.formats.html import HtmlWriter
from exactstat.render.formats.qti_package import (
    MATHML_NAMESPACE,
    derive_identifier,
    format_marks,
    make_element,
    make_resource,
    write_math,
    write_package,
    write_xhtml,
)
from exactstat.render.formats.quiz import ChoiceGap, Gap, NumberGap, QuizQuestion
from exactstat.render.math import Blank, Math, MathRow

NAMESPACE = "http://www.imsglobal.org/xsd/imsqti_v2p1"

# The XHTML of QTI has no inline styles.
_UNSUPPORTED_ATTRIBUTES = ("style", "role")


def write_quiz(title: str, questions: Sequence[QuizQuestion]) -> bytes:
    test_id = derive_identifier(questions)
    items = {f"{test_id}_{number}": question for number, question in enumerate(questions, 1)}
    section = make_element(
        "assessmentSection",
        make_element("selection", select="1"),
        *(make_element("assessmentItemRef", identifier=name, href=f"{name}.xml") for name in items),
        identifier="variants",
        title=title,
        visible="false",
    )
    part = make_element(
        "testPart", section, identifier="part", navigationMode="nonlinear", submissionMode="individual"
    )
    total = make_element("sum", make_element("testVariables", variableIdentifier="SCORE"))
    test = make_element(
        "assessmentTest",
        _declare_outcome("SCORE", "float"),
        part,
        make_element("outcomeProcessing", make_element("setOutcomeValue", total, identifier="SCORE")),
        xmlns=NAMESPACE,
        identifier=test_id,
        title=title,
    )
    resources = [
        make_resource(test_id, "imsqti_test_xmlv2p1", *items),
        *(make_resource(name, "imsqti_item_xmlv2p1") for name in items),
    ]
    files = {test_id: test} | {name: _build_item(name, question) for name, question in items.items()}
    return write_package(test_id, "QTIv2.1", resources, files)


def _build_item(identifier: str, question: QuizQuestion) -> Element:
    gaps = question.gaps
    show_feedback = make_element(
        "setOutcomeValue", make_element("baseValue", "general", baseType="identifier"), identifier="FEEDBACK"
    )
    return make_element(
        "assessmentItem",
        *(_declare_response(f"RESPONSE_{label}", gap) for label, gap in gaps.items()),
        _declare_outcome("SCORE", "float", "0"),
        _declare_outcome(
            "MAXSCORE", "float", format_marks(sum((gap.marks for gap in gaps.values()), Fraction(0)))
        ),
        _declare_outcome("FEEDBACK", "identifier"),
        make_element("itemBody", _build_content(question.blocks, gaps)),
        make_element("responseProcessing", *_build_scoring_rules(gaps), show_feedback),
        make_element(
            "modalFeedback",
            _build_content(question.feedback, {}),
            outcomeIdentifier="FEEDBACK",
            identifier="general",
            showHide="show",
        ),
        xmlns=NAMESPACE,
        identifier=identifier,
        title=question.name,
        adaptive="false",
        timeDependent="false",
    )


def _declare_outcome(identifier: str, base_type: str, *default_values: str) -> Element:
    defaults = (make_element("defaultValue", make_element("value", value)) for value in default_values)
    return make_element(
        "outcomeDeclaration", *defaults, identifier=identifier, cardinality="single", baseType=base_type
    )


def _declare_response(identifier: str, gap: Gap) -> Element:
    base_type, answers = "string", []
    if isinstance(gap, NumberGap):
        base_type, answers = "float", [f"{gap.answer:f}"]
    elif isinstance(gap, ChoiceGap):
        base_type, answers = "identifier", [f"{identifier}_{gap.choices.index(gap.answer)}"]
    correct = (make_element("correctResponse", make_element("value", answer)) for answer in answers)
    return make_element(
        "responseDeclaration", *correct, identifier=identifier, cardinality="single", baseType=base_type
    )


def _build_scoring_rules(gaps: Mapping[str, Gap]) -> Iterator[Element]:
    def make_number(text: str) -> Element:
        return make_element("baseValue", text, baseType="float")

    yield make_element("setOutcomeValue", make_number("0"), identifier="SCORE")
    for label, gap in gaps.items():
        response = make_element("variable", identifier=f"RESPONSE_{label}")
        if isinstance(gap, NumberGap):
            lower = make_element("gte", response, make_number(f"{gap.answer - gap.tolerance:f}"))
            upper = make_element("lte", response, make_number(f"{gap.answer + gap.tolerance:f}"))
            condition = make_element("and", lower, upper)
        elif isinstance(gap, ChoiceGap):
            condition = make_element(
                "match", response, make_element("correct", identifier=f"RESPONSE_{label}")
            )
        else:
            continue
        score = make_element(
            "sum", make_element("variable", identifier="SCORE"), make_number(format_marks(gap.marks))
        )
        award = make_element("setOutcomeValue", score, identifier="SCORE")
        yield make_element("responseCondition", make_element("responseIf", condition, award))


def _build_interaction(identifier: str, gap: Gap) -> Element:
    if isinstance(gap, ChoiceGap):
        choices = (
            make_element("inlineChoice", choice, identifier=f"{identifier}_{index}")
            for index, choice in enumerate(gap.choices)
        )
        return make_element(
            "inlineChoiceInteraction", *choices, responseIdentifier=identifier, shuffle="false"
        )
    length = "10" if isinstance(gap, NumberGap) else "100"
    return make_element("textEntryInteraction", responseIdentifier=identifier, expectedLength=length)


def _build_content(blocks: Sequence[Block], gaps: Mapping[str, Gap]) -> Element:
    def format_math(node: Math, is_display: bool) -> str:
        match node:
            case MathRow([Blank(label)]) if label in gaps:
                return tostring(_build_interaction(f"RESPONSE_{label}", gaps[label]), "unicode")
        return write_math(node, is_display)

    root = fromstring(write_xhtml(blocks, HtmlWriter(format_math, escape)))
    for element in root.iter():
        namespace, _, element.tag = element.tag.rpartition("}")
        if element.tag == "math":
            element.set("xmlns", MATHML_NAMESPACE)
        for name in () if namespace else _UNSUPPORTED_ATTRIBUTES:
            element.attrib.pop(name, None)
    # In QTI, rows must be inside a tbody.
    for table in root.findall(".//table[tr]"):
        table[:] = [make_element("tbody", *table)]
    return root
