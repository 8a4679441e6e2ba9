"""Convert an equation chain to the rows of a LaTeX alignment, for the LaTeX and Markdown writers."""

from exactstat.render.document import EquationChain, Text
from exactstat.render.layout.chains import break_chain
from exactstat.render.layout.typeset import measure_math, split_words
from exactstat.render.math import Math, MathRow, UprightText
from exactstat.render.math_writers.latex import NameWriter, write_latex


def build_alignment_rows(chain: EquationChain, max_width: float, write_name: NameWriter) -> list[list[str]]:
    """Return the cells of each row of `chain`.

    Reasons form a column if all of them fit in `max_width`. Otherwise each is placed below its line.
    """
    left, lines = break_chain(chain, max_width, measure_math, "display")
    max_width -= measure_math(left) if left else 0
    reasons = [_wrap_reason(line.reason, max_width - 8) for line in lines]
    max_line_width = max(measure_math(MathRow(line.nodes)) + 4 * line.is_continuation for line in lines)
    reasons_fit = all(sum(map(measure_math, reason)) + max_line_width + 6 <= max_width for reason in reasons)

    rows: list[list[str]] = []
    for line, reason in zip(lines, reasons, strict=True):
        left_cell = write_latex(left, write_name) if left and not rows else ""
        right_cell = (r"\qquad {}" if line.is_continuation else "") + write_latex(
            MathRow(line.nodes), write_name
        ).strip()
        if reason and reasons_fit:
            rows.append([left_cell, right_cell, "", rf"\quad {write_latex(MathRow(reason), write_name)}"])
        else:
            rows += [
                [left_cell, right_cell],
                *(["", rf"\qquad\quad {write_latex(reason_line, write_name)}"] for reason_line in reason),
            ]
    return rows


def join_alignment_rows(rows: list[list[str]], row_spacing: str = "") -> str:
    return f" \\\\{row_spacing}\n".join(" &".join(cells).strip() for cells in rows)


def _wrap_reason(reason: Text, max_width: float) -> list[Math]:
    """Wrap `reason` into lines of `max_width`, because LaTeX does not wrap text inside an alignment."""
    lines: list[list[Math]] = []
    line_width = 0.0
    for word in split_words(reason):
        if not lines or line_width + measure_math(word) > max_width:
            lines.append([])
            line_width = 0
        line_width += measure_math(word)
        if isinstance(word, UprightText) and lines[-1] and isinstance(previous := lines[-1][-1], UprightText):
            lines[-1][-1] = UprightText(previous.text + word.text)
        else:
            lines[-1].append(word)
    return [MathRow(line) for line in lines]
