"""Variable selection: all subsets, and forward, backward and stepwise searches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from exactstat.arithmetic.parsing import to_probability
from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.fit import Fit, compute_f_test
from exactstat.linear.model import ModelTerm
from exactstat.linear.regression.candidates import SELECTION_CRITERIA, CandidateModel, CandidateSet
from exactstat.linear.regression.requests import SelectionRequest
from exactstat.linear.regression.subsets import find_best_subsets, list_kept_terms, list_subset_masks
from exactstat.relations.catalogue import anova

SELECTION_TITLES = {
    "all": "All subsets",
    "forward": "Forward selection",
    "backward": "Backward elimination",
    "stepwise": "Stepwise selection",
}

# Limits on the columns beside the intercept. PRESS needs a pass over the rows for each model.
MAX_SUBSET_COLUMN_COUNT = 20
MAX_SEARCH_COLUMN_COUNT = 100
MAX_PRESS_MODEL_COUNT = 1024
MAX_PRESS_ROW_VISITS = 10_000_000

# Up to this many subsets are all listed; beyond it, the best few of each size.
MAX_LISTED_COUNT = 32
BEST_COUNT_PER_SIZE = 3


@dataclass(frozen=True)
class SelectionMove:
    """Adding or dropping `term`, which gives `model`. `f` is the partial F of `term` in the larger model."""

    action: str
    term: str
    df: int
    ss: Value
    f: Value
    p: Value
    model: CandidateModel


@dataclass(frozen=True)
class SelectionStep:
    """The `moves` from `model`, best first. Unless `is_final`, the first was made."""

    model: CandidateModel
    moves: Sequence[SelectionMove]
    is_final: bool

    @property
    def move(self) -> SelectionMove | None:
        return None if self.is_final else self.moves[0]


@dataclass(frozen=True)
class ModelSelection:
    """`candidates` are the best subsets of each size or, for a search, the models on its path."""

    method: str
    criterion: str
    terms: list[str]
    formula: str
    candidates: Sequence[CandidateModel]
    path: Sequence[SelectionStep]
    selected: CandidateModel = field(repr=False)
    subset_count: int = field(repr=False)
    levels: dict[str, Value] = field(repr=False)
    """The level of the F test, by action."""


def select_model(fit: Fit, request: SelectionRequest) -> ModelSelection:
    method = _validate_choice("--select", request.method, SELECTION_TITLES)
    criterion = _validate_choice("--criterion", request.criterion or "aic", SELECTION_CRITERIA)
    if (method, criterion) == ("all", "f"):
        raise InputError(
            "--criterion f compares nested models, so it needs --select forward, backward or stepwise."
        )
    levels = _parse_levels(fit, request, method, criterion)
    _check_size(fit, method, criterion)

    candidate_set = CandidateSet(fit, criterion)
    path, subset_count = [], 0
    if method == "all":
        candidates, subset_count = _list_best_subsets(candidate_set)
        selected = min(candidates, key=candidate_set.get_score)
    else:
        path = _search_models(candidate_set, method, levels)
        candidates = [path[0].model, *(step.move.model for step in path if step.move)]
        selected = candidates[-1]
    formula = selected.fit.model.formula
    return ModelSelection(
        method, criterion, selected.terms, formula, candidates, path, selected, subset_count, levels
    )


def _validate_choice(option_name: str, choice: str, choices: Iterable[str]) -> str:
    if (name := str(choice).casefold()) not in choices:
        raise InputError(f"{option_name} has no choice {choice!r}. {suggest_choices(name, choices)}")
    return name


def _parse_levels(fit: Fit, request: SelectionRequest, method: str, criterion: str) -> dict[str, Value]:
    """Return the level for each action that `method` may take."""
    actions = {"forward": ["add"], "backward": ["drop"]}.get(method, ["drop", "add"])
    levels: dict[str, Value] = {}
    for action, option_name, argument in (
        ("add", "--enter", request.enter),
        ("drop", "--remove", request.remove),
    ):
        if argument is None:
            continue
        if criterion != "f" or action not in actions:
            raise InputError(f"{option_name} has no effect with --select {method} --criterion {criterion}.")
        levels[action] = Rational(to_probability(argument))
        if not 0 < levels[action] < 1:
            raise InputError(f"{option_name} must be a probability between 0 and 1, not {argument}.")
    if len(levels) == 2 and levels["add"] > levels["drop"]:
        raise InputError("--enter must not exceed --remove, or a term could enter and leave without end.")
    default_level = next(iter(levels.values()), fit.alpha)
    return {action: levels.get(action, default_level) for action in actions}


def _check_size(fit: Fit, method: str, criterion: str) -> None:
    column_count, term_count = fit.design.width - fit.model.intercept, len(fit.model.terms)
    limit = MAX_SUBSET_COLUMN_COUNT if method == "all" else MAX_SEARCH_COLUMN_COUNT
    if column_count > limit:
        hint = " Use --select stepwise, or offer fewer." if column_count <= MAX_SEARCH_COLUMN_COUNT else ""
        raise InputError(
            f"--select {method} takes at most {limit} predictor columns, and the model has "
            f"{column_count:,}.{hint}"
        )
    model_count = 2**term_count if method == "all" else term_count * (term_count + 1) // 2
    if criterion == "press" and (
        model_count > MAX_PRESS_MODEL_COUNT or model_count * fit.n > MAX_PRESS_ROW_VISITS
    ):
        raise InputError(
            f"--criterion press takes at most {MAX_PRESS_MODEL_COUNT:,} models and {MAX_PRESS_ROW_VISITS:,} "
            f"rows over all models, and this search has {model_count:,} models of {fit.n:,} rows. "
            "Use aic, or offer fewer terms."
        )


def _list_best_subsets(candidate_set: CandidateSet) -> tuple[list[CandidateModel], int]:
    """Return the best subsets of each size, and the count of all subsets."""
    margins = candidate_set.margins
    masks = list_subset_masks(margins)
    count = MAX_LISTED_COUNT if len(masks) <= MAX_LISTED_COUNT else BEST_COUNT_PER_SIZE

    def get_subset_model(mask: int) -> CandidateModel:
        return candidate_set.get_candidate(list_kept_terms(margins, mask))

    # At a fixed number of coefficients, every criterion but PRESS is monotone in the error sum of squares.
    if candidate_set.criterion != "press":
        best_masks = find_best_subsets(candidate_set.full_fit, margins, count)
        return list(map(get_subset_model, best_masks)), len(masks)
    models = sorted(
        map(get_subset_model, masks.tolist()), key=lambda model: (model.rank, candidate_set.get_score(model))
    )
    return [*list(group)[:count] for _, group in groupby(models, attrgetter("rank"))], len(masks)


def _search_models(candidate_set: CandidateSet, method: str, levels: dict[str, Value]) -> list[SelectionStep]:
    model = candidate_set.get_candidate(candidate_set.margins if method == "backward" else [])
    path: list[SelectionStep] = []
    visited = {model.fit.model.terms}
    while True:
        moves = {action: _list_moves(candidate_set, model, action) for action in levels}
        if candidate_set.criterion == "f":
            step = _choose_by_f_test(model, moves, levels)
        else:
            ranked = sorted(
                (*group for group in moves.values()), key=lambda move: candidate_set.get_score(move.model)
            )
            is_better = ranked and candidate_set.get_score(ranked[0].model) < candidate_set.get_score(model)
            step = SelectionStep(model, ranked, not is_better)
        path.append(step)
        if step.move is None:
            return path
        if (model := step.move.model).fit.model.terms in visited:
            raise InputError(
                "--select stepwise returns to an earlier model. Set --enter further below --remove."
            )
        visited.add(model.fit.model.terms)


def _choose_by_f_test(
    model: CandidateModel, moves: dict[str, list[SelectionMove]], levels: dict[str, Value]
) -> SelectionStep:
    """Drop the least significant term if it fails its test; otherwise add the most significant one."""
    drops = sorted(moves.get("drop", []), key=lambda move: move.p, reverse=True)
    additions = sorted(moves.get("add", []), key=lambda move: move.p)
    if drops and drops[0].p > levels["drop"]:
        return SelectionStep(model, drops, is_final=False)
    is_significant = additions and additions[0].p <= levels["add"]
    return SelectionStep(model, [*additions, *drops], not is_significant)


def _list_moves(candidate_set: CandidateSet, model: CandidateModel, action: str) -> list[SelectionMove]:
    margins, terms = candidate_set.margins, set(model.fit.model.terms)
    required_terms = {*margins[term] for term in terms}

    def is_allowed(term: ModelTerm) -> bool:
        if action == "add":
            return term not in terms and terms.issuperset(margins[term])
        return term in terms and term not in required_terms

    def build_move(term: ModelTerm) -> SelectionMove:
        result = candidate_set.get_neighbour(model, term)
        reduced, full = (model, result) if action == "add" else (result, model)
        ss = anova.compute_extra_ss(reduced.ss_error, full.ss_error)
        test = compute_f_test(ss, full.rank - reduced.rank, full.error)
        return SelectionMove(action, term.label, test.df, test.ss, test.f, test.p, result)

    return [build_move(term) for term in margins if is_allowed(term)]
