import json

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat


def invoke_cli(*arguments):
    return CliRunner().invoke(exactstat, arguments)


def test_tail_json_rounds_ties_away_from_zero():
    record = json.loads(invoke_cli("tail", "F(2,2)", "7", "--format", "json", "--digits", "2").stdout)
    assert record["upper"] == {"exact": None, "decimal": "0.13"}
    assert record["lower"] == {"exact": None, "decimal": "0.88"}


@pytest.mark.parametrize("x", ["-1", "-1e0", "-2/2", "−1.0"])
def test_tail_accepts_negative_x(x):
    lines = invoke_cli("tail", "t(1)", x, "--digits", "3").stdout.splitlines()
    assert [(line.split()[0], line.split()[-1]) for line in lines[-3:]] == [
        ("Upper", "0.750"),
        ("Lower", "0.250"),
        ("Both", "0.500"),
    ]


def test_critical_matches_closed_form_for_chi2():
    record = json.loads(invoke_cli("critical", "chi2(2)", "1/2", "--format", "json").stdout)
    assert record["critical"] == {"exact": None, "decimal": "1.38629436111989"}  # 2 log 2
    assert "1.38629\n" in invoke_cli("critical", "chi2(2)", "1/2").stdout


def test_critical_report_notes_limited_precision():
    assert "digits that hold" in invoke_cli("critical", "q(3,12)", "0.05", "--digits", "30").stdout
    assert "digits that hold" not in invoke_cli("critical", "q(3,12)", "0.05", "--digits", "12").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tail", "F(4)", "1"), "F(4,30)"),
        (("tail", "z", "sqrt(2)"), "not a number"),
        (("tail", "z", "1e10"), "17 digits"),
        (("critical", "z", "5"), "0.05"),
        (("critical", "z", "-0.05"), "above 0"),
    ],
)
def test_tail_and_critical_reject_invalid_input(arguments, message):
    result = invoke_cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
