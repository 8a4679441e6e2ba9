"""Find the chains of equalities in a document, in its math and in its running text alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from exactstat.documents.model import SourceLocation
from exactstat.mathtext.parser import CLOSERS, GRIDS
from exactstat.mathtext.tokens import Token, tokenize_math
from exactstat.printouts.arithmetic_checker.plain_text import extract_plain_formulas, may_hold_arithmetic
from exactstat.printouts.source_view import SourceFormula

MAX_PARENTHESIS_DEPTH = 3

_OPERATORS = ("+", "-", "*", "·", "/", "^", "_", "±")
_ARROWS = ("\\to", "\\rightarrow", "\\longrightarrow", "→", "implies")
_UNIT = re.compile(
    r"(?i)(?:(?:kilo|centi|milli|micro|mega|giga)?(?:sec(?:ond)?|met(?:er|re)|gram|lit(?:er|re)|byte|bit|watt)"
    r"|min(?:ute)?|h|hr|hour|day|week|month|year|yr|[kcmµμ]?[mgl]|[kmg]b|inch|inches|foot|feet|ft|yard|mile"
    r"|lb|pound|oz|ounce|ton(?:ne)?|cent|dollar|euro|pence|dozen|point|k)s?\b"
)
_BREAKS = (",", ";", ":", ".", "quad", "implies", "iff", "therefore")

# A number after one of these words is not the start of the calculation.
_OPENS_A_CALCULATION = re.compile(
    r"(?<![a-z])(?:times|plus|minus|over|by|less|twice|half|mod|log|ln|exp|sqrt|root|sin|cos|tan|on|due"
    r"|(?:root|square|log|logarithm|half|third|quarter|mean|average|percent|cent|%|\d) of)$"
)
_ENDS_IN_NOUN = re.compile(
    r"(?<![a-z])(?!(?:about|and|are|gives|get|have|so|that|then|thus|was|with)$)[a-z]{3,}$"
)
# A small integer after one of these is a label.
_IS_NUMBERED = re.compile(
    r"(?<![a-z])(?:step|question|exercise|problem|part|example|case|model|table|figure|equation|item|group|mean"
    r"|contrast|treatment|level|homework|chapter|section|week|day|page|row|column|line|lecture|test|quiz)s?$"
)
# A number before one of these is not the end of the calculation.
_CONTINUES_A_NUMBER = re.compile(
    r"(?:times|plus|minus|over|squared|hundred|thousand|[mb]illion|remainder|out|bn|mod|decimal|significant)s?"
)


@dataclass
class Side:
    sign: str
    """The relation that joins it to the side before."""
    tokens: list[Token] = field(default_factory=list)
    is_ambiguous: bool = False
    """It may not be what it seems: "the root of 9 + 16" is not 9 + 16."""
    has_unit: bool = False
    follows_arrow: bool = False
    """An arrow leads to it, so it may be a transformation of the side before and not its value."""


type Chain = list[Side]


def find_chains(formulas: Sequence[SourceFormula], prose_lines: Sequence[str]) -> list[Chain]:
    """Return every chain of two sides or more, in the order of the document."""
    sources = [
        *((formula, False) for formula in formulas if may_hold_arithmetic(formula.text)),
        *((formula, True) for formula in extract_plain_formulas(prose_lines)),
    ]
    chains = [
        chain
        for formula, is_plain in sources
        if not formula.is_excluded
        for chain in _split_chains(
            _tokenize_passage(_append_unit(formula), SourceLocation(formula.line)), is_plain=is_plain
        )
    ]
    return sorted(
        chains, key=lambda chain: next(side.tokens[0].location.line for side in chain if side.tokens)
    )


def _append_unit(formula: SourceFormula) -> str:
    text, word = formula.text.rstrip(), formula.next_word
    if word in ("%", "percent", "per cent") and text[-1:].isdigit():
        return rf"{text}\%"
    return rf"{text} \text{{{word}}}" if _UNIT.match(word) or word.endswith(("illion", "thousand")) else text


_SCRIPT_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺₀₁₂₃₄₅₆₇₈₉", "0123456789-+0123456789")


def _tokenize_passage(text: str, start: SourceLocation) -> list[Token]:
    """Tokenize `text`, accepting notation that handouts use and derivations do not."""
    text = re.sub(r"[⁻⁺]?[⁰¹²³⁴-⁹]+", lambda power: f"^{{{power[0].translate(_SCRIPT_DIGITS)}}}", text)
    text = re.sub(r"[₀-₉]+(?:[.,][₀-₉]+)*", lambda index: f"_{{{index[0].translate(_SCRIPT_DIGITS)}}}", text)
    text = re.sub(r"(?<![\w.])(\d*\.?\d+)[eE]([-−+]?\d{1,4})(?![\w]|\.\d)", r"{\1×10^{\2}}", text)
    text = re.sub(r"(?<=[{(,; ])(?:\\infty|∞)(?=\s*[,;)}])", "inf", text)
    text = re.sub(r"(?<=[\s&])\{\}", "", text)
    text = re.sub(r"√\s?(\d*\.?\d+)", r"√{\1}", text)
    text = re.sub(r"(?<=\d)\s?(?<!\\)%", r"\\%", text)
    text = re.sub(r"lower(?:\.tail)?\s*=\s*F(?:ALSE)?\b", "upper", text)
    return _join_thousands(tokenize_math(text, start))


def _split_chains(tokens: list[Token], *, is_plain: bool, depth: int = 0) -> Iterator[Chain]:
    closer_indices = _match_brackets(tokens)
    chain, words, index = [Side("")], "", 0
    while index < len(tokens):
        token, side = tokens[index], chain[-1]
        before = side.tokens[-1] if side.tokens else None
        after = tokens[index + 1] if index + 1 < len(tokens) else None
        end = closer_indices.get(index, index) + 1
        group, index = tokens[index:end], end

        if token.kind == "relation":
            chain.append(Side(token.text))
            continue
        if _is_arrow_to_interval(side, tokens[index - 1 : index + 3]):
            chain.append(Side("=", follows_arrow=True))
            continue
        starts_column = token.is_symbol("&") and not (
            index > 1 and tokens[index - 2].is_symbol("\\\\", "&", "quad")
        )
        is_cell_boundary = is_plain and token.is_symbol("&") and not (after and after.kind == "relation")
        if (
            token.is_symbol("&", "\\\\", "quad")
            and not is_cell_boundary
            and _continues_chain(chain, tokens[index : index + 4], starts_column)
        ):
            continue
        is_parenthetical = (
            len(group) > 1 and token.kind == "symbol" and _is_parenthetical(group, before, is_plain=is_plain)
        )
        is_word = _is_running_text(token, side, after, is_plain=is_plain)
        is_next_number = (
            is_plain and token.kind == "number" and before is not None and before.kind == "number"
        )
        is_break = token.is_symbol(*_BREAKS, "&", "\\\\") or (
            token.kind in ("begin", "end") and len(group) == 1
        )
        if not (is_parenthetical or is_word or is_next_number or is_break):
            side.is_ambiguous |= is_plain and _is_ambiguous(side, token)
            side.is_ambiguous |= (
                token.is_symbol("+") and not side.sign and not side.tokens
            )  # the end of a longer sum
            layout = ("quad",) if any(element.kind == "begin" for element in group) else ("quad", "&", "\\\\")
            side.tokens += [
                element._replace(text=",") if element.is_symbol(";") else element
                for element in group
                if not element.is_symbol(*layout)
            ]
            continue

        # Digits on both sides of a space or a mark may be one number: 1 234, 2 1/2, 5,33 or 3:4.
        is_glued = is_break and _are_adjacent(before, token) and _are_adjacent(token, after)
        is_glued |= is_word and is_plain and _are_adjacent(token, after)  # a name that ends in digits
        is_split_number = is_next_number or (is_glued and after is not None and after.kind == "number")
        first_word = token if is_word else group[1] if is_parenthetical else None
        side.is_ambiguous |= is_split_number or bool(
            first_word and _CONTINUES_A_NUMBER.fullmatch(first_word.text)
        )
        side.has_unit = bool(first_word and _UNIT.match(first_word.text))
        if len(chain) > 1 and any(side.tokens for side in chain):
            yield chain
        if is_parenthetical and depth < MAX_PARENTHESIS_DEPTH:
            yield from _split_chains(group[1:-1], is_plain=is_plain, depth=depth + 1)
        words = f"{before.text if before else words[-20:]} {token.text}".casefold() if is_word else ""
        chain = [
            Side(
                "",
                group if is_next_number else [],
                is_split_number or _is_operator_phrase(words, tokens[index : index + 3]),
            )
        ]
    if len(chain) > 1 and any(side.tokens for side in chain):
        yield chain


def _is_arrow_to_interval(side: Side, lookahead: Sequence[Token]) -> bool:
    """Whether `lookahead` starts with the arrow of `a ± b → (low, high)`."""
    if (
        not lookahead
        or lookahead[0].text not in _ARROWS
        or not any(token.is_symbol("±") for token in side.tokens)
    ):
        return False
    return next((token.is_symbol("(", "[") for token in lookahead[1:] if not token.is_symbol("quad")), False)


def _is_operator_phrase(words: str, lookahead: Sequence[Token]) -> bool:
    """Whether `words` act on the first number of `lookahead`, or make it a label, as in "phase 2 = 6/214"."""
    if _ENDS_IN_NOUN.search(words) and [token.text for token in lookahead[:3:2]] == ["(", ")"]:
        return True  # as in "predictors (1) - 1"
    is_small = bool(lookahead) and lookahead[0].text.isdigit() and len(lookahead[0].text) < 3
    is_whole_side = (
        is_small and len(lookahead) > 1 and lookahead[1].kind == "relation" and _ENDS_IN_NOUN.search(words)
    )
    return bool(
        _OPENS_A_CALCULATION.search(words) or (is_small and (is_whole_side or _IS_NUMBERED.search(words)))
    )


def _continues_chain(chain: Chain, lookahead: Sequence[Token], starts_column: bool) -> bool:
    """Whether an alignment mark or a line break falls inside a calculation, and not between two."""
    behind = chain[-1].tokens
    following = next((token for token in lookahead if not token.is_symbol("&", "quad")), None)
    if (
        following is None
        or following.kind == "relation"
        or following.text in _ARROWS
        or not behind
        or behind[-1].is_symbol(*_OPERATORS)
    ):
        return following is not None and (len(chain) > 1 or bool(behind))
    return following.is_symbol(*_OPERATORS) and not starts_column


def _is_running_text(token: Token, side: Side, after: Token | None, *, is_plain: bool) -> bool:
    """Whether a word is part of the sentence, and not a name in the formula."""
    is_wordlike = token.kind in ("word", "unknown") if is_plain else token.kind in ("name", "prose")
    looks_like_prose = (
        token.text[1:].islower() or token.kind == "prose" or token.text in ("a", "A", "?", "!", '"')
    )
    if not is_wordlike or not looks_like_prose or token.text.startswith("\\") or token.text in _FUNCTIONS:
        return False
    if side.tokens and (side.tokens[-1].is_symbol(*_OPERATORS) or side.tokens[-1].kind == "accent"):
        return False
    if after is None:
        return True
    is_call = after.is_symbol(*CLOSERS) and (not is_plain or _are_adjacent(token, after))
    return not (after.is_symbol(*_OPERATORS) or after.kind == "relation" or is_call)


_FUNCTIONS = (
    "log",
    "ln",
    "exp",
    "pi",
    "alpha",
    "beta",
    "sigma",
    "mu",
    "chi",
    "theta",
    "lambda",
    "epsilon",
    "tau",
    "rho",
)


def _is_parenthetical(group: Sequence[Token], before: Token | None, *, is_plain: bool) -> bool:
    """Whether brackets hold a remark, which may have a calculation of its own."""
    is_argument = before is not None and (
        before.is_symbol(*_OPERATORS) or _are_adjacent(before, group[0]) or not is_plain
    )
    if is_argument or (group[0].is_symbol("{") and not is_plain):
        return False
    has_words = is_plain and any(
        token.kind == "word" and token.text.islower() and token.text not in ("sqrt", "x") for token in group
    )
    return (has_words and before is not None) or any(token.text in ("=", "≈") for token in group)


def _is_ambiguous(side: Side, token: Token) -> bool:
    """3.5 (0.2) may be an estimate and its error, and 1982-84 a span of years."""
    if len(side.tokens) != 1 or side.tokens[0].kind != "number":
        return False
    is_span = (
        not side.sign
        and token.is_symbol("-")
        and _are_adjacent(side.tokens[0], token)
        and side.tokens[0].text.isdigit()
    )
    return is_span or (token.is_symbol("(", "[") and not _are_adjacent(side.tokens[0], token))


def _are_adjacent(first: Token | None, second: Token | None) -> bool:
    return (
        first is not None
        and second is not None
        and first.location.advance_past(first.text) == second.location
    )


def _match_brackets(tokens: Sequence[Token]) -> dict[int, int]:
    """Map the index of each opening bracket or matrix in `tokens` to that of its end."""
    ends, opened = {}, []
    for index, token in enumerate(tokens):
        if token.is_symbol(*CLOSERS) or (token.kind == "begin" and token.text in GRIDS - {"array"}):
            opened.append(index)
        elif opened and (
            token.is_symbol(*CLOSERS.values()) or (token.kind == "end" and token.text in GRIDS - {"array"})
        ):
            ends[opened.pop()] = index
    return ends


def _join_thousands(tokens: Sequence[Token]) -> list[Token]:
    """Join 1,148.68 into one number, except among a distribution's degrees of freedom, as in F(2,120)."""
    joined: list[Token] = []
    in_list = [False]
    for token in tokens:
        if token.is_symbol(*CLOSERS):
            head = joined[-1] if joined else token
            is_index = head.is_symbol("_") or (head.is_symbol("}") and token.is_symbol("("))
            in_list.append(
                is_index or (head.kind in ("word", "name") and head.text != "sqrt" and head.text[0] != "P")
            )
        elif token.is_symbol(*CLOSERS.values()) and len(in_list) > 1:
            in_list.pop()
        elif token.kind == "number" and len(joined) > 1 and joined[-1].is_symbol(",") and not in_list[-1]:
            first, comma = joined[-2:]
            text = f"{first.text},{token.text}"
            if (
                _are_adjacent(first, comma)
                and _are_adjacent(comma, token)
                and re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", text)
            ):
                joined[-2:] = [first._replace(text=text)]
                continue
        joined.append(token)
    return joined
