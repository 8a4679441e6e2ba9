"""Write math as MathML Core, which browsers render without scripts or network access."""

from html import escape

from exactstat.render.characters import escape_controls
from exactstat.render.layout.brackets import LayoutOperator, flatten_row, is_tall
from exactstat.render.math import (
    Blank,
    Brackets,
    Letter,
    Math,
    MathFraction,
    MathMatrix,
    MathRoot,
    MathRow,
    Numeral,
    Power,
    Sigma,
    Subscript,
    Transpose,
    UprightText,
    WideAccent,
)

# At text size the macron of Latin Modern Math is too thin to be drawn, and ȳ would read as y.
_OVERLINE_ATTRIBUTES = ' style="border-top:0.06em solid;padding-top:0.11em"'
_ACCENTS = {"\u0302": "ˆ", "\u0303": "˜", "\u0307": "˙", "\u0308": "¨", "\u030c": "ˇ", "\u0306": "˘"}
_UNSPACED_ATTRIBUTES = ' lspace="0" rspace="0" stretchy="false"'
_BLANK_ATTRIBUTES = ' style="padding:0 2em;border-bottom:1px solid"'
# The first code point of each bold Unicode alphabet. MathML Core has no attribute for bold.
_BOLD_RANGES = (("A", "Z", 0x1D400), ("a", "z", 0x1D41A), ("Α", "Ω", 0x1D6A8), ("α", "ω", 0x1D737 - 1))


def write_mathml(node: Math, is_display: bool = False) -> str:
    """Return a `math` element for the laid-out `node`."""
    return _write_tag("math", _write_node(node), ' displaystyle="true"' if is_display else "")


def _write_tag(name: str, content: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{content}</{name}>"


def _write_accent(base: str, accent: str) -> str:
    if accent not in _ACCENTS:
        return _write_tag("mrow", base, _OVERLINE_ATTRIBUTES)
    return _write_tag(
        "mover", base + _write_tag("mo", _ACCENTS[accent], _UNSPACED_ATTRIBUTES), ' accent="true"'
    )


def _write_node(node: Math) -> str:
    """Return `node` as exactly one element, which fractions and scripts require of their children."""
    match node:
        case Numeral(text):
            digits = _write_tag("mn", escape(text.removeprefix("-")))
            return (
                _write_tag("mrow", _write_tag("mo", "−", _UNSPACED_ATTRIBUTES) + digits)
                if text.startswith("-")
                else digits
            )
        case Letter(letter, accent, bold):
            bold_code_points = [
                start + ord(letter) - ord(low) for low, high, start in _BOLD_RANGES if low <= letter <= high
            ]
            upright = ' mathvariant="normal"' if "Α" <= letter <= "Ω" else ""
            text = _write_tag(
                "mi", chr(bold_code_points[0]) if bold and bold_code_points else escape(letter), upright
            )
            return _write_accent(text, accent) if accent else text
        case UprightText(text):
            # Use mi, because an operator next to an mtext loses its spacing.
            return _write_tag(
                "mi", escape(escape_controls(text)).replace(" ", "\u00a0"), ' mathvariant="normal"'
            )
        case Blank(label):
            return _write_tag("mn", escape(escape_controls(label)) or "\u00a0", _BLANK_ATTRIBUTES)
        case LayoutOperator(" "):
            return '<mspace width="0.17em"></mspace>'
        case LayoutOperator(sign, is_prefix):
            spacing = ' lspace="0.25em" rspace="0.25em" stretchy="false"' if sign == "|" else ' form="infix"'
            return _write_tag("mo", escape(sign), _UNSPACED_ATTRIBUTES if is_prefix else spacing)
        case MathRow():
            return _write_tag("mrow", "".join(map(_write_node, flatten_row(node))))
        case Brackets(content, left, right):
            attributes = (
                ' lspace="0" rspace="0" stretchy="true" symmetric="true"'
                if is_tall(content)
                else _UNSPACED_ATTRIBUTES
            )
            return _write_tag(
                "mrow",
                _write_tag("mo", left, attributes)
                + _write_node(content)
                + _write_tag("mo", right, attributes),
            )
        case MathFraction(numerator, denominator):
            return _write_tag("mfrac", _write_node(numerator) + _write_node(denominator))
        case Power(Subscript(base, index), exponent):
            return _write_tag("msubsup", _write_node(base) + _write_node(index) + _write_node(exponent))
        case Power(base, exponent):
            return _write_tag("msup", _write_node(base) + _write_node(exponent))
        case Subscript(base, index):
            return _write_tag("msub", _write_node(base) + _write_node(index))
        case Transpose(base):
            return _write_tag("mrow", _write_node(base) + _write_tag("mo", "′", _UNSPACED_ATTRIBUTES))
        case WideAccent(base, accent):
            return _write_accent(_write_node(base), accent)
        case MathRoot(radicand):
            return _write_tag("msqrt", _write_node(radicand))
        case Sigma(body, lower, upper):
            limits = "".join(_write_node(limit or MathRow(())) for limit in (lower, upper))
            sign = _write_tag("munderover", "<mo>∑</mo>" + limits) if lower or upper else "<mo>∑</mo>"
            return _write_tag("mrow", sign + _write_node(body))
        case MathMatrix(rows):
            lines = ("".join(_write_tag("mtd", _write_node(entry)) for entry in row) for row in rows)
            table = _write_tag(
                "mtable", "".join(_write_tag("mtr", line) for line in lines), ' class="matrix"'
            )
            return _write_tag("mrow", f"<mo>[</mo>{table}<mo>]</mo>")
    raise TypeError(f"Expected a laid-out math node, got {node!r}")
