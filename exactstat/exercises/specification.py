"""Parse and validate exercise options: the design, the value ranges and the test's conclusion."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from exactstat.arithmetic.parsing import normalize_minus_signs, quote_text
from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational, Value
from exactstat.data.table import read_table
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.exercises.stories import STORIES, Story, StoryVariable, normalize_label, parse_story

MODELS = ("one-way", "blocks", "regression")
KINDS = (*MODELS, "table")
CONCLUSIONS = ("reject", "retain")
SLOPE_SIGNS = {"positive": 1, "negative": -1}

MAX_VARIANT_COUNT = 2000
MAX_GROUP_COUNT = 10
MAX_OBSERVATION_COUNT = 200
MAX_ABSOLUTE_VALUE = 100_000
MAX_SEED = 10**18

type Bounds = tuple[int, int]


@dataclass(frozen=True)
class ExerciseSpec:
    model: str
    story: Story
    levels: Sequence[str]
    group_sizes: Sequence[int]
    """The size of each group. A regression has one group."""
    slope_signs: Sequence[int]
    """The sign of each predictor's coefficient."""
    response_range: Bounds
    x_range: Bounds
    alpha: Value
    conclusions: Sequence[str]
    is_table: bool
    mean_ranks: Sequence[int]
    """The rank of each group's mean, from 0, or empty if any order will do."""

    @property
    def n(self) -> int:
        return sum(self.group_sizes)

    @property
    def df_effect(self) -> int:
        return len(self.slope_signs) or len(self.group_sizes) - 1

    @property
    def df_error(self) -> int:
        df_blocks = self.group_sizes[0] - 1 if self.model == "blocks" else 0
        return self.n - 1 - self.df_effect - df_blocks

    @property
    def explanatory_variables(self) -> Sequence[StoryVariable]:
        if self.model == "regression":
            return self.story.predictors[: len(self.slope_signs)]
        return [self.story.factor, self.story.block] if self.model == "blocks" else [self.story.factor]

    @property
    def formula(self) -> str:
        terms = [variable.formula_name for variable in self.explanatory_variables]
        if not all(level[0].isalpha() for level in self.levels):
            terms[0] = f"C({terms[0]})"
        return f"{self.story.response.formula_name} ~ {' + '.join(terms)}"


def parse_exercise_spec(
    kind: str,
    *,
    alpha: Value,
    model: str | None = None,
    groups: Any = None,
    size: Any = None,
    predictors: Any = None,
    slopes: Any = None,
    range: Any = None,
    x_range: Any = None,
    conclusion: str | None = None,
    story: str | None = None,
    response: str | None = None,
    factor: str | None = None,
    block: str | None = None,
    order: str | None = None,
) -> ExerciseSpec:
    if kind != "table" and model is not None:
        raise InputError(
            f"--model {quote_text(str(model))} applies only to a table exercise, not to a {kind} one."
        )
    model = validate_choice(model or "one-way", MODELS, "--model") if kind == "table" else kind
    is_regression = model == "regression"
    for option, option_value, is_applicable in (
        ("--groups", groups, not is_regression),
        ("--order", order, not is_regression),
        ("--factor", factor, not is_regression),
        ("--block", block, model == "blocks"),
        ("--predictors", predictors, is_regression),
        ("--slopes", slopes, is_regression),
        ("--x-range", x_range, is_regression),
    ):
        if option_value is not None and not is_applicable:
            raise InputError(f"{option} does not apply to a {model} exercise. Remove it.")
    check_alpha(alpha)

    levels, sizes = (
        ([], [_parse_regression_size(size)]) if is_regression else _parse_groups(model, groups, size)
    )
    predictor_variables, signs = _parse_predictors(predictors, slopes) if is_regression else ((), [])
    names_by_role = {"response": response, "factor": factor, "block": block}
    spec = ExerciseSpec(
        model,
        _build_story(story, names_by_role, predictor_variables, is_simple_regression=len(signs) == 1),
        levels,
        sizes,
        signs,
        parse_bounds((10, 99) if range is None else range, "--range"),
        parse_bounds((1, 20) if x_range is None else x_range, "--x-range"),
        alpha,
        CONCLUSIONS if conclusion is None else [validate_choice(conclusion, CONCLUSIONS, "--conclusion")],
        is_table=kind == "table",
        mean_ranks=parse_mean_order(order, levels),
    )
    if spec.n > MAX_OBSERVATION_COUNT:
        raise InputError(f"--size asks for {spec.n} observations, and the limit is {MAX_OBSERVATION_COUNT}.")
    check_unique_names(
        [variable.name for variable in (spec.story.response, *spec.explanatory_variables)], "variables"
    )
    return spec


