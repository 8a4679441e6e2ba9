"""A worked solution as named sections, and the selection of sections or single results from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from unicodedata import normalize

from exactstat.errors import InputError, insert_separators, suggest_choices
from exactstat.render.document import (
    Block,
    Document,
    Emphasis,
    EquationChain,
    Heading,
    Paragraph,
    Text,
)
from exactstat.solutions.calculation import RoundedStep

NOTATION_NOTE = (
    "Throughout, = is exact and ≈ is rounded. A line carries the digits that its result needs. "
    "A critical value's subscript starts with the area above it, and ends with the degrees of freedom."
)


@dataclass(frozen=True)
class SectionResult:
    """A calculated quantity: its symbol as text, the names that select it, and the index of its block."""

    symbol: str
    names: frozenset[str]
    statement: Text
    block_index: int


@dataclass
class SolutionSection:
    """`key` is the name for `--only`. Users store it in templates, so it must never change."""

    key: str
    title: Text
    blocks: list[Block] = field(default_factory=list)
    results: list[SectionResult] = field(default_factory=list)
    operands: dict[int, list[str]] = field(default_factory=dict)
    """The symbols that each block uses, by block index."""
    definitions: list[Block] = field(default_factory=list)
    """The blocks that state the model and define its symbols."""
    hypotheses: dict[str, list[Block]] = field(default_factory=dict)
    """The blocks that state hypotheses, by the key of the later section that tests them."""

    def extract_results(self, name: str) -> SolutionSection | None:
        """Return only the calculations that `name` selects, each with the paragraph that introduces it."""
        results = [result for result in self.results if fold_name(name) in result.names]
        if not results:
            return None
        indices = {result.block_index for result in results}
        introductions = {
            index - 1 for index in indices if index and isinstance(self.blocks[index - 1], Paragraph)
        }
        blocks = [self.blocks[index] for index in sorted(indices | introductions)]
        operands = {index: self.operands.get(index, []) for index in sorted(indices)}
        return SolutionSection(self.key, self.title, blocks, results, operands)


@dataclass(frozen=True, repr=False)
class WorkedSolution(Document):
    sections: Sequence[SolutionSection] = field(default=(), kw_only=True, compare=False)
    """Every section, including those that `blocks` omits."""
    supplements: Mapping[str, Callable[[], SolutionSection]] = field(
        default_factory=dict, kw_only=True, compare=False
    )
    """The sections that are built only when they are selected, by key."""

    @classmethod
    def from_sections(cls, title: Text, sections: Sequence[SolutionSection]) -> WorkedSolution:
        return cls(title, [*_join_sections(sections), Paragraph(Emphasis(NOTATION_NOTE))], sections=sections)

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(section.key for section in self.sections))

    def select_parts(self, names: Iterable[str], *, includes_model: bool = True) -> WorkedSolution:
        """Keep the sections and the results that `names` select, after the earlier results that they use.

        A name is the key of a section, or a quantity such as `SSE` or `b1`. Without `includes_model`, the
        model is not restated, as for a later part of one key.
        """
        names = list(names)
        return self.build_supplements(names)._select_sections(names, includes_model)

    def build_supplements(self, names: Iterable[str]) -> WorkedSolution:
        """Return a copy whose `sections` also has the supplements that `names` select."""
        keys = dict.fromkeys(map(_fold_key, names))
        sections = [
            self.supplements[key]() for key in keys if key in self.supplements and key not in self.keys
        ]
        return replace(self, sections=[*self.sections, *sections])

    def _select_sections(self, names: Iterable[str], includes_model: bool) -> WorkedSolution:
        excerpts: dict[int, list[SolutionSection]] = {}
        for name in names:
            if not (matches := self._find_excerpts(name)):
                raise InputError(
                    f"--only {name}: this solution has no such section or result. "
                    + suggest_choices(name, dict.fromkeys([*self.keys, *self.supplements]))
                )
            for index, excerpt in matches:
                excerpts.setdefault(index, []).append(excerpt)
        selected = [_merge_excerpts(self.sections[index], excerpts[index]) for index in sorted(excerpts)]

        blocks: list[Block] = []
        if includes_model and not any(section.definitions for section in selected):
            blocks += [*section.definitions for section in self.sections]
        blocks += self._find_omitted_hypotheses(selected)
        if statements := self._list_earlier_results(selected, sorted(excerpts)):
            blocks.append(Paragraph(["From the earlier working, ", insert_separators(statements), "."]))
        return replace(self, blocks=[*blocks, *_join_sections(selected)])

    def _find_omitted_hypotheses(self, selected: Sequence[SolutionSection]) -> list[Block]:
        """Return the hypotheses that a whole section in `selected` tests and an unselected one states."""
        whole_keys = [section.key for section in self.sections if any(section is item for item in selected)]
        for section in self.sections:
            if section.key not in whole_keys:
                for key in filter(section.hypotheses.__contains__, whole_keys):
                    return section.hypotheses[key]
        return []

    def show_long_fractions(self) -> WorkedSolution:
        """Add the exact value beside each rounded result whose fraction is too long to show by default."""

        def annotate_block(block: Block) -> Block:
            if not isinstance(block, EquationChain):
                return block
            steps = [step.with_fraction if isinstance(step, RoundedStep) else step for step in block.steps]
            return replace(block, steps=steps)

        return replace(self, blocks=list(map(annotate_block, self.blocks)))

    def _find_excerpts(self, name: str) -> list[tuple[int, SolutionSection]]:
        """Return the sections with the key `name`, or else the first calculations of that quantity."""
        key = _fold_key(name)
        if key in self.keys:
            return [(index, section) for index, section in enumerate(self.sections) if section.key == key]
        for index, section in enumerate(self.sections):
            if excerpt := section.extract_results(name):
                return [(index, excerpt)]
        return []

    def _list_earlier_results(
        self, selected: Sequence[SolutionSection], indices: Sequence[int]
    ) -> list[Text]:
        """Return the statement of each result that `selected` uses and does not calculate."""
        statements: list[Text] = []
        available: list[SectionResult] = [*section.results for section in selected]
        for section, section_index in zip(selected, indices, strict=True):
            for block_index, symbols in section.operands.items():
                # A symbol such as t is calculated many times, and means its latest calculation.
                latest = {
                    result.symbol: result
                    for index, earlier in enumerate(self.sections[: section_index + 1])
                    for result in earlier.results
                    if index < section_index or result.block_index < block_index
                }
                for result in filter(None, map(latest.get, symbols)):
                    if not any(result is other for other in available):
                        available.append(result)
                        statements.append(result.statement)
        return statements


def fold_name(name: str) -> str:
    """Normalise the name of a quantity, so that `b_1`, `b1` and `b₁` are equal."""
    return "".join(filter(str.isalnum, normalize("NFKC", name))).casefold()


def _fold_key(name: str) -> str:
    return name.strip().lower()


def _merge_excerpts(section: SolutionSection, excerpts: Sequence[SolutionSection]) -> SolutionSection:
    """Return the union of `excerpts`, which are parts of `section`, in the order of `section`."""
    if any(excerpt is section for excerpt in excerpts):
        return section
    block_ids = {id(block) for excerpt in excerpts for block in excerpt.blocks}
    return SolutionSection(
        section.key,
        section.title,
        [block for block in section.blocks if id(block) in block_ids],
        [*excerpt.results for excerpt in excerpts],
        dict(sorted(item for excerpt in excerpts for item in excerpt.operands.items())),
    )


def _join_sections(sections: Sequence[SolutionSection]) -> Iterator[Block]:
    for number, section in enumerate(sections, 1):
        yield Heading([f"{number}. ", section.title] if len(sections) > 1 else section.title)
        yield from section.blocks
