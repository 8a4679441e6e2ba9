"""List the stated values that no table, calculation or reported result took in."""

import re
from collections.abc import Iterable, Iterator

from exactstat.printouts.findings import Unchecked

STANDS_ALONE = "it is not part of a table, a calculation or a test that could be read"

# A decimal after a sign, in a cell, or alone on its line. One with a unit, such as 0.8cm, is layout.
_STATED = re.compile(
    r"(?:(?:[=≈<>≤≥:;|&±\t]|\\(?:approx|pm)|\[\d{1,9}\]|Inf|(?<=\S) (?= ))[ $]{0,200}+|^\s*+(?=\S+\s*$))"
    r"(?P<value>[-−+]?(?:\d[\d,]{0,60}+)?\.\d++(?:[eE][-−+]?\d+)?)(?![A-Za-z]|\.\d|\\[a-z]*(?:width|height))"
)
# What the writer chose cannot be wrong.
_CHOSEN = re.compile(r"(?i)(?:α|alpha|level|fwer)[\s$}]*(?:[=:]\s*)?$")
_COMMAND_OR_LEGEND = re.compile(r"[\s#]*(?:>>>|> .*(?:\w\(|<-)|Signif|\\(?:usepackage|definecolor|set))")


def find_unchecked_numbers(
    text: str, taken: Iterable[tuple[int, str]], listed_lines: set[int]
) -> Iterator[Unchecked]:
    """`taken` has the line and the text of all that was read."""
    checked_decimals = {(line, decimals) for line, read in taken for decimals in _extract_decimals(read)}
    for number, line in enumerate(text.split("\n"), 1):
        if number in listed_lines or "." not in line or _COMMAND_OR_LEGEND.match(line):
            continue
        for match in _STATED.finditer(line):
            start = match.start("value")
            is_known = (number, _extract_decimals(match["value"])[0]) in checked_decimals
            if not is_known and not _CHOSEN.search(line[max(start - 20, 0) : start]):
                yield Unchecked(number, match["value"], STANDS_ALONE)


def _extract_decimals(text: str) -> list[str]:
    """Return the digits after each decimal point in `text`, which normalisation never changes."""
    return re.findall(r"\.(\d+)", text)
