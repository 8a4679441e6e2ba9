import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def run_with_redirection(redirection, *arguments):
    command = [
        "sh",
        "-c",
        f'"$@" {redirection}',
        "sh",
        sys.executable,
        "-m",
        "exactstat",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("format_name", ["text", "json"])
def test_closed_standard_output_is_an_error(format_name):
    result = run_with_redirection(">&-", "tail", "z", 1, "--format", format_name)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: Cannot write the result") and result.stderr.count("\n") == 1


def test_output_file_is_written_with_closed_standard_output(tmp_path):
    result = run_with_redirection(">&- 2>&-", "tail", "z", 1, "-o", tmp_path / "tail.txt")
    assert result.returncode == 0
    assert "0.158655" in (tmp_path / "tail.txt").read_text(encoding="utf-8")


def test_closed_standard_input_is_empty():
    result = run_with_redirection("<&-", "regress", "-", "y ~ x")
    assert result.returncode == 2 and "it is empty" in result.stderr
