"""The grammar of formulas and hypotheses, and their expression trees. Input text is never executed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import cache_from_source
from typing import Any

from flint import fmpq
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from exactstat.arithmetic.parsing import build_number_pattern, parse_rational
from exactstat.errors import InputError

MAX_TEXT_LENGTH = 50_000
MAX_NESTING_DEPTH = 200
EXCERPT_WIDTH = 70
MAX_POLYNOMIAL_DEGREE = 100

FACTOR_FUNCTIONS = ("C", "factor", "as.factor")

GRAMMAR = r"""
formula: sum "~" terms
design: "~" terms
expression: disjunction
hypotheses: relation (("," | ";") relation)*
relation: sum ((COMPARE | EQUALS) sum)*

terms: (PLUS | MINUS)? crossing ((PLUS | MINUS) crossing)*
?crossing: interaction | crossing (TIMES | SLASH) interaction
?interaction: term_power | interaction ":" term_power
?term_power: term_atom | term_atom POWER NUMBER
?term_atom: variable | NUMBER -> constant | DOT -> remaining_columns | "(" terms ")"
    | STRATA terms ")" -> strata

?disjunction: conjunction | disjunction OR conjunction -> operation
?conjunction: comparison | conjunction AND comparison -> operation
?comparison: sum | sum COMPARE sum -> operation
?sum: product | sum (PLUS | MINUS) product -> operation
?product: unary | product (TIMES | SLASH) unary -> operation
?unary: power | (PLUS | MINUS) unary
?power: atom | atom POWER unary -> operation
?atom: NUMBER -> number | STRING -> text | "(" disjunction ")" | coefficient_part
    | coefficient_part (":" coefficient_part)+ -> coefficient
?coefficient_part: variable | variable LEVEL -> coefficient
?variable: NAME -> name | QUOTED -> name | NAME "(" disjunction ("," argument)* ")" -> call
argument: (NAME EQUALS)? unary

LETTER: /[^\s\x00-\x40\x5b-\x5e\x60\x7b-\x7f−–×≤≥≠‘’“”]/
NAME: "."? LETTER (LETTER | /[0-9.]/)*
QUOTED: /`[^`]+`/
LEVEL: /\[[^\]]*\]/
STRING: /'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”/
NUMBER: /{number}/
STRATA.2: /Error\s*\(/
COMPARE.2: /[=!<>]=|[<>≤≥≠]/
POWER.2: "^" | "**"
PLUS: "+"
MINUS: /[-−–]/
TIMES: /[*×]/
SLASH: "/"
EQUALS: "="
AND: "&"
OR: "|"
DOT: "."
%ignore /\s+/
""".replace("{number}", build_number_pattern())

OPERATOR_ALIASES = {"−": "-", "–": "-", "×": "*", "**": "^", "≤": "<=", "≥": ">=", "≠": "!="}


@dataclass(frozen=True)
class FormulaSpan:
    """A range of characters in `source`."""

    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def create_error(self, message: str) -> InputError:
        """Return an `InputError` with `message` and an excerpt in which this span is underlined."""
        excerpt_start = max(0, min(self.start - EXCERPT_WIDTH // 2, len(self.source) - EXCERPT_WIDTH))
        excerpt = "".join(
            character if character.isprintable() else " "
            for character in self.source[excerpt_start : excerpt_start + EXCERPT_WIDTH]
        )
        carets = "^" * max(1, min(self.end, excerpt_start + EXCERPT_WIDTH) - self.start)
        return InputError(f"{message}\n  {excerpt}\n  {' ' * (self.start - excerpt_start)}{carets}")


@dataclass(frozen=True)
class FormulaExpression:
    """An expression node. Equality is structural, and ignores `span`."""

    span: FormulaSpan = field(compare=False)

    @property
    def label(self) -> str:
        return " ".join(self.span.text.split())

    @property
    def operands(self) -> tuple[FormulaExpression, ...]:
        return ()

    def iterate_names(self) -> Iterator[NameExpression]:
        for operand in self.operands:
            yield from operand.iterate_names()


@dataclass(frozen=True)
class NumberExpression(FormulaExpression):
    value: fmpq


@dataclass(frozen=True)
class TextExpression(FormulaExpression):
    text: str


@dataclass(frozen=True)
class NameExpression(FormulaExpression):
    name: str

    @property
    def label(self) -> str:
        return self.name

    def iterate_names(self) -> Iterator[NameExpression]:
        yield self


@dataclass(frozen=True)
class CallExpression(FormulaExpression):
    function: str
    argument: FormulaExpression
    reference: str | None = None

    @property
    def operands(self) -> tuple[FormulaExpression, ...]:
        return (self.argument,)


@dataclass(frozen=True)
class BinaryExpression(FormulaExpression):
    operator: str
    left: FormulaExpression
    right: FormulaExpression

    @property
    def operands(self) -> tuple[FormulaExpression, ...]:
        return (self.left, self.right)


def parse_text(text: str, start_rule: str, example: str) -> Tree[Token]:
    """Parse `text` from the `start_rule` of GRAMMAR. A syntax error suggests `example`."""
    if not isinstance(text, str):
        raise InputError(f"Expected text such as {example!r}, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"The formula or hypothesis has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}."
        )
    try:
        return _get_parser().parse(text, start=start_rule)
    except UnexpectedInput as error:
        raise _create_syntax_error(text, error, example) from None


def parse_expression(text: str, example: str) -> FormulaExpression:
    """Parse `text` as arithmetic on columns, like the argument of I(). A syntax error suggests `example`."""
    return build_expression(parse_text(text, "expression", example).children[0], text)


def get_span(node: Any, source: str) -> FormulaSpan:
    location = node if isinstance(node, Token) else node.meta
    return FormulaSpan(source, location.start_pos or 0, location.end_pos or 0)


def normalize_operator(token: Any) -> str:
    return OPERATOR_ALIASES.get(token, str(token))


def check_nesting_depth(depth: int, span: FormulaSpan) -> None:
    if depth > MAX_NESTING_DEPTH:
        raise span.create_error(
            f"The expression nests more than {MAX_NESTING_DEPTH} operations, which is the limit. "
            "Compute it as a column of the data."
        )


def build_expression(node: Any, source: str, depth: int = 0) -> FormulaExpression:
    span = get_span(node, source)
    check_nesting_depth(depth, span)

    def build_operand(child: Any) -> FormulaExpression:
        return build_expression(child, source, depth + 1)

    match node.data, node.children:
        case "number", [token]:
            return NumberExpression(span, parse_rational(token))
        case "text", [token]:
            return TextExpression(span, token[1:-1])
        case "name", [token]:
            return NameExpression(get_span(token, source), token.strip("`"))
        case "unary", [sign, child]:
            return BinaryExpression(
                span, normalize_operator(sign), NumberExpression(span, fmpq(0)), build_operand(child)
            )
        case "operation", [left, operator, right]:
            return BinaryExpression(
                span, normalize_operator(operator), build_operand(left), build_operand(right)
            )
        case "call", [function, argument] if function != "poly":
            return CallExpression(
                span, "C" if function in FACTOR_FUNCTIONS else str(function), build_operand(argument)
            )
        case "call", [function, argument, option] if (
            function in FACTOR_FUNCTIONS and option.children[0] == "ref"
        ):
            reference = build_operand(option.children[-1])
            level = reference.text if isinstance(reference, TextExpression) else reference.label
            return CallExpression(span, "C", build_operand(argument), level)
        case "call", ["poly", *_]:
            raise span.create_error("poly() stands for several terms, so it cannot be part of an expression.")
        case "call", [function, _, option, *_]:
            if len(option.children) > 1:
                raise get_span(option.children[0], source).create_error(
                    f"{function}() does not take {option.children[0]}= here. "
                    "The only option is ref, as in C(g, ref='level')."
                )
            raise span.create_error(
                f"{function}() cannot take two arguments. Write x + I(x^2), log2(x) or C(g, ref='b')."
            )
    return NameExpression(span, span.text)


