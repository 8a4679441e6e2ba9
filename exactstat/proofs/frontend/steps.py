"""A step, and the interpretations from which its verdict is resolved."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from exactstat.documents.model import SourceLocation
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.frontend.ambiguities import Decision
from exactstat.proofs.frontend.corrections import Correction
from exactstat.proofs.frontend.inference.declarations import Declaration

type Verdict = Literal[
    "proved", "rounded", "conditional", "refuted", "undecided", "unread", "premise", "definition"
]
type Role = Literal["claim", "premise", "solved", "definition", "calculation"]
type InterpretationCategory = Literal["usual", "required", "stated", "conventional", "unstated", "unusual"]


class CalculationResult(Protocol):
    @property
    def verdict(self) -> Literal["exact", "rounded", "wrong"]: ...
    @property
    def explanation(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Interpretation:
    """One meaning of a step: a `statement` under `givens`, or the `error` in type checking it.

    The `category` of the first is `usual`. The others differ from it as `description` says:

    - `required` adds the conditions beside the step;
    - `stated` adds assumptions that the notes make, and `unstated` one that they do not;
    - `conventional` takes another common meaning of a name or a notation, and `unusual` a rare one.

    `declarations` are the inferred ones. `inconclusive_reason` says why a counterexample would not refute the
    step. `list_corrections` yields each statement that differs from it by one typing error, with the edit.
    """

    category: InterpretationCategory
    statement: Statement | None
    givens: Givens
    error: MathError | None = None
    description: str = ""
    inconclusive_reason: str = ""
    declarations: tuple[Declaration, ...] = ()
    decisions: tuple[Decision, ...] = ()
    override: Declaration | None = None
    list_corrections: Callable[[], Iterable[tuple[Correction, Statement]]] = tuple


@dataclass(eq=False)
class Step:
    """One relation of a display, at `location` in the file `path`.

    A claim that is not proved has the verdict `fallback` if there is one, and is not refuted if there is an
    `inconclusive_reason`. `source` is its text. `statement` and `error` are those of the interpretation that
    was taken. It `may_be_counterexample` if its sentence suggests that it is false on purpose.
    """

    number: int
    path: str
    location: SourceLocation
    cell: int | None = None
    source: str = ""
    role: Role = "claim"
    fallback: Verdict | None = None
    inconclusive_reason: str = ""
    calculation: CalculationResult | None = None
    reason: str = ""
    is_inline: bool = False
    may_be_counterexample: bool = False
    statement: Statement | None = None
    error: MathError | None = None

    @property
    def is_premise(self) -> bool:
        return self.role in ("premise", "solved")


type Interpretations = Callable[[], Iterable[Interpretation]]


@dataclass(frozen=True)
class Obligation:
    """What must be decided for `step`. After `\\iff`, each of `converses` must hold too.

    A step that `can_be_assumed` has its own statement among the givens of the steps that follow from it.
    """

    step: Step
    interpretations: Interpretations
    converses: list[Interpretations] = field(default_factory=list)
    is_converse_refutable: bool = True
    transitive_link: Interpretations | None = None