def check_alpha(alpha: Value) -> Value:
    if not Rational(1, 10_000) <= alpha <= Rational(1, 4):
        raise InputError(f"--alpha must be from 0.0001 to 0.25 in an exercise, not {round_value(alpha, 6)}.")
    return alpha


def parse_mean_order(order: str | None, levels: Sequence[str]) -> list[int]:
    """Return the rank of each of `levels` in `order`: `increasing`, `decreasing`, `B < A = C` or `A > B`."""
    if order is None:
        return []
    if order in ("increasing", "decreasing"):
        return sorted(range(len(levels)), reverse=order == "decreasing")
    tied_groups = [
        list(map(str.strip, text.split("="))) for text in order.split(">" if ">" in order else "<")
    ]
    if len(tied_groups) < 2 or sorted([*names for names in tied_groups]) != sorted(levels):
        raise InputError(
            f"--order takes increasing, decreasing, or each of {format_list(levels)} once, as in "
            f"{quote_text(' < '.join(reversed(levels)))}, not {quote_text(order)}."
        )
    ascending_groups = tied_groups[::-1] if ">" in order else tied_groups
    ranks = {name: rank for rank, names in enumerate(ascending_groups) for name in names}
    return [ranks[level] for level in levels]


def parse_integer_option(option_value: Any, option: str, minimum: int, maximum: int) -> int:
    text = normalize_minus_signs(str(option_value)).strip()
    if not re.fullmatch(r"[+-]?[0-9]{1,30}", text) or not minimum <= int(text) <= maximum:
        raise InputError(
            f"{option} takes a whole number from {minimum:,} to {maximum:,}, not {quote_text(text)}."
        )
    return int(text)


def _parse_groups(model: str, groups: Any, size: Any) -> tuple[Sequence[str], Sequence[int]]:
    default_size = 4 if model == "blocks" else 5
    sizes = [
        parse_integer_option(item, "--size", 2, MAX_OBSERVATION_COUNT)
        for item in split_items(size, default_size)
    ]
    group_names = split_items(groups, len(sizes) if len(sizes) > 1 else 3)
    if len(group_names) == 1:
        group_names = list(
            ascii_uppercase[: parse_integer_option(group_names[0], "--groups", 2, MAX_GROUP_COUNT)]
        )
    if len(group_names) > MAX_GROUP_COUNT:
        raise InputError(f"--groups names {len(group_names)} groups, and the limit is {MAX_GROUP_COUNT}.")
    levels = check_levels([normalize_label(name, "--groups") for name in group_names], "--groups")

    if len(sizes) == 1:
        return levels, sizes * len(levels)
    if model == "blocks":
        raise InputError(f"--size is the number of blocks, so it takes one number, not {len(sizes)}.")
    if len(sizes) != len(levels):
        raise InputError(f"--size lists {len(sizes)} sizes for {len(levels)} groups. Give one for each.")
    return levels, sizes


