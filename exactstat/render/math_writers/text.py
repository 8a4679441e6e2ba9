"""Write math as Unicode text, either on one line or with multi-line matrices."""

import re
import unicodedata
from collections.abc import Sequence

from exactstat.render.characters import escape_controls, get_display_width, pad_text
from exactstat.render.layout.brackets import LayoutOperator, flatten_row, lay_out_math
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

# Only the script characters that terminal fonts render well. Others are written with _ or ^.
_SUBSCRIPTS = dict(zip("0123456789+−=ijk·", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖ.", strict=True))
_SUPERSCRIPTS = dict(zip("0123456789+−nkT*′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿᵏᵀ*′", strict=True))
_SPACED_OPERATORS = {" ": " ", ",": ", ", ":": ": ", "∼": " ~ "}
_TRAILING_SCRIPT = re.compile(r"[_^][^\s()]*$")


def format_math(node: Math) -> str:
    return write_text(lay_out_math(node, "text"))


def write_text(node: Math) -> str:
    """Return the laid-out `node` as one line of text."""
    match node:
        case Numeral(text):
            return text.replace("-", "−")
        case Letter(letter, accent):
            return unicodedata.normalize("NFC", letter + accent)
        case UprightText(text):
            return escape_controls(text)
        case Blank(label):
            return f"__{escape_controls(label) or '__'}__"
        case LayoutOperator(sign, is_prefix):
            return sign if is_prefix else _SPACED_OPERATORS.get(sign, f" {sign} ")
        case MathRow():
            return _write_row(flatten_row(node))
        case Brackets(content, left, right):
            return left + write_text(content) + right
        case MathFraction(numerator, denominator):
            upper_text = write_text(numerator)
            return (
                upper_text + (" / " if _TRAILING_SCRIPT.search(upper_text) else "/") + write_text(denominator)
            )
        case Power(Subscript(Letter() as letter, index), Numeral("2")) if _needs_underscore(index):
            return f"{write_text(letter)}²{_write_script(index, '_', _SUBSCRIPTS)}"
        case Power(base, exponent):
            return write_text(base) + _write_script(exponent, "^", _SUPERSCRIPTS)
        case Subscript(base, index):
            return write_text(base) + _write_script(index, "_", _SUBSCRIPTS)
        case Transpose(base):
            return write_text(base) + "′"
        case WideAccent(base, accent):
            return f"{ACCENTS[accent]}({write_text(base)})"
        case MathRoot(radicand):
            return "√" + write_text(radicand)
        case Sigma(body, lower, upper):
            lower_text = _write_script(lower, "_", _SUBSCRIPTS) if lower else ""
            upper_text = _write_script(upper, "^", _SUPERSCRIPTS) if upper else ""
            return f"Σ{lower_text}{upper_text}{' ' if lower_text or upper_text else ''}{write_text(body)}"
        case MathMatrix(rows):
            return "[" + "; ".join(", ".join(map(write_text, row)) for row in rows) + "]"
    raise TypeError(f"Expected a laid-out math node, got {node!r}")


def write_text_lines(node: Math) -> list[str]:
    """Return the laid-out `node` as lines of equal width. Only matrices need more than one line."""
    match node:
        case MathMatrix():
            return _write_matrix_lines(node)
        case Power(base=MathMatrix() as matrix) | Transpose(base=MathMatrix() as matrix):
            first, *rest = _write_matrix_lines(matrix)
            script = write_text(node).removeprefix(write_text(matrix))
            return [first + script, *(line + " " * get_display_width(script) for line in rest)]
        case MathRow() if any(
            isinstance(getattr(child, "base", child), MathMatrix) for child in flatten_row(node)
        ):
            return join_horizontally([write_text_lines(child) for child in flatten_row(node)])
    return [write_text(node)]


def _write_matrix_lines(matrix: MathMatrix) -> list[str]:
    entries = [[write_text(entry) for entry in row] for row in matrix.rows]
    widths = [max(map(get_display_width, column)) for column in zip(*entries, strict=True)]
    rows = [
        "  ".join(pad_text(text, width, "r") for text, width in zip(row, widths, strict=True))
        for row in entries
    ]
    bracket_pairs = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
    return [f"{brackets[0]} {row} {brackets[1]}" for brackets, row in zip(bracket_pairs, rows, strict=True)]


def join_horizontally(boxes: Sequence[list[str]]) -> list[str]:
    """Concatenate `boxes`, each a list of lines, from left to right, centred vertically."""
    height = max(map(len, boxes))
    lines = [""] * height
    for box in boxes:
        row_offset, padding = (height - 1) // 2 - (len(box) - 1) // 2, " " * get_display_width(box[0])
        for index in range(height):
            lines[index] += box[index - row_offset] if 0 <= index - row_offset < len(box) else padding
    return lines


def _write_row(nodes: list[Math]) -> str:
    """Concatenate `nodes`, with a space after a script such as `_xy` to separate it from the next factor."""
    texts = [write_text(child) for child in nodes]
    for index in range(1, len(nodes)):
        follows_script = isinstance(nodes[index - 1], Subscript | Power | Transpose)
        if (
            follows_script
            and not isinstance(nodes[index], LayoutOperator)
            and _TRAILING_SCRIPT.search(texts[index - 1])
        ):
            texts[index] = " " + texts[index]
    return "".join(texts)


def _needs_underscore(index: Math) -> bool:
    """Return whether `index` has no Unicode subscript form. A square then precedes it: χ²_obs."""
    return _write_script(index, "_", _SUBSCRIPTS).startswith("_")


def _write_script(script: Math, prefix: str, script_characters: dict[str, str]) -> str:
    text = write_text(script)
    unspaced = text.replace(" ", "") if isinstance(script, MathRow) else text
    if all(character in script_characters for character in unspaced) and (
        not isinstance(script, UprightText) or unspaced in "*′"
    ):
        return "".join(script_characters[character] for character in unspaced)
    is_atom = isinstance(script, Brackets) or (prefix == "_" and re.fullmatch(r"[\w.·]+", text))
    is_atom = is_atom or (isinstance(script, Letter | Numeral) and not text.startswith("−"))
    return prefix + text if is_atom else f"{prefix}({text})"
