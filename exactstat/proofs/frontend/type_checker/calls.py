"""Putting values in for symbols, as in S(b) and at the bar that follows a derivative."""

from collections.abc import Callable, Collection, Iterable, Sequence, Set
from dataclasses import fields, replace
from functools import cache
from itertools import islice
from typing import Any

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.terms import (
    ONE,
    Definition,
    DefinitionReference,
    DerivedForm,
    Expectation,
    Summation,
    Symbol,
    SymbolReference,
    Term,
)
from exactstat.proofs.core.language.traversal import iterate_source_terms, iterate_subterms
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import Identifier, SymbolTable, build_labelled_name, parse_identifier
from exactstat.proofs.frontend.type_checker.scripts import apply_scripts, check_name
from exactstat.proofs.frontend.type_checker.syntax import is_simple, unwrap_brackets
lazy from exactstat.proofs.frontend.type_checker.expressions import Factor, TypeChecker

MAX_FUNCTION_NODE_COUNT = 2000


def check_labelled_call(checker: TypeChecker, identifier: Identifier, rest: list[Factor]) -> Term | None:
    """Return the term for a name whose brackets are part of it, as in SE[b_1] and SSE(R)."""
    node = rest[0][1] if rest and not rest[0][0] else None
    brackets = _get_brackets(node)
    name = brackets and build_labelled_name(identifier, brackets.items)
    term = checker.find_term(name, identifier.location) if name else None
    if term:
        rest.pop(0)
    if term and isinstance(node, tree.Scripted):
        return apply_scripts(checker, term, node.subscript, node.superscripts, bracketed=True)
    return term


def check_call(checker: TypeChecker, identifier: Identifier, rest: list[Factor]) -> Term:
    """A name with the arguments that follow it, if it takes any."""
    source_node = rest[0][1] if rest and not rest[0][0] else None
    brackets = _get_brackets(source_node)
    function = (
        checker.table.functions.get(identifier.name) if brackets and not identifier.superscripts else None
    )
    checked_term = DefinitionReference(function) if function else check_name(checker, identifier)
    if brackets is None:
        return checked_term
    items, named = brackets.items, _find_definition(checked_term)
    if identifier.base in ("E", "V") and not (
        identifier.accents or identifier.subscript or identifier.superscripts
    ):
        _reject_moment_call(checker, identifier.base, brackets)
    if named is None:
        return checked_term
    name, parameters = named.definition.name, named.definition.parameters
    if not parameters:
        _reject_function_call(checker, named, brackets)
        return checked_term
    if checked_term is not named or brackets.bracket != "(":
        reason = (
            f"{name} is a function. Write {name}(...) with any scripts after it, or \\cdot for a product."
        )
        raise MathError(reason, brackets.location)
    if len(items) != len(parameters):
        raise MathError(
            f"{name} is defined with {len(parameters)} arguments, but has {len(items)} here.",
            brackets.location,
        )
    rest.pop(0)
    # A function with no sum or definition in it cannot capture the index of an argument, as in h(x_i).
    body = named.definition.body
    is_plain = not any(
        isinstance(part, Summation | DefinitionReference) for part in iterate_source_terms([body])
    )
    values = check_argument_values(checker, parameters, items, allows_indices=is_plain)
    call = DerivedForm(
        "call",
        (named, *values.values()),
        _substitute_symbols(checker, body if is_plain else named, values, brackets.location),
    )
    if isinstance(source_node, tree.Scripted):
        return apply_scripts(checker, call, source_node.subscript, source_node.superscripts, bracketed=True)
    return call


def takes_arguments(checker: TypeChecker, identifier: Identifier) -> bool:
    return identifier.name in checker.table.functions


def _find_definition(checked_term: Term) -> DefinitionReference | None:
    """Return the definition that `checked_term` wraps in bars, subscripts or superscripts."""
    while checked_term.parts and not isinstance(checked_term, DefinitionReference):
        checked_term = (
            checked_term.operands[0] if isinstance(checked_term, DerivedForm) else checked_term.parts[0]
        )
    return checked_term if isinstance(checked_term, DefinitionReference) else None


def _get_brackets(node: tree.Node | Identifier | None) -> tree.Bracketed | None:
    enclosed = node.base if isinstance(node, tree.Scripted) else node
    return (
        enclosed if isinstance(enclosed, tree.Bracketed) and enclosed.bracket in ("(", "[", "\\{") else None
    )


def _check_trial_arguments(checker: TypeChecker, brackets: tree.Bracketed) -> list[Term]:
    """Type-check the contents of `brackets` tentatively; return nothing if that is not yet possible."""
    try:
        return (
            [] if checker.is_trial else [checker.create_trial().check_term(item) for item in brackets.items]
        )
    except MathError:
        return []


