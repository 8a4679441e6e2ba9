"""Rewrite the arithmetic of running text as TeX."""

import html
import re
from collections.abc import Iterator, Sequence

from exactstat.printouts.source_view import SourceFormula

MAX_FORMULA_LENGTH = 20_000

# A relation with a side that may be numeric. Most formulas of a derivation have none, and are not tokenized.
_NUMERIC_RELATION = re.compile(
    r"""
    (?:[=≈]|\\(?:approx|simeq|doteq))
    (?:[-−+\s&({\[√$]|\\(?![A-Za-z])|\\(?:[dt]?frac|sqrt|left|[bB]ig+l?|boxed|math\w+|text\w*|begin\{\w+\}(?:\{\w+\})?))*+
    \.?\d(?!\}\{\s*[A-Za-z]|\s?[-+]\s?[A-Za-z])
  | \.\d+[\s&]*(?:[=≈]|\\approx) | [)\]]\s*(?:[<>≤≥]|\\[lg][eqt]\w*)\s*\.?\d | (?:±|\\pm)\s*[\d.(]
    """,
    re.VERBOSE,
)

_HTML_TO_TEXT = [
    # Markdown takes the asterisks of a*b = c*d for emphasis.
    (re.compile(r"(?<=[\d)])</?em>(?=[\d(])"), "*"),
    (re.compile(r"<sup>([^<>\n]{1,30})</sup>"), r"^{\1}"),
    (re.compile(r"<sub>([^<>\n]{1,30})</sub>"), r"_{\1}"),
    (re.compile(r"</?(?:span|em|strong|b|i|u|code|a|font|mark)(?: [^<>\n]{0,300})?>"), ""),
    (re.compile(r"</?(?:p|div|li|[uo]l|br|t[dhr]|pre|h[1-6])(?: [^<>\n]{0,300})?/?>"), " ; "),
]

# A calculation that is typed into R, and its answer.
_OF_R = r"\b(?:[pq](?:f|t|chisq|norm)|sqrt)\b|(?:df\d?|lower\.tail) ?= ?(?:FALSE|F)?"
_IN_A_CONSOLE = re.compile(rf"(?m)^> ((?:[-+*/^(), \d.]|{_OF_R}){{3,200}}+)\n\[1\] +([-\d.e+]+) *$")


def extract_plain_formulas(lines: Sequence[str]) -> Iterator[SourceFormula]:
    """Yield each line of `lines` that may hold an equation, with its continuation lines, as TeX."""
    prose = _IN_A_CONSOLE.sub(r"\1\n= \2", _strip_html("\n".join(lines)))
    for number, text in _join_continued_lines(prose.split("\n")):
        if may_hold_arithmetic(text):
            yield SourceFormula(_convert_to_latex(text), number)


def _strip_html(text: str) -> str:
    for pattern, replacement in _HTML_TO_TEXT:
        text = pattern.sub(replacement, text)
    return re.sub(r"&(?:lt|gt|amp|nbsp|minus|times|plusmn);", lambda entity: html.unescape(entity[0]), text)


def may_hold_arithmetic(text: str) -> bool:
    return len(text) <= MAX_FORMULA_LENGTH and _NUMERIC_RELATION.search(text) is not None


def _join_continued_lines(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Join each of `lines` with the continuation lines of its calculation."""
    first, joined = 1, [""]
    for number, line in enumerate(lines, 1):
        line = re.sub(r"^[\s>█┃▌]*?[>█┃▌](?=\s|$)", "", line)
        before = joined[-1].rstrip()
        is_open = re.search(r"[\w)\]²]\s?[-+−×/=≈(]$", before[-3:])
        is_after_item = re.match(r"\s*[-+*]\s", joined[0])
        runs_on = re.match(
            r"\s*(?:[=≈](?!=)|[−×·])" if is_after_item else r"\s*(?:[=≈](?!=)|[-+−×·]\s)", line
        )
        if line.strip() and (is_open or (runs_on and re.search(r"[\w)\]²|]$", before[-1:]))):
            joined.append(line)
        else:
            yield first, _strip_bullet("\n".join(joined))
            # A line break after a digit and a full stop may fall inside a decimal.
            is_split_number = re.search(r"\d\.$", before[-2:]) and re.match(r"\d+(?![.)]?\d*[.)] )", line)
            first, joined = number, [f"@{line}" if is_split_number else line]
    yield first, _strip_bullet("\n".join(joined))


def _strip_bullet(text: str) -> str:
    return re.sub(r"^\s*(?:[-+*•]|\(?\w{1,2}[.)])\s+(?![-+*/×=≈])", "", text)


_PLAIN_TO_LATEX = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\([*_<>\[\]^|#])", r"\1"),
        (r"(?<![\w*)])(\*{1,3}|`)(?=[^\s*])([^*`\n]{1,80}?)(?<=\S)\1(?![\d*])", r"\2"),
        (r"(?<=[\w)])\s?\*\*\s?(?=[\d(])", "^"),
        (r"(?<=\.\d)(\d*) ?[×xX*] ?10[-−](\d{1,3})(?![\d.]*\d)", r"\1e-\2"),
        (r"(?<=[\d)]) [xX] (?=[\d(])", " × "),
        (r"(?<=\d)\s?(?:per ?cent\b|(?<!\\)%)", r"\\%"),
        (r"(?<!\\)%|==|\t|(?<!\S)\|(?!\S)|(?<=[\w)])  +(?=[-−]?[\w(√.])|—|→(?!\s*[(\[])", " ; "),
        (r"\b([Ftz])(0?\.\d+(?:,\d+){0,2})(?=\(|\s?[=≈])", r"\1_{\2}"),
        (r"_\(([^()]{1,80})\)", r"_{\1}"),
        (r"\+/?[-−](?=\s)|\+/[-−]", "±"),
        (r"(±[^±\n]{1,200}?[=≈]\s*)([-−]?[\d.]*\d) to ([-−]?[\d.]*\d)", r"\1(\2, \3)"),
        # Excel's functions, as R's
        (r"\bF(?:\.INV\.RT|INV)\(([^()]{1,80})\)", r"qf(\1, upper)"),
        (r"\bF(?:\.DIST\.RT|DIST)\(([^()]{1,80})\)", r"pf(\1, upper)"),
        (r"\bT(?:\.INV\.2T|INV)\(([\d.]{1,20}),([^()]{1,80})\)", r"qt(\1/2,\2, upper)"),
        (r"\bT\.DIST\.2T\(([^()]{1,80})\)", r"(2 × pt(\1, upper))"),
        (r"\bchi(?:-?squared?|\^?2)", "χ²"),
    )
]


def _convert_to_latex(text: str) -> str:
    for pattern, replacement in _PLAIN_TO_LATEX:
        text = pattern.sub(replacement, text)
    return text
