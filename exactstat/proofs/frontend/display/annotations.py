"""Classify the text beside a formula. Only text on an allowlist is known to leave a step unconditional."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from exactstat.mathtext.tokens import Token

type AnnotationKind = Literal["label", "reason", "range", "distinct", "every", "condition", "unknown"]

CONNECTIVE = re.compile(
    r"(?:,? ?(?:and|so|hence|thus|then|therefore|whereas|while|similarly|also|i\.e\.|that is|giving)"
    r"\b[ ,:]*)+"
    r"|(?:vs\.?|versus|against)",
    re.IGNORECASE,
)
DEFINING_CONNECTIVE = re.compile(r",? ?(?:where|with)", re.IGNORECASE)
_CONDITION_WORDS = (
    r"if|iff|when|whenever|unless|provided|under|assum(?:e|ing)|suppos(?:e|ing)|only|except|otherwise|for"
    r"|case|long as|null(?! space)|subject to|s\.t\.|such that|infty|at(?! least| most| all| once)"
    r"|H\W*_\W*[01a]"
    r"|approximately|asymptotically|almost|independently|or|given|let"
)
_CONDITION = re.compile(rf"\b(?:{_CONDITION_WORDS})(?!\w)", re.IGNORECASE)
_REASON_START = re.compile(r"\W*(?:by|since|because|as|using|from)\b", re.IGNORECASE)
_REASON_WORDS = re.compile(
    r"\b(?:substitut|insert|plug|factor|simplif|expand|linearity|defin|def\b|propert|cancel|distribut|rearrang"
    r"|algebra|previous|above|earlier|result|scalar|idempoten|symmetr|transpos|rule|theorem|lemma|formula|eq"
    r"|multipl|divid|add|subtract|collect|reorder|rewrit|associat|commut|cyclic|constant|non-?random|clearly)",
    re.IGNORECASE,
)
_KEYWORD = re.compile(
    rf"\W*(?:{_CONDITION_WORDS}|by|since|because|as|using|from|where|with)(?!\w)", re.IGNORECASE
)
_LABEL = re.compile(r"[(\[] ?(?:\d[\d. ]*[a-z]?|(?:\* ?)+|[ivx]+|[a-d]|\\ref|\\dagger) ?[)\]]|\\ref")
_LIMIT = r"(?P<limit>\w+(?: _ (?:\w|\{ \w \}))?(?: [-+] \d)?)"
_LETTERS = r"(?P<letters>[a-z](?: , [a-z])*)"
_RANGES = [
    re.compile(rf"{_LETTERS} = 1 (?:, 2 )?(?:, 3 )?(?:, )?(?:dots|\. \.) (?:, )?{_LIMIT}(?= |$)"),
    re.compile(rf"{_LETTERS} \\in \\\{{ 1 (?:, 2 )?(?:, )?dots (?:, )?{_LIMIT} \\\}}"),
    re.compile(rf"1 <= {_LETTERS} <= {_LIMIT}(?= |$)"),
]
_DISTINCT = re.compile(r"([h-l](?: ')?) != ([h-l](?: ')?)(?= [,.;)]| quad|$)")


@dataclass(frozen=True)
class Annotation:
    """`letters` are the indices of a range, of i ≠ j or of "for all", and `limit` is the end of a range.

    An `unknown` annotation applies to one link, and a `condition` to its whole chain.
    """

    kind: AnnotationKind
    text: str
    letters: tuple[str, ...] = ()
    limit: str = ""


def join_tokens(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if not token.is_symbol("&", "quad", "{", "}"))


def is_keyword(token: Token) -> bool:
    """Whether `token` is text that joins, justifies or restricts formulas, and so is no operand."""
    if token.kind not in ("prose", "name") or not token.source.startswith(
        ("\\text", "\\m", "\\h", "\\be", "∵")
    ):
        return token.is_symbol("forall", "intertext") or token.source.startswith("\\tag")
    text = token.text
    return text.startswith(("(", "[")) or (
        text[1:].islower() and bool(CONNECTIVE.fullmatch(text) or _KEYWORD.match(text))
    )


def is_label(tokens: Sequence[Token]) -> bool:
    return len(tokens) < 8 and bool(_LABEL.fullmatch(join_tokens(tokens)))


def match_index_annotation(tokens: Sequence[Token]) -> tuple[Annotation, int] | None:
    """Match a range or `i ≠ j` at the start of `tokens`. Return it with its token count."""
    text = " ".join("text" if " " in token.text else token.text for token in tokens[:40])
    for pattern in _RANGES:
        if match := pattern.match(text):
            letters, limit = tuple(match["letters"].split(" , ")), re.sub(r"[ {}]", "", match["limit"])
            return Annotation("range", match[0], letters, limit), match[0].count(" ") + 1
    if match := _DISTINCT.match(text):
        letters = tuple(letter.replace(" ", "") for letter in match.groups())
        return Annotation("distinct", match[0], letters), match[0].count(" ") + 1
    return None


def classify_text(text: str, *, is_in_column: bool) -> Annotation:
    """Classify `text`. In the last column of an alignment, text that restricts nothing is a reason."""
    if _LABEL.fullmatch(text):
        return Annotation("label", text)
    text = text.strip("(),. ")
    if every := re.fullmatch(r"(?:forall|for (?:all|every|each|any))((?:[ ,]+(?:[a-z]+\b))*)", text):
        letters = tuple(word for word in re.findall(r"\w+", every[1]) if word != "and")
        if all(len(letter) == 1 for letter in letters):
            return Annotation("every", text, letters)
    is_reason = _REASON_START.match(text) or _REASON_WORDS.search(text)
    if _CONDITION.search(re.sub(r"\b(?:for|or)\b", "", text) if is_reason else text):
        return Annotation("condition", text)
    return Annotation(
        "reason" if is_reason or is_in_column or CONNECTIVE.fullmatch(text) else "unknown", text
    )


def classify_sign_annotation(text: str) -> Annotation:
    """Classify the text over a relation sign."""
    if re.fullmatch(r"[\d*, ]+|\(?[\w*]+\)|\(?\\(?:ast|star|(?:eq)?ref).*", text):
        return Annotation("label", text)
    annotation = classify_text(text, is_in_column=False)
    return Annotation("condition", text) if annotation.kind == "unknown" else annotation
