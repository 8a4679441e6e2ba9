"""The results of checking a step, a display and a file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.evaluation import EvaluationResult
from exactstat.proofs.frontend.derivation import Derivation, DerivationBlock
from exactstat.proofs.frontend.steps import Interpretation, Step, Verdict

type OverallVerdict = Literal["proved", "refuted", "undecided"]

NON_CLAIM_VERDICTS = ("premise", "definition")


@dataclass(frozen=True)
class StepFinding:
    """The `verdict` on `step` under `interpretation`, with the `outcome` of the evaluation.

    A refuted step has a failure, unless it is a shape error or a calculation. `repair` completes "true if
    ..." for a conditional or refuted step. If `converse` is set, `outcome` refers to that direction of an
    equivalence. `repeats_previous` is true if the only faulty expression is the one shared with the previous
    step.
    """

    step: Step
    verdict: Verdict
    interpretation: Interpretation | None = None
    outcome: EvaluationResult = field(default_factory=EvaluationResult)
    explanation: str = ""
    repair: str = ""
    converse: Statement | None = None
    repeats_previous: bool = False


@dataclass(frozen=True)
class CheckedBlock:
    block: DerivationBlock
    findings: tuple[StepFinding, ...]

    @property
    def verdict(self) -> OverallVerdict:
        """The combined verdict of the steps, inverted for a block that is marked as a mistake."""
        verdict = combine_verdicts([finding.verdict for finding in self.findings])
        inverted_verdicts: dict[OverallVerdict, OverallVerdict] = {"proved": "refuted", "refuted": "proved"}
        return inverted_verdicts.get(verdict, verdict) if self.block.is_mistake else verdict


@dataclass(frozen=True)
class CheckedFile:
    """`sources` maps the path of each step to the text of its file."""

    derivation: Derivation
    blocks: tuple[CheckedBlock, ...]
    sources: Mapping[str, str]

    @property
    def findings(self) -> list[StepFinding]:
        return [*block.findings for block in self.blocks]

    @property
    def verdict(self) -> OverallVerdict:
        claim_blocks = [
            block
            for block in self.blocks
            if any(finding.verdict not in NON_CLAIM_VERDICTS for finding in block.findings)
        ]
        return combine_verdicts([block.verdict for block in claim_blocks])


def combine_verdicts(verdicts: Collection[Verdict]) -> OverallVerdict:
    if "refuted" in verdicts:
        return "refuted"
    claim_verdicts = set(verdicts).difference(NON_CLAIM_VERDICTS)
    return "proved" if claim_verdicts and claim_verdicts <= {"proved", "rounded"} else "undecided"
