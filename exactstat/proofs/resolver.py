"""Assign the verdict of each step. `resolve_verdict` is the only entry point."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from exactstat.proofs.core.language.statements import Hypothesis, Statement, prepend_conditions
from exactstat.proofs.core.language.terms import build_integer
from exactstat.proofs.evaluation import FULL_LIMITS, EvaluationResult, SearchLimits, StatementEvaluator
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.corrections import Correction
from exactstat.proofs.frontend.steps import Interpretation, Obligation, Step, Verdict
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError
from exactstat.proofs.repairs import list_standard_hypotheses
from exactstat.proofs.verdicts import StepFinding

# A step with inferred declarations has many interpretations, so each gets a smaller budget.
INFERRED_LIMITS = SearchLimits(150_000, 200_000, False)
ALTERNATIVE_LIMITS = SearchLimits(30_000, 100_000, False)
MAX_FAILED_SEARCH_COUNT = 2
MAX_CORRECTED_INTERPRETATION_COUNT = 3
AMBIGUOUS_INEQUALITY_MESSAGE = (
    "The sides are equal at some values, and \\ne may mean “never” or “not always”. "
    "For the second, write = and mark the display as a mistake."
)


@dataclass
class _InterpretationResults:
    """The evaluation results for the interpretations of a step. `primary` is the first well-typed one."""

    first: Interpretation
    primary: tuple[Interpretation, EvaluationResult] | None = None
    proved: tuple[Interpretation, EvaluationResult] | None = None
    undecided: list[tuple[Interpretation, EvaluationResult]] = field(default_factory=list)
    inconclusive_reasons: list[str] = field(default_factory=list)
    failed: list[tuple[Interpretation, EvaluationResult]] = field(default_factory=list)


def resolve_verdict(obligation: Obligation, evaluator: StatementEvaluator) -> StepFinding:
    step = obligation.step
    if step.calculation:
        verdicts: dict[str, Verdict] = {"exact": "proved", "rounded": "rounded", "wrong": "refuted"}
        return StepFinding(step, verdicts[step.calculation.verdict], explanation=step.calculation.explanation)
    if step.role == "premise":
        return StepFinding(step, "premise")
    interpretations = iter(obligation.interpretations())
    if step.role in ("definition", "solved"):
        return _resolve_unchecked_step(step, interpretations, evaluator)
    results = _evaluate_interpretations(step, interpretations, evaluator)
    finding = _resolve_claim(obligation, results, evaluator)
    may_be_typo = finding.verdict in ("conditional", "undecided", "unread", "proved")
    is_reinterpreted = results.proved and (
        results.proved[0].override or results.proved[0].category not in ("stated", "unstated")
    )
    if may_be_typo and not (step.is_inline or step.may_be_counterexample or is_reinterpreted):
        return _refute_typo(obligation, results, evaluator) or finding
    return finding


def _refute_typo(
    obligation: Obligation, results: _InterpretationResults, evaluator: StatementEvaluator
) -> StepFinding | None:
    """Refute a false step if a single edit makes it true, since an unparsed condition cannot explain that."""
    failures = [item for item in results.failed if item[0].category != "unstated"]
    is_assumed = bool(results.proved and results.proved[0].category == "stated")
    if results.primary is None and isinstance(results.first.error, ShapeError):
        failures = [(results.first, EvaluationResult())]
    for interpretation, outcome in failures[:MAX_CORRECTED_INTERPRETATION_COUNT]:
        correction = _find_correction(interpretation, evaluator)
        # Expressions that are both set to 0 may legitimately differ by a factor.
        if correction and not (is_assumed and correction.rescales):
            failure = outcome.failure
            if failure and interpretation.statement:
                failure = evaluator.simplify_failure(interpretation.statement, interpretation.givens, failure)
            return StepFinding(
                obligation.step,
                "refuted",
                interpretation,
                EvaluationResult(failure=failure),
                explanation=f"It holds with {correction.description}.",
                repeats_previous=_is_proved_without_left_side(obligation, evaluator),
            )
    return None


def _find_correction(interpretation: Interpretation, evaluator: StatementEvaluator) -> Correction | None:
    accepted_correction = None
    for correction, statement in interpretation.list_corrections():
        if accepted_correction and correction.part != accepted_correction.part:
            break
        if _evaluate_interpretation(
            replace(interpretation, statement=statement, category="conventional"), evaluator
        ).proof:
            if accepted_correction:
                # Two different sign edits work, so each cancels two terms that may both be 0.
                return None
            accepted_correction = correction
    return accepted_correction


def _resolve_claim(
    obligation: Obligation, results: _InterpretationResults, evaluator: StatementEvaluator
) -> StepFinding:
    step = obligation.step
    if results.proved:
        interpretation, outcome = results.proved
        if interpretation.category == "unusual":
            reported_interpretation = results.primary[0] if results.primary else results.first
            return StepFinding(
                step,
                step.fallback or "unread",
                reported_interpretation,
                explanation=f"It holds only in an unusual sense. {interpretation.description}",
            )
        if interpretation.category != "unstated":
            interpretation = _remove_vacuous_decision(interpretation, evaluator)
            finding = StepFinding(step, "proved", interpretation, outcome)
            return _check_converses(obligation, finding, evaluator)
        if step.fallback not in ("premise", "definition"):
            return StepFinding(
                step, "conditional", interpretation, outcome, repair=interpretation.description
            )
    interpretation, outcome = results.primary or (results.first, EvaluationResult())
    statement = interpretation.statement
    if step.fallback == "conditional":
        if statement and _is_satisfiable(interpretation, evaluator):
            return StepFinding(
                step, "conditional", interpretation, repair="it is assumed, as the arrow after it suggests"
            )
    elif step.fallback and (statement or step.fallback != "undecided"):
        explanation = "It differs from the earlier meaning of its left side, and may redefine it." * (
            step.fallback == "undecided"
        )
        return StepFinding(step, step.fallback, interpretation, explanation=explanation)
    inconclusive_reason = (
        step.inconclusive_reason
        or interpretation.inconclusive_reason
        or next(iter(results.inconclusive_reasons), "")
    )
    if statement is None:
        is_false = isinstance(interpretation.error, ShapeError) and not inconclusive_reason
        return StepFinding(
            step,
            "refuted" if is_false else "unread",
            interpretation,
            explanation=inconclusive_reason if isinstance(interpretation.error, ShapeError) else "",
        )
    repair = "" if step.is_inline else _find_repair(interpretation, outcome, evaluator)
    if repair and interpretation.declarations:
        return StepFinding(step, "conditional", interpretation, repair=repair)
    if results.undecided:
        return StepFinding(step, "undecided", *results.undecided[0])
    if outcome.failure is None:
        return StepFinding(step, "undecided", interpretation, outcome)
    if inconclusive_reason := inconclusive_reason or _describe_inequality_ambiguity(
        interpretation, outcome, evaluator
    ):
        return StepFinding(
            step, "unread", interpretation, explanation=f"It is false as read. {inconclusive_reason}"
        )
    if not step.is_inline:
        outcome = EvaluationResult(
            failure=evaluator.simplify_failure(statement, interpretation.givens, outcome.failure)
        )
    return StepFinding(
        step,
        "refuted",
        interpretation,
        outcome,
        repair=repair,
        repeats_previous=_is_proved_without_left_side(obligation, evaluator),
    )


def _remove_vacuous_decision(interpretation: Interpretation, evaluator: StatementEvaluator) -> Interpretation:
    """Remove the decision on a noncentrality that is 0, since every convention agrees on that."""
    decisions = tuple(d for d in interpretation.decisions if d.ambiguity is not Ambiguity.NONCENTRALITY)
    if decisions == interpretation.decisions or interpretation.statement is None:
        return interpretation
    is_central = Statement("=", (interpretation.statement.sides[-1], build_integer(0)))
    if _evaluate_interpretation(replace(interpretation, statement=is_central), evaluator).proof:
        return replace(interpretation, decisions=decisions)
    return interpretation


def _evaluate_interpretation(
    interpretation: Interpretation,
    evaluator: StatementEvaluator,
    *,
    searches_proof: bool = True,
    is_refutable: bool = False,
) -> EvaluationResult:
    assert interpretation.statement is not None
    is_inferred = bool(interpretation.declarations)
    limits = FULL_LIMITS
    if is_inferred:
        is_usual = interpretation.category == "usual"
        limits = (
            INFERRED_LIMITS._replace(tests_small_instances=is_refutable) if is_usual else ALTERNATIVE_LIMITS
        )
    return evaluator.evaluate_statement(
        interpretation.statement,
        interpretation.givens,
        assumes_defined=is_inferred,
        limits=limits if searches_proof else limits._replace(proof_budget=0),
    )


def _evaluate_interpretations(
    step: Step, interpretations: Iterator[Interpretation], evaluator: StatementEvaluator
) -> _InterpretationResults:
    """Evaluate interpretations in order until one is proved."""
    results = None
    for interpretation in interpretations:
        results = results or _InterpretationResults(interpretation)
        category = interpretation.category
        if interpretation.statement is None:
            is_unsupported = not isinstance(interpretation.error, ShapeError)
            if category == "required" or (category == "unusual" and is_unsupported):
                results.inconclusive_reasons.append(
                    interpretation.description
                    if category == "unusual"
                    else "A condition beside it is not read."
                )
            continue
        if step.is_inline and category not in ("usual", "conventional"):
            continue
        if category == "unusual" and results.undecided:
            continue
        outcome = _evaluate_interpretation(
            interpretation,
            evaluator,
            searches_proof=len(results.undecided) < MAX_FAILED_SEARCH_COUNT,
            is_refutable=not (
                step.inconclusive_reason
                or step.fallback
                or interpretation.inconclusive_reason
                or step.is_inline
            ),
        )
        is_base = category in ("usual", "conventional") or interpretation is results.first
        if outcome.proof:
            results.proved = interpretation, outcome
            break
        if (is_base and results.primary is None) or (category == "required" and outcome.failure):
            results.primary = interpretation, outcome
        if outcome.failure and category != "unusual":
            results.failed.append((interpretation, outcome))
        if not outcome.failure and (
            (outcome.has_instances and (category != "unstated" or outcome.agreement_count > 1))
            or category in ("usual", "required")
        ):
            results.undecided.append((interpretation, outcome))
            if len(results.undecided) > MAX_FAILED_SEARCH_COUNT:
                break
        elif is_base and interpretation.inconclusive_reason and category == "usual":
            results.inconclusive_reasons.append(interpretation.inconclusive_reason)
    assert results is not None
    if results.primary is None and results.undecided:
        results.primary = results.undecided[0]
    if results.primary and not (results.primary[1].failure or results.undecided):
        results.undecided.append(results.primary)
    return results


def _resolve_unchecked_step(
    step: Step, interpretations: Iterator[Interpretation], evaluator: StatementEvaluator
) -> StepFinding:
    """A definition must be well typed, and an equation to solve must have a solution."""
    first = interpretation = next(interpretations)
    if first.statement is None:
        interpretation = next((item for item in interpretations if item.statement), first)
    if interpretation.statement is None:
        is_false = isinstance(first.error, ShapeError) and not (
            first.inconclusive_reason or step.inconclusive_reason
        )
        return StepFinding(step, "refuted" if is_false else "unread", first)
    if step.role == "definition":
        return StepFinding(
            step,
            step.fallback or "definition",
            interpretation,
            explanation=step.inconclusive_reason * bool(step.fallback),
        )
    if not _is_satisfiable(interpretation, evaluator):
        return StepFinding(
            step, "undecided", interpretation, explanation="No instance of this premise was found."
        )
    return StepFinding(step, "premise", interpretation)


def _is_satisfiable(interpretation: Interpretation, evaluator: StatementEvaluator) -> bool:
    statement = interpretation.statement
    if statement is None or not statement.can_be_assumed:
        return False
    givens = interpretation.givens.add_hypotheses(*prepend_conditions(Hypothesis(statement, 0, "step")))
    return bool(evaluator.get_context(givens).instances.typical)


def _check_converses(
    obligation: Obligation, finding: StepFinding, evaluator: StatementEvaluator
) -> StepFinding:
    for converse in obligation.converses:
        interpretation = next(iter(converse()))
        outcome = (
            _evaluate_interpretation(interpretation, evaluator)
            if interpretation.statement
            else EvaluationResult()
        )
        if outcome.proof:
            continue
        if (
            outcome.failure
            and obligation.is_converse_refutable
            and not (obligation.step.inconclusive_reason or interpretation.inconclusive_reason)
        ):
            return replace(finding, verdict="refuted", outcome=outcome, converse=interpretation.statement)
        explanation = (
            "It follows from what precedes it, but the two sides of \\iff were not shown to be equivalent."
        )
        return replace(finding, verdict="undecided", outcome=EvaluationResult(), explanation=explanation)
    return finding


def _is_proved_without_left_side(obligation: Obligation, evaluator: StatementEvaluator) -> bool:
    skip_interpretation = (
        next(iter(obligation.transitive_link()), None) if obligation.transitive_link else None
    )
    return bool(
        skip_interpretation
        and skip_interpretation.statement
        and _evaluate_interpretation(skip_interpretation, evaluator).proof
    )


def _describe_inequality_ambiguity(
    interpretation: Interpretation, outcome: EvaluationResult, evaluator: StatementEvaluator
) -> str:
    """Return a message if `≠` may mean "not identically equal", as in AB ≠ BA, instead of "never equal"."""
    statement = interpretation.statement
    assert statement is not None
    if (
        statement.relation != "!="
        or (outcome.failure and outcome.failure.undefined)
        or not all(side.symbols for side in statement.sides)
    ):
        return ""
    equality = replace(interpretation, statement=replace(statement, relation="="))
    return (
        AMBIGUOUS_INEQUALITY_MESSAGE
        if _evaluate_interpretation(equality, evaluator, searches_proof=False).failure
        else ""
    )


def _find_repair(
    interpretation: Interpretation, outcome: EvaluationResult, evaluator: StatementEvaluator
) -> str:
    """Describe a standard hypothesis under which the refuted statement is proved, if there is one."""
    statement = interpretation.statement
    if statement is None or outcome.failure is None:
        return ""
    is_inferred = bool(interpretation.declarations)
    for description, givens in list_standard_hypotheses(interpretation.givens, statement):
        if is_inferred and re.search("intercept|normal|rank|invertible", description):
            continue
        if evaluator.evaluate_statement(
            statement,
            givens,
            assumes_defined=is_inferred,
            limits=ALTERNATIVE_LIMITS
            if is_inferred
            else FULL_LIMITS._replace(proof_budget=300_000, tests_small_instances=False),
        ).proof:
            return description
    return ""
