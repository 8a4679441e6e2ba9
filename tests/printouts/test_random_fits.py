import random
from collections import Counter

import pytest

import exactstat as es
from tests.printouts.simulation import generate_fit, generate_printouts, run_printout_trial


def test_random_printouts_have_no_findings_and_valid_ranges():
    counts = Counter()
    for seed in range(20):
        for printed in generate_printouts(seed):
            counts.update(run_printout_trial(printed, seed))
    assert counts["false alarms"] == counts["false contradictions"] == counts["ranges that miss"] == 0
    assert counts["blanks filled"] > 0.9 * counts["blanks"] > 80
    assert counts["slips rightly blamed"] > 0.8 * counts["slips"] > 20


@pytest.mark.parametrize("seed", range(9))
def test_worked_solutions_audit_clean(seed):
    kind, data, formula = generate_fit(random.Random(seed))
    steps = (es.regress if kind == "regression" else es.anova)(data, formula).steps(digits=3 + seed % 4)
    audit = es.audit(text=steps.render(["text", "markdown", "latex"][seed % 3]))
    assert (audit.status, len(audit.findings)) == (0, 0)
    assert audit.checked > 20
