"""A whole document as numbered steps, each with the givens in force."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from exactstat.documents import model as documents
from exactstat.documents.parser import parse_document
from exactstat.errors import InputError, suggest_choices
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.interning import intern_terms
from exactstat.proofs.core.language.statements import Givens
from exactstat.proofs.frontend.displays import CalculationChecker, Resolver, StepBuilder
from exactstat.proofs.frontend.givens.parser import parse_givens
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.page import Page
from exactstat.proofs.frontend.library import list_context_directories
from exactstat.proofs.frontend.steps import Interpretation, Obligation, Step, Verdict


@dataclass(eq=False)
class DerivationBlock:
    """One display, with the `givens` of the given lines. It `is_mistake` if it is marked as deliberate."""

    math: documents.SourceText
    givens: Givens
    steps: list[Step]
    is_mistake: bool = False


@dataclass
class Derivation:
    """`labels` are those by which a hypothesis can be dropped. A non-claim is a display with no relation."""

    name: str
    blocks: list[DerivationBlock] = field(default_factory=list)
    skipped_count: int = 0
    non_claim_count: int = 0
    labels: set[str] = field(default_factory=set)

    @property
    def steps(self) -> list[Step]:
        return [*block.steps for block in self.blocks]


def parse_derivation(text: str, name: str) -> Derivation:
    """Return the steps of `text` under its given lines alone, without checking them."""
    return build_derivation(parse_document(text, name), _take_first_interpretation, infers=False)


def _take_first_interpretation(obligation: Obligation) -> tuple[Verdict, Interpretation | None]:
    step, interpretation = obligation.step, next(iter(obligation.interpretations()))
    step.statement, step.error = interpretation.statement, interpretation.error
    return "premise" if step.is_premise else "undecided", None


@intern_terms()
def build_derivation(
    document: documents.SourceDocument,
    resolve: Resolver,
    *,
    infers: bool,
    directory: Path | None = None,
    dropped_labels: Iterable[str] = (),
    assumes_definedness: bool = True,
    check_calculations: CalculationChecker | None = None,
) -> Derivation:
    """Call `resolve` on each step of `document` in order, since a verdict can settle what a name means.

    `use` looks for contexts in `directory` first. A faulty given line or include is an `InputError`.
    """
    scope = Scope(
        list_context_directories(directory),
        frozenset(dropped_labels),
        assumes_definedness=assumes_definedness,
    )
    environment = Environment(Page(document, infers=infers), scope)
    builder = StepBuilder(environment, resolve, check_calculations, infers)
    derivation = Derivation(document.name, labels=scope.labels)
    sections: list[tuple[int, Scope]] = []
    directive = ""
    for block in document.blocks:
        match block:
            case documents.SourceHeading(level=level):
                while sections and sections[-1][0] >= level:
                    environment.scope = sections.pop()[1]
                sections.append((level, environment.scope))
                directive = ""
            case documents.Directive():
                directive = block.name
            case documents.GivenBlock() if directive == "skip" and document.format != "latex":
                derivation.skipped_count, directive = derivation.skipped_count + 1, ""
            case documents.GivenBlock():
                environment.scope = _apply_given_block(environment.scope, block)
            case documents.ParseProblem(kind="unclosed", span=span):
                source = documents.SourceText("", span)
                step = builder.build_problem_step(source, MathError(block.message, span.start))
                derivation.blocks.append(DerivationBlock(source, environment.scope.givens, [step]))
            case documents.ParseProblem(span=span):
                raise InputError(f"{span.path}, {span.start}: {block.message}")
            case documents.Sentence(parts=parts):
                for math in (part for part in parts if isinstance(part, documents.MathBlock)):
                    if not math.is_display:
                        builder.process_inline_math(math)
                    elif directive == "skip":
                        derivation.skipped_count, directive = derivation.skipped_count + 1, ""
                    elif steps := list(builder.build_steps(math, is_mistake=directive == "mistake")):
                        derivation.blocks.append(
                            DerivationBlock(math, environment.scope.givens, steps, directive == "mistake")
                        )
                        directive = ""
    for label in sorted(set(dropped_labels) - scope.labels):
        raise InputError(
            f"{document.name} has no hypothesis called {label!r}. "
            f"{suggest_choices(label, sorted(scope.labels))}"
        )
    derivation.non_claim_count = builder.non_claim_count
    return derivation


def _apply_given_block(scope: Scope, block: documents.GivenBlock) -> Scope:
    scope = scope.copy()
    scope.macros = block.macros
    try:
        parse_givens(scope, block.text, block.span.start)
    except MathError as error:
        raise InputError(f"{block.span.path}, {block.map_location(error.location)}: {error.reason}") from None
    return scope
