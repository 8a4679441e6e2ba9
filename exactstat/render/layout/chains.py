"""Break an equation chain into lines, given a function that measures the width of math."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from exactstat.render.document import EquationChain, Text
from exactstat.render.layout.brackets import SLASH, LayoutOperator, MathStyle, flatten_row, lay_out_math
from exactstat.render.math import (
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
    UprightText,
)

CONTINUATION_INDENT = 4
_BREAK_OPERATORS = "+−±=≈≠<>≤≥⇒⇔"
_THIN_SPACE, _CONTINUATION_MARK = LayoutOperator(" "), Letter("…")


@dataclass
class ChainLine:
    """Laid-out nodes aligned with the chain's first relation sign. A continuation resumes a wrapped side."""

    nodes: list[Math]
    reason: Text = ""
    is_continuation: bool = False


def break_chain(
    chain: EquationChain, max_width: float, measure: Callable[[Math], float], style: MathStyle
) -> tuple[Math | None, list[ChainLine]]:
    """Return the left side of `chain` and its lines, wrapped to `max_width`.

    A wide left side is moved into the lines, and None is returned for it.
    """
    left = lay_out_math(chain.left, style)
    sides = [
        [LayoutOperator(step.sign), *flatten_row(lay_out_math(step.right, style))] for step in chain.steps
    ]
    widths = [measure(MathRow(side)) for side in sides]
    has_reasons = any(step.reason for step in chain.steps[:-1])
    if sides and not has_reasons and measure(left) + sum(widths) <= max_width:
        return left, [ChainLine([*side for side in sides], chain.steps[-1].reason)]

    left_width = measure(left)
    has_hanging_indent = bool(sides) and (
        left_width <= max_width / 4 or (left_width <= max_width / 2 and left_width + max(widths) <= max_width)
    )
    breaker = _LineBreaker(max_width - left_width if has_hanging_indent else max_width, measure, style)
    lines = [] if has_hanging_indent else breaker.wrap_nodes(flatten_row(left))
    for index, (step, side) in enumerate(zip(chain.steps, sides, strict=True)):
        # Short values share a line, as in = 1420/1573 ≈ 0.9027; each formula has its own.
        is_short = (
            index > 0 and not has_reasons and max(widths[index - 1 : index + 1]) <= breaker.max_width / 3
        )
        if is_short and measure(MathRow(lines[-1].nodes)) + widths[index] <= breaker.max_width:
            lines[-1].nodes += side
        else:
            lines += breaker.wrap_nodes(side)
        lines[-1].reason = step.reason
    return left if has_hanging_indent else None, lines


def split_terms(nodes: list[Math], signs: str = _BREAK_OPERATORS) -> list[list[Math]]:
    """Split `nodes` before each operator in `signs` and after each comma."""
    segments: list[list[Math]] = [[]]
    for node in nodes:
        sign = node.sign if isinstance(node, LayoutOperator) and not node.is_prefix else None
        if sign == ",":
            segments[-1].append(node)
            segments.append([])
        elif sign and sign in signs:
            segments.append([node])
        else:
            segments[-1].append(node)
    return [segment for segment in segments if segment]


