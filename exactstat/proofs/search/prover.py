"""The entry point of the search, which builds a certificate for a statement."""

from collections.abc import Sequence
from contextlib import suppress

from exactstat.proofs.core.algebra.cache import Cache, use_cache
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.kernel.goals import generate_goals
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.work import BudgetExceededError, limit_work
from exactstat.proofs.refuter.instance import Instance
from exactstat.proofs.search.search import ProofSearch

HYPOTHESIS_BUDGET = 400_000


class UnprovedGoalError(Exception):
    """`goal` is the statement, or the condition of it, for which no lemma was found."""

    def __init__(self, goal: Statement) -> None:
        self.goal = goal


class Prover:
    """Finds certificates under `givens`. `instances` serve only to prune false subgoals."""

    def __init__(self, givens: Givens, instances: Sequence[Instance]) -> None:
        self._translator = TermTranslator(givens)
        self._instances = instances
        self._cache: Cache = {}
        self._searches: dict[bool, ProofSearch] = {}

    def _get_search(self, is_distributional: bool) -> ProofSearch:
        if is_distributional not in self._searches:
            search = self._searches[is_distributional] = ProofSearch(
                self._translator, self._instances, is_distributional=is_distributional
            )
            with suppress(BudgetExceededError), limit_work(HYPOTHESIS_BUDGET):
                search.add_hypotheses()
        return self._searches[is_distributional]

    def find_certificate(self, statement: Statement) -> list[Lemma]:
        """Return one lemma for each goal of `statement`.

        Raise `UnprovedGoalError` if a goal has none. Errors for an unsupported expression or an exhausted
        budget propagate.
        """
        with use_cache(self._cache):
            return self._prove_goals(statement)

    def _prove_goals(self, statement: Statement) -> list[Lemma]:
        lemmas = []
        is_mixed = statement.has_moment and statement.is_random and not statement.is_distributional
        for goal in generate_goals(self._translator, statement):
            search = self._get_search(goal.is_distributional)
            search.hints.set_statement_sides(statement.sides)
            search.signs.clear_failures()
            search.distributions.distinct_indices = goal.statement.distinct_indices
            lemma = search.prove_claim(goal.claim)
            if lemma is None:
                raise UnprovedGoalError(goal.statement)
            if is_mixed and goal.is_distributional:
                self._get_search(False).prove_claim(goal.claim)
            lemmas.append(lemma)
        return lemmas

    def find_contradiction(self) -> Lemma | None:
        with use_cache(self._cache):
            return self._get_search(False).find_contradiction()
