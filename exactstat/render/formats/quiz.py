"""The model of a quiz, which the Moodle and QTI writers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from exactstat.render.document import Block, Text


@dataclass(frozen=True)
class Gap:
    """An answer field. `prompt` names it where it cannot stand inside the text."""

    prompt: Text
    marks: Fraction


@dataclass(frozen=True)
class NumberGap(Gap):
    answer: Decimal
    tolerance: Decimal


@dataclass(frozen=True)
class ChoiceGap(Gap):
    """A drop-down menu. `choices` are fixed words, never user input."""

    choices: Sequence[str]
    answer: str


@dataclass(frozen=True)
class EssayGap(Gap):
    """A written answer, which a person marks."""


@dataclass(frozen=True)
class QuizSection:
    """`gaps` maps the label of each `Blank` in `blocks`, unique in its question, to the gap in its place."""

    blocks: Sequence[Block]
    gaps: Mapping[str, Gap]


@dataclass(frozen=True)
class QuizQuestion:
    name: str
    sections: Sequence[QuizSection]
    feedback: Sequence[Block]

    @property
    def blocks(self) -> list[Block]:
        return [*section.blocks for section in self.sections]

    @property
    def gaps(self) -> dict[str, Gap]:
        return {**section.gaps for section in self.sections}
