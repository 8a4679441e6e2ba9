"""Split a run of prose and math into sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

from exactstat.documents.model import Block, Directive, MathBlock, Sentence, SourceSpan
from exactstat.documents.source import Fragment


@dataclass(frozen=True, slots=True)
class Prose:
    """`text` is what `fragment.text[start:end]` renders as."""

    text: str
    fragment: Fragment
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class DelimitedMath:
    """`span` includes the delimiters, which `math.span` may not."""

    math: MathBlock
    span: SourceSpan


@dataclass(frozen=True, slots=True)
class Footnote:
    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class ParagraphBreak:
    pass


type Item = Prose | DelimitedMath | Footnote | ParagraphBreak | Directive

# Boundaries are found in a string where these private-use characters stand for the items that are not prose.
_INLINE, _FINAL_INLINE, _DISPLAY, _FINAL_DISPLAY, _BREAK = "\ue000\ue001\ue002\ue003\ue004"
_PLACEHOLDER = re.compile(f"[{_INLINE}-{_BREAK}]")
_CANDIDATE = re.compile(
    rf"""(?: (?<![.?!])(?P<punctuation>[.?!]++["'”’)\]]*+)(?=[\s{_DISPLAY}-{_BREAK}])
           | (?P<math>[{_FINAL_INLINE}{_DISPLAY}{_FINAL_DISPLAY}]) | (?={_BREAK}) )
         (?P<gap>[\s{_BREAK}]*+)""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?<![\w.])(?:(?:[a-z]\.){1,4}[a-z]|eqn?s?|figs?|sec|ch|chap|thm|prop|def|defn|cf|vs|viz|resp|approx|al"
    r"|pp|dr|prof|mrs?|iid|wrt|ie|eg|std|(?-i:No))\Z",
    re.IGNORECASE,
)
# Layout and labels, which may follow the full stop that ends a display.
_TRAILING_LAYOUT = (
    r"[\s&}~]|\\[\\,;:! ]|\\(?:q?quad|nonumber|notag|qed(?:here)?|square|blacksquare|Box)\b"
    r"|\\(?:end|label|tag\*?|hspace)\{[^{}]*+\}|\(\\#[^()]*+\)|%[^\n]*+"
)
_FINAL_FULL_STOP = re.compile(rf"(?<!\.)(?<!\\right)(?<!\\right )\.(?:{_TRAILING_LAYOUT})*+\Z")
_MAX_TRAILING_LAYOUT_LENGTH = 300


def split_sentences(items: Sequence[Item]) -> Iterator[Block]:
    """Yield the sentences of `items`, each after its directives and before its footnotes."""
    texts = [_encode_item(item) for item in items]
    offsets = [0, *accumulate(map(len, texts))]
    encoded = "".join(texts)
    boundaries = [0, *_find_boundaries(encoded), len(encoded)]
    boundaries += list(_find_directive_boundaries(items, offsets, boundaries))
    annotations = [
        (offset, item)
        for offset, item in zip(offsets, items, strict=False)
        if isinstance(item, Footnote | Directive)
    ]
    annotations.reverse()
    starts_paragraph = True
    for start, end in pairwise(sorted(boundaries)):
        visible = encoded[start:end].replace(_BREAK, " ")
        first, last = end - len(visible.lstrip()), start + len(visible.rstrip())
        if first >= last:
            starts_paragraph |= _BREAK in encoded[start:end]
            continue
        starts_paragraph |= _BREAK in encoded[start:first]
        footnotes: list[Block] = []
        while annotations and annotations[-1][0] < last + isinstance(annotations[-1][1], Footnote):
            annotation = annotations.pop()[1]
            if isinstance(annotation, Footnote):
                footnotes += annotation.blocks
            else:
                yield annotation
        yield _build_sentence(items, offsets, first, last, starts_paragraph)
        yield from footnotes
        starts_paragraph = _BREAK in encoded[last:end]
    for _, annotation in reversed(annotations):
        yield from annotation.blocks if isinstance(annotation, Footnote) else [annotation]


def join_parts(parts: Sequence[str | MathBlock]) -> tuple[str | MathBlock, ...]:
    """Merge adjacent strings, collapse their whitespace, and strip both ends."""
    joined: list[str | MathBlock] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        run = list(group)
        joined += [re.sub(r"\s+", " ", "".join(map(str, run)))] if is_text else run
    if joined and isinstance(joined[0], str):
        joined[0] = joined[0].lstrip()
    if joined and isinstance(joined[-1], str):
        joined[-1] = joined[-1].rstrip()
    return tuple(part for part in joined if part != "")


def _encode_item(item: Item) -> str:
    match item:
        case Prose():
            return _PLACEHOLDER.sub("\ufffd", item.text)
        case DelimitedMath(math=math):
            is_final = _FINAL_FULL_STOP.search(
                math.text, max(0, len(math.text) - _MAX_TRAILING_LAYOUT_LENGTH)
            )
            if math.is_display:
                return _FINAL_DISPLAY if is_final else _DISPLAY
            return _FINAL_INLINE if is_final else _INLINE
        case ParagraphBreak():
            return _BREAK
    return ""


def _find_boundaries(encoded: str) -> Iterator[int]:
    for match in _CANDIDATE.finditer(encoded):
        next_character = encoded[match.end() : match.end() + 1]
        has_break = _BREAK in match["gap"]
        precedes_display = next_character in (_DISPLAY, _FINAL_DISPLAY)
        if match["punctuation"]:
            is_abbreviation = match["punctuation"][0] == "." and _ABBREVIATION.search(
                encoded, max(0, match.start() - 10), match.start()
            )
            if is_abbreviation or match["punctuation"].startswith(".."):
                is_boundary = has_break and not precedes_display
            else:
                is_boundary = has_break or not next_character.islower()
        elif match["math"] == _FINAL_DISPLAY:
            is_boundary = True
        elif match["math"] == _DISPLAY:
            is_boundary = next_character.isupper() or (
                has_break and next_character in (_INLINE, _FINAL_INLINE)
            )
        elif match["math"]:
            is_boundary = has_break or next_character.isupper()
        else:
            is_boundary = not precedes_display
        if is_boundary:
            yield match.start("gap")


def _find_directive_boundaries(
    items: Sequence[Item], offsets: Sequence[int], boundaries: Sequence[int]
) -> Iterator[int]:
    """Split a sentence at a directive that follows a display, since a directive precedes its sentence."""
    display_end = 0
    for item, end in zip(items, offsets[1:], strict=True):
        if isinstance(item, DelimitedMath) and item.math.is_display:
            display_end = end
        elif isinstance(item, Directive):
            if boundaries[bisect_right(boundaries, end) - 1] < display_end:
                yield end
            display_end = 0


def _build_sentence(
    items: Sequence[Item], offsets: Sequence[int], start: int, end: int, starts_paragraph: bool
) -> Sentence:
    parts: list[str | MathBlock] = []
    first_index, stop_index = bisect_right(offsets, start) - 1, bisect_left(offsets, end)
    for index in range(first_index, stop_index):
        match items[index]:
            case Prose(text=text):
                parts.append(text[max(0, start - offsets[index]) : end - offsets[index]])
            case DelimitedMath(math=math):
                parts.append(math)
            case ParagraphBreak():
                parts.append(" ")
    first_span, last_span = (
        _get_item_span(items[index], start - offsets[index], end - offsets[index])
        for index in (first_index, stop_index - 1)
    )
    is_same_source = (first_span.path, first_span.cell) == (last_span.path, last_span.cell)
    span = replace(first_span, end=max(first_span.end, last_span.end)) if is_same_source else first_span
    return Sentence(join_parts(parts), span, starts_paragraph)


def _get_item_span(item: Item, start: int, end: int) -> SourceSpan:
    """Return the span of the characters of `item` from `start` to `end`, which may lie outside it."""
    if isinstance(item, DelimitedMath):
        return item.span
    assert isinstance(item, Prose)
    source_end = item.end if end >= len(item.text) else min(item.start + end, item.end)
    return item.fragment.get_span(min(item.start + max(0, start), source_end), source_end)
