"""Typeset a user's TeX as MathML Core. Only allowlisted elements and attributes are written."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from exactstat.mathtext.commands import LAYOUT
from exactstat.render.characters import escape_controls
from exactstat.render.notes import MARKER

_TAGS = frozenset(
    "mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mphantom msub msup msubsup munder mover munderover "  # noqa: SIM905
    "mtable mtr mtd".split()
)
_ATTRIBUTES = frozenset(
    "accent columnalign displaystyle form linethickness mathvariant maxsize minsize stretchy width".split()  # noqa: SIM905
)
_OVERLINE_ATTRIBUTES = ' style="border-top:0.06em solid;padding-top:0.11em"'
_BRACE_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_IGNORED_COMMANDS = "|".join(
    command[1:] for command in LAYOUT if not re.match(r"\\(?:[Bb]ig|m?left|m?right|middle|!|hline)", command)
)
_MARKER_TEX = re.compile(rf"\\text\{{{MARKER}(\d+)\}}")
# Rewrites to the subset of TeX that latex2mathml reads.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<!\\)%[^\n]*": "",
        rf"\\(?:label|color|textcolor|vspace\*?)\s*{_BRACE_GROUP}|\(\\?#eq:[^()]*\)": "",
        rf"\\(?:{_IGNORED_COMMANDS}|ensuremath|boldmath)(?![A-Za-z])": " ",
        r"\\(?:begin|end)\{(?:equation|displaymath|subequations|dmath)\*?\}": "",
        r"\\begin\{(?:alignat|alignedat|IEEEeqnarray)\*?\}\{\w*\}": r"\\begin{align*}",
        r"\\(begin|end)\{(?:\w*align\w*|split|\w*eqnarray|gather\w*|multline)\*?\}": r"\\\1{align*}",
        r"\\\\\*?\[[^]]*\]": r"\\\\",
        r"\\\\\s*(?=\\end\b|\Z)": "",
        r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
        r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
        # The third column of an eqnarray would be aligned right.
        rf"({_MARKER_TEX.pattern}\s*(?:[=<>]|\\[a-z]+)|&\s*=)\s*&(?!&)": r"\1 ",
        r"(?<!\\)(?<!\\left)(?<!\\right)\|\|": r"\\| ",
        r"\\(?:eq)?ref\{([^{}]*)\}": r"\\text{(\1)}",
        r"\\tag\*?\s*\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
        r"\\m(left|right)\b": r"\\\1",
        r"\\(?:mbox|textrm|textnormal|intertext)\b": r"\\text",
        r"\\operatorname\*": r"\\operatorname",
        r"\\(?:bm|pmb|symbf)\b": r"\\boldsymbol",
    }.items()
]
_TEXT_WITH_MATH = re.compile(rf"\\text\s*(?=\{{[^{{}}]*\$)({_BRACE_GROUP})")
_ENVIRONMENT = re.compile(r"\\begin\b.*\\end\b", re.DOTALL)


def convert_tex(tex: str, marks: Mapping[int, tuple[str, str]], *, is_display: bool) -> str:
    """Convert `tex` to MathML, or to a `code` element if the conversion fails.

    `marks` maps a step number to the CSS class and the text to display above its relation sign.
    """
    try:
        root = convert_to_element(_normalize_tex(tex), display="block" if is_display else "inline")
        content = "".join(_write_children(root, marks))
    except Exception:  # latex2mathml has no common base class for its errors.
        segments = _MARKER_TEX.split(tex)
        segments[::2] = (escape(escape_controls(segment)) for segment in segments[::2])
        segments[1::2] = ('<sup class="mark {}">{}</sup>'.format(*marks[int(n)]) for n in segments[1::2])
        return f"<code>{''.join(segments)}</code>"
    return f"<math{' display="block"' * is_display}>{content}</math>"


def _normalize_tex(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    tex = _TEXT_WITH_MATH.sub(_split_text, tex)
    has_bare_rows = re.search(r"\\\\|(?<!\\)&", _ENVIRONMENT.sub("", tex))
    return f"\\begin{{align*}}{tex}\\end{{align*}}" if has_bare_rows else tex


def _split_text(match: re.Match[str]) -> str:
    segments = match[1][1:-1].split("$")
    return "".join(
        f"{{{segment}}}" if i % 2 else f"\\text{{{segment}}}" for i, segment in enumerate(segments) if segment
    )


def _write_children(parent: Element, marks: Mapping[int, tuple[str, str]]) -> Iterator[str]:
    children = iter(parent)
    for child in children:
        text = child.text or ""
        if not text.startswith(MARKER):
            yield _write_element(child, marks)
            continue
        css_class, mark = marks[int(text[1:])]
        sign = next(children, None)
        # A macro may hide the sign, and the markers of several steps are then adjacent.
        while sign is not None and (sign.text or "").startswith(MARKER):
            mark += marks[int((sign.text or "")[1:])][1]
            sign = next(children, None)
        base = "<mrow></mrow>" if sign is None else _write_element(sign, marks)
        yield f'<mover class="mark {css_class}">{base}<mtext>{mark}</mtext></mover>'


def _write_element(element: Element, marks: Mapping[int, tuple[str, str]]) -> str:
    tag = element.tag if element.tag in _TAGS else "mrow"
    # latex2mathml writes its own symbols as numeric character references.
    text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda match: unescape(match[0]), element.text or "")
    attributes = {key: value for key, value in element.attrib.items() if key in _ATTRIBUTES}
    if tag == "mover" and len(element) == 2:
        accent = unescape(element[1].text or "")
        if accent in ("¯", "―"):
            # At text size a macron is too thin to be drawn, and ȳ would look like y.
            return f"<mrow{_OVERLINE_ATTRIBUTES}>{_write_element(element[0], marks)}</mrow>"
        if accent in ("^", "~"):
            sign = f'<mo stretchy="false">{"ˆ" if accent == "^" else "˜"}</mo>'
            return f'<mover accent="true">{_write_element(element[0], marks)}{sign}</mover>'
    if tag == "msup" and len(element) == 2 and unescape(element[1].text or "") == "′":
        # The glyph of a prime is raised already.
        return f'<mrow>{_write_element(element[0], marks)}<mo lspace="0" rspace="0">′</mo></mrow>'
    if tag == "mi" and text == "~":
        tag, text = "mo", "∼"
    elif tag == "mo" and text.isascii() and text.isalpha():
        tag, attributes = "mi", {"mathvariant": "normal"}
    if tag == "mo" and text in ("|", "‖"):
        attributes |= {"lspace": "0.05em", "rspace": "0.05em"}
    opening = tag + "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{opening}>{escape(escape_controls(text))}{''.join(_write_children(element, marks))}</{tag}>"
