"""Load the lesson library. Its README lists the chapters and their lessons in order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Literal

from exactstat.data.text import read_text
from exactstat.documents.model import SourceLocation
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.proofs.frontend.library import get_library_directory

LINK_PATTERN = re.compile(r"\[(?P<words>[^][]+)\]\((?P<target>[\w./-]+\.md)\)")
MISTAKE_MARKER = "<!-- mistake -->"
MAX_SUGGESTION_COUNT = 6

type PartKind = Literal["heading", "prose", "list", "given", "math", "mistake"]

_PART_PATTERN = re.compile(
    rf"""
    ^(?P<mark>{re.escape(MISTAKE_MARKER)}\n)?```(?P<language>given|math)\n(?P<fenced>.*?)\n```$
  | ^(?P<hashes>\#+)[ ](?P<heading>[^\n]*)
  | ^(?P<prose>\S.*?)(?=\n\n|\n?\Z)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class LessonPart:
    """A heading, a paragraph, a list or a fenced block. Its `text` begins at `location`."""

    kind: PartKind
    text: str
    location: SourceLocation
    level: int = 0

    @property
    def items(self) -> list[str]:
        return self.text.removeprefix("- ").split("\n- ")


def split_parts(text: str) -> Iterator[LessonPart]:
    """Split `text` into parts. Only the Markdown subset that the library uses is supported."""
    for match in _PART_PATTERN.finditer(text):
        group = match.lastgroup or ""
        content, location = match[group], SourceLocation().advance_past(text[: match.start(group)])
        if group == "heading":
            yield LessonPart("heading", content, location, len(match["hashes"]))
        elif group == "prose":
            yield LessonPart("list" if content.startswith("- ") else "prose", content, location)
        elif match["language"] == "given":
            yield LessonPart("given", content, location)
        else:
            yield LessonPart("mistake" if match["mark"] else "math", content, location)


@dataclass(frozen=True)
class Lesson:
    """A lesson or, if `is_context`, a reusable given block. `number` is chapter.lesson, such as 2.5."""

    name: str
    number: str
    chapter: str
    text: str
    is_context: bool

    @cached_property
    def parts(self) -> list[LessonPart]:
        """The parts after the title."""
        return list(split_parts(self.text))[1:]

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")

    @property
    def is_mistake(self) -> bool:
        return MISTAKE_MARKER in self.text

    @property
    def hypothesis_notes(self) -> dict[str, str]:
        """The list item that discusses each droppable hypothesis, by label."""
        items = (item for part in self.parts if part.kind == "list" for item in part.items)
        return {
            match[1]: item
            for item in items
            if (match := re.match(r"Without the hypothesis\s`([^`]+)`", item))
        }


@dataclass(frozen=True)
class Chapter:
    number: int
    title: str
    introduction: list[LessonPart]
    lessons: list[Lesson]


@dataclass(frozen=True)
class Book:
    title: str
    preface: list[LessonPart]
    chapters: list[Chapter]

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        return {lesson.name: lesson for chapter in self.chapters for lesson in chapter.lessons}

    def find_lesson(self, name: str) -> Lesson:
        """Return the lesson with the name or number `name`, ignoring case and the separator style."""
        words = re.findall(r"[^\s_-]+", name.casefold().removesuffix(".md"))
        for lesson in self.lessons.values():
            if "-".join(words) in (lesson.name, lesson.number):
                return lesson
        raise InputError(f"There is no lesson {name!r}. {self._suggest_lessons(words)}")

    def resolve_link(self, target: str) -> Lesson:
        return self.lessons[PurePosixPath(target).stem]

    def _suggest_lessons(self, words: list[str]) -> str:
        matching_names = [
            repr(name)
            for name, lesson in self.lessons.items()
            if words and all(_has_word(f"{name} {lesson.title}".casefold(), word) for word in words)
        ]
        if matching_names:
            return f"Did you mean {format_list(matching_names[:MAX_SUGGESTION_COUNT], 'or')}?"
        hint = suggest_choices("-".join(words), self.lessons)
        return hint if hint.startswith("Did") else "Run `exactstat proof` for the list."


def _has_word(text: str, word: str) -> bool:
    """Return whether `text` contains `word`. A `word` of 3 or more characters may be a prefix."""
    return any(
        token == word or (len(word) > 2 and token.startswith(word)) for token in re.findall(r"\w+", text)
    )


@cache
def load_book() -> Book:
    directory = get_library_directory()
    title, *parts = split_parts(read_text(directory / "README.md"))
    preface: list[LessonPart] = []
    chapters: list[Chapter] = []
    for part in parts:
        if part.kind == "heading":
            chapters.append(Chapter(len(chapters) + 1, part.text, [], []))
        elif part.kind == "list":
            chapter = chapters[-1]
            for lesson_number, link in enumerate(LINK_PATTERN.finditer(part.text), 1):
                path = directory / link["target"]
                number, is_context = f"{chapter.number}.{lesson_number}", path.parent.name == "contexts"
                text = read_text(path)
                chapter.lessons.append(Lesson(path.stem, number, chapter.title, text, is_context))
        else:
            (chapters[-1].introduction if chapters else preface).append(part)
    return Book(title.text, preface, chapters)
