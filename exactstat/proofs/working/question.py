"""Parse the givens and the question of `derive`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from exactstat.documents.macros import Macro, expand_macro
from exactstat.documents.model import SourceLocation
from exactstat.errors import InputError
from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import EXPECTS_ARGUMENT, MAX_EXPANSION_COUNT, MathError
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.language.terms import EntryAccess, Exponentiation, SymbolReference, Term
from exactstat.proofs.frontend.ambiguities import Choices
from exactstat.proofs.frontend.givens.fragments import TokenFragment
from exactstat.proofs.frontend.givens.parser import parse_givens
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.library import list_context_directories
from exactstat.proofs.frontend.type_checker.expressions import run_type_check
from exactstat.proofs.frontend.type_checker.relations import check_types

MAX_QUESTION_LENGTH = 1000
MAX_EXPANDED_LENGTH = 10_000

_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)")
_DISTRIBUTION_REQUEST = re.compile(r"\s*(?:~|∼|\\sim)\s*\??\s*$")
_VALUE_REQUEST = re.compile(r"\s*=\s*\??\s*$")
_SLASH_DERIVATIVE = re.compile(r"(?:\\partial|∂)\s*([^/=,]+?)\s*/\s*(?:\\partial|∂)\s*([^=,]+?)\s*(?=[=,]|$)")


@dataclass(frozen=True)
class Question:
    """Either `statements` to prove or to solve for `unknowns`, or a `subject` to evaluate.

    With `unknowns`, a `subject` is a function whose stationary point is asked for.
    """

    givens: Givens
    subject: Term | None = None
    statements: tuple[Statement, ...] = ()
    unknowns: tuple[Term, ...] = ()
    asks_distribution: bool = False


def parse_question(
    text: str, given_lines: Sequence[str], unknowns: Sequence[str], directory: Path | None
) -> Question:
    """Raise `InputError` if `text`, one of `given_lines` or one of `unknowns` cannot be read."""
    if len(text) > MAX_QUESTION_LENGTH:
        raise InputError(
            f"The expression has {len(text):,} characters, and the limit is {MAX_QUESTION_LENGTH:,}."
        )
    scope = Scope(list_context_directories(directory), frozenset())
    for number, line in enumerate(given_lines, 1):
        try:
            parse_givens(scope, line, SourceLocation(number, 1))
        except MathError as error:
            raise InputError(f"In the given line `{line}`: {error.reason}") from None
    variables = tuple(_parse_unknown(scope, name) for name in unknowns)
    source = _SLASH_DERIVATIVE.sub(r"\\frac{\\partial \1}{\\partial \2}", text.strip().strip("$"))
    source, request_count = _DISTRIBUTION_REQUEST.subn("", _VALUE_REQUEST.sub("", source))
    try:
        nodes = [item.parse_math() for item in TokenFragment(source, SourceLocation(), {}).split_items()]
        if len(nodes) == 1 and not isinstance(nodes[0], tree.Chain):
            subject = scope.resolve_choices(
                lambda choices: _check_subject(scope, nodes[0], choices), is_lenient=True
            )
            return Question(scope.givens, subject, (), variables, bool(request_count))
        statements = tuple(_check_relation(scope, node) for node in nodes)
    except MathError as error:
        hint = " Name a context with --use, or give declarations with --given." * (not given_lines)
        raise InputError(f"In the expression `{text}`: {error.reason}{hint}") from None
    if len(statements) != max(1, len(variables)) or (
        variables and any(s.relation != "=" for s in statements)
    ):
        raise InputError(f"`{text}` must be one relation, or one equation for each name after --solve.")
    return Question(scope.givens, None, statements, variables)


def expand_user_macros(text: str, macros: Mapping[str, Macro]) -> str:
    """Return `text` with `macros` written out, so that the working is read without their definitions."""
    offset = 0
    for _ in range(MAX_EXPANSION_COUNT):
        match = next((item for item in _COMMAND.finditer(text, offset) if item[0] in macros), None)
        expansion = match and expand_macro(macros[match[0]], text, match.end())
        if not (match and expansion):
            return text
        offset, (body, end) = match.start(), expansion
        separator = " " * text[end : end + 1].isalpha()
        if EXPECTS_ARGUMENT.search(text, 0, offset):
            body = f"{{{body}}}"
        text = text[:offset] + " " * text[:offset][-1:].isalpha() + body + separator + text[end:]
        if len(text) > MAX_EXPANDED_LENGTH:
            break
    raise InputError(f"The macro {match[0] if match else ''} is recursive, or its expansion is too long.")


def _check_subject(scope: Scope, node: tree.Node, choices: Choices) -> Term:
    return run_type_check(scope.table, lambda checker: checker.check_term(node), choices)


def _check_relation(scope: Scope, node: tree.Node) -> Statement:
    if not isinstance(node, tree.Chain) or len(node.relations) != 1:
        raise MathError("Write one expression, or one relation between two sides.", node.location)
    (left, right), [sign] = node.sides, node.relations
    return scope.resolve_choices(
        lambda choices: check_types(scope.table, left, sign, right, node.location, choices), is_lenient=True
    )


def _parse_unknown(scope: Scope, name: str) -> Term:
    try:
        term = scope.check_line(lambda checker: checker.check_term(parse_math(name)))
    except MathError as error:
        raise InputError(f"In --solve {name}: {error.reason}") from None
    symbol = term.body if isinstance(term, EntryAccess) else term
    symbol = term.base if isinstance(term, Exponentiation) and term.exponent == 2 else symbol
    if not isinstance(symbol, SymbolReference) or symbol.random_symbols:
        raise InputError(f"--solve {name} must name a declared constant, such as c after `c : vector(p)`.")
    return term
