"""Best-first search over the moves, for a shortest form or for a path between two expressions."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from exactstat.proofs.working.expression import Expression
from exactstat.proofs.working.lines import Chain, Identity, Line, Move
from exactstat.proofs.working.moves import MoveGenerator, apply_forced_rules

# The number of expressions whose moves are tried: since the last improvement, and for a goal.
MAX_STALLED_EXPANSION_COUNT = 10
MAX_EXPANSION_COUNT = 30
# How much of an expression's complexity one line of working is worth: in the queue, and in the result.
QUEUE_LINE_WEIGHT = 1.5
RESULT_LINE_WEIGHT = 0.2

type LemmaCost = Callable[[Identity], float | None]


class _Frontier:
    """`paths` holds the cheapest known lines to each expression. A lemma whose cost is None is not used."""

    def __init__(self, start: Expression, moves: MoveGenerator, get_lemma_cost: LemmaCost) -> None:
        self._moves, self._get_lemma_cost = moves, get_lemma_cost
        self._queue: list[tuple[float, int, Expression]] = []
        self._serials = count()
        self.paths: dict[Expression, tuple[float, tuple[Line, ...]]] = {start: (0, ())}
        self._enqueue_expression(start)
        if forced := tuple(apply_forced_rules(start)):
            self._add_move(start, forced)

    def _enqueue_expression(self, expression: Expression) -> None:
        priority = expression.complexity + QUEUE_LINE_WEIGHT * self.paths[expression][0]
        heappush(self._queue, (priority, next(self._serials), expression))

    def _add_move(self, origin: Expression, move: Move) -> list[Expression]:
        cost, lines = self.paths[origin]
        reached: list[Expression] = []
        for line in move:
            lemma_costs = [self._get_lemma_cost(lemma) for lemma in line.reason.lemmas]
            if None in lemma_costs:
                return reached
            cost, lines = cost + 1 + sum(filter(None, lemma_costs)), (*lines, line)
            if line.expression not in self.paths or cost < self.paths[line.expression][0]:
                self.paths[line.expression] = cost, lines
                reached.append(line.expression)
        if move[-1].expression in reached:
            self._enqueue_expression(move[-1].expression)
        return reached

    def expand_next(self) -> list[Expression] | None:
        """Return the expressions that the next in the queue leads to, or None if the queue is empty."""
        if not self._queue:
            return None
        *_, expression = heappop(self._queue)
        return [*self._add_move(expression, move) for move in self._moves.list_moves(expression)]


def find_shortest_form(start: Expression, moves: MoveGenerator, get_lemma_cost: LemmaCost) -> Chain:
    frontier = _Frontier(start, moves, get_lemma_cost)

    def compute_score(expression: Expression) -> float:
        return expression.complexity + RESULT_LINE_WEIGHT * frontier.paths[expression][0]

    best, stalled_count = min(frontier.paths, key=compute_score), 0
    while stalled_count < MAX_STALLED_EXPANSION_COUNT and best.operands:
        if (reached := frontier.expand_next()) is None:
            break
        previous, best = best, min([best, *reached], key=compute_score)
        stalled_count = stalled_count + 1 if best is previous else 0
    return Chain(start).extend(frontier.paths[best][1])


def find_expression(
    start: Expression, is_goal: Callable[[Expression], bool], moves: MoveGenerator, get_lemma_cost: LemmaCost
) -> Chain | None:
    frontier = _Frontier(start, moves, get_lemma_cost)
    reached = list(frontier.paths)
    for _ in range(MAX_EXPANSION_COUNT):
        if goals := list(filter(is_goal, reached)):
            return Chain(start).extend(frontier.paths[min(goals, key=lambda goal: goal.complexity)][1])
        reached = frontier.expand_next() or []
    return None


def find_path(
    identity: Identity, expansion_limit: int, moves: MoveGenerator, get_lemma_cost: LemmaCost
) -> Chain | None:
    """Search from both sides of `identity` until the searches meet."""
    forward, backward = (_Frontier(side, moves, get_lemma_cost) for side in identity)
    meetings = [expression for expression in forward.paths if expression in backward.paths]
    for step in range(expansion_limit):
        if meetings:
            break
        # Working usually runs from left to right, so the left side gets two turns in three.
        frontier, other = (backward, forward) if step % 3 == 1 else (forward, backward)
        if (reached := frontier.expand_next()) is None:
            frontier, other = other, frontier
            reached = frontier.expand_next() or []
        meetings = [expression for expression in reached if expression in other.paths]
    if not meetings:
        return None
    middle = min(meetings, key=lambda item: forward.paths[item][0] + backward.paths[item][0])
    second_half = Chain(identity.right, backward.paths[middle][1]).reverse()
    return Chain(identity.left).extend([*forward.paths[middle][1], *second_half.lines])
