import json
import shlex

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat
from exactstat.examples import DATA_SETS


def invoke_cli(*arguments, **options):
    return CliRunner().invoke(exactstat, arguments, catch_exceptions=False, **options)


def test_example_list_contains_every_data_set():
    assert all(f"\n{name} " in invoke_cli("example").stdout for name in DATA_SETS)
    assert [
        record["name"] for record in json.loads(invoke_cli("example", "--format", "json").stdout)["examples"]
    ] == [*DATA_SETS]


def test_example_prints_worked_solution_and_attribution():
    text = invoke_cli("example", "sales", "--digits", "4").stdout
    assert "14200/15730 = 1420/1573 ≈ 0.9027" in text
    assert "Anderson" in text
    assert "SS_reg" in invoke_cli("example", "sales", "--notation", "ssreg").stdout


@pytest.mark.parametrize("name", DATA_SETS)
def test_printed_command_reproduces_solution_from_saved_data(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert invoke_cli("example", name, "--save").exit_code == 0
    reproduced_solution = invoke_cli(*shlex.split(DATA_SETS[name].command_line)[1:]).stdout
    assert reproduced_solution[reproduced_solution.index("\n1. ") :] in invoke_cli("example", name).stdout


def test_csv_output_is_valid_standard_input():
    result = invoke_cli(
        "regress",
        "-",
        "sales ~ population",
        "--format",
        "json",
        input=invoke_cli("example", "sales", "--csv").stdout,
    )
    assert json.loads(result.stdout)["r_squared"]["exact"] == "1420/1573"


def test_save_does_not_overwrite_different_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text("mine")
    result = invoke_cli("example", "sales", "--save")
    assert (result.exit_code, (tmp_path / "sales.csv").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sale"], "Did you mean 'sales'"),
        (["--csv"], "Name the example"),
        (["sales", "--csv", "--format", "json"], "for the solution"),
    ],
)
def test_example_rejects_invalid_arguments(arguments, message):
    result = invoke_cli("example", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
