"""Corrupted printouts and pathological text give results that are consistent with their input."""

import random
import re
from decimal import Decimal

import pytest

import exactstat as es
from tests.printouts.layouts import LAYOUTS
from tests.printouts.test_arithmetic import CORRECT_CALCULATIONS, WRONG_CALCULATIONS

SOURCES = [
    *(layout.text for layout in LAYOUTS.values()),
    "\n".join(CORRECT_CALCULATIONS),
    "\n".join(slip[0] for slip in WRONG_CALCULATIONS),
]
NUMBERS = [
    "0",
    "1",
    "-1",
    "0.000",
    "?",
    "___",
    "(a)",
    "<.001",
    ">5",
    "NA",
    "1e999",
    "1e-999",
    "9" * 40,
    "1/3",
    "50%",
    "2.5",
]
INSERTIONS = [
    *"\t\n|&$\\{}()=^_*,.-%",
    "\\\\",
    "\n\n",
    "Total",
    "Error",
    "Residuals",
    "Intercept",
    "df",
    "F",
    "²",
    "√",
]


def corrupt_printout(seed):
    rng = random.Random(seed)
    text = "\n".join(rng.sample(SOURCES, rng.randint(1, 2)))
    for _ in range(rng.randint(1, 8)):
        kind = rng.random()
        if kind < 0.6 and (numbers := list(re.finditer(r"\d*\.?\d+", text))):
            start, end = rng.choice(numbers).span()
            text = text[:start] + rng.choice(NUMBERS) + text[end:]
        elif kind < 0.9:
            start = rng.randrange(len(text) + 1)
            text = text[:start] + rng.choice(INSERTIONS) + text[start + rng.choice([0, 0, 1, 12]) :]
        else:
            lines = text.split("\n")
            lines.insert(rng.randrange(len(lines)), rng.choice(lines))
            text = "\n".join(lines)
    return text


def assert_results_match_text(text):
    """Findings and blanks quote `text`, and the status and the reports agree with them."""
    audit, completion = es.audit(text=text), es.complete(text=text)
    lines = text.split("\n")
    findings = audit.to_dict()["findings"]
    for finding in findings:
        first_number = re.search(r"[0-9][0-9.,]*|$", finding["printed"])[0]
        assert extract_digits(first_number) in extract_digits(lines[finding["line"] - 1])
        assert f"Line {finding['line']}:" in str(audit.report())
    assert (audit.status == 1) == any(finding["verdict"] == "wrong" for finding in findings)

    blanks = completion.to_dict()["blanks"]
    for blank in blanks:
        assert blank["marker"] in text
        if blank["low"] and blank["high"]:
            assert Decimal(blank["low"]["decimal"]) <= Decimal(blank["high"]["decimal"])
    has_answers = any(blank["value"] for blank in blanks)
    assert not has_answers or "Answers" in completion.steps().render("markdown")


def extract_digits(text):
    return re.sub(r"[^0-9]", "", text)


@pytest.mark.parametrize("seed", range(100))
def test_results_match_corrupted_printout(seed):
    assert_results_match_text(corrupt_printout(seed))


PATHOLOGICAL_TEXTS = {
    "digits": "1" * 20_000 + " = 2",
    "spaces": "R-sq" + " " * 20_000 + "= x 1",
    "brackets": "(" * 5_000 + "1 = 2" + ")" * 5_000,
    "asides": "(x = 1 " * 2_000 + ")" * 2_000,
    "long sum": "1.0 + " * 280 + "1 = 2",
    "powers": "((((9.5^400)^400)^400)^400) = 1",
    "tails": "P(F(1e99, 1e99) > 1.5) = 0.5 and t(1e-999, 1) = 2 and q(0.05, 1, 0) = 1",
    "unclosed tables": "\\begin{tabular}{l}" * 2_000,
    "headers": "Source SS df MS F\n" * 2_000,
    "stars": "*a " * 6_000 + "= 1",
    "underscores": "_" * 20_000 + " = 1",
    "commas": "1," * 10_000 + " = 1",
    "statistics": "R-sq = 0.5\ns = 1\n" * 500,
    "rows": "Source df SS MS F\n" + "A 1 2.0 3.0 4.0\n" * 150 + "Error 5 1.0 1.0\nTotal 9 9.0",
    "blanks": "Source df SS MS F p\n" + "A ? ? ? ? ?\n" * 50 + "Error ? ? ?\nTotal ? ?",
    "nothing": "",
}


@pytest.mark.parametrize("text", PATHOLOGICAL_TEXTS.values(), ids=PATHOLOGICAL_TEXTS)
def test_results_match_pathological_text(text):
    assert_results_match_text(text)
