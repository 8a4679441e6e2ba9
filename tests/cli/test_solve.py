import json

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat


def invoke_solve(argument_text):
    return CliRunner().invoke(exactstat, ["solve", *argument_text.split()], catch_exceptions=False)


def test_solve_json_encodes_every_value_as_number():
    values = json.loads(invoke_solve("one-way SSTR=300 SST=460 k=5 n=35 --format json").stdout)["values"]
    assert values["F"] == {"exact": "225/16", "decimal": "14.0625"}
    assert values["df_error"] == {"exact": "30", "decimal": "30"}


def test_solve_steps_substitute_values_into_formulas():
    assert "SSE = SST − SSTR = 460 − 300 = 160" in invoke_solve("one-way SSTR=300 SST=460 --steps").stdout


@pytest.mark.parametrize(
    ("argument_text", "status"),
    [
        ("one-way SSTR=300", 0),
        ("one-way SSTR=6952.3 SSE=4609.1 SST=11561.37", 0),
        ("one-way SSTR=300 SSE=160 SST=400", 1),
        ("one-way SSTR 300", 2),
        ("one-way k=3 --alpha 5", 2),
    ],
)
def test_solve_exit_status_matches_consistency(argument_text, status):
    assert invoke_solve(argument_text).exit_code == status
