"""`proof`: the list, the pages, handouts, and dropping a hypothesis."""

import json
import re
import shutil

import pytest
import sympy
from click.testing import CliRunner

from exactstat.api.check import check
from exactstat.api.proof import proof
from exactstat.cli.main import exactstat
from exactstat.errors import InputError
from exactstat.examples import DATA_SETS
from exactstat.proofs.frontend.derivation import parse_derivation
from tests.lessons.support import LESSONS_AND_CONTEXTS

GAP_PATTERN = re.compile(r"\\underline\{\\qquad \((\d+)\) \\qquad\}")


def run_proof_command(*arguments):
    return CliRunner().invoke(exactstat, ["proof", *map(str, arguments)])


def fill_gaps(handout, answers):
    return GAP_PATTERN.sub(lambda gap: answers[int(gap[1]) - 1], handout.report().render("markdown"))


def test_lesson_list_follows_book_order():
    listing = json.loads(run_proof_command("--format", "json").stdout)
    assert [lesson["name"] for lesson in listing["lessons"][:2]] == ["deviations", "shortcut-formulas"]
    assert {"simple-regression", "linear-model", "one-way", "blocks", "nested-models"} <= {
        context["name"] for context in listing["contexts"]
    }
    assert re.search(r"t-squared-is-f +t² = F", run_proof_command().stdout)


@pytest.mark.parametrize("query", ["gauss-markov", "Gauss Markov", "gauss_markov.md", "5.5"])
def test_proof_finds_lesson_by_name_or_number(query):
    assert proof(query).title == "The Gauss-Markov theorem"


@pytest.mark.parametrize(
    ("query", "expected_hint"),
    [
        ("gauss-markof", "gauss-markov"),
        ("leverage", "leverages"),
        ("t squared", "t-squared-is-f"),
        ("zzz", "list"),
    ],
)
def test_unknown_lesson_name_gets_suggestion(query, expected_hint):
    result = run_proof_command(query)
    assert result.exit_code == 2 and expected_hint in result.stderr


def test_page_preserves_source_notation_and_reasons():
    page = str(proof("hat-trace"))
    assert re.search(r"= tr\(X′X\(X′X\)⁻¹\) +move X′ to the front", page)
    assert "X: n × p matrix, full column rank" in page


def test_context_is_expanded_in_page_and_referenced_in_book():
    assert "b₀ = ȳ − b₁x̄" in str(proof("r-squared"))
    assert "all that is given in The fitted line (12.1)" in str(proof(book=True))


def test_book_text_contains_no_markup():
    text = str(proof(book=True))
    assert not re.search(r"[\\$`*]|\]\(|\.md", text)
    assert all(entry.title in " ".join(text.split()) for entry in LESSONS_AND_CONTEXTS.values())


def test_book_contents_link_to_every_lesson():
    page = proof(book=True).report().render("html")
    targets = re.findall(r'href="#([^"]+)"', page)
    assert len(targets) > len(LESSONS_AND_CONTEXTS) and all(f'id="{target}"' in page for target in targets)


def test_markdown_lesson_passes_check():
    assert check(run_proof_command("leverages", "--format", "markdown").stdout).verdict == "proved"


@pytest.mark.parametrize("name", LESSONS_AND_CONTEXTS)
def test_key_restores_lesson_and_gaps_do_not_parse(name):
    lesson = proof(name)
    handout = lesson.handout()
    assert handout.key.answers
    title, _instructions, body = fill_gaps(handout, handout.key.answers).split("\n\n", 2)
    assert f"{title}\n\n{body}" == lesson.report().render("markdown")
    derivation = parse_derivation(handout.report().render("markdown"), name)
    assert sum(step.statement is None for step in derivation.steps) >= len(handout.key.answers)
    assert str(handout).count("__(") == len(handout.key.answers)


def test_check_grades_filled_handout():
    handout = proof("line-sums-of-squares", blanks=True)
    answers = handout.key.answers
    assert check(handout.report().render("markdown")).verdict == "undecided"
    assert check(fill_gaps(handout, [r"b_1 \sum_j e_j (x_j - \bar x)", *answers[1:]])).verdict == "proved"
    assert check(fill_gaps(handout, [*answers[:-1], "b_1 S_{xx}"])).verdict == "refuted"


def test_key_is_written_to_separate_file(tmp_path):
    handout, key = tmp_path / "handout.md", tmp_path / "key.json"
    assert run_proof_command("hat-trace", "--blanks", "-o", handout, "--key", key).exit_code == 0
    assert r"\text{tr}(I_p)" in json.loads(key.read_text())["answers"]
    assert (
        "I_p"
        not in handout.read_text(encoding="utf-8")
        + run_proof_command("hat-trace", "--blanks", "--format", "json").stdout
    )
    assert run_proof_command("hat-trace", "--blanks", "-o", handout, "--key", handout).exit_code == 2


def test_dropping_intercept_refutes_partition_by_cross_term():
    failure = proof("pythagoras", drop="intercept").failure
    assert failure.statement.endswith("= SSR + SSE")
    values = failure.counterexample.values
    design, response = (convert_to_matrix(values[name]) for name in "Xy")
    fitted = design * (design.T * design).inv() * design.T * response
    mean = sum(response) / len(response)
    assert (
        failure.counterexample.left - failure.counterexample.right == -2 * mean * sum(response - fitted) != 0
    )


def convert_to_matrix(value):
    return sympy.Matrix(value if hasattr(value, "shape") else [value])


def test_drop_marks_hypothesis_and_sets_exit_code():
    result = run_proof_command("normal-equations", "--drop", "full-column-rank")
    assert result.exit_code == 1 and "dropped" in result.stdout and "has no inverse" in result.stdout
    unused = run_proof_command("expected-mse", "--drop", "normal")
    assert unused.exit_code == 0 and "still proved" in unused.stdout


def test_cli_replays_lesson_on_data_file(tmp_path):
    data = shutil.copy(DATA_SETS["sales"].path, tmp_path / "sales.txt")
    result = run_proof_command("t-squared-is-f", "--data", data, "sales ~ population", "--format", "json")
    assert json.loads(result.stdout)["steps"][0]["left"]["exact"] == "11360/153"
    assert "overwrite" in run_proof_command("slope", "--data", data, "sales ~ population", "-o", data).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "pythagoras", "drop": "intercpt"}, "Did you mean 'intercept'"),
        ({"name": "deviations", "drop": "normal"}, "none that can be dropped"),
        ({"name": "slope", "formula": "y ~ x"}, "both the data and a formula"),
        ({"name": "pythagoras", "drop": "intercept", "blanks": True}, "one at a time"),
        ({"blanks": True}, "Name the lesson"),
        ({"name": "slope", "book": True}, "takes no name"),
    ],
)
def test_proof_rejects_invalid_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        proof(**arguments)
