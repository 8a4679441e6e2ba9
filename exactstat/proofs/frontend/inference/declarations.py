"""An inferred declaration, and the declarations that conventions and typography suggest for a name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Literal

from exactstat.mathtext.commands import GREEK
from exactstat.proofs.core.language.terms import INDEX_PLACEHOLDER, SymbolName
from exactstat.proofs.frontend.inference.conventions import ConventionalQuantity, load_template
from exactstat.proofs.frontend.inference.models import InferredModel, convert_signature
from exactstat.proofs.frontend.inference.names import NameUse, format_name_latex, format_name_signature

type Origin = Literal["display", "sentence", "convention", "usage"]
type QuantityMatches = tuple[tuple[ConventionalQuantity, dict[str, str]], ...]

_PROPERTIES = {
    "symmetric": "symmetric",
    "idempotent": "idempotent",
    r"projection matri|projector|orthogonal projection": "symmetric, idempotent",
    r"positive.definite|(?<!sample )covariance matrix": "positive definite",
    r"(?:positive.semi-?|non-?negative.)definite": "positive semidefinite",
    r"invertible|non-?singular": "invertible",
    r"orthogonal matri": "orthogonal",
}


@dataclass(frozen=True)
class Declaration:
    """Given lines for `key`, from `origin` at `line`. Its meaning `is_known` unless it is a guess.

    A symbol declared by its usage alone has `shapes` in place of `text`: candidate lines, with a ? for
    each size. A `primitive` is data or a parameter of a model, and a `weak` name often means something else.
    `phrase` matches the words for the quantity.
    """

    key: SymbolName
    text: str
    origin: Origin = field(default="convention", compare=False)
    line: int = field(default=0, compare=False)
    is_known: bool = field(default=True, compare=False)
    is_primitive: bool = field(default=False, compare=False)
    is_weak: bool = field(default=False, compare=False)
    can_be_free: bool = field(default=False, compare=False)
    is_rare: bool = field(default=False, compare=False)
    phrase: str = field(default="", compare=False)
    option: int = field(default=0, compare=False)
    shapes: tuple[str, ...] = ()


@dataclass(frozen=True)
class DeclarationVariant:
    """A model, in the form that one step needs.

    If it `is_random`, the response is defined from random errors, and otherwise the errors from the response.
    Estimates are free if one is among `variables`. `overrides` take precedence over all other declarations.
    """

    model: InferredModel | None
    is_random: bool = False
    is_normal: bool = False
    variables: frozenset[SymbolName] = frozenset()
    overrides: tuple[Declaration, ...] = ()

    @cached_property
    def base(self) -> DeclarationVariant:
        """This variant without its `overrides`. The readings of a step share it, and so share caches."""
        return replace(self, overrides=())


def get_function_key(name: SymbolName) -> SymbolName:
    return name._replace(superscript="()")


def format_key(key: SymbolName) -> str:
    """Format `key` for a message, with index letters, and a function as `f(…)`."""
    if key == get_function_key(key):
        return f"{format_key(key._replace(superscript=''))}(…)"
    return str(key.bind_indices("ijkl"))


@cache
def match_quantities(model: InferredModel, key: SymbolName) -> QuantityMatches:
    """Return the quantities of `model` whose pattern matches `key`, with the groups of each match."""
    signature = format_name_signature(key)
    matches = (
        (quantity, re.fullmatch(model.expand_pattern(quantity.pattern), signature))
        for quantity in model.template.quantities
    )
    return tuple(
        (quantity, {group: convert_signature(text) for group, text in match.groupdict().items() if text})
        for quantity, match in matches
        if match
    )


@lru_cache(maxsize=1024)
def match_description(model_kind: str, description: str) -> QuantityMatches:
    """Return the quantities that may have any name, and whose phrase matches a part of `description`."""
    return tuple(
        (quantity, {})
        for quantity in load_template(model_kind).quantities
        if quantity.phrase
        and "<name>" in quantity.lines[0]
        and re.search(
            f"(?:^|/ |^(?:the|an?) |/ (?:the|an?) )(?:{quantity.phrase})(?: /|$)", description, re.IGNORECASE
        )
    )


def declare_quantity(
    variant: DeclarationVariant,
    key: SymbolName,
    quantity: ConventionalQuantity,
    groups: dict[str, str],
    *,
    has_free_estimates: bool,
) -> Iterator[Declaration]:
    model = variant.model
    assert model is not None
    lines = quantity.lines
    if variant.is_random and quantity.random:
        lines = [quantity.random]
    elif has_free_estimates and quantity.free:
        lines = [quantity.free]
    name = format_name_latex(key, model.bindings.get("ij", "i") + "jkl")
    for option, line in enumerate(lines):
        yield Declaration(
            get_function_key(key) if quantity.called else key,
            model.expand_line(line, name=name, **groups),
            is_known=(model.is_recognized or (quantity.universal and not variant.is_random))
            and not (quantity.weak and quantity.called),
            is_primitive=quantity.primitive,
            is_weak=quantity.weak,
            is_rare=quantity.rare,
            phrase=quantity.phrase,
            option=option,
            can_be_free=bool(quantity.free),
        )


@cache
def declare_array_summaries(model: InferredModel, name: SymbolName) -> list[Declaration]:
    """Declare a mean or a total of an array, which has a dot or nothing for each index that is summed.

    With a bar it is a mean. Without one it is a total, or else a mean.
    """
    indices = model.bindings.get("ij", "")
    has_bar, signs = name.accents == ("bar",), name.subscript
    if name.base.lower() not in (model.bindings["y"].lower(), model.bindings["eps"]) or name.superscript:
        return []
    if not indices or not (has_bar or (not name.accents and "." in signs)) or len(signs) > len(indices):
        return []
    if not all(sign == "." or sign.rstrip("'") in (*indices, "l", "h") for sign in signs):
        return []
    if len(signs) == len(indices) or not all(sign in indices for sign in signs):
        free = [letter for letter, sign in zip(indices, signs, strict=False) if sign != "."]
    else:
        free = list(signs)
    limits = dict(re.findall(r"(\w) = 1\.\.(\w+)", model.bindings["ranges"]))
    summed = [letter for letter in limits if letter not in free]
    if not summed:
        return []
    key = name._replace(subscript=tuple(sign if sign == "." else INDEX_PLACEHOLDER for sign in signs))
    entry = format_name_latex(SymbolName(name.base, subscript=tuple(indices)))
    total = " ".join([*(f"\\sum_{letter}" for letter in summed), entry])
    count = " ".join(f"\\sum_{{{letter}=1}}^{{{limits[letter]}}}" for letter in summed)
    mean = f"\\frac{{{total}}}{{{count} 1}}"
    ranges = ", ".join(f"{letter} = 1..{limit}" for letter, limit in limits.items() if letter in free)
    return [
        Declaration(
            key, f"{format_name_latex(key, free)} := {body}" + f" for {ranges}" * bool(free), option=option
        )
        for option, body in enumerate([mean] if has_bar else [total, mean])
    ]


def declare_by_usage(
    key: SymbolName, uses: Sequence[NameUse], description: str, *, is_indexed: int, is_scalar_formula: bool
) -> Declaration:
    """Declare a symbol of no known meaning, with the shapes that its typography and `description` allow.

    `is_indexed` is the number of indices that it has at this use.
    """
    name = format_name_latex(key)
    same_name = [use for use in uses if use.name.accents == key.accents]
    looks_like_array = any(use.font == "bold" or use.is_transposed for use in same_name)
    is_capital = key.base[0].isupper() and (len(key.base) == 1 or key.base in GREEK)
    if is_indexed:
        kinds = ["matrix"] if is_indexed > 1 else ["vector", "matrix"]
    elif re.search(r"n×1|vector", description):
        kinds = ["vector", "matrix"]
    elif re.search(r"n×p|matri", description):
        kinds = ["matrix", "vector"]
    elif re.search(r"real numbers?|scalars?", description):
        kinds = ["real"]
    elif is_capital and (looks_like_array or not is_scalar_formula):
        kinds = ["matrix", "vector", "real"]
    elif looks_like_array and not is_scalar_formula:
        kinds = ["vector", "real"]
    else:
        kinds = ["real", "vector"]
    affirmed = re.sub(
        r"\b(?:not (?:necessarily )?|skew-|non-?(?!singular|neg))\w+(?: definite)?", "", description
    )
    properties = [text for pattern, text in _PROPERTIES.items() if re.search(pattern, affirmed)]
    matrix = f"matrix(?a, ?a), {', '.join(properties)}" if properties else "matrix(?a, ?b)"
    types = {"real": "real", "vector": "vector(?a)", "matrix": matrix}
    is_known = bool(
        re.search(r"\b(?:any|arbitrary|constants?|fixed|non-?random|real numbers?|n×[p1])\b", description)
    ) or bool(properties)
    shapes = tuple(f"{name} : {types[kind]}" for kind in kinds)
    return Declaration(key, "", "sentence" if is_known else "usage", is_known=is_known, shapes=shapes)
