import io
import zipfile
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from exactstat import InputError, exercise
from exactstat.cli.main import exactstat
from tests.exercises.templates.builders import ONE_WAY_HEADER, format_part, write_template

BODY = (
    "Text with <b>tags</b>, ]]> & $a < b$.\n\n{{ data }}\n\n"
    + format_part('ask="df_error,F,decision" marks="1,0.5,2"')
    + format_part("marks=3", "Explain.")
)


@pytest.fixture
def template_path(tmp_path):
    return write_template(tmp_path, ONE_WAY_HEADER, BODY)


def read_package(content):
    """Return the root element of each file that the manifest lists."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = [
        file.get("href")
        for file in ElementTree.fromstring(archive.read("imsmanifest.xml")).iterfind(".//{*}file")
    ]
    assert sorted([*names, "imsmanifest.xml"]) == sorted(archive.namelist())
    return [ElementTree.fromstring(archive.read(name)) for name in names]


def test_qti_1_has_an_item_for_each_answer(template_path):
    (quiz,) = read_package(
        CliRunner().invoke(exactstat, ["exercise", str(template_path), "--format", "qti"]).stdout_bytes
    )
    items = {
        item: [entry.text for entry in item.iterfind(".//{*}fieldentry")]
        for item in quiz.iterfind(".//{*}item")
    }
    count, f, decision, _ = answers = [
        item for item, (kind, _) in items.items() if kind != "text_only_question"
    ]
    assert [items[item] for item in answers] == [
        ["numerical_question", "1"],
        ["numerical_question", "0.5"],
        ["multiple_choice_question", "2"],
        ["essay_question", "3"],
    ]
    for item, expected in ((count, ["12", "12"]), (f, ["9.1665", "9.1865"])):
        assert [item.findtext(f".//{{*}}{tag}") for tag in ("vargte", "varlte")] == expected
    choice = decision.find(f".//{{*}}response_label[@ident='{decision.findtext('.//{*}varequal')}']")
    assert choice.findtext(".//{*}mattext") == "reject"
    texts = "".join(text.text for text in quiz.iterfind(".//{*}presentation//{*}mattext"))
    assert "&lt;b&gt;tags" in texts and "9.17" not in texts


def evaluate_expression(element, variables, correct):
    operands = [evaluate_expression(child, variables, correct) for child in element]
    return {
        "baseValue": lambda: Fraction(element.text),
        "variable": lambda: variables[element.get("identifier")],
        "correct": lambda: correct[element.get("identifier")],
        "gte": lambda: operands[0] >= operands[1],
        "lte": lambda: operands[0] <= operands[1],
        "match": lambda: operands[0] == operands[1],
        "and": lambda: all(operands),
        "sum": lambda: sum(operands),
    }[element.tag.partition("}")[2]]()


@pytest.mark.parametrize(
    ("df", "f", "decision", "expected_score"),
    [(12, "9.18", "reject", 3.5), (14, "9.17", "do not reject", 0.5), (12, "9.2", "reject", 3)],
)
def test_qti_2_scores_responses(template_path, df, f, decision, expected_score):
    _, item = read_package(exercise(template_path).to_qti(version="2.1"))
    correct = {
        node.get("identifier"): node.findtext(".//{*}value")
        for node in item.iterfind("{*}responseDeclaration")
    }
    fields = [
        node.get("responseIdentifier")
        for node in item.find("{*}itemBody").iterfind(".//*[@responseIdentifier]")
    ]
    assert fields == list(correct)
    assert item.find(".//{*}table/{*}tr") is None and item.find(".//{*}span[@style]") is None
    choices = {node.text: node.get("identifier") for node in item.iterfind(".//{*}inlineChoice")}
    variables = {"SCORE": 0} | dict(
        zip(fields, [df, Fraction(f), choices[decision], "Because."], strict=True)
    )
    for condition, award in item.iterfind(".//{*}responseIf"):
        if evaluate_expression(condition, variables, correct):
            variables["SCORE"] = evaluate_expression(award[0], variables, correct)
    assert variables["SCORE"] == expected_score


def test_moodle_weights_are_integers_in_proportion_to_marks(template_path):
    xml = exercise(template_path).to_moodle()
    for gap in ("{2:NUMERICAL:=12:0}", "{1:NUMERICAL:=9.1765:0.01}", "{4:MULTICHOICE:=reject~do not reject}"):
        assert gap in xml


def test_moodle_refuses_question_without_gap(tmp_path):
    with pytest.raises(InputError, match="A Moodle question needs a part"):
        exercise(write_template(tmp_path, ONE_WAY_HEADER, format_part("marks=1"))).to_moodle()
