"""A handout with gaps that is made from the user's own notes, and its key."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TextIO

from exactstat.api.result import Result
from exactstat.errors import InputError
from exactstat.proofs.working.blanks import BlankedNotes
from exactstat.render.document import Document, Verbatim
from exactstat.solutions.reports.working import build_answer_list


@dataclass(frozen=True, repr=False)
class SourceHandout(Document):
    """A document that is `text`, in the `format` of the notes that it was made from."""

    text: str
    format: str

    def render(self, format: str = "text", *, fragment: bool = False) -> str:
        if format not in ("text", self.format):
            raise InputError(
                f"A handout keeps the format of its notes, so write it as {self.format}, not {format}."
            )
        return self.text

    def print(self, file: TextIO | None = None) -> None:
        print(self.text, end="", file=file)


class NotesHandout(Result):
    """The notes with sides left blank, in their own format. The answers are in `key`."""

    def __init__(self, notes: BlankedNotes, input_paths: frozenset[str]) -> None:
        self._notes, self._input_paths = notes, input_paths
        self.text, self.key = notes.text, NotesKey(notes, input_paths)

    def _build_record(self) -> Mapping[str, Any]:
        return {"gaps": len(self.key.answers), "text": self.text}

    def _build_report(self, digits: int) -> Document:
        return SourceHandout("", [Verbatim(self.text)], self.text, self._notes.format)


class NotesKey(Result):
    """`answers` has the source that each gap of the handout replaces, in order."""

    def __init__(self, notes: BlankedNotes, input_paths: frozenset[str]) -> None:
        self._notes, self._input_paths = notes, input_paths
        self.answers = list(notes.answers)

    def _build_record(self) -> Mapping[str, Any]:
        return {"answers": self.answers}

    def _build_report(self, digits: int) -> Document:
        return Document("Key", [build_answer_list(self._notes.statements)])
