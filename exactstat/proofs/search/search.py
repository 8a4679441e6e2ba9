"""The state of the search under one set of givens, through which its components call each other."""

from collections.abc import Sequence
from contextlib import suppress

from exactstat.proofs.core.algebra.explicit import evaluate_at_positions
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Claim, Lemma
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.refuter.instance import Instance
from exactstat.proofs.search.completion import EquationCompleter
from exactstat.proofs.search.definiteness import DefinitenessProver
from exactstat.proofs.search.distributions import DistributionProver
from exactstat.proofs.search.equations import prove_zero
from exactstat.proofs.search.hints import HintProvider
from exactstat.proofs.search.inverses import FullRankProver
from exactstat.proofs.search.lemma_builder import LemmaBuilder
from exactstat.proofs.search.projectors import (
    derive_penrose_conditions,
    generate_cochran_equations,
    generate_generalized_inverses,
)
from exactstat.proofs.search.quadratic_forms import prove_weighted_form
from exactstat.proofs.search.rewriting import Rewriter
from exactstat.proofs.search.samples import InstanceFilter
from exactstat.proofs.search.signs import SignProver

# Each is (max_overlap_length, max_rule_count). The extended limits apply after a goal fails.
INITIAL_COMPLETION_LIMITS = (7, 40)
EXTENDED_COMPLETION_LIMITS = (12, 150)
EXTENDED_COMPLETION_BUDGET = 300_000


