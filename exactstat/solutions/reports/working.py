"""The documents of `derive`: the working, a handout with gaps, and its key."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactstat.errors import insert_separators
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import DefinitionReference
from exactstat.proofs.core.language.traversal import iterate_source_terms, iterate_subterms
from exactstat.proofs.lessons.book import load_book
from exactstat.proofs.working.displays import WorkingDisplay, WorkingLine
from exactstat.proofs.working.verification import CheckedWorking
from exactstat.render import math
from exactstat.render.document import (
    Block,
    ChainStep,
    Code,
    Document,
    Emphasis,
    EquationChain,
    ItemList,
    LatexSource,
    Note,
    Paragraph,
    Strong,
    Text,
)
from exactstat.solutions.lessons.pages import INSTRUCTIONS, parse_inline_markdown
from exactstat.solutions.reports.check.typesetting import (
    RELATION_SYMBOLS,
    describe_new_givens,
    typeset_distribution,
    typeset_term,
)

# In characters, for the text width of the LaTeX page.
MAX_LATEX_WIDTH = 85

type Gaps = Mapping[WorkingLine, int]


@dataclass(frozen=True, repr=False)
class WorkingDocument(Document):
    """A document whose Markdown and LaTeX hold the source of `working`, which `check` accepts.

    `header` and `footer` surround it, and `gaps` are left blank.
    """

    working: CheckedWorking
    header: Sequence[Block]
    footer: Sequence[Block]
    gaps: Gaps

    def render(self, format: str = "text", *, fragment: bool = False) -> str:
        if format == "markdown" and not fragment:
            parts = Document(self.title, self.header).render(format), self.working.format_markdown(self.gaps)
            return "\n".join([*parts, *[Document("", self.footer).render(format)] * bool(self.footer)])
        if format == "latex":
            blocks = [*self.header, *self._convert_to_latex(), *self.footer]
            return Document(self.title, blocks).render(format, fragment=fragment)
        return super().render(format, fragment=fragment)

    def _convert_to_latex(self) -> Iterator[Block]:
        working = self.working
        yield LatexSource("\n".join(f"%given {line}" for line in working.given_lines))
        yield from _describe_givens(working)
        for display in working.displays:
            yield from [Paragraph(display.introduction)] * bool(display.introduction)
            body = display.format_latex(self.gaps, shows_sizes=working.shows_sizes, max_width=MAX_LATEX_WIDTH)
            yield LatexSource(f"\\[\n{body}\n\\]")


def build_working_page(working: CheckedWorking, evidence: Sequence[Block] = ()) -> Document:
    """`evidence` explains why a claim is false."""
    footer: list[Block] = []
    if working.obstacle:
        verdict = Strong("Refuted.", "bad") if evidence else Strong("Incomplete.", "warning")
        footer += [Paragraph([verdict, " ", working.obstacle]), *evidence]
    return _build_document("Derivation", working, [], [*footer, *_list_lessons(working.lines)], {})


def build_handout_page(working: CheckedWorking) -> Document:
    return _build_document(
        "Exercise", working, [Paragraph(parse_inline_markdown(INSTRUCTIONS))], [], working.select_gaps()
    )


def build_key_page(working: CheckedWorking) -> Document:
    answers = build_answer_list(line.statement for line in working.select_gaps())
    return _build_document("Key", working, [answers], list(_list_lessons(working.lines)), {})


def build_answer_list(statements: Iterable[Statement]) -> Block:
    return ItemList([_typeset_right_side(statement)[1] for statement in statements], is_numbered=True)


def _build_document(
    title: str, working: CheckedWorking, header: list[Block], footer: list[Block], gaps: Gaps
) -> Document:
    blocks = [*header, *_describe_givens(working), *typeset_displays(working.displays, gaps), *footer]
    return WorkingDocument(title, blocks, working, header, footer, gaps)


def _describe_givens(working: CheckedWorking) -> Iterator[Block]:
    """Yield the givens, without the definitions and the hypotheses on names that the working does not use."""
    givens = working.givens
    sides = [*line.statement.sides for line in working.lines]
    terms = list(iterate_subterms(iterate_source_terms(sides)))
    used = {term.definition for term in terms if isinstance(term, DefinitionReference)}
    symbols = frozenset().union(*(term.symbols for term in terms))
    omitted: set[object] = {*(set(givens.definitions) - used), *(set(givens.distributions) - symbols)}
    omitted |= {
        item
        for item in givens.hypotheses
        if item.origin == "implied" or not item.statement.symbols <= symbols
    }
    if working.displays and (items := list(describe_new_givens(givens, omitted))):
        yield Note("Given", [ItemList(items)])


def _list_lessons(lines: Iterable[WorkingLine]) -> Iterator[Block]:
    names = {line.lesson for line in lines}
    entries: list[Text] = [
        [f"({item.number}) ", Code(item.name)] for item in load_book().lessons.values() if item.name in names
    ]
    if entries:
        yield Paragraph([Emphasis("Lessons: "), *insert_separators(entries), "."])


def typeset_displays(displays: Iterable[WorkingDisplay], gaps: Gaps = frozendict()) -> Iterator[Block]:
    for display in displays:
        yield from [Paragraph(display.introduction)] * bool(display.introduction)
        chains: list[tuple[math.Math, list[ChainStep]]] = []
        previous_link = ""
        for line in display.lines:
            sign, right = _typeset_right_side(line.statement)
            right = math.Blank(f"({gaps[line]})") if line in gaps else right
            left, reason = (
                typeset_term(line.statement.sides[0]),
                parse_inline_markdown(line.citation) if line.reason else "",
            )
            if line.link == "implied":
                sign, left, right = "⇒", math.MathRow([]), math.make_relation(left, sign, right)
            if line.link != "continued" and not (line.link == "implied" == previous_link):
                chains.append((left, []))
            chains[-1][1].append(ChainStep(sign, right, reason))
            previous_link = line.link
        yield from (EquationChain(*chain) for chain in chains)


def _typeset_right_side(statement: Statement) -> tuple[str, math.Math]:
    if statement.relation in RELATION_SYMBOLS:
        return RELATION_SYMBOLS[statement.relation], typeset_term(statement.sides[1])
    if statement.is_distributional:
        return "∼", typeset_distribution(statement.relation, map(typeset_term, statement.sides[1:]))
    return "⪰" if statement.relation == "semidefinite" else "≻", math.Numeral("0")
