"""Notation that a careless parser would turn into a wrong verdict. The cases are in `notation.txt`."""

from pathlib import Path

import pytest

import exactstat as es
from exactstat.render.document import to_plain_text
from exactstat.solutions.reports.check.typesetting import describe_typed_statement
from tests.proofs.support import build_document, parse_displays


def load_cases():
    """Return each case as `[givens, display, verdicts, explicit_display]`. The last may be None."""
    cases, givens = [], ""
    for line in Path(__file__).with_name("notation.txt").read_text(encoding="utf-8").splitlines():
        key, _, text = line.strip().partition(": ")
        if key == "given":
            givens = text
        elif key == "means":
            cases[-1][-1] = text
        elif line and not line.startswith("%"):
            cases.append([givens, text, key.split(), None])
    return cases


@pytest.mark.parametrize(
    ("givens", "display", "expected", "explicit_display"),
    [pytest.param(*case, id=case[1][:50]) for case in load_cases()],
)
def test_display_has_expected_statements_and_verdicts(givens, display, expected, explicit_display):
    result = es.check(text=build_document(givens, display), strict=True, verbose=True)
    assert list(dict.fromkeys(step.verdict for step in result.steps)) == expected
    last = result.steps[-1]
    assert f":{last.line}:{last.column}: {last.verdict}" in result.report().render()
    if explicit_display:
        statements = [step.statement for step in parse_displays(givens, explicit_display).steps]
        assert [step.statement for step in result.steps] == [
            to_plain_text(describe_typed_statement(item)) for item in statements
        ]