class ProofSearch:
    """Proves claims under one set of givens.

    With `is_distributional`, it omits hypotheses on random outcomes and may use almost-sure claims.
    """

    def __init__(
        self, translator: TermTranslator, instances: Sequence[Instance], *, is_distributional: bool
    ) -> None:
        self.translator = translator
        self.is_distributional = is_distributional
        self.instance_filter = InstanceFilter(instances, is_distributional=is_distributional)
        self.builder = LemmaBuilder(self)
        self.rewriter = Rewriter(self)
        self.completer = EquationCompleter(self)
        self.signs = SignProver(self)
        self.definiteness = DefinitenessProver(self)
        self.inverses = FullRankProver(self)
        self.distributions = DistributionProver(self)
        self.hints = HintProvider(self)
        self.hypotheses: list[Lemma] = []
        self.pending_lemmas: list[Lemma] = []
        self._lemmas_by_claim: dict[Claim, Lemma] = {}
        self._generalized_inverses: set[MatrixAtom] = set()

    @property
    def version(self) -> int:
        """A counter that increases with each new lemma or rule, and so invalidates cached failures."""
        return self.rewriter.version + len(self._lemmas_by_claim)

    def add_hypotheses(self) -> None:
        for hypothesis in self.translator.givens.hypotheses:
            if not (self.is_distributional and hypothesis.statement.is_random):
                with suppress(UnsupportedExpressionError):
                    self.hypotheses.append(self.builder.derive_lemma("hypothesis", [], hypothesis))
        for lemma in sorted(self.hypotheses, key=_get_hypothesis_priority):
            with suppress(UnsupportedExpressionError):
                self.add_lemma(lemma)
        self.saturate_rules()
        self.completer.requeue_deferred()
        self.saturate_rules()
        for lemma in self.hypotheses:
            with suppress(UnsupportedExpressionError):
                self._introduce_generalized_inverses(lemma.claim)
                if lemma.claim.kind == "zero":
                    self.pending_lemmas += generate_cochran_equations(self, lemma.value)
        self.saturate_rules()

    def _introduce_generalized_inverses(self, claim: Claim) -> None:
        """Add the defining equations of each new generalized inverse in `claim`."""
        for atom in (*generate_generalized_inverses(value) for value in (claim.value, *claim.parameters)):
            if atom not in self._generalized_inverses:
                self._generalized_inverses.add(atom)
                self.pending_lemmas += derive_penrose_conditions(self, atom)
                self.saturate_rules()
                self._extend_completion()

    def add_lemma(self, lemma: Lemma) -> None:
        claim = lemma.claim
        if claim in self._lemmas_by_claim or claim.parameters:
            return
        self._lemmas_by_claim[claim] = lemma
        if claim.kind == "zero":
            self.completer.add_equation(lemma)
            return
        if claim.value.is_scalar or claim.has_kind("semidefinite"):
            self.signs.add_lemma(lemma)
        if not claim.value.is_scalar and claim.has_kind("semidefinite"):
            self.completer.add_equation(self.builder.derive_lemma("symmetric", [lemma]))
        if not claim.value.is_scalar and claim.has_kind("injective"):
            self.inverses.add_lemma(lemma)

    def saturate_rules(self, limits: tuple[int, int] = INITIAL_COMPLETION_LIMITS) -> None:
        self.completer.run_completion(*limits)
        while self.pending_lemmas:
            self.add_lemma(self.pending_lemmas.pop())
            self.completer.run_completion(*limits)

    def prove_equation(self, value: Matrix) -> Lemma | None:
        return prove_zero(self, value)

    def prove_claim(self, claim: Claim) -> Lemma | None:
        """Find a lemma for `claim` and record it for later goals, since it follows from the givens alone."""
        self._introduce_generalized_inverses(claim)
        stronger_claim = (
            claim._replace(kind="definite") if claim.kind in ("injective", "semidefinite") else claim
        )
        if cached_lemma := self._lemmas_by_claim.get(claim) or self._lemmas_by_claim.get(stronger_claim):
            return cached_lemma
        if claim.kind == "zero" and (lemma := self.builder.rewrite_to_zero(claim.value)):
            return lemma
        lemma = self._attempt_claim(claim)
        if lemma is None and self._extend_completion():
            lemma = self._attempt_claim(claim)
        if lemma is not None:
            with suppress(UnsupportedExpressionError):
                self.add_lemma(lemma)
                self.saturate_rules()
        return lemma

    def _attempt_claim(self, claim: Claim) -> Lemma | None:
        if claim.parameters:
            return self.distributions.prove_distribution(claim)
        for index in sorted(claim.value.indices):
            if index.size in self.translator.givens.literal_sizes and (
                cases := evaluate_at_positions(claim.value, index)
            ):
                lemmas = [self._attempt_claim(claim._replace(value=case)) for case in cases]
                if all(lemmas):
                    return self.builder.derive_lemma(
                        "cases", list(filter(None, lemmas)), claim.kind, claim.value, index
                    )
        match claim.kind:
            case "zero":
                return self.prove_equation(claim.value)
            case "injective":
                return self.inverses.prove_injective(claim.value)
        strict = claim.kind == "definite"
        if claim.value.is_scalar and (lemma := prove_weighted_form(self, claim.value, strict)):
            return lemma
        return self.signs.prove_nonnegative(claim.value, strict=strict)

    def _extend_completion(self) -> bool:
        previous_version = self.version
        if self.rewriter.has_unsimplified_function:
            self.rewriter.invalidate_caches()
        with suppress(BudgetExceededError), limit_work(EXTENDED_COMPLETION_BUDGET):
            self.completer.requeue_deferred()
            for limits in (INITIAL_COMPLETION_LIMITS, EXTENDED_COMPLETION_LIMITS):
                self.completer.cancel_leading_factors()
                self.saturate_rules(limits)
        return self.version != previous_version

    def find_contradiction(self) -> Lemma | None:
        """Derive 0 ≠ 0 from a hypothesis and its negation, or return None."""
        builder = self.builder
        for lemma in [*self.hypotheses, *self.completer.deferred_equations]:
            value = lemma.value
            if lemma.claim.kind == "zero":
                if negation := self.inverses.prove_injective(value):
                    return builder.derive_lemma("rewrite", [negation, lemma])
            elif lemma.claim.has_kind("injective") and (equation := self.prove_equation(value)):
                return builder.derive_lemma("rewrite", [lemma, equation])
            elif lemma.claim.has_kind("semidefinite"):
                negation = self.signs.prove_nonnegative(-value, strict=lemma.claim.kind != "definite")
                if negation is not None:
                    return builder.derive_lemma("add", [lemma, negation])
        return None


def _get_hypothesis_priority(hypothesis: Lemma) -> int:
    """Order scalar signs first, since solving needs nonzero divisors, and scalar equations last."""
    return 1 if not hypothesis.value.is_scalar else 2 if hypothesis.claim.kind == "zero" else 0
