"""Load a template, and run the commands that it names through their public functions."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from exactstat.api.anova import anova
from exactstat.api.distributions import CriticalValueResult, PublicDistribution, TailResult
from exactstat.api.estimability import estimable
from exactstat.api.power import PowerResult
from exactstat.api.regression import regress
from exactstat.api.result import Result, WorkedResult
from exactstat.api.solve import SolveResult
from exactstat.api.sources import load_source
from exactstat.api.specification import parse_alpha
from exactstat.api.t_tests import ttest
from exactstat.api.variance import variance
from exactstat.arithmetic.parsing import quote_text
from exactstat.data.table import Table
from exactstat.distributions import parse_distribution
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.exercises.specification import MAX_SEED, parse_integer_option
from exactstat.exercises.templates.bundled import is_kind_name, load_bundled_template
from exactstat.exercises.templates.datasets import load_variant_data
from exactstat.exercises.templates.model import (
    Settings,
    SettingValue,
    Template,
    TemplateError,
    TemplateLine,
    TemplateSetting,
)
from exactstat.exercises.templates.parser import parse_template
from exactstat.exercises.templates.quantities import CommandOutput
from exactstat.exercises.templates.records import describe_choices
from exactstat.exercises.templates.variants import TemplateVariant


def load_template(source: object) -> Template:
    """Load the template at the path `source`, or in `source` if that is text with a line break."""
    if isinstance(source, Template):
        return source
    document = load_source(source, None, "the template")
    return parse_template(document.text or "", document.name, document.path)


@contextmanager
def open_exercise(kind: object, options: Mapping[str, Any]) -> Iterator[Template]:
    """Load the built-in `kind` with those `options` that are not None, or else the template `kind`.

    The user never sees the text of a built-in kind, so its errors inside the context get no line number.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(kind, str) and is_kind_name(kind):
        if "alpha" in options:
            options["alpha"] = repr(parse_alpha(options["alpha"]))
        try:
            yield load_bundled_template(kind, options)
        except TemplateError as error:
            raise InputError(error.reason) from None
    else:
        reject_kind_options(options)
        yield load_template(kind)


def reject_kind_options(options: Mapping[str, Any]) -> None:
    if names := [name.replace("_", "-") for name, value in options.items() if value is not None]:
        raise InputError(f"--{names[0]} applies to a built-in kind. For a template, set it in the header.")


def resolve_seed(template: Template, seed: int | str | None) -> int | None:
    """Parse `seed`, or else the seed in the header of `template`. Return None if there is neither."""
    if seed is not None:
        return parse_integer_option(seed, "--seed", 0, MAX_SEED)
    if template.seed is None:
        return None
    with template.seed.line.locate_errors():
        return parse_integer_option(template.seed.get_text("seed"), "seed", 0, MAX_SEED)


def instantiate_template(template: Template, seed: int, count: int = 1) -> list[TemplateVariant]:
    """Return variants 1 to `count` of `template`. `seed` matters only if `template.is_random`."""
    return [
        TemplateVariant(template, number, datasets, run_template_command)
        for number, datasets in enumerate(load_variant_data(template, seed, count), 1)
    ]


def _parse_givens(givens: SettingValue) -> list[tuple[str, Any]]:
    """Parse a mapping, or text such as `SST=460 n=35`."""
    if isinstance(givens, Mapping):
        return list(givens.items())
    assignments = [
        item.partition("=") for item in (givens.split() if isinstance(givens, str) else map(str, givens))
    ]
    if invalid_names := [name for name, _, value in assignments if not value]:
        raise InputError(f"{quote_text(invalid_names[0])} in givens is not NAME=VALUE, as in SST=460.")
    return [(name, value) for name, _, value in assignments]


def _solve_givens(model: str, givens: SettingValue, alpha: str = "0.05") -> SolveResult:
    result = SolveResult(model, _parse_givens(givens), alpha)
    if result.status:
        raise InputError(f"The givens {format_list(result.clash)} contradict each other.")
    return result


