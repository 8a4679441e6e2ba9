"""Split a row into formulas and annotations. Every token that is not layout ends up in one of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from exactstat.mathtext.tokens import Token
from exactstat.proofs.frontend.display.annotations import (
    CONNECTIVE,
    Annotation,
    is_keyword,
    is_label,
    match_index_annotation,
)
from exactstat.proofs.frontend.display.rows import is_balanced, measure_depths

OPERATORS = ("+", "-", "*", "·", "/")
ARROWS = ("implies", "iff", "therefore")
_PLAIN_ARROWS = {"\\rightarrow": "implies", "\\longrightarrow": "implies", "\\to": "implies"}


def ends_with_operator(tokens: Sequence[Token]) -> bool:
    """Return whether the last of `tokens` is an operator, and not a superscript as in A^+."""
    return tokens[-1].is_symbol(*OPERATORS) and not any(token.is_symbol("^") for token in tokens[-2:-1])


@dataclass
class Segment:
    """The `separator` before it, then any `words`, then any math `tokens` or an index `annotation`."""

    separator: str
    words: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    label: list[Token] = field(default_factory=list)
    annotation: Annotation | None = None

    @property
    def has_relation(self) -> bool:
        pairs = zip(self.tokens, measure_depths(self.tokens), strict=True)
        return any(token.kind == "relation" and depth == 0 for token, depth in pairs)

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.tokens or self.label or self.annotation)


def split_segments(row: Sequence[Token]) -> list[Segment]:
    row = list(_convert_operand_text(_unwrap_text(row)))
    depths = list(measure_depths(row))
    relation_indices = [i for i, token in enumerate(row) if token.kind == "relation" and depths[i] == 0]
    segments = [Segment("")]
    resume_index = 0
    for index, (token, depth) in enumerate(zip(row, depths, strict=True)):
        segment = segments[-1]
        is_between_relations = bool(relation_indices) and relation_indices[0] < index < relation_indices[-1]
        if index < resume_index:
            continue
        if not segment.tokens and (match := _match_annotation(row[index : index + 42])):
            segment.annotation, resume_index = match[0], index + match[1]
            segments.append(Segment(","))
        elif depth > 0 or _is_thousands_separator(row, index):
            if segment.tokens and _starts_label(row, index, depths):
                segments.append(segment := Segment("quad"))
            segment.tokens += [token] * (not token.is_symbol("quad"))
        elif token.is_symbol(*ARROWS) or (
            token.text in _PLAIN_ARROWS and is_between_relations and segment.has_relation
        ):
            segments.append(Segment(_PLAIN_ARROWS.get(token.text, token.text)))
        elif token.kind == "prose" and segment.separator in ("&", "quad") and _opens_remark(segment):
            segment.tokens.append(token)
        elif token.kind == "prose" or is_keyword(token):
            if segment.tokens or (
                segment.words and row[index - 1].is_symbol("quad") and CONNECTIVE.fullmatch(token.text)
            ):
                segments.append(segment := Segment("text"))
            segment.words.append(token)
        elif token.is_symbol(",", ";") or (
            token.is_symbol(".") and not (index and row[index - 1].is_symbol("_"))
        ):
            segments.append(Segment(","))
        elif token.is_symbol(":") and not segment.has_relation:
            segment.label += [*segment.words, *segment.tokens]
            segment.words, segment.tokens = [], []
        elif (
            token.spaced
            and token.kind in ("word", "name")
            and is_label(segment.tokens)
            and segment.tokens[1].kind == "number"
        ):
            segment.tokens = [token]
        elif not token.is_symbol("&", "quad"):
            segment.tokens.append(token)
        elif _separates_operands(segment, row[index:]):
            if is_label(segment.tokens):
                segment.tokens = []
            else:
                segments.append(Segment(token.text))
        elif token.is_symbol("&") and segment.is_empty and segment.separator not in ("", *ARROWS):
            segment.separator = "&"
    return [segment for segment in segments if not segment.is_empty or segment.separator in ARROWS]


def _opens_remark(segment: Segment) -> bool:
    """Whether `segment` starts with a bracket that text will close, as in `(X \\text{ is constant)}`."""
    return bool(segment.tokens) and segment.tokens[0].is_symbol("(") and not is_balanced(segment.tokens)


def _match_annotation(tokens: Sequence[Token]) -> tuple[Annotation, int] | None:
    if tokens[0].is_symbol("(") and (match := match_index_annotation(tokens[1:])):
        is_closed = any(token.is_symbol(")") for token in tokens[match[1] + 1 : match[1] + 2])
        return (match[0], match[1] + 2) if is_closed else None
    return match_index_annotation(tokens)


def _unwrap_text(row: Sequence[Token]) -> list[Token]:
    """Drop the braces that limit a size command to a remark, as in `{\\small \\text{by symmetry}}`."""
    braces = {
        brace
        for before, opening, text, closing in zip(row, row[1:], row[2:], row[3:], strict=False)
        if before.is_symbol("&", "quad")
        and opening.is_symbol("{")
        and text.kind in ("prose", "name")
        and text.source.startswith("\\text")
        and closing.is_symbol("}")
        for brace in (opening, closing)
    }
    return [token for token in row if token not in braces]


def _convert_operand_text(row: Sequence[Token]) -> Iterator[Token]:
    """Convert words that stand as an operand, such as `\\text{Total SS}` and `\\text{s.e.}`, to a name."""
    shown = [token for token in row if not token.is_symbol("&")]
    operands = set()
    for previous, token, following in zip([None, *shown], shown, [*shown[1:], None], strict=False):
        is_after = previous and (previous.kind == "relation" or previous.is_symbol(*OPERATORS, "{", "(", "["))
        is_before = following and (
            following.kind == "relation" or following.is_symbol(*OPERATORS, "(", "_", "^")
        )
        is_short = token.kind == "prose" and re.fullmatch(
            r"[A-Za-z][A-Za-z .-]{1,30}(?:\([A-Za-z .]+\))?", token.text
        )
        if is_short and (is_after or is_before) and not is_keyword(token):
            operands.add(token)
    for token in row:
        yield token._replace(kind="name", text=re.sub(r"\W", "", token.text)) if token in operands else token


def _is_thousands_separator(row: Sequence[Token], index: int) -> bool:
    if not (row[index].is_symbol(",") and 0 < index < len(row) - 1):
        return False
    before, comma, after = row[index - 1 : index + 2]
    return before.kind == after.kind == "number" and after.location == comma.location.advance_past(",")


def _starts_label(row: Sequence[Token], index: int, depths: Sequence[int]) -> bool:
    """Whether a narrow gap sets off a label such as (3) that ends the row."""
    return row[index].spaced and depths[index - 1] == 0 and len(row) - index < 8 and is_label(row[index:])


def _separates_operands(segment: Segment, rest: Sequence[Token]) -> bool:
    """Whether the wide gap that starts `rest` stands between two operands, and so ends `segment`."""
    following = next((token for token in rest if not token.is_symbol("&", "quad")), None)
    if not segment.tokens:
        return bool(segment.words) and rest[0].is_symbol("&")
    last = segment.tokens[-1]
    if following is None or "relation" in (following.kind, last.kind) or ends_with_operator(segment.tokens):
        return False
    if following.is_symbol(*OPERATORS):
        return False
    return rest[0].is_symbol("quad") or segment.has_relation or is_label(segment.tokens)
