import shlex

import pytest

from exactstat.web.commands import format_commands


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("SST=460", "SST=460"),
        ("--lack-of-fit", "--lack-of-fit"),
        ("A,B", '"A,B"'),
        ("@home", '"@home"'),
        ("-1.96", '"-1.96"'),
        ("F(3,16)", '"F(3,16)"'),
        ("\\hat\\beta'x", '"\\hat\\beta\'x"'),
        ("`a b` ~ x", "'`a b` ~ x'"),
        ('C(g, ref="b")', "'C(g, ref=\"b\")'"),
        ("a “go”", "'a “go”'"),
        ("a \\\\ b", "'a \\\\ b'"),
    ],
)
def test_quoting_is_shared_by_shells(argument, expected):
    assert format_commands([argument]) == {"Command": f"exactstat {expected}"}
    assert shlex.split(expected) == [argument]


@pytest.mark.parametrize(("argument", "expected"), [("X'$a", "'X''$a'"), ("Ada’s $5", "'Ada’’s $5'")])
def test_powershell_doubles_single_quotes(argument, expected):
    commands = format_commands([argument])
    assert commands["PowerShell"] == f"exactstat {expected}"
    assert shlex.split(commands["Bash or zsh"]) == ["exactstat", argument]