class _LineBreaker:
    def __init__(self, max_width: float, measure: Callable[[Math], float], style: MathStyle) -> None:
        self.max_width, self.measure, self.style = max_width, measure, style
        self.max_node_width = max_width - CONTINUATION_INDENT - 1
        """The maximum width of a node that follows an operator on a continuation line."""

    def wrap_nodes(self, nodes: list[Math]) -> list[ChainLine]:
        """Break `nodes` before + and −. Only a term that is still too wide is broken at × or internally."""
        if self.measure(MathRow(nodes)) <= self.max_width:
            return [ChainLine(nodes)]
        lines, line_width = [ChainLine([])], 0.0
        for term in split_terms(nodes):
            for segment in self.split_term(term):
                width = self.measure(MathRow(segment))
                if lines[-1].nodes and line_width + width > self.max_width:
                    lines.append(ChainLine([], is_continuation=True))
                    line_width = CONTINUATION_INDENT
                lines[-1].nodes += segment
                line_width += width
        return lines

    def split_term(self, term: list[Math]) -> list[list[Math]]:
        def fits_line(nodes: list[Math]) -> bool:
            return self.measure(MathRow(nodes)) <= self.max_width - CONTINUATION_INDENT

        if fits_line(term):
            return [term]
        subterms = split_terms(self.split_wide_nodes(term))
        return [
            segment
            for subterm in subterms
            for segment in ([subterm] if fits_line(subterm) else split_terms(subterm, "× "))
        ]

    def split_wide_nodes(self, nodes: list[Math]) -> list[Math]:
        result: list[Math] = []
        for node, next_node in zip(nodes, [*nodes[1:], SLASH], strict=True):
            result += (parts := self.split_wide_node(node))
            # Without an explicit ×, the next factor would read as part of a split quotient's denominator.
            needs_times_sign = isinstance(node, MathMatrix) or (
                isinstance(node, MathFraction) and len(parts) > 1
            )
            if needs_times_sign and not isinstance(next_node, LayoutOperator):
                result.append(LayoutOperator("×"))
        return result

    def split_wide_node(self, node: Math) -> list[Math]:
        """Split `node`, if it exceeds `max_node_width`, into nodes that may go on separate lines."""

        def split_operand(operand: Math) -> list[Math]:
            return self.split_wide_node(
                Brackets(operand) if isinstance(operand, MathRow | MathFraction | Sigma) else operand
            )

        if self.measure(node) <= self.max_node_width:
            return [node]
        match node:
            case Brackets(content, left, right):
                body_nodes = self.split_wide_nodes(flatten_row(content))
                return [
                    LayoutOperator(left, is_prefix=True),
                    *body_nodes,
                    LayoutOperator(right, is_prefix=True),
                ]
            case MathFraction(numerator, denominator) if self.style == "text":
                return [
                    *self.split_wide_nodes(flatten_row(numerator)),
                    _THIN_SPACE,
                    SLASH,
                    *self.split_wide_nodes(flatten_row(denominator)),
                ]
            case MathFraction(numerator, denominator):
                return [*split_operand(numerator), _THIN_SPACE, SLASH, *split_operand(denominator)]
            case MathRoot(radicand) if self.style == "text":
                return [LayoutOperator("√", is_prefix=True), *self.split_wide_nodes(flatten_row(radicand))]
            case MathRoot(radicand):
                return self.split_wide_node(
                    Power(Brackets(radicand), MathRow((Numeral("1"), SLASH, Numeral("2"))))
                )
            case Power(Brackets() as base, exponent):
                *opening, closing = self.split_wide_node(base)
                return [*opening, Power(closing, exponent)]
            case Sigma(body, lower, upper):
                return [Sigma(MathRow(()), lower, upper), *self.split_wide_nodes(flatten_row(body))]
            case MathMatrix():
                return self.split_matrix(node)
            case Numeral(text) if self.style != "text":
                # A page has a fixed width. Plain text leaves the number unbroken so that it can be copied.
                digit_count = max(10, int(self.max_node_width) - 6)
                groups = (
                    Numeral(text[start : start + digit_count]) for start in range(0, len(text), digit_count)
                )
                parts: list[Math] = [
                    part
                    for group in groups
                    for part in (_CONTINUATION_MARK, _THIN_SPACE, _CONTINUATION_MARK, group)
                ]
                return parts[3:]
        return [node]

    def split_matrix(self, matrix: MathMatrix) -> list[Math]:
        def slice_columns(start: int, stop: int) -> MathRow:
            label = f" columns {start + 1}–{stop}" if stop > start + 1 else f" column {stop}"
            return MathRow(
                (_THIN_SPACE, MathMatrix([row[start:stop] for row in matrix.rows]), UprightText(label))
            )

        split_indices, column_count = [0], len(matrix.rows[0])
        for stop in range(2, column_count + 1):
            if self.measure(slice_columns(split_indices[-1], stop)) > self.max_node_width:
                split_indices.append(stop - 1)
        parts = (slice_columns(start, stop) for start, stop in pairwise((*split_indices, column_count)))
        return [*row.nodes for row in parts][1:] if len(split_indices) > 1 else [matrix]
