"""Check every step of a document."""

from collections.abc import Iterable
from pathlib import Path

from exactstat.documents.model import SourceDocument
from exactstat.errors import InputError, format_list
from exactstat.proofs.core.language.statements import Givens
from exactstat.proofs.evaluation import StatementEvaluator
from exactstat.proofs.frontend.derivation import build_derivation
from exactstat.proofs.frontend.displays import CalculationChecker
from exactstat.proofs.frontend.steps import Interpretation, Obligation, Step, Verdict
from exactstat.proofs.resolver import resolve_verdict
from exactstat.proofs.verdicts import CheckedBlock, CheckedFile, StepFinding


def check_document(
    document: SourceDocument,
    *,
    is_strict: bool = False,
    directory: Path | None = None,
    dropped_labels: Iterable[str] = (),
    assumes_definedness: bool = True,
    check_calculations: CalculationChecker | None = None,
) -> CheckedFile:
    """Return the verdicts on `document`. `is_strict` disables inference of declarations.

    Unless `assumes_definedness`, the divisors of a definition must be shown to be nonzero.
    Raises `InputError` if the given lines are contradictory.
    """
    evaluator = StatementEvaluator()
    findings: dict[Step, StepFinding] = {}

    def resolve_step(obligation: Obligation) -> tuple[Verdict, Interpretation | None]:
        step = obligation.step
        finding = findings[step] = resolve_verdict(obligation, evaluator)
        if finding.interpretation:
            step.statement, step.error = finding.interpretation.statement, finding.interpretation.error
        return finding.verdict, finding.interpretation

    derivation = build_derivation(
        document,
        resolve_step,
        infers=not is_strict,
        directory=directory,
        dropped_labels=list(dropped_labels),
        assumes_definedness=assumes_definedness,
        check_calculations=check_calculations,
    )
    for givens in dict.fromkeys(block.givens for block in derivation.blocks):
        _reject_contradiction(document.name, givens, evaluator)
    blocks = (
        CheckedBlock(block, tuple(findings[step] for step in block.steps)) for block in derivation.blocks
    )
    return CheckedFile(derivation, tuple(blocks), document.sources)


def _reject_contradiction(document_name: str, givens: Givens, evaluator: StatementEvaluator) -> None:
    context = evaluator.get_context(givens)
    if not context.instances.typical and (hypotheses := context.find_contradiction()):
        lines = sorted({hypothesis.line for hypothesis in hypotheses})
        location = f"line{'s' * (len(lines) > 1)} {format_list(map(str, lines))}"
        raise InputError(
            f"{document_name}, {location}: These hypotheses cannot all hold. Remove or correct one."
        )