def check_levels(levels: list[str], option: str) -> list[str]:
    """Reject repeated `levels`, and any that the data parser would alter: NA is missing, and 1.0 is 1."""
    check_unique_names(levels, f"of the {option}")
    column = read_table({"group": levels}).get_column("group")
    non_missing_rows = None if column.missing is None else (~column.missing).nonzero()[0]
    parsed_levels = column.to_factor(non_missing_rows).levels
    for level in levels:
        if level not in parsed_levels:
            raise InputError(
                f"{option} cannot use the name {level!r}: in a data file it is read as a missing value "
                "or as another group. Choose another name."
            )
    return levels


def _parse_regression_size(size: Any) -> int:
    return parse_integer_option(8 if size is None else size, "--size", 4, MAX_OBSERVATION_COUNT)


def _parse_predictors(predictors: Any, slopes: Any) -> tuple[tuple[StoryVariable, ...], list[int]]:
    """Return the variables that `predictors` names (none if it is a count), and the signs of `slopes`."""
    signs = [
        SLOPE_SIGNS[validate_choice(item, list(SLOPE_SIGNS), "--slopes")]
        for item in split_items(slopes, "positive")
    ]
    items = split_items(predictors, len(signs))
    is_count = len(items) == 1 and re.fullmatch(r"[+-]?[0-9.]+", items[0])
    count = parse_integer_option(items[0] if is_count else len(items), "--predictors", 1, 2)
    if len(signs) > count:
        raise InputError(
            f"--slopes lists {len(signs)} signs, but --predictors is {count}. Give one for each."
        )
    variables = () if is_count else tuple(StoryVariable.parse_label(item, "--predictors") for item in items)
    return variables, signs * (count // len(signs))


def _build_story(
    text: str | None,
    names: dict[str, str | None],
    predictors: tuple[StoryVariable, ...],
    is_simple_regression: bool,
) -> Story:
    overrides: dict[str, Any] = {
        role: StoryVariable.parse_label(name, f"--{role}") for role, name in names.items() if name is not None
    }
    if predictors:
        overrides["predictors"] = predictors
    # The default story would not match user-defined variables.
    story = parse_story(text) if text is not None else Story("") if overrides else STORIES["garden"]
    if is_simple_regression and story.predictors == Story.predictors:
        story = replace(story, predictors=(StoryVariable("x"),))
    return replace(story, **overrides)


def parse_bounds(option_value: Any, option: str) -> Bounds:
    parts = option_value
    if isinstance(option_value, str):
        text = normalize_minus_signs(option_value).strip()
        parts = re.split(r"\s*(?:\.\.|,|:|to|(?<=[0-9])\s*-)\s*|\s+", text, maxsplit=1)
    endpoints = split_items(parts, "")
    if len(endpoints) != 2:
        raise InputError(
            f"{option} takes a minimum and a maximum, as in 10..99, not {quote_text(str(option_value))}."
        )
    low, high = (
        parse_integer_option(endpoint, option, -MAX_ABSOLUTE_VALUE, MAX_ABSOLUTE_VALUE)
        for endpoint in endpoints
    )
    if high - low < 2:
        raise InputError(f"{option} is {low}..{high}, but the maximum must exceed the minimum by 2 or more.")
    return low, high


def split_items(option_value: Any, default: int | str) -> list[str]:
    """Return the items of a list or of comma-separated text. A comma inside brackets does not separate."""
    option_value = default if option_value is None else option_value
    if isinstance(option_value, str):
        option_value = re.split(r",(?![^(]*\)|[^[]*\])", option_value)
    items = (
        [str(item).strip() for item in option_value]
        if isinstance(option_value, Iterable)
        else [str(option_value)]
    )
    return items or [""]


def validate_choice(value: str, choices: Sequence[str], option: str) -> str:
    if value not in choices:
        raise InputError(
            f"{option} cannot be {quote_text(str(value))}. {suggest_choices(str(value), choices)}"
        )
    return value


def check_unique_names(names: Sequence[str], description: str) -> None:
    for index, name in enumerate(names):
        if name.casefold() in map(str.casefold, names[:index]):
            raise InputError(f"Two {description} are called {name!r}. Give each its own name.")