def _compute_power(
    model: str, givens: SettingValue, alpha: str = "0.05", alternative: str = "two-sided"
) -> PowerResult:
    return PowerResult(model, _parse_givens(givens), alpha, alternative)


def _compute_tail(distribution: str, x: str) -> TailResult:
    return PublicDistribution(parse_distribution(distribution)).tail(x)


def _compute_critical_value(distribution: str, alpha: str = "0.05") -> CriticalValueResult:
    return PublicDistribution(parse_distribution(distribution)).critical(alpha)


# The options of a command are the parameters of its function, and its quantities are the keys of its JSON.
_COMMANDS: Mapping[str, Callable[..., Result]] = {
    "anova": anova,
    "regress": regress,
    "variance": variance,
    "ttest": ttest,
    "estimable": estimable,
    "power": _compute_power,
    "solve": _solve_givens,
    "tail": _compute_tail,
    "critical": _compute_critical_value,
}


def run_template_command(settings: Settings, table: Table | None, line: TemplateLine) -> CommandOutput:
    if "command" not in settings:
        raise line.make_error(f"No command is set. Add one to the header: {format_list(_COMMANDS, 'or')}.")
    command = settings["command"].get_text("command")
    if (function := _COMMANDS.get(command)) is None:
        raise settings["command"].line.make_error(
            f"A template cannot use the command {quote_text(command)}. {suggest_choices(command, _COMMANDS)}"
        )
    parameters = {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }
    arguments: dict[str, Any] = {"data": table} if table is not None and "data" in parameters else {}
    for name, setting in settings.items():
        if name in parameters:
            arguments[name] = _convert_argument(name, setting, parameters[name])
        elif name not in ("command", "alpha", "formula"):
            raise setting.line.make_error(
                f"{command} has no option {name!r}. {describe_choices(name, list(parameters))}"
            )

    required_names = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    if missing_names := [name for name in required_names if name not in arguments]:
        raise settings["command"].line.make_error(f"{command} needs {format_list(missing_names)}.")
    try:
        result = function(**arguments)
        alpha = parse_alpha(settings["alpha"].value if "alpha" in settings else "0.05")
    except InputError as error:
        raise _find_faulty_setting(settings, str(error)).line.make_error(str(error)) from None
    analysis = getattr(result, "_analysis", None)
    if analysis is not None and analysis.fit.model.response.is_symbolic:
        raise line.make_error("The response has symbols, and a template needs numbers.")
    return CommandOutput(
        result._build_record(),
        alpha,
        analysis,
        arguments["model"] if command == "solve" else None,
        build_steps=result.steps if isinstance(result, WorkedResult) else None,
    )


def _convert_argument(name: str, setting: TemplateSetting, parameter: inspect.Parameter) -> Any:
    """Return a flag as a bool. Only a parameter that is not declared as one value may get a list."""
    if isinstance(parameter.default, bool):
        return setting.get_flag(name)
    annotation = str(parameter.annotation)
    if isinstance(setting.value, Mapping) and name not in ("givens", "predict"):
        raise setting.line.make_error(f"{name} takes text, not a mapping. Put quotes around the value.")
    return setting.value if re.search("Sequence|SettingValue|Any", annotation) else setting.get_text(name)


def _find_faulty_setting(settings: Settings, message: str) -> TemplateSetting:
    """Return the last setting whose name, or a quoted part of whose value, is in `message`; or the last."""
    quoted_texts = re.findall(r"'([^']+)'", message)[:1]

    def rank_setting(name: str) -> tuple[bool, int]:
        is_quoted = any(text in str(settings[name].value) for text in quoted_texts)
        return is_quoted or f"--{name.replace('_', '-')} " in message, settings[name].line.number

    return settings[max(settings, key=rank_setting)]
