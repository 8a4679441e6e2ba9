"""Typeset typed terms and statements, to show how the input was interpreted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import add

from exactstat.errors import insert_separators
from exactstat.mathtext.commands import GREEK
from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement
from exactstat.proofs.core.language.terms import ONE, Index, Size, SymbolName, SymbolReference, Term
from exactstat.proofs.counterexample import ValueRows
from exactstat.render import math
from exactstat.render.document import Text
from exactstat.render.math import Math, make_call, make_list, make_relation, make_symbol
from exactstat.solutions.value_formatting import format_decimal, format_exact

ACCENT_CHARACTERS = {name: mark for mark, name in math.ACCENTS.items()}
RELATION_SYMBOLS = {"=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥", "independent": "⊥"}


def typeset_name(name: SymbolName, indices: tuple[Index, ...] = ()) -> Math:
    name = name.bind_indices(index.name for index in indices) if indices else name
    base = GREEK.get(name.base, name.base)
    if len(base) == len(name.accents) == 1:
        node = make_symbol(base + ACCENT_CHARACTERS[name.accents[0]])
    else:
        node = make_symbol(base)
        for accent in reversed(name.accents):
            node = make_call(accent, node)
    if name.subscript:
        node = math.Subscript(node, _typeset_script(name.subscript))
    if name.superscript:
        node = math.Power(node, _typeset_script((name.superscript,)))
    return node


def _typeset_script(characters: tuple[str, ...]) -> Math:
    text = "".join(GREEK.get(character, character) for character in characters)
    if text.isdigit():
        return math.Numeral(text)
    if text in ("-", "+"):
        return math.Letter(text.replace("-", "−"))
    if text.isalpha() and len(text) > 2 and not set(text) <= set("ijklxy"):
        return math.UprightText(text)
    nodes = [
        math.Numeral(character)
        if character.isdigit()
        else make_symbol("·" if character == "." else character)
        for character in text
    ]
    return nodes[0] if len(nodes) == 1 else math.MathRow(nodes)


def typeset_size(size: Size) -> Math:
    if size.is_literal:
        return math.to_math(size.offset)
    if size.blocks:
        return reduce(add, map(typeset_size, size.blocks))
    name = typeset_name(size.name, size.parents)
    return name + size.offset if size.offset else name


def typeset_term(term: Term) -> Math:
    match term:
        case terms.RationalLiteral(value=value):
            return math.make_fraction(value.numerator, value.denominator)
        case terms.PiConstant():
            return make_symbol("π")
        case terms.SizeValue(size=size):
            return typeset_size(size)
        case (
            terms.SymbolReference(symbol=referent, indices=indices)
            | terms.DefinitionReference(definition=referent, indices=indices)
        ):
            return typeset_name(referent.name, indices)
        case terms.ConstantMatrix(kind="zero"):
            return math.Numeral("0")
        case terms.ConstantMatrix(kind=kind):
            constant_symbol = math.Letter("I") if kind == "identity" else math.Letter("1", bold=True)
            return math.Subscript(constant_symbol, typeset_size(term.shape[0]))
        case terms.UnitVector(index=index):
            return make_symbol("u", index.name, bold=True)
        case terms.Addition(terms=parts):
            return math.Sum(tuple(("+" if sign > 0 else "−", _typeset_summand(part)) for sign, part in parts))
        case terms.Multiplication(left=left, right=right):
            needs_brackets = (
                isinstance(right, terms.Multiplication) and right.is_scalar and not left.is_scalar
            )
            return typeset_term(left) @ (
                math.Brackets(typeset_term(right)) if needs_brackets else typeset_term(right)
            )
        case terms.Division(numerator=numerator, denominator=denominator):
            return typeset_term(numerator) / typeset_term(denominator)
        case terms.Exponentiation(base=terms.Inversion(body=body), exponent=exponent):
            return typeset_term(body) ** -exponent
        case terms.Exponentiation(base=base, exponent=exponent):
            return typeset_term(base) ** exponent
        case terms.Inversion(body=body):
            return typeset_term(body) ** -1
        case terms.GeneralizedInversion(body=body, is_moore_penrose=is_moore_penrose):
            return typeset_term(body) ** math.Letter("+" if is_moore_penrose else "−")
        case terms.Transposition(body=body):
            return typeset_term(body).transpose()
        case terms.FunctionApplication(function=function, body=body):
            return (
                typeset_term(body).sqrt() if function == "sqrt" else make_call(function, typeset_term(body))
            )
        case terms.EntryAccess(body=body, indices=indices):
            return _typeset_entry(body, tuple(index.name for index in indices))
        case terms.Summation(index=index, body=body):
            return math.make_sigma(
                typeset_term(body), _typeset_script((index.name,)), 1, typeset_size(index.size)
            )
        case terms.MatrixLiteral(rows=rows):
            return math.MathMatrix([[typeset_term(cell) for cell in row] for row in rows])
        case terms.Expectation(body=body):
            return make_call(math.UprightText("E"), typeset_term(body), brackets="[]")
        case terms.DerivedForm():
            return _typeset_derived_form(term)
    raise TypeError(term)


def _typeset_summand(term: Term) -> Math:
    return math.Brackets(typeset_term(term)) if isinstance(term, terms.Addition) else typeset_term(term)


def _get_name(term: Term) -> SymbolName | None:
    match term:
        case (
            terms.SymbolReference(symbol=referent, indices=())
            | terms.DefinitionReference(definition=referent, indices=())
        ):
            return referent.name
        case terms.DerivedForm(kind="sequence", operands=(terms.DefinitionReference(definition=referent),)):
            return referent.name._replace(
                subscript=tuple(
                    character for character in referent.name.subscript if character != terms.INDEX_PLACEHOLDER
                )
            )
    return None


def _typeset_entry(body: Term, index_names: tuple[str, ...]) -> Math:
    if name := _get_name(body):
        return typeset_name(name._replace(subscript=name.subscript + index_names))
    return math.Subscript(math.Brackets(typeset_term(body)), _typeset_script(index_names))


def _typeset_derived_form(term: terms.DerivedForm) -> Math:
    first = term.operands[0]
    match term.kind:
        case "abs":
            return abs(typeset_term(first))
        case "norm":
            return math.make_norm(typeset_term(first))
        case "derivative":
            return math.make_derivative(typeset_term(first), typeset_term(term.operands[1]))
        case "same" | "blocks" | "design":
            return typeset_term(first)
        case "call":
            return make_call(typeset_term(first), *map(typeset_term, term.operands[1:]))
        case "at":
            variables, values = term.operands[1::2], term.operands[2::2]
            point = (
                make_relation(typeset_term(a), "=", typeset_term(b))
                for a, b in zip(variables, values, strict=True)
            )
            return math.Subscript(math.Brackets(typeset_term(first), "[", "]"), make_list(*point))
        case "except" if isinstance(first, terms.Summation) and isinstance(
            other := term.operands[1], terms.UnitVector
        ):
            subscript = make_relation(make_symbol(first.index.name), "≠", make_symbol(other.index.name))
            return math.Sigma(typeset_term(first.body), subscript)
        case "slice" if isinstance(unit := term.operands[1], terms.UnitVector):
            return _typeset_entry(first, (unit.index.name,))
        case "power":
            return typeset_term(first) ** typeset_term(term.operands[1])
        case "product" if isinstance(first, terms.Summation):
            return make_call(make_symbol("Π", first.index.name), typeset_term(first.body))
        case "scaled":
            return typeset_term(term.expansion)
        case "sequence" if name := _get_name(term):
            return typeset_name(name)
        case "mean" if name := _get_name(first):
            return typeset_name(name._replace(accents=("bar", *name.accents)))
    return make_call(term.kind, *map(typeset_term, term.operands))


def describe_typed_statement(statement: Statement) -> Text:
    if statement.distinct_indices:
        first, second = (make_symbol(index.name) for index in statement.distinct_indices)
        return [
            describe_typed_statement(replace(statement, distinct_indices=())),
            " for ",
            make_relation(first, "≠", second),
        ]
    subject, *others = map(typeset_term, statement.sides)
    rows, columns = statement.sides[0].shape
    match statement.relation:
        case "injective" if columns == ONE:
            return make_relation(subject, "≠", 0)
        case "injective":
            return [subject, " is invertible" if rows == columns else " has full column rank"]
        case "definite" | "semidefinite" if rows == ONE:
            return make_relation(subject, ">" if statement.relation == "definite" else "≥", 0)
        case "definite" | "semidefinite":
            return [subject, f" is positive {statement.relation}"]
        case relation if relation not in RELATION_SYMBOLS:
            return make_relation(subject, "∼", typeset_distribution(relation, others))
    return make_relation(subject, RELATION_SYMBOLS[statement.relation], others[0])


def typeset_distribution(kind: str, parameters: Iterable[Math]) -> Math:
    """Typeset the distribution `kind`. A noncentrality is the last of `parameters`."""
    name = kind.removeprefix("noncentral ")
    symbol = (
        make_symbol("χ", sup=2) if name == "chi-square" else make_symbol("N" if name == "normal" else name)
    )
    return math.Call(symbol, math.Brackets(make_list(*parameters)))


def describe_hypothesis(hypothesis: Hypothesis) -> Text:
    if "intercept" in hypothesis.labels:
        return [typeset_term(hypothesis.statement.sides[0].parts[0]), " has an intercept"]
    return describe_typed_statement(hypothesis.statement)


def typeset_rows(rows: ValueRows, digits: int) -> Math:
    """Typeset `rows` as a scalar, a transposed row vector or a matrix."""
    cells = [[format_exact(value) or format_decimal(value, digits) for value in row] for row in rows]
    if len(cells[0]) > 1:
        return math.MathMatrix(cells)
    return (
        cells[0][0] if len(cells) == 1 else math.Brackets(make_list(*(row[0] for row in cells))).transpose()
    )


def describe_new_givens(givens: Givens, listed_givens: set[object]) -> Iterator[Text]:
    """Yield the definitions, distributions and hypotheses that are not in `listed_givens`, and add them."""
    for definition in givens.definitions:
        if definition not in listed_givens:
            yield make_relation(
                typeset_name(definition.name, definition.indices), "=", typeset_term(definition.body)
            )
    for random_symbol, distribution in givens.distributions.items():
        if random_symbol not in listed_givens:
            predicate = " is normal, with mean " if distribution.is_normal else " has mean "
            mean, variance = (typeset_term(moment) for moment in distribution.source_moments)
            yield [
                typeset_term(SymbolReference(random_symbol, random_symbol.indices)),
                predicate,
                mean,
                " and variance ",
                variance,
            ]
    for group in givens.independent_groups:
        if group not in listed_givens:
            names = [typeset_name(s.name, s.indices) for s in sorted(group, key=lambda s: s.serial)]
            yield [*insert_separators(names), " are independent"]
    new_hypotheses = [hypothesis for hypothesis in givens.hypotheses if hypothesis not in listed_givens]
    yield from describe_hypotheses(
        hypothesis for hypothesis in new_hypotheses if hypothesis.origin == "given"
    )
    if implied := describe_hypotheses(
        h for h in new_hypotheses if h.origin == "implied" and h.statement.relation != "semidefinite"
    ):
        yield ["so that these lines make sense: ", *insert_separators(implied)]
    listed_givens.update(
        givens.definitions, givens.distributions, givens.independent_groups, givens.hypotheses
    )


def describe_hypotheses(hypotheses: Iterable[Hypothesis]) -> list[Text]:
    return list({repr(text): text for text in map(describe_hypothesis, hypotheses)}.values())
