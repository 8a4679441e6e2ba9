"""Typeset the formulas of a lesson from their syntax trees, preserving the source notation."""

from collections.abc import Iterator, Sequence
from functools import reduce

from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math, parse_tokens
from exactstat.mathtext.tokens import Token
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.display import chains
from exactstat.proofs.frontend.symbols import parse_identifier
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS
from exactstat.proofs.lessons.handout import BLANK_COMMAND
from exactstat.render import math
from exactstat.render.math import Math, make_list, make_relation
from exactstat.solutions.reports.check import typesetting

RELATION_SYMBOLS = typesetting.RELATION_SYMBOLS | {"~": "∼", "⊥": "⊥"}
CLOSING_BRACKETS = {"(": ")", "[": "]", "|": "|", "‖": "‖", "\\{": "}"}


def typeset_formula(latex: str) -> Math:
    return _typeset_node(parse_math(latex))


def typeset_side(tokens: Sequence[Token]) -> Math:
    if tokens[0].text == BLANK_COMMAND:
        return math.Blank(f"({next(token.text for token in tokens if token.kind == 'number')})")
    return _typeset_node(parse_tokens(tokens, tokens[0].location))


def iterate_links(chain: chains.RelationChain) -> Iterator[tuple[str, Math]]:
    """Yield each relation symbol of `chain` with the side that follows it."""
    for sign, tokens in zip(chain.relations, chain.sides[1:], strict=True):
        yield RELATION_SYMBOLS[sign.text], typeset_side(tokens)


def typeset_inline_chain(chain: chains.RelationChain) -> Math:
    return reduce(
        lambda left, link: make_relation(left, *link), iterate_links(chain), typeset_side(chain.sides[0])
    )


def _typeset_node(node: tree.Node) -> Math:
    match node:
        case tree.Number(text=text, bold=bold):
            return math.Letter(text, bold=True) if bold else math.Numeral(text)
        case tree.Name() | tree.Accented() if identifier := parse_identifier(node):
            name = SymbolName(identifier.base, identifier.accents)
            return math.UprightText("E") if name == SymbolName("E") else typesetting.typeset_name(name)
        case tree.Scripted():
            return _typeset_scripted(node)
        case tree.Quotient(
            numerator=tree.Product(factors=((_, tree.Operator(name="partial")), *function)),
            denominator=tree.Product(factors=(_, (_, variable))),
        ):
            return math.make_derivative(_typeset_product(function), _typeset_node(variable))
        case tree.Quotient(numerator=numerator, denominator=denominator):
            return _typeset_node(numerator) / _typeset_node(denominator)
        case tree.Radical(body=body):
            return _typeset_node(body).sqrt()
        case tree.Bracketed(bracket=bracket, items=items):
            content = make_list(*map(_typeset_node, items))
            return (
                content if bracket == "{" else math.Brackets(content, bracket[-1], CLOSING_BRACKETS[bracket])
            )
        case tree.Grid(rows=rows):
            return math.MathMatrix([[_typeset_node(cell) for cell in row] for row in rows])
        case tree.Product(factors=factors):
            return _typeset_product(list(factors))
        case tree.Terms(terms=terms):
            return math.Sum(tuple((sign.replace("-", "−"), _typeset_node(term)) for sign, term in terms))
        case tree.Chain(sides=(first, *others), relations=relations):
            pairs = zip(relations, others, strict=True)
            return reduce(
                lambda left, link: make_relation(left, RELATION_SYMBOLS[link[0]], _typeset_node(link[1])),
                pairs,
                _typeset_node(first),
            )
    raise TypeError(node)


def _typeset_scripted(node: tree.Scripted) -> Math:
    result = _typeset_node(node.base)
    if node.subscript:
        result = math.Subscript(result, _typeset_script(node.subscript))
    for script in node.superscripts:
        result = result.transpose() if script.text == "'" else result ** _typeset_script(script)
    return result


def _typeset_script(script: tree.Script) -> Math:
    """Typeset `script` as a formula if it contains + or -, and otherwise as part of a name."""
    if script.formula and {"-", "+"} & set(script.signs):
        return _typeset_node(script.formula)
    subscripted = typesetting.typeset_name(SymbolName("x", subscript=script.signs))
    assert isinstance(subscripted, math.Subscript)
    return subscripted.index


def _typeset_product(factors: list[tuple[str, tree.Node]]) -> Math:
    result = _pop_factor(factors)
    while factors:
        sign, factor = factors[0][0], _pop_factor(factors)
        result = (
            result / factor if sign == "/" else math.make_product(result, factor) if sign else result @ factor
        )
    return result


def _pop_factor(factors: list[tuple[str, tree.Node]]) -> Math:
    """Remove and typeset the first of `factors`. A function consumes its argument, and a summation all the
    rest.
    """
    _, node = factors.pop(0)
    match node, factors:
        case tree.Scripted(base=tree.Operator(name="sum"), subscript=tree.Script(text=index)), _:
            return math.make_sigma(_typeset_product(factors), index)
        case tree.Name(text=name), [("", tree.Bracketed() as argument), *_] if name in FUNCTIONS:
            factors.pop(0)
            brackets = argument.bracket[-1] + CLOSING_BRACKETS[argument.bracket]
            return math.make_call(_typeset_node(node), *map(_typeset_node, argument.items), brackets=brackets)
    return _typeset_node(node)
