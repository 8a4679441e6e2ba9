"""Given lines that bring in a name: declarations and definitions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import Hypothesis, Statement, SymbolDistribution
from exactstat.proofs.core.language.terms import (
    INDEX_PLACEHOLDER,
    ONE,
    UNKNOWN_SIZE_NAME,
    ConstantMatrix,
    Definition,
    DefinitionReference,
    EntryAccess,
    Index,
    Multiplication,
    Shape,
    Size,
    Summation,
    Symbol,
    SymbolName,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
    include_parent_indices,
)
from exactstat.proofs.frontend.givens.fragments import TokenFragment
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.symbols import (
    MAX_INDEX_COUNT,
    build_family_name,
    build_labelled_name,
    parse_identifier,
    remove_slots,
)
from exactstat.proofs.frontend.type_checker.calls import check_parameters
from exactstat.proofs.frontend.type_checker.expressions import MAX_LITERAL_SIZE, TypeChecker
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS

_LISTED = re.compile(r"1\s*,(?:\s*2\s*,)?\s*(?:\.{3}|\\[lc]?dots)\s*,")


def parse_declared_name(fragment: TokenFragment) -> SymbolName:
    identifier = parse_identifier(fragment.parse_math())
    if identifier is None or len(identifier.superscripts) > 1:
        raise fragment.build_error(
            f"{fragment.text} is not a name. Use letters, with digits as a subscript: b_0."
        )
    superscripts = "".join(script.text for script in identifier.superscripts)
    if superscripts in ("'", "T") or (superscripts.lstrip("-").isdigit() and superscripts != "2"):
        raise fragment.build_error(
            f"{fragment.text} is not a name, since its superscript already means something."
        )
    return SymbolName(identifier.base, identifier.accents, identifier.signs, superscripts)


def _declare_size(scope: Scope, fragment: TokenFragment, indices: Sequence[Index] = ()) -> Size:
    """Declare the size in `fragment` on its first use."""
    if fragment.text.isascii() and fragment.text.isdigit():
        if len(fragment.text) > 9 or not 1 <= int(fragment.text) <= MAX_LITERAL_SIZE:
            raise fragment.build_error(
                f"A literal size is from 1 to {MAX_LITERAL_SIZE}. Name it to mean any size."
            )
        scope.table.literals.add(int(fragment.text))
        return Size(offset=int(fragment.text))
    if scope.table.shared_solver and fragment.text.startswith(UNKNOWN_SIZE_NAME):
        return Size(SymbolName(UNKNOWN_SIZE_NAME, subscript=(fragment.text,)))
    stem, offset = fragment.split_at(r"\+(?=\s*[1-9]$)")
    name = parse_declared_name(stem)
    by_letter = {index.name: index for index in indices}
    parents = tuple(by_letter[sign] for sign in name.subscript if sign in by_letter)
    name = scope.table.apply_renamings(build_family_name(name, _find_index_positions(name, list(by_letter))))
    size = Size(name, 0, parents)
    earlier = scope.table.bindings.get(name)
    if earlier is None:
        scope.table.declare_name(name, size, fragment.location)
        scope.givens = replace(scope.givens, sizes=(*scope.givens.sizes, size))
        plain = {size.name.base for size in scope.givens.sizes if not size.name.subscript}
        for run in sorted(base for base in plain - GREEK.keys() if base[1:] and set(base) <= plain):
            raise fragment.build_error(
                f"A size cannot be a product, as {run} seems to be. Give it a name of its own."
            )
    elif not isinstance(earlier, Size) or [p.size for p in earlier.parents] != [p.size for p in parents]:
        raise fragment.build_error(f"{stem.text} already means something else, so it cannot be a size here.")
    return size._replace(offset=int(offset.text)) if offset else size


def _format_range(listed: re.Match[str]) -> str:
    """`1..` for `1, 2, \\dots,`, padded so that what follows keeps its column."""
    return "1..".ljust(len(listed[0]))


def parse_ranges(scope: Scope, ranges: TokenFragment | None) -> tuple[list[Index], list[TokenFragment]]:
    """The indices that a `for` binds, and any properties that follow them."""
    indices: list[Index] = []
    others = []
    for item in replace(ranges, text=_LISTED.sub(_format_range, ranges.text)).split_items() if ranges else ():
        letter, limit = item.split_at(r"\s*=\s*1\s*(?:\.{2,3}|\\l?dots)")
        if limit is None and "=" not in item.text:
            others.append(item)
            continue
        if limit is None or not re.fullmatch("[a-zA-Z]", letter.text) or len(indices) >= MAX_INDEX_COUNT:
            raise item.build_error(f"Write a range as `i = 1..n`, for at most {MAX_INDEX_COUNT} indices.")
        size = _declare_size(scope, limit, indices)
        if size == ONE or any(index.name == letter.text for index in indices):
            raise item.build_error("Each index needs a letter of its own, and a range longer than 1..1.")
        indices.append(Index(letter.text, size))
        scope.table.index_letters.add(letter.text)
        if scope.table.ranges.get(letter.text, size)[:2] != size[:2]:
            scope.table.reused.add(letter.text)
        scope.table.ranges[letter.text] = size
    return indices, others


def declare_names(
    scope: Scope, names: TokenFragment, words: list[TokenFragment], indices: list[Index]
) -> None:
    kind, *stated = words
    if kind.text == "size" and not stated:
        for name in names.split_items():
            _declare_size(scope, name, indices)
        return
    match = re.fullmatch(r"(random\s+)?(?:real|scalar|(vector|matrix)\s*\((.*)\))", kind.text)
    if match is None:
        raise kind.build_error(
            "A type is `real`, `size`, `vector(n)` or `matrix(n, p)`, perhaps after `random`."
        )
    sizes = (
        [_declare_size(scope, item) for item in kind.slice_text(*match.span(3)).split_items()]
        if match[2]
        else []
    )
    if len(sizes) != {None: 0, "vector": 1, "matrix": 2}[match[2]]:
        raise kind.build_error("A vector has one size, and a matrix two.")
    if sizes and (indices or (match[1] and len(sizes) == 2)):
        raise kind.build_error("An array's entries are `real`, and a matrix cannot be random.")
    rows, columns, *_ = *sizes, ONE, ONE
    for source_node in names.split_items():
        subject = _declare_symbol(scope, source_node, (rows, columns), indices, random=bool(match[1]))
        if match[2] == "matrix" and ONE in sizes:
            scope.table.narrow_matrices |= subject.symbols
        if match[1]:
            _declare_distribution(scope, subject, stated, kind)
            continue
        for word in stated:
            scope.assume_property(word, subject)


def _declare_symbol(
    scope: Scope, source_node: TokenFragment, shape: Shape, indices: list[Index], *, random: bool
) -> Term:
    """Declare a symbol. The result is the symbol itself, or its entry if it was declared by entries."""
    name = parse_declared_name(source_node)
    by_letter = {index.name: index for index in indices}
    symbol_indices = tuple(by_letter[sign] for sign in name.subscript if sign in by_letter)
    ordered = all(
        set(index.size.parents) <= set(symbol_indices[:k]) for k, index in enumerate(symbol_indices)
    )
    if (indices and not symbol_indices) or len(set(symbol_indices)) < len(symbol_indices) or not ordered:
        raise source_node.build_error(
            f"{source_node.text} must carry its indices once each, in the order of the `for`."
        )
    name = scope.table.apply_renamings(build_family_name(name, _find_index_positions(name, list(by_letter))))
    serial = len(scope.givens.symbols)
    if len(symbol_indices) == 1:
        symbol = Symbol(remove_slots(name), serial, (symbol_indices[0].size, ONE), is_random=random)
    else:
        symbol = Symbol(name, serial, shape, symbol_indices, random)
    symbol = scope.symbols.setdefault(tuple(vars(symbol).values()), symbol)
    scope.table.declare_name(name, symbol, source_node.location)
    scope.givens = replace(scope.givens, symbols=(*scope.givens.symbols, symbol))
    return (
        EntryAccess(SymbolReference(symbol), symbol_indices)
        if len(symbol_indices) == 1
        else SymbolReference(symbol, symbol_indices)
    )


def _declare_distribution(
    scope: Scope, subject: Term, stated: list[TokenFragment], kind: TokenFragment
) -> None:
    [symbol] = subject.symbols
    rows = subject.shape[0]
    moments: dict[str, Term] = {}
    normal = False
    for word in stated:
        moment = re.match(r"(mean|variance|covariance)\b", word.text)
        if word.text == "normal":
            normal = scope.register_labels(frozenset(["normal"]))
        elif moment is None:
            raise word.build_error("A random quantity takes `mean ...`, `variance ...` and `normal`.")
        else:
            shape = (rows, ONE) if moment[1] == "mean" else (rows, rows)
            moments[moment[1].removeprefix("co")] = _check_moment(
                scope, word.slice_text(moment.end()), shape, subject
            )
    if len(moments) < 2:
        raise kind.build_error("State both moments, as in `mean 0, variance \\sigma^2 I`.")
    mean, variance = source_node = moments["mean"], moments["variance"]
    scope.assume_defined(Statement("=", (mean, mean)))
    scope.add_hypothesis(Hypothesis(Statement("semidefinite", (variance,)), scope.line, "implied"))
    scope.table.parameters |= mean.symbols | variance.symbols
    if isinstance(subject, EntryAccess):
        unit = UnitVector(subject.indices[0])
        mean = Summation(unit.index, Multiplication(unit, mean))
        variance = Summation(unit.index, Multiplication(Multiplication(unit, variance), Transposition(unit)))
    scope.givens = replace(
        scope.givens,
        distributions={
            **scope.givens.distributions,
            symbol: SymbolDistribution(mean, variance, normal, source_node),
        },
    )


def _check_moment(scope: Scope, source_node: TokenFragment, shape: Shape, subject: Term) -> Term:
    node = source_node.parse_math()

    def check(checker: TypeChecker) -> Term:
        checker.free = {index.name: index for index in subject.free_indices}
        moment = checker.check_side(node)
        checker.solver.unify_shapes(moment.shape, shape, "the moment in place of", source_node.location)
        return moment

    moment = scope.check_line(check)
    if any(symbol.is_random for symbol in moment.symbols) or moment.free_indices - subject.free_indices:
        raise source_node.build_error("A mean or a variance must be constant, with no index of its own.")
    return moment


def _parse_defined_name(scope: Scope, target: TokenFragment) -> tuple[SymbolName, tuple[Symbol, ...]]:
    """Return the name before `:=`, with its parameters if it is a function of declared constants."""
    match target.parse_math():
        case tree.Product(factors=(("", head), ("", tree.Bracketed() as brackets))) if (
            identifier := parse_identifier(head)
        ):
            try:
                if brackets.bracket == "(" and not identifier.superscripts:
                    return identifier.name, scope.check_line(
                        lambda checker: check_parameters(checker, brackets.items)
                    )
            except MathError:
                if not scope.table.is_inferred and identifier.base not in FUNCTIONS:
                    raise
            return build_labelled_name(identifier, brackets.items), ()
    return parse_declared_name(target), ()


def define_name(
    scope: Scope, source_node: TokenFragment, formula: TokenFragment, ranges: list[Index]
) -> None:
    (name, parameters), node = _parse_defined_name(scope, source_node), formula.parse_math()
    letters = [sign for sign in name.subscript if scope.table.is_index(sign)]
    is_pattern = all(sign in letters or sign in ".()" for sign in name.subscript)

    def check(checker: TypeChecker) -> tuple[Term, dict[str, Index]]:
        checker.free = {index.name: index for index in ranges}
        body = checker.check_term(node)
        if is_pattern and body.is_scalar:
            for letter in letters:
                if letter in scope.table.ranges:
                    checker.resolve_index(letter, source_node.location)
        return body, checker.free

    body, free = scope.check_line(check)
    indices = tuple(free[sign] for sign in name.subscript if sign in free)
    if missing := sorted((body.free_indices | include_parent_indices(indices)) - set(indices)):
        raise source_node.build_error(
            f"The index {missing[0].name} is free on the right, so the left needs it too."
        )
    if any(not set(index.size.parents) <= set(indices[:k]) for k, index in enumerate(indices)):
        raise source_node.build_error("An index must come after those that its range depends on.")
    name = scope.table.apply_renamings(build_family_name(name, _find_index_positions(name, list(free))))
    definition = Definition(name, indices, body, parameters)
    if scope.table.is_inferred:
        definition = scope.inferred_definitions.setdefault((name, indices, body, parameters), definition)
    if parameters:
        scope.table.functions[name] = definition
    # Notes use one name for a function and for its minimum, as in SSE(b) and SSE.
    if not (parameters and scope.table.is_inferred and name in scope.table.bindings):
        scope.table.declare_name(name, definition, source_node.location)
    if _adds_centred_noise(scope, body):
        scope.table.models.add(definition)
    scope.givens = replace(scope.givens, definitions=(*scope.givens.definitions, definition))
    scope.assume_defined(Statement("=", (body, body)))


def _adds_centred_noise(scope: Scope, term: Term) -> bool:
    if isinstance(term, SymbolReference) and term.symbol.is_random:
        mean = scope.givens.distributions[term.symbol].source_moments[0]
        return isinstance(mean, ConstantMatrix) and mean.kind == "zero"
    return (
        bool(term.random_symbols)
        and not isinstance(term, DefinitionReference)
        and any(_adds_centred_noise(scope, part) for part in term.parts)
    )


def _find_index_positions(name: SymbolName, letters: Sequence[str]) -> tuple[int, ...]:
    return tuple(k for k, sign in enumerate(name.subscript) if sign in letters and sign != INDEX_PLACEHOLDER)
