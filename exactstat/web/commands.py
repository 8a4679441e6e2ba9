"""Build the command line that is equivalent to a request, for POSIX shells and for PowerShell."""

import re
import shlex
from collections.abc import Sequence

_LITERAL_ARGUMENT = re.compile(r"--?[a-z][a-z-]*|-|\w[\w./=-]*", re.ASCII)
# PowerShell also treats typographic quotes as quotes.
_SINGLE_QUOTE = re.compile("['‘’‚‛]")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`!%]|\\(?:\\|\n|\Z)')


def build_arguments(*arguments: str, **options: str | bool | list[str]) -> list[str]:
    """Append `options` to `arguments`. A list repeats its option, and a bool is a flag."""
    tokens = list(arguments)
    for name, option_value in options.items():
        flag = "--" + name.replace("_", "-")
        for value in option_value if isinstance(option_value, list) else [option_value]:
            tokens += [flag, value] if isinstance(value, str) else [flag] * value
    return tokens


def format_commands(arguments: Sequence[str]) -> dict[str, str]:
    """Return the command by label: one for all shells if the quoting allows it, and otherwise two."""
    posix, powershell = (
        " ".join(["exactstat", *tokens]) for tokens in zip(*map(_quote_argument, arguments), strict=True)
    )
    return {"Command": posix} if posix == powershell else {"Bash or zsh": posix, "PowerShell": powershell}


def _quote_argument(argument: str) -> tuple[str, str]:
    """Quote `argument` for a POSIX shell and for PowerShell."""
    if _LITERAL_ARGUMENT.fullmatch(argument):
        return argument, argument
    if not _SPECIAL_IN_DOUBLE_QUOTES.search(argument):
        return f'"{argument}"', f'"{argument}"'
    powershell = "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", argument) + "'"
    return shlex.quote(argument) if "'" in argument else f"'{argument}'", powershell
