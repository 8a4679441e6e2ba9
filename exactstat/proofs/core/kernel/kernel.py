"""Checking a certificate against hypotheses and goals that are rebuilt here, from the typed tree."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactstat.proofs.core.algebra.cache import Cache, use_cache
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import (
    Claim,
    InvalidCertificateError,
    Lemma,
    Premises,
    collect_divisors,
    collect_factors,
    require_valid,
)
from exactstat.proofs.core.kernel.distribution_rules import DISTRIBUTION_RULES, THEOREMS
from exactstat.proofs.core.kernel.function_rules import FUNCTION_RULES
from exactstat.proofs.core.kernel.goals import generate_goals, translate_statement
from exactstat.proofs.core.kernel.rules import ALGEBRA_RULES
from exactstat.proofs.core.kernel.sign_rules import SIGN_RULES
from exactstat.proofs.core.kernel.signatures import check_argument_types, require_type
from exactstat.proofs.core.kernel.validation import Validator
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import Index
from exactstat.proofs.core.work import UnsupportedExpressionError

# A hypothesis, the name of a cited theorem, or two indices that are assumed to differ.
type Dependency = Hypothesis | str | frozenset[Index]
type Lemmas = tuple[Lemma, ...]

# These rules never generalize over a free index, so their premises may assume that two indices differ.
_RULES_AT_FIXED_INDICES = (
    *("combine", "substitute", "rewrite", "normal", "chi_square", "student", "fisher"),
    *("noncentral_chi_square", "noncentral_student", "noncentral_fisher"),
)


@dataclass(frozen=True)
class Proof:
    """The result of a successful check: the hypotheses used, and the names of the theorems cited."""

    hypotheses: tuple[Hypothesis, ...]
    theorem_names: tuple[str, ...]


class Theorem(NamedTuple):
    """A claim that the kernel has derived itself. `Lemma.claim` is never used as a premise."""

    claim: Claim
    dependencies: frozenset[Dependency]

    @property
    def distinct_pairs(self) -> set[frozenset[Index]]:
        return {dependency for dependency in self.dependencies if isinstance(dependency, frozenset)}


def assume_hypothesis(translator: TermTranslator, premises: Premises, hypothesis: Hypothesis) -> Claim:
    require_valid(
        hypothesis.statement.can_be_assumed, "a distribution or a conditional relation cannot be assumed."
    )
    return translate_statement(translator, hypothesis.statement)


# These rules take no `TermTranslator`, since they do not depend on the givens.
_CONTEXT_FREE_RULES = frozendict({**ALGEBRA_RULES, **SIGN_RULES, **FUNCTION_RULES})
RULES: frozendict[str, Callable[..., Claim]] = frozendict(
    {"hypothesis": assume_hypothesis, **_CONTEXT_FREE_RULES, **DISTRIBUTION_RULES}
)


def apply_rule(
    translator: TermTranslator, rule_name: str, premises: Premises, arguments: Sequence[object]
) -> Claim:
    """Return the conclusion of a rule. Only `Kernel` validates `arguments`, so this alone proves nothing."""
    rule = RULES[rule_name]
    if rule_name in _CONTEXT_FREE_RULES:
        return rule(premises, *arguments)
    return rule(translator, premises, *arguments)


class Kernel:
    def __init__(self, givens: Givens) -> None:
        self._translator = TermTranslator(givens)
        self._validator = Validator(givens)
        self._cache: Cache = {}
        self._theorems: dict[Lemma, Theorem] = {}

    def check_certificate(self, statement: Statement, certificate: Sequence[Lemma]) -> Proof:
        """Check that `certificate` has one valid lemma for each goal of `statement`.

        Raise `InvalidCertificateError` otherwise.
        """
        lemmas = tuple(certificate)
        with use_cache(self._cache):
            goals = list(generate_goals(self._translator, statement))
        require_valid(
            len(lemmas) == len(goals), "The certificate has {} lemmas for {} goals.", len(lemmas), len(goals)
        )
        dependencies: set[Dependency] = (
            {"independent"} if statement.relation == "independent" and goals else set()
        )
        for index, (goal, lemma) in enumerate(zip(goals, lemmas, strict=False)):
            theorem = self._check_lemma(lemma)
            require_valid(theorem.claim.implies_claim(goal.claim), "Lemma {} does not imply its goal.", index)
            require_valid(
                theorem.distinct_pairs <= {frozenset(goal.statement.distinct_indices)},
                "Lemma {} assumes that two indices differ, and its goal does not.",
                index,
            )
            if goal.is_distributional:
                require_valid(
                    not any(
                        isinstance(d, Hypothesis) and d.statement.is_random for d in theorem.dependencies
                    ),
                    "A distribution or a moment depends on a hypothesis about a random outcome.",
                )
            else:
                _require_pointwise(theorem)
            dependencies |= theorem.dependencies
        theorem_names = sorted(name for name in dependencies if isinstance(name, str))
        return Proof(self._select_hypotheses(dependencies), tuple(theorem_names))

    def check_contradiction(self, lemma: Lemma) -> tuple[Hypothesis, ...]:
        """Return the hypotheses from which `lemma` derives 0 ≠ 0, or raise `InvalidCertificateError`."""
        theorem = self._check_lemma(lemma)
        require_valid(
            theorem.claim.has_kind("injective") and not theorem.claim.value, "The lemma is not 0 ≠ 0."
        )
        _require_pointwise(theorem)
        require_valid(not theorem.distinct_pairs, "The lemma assumes that two indices differ.")
        return self._select_hypotheses(theorem.dependencies)

    def _select_hypotheses(self, dependencies: Collection[Dependency]) -> tuple[Hypothesis, ...]:
        hypotheses = self._translator.givens.hypotheses
        return tuple(h for h in hypotheses if h in dependencies and h.origin != "notation")

    def _check_lemma(self, root: Lemma) -> Theorem:
        """Check `root` after its ancestors. The explicit stack avoids the recursion limit."""
        require_type("lemma", root, Lemma)
        stack = [root]
        while stack:
            lemma = stack.pop()
            if lemma in self._theorems:
                continue
            require_type("premises", lemma.premises, Lemmas)
            require_type("divisors", lemma.divisors, Lemmas)
            if unchecked := [
                other for other in lemma.premises + lemma.divisors if other not in self._theorems
            ]:
                stack += [lemma, *unchecked]
                continue
            try:
                self._theorems[lemma] = self._check_inference(lemma)
            except (InvalidCertificateError, UnsupportedExpressionError, ValueError, AttributeError) as error:
                # A wrong number of premises is a ValueError, and an uninitialized atom an AttributeError.
                raise InvalidCertificateError(f"Rule {lemma.rule!r}: {error}") from error
        return self._theorems[root]

    def _check_inference(self, lemma: Lemma) -> Theorem:
        rule_name, arguments = lemma.rule, lemma.arguments
        require_valid(type(rule_name) is str and rule_name in RULES, "there is no such rule.")
        require_type("arguments", arguments, tuple)
        check_argument_types(RULES[rule_name], arguments)
        self._validator.validate_values(*arguments)
        premises = [self._theorems[premise] for premise in lemma.premises]
        divisors = [self._theorems[divisor] for divisor in lemma.divisors]
        for theorem in divisors if rule_name in _RULES_AT_FIXED_INDICES else premises + divisors:
            require_valid(
                not theorem.distinct_pairs, "a premise or a divisor assumes that two indices differ."
            )
        if factors := collect_factors(collect_divisors(arguments)):
            unproved = factors.difference(*(divisor.claim.nonzero_factors for divisor in divisors))
            require_valid(
                not unproved, "divisor {} is not proved nonzero.", min(map(str, unproved), default="")
            )
        with use_cache(self._cache):
            claim = apply_rule(
                self._translator, rule_name, [premise.claim for premise in premises], arguments
            )
        # A rule can build a shape from a size, and a hypothesis takes its shape from the parser.
        self._validator.check_shape(claim.value.shape)
        require_valid(claim == lemma.claim, "the conclusion differs from the lemma's claim.")
        inherited = (theorem.dependencies for theorem in premises + divisors)
        return Theorem(claim, _get_rule_dependencies(rule_name, arguments).union(*inherited))


def _get_rule_dependencies(rule_name: str, arguments: tuple[Any, ...]) -> frozenset[Dependency]:
    match rule_name:
        case "hypothesis":
            return frozenset(arguments)
        case "distinct":
            return frozenset([frozenset(arguments)])
    return frozenset([rule_name] if rule_name in THEOREMS else [])


def _require_pointwise(theorem: Theorem) -> None:
    require_valid(
        "almost_surely" not in theorem.dependencies, "A pointwise claim holds only with probability 1."
    )
