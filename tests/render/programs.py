"""Optional programs and extras: a test skips without one, unless EXACTSTAT_TEST_ALL is set."""

import os
import shutil
import subprocess
from importlib.util import find_spec

import pytest

PROGRAMS = {"chromium", "pandoc", "pdflatex", "pdftotext", "quarto", "soffice"}


def require_dependencies(*names):
    for name in names:
        if not (shutil.which(name) if name in PROGRAMS else find_spec(name)):
            (pytest.fail if os.environ.get("EXACTSTAT_TEST_ALL") else pytest.skip)(f"{name} is not installed")


def run_program(*command, directory=None, stdin=None, expected_status=0):
    process = subprocess.run(
        command, cwd=directory, input=stdin, capture_output=True, timeout=600, check=False
    )
    assert process.returncode == expected_status, (process.stdout + process.stderr).decode(errors="replace")[
        -2000:
    ]
    return process.stdout.decode(errors="replace"), process.stderr.decode(errors="replace")
