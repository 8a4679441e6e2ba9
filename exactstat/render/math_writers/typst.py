"""Write math as Typst markup, for PDF output."""

from exactstat.render.characters import escape_controls
from exactstat.render.layout.brackets import LayoutOperator, flatten_row, is_tall
from exactstat.render.math import (
    ACCENTS,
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

_OPERATOR_CLASSES = {",": "punctuation", ":": "punctuation", "|": "relation", "⊥": "relation"}

_ACCENT_FUNCTIONS = ACCENTS | {"\u0304": "macron", "\u0308": "dot.double", "\u030c": "caron"}


def quote_string(text: str) -> str:
    """Return `text` as a Typst string literal, in which no markup is interpreted."""
    return '"' + escape_controls(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_typst(node: Math) -> str:
    """Return the Typst markup for the laid-out `node`."""

    def write_child(child: Math) -> str:
        return write_typst(child) or '""'

    match node:
        case Numeral(text):
            return f'class("normal", −) {text[1:]}' if text.startswith("-") else text
        case Letter(letter, accent, bold):
            text = letter if letter.isalpha() else f'class("normal", {_escape_symbol(letter)})'
            if bold:
                text = f"bold(upright({text}))" if letter.isascii() else f"bold({text})"
            return f"{_ACCENT_FUNCTIONS[accent]}({text})" if accent else text
        case UprightText(text):
            return f"upright({quote_string(text)})"
        case Blank(label):
            return f"underline(wide upright({quote_string(label or ' ')}) wide)"
        case LayoutOperator(" "):
            return "thin"
        case LayoutOperator(sign, is_prefix):
            math_class = "normal" if is_prefix else _OPERATOR_CLASSES.get(sign)
            return f'class("{math_class}", {_escape_symbol(sign)})' if math_class else _escape_symbol(sign)
        case MathRow():
            # Typst preserves a space next to a string, so none is written after a function call.
            return "".join(
                text if text.endswith(")") else text + " " for text in map(write_child, flatten_row(node))
            )
        case Brackets(content, left, right):
            size = "" if is_tall(content) else ", size: #1em"
            return f"lr({_escape_symbol(left)} {write_child(content)}{_escape_symbol(right)}{size})"
        case MathFraction(numerator, denominator):
            return f"frac({write_child(numerator)}, {write_child(denominator)})"
        case Power(Subscript(base, index), exponent):
            return f"attach({write_child(base)}, br: {write_child(index)}, tr: {write_child(exponent)})"
        case Power(base, exponent):
            return f"attach({write_child(base)}, tr: {write_child(exponent)})"
        case Subscript(base, index):
            return f"attach({write_child(base)}, br: {write_child(index)})"
        case Transpose(base):
            return write_child(Power(base, Letter("′")))
        case WideAccent(base, accent):
            function = "overline" if ACCENTS[accent] == "bar" else _ACCENT_FUNCTIONS[accent]
            return f"{function}({write_child(base)})"
        case MathRoot(radicand):
            return f"sqrt({write_child(radicand)})"
        case Sigma(body, lower, upper):
            limits = (f", b: {write_child(lower)}" if lower else "") + (
                f", t: {write_child(upper)}" if upper else ""
            )
            return f"attach(sum{limits}){write_child(body)}"
        case MathMatrix(rows):
            entries = "; ".join(", ".join(map(write_child, row)) for row in rows)
            return f'mat(delim: "[", align: #right, column-gap: #0.9em, row-gap: #0.45em, {entries})'
    raise TypeError(f"Expected a laid-out math node, got {node!r}")


def _escape_symbol(sign: str) -> str:
    return f"\\u{{{ord(sign):x}}}"
