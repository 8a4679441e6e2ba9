import pytest

import exactstat as es
from tests.printouts.layouts import LAYOUTS

each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@each_layout
def test_audit_accepts_correct_printout(layout):
    audit = es.audit(text=layout.text)
    assert [finding.printed for finding in audit.findings] == []
    assert audit.status == 0
    assert audit.checked >= 6


@each_layout
def test_audit_locates_modified_number(layout):
    assert layout.text.count(layout.figure) == 1
    (finding,) = es.audit(text=layout.text.replace(layout.figure, layout.slip)).findings
    line = layout.text.partition(layout.figure)[0].count("\n") + 1
    assert (finding.line, finding.printed, finding.verdict) == (line, layout.slip.replace(",", "."), "wrong")
    assert float(finding.expected) == pytest.approx(layout.truth, rel=0.01)


@each_layout
def test_blank_range_contains_original_value(layout):
    (blank,) = es.complete(text=layout.text.replace(layout.figure, "?")).blanks
    assert float(blank.value) == pytest.approx(layout.truth, rel=0.01)
    assert blank.low <= layout.truth * (1 + 1e-7)
    assert blank.high >= layout.truth * (1 - 1e-7)
