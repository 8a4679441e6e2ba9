"""Exact type checks, compiled from the annotations of a rule's parameters."""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any, Literal, TypeAliasType, get_args, get_origin

from exactstat.proofs.core.kernel.claims import Claim, require_valid

type Predicate = Callable[[Any], bool]


@cache
def compile_type_check(annotation: Any) -> Predicate:
    """Return a predicate for exactly the type `annotation`: a subclass fails, and a `bool` is no `int`."""
    if isinstance(annotation, TypeAliasType):
        return compile_type_check(annotation.__value__)
    origin, parameters = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return lambda value: type(value) is str and value in parameters
    if origin is not tuple:
        return lambda value: type(value) is annotation
    if parameters[-1] is ...:
        check_item = compile_type_check(parameters[0])
        return lambda value: type(value) is tuple and all(map(check_item, value))
    checks = [compile_type_check(parameter) for parameter in parameters]
    return lambda value: (
        type(value) is tuple
        and len(value) == len(checks)
        and all(check(item) for check, item in zip(checks, value, strict=True))
    )


def require_type(name: str, value: object, annotation: Any) -> None:
    require_valid(compile_type_check(annotation)(value), "{!r} does not have the type {}.", name, annotation)


@cache
def _get_parameters(rule: Callable[..., Claim]) -> list[tuple[str, Any, bool]]:
    """Return the name and annotation of each parameter after `premises`, and whether it is variadic."""
    parameters = signature(rule).parameters
    start = list(parameters).index("premises") + 1
    return [(p.name, p.annotation, p.kind is p.VAR_POSITIONAL) for p in list(parameters.values())[start:]]


def check_argument_types(rule: Callable[..., Claim], arguments: tuple[object, ...]) -> None:
    """Reject `arguments` unless they match the annotated parameters of `rule` in number and type."""
    parameters = _get_parameters(rule)
    if parameters and parameters[-1][2]:
        parameters = parameters[:-1] + parameters[-1:] * (len(arguments) - len(parameters) + 1)
    require_valid(
        len(arguments) == len(parameters), "got {} arguments, expected {}.", len(arguments), len(parameters)
    )
    for (name, annotation, _), argument in zip(parameters, arguments, strict=False):
        require_type(name, argument, annotation)
