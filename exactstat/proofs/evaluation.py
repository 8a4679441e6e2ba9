"""Evaluate one statement under one set of givens: test it on instances, then search for a proof."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from exactstat.proofs.core.kernel.claims import InvalidCertificateError
from exactstat.proofs.core.kernel.kernel import Kernel, Proof
from exactstat.proofs.core.language.selectors import SelectorIdentities
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import ONE, Definition, MatrixLiteral, Term
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.refuter.failures import Failure, find_statement_failure, is_satisfied
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.refuter.instance import Instance
from exactstat.proofs.search.prover import Prover, UnprovedGoalError

PROOF_BUDGET = 1_000_000
DEGENERATE_BUDGET = 40_000
REFUTATION_BUDGET = 500_000


class SearchLimits(NamedTuple):
    """The work budgets for instance generation and proof search, and whether to test small instances too."""

    instance_budget: int
    proof_budget: int
    tests_small_instances: bool


FULL_LIMITS = SearchLimits(10_000_000, PROOF_BUDGET, True)


@dataclass(frozen=True)
class EvaluationResult:
    """A `proof`, a `failure`, or an `inconclusive_reason` with any `unproved_condition` of the statement."""

    proof: Proof | None = None
    failure: Failure | None = None
    inconclusive_reason: str = ""
    unproved_condition: Statement | None = None
    agreement_count: int = 0
    has_instances: bool = True


class ProofContext:
    """One set of givens, with its instances, its prover and its kernel."""

    def __init__(self, givens: Givens, base: ProofContext | None = None) -> None:
        """Reuse the instances of `base`, if given. Its hypotheses must be a subset of those of `givens`."""
        self.givens = givens
        self.instances: InstanceGenerator = base.instances if base else InstanceGenerator(givens)
        self._added_conditions = (
            [h.statement for h in givens.hypotheses if h.origin == "implied"] if base else []
        )
        self._kernel = Kernel(givens)

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self.givens, [*self.typical_instances, *self.degenerate_instances])

    @cached_property
    def typical_instances(self) -> list[Instance]:
        return list(filter(self._satisfies_added_conditions, self.instances.typical))

    @cached_property
    def degenerate_instances(self) -> list[Instance]:
        with limit_work(DEGENERATE_BUDGET):
            instances = self.instances.degenerate
        return list(filter(self._satisfies_added_conditions, instances))

    def _satisfies_added_conditions(self, instance: Instance) -> bool:
        return all(is_satisfied(statement, instance) for statement in self._added_conditions)

    def prove_statement(self, statement: Statement) -> Proof:
        return self._kernel.check_certificate(statement, self._prover.find_certificate(statement))

    def find_contradiction(self) -> tuple[Hypothesis, ...]:
        with (
            suppress(
                UnsupportedExpressionError, BudgetExceededError, InvalidCertificateError, RecursionError
            ),
            limit_work(PROOF_BUDGET),
        ):
            if lemma := self._prover.find_contradiction():
                return self._kernel.check_contradiction(lemma)
        return ()

    def find_failure(
        self, statement: Statement, instances: Iterable[Instance], *, skips_undefined: bool = False
    ) -> tuple[Failure | None, int]:
        """Return the first failure of `statement` among `instances`, and the count of agreeing instances
        before it.
        """
        agreement_count = 0
        has_random_premise = any(h.origin == "step" and h.statement.is_random for h in self.givens.hypotheses)
        if has_random_premise and (statement.is_distributional or statement.has_moment):
            return None, agreement_count
        with suppress(BudgetExceededError), limit_work(REFUTATION_BUDGET):
            for instance in instances:
                with suppress(UnsupportedExpressionError):
                    result = find_statement_failure(statement, instance)
                    if result and not (skips_undefined and result.undefined):
                        return result, agreement_count
                    agreement_count += not result
        return None, agreement_count

    def attempt_proof(self, statement: Statement, proof_budget: int) -> EvaluationResult:
        try:
            with limit_work(proof_budget):
                proof = self.prove_statement(statement)
        except UnprovedGoalError as error:
            if error.goal is statement:
                return EvaluationResult(inconclusive_reason="No proof was found.")
            return EvaluationResult(
                inconclusive_reason="A side was not shown to be defined.", unproved_condition=error.goal
            )
        except UnsupportedExpressionError as error:
            return EvaluationResult(inconclusive_reason=str(error))
        except BudgetExceededError, RecursionError:
            return EvaluationResult(
                inconclusive_reason="The search reached its limit of work. Try smaller steps."
            )
        except InvalidCertificateError as error:
            return EvaluationResult(
                inconclusive_reason=f"The kernel rejected the proof that was found: {error}"
            )
        if self.find_failure(statement, self.degenerate_instances)[0]:
            return EvaluationResult(
                inconclusive_reason="It was both proved and refuted. That is a fault of exactstat."
            )
        return EvaluationResult(proof=proof)


class StatementEvaluator:
    """Shares one `ProofContext` among all givens that have the same symbols and hypotheses."""

    def __init__(self) -> None:
        self._contexts: dict[Hashable, ProofContext] = {}
        self._term_ids: dict[Hashable, int] = {}
        self._identify_term = cache(self._compute_term_id)
        self._selector_identities = SelectorIdentities()

    def get_context(
        self, givens: Givens, statement: Statement | None = None, base: ProofContext | None = None
    ) -> ProofContext:
        """Return the context for `givens`, extended with the identities of the block matrices in
        `statement`.
        """
        statements = [hypothesis.statement for hypothesis in givens.hypotheses] + [statement] * bool(
            statement
        )
        moments = [*distribution.source_moments for distribution in givens.distributions.values()]
        subterms = list(
            iterate_subterms([*(side for item in statements if item for side in item.sides), *moments])
        )
        sizes = frozenset(
            size for part in subterms if isinstance(part, MatrixLiteral) for size in part.shape
        ) - {ONE}
        hypotheses = (
            *(
                Hypothesis(identity, 0, "notation")
                for identity in self._selector_identities.list_identities(subterms)
            ),
            *givens.hypotheses,
        )
        hypotheses_by_key = {
            (h.origin == "step", self._identify_statement(h.statement)): h for h in reversed(hypotheses)
        }
        distribution_keys = tuple(
            (
                symbol,
                distribution.is_normal,
                *map(self._identify_term, (distribution.mean, distribution.variance)),
            )
            for symbol, distribution in givens.distributions.items()
        )
        key = (
            base,
            givens.symbols,
            givens.sizes,
            frozenset(hypotheses_by_key),
            distribution_keys,
            givens.independent_groups,
            sizes,
        )
        if key not in self._contexts:
            unique_hypotheses = tuple(h for h in hypotheses if h in hypotheses_by_key.values())
            self._contexts[key] = ProofContext(
                replace(givens, hypotheses=unique_hypotheses, literal_sizes=sizes), base
            )
        return self._contexts[key]

    def evaluate_statement(
        self,
        statement: Statement,
        givens: Givens,
        *,
        assumes_defined: bool,
        limits: SearchLimits = FULL_LIMITS,
    ) -> EvaluationResult:
        """Test `statement` on instances of `givens`, then search for a proof.

        With `assumes_defined`, nonrandom divisors are assumed nonzero. Random divisors are assumed nonzero
        only in a statement without distributions or moments.
        """
        context = self.get_context(givens, statement)
        with limit_work(limits.instance_budget):
            has_instances = bool(context.instances.typical)
        if not has_instances:
            return EvaluationResult(
                inconclusive_reason="No instance of the hypotheses was found, so a proof might be empty.",
                has_instances=False,
            )
        is_identity = not (statement.is_distributional or statement.has_moment)
        conditions = [
            condition
            for condition, is_in_expectation in statement.iterate_conditions()
            if (is_identity and not is_in_expectation if condition.is_random else assumes_defined)
        ]
        result, agreement_count = context.find_failure(
            statement, context.instances.typical, skips_undefined=bool(conditions)
        )
        if result:
            return EvaluationResult(failure=result)
        if not limits.proof_budget:
            return EvaluationResult(
                inconclusive_reason="No proof was found.", agreement_count=agreement_count
            )
        outcome = self._assume_conditions(context, statement, givens, conditions).attempt_proof(
            statement, limits.proof_budget
        )
        if outcome.proof or not limits.tests_small_instances:
            return replace(outcome, agreement_count=agreement_count)
        result, agreement_count = context.find_failure(
            statement, context.instances.iterate_smallest_first(), skips_undefined=bool(conditions)
        )
        return (
            EvaluationResult(failure=result) if result else replace(outcome, agreement_count=agreement_count)
        )

    def _assume_conditions(
        self, context: ProofContext, statement: Statement, givens: Givens, conditions: list[Statement]
    ) -> ProofContext:
        """Return `context` with `conditions` assumed, if they are new and some instance satisfies them."""
        assumed_keys = {self._identify_statement(hypothesis.statement) for hypothesis in givens.hypotheses}
        new_hypotheses = [
            Hypothesis(item, 0, "implied")
            for item in conditions
            if self._identify_statement(item) not in assumed_keys
        ]
        extended_context = (
            self.get_context(givens.add_hypotheses(*new_hypotheses), statement, context)
            if new_hypotheses
            else context
        )
        return extended_context if extended_context.typical_instances else context

    def simplify_failure(self, statement: Statement, givens: Givens, result: Failure) -> Failure:
        """Return a failure on a smaller instance, or else `result`. Unequal sides are never replaced by an
        undefined term.
        """
        context = self.get_context(givens, statement)
        return (
            context.find_failure(
                statement, context.instances.iterate_smallest_first(), skips_undefined=not result.undefined
            )[0]
            or result
        )

    def _identify_statement(self, statement: Statement) -> Hashable:
        return statement.relation, statement.distinct_indices, *map(self._identify_term, statement.sides)

    def _compute_term_id(self, term: Term) -> int:
        """Return an integer ID that is equal for structurally equal terms."""

        def compute_key(value: object) -> Hashable:
            if isinstance(value, Term):
                return self._identify_term(value), None
            if isinstance(value, Definition):
                return value.name, value.indices, compute_key(value.body)
            return tuple(map(compute_key, value)) if type(value) is tuple else value

        field_names: tuple[str, ...] = term.__match_args__
        key = type(term), *(compute_key(getattr(term, name)) for name in field_names)
        return self._term_ids.setdefault(key, len(self._term_ids))
