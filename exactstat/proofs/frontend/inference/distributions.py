"""What a page states about the distribution of a symbol."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.inference.page import Page, PageFormula
from exactstat.proofs.frontend.symbols import parse_identifier

_SUBJECT = r"(?P<base>[A-Za-z]+)(?:_(?P<indices>[ijkt]{1,3}))?"
_CONDITION = r"(?: \| [^()]*)?"
_MOMENTS = {
    "mean": re.compile(rf"E \({_SUBJECT}{_CONDITION}\)"),
    "variance": re.compile(rf"(?:[Vv]ar|[Cc]ov|V) \({_SUBJECT}{_CONDITION}\)"),
    "second moment": re.compile(rf"E \({_SUBJECT}(?: (?P=base)'|\^2){_CONDITION}\)"),
}


@dataclass(frozen=True)
class Moment:
    """The mean or variance of a symbol, or of its entries if there are `indices`, as `formula` states it."""

    kind: str
    text: str
    indices: str
    is_normal: bool
    formula: PageFormula
    node: tree.Node


def collect_moments(page: Page) -> dict[SymbolName, list[Moment]]:
    moments = defaultdict(list)
    for formula in page.formulas:
        for name, moment in _parse_moments(formula):
            moments[name].append(moment)
    return moments


def _parse_moments(formula: PageFormula) -> Iterator[tuple[SymbolName, Moment]]:
    if not formula.chain.relations or not isinstance(right := formula.nodes[-1], tree.Node):
        return
    relation, left = formula.chain.relations[-1].text, formula.signatures[0]
    if relation == "~" and (match := re.fullmatch(_SUBJECT + _CONDITION, left)):
        *heads, brackets = (
            [factor for _, factor in right.factors] if isinstance(right, tree.Product) else [right]
        )
        identifiers = [identifier.base for identifier in map(parse_identifier, heads) if identifier]
        is_normal = any(base in ("N", "Normal", "MVN", "NID") for base in identifiers)
        if (
            isinstance(brackets, tree.Bracketed)
            and len(brackets.items) == 2
            and (is_normal or set(identifiers) <= {"iid", "IID"})
        ):
            for kind, node in zip(("mean", "variance"), brackets.items, strict=True):
                yield (
                    SymbolName(match["base"]),
                    Moment(kind, format_node(node), match["indices"] or "", is_normal, formula, node),
                )
    for kind, pattern in _MOMENTS.items() if relation == "=" else ():
        match = pattern.fullmatch(left)
        if match and (kind != "second moment" or match["base"] in ("epsilon", "e", "u")):
            kind = "mean" if kind == "mean" else "variance"
            yield (
                SymbolName(match["base"]),
                Moment(kind, format_node(right), match["indices"] or "", False, formula, right),
            )
