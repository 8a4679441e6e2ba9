"""Generate the data of any kind of exercise from its options, which are those of the `exercise` command."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from exactstat.arithmetic.parsing import to_probability
from exactstat.arithmetic.value import Rational
from exactstat.errors import InputError, format_list
from exactstat.exercises.factorial_specification import (
    FACTORIAL_DEFAULTS,
    FactorialSpec,
    parse_factorial_spec,
)
from exactstat.exercises.generators.factorials import generate_factorial_samples
from exactstat.exercises.generators.samples import GeneratedSample
from exactstat.exercises.generators.variants import generate_variants
from exactstat.exercises.specification import KINDS, ExerciseSpec, parse_exercise_spec, validate_choice
from exactstat.exercises.stories import StoryVariable

ALL_KINDS = (*KINDS, *FACTORIAL_DEFAULTS)


@dataclass(frozen=True)
class GeneratedData:
    columns: Mapping[str, Sequence[str]]
    """The cells by column name. The response is last."""
    labels: Mapping[str, str]
    """Each column's name, with its unit."""
    factor_names: Sequence[str]
    analysis_options: Mapping[str, str]
    """The command, the formula and the options under which the answers are clean."""
    texts: Mapping[str, str]
    """The text of each placeholder that starts with `story`."""
    givens: Sequence[str] = ()
    """For an incomplete table, the cells that the student is shown in place of the data."""


def generate_data(options: Mapping[str, Any], count: int, seed: int) -> list[GeneratedData]:
    """Generate `count` data sets. `options` has `kind` and `alpha`, and may have the others."""
    keywords = {name.replace("-", "_"): value for name, value in options.items()}
    kind = validate_choice(keywords.pop("kind", ""), ALL_KINDS, "The kind")
    parse_spec: Callable[..., Any] = parse_exercise_spec if kind in KINDS else parse_factorial_spec
    option_names = list(inspect.signature(parse_spec).parameters)[1:]
    for name, value in keywords.items():
        if name not in option_names:
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to a {kind} exercise. "
                f"Its options are {format_list(option_names, max_count=len(option_names))}."
            )
        if name in ("alpha", "story", "response", "factor", "block", "order") and not isinstance(value, str):
            raise InputError(f"--{name} takes one value, not a list or a mapping.")
    alpha_text = keywords["alpha"]
    spec = parse_spec(kind, **keywords | {"alpha": Rational(to_probability(alpha_text))})
    if isinstance(spec, FactorialSpec):
        samples = generate_factorial_samples(spec, count, seed)
        return [_build_factorial_data(spec, sample, alpha_text) for sample in samples]
    return [
        _build_single_test_data(spec, variant.sample, variant.givens, alpha_text)
        for variant in generate_variants(spec, count, seed)
    ]


def _build_single_test_data(
    spec: ExerciseSpec, sample: GeneratedSample, givens: Sequence[str], alpha_text: str
) -> GeneratedData:
    explanatory: Sequence[Sequence[object]] = sample.predictors
    if spec.levels:
        explanatory = [
            [level for level, size in zip(spec.levels, spec.group_sizes, strict=True) for _ in range(size)],
            [f"{spec.story.block.name} {index + 1}" for size in spec.group_sizes for index in range(size)],
        ]
    variables, story = spec.explanatory_variables, spec.story
    columns = {**dict(zip(variables, explanatory, strict=False)), story.response: sample.response}
    texts = {"story": story.description, "story.response": str(story.response)} | _describe_design(spec)
    if spec.levels:
        texts |= {"story.factor": story.factor.name}
    return GeneratedData(
        *_format_columns(columns),
        [variable.name for variable in variables] if spec.levels else [],
        {"command": "anova" if spec.levels else "regress", "formula": spec.formula, "alpha": alpha_text},
        texts,
        givens,
    )


def _describe_design(spec: ExerciseSpec) -> dict[str, str]:
    response, variables = spec.story.response, spec.explanatory_variables
    hypothesis = f"the mean {response.name} is the same for every {variables[0].name}"
    if spec.model == "regression":
        # How many predictors there are may be one of the blanks.
        predictors = "one or more predictors" if spec.is_table else format_list(map(str, variables))
        design = f"Consider the linear regression of {response} on {predictors}, with an intercept."
        hypothesis = (
            "the slope is zero" if len(variables) == 1 and not spec.is_table else "every slope is zero"
        )
    elif spec.model == "blocks":
        design = (
            f"There is one observation of {response} for each combination of {variables[0]} "
            f"(the treatments) and {variables[1]} (the blocks)."
        )
    else:
        design = f"The aim is to compare the mean {response} from one {variables[0]} to another."
    return {"story.design": design, "story.hypothesis": hypothesis}


def _build_factorial_data(spec: FactorialSpec, sample: GeneratedSample, alpha_text: str) -> GeneratedData:
    columns: dict[StoryVariable, Sequence[object]] = {
        factor: [spec.levels[axis][row[axis]] for row in spec.iterate_rows()]
        for axis, factor in enumerate(spec.factors)
    }
    options = {"command": "anova", "formula": spec.formula, "alpha": alpha_text}
    if spec.random_factor_names:
        options["random"] = ",".join(spec.random_factor_names)
    story = spec.story
    return GeneratedData(
        *_format_columns(columns | {story.response: sample.response}),
        [factor.name for factor in spec.factors],
        options,
        {
            "story": story.description,
            "story.response": str(story.response),
            "story.design": _describe_factorial(spec),
        },
    )


def _describe_factorial(spec: FactorialSpec) -> str:
    names, response = list(map(str, spec.factors)), spec.story.response
    observations = f"There are {spec.replicate_count} observations of {response}"
    if spec.is_nested:
        return (
            f"The design is nested, with {' within '.join(reversed(names))}. The levels of {names[0]} are "
            f"fixed, and the others are random. {observations} in each cell."
        )
    if spec.replicate_count == 1:
        pooled = "the interactions" + (
            "" if spec.max_unreplicated_order == 1 else " of three or more factors"
        )
        return (
            f"There is one observation of {response} for each combination of {format_list(names)}. "
            f"Use {pooled} as the error."
        )
    return f"{observations} for each combination of {format_list(names)}."


def _format_columns(
    columns: Mapping[StoryVariable, Sequence[object]],
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the cells and the label of each column, by name."""
    cells = {variable.name: list(map(str, column)) for variable, column in columns.items()}
    return cells, {variable.name: str(variable) for variable in columns}
