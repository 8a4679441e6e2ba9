"""The formulas of a document with their prose, and what the page as a whole says of its notation."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from exactstat.documents import model as documents
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError, tokenize_math
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.display.chains import RelationChain, parse_display
from exactstat.proofs.frontend.inference.names import (
    NameCollector,
    NameUse,
    format_signature,
    is_statistic_name,
    normalize_scripts,
    normalize_variance_operators,
)
from exactstat.proofs.frontend.symbols import parse_identifier

MAX_INLINE_LENGTH = 600

_LIMIT = r"(?:\{ )?(?P<limit>[A-Za-z](?: _ (?:\{ )?[a-z]\b)?)(?! [-+])(?: |$)"
_RANGES = [
    re.compile(rf"sum _ \{{ (?P<letter>[a-z]) = 1 \}} \^ {_LIMIT}"),
    re.compile(rf"sum _ (?:\{{ )?(?P<letter>[a-z]) (?:\}} )?\^ {_LIMIT}"),
    re.compile(rf"\b(?P<letter>[a-z]) = 1 (?:, 2 )?(?:, 3 )?(?:, )?(?:dots|\. \.) (?:, )?{_LIMIT}"),
]


@dataclass(eq=False)
class Section:
    """`prose` holds its headings and its sentences, each with its position on the page."""

    parent: Section | None
    level: int
    prose: list[tuple[int, str]] = field(default_factory=list)

    def get_prose(self, last_position: int) -> str:
        """Return the text up to `last_position`, after the headings of the enclosing sections."""
        headings, parent = [], self.parent
        while parent:
            headings += [text for _, text in parent.prose[:1] if parent.parent]
            parent = parent.parent
        return " ".join([*headings, *(text for position, text in self.prose if position <= last_position)])


@dataclass(eq=False)
class PageFormula:
    """One chain. `before` and `after` are the rest of its sentence, which has `position` on the page.

    It `may_continue` the display before if it starts with a relation, and text stands between them.
    """

    chain: RelationChain
    math: documents.MathBlock
    position: int
    section: Section
    before: str
    after: str
    may_continue: bool = False

    @cached_property
    def nodes(self) -> list[tree.Node | MathError]:
        return self.chain.nodes

    @cached_property
    def signatures(self) -> list[str]:
        return [format_signature(node) if isinstance(node, tree.Node) else "?" for node in self.nodes]

    @cached_property
    def signature(self) -> str:
        links = zip(self.chain.relations, self.signatures[1:], strict=True)
        return self.signatures[0] + "".join(f" {sign.text} {side}" for sign, side in links)


class Page:
    """With `infers` false, only displays are parsed."""

    def __init__(self, document: documents.SourceDocument, *, infers: bool) -> None:
        self.formulas: list[PageFormula] = []
        self.formulas_by_math: dict[int, list[PageFormula]] = {}
        self.sentences: list[str] = []
        self.ranges: list[tuple[int, str, str]] = []
        self.descriptions: dict[SymbolName, list[tuple[int, str]]] = defaultdict(list)
        self._infers = infers
        self._collectors: dict[Hashable, tuple[object, NameCollector]] = {}
        self._first_mentions: dict[str, int] = {}
        self._multiletter_names: set[str] = set()
        section = Section(None, -1)
        for block in document.blocks:
            if isinstance(block, documents.SourceHeading):
                while section.parent and section.level >= block.level:
                    section = section.parent
                section = Section(section, block.level)
            if isinstance(block, documents.SourceHeading | documents.Sentence):
                self._add_sentence(block.parts, section)
            elif isinstance(block, documents.RegionStart):
                self._add_sentence([f"{block.kind} {block.title}"], section)
            elif isinstance(block, documents.GivenBlock):
                self._multiletter_names.update(re.findall(r"(?<![\\\w])([A-Za-z]{2,})\S* *:=", block.text))
        self.index_letters = {*"ijkl", *(letter for _, letter, _ in self.ranges)}
        self.size_letters = {limit for _, _, limit in self.ranges if len(limit) == 1}

    def is_name(self, run: str) -> bool:
        return run in self._multiletter_names or is_statistic_name(run)

    def has_mentioned(self, pattern: str, formula: PageFormula) -> bool:
        """Whether a sentence matches `pattern`, no later than the one after `formula`."""
        if pattern not in self._first_mentions:
            positions = (
                index for index, text in enumerate(self.sentences) if re.search(pattern, text, re.IGNORECASE)
            )
            self._first_mentions[pattern] = next(positions, len(self.sentences) + 1)
        return self._first_mentions[pattern] <= formula.position + 1

    def list_formulas(self, start: int, stop: int) -> list[PageFormula]:
        """Return the formulas of the sentences from position `start` up to, but excluding, `stop`."""
        first, last = (
            bisect_left(self.formulas, bound, key=attrgetter("position")) for bound in (start, stop)
        )
        return self.formulas[first:last]

    def is_index(self, sign: str) -> bool:
        return sign.rstrip("'") in self.index_letters

    def collect_names(self, nodes: Sequence[object], relations: Sequence[str] = ()) -> NameCollector:
        """Collect the names in `nodes`, which are sides with `relations` between them."""
        key = tuple(map(id, nodes)), tuple(relations)
        if key not in self._collectors:
            # Holding the nodes keeps their ids from being reused.
            self._collectors[key] = tuple(nodes), self._visit_sides(nodes, relations)
        return self._collectors[key][1]

    def _visit_sides(self, nodes: Sequence[object], relations: Sequence[str]) -> NameCollector:
        collector = NameCollector(self.is_name)
        for node, before, after in zip(
            nodes, ["", *relations, *[""] * len(nodes)], [*relations, *[""] * len(nodes)], strict=False
        ):
            if isinstance(node, tree.Node) and before.startswith("~"):
                collector.visit_distribution(node)
            elif isinstance(node, tree.Node):
                collector.visit_node(node, is_moment_argument=after.startswith("~"))
        return collector

    @cached_property
    def uses(self) -> dict[str, list[NameUse]]:
        """The distinct uses of names on the page, by their base."""
        collectors = (
            self.collect_names(formula.nodes, [sign.text for sign in formula.chain.relations])
            for formula in self.formulas
        )
        uses = defaultdict(list)
        for use in dict.fromkeys(*collector.uses for collector in collectors):
            uses[use.name.base].append(use)
        return uses

    def _add_sentence(self, parts: Sequence[str | documents.MathBlock], section: Section) -> None:
        position = len(self.sentences)
        texts = [part if isinstance(part, str) else _format_placeholder(part) for part in parts]
        self.sentences.append(_join_text(texts))
        section.prose.append((position, self.sentences[-1]))
        for index, math in enumerate(parts):
            if isinstance(math, str) or not (
                math.is_display or (self._infers and len(math.text) < MAX_INLINE_LENGTH)
            ):
                continue
            before, after = (
                _join_text(texts[max(0, index - 12) : index]),
                _join_text(texts[index + 1 : index + 12]),
            )
            chains = parse_display(
                math.text, math.span.start, splits_lines=math.splits_lines, macros=math.macros
            )
            formulas = [PageFormula(chain, math, position, section, before, after) for chain in chains]
            self.formulas_by_math[id(math)] = formulas
            self.formulas += formulas
            if self._infers:
                self.ranges += [(position, letter, limit) for letter, limit in _find_ranges(math)]
                for formula in formulas:
                    self._scan_formula(formula)

    def _scan_formula(self, formula: PageFormula) -> None:
        formula.nodes = [normalize_scripts(n) if isinstance(n, tree.Node) else n for n in formula.nodes]
        formula.nodes = normalize_variance_operators(formula.nodes)
        tokens = formula.chain.sides[0]
        membership = next((index for index, token in enumerate(tokens) if token.text == "\\in"), 0)
        if membership and tokens[membership + 1 : membership + 2] and tokens[membership + 1].text == "R":
            space = tokens[membership:]
            kind = "matrix" if any(t.is_symbol("*") for t in space) else "vector" if space[2:] else "scalar"
            subject = RelationChain("", formula.chain.location, [tokens[:membership]]).nodes[0]
            if isinstance(subject, tree.Node) and (identifier := parse_identifier(subject)):
                self.descriptions[identifier.name].append((formula.position, kind))
        first = formula.nodes[0]
        if (
            isinstance(first, tree.Product)
            and isinstance(first.factors[-1][1], tree.Bracketed)
            and formula.chain.relations
        ):
            first = first.factors[0][1]
        identifier = parse_identifier(first) if isinstance(first, tree.Node) else None
        if identifier is None:
            return
        if (
            re.fullmatch(r"[A-Z]{3,}[a-z]*", identifier.base)
            and formula.chain.relations
            and not identifier.font
        ):
            self._multiletter_names.add(identifier.base)
        if not formula.math.is_display and (description := _extract_description(formula)):
            superscript = "".join(script.text for script in identifier.superscripts)
            self.descriptions[identifier.name._replace(superscript=superscript)].append(
                (formula.position, description)
            )


def _format_placeholder(math: documents.MathBlock) -> str:
    """Write a formula in prose as $, a shape as "n×p", and the null hypothesis as H_0."""
    if math.is_display:
        return " $ "
    if re.fullmatch(r"[^=]{1,12}\\times[^=]{1,12}", math.text):
        return "n×1" if math.text.rstrip(") ").endswith(("times 1", "times1")) else "n×p"
    return "H_0" if re.match(r"\s*H_\{?0", math.text) else "$"


def _join_text(texts: Sequence[str]) -> str:
    return " ".join("".join(texts).split())


def _find_ranges(math: documents.MathBlock) -> Iterator[tuple[str, str]]:
    if "1" not in math.text and "sum" not in math.text:
        return
    text = " ".join(token.text for token in tokenize_math(math.text, macros=math.macros))
    for pattern in _RANGES:
        for match in pattern.finditer(text):
            yield match["letter"], re.sub(r"[ {]", "", match["limit"])


def _extract_description(formula: PageFormula) -> str:
    """Return the words that say what the name in `formula` is: "the hat matrix $H$", "$A$ is symmetric"."""
    after = re.match(
        r"(?:(?:, \$)*,? ?and \$ )?(?:(?:is|be|are|denotes?|represents?) |(?=an? ))([^$,.;:]{3,90})",
        formula.after,
    )
    before = re.search(
        r"(?:\b(?:the|an?|any|some|every)|^for) "
        r"((?:(?!(?:of|for|in|and|to|is|with|on|by) )\S+ ){0,4}?[^\s$]+),?(?:(?<=s) \$ and)?$",
        formula.before,
        re.IGNORECASE,
    )
    return " / ".join(match[1] for match in (before, after) if match)
