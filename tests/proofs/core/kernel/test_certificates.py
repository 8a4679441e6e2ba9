"""The kernel on the lemmas that the search produces for the true claims in `tests/proofs/claims`."""

from contextlib import suppress
from functools import cache

import pytest

from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.kernel.claims import InvalidCertificateError
from exactstat.proofs.core.kernel.kernel import RULES
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.evaluation import StatementEvaluator
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.proofs.search.prover import Prover
from exactstat.proofs.search.samples import InstanceEvaluator, InstanceFilter
from tests.proofs.core.kernel.support import check_inference
from tests.proofs.support import CLAIM_PATHS, iterate_unconditional_steps

# The conclusion of "distinct" is an assumption, which is false where the indices are equal.
RULE_NAMES = sorted(RULES.keys() - {"distinct"})


@cache
def collect_lemmas():
    """Map each rule name to a sample of its lemmas, each with its givens and instances."""
    uses_by_rule, contexts, visited = {}, {}, set()
    evaluator = StatementEvaluator()
    for declared, statement in (step for path in CLAIM_PATHS for step in iterate_unconditional_steps(path)):
        # The evaluator adds the literal sizes that the statement needs written out.
        givens = evaluator.get_context(declared, statement).givens
        if givens not in contexts:
            instances = InstanceGenerator(givens).typical
            contexts[givens] = Prover(givens, instances), instances
        prover, instances = contexts[givens]
        stack = prover.find_certificate(statement)
        while stack:
            lemma = stack.pop()
            if lemma not in visited:
                visited.add(lemma)
                stack += lemma.premises + lemma.divisors
                uses_by_rule.setdefault(lemma.rule, []).append((lemma, givens, instances))
    return {rule_name: uses[:: 1 + len(uses) // 6] for rule_name, uses in uses_by_rule.items()}


def check_last_inference(givens, lemma, claim):
    premises, divisors = ([other.claim for other in group] for group in (lemma.premises, lemma.divisors))
    return check_inference(givens, lemma.rule, premises, lemma.arguments, claim, divisors)


def holds_on_instances(claim, instances):
    """Return whether `claim` holds on `instances`. A distribution is not tested."""
    samples = InstanceFilter(instances, is_distributional=True)
    if claim.kind == "zero":
        with suppress(UnsupportedExpressionError):
            return all(
                arrays.is_zero(
                    (s := InstanceEvaluator(i, 1)).evaluate_matrix(claim.value, s.assign_indices(claim.value))
                )
                for i in instances
            )
    if claim.kind in ("semidefinite", "definite"):
        return samples.can_be_nonnegative(claim.value, strict=claim.kind == "definite")
    return (
        claim.kind != "injective"
        or any(s.is_random for s in claim.value.symbols)
        or samples.can_be_injective(claim.value)
    )


@pytest.mark.parametrize("rule_name", RULE_NAMES)
def test_accepted_lemma_holds_on_instances(rule_name):
    for lemma, givens, instances in collect_lemmas()[rule_name]:
        assert holds_on_instances(check_last_inference(givens, lemma, lemma.claim), instances)


@pytest.mark.parametrize("rule_name", RULE_NAMES)
def test_altered_claim_is_rejected(rule_name):
    for lemma, givens, _ in collect_lemmas()[rule_name]:
        claim = lemma.claim
        altered = [claim._replace(kind="definite" if claim.kind != "definite" else "zero")]
        if claim.value:
            altered += [claim._replace(value=claim.value * Scalar.from_value(k)) for k in (-1, 2)]
        if claim.parameters:
            *first, last = claim.parameters
            altered.append(claim._replace(parameters=(*first, last * Scalar.from_value(2))))
        for other in altered:
            with pytest.raises(InvalidCertificateError, match="conclusion differs"):
                check_last_inference(givens, lemma, other)
