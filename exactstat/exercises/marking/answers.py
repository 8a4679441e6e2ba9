"""Parse the text of one answer. It is matched against patterns, and never evaluated."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace

from flint import fmpq

from exactstat.arithmetic.parsing import NumberLiteral, normalize_minus_signs, parse_rational
from exactstat.arithmetic.ranges import ONE, ZERO, Range
from exactstat.data.number_format import interpret_number
from exactstat.errors import InputError

MAX_ANSWER_LENGTH = 300

# Spreadsheets and calculators show digits that their arithmetic does not guarantee.
MIN_RELATIVE_RADIUS = fmpq(1, 10**9)

_BLANK = re.compile(r"[-–—?\s]*|n/?a", re.IGNORECASE)
_POWER_OF_TEN = re.compile(r" ?[x×*·] ?10(?:\^[({]?([-+]?[0-9]+)[)}]?|([⁻⁰¹²³⁴-⁹]+))$")
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_ROOT = re.compile(r"(-?)(?:sqrt|√) ?(?:\((.+)\)|([0-9.]+))")
_P_NAME = r"p(?:[-_ ]?value)?"
_ONE_SIDED_BOUND = re.compile(rf"(?:{_P_NAME})? ?([<>]) ?([^<>]+)", re.IGNORECASE)
_TWO_SIDED_BOUND = re.compile(rf"([^<>]+?) ?< ?{_P_NAME} ?< ?([^<>]+)", re.IGNORECASE)

_APPROXIMATION = re.compile(r"^(?:about|approx(?:imately|\.)?|around|roughly) ", re.IGNORECASE)
_TRAILING_WORDS = re.compile(
    r"(?P<number>.*?[0-9%⁰¹²³⁴-⁹])(?: |(?=[^\W\d]{2}))(?P<words>(?:[^\W\d_]|[ ./()'°-]|\^[23])++)"
)
_QUALIFIER = re.compile(
    r"\b(?:not?|wrong|or|minus|negative|times|hundred|thousand|[mb]illion)s?\b", re.IGNORECASE
)
CONDITION = re.compile(r"\b(?:if|unless|when|whether|would|otherwise)\b|\?", re.IGNORECASE)
_REASON_SEPARATOR = re.compile(r"[,;:()]|\.(?![0-9])|\b(?:since|because|as|and|so)\b")

_NULL = r"(?: (?:the )?(?:h0|ho|null(?: hypothesis)?)(?: h0)?)?"
_NEGATION = r"(?:(?:do|does|can) not|don'?t|cannot|can'?t|not|fail(?:s|ed)? to)"
_DECISION_WORD = re.compile(
    rf"reject|retain|accept|significant\b|\b(?:but|or|wrong)\b|^(?:no|false)$|\b{_NEGATION}$"
)
_DECISION_PREFIX = r"(?:(?:so|therefore|hence|thus|we|i|h0|the null(?: hypothesis)?|is) )*"
_DECISION_SUFFIX = r"(?: at (?:the )?(?:alpha |α )?[0-9 ]+%?(?: significance)?(?: level)?)?"
_CHOICE_PATTERNS = {
    "reject": rf"{_DECISION_PREFIX}(?:reject(?:ed)?{_NULL}|significant|conclude h[a1]){_DECISION_SUFFIX}",
    "do not reject": rf"{_DECISION_PREFIX}"
    rf"(?:(?:{_NEGATION} reject|retain|accept)(?:ed)?{_NULL}|not significant|conclude h[0o])"
    + _DECISION_SUFFIX,
    "yes": "y|yes|true|significant",
    "no": "n|no|false|not significant",
}


@dataclass(frozen=True)
class NumericAnswer:
    """`value` is the face value, and `radius` is half a unit in its last digit, or 0 for an exact form."""

    value: Range
    radius: fmpq = ZERO
    is_bound: bool = False
    has_words: bool = False
    """Whether words follow the number. They may be a unit other than that of the data."""

    def get_range(self, max_radius: fmpq | None = None) -> Range:
        """Return the values that round to this answer, within `max_radius` of it."""
        radius = self.radius if max_radius is None else min(self.radius, max_radius)
        if self.radius:
            radius = max(radius, abs(self.value.low) * MIN_RELATIVE_RADIUS)
        return self.value + Range(-radius, radius)


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(text.strip()) is not None


def parse_choice(text: str, choices: tuple[str, ...]) -> str | None:
    """Return the one of `choices` that `text` states, such as "do not reject" for "retain H0, as p > 0.05".

    The other clauses are ignored, unless they could change the decision.
    """
    text = unicodedata.normalize("NFKC", text).casefold()
    if len(text) > MAX_ANSWER_LENGTH or CONDITION.search(text):
        return None
    text = re.sub(r"[_{}$]", "", text.replace("’", "'"))
    stated_choices: set[str | None] = set()
    for raw_clause in _REASON_SEPARATOR.split(text):
        clause = " ".join(re.sub(r"[.!=]", " ", raw_clause).split())
        matches = [
            item for item in choices if re.fullmatch(_CHOICE_PATTERNS.get(item, re.escape(item)), clause)
        ]
        stated_choices.update(matches or ([None] if _DECISION_WORD.search(clause) else []))
    return stated_choices.pop() if len(stated_choices) == 1 else None


def parse_numbers(text: str, decimal_mark: str | None = None) -> list[NumericAnswer]:
    """Return the interpretations of `text`: none if it is unreadable, and two for a text such as 1,234.

    In a chain such as `MSE = 340/12 = 28.33`, the answer is the last side.
    """
    if len(text) > MAX_ANSWER_LENGTH:
        return []
    text = " ".join(normalize_minus_signs(text).split())
    text = re.sub(">=|≥", ">", re.sub("<=|≤", "<", text))
    if match := _TWO_SIDED_BOUND.fullmatch(text):
        lows, highs = (_parse_number(side, decimal_mark) for side in match.groups())
        bounds = [Range(low.value.low, high.value.high) for low in lows[:1] for high in highs[:1]]
    elif match := _ONE_SIDED_BOUND.fullmatch(text):
        limits = [number.value for number in _parse_number(match[2], decimal_mark)[:1]]
        bounds = [Range(ZERO, limit.high) if match[1] == "<" else Range(limit.low, ONE) for limit in limits]
    else:
        return _parse_worded_number(re.split("[=≈~]", text)[-1].strip(), decimal_mark)
    return [NumericAnswer(bound, is_bound=True) for bound in bounds if not bound.is_empty]


def _parse_worded_number(text: str, decimal_mark: str | None) -> list[NumericAnswer]:
    """Parse a number that may have a unit or a description after it, as in "about 607.1 kW"."""
    text = _APPROXIMATION.sub("", text)
    if numbers := _parse_number(text, decimal_mark):
        return numbers
    if (match := _TRAILING_WORDS.fullmatch(text)) is None or _QUALIFIER.search(match["words"]):
        return []
    return [replace(number, has_words=True) for number in _parse_number(match["number"], decimal_mark)]


def _parse_number(text: str, decimal_mark: str | None) -> list[NumericAnswer]:
    if root := _ROOT.fullmatch(text):
        radicands = [number.value for number in _parse_literal(root[2] or root[3], decimal_mark)]
        return [
            NumericAnswer(-value.sqrt() if root[1] else value.sqrt()) for value in radicands if value.low >= 0
        ]
    if text.endswith("%"):
        percentages = _parse_literal(text[:-1].rstrip(), decimal_mark)
        return [NumericAnswer(number.value / 100, number.radius / 100) for number in percentages]
    text = _POWER_OF_TEN.sub(lambda match: "e" + (match[1] or match[2].translate(_SUPERSCRIPTS)), text)
    return _parse_literal(text, decimal_mark)


def _parse_literal(text: str, decimal_mark: str | None) -> list[NumericAnswer]:
    interpretations = interpret_number(text) if text else {}
    if len(interpretations) > 1 and (decimal_mark or "," not in text):
        interpretations = {"": interpretations[decimal_mark or "."]}
    numbers = []
    for plain_text in dict.fromkeys(interpretations.values()):
        with suppress(InputError):
            literal = NumberLiteral.parse_text(plain_text)
            radius = ZERO if literal is None else literal.resolution / 2
            numbers.append(NumericAnswer(Range.from_point(parse_rational(plain_text)), radius))
    return numbers