def expand_polynomial(node: Any, source: str) -> list[FormulaExpression]:
    """Return `x, I(x^2), ...` for the call `poly(x, degree, raw=TRUE)` at `node`."""
    span = get_span(node, source)
    _, argument, *options = node.children
    values = {
        str(option.children[0]) if len(option.children) > 1 else "degree": get_span(
            option.children[-1], source
        ).text
        for option in options
    }
    if len(options) != 2 or values.keys() != {"degree", "raw"} or values["raw"] not in ("TRUE", "T", "True"):
        raise span.create_error("Only raw polynomials have exact coefficients. Write poly(x, 2, raw=TRUE).")
    if values["degree"] not in map(str, range(1, MAX_POLYNOMIAL_DEGREE + 1)):
        raise span.create_error(
            f"The degree of poly() must be an integer from 1 to {MAX_POLYNOMIAL_DEGREE}, "
            f"not {values['degree']!r}."
        )

    base = build_expression(argument, source)
    text = get_span(argument, source).text
    operand = text if isinstance(base, NameExpression | CallExpression) else f"({text})"
    powers = [f"I({operand}^{exponent})" for exponent in range(2, int(values["degree"]) + 1)]
    # I() keeps a column of numbers a covariate in `anova`.
    return [_parse_variable(variable) for variable in (f"I({text})", *powers)]


def _parse_variable(text: str) -> FormulaExpression:
    return build_expression(_get_parser().parse(f"{text} ~ 1", start="formula").children[0], text)


@cache
def _get_parser() -> Lark:
    # Building the tables takes a fifth of a command's time, so they are cached beside this module's bytecode.
    cache_path = f"{cache_from_source(__file__)}.lark"
    start_rules = ["formula", "design", "hypotheses", "expression"]
    return Lark(GRAMMAR, parser="lalr", start=start_rules, propagate_positions=True, cache=cache_path)


def _create_syntax_error(text: str, error: UnexpectedInput, example: str) -> InputError:
    hint = f"Write something like {example!r}."
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        span = get_span(error.token, text)
        if error.token.type in ("NAME", "NUMBER") and "PLUS" in error.expected:
            hint = "Put an operator before it, or put a name that has spaces inside `backticks`."
    elif isinstance(error, UnexpectedCharacters):
        start = error.pos_in_stream or 0
        span = FormulaSpan(text, start, start + 1)
        hint = "Close any quotes, and put a name that has unusual characters inside `backticks`."
    else:
        hint = "A closing bracket is missing." if text.count("(") > text.count(")") else hint
        return FormulaSpan(text, len(text), len(text)).create_error(f"The text ends too soon. {hint}")
    return span.create_error(f"{span.text[:20]!r} is not expected here. {hint}")
