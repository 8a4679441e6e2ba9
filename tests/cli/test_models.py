import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import exactstat as es
from exactstat.cli.main import exactstat

CSV_TEXT = "g,x,y\na,1,2\na,2,3\na,2,5\nb,4,6\nb,5,9\nb,6,8\nc,3,1\nc,7,4\nc,8,12\n"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text(CSV_TEXT)
    return tmp_path / "d.csv"


def invoke_cli(*arguments, **options):
    return CliRunner().invoke(exactstat, arguments, catch_exceptions=False, **options)


def test_cli_and_api_return_equal_json():
    result = invoke_cli("regress", "-", "y ~ x", "--predict", "x=2", "--format", "json", input=CSV_TEXT)
    assert json.loads(result.stdout) == es.regress("d.csv", "y ~ x").predict(x=2).to_dict()
    assert json.loads(result.stdout)["table"][2] == {
        "source": "Total",
        "df": 8,
        "ss": {"exact": "920/9", "decimal": "102.222222222222"},
        **dict.fromkeys(["ms", "f", "p", "error_term", "error_df"]),
    }


@pytest.mark.parametrize(
    ("arguments", "headings"),
    [
        (
            [
                "regress",
                "d.csv",
                "y ~ x + g",
                "--ss",
                "1",
                "--compare",
                "y ~ x",
                "--test",
                "x > 1",
                "--diagnostics",
            ],
            ["Type I", "Nested models", "H₁: x > 1", "Cook"],
        ),
        (["regress", "d.csv", "y ~ x", "--lack-of-fit", "--predict", "x=9"], ["Pure error", "extrapolation"]),
        (
            ["anova", "d.csv", "y ~ g", "--welch", "--levene", "--pairs", "holm", "--contrast", "a - b"],
            ["Welch", "Levene", "Holm", "Contrasts"],
        ),
        (
            ["anova", "d.csv", "log(y) ~ g + I(x)", "--compare", "log(y) ~ g"],
            ["approximate", "Nested models"],
        ),
        (["variance", "d.csv", "y ~ 1", "--null", "4"], ["χ² on 8 df", "230/9"]),
    ],
)
def test_report_has_requested_sections_within_80_columns(arguments, headings):
    text = invoke_cli(*arguments).stdout
    assert [heading for heading in headings if heading not in text] == []
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["regress", "absent.csv", "y ~ x"], "absent.csv"),
        (["regress", "d.csv", "y ~ x", "--digits", "100000"], "1 to 1000"),
        (["regress", "d.csv", "y ~ x", "--ss", "4"], "sequential"),
        (["regress", "d.csv", "y ~ x", "-o", "out.png"], ".pdf"),
        (["regress", "d.csv", "y ~ x", "-o", "out.md", "--format", "json"], "--format"),
        (["regress", "d.csv", "y ~ x", "-o", "./d.csv", "--format", "text"], "overwrite"),
        (["anova", "d.csv", "y ~ g", "--pairs", "tuckey"], "'tukey'"),
        (["variance", "d.csv", "y ~ g"], "3 levels"),
        (["regres"], "'regress'"),
        (["anova", "d.csv", "y ~ g", "--pairs", "lsd", "--pairs", "tukey"], "only once"),
    ],
)
def test_invalid_input_prints_error_with_status_2(arguments, expected_message, data):
    result = invoke_cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert expected_message in result.stderr
    assert data.read_text() == CSV_TEXT


def test_extension_selects_format_and_failure_preserves_existing_file(tmp_path):
    invoke_cli("regress", "d.csv", "y ~ x", "-o", "out.json")
    assert invoke_cli("regress", "d.csv", "y ~ nothing", "-o", "out.json").exit_code == 2
    assert json.loads((tmp_path / "out.json").read_text())["n"] == 9


def test_broken_pipe_exits_141_without_message():
    command = [sys.executable, "-m", "exactstat", "regress", "d.csv", "y ~ x"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_small_analysis_does_not_import_slow_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "exactstat", "anova", "d.csv", "y ~ g"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported_modules
    assert not imported_modules & {"sympy", "matplotlib", "pandas"}


@pytest.mark.parametrize("name", exactstat.list_commands(None))
def test_command_help_has_example(name):
    assert f"  exactstat {name}" in invoke_cli(name, "--help").stdout.partition("Example")[2]


def test_unknown_option_error_names_owning_command():
    assert (
        "--pairs is an option of anova, not"
        in invoke_cli("regress", "d.csv", "y ~ x", "--pairs", "lsd").stderr
    )
    assert "--steps" in invoke_cli("regress", "d.csv", "y ~ x", "--stpes").stderr


def test_command_list_does_not_truncate_summaries():
    assert "..." not in invoke_cli("--help").stdout.partition("Commands:")[2]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_device_prints_error_with_status_2():
    with open("/dev/full", "w") as full_device:
        command = [sys.executable, "-m", "exactstat", "regress", "d.csv", "y ~ x"]
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (
        2,
        "Error: Cannot write the result: No space left on device.\n",
    )
