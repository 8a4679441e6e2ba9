"""Parse a display into chains of relations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from exactstat.documents.macros import Macro
from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.parser import MAX_TOKEN_COUNT, parse_tokens
from exactstat.mathtext.tokens import MathError, Token, tokenize_math
from exactstat.proofs.frontend.display.annotations import (
    CONNECTIVE,
    DEFINING_CONNECTIVE,
    Annotation,
    classify_text,
    is_label,
    join_tokens,
)
from exactstat.proofs.frontend.display.rows import is_balanced, measure_depths, split_rows
from exactstat.proofs.frontend.display.segments import ARROWS, Segment, ends_with_operator, split_segments

_CONDITION_PREFIX = re.compile(
    r"if|when|whenever|for|provided(?: that)?|given|assuming|as long as", re.IGNORECASE
)


@dataclass(eq=False)
class RelationChain:
    """`relations[k]` joins `sides[k]` and `sides[k + 1]`, and `annotations` pairs each with such a `k`.

    `connective` is `implies`, `iff`, `and` (also a comma) or `where` if one precedes the chain. `conditions`
    follow an "if" in its row. A chain that `may_continue` starts with a minus, in a row of its own.
    """

    connective: str
    location: SourceLocation
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    annotations: list[tuple[int, Annotation]] = field(default_factory=list)
    conditions: list[RelationChain] = field(default_factory=list)
    label: str = ""
    may_continue: bool = False
    error: MathError | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.relations or self.sides[0])

    @property
    def is_fragment(self) -> bool:
        """Whether this may be part of another chain in its display, or a condition on one."""
        return not self.relations or not all(map(is_balanced, self.sides)) or self.may_continue

    @property
    def reasons(self) -> dict[int, str]:
        return {
            index: annotation.text for index, annotation in self.annotations if annotation.kind != "label"
        }

    @cached_property
    def nodes(self) -> list[tree.Node | MathError]:
        """The syntax tree of each side, or the error in parsing it."""
        nodes: list[tree.Node | MathError] = []
        for index, tokens in enumerate(self.sides):
            location = self.relations[max(0, index - 1)].location if self.relations else self.location
            try:
                nodes.append(parse_tokens(tokens, location))
            except MathError as error:
                nodes.append(error)
        return nodes

    def append_tokens(self, tokens: Sequence[Token]) -> None:
        for token, depth in zip(tokens, measure_depths(tokens), strict=True):
            if token.kind == "relation" and depth == 0:
                self.relations.append(token)
                self.sides.append([])
            else:
                self.sides[-1].append(token)


def parse_display(
    text: str,
    location: SourceLocation,
    *,
    splits_lines: bool = False,
    macros: Mapping[str, Macro] | None = None,
) -> list[RelationChain]:
    """Return the chains of `text`. With `splits_lines`, a line break ends a row unless `\\\\` is used."""
    tokens = tokenize_math(text, location, macros)
    rows = [
        row
        for row in split_rows(tokens, splits_lines=splits_lines and "\\\\" not in text)
        if not all(token.is_symbol("&", "quad", ".", ",", ";", "dots") for token in row)
    ]
    if long_row := next((row for row in rows if len(row) > MAX_TOKEN_COUNT), None):
        error = MathError(f"This row has more than {MAX_TOKEN_COUNT} signs. Split it.", long_row[0].location)
        return [RelationChain("", error.location, [long_row], error=error)]
    builder = _ChainBuilder(location)
    for row, following in pairwise([*rows, []]):
        builder.add_row(row, following)
    for annotation in builder.pending_annotations:
        for chain in builder.chains:
            chain.annotations.append((len(chain.relations) - 1, annotation))
    return [chain for chain in builder.chains if not chain.is_empty]


class _ChainBuilder:
    def __init__(self, location: SourceLocation) -> None:
        self.chains = [RelationChain("", location)]
        # From a row that has no formula. They apply to the next row, or else to the whole display.
        self.pending_annotations: list[Annotation] = []
        self._is_aligned = False
        self._has_columns = False

    def add_row(self, row: list[Token], following: list[Token]) -> None:
        first = _get_first_token(row)
        if first.is_symbol("intertext"):
            self.pending_annotations.append(classify_text(first.annotation, is_in_column=False))
            return
        if self._has_columns and first.kind == "relation":
            self._add_error(row, "A row that continues one of several columns is not read.")
            return
        segments = split_segments(row)
        annotations, conditions = self.pending_annotations, list[RelationChain]()
        row_chains: list[RelationChain] = []
        self._has_columns = False
        for segment, annotation in _classify_segments(segments):
            words = join_tokens(segment.words)
            if segment.label and (
                annotation or not segment.has_relation or segment.tokens[0].kind == "relation"
            ):
                annotations.append(Annotation("label", join_tokens(segment.label)))
            if annotation:
                annotations.append(annotation)
                if words.endswith(")") and segment.tokens and segment.tokens[0].kind == "relation":
                    self._add_later_segment(segment)
            elif _CONDITION_PREFIX.fullmatch(words) and segment.has_relation:
                conditions.append(RelationChain("if", segment.tokens[0].location))
                conditions[-1].append_tokens(segment.tokens)
            elif not segment.tokens:
                self._start_chain(segment.separator, first.location).label = join_tokens(segment.label)
            else:
                if row_chains:
                    self._add_later_segment(segment)
                else:
                    self._add_first_segment(segment, row, following)
                row_chains.append(self.chains[-1])
        self.pending_annotations = [] if row_chains else annotations
        self._is_aligned |= any(a.is_symbol("&") and b.kind == "relation" for a, b in pairwise(row))
        for chain in dict.fromkeys(row_chains) or self.chains:
            chain.annotations += [(len(chain.relations) - 1, item) for item in annotations if row_chains]
            chain.conditions += conditions

    def _add_first_segment(self, segment: Segment, row: list[Token], following: list[Token]) -> None:
        first = segment.tokens[0]
        has_prefix = bool(
            segment.label
            or segment.separator in ARROWS
            or DEFINING_CONNECTIVE.fullmatch(join_tokens(segment.words))
        )
        if (has_prefix and first.kind != "relation") or not self._continues_chain(segment, row, following):
            chain = self._start_chain(_get_connective(segment, ""), first.location)
            chain.label = join_tokens(segment.label) or chain.label
            is_unaligned = not any(token.is_symbol("&") for token in row)
            chain.may_continue = (
                len(self.chains) > 1 and first.is_symbol("-") and is_unaligned and not has_prefix
            )
        self.chains[-1].append_tokens(segment.tokens)

    def _add_later_segment(self, segment: Segment) -> None:
        first = segment.tokens[0]
        if first.kind == "relation":
            self._add_error(segment.tokens, "This may belong to the remark before it. Start a new row.")
            return
        if not segment.has_relation and segment.separator in ("&", "quad") and self.chains[-1].relations:
            # The parser reports this gap, which may separate two factors or set off a note.
            self.chains[-1].append_tokens([first._replace(kind="symbol", text="quad"), *segment.tokens])
            return
        label = self.chains[-1].label if segment.separator not in ARROWS else ""
        chain = self._start_chain(_get_connective(segment, "and"), first.location)
        chain.label = join_tokens(segment.label) or label
        chain.append_tokens(segment.tokens)
        self._has_columns |= segment.separator == "&"

    def _continues_chain(self, segment: Segment, row: list[Token], following: list[Token]) -> bool:
        """Whether `segment` adds a link to the last chain, or is the rest of its last side."""
        chain, first = self.chains[-1], segment.tokens[0]
        last_side = chain.sides[-1]
        if chain.error:
            return False
        if (
            first.kind == "relation"
            or first.is_symbol("+", "*", "·")
            or not last_side
            or ends_with_operator(last_side)
        ):
            return True
        is_indented = self._is_aligned and row[0].is_symbol("&")
        if segment.has_relation:
            return is_indented and first.is_symbol("-")
        heads_chain = bool(following) and _get_first_token(following).kind == "relation"
        return is_indented or not heads_chain

    def _start_chain(self, connective: str, location: SourceLocation) -> RelationChain:
        connective = "" if connective == "therefore" else connective
        if not self.chains[-1].is_empty:
            self.chains.append(RelationChain(connective, location))
        elif connective in ("implies", "iff", "where"):
            self.chains[-1].connective = connective
        return self.chains[-1]

    def _add_error(self, tokens: list[Token], reason: str) -> None:
        error = MathError(reason, _get_first_token(tokens).location)
        self.chains.append(RelationChain("", error.location, [tokens], error=error))


def _classify_segments(segments: Sequence[Segment]) -> Iterator[tuple[Segment, Annotation | None]]:
    """Pair each segment with its annotation, or with None if it is a formula."""
    index = 0
    while index < len(segments):
        segment = segments[index]
        words = join_tokens(segment.words)
        index += 1
        if segment.annotation:
            yield segment, segment.annotation
        elif is_label(segment.tokens) and not words:
            yield segment, Annotation("label", join_tokens(segment.tokens))
        elif index > 1 and segment.tokens and all(token.is_symbol("dots") for token in segment.tokens):
            yield segment, Annotation("label", "dots")
        elif _is_formula(segment, words, is_first=index == 1):
            yield segment, None
        else:
            # Text continues through the math that it mentions, up to an arrow or a separate formula.
            parts = [segment]
            while index < len(segments) and _continues_text(parts[-1], segments[index]):
                parts.append(segments[index])
                index += 1
            text = join_tokens(
                [token for part in parts for token in (*part.label, *part.words, *part.tokens)]
            )
            has_words = any(
                token.kind in ("prose", "name") for part in parts for token in (*part.words, *part.tokens)
            )
            yield segment, classify_text(text, is_in_column=segment.separator == "&" and has_words)


def _is_formula(segment: Segment, words: str, *, is_first: bool) -> bool:
    if words:
        is_joined = CONNECTIVE.fullmatch(words) or DEFINING_CONNECTIVE.fullmatch(words)
        return bool(is_joined or _CONDITION_PREFIX.fullmatch(words)) and segment.has_relation
    if is_first or segment.has_relation or segment.separator in ARROWS or not segment.tokens:
        return True
    first, last = segment.tokens[0], segment.tokens[-1]
    is_word = all(token.kind in ("name", "word") for token in segment.tokens) and any(
        len(token.text) > 3 and token.text not in GREEK for token in segment.tokens
    )
    has_text = any(
        token.kind in ("prose", "relation") or token.source.startswith("\\text") for token in segment.tokens
    )
    return not (is_word or (first.is_symbol("(") and has_text) or last.kind == "prose")


def _continues_text(previous: Segment, segment: Segment) -> bool:
    if segment.separator in ARROWS or segment.annotation:
        return False
    is_set_apart = segment.separator in ("&", "quad", ",") or CONNECTIVE.fullmatch(join_tokens(segment.words))
    return not (segment.has_relation and is_set_apart and not previous.has_relation)


def _get_connective(segment: Segment, default: str) -> str:
    if segment.separator in ARROWS:
        return segment.separator
    return "where" if DEFINING_CONNECTIVE.fullmatch(join_tokens(segment.words)) else default


def _get_first_token(row: Sequence[Token]) -> Token:
    return next((token for token in row if not token.is_symbol("&", "quad")), row[0])
