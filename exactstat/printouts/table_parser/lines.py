"""A document as plain lines, with the markup taken off and every table's cells separated by tabs."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from exactstat.arithmetic.parsing import normalize_minus_signs
from exactstat.mathtext.commands import GREEK

# No table has rows this long, so the rest of such a line is not searched for one.
MAX_LINE_LENGTH = 20_000


@dataclass(frozen=True, slots=True)
class PrintedLine:
    number: int
    text: str
    is_grid: bool = False
    """Its cells were marked out, as in Markdown and LaTeX, so each one's position says what it is."""
    is_heading: bool = False
    cell_lines: tuple[int, ...] = ()
    """The line of each cell, since a row of LaTeX may be broken anywhere."""
    offset: int = 0
    """How far into its table a row of LaTeX starts, since several rows may share a line."""

    @property
    def is_rule(self) -> bool:
        return _RULE.fullmatch(self.text) is not None

    @property
    def is_prose(self) -> bool:
        words = self.text.split()
        has_cells = "\t" in self.text.strip(" \t-*•")
        if len(words) < 4 or has_cells or _PRINTOUT_NOTE.match(self.text):
            return False
        small_words = sum(word.casefold() in _FUNCTION_WORDS for word in words)
        return small_words >= (1 if words[-1][-1] in ".:?," else 2)


