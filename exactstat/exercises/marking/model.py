"""What a student submitted, and the marks that it was given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

type AnswerVerdict = Literal["correct", "follow-through", "incorrect", "missing", "review"]


@dataclass(frozen=True)
class Submission:
    """The text of each answer by column. `review_reasons` has the columns that could not be extracted."""

    student: str
    answers: Mapping[str, str]
    review_reasons: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    verdict: AnswerVerdict
    feedback: str = ""
    mistake: str | None = None
    """The name of a common mistake that explains an incorrect answer."""


@dataclass(frozen=True)
class MarkedAnswer:
    part: str
    quantity: str
    text: str
    assessment: Assessment
    maximum: Fraction

    @property
    def score(self) -> Fraction | None:
        """The marks awarded, or None if the lecturer must decide."""
        if self.assessment.verdict == "review":
            return None
        return self.maximum if self.assessment.verdict in ("correct", "follow-through") else Fraction(0)


@dataclass(frozen=True)
class MarkedScript:
    student: str
    variant: int | None
    answers: Sequence[MarkedAnswer]
    manual_marks: Mapping[str, Fraction] = field(default_factory=dict)
    """The marks of each part that asks for no quantity, by label."""

    @property
    def score(self) -> Fraction:
        return sum((answer.maximum for answer in self.answers if answer.score), Fraction(0))

    @property
    def pending(self) -> Fraction:
        """The marks that the lecturer has still to award or withhold."""
        review_marks = (answer.maximum for answer in self.answers if answer.score is None)
        return sum((*review_marks, *self.manual_marks.values()), Fraction(0))

    @property
    def maximum(self) -> Fraction:
        return sum((*(answer.maximum for answer in self.answers), *self.manual_marks.values()), Fraction(0))


@dataclass(frozen=True)
class CommonError:
    """The students who made `mistake` in `quantity`. `mistake` is None for errors that have no name."""

    quantity: str
    mistake: str | None
    students: Sequence[str]


def rank_errors(scripts: Sequence[MarkedScript]) -> list[CommonError]:
    """Group the incorrect answers of `scripts`, the most frequent first."""
    students: dict[tuple[str, str | None], list[str]] = {}
    for script in scripts:
        for answer in script.answers:
            if answer.assessment.verdict == "incorrect":
                students.setdefault((answer.quantity, answer.assessment.mistake), []).append(script.student)
    errors = [CommonError(*key, names) for key, names in students.items()]
    return sorted(errors, key=lambda error: -len(error.students))


def format_marks(marks: Fraction) -> str:
    """Format `marks` with at most two decimals, rounding ties up."""
    integer, hundredths = divmod(int(100 * marks + Fraction(1, 2)), 100)
    return f"{integer}.{hundredths:02}".rstrip("0").removesuffix(".")