def _reject_moment_call(checker: TypeChecker, letter: str, brackets: tree.Bracketed) -> None:
    """V(y) may be meant as a variance, though V is also a matrix."""
    reason = f"{letter} is declared, so it is no function. Use another letter, or write \\cdot."
    checker.choices.record_ambiguity(Ambiguity.DECLARED_FUNCTION_NAME, brackets.location)
    is_like_a_call = brackets.bracket != "(" or all(map(is_simple, brackets.items))
    if is_like_a_call and any(value.random_symbols for value in _check_trial_arguments(checker, brackets)):
        raise MathError(reason, brackets.location)


def _reject_function_call(checker: TypeChecker, named: DefinitionReference, brackets: tree.Bracketed) -> None:
    """Q(0), H(λ) and Q(b + h) may be meant as values of a function, while H(y) and k_i(x_i) are products."""
    name = named.definition.name.bind_indices(index.name for index in named.indices)
    reason = f"{name} is not a function. Define {name}(...) to make it one, or write \\cdot."
    values = _check_trial_arguments(checker, brackets)
    if checker.table.is_inferred and named.definition.name.base in GREEK:
        return
    if not values or (named.indices and any(value.free_indices for value in values)):
        return
    if all(map(is_simple, brackets.items)):
        # One name is no argument unless the definition rests on something of its shape: b₁(x̄) is a product.
        shapes = {symbol.shape for symbol in named.symbols}
        is_factor = not values[1:] and parse_identifier(brackets.items[0]) and values[0].shape not in shapes
        if not is_factor and (named.is_scalar or (len(values) == 1 and values[0].is_scalar)):
            raise MathError(reason, brackets.location)
        checker.choices.record_ambiguity(Ambiguity.DECLARED_FUNCTION_NAME, brackets.location)
        return
    members = (
        part for part in iterate_source_terms([named.definition.body]) if isinstance(part, SymbolReference)
    )
    variables = [part for part in members if not part.random_symbols and part.shape[1] == ONE]
    if named.is_scalar and any(_may_stand_for(value, part) for value in values for part in variables):
        checker.choices.record_ambiguity(Ambiguity.FUNCTION_VALUE, brackets.location)


def _may_stand_for(value: Term, variable: SymbolReference) -> bool:
    is_mentioned = any(_is_one_of(part, variable.symbols) for part in iterate_source_terms([value]))
    return not value.free_indices and value.shape == variable.shape and (is_mentioned or not value.is_scalar)


def reject_function_value(checker: TypeChecker, group: Term, rest: list[Factor]) -> None:
    """(f + g)(a) and (∂Q/∂b)(0) may be values at a point."""
    brackets = _get_brackets(rest[0][1]) if rest and not rest[0][0] else None
    if brackets is None:
        return
    reason = "These brackets may hold a factor or a point. Write \\cdot, or f(a) + g(a)."
    shown = list(iterate_source_terms([group]))
    called = {part.operands[0] for part in shown if isinstance(part, DerivedForm) and part.kind == "call"}
    if any(
        isinstance(part, DefinitionReference) and part.definition.parameters and part not in called
        for part in shown
    ):
        raise MathError(reason, brackets.location)
    if isinstance(group, DerivedForm) and group.kind == "derivative":
        reject_evaluation_point(checker, rest)


def reject_evaluation_point(checker: TypeChecker, rest: list[Factor]) -> None:
    """Brackets after ∂Q/∂b may hold a factor, or the point at which it is taken."""
    match rest:
        case [("", tree.Bracketed(bracket="(") as brackets), *_]:
            reason = "This may be a factor or a point. Write \\cdot, or a bar as in |_{b = 0}."
            if all(map(is_simple, brackets.items)):
                raise MathError(reason, brackets.location)
            checker.choices.record_ambiguity(Ambiguity.FUNCTION_VALUE, brackets.location)


def reject_derivative_at_point(
    checker: TypeChecker, node: tree.Node, body: Term, symbols: Set[Symbol], fixed: Set[Definition]
) -> None:
    """Books write ∂S(b)/∂β for the derivative at b, which is not the derivative of the constant S(b)."""

    def get_arguments(part: Term) -> dict[Symbol, Term]:
        match part:
            case DerivedForm(kind="call", operands=(DefinitionReference(definition=definition), *values)):
                if symbols & set(definition.parameters):
                    return dict(zip(definition.parameters, values, strict=True))
        return {}

    reached = _collect_subterms(body, fixed, lambda part: get_arguments(part).values() or part.parts)
    reason = "This may be a derivative at a point. Write that with a bar, as in |_{b = 0}."
    if any(map(get_arguments, reached)) and not any(_is_one_of(part, symbols) for part in reached):
        raise MathError(reason, node.location)
    if any(v.symbols & symbols and not _is_one_of(v, {s}) for s, v in get_arguments(body).items()):
        checker.choices.record_ambiguity(Ambiguity.FUNCTION_VALUE, node.location)


def _is_one_of(part: Term, symbols: Set[Symbol]) -> bool:
    return isinstance(part, SymbolReference) and part.symbol in symbols


def _collect_subterms(
    body: Term, stops: Set[Definition], get_subterms: Callable[[Term], Iterable[Term]]
) -> set[Term]:
    """Collect the subterms of `body`, without entering the definitions in `stops`."""
    reached, waiting = {body}, [body]
    while waiting:
        part = waiting.pop()
        if not (isinstance(part, DefinitionReference) and part.definition in stops):
            waiting += set(get_subterms(part)) - reached
            reached.update(get_subterms(part))
    return reached


