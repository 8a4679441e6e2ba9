"""Find the working for an expression or an equation, with the working of each lemma that it uses."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.calculus import eliminate_derivative, expand_logarithms
from exactstat.proofs.working.expression import (
    MOMENT_KINDS,
    Expression,
    build_identity,
    build_number,
    build_zero,
    list_terms,
)
from exactstat.proofs.working.grids import evaluate_grids
from exactstat.proofs.working.knowledge import Knowledge, describe_identity, is_standard
from exactstat.proofs.working.lines import Chain, Identity, Line, cite_identities, list_lemmas
from exactstat.proofs.working.moments import MomentRewriter
from exactstat.proofs.working.moves import MoveGenerator
from exactstat.proofs.working.normalization import join_normal_forms
from exactstat.proofs.working.partitions import eliminate_part, partition_squares
from exactstat.proofs.working.rewriting import rewrite_nodes
from exactstat.proofs.working.search import LemmaCost, find_expression, find_path, find_shortest_form

MAX_LEMMA_DEPTH = 3
MAX_ATTEMPT_COUNT = 4
MAX_ELIMINATION_LINE_COUNT = 30
MAX_EXPANSION_COUNT = 60
MAX_IMPROVING_EXPANSION_COUNT = 18
TYPICAL_LINE_COMPLEXITY = 30
NEW_LEMMA_COST = 1.5
# In expression nodes that are built.
SEARCH_BUDGET = 25_000
OPERATOR_KINDS = (*MOMENT_KINDS, "derivative")


class WorkingWriter:
    """`lemmas` holds the working of each identity that a reason may cite."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.moves = MoveGenerator(knowledge)
        self.moments = MomentRewriter(self)
        self.lemmas: dict[Identity, Chain] = {}
        self._failed_lemmas: set[Identity] = set()
        self._claimed_names: list[Expression] = []
        self._goals: list[Expression] = []

    def evaluate_expression(self, expression: Expression) -> Chain:
        """Return working that removes the moments and derivatives of `expression`, and then simplifies it."""
        chain = self.eliminate_operators(expression)
        if chain.end.find_nodes(*OPERATOR_KINDS):
            return chain
        chain = chain.extend(self._separate_error_terms(chain.end) if chain.lines else ())
        chain = chain.extend(self.simplify_expression(chain.end).lines)
        return chain.extend(self._restore_names(chain))

    def _restore_names(self, chain: Chain) -> tuple[Line, ...]:
        """Return lines that remove the auxiliary symbols which `chain` has introduced."""
        symbols = self.knowledge.auxiliary_symbols.difference(chain.start.nodes)
        if symbols.isdisjoint(chain.end.nodes):
            return ()
        search = partial(find_expression, chain.end, lambda item: symbols.isdisjoint(item.nodes), self.moves)
        path = self.search_with_lemmas(chain.end, search)
        return path.lines if path else ()

    def _separate_error_terms(self, value: Expression) -> list[Line]:
        """Split each sum in `value` whose terms mix error variances with other parameters."""
        variances = (item.variance.symbols for item in self.knowledge.givens.distributions.values())
        symbols = frozenset().union(*variances)

        def is_mixed(bracket: Expression) -> bool:
            return len({symbols.isdisjoint(term.symbols) for term in bracket.operands}) == 2

        if not any(
            is_mixed(bracket) for total in value.find_nodes("sum") for bracket in total.find_nodes("addition")
        ):
            return []
        expanded = algebra.expand_brackets(value, lambda bracket: bracket.symbols & symbols)
        return [Line(rewrite_nodes(expanded, algebra.split_sum), reasons.TERMWISE_SUM)]

    def eliminate_operators(self, expression: Expression) -> Chain:
        chain = Chain(expression)
        with suppress(UnsupportedExpressionError, BudgetExceededError):
            for _ in range(MAX_ELIMINATION_LINE_COUNT):
                line = expand_logarithms(chain.end, self.knowledge) or eliminate_derivative(chain.end, self)
                line = line or self.moments.rewrite_moments(chain.end)
                if line is None:
                    break
                chain = chain.extend([line])
        return chain

    def simplify_expression(self, expression: Expression) -> Chain:
        if (
            expression.kind == "word"
            and is_standard(square := Identity(expression, expression.body))
            and self.knowledge.are_equal(*square)
        ):
            return (
                Chain(expression, (Line(square.right, describe_identity(square)),))
                if square.right.kind == "addition"
                else self._search_short_form(expression)
            )
        return self._search_short_form(expression)

    def _search_short_form(self, expression: Expression) -> Chain:
        chain = self.search_with_lemmas(
            expression, partial(find_shortest_form, expression, self.moves)
        ) or Chain(expression)
        # The search is local, so it can miss a short form that lies beyond longer ones.
        for value in self._list_short_values(chain.end):
            if self.knowledge.are_equal(expression, value):
                return self.connect_sides(Identity(expression, value)) or chain
        return chain

    def _list_short_values(self, expression: Expression) -> Iterator[Expression]:
        values = [build_zero(expression.shape), build_identity(expression.shape[0])]
        values += (*(value, -value) for value in self.knowledge.simple_values)
        return (value for value in values if value.complexity < expression.complexity)

    def connect_sides(self, identity: Identity) -> Chain | None:
        """Return the shorter of the paths that the search and plain expansion find."""
        expanded = self.search_with_lemmas(identity.left, partial(join_normal_forms, identity, self.moves))
        limit = MAX_EXPANSION_COUNT if expanded is None else MAX_IMPROVING_EXPANSION_COUNT
        searched = self.search_with_lemmas(identity.left, partial(find_path, identity, limit, self.moves))
        return min(filter(None, (searched, expanded)), key=self._count_lines, default=None)

    def _count_lines(self, chain: Chain) -> float:
        """Return the length of `chain` with its lemmas, where a long line counts for more."""
        lemmas = (self.lemmas[lemma] for lemma in dict.fromkeys(list_lemmas(chain.lines)))
        own_count = sum(1 + line.expression.complexity / TYPICAL_LINE_COMPLEXITY for line in chain.lines)
        return own_count + sum(map(self._count_lines, lemmas)) / 2

    def prove_identity(self, identity: Identity) -> Chain | None:
        self._claimed_names = [side for side in identity if side.kind == "name"]
        left, right = map(self.eliminate_operators, identity)
        left, right = (side.extend(evaluate_grids(side.end, self).lines) for side in (left, right))
        for sides in (left, right), (right, left):
            if chain := partition_squares(sides[0].end, sides[1].end, self):
                chain = sides[0].extend([*chain.lines, *sides[1].reverse().lines])
                return chain if sides[0] is left else chain.reverse()
        ends = Identity(left.end, right.end)
        middle = self._subtract_part(*ends) or eliminate_part(ends, self) or self.connect_sides(ends)
        if middle is None:
            # Both sides may reach one short form by paths that are too long for a single search.
            left, right = (side.extend(self.simplify_expression(side.end).lines) for side in (left, right))
            middle = self.connect_sides(Identity(left.end, right.end))
        return middle and left.extend([*middle.lines, *right.reverse().lines])

    def _subtract_part(self, difference: Expression, rest: Expression) -> Chain | None:
        """Prove that A − B is `rest`, for sums of squares, from the partition of A into B and `rest`."""
        total, *others = list_terms(difference)
        chain = partition_squares(total, rest - others[0], self) if len(others) == 1 else None
        if chain is None:
            return None
        return Chain(difference, (Line(rest, cite_identities([self.record_lemma(chain)], are_lemmas=True)),))

    def prove_named_sum(self, name: Expression) -> Identity | None:
        """Return a lemma that gives the named sum of squares `name` from earlier names, if there is one."""
        lemmas = self.moves.lemma_finder.find_lemmas(name + build_number(1)) if name.kind == "name" else []
        return next(
            (item for item in lemmas if item.right.find_nodes("power") and self.prove_lemma(item)), None
        )

    def record_lemma(self, chain: Chain) -> Identity:
        identity = Identity(chain.start, chain.end)
        self.lemmas.setdefault(identity, chain)
        return identity

    def prove_lemma(self, lemma: Identity) -> bool:
        if lemma not in self.lemmas and lemma not in self._failed_lemmas:
            if (
                chain := Chain(lemma.left)
                if is_standard(lemma)
                else partition_squares(*lemma, self) or self.connect_sides(lemma)
            ):
                self.lemmas[lemma] = chain
            else:
                self._failed_lemmas.add(lemma)
        return lemma in self.lemmas

    def search_with_lemmas(
        self, goal: Expression, search: Callable[[LemmaCost], Chain | None]
    ) -> Chain | None:
        """Repeat `search` until each lemma on its path has working. None of them may rest on `goal`."""
        self._goals.append(goal)
        try:
            for _ in range(MAX_ATTEMPT_COUNT):
                with limit_work(SEARCH_BUDGET):
                    chain = search(self._get_lemma_cost)
                if chain is None or all(map(self.prove_lemma, list_lemmas(chain.lines))):
                    return chain
        except BudgetExceededError, UnsupportedExpressionError:
            pass
        finally:
            self._goals.pop()
        return None

    def _restates_claim(self, lemma: Identity) -> bool:
        return lemma.left.kind in ("sum", "name") and any(
            side in self._claimed_names for side in list_terms(lemma.right)
        )

    def _get_lemma_cost(self, lemma: Identity) -> float | None:
        if lemma.left in self._goals or self._restates_claim(lemma) or lemma in self._failed_lemmas:
            return None
        if lemma in self.lemmas or is_standard(lemma):
            return 0
        if len(self._goals) > MAX_LEMMA_DEPTH:
            return None
        return NEW_LEMMA_COST * len(self._goals)
