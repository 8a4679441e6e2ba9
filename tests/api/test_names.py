import subprocess
import sys

import pytest

import exactstat as es


def test_public_names_are_importable():
    assert {"regress", "anova", "check", "F", "InputError"} <= set(es.__all__) <= set(dir(es))
    assert all(getattr(es, name).__module__.startswith("exactstat.") for name in es.__all__)


@pytest.mark.parametrize(
    ("script", "expected_modules"),
    [
        ("import exactstat", set()),
        ("import exactstat as es; str(es.example('sales'))", {"numpy", "mpmath"}),
        ("import exactstat as es; str(es.check('$$ (a + 1)^2 = a^2 + 2 a + 1 $$'))", {"numpy"}),
    ],
)
def test_startup_imports_only_required_libraries(script, expected_modules):
    process = subprocess.run(
        [sys.executable, "-c", f"{script}; import sys; print(*sys.modules)"],
        capture_output=True,
        text=True,
        check=True,
    )
    slow_modules = {"numpy", "mpmath", "sympy", "polars", "pandas", "matplotlib", "rich"}
    assert slow_modules & set(process.stdout.split()) == expected_modules
