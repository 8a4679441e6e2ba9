"""Rewrite a critical value that is stated in words as a formula."""

import re
from collections.abc import Iterator, Sequence

from exactstat.printouts.source_view import SourceFormula
from exactstat.printouts.table_parser.lines import PrintedLine

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z(])")
_DF = re.compile(
    r"(?<![\d.])\(?(\d{1,6})(?:(?: and |, ?)(\d{1,6}))?\)? (?:degrees of freedom|df\b|d\.f\.)"
    r"|degrees of freedom (?:are|is|=) \(?(\d{1,6})(?:(?: and |, ?)(\d{1,6}))?(?![\d.]*\d)"
)
_DISTRIBUTION = re.compile(r"\b(?:(F)|(t)|((?i:chi.?squared?)|χ\^?[2²]))[- ](?:tables?|distribution|curve)")
_UPPER_AREA = re.compile(
    r"area (?:to the right of|above|beyond) (?:about )?(?P<point>\d*\.\d+) is (?:about |approximately )?"
    r"(?P<area>0?\.(?:10?|05|025|01|005|001))(?!\d)"
)


def extract_table_lookups(lines: Sequence[PrintedLine]) -> Iterator[SourceFormula]:
    """Yield a formula for each sentence with one distribution, its df, a point and its upper area."""
    for line in lines:
        for sentence in _SENTENCE_END.split(line.text) if "area" in line.text else ():
            names = {match.lastindex for match in _DISTRIBUTION.finditer(sentence)}
            df_lists = {tuple(filter(None, match.groups())) for match in _DF.finditer(sentence)}
            if len(df_lists) != 1 or len(names) > 1:
                continue
            dfs = df_lists.pop()
            # Only F has two degrees of freedom.
            name = "F" if len(dfs) == 2 else {2: "t", 3: r"\chi^2"}.get(min(filter(None, names), default=0))
            if name is None or (len(dfs) == 2 and names - {1}):
                continue
            for match in _UPPER_AREA.finditer(sentence):
                indices = ",".join((match["area"], *dfs))
                yield SourceFormula(rf"{name}_{{{indices}}} \approx {match['point']}", line.number)
