"""Build the table of contents, a lesson page, a handout with its key, and the complete book."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from exactstat.errors import insert_separators
from exactstat.proofs.frontend.display.chains import parse_display
from exactstat.proofs.lessons.book import LINK_PATTERN, Book, Lesson, LessonPart, load_book
from exactstat.proofs.lessons.handout import LessonHandout
from exactstat.render.document import (
    Block,
    ChainStep,
    Code,
    Document,
    Emphasis,
    EquationChain,
    Heading,
    ItemList,
    LatexSource,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Text,
    Verbatim,
)
from exactstat.render.math import MathRow, make_list
from exactstat.solutions.lessons import formulas
from exactstat.solutions.lessons.givens import build_given_note

USAGE = """exactstat proof t-squared-is-f
exactstat proof t-squared-is-f --data sales.csv "sales ~ population"
exactstat proof pythagoras --drop intercept
exactstat proof hat-matrix --blanks -o handout.md --key key.md
exactstat proof --book -o book.html"""

INSTRUCTIONS = (
    "Fill each numbered gap. In the source file, put your formula in place of the whole gap, "
    "and run `exactstat check` on the file to have every step checked."
)

_INLINE_PATTERN = re.compile(
    rf"\$(?P<math>[^$]+)\$|`(?P<code>[^`]+)`|\*\*(?P<strong>[^*]+)\*\*|\*(?P<emphasis>[^*]+)\*|{LINK_PATTERN.pattern}"
)


@dataclass(frozen=True, repr=False)
class CheckableDocument(Document):
    """A document that renders to Markdown and LaTeX as `preface` plus the source of `lesson`, which `check`
    accepts.
    """

    lesson: Lesson
    preface: Sequence[Block] = ()

    def render(self, format: str = "text", *, fragment: bool = False) -> str:
        if format == "markdown" and not fragment:
            heading = Document(self.title, self.preface).render(format)
            return heading + "\n" + LINK_PATTERN.sub(r"\g<words>", self.lesson.text.split("\n\n", 1)[1])
        if format == "latex":
            blocks = [*self.preface, *(*_convert_to_latex(part) for part in self.lesson.parts)]
            return Document(self.title, blocks).render(format, fragment=fragment)
        return super().render(format, fragment=fragment)


def _convert_to_latex(part: LessonPart) -> list[Block]:
    """Convert `part`, keeping the source of displays and adding given lines as `%given` comments."""
    if part.kind == "given":
        lines = (f"%given {line}" for line in part.text.split("\n"))
        return [LatexSource("\n".join(lines)), *convert_part(part)]
    if part.kind not in ("math", "mistake"):
        return convert_part(part)
    body = part.text
    if "\n" in body and "\\\\" not in body:
        body = "\n".join([r"\begin{gathered}", body.replace("\n", " \\\\\n"), r"\end{gathered}"])
    display = f"\\[\n{body}\n\\]"
    if part.kind == "mistake":
        return [Note("False", [LatexSource(f"%mistake\n{display}")], "bad")]
    return [LatexSource(display)]


def build_contents_page(book: Book) -> Document:
    blocks: list[Block] = []
    for chapter in book.chapters:
        rows: list[list[Text]] = [
            [lesson.number, Code(lesson.name), lesson.title] for lesson in chapter.lessons
        ]
        blocks += [Heading(chapter.title), Table([], rows)]
    return Document(book.title, [*blocks, Heading("For example"), Verbatim(USAGE)])


def build_lesson_page(lesson: Lesson) -> Document:
    blocks = list(_convert_parts(lesson.parts))
    if linked_names := dict.fromkeys(
        load_book().resolve_link(link["target"]).name for link in LINK_PATTERN.finditer(lesson.text)
    ):
        blocks.append(Paragraph([Emphasis("See also: "), *insert_separators(map(Code, linked_names)), "."]))
    return CheckableDocument(lesson.title, blocks, lesson)


def build_book_document(book: Book) -> Document:
    blocks: list[Block] = [*_convert_parts(book.preface), TableOfContents()]
    for chapter in book.chapters:
        blocks += [
            PageBreak(),
            Heading(f"{chapter.number}  {chapter.title}"),
            *_convert_parts(chapter.introduction),
        ]
        for lesson in chapter.lessons:
            blocks += [
                Heading(f"{lesson.number}  {lesson.title}", 2),
                *_convert_parts(lesson.parts, is_in_book=True),
            ]
    return Document(book.title, blocks)


def build_handout_page(handout: LessonHandout) -> Document:
    lesson = handout.lesson
    blocks = [Paragraph("Fill each numbered gap."), *_convert_parts(lesson.parts)]
    return CheckableDocument(lesson.title, blocks, lesson, [Paragraph(parse_inline_markdown(INSTRUCTIONS))])


def build_key_page(handout: LessonHandout) -> Document:
    answers = ItemList([formulas.typeset_formula(gap.answer) for gap in handout.gaps], is_numbered=True)
    footer = Paragraph("Other answers can be right: any that makes the steps on both sides of its gap true.")
    blocks: list[Block] = [answers, footer]
    return CheckableDocument(f"Key: {handout.lesson.title}", blocks, handout.solution, blocks)


def _convert_parts(parts: Iterable[LessonPart], *, is_in_book: bool = False) -> Iterator[Block]:
    for part in parts:
        yield from convert_part(part, is_in_book=is_in_book)


def convert_part(
    part: LessonPart, *, is_in_book: bool = False, dropped_labels: Sequence[str] = ()
) -> list[Block]:
    match part.kind:
        case "heading":
            return [Heading(parse_inline_markdown(part.text), 3 if is_in_book else part.level - 1)]
        case "prose":
            return [Paragraph(parse_inline_markdown(part.text, is_in_book=is_in_book))]
        case "list":
            return [ItemList([parse_inline_markdown(item, is_in_book=is_in_book) for item in part.items])]
        case "given":
            return [build_given_note(part.text, is_in_book, dropped_labels)]
        case "mistake":
            return [Note("False", _convert_display(part), "bad")]
    return _convert_display(part)


def parse_inline_markdown(markdown: str, *, is_in_book: bool = False) -> list[Text]:
    """Convert inline `markdown` to text fragments. If `is_in_book`, a link gets the number of its target
    lesson.
    """
    markdown = " ".join(markdown.split())
    fragments: list[Text] = []
    offset = 0
    for match in _INLINE_PATTERN.finditer(markdown):
        fragments.append(markdown[offset : match.start()])
        offset = match.end()
        if match["math"]:
            fragments.append(formulas.typeset_formula(match["math"]))
        elif match["code"]:
            fragments.append(Code(match["code"]))
        elif match["words"]:
            fragments += [
                match["words"],
                f" ({load_book().resolve_link(match['target']).number})" * is_in_book,
            ]
        else:
            fragments.append(Strong(match["strong"]) if match["strong"] else Emphasis(match["emphasis"]))
    return [*fragments, markdown[offset:]]


def _convert_display(part: LessonPart) -> list[Block]:
    chains = parse_display(part.text, part.location, splits_lines=True)
    if consequences := [chain for chain in chains if chain.connective == "implies"]:
        premises = make_list(
            *(formulas.typeset_inline_chain(chain) for chain in chains[: -len(consequences)])
        )
        steps = [
            ChainStep("⇒", formulas.typeset_inline_chain(c), parse_inline_markdown(c.reasons.get(0, "")))
            for c in consequences
        ]
        return [EquationChain(premises), EquationChain(MathRow([]), steps)]
    return [
        EquationChain(
            formulas.typeset_side(chain.sides[0]),
            [
                ChainStep(
                    sign, side, parse_inline_markdown(chain.reasons[index]) if index in chain.reasons else ""
                )
                for index, (sign, side) in enumerate(formulas.iterate_links(chain))
            ],
        )
        for chain in chains
    ]
