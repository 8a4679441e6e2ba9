"""Finished working: displays of typed statements, each with its reason. It holds no state of the search."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.lessons.book import load_book
from exactstat.proofs.lessons.handout import format_blank
from exactstat.proofs.working.compression import compress_chain
from exactstat.proofs.working.conversion import TermBuilder
from exactstat.proofs.working.expression import Expression
from exactstat.proofs.working.knowledge import is_standard
from exactstat.proofs.working.latex import estimate_width, format_right_side, format_term
from exactstat.proofs.working.lines import Chain, Identity, Reason, list_lemmas
from exactstat.proofs.working.rewriting import rename_shadowing_indices
from exactstat.proofs.working.writer import WorkingWriter

# Lemmas get their working, nearest first, until a derivation has this many lines. An indirect lemma is one
# that only other lemmas cite.
MAX_DIRECT_LINE_COUNT = 32
MAX_INDIRECT_LINE_COUNT = 26
MAIN_CHAIN_LENGTH = 7
LEMMA_CHAIN_LENGTH = 3

type Link = Literal["new", "continued", "premise", "implied"]


@dataclass(frozen=True)
class WorkingLine:
    """`statement` with its `reason`, which is text with inline LaTeX.

    A `continued` line omits its left side, which ends the line before. An `implied` one follows from the
    `premise` lines of its display.
    """

    statement: Statement
    reason: str = ""
    lesson: str = ""
    link: Link = "new"

    @property
    def citation(self) -> str:
        """The reason, with the number of its lesson."""
        return f"{self.reason} ({load_book().lessons[self.lesson].number})" if self.lesson else self.reason


@dataclass(frozen=True)
class WorkingDisplay:
    """A display that `is_optional` is omitted if the kernel does not prove it."""

    introduction: str
    lines: tuple[WorkingLine, ...]
    is_optional: bool = False

    def format_latex(
        self,
        gaps: Mapping[WorkingLine, int] = frozendict(),
        *,
        shows_sizes: bool = False,
        max_width: float = inf,
    ) -> str:
        """Return the display, with a numbered blank for the right side of each line in `gaps`.

        If it would be wider than `max_width` characters, each reason goes under its line.
        """
        rows = []
        for line in self.lines:
            sign, right = format_right_side(line.statement, shows_sizes=shows_sizes)
            right = format_blank(gaps[line]) if line in gaps else right
            left = format_term(line.statement.sides[0], shows_sizes=shows_sizes)
            start = {"continued": "", "implied": rf"\implies {left} "}.get(line.link, f"{left} ")
            sign = rf"\overset{{!}}{{{sign}}}" if line.link == "premise" else sign
            rows.append((start, f"&{sign} {right}", line.citation))
        width = sum(max(map(estimate_width, column)) for column in zip(*rows, strict=True))
        # `check` takes text outside the last column as a reason only if it is in brackets.
        template = (
            r" && \text{%s}" if width <= max_width else " \\\\\n" + r"& \qquad \scriptstyle \text{[%s]}"
        )
        body = " \\\\\n".join(start + right + (reason and template % reason) for start, right, reason in rows)
        return "\n".join([r"\begin{aligned}", body, r"\end{aligned}"])


class DisplayBuilder:
    """Collects displays. The lemmas that they cite get working up to `direct_line_limit` lines in all."""

    def __init__(self, writer: WorkingWriter) -> None:
        self.writer = writer
        self.direct_line_limit = MAX_DIRECT_LINE_COUNT
        self._displays: list[WorkingDisplay] = []
        self._cited_lemmas: list[Identity] = []
        self._representatives: dict[str, Identity] = {}
        self._shown_lemmas: set[Identity] = set()

    def build_line(
        self, relation: str, sides: Sequence[Expression], reason: Reason, link: Link = "new"
    ) -> WorkingLine:
        statement = Statement(relation, tuple(map(self._build_side, sides)))  # type: ignore[arg-type]
        return self.explain_statement(statement, reason, link)

    def _build_side(self, side: Expression) -> Term:
        knowledge = self.writer.knowledge
        renamed = rename_shadowing_indices(side, frozenset(index.name for index in side.free_indices))
        # The cache of `knowledge.build_term` ignores the names of bound indices.
        return (
            knowledge.build_term(side)
            if renamed is side
            else TermBuilder(knowledge.responses).build_term(renamed)
        )

    def explain_statement(self, statement: Statement, reason: Reason, link: Link = "new") -> WorkingLine:
        self._cited_lemmas += map(self._get_representative, reason.lemmas)
        arguments = (f"${self._format_argument(item)}$" for item in reason.arguments)
        return WorkingLine(statement, reason.template.format(*arguments), reason.lesson, link)

    def _format_argument(self, item: Expression | Identity) -> str:
        sides = item if isinstance(item, Identity) else [item]
        return " = ".join(format_term(self.writer.knowledge.build_term(side)) for side in sides)

    def _get_representative(self, lemma: Identity) -> Identity:
        """Return the first lemma that prints as `lemma` does. They can differ in the depth of an index."""
        if not lemma.left.free_indices:
            return lemma
        return self._representatives.setdefault(self._format_argument(lemma), lemma)

    def _list_lemmas(self, chain: Chain) -> list[Identity]:
        return [*map(self._get_representative, list_lemmas(chain.lines))]

    def convert_chain(self, chain: Chain, target_length: int = MAIN_CHAIN_LENGTH) -> list[WorkingLine]:
        chain = compress_chain(chain, target_length)
        self._shown_lemmas.add(Identity(chain.start, chain.end))
        lefts = [chain.start, *(line.expression for line in chain.lines)]
        return [
            self.build_line("=", (left, line.expression), line.reason, "continued" if index else "new")
            for index, (left, line) in enumerate(zip(lefts, chain.lines, strict=False))
        ]

    def add_display(
        self, lines: Iterable[WorkingLine], introduction: str = "", *, is_optional: bool = False
    ) -> None:
        if display_lines := tuple(lines):
            self._displays.append(WorkingDisplay(introduction, display_lines, is_optional))

    def add_chain(self, chain: Chain, introduction: str = "") -> None:
        self.add_display(self.convert_chain(chain), introduction)

    def conclude_with(self, statement: Statement) -> None:
        """Replace the last statement by `statement`, which says the same in the user's words."""
        *earlier, last = self._displays[-1].lines
        self._displays[-1] = replace(self._displays[-1], lines=(*earlier, replace(last, statement=statement)))

    def finish_displays(self) -> list[WorkingDisplay]:
        """Return the displays, after those of the lemmas that they cite."""
        if not self._displays:
            return []
        chains = self._select_lemmas()
        stated = [lemma for lemma, chain in chains.items() if chain is None]
        displays = []
        if stated:
            lines = tuple(self.build_line("=", lemma, Reason("")) for lemma in stated)
            displays.append(WorkingDisplay("We take these results as known.", lines))
        worked = [
            chains[lemma] for lemma in dict.fromkeys(self._sort_lemmas(list(self._cited_lemmas), chains))
        ]
        for index, chain in enumerate(filter(None, worked)):
            displays.append(
                WorkingDisplay(
                    "Next," if index else "First,", tuple(self.convert_chain(chain, LEMMA_CHAIN_LENGTH))
                )
            )
        first, *others = self._displays
        if displays and not first.introduction:
            first = replace(first, introduction="Then")
        return [*displays, first, *others]

    def _select_lemmas(self) -> dict[Identity, Chain | None]:
        """Return the working of each lemma that needs a display, or None if it is only stated."""
        line_count = sum(len(display.lines) for display in self._displays)
        queue, chains = deque(self._cited_lemmas), dict[Identity, Chain | None]()
        while queue:
            lemma = queue.popleft()
            chain = self.writer.lemmas.get(lemma)
            if lemma in chains or lemma in self._shown_lemmas or is_standard(lemma):
                continue
            if chain and len(chain.lines) < 2:
                queue += self._list_lemmas(chain)
                self._cited_lemmas += self._list_lemmas(chain)
                continue
            length = len(compress_chain(chain, LEMMA_CHAIN_LENGTH).lines) if chain else 0
            limit = self.direct_line_limit if lemma in self._cited_lemmas else MAX_INDIRECT_LINE_COUNT
            is_detailed = chain is not None and line_count + length <= min(limit, self.direct_line_limit)
            chains[lemma] = chain if is_detailed else None
            if chain and is_detailed:
                line_count += length
                queue += self._list_lemmas(chain)
        return chains

    def _sort_lemmas(
        self, lemmas: list[Identity], chains: dict[Identity, Chain | None]
    ) -> Iterator[Identity]:
        """Yield each of `lemmas` after those that its working cites."""
        for lemma in lemmas:
            if chain := chains.get(lemma):
                yield from self._sort_lemmas(self._list_lemmas(chain), chains)
                yield lemma
