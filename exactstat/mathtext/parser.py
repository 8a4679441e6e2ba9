"""Tokens to a tree, by recursive descent."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from exactstat.documents.macros import Macro
from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.tokens import START, MathError, Token, tokenize_math
from exactstat.mathtext.tree import Node

MAX_NESTING_DEPTH = 24
MAX_TOKEN_COUNT = 3000
MAX_NUMBER_LENGTH = 500

CLOSERS = {"(": ")", "[": "]", "{": "}", "\\{": "\\}", "⟨": "⟩"}
GRIDS = frozenset(["pmatrix", "bmatrix", "matrix", "vmatrix", "smallmatrix", "array", "Bmatrix"])
_OPERATORS = ("sum", "prod", "partial", "nabla", "min", "argmin")
_STARTERS = (*CLOSERS, *_OPERATORS, "frac", "sqrt", "underbrace", "annotated", "dots")


def parse_math(text: str, start: SourceLocation = START, macros: Mapping[str, Macro] | None = None) -> Node:
    """Parse one formula or chain of relations, or raise `MathError`."""
    return parse_tokens(
        [token for token in tokenize_math(text, start, macros) if not token.is_symbol("quad")], start
    )


def parse_tokens(tokens: Sequence[Token], location: SourceLocation) -> Node:
    """Parse `tokens` as `parse` does. An error has `location` if there are no tokens."""
    if len(tokens) > MAX_TOKEN_COUNT:
        raise MathError(f"This formula has more than {MAX_TOKEN_COUNT} signs. Split it.", tokens[0].location)
    return _Parser(tokens, location, depth=0).parse_whole()


class _Parser:
    def __init__(self, tokens: Sequence[Token], location: SourceLocation, depth: int) -> None:
        self.remaining = [Token("symbol", "", tokens[-1].location if tokens else location), *reversed(tokens)]
        self.depth = depth
        self.open_bar = ""

    @property
    def next(self) -> Token:
        return self.remaining[-1]

    def consume_token(self) -> Token:
        if len(self.remaining) == 1:
            raise self.build_unexpected_error()
        return self.remaining.pop()

    def accept_symbol(self, *symbols: str) -> str:
        return self.consume_token().text if self.next.is_symbol(*symbols) else ""

    def expect_closer(self, closer: str, opener: Token) -> None:
        if self.accept_symbol(closer):
            return
        if self.next.is_symbol("", *CLOSERS.values()):
            raise MathError(f"This {opener.text} is never closed.", opener.location)
        raise self.build_unexpected_error()

    def build_unexpected_error(self) -> MathError:
        token = self.next
        if not token.text:
            return MathError("Something is missing here.", token.location)
        if token.is_symbol("dots"):
            return MathError(
                "Dots are read only as in x_1 + \\cdots + x_n or (x_1, \\dots, x_n).", token.location
            )
        if token.is_symbol("quad"):
            reason = "A gap may part two factors, or set off a note. Write \\cdot, or put the note in \\tag."
            return MathError(reason, token.location)
        if token.text == "\\underline":
            return MathError("This gap is not filled in. (Underlining is not read.)", token.location)
        if token.kind == "begin":
            return MathError(f"The environment {token.text} is not read.", token.location)
        if token.kind == "prose":
            return MathError(f"The words {token.text!r} are not read. Put a remark after &&.", token.location)
        return MathError(f"{token.text} is not read here.", token.location)

    def parse_whole(self) -> Node:
        node = self.parse_chain()
        if self.next.is_symbol("|") and self.remaining[-2].kind in ("word", "name"):
            node = tree.Conditional(self.consume_token().location, (node,), self.parse_items())
        if len(self.remaining) > 1:
            raise self.build_unexpected_error()
        return node

    def parse_chain(self) -> Node:
        sides, relations = [self.parse_terms()], []
        while self.next.kind == "relation":
            sign = self.consume_token()
            relations.append(f"{sign.text} with {sign.annotation}" if sign.annotation else sign.text)
            sides.append(self.parse_terms())
        return tree.Chain(sides[0].location, tuple(sides), tuple(relations)) if relations else sides[0]

    def parse_terms(self) -> Node:
        location = self.next.location
        terms = [(self.accept_symbol("+", "-", "±") or "+", self.parse_product())]
        has_gap = False
        while self.next.is_symbol("+", "-", "±"):
            sign = self.consume_token()
            has_gap |= sign.is_symbol("-") and _has_leading_space(sign) and not _has_leading_space(self.next)
            dots = self.accept_dots("+") if sign.is_symbol("+") else None
            terms.append((sign.text, dots or self.apply_sign(self.accept_symbol("-"), self.parse_product())))
        if len(terms) == 1 and terms[0][0] == "+":
            return terms[0][1]
        return tree.Terms(location, tuple(terms), has_gap)

    def apply_sign(self, minus: str, node: Node) -> Node:
        return tree.Terms(node.location, (("-", node),)) if minus else node

    def parse_product(self) -> Node:
        factors, gaps, is_thin = [("", self.parse_factor())], [], False
        while True:
            if sign := self.accept_symbol("*", "·", "/"):
                factors.append(
                    (
                        "/" if sign == "/" else "*",
                        self.apply_sign(self.accept_symbol("-"), self.parse_factor()),
                    )
                )
            elif self.next.is_symbol("|") and not self.open_bar and self.remaining[-2].is_symbol("_"):
                bar = tree.Operator(self.consume_token().location, "at")
                factors.append(
                    ("", tree.Scripted(bar.location, bar, self.parse_script(self.consume_token()), ()))
                )
            elif self.is_factor_start():
                gaps += [len(factors)] * self.next.spaced
                is_thin |= self.next.thin
                factors.append(("", self.parse_factor()))
            else:
                break
        first = factors[0][1]
        return tree.Product(first.location, tuple(factors), tuple(gaps), is_thin) if factors[1:] else first

    def is_factor_start(self) -> bool:
        if self.next.is_symbol("|", "‖") and not self.next.opens:
            return self.next.text != self.open_bar and (not self.next.is_symbol("|") or self.is_bar_paired())
        is_operand = self.next.kind in ("number", "word", "name", "accent", "begin")
        return is_operand or self.next.opens or self.next.is_symbol(*_STARTERS)

    def is_bar_paired(self) -> bool:
        """Whether the bar that comes next has a partner before the brackets round it close."""
        depth = open_bar_count = 0
        for token in reversed(self.remaining[:-1]):
            depth += token.is_symbol(*CLOSERS) - token.is_symbol(*CLOSERS.values())
            if depth == 0 and token.is_symbol("|") and (token.opens or open_bar_count):
                open_bar_count += 1 if token.opens else -1
            elif depth < 0 or (depth == 0 and token.is_symbol("|")):
                return depth == 0
        return False

    def parse_factor(self) -> Node:
        base = self.parse_primary()
        subscript, superscripts = None, []
        while self.next.is_symbol("_", "^", "'", "²"):
            mark = self.consume_token()
            if mark.text == "_":
                if subscript is not None:
                    raise MathError("There are two subscripts here.", mark.location)
                subscript = self.parse_script(mark)
            elif mark.text == "^":
                if self.is_exponent_ambiguous(base):
                    raise MathError("Put braces round this exponent.", self.next.location)
                superscripts.append(self.parse_script(mark))
            else:
                superscripts.append(
                    self.build_script(
                        [mark if mark.text == "'" else _build_square_token(mark)], mark.location
                    )
                )
        if len(superscripts) > MAX_NESTING_DEPTH:
            raise MathError("There are too many superscripts here.", base.location)
        if subscript or superscripts:
            base = tree.Scripted(base.location, base, subscript, tuple(superscripts))
        return tree.Percent(base.location, base) if self.accept_symbol("%") else base

    def is_exponent_ambiguous(self, base: Node) -> bool:
        """TeX would raise only a part of the exponent in a^23 and a^1/2."""
        if self.next.kind == "number" and len(self.next.text) > 1:
            return not isinstance(base, tree.Number)
        return "".join(token.text for token in self.remaining[:-5:-1]).removeprefix("-").startswith("1/2")

    def parse_script(self, mark: Token) -> tree.Script:
        if self.next.is_symbol("{") or (mark.text == "^" and self.next.is_symbol("(")):
            opener = self.consume_token()
            enclosed = self.consume_until_closer(opener)
            if opener.text == "(":
                enclosed = [opener, *enclosed, opener._replace(text=")")]
            return self.build_script(enclosed, mark.location)
        if self.next.is_symbol("-") and self.remaining[-2].kind == "number":
            return self.build_script([self.consume_token(), self.consume_token()], mark.location)
        return self.build_script([self.consume_character(whole_number=True)], mark.location)

    def consume_annotation(self) -> tuple[Token, ...]:
        if self.next.is_symbol("{"):
            return tuple(self.consume_until_closer(self.consume_token()))
        return (self.consume_character(),)

    def consume_until_closer(self, opener: Token) -> list[Token]:
        enclosed: list[Token] = []
        depth = 1
        while len(self.remaining) > 1:
            token = self.consume_token()
            depth += token.is_symbol(opener.text) - token.is_symbol(CLOSERS[opener.text])
            if depth == 0:
                return enclosed
            enclosed.append(token)
        raise MathError(f"This {opener.text} is never closed.", opener.location)

    def build_script(self, tokens: list[Token], location: SourceLocation) -> tree.Script:
        brackets = [Token("symbol", "{", location), *tokens, Token("symbol", "}", location)]
        try:
            formula: Node | None = _Parser(brackets, location, self.depth + 1).parse_whole()
        except MathError:
            formula = None
        if isinstance(formula, tree.Bracketed) and formula.bracket == "{" and len(formula.items) == 1:
            formula = formula.items[0]
        return tree.Script(location, tuple(sign for token in tokens for sign in _split_signs(token)), formula)

    def consume_character(self, *, whole_number: bool = False) -> Token:
        """An argument without braces is one letter or digit, as in `x_iy_i` and `\\frac12`."""
        token = self.consume_token()
        if len(token.text) > 1 and (token.kind == "word" or (token.kind == "number" and not whole_number)):
            if token.kind == "number" and not token.text.isdigit():
                raise MathError("Put braces round this number.", token.location)
            self.remaining.append(
                token._replace(
                    text=token.text[1:],
                    location=token.location.advance_past(" "),
                    spaced=False,
                    thin=False,
                )
            )
            return token._replace(text=token.text[0])
        return token

    def parse_argument(self) -> Node:
        if self.next.kind in ("word", "number"):
            self.remaining.append(self.consume_character())
        node = self.parse_primary()
        is_group = isinstance(node, tree.Bracketed) and node.bracket == "{" and len(node.items) == 1
        return node.items[0] if is_group and isinstance(node, tree.Bracketed) else node

    def parse_primary(self) -> Node:
        if self.depth >= MAX_NESTING_DEPTH:
            raise MathError(
                f"Brackets go more than {MAX_NESTING_DEPTH} deep here. Name a part of this.",
                self.next.location,
            )
        if self.next.is_symbol("dots") or not (self.is_factor_start() or self.next.is_symbol("|", "‖")):
            raise self.build_unexpected_error()
        if self.next.kind == "begin" and self.next.text not in GRIDS:
            raise self.build_unexpected_error()
        outer_bar, self.open_bar = self.open_bar, ""
        self.depth += 1
        node = self.parse_opened_node(self.consume_token())
        self.depth -= 1
        self.open_bar = outer_bar
        return node

    def parse_opened_node(self, token: Token) -> Node:
        location = token.location
        match token.kind, token.text:
            case "number", text:
                if len(text) > MAX_NUMBER_LENGTH:
                    raise MathError(f"This number has more than {MAX_NUMBER_LENGTH} digits.", location)
                return tree.Number(
                    location,
                    text,
                    Fraction(re.sub(r"[^\d.]", "", text)),
                    token.font in ("bold", "blackboard"),
                )
            case "word", "sqrt" if self.next.is_symbol("("):
                return tree.Radical(location, self.parse_primary())
            case "word", "sum" if self.next.is_symbol("_"):
                return tree.Operator(location, "sum")
            case (("word" | "name"), text):
                return tree.Name(location, text, token.kind == "name", token.font)
            case "accent", accent:
                return tree.Accented(location, accent, self.parse_argument())
            case "begin", _:
                return self.parse_grid(token)
            case _, "frac":
                return tree.Quotient(location, self.parse_argument(), self.parse_argument())
            case _, "sqrt":
                if self.next.is_symbol("["):
                    raise MathError("Only square roots are read.", location)
                return tree.Radical(location, self.parse_argument())
            case _, "underbrace":
                body = self.parse_argument()
                annotation = self.consume_annotation() if self.accept_symbol("_", "^") else ()
                return tree.Annotated(location, "{", (body,), annotation)
            case _, "annotated":
                annotation = self.consume_annotation()
                return tree.Annotated(location, "{", (self.parse_argument(),), annotation)
            case _, "|" | "‖":
                return self.parse_bars(token)
            case _, name if name in _OPERATORS:
                return tree.Operator(location, name)
        return self.parse_bracketed(token)

    def parse_bracketed(self, opener: Token) -> Node:
        location, items = opener.location, self.parse_items()
        while opener.is_symbol("[") and self.accept_symbol(":"):
            items += self.parse_items()
        if opener.is_symbol("{") and len(items) == 1 and self.accept_symbol("over"):
            items = (tree.Quotient(location, items[0], self.parse_terms()),)
        elif self.accept_symbol("|"):
            items = (tree.Conditional(location, items, self.parse_items()),)
        self.expect_closer(CLOSERS[opener.text], opener)
        return tree.Bracketed(location, opener.text, items)

    def parse_items(self) -> tuple[Node, ...]:
        items = [self.parse_chain()]
        while self.accept_symbol(","):
            items.append(self.accept_dots(",") or self.parse_chain())
        return tuple(items)

    def accept_dots(self, *separators: str) -> Node | None:
        """Dots that are a whole item of a list or a whole cell."""
        if self.next.is_symbol("dots") and self.remaining[-2].is_symbol(*separators):
            return tree.Operator(self.consume_token().location, "dots")
        return None

    def parse_bars(self, bar: Token) -> Node:
        doubled = (
            bar.text == "|"
            and self.next.is_symbol("|")
            and self.next.location == bar.location.advance_past("|")
        )
        if doubled:
            self.consume_token()
        self.open_bar = bar.text
        body = self.parse_terms()
        for _ in range(1 + doubled):
            self.expect_closer(bar.text, bar)
        return tree.Bracketed(bar.location, "‖" if doubled else bar.text, (body,))

    def parse_grid(self, begin: Token) -> Node:
        rows = []
        while self.next.kind != "end":
            row = [self.accept_dots("&", "\\\\") or self.parse_terms()]
            while self.accept_symbol("&"):
                is_left_empty = isinstance(row[0], tree.Operator) and self.next.is_symbol("&", "\\\\")
                row.append(row[0] if is_left_empty else self.accept_dots("&", "\\\\") or self.parse_terms())
            rows.append(tuple(row))
            if not self.accept_symbol("\\\\"):
                break
        if self.next.kind != "end":
            raise self.build_unexpected_error()
        self.consume_token()
        if len({len(row) for row in rows}) != 1:
            raise MathError("The rows of this matrix must be of one length.", begin.location)
        grid = tree.Grid(begin.location, tuple(rows))
        return tree.Bracketed(begin.location, "|", (grid,)) if begin.text == "vmatrix" else grid


def _has_leading_space(token: Token) -> bool:
    return token.spaced or token.thin


def _build_square_token(mark: Token) -> Token:
    return Token("number", "2", mark.location)


def _split_signs(token: Token) -> list[str]:
    if token.kind in ("word", "number", "name", "prose") and token.text not in GREEK:
        return list(token.text.replace(" ", ""))
    if token.is_symbol("{", "}", "quad"):
        return []
    return {"·": ["."], "dots": ["."] * 3}.get(token.text, [token.text])
