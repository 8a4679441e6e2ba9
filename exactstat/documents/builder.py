"""Collect the blocks of a document: complete its sentences and balance its regions."""

from collections import Counter

from exactstat.documents.model import Block, MathBlock, RegionEnd, RegionStart, SourceHeading, SourceSpan
from exactstat.documents.sentences import (
    DelimitedMath,
    Item,
    ParagraphBreak,
    Prose,
    join_parts,
    split_sentences,
)


class BlockBuilder:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._items: list[Item] = []
        self._open_regions: list[tuple[str, SourceSpan]] = []
        self._open_region_counts: Counter[str] = Counter()

    def add_item(self, item: Item) -> None:
        self._items.append(item)

    def break_paragraph(self) -> None:
        """Mark a blank line, which a sentence crosses only next to a display."""
        self._items.append(ParagraphBreak())

    def end_sentence(self) -> None:
        if self._items:
            self._blocks += split_sentences(self._items)
            self._items = []

    def add_block(self, block: Block) -> None:
        self.end_sentence()
        self._blocks.append(block)

    def add_heading(self, level: int, title: BlockBuilder, span: SourceSpan) -> None:
        self.add_block(SourceHeading(level, title.get_inline_parts(), span))
        self.add_title_blocks(title)

    def open_region(self, key: str, kind: str, title: BlockBuilder, span: SourceSpan) -> None:
        """Start a region that `close_region(key)` ends."""
        parts = title.get_inline_parts()
        text = "".join(part if isinstance(part, str) else f"${part.text}$" for part in parts)
        self.add_block(RegionStart(kind, text, span))
        self.add_title_blocks(title)
        self._open_regions.append((key, span))
        self._open_region_counts[key] += 1

    def close_region(self, key: str, span: SourceSpan) -> None:
        """End the innermost region opened with `key`, if any, and those still open inside it."""
        self.end_sentence()
        closed_key = None
        while self._open_region_counts[key] and closed_key != key:
            closed_key, _ = self._open_regions.pop()
            self._open_region_counts[closed_key] -= 1
            self._blocks.append(RegionEnd(span))

    def get_inline_parts(self) -> tuple[str | MathBlock, ...]:
        parts: list[str | MathBlock] = []
        for item in self._items:
            if isinstance(item, Prose):
                parts.append(item.text)
            elif isinstance(item, DelimitedMath) and not item.math.is_display:
                parts.append(item.math)
        return join_parts(parts)

    def add_title_blocks(self, title: BlockBuilder) -> None:
        """Add what a title holds besides its inline parts: displays, footnotes and problems."""
        title._items = [
            item
            for item in title._items
            if not isinstance(item, Prose) and (not isinstance(item, DelimitedMath) or item.math.is_display)
        ]
        self._blocks += title.build_blocks()

    def build_blocks(self, end_span: SourceSpan | None = None) -> list[Block]:
        """Return the blocks, after ending at `end_span` the regions that are still open."""
        self.end_sentence()
        return self._blocks + [RegionEnd(end_span or span) for _, span in reversed(self._open_regions)]