_FUNCTION_WORDS = frozenset(
    "the an is are was were be been we you our it its this that these has have had gives give gave so with "  # noqa: SIM905
    "which what why how if then than but from to when would should can use find shows below following".split()
)
_PRINTOUT_NOTE = re.compile(
    r"\s*(?:[a-d]\.\s|\[\d\]|NOTE:|Signif|The regression equation is\s*$|Analysis of Variance)"
)
_RULE = re.compile(r"[\s\-=+|:_~*─━═┼┬┴├┤┌┐└┘╭╮╰╯┏┓┗┛┡┩╇┳]*|(?:\s*<[a-z]{3}>)+\s*")
_PREFIX = re.compile(r"(?:[ ]*(?:\#>|\#\#?(?=\s|$)|\*>|//|\*(?=\s\s)|>(?=\s|$)(?![^\n]*(?:\w\(\w|<-)))){1,3}")
_HEADING = re.compile(r"[ ]{0,3}\#{1,6}[ ]+(?=\S)|\s*\\(?:(?:sub)*section|chapter|frametitle)\*?(?=\{)")

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_MARKED_TABLE = re.compile(
    rf"\\begin\{{(tabular[x*]?|array|longtable|tblr)\}}(?:\[\w\])?(?:\s*{_BRACED}){{1,2}}+"
    r"(?P<latex>(?:(?!\\begin\{(?:tabular|array|longtable|tblr)).)*?)\\end\{\1\}"
    r"|<table\b[^<>]*>(?P<html>(?:(?!<table).)*?)</table>",
    re.DOTALL,
)
_CELL_ENDS = {
    "latex": re.compile(r"(?P<within_row>(?<!\\)&)|\\\\(?:\[[^\]\n]{0,20}\])?|\\tabularnewline|\\cr\b|\Z"),
    "html": re.compile(r"(?P<within_row></t[dh]>)|</tr>"),
}
_SPAN = re.compile(rf"\\multicolumn\{{(\d{{1,2}})\}}{_BRACED}|<t[dh][^<>]*?colspan=\"?(\d{{1,2}})[^<>]*>")
_MINIPAGE = re.compile(
    r"\\begin\{minipage\}(?:\[\w\])?\{[^{}]*\}|\\end\{minipage\}|\\ragged(?:right|left)|\\strut"
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")

_LAYOUT_COMMAND = (
    r"\\(?:[hc]line|(?:top|mid|bottom|cmid)rule|addlinespace|end(?:first)?head|end(?:last)?foot|noalign"
    r"|[hv]?phantom|(?:cell|row|text)?color|label|caption|vspace)\b"
    rf"(?:\(\w+\))?(?:\[[^\]]{{0,20}}\])?(?:{_BRACED})?"
)
_RULED_BLANK = (
    rf"\\(?:underline|[fm]box|boxed|framebox)\{{(?:\s|~|\\[ ,;]|\\q?quad|\\hspace\*?{_BRACED})*+\}}"
    rf"|\\rule(?:\[[^\]]{{0,20}}\])?\{{(?!0[a-z])[^{{}}]*\}}{_BRACED}"
    r"|\\(?:blank|square|Box|hrulefill|dotfill)\b|\\fillin(?:\[[^\]]{0,60}\]){0,2}"
)
_FONT = (
    r"\\(?:text(?:bf|it|rm|sf|tt|sc|normal)?|math(?:bf|it|rm|sf)|boldsymbol|bm|emph|mbox|operatorname|num"
    r"|(?:wide)?hat|underline|fbox|boxed|bf|it|rm|bfseries|small|left|right|displaystyle|item|noindent)"
    r"(?![A-Za-z])\s*|\\[()!]"
)
_LATEX_MARKUP = [
    (_LAYOUT_COMMAND, ""),
    (_RULED_BLANK, "___"),
    (r"\\(?:alert|only|onslide|uncover|visible|pause|structure)\b(?:<[^<>]{0,20}>)?", ""),
    (rf"\\hspace\*?{_BRACED}|\\(?:par|nopagebreak|(?:small|med|big)skip|centering|ensuremath)\b", ""),
    (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\(?:bar|overline)\s*\{?R\}?", "adj R"),
    (r"\\(?:bar|overline)\s*\{?[xyXY]\}?", "mean"),
    (r"(?<=\d)(?:\{,\}|\\,)(?=\d{3}(?!\d))", ","),
    (r"\\(?:times|cdot)\b", "×"),
    (r"\\approx\b", "≈"),
    (r"\\(?:lt|textless|leq?)\b", "<"),
    (r"\\(?:gt|textgreater|geq?)\b", ">"),
    (r"\\(?:[lr]?vert|textbar|mid)\b\s*", "¦"),
    (_FONT, ""),
    (r"\\[ ,;:]|\\q?quad\b|\\\\|(?<=\S)~(?=\S)", " "),
    (r"\\([_%&#<>*.$~^\[\]-])", r"\1"),
    (r"(?<=\{)(\w{0,3}\?)\\(?=\})", r"\1"),
    (r"\\(?=\{\w{0,3}\?\})|\$", ""),
    (r"\{(?!\w{1,3}\?\})|(?<!\w\?)\}", ""),
]
_LATEX_STEPS = [(re.compile(pattern), replacement) for pattern, replacement in _LATEX_MARKUP]
_GREEK = re.compile(rf"\\({'|'.join(GREEK)})(?![A-Za-z])")
_EMPHASIS = re.compile(
    r"(?<![\w*])(\*{1,3}|`|_{1,2}(?=[A-Za-z][^_\s]{0,30}_+(?![\w])))(?=[^\s*_])([^*`\t]{1,80}?)(?<=\S)\1(?![A-Za-z0-9*]|_(?![\d(]))"
)
# A paste may flatten the exponent: 9.2 × 10-8.
_POWER_OF_TEN = re.compile(
    r"(?<=\d)\s?[×x·*]\s?10(?:\^\(([-+]?\d{1,4})\)|(?:\^|(?=-))([-+]?\d{1,4})|([⁻⁺]?[⁰¹²³⁴-⁹]{1,4}))"
)
_ABSOLUTE_VALUE_BARS = re.compile(
    r"(?<=>)\\?\|([tzT])\\?\||(?<=[\s$*,;])\\?\|(\*?[tzT]\*?)\\?\|(?=[\s)$*,;]|$)|\\\|"
)
_HTML = re.compile(
    r"</?(?:b|i|em|strong|su[bp]|u|br|code|pre|p)\s?/?>|&\#?\w{2,5};"
    r"|</?(?:t[dhr]|thead|tbody|span|col|colgroup)\b[^<>]*>|<caption>[^<>]*</caption>"
)


def parse_lines(text: str) -> list[PrintedLine]:
    lines: list[PrintedLine] = []
    position, number = 0, 1
    for table in _MARKED_TABLE.finditer(text):
        before, markup = text[position : table.start()], "html" if table["latex"] is None else "latex"
        lines += _parse_plain_lines(before.split("\n"), number)
        number += before.count("\n")
        lines += _parse_marked_rows(
            table[markup], markup, number + text.count("\n", table.start(), table.start(markup))
        )
        number += table[0].count("\n")
        position = table.end()
    return lines + list(_parse_plain_lines(text[position:].split("\n"), number))


def strip_markup(text: str) -> str:
    """Text as it would read in print. Commands that are not mere layout stay, so nothing false is read."""
    text = normalize_minus_signs(text)
    if "\\" in text or "$" in text or "^{" in text or "_{" in text:
        text = _GREEK.sub(lambda name: GREEK[name[1]], text)
        for pattern, replacement in _LATEX_STEPS:
            text = pattern.sub(replacement, text)
    if "<" in text or "&" in text:
        text = normalize_minus_signs(_HTML.sub(_replace_html, text))
    text = _EMPHASIS.sub(r"\2", text)
    return _POWER_OF_TEN.sub(lambda power: "e" + power[power.lastindex or 0].translate(_SUPERSCRIPTS), text)


def _replace_html(markup: re.Match[str]) -> str:
    return "" if markup[0][0] == "<" else html.unescape(markup[0]).replace("|", "¦").replace("\xa0", " ")


def _parse_marked_rows(body: str, markup: str, number: int) -> Iterator[PrintedLine]:
    """The rows of a table in LaTeX or HTML, where line breaks mean nothing."""
    if markup == "latex":
        body = re.sub(r"(?<![\\\d])%[^\n]*", "", body)
    cells: list[str] = []
    line_numbers: list[int] = []
    position = 0
    for end in _CELL_ENDS[markup].finditer(body):
        source = body[position : end.start()]
        span = _SPAN.search(source)
        width = max(1, int(span[1] or span[2])) if span else 1
        content = " ".join(_SPAN.sub("", _MINIPAGE.sub("", source)).split())
        cells += [strip_markup(f"{content}$").replace("|", "¦").strip(), *[""] * (width - 1)]
        line_numbers += [number + source.rstrip().count("\n")] * width
        number += source.count("\n")
        position = end.end()
        if not end["within_row"]:
            yield PrintedLine(
                line_numbers[0],
                "\t".join(cells)[:MAX_LINE_LENGTH],
                is_grid=True,
                cell_lines=tuple(line_numbers),
                offset=position,
            )
            cells, line_numbers = [], []


def _parse_plain_lines(sources: list[str], first_number: int) -> Iterator[PrintedLine]:
    for index, source in enumerate(sources):
        number, source = first_number + index, source[:MAX_LINE_LENGTH]

        # knitr marks output with the same ## that marks a heading, but output comes in runs of lines.
        neighbours = sources[max(index - 1, 0) : index] + sources[index + 1 : index + 2]
        marker = re.match(r"##?(?= )", source)
        is_output = marker and any(re.match(rf"{marker[0]}(\s|$)", other) for other in neighbours)
        next_line = sources[index + 1].rstrip() if index + 1 < len(sources) else ""
        if (
            len(next_line) == len(source.rstrip()) > 2
            and "  " not in source
            and re.fullmatch(r"([=─═-])\1+", next_line)
            and not re.search(r"\b(?:df|SS|t)\b|\d \S*\d", source, re.IGNORECASE)
        ):
            yield PrintedLine(number, source, is_heading=True)
            continue
        if not is_output and (heading := _HEADING.match(source)):
            yield PrintedLine(number, strip_markup(source[heading.end() :]), is_heading=True)
            continue
        if prefix := _PREFIX.match(source):
            source = " " * prefix.end() + source[prefix.end() :]

        source = _ABSOLUTE_VALUE_BARS.sub(_escape_bars, source)
        source = re.sub(r"(?<=\de[-+]) (?=\d\b)", "0", source)  # a tibble lines up its exponents
        source = re.sub("[│┃║]", "|", source)
        source = re.sub(r"\tF \(\d+, \d+\) = ", "\t", source)  # Prism repeats the df in each cell of F
        cells = _split_cells(source)
        if cells is None:
            # Stata's bare bar continues a table, where an empty line would end it.
            yield PrintedLine(number, strip_markup(source).replace("|", " ").rstrip() or source.rstrip())
        else:
            yield PrintedLine(number, "\t".join(strip_markup(cell).strip() for cell in cells), is_grid=True)


def _escape_bars(match: re.Match[str]) -> str:
    """Replace bars that are not cell separators, as in Pr(>|t|), by a placeholder character."""
    letter = match[1] or match[2]
    return f"¦{letter}¦" if letter else "¦"


def _split_cells(source: str) -> list[str] | None:
    stripped = source.strip()
    if stripped.count("|") >= 2:
        cells = stripped.replace("\t", " ").removeprefix("|").removesuffix("|").split("|")
        is_boxed_text = len(cells) < 3 and any(len(re.split(r"\s{2,}", cell.strip())) > 2 for cell in cells)
        return None if is_boxed_text else cells
    if stripped.count("&") >= 2 and stripped.endswith("\\\\"):
        return stripped.removesuffix("\\\\").split("&")
    for separator in ";,":
        cells = [cell.strip().strip('"') for cell in stripped.split(separator)]
        is_tight = not re.search(rf"{separator} |  |\t", stripped)
        is_spaced = len(cells) > 3 and not re.search(rf"{separator}[^\s{separator}]", stripped)
        is_padded = re.search(rf" {separator}|{separator}  ", stripped) and not any(
            re.search(r"  |\t", cell) or cell.count("(") != cell.count(")") for cell in cells
        )
        is_list = is_tight or ((is_spaced or is_padded) and all(len(cell.split()) < 4 for cell in cells))
        is_pair = re.fullmatch(rf"[A-Za-z][A-Za-z -]{{2,40}}{separator}-?\d+(?:[.,]\d+)?", stripped)
        has_cells = len(cells) > 2 or is_pair
        if has_cells and is_list and not any(re.search(r"\d\s+\d|[=&]", cell) for cell in cells):
            return cells
    return None
