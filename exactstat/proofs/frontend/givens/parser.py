"""Reading a given block line by line, with the contexts that it uses and what it assumes."""

import re
from dataclasses import replace
from functools import partial

from exactstat.documents.model import GivenBlock, SourceLocation
from exactstat.errors import suggest_choices
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import Hypothesis, Statement
from exactstat.proofs.core.language.terms import SizeValue, Symbol, SymbolName
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.frontend.givens.declarations import (
    declare_names,
    define_name,
    parse_declared_name,
    parse_ranges,
)
from exactstat.proofs.frontend.givens.fragments import TokenFragment
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.library import find_context, parse_context
from exactstat.proofs.frontend.symbols import parse_identifier, remove_slots
from exactstat.proofs.frontend.type_checker.relations import check_types

MAX_CONTEXT_DEPTH = 5
_NOT_RANDOM = (
    "A hypothesis on a random quantity would be conditioning. Only `assume u \\perp v` may mention one."
)


def parse_givens(scope: Scope, text: str, location: SourceLocation) -> None:
    """Parse the lines of a given block into the scope, ignoring any that an earlier block has."""
    repeatable_lines = scope.applied_lines
    for source_node in text.split("\n"):
        line, _ = TokenFragment(source_node, location, scope.macros).slice_text(0).split_at(r"(?<!\\)%")
        if line.text and (scope.table.renamings or line.text not in repeatable_lines):
            scope.line = scope.line if scope.table.renamings else location.line
            line, label = line.split_at(r",\s*called\s")
            scope.called = frozenset([label.text] if label else [])
            _parse_line(scope, line)
            if not (scope.table.renamings or scope.table.is_inferred):
                scope.applied_lines |= {line.text}
        location = SourceLocation(location.line + 1, 1)


def _parse_line(scope: Scope, line: TokenFragment) -> None:
    if re.match(r"use\s+[^\s:]", line.text):
        _use_context(scope, line.slice_text(3))
    elif re.match(r"assume\s", line.text):
        _parse_assumption(scope, line.slice_text(6))
    elif ":" not in line.text:
        raise line.build_error("A given line is `name : type`, `name := formula`, `assume ...` or `use ...`.")
    else:
        line, ranges = line.split_at(r",?\s+for\s+(?=\w\s*=)")
        names, rest = line.split_at(":")
        indices, more = parse_ranges(scope, ranges)
        assert rest is not None
        if not rest.text.startswith("="):
            declare_names(scope, names, [*rest.split_items(), *more], indices)
        elif more:
            raise more[0].build_error("A definition takes no properties. State them in an assume line.")
        else:
            define_name(scope, names, rest.slice_text(1), indices)


def _use_context(scope: Scope, line: TokenFragment) -> None:
    name, changes = line.split_at(r"\s+with\s")
    path = find_context(name.text, scope.directories)
    if path is None:
        context_names = sorted(path.stem for path in scope.directories[-1].glob("*.md"))
        raise name.build_error(
            f"There is no context {name.text!r}. {suggest_choices(name.text, context_names)}".strip()
        )
    if len(scope.table.renamings) >= MAX_CONTEXT_DEPTH:
        raise name.build_error("Contexts use each other in a circle.")
    renaming = {}
    for change in changes.split_items() if changes else ():
        old, new = change.split_at(r"\sas\s")
        if new is None:
            raise change.build_error("Write a renaming as `X as Z`.")
        renaming[parse_declared_name(old)] = parse_declared_name(new)
    scope.table.renamings.append(renaming)
    for block in parse_context(path).blocks:
        try:
            if isinstance(block, GivenBlock):
                parse_givens(scope, block.text, block.span.start)
        except MathError as error:
            raise name.build_error(f"In {path.name}, {error}") from None
    scope.table.renamings.pop()


def _parse_assumption(scope: Scope, line: TokenFragment) -> None:
    subject, stated = line.split_at(r"\s(?:is|has)\s")
    if stated is not None:
        node = subject.parse_math()
        about = scope.check_line(lambda checker: checker.check_term(node))
        if any(symbol.is_random for symbol in about.symbols):
            raise subject.build_error(_NOT_RANDOM)
        for word in replace(stated, text=stated.text.replace(" and ", ",    ")).split_items():
            scope.assume_property(word, about)
        return
    line, letters = line.split_at(r",?\s+for (?:all|every|each)(?=(?:[\s,]+[a-z])+$)")
    if letters and not all(map(scope.table.is_index, re.findall("[a-z]", letters.text))):
        raise letters.build_error("“For all” is read only of an index.")
    for item in line.split_items():
        chain = item.parse_math()
        if not isinstance(chain, tree.Chain):
            raise item.build_error("An assume line needs a relation, or `is` and a property.")
        if set(chain.relations) == {"⊥"}:
            _assume_independence(scope, chain)
            continue
        for left, sign, right in zip(chain.sides, chain.relations, chain.sides[1:], strict=False):
            check = partial(check_types, scope.table, left, sign.removeprefix(":"), right, right.location)
            _assume_relation(scope, scope.resolve_choices(check), item)


def _assume_relation(scope: Scope, statement: Statement, item: TokenFragment) -> None:
    if statement.is_distributional or any(symbol.is_random for symbol in statement.symbols):
        raise item.build_error(_NOT_RANDOM)
    if statement.relation == "=" and not scope.table.is_inferred:
        if all(isinstance(side, SizeValue) and not side.free_indices for side in statement.sides):
            raise item.build_error("Sizes with different names never fit together. Use one name for both.")
        scope.table.constrained |= statement.symbols
        if not statement.symbols:
            scope.table.tied |= {
                t.size.name for t in iterate_subterms(statement.sides) if isinstance(t, SizeValue)
            }
    scope.add_hypothesis(Hypothesis(statement, scope.line, "given", scope.called))


def _assume_independence(scope: Scope, chain: tree.Chain) -> None:
    random_symbols = {remove_slots(symbol.name): symbol for symbol in scope.givens.distributions}
    symbols, subscripts = [], set()
    for side in chain.sides:
        identifier = parse_identifier(side)
        name = (
            SymbolName(identifier.base, identifier.accents, identifier.signs)
            if identifier
            else SymbolName("")
        )
        symbol = random_symbols.get(scope.table.apply_renamings(name))
        for binding, letters in scope.table.find_families(name) if symbol is None else ():
            # u_i ⊥ v_i would be about pairs of entries, and says less than u ⊥ v.
            symbol = binding if isinstance(binding, Symbol) and tuple(letters) not in subscripts else None
            subscripts.add(tuple(letters))
        if (
            symbol is None
            or not symbol.is_random
            or symbol in symbols
            or (identifier and identifier.superscripts)
        ):
            raise MathError(
                "Independence is assumed of whole random quantities, as in u \\perp v.", side.location
            )
        symbols.append(symbol)
    if scope.register_labels(frozenset(["independent"])):
        scope.givens = replace(
            scope.givens, independent_groups=(*scope.givens.independent_groups, frozenset(symbols))
        )