def check_evaluation(checker: TypeChecker, body: Term, bar: tree.Scripted) -> Term:
    """A derivative at the point that the subscript of its bar gives."""
    source_node = bar.subscript and bar.subscript.formula
    items = source_node.items if isinstance(source_node, tree.Bracketed) else (source_node,)
    pairs = [item.sides for item in items if isinstance(item, tree.Chain) and item.relations == ("=",)]
    if len(pairs) < len(items) or not (isinstance(body, DerivedForm) and body.kind == "derivative"):
        raise MathError("This bar is read only after a derivative, as in |_{b = 0}.", bar.location)
    symbols = check_parameters(checker, [left for left, _ in pairs])
    values = check_argument_values(checker, symbols, [right for _, right in pairs])
    if find_fixed_data(checker.table, body, symbols, bar.location):
        checker.choices.record_ambiguity(Ambiguity.FUNCTION_VALUE, bar.location)
    return evaluate_at(checker, body, values, bar.location)


def evaluate_at(
    checker: TypeChecker, body: Term, values: dict[Symbol, Term], location: SourceLocation
) -> Term:
    shown = [part for symbol, value in values.items() for part in (SymbolReference(symbol), value)]
    return DerivedForm("at", (body, *shown), _substitute_symbols(checker, body, values, location))


def check_parameters(checker: TypeChecker, nodes: Sequence[tree.Node]) -> tuple[Symbol, ...]:
    symbols: list[Symbol] = []
    for node in nodes:
        match checker.check_term(unwrap_brackets(node)):
            case SymbolReference(symbol=symbol, indices=()) if not symbol.is_random and symbol not in symbols:
                symbols.append(symbol)
            case _:
                raise MathError("Each variable here must be a different declared constant.", node.location)
    return tuple(symbols)


def check_argument_values(
    checker: TypeChecker,
    symbols: Sequence[Symbol],
    nodes: Sequence[tree.Node],
    *,
    allows_indices: bool = False,
) -> dict[Symbol, Term]:
    values = {}
    for symbol, node in zip(symbols, nodes, strict=True):
        value = values[symbol] = checker.check_side(node)
        if (value.free_indices and not allows_indices) or not all(
            map(checker.solver.unify_sizes, value.shape, symbol.shape, strict=True)
        ):
            raise MathError(f"This must have the shape of {symbol.name}, and no free index.", node.location)
    return values


def find_fixed_data(
    table: SymbolTable, body: Term, symbols: Collection[Symbol], location: SourceLocation
) -> frozenset[Definition]:
    """The data, such as y := Xβ + ε, that stay as they are while these parameters vary in a formula."""
    models = {model for model in table.models if not model.body.symbols.isdisjoint(symbols)}
    errors = frozenset().union(*(model.body.random_symbols for model in models))
    reached = _collect_subterms(body, models, lambda part: part.parts)
    if any(_is_one_of(part, errors) for part in reached):
        reason = (
            "If the data stay fixed, the errors move with this parameter. Write them in terms of the data."
        )
        raise MathError(reason, location)
    return frozenset(models & {part.definition for part in reached if isinstance(part, DefinitionReference)})


def _substitute_symbols(
    checker: TypeChecker, body: Term, values: dict[Symbol, Term], location: SourceLocation
) -> Term:
    """S(b) is the sum of squares of the same data as S(β)."""
    values = {
        s: value
        for s, value in values.items()
        if not (isinstance(value, SymbolReference) and value.symbol is s)
    }
    fixed = find_fixed_data(checker.table, body, values, location)
    if isinstance(body, DefinitionReference) and body.definition in fixed:
        raise MathError("The data are defined from this parameter, so it cannot be given a value.", location)
    # A mean would take in a random value, and would not follow a change in its own law.
    is_delicate = any(value.random_symbols or s in checker.table.parameters for s, value in values.items())
    if (fixed or is_delicate) and any(isinstance(part, Expectation) for part in iterate_subterms([body])):
        raise MathError("This value cannot be put inside a mean.", location)

    if len(list(islice(iterate_subterms([body]), MAX_FUNCTION_NODE_COUNT + 1))) > MAX_FUNCTION_NODE_COUNT:
        raise MathError("This function is too large to be checked.", location)

    @cache
    def transform_part(part: Any) -> Any:
        match part:
            case Term() if part.symbols.isdisjoint(values):
                return part
            case SymbolReference(symbol=symbol):
                return values[symbol]
            case DefinitionReference(definition=definition) if definition in fixed:
                return part
            case Term():
                members = (field.name for field in fields(part) if field.init)
                return replace(part, **{name: transform_part(getattr(part, name)) for name in members})
            case Definition():
                return replace(part, body=transform_part(part.body))
        return tuple(map(transform_part, part)) if type(part) is tuple else part

    return checker.validate_limits(transform_part(body), location)
